// Text that is only partly known is an ordinary string with holes in it, so that names, paths and SQL can be put
// together as the code puts them together. A hole is four private-use characters: its taint, and a serial number by
// which one unknown value is recognised in two places.

/** What an unknown value was made from, as bits. With none, it is taken to be the same in a rerun. */
export type Taint = number;
/** The time of day, which no two attempts share. */
export const CLOCK = 1;
/** Today's date, which they share until the day turns. */
export const DAY = 2;
/** A UUID, a random number, a duration or an attempt's id. */
export const RANDOM = 4;
/** How much a write or a stream found to do, which is less once an attempt has done it. */
export const METRIC = 8;
/** What a query, a service or a listing gave. A rerun is meant to go by that, but it is no lasting name. */
export const FOUND = 16;
/** How far a loop over a listing has got. */
export const PLACE = 32;
/** The value of whichever row came first among rows that tie. Any of them will do, but a rerun may take another. */
export const TIED = 64;
/** Another value in every attempt. */
export const FRESH = CLOCK | RANDOM;
/** No key by which a rerun finds the rows that an attempt wrote. */
export const UNSTABLE = FRESH | TIED;
const ALL_TAINTS = CLOCK | DAY | RANDOM | METRIC | FOUND | PLACE | TIED;

/** The part of a taint that comes from the time or the attempt. */
export const ofAttempt = (taint: Taint): Taint => taint & ~(FOUND | PLACE | TIED);

const [MARK, DIGIT, BASE] = [0xe000, 0xe100, 4096];
export const HOLES = /[\ue000-\ue07f][\ue100-\uf0ff]{3}/g;
const ANY_HOLE = new RegExp(HOLES.source);
const NEXT_HOLE = new RegExp(HOLES);
const LAST_HOLES = new RegExp(`(?:${HOLES.source})+$`);
const NUMBERED = /([\ue000-\ue07f])[\ue100-\uf0ff]{3}/g;
let serial = 0;

export function hole(taint: Taint = 0): string {
  serial += 2;
  const digit = (place: number) => DIGIT + (Math.floor(serial / BASE ** place) % BASE);
  return String.fromCharCode(MARK + taint, digit(2), digit(1), digit(0));
}

/** The hole for a name with no slash in it, such as an entry of a folder. It has the odd number after this one's. */
export const asName = (one: string): string => one.slice(0, -1) + String.fromCharCode(one.charCodeAt(3) | 1);

/** Whether it surely has no slash in it. */
export function isName(text: string): boolean {
  if (text.includes('/')) return false;
  for (NEXT_HOLE.lastIndex = 0; NEXT_HOLE.test(text);)
    if (text.charCodeAt(NEXT_HOLE.lastIndex - 1) % 2 === 0) return false;
  return true;
}

/** A new hole of the same kind. */
export const another = (one: string): string => (isName(one) ? asName(hole(taintIn(one))) : hole(taintIn(one)));

export const isKnown = (text: string): boolean => !ANY_HOLE.test(text);

function isDigitAt(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  return code >= DIGIT && code < DIGIT + BASE;
}

const isHoleAt = (text: string, index: number) =>
  index + 3 < text.length &&
  (text.charCodeAt(index) & ~ALL_TAINTS) === MARK &&
  isDigitAt(text, index + 1) &&
  isDigitAt(text, index + 2) &&
  isDigitAt(text, index + 3);

export function taintIn(text: string): Taint {
  let taint = 0;
  if (text.length < 4) return taint;
  for (NEXT_HOLE.lastIndex = 0; NEXT_HOLE.test(text);) taint |= text.charCodeAt(NEXT_HOLE.lastIndex - 4) - MARK;
  return taint;
}

/** The known stretches around the holes. The first and the last may be empty. */
export const knownParts = (text: string): string[] => text.split(HOLES);

/** The same for two texts that differ only in which unknown values they hold. */
export const shapeOf = (text: string): string => text.replace(NUMBERED, '$1');

const FIRST_SERIAL = String.fromCharCode(DIGIT).repeat(3);

/** The same for two texts of which `another` makes the same kinds of hole. Unlike `shapeOf`, it tells names apart. */
export const patternOf = (text: string): string =>
  text.replace(HOLES, (one) => (isName(one) ? asName(one[0] + FIRST_SERIAL) : one[0] + FIRST_SERIAL));

/** How many characters two texts start with in common, never ending inside a hole. */
export function sharedStart(a: string, b: string): number {
  let length = 0;
  const most = Math.min(a.length, b.length);
  while (length < most && a.charCodeAt(length) === b.charCodeAt(length)) length += 1;
  for (let index = Math.max(0, length - 3); index < length; index += 1) if (isHoleAt(a, index)) return index;
  return length;
}

/** Whether they differ before either has ended or has a hole of its own, so that nothing added makes them equal. */
export function startApart(a: string, b: string): boolean {
  const start = sharedStart(a, b);
  return start < a.length && start < b.length && !isHoleAt(a, start) && !isHoleAt(b, start);
}

/** Where the last hole ends, of those from this place on. Without one, it is that place. */
function endOfHoles(text: string, from: number): number {
  for (let index = text.length - 4; index >= from; index -= 1) if (isHoleAt(text, index)) return index + 4;
  return from;
}

/** What follows the last hole, which is all of a text that has none. */
export const knownEnd = (text: string): string => text.slice(endOfHoles(text, 0));

/** Whether some values for the holes make the two equal. It errs towards yes. */
export function mayEqual(a: string, b: string): boolean {
  if (a === b) return true;
  const start = sharedStart(a, b);
  // Where they first differ, one of them must have a hole.
  if (!isHoleAt(a, start) && !isHoleAt(b, start)) return false;
  const left = endOfHoles(a, start);
  const right = endOfHoles(b, start);
  // Of what follows their last holes, the longer must end with the shorter, which must follow a hole.
  const spare = a.length - left - (b.length - right);
  return (
    (right > start && spare >= 0 && a.endsWith(b.slice(right))) ||
    (left > start && spare <= 0 && b.endsWith(a.slice(left)))
  );
}

/** One text that stands for all of these: what they start and end with, around a hole. */
export function generalise(texts: readonly string[]): string {
  const [first = ''] = texts;
  if (texts.every((text) => text === first)) return first;
  const start = Math.min(...texts.map((text) => sharedStart(first, text)));
  const tails = texts.map((text) => knownEnd(text.slice(start)));
  let end = tails[0]!;
  for (const tail of tails) {
    let length = 0;
    while (length < end.length && end.at(-1 - length) === tail.at(-1 - length)) length += 1;
    end = end.slice(end.length - length);
  }
  const head = first.slice(0, start).replace(LAST_HOLES, '');
  return head + hole(taintIn(texts.join(''))) + end;
}
