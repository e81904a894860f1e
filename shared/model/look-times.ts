import { clamp } from '../util/clamp.ts';
import { HOUR, MINUTE, SECOND } from '../util/clock.ts';
import { isReady, isStill, STILL_MS, stillAt, type InputWatch, type Look } from './input.ts';

// When to look again for an input that a run is waiting for.

const FIRST_QUERY_GAP_MS = 5 * MINUTE;
const MAX_GAP_MS = 4 * HOUR;
const STATEMENT_POLL_MS = 30 * SECOND;

const isChanging = (look: Look) => look.found !== undefined && !isStill(look);

/** When an input that is not ready is worth another look. */
export function lookDueAt(look: Look): number {
  const { at, queriedSince } = look;
  // Looking this often loses no time, since an input that comes in between has to be still for as long.
  if (queriedSince === undefined) return isChanging(look) ? stillAt(look) : at + STILL_MS;
  // Each look may wake the warehouse, so the gaps double.
  const widened = at + Math.min(at - queriedSince, MAX_GAP_MS);
  return Math.max(widened, isChanging(look) ? stillAt(look) : at + FIRST_QUERY_GAP_MS);
}

export function nextLookAt({ looks, submitted }: InputWatch, now: number): number {
  if (submitted) return now + STATEMENT_POLL_MS;
  const times = looks.filter((look) => !isReady(look)).map(lookDueAt);
  // One that is overdue could not be looked for.
  return Math.min(...times.map((at) => (at > now ? at : now + STILL_MS)), now + MAX_GAP_MS);
}

/**
 * The longer an input has been missing, the less a few minutes matter, so a hold's looks thin out. They do so faster
 * where the input's arrival would not end the hold.
 */
export function nextHeldLookAt(
  { looks, submitted }: InputWatch,
  { ageMs, isForInputAlone }: { ageMs: number; isForInputAlone: boolean },
  now: number,
): number {
  const thinned = now + (isForInputAlone ? Math.min(ageMs / 4, MAX_GAP_MS) : clamp(ageMs, 15 * MINUTE, 12 * HOUR));
  const isTimed = (look: Look) => look.queriedSince !== undefined || isChanging(look);
  const times = looks.filter((look) => !isReady(look)).map((look) => (isTimed(look) ? lookDueAt(look) : thinned));
  return submitted ? now : times.length > 0 ? Math.min(...times) : thinned;
}
