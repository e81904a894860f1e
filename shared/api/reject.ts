import { rejectedBy, stillGoing } from '../decide/prechecks.ts';
import { loadRun, readJobRun } from '../evidence/load.ts';
import { newToken } from '../ledger/ledger.ts';
import { lastingFindings } from '../model/advice.ts';
import type { Outcome } from '../model/outcome.ts';
import type { RunRecord } from '../model/run-record.ts';
import type { RunRef } from '../model/runs/ids.ts';
import { roundIdOf } from '../model/runs/progress.ts';
import { settle } from '../reconcile/outcomes.ts';
import { findWorkspace, type Services } from '../services.ts';
import { Conflict, orFailure, ReadFailed } from '../util/errors.ts';
import { holdNamed } from './hold.ts';
import { cleanNote } from './note.ts';
import type { OperationContext } from './operation.ts';
import type { Rejection } from './operations/reject.ts';
import { readRunStatus } from './operations/run-status.ts';
import { endHoldIfSucceeded, jobRunOf, whoOvertook } from './start-reconcile.ts';

/** Checks a rejection against the run as it is now, and returns the function that records it. */
export async function prepareRejection({ services, by }: OperationContext, run: RunRef, rejection: Rejection) {
  const { ledger, clock } = services;
  const ref = (await ledger.record(run))?.outcome?.expiresAt ? run : await jobRunOf(services, run);
  const record = await ledger.record(ref);
  const hold = holdNamed(ref.runId, record, rejection.hold, clock.now());
  await refuseIfRepaired(services, record!, hold);

  return async () => {
    const { cursor } = await ledger.events(ref);
    const rejected = { failure: hold.failure, by, note: cleanNote(rejection.note) };
    const reasons = [rejectedBy(rejected), ...lastingFindings(hold)];
    const ending = { kind: 'rejected' as const, failure: hold.failure, reasons };
    if (!(await settle(services, record!, ending, { lease: newToken(), rejection: rejected, approval: undefined })))
      throw await whoOvertook(services, ref);
    return readRunStatus(services, ref, cursor);
  };
}

/**
 * A rejection says that the run stays failed, which someone's repair may have made untrue. A run that cannot be read, or
 * that Databricks no longer has, can still be rejected: that sends nothing, and the sweep goes on checking the run.
 */
async function refuseIfRepaired(services: Services, record: RunRecord, hold: Outcome): Promise<void> {
  const workspace = findWorkspace(services.workspaces, record.workspace);
  const run = await orFailure(readJobRun(workspace, record.runId));
  if (run instanceof ReadFailed || roundIdOf(run) === hold.failure) return;
  const loaded = await loadRun(services, workspace, run, await services.ledger.runItems(record));
  await endHoldIfSucceeded(services, record, loaded, 'reject');
  const going = stillGoing(loaded);
  if (going) throw new Conflict(`There is nothing to reject yet: someone is repairing the run. ${going.message}`);
}
