import * as z from 'zod';
import { clamp } from '../util/clamp.ts';
import { HOUR, MINUTE, SECOND } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { submittedSchema } from './delta/submitted.ts';

// A path or table that a task failed to find, and what was seen on looking for it.

export const inputSchema = z.object({
  store: z.enum(['volume', 'dbfs', 'workspace', 'cloud', 'catalog', 'hive']),
  /** An absolute path, a cloud URI, or the full name of a table. */
  name: z.string(),
  /** Spark expands a path's wildcards, and finds a Delta table by its log. */
  form: z.enum(['glob', 'delta']).optional(),
});
export type Input = z.infer<typeof inputSchema>;

/** A volume's path, and the cloud URI that it stands for. */
export interface ExternalVolume {
  path: string;
  location: string;
}

export const isTable = ({ store }: Pick<Input, 'store'>): boolean => store === 'catalog' || store === 'hive';

export const keyOfInput = ({ store, name }: Input): string => digest(store, name);

export const lookSchema = z.object({
  input: inputSchema,
  at: z.number(),
  /** Absent while the input is missing. */
  found: z
    .object({
      /** Changes when its files or rows do. */
      version: z.string(),
      changedAt: z.number(),
      /** Why it cannot be read however still it is: a write has not ended, it has no rows, or nothing shows any. */
      flaw: z.enum(['unfinished', 'empty', 'unchecked']).optional(),
    })
    .optional(),
  /** Set if the look took the warehouse: when the first did that found the input as it is now. */
  queriedSince: z.number().optional(),
});
export type Look = z.infer<typeof lookSchema>;
export type Flaw = NonNullable<NonNullable<Look['found']>['flaw']>;

/** What a run's record keeps of the inputs that it has waited for. */
export const inputWatchSchema = z.object({
  /** The failure that `looks` are about. */
  failure: z.string(),
  looks: z.array(lookSchema),
  /** Whether any of them has still to arrive. */
  awaited: z.boolean(),
  /** Keys of the inputs that had arrived for earlier repairs. */
  repairedFor: z.array(z.string()),
  /** The statements of a look that the warehouse has still to answer. */
  submitted: submittedSchema.optional(),
});
export type InputWatch = z.infer<typeof inputWatchSchema>;

/** That an input exists does not show that it is whole, so it has to stay unchanged for this long. */
export const STILL_MS = 3 * MINUTE;

/** When it will have been still for long enough, if it changes no more. */
export const stillAt = ({ found }: Look): number => (found ? found.changedAt + STILL_MS : Infinity);

export const isStill = (look: Look): boolean => stillAt(look) <= look.at;

export const isReady = (look: Look): boolean => isStill(look) && !look.found!.flaw;

const FIRST_QUERY_GAP_MS = 5 * MINUTE;
const MAX_GAP_MS = 4 * HOUR;
const STATEMENT_POLL_MS = 30 * SECOND;

/** When an input that is not ready is worth another look. */
export function dueAt(look: Look): number {
  const { at, found, queriedSince } = look;
  const isChanging = found && !isStill(look);
  // Looking this often loses no time, since an input that comes in between has to be still for as long.
  if (queriedSince === undefined) return isChanging ? stillAt(look) : at + STILL_MS;
  // Each look may wake the warehouse, so the gaps double.
  const widened = at + Math.min(at - queriedSince, MAX_GAP_MS);
  return Math.max(widened, isChanging ? stillAt(look) : at + FIRST_QUERY_GAP_MS);
}

export function nextLookAt({ looks, submitted }: InputWatch, now: number): number {
  if (submitted) return now + STATEMENT_POLL_MS;
  const times = looks.filter((look) => !isReady(look)).map(dueAt);
  // One that is overdue could not be looked for.
  return Math.min(...times.map((at) => (at > now ? at : now + STILL_MS)), now + MAX_GAP_MS);
}

/**
 * The longer an input has been missing, the less a few minutes matter, so a hold's looks thin out. They do so faster
 * where the input's arrival would not end the hold.
 */
export function nextHeldLookAt(
  { looks, submitted }: InputWatch,
  { ageMs, isForInputAlone }: { ageMs: number; isForInputAlone: boolean },
  now: number,
): number {
  const thinned = now + (isForInputAlone ? Math.min(ageMs / 4, MAX_GAP_MS) : clamp(ageMs, 15 * MINUTE, 12 * HOUR));
  const isTimed = (look: Look) => look.queriedSince !== undefined || (look.found && !isStill(look));
  const times = looks.filter((look) => !isReady(look)).map((look) => (isTimed(look) ? dueAt(look) : thinned));
  return submitted ? now : times.length > 0 ? Math.min(...times) : thinned;
}
