import { adviceOnLeft } from '../model/advice.ts';
import { isForRound } from '../model/claims.ts';
import { condense, hold, leave, note, type Reason, type RollbackOffer, type Verdict } from '../model/reasons.ts';
import { roundIdOf, type TaskProgress } from '../model/runs/progress.ts';
import type { Rerun } from '../model/runs/requests.ts';
import { canBeWaived, waivedBy } from '../model/waivers.ts';
import { checkBudget, currentApproval, onlyWatching } from './budget.ts';
import { jobChanges, keysOfChanges } from './changes/job-changes.ts';
import { CHECKS, WATCH_ONLY_CHECKS } from './checks/all.ts';
import { backoffEnd } from './checks/causes.ts';
import { rerunKindOf } from './checks/consent.ts';
import { settlingEnd, settlingFirst } from './checks/settled.ts';
import { currentClaim, outcomeUnknown, unclearSendsOf, type EarlyExit } from './claims.ts';
import type { Facts, LoadedRun } from './facts.ts';
import { weighChildren, type LeftToChild } from './finished-child.ts';
import { inputWaitEnd } from './inputs/late-input.ts';
import { notOurs, precheck } from './prechecks.ts';
import { checkSuperseded } from './superseded.ts';
import { buildRerun, keyOfRerun, sendsTaskTimes, tasksToRerun } from './selection.ts';
import { withUnanswered } from './unanswered.ts';

export interface Decision {
  verdict: Verdict;
  /** The one that settled the verdict comes first, and notes last. */
  reasons: Reason[];
  /** The keys of the tasks that would be rerun. */
  tasks: string[];
  /** Present when the verdict is `repair`. */
  rerun?: Rerun;
  /** Approved rollbacks that must run before the repair. */
  rollbacks: RollbackOffer[];
  /** For `repair`, when the back-off ends. For `wait`, when the wait runs out, if that is known. */
  until?: number;
  /** For `leave`: the child run that is to be repaired in this one's place. */
  childRunId?: string;
  /** Keys of the job changes that were found. */
  changes: string[];
}

/** The tasks whose rerun is in question, or why there is no such question. Needs no evidence. */
export function selectTasks(loaded: LoadedRun): TaskProgress[] | EarlyExit {
  const stop = precheck(loaded);
  if (stop) return stop;
  const tasks = tasksToRerun(loaded);
  if (tasks.length > 0) return tasks;
  const { message } = loaded.run.status;
  return {
    reason: leave('nothing-to-rerun', `The run did not succeed, but no enabled task of it failed. ${message}`.trim()),
  };
}

/**
 * Whether to repair a run. Every check is made even after one has failed, so that a person sees all that they would
 * be approving.
 */
export const decide = (facts: Facts): Decision => withUnanswered(facts, weigh(facts));

function weigh(facts: Facts): Decision {
  const tasks = selectTasks(facts);
  if (!Array.isArray(tasks)) return stoppedEarly(facts, tasks);

  const changes = jobChanges(facts, tasks);
  const checks = onlyWatching(facts) ? WATCH_ONLY_CHECKS : CHECKS;
  const checked = checks.flatMap((check) => check(facts, tasks, changes));
  const { reasons: found, leftToChild } = weighChildren(facts, tasks, checked);
  const { reasons: standing, rollbacks } = applyApproval(facts, condense(settlingFirst(facts, found)));
  const superseded = ifOvertaken(facts, tasks, standing);
  const weighed: Weighed = {
    reasons: endWaiting(facts, superseded ? [...standing, superseded] : standing),
    rollbacks,
    tasks: tasks.map(({ key }) => key),
    changes: keysOfChanges(facts, tasks, changes),
  };
  // The first of these that applies is the decision.
  return (
    closed(facts, superseded) ??
    heldUp(facts, weighed) ??
    handedToChild(weighed, leftToChild) ??
    repaired(facts, tasks, weighed)
  );
}

/** A decision but for its verdict. */
type Weighed = Pick<Decision, 'reasons' | 'rollbacks' | 'tasks' | 'changes'>;

function stoppedEarly(facts: Facts, stop: EarlyExit): Decision {
  const errors = adviceOnLeft(stop.reason) ? condense(noteErrors(facts)) : [];
  return stopped(facts.overdue ? givenUp(stop) : stop, errors);
}

/** Whether a later run has done the work. A person who has approved a repair over the newer run is not overruled. */
const ifOvertaken = (facts: Facts, tasks: readonly TaskProgress[], reasons: readonly Reason[]) =>
  reasons.some(({ code, effect }) => code === 'newer-run' && effect === 'hold')
    ? checkSuperseded(facts, tasks)
    : undefined;

const closed = (facts: Facts, reason: Reason | undefined): Decision | undefined =>
  reason?.effect === 'leave' ? stopped({ reason }, condense(noteErrors(facts))) : undefined;

function heldUp(facts: Facts, weighed: Weighed): Decision | undefined {
  const verdict = weighed.reasons[0]?.effect ?? 'note';
  if (verdict === 'wait') return { ...weighed, verdict, until: settlingEnd(facts) ?? inputWaitEnd(facts) };
  return verdict === 'note' ? undefined : { ...weighed, verdict };
}

function handedToChild({ reasons }: Weighed, left: LeftToChild | undefined): Decision | undefined {
  const notes = reasons.filter(({ code }) => code !== 'child-only');
  return left && { ...stopped(left, notes), childRunId: left.runId };
}

function repaired(facts: Facts, tasks: readonly TaskProgress[], weighed: Weighed): Decision {
  const keys = weighed.tasks;
  const rerun = buildRerun(facts.run, rerunKindOf(facts), keys, facts.recorded.overrides, sendsTaskTimes(facts, keys));
  const claim = currentClaim(facts);
  if (claim && unclearSendsOf(claim) > 0 && claim.requestKey !== keyOfRerun(rerun)) {
    return stopped({ reason: outcomeUnknown('A request went unanswered, and the next would not be the same one.') });
  }
  return { ...weighed, verdict: 'repair', rerun, until: backoffEnd(facts, tasks) };
}

/** The first rules of `decide`, which need neither evidence nor a run that has ended. `repair` is only "not ruled out". */
export function decideWithoutEvidence(loaded: LoadedRun): Decision {
  const stop = notOurs(loaded);
  if (stop) return stopped({ reason: stop });
  const reasons = checkBudget(loaded);
  return { verdict: reasons.length > 0 ? 'hold' : 'repair', reasons, tasks: [], rollbacks: [], changes: [] };
}

/** Whoever is told of a failure that cannot be repaired still wants to know what it was. */
const noteErrors = ({ failures }: Facts): Reason[] =>
  [...failures.values()].flat().map(({ where, cause }) => note('task-failure', `${where} failed: ${cause.summary}`));

const stopped = ({ reason, until }: EarlyExit, notes: Reason[] = []): Decision => ({
  verdict: reason.effect === 'wait' ? 'wait' : 'leave',
  reasons: [reason, ...notes],
  tasks: [],
  rollbacks: [],
  changes: [],
  until,
});

function givenUp(stop: EarlyExit): EarlyExit {
  if (stop.reason.effect !== 'wait') return stop;
  return { reason: leave('gave-up', `The time allowed for waiting has passed. ${stop.reason.message}`) };
}

/** Past the deadline, what was being waited for becomes a person's to decide. */
function endWaiting({ policy, now, overdue }: Facts, reasons: Reason[]): Reason[] {
  if (!overdue) return reasons;
  if (reasons.every(({ effect }) => effect === 'note'))
    return [hold('not-sent', `No repair could be sent within ${policy.waitHours} h.`, now), ...reasons];
  return reasons.map((reason) => (reason.effect === 'wait' ? { ...reason, effect: 'hold' } : reason));
}

/** An approval waives the reasons that the person saw, and no others. */
function applyApproval(facts: Facts, found: Reason[]): Pick<Decision, 'reasons' | 'rollbacks'> {
  const approval = currentApproval(facts);
  const tried = ({ table }: RollbackOffer) =>
    facts.recorded.rollbacks.some(
      (one) =>
        !one.neverRan &&
        one.offer.table === table &&
        isForRound(one, roundIdOf(facts.run)) &&
        one.approvedAt === approval?.at,
    );
  // A task's writes are waived all together or rolled back all together, never some of each.
  const offered = found.filter(({ rollback }) => rollback);
  const waivesAll = [...offered, ...found.filter(({ code }) => code === 'rollback-incomplete')].every(({ key }) =>
    approval?.covers.includes(key),
  );
  const undoesAll =
    offered.length > 0 &&
    !waivesAll &&
    offered.every(({ key, rollback }) => approval?.rollbacks.includes(key) && !tried(rollback!));
  const reasons = found.map((reason): Reason => {
    if (!approval || reason.effect === 'note' || !canBeWaived(reason.code)) return reason;
    if (undoesAll && (reason.rollback || reason.code === 'rollback-incomplete'))
      return { ...reason, effect: 'note', message: `To be rolled back, as ${approval.by} approved: ${reason.message}` };
    const waived = reason.rollback ? waivesAll : approval.covers.includes(reason.key);
    if (!waived) return reason;
    return { ...reason, effect: 'note', rollback: undefined, message: waivedBy(approval.by, reason.message) };
  });
  const rollbacks = undoesAll ? offered.map(({ rollback }) => rollback!) : [];
  return { rollbacks, reasons: reasons.toSorted((a, b) => Number(a.effect === 'note') - Number(b.effect === 'note')) };
}
