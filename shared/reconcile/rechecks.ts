import { adviceOnLeft, awaitsOnlyInput, awaitsPerson } from '../model/advice.ts';
import { nextHeldLookAt } from '../model/look-times.ts';
import type { Outcome, OutcomeKind } from '../model/outcome.ts';
import { hasWebhook, queueOf, type RecordChanges, type RunRecord } from '../model/run-record.ts';
import { DAY, HOUR, MINUTE } from '../util/clock.ts';

// When the sweep reads a settled run again, in case someone has repaired it. The listings show a repair that is under
// way, and a webhook tells of its end. These reads are for a repair that escapes both, so they thin out with the
// outcome's age, and are fewer still where the job's webhook is known to work.

interface Schedule {
  /** The outcome's age at each read. */
  ages: readonly number[];
  /** The period after the last of those. */
  thenEvery?: number;
}

const doubling = (first: number, count: number) => Array.from({ length: count }, (_, index) => first * 2 ** index);

const SCHEDULES = {
  held: { ages: doubling(15 * MINUTE, 7), thenEvery: 12 * HOUR },
  heldWithWebhook: { ages: [30 * MINUTE, 4 * HOUR, DAY], thenEvery: 2 * DAY },
  unsuccessful: { ages: [...doubling(30 * MINUTE, 8), 3 * DAY] },
  unsuccessfulWithWebhook: { ages: [HOUR, 3 * DAY] },
  /** Whoever heard of this run's own failure may repair it after it has healed, got a new run or was left. */
  doneWith: { ages: [HOUR] },
  neverFailed: { ages: [] },
} satisfies Record<string, Schedule>;

/** Outcomes after which a person has no cause to repair the run, or their repair would be none of our business. */
const isDoneWith = ({ kind, reasons }: Outcome) =>
  ['succeeded', 'duplicates', 'unverified'].includes(kind) || (kind === 'left' && reasons[0]?.code !== 'cancelled');

/** Where a webhook would tell of a repair, these outcomes need less than the other unsuccessful ones. */
const WITH_WEBHOOK: Partial<Record<OutcomeKind, Schedule>> = {
  /** Nobody wanted it repaired while it was held. */
  expired: { ages: [3 * DAY] },
  restarted: SCHEDULES.doneWith,
};

function scheduleOf(record: RunRecord, outcome: Outcome): Schedule {
  const { unanswered, leftWatched, repairsSeen = 0 } = record;
  // A request of ours that may yet arrive is likelier than a person's, and is not left to a webhook.
  const trustsWebhook = hasWebhook(record) && !unanswered;
  if (awaitsPerson(outcome.kind)) return trustsWebhook ? SCHEDULES.heldWithWebhook : SCHEDULES.held;
  if (!isDoneWith(outcome) || unanswered || leftWatched)
    return trustsWebhook ? (WITH_WEBHOOK[outcome.kind] ?? SCHEDULES.unsuccessfulWithWebhook) : SCHEDULES.unsuccessful;
  return repairsSeen > 0 || adviceOnLeft(outcome.reasons[0]) ? SCHEDULES.doneWith : SCHEDULES.neverFailed;
}

/** The first read later than `after`, if there is one. A hold is read once more as it expires. */
export function nextRecheckAt(record: RunRecord, outcome: Outcome, after: number): number {
  const { at, expiresAt = Infinity } = outcome;
  const { ages, thenEvery } = scheduleOf(record, outcome);
  const ageMs = after - at;
  const periodic = (every: number, from = ages.at(-1)!) => from + every * (Math.floor((ageMs - from) / every) + 1);
  const nextAge = ages.find((age) => age > ageMs) ?? (thenEvery ? periodic(thenEvery) : Infinity);
  return Math.min(at + nextAge, expiresAt);
}

/** The queue that a settled run is in, and when it is next due. One still to be announced is due at every sweep. */
export function nextSweepOf(record: RunRecord, outcome: Outcome, now: number): RecordChanges {
  const { workspace, announced, inputs } = record;
  const isHold = awaitsPerson(outcome.kind);
  const queue = queueOf(isHold ? 'held' : 'closed', workspace);
  if (announced === false) return { queue, dueAt: now };
  const awaitsInput = isHold && inputs?.awaited && inputs.failure === outcome.failure;
  const hold = { ageMs: now - outcome.at, isForInputAlone: awaitsOnlyInput(outcome.reasons) };
  const lookAt = awaitsInput ? nextHeldLookAt(inputs, hold, now) : Infinity;
  const dueAt = Math.min(nextRecheckAt(record, outcome, now), lookAt);
  return dueAt === Infinity ? { queue: undefined, dueAt: undefined } : { queue, dueAt };
}
