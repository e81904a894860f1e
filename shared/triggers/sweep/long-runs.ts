import { medianOf, readRecentDurations } from '../../evidence/durations.ts';
import { latestStartOf, roundIdOf } from '../../model/runs/progress.ts';
import { endingOf, hasJob, isContinuous } from '../../model/runs/results.ts';
import type { RunSummary } from '../../model/runs/run.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../util/clock.ts';
import { orFailure, ReadFailed, Unavailable } from '../../util/errors.ts';
import type { SweepContext } from './sweep.ts';
import { mayHaveRetried, readManagedJob } from './triage.ts';

// A task with no time-out can hang for ever, and never fails. The listings give the length of every run that ends for
// nothing, so a run costs a call only once it is far past the last of its job's.

const TIMES_USUAL = 3;
/** No run is long before this, so the lengths of shorter jobs need not be kept. */
const LEAST_MS = HOUR;
/** For a job that has no successful run to go by. */
const WITHOUT_HISTORY_MS = 6 * HOUR;
const FRESH_MS = 10 * SECOND;
const MAX_JOBS = 5000;
const NEVER = Number.MAX_SAFE_INTEGER;

/** A job may have short runs and long ones. But a run that was repaired days later also looks long, so that has a limit. */
function allowedMs(durations: readonly number[]): number {
  if (durations.length === 0) return WITHOUT_HISTORY_MS;
  return Math.max(LEAST_MS, TIMES_USUAL * medianOf(durations), Math.min(1.5 * durations.at(-1)!, DAY));
}

const tasksUnderWay = ({ attempts }: RunSummary) =>
  attempts.filter(({ status }) => status.phase === 'active' && status.state !== 'BLOCKED').map(({ task }) => task.key);

/** A listing has no repair history. So it will do only while it is fresh, and shows a run with nothing to have repaired. */
async function withRounds({ jobs, services, budget }: SweepContext, listed: RunSummary) {
  const isFresh = services.clock.now() - budget.startedAt < FRESH_MS;
  const isGoingWell = listed.attempts.every(
    ({ status }) => status.phase === 'active' || endingOf(status) === 'succeeded',
  );
  const isFirstTry = isGoingWell && tasksUnderWay(listed).length > 0 && !mayHaveRetried(listed);
  return isFresh && isFirstTry ? { ...listed, rounds: [] } : orFailure(jobs.getRun(listed.id));
}

/** Makes no call, so that it never slows a listing. */
export function noteLength({ services, cursor, longRunsDue }: SweepContext, run: RunSummary): void {
  if (run.type === 'WORKFLOW_RUN') return;
  const { long, usualMinutes } = cursor;
  if (run.status.phase === 'ended') {
    long.delete(run.id);
    longRunsDue.delete(run.id);
    if (hasJob(run) && endingOf(run.status) === 'succeeded')
      noteDuration(usualMinutes, run.jobId!, run.endedAt - run.startedAt);
    return;
  }
  if (isContinuous(run) || run.startedAt === 0) return;
  const usualMs = (usualMinutes.get(run.jobId ?? '') ?? 0) * MINUTE;
  const checkAt = long.get(run.id)?.lookAt ?? run.startedAt + Math.max(LEAST_MS, TIMES_USUAL * usualMs);
  if (services.clock.now() >= checkAt) longRunsDue.set(run.id, run);
}

function noteDuration(usualMinutes: Map<string, number>, jobId: string, ms: number): void {
  // One run that a repair has drawn out moves it only so far.
  const most = 2 * (usualMinutes.get(jobId) ?? (4 * HOUR) / MINUTE);
  usualMinutes.delete(jobId);
  if (TIMES_USUAL * ms > LEAST_MS) usualMinutes.set(jobId, Math.min(Math.ceil(ms / MINUTE), most));
  if (usualMinutes.size > MAX_JOBS) usualMinutes.delete(usualMinutes.keys().next().value!);
}

/**
 * Tells, once, of a managed run that is far past its job's usual length. It cancels nothing. What cannot be read just
 * now is asked again by the next sweep.
 */
export async function checkLongRun(context: SweepContext, summary: RunSummary): Promise<void> {
  const { clock, notices } = context.services;
  const { name: workspace, databricks } = context.workspace;
  const { long } = context.cursor;
  const { id: runId, jobId } = summary;
  const read = hasJob(summary) ? await orFailure(readRecentDurations(databricks.jobs, jobId!)) : [];
  if (read instanceof Unavailable) return;
  const durations = read instanceof ReadFailed ? [] : read;
  const allowed = allowedMs(durations);
  // Most runs are within bounds even counting from their first start, and need no other call.
  if (clock.now() < summary.startedAt + allowed) {
    long.set(runId, { lookAt: summary.startedAt + allowed });
    return;
  }

  const managed = await readManagedJob(context, summary);
  if (managed instanceof ReadFailed) return;
  const { identity: job, policy } = managed;
  if (managed.job?.continuous || policy.mode === 'off' || policy.mode === 'observe') {
    long.set(runId, { lookAt: NEVER });
    return;
  }
  const run = await withRounds(context, summary);
  if (run instanceof ReadFailed || run.status.phase === 'ended') return;
  const since = latestStartOf(run);
  // With no usual length to go by, a run that is still moving from task to task is not stuck.
  const from = durations.length > 0 ? since : Math.max(since, ...run.attempts.map(({ startedAt }) => startedAt));
  if (clock.now() < from + allowed) {
    long.set(runId, { lookAt: from + allowed });
    return;
  }
  const usualMs = medianOf(durations) || undefined;
  const id = `${workspace}-${runId}-${roundIdOf(run)}-long`;
  const heading = { id, at: clock.now(), workspace, runId, runUrl: run.url, job };
  await notices?.publish({ type: 'long-run', ...heading, since, usualMs, tasks: tasksUnderWay(run) });
  long.set(runId, { lookAt: NEVER, told: { jobId, jobName: job.name.slice(0, 100), since, usualMs } });
}
