import { Slot } from '../flow.ts';
import { isKnown, mayEqual } from '../holes.ts';
import { pickFrom } from './entries.ts';
import type { Interpreter } from './interpreter.ts';
import { join } from './join.ts';
import { Data, derive, distinct, optionsOf, PyObject, type Items, type Value } from './values.ts';

/** Longer lists keep this many items, and one value for all the rest. */
export const MAX_ITEMS = 2000;

/** Its values from a place on. */
export function valuesFrom(start: number, { known, rest }: Items): Value[] {
  const values = known.slice(start);
  if (rest !== undefined) values.push(rest);
  return values;
}

export const valuesIn = (items: Items): Value[] => valuesFrom(0, items);

const joinAny = (values: readonly Value[]) => (values.length === 0 ? undefined : join(...values));

/** The same values, in any order and number. */
export function unordered(...all: readonly Items[]): Items {
  const rest = joinAny(all.flatMap(valuesIn));
  return rest === undefined ? { known: [] } : { known: [], rest };
}

export function concat(a: Items, b: Items): Items {
  if (a.rest === undefined && a.known.length + b.known.length <= MAX_ITEMS)
    return { known: [...a.known, ...b.known], rest: b.rest };
  return { known: a.known, rest: joinAny([...valuesFrom(a.known.length, a), ...valuesIn(b)]) };
}

export function joinItems(a: Items, b: Items): Items {
  if (a.known.length === b.known.length && a.rest === undefined && b.rest === undefined)
    return { known: a.known.map((value, index) => join(value, b.known[index]!)) };
  const differs = a.known.findIndex((value, index) => value !== b.known[index]);
  const shared = differs < 0 ? a.known.length : differs;
  return { known: a.known.slice(0, shared), rest: joinAny([...valuesFrom(shared, a), ...valuesFrom(shared, b)]) };
}

export class Slice extends PyObject {
  readonly type = 'slice';
  readonly bounds: readonly [lower: Value, upper: Value, step: Value];

  constructor(bounds: Slice['bounds']) {
    super();
    this.bounds = bounds;
  }

  override parts(): readonly Value[] {
    return this.bounds;
  }

  /** Of something whose elements are all known, unless the bounds are not. */
  of<T>(elements: readonly T[]): T[] | undefined {
    const [lower, upper, step] = this.bounds;
    if (![lower, upper].every((bound) => bound === null || typeof bound === 'number')) return undefined;
    if (step === -1 && lower === null && upper === null) return elements.toReversed();
    if (step !== null && !(typeof step === 'number' && step > 0)) return undefined;
    const part = elements.slice((lower as number | null) ?? 0, (upper as number | null) ?? undefined);
    return part.filter((_, index) => index % (step ?? 1) === 0);
  }
}

/** A list, a tuple or a set. */
export class Sequence extends PyObject {
  readonly type: 'list' | 'tuple' | 'set';
  readonly slot: Slot<Items>;

  constructor(py: Interpreter, type: Sequence['type'], items: Items) {
    super();
    this.type = type;
    const mayRepeat = type === 'set' && items.known.length > 1;
    this.slot = new Slot(py.flow, mayRepeat ? { ...items, known: [...new Set(items.known)] } : items, joinItems);
  }

  override parts(): readonly Value[] {
    const items = this.slot.value;
    return items.rest === undefined ? items.known : valuesIn(items);
  }

  override items(): Items {
    return this.slot.value;
  }

  override truth(): boolean | undefined {
    const { known, rest } = this.slot.value;
    return known.length > 0 || (rest === undefined ? false : undefined);
  }

  extend(more: Items): void {
    this.slot.set(concat(this.slot.value, more));
  }

  override item(py: Interpreter, key: Value): Value {
    const items = this.slot.value;
    const { known, rest } = items;
    pickFrom(items);
    if (key instanceof Slice) {
      const part = rest === undefined ? key.of(known) : undefined;
      return new Sequence(py, this.type, part ? { known: part } : unordered(items));
    }
    const index = this.#indexOf(key);
    if (index !== undefined) return known[index]!;
    py.flow.mayRaise();
    py.dependsOn(key);
    return distinct(join(...valuesIn(items)));
  }

  override setItem(py: Interpreter, key: Value, value: Value): void {
    const items = this.slot.value;
    const index = this.#indexOf(key);
    const added = key instanceof Slice ? py.items(value) : { known: [value] };
    this.slot.set(index === undefined ? unordered(items, added) : { ...items, known: items.known.with(index, value) });
  }

  override deleteItem(_py: Interpreter, key: Value): void {
    const items = this.slot.value;
    const index = this.#indexOf(key);
    this.slot.set(index === undefined ? unordered(items) : { ...items, known: items.known.toSpliced(index, 1) });
  }

  #indexOf(key: Value): number | undefined {
    const { known, rest } = this.slot.value;
    if (typeof key !== 'number' || (key < 0 && rest !== undefined)) return undefined;
    const index = key < 0 ? known.length + key : key;
    return index >= 0 && index < known.length ? index : undefined;
  }
}

export const list = (py: Interpreter, known: readonly Value[], rest?: Value) =>
  new Sequence(py, 'list', { known, rest });
export const tuple = (py: Interpreter, known: readonly Value[]) => new Sequence(py, 'tuple', { known });

/** The values that `fill` adds. Code only gets them all at once, so a handler need not join each part that there was. */
export function collect(py: Interpreter, fill: (add: (value: Value) => void) => void): Items {
  const slot = new Slot<Items>(py.flow, { known: [] }, joinItems);
  fill((value) => slot.set(concat(slot.value, { known: [value] })));
  slot.hasEnded = true;
  return slot.value;
}

export interface Entries {
  /** `sure` is false for a key that only some paths have set. */
  known: ReadonlyMap<Value, { value: Value; sure: boolean }>;
  /** Any number of further entries like this one. */
  rest?: { key: Value; value: Value };
}

const joinRest = (a: Entries['rest'], b: Entries['rest']) =>
  a && b ? { key: join(a.key, b.key), value: join(a.value, b.value) } : (a ?? b);

function joinEntries(a: Entries, b: Entries): Entries {
  const known = new Map<Value, { value: Value; sure: boolean }>();
  for (const [key, x] of a.known) {
    const y = b.known.get(key);
    known.set(key, x === y ? x : { value: y ? join(x.value, y.value) : x.value, sure: !!y && x.sure && y.sure });
  }
  for (const [key, { value }] of b.known) if (!known.has(key)) known.set(key, { value, sure: false });
  return { known, rest: joinRest(a.rest, b.rest) };
}

/** Whether a key equals only itself. Objects that say so, such as an enum's members, are told apart by identity. */
export const isExact = (key: Value): boolean =>
  typeof key === 'string' ? isKnown(key) : !(key instanceof PyObject) || key.isConstant;

/** Constants that also equal a string or a number, as the members of a `StrEnum` do. */
export const ALSO_EQUALS = new WeakMap<PyObject, Value>();

export const comparable = (value: Value): Value =>
  (value instanceof PyObject ? ALSO_EQUALS.get(value) : undefined) ?? value;

const mayMatch = (a: Value, b: Value) =>
  typeof a === 'string' && typeof b === 'string' ? mayEqual(a, b) : a === b || !isExact(a) || !isExact(b);

export class Dict extends PyObject {
  readonly type = 'dict';
  readonly slot: Slot<Entries>;
  /** Makes the value of a missing key, as a `defaultdict` does. */
  factory?: Value;

  constructor(py: Interpreter, entries: Iterable<readonly [Value, Value]> = [], rest?: Entries['rest']) {
    super();
    const known = new Map<Value, { value: Value; sure: boolean }>();
    for (const [key, value] of entries) {
      if (isExact(key)) known.set(key, { value, sure: true });
      else rest = joinRest(rest, { key, value });
    }
    this.slot = new Slot<Entries>(py.flow, { known, rest }, joinEntries);
  }

  override parts(): readonly Value[] {
    const { known, rest } = this.slot.value;
    const parts: Value[] = [];
    for (const [key, { value }] of known) parts.push(key, value);
    if (rest) parts.push(rest.key, rest.value);
    return parts;
  }

  /** The values that the key may have, and whether it surely has one. */
  lookup(key: Value): { values: Value[]; sure: boolean } {
    const { known, rest } = this.slot.value;
    const exact = known.get(this.#ownKey(key));
    if (exact?.sure) return { values: [exact.value], sure: true };
    const found = isExact(key)
      ? exact
        ? [exact]
        : []
      : [...known].filter(([one]) => mayMatch(one, key)).map(([, one]) => one);
    return {
      values: [...found, ...(rest && mayMatch(rest.key, key) ? [rest] : [])].map(({ value }) => value),
      sure: false,
    };
  }

  override item(py: Interpreter, key: Value): Value {
    const { values, sure } = this.lookup(key);
    if (sure) return values[0]!;
    py.dependsOn(key);
    if (this.factory !== undefined) {
      const value = join(...values, py.call(this.factory, {}));
      this.setItem(py, key, value);
      return value;
    }
    py.flow.mayRaise();
    return distinct(join(...values));
  }

  override setItem(py: Interpreter, key: Value, value: Value): void {
    const { known, rest } = this.slot.value;
    py.budget.spend('steps', known.size >> 3);
    if (isExact(key) && known.size < MAX_ITEMS)
      return this.slot.set({ known: new Map(known).set(this.#ownKey(key), { value, sure: true }), rest });
    const changed = [...known].map(
      ([one, entry]) => [one, mayMatch(one, key) ? { ...entry, value: join(entry.value, value) } : entry] as const,
    );
    this.slot.set({ known: new Map(changed), rest: joinRest(rest, { key, value }) });
  }

  override deleteItem(_py: Interpreter, key: Value): void {
    const { known, rest } = this.slot.value;
    const left = [...known].filter(([one]) => comparable(one) !== comparable(key) || !isExact(key));
    this.slot.set({
      known: new Map(left.map(([one, entry]) => [one, mayMatch(one, key) ? { ...entry, sure: false } : entry])),
      rest,
    });
  }

  /** Takes in the entries of a mapping, or of an iterable of pairs. */
  update(py: Interpreter, other: Value): void {
    py.either([other], (one) => {
      if (!(one instanceof Dict)) {
        if (one instanceof Sequence) py.each(one, (pair) => this.setItem(py, py.item(pair, 0), py.item(pair, 1)));
        else if (one !== null) this.setItem(py, derive(one), derive(one));
        return null;
      }
      const { known, rest } = one.slot.value;
      if (rest) this.setItem(py, rest.key, rest.value);
      const own = this.slot.value;
      const merged = new Map(own.known);
      for (const [key, entry] of known) {
        const before = entry.sure ? undefined : merged.get(key);
        merged.set(key, before ? { ...before, value: join(before.value, entry.value) } : entry);
      }
      this.slot.set({ ...own, known: merged });
      return null;
    });
  }

  /** The key that it already has for this one, if the two are equal. */
  #ownKey(key: Value): Value {
    const { known } = this.slot.value;
    if (known.has(key) || !isExact(key)) return key;
    const wanted = comparable(key);
    for (const one of known.keys()) if (comparable(one) === wanted) return one;
    return key;
  }

  /** Something made from each entry, in order. */
  map(make: (key: Value, value: Value) => Value): Items {
    const { known, rest } = this.slot.value;
    const [made, others]: [Value[], Value[]] = [[], []];
    for (const [key, { value, sure }] of known) (sure ? made : others).push(make(key, value));
    if (rest) others.push(make(rest.key, rest.value));
    return { known: made, rest: joinAny(others) };
  }

  override items(): Items {
    return this.map((key) => key);
  }

  override truth(): boolean | undefined {
    const { known, rest } = this.slot.value;
    return [...known.values()].some(({ sure }) => sure) || (known.size === 0 && !rest ? false : undefined);
  }
}

/** What `**mapping` gives. */
export function entriesIn(py: Interpreter, mapping: Value): Entries {
  if (mapping instanceof Dict && !mapping.slot.value.rest) return mapping.slot.value;
  const copy = new Dict(py);
  copy.update(py, mapping);
  copy.slot.hasEnded = true;
  return copy.slot.value;
}

/** Whether it is a list of dicts. */
export const holdsRecords = (value: Value): boolean =>
  optionsOf(value).every(
    (one) =>
      one instanceof Sequence &&
      one
        .parts()
        .flatMap(optionsOf)
        .every((item) => item instanceof Dict),
  );

/** Parsed JSON, YAML or TOML, as Python would hold it. */
export function fromJson(py: Interpreter, json: unknown): Value {
  py.budget.step();
  if (Array.isArray(json))
    return list(
      py,
      json.map((item) => fromJson(py, item)),
    );
  if (typeof json === 'string' || typeof json === 'boolean' || json === null || Number.isSafeInteger(json))
    return json as Value;
  if (typeof json !== 'object' || json instanceof Date) return new Data();
  return new Dict(
    py,
    Object.entries(json).map(([key, value]) => [key, fromJson(py, value)]),
  );
}
