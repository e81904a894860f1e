import * as z from 'zod';
import { outcomeSchema, type Outcome } from './outcome.ts';
import { withdrawalSchema } from './remembered.ts';
import { identitySchema, type RunRecord } from './run-record.ts';

const base = z.object({
  /** The same for every repeat of one notice, so that delivery can drop the repeats. */
  id: z.string(),
  at: z.number(),
  workspace: z.string(),
});
const ofRun = base.extend({ runId: z.string(), runUrl: z.string().optional() });

/** How a task that failed at some point, or that a failure blocked, stands at the run's outcome. */
const taskOutcomeSchema = z.object({
  key: z.string(),
  ending: z.enum(['succeeded', 'failed', 'blocked', 'skipped']).optional(),
  attempts: z.number(),
  taskRunId: z.string(),
});
export type TaskOutcome = z.infer<typeof taskOutcomeSchema>;

/** Something that people or other systems should hear of. It is queued, so telling them never delays a repair. */
export const noticeSchema = z.discriminatedUnion('type', [
  ofRun.extend({
    type: z.literal('outcome'),
    job: identitySchema.optional(),
    repairs: z.number(),
    outcome: outcomeSchema,
    tasks: z.array(taskOutcomeSchema),
    /** Names the job's runs that were left for the same reason that day, and counts them with this one. */
    repeats: z.object({ name: z.string(), runs: z.number() }).optional(),
  }),
  base.extend({
    type: z.literal('outage'),
    state: z.enum(['began', 'ended']),
    cause: z.string(),
    /** How many runs had failed for it by then. */
    runs: z.number(),
    /** One run's error. */
    example: z.string(),
  }),
  base.extend({
    type: z.literal('new-code'),
    job: identitySchema,
    /** How many of the job's held runs can resume with it, and the oldest of them. */
    runs: z.number(),
    runIds: z.array(z.string()),
    othersHeld: z.number(),
    /** What is new, as phrases. */
    changes: z.array(z.string()),
    /** A run that has succeeded since, over which they would go. */
    newerRunId: z.string().optional(),
  }),
  ofRun.extend({
    type: z.literal('long-run'),
    job: identitySchema,
    /** When the run, or its latest repair, began. */
    since: z.number(),
    /** Absent if the job has no successful run to go by. */
    usualMs: z.number().optional(),
    /** The keys of those under way. */
    tasks: z.array(z.string()),
  }),
  ofRun.extend({ type: z.literal('withdrawal'), job: identitySchema, withdrawals: z.array(withdrawalSchema) }),
  /** The input of a held run has come, so the hold has ended by itself. */
  ofRun.extend({ type: z.literal('input-arrived'), job: identitySchema.optional(), inputs: z.array(z.string()) }),
]);
export type Notice = z.infer<typeof noticeSchema>;

export interface Notices {
  /** Resolves once the notice is durably queued. */
  publish(notice: Notice): Promise<void>;
}

export type OutcomeNotice = Extract<Notice, { type: 'outcome' }>;
export type LongRunNotice = Extract<Notice, { type: 'long-run' }>;
export type WithdrawalNotice = Extract<Notice, { type: 'withdrawal' }>;
export type ArrivalNotice = Extract<Notice, { type: 'input-arrived' }>;
export type RunNotice = ArrivalNotice | OutcomeNotice | LongRunNotice | WithdrawalNotice;
export type NewCodeNotice = Extract<Notice, { type: 'new-code' }>;
export type OutageNotice = Extract<Notice, { type: 'outage' }>;

export function outcomeNoticeOf(record: RunRecord, outcome: Outcome, tasks: TaskOutcome[]): OutcomeNotice {
  const { workspace, runId, runUrl, repairs = 0, job = record.jobByRun } = record;
  const { id, at } = outcome;
  const heading = { at, workspace, runId, runUrl, repairs };
  return { type: 'outcome', id: `${workspace}-${runId}-${id}-${at}`, ...heading, job, outcome, tasks };
}

/** What was told of a run that is far past its job's usual length. */
export const longRunSchema = z.object({
  jobId: z.string().optional(),
  jobName: z.string(),
  since: z.number(),
  usualMs: z.number().optional(),
});
