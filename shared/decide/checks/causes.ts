import { hold, note, type Reason } from '../../model/reasons.ts';
import { latestEndOf, type TaskProgress } from '../../model/runs/progress.ts';
import { SECOND } from '../../util/clock.ts';
import { ReadFailed } from '../../util/errors.ts';
import { currentApproval, repairsSpent } from '../budget.ts';
import type { JobChange } from '../changes/job-changes.ts';
import { OverLimit, type Facts, type Failure } from '../facts.ts';
import { isWatched } from '../inputs/late-input.ts';
import { failedAgainAtOnce, freeRepairsOf, isNextRepairFree } from '../launches.ts';
import { remediedFailures } from './remedies.ts';
import { unreadable } from './unreadable.ts';

const failuresOf = (facts: Facts, tasks: readonly TaskProgress[]) =>
  tasks.flatMap(({ key }) => (facts.failures.get(key) ?? []).map((failure) => ({ task: key, ...failure })));

/** Would a root failure just happen again? */
export function checkCauses(facts: Facts, tasks: readonly TaskProgress[], changes: readonly JobChange[]): Reason[] {
  const isTooSoonToTell = failedAgainAtOnce(facts);
  const remedied = remediedFailures(facts, tasks);
  const reasons = failuresOf(facts, tasks).map(({ task, ...failure }) => {
    if (facts.inputs.some((input) => input.where === failure.where && !input.isOther && isWatched(input)))
      return note('task-failure', `${failure.where} failed: ${failure.cause.summary}`);
    const reason = describeFailure(isTooSoonToTell ? { ...failure, repeated: false } : failure);
    const lifted = facts.policy.repairOn === 'any' || mayBeFixed(task, facts, changes);
    return lifted || remedied.has(failure.cause) ? { ...reason, effect: 'note' as const } : reason;
  });
  return [...new Map(reasons.map((reason) => [`${reason.effect} ${reason.key}`, reason])).values()];
}

/** A change with no task of its own, such as a new commit, may be a fix for any of them. */
export const mayBeFixed = (key: string, { policy }: Facts, changes: readonly JobChange[]): boolean =>
  policy.onJobChange === 'repair' && changes.some(({ kind, task = key }) => kind !== 'graph' && task === key);

function describeFailure({ where, cause, repeated, unread }: Failure): Reason {
  const { kind, rule, summary, fingerprint, history } = cause;
  const error = history ? `${history} ${summary}` : summary;
  const evidence = [where, fingerprint];
  if (kind === 'transient')
    return note('transient-failure', `${where} failed for a passing reason (rule ${rule}): ${error}`);
  if (kind === 'permanent') {
    const message = `${where} failed in a way that would happen again (rule ${rule}): ${error}`;
    return { ...hold('permanent-failure', message, evidence), rule };
  }
  // The state message is usually generic, so without the output a bug would pass for an unrecognised error.
  // Which tasks come last varies from one decision to the next, so they share one reason that an approval can cover.
  if (unread instanceof OverLimit || repeated instanceof OverLimit) {
    const failure = unread ?? (repeated as OverLimit);
    return unreadable('cause-unknown', 'So many tasks failed that not all of their errors were read', failure);
  }
  if (unread) return unreadable('cause-unknown', `The error of ${where} cannot be read`, unread);
  if (repeated instanceof ReadFailed) {
    const what = `${where} may have failed in the same way before, and that error cannot be read`;
    return unreadable('cause-unknown', what, repeated);
  }
  if (repeated)
    return hold('repeated-failure', `${where} failed again with the same unrecognised error: ${summary}`, evidence);
  return note(
    'unrecognised-failure',
    `${where} failed with an error that no rule knows, which gets one repair: ${summary}`,
  );
}

/** When the back-off ends. It counts from the run's end, so it is the same for every execution. A person's yes skips it. */
export function backoffEnd(facts: Facts, tasks: readonly TaskProgress[]): number {
  if (currentApproval(facts)) return 0;
  const isFree = isNextRepairFree(facts);
  const counted = Math.max(0, repairsSpent(facts) - freeRepairsOf(facts));
  // Other capacity is not worth waiting for.
  const remedied = remediedFailures(facts, tasks);
  const ofJob = facts.policy.backoffSeconds;
  const byCause = failuresOf(facts, tasks)
    .filter(({ cause }) => !remedied.has(cause))
    .map(({ cause: { userRule, backoffSeconds } }) => {
      const seconds = backoffSeconds[counted] ?? backoffSeconds.at(-1) ?? 0;
      return userRule?.backoffSeconds === undefined ? (ofJob ?? (isFree ? 0 : seconds)) : seconds;
    });
  const seconds = byCause.length > 0 ? Math.max(...byCause) : (ofJob ?? 0);
  return seconds && latestEndOf(facts.run) + seconds * SECOND;
}
