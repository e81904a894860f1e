import { valuesOf, wasAskedFor } from '../../decide/checks/other-runs.ts';
import { chainsOf, type Chain } from '../../model/runs/chains.ts';
import { isRecord } from '../../model/runs/parameters.ts';
import { Progress } from '../../model/runs/progress.ts';
import { endingOf, hasJob } from '../../model/runs/results.ts';
import type { Run, RunSummary } from '../../model/runs/run.ts';
import { DAY } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { endedInFailure } from './rewind.ts';

// A job of one task is repaired by a new run, and Databricks does not link the two.

const LATEST_NEW_RUN_MS = 3 * DAY;

const inOrder = (_: string, value: unknown) =>
  isRecord(value) ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
const keyOfValues = (run: RunSummary) => digest(JSON.stringify(valuesOf(run), inOrder));

/** How often a caller such as Airflow starts the job with these same parameters when nothing has failed, if one does. */
function usualGapOf(runs: readonly RunSummary[]): number {
  const gaps = runs
    .flatMap((run, at) => {
      const next = runs[at + 1];
      return next && wasAskedFor(next) && endingOf(run.status) === 'succeeded' ? next.startedAt - run.startedAt : [];
    })
    .sort((a, b) => a - b);
  return gaps.length > 1 ? gaps[Math.floor(gaps.length / 2)]! : Infinity;
}

/**
 * A job's chains of runs, by the id of each run in one. A failed run's new run is the next with the same parameters,
 * if someone asked for that after the failure, and sooner than they usually do.
 */
export function findChains(runsOfJob: readonly RunSummary[], whole: readonly Run[]): Map<string, Chain<RunSummary>> {
  const isLone = (run: Run) => hasJob(run) && new Progress(run).tasks.length === 1 && endedInFailure(run);
  const failed = new Set(whole.filter(isLone).map(({ id }) => id));
  if (failed.size === 0) return new Map();
  const runs = runsOfJob.toSorted((a, b) => a.startedAt - b.startedAt);
  const newRuns = new Map<string, string>();
  for (const same of Map.groupBy(runs, keyOfValues).values()) {
    const usualGap = usualGapOf(same);
    for (const [at, run] of same.entries()) {
      const next = same[at + 1];
      if (!next || !failed.has(run.id) || !wasAskedFor(next) || next.startedAt < run.endedAt) continue;
      const isRoutine = next.trigger !== 'RETRY' && wasAskedFor(run) && next.startedAt - run.startedAt > 0.9 * usualGap;
      if (!isRoutine && next.startedAt - run.endedAt < LATEST_NEW_RUN_MS) newRuns.set(run.id, next.id);
    }
  }
  const chains = chainsOf(
    runs,
    ({ id }) => id,
    ({ id }) => [newRuns.get(id)],
  );
  return new Map(chains.flatMap((chain) => (chain.length > 1 ? chain.map(({ id }) => [id, chain] as const) : [])));
}
