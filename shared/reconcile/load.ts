import { budgetOf, repairsSpent } from '../decide/budget.ts';
import type { LoadedRun } from '../decide/facts.ts';
import { notManaged, stillGoing } from '../decide/prechecks.ts';
import { withJobEdits } from '../evidence/job-edits.ts';
import { identityFromRun, loadRun, readJobRun } from '../evidence/load.ts';
import { leave } from '../model/reasons.ts';
import { repairsOf, roundIdOf } from '../model/runs/progress.ts';
import { hasJob } from '../model/runs/results.ts';
import type { Run } from '../model/runs/run.ts';
import { watchesTables } from '../policy/kept.ts';
import { DAY, HOUR, SECOND, secondsUntil } from '../util/clock.ts';
import { Forbidden, NotFound, orFailure, ReadFailed } from '../util/errors.ts';
import { openClaimOf } from './actions/actions.ts';
import { restoreIfDue } from './actions/job-edit/restore.ts';
import {
  finish,
  handOver,
  proceedTo,
  requeue,
  withUpdate,
  type LoadedContext,
  type ReconcileContext,
  type Result,
} from './context.ts';
import { reportProbe } from './gates/brake.ts';
import { GATES, passGates } from './gates/gates.ts';
import { unlockJob } from './gates/job-lock.ts';
import { passOn, triggerReconcile } from './lease.ts';
import { whileQuerying } from './polling.ts';

/** A pass through the loop adds at most about 20 events to a history that may hold 25,000, retries aside. */
export const MAX_INSPECTIONS = 800;

/** Reads the run, with its job and its policy. Returns a result instead if there is nothing to decide in this pass. */
export async function load(start: ReconcileContext, earlierPasses: number): Promise<LoadedContext | Result> {
  const { services, workspace, record } = start;
  if (earlierPasses >= MAX_INSPECTIONS) {
    await triggerReconcile(services, record, {}, record.lease);
    return handOver(start, 'history-full');
  }
  // An action that has started is seen through, whatever has happened since.
  const open = openClaimOf(start);
  if (open) return proceedTo(start, open.step);

  const queued = await passGates(earlierPasses > 0 ? GATES.whileQueued : [], start);
  if (queued.wait) return requeue(queued.context, queued.wait.seconds, queued.wait.reason);

  // A new execution means a trigger, for which even a blocked run has to be read.
  const blockedSeconds = earlierPasses > 0 ? secondsUntil(record.parked?.until ?? 0, start.now()) : 0;
  const blocked = await passGates(blockedSeconds > 0 ? GATES.whileBlocked : [], start);
  if (blocked.wait) {
    const status = { ended: true, repairs: record.repairs ?? 0 };
    const seconds = Math.min(blocked.wait.seconds, services.maxPollSeconds, blockedSeconds);
    return requeue(withUpdate(blocked.context, { status }), seconds, blocked.wait.reason);
  }
  const unblocked = withUpdate(blocked.context, { patch: { parked: undefined, behind: undefined } });

  const run = await orFailure(readJobRun(workspace, record.runId));
  if (run instanceof ReadFailed) return whenUnreadable(unblocked, run);
  if (run.id !== record.runId) {
    await passOn(services, record, run.id);
    const reasons = [leave('task-run', `This is a task of run ${run.id}, which is followed in its place.`)];
    return finish(unblocked, { kind: 'left', reasons, failure: 'original', successorId: run.id });
  }

  const { context, wait } = await passGates(GATES.beforeGather, { ...unblocked, run });
  return wait ? requeue(context, wait.seconds, wait.reason) : loadJob(context, run);
}

async function loadJob(start: ReconcileContext, run: Run): Promise<LoadedContext | Result> {
  const { services, workspace, runItems } = start;
  const { identity, ...read } = await loadRun(services, workspace, run, runItems);
  const loaded = await withJobEdits(services.ledger, workspace.name, read);
  const ended = !stillGoing(loaded);
  const repairs = repairsSpent(loaded);
  if (repairs > (start.record.repairs ?? 0)) await unlockJob(start, loaded);
  const context = withUpdate(start, {
    patch: {
      job: identity,
      jobByRun: identity ? undefined : identityFromRun(run),
      runUrl: run.url,
      repairsSeen: Math.max(repairsOf(run), loaded.recorded.repairsSeen),
      repairs,
      endedAt: ended ? run.endedAt : undefined,
      unreadableSince: undefined,
    },
    status: { ended, repairs, budget: budgetOf(loaded) },
  });

  const restoring = await restoreIfDue(context, loaded);
  if (restoring) return restoring;

  // Nobody asked for this job's runs to be followed, so there is no point in waiting for one to end.
  // One that had tables watched or a request sent while its job was managed is seen through.
  const wasBegun = watchesTables(loaded.policy) || loaded.recorded.claims.length > 0;
  const unmanaged = !ended && !wasBegun && (identity || !hasJob(run)) && notManaged(loaded);
  if (unmanaged) return finish(context, { kind: 'left', reasons: [unmanaged], failure: roundIdOf(run) });
  return withDeadline(withUpdate(context, await reportProbe(context, loaded)), loaded);
}

/** The wait began when the run was first seen as it is now, by whichever execution. */
function withDeadline(context: ReconcileContext, loaded: LoadedRun): LoadedContext {
  const { policy, now } = loaded;
  const { repairsSeen, waiting } = context.record;
  const running = stillGoing(loaded)?.code === 'active';
  // A stale reply shows an older failure, and must not restart the clock.
  const on = `${repairsSeen} ${running ? 'running' : 'ended'}`;
  const since = waiting?.on === on ? waiting.since : now;
  const backoffSeconds = Math.max(
    policy.backoffSeconds ?? 0,
    ...policy.rules.flatMap((rule) => rule.backoffSeconds ?? []),
  );
  const timeoutMs = running
    ? policy.followDays * DAY
    : policy.waitHours * HOUR + (policy.reflectionSeconds + backoffSeconds) * SECOND;
  const deadline = since + timeoutMs;
  return {
    ...withUpdate(context, { patch: { waiting: { on, since } } }),
    loaded: { ...loaded, overdue: now >= deadline },
    running,
    waitedMs: now - since,
    deadline,
  };
}

/** Not seeing a run is not a failed run. Keep asking, and in the end say that we do not know. */
async function whenUnreadable(context: ReconcileContext, failure: ReadFailed): Promise<Result> {
  const { services, record, policy } = context;
  const now = context.now();
  const since = record.unreadableSince ?? now;
  const definite = failure instanceof NotFound || failure instanceof Forbidden;
  const deadline = since + (definite ? policy.reflectionSeconds * SECOND : policy.waitHours * HOUR);
  services.log.warn('The run cannot be read', { runId: record.runId, error: failure.message });
  if (now >= deadline) {
    const restoring = await restoreIfDue(context);
    if (restoring) return restoring;
    const reasons = [
      leave('run-unreadable', `The run cannot be read, so how it ended is not known: ${failure.message}`),
    ];
    return finish(context, { kind: 'unknown', reasons, failure: record.outcome?.failure ?? 'original' });
  }
  const seconds = Math.min(whileQuerying(context, now - since), secondsUntil(deadline, now));
  return requeue(withUpdate(context, { patch: { unreadableSince: since } }), seconds, 'run-unreadable');
}
