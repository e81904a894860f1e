import type { Reading } from '../../effects/effect.ts';
import { mayBeSameMounted } from '../../effects/mounts.ts';
import { isNamed, mayOverlap, table, type Target } from '../../effects/targets.ts';
import { extended, hold, located, type Reason } from '../../model/reasons.ts';
import { attemptsThatRan, type TaskProgress } from '../../model/runs/progress.ts';
import { Unavailable } from '../../util/errors.ts';
import { quoteLine } from '../code/describe.ts';
import { readingOf } from '../code/task.ts';
import type { Facts, LoadedRun } from '../facts.ts';
import { unreadable } from './unreadable.ts';

/**
 * The tasks on other branches that have run since the first of these began. What ended before that left the same input
 * to the attempt as to a rerun, and the tasks downstream of a failure are judged as handlers.
 */
export function ranBeside({ progress, policy }: LoadedRun, tasks: readonly TaskProgress[]): TaskProgress[] {
  if (policy.repairAfterHandlers) return [];
  const since = Math.min(...tasks.flatMap(attemptsThatRan).map(({ startedAt }) => startedAt));
  const handlers = new Set(progress.downstreamOf(progress.unsuccessful));
  const isBeforeAll = (other: TaskProgress) => {
    const after = new Set([other, ...progress.downstreamOf([other])]);
    return tasks.every((task) => after.has(task));
  };
  return progress.tasks.filter(
    (other) =>
      !handlers.has(other) && attemptsThatRan(other).some(({ endedAt }) => endedAt >= since) && !isBeforeAll(other),
  );
}

export const inputsOf = ({ tablesRead, pathsRead = [] }: Reading): Target[] =>
  [
    ...tablesRead.map((name) => table([name])),
    ...pathsRead.map((name) => ({ kind: 'path', name, delta: false }) as const),
  ].filter(isNamed);

/** A task on a parallel branch may have moved, deleted, truncated or overwritten what a rerun would read. */
export function checkBranches(facts: Facts, tasks: readonly TaskProgress[]): Reason[] {
  const readers = tasks.flatMap((task) => {
    const inputs = inputsOf(readingOf(task, facts)?.rerun ?? { effects: [], tablesRead: [] });
    return inputs.length > 0 ? { task, inputs } : [];
  });
  if (readers.length === 0) return [];
  return ranBeside(facts, tasks).flatMap((other) => {
    const read = facts.code.get(other.key);
    if (read instanceof Unavailable) return unreadable('code-unknown', `The code of ${other.key} cannot be read`, read);
    const { reached = [], rerun } = readingOf(other, facts) ?? {};
    if (!rerun?.removals || !reached.some(({ removes }) => removes)) return [];
    const after = new Set([other, ...facts.progress.downstreamOf([other])]);
    for (const { target, at } of rerun.removals.filter((one) => isNamed(one.target))) {
      const isGone = (input: Target) => mayOverlap(input, target) || mayBeSameMounted(input, target);
      const reader = readers.find(({ task, inputs }) => !after.has(task) && inputs.some(isGone));
      if (!reader) continue;
      const message = `${other.key} ran on another branch, and may have removed or replaced what ${reader.task.key} reads. If that does no harm, set repairAfterHandlers: true.`;
      const line = `${other.key} moves, deletes or overwrites it at ${quoteLine(at)}`;
      return located(extended(hold('handler-ran', message, [other.key]), [line]), at);
    }
    return [];
  });
}
