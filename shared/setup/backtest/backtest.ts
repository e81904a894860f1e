import pMap from 'p-map';
import { withDriverMemory } from '../../evidence/driver-memory.ts';
import { identityFromRun } from '../../evidence/load.ts';
import type { RerunResult } from '../../model/rerun-result.ts';
import type { Chain } from '../../model/runs/chains.ts';
import { endingOf, hasJob } from '../../model/runs/results.ts';
import type { Run, RunSummary } from '../../model/runs/run.ts';
import { DAY } from '../../util/clock.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import { CONCURRENCY, policyFor, type SetupContext } from '../context.ts';
import { errorsOf } from '../dry-run.ts';
import type { Scope } from '../scan.ts';
import { readLineage } from '../sql.ts';
import { openArchive } from './archive.ts';
import { ReadCache, type CacheStore } from './cache.ts';
import { findDoubleAppends } from './double-appends.ts';
import { listPeriod, type Listed } from './listing.ts';
import { findChains } from './new-runs.ts';
import type { Sources } from './past.ts';
import { replay, type Replay } from './replay.ts';
import { isGap, summarise, type Backtest, type Findings, type NoteGap, type ReplayedFailure } from './report.ts';
import { findRerunResults } from './rerun-results.ts';
import { endedInFailure, roundsOf, upToRound } from './rewind.ts';
import { findUnlock } from './unlock.ts';

/** Runs are listed by their start, and one that started before the period may have failed or been active in it. */
const LEAD_IN_MS = DAY;
const JOB_CONCURRENCY = 4;
/**
 * No listing shows which runs have been repaired since a time. Most repairs are of the latest runs that stand failed,
 * so this many are read again, which takes two seconds of the rate limit.
 */
const LATEST_FAILURES = 100;

/** How far the replays have got. */
export interface SoFar {
  done: number;
  of: number;
  findings: Findings;
}

/** Replays each failure of a period through the real decision. It only reads. */
export async function backtest(
  context: SetupContext,
  scope: Scope,
  store: CacheStore,
  onReplayed: (soFar: SoFar) => void,
): Promise<Backtest> {
  const since = scope.from - LEAD_IN_MS;
  const cache = new ReadCache(store, context.clock);
  const [listed, lineage] = await Promise.all([
    listPeriod(context, cache, { ...scope, from: since }),
    readLineage(context, since),
  ]);
  const suspects = listed.filter(({ version }) => version);
  const failingJobs = new Set(suspects.flatMap(({ run }) => (hasJob(run) ? run.jobId! : [])));
  const archive = { ...lineage, ...(await openArchive(context, cache, since, failingJobs)) };
  const mayBeRepaired = new Set(
    suspects
      .filter(({ run }) => run.status.result !== 'SUCCESS')
      .slice(0, LATEST_FAILURES)
      .filter(({ isCurrent }) => !isCurrent),
  );

  const soFar: SoFar = { done: 0, of: suspects.length, findings: { failures: [], doubleAppends: [], gaps: [] } };
  const { findings } = soFar;
  const readWhole = async (one: Listed) => {
    const whole = await orFailure(archive.listedRun(one, mayBeRepaired.has(one)));
    if (!(whole instanceof ReadFailed)) return [whole];
    findings.gaps.push({ code: 'run-unreadable', runId: one.run.id, detail: whole.message });
    soFar.done += 1;
    return [];
  };
  const replayJob = async (ofJob: Listed[]) => {
    const suspected = ofJob.filter(({ version }) => version);
    const whole = (await pMap(suspected, readWhole, { concurrency: CONCURRENCY })).flat();
    const runsOfJob = [...new Map([...ofJob.map(({ run }) => run), ...whole].map((run) => [run.id, run])).values()];
    const chains = findChains(runsOfJob, whole);
    let results: Promise<RerunResult[]> | undefined;
    const readRerunResults = () =>
      (results ??= findRerunResults({ context, archive, runsOfJob }, whole.filter(hasJob)));
    const replayOne = async (run: Run) => {
      await replayRun({ context, archive, runsOfJob, readRerunResults }, run, chains.get(run.id), scope.from, findings);
      soFar.done += 1;
      onReplayed(soFar);
    };
    await pMap(whole, replayOne, { concurrency: JOB_CONCURRENCY });
  };
  const byJob = Map.groupBy(listed, ({ run }) => (hasJob(run) ? run.jobId! : `run ${run.id}`));
  await pMap(byJob.values(), replayJob, { concurrency: JOB_CONCURRENCY });
  const runs = listed.filter(({ run }) => run.startedAt >= scope.from).length;
  const period = { host: context.databricks.host, from: scope.from, to: scope.to, runs };
  return summarise(period, findings, lineage.lineageFailure, cache.used);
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

/** A policy with `moreMemory` asks for more cluster events. They have their own rate limit, so now they cost no time. */
async function readAhead({ past, facts }: Replay): Promise<void> {
  const loaded = { ...facts, policy: { ...facts.policy, moreMemory: 2 } };
  for (const task of facts.progress.failed)
    for (const failure of facts.failures.get(task.key) ?? [])
      await withDriverMemory(past.reader, loaded, task, failure);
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
  if (sources.archive.fetchedRuns.has(whole.id)) await readAhead(replayed);

  const binding = decision.reasons.filter(({ effect }) => effect !== 'note');
  for (const { code, message } of binding) if (isGap(code)) noteGap(code, message);
  for (const path of [...past.editedSince].sort()) noteGap('edited-since', path);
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
