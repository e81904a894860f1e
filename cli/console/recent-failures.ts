import { failuresOf, LEAD_IN_MS, type Failure } from '../../shared/report/failures.ts';
import type { OutcomeRow } from '../../shared/model/outcome-row.ts';
import { MINUTE, type Clock } from '../../shared/util/clock.ts';

/** An outcome is stored a moment after it is reached, and by a clock that is not this machine's. */
const OVERLAP_MS = 15 * MINUTE;
/** One whose storing had to be tried again can be older still. */
const READ_ALL_EVERY_MS = 30 * MINUTE;

/** Keeps the outcomes that it has read, so that an open page can ask every few seconds and only the newest are read again. */
export function recentFailures(outcomesSince: (from: number) => AsyncIterable<OutcomeRow>, clock: Clock) {
  let kept: { from: number; readAllAt: number; readAt: number; rows: OutcomeRow[]; failures: Failure[] } | undefined;
  return async (start: number): Promise<Failure[]> => {
    const [from, now] = [Math.max(0, start - LEAD_IN_MS), clock.now()];
    const known = kept && kept.from <= from && now - kept.readAllAt < READ_ALL_EVERY_MS ? kept : undefined;
    const since = known ? known.readAt - OVERLAP_MS : from;
    const newest = await Array.fromAsync(outcomesSince(since));
    const rows = [...(known?.rows.filter(({ at }) => at < since) ?? []), ...newest];
    const failures = rows.length === known?.rows.length ? known.failures : failuresOf(rows);
    kept = { from, readAllAt: now, ...known, readAt: now, rows, failures };
    return failures;
  };
}
