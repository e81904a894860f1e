import { restartChainOf } from '../../decide/budget.ts';
import { checkSettled } from '../../decide/checks/settled.ts';
import type { LoadedRun, Read, RunWithCode } from '../../decide/facts.ts';
import { inFlightRiskOf, type UnsettledAttempt } from '../../decide/writes/in-flight.ts';
import { chainIdsOf, readChain } from '../../evidence/earlier-attempts.ts';
import { readInFlightWork } from '../../evidence/in-flight.ts';
import { wait, type Reason } from '../../model/reasons.ts';
import { attemptsThatRan, Progress, roundIdOf } from '../../model/runs/progress.ts';
import { endingOf } from '../../model/runs/results.ts';
import type { Run } from '../../model/runs/run.ts';
import { ReadFailed } from '../../util/errors.ts';
import type { DecidedContext } from '../context.ts';

// A run, those that it replaces and those that replace it do the same work, and a person can repair any of them.

/** The keys of the tasks that have succeeded in one of the other runs. */
export async function readDoneElsewhere({ reader, facts }: DecidedContext): Promise<Read<Set<string>>> {
  const others = await readChain(reader.jobs, chainIdsOf(facts));
  if (others instanceof ReadFailed) return others;
  const tasks = others.flatMap((run) => new Progress(run).tasks);
  return new Set(tasks.filter(({ ending }) => ending === 'succeeded').map(({ key }) => key));
}

/** What the other runs may still write. A table that is checked before then shows nothing. */
export async function awaitChain(
  { reader, record }: DecidedContext,
  loaded: RunWithCode,
  others: readonly Run[],
): Promise<Reason[]> {
  // A new run that tuckpoint started with no approval came after this same wait.
  const { replaced } = restartChainOf(loaded);
  const wasAwaited = (run: Run) =>
    record.queuedAt === undefined &&
    replaced.some(({ runId, failure }) => runId === run.id && failure === roundIdOf(run));

  async function waitsFor(run: Run): Promise<Reason[]> {
    if (run.status.phase !== 'ended')
      return [wait('settling', `Run ${run.id}, which does the same work, has not ended.`, run.id)];
    if (wasAwaited(run)) return [];
    const other = { ...loaded, run, progress: new Progress(run) };
    const inFlight = await readInFlightWork(reader, other, [], undefined, failedAttempts(other));
    return checkSettled({ ...other, inFlight });
  }
  return (await Promise.all(others.map(waitsFor))).flat();
}

/** Their errors are not read, so they are taken to have been cut off. */
const failedAttempts = ({ progress }: LoadedRun): UnsettledAttempt[] =>
  progress.tasks.flatMap((task) =>
    attemptsThatRan(task)
      .filter(({ status }) => endingOf(status) !== 'succeeded')
      .map((attempt) => ({ task, attempt, risk: inFlightRiskOf(attempt) ?? 'cut-off' })),
  );
