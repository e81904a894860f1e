import { restartChainOf } from '../decide/budget.ts';
import type { LoadedRun, Read } from '../decide/facts.ts';
import { firstStartOf, Progress } from '../model/runs/progress.ts';
import type { Round, Run } from '../model/runs/run.ts';
import { ReadFailed } from '../util/errors.ts';
import type { EvidenceKind } from './kind.ts';
import { readRuns, type JobReads } from './reader.ts';

export const replacedRunsEvidence: EvidenceKind<{
  /** The earlier runs of a one-task job that this one replaces, by id. */
  replaced: ReadonlyMap<string, Read<Run>>;
}> = {
  empty: { replaced: new Map() },
  read: async ({ reader, loaded }) => ({ replaced: await readRuns(reader.jobs, replacedIdsOf(loaded)) }),
};

const replacedIdsOf = (loaded: LoadedRun) => restartChainOf(loaded).replaced.map(({ runId }) => runId);

const roundsOf = (run: Run): Round[] =>
  run.rounds.length > 0 ? run.rounds : [{ ...run, attemptIds: run.attempts.map(({ id }) => id) }];

/** The runs that were started in this one's place, oldest first. Someone may have repaired it all the same. */
function successorsOf({ run, recorded }: LoadedRun): string[] {
  const ids = new Set([run.id]);
  for (const id of ids) {
    const next = recorded.restarts.find(({ fromRunId }) => fromRunId === id)?.toRunId;
    if (next) ids.add(next);
  }
  return [...ids].slice(1);
}

/** The runs of a one-task job before and after this one, which do the same work. */
export const chainIdsOf = (loaded: LoadedRun, possibleSuccessors: readonly string[] = []): string[] => [
  ...new Set([...replacedIdsOf(loaded), ...successorsOf(loaded), ...possibleSuccessors]),
];

export async function readChain(jobs: JobReads, ids: readonly string[]): Promise<Read<Run[]>> {
  const runs: Run[] = [];
  for (const run of (await readRuns(jobs, ids)).values()) {
    if (run instanceof ReadFailed) return run;
    runs.push(run);
  }
  return runs;
}

/** The run's tasks with every attempt at them, including those in these other runs. */
export function progressWith(loaded: LoadedRun, others: readonly Run[]): Progress {
  if (others.length === 0) return loaded.progress;
  const runs = [loaded.run, ...others].sort((a, b) => firstStartOf(a) - firstStartOf(b));
  return new Progress({
    ...loaded.run,
    attempts: runs.flatMap(({ attempts }) => attempts),
    rounds: runs.flatMap(roundsOf),
  });
}

export async function readWithReplacedRuns(jobs: JobReads, loaded: LoadedRun): Promise<Read<Progress>> {
  const others = await readChain(jobs, chainIdsOf(loaded));
  return others instanceof ReadFailed ? others : progressWith(loaded, others);
}
