import * as z from 'zod';
import { failureSummarySchema } from './failure.ts';
import { outcomeKindSchema } from './outcome.ts';
import { rootCauseSchema } from './run-record.ts';

/** One outcome of one run. A run that was held and then repaired has two. */
export const outcomeRowSchema = z.object({
  at: z.number(),
  workspace: z.string(),
  runId: z.string(),
  jobId: z.string().optional(),
  jobName: z.string().optional(),
  runUrl: z.string().optional(),
  outcome: outcomeKindSchema,
  outcomeId: z.string(),
  repairs: z.number(),
  /** The code and first line of the reason that settled it. */
  code: z.string(),
  message: z.string(),
  /** The run's latest root failure, also when a repair has since made it good. */
  cause: rootCauseSchema.optional(),
  /** The run that is followed in this one's place. */
  successorId: z.string().optional(),
  /** Absent from the rows of release 0.1.0, as the summary's fields are, but for `approvedBy`. */
  needsPerson: z.boolean().optional(),
  ...failureSummarySchema.shape,
});
export type OutcomeRow = z.infer<typeof outcomeRowSchema>;
