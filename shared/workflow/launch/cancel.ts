import { awaitAcceptedRepair, checkClaim, currentClaim, hasUnansweredRequest } from '../../decide/claims.ts';
import type { LoadedRun } from '../../decide/facts.ts';
import { endedWithFailures, stillGoing } from '../../decide/prechecks.ts';
import { readNamedRun } from '../../evidence/load.ts';
import { newToken } from '../../ledger/ledger.ts';
import type { Claim } from '../../model/claims.ts';
import { refuseUnknown, type RunRef } from '../../model/runs/ids.ts';
import { repairsOf, roundIdOf, type TaskProgress } from '../../model/runs/progress.ts';
import { hasJob } from '../../model/runs/results.ts';
import { triggerReconcile } from '../../reconcile/lease.ts';
import type { Services, Workspace } from '../../services.ts';
import { Unavailable } from '../../util/errors.ts';
import { nativeRetriesOf } from '../native-retries.ts';
import { acceptedId } from './replies.ts';
import type { Cancellation, Cancelled } from './request.ts';

const MAY_YET_ACT =
  'Nothing more will be sent, but an earlier request to rerun it has not shown, and may still take effect. ' +
  'Check the job in Databricks, and cancel what starts.';

const repairUnderWay = () =>
  new Unavailable('A repair is on its way, and cannot be cancelled until Databricks shows it.');

/**
 * Cancels a run, or the latest attempt of one task, and sees to it that no more is sent. Throws `Unavailable` while a
 * repair or a native retry is on its way but cannot be seen or cancelled yet: ask again.
 */
export async function cancel(
  services: Services,
  given: RunRef,
  { task: key }: Cancellation,
  by: string,
): Promise<Cancelled> {
  const { ref, workspace, record, loaded: before } = await readNamedRun(services, given);
  const subject = key === undefined ? `Run ${ref.runId}` : `Task ${key}`;
  if (endedWell(before, key))
    return { ...ref, cancelledId: null, message: `${subject} has already ended, and has not failed.` };

  // This comes first, and takes the lease, so that a repair which has been decided on is not sent.
  await triggerReconcile(services, ref, { cancelledBy: by, approval: undefined });
  if (!record?.cancelledBy)
    await services.ledger.addEvent(ref, { type: 'noticed', by, message: `${by} cancelled ${key ?? 'the run'}.` });

  // Read again: an attempt's id goes stale with each retry, and a repair may just have been sent.
  let { loaded } = await readNamedRun(services, ref);
  const claim = currentClaim(loaded);
  if (claim?.kind === 'run-now' && claim.reply?.kind === 'accepted')
    return cancel(services, { ...ref, runId: claim.reply.id }, { task: key }, by);

  const target = key === undefined ? loaded.run : loaded.progress.task(key)!.latest;
  // A repair can show in the history while the run's own state is still that of the failure.
  const running = key === undefined ? stillGoing(loaded)?.code === 'active' : target.status.phase !== 'ended';
  if (running) acceptedId(await workspace.databricks.jobs.cancel(target.id), 'the cancellation');
  else await forestallRepair(services, ref, loaded);
  const outstanding = hasUnansweredRequest(loaded) || (!running && awaitAcceptedRepair(loaded));

  if (key !== undefined) {
    // The attempt may have failed by itself just before the request arrived.
    if (running) ({ loaded } = await readNamedRun(services, ref));
    const task = loaded.progress.task(key)!;
    if (task.latest.id !== target.id || (await retryIsDue(workspace, loaded, task))) {
      throw new Unavailable(
        `${subject} is between native retries, and the next cannot be cancelled until Databricks shows it. ` +
          'Cancelling the whole run would stop it now.',
      );
    }
  }
  const message = `${subject} is ${running ? 'being cancelled' : 'not running'}. ${outstanding ? MAY_YET_ACT : 'No repair will follow.'}`;
  return { ...ref, cancelledId: running ? target.id : null, message };
}

function endedWell(loaded: LoadedRun, key: string | undefined): boolean {
  const { progress } = loaded;
  if (key === undefined) return !stillGoing(loaded) && progress.unsuccessful.length === 0;
  refuseUnknown(
    'task',
    [key],
    progress.tasks.map((task) => task.key),
  );
  const { ending } = progress.task(key)!;
  return ending === 'succeeded' || ending === 'skipped';
}

/** A sender may have checked its lease just before we took it. Of it and us, only one can write the claim. */
async function forestallRepair({ ledger }: Services, ref: RunRef, loaded: LoadedRun): Promise<void> {
  const { run, progress, now } = loaded;
  const awaited = (awaitAcceptedRepair(loaded) ?? checkClaim(loaded))?.reason.code === 'awaiting-repair';
  const going = stillGoing(loaded);
  const unlisted =
    going?.code === 'stale-read' || (going && !progress.tasks.some(({ latest }) => latest.round === repairsOf(run)));
  if (awaited || unlisted) throw repairUnderWay();

  const earlier = currentClaim(loaded);
  if (!endedWithFailures(loaded) || (earlier && earlier.reply?.kind !== 'not-taken')) return;
  const unused: Claim = {
    failure: roundIdOf(run),
    kind: 'repair',
    request: {},
    requestKey: '',
    unclearSends: 0,
    tasksChosen: false,
    changes: [],
    ...earlier,
    token: newToken(),
    sentAt: now,
    reply: { kind: 'not-taken', message: 'the run was cancelled', retryAfterSeconds: 0 },
  };
  if (!(await ledger.putClaim(ref, unused, earlier?.token))) throw repairUnderWay();
}

/** Databricks may list a retry only once it starts. */
async function retryIsDue({ databricks }: Workspace, loaded: LoadedRun, task: TaskProgress): Promise<boolean> {
  const { run } = loaded;
  const { key, ending, latest, attempts, definition } = task;
  const { result } = latest.status;
  if (!stillGoing(loaded) || ending !== 'failed' || result === 'CANCELED' || latest.round < repairsOf(run))
    return false;
  // A run need not repeat its tasks' retry settings.
  const job = hasJob(run) ? await databricks.jobs.getJob(run.jobId!) : undefined;
  const settings = { ...job?.tasks.find((defined) => defined.key === key)?.settings, ...definition.settings };
  if (result === 'TIMEDOUT' && settings.retry_on_timeout !== true) return false;
  return attempts.filter(({ round }) => round === latest.round).length <= nativeRetriesOf(settings);
}
