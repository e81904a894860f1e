import * as z from 'zod';
import { locationSchema } from './reasons.ts';

/**
 * - `tuckpoint`: its repair or new run, with no approval at any point.
 * - `approval`: the same, after a person's approval.
 * - `someone-else`: a repair that tuckpoint did not send. Databricks does not say whose it was.
 * - `later-run`: another run did the same work.
 */
export const REPAIRERS = ['tuckpoint', 'approval', 'someone-else', 'later-run'] as const;
export type Repairer = (typeof REPAIRERS)[number];

/** A change to a job, its code or its policy that would have lifted a reason to call a person. */
const preventionSchema = z.object({
  /** The same for the same change in each run of the job. */
  key: z.string(),
  /** Full sentences, with secrets masked. */
  advice: z.string(),
  /** A line for the job's entry in the policy or, if `everyJob`, for the policy's top level. */
  policy: z.string().optional(),
  /** One change serves all the jobs that need it. */
  everyJob: z.boolean().optional(),
  location: locationSchema.optional(),
  /** It removes the cause, whereas the others let a repair go ahead. */
  removesCause: z.boolean().optional(),
  /** It would only have helped if the run's next outcome is a success by this time. */
  ifRecoveredBy: z.number().optional(),
});
export type Prevention = z.infer<typeof preventionSchema>;

/** What the records say of a run's failure. No decision depends on it. An absent field is not known, or does not apply. */
export const failureSummarySchema = z.object({
  /** The value of the job's team tag, or null if it has none. */
  team: z.string().nullable().optional(),
  /** When the run first failed or, if it replaces other runs, when the first of them did. */
  failedAt: z.number().optional(),
  /** The first of the runs that it replaces. */
  firstRunId: z.string().optional(),
  /** When the run that did the work ended. */
  recoveredAt: z.number().optional(),
  repairedBy: z.enum(REPAIRERS).optional(),
  /** Who last approved a repair of it, or of a run that it replaces. */
  approvedBy: z.string().optional(),
  /** Of a hold: the appends that its tasks had committed, and that a rerun would make again. */
  appends: z.array(z.object({ table: z.string(), rows: z.number().optional() })).optional(),
  /** The tables that have been rolled back. */
  rolledBack: z.array(z.string()).optional(),
  /** Together, these would have spared a person this outcome. It is empty if no safe change is known to. */
  preventions: z.array(preventionSchema).optional(),
});
export type FailureSummary = z.infer<typeof failureSummarySchema>;
