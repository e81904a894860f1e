import pMap from 'p-map';
import { identityFromRun } from '../../evidence/load.ts';
import type { RerunResult } from '../../model/rerun-result.ts';
import type { Chain } from '../../model/runs/chains.ts';
import { endingOf, hasJob, neverStarted } from '../../model/runs/results.ts';
import type { Run, RunSummary } from '../../model/runs/run.ts';
import type { Mask } from '../../text/known-secrets.ts';
import { count } from '../../text/phrases.ts';
import { DAY } from '../../util/clock.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import { memoize } from '../../util/memoize.ts';
import { CONCURRENCY, policyFor, type SetupContext } from '../context.ts';
import { errorsOf } from '../dry-run.ts';
import { scanRuns, type Scope } from '../scan.ts';
import { openArchive } from './archive.ts';
import { findDoubleAppends } from './double-appends.ts';
import { findChains } from './new-runs.ts';
import type { Sources } from './past.ts';
import { replay } from './replay.ts';
import { isGap, summarise, type Backtest, type Findings, type NoteGap, type ReplayedFailure } from './report.ts';
import { findRerunResults } from './rerun-results.ts';
import { endedInFailure, roundsOf, upToRound } from './rewind.ts';
import { findUnlock } from './unlock.ts';

/** Runs are listed by their start, and one that started before the period may have failed or been active in it. */
const LEAD_IN_MS = DAY;
const JOB_CONCURRENCY = 4;

/** A listing has no repair history, but a run that ever failed or was repaired shows it in its attempts. */
function mayHaveFailed({ status, attempts, hasMoreAttempts }: RunSummary): boolean {
  const repeated = new Set(attempts.map(({ task }) => task.key)).size < attempts.length;
  const failed = attempts.some((attempt) => endingOf(attempt.status) === 'failed');
  return hasMoreAttempts || repeated || failed || (status.phase === 'ended' && status.result !== 'SUCCESS');
}

/** Replays each failure of a period through the real decision. It only reads. */
export async function backtest(context: SetupContext, scope: Scope): Promise<Backtest> {
  const since = scope.from - LEAD_IN_MS;
  const summaries: RunSummary[] = [];
  const suspects = new Set<string>();
  await scanRuns(context, { ...scope, from: since }, true, (run) => {
    if (neverStarted(run)) return;
    if (mayHaveFailed(run)) suspects.add(run.id);
    // Tasks and links are most of a run's size, and hundreds of thousands of runs are kept.
    summaries.push({ ...run, url: undefined, attempts: [] });
  });

  const archive = await openArchive(context, since);
  const findings: Findings = { failures: [], doubleAppends: [], gaps: [] };
  let done = 0;
  const readWhole = async (run: RunSummary) => {
    const whole = await orFailure(context.databricks.jobs.getRun(run.id));
    if (!(whole instanceof ReadFailed)) return [whole];
    findings.gaps.push({ code: 'run-unreadable', runId: run.id, detail: whole.message });
    return [];
  };
  const replayJob = async (listed: RunSummary[]) => {
    const suspected = listed.filter(({ id }) => suspects.has(id));
    const whole = (await pMap(suspected, readWhole, { concurrency: CONCURRENCY })).flat();
    const runsOfJob = [...new Map([...listed, ...whole].map((run) => [run.id, run])).values()];
    const chains = findChains(runsOfJob, whole);
    let results: Promise<RerunResult[]> | undefined;
    const readRerunResults = () =>
      (results ??= findRerunResults({ context: withCachedReads(context), archive, runsOfJob }, whole.filter(hasJob)));
    const replayOne = async (run: Run) => {
      await replayRun(
        { context: withCachedReads(context), archive, runsOfJob, readRerunResults },
        run,
        chains.get(run.id),
        scope.from,
        findings,
      );
      context.progress(`Replaying: ${++done} of ${count(suspects.size, 'run')}`);
    };
    await pMap(whole, replayOne, { concurrency: JOB_CONCURRENCY });
  };
  const byJob = Map.groupBy(summaries, (run) => (hasJob(run) ? run.jobId! : `run ${run.id}`));
  await pMap(byJob.values(), replayJob, { concurrency: JOB_CONCURRENCY });
  const runs = summaries.filter(({ startedAt }) => startedAt >= scope.from).length;
  const period = { host: context.databricks.host, from: scope.from, to: scope.to, runs };
  return summarise(period, findings, archive.lineageFailure);
}

/** A run is decided many times over, and its errors and child runs need be read only once. */
function withCachedReads(context: SetupContext): SetupContext {
  const { jobs } = context.databricks;
  const getOutput = memoize((id, mask: Mask) => jobs.getOutput(id, mask));
  const getRun = memoize((id) => jobs.getRun(id));
  return { ...context, databricks: { ...context.databricks, jobs: { ...jobs, getOutput, getRun } } };
}

async function replayRun(
  sources: Sources,
  whole: Run,
  chain: Chain<RunSummary> | undefined,
  from: number,
  findings: Findings,
): Promise<void> {
  if (whole.endedAt > 0 && whole.endedAt < from) return;
  const noteGap: NoteGap = (code, detail) => void findings.gaps.push({ code, runId: whole.id, detail });
  const today = hasJob(whole) ? await orFailure(sources.archive.identity(whole.jobId!)) : undefined;
  if (today instanceof ReadFailed) noteGap('job-gone', today.message);
  const job = today && !(today instanceof ReadFailed) ? today : identityFromRun(whole);
  const heading = { runId: whole.id, runUrl: whole.url, jobId: whole.jobId, jobName: job.name };
  const optedIn = policyFor(sources.context, job).mode !== 'off';

  // A chain of runs is one failure, which is replayed at its first run.
  const [first, ...newRuns] = chain ?? [whole];
  for (const [round, { endedAt }] of first.id === whole.id ? roundsOf(whole).entries() : []) {
    const run = upToRound(whole, round);
    if (endedAt < from || !endedInFailure(run)) continue;
    findings.failures.push({
      ...heading,
      optedIn,
      ...(await replayRound(sources, whole, run, round, newRuns, noteGap)),
    });
  }
  const doubles = await findDoubleAppends(sources, whole, policyFor(sources.context, job, true), noteGap);
  findings.doubleAppends.push(...doubles.map((double) => ({ ...heading, ...double })));
}

const resultOf = (run: Run) => (run.status.phase !== 'ended' ? 'active' : endedInFailure(run) ? 'failed' : 'succeeded');

/** What really followed a failed round: a repair or, from the start of the first to the end of the last, new runs. */
function actualRepairOf(whole: Run, round: number, newRuns: readonly RunSummary[]): ReplayedFailure['actualRepair'] {
  const next = whole.rounds[round + 1];
  if (next) return { at: next.startedAt, result: resultOf(upToRound(whole, round + 1)) };
  const { status } = newRuns.at(-1) ?? {};
  if (!status) return undefined;
  const result = status.phase !== 'ended' ? 'active' : endingOf(status) === 'succeeded' ? 'succeeded' : 'failed';
  return { at: newRuns[0]!.startedAt, result, newRunIds: newRuns.map(({ id }) => id) };
}

async function replayRound(
  sources: Sources,
  whole: Run,
  run: Run,
  round: number,
  newRuns: readonly RunSummary[],
  noteGap: NoteGap,
) {
  const actual = actualRepairOf(whole, round, newRuns);
  const failure = { run, repairedAt: actual?.at || undefined };
  const replayed = await replay(sources, failure);
  const { decision, facts, past, sentAt } = replayed;

  const binding = decision.reasons.filter(({ effect }) => effect !== 'note');
  for (const { code, message } of binding) if (isGap(code)) noteGap(code, message);
  for (const path of past.editedSince) noteGap('edited-since', path);
  // What cannot be read today could perhaps be read then, so it settles nothing.
  const unsettled = binding.length > 0 && binding.every(({ code }) => isGap(code));

  const savedBy = (at?: number) =>
    at !== undefined && actual?.result === 'succeeded' ? Math.max(0, actual.at - at) : undefined;
  const unlock =
    decision.verdict === 'hold' || decision.verdict === 'wait'
      ? await findUnlock(sources, failure, replayed)
      : undefined;
  return {
    round,
    failedAt: run.endedAt,
    verdict: unsettled ? ('unknown' as const) : decision.verdict,
    reasons: decision.reasons.map(({ code, effect, message }) => ({ code, effect, message })),
    errors: await errorsOf(past.reader, facts),
    wouldRepairAt: sentAt,
    actualRepair: actual,
    savedMs: savedBy(sentAt),
    unlock: unlock && { declare: unlock.declare, savedMs: savedBy(unlock.sentAt) },
  };
}
