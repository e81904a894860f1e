import { FOUND, PLACE, TIED } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Dict, isExact, list, MAX_ITEMS, Sequence, tuple, unordered, valuesIn } from '../../python/containers.ts';
import { listingOf, whole } from '../../python/entries.ts';
import { Generator } from '../../python/functions.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import {
  Data,
  derive,
  found,
  isUnordered,
  plain,
  PyObject,
  truthOf,
  type Items,
  type Value,
} from '../../python/values.ts';
import { takingAny, type Library, type Model } from '../library.ts';
import { anyOf, listOf, reverse, sort, update } from './containers.ts';
import { inOrder, isKnownText } from './known.ts';

// The built-ins that make or go through a collection.

/** A longer range is followed as a loop of unknown length. */
const MAX_RANGE = 100;

export function zip(py: Interpreter, all: readonly Items[]): Items {
  if (all.length === 0) return { known: [] };
  const sure = Math.min(...all.map(({ known }) => known.length));
  const at = (pick: (items: Items) => Value) => tuple(py, all.map(pick));
  const known = Array.from({ length: sure }, (_, index) => at((items) => items.known[index]!));
  if (all.some((items) => items.rest === undefined && items.known.length === sure)) return { known };
  return { known, rest: at((items) => anyOf({ ...items, known: items.known.slice(sure) })) };
}

/** The items of each positional argument from this one on. */
export const iterablesOf = ({ py, args, moreArgs }: Call, from = 0): Items[] => [
  ...args.slice(from).map((one) => inOrder(py, one)),
  ...(moreArgs === undefined ? [] : [unordered(py.items(moreArgs))]),
];

export function mapped(call: Call, callee: Value, argumentLists: Items): Generator {
  const { py } = call;
  return new Generator(
    py,
    (add) =>
      py.each(listOf(py, argumentLists), (given) => {
        const { known, rest } = py.items(given);
        add(py.call(callee, { args: known, moreArgs: rest }));
      }),
    true,
  );
}

export const filtering =
  (keeps: boolean): Model =>
  (call) => {
    const [{ py }, test] = [call, call.arg(0) ?? null];
    const items = listOf(py, inOrder(py, call.arg(1)));
    return new Generator(
      py,
      (add) =>
        py.each(items, (one) => {
          const taking = (taken: boolean) => () => taken === keeps && add(one);
          py.branch(test === null ? one : py.call(test, { args: [one] }), taking(true), taking(false));
        }),
      true,
    );
  };

function range({ py, values }: Call): Value {
  const [start = 0, stop = 0, step = 1] = values.length === 1 ? [0, values[0]] : values;
  if (typeof start === 'number' && typeof stop === 'number' && typeof step === 'number' && step !== 0) {
    const length = Math.max(0, Math.ceil((stop - start) / step));
    if (length <= MAX_RANGE)
      return list(
        py,
        Array.from({ length }, (_, index) => start + index * step),
      );
  }
  py.dependsOn(...values);
  return list(py, [], plain(...values));
}

function length(py: Interpreter, value: Value): Value {
  if (isKnownText(value)) return Array.from(value).length;
  if (!(value instanceof Sequence || value instanceof Dict)) return plain(value);
  const { known, rest } = value.items();
  if (rest === undefined && known.length < MAX_ITEMS && (value.type !== 'set' || known.every(isExact)))
    return known.length;
  // How many there are says nothing of what is in them, but they may be the entries of a folder.
  return new Data(FOUND | PLACE | (py.recorder.loops.some((loop) => loop.isUnordered) ? TIED : 0));
}

/** `any` stops at the first true item, and `all` at the first false one. */
const deciding = (stopsAt: boolean) =>
  takingAny((call) => {
    const items = inOrder(call.py, call.arg(0));
    if (items.known.some((one) => truthOf(one) === stopsAt)) return stopsAt;
    return valuesIn(items).every((one) => truthOf(one) === !stopsAt) ? !stopsAt : plain(...valuesIn(items));
  });

const extreme = (end: 0 | -1) =>
  takingAny((call) => {
    const { py, args, moreArgs } = call;
    const items = args.length === 1 && moreArgs === undefined ? py.items(args[0]!) : { known: args, rest: moreArgs };
    const [sorted, fallback] = [sort(call, items), call.arg(-1, 'default')];
    if (sorted.rest === undefined && sorted.known.length > 0 && !(end && call.keywords.has('key')))
      return sorted.known.at(end)!;
    py.flow.mayRaise();
    return join(
      anyOf(items),
      (items.rest === undefined ? plain : found)(...valuesIn(items)),
      ...(fallback === undefined ? [] : [fallback]),
    );
  });

function next(call: Call): Value {
  const [{ py }, iterator, fallback] = [call, call.arg(0) ?? null, call.arg(1)];
  py.flow.mayRaise();
  // Neither how far it has got is known, nor how much of it is left to run.
  let items: Items = { known: [] };
  py.maybe(() => (items = py.items(iterator)));
  if (iterator instanceof Sequence) iterator.slot.set(unordered(items));
  const isEmpty = valuesIn(items).length === 0;
  if (fallback === undefined) return anyOf(items);
  return isEmpty ? fallback : join(anyOf(items), fallback);
}

export const ITERATION: Library = {
  list: (call) => listOf(call.py, inOrder(call.py, call.arg(0))),
  tuple: (call) => new Sequence(call.py, 'tuple', inOrder(call.py, call.arg(0))),
  '{set,frozenset}': (call) => new Sequence(call.py, 'set', call.py.items(call.arg(0) ?? '')),
  dict: takingAny((call) => update(new Dict(call.py), call)),
  range,
  len: (call) => length(call.py, call.arg(0) ?? null),
  enumerate: (call) => {
    const { py } = call;
    const [items, start] = [inOrder(py, call.arg(0, 'iterable')), call.arg(1, 'start') ?? 0];
    const { known, rest } = items;
    const pairs = known.map((one, index) => tuple(py, [py.operate('+', start, index), one]));
    const place = new Data(PLACE | (isUnordered(call.arg(0, 'iterable')) ? TIED : 0));
    const later = rest === undefined ? undefined : tuple(py, [plain(start, place), rest]);
    return listOf(py, whole({ known: pairs, rest: later }, listingOf(items)));
  },
  zip: (call) =>
    call.moreArgs === undefined
      ? listOf(call.py, zip(call.py, iterablesOf(call)))
      : list(call.py, [], derive(...iterablesOf(call).flatMap(valuesIn))),
  map: (call) => mapped(call, call.arg(0) ?? null, zip(call.py, iterablesOf(call, 1))),
  filter: filtering(true),
  sorted: (call) => listOf(call.py, sort(call, call.py.items(call.arg(0) ?? null))),
  reversed: (call) => listOf(call.py, reverse(inOrder(call.py, call.arg(0)))),
  iter: (call) => {
    const [{ py }, source] = [call, call.arg(0) ?? null];
    if (call.args.length > 1) return list(py, [], py.escape(source));
    return source instanceof PyObject && source.type === 'generator' ? source : listOf(py, inOrder(py, source));
  },
  next,
  any: deciding(true),
  all: deciding(false),
  min: extreme(0),
  max: extreme(-1),
  sum: (call) => {
    const { py } = call;
    const [{ known, rest }, start] = [inOrder(py, call.arg(0)), call.arg(1, 'start') ?? 0];
    const total = known.reduce((sum, one) => py.operate('+', sum, one), start);
    return rest === undefined ? total : derive(total, rest);
  },
};
