import { mayHaveTables } from '../../decide/code/task.ts';
import { readRetriedLoops } from '../../evidence/iterations.ts';
import { hidesTags, identityFromRun, resolveJob } from '../../evidence/load.ts';
import { isIn } from '../../model/run-record.ts';
import { hasJob } from '../../model/runs/results.ts';
import { mayRetryIterations } from '../../model/runs/retries.ts';
import type { RunSummary } from '../../model/runs/run.ts';
import { triggerReconcile } from '../../reconcile/lease.ts';
import { HOUR } from '../../util/clock.ts';
import { orFailure, ReadFailed, Unavailable } from '../../util/errors.ts';
import type { SweepContext } from './sweep.ts';

/** How long a failure may wait in silence for its job to be readable. */
const MAX_UNREADABLE_MS = HOUR;

/**
 * Triggers a reconcile if a listed run has changed in a way that matters. A healthy run costs nothing more. Resolves to
 * `false` if it cannot tell yet, so that the run has to be seen again.
 */
export async function triage(context: SweepContext, run: RunSummary): Promise<boolean> {
  const { services, workspace, queues, cursor, lastSuccesses } = context;
  const ref = { workspace: workspace.name, runId: run.id };
  const { phase, result, state } = run.status;

  if (phase !== 'ended') {
    const record = queues.held.has(run.id) ? await services.ledger.record(ref) : undefined;
    if (record && isIn('held', record))
      await triggerOnce(context, run.id, 'The sweep found that someone is repairing the run.');
    return true;
  }

  const awaited = isAwaited(context, run);
  const succeeded = result === 'SUCCESS';
  if (succeeded && run.jobId && run.endedAt >= (lastSuccesses.get(run.jobId)?.endedAt ?? 0))
    lastSuccesses.set(run.jobId, run);
  // A child notebook's error is raised in the task that called it.
  const ofNoConcern =
    (succeeded && !mayHaveRetried(run)) ||
    run.type === 'WORKFLOW_RUN' ||
    cursor.passedOver.get(run.id)?.endedAt === run.endedAt ||
    (run.endedAt > 0 && run.endedAt < cursor.beganAt);
  if (!awaited && ofNoConcern) return true;
  const record = await services.ledger.record(ref);
  if (record?.endedAt === run.endedAt) return true;
  const managed = awaited || record?.named || (await (succeeded ? retriedAWriter : isManaged)(context, run));
  if (managed) await triggerOnce(context, run.id, `The sweep found that the run ended: ${result ?? state}.`);
  if (managed === false) cursor.passedOver.set(run.id, { startedAt: run.startedAt, endedAt: run.endedAt });
  return managed !== undefined;
}

export const isAwaited = ({ queues }: SweepContext, { id }: RunSummary): boolean =>
  queues.following.has(id) || queues.held.has(id);

async function isManaged(context: SweepContext, run: RunSummary): Promise<boolean | undefined> {
  const job = await readManagedJob(context, run);
  if (!(job instanceof ReadFailed)) return job.policy.mode !== 'off';
  if (context.services.clock.now() - run.endedAt < MAX_UNREADABLE_MS) return undefined;
  // An outage fails the sweep, which has an alarm. A refusal is about this job, and the coordinator reports it.
  if (job instanceof Unavailable) throw job;
  return true;
}

function retriedKeys({ attempts }: RunSummary): string[] {
  const byKey = Map.groupBy(attempts, ({ task }) => task.key);
  return [...byKey].flatMap(([key, some]) => (some.length > 1 || some[0]!.number > 0 ? key : []));
}

/** Whether a listing leaves it open that a task ran twice. It shows only a run's first 100 attempts. */
export const mayHaveRetried = (run: RunSummary): boolean =>
  run.hasMoreAttempts || retriedKeys(run).length > 0 || run.attempts.some(({ task }) => mayRetryIterations(task));

/** Whether a run that succeeded ran a task that may have tables more than once. Nothing if it cannot tell yet. */
async function retriedAWriter(context: SweepContext, run: RunSummary): Promise<boolean | undefined> {
  const managed = await readManagedJob(context, run);
  if (managed instanceof ReadFailed) return undefined;
  const { job, policy } = managed;
  const writes = (key: string) => policy.mode !== 'off' && mayHaveTables(key, policy);
  if (retriedKeys(run).some(writes)) return true;
  if (!job?.tasks.some(({ key }) => writes(key)) && !run.attempts.some(({ task }) => writes(task.key))) return false;
  const whole = run.hasMoreAttempts ? await orFailure(context.jobs.getRun(run.id)) : run;
  if (whole instanceof ReadFailed) return undefined;
  if (retriedKeys(whole).some(writes)) return true;
  const writers = whole.attempts.filter(({ task }) => writes(task.key));
  // The coordinator reports a loop that cannot be read.
  return (await readRetriedLoops(context.jobs, writers)).size > 0;
}

/** Two listings may show one run at once. */
export async function triggerOnce({ services, workspace, triggered }: SweepContext, runId: string, message: string) {
  const ref = { workspace: workspace.name, runId };
  const start = async () => {
    await services.ledger.addEvent(ref, { type: 'noticed', message, by: 'sweep' });
    await triggerReconcile(services, ref);
  };
  if (!triggered.has(runId)) triggered.set(runId, start());
  await triggered.get(runId);
}

/**
 * A run's job and the policy for it, or the error that leaves the policy open. A submitted run has no job, and is
 * matched by its name. One sweep reads each job once.
 */
export async function readManagedJob({ services, workspace, jobs, jobReads }: SweepContext, run: RunSummary) {
  const jobId = run.jobId!;
  if (hasJob(run) && !jobReads.has(jobId)) jobReads.set(jobId, orFailure(jobs.getJob(jobId)));
  const read = hasJob(run) ? await jobReads.get(jobId) : undefined;
  if (read instanceof Unavailable) return read;
  const { identity = identityFromRun(run), policy } = await resolveJob(services, workspace.name, run, read);
  if (hidesTags(read) && policy.mode === 'off') return read;
  return { identity, policy, job: read instanceof ReadFailed ? undefined : read };
}
