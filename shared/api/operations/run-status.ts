import * as z from 'zod';
import { eventSchema } from '../../model/events.ts';
import { outcomeSchema, type Outcome } from '../../model/outcome.ts';
import { isIn, type RunRecord } from '../../model/run-record.ts';
import { runHeadingSchema, type RunRef } from '../../model/runs/ids.ts';
import { findWorkspace, type Services } from '../../services.ts';
import { defineOperation, RUN } from '../operation.ts';

export const runStatusSchema = runHeadingSchema.extend({
  /** `stalled`: the execution that should be following the run is overdue, and `repair` would start another. */
  status: z.enum(['unseen', 'following', 'stalled', 'settled']),
  /** Present when settled. */
  outcome: outcomeSchema.optional(),
  /** Present when settled: whether `approve` may roll back in this workspace. */
  allowsRollback: z.boolean().optional(),
  /** Those after the cursor that was given, oldest first. */
  events: z.array(eventSchema),
  cursor: z.string().optional(),
});
export type RunStatus = z.infer<typeof runStatusSchema>;

export const runHeadingOf = ({ workspace, runId }: RunRef, record: RunRecord | undefined) => ({
  workspace,
  runId,
  jobId: (record?.job ?? record?.jobByRun)?.id,
  jobName: (record?.job ?? record?.jobByRun)?.name,
  runUrl: record?.runUrl,
  repairs: record?.repairs ?? 0,
});

/** A run's status and its new events. It reads the ledger alone, so the id must be a job run's own. */
export const runStatus = defineOperation({
  method: 'GET',
  path: `${RUN}/report`,
  grant: 'read',
  query: 'cursor',
  request: z
    .string()
    .regex(/^[\w#]{0,64}$/)
    .optional(),
  response: runStatusSchema,
  handler:
    () =>
    ({ services }, run, cursor) =>
      readRunStatus(services, run, cursor),
});

export async function readRunStatus(
  { ledger, clock, workspaces }: Services,
  run: RunRef,
  after?: string,
): Promise<RunStatus> {
  const { allowsRollback } = findWorkspace(workspaces, run.workspace);
  // The record is read first, so that the events are never older than the status.
  const record = await ledger.record(run);
  const { events, cursor } = await ledger.events(run, after);
  const status = statusOf(record, clock.now());
  const settled = status === 'settled' && { outcome: record!.outcome, allowsRollback };
  return { ...runHeadingOf(run, record), status, ...settled, events, cursor };
}

export function statusOf(record: RunRecord | undefined, now: number): RunStatus['status'] {
  if (!record?.queue && !record?.outcome) return 'unseen';
  if (!isIn('following', record)) return 'settled';
  return (record.dueAt ?? 0) < now ? 'stalled' : 'following';
}

/** The run whose outcome is to be followed in this one's place, if any. */
export const successorOf = ({ kind, reasons, successorId }: Outcome): string | undefined =>
  kind === 'restarted' || reasons[0]?.code === 'left-to-child' ? successorId : undefined;
