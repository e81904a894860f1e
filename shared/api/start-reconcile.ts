import type { LoadedRun } from '../decide/facts.ts';
import { stillGoing, succeeded } from '../decide/prechecks.ts';
import { readJobRun } from '../evidence/load.ts';
import type { RunEvent } from '../model/events.ts';
import type { RecordChanges, RunRecord } from '../model/run-record.ts';
import type { RunRef } from '../model/runs/ids.ts';
import { requestRefresh } from '../reconcile/announce.ts';
import { takeLease, triggerReconcile } from '../reconcile/lease.ts';
import { findWorkspace, type Services } from '../services.ts';
import { Conflict } from '../util/errors.ts';
import { openHold, overtaken } from './hold.ts';
import { readRunStatus, type RunStatus } from './operations/run-status.ts';

/** The job run itself, where `run` may be one of its tasks'. */
export const jobRunOf = async ({ workspaces }: Services, { workspace, runId }: RunRef): Promise<RunRef> => ({
  workspace,
  runId: (await readJobRun(findWorkspace(workspaces, workspace), runId)).id,
});

/** Records what a person asked for, and starts an execution for it. The status has a cursor from just before. */
export async function startReconcile(
  services: Services,
  run: RunRef,
  changes: RecordChanges = {},
  event?: Omit<RunEvent, 'at'>,
  seenLease?: string,
): Promise<RunStatus> {
  const before = await readRunStatus(services, run);
  const lease = await takeLease(services, run, { ...changes, named: true }, seenLease);
  if (!lease) throw await whoOvertook(services, run);
  if (event) await services.ledger.addEvent(run, event);
  await services.executions.start({ ...run, lease });
  // The first pass can wait long for a warehouse, and until then the hold's message would still invite an answer.
  if (event) await requestRefresh(services, { ...run, lease, outcome: before.outcome });
  return { ...before, status: 'following', outcome: undefined, events: [] };
}

export const whoOvertook = async ({ ledger }: Services, run: RunRef): Promise<Conflict> =>
  overtaken(run, await ledger.record(run));

/** Refuses an answer to a hold whose run has since succeeded. A reconcile then checks the tables, and gives the outcome. */
export async function endHoldIfSucceeded(
  services: Services,
  record: RunRecord | undefined,
  loaded: LoadedRun,
  verb: 'approve' | 'reject',
): Promise<void> {
  const success = openHold(record, loaded.now) && !stillGoing(loaded) && succeeded(loaded);
  if (!record || !success) return;
  await triggerReconcile(services, record, {}, record.lease);
  throw new Conflict(
    `There is nothing to ${verb}. ${success.message} Someone repaired it while it was held, so the hold has ended. ` +
      `\`tuckpoint show ${record.runId}\` says what the check of its tables found.`,
  );
}
