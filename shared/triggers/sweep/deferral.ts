import { readSuccesses } from '../../ledger/successes.ts';
import { MAX_OPTIONAL } from '../../ledger/sweep-cursor.ts';
import { mayBeRetried } from '../../model/runs/retries.ts';
import type { Attempt, RunSummary } from '../../model/runs/run.ts';
import { HOUR } from '../../util/clock.ts';
import { orFailure } from '../../util/errors.ts';
import { MAX_LOOK_GAP_MS } from './held-jobs.ts';
import type { SweepContext } from './sweep.ts';
import { isAwaited, mayHaveRetried } from './triage.ts';

// Which tracked runs need no look-up when they end. A webhook is only a hint, so each is still read, but later.

const RELIST_JOBS_MS = 6 * HOUR;

/** After a longer gap between sweeps, older successes are looked up like any other ending. */
const REPORTS_FOR_MS = HOUR;

/** None unless the workspace is busy. */
export async function readReportedSuccesses({
  services,
  workspace,
  cursor,
  budget,
}: Pick<SweepContext, 'services' | 'workspace' | 'cursor' | 'budget'>): Promise<Set<string>> {
  const from = Math.max(cursor.endedUntil ?? 0, budget.startedAt - REPORTS_FOR_MS);
  let ids: string[] = [];
  if (cursor.isBusy)
    await budget.attempt(async () => (ids = await readSuccesses(services.ledger.table, workspace.name, from)));
  return new Set(ids);
}

/** A run need not repeat its tasks' retry settings, so they are taken from a listing of the jobs. */
export async function noteJobsWithoutRetries(context: SweepContext): Promise<void> {
  const { jobs, cursor, spans, reportedSuccesses, budget } = context;
  const defers = spans.trails && reportedSuccesses.size > 0;
  if (!defers || budget.startedAt - (cursor.jobsListedAt ?? 0) < RELIST_JOBS_MS) return;
  const found = new Set<string>();
  [cursor.withoutRetries, cursor.jobsListedAt] = [found, budget.startedAt];
  async function list() {
    let listed = 0;
    for await (const page of jobs.listJobs({ withTasks: true })) {
      if ((listed += page.length) > MAX_OPTIONAL || !budget.hasTime()) return;
      for (const { id, tasks } of page)
        if (tasks.length > 0 && !tasks.some(({ settings }) => mayBeRetried(settings))) found.add(id);
    }
  }
  // The runs of a job that is not listed are looked up.
  await orFailure(list());
}

/** A task that may be skipped, or may run after a failure, lets a run with failed tasks succeed. */
const mayHideFailure = ({ task }: Attempt) =>
  task.runIf !== 'ALL_SUCCESS' || task.kind === 'condition' || task.disabled;

/** A success is a sign of a fix, for a job whose held runs are still looked after every few hours. */
const awaitsSuccess = ({ heldJobs, budget }: SweepContext, { jobId = '' }: RunSummary) =>
  (heldJobs.get(jobId) ?? Infinity) <= budget.startedAt + MAX_LOOK_GAP_MS;

/** Whether an active run's success would leave nothing to do: it can hide no failure or retry, and nothing awaits it. */
const isDeferrable = (context: SweepContext, run: RunSummary) =>
  run.status.phase === 'active' &&
  run.attempts.length > 0 &&
  context.cursor.withoutRetries?.has(run.jobId ?? '') &&
  !mayHaveRetried(run) &&
  !run.attempts.some((attempt) => mayHideFailure(attempt) || mayBeRetried(attempt.task.settings)) &&
  !isAwaited(context, run) &&
  !awaitsSuccess(context, run);

export function noteDeferrable(context: SweepContext, run: RunSummary): void {
  if (isDeferrable(context, run)) context.cursor.deferrable.add(run.id);
  else context.cursor.deferrable.delete(run.id);
}

/** Stops tracking those that are said to have succeeded, and that the listing of every start has still to come to. */
export function deferSuccesses({ cursor, seen, reportedSuccesses }: SweepContext): void {
  for (const id of cursor.deferrable.intersection(reportedSuccesses))
    if (!seen.has(id) && (cursor.active.get(id) ?? 0) > cursor.seenUntil) cursor.active.delete(id);
}
