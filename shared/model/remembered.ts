import * as z from 'zod';
import { REPEATABLE_OPERATIONS } from './delta/commits.ts';
import { locationSchema } from './reasons.ts';

// What the ledger keeps about a task's code from one run to the next. None of it is source, but for a deciding line.

const aboutTask = z.object({
  id: z.string(),
  workspace: z.string(),
  jobId: z.string(),
  jobName: z.string(),
  task: z.string(),
  /** The run that was approved, or audited. */
  runId: z.string(),
  at: z.number(),
  /** A person has ended it. It is kept, so that the record says who did. */
  revoked: z.object({ by: z.string(), at: z.number(), note: z.string().optional() }).optional(),
});

/** A person's word that some outside or unknown effects of a task are harmless to repeat. */
export const rememberedSchema = aboutTask.extend({
  /** Digests of the code, and of the parameters that it was given. It counts only while both are the same. */
  code: z.string(),
  parameters: z.string(),
  effects: z.array(z.object({ key: z.string(), does: z.string(), location: locationSchema })),
  by: z.string(),
  note: z.string().optional(),
});
export type Remembered = z.infer<typeof rememberedSchema>;

/** What a task did to a table in a run that succeeded, and that neither its code nor its owner had shown. */
const missedWriteSchema = z.object({
  table: z.string(),
  /** Absent if only lineage shows the write. */
  operation: z.enum([...REPEATABLE_OPERATIONS, 'other']).optional(),
  readsItself: z.literal(true).optional(),
});
export type MissedWrite = z.infer<typeof missedWriteSchema>;

export const withdrawalSchema = aboutTask.extend({
  /** Its digest, if all of it could be fetched. */
  code: z.string().optional(),
  /** What had cleared the task. A reading is withdrawn in every job that runs the code, and a declaration in its own. */
  of: z.enum(['reading', 'declaration']),
  missed: z.array(missedWriteSchema),
  /** The task is declared idempotent by its own key. That is final, so its owner is told and it is not held. */
  toldOnly: z.boolean().optional(),
  /** A later audit found the task running other code. */
  lapsed: z.boolean().optional(),
});
export type Withdrawal = z.infer<typeof withdrawalSchema>;

/** How the latest audit of a workspace went. */
export const auditReportSchema = z.object({
  at: z.number(),
  jobs: z.number(),
  /** The ids of the withdrawals that it made. */
  withdrawn: z.array(z.string()),
  /** What it could not read, and why. Nothing is concluded from these. */
  unread: z.array(z.string()),
});
export type AuditReport = z.infer<typeof auditReportSchema>;
