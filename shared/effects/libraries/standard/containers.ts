import type { Call } from '../../python/call.ts';
import { Dict, isExact, list, Sequence, tuple, unordered, valuesIn, type Entries } from '../../python/containers.ts';
import { listingOf, whole } from '../../python/entries.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { distinct, plain, type Items, type Value } from '../../python/values.ts';
import type { Library } from '../library.ts';
import { flag, inOrder, isKnownText, methodsOf } from './known.ts';

// The methods of `list`, `tuple`, `set` and `dict`.

type Methods<T> = Record<string, (self: T, call: Call) => Value>;

const isSequence = (value: Value) => value instanceof Sequence;
const isDict = (value: Value) => value instanceof Dict;
const first = (call: Call) => call.arg(0) ?? null;

export const listOf = (py: Interpreter, items: Items): Sequence => new Sequence(py, 'list', items);

/** Any one of these items. */
export const anyOf = (items: Items): Value => distinct(join(...valuesIn(items)));

/** As `sorted`, whose `key` and `reverse` the call may give. */
export function sort(call: Call, items: Items): Items {
  const { py } = call;
  const [by, reverse] = [call.arg(-1, 'key') ?? null, flag(call, -1, 'reverse')];
  const keys = valuesIn(items).map((one) => (by === null ? one : py.call(by, { args: [one] })));
  const isComparable = keys.every(isKnownText) || keys.every((key) => typeof key === 'number');
  if (items.rest !== undefined || reverse === undefined || !isComparable)
    return valuesIn(items).length > 1 ? unordered(items) : items;
  const order = (a: number, b: number) => Number(keys[a]! > keys[b]!) - Number(keys[a]! < keys[b]!);
  const indexes = [...keys.keys()].sort((a, b) => (reverse ? order(b, a) : order(a, b)));
  return { known: indexes.map((index) => items.known[index]!) };
}

export const reverse = (items: Items): Items =>
  items.rest === undefined ? { known: items.known.toReversed() } : whole(unordered(items), listingOf(items));

/** Where the value first is, if that is sure. */
function indexIn(py: Interpreter, { known }: Items, wanted: Value): number | undefined {
  const index = known.findIndex((one) => py.equal(one, wanted) !== false);
  return index >= 0 && py.equal(known[index]!, wanted) ? index : undefined;
}

/** A method that only changes the items. */
const changing =
  (change: (items: Items, call: Call) => Items) =>
  (self: Sequence, call: Call): null => {
    self.slot.set(change(self.items(), call));
    return null;
  };

function pop(self: Sequence, { py }: Call, index: Value): Value {
  if (self.type === 'set') self.slot.set(inOrder(py, self));
  const value = py.item(self, index);
  self.deleteItem(py, index);
  return value;
}

function insert(items: Items, index: Value, value: Value): Items {
  const isSure = typeof index === 'number' && (items.rest === undefined || (index >= 0 && index <= items.known.length));
  return isSure ? { ...items, known: items.known.toSpliced(index, 0, value) } : unordered(items, { known: [value] });
}

const SEQUENCE: Methods<Sequence> = {
  index: (self, call) => {
    call.py.flow.mayRaise();
    const index = call.values.length === 1 ? indexIn(call.py, self.items(), first(call)) : undefined;
    return index ?? plain(self, ...call.values);
  },
  count: (self, call) => plain(self, ...call.values),
  copy: (self, { py }) => new Sequence(py, self.type, self.items()),
  clear: changing(() => ({ known: [] })),
  __contains__: (self, call) => call.py.operate('in', first(call), self),
  __getitem__: (self, call) => call.py.item(self, first(call)),
};

/** A `deque` is held as a list. */
const LIST: Methods<Sequence> = {
  append: (self, call) => (self.extend({ known: [first(call)] }), null),
  extend: (self, call) => (self.extend(inOrder(call.py, call.arg(0))), null),
  insert: changing((items, call) => insert(items, first(call), call.arg(1) ?? null)),
  appendleft: changing((items, call) => insert(items, 0, first(call))),
  '{extendleft,rotate}': changing((items, call) => unordered(items, inOrder(call.py, call.arg(0)))),
  pop: (self, call) => pop(self, call, call.arg(0) ?? -1),
  popleft: (self, call) => pop(self, call, 0),
  remove: changing((items, call) => {
    call.py.flow.mayRaise();
    const index = indexIn(call.py, items, first(call));
    return index === undefined ? unordered(items) : { ...items, known: items.known.toSpliced(index, 1) };
  }),
  sort: changing((items, call) => sort(call, items)),
  reverse: changing(reverse),
};

/** The items that are in every one of the others, or in none of them. */
function sift(py: Interpreter, items: Items, others: readonly Value[], keeps: boolean): Items {
  const sets = others.map((other) => listOf(py, py.items(other)));
  const answers = items.known.map((one) => sets.map((set) => py.operate('in', one, set)));
  const isKept = (index: number) => answers[index]!.every((answer) => answer === keeps);
  const unsure = items.known.filter((_, index) => !isKept(index) && !answers[index]!.includes(!keeps));
  return { known: items.known.filter((_, index) => isKept(index)), rest: unordered({ ...items, known: unsure }).rest };
}

function union(items: Items, more: readonly Items[]): Items {
  const all = [items, ...more];
  const rests = all.map(({ rest }) => ({ known: [], rest }));
  return { known: [...new Set(all.flatMap(({ known }) => known))], rest: unordered(...rests).rest };
}

const itemsOfEach = ({ py, values }: Call) => values.map((one) => py.items(one));
const SET_OPERATIONS: [made: string, inPlace: string, (items: Items, call: Call) => Items][] = [
  ['union', 'update', (items, call) => union(items, itemsOfEach(call))],
  ['intersection', 'intersection_update', (items, { py, values }) => sift(py, items, values, true)],
  ['difference', 'difference_update', (items, { py, values }) => sift(py, items, values, false)],
  ['symmetric_difference', 'symmetric_difference_update', (items, call) => unordered(items, ...itemsOfEach(call))],
];

const SET: Methods<Sequence> = {
  add: changing((items, call) => union(items, [{ known: [first(call)] }])),
  '{discard,remove}': changing((items, call) => {
    call.py.flow.mayRaise();
    return sift(call.py, items, [list(call.py, [first(call)])], false);
  }),
  pop: (self, call) => pop(self, call, 0),
  '{issubset,issuperset,isdisjoint}': (self, call) => plain(self, ...itemsOfEach(call).flatMap(valuesIn)),
  ...Object.fromEntries(
    SET_OPERATIONS.flatMap(([made, inPlace, operation]) => [
      [made, (self: Sequence, call: Call) => new Sequence(call.py, 'set', operation(self.items(), call))],
      [inPlace, changing(operation)],
    ]),
  ),
};

/** As `dict.get`. */
export function get(py: Interpreter, dict: Dict, key: Value, fallback: Value): Value {
  return py.either([key], (one) => {
    const { values, sure } = dict.lookup(one);
    if (sure) return values[0]!;
    py.dependsOn(one);
    return join(...(isExact(one) && !dict.slot.value.rest ? values : values.map(distinct)), fallback);
  });
}

/** As `dict.update`, and as `dict(...)` on an empty one. */
export function update(dict: Dict, call: Call, other = call.arg(0)): Dict {
  const { py, keywords, moreKeywords } = call;
  if (other !== undefined)
    py.either([other], (one) => (dict.update(py, one instanceof Dict ? one : pairsIn(py, one)), null));
  for (const [name, value] of keywords) dict.setItem(py, name, value);
  if (moreKeywords !== undefined) dict.setItem(py, plain(), moreKeywords);
  return dict;
}

const pairsIn = (py: Interpreter, value: Value) =>
  typeof value === 'object' && value?.type === 'generator' ? listOf(py, py.items(value)) : value;

export function copyOf(py: Interpreter, dict: Dict): Dict {
  const copy = new Dict(py);
  copy.slot.set(dict.slot.value);
  copy.factory = dict.factory;
  return copy;
}

const pairsOf = (self: Dict, py: Interpreter) => self.map((key, value) => tuple(py, [key, value]));

/** A dict's keys, values or items, which follow its changes. */
class View extends Sequence {
  readonly #dict: Dict;
  readonly #read: () => Items;
  readonly #entries: Entries;

  constructor(py: Interpreter, dict: Dict, read: () => Items) {
    super(py, 'list', read());
    this.#dict = dict;
    this.#read = read;
    this.#entries = dict.slot.value;
  }

  override items(): Items {
    return this.#dict.slot.value === this.#entries ? super.items() : this.#read();
  }

  override truth(): boolean | undefined {
    return this.#dict.truth();
  }
}

const DICT: Methods<Dict> = {
  get: (self, call) => get(call.py, self, first(call), call.arg(1, 'default') ?? null),
  keys: (self, { py }) => new View(py, self, () => self.items()),
  values: (self, { py }) => new View(py, self, () => self.map((_, value) => value)),
  items: (self, { py }) => new View(py, self, () => pairsOf(self, py)),
  copy: (self, { py }) => copyOf(py, self),
  update: (self, call) => (update(self, call), null),
  clear: (self) => (self.slot.set({ known: new Map() }), null),
  setdefault: (self, call) =>
    call.py.either([first(call)], (key) => {
      const value = get(call.py, self, key, call.arg(1) ?? null);
      self.setItem(call.py, key, value);
      return value;
    }),
  pop: (self, call) => {
    const [{ py }, fallback] = [call, call.arg(1)];
    const value = fallback === undefined ? py.item(self, first(call)) : get(py, self, first(call), fallback);
    py.setItem(self, first(call), undefined);
    return value;
  },
  popitem: (self, { py }) => {
    const pair = anyOf(pairsOf(self, py));
    self.deleteItem(py, plain());
    return pair;
  },
  move_to_end: (self, { py }) => {
    self.deleteItem(py, plain());
    return null;
  },
  __contains__: (self, call) => call.py.operate('in', first(call), self),
  __getitem__: (self, call) => call.py.item(self, first(call)),
};

export const CONTAINERS: Library = {
  ...methodsOf('{list,tuple,set}', isSequence, SEQUENCE, { takesAny: true }),
  ...methodsOf('list', isSequence, LIST, { takesAny: true }),
  ...methodsOf('set', isSequence, SET, { takesAny: true }),
  ...methodsOf('dict', isDict, DICT, { takesAny: true }),
  'dict.fromkeys': (call) => {
    const dict = new Dict(call.py);
    call.py.each(first(call), (key) => call.py.setItem(dict, key, call.arg(1) ?? null));
    return dict;
  },
};
