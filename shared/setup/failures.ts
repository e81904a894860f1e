import { decide } from '../decide/decide.ts';
import { gather } from '../evidence/gather.ts';
import { sharingReads } from '../evidence/shared-reads.ts';
import type { Reason, Verdict } from '../model/reasons.ts';
import { repairsOf } from '../model/runs/progress.ts';
import { neverStarted } from '../model/runs/results.ts';
import type { RunSummary } from '../model/runs/run.ts';
import { HOUR } from '../util/clock.ts';
import { orFailure, ReadFailed } from '../util/errors.ts';
import { mapWithProgress, type SetupContext } from './context.ts';
import { errorsOf, loadUnrecorded, type TaskError } from './dry-run.ts';
import { scanRuns, type Scope } from './scan.ts';
import { withSharedReads } from './shared-reads.ts';
import { blockingWarehouse } from './sql.ts';

export interface FailedRun {
  runId: string;
  runUrl?: string;
  jobId?: string;
  jobName: string;
  endedAt: number;
  repairs?: number;
  /** `unknown` when the run could not be read. */
  verdict: Verdict | 'unknown';
  reasons: Pick<Reason, 'code' | 'effect' | 'message'>[];
  errors: TaskError[];
}

const FIRST_LOOK_BACK_MS = 6 * HOUR;

const standsFailed = (run: RunSummary) =>
  run.status.phase === 'ended' && run.status.result !== 'SUCCESS' && !neverStarted(run);

/** The runs that started last of those that still stand failed, each with the verdict that it would get now. */
export async function recentFailures(context: SetupContext, scope: Scope, limit: number) {
  const found = new Map<string, RunSummary>();
  // The order of a listing is not to be relied on, so it is the period that widens.
  for (let to = scope.to, span = FIRST_LOOK_BACK_MS; to >= scope.from && found.size <= limit; to -= span, span *= 3) {
    const from = Math.max(scope.from, to - span + 1);
    await scanRuns(context, { ...scope, from, to }, false, (run) => standsFailed(run) && found.set(run.id, run));
  }
  const newest = [...found.values()].sort((a, b) => b.startedAt - a.startedAt).slice(0, limit);
  const shared = withSharedReads(context);
  const failures = await mapWithProgress(context, 'Deciding', newest, (run) => describe(shared, run));
  return { failures, more: found.size > limit };
}

async function describe(context: SetupContext, { id, url, jobId, name, endedAt }: RunSummary): Promise<FailedRun> {
  const heading = { runId: id, runUrl: url, jobId, jobName: name, endedAt };
  const run = await orFailure(context.databricks.jobs.getRun(id));
  if (run instanceof ReadFailed) {
    return {
      ...heading,
      verdict: 'unknown',
      reasons: [{ code: 'run-unreadable', effect: 'wait', message: run.message }],
      errors: [],
    };
  }
  const reader = { ...context.databricks, warehouse: blockingWarehouse(context) };
  const loaded = await loadUnrecorded(context, reader, run);
  const facts = await gather(sharingReads(reader, loaded), loaded);
  const decision = decide(facts);
  return {
    ...heading,
    repairs: repairsOf(run),
    verdict: decision.verdict,
    reasons: decision.reasons.map(({ code, effect, message }) => ({ code, effect, message })),
    errors: await errorsOf(reader, facts),
  };
}
