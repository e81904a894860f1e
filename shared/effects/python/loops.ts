import { patternOf, TIED } from '../holes.ts';
import { isExact, Sequence, tuple, valuesFrom } from './containers.ts';
import { listingOf, overListing } from './entries.ts';
import { Generator } from './functions.ts';
import type { Interpreter } from './interpreter.ts';
import { dataFor, join, MAX_OPTIONS, widen } from './join.ts';
import { Outlines } from './outlines.ts';
import { Data, distinct, isUnordered, mayBeAnswer, OneOf, optionsOf, PyObject, type Value } from './values.ts';

/** A loop whose state still changes after this many passes is unknown. */
const MAX_PASSES = 8;
/** From this pass on, text that goes on changing is taken as partly unknown. */
const WIDEN_FROM = 2;

/** Follows a loop of unknown length, until another pass would find nothing new. Each pass must be able to do nothing. */
export function repeat(py: Interpreter, pass: () => void): void {
  const outlines = new Outlines();
  // A writer that appends may have passed for an earlier one that overwrites. New outlines tell all those apart.
  if (!settle(py, pass, outlines) || (outlines.hasCarriedOver && !settle(py, pass, new Outlines())))
    py.recorder.unknown('has a loop whose values cannot be worked out');
}

/** Follows passes until one leaves no slot with an outline that it has not had. Gives whether one did. */
function settle(py: Interpreter, pass: () => void, outlines: Outlines): boolean {
  const seen = new Map<object, Set<number>>();
  const start = py.flow.age;
  // What one pass makes and the next changes, such as a batch, is another slot each time. Only how it changes counts.
  const steps = new Map<string, number>();
  for (let count = 1; py.flow.alive; count += 1) {
    const effects = py.recorder.count;
    outlines.beginPass();
    py.outlines.push(outlines);
    const changes = py.flow.changesIn(pass);
    py.outlines.pop();
    // A second pass shows each read and write coming after the others.
    let settled = (count > 1 || py.recorder.count === effects) && !outlines.hasChangedData;
    for (const [slot, before] of changes) {
      const from = outlines.of(before);
      const earlier = seen.get(slot) ?? new Set();
      seen.set(slot, earlier.add(from));
      // Once a second pass is sure, nothing goes by the outlines that the first has left.
      if (count === 1 && !settled) continue;
      const to = outlines.of(slot.value);
      if (earlier.has(to)) continue;
      if ((slot.madeAt ?? -1) >= start) {
        const step = `${from} to ${to}`;
        if (!steps.has(step)) steps.set(step, count);
        if (steps.get(step)! < count) continue;
      }
      if (count < WIDEN_FROM) settled = false;
      else {
        slot.set(widened(slot.value));
        outlines.forget();
        settled &&= earlier.has(outlines.of(slot.value));
      }
    }
    outlines.forget();
    if (settled || count === MAX_PASSES) return settled;
  }
  return true;
}

/** The same state, in which each choice among strings has become one string with a hole. */
function widened<T>(state: T): T {
  if (state instanceof OneOf) {
    const texts = state.options.filter((one) => typeof one === 'string');
    const others = state.options.filter((one) => typeof one !== 'string');
    const objects = others.filter((one) => one instanceof PyObject && !one.isConstant);
    const kept = others.filter((one) => !objects.includes(one));
    return join(
      ...kept,
      ...(texts.length > 0 ? [widen(texts)] : []),
      ...(objects.length > 2 ? [dataFor(objects)] : objects),
    ) as T;
  }
  if (typeof state !== 'object' || state === null || state instanceof PyObject) return state;
  if (Array.isArray(state)) return state.map(widened) as T;
  if (state instanceof Map) return new Map([...state].map(([key, value]) => [key, widened(value)])) as T;
  return Object.fromEntries(Object.entries(state).map(([key, value]) => [key, widened(value)])) as T;
}

/** Past this cost, in steps, a long list's other elements are followed as one. */
const MAX_LOOP_COST = 50_000;
const STEPS_PER_EFFECT = 200;

/** One value for any of these. Tuples of one length give a tuple, whose parts can then be unpacked. */
function anyOf(py: Interpreter, values: readonly Value[]): Value {
  const tuples = values.map((one) => (one instanceof Sequence && one.type === 'tuple' ? one.items() : undefined));
  const areAlike = tuples.every((one) => one && one.rest === undefined && one.known.length === tuples[0]!.known.length);
  if (values.length <= MAX_OPTIONS || !areAlike) return join(...values);
  return tuple(
    py,
    tuples[0]!.known.map((_, index) => join(...tuples.map((one) => one!.known[index]!))),
  );
}

/** Its options, without those that `distinct` would make just like an earlier one. */
function optionsToFollow(value: Value): Value[] {
  return [...new Map(optionsOf(value).map((one) => [typeof one === 'string' ? patternOf(one) : one, one])).values()];
}

/** Follows a pass over items whose order is not fixed. A number that it leaves for the next depends on that order. */
function counting(py: Interpreter, pass: () => void): void {
  const valueIn = (state: unknown) => (state as { value?: Value } | undefined)?.value ?? null;
  for (const [slot, before] of py.flow.changesIn(pass)) {
    if (!optionsOf(valueIn(before)).some((one) => typeof one === 'number')) continue;
    slot.set({ ...(slot.value as object), value: join(valueIn(slot.value), new Data(TIED)) });
  }
}

export function each(py: Interpreter, iterable: Value, body: (element: Value) => void): void {
  if (iterable instanceof Generator) return iterable.run(py.inThisFrame(body));
  const items = py.items(iterable);
  const { known, rest } = items;
  const cost = () => py.budget.spent('steps') + py.budget.spent('reads and writes') * STEPS_PER_EFFECT;
  const limit = cost() + MAX_LOOP_COST;
  let done = 0;
  while (done < known.length && py.flow.alive && (cost() < limit || known.length - done <= MAX_OPTIONS))
    body(known[done++]!);
  // A list can grow while it is gone through, as a queue of work does.
  const left = () => {
    const now = iterable instanceof Sequence ? iterable.items() : { known, rest };
    const added = now.known.length === known.length && now.rest === rest ? [] : valuesFrom(known.length, now);
    return [...new Set([...valuesFrom(done, items), ...added])];
  };
  if (!py.flow.alive || left().length === 0) return;
  // Each pass has another element, so what one pass has emptied is not what the next one fills.
  const isAnswer = () =>
    py.recorder.metadata.hasMade && left().some((one) => mayBeAnswer(one) || optionsOf(one).some(isExact));
  const pass = () =>
    py.maybe(() => {
      if (isAnswer()) py.recorder.metadata.noteChoice();
      py.either(optionsToFollow(anyOf(py, left())), (one) => (body(distinct(one)), null));
    });
  const listing = listingOf(items);
  const loop = { takesAll: listing !== undefined, isUnordered: isUnordered(iterable) };
  py.recorder.loops.push(loop);
  if (listing) overListing(py, loop, listing, (run) => repeat(py, () => run(pass)));
  else repeat(py, loop.isUnordered ? () => counting(py, pass) : pass);
  py.recorder.loops.pop();
}
