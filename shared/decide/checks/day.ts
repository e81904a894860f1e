import { extended, hold, located, type Reason } from '../../model/reasons.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { list } from '../../text/phrases.ts';
import { restartChainOf } from '../budget.ts';
import { calendarOf, clockZonesOf, undatedTasks, zoneOf } from '../calendar.ts';
import { quoteLine } from '../code/describe.ts';
import { readingOf } from '../code/task.ts';
import type { Facts } from '../facts.ts';
import { expectedCodeStarts, usualCodeStarts } from '../start-times.ts';

const RISK =
  'It is not shown to take its date from a parameter, so a rerun may work on the wrong day. If the day does not matter, set anyDay: true.';

/** Adds the first line that takes a window from the clock, where the code shows one. */
function withClock(reason: Reason, tasks: readonly TaskProgress[], facts: Facts): Reason {
  for (const task of tasks) {
    const at = readingOf(task, facts)?.rerun.clock;
    if (at) return located(extended(reason, [`${task.key} depends on today's date at ${quoteLine(at)}`]), at);
  }
  return reason;
}

/** Code that asks for "today" gets another answer after midnight. */
export function checkDay(facts: Facts, tasks: readonly TaskProgress[]): Reason[] {
  const undated = undatedTasks(facts, tasks);
  return undated.length > 0 ? clockZonesOf(facts).flatMap((zone) => checkDayIn(zone, facts, tasks, undated)) : [];
}

function checkDayIn(
  zone: string,
  facts: Facts,
  tasks: readonly TaskProgress[],
  undated: readonly TaskProgress[],
): Reason[] {
  const dayOf = calendarOf(zone);
  if (!dayOf)
    return [hold('day-turned', `The schedule's time zone, ${zone}, is not known here, so the day may have turned.`)];
  const [then, today] = [dayOf(restartChainOf(facts).firstStartedAt), dayOf(facts.now)];
  const turnedTo = (day: string) => `The run is from ${then} and it is now ${day} in ${zone}. ${RISK}`;
  // A run that the schedule starts in the evening may go past midnight UTC every time.
  if (today > then && zone === zoneOf(facts)) return [withClock(hold('day-turned', turnedTo(today)), undated, facts)];

  const starts = expectedCodeStarts(facts, tasks);
  const usual = usualCodeStarts(facts);
  const late = undated.filter(({ key }) => dayOf(starts.get(key)!) > dayOf(usual.get(key)!));
  if (late.length === 0) return [];
  const day = dayOf(starts.get(late[0]!.key)!);
  const message = `The run is from ${then}, and in a rerun the code of ${list(late.map(({ key }) => key))} may not start until ${day} in ${zone}. ${RISK}`;
  // An approval that is given before midnight must still stand after it.
  return [withClock(hold('day-turned', message, turnedTo(day)), late, facts)];
}
