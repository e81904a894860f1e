import { withMissingRows } from '../../decide/rollback/put-back.ts';
import { newToken } from '../../ledger/ledger.ts';
import { leave } from '../../model/reasons.ts';
import { isIn, type RunRecord } from '../../model/run-record.ts';
import { roundIdOf } from '../../model/runs/progress.ts';
import { announceAgain, requestRefresh } from '../../reconcile/announce.ts';
import { policyOf } from '../../reconcile/context.ts';
import { triggerReconcile } from '../../reconcile/lease.ts';
import { settle } from '../../reconcile/outcomes.ts';
import { nextRecheckAt, nextSweepOf } from '../../reconcile/rechecks.ts';
import type { Services, Workspace } from '../../services.ts';
import { count } from '../../text/phrases.ts';
import { ignoring, TuckpointError } from '../../util/errors.ts';
import { reviewInputs } from './late-input.ts';

/** Executions in a row that may die before the fault is reported as ours. */
const MAX_RESTARTS = 5;

/** Deals with a run that the ledger says is due. Every write is tied to the lease that was read, so a trigger always wins. */
export async function handleDueRun(services: Services, workspace: Workspace, runId: string): Promise<void> {
  let record = await services.ledger.record({ workspace: workspace.name, runId });
  if (record?.dueAt === undefined || record.dueAt > services.clock.now()) return;
  if (isIn('following', record)) return restartExecution(services, record);
  try {
    if (record.announced === false) record = await announceAgain(services, record);
  } finally {
    // A hold that cannot be announced still expires, and still ends when someone repairs the run.
    await review(services, workspace, record);
  }
}

async function restartExecution(services: Services, record: RunRecord): Promise<void> {
  const restarts = record.revivals ?? 0;
  if (restarts >= MAX_RESTARTS) {
    const message = `tuckpoint could not follow the run: ${count(restarts, 'execution')} in a row died. Its logs say why.`;
    const { rollbacks } = await services.ledger.runItems(record);
    const reasons = withMissingRows([leave('coordinator-failing', message)], rollbacks);
    const failure = record.outcome?.failure ?? 'original';
    await settle(services, record, { kind: 'unknown', reasons, failure }, { lease: newToken() });
  } else if (await triggerReconcile(services, record, { revivals: restarts + 1 }, record.lease)) {
    const message = "The sweep found that the run's execution had died, and started another.";
    await services.ledger.addEvent(record, { type: 'noticed', message, by: 'sweep' });
  }
}

/** A settled run gets no new execution unless someone has repaired it, or it is held and its input has come. */
async function review(services: Services, workspace: Workspace, record: RunRecord): Promise<void> {
  const { ledger, clock } = services;
  const outcome = record.outcome!;
  // No read of the run has come due since this review did, so it is only for a look at the input.
  const isDueForInputAlone = record.inputs?.awaited && nextRecheckAt(record, outcome, record.dueAt! - 1) > clock.now();
  // A hold expires on time whatever keeps the run from being read, refused credentials included.
  const run = isDueForInputAlone
    ? undefined
    : await workspace.databricks.jobs.getRun(record.runId).catch(ignoring(TuckpointError));
  if (run && (roundIdOf(run) !== outcome.failure || (await wasAnsweredSince(services, record)))) {
    await triggerReconcile(services, record, {}, record.lease);
    return;
  }
  if (clock.now() >= (outcome.expiresAt ?? Infinity)) {
    const reasons = [leave('expired', 'Nobody approved or rejected the repair in time.'), ...outcome.reasons];
    await settle(services, record, { kind: 'expired', reasons, failure: outcome.failure }, { lease: newToken() });
    return;
  }

  // A hold of an earlier release is in no backlog, and is decided again so that a fix to its job is noticed.
  if (run && isIn('held', record) && !record.watch && policyOf(services.policy, record).onJobChange === 'repair') {
    await triggerReconcile(services, record, {}, record.lease);
    return;
  }
  await requestRefresh(services, record);
  const looked = run || isDueForInputAlone ? await reviewInputs(services, workspace, record) : record;
  if (looked) await ledger.update(record, nextSweepOf(looked, outcome, clock.now()), record.lease);
}

/** The reply to a request for a new run can be recorded after another execution has settled the run without it. */
async function wasAnsweredSince({ ledger }: Services, record: RunRecord): Promise<boolean> {
  const { unanswered, outcome } = record;
  if (!unanswered || outcome!.kind === 'restarted') return false;
  const { claims } = await ledger.runItems(record);
  const claim = claims.find(({ failure }) => failure === outcome!.failure);
  return claim?.kind === 'run-now' && claim.reply?.kind === 'accepted';
}
