import { repairsSpent } from '../decide/budget.ts';
import type { Failure, LoadedRun } from '../decide/facts.ts';
import type { ClusterEvent } from '../model/runs/clusters.ts';
import type { TaskProgress } from '../model/runs/progress.ts';
import { mayHaveRunCode } from '../model/runs/results.ts';
import type { Attempt } from '../model/runs/run.ts';
import { MINUTE } from '../util/clock.ts';
import { orFailure, ReadFailed } from '../util/errors.ts';
import type { EvidenceReader } from './reader.ts';

// An error need not say that the driver ran out of memory. Its cluster's event log may.

const [STALLED, RECOVERED, TERMINATING] = ['DRIVER_NOT_RESPONDING', 'DRIVER_HEALTHY', 'TERMINATING'];
const OUT_OF_MEMORY = 'DRIVER_OUT_OF_MEMORY';
const DRIVER_LOST = new Set(['driver-lost', 'code-driver-error']);

/** An event this near to the end of an attempt belongs to that end. */
const SLACK_MS = MINUTE;

/** The first plain rerun costs no call, unless a larger driver could go with it. */
function isWorthAsking({ cause, repeated, unread }: Failure, loaded: LoadedRun): boolean {
  if (unread) return false;
  if (DRIVER_LOST.has(cause.rule)) return repairsSpent(loaded) > 0;
  if (cause.kind !== 'unrecognised') return cause.rule === 'never-healed';
  return repeated === true || loaded.policy.moreMemory > 1 || Boolean(loaded.choices.remedy);
}

/** Databricks reports a driver that is stuck collecting garbage. One that got over it in mid-task was not the cause. */
function signIn(events: readonly ClusterEvent[], { startedAt, endedAt }: Attempt): string | undefined {
  const own = events.filter(({ at }) => at >= startedAt && at <= endedAt + SLACK_MS);
  if (own.some(({ reason }) => reason === OUT_OF_MEMORY)) return OUT_OF_MEMORY;
  const isStall = ({ type, at }: ClusterEvent) => type === STALLED && at <= endedAt;
  const isRecovery = ({ type, at }: ClusterEvent) => type === RECOVERED && at < endedAt - SLACK_MS;
  const last = own.toSorted((a, b) => a.at - b.at).findLast((one) => isStall(one) || isRecovery(one));
  return last?.type === STALLED ? STALLED : undefined;
}

/** The task's own failure, put down to its driver's memory if the events show that. Unread events show nothing. */
export async function withDriverMemory(
  { clusters }: Pick<EvidenceReader, 'clusters'>,
  loaded: LoadedRun,
  { key, latest }: TaskProgress,
  failure: Failure,
): Promise<Failure> {
  const { clusterId, startedAt, endedAt } = latest;
  if (!clusterId || failure.where !== key || !mayHaveRunCode(latest) || !isWorthAsking(failure, loaded)) return failure;
  const events = await orFailure(
    clusters.events(clusterId, [STALLED, RECOVERED, TERMINATING], startedAt, endedAt + SLACK_MS),
  );
  const sign = events instanceof ReadFailed ? undefined : signIn(events, latest);
  if (!sign) return failure;
  const summary = `${failure.cause.summary} (its cluster reported ${sign})`;
  return { ...failure, cause: { ...failure.cause, summary, outOfMemory: 'driver' } };
}
