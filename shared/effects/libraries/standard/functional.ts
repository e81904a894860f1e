import { Slot } from '../../flow.ts';
import type { Call } from '../../python/call.ts';
import { Instance } from '../../python/classes.ts';
import { concat, Dict, list, MAX_ITEMS, Sequence, tuple, unordered, valuesIn } from '../../python/containers.ts';
import { Bound, PyFunction } from '../../python/functions.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { derive, OneOf, plain, PyObject, type Items, type Value } from '../../python/values.ts';
import { pure, takingAny, type Library, type Model } from '../library.ts';
import { Cached } from './cache.ts';
import { anyOf, copyOf, listOf, update } from './containers.ts';
import { filtering, iterablesOf, mapped } from './iteration.ts';
import { identity, inOrder } from './known.ts';
import { getAttribute } from './reflection.ts';

// `functools`, `itertools`, `operator`, `collections` and `copy`.

function reduce(call: Call): Value {
  const [{ py }, combine = null, initial] = [call, call.arg(0), call.arg(2, 'initial')];
  const items = inOrder(py, call.arg(1));
  const known = initial === undefined ? items.known : [initial, ...items.known];
  const total = new Slot<Value>(py.flow, known.length > 0 ? known[0]! : anyOf(items), join);
  py.each(list(py, known.slice(1), items.rest), (one) => total.set(py.call(combine, { args: [total.value, one] })));
  return total.value;
}

/** Works with arguments and without, as `lru_cache` does. */
const cache = takingAny(({ py, args: [first] }) =>
  first instanceof PyObject && first.call
    ? new Cached(py, first)
    : py.native(takingAny((later) => new Cached(py, later.arg(0) ?? null))),
);

function product(call: Call): Value {
  const { py } = call;
  const all = iterablesOf(call);
  if (call.keywords.size > 0 || call.moreArgs !== undefined)
    return list(py, [], new Sequence(py, 'tuple', unordered(...all)));
  const size = all.reduce((count, { known, rest }) => count * (rest === undefined ? known.length : Infinity), 1);
  if (!(size <= MAX_ITEMS)) return list(py, [], tuple(py, all.map(anyOf)));
  const rows = all.reduce<Value[][]>(
    (made, { known }) => made.flatMap((row) => known.map((one) => [...row, one])),
    [[]],
  );
  return list(
    py,
    rows.map((row) => tuple(py, row)),
  );
}

function flatten(py: Interpreter, { known, rest }: Items): Value {
  const more = rest === undefined ? [] : [unordered(py.items(rest))];
  return listOf(py, [...known.map((one) => inOrder(py, one)), ...more].reduce(concat, { known: [] }));
}

/** Gives some of its first argument's items, in some order and number. */
const picking: Model = (call) => listOf(call.py, unordered(call.py.items(call.arg(0, 'iterable') ?? null)));
const grouping: Model = (call) => list(call.py, [], picking(call));

function deepCopy(py: Interpreter, value: Value, copies = new Map<Value, Value>(), depth = Infinity): Value {
  if (copies.has(value)) return copies.get(value)!;
  py.budget.step();
  const inner = (one: Value) => (depth > 1 ? deepCopy(py, one, copies, depth - 1) : one);
  const kept = <T extends Value>(copy: T) => (copies.set(value, copy), copy);
  if (value instanceof OneOf) return join(...value.options.map((one) => deepCopy(py, one, copies, depth)));
  if (value instanceof Sequence) {
    const [copy, { known, rest }] = [kept(new Sequence(py, value.type, { known: [] })), value.items()];
    copy.slot.set({ known: known.map(inner), rest: rest === undefined ? undefined : inner(rest) });
    return copy;
  }
  if (value instanceof Dict) {
    const [copy, { known, rest }] = [kept(copyOf(py, value)), value.slot.value];
    const entries = [...known].map(([key, entry]) => [key, { ...entry, value: inner(entry.value) }] as const);
    copy.slot.set({ known: new Map(entries), rest: rest && { ...rest, value: inner(rest.value) } });
    return copy;
  }
  if (!(value instanceof Instance) || value.isConstant) return value;
  const copy = kept(new Instance(py, value.of));
  for (const [name, one] of value.names.entries()) copy.names.set(name, inner(one));
  return copy;
}

export const shallowCopy = (py: Interpreter, value: Value): Value => deepCopy(py, value, new Map(), 1);

const getter =
  (get: (py: Interpreter, from: Value, key: Value) => Value): Model =>
  ({ py, args: keys }) =>
    py.native((call) => {
      const values = keys.map((key) => get(py, call.arg(0) ?? null, key));
      return values.length === 1 ? values[0]! : tuple(py, values);
    });

const OPERATORS = {
  '{add,concat}': '+',
  sub: '-',
  mul: '*',
  truediv: '/',
  floordiv: '//',
  mod: '%',
  pow: '**',
  and_: '&',
  or_: '|',
  xor: '^',
  eq: '==',
  ne: '!=',
  lt: '<',
  le: '<=',
  gt: '>',
  ge: '>=',
};

export const FUNCTIONAL: Library = {
  'functools.partial': takingAny((call) => {
    const {
      py,
      args: [callee = null, ...args],
      keywords,
      moreArgs,
      moreKeywords,
    } = call;
    if (moreArgs === undefined && moreKeywords === undefined) return new Bound(callee, args, keywords);
    return py.native((later) =>
      py.call(callee, {
        args: moreArgs === undefined ? [...args, ...later.args] : args,
        keywords: new Map([...keywords, ...later.keywords]),
        moreArgs: moreArgs === undefined ? later.moreArgs : join(moreArgs, ...later.values),
        moreKeywords: join(...[moreKeywords, later.moreKeywords].filter((one) => one !== undefined)),
      }),
    );
  }),
  'functools.reduce': reduce,
  'functools.wraps': takingAny(({ py, args: [wrapped = null] }) =>
    py.native(({ args: [wrapper = null] }) => {
      if (wrapper instanceof PyFunction && wrapped instanceof PyFunction)
        wrapper.setAttribute(py, '__name__', wrapped.attribute(py, '__name__'));
      return wrapper;
    }),
  ),
  'functools.{lru_cache,cache}': cache,
  'functools.{total_ordering,update_wrapper}': identity,
  'functools.cmp_to_key': pure,

  'itertools.*': pure,
  'itertools.chain': ({ py, args, moreArgs }) => flatten(py, { known: args, rest: moreArgs }),
  'itertools.chain.from_iterable': (call) => flatten(call.py, inOrder(call.py, call.arg(0))),
  'itertools.product': product,
  'itertools.starmap': (call) => mapped(call, call.arg(0) ?? null, inOrder(call.py, call.arg(1))),
  'itertools.filterfalse': filtering(false),
  'itertools.{islice,cycle,compress}': picking,
  'itertools.{batched,pairwise,combinations,permutations,combinations_with_replacement}': grouping,
  'itertools.groupby': (call) => list(call.py, [], tuple(call.py, [pure(call), picking(call)])),
  'itertools.repeat': (call) => list(call.py, [], call.arg(0, 'object')),

  'operator.itemgetter': getter((py, from, key) => py.item(from, key)),
  'operator.attrgetter': getter((py, from, key) =>
    py
      .text(key)
      .split('.')
      .reduce((owner, name) => getAttribute(py, owner, name), from),
  ),
  'operator.methodcaller': (call) =>
    call.py.native(({ py, args: [owner = null] }) =>
      py.call(getAttribute(py, owner, call.arg(0) ?? null), call.with({ args: call.args.slice(1) })),
    ),
  'operator.getitem': (call) => call.py.item(call.arg(0) ?? null, call.arg(1) ?? null),
  'operator.{not_,neg,invert,truth,contains,is_,is_not,abs}': pure,
  ...Object.fromEntries(
    Object.entries(OPERATORS).map(([name, operator]) => [
      `operator.${name}`,
      (call: Call) => call.py.operate(operator, call.arg(0) ?? null, call.arg(1) ?? null),
    ]),
  ),

  'collections.OrderedDict': 'dict',
  'collections.defaultdict': takingAny((call) => {
    const dict = update(new Dict(call.py), call.with({ args: call.args.slice(1) }));
    dict.factory = call.arg(0) ?? undefined;
    return dict;
  }),
  'collections.deque': (call) =>
    call.arg(1, 'maxlen')
      ? derive(...valuesIn(inOrder(call.py, call.arg(0, 'iterable'))))
      : listOf(call.py, inOrder(call.py, call.arg(0, 'iterable'))),
  'collections.Counter': (call) => plain(call.py.compute(call)),
  '{collections.ChainMap,collections.abc.*,weakref.*,contextvars.ContextVar}': pure,
  'types.MappingProxyType': identity,
  'copy.copy': (call) => shallowCopy(call.py, call.arg(0) ?? null),
  'copy.deepcopy': (call) => deepCopy(call.py, call.arg(0) ?? null),
};
