import { hold, located, type Reason } from '../../model/reasons.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { HOUR } from '../../util/clock.ts';
import { isAtMostDaily } from '../calendar.ts';
import { quoteLine } from '../code/describe.ts';
import { readingOf, safetyOfWhole } from '../code/task.ts';
import type { Facts } from '../facts.ts';
import { expectedCodeStarts, usualCodeStarts } from '../start-times.ts';

const RISK =
  'A rerun gets a later window, so it may skip rows and load others that the next run loads too. Take the window from {{job.start_time.iso_datetime}}, or if it does not matter, set anyDay: true.';

/** Code that asks for "the last hour" gets another answer in a rerun, however prompt. */
export function checkTimeOfDay(facts: Facts, tasks: readonly TaskProgress[]): Reason[] {
  if (facts.policy.anyDay) return [];
  return tasks.flatMap((task) => {
    const { timeOfDay: at, effects = [] } = readingOf(task, facts)?.rerun ?? {};
    // A task that keeps a watermark goes on from there, whenever it runs.
    if (!at || effects.some(({ readsItself }) => readsItself)) return [];
    if (!appends(task, facts) && !missesItsHour(task, facts, tasks)) return [];
    const message = `${task.key} depends on the time of day at ${quoteLine(at)}\n${RISK}`;
    return located(hold('window-moved', message, task.key), at);
  });
}

/** Its windows have to meet exactly. Those of a merge or an overwrite can overlap, and usually do. */
const appends = (task: TaskProgress, facts: Facts): boolean =>
  safetyOfWhole(task, facts).tables.some(({ writes }) => writes.some(({ effect }) => effect.operation === 'append'));

/** Where a schedule fires several times a day, a later hour may be another run's work. */
function missesItsHour({ key }: TaskProgress, facts: Facts, tasks: readonly TaskProgress[]): boolean {
  const { cron } = facts.run;
  if (cron === undefined || isAtMostDaily(cron)) return false;
  const hourOf = (starts: Map<string, number>) => Math.floor(starts.get(key)! / HOUR);
  return hourOf(expectedCodeStarts(facts, tasks)) > hourOf(usualCodeStarts(facts));
}
