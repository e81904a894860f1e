import type { Task } from './task-graph.ts';

/** An earlier release also kept the places that Databricks lists for a task that never started. */
const NEVER_STARTED = /^(UPSTREAM_|EXCLUDED|DISABLED|SKIPPED|BLOCKED)/;

const started = ({ attempts }: Task) => attempts.filter(({ state }) => !NEVER_STARTED.test(state));

export const attemptCountOf = (task: Task): number => task.attemptCount - task.attempts.length + started(task).length;

/** The latest few, each named for its place in the run: "original run", "repair 1", "repair 1, retry 2". */
export function attemptsOf(task: Task) {
  const all = started(task);
  const dropped = task.attemptCount - task.attempts.length;
  return all.map((attempt, index) => {
    const round = attempt.round > 0 ? `repair ${attempt.round}` : 'original run';
    const retry = index - all.findIndex((other) => other.round === attempt.round);
    // Retries cannot be counted in a round whose start was not kept.
    const isCut = dropped > 0 && attempt.round === all[0]!.round;
    const place = isCut ? `, attempt ${dropped + index + 1}` : retry > 0 ? `, retry ${retry}` : '';
    return { ...attempt, name: round + place };
  });
}
