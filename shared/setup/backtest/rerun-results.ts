import pMap from 'p-map';
import { rerunErrorsOf, unknownErrorsOf } from '../../decide/causes/history.ts';
import { settingsDifferences } from '../../decide/changes/settings.ts';
import { readFailures } from '../../evidence/failures.ts';
import { readResultsOf } from '../../evidence/rerun-results.ts';
import type { RerunResult } from '../../model/rerun-result.ts';
import { innerSettings } from '../../model/runs/parameters.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import type { Run } from '../../model/runs/run.ts';
import { CONCURRENCY } from '../context.ts';
import { dryRunOf, loadUnrecorded } from '../dry-run.ts';
import { viewOfPast, type Sources } from './past.ts';
import { upToRound } from './rewind.ts';

/** What the real repairs of these runs made of unknown errors. It stands in for the ledger, and each result has its time. */
export async function findRerunResults(sources: Sources, runs: readonly Run[]): Promise<RerunResult[]> {
  const repairs = runs.flatMap((run) =>
    run.rounds.slice(1).flatMap(({ endedAt }, round) => (endedAt > 0 ? [{ run, round }] : [])),
  );
  const found = await pMap(repairs, ({ run, round }) => resultsOf(sources, run, round), { concurrency: CONCURRENCY });
  return found.flat();
}

async function resultsOf(sources: Sources, whole: Run, round: number): Promise<RerunResult[]> {
  const { context, archive } = sources;
  const [run, repaired] = [upToRound(whole, round), upToRound(whole, round + 1)];
  const { startedAt, endedAt } = whole.rounds[round + 1]!;
  const withErrors = async (one: Run, at: number) => {
    const { reader } = viewOfPast(sources, one, at);
    const loaded = await loadUnrecorded(context, reader, one, { at });
    return { ...loaded, ...(await readFailures(reader.jobs, loaded, loaded.progress.failed)) };
  };
  const failed = await withErrors(run, startedAt);
  if (unknownErrorsOf(failed).length === 0) return [];

  const { reader, editedSince } = viewOfPast(sources, run, startedAt);
  const { facts, decision } = await dryRunOf(context, reader, run, { at: startedAt });
  const errors = rerunErrorsOf(facts, decision);
  if (!errors) return [];
  const rerun = await withErrors(repaired, endedAt);
  const unchanged =
    errors.unchanged &&
    editedSince.size === 0 &&
    failed.progress.failed.every((task) => wasGivenTheSame(task, rerun.progress.task(task.key)));
  const results = await readResultsOf(archive.asOf(endedAt, whole), { ...errors, unchanged, run, round }, rerun);
  return results.map((result) => ({ ...result, runId: whole.id }));
}

/** Whoever repaired it may have sent other parameters. What the job of a Run Job task was then is not known. */
const wasGivenTheSame = ({ definition, latest }: TaskProgress, rerun: TaskProgress | undefined): boolean =>
  !innerSettings(definition).run_job_task &&
  settingsDifferences(latest.resolvedValues ?? {}, rerun?.latest.resolvedValues ?? {}).length === 0;
