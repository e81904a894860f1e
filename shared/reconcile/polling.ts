import { medianOf, readRecentDurations } from '../evidence/durations.ts';
import { hasWebhook } from '../model/run-record.ts';
import { attemptsThatRan, firstStartOf, latestStartOf, repairsOf } from '../model/runs/progress.ts';
import { hasJob } from '../model/runs/results.ts';
import { clamp } from '../util/clamp.ts';
import { SECOND, secondsUntil } from '../util/clock.ts';
import { orFailure, ReadFailed } from '../util/errors.ts';
import {
  requeue,
  withUpdate,
  type DecidedContext,
  type ReconcileContext,
  type Result,
  type Update,
} from './context.ts';
import { secondsUntilEndShows } from './gates/api-lag.ts';

// How long to sleep between polls. On AWS each costs three state transitions and a Databricks call, and a webhook or
// the sweep usually comes sooner, so polls are few: they spread out up to the expected end, and again from it.

/** A probe is polled often, as every run that the brake has blocked waits on it. */
const PROBE_POLL_SECONDS = 30;

const shortest = ({ services }: ReconcileContext) => services.maxPollSeconds / 15;

/** A fixed period in the policy overrides the rest. */
const within = (context: ReconcileContext, seconds: number, least = shortest(context)) =>
  context.policy.pollSeconds ?? Math.ceil(clamp(seconds, least, context.services.maxPollSeconds));

/** For work that has been going for `elapsedMs` and should take `expectedMs`, which is 0 when nothing is known. */
export function whileRunning(context: ReconcileContext, elapsedMs: number, expectedMs: number): number {
  const ms =
    elapsedMs < expectedMs
      ? Math.min(2 * elapsedMs, expectedMs - elapsedMs)
      : Math.max(2 * (elapsedMs - expectedMs), expectedMs / 5);
  return within(context, ms / SECOND);
}

/** For something that gives no sign of when it will change. */
export const whileWaiting = (context: ReconcileContext, waitedMs: number): number =>
  within(context, waitedMs / 2 / SECOND);

/** No webhook announces a statement's end, and a repair is waiting on it. */
export const whileQuerying = (context: ReconcileContext, waitedMs: number): number =>
  within(context, Math.min(waitedMs / 3 / SECOND, 60), Math.min(shortest(context), 5));

/**
 * Where the job's webhook is known to work, that tells of a run's end, and the sweep does if it is lost. So there is one
 * poll for a repair too short for a sweep to have seen, and then the longest pause. Nothing where polls must do more.
 */
function whileWatched({ services, record, policy, facts, waitedMs }: DecidedContext): number | undefined {
  const { sweepSeconds = Infinity, maxPollSeconds } = services;
  const isWatched = hasWebhook(record) && sweepSeconds < maxPollSeconds;
  if (!isWatched || policy.pollSeconds !== undefined) return undefined;
  return repairsOf(facts.run) > 0 && waitedMs < sweepSeconds * SECOND ? sweepSeconds : maxPollSeconds;
}

/** Requeues a run whose decision is to wait. */
export async function poll(start: DecidedContext): Promise<Result> {
  const watchedSeconds = whileWatched(start);
  const context = watchedSeconds ? start : withUpdate(start, await readTypicalDuration(start));
  const { record, facts, decision, warehouse, running, waitedMs } = context;
  const interval = running
    ? Math.min(watchedSeconds ?? intervalOfRun(context), secondsUntilEndShows(record, facts))
    : (warehouse.submitted ? whileQuerying : whileWaiting)(context, waitedMs);
  const seconds = Math.min(
    interval,
    secondsUntil(decision.until ?? Infinity, context.now()),
    record.probe ? PROBE_POLL_SECONDS : Infinity,
  );
  return requeue(context, seconds, decision.reasons[0]?.code ?? decision.verdict);
}

async function readTypicalDuration({ workspace, record, policy, running, facts }: DecidedContext): Promise<Update> {
  const { run } = facts;
  if (!running || record.typicalMs !== undefined || policy.pollSeconds !== undefined || !hasJob(run)) return {};
  const durations = await orFailure(readRecentDurations(workspace.databricks.jobs, run.jobId!));
  return { patch: { typicalMs: durations instanceof ReadFailed ? 0 : medianOf(durations) } };
}

/** A repair should take as long as a whole run, less the part that is already done. */
function intervalOfRun(context: DecidedContext): number {
  const { run, progress, now } = context.facts;
  const round = repairsOf(run);
  const firstTries = progress.tasks
    .filter(({ latest }) => latest.round === round)
    .flatMap((task) => attemptsThatRan(task).filter((attempt) => attempt.round === 0));
  const resumesAt =
    round > 0 && firstTries.length > 0 ? Math.min(...firstTries.map(({ startedAt }) => startedAt)) : firstStartOf(run);
  const expectedMs = Math.max(0, (context.record.typicalMs ?? 0) - (resumesAt - firstStartOf(run)));
  return whileRunning(context, now - (latestStartOf(run) || now), expectedMs);
}
