import type { Decision } from '../decide/decide.ts';
import { adviceOnLeft, awaitsPerson, isAnswerable } from '../model/advice.ts';
import type { TaskOutcome } from '../model/notice.ts';
import { alertIdOf, approvalOf, type Outcome, type OutcomeKind } from '../model/outcome.ts';
import type { Reason } from '../model/reasons.ts';
import type { RecordChanges, RunRecord } from '../model/run-record.ts';
import { DEFAULT_SETTINGS, type JobSettings } from '../policy/resolve.ts';
import type { Services } from '../services.ts';
import { HOUR } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { tryToAnnounce, type AnnouncingServices } from './announce.ts';
import { following } from './lease.ts';
import { nextSweepOf } from './rechecks.ts';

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
