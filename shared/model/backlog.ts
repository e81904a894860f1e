import * as z from 'zod';
import type { Outcome } from './outcome.ts';
import type { Reason, ReasonCode } from './reasons.ts';

// A job's backlog is its runs that have been held. Those that an approval or a fix has let go are queued, and go oldest first.

/** One run, with those that replace it. It only points to their records, which say how they stand. */
export const backlogEntrySchema = z.object({
  firstRunId: z.string(),
  startedAt: z.number(),
  /** The last of them to be held or queued. */
  runId: z.string(),
  /** The failure that was last queued, and the new code that it was queued for, if any. */
  queued: z.object({ runId: z.string(), failure: z.string(), at: z.number(), fix: z.string().optional() }).optional(),
});
export type BacklogEntry = z.infer<typeof backlogEntrySchema>;

export interface BacklogRun extends BacklogEntry {
  /** By the record of `runId`, which is then the last of all. Absent where that has no bearing. */
  state?: 'following' | 'held' | 'closed';
  outcome?: Outcome;
  endedAt?: number;
}

type Start = Pick<BacklogEntry, 'firstRunId' | 'startedAt'>;

export const isOlder = (a: Start, b: Start): boolean =>
  a.startedAt === b.startedAt ? a.firstRunId < b.firstRunId : a.startedAt < b.startedAt;

/** The reasons that new code may answer. */
const MENDED = new Set<ReasonCode>([
  'permanent-failure',
  'input-missing',
  'repeated-failure',
  'budget-spent',
  'older-run-failed',
]);
/** Those that only ask for a person's word, which `catch-up` is. */
const ASKING = new Set<ReasonCode>(['job-changed', 'edits-unknown', 'mode-ask']);
/** Those that `catch-up` does not waive, and that may not be there by the run's turn. */
const PASSING = new Set<ReasonCode>(['newer-run', 'daily-cap']);

const holding = ({ reasons }: Outcome) => reasons.filter(({ effect }) => effect === 'hold');

export const waivedByCatchUp = (hold: Outcome): string[] =>
  holding(hold).flatMap(({ code, key }) => (MENDED.has(code) || ASKING.has(code) ? key : []));

/** The first reason for a hold that new code does nothing about. */
export const obstacleToCatchUp = (hold: Outcome): Reason | undefined =>
  holding(hold).find(({ code }) => !MENDED.has(code) && !ASKING.has(code) && !PASSING.has(code));

export const mayCatchUp = (hold: Outcome): boolean => !obstacleToCatchUp(hold);

export const awaitsFix = (hold: Outcome): boolean =>
  mayCatchUp(hold) && holding(hold).some(({ code }) => MENDED.has(code));
