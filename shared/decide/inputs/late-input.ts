import { stillAt, type Look } from '../../model/input.ts';
import { latestEndOf } from '../../model/runs/progress.ts';
import { MINUTE } from '../../util/clock.ts';
import { Unavailable, type ReadFailed } from '../../util/errors.ts';
import type { Facts, LoadedRun } from '../facts.ts';

/** How something that a task failed to find stands now. Each `why` is a phrase. */
export type Standing =
  | { state: 'unwatchable'; why: string }
  | { state: 'not-late'; why: string }
  | { state: 'unread'; failure: ReadFailed }
  /** `empty` is a table that has been created and not filled. `isExpected`: the same code has succeeded before. */
  | { state: 'missing' | 'empty'; look: Look; isExpected: boolean }
  | { state: 'changing'; look: Look }
  /** It is still, but `sign` is the path of something that its writer has not finished. */
  | { state: 'unfinished'; look: Look; sign: string }
  /** `unchecked` says why a table's commits were not read. */
  | { state: 'arrived'; look: Look; unchecked?: string };

export type LateInput = Standing & {
  task: string;
  /** As in the failure that it explains. */
  where: string;
  name: string;
};

/** Whether the input decides what becomes of its failure. Otherwise that is an error that would happen again. */
export const isWatched = (input: LateInput): boolean =>
  'look' in input || (input.state === 'unread' && input.failure instanceof Unavailable);

/** Until then nobody is told of an input that is expected. It counts from the run's end, as a back-off does. */
export const graceEndOf = ({ run, policy }: LoadedRun): number => latestEndOf(run) + policy.lateInputMinutes * MINUTE;

/** When a wait for input runs out, if nothing changes meanwhile. */
export function inputWaitEnd(facts: Facts): number | undefined {
  const ends = facts.inputs.flatMap((input) => {
    if (input.state === 'changing') return stillAt(input.look);
    const hasGrace =
      'isExpected' in input ? input.isExpected : input.state === 'unfinished' && facts.now < graceEndOf(facts);
    return hasGrace ? graceEndOf(facts) : [];
  });
  return ends.length > 0 ? Math.min(...ends) : undefined;
}
