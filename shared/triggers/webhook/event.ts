import * as z from 'zod';
import { addSuccess } from '../../ledger/successes.ts';
import { isIn, type RecordChanges, type RunRecord } from '../../model/run-record.ts';
import { idSchema, type RunRef } from '../../model/runs/ids.ts';
import { triggerReconcile, type TriggerServices } from '../../reconcile/lease.ts';

/** A job-level or task-level webhook body. It has no event id, time or state, so it only says when to read the run. */
export const webhookEventSchema = z.object({
  event_type: z.string(),
  workspace_id: idSchema.nullish(),
  run: z.object({ run_id: idSchema, parent_run_id: idSchema.nullish() }),
  task: z.unknown().optional(),
});
export type WebhookEvent = z.infer<typeof webhookEventSchema>;

/**
 * Starts an execution if the event may tell of a change, and says what was done. No failure is dropped as a repeat:
 * the body for a failed repair is the same as for the first failure.
 */
export async function handleWebhookEvent(
  services: TriggerServices,
  run: RunRef,
  event: WebhookEvent,
): Promise<{ started: boolean; message: string }> {
  const started =
    event.event_type === 'jobs.on_failure' || (!event.task && isAwaited(event, await services.ledger.record(run)));
  if (!started) {
    if (isSuccessOfJob(event)) await addSuccess(services.ledger.table, run, services.clock.now());
    return { started, message: 'Nothing is waiting for this event.' };
  }
  await triggerReconcile(services, run, changesFor(event, services.clock.now()));
  return { started, message: `Run ${run.runId} is being looked at.` };
}

const isSuccessOfJob = ({ event_type: type, task, run }: WebhookEvent) =>
  type === 'jobs.on_success' && !task && !run.parent_run_id;

/** What an event adds to the record. The webhook's role is allowed the attributes of a failure's, and no others. */
export const changesFor = (
  { task, event_type: type }: Pick<WebhookEvent, 'task' | 'event_type'>,
  at: number,
): RecordChanges => (task || type === 'jobs.on_start' ? {} : { heard: { at, failed: type === 'jobs.on_failure' } });

/** A success may hide failed tasks. The sweep tells those from its listing, which saves a call for every healthy run. */
function isAwaited({ event_type: type }: WebhookEvent, record: RunRecord | undefined): boolean {
  if (!record) return false;
  if (type === 'jobs.on_start') return isIn('held', record);
  const kind = isIn('following', record) || record.unanswered ? undefined : record.outcome?.kind;
  const closed = kind === 'succeeded' || (kind === 'left' && record.queue === undefined);
  return type === 'jobs.on_success' && !closed;
}
