import type { Decision } from '../decide/decide.ts';
import { adviceOnLeft, awaitsPerson, isAnswerable } from '../model/advice.ts';
import { nextHeldLookAt } from '../model/input.ts';
import type { TaskOutcome } from '../model/notice.ts';
import { alertIdOf, approvalOf, type Outcome, type OutcomeKind } from '../model/outcome.ts';
import type { Reason } from '../model/reasons.ts';
import { queueOf, type RecordChanges, type RunRecord } from '../model/run-record.ts';
import { DEFAULT_SETTINGS, type JobSettings } from '../policy/resolve.ts';
import type { Services } from '../services.ts';
import { clamp } from '../util/clamp.ts';
import { DAY, HOUR, MINUTE } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { tryToAnnounce, type AnnouncingServices } from './announce.ts';
import { following } from './lease.ts';

const KINDS_BY_REASON = new Map<string | undefined, OutcomeKind>([
  ['succeeded', 'succeeded'],
  ['restarted', 'restarted'],
  ['rejected', 'rejected'],
  ['nothing-to-rerun', 'failed'],
  ['repair-unknown', 'unknown'],
  ['gave-up', 'unknown'],
  ['watch-only', 'failed'],
  ['budget-spent', 'exhausted'],
]);

/** The outcome that a decision comes to, unless it is to wait or to repair. */
export function outcomeKindOf({ verdict, reasons }: Decision, { mode }: JobSettings): OutcomeKind | undefined {
  if (verdict === 'wait') return undefined;
  if (mode === 'observe' && (verdict !== 'leave' || adviceOnLeft(reasons[0]))) return 'observed';
  if (verdict === 'repair') return undefined;
  return KINDS_BY_REASON.get(reasons[0]?.code) ?? (verdict === 'hold' ? 'held' : 'left');
}

export interface Conclusion {
  kind: OutcomeKind;
  reasons: Reason[];
  failure: string;
  successorId?: string;
  tasks?: TaskOutcome[];
}

type HoldSettings = Pick<JobSettings, 'holdHours'>;

/** How long the sweep goes on checking a run that was closed unsuccessfully. */
const RECHECK_CLOSED_MS = 3 * DAY;

/** Whoever heard of a failure may repair the run after it has healed or was left. One more read finds what came of that. */
const RECHECK_ONCE_MS = HOUR;

/** Outcomes after which a person has no cause to repair the run, or their repair would be none of our business. */
const isDoneWith = ({ kind, reasons }: Outcome) =>
  ['succeeded', 'duplicates', 'unverified'].includes(kind) || (kind === 'left' && reasons[0]?.code !== 'cancelled');

/**
 * The queue that a settled run is in, and when the sweep should next check it against Databricks. The sweep sees a
 * repair that is under way without asking, so these checks are for one that came and went between sweeps, and can thin
 * out. An outcome that is still to be announced is due at every sweep.
 */
export function nextSweepOf(
  { workspace, unanswered, leftWatched, announced, inputs, repairs = 0 }: RunRecord,
  outcome: Outcome,
  now: number,
): RecordChanges {
  const { kind, at, expiresAt = Infinity } = outcome;
  const ageMs = now - at;
  const isHold = awaitsPerson(kind);
  if (announced === false) return { queue: queueOf(isHold ? 'held' : 'closed', workspace), dueAt: now };
  if (isHold) {
    const intervalMs = clamp(ageMs, 15 * MINUTE, 12 * HOUR);
    const lookAt =
      inputs?.awaited && inputs.failure === outcome.failure ? nextHeldLookAt(inputs, ageMs, now) : Infinity;
    return { queue: queueOf('held', workspace), dueAt: Math.min(now + intervalMs, lookAt, expiresAt) };
  }
  const hadFailed = repairs > 0 || adviceOnLeft(outcome.reasons[0]) !== undefined;
  const isDone = isDoneWith(outcome) && !unanswered && !leftWatched;
  if (isDone && hadFailed && ageMs < RECHECK_ONCE_MS)
    return { queue: queueOf('closed', workspace), dueAt: at + RECHECK_ONCE_MS };
  if (isDone || ageMs >= RECHECK_CLOSED_MS) return { queue: undefined, dueAt: undefined };
  return {
    queue: queueOf('closed', workspace),
    dueAt: Math.min(now + Math.max(ageMs, 30 * MINUTE), at + RECHECK_CLOSED_MS),
  };
}

/** What an outcome leaves behind of the work on a run. */
const CLEARED: RecordChanges = {
  waiting: undefined,
  unreadableSince: undefined,
  submitted: undefined,
  intent: undefined,
  revivals: undefined,
  judgeAt: undefined,
  parked: undefined,
  behind: undefined,
  probe: undefined,
};

/** A hold whose reasons change before anyone has answered it keeps its alert, so that nobody is paged twice. */
function sharedAlertOf({ outcome: before, approval }: RunRecord, next: Outcome): string | undefined {
  const isUnanswered = before?.failure === next.failure && isAnswerable(before) && !approvalOf(before, approval);
  return isUnanswered && isAnswerable(next) ? alertIdOf(before) : undefined;
}

/**
 * Records how following a run ended, unless the lease in `record` has been taken since. Reaching the same outcome
 * again, as a repeated webhook does, is not announced again and does not extend a hold. The outcome stands whether or
 * not it can be announced, so a hold always shows and can be answered.
 */
export async function settle(
  services: AnnouncingServices & Pick<Services, 'clock'>,
  record: RunRecord,
  { tasks = [], ...ending }: Conclusion,
  changes: RecordChanges = {},
  settings: HoldSettings = DEFAULT_SETTINGS,
): Promise<boolean> {
  const { ledger, clock } = services;
  const now = clock.now();
  const { kind, reasons, failure } = ending;
  const keys = reasons.filter(({ effect }) => effect !== 'note').map(({ key }) => key);
  const isHold = awaitsPerson(kind);
  // An approval answers a hold, so the same reasons after it, as when its rollback fails, are a new hold.
  const answered = isHold && record.approval ? [record.approval.at] : [];
  const id = digest(record.runId, kind, failure, keys, ...answered).slice(0, 8);
  const earlier = record.outcome?.id === id ? record.outcome : undefined;
  const at = earlier?.at ?? now;
  const reached = { ...ending, id, at, expiresAt: isHold ? at + settings.holdHours * HOUR : undefined };
  const outcome = { ...reached, alertId: earlier ? earlier.alertId : sharedAlertOf(record, reached) };

  let announcement: RecordChanges = { announced: true };
  if (!earlier || !record.announced) {
    // The run counts as followed until announcing has been tried, so that if this dies the sweep has it done again.
    const untried = { outcome, announced: false, taskNews: undefined, ...(isAnswerable(outcome) && { wasHeld: true }) };
    if (!(await ledger.putOutcome(record, { ...changes, ...following(record, now), ...untried }))) {
      // An outcome's time is part of its notice's id and its archive row's key, so a step that runs twice shares one.
      const current = await ledger.record(record);
      const twinWasFirst = current?.lease === record.lease && current.outcome?.id === id;
      return twinWasFirst && settle(services, current, { ...ending, tasks }, changes, settings);
    }
    announcement = await tryToAnnounce(services, { ...record, ...changes }, outcome, tasks, earlier !== undefined);
  }
  const nextSweep = nextSweepOf({ ...record, ...changes, ...announcement }, outcome, now);
  return ledger.update(record, { ...changes, ...CLEARED, ...nextSweep, ...announcement, outcome }, record.lease);
}
