import { restartChainOf } from '../decide/budget.ts';
import type { LoadedRun, Read } from '../decide/facts.ts';
import { earliestStartOf, firstStartOf, Progress } from '../model/runs/progress.ts';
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

/**
 * In the order in which their attempts began. The repair of a replaced run may begin after the new run, or between its
 * retries, whose round is then listed in two parts.
 */
function roundsInOrder(runs: readonly Run[]): Round[] {
  const starts = runs.flatMap((run) => {
    const rounds = roundsOf(run);
    return new Progress(run).tasks.flatMap(({ attempts }) => {
      // One that never started stays behind those before it.
      let at = 0;
      return attempts.map((attempt) => {
        at = Math.max(at, earliestStartOf(attempt, run));
        return { id: attempt.id, round: rounds[attempt.round]!, at };
      });
    });
  });
  starts.sort((a, b) => a.at - b.at);
  const parts: Round[] = [];
  for (const [index, { id, round }] of starts.entries()) {
    if (round !== starts[index - 1]?.round) parts.push({ ...round, attemptIds: [] });
    parts.at(-1)!.attemptIds.push(id);
  }
  return parts;
}

/** The run's tasks with every attempt at them, oldest first, including those in these other runs. */
export function progressWith(loaded: LoadedRun, others: readonly Run[]): Progress {
  if (others.length === 0) return loaded.progress;
  const runs = [loaded.run, ...others].sort((a, b) => firstStartOf(a) - firstStartOf(b));
  return new Progress({
    ...loaded.run,
    attempts: runs.flatMap(({ attempts }) => attempts),
    rounds: roundsInOrder(runs),
  });
}

export async function readWithReplacedRuns(jobs: JobReads, loaded: LoadedRun): Promise<Read<Progress>> {
  const others = await readChain(jobs, chainIdsOf(loaded));
  return others instanceof ReadFailed ? others : progressWith(loaded, others);
}
