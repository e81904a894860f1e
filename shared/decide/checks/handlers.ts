import type { Effect } from '../../effects/effect.ts';
import { isAmong } from '../../model/delta/table-name.ts';
import { extended, hold, located, type Reason } from '../../model/reasons.ts';
import { attemptsThatRan, type TaskProgress } from '../../model/runs/progress.ts';
import { list } from '../../text/phrases.ts';
import { Unavailable } from '../../util/errors.ts';
import { quoteEffect } from '../code/describe.ts';
import { repeatableEverywhere } from '../code/rerun-safety.ts';
import { readingOf } from '../code/task.ts';
import type { Facts, LoadedRun } from '../facts.ts';
import { unreadable } from './unreadable.ts';

/** The tasks that ran downstream of the failure, unless the owner has said that they do not matter. */
const handlersThatRan = ({ progress, policy }: LoadedRun): TaskProgress[] =>
  progress
    .downstreamOf(policy.repairAfterHandlers ? [] : progress.unsuccessful)
    .filter((task) => task.definition.kind !== 'condition' && attemptsThatRan(task).length > 0);

const NOTIFIES = /^(?:sends|evaluates an alert)\b/;

/**
 * A row that is added can take input away as surely as a delete, if it is a watermark. What a task reads is never known
 * in full, so only the policy can say that a table is a mere log.
 */
function mayRemove({ kind, does, removes, operation, table }: Effect, facts: Facts): boolean {
  if (kind === 'unknown' || removes) return true;
  if (!operation) return kind === 'outside' && !NOTIFIES.test(does);
  if (!table) return true;
  const read = facts.progress.unsuccessful.flatMap((task) => readingOf(task, facts)?.rerun.tablesRead ?? []);
  return isAmong(table, read) || !repeatableEverywhere(table, facts.policy).includes('append');
}

/** Those that ran and may have changed the input, each with what shows that if its code was read. */
export function suspectHandlers(facts: Facts): (TaskProgress & { effect?: Effect })[] {
  return handlersThatRan(facts).flatMap((task) => {
    const reading = readingOf(task, facts);
    // A child job's unknown code is cleared if its owner calls it idempotent, as a cleanup usually is.
    const ofChild = reading?.declared ? reading.rerun.effects.filter(({ kind }) => kind === 'unknown') : [];
    const effect = reading?.reached.find((one) => mayRemove(one, facts)) ?? ofChild[0];
    return reading && !effect ? [] : { ...task, effect };
  });
}

/** A cleanup or failure handler may have removed the very input that the failed task needs. */
export function checkHandlers(facts: Facts): Reason[] {
  const ran = handlersThatRan(facts);
  const slow = ran.map(({ key }) => facts.code.get(key)).find((read) => read instanceof Unavailable);
  if (slow) return [unreadable('code-unknown', "A handler's code cannot be read", slow)];
  const suspects = suspectHandlers(facts);
  if (suspects.length === 0) return [];

  const message = `${list(suspects.map(({ key }) => key))} ran downstream of the failure, and may have removed its input or marked it as done. If that cannot happen, set repairAfterHandlers: true.`;
  const reason = hold(
    'handler-ran',
    message,
    ran.map(({ key }) => key),
  );
  const { key, effect } = suspects.find((one) => one.effect) ?? {};
  if (!effect) return [reason];
  return [located(extended(reason, [quoteEffect(key!, effect)]), effect.at)];
}
