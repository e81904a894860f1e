import { stillAt, type Flaw, type Look } from '../../model/input.ts';
import { latestEndOf } from '../../model/runs/progress.ts';
import { MINUTE } from '../../util/clock.ts';
import { Unavailable, type ReadFailed } from '../../util/errors.ts';
import type { Facts, LoadedRun } from '../facts.ts';

/** How something that a task failed to find stands now. Each `why` is a phrase. */
export type Standing =
  | { state: 'unwatchable'; why: string }
  | { state: 'not-late'; why: string }
  | { state: 'unread'; failure: ReadFailed }
  /** `isExpected`: nobody is told of it yet. */
  | { state: 'missing'; look: Look; isExpected: boolean }
  | { state: 'changing' | 'arrived'; look: Look }
  /** It is still. `detail` is the path of what its writer has not finished, or why its rows cannot be checked. */
  | { state: Flaw; look: Look; isExpected: boolean; detail?: string };

export type LateInput = Standing & {
  task: string;
  /** As in the failure that it explains. */
  where: string;
  name: string;
  /** It explains no failure. It is another input of the rerun, which may be part of the same delivery. */
  isOther?: true;
};

/** Whether the input decides what becomes of its failure. Otherwise that is an error that would happen again. */
export const isWatched = (input: LateInput): boolean =>
  'look' in input || (input.state === 'unread' && input.failure instanceof Unavailable);

/** Until then nobody is told of an input that is expected. It counts from the run's end, as a back-off does. */
export const graceEndOf = ({ run, policy }: LoadedRun): number => latestEndOf(run) + policy.lateInputMinutes * MINUTE;

export const hasGrace = (input: Standing): boolean => 'isExpected' in input && input.isExpected;

/** When a wait for input runs out, if nothing changes meanwhile. */
export function inputWaitEnd(facts: Facts): number | undefined {
  const ends = facts.inputs.flatMap((input) => {
    if (input.state === 'changing') return stillAt(input.look);
    return hasGrace(input) ? graceEndOf(facts) : [];
  });
  return ends.length > 0 ? Math.min(...ends) : undefined;
}
