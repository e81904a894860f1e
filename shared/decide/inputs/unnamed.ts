import type { Effect } from '../../effects/effect.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { repairsSpent } from '../budget.ts';
import { inputNamed, type MissingInput } from '../causes/missing-input.ts';
import { readingOf } from '../code/task.ts';
import type { Failure, RunWithCode } from '../facts.ts';

// Code often wraps a missing input in an error of its own, which names nothing. What it reads says where to look.

/** Each costs a call in every decision. */
const MAX_SUSPECTS = 8;

/** Whether no rule knows the error, which the task's own code raised. */
export const mayHideInput = ({ key }: TaskProgress, { where, cause, unread }: Failure): boolean =>
  where === key && !unread && !cause.outOfMemory && (cause.kind === 'unrecognised' || cause.history !== undefined);

export const makesNothingUnseen = (effects: readonly Effect[]): boolean =>
  effects.every(({ kind }) => kind !== 'unknown' && kind !== 'outside');

/**
 * What the failed code reads, and may not have found. A passing fault must not come to wait for an optional input, or
 * for one that only the job may see. So until the error has come back, that is only a path which the code cannot do
 * without, and which no code that is unread could have made.
 */
export function suspectedInputs(task: TaskProgress, { cause, repeated }: Failure, facts: RunWithCode): MissingInput[] {
  const { inputsAtFailure = [], reached = [] } = readingOf(task, facts) ?? {};
  const hasComeBack =
    repeated === true || cause.rule === 'never-healed' || (cause.rule === 'healed-before' && repairsSpent(facts) > 0);
  const isPlain = makesNothingUnseen(reached);
  const suspects = inputsAtFailure.flatMap(({ target, isGuarded }) => {
    const named = inputNamed(target);
    // A guess is not worth waking a warehouse for.
    if (!named || 'unwatchable' in named || 'remote' in named) return [];
    // The workspace and the catalog may call missing what they only hide.
    const isSure = 'input' in named && ['volume', 'dbfs'].includes(named.input.store) && !named.input.form;
    return hasComeBack || (isSure && isPlain && !isGuarded) ? named : [];
  });
  return [...new Map(suspects.map((one) => [one.name, one])).values()].slice(0, MAX_SUSPECTS);
}
