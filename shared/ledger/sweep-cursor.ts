import * as z from 'zod';
import { longRunSchema } from '../model/notice.ts';
import { packed, unpacked } from './packing.ts';

const positionSchema = z.object({
  /** The first sweep. Runs that ended before it are not ours. */
  beganAt: z.number(),
  /** Every run that started before this has been seen. */
  seenUntil: z.number(),
  /** So has every run that started from `youngFrom` on, and ended before `endedUntil`. Only a busy workspace has them. */
  youngFrom: z.number().optional(),
  endedUntil: z.number().optional(),
  /** While `seenUntil` trails: every run that started before this has been seen to end, or is tracked. */
  trackedUntil: z.number().optional(),
  /** Whether so many runs start that the young ones are listed only once they have ended. */
  isBusy: z.boolean().optional(),
  /** How wide a span of start times to list at once. It narrows when a sweep cannot get through one. */
  sliceMs: z.number().optional(),
  /** Where a listing of active runs that was cut short resumes: the oldest start time that it had reached. */
  activeBefore: z.number().optional(),
  /** When the jobs were listed for `withoutRetries`. */
  jobsListedAt: z.number().optional(),
  /** Absent until it has been saved once. */
  token: z.string().optional(),
});

const byId = <T>(value: z.ZodType<T>) => z.array(z.tuple([z.string(), value])).transform((pairs) => new Map(pairs));
const idSet = z.array(z.string()).transform((ids) => new Set(ids));

/** Of each list that a sweep can do without. */
export const MAX_OPTIONAL = 2000;

// Compressed, an active run takes about 14 bytes, so an item has room for some 20,000: a workspace runs 2,000 tasks.
const runsSchema = z.object({
  /** The start times of runs that were last seen active, the longest unseen first. */
  active: byId(z.number()),
  /** Those of them that Databricks has once denied knowing. */
  doubted: idSet,
  /** Those of them whose success would leave nothing to do. */
  deferrable: idSet.prefault([]),
  /** Those of them whose length has been checked, and when to check it again. */
  long: byId(z.object({ lookAt: z.number(), told: longRunSchema.optional() })).prefault([]),
  /** The jobs that have no task that may be retried. */
  withoutRetries: idSet.optional(),
  /** Endings that were none of ours, until they have been listed for the last time. A job may be opted in meanwhile. */
  passedOver: byId(z.object({ startedAt: z.number(), endedAt: z.number() })).prefault([]),
  /** How long the last successful run of each slow job took, by job id, the longest unseen first. */
  usualMinutes: byId(z.number()).prefault([]),
});

/** Where the sweep of one workspace has got to. */
export type SweepCursor = z.infer<typeof positionSchema> & z.infer<typeof runsSchema>;
export const storedCursorSchema = positionSchema.required({ token: true }).and(unpacked(runsSchema));

export const emptyCursor = (position: z.infer<typeof positionSchema>): SweepCursor => ({
  ...position,
  ...runsSchema.parse({ active: [], doubted: [] }),
});

export const toStoredCursor = ({
  active,
  doubted,
  deferrable,
  withoutRetries,
  passedOver,
  long,
  usualMinutes,
  ...rest
}: SweepCursor) => ({
  ...rest,
  ...packed({
    active: [...active],
    doubted: [...doubted],
    deferrable: [...deferrable].filter((id) => active.has(id)).slice(0, MAX_OPTIONAL),
    withoutRetries: withoutRetries && [...withoutRetries],
    passedOver: [...passedOver].filter(([, { startedAt }]) => startedAt >= rest.seenUntil).slice(-MAX_OPTIONAL),
    long: [...long].filter(([id]) => active.has(id)),
    usualMinutes: [...usualMinutes],
  }),
});
