import type { SweepCursor } from '../../ledger/sweep-cursor.ts';
import { HOUR, MINUTE } from '../../util/clock.ts';

// Looking up a tracked run that has ended is what costs a sweep most, and there are two ways to need that less.
// Most runs are short, so in a busy workspace the young ones are not tracked, and are listed only once they have ended.
// And where webhooks tell of successes, the listing of every start trails by hours. The other two still find each
// ending promptly, and a run that is said to have succeeded can be left for it to read.

export const WIDEST_SLICE_MS = HOUR;

const YOUNG_MS = 25 * MINUTE;

/** By then nearly every run has ended. */
const TRAIL_MS = 3 * HOUR;
/** In steps this wide, few of its pages are part empty. */
const TRAIL_STEP_MS = 30 * MINUTE;
/** While it trails, look-ups are few, so tracking starts sooner. */
const TRACKED_FROM_MS = 20 * MINUTE;

/** The start times that each listing of one sweep covers. */
export interface Spans {
  /** Every run from this position of the cursor, which it moves, up to that time. */
  position: 'seenUntil' | 'trackedUntil';
  startedTo: number;
  /** Active runs up to this, or all of them. */
  activeTo?: number;
  /** Ended runs from this on, in a busy workspace. */
  youngFrom?: number;
  /** The listing of every start is far behind, by design or not, so the other two have to meet with no gap. */
  trails?: boolean;
}

export function spansOf(cursor: SweepCursor, now: number, hearsSuccesses: boolean): Spans {
  const { seenUntil, trackedUntil = 0, sliceMs = WIDEST_SLICE_MS, isBusy, activeBefore } = cursor;
  const youngFrom = isBusy ? now - YOUNG_MS : undefined;
  const startedTo = youngFrom ?? now;
  const isCaughtUp = startedTo - seenUntil <= sliceMs;

  // A longer gap is left to the listing that can go on where it stopped. It comes before what had been trailing.
  const from = Math.max(seenUntil, trackedUntil);
  const canTrail = isBusy && startedTo - from <= WIDEST_SLICE_MS;
  if (!canTrail || (isCaughtUp && !hearsSuccesses)) {
    const position = isBusy && !canTrail && trackedUntil > seenUntil ? 'trackedUntil' : 'seenUntil';
    return { position, startedTo, youngFrom, activeTo: activeBefore ?? (isCaughtUp ? seenUntil : undefined) };
  }
  return {
    position: 'seenUntil',
    startedTo: hearsSuccesses ? now - (now % TRAIL_STEP_MS) - TRAIL_MS : startedTo,
    activeTo: activeBefore ?? Math.max(from, now - TRACKED_FROM_MS),
    youngFrom: from,
    trails: true,
  };
}
