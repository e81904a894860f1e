import { describeScope } from '../../model/pause.ts';
import { hold, wait, type Reason } from '../../model/reasons.ts';
import { roundIdOf } from '../../model/runs/progress.ts';
import type { Run } from '../../model/runs/run.ts';
import { count } from '../../text/phrases.ts';
import type { Facts } from '../facts.ts';

/** How a failure is listed among a job's repairs of the day. */
export const entryOf = (run: Run): string => `${run.id}#${roundIdOf(run)}`;

const capReached = (message: string) => hold('daily-cap', message, 'cap');
export const DAILY_CAP_KEY = capReached('').key;

/** The job's daily cap, and a person's pause. */
export function checkLimits({ run, policy, limits, now }: Facts): Reason[] {
  const { pause, repairsToday = new Set() } = limits ?? {};
  const reasons: Reason[] = [];
  if (repairsToday.size >= policy.maxRepairsPerDay && !repairsToday.has(entryOf(run))) {
    const message = `The job has had ${count(repairsToday.size, 'repair')} today (UTC), and maxRepairsPerDay is ${policy.maxRepairsPerDay}.`;
    reasons.push(capReached(message));
  }
  if (pause) {
    const message = `${pause.by} paused repairs for ${describeScope(pause.scope)}${pause.note ? `: ${pause.note}` : '.'}`;
    // Its key is never the same twice, so no approval gets past a pause.
    reasons.push(wait('paused', message, now));
  }
  return reasons;
}
