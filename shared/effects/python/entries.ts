import { PLACE } from '../holes.ts';
import type { Listing, Loop } from '../listings.ts';
import type { Call } from './call.ts';
import type { Interpreter } from './interpreter.ts';
import { join } from './join.ts';
import { Data, optionsOf, PyObject, type Items, type Value } from './values.ts';

// To delete each entry of a listing that passes a test of its own is the same twice. To delete the first few is not, and
// there are too many ways to choose by position to name them. So only the ways that keep every entry are known here.

/** Items are never changed, so whatever a slice or a library makes of these is not among them. */
const WHOLE = new WeakMap<Items, Listing>();

/** These are all the entries of the listing, or all that pass a test of their own. */
export function whole(items: Items, listing: Listing | undefined): Items {
  if (listing) WHOLE.set(items, listing);
  return items;
}

export const listingOf = (items: Items): Listing | undefined => WHOLE.get(items);

/** Some of these are told from the others by their position or their rank. */
export function pickFrom(items: Items): void {
  const listing = WHOLE.get(items);
  if (listing) listing.isPickedFrom = true;
}

const TAKES_ALL =
  /^(builtins\.)?(sorted|list|tuple|set|reversed|enumerate|filter|iter|len|any|all|bool|print|display|list\.(sort|reverse|copy|append|extend))$|^logging\./;

/** A library may pick from any listing that it is given. */
export function handOver(call: Call): void {
  const { py, path, self = null } = call;
  if (py.recorder.listings.length === 0 || TAKES_ALL.test(path)) return;
  for (const value of [self, ...call.values])
    if (value instanceof PyObject && /^(list|tuple|set)$/.test(value.type)) pickFrom(value.items(py));
}

/** Follows the passes of a loop over a whole listing. `repeat` is given what runs each pass. */
export function overListing(
  py: Interpreter,
  loop: Loop,
  listing: Listing,
  repeat: (run: (pass: () => void) => void) => void,
): void {
  const { flow, recorder } = py;
  const [{ otherPaths }, first] = [flow, recorder.writes.length];
  const changes = flow.changesIn(() =>
    repeat((pass) => {
      const slots = [...flow.changesIn(pass).keys()];
      const isDeleting = recorder.writes.slice(first).some(({ operation }) => operation === 'delete');
      for (const slot of slots) {
        const marked = carried(slot.value, isDeleting);
        if (marked !== slot.value) slot.set(marked);
      }
    }),
  );
  // It may have left before the last entry.
  if (flow.otherPaths > otherPaths) loop.takesAll = false;
  for (const [{ value }, before] of changes) {
    if (!isItems(value) || !isItems(before)) continue;
    if (!loop.takesAll) listing.isPickedFrom = true;
    else if (before.rest === undefined || WHOLE.has(before)) whole(value, listing);
  }
}

const isItems = (state: unknown): state is Items => Array.isArray((state as Partial<Items> | undefined)?.known);

const isCount = (one: Value) => typeof one === 'number' || typeof one === 'boolean' || one?.constructor === Data;

/** What one pass leaves in a variable or a dict tells the next how far the loop has got: a count, a sum or a flag. */
function carried(state: unknown, isDeleting: boolean): unknown {
  if (typeof state !== 'object' || state === null || state instanceof PyObject) return state;
  const { value, known, rest } = state as { value?: Value; known?: unknown; rest?: unknown };
  if (known instanceof Map) {
    const entries = [...known].map(([key, entry]) => [key, carried(entry, isDeleting)] as const);
    return { known: new Map(entries), rest: carried(rest, isDeleting) };
  }
  if (value === undefined) return state;
  const options = optionsOf(value);
  const isMarked = isDeleting ? options.some((one) => isCount(one) || !one) : options.every(isCount);
  const hasMark = options.some((one) => one instanceof Data && one.taint & PLACE);
  return isMarked && !hasMark ? { ...state, value: join(value, new Data(PLACE)) } : state;
}
