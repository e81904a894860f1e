import { another, FOUND, hole, HOLES, isKnown, ofAttempt, taintIn, type Taint } from '../holes.ts';
import { Aliases, type Relation } from './aliases.ts';
import type { Call } from './call.ts';
import type { Interpreter } from './interpreter.ts';
import { join } from './join.ts';

/** What the reader knows of a Python value. A string may have holes, a number is an int, and `null` is None. */
export type Value = string | number | boolean | null | PyObject;

const NONE: readonly Value[] = [];
const ALL_COLUMNS = new Set(['loc', 'iloc', 'at', 'iat', 'values', 'T']);
const NOTHING: ReadonlySet<PyObject> = new Set();
let made = 0;

/** The `serial` of the next object. */
export const nextSerial = (): number => made;

/** What iterating gives: these in order, and then any number of values like `rest`. */
export interface Items {
  known: readonly Value[];
  rest?: Value;
}

/**
 * Any other value. By default its members are those that the libraries list under its `type`, and a member that they
 * do not list is unknown. Whatever code can change in it must be kept in a `Slot`.
 */
export abstract class PyObject {
  /** Such as `list` or `pathlib.Path`. */
  abstract readonly type: string;
  /** Its own. `taintOf` adds that of its parts. */
  taint: Taint = 0;
  /** Rises with each object that is made. */
  readonly serial = made++;
  #text?: string;

  // Getters, since each field of a class with many subclasses slows the making of every value.

  /** It equals no other value, as with a class or an enum's member. */
  get isConstant(): boolean {
    return false;
  }

  /** Whether code that is handed it may call it, if it can be called at all. */
  get isCallback(): boolean {
    return true;
  }

  /** A rerun may get its items in another order, as it may the rows of a query. */
  get isUnordered(): boolean {
    return false;
  }

  /** The values inside it. */
  parts(): readonly Value[] {
    return NONE;
  }

  attribute(py: Interpreter, name: string): Value {
    return py.member(py.libraries.pathOf(this.type, name), this);
  }

  /** Whether to look for this attribute here, when some value of unknown shape may be this one. */
  mayHave(py: Interpreter, name: string): boolean {
    return py.libraries.lists(py.libraries.pathOf(this.type, name));
  }

  setAttribute(py: Interpreter, _name: string, value: Value): void {
    py.escape(value);
  }

  call?(call: Call): Value;

  item(py: Interpreter, key: Value): Value {
    py.flow.mayRaise();
    return derive(this, key);
  }

  setItem(py: Interpreter, _key: Value, _value: Value): void {
    py.recorder.unknown(`assigns to an item of ${this.type}`);
  }

  deleteItem(py: Interpreter, key: Value): void {
    this.setItem(py, key, null);
  }

  items(_py: Interpreter): Items {
    return { known: [], rest: derive(this) };
  }

  /** `undefined` where it may be either. */
  truth(): boolean | undefined {
    return undefined;
  }

  /** Told which way a branch on it has gone. */
  assume?(truth: boolean): void;

  /** Told that it is true in this branch, as a part of an `and`. The other branch knows nothing of it. */
  holdsHere?(): void;

  /** `str()` of it. */
  text(_py: Interpreter): string {
    const taint = taintOf(this);
    return this.#text && taintIn(this.#text) === taint ? this.#text : (this.#text = hole(taint));
  }

  /** A binary operator or a comparison, with `other` on the right unless `reflected`. Unary ones have no `other`. */
  operate?(py: Interpreter, operator: string, other: Value | undefined, reflected: boolean): Value | undefined;

  /** A `with` statement, which runs `body` once. */
  enter(_py: Interpreter, body: (value: Value) => void): void {
    body(this);
  }

  /** What a loop's next pass can tell of it, where that is not in its parts. */
  traits?(): readonly unknown[];

  /** Another like it, where it stands for an unknown value that could be recognised in two places. */
  distinct?(): PyObject;

  /** One value that stands for both, where that loses little. Without it, the two are kept as alternatives. */
  merge?(other: PyObject): PyObject | undefined;
}

/**
 * A value of unknown shape that was computed or read, and that has no effects of its own: a row, a parsed reply, a
 * pandas frame. It remembers any object that went into it, since that may come out again.
 */
export class Data extends PyObject {
  readonly type: string = 'object';
  holds: ReadonlySet<PyObject>;
  /** By `.name` or `[key]`, so that one unknown value is recognised when it is asked for twice. */
  #fields?: Map<string, Value>;
  /** Set where this is an attribute, and so perhaps a method. */
  member?: { owner: Data; name: string };
  #aliases?: Aliases;
  /** The lists and dicts that it may be, where they were too many to keep apart. */
  #containers: ReadonlySet<PyObject> = NOTHING;

  constructor(taint: Taint = 0, holds: readonly PyObject[] | ReadonlySet<PyObject> = NOTHING) {
    super();
    this.taint = taint;
    this.holds = 'size' in holds ? holds : holds.length === 0 ? NOTHING : new Set(holds);
  }

  override parts(): readonly Value[] {
    if (!this.#fields && this.holds.size === 0) return NONE;
    const parts: Value[] = [];
    if (this.#fields) for (const field of this.#fields.values()) parts.push(field);
    for (const held of this.holds) parts.push(held);
    return parts;
  }

  /** Takes in values that may come out of any part of it. Only ever growing, it needs no slot. */
  absorb(...values: Value[]): void {
    const { taint, holds } = derive(...values);
    this.#put(taint);
    if (holds.size > 0 && !holds.isSubsetOf(this.holds)) this.holds = this.holds.union(holds);
    this.member?.owner.absorb(...values);
    this.#aliases?.passOn({ taint });
  }

  /** Ties it to these values, so that a change to it is a change to them, and the reverse. */
  aliasing(values: readonly Value[], relation: Relation = 'same'): this {
    const inner = (container: PyObject) => allOptionsOf(container.parts());
    for (const one of values) {
      if (one instanceof Data) this.#linked().add(one.#linked(), relation);
      const containers = one instanceof Data ? one.#containers : isMutable(one) ? new Set([one]) : NOTHING;
      if (containers.size === 0) continue;
      if (relation === 'same' || relation === 'copy') this.#containers = this.#containers.union(containers);
      else this.aliasing([...containers].flatMap(inner));
    }
    return this;
  }

  /** Another value that may be this one. What has been put under one key stays under that key. */
  another(): Data {
    const copy = new Data(this.taint, objectsIn([this])).aliasing([this]);
    for (const [key, field] of this.#fields ?? []) copy.#put(taintOf(field), key);
    return copy;
  }

  /** As a record: plain data for each text key that has been used, and under a hole, for any other. */
  entries(): [string, Value][] {
    return [
      [hole(), new Data(this.taint, this.holds)],
      ...[...(this.#fields ?? [])].map(([key, value]): [string, Value] => [
        /^\[(\D.*)\]$/s.exec(key)?.[1] ?? hole(),
        plain(value),
      ]),
    ];
  }

  #linked(): Aliases {
    return (this.#aliases ??= new Aliases((taint, key) => this.#put(taint, key)));
  }

  #put(taint: Taint, key?: string): void {
    const field = key === undefined ? undefined : this.#fields?.get(key);
    if ((taint & ~(field === undefined ? this.taint : taintOf(field))) === 0) return;
    if (key !== undefined) {
      const value = this.#field(key);
      if (value instanceof Data) value.#put(taint);
      else this.#fields!.set(key, join(value, new Data(taint)));
      return;
    }
    this.taint |= taint;
    for (const one of this.#fields?.values() ?? NONE) if (one instanceof Data) one.#put(taint);
  }

  override items(_py: Interpreter): Items {
    return { known: [], rest: this.#part() };
  }

  override attribute(py: Interpreter, name: string): Value {
    py.flow.mayRaise();
    const field = this.#field(`.${name}`);
    if (field instanceof Data) {
      field.member ??= { owner: this, name };
      // A pandas frame has each column as an attribute too, and all of them behind these.
      field.#put(taintOf(ALL_COLUMNS.has(name) ? this : (this.#fields!.get(`[${name}]`) ?? null)));
    }
    const path = py.libraries.pathOf('*', name);
    const own = py.libraries.lists(path) ? py.member(path, this) : field;
    if (this.holds.size === 0) return own;
    const held = [...this.holds].filter((one) => one.mayHave(py, name));
    return held.length === 0 ? own : py.either([own, ...held], (one) => (one === own ? own : py.attribute(one, name)));
  }

  override setAttribute(py: Interpreter, name: string, value: Value): void {
    this.#store(py, `.${name}`, value);
  }

  override call(call: Call): Value {
    const { py } = call;
    const { owner, name = '' } = this.member ?? {};
    if (owner && /^(append|extend|insert|add|update|setdefault|put|push|set)/.test(name)) {
      owner.#noteChange(py, taintOfAll(call.values) & ~owner.taint);
      owner.absorb(...call.values);
      for (const one of owner.#containers)
        if (one.mayHave(py, name)) py.maybe(() => py.call(py.method(one, name), call));
    }
    const result = py.compute(call, owner ?? this);
    if (truthOf(call.keywords.get('inplace') ?? false) !== false) owner?.absorb(plain(...call.values));
    const relation = relationOf(name, call.args);
    if (owner && relation) result.aliasing([owner], relation);
    const functions = owner ? [] : [...this.holds].filter((one) => one.call && one.isCallback);
    return py.either([result, ...functions], (one) => (one === result ? result : py.call(one, call)));
  }

  override item(py: Interpreter, key: Value): Value {
    py.flow.mayRaise();
    if (isPlainKey(key)) {
      // A key that is not known may be any that has been set.
      if (typeof key === 'string' && !isKnown(key)) this.#put(taintOf(this), `[${key}]`);
      return this.#field(`[${key}]`);
    }
    // The key may be a mask that picks a frame's rows.
    py.dependsOn(key);
    return this.#part(key);
  }

  override setItem(py: Interpreter, key: Value, value: Value): void {
    if (isPlainKey(key)) this.#store(py, `[${key}]`, value);
    else this.absorb(key, value);
    for (const one of this.#containers) py.maybe(() => py.setItem(one, key, value));
  }

  #part(key: Value = null): Data {
    // A list of columns picks a copy.
    return key instanceof PyObject && key.type === 'list'
      ? derive(this, key)
      : derive(this, key).aliasing([this], 'part');
  }

  #field(key: string): Value {
    this.#fields ??= new Map();
    if (!this.#fields.has(key)) {
      const field = new Data(this.taint, this.holds);
      // A change to an attribute reaches its owner through `member`.
      this.#fields.set(key, key.startsWith('.') ? field : field.aliasing([this], { key }));
    }
    return this.#fields.get(key)!;
  }

  #store(py: Interpreter, key: string, value: Value): void {
    py.flow.mayRaise();
    const [before, taint] = [this.#field(key), taintOf(value)];
    this.#noteChange(py, taint & ~taintOf(before));
    this.#fields!.set(key, join(before, value));
    this.#aliases?.passOn({ taint, key });
    for (const held of this.holds) if (key.startsWith('.')) py.maybe(() => held.setAttribute(py, key.slice(1), value));
  }

  #noteChange(py: Interpreter, added: Taint): void {
    if (added) for (const loop of py.outlines) loop.noteChange(this);
  }
}

const isMutable = (value: Value): value is PyObject => value instanceof PyObject && MUTABLE.has(value.type);

/** How what a method gives is related to its owner, if it shares objects with it. */
function relationOf(method: string, [key = null]: readonly Value[]): Relation | undefined {
  if (method === 'get' || method === 'setdefault') return isPlainKey(key) ? { key: `[${key}]` } : 'part';
  return method === 'values' || method === 'items' ? 'part' : method === 'copy' ? 'copy' : undefined;
}

const isPlainKey = (key: Value): key is string | number =>
  typeof key === 'number' || (typeof key === 'string' && ofAttempt(taintIn(key)) === 0);

/** One of several values. The interpreter follows each, so most code never sees one. */
export class OneOf extends PyObject {
  readonly type = 'object';
  readonly options: readonly Value[];

  constructor(options: readonly Value[]) {
    super();
    this.options = options;
  }

  override parts(): readonly Value[] {
    return this.options;
  }
}

export const optionsOf = (value: Value): readonly Value[] => (value instanceof OneOf ? value.options : [value]);

export function allOptionsOf(values: readonly Value[]): Value[] {
  const options: Value[] = [];
  for (const value of values)
    if (value instanceof OneOf) for (const option of value.options) options.push(option);
    else options.push(value);
  return options;
}

export const taintOf = (...values: readonly Value[]): Taint => taintOfAll(values);

function taintOfAll(values: readonly Value[]): Taint {
  let taint = 0;
  let seen: Set<PyObject> | undefined;
  let pending: (readonly Value[])[] | undefined;
  for (let some: readonly Value[] | undefined = values; some; some = pending?.pop())
    for (const value of some)
      if (typeof value === 'string') taint |= taintIn(value);
      else if (typeof value === 'object' && value !== null && !seen?.has(value)) {
        taint |= value.taint;
        const parts = value.parts();
        if (parts.length === 0) continue;
        // Most values are flat, and only one that is nested can lead back to itself.
        if (some !== values) (seen ??= new Set()).add(value);
        (pending ??= []).push(parts);
      }
  return taint;
}

const MUTABLE = new Set(['list', 'set', 'dict']);
const CONTAINERS = new Set(['object', 'tuple', ...MUTABLE]);

const mayHoldObjects = (one: Value): one is PyObject =>
  one instanceof PyObject && !(one instanceof Data && one.parts().length === 0);

/** The objects among these values and inside their containers, which can do more than hold data. */
export function objectsIn(values: readonly Value[]): PyObject[] {
  const objects: PyObject[] = [];
  if (!values.some(mayHoldObjects)) return objects;
  const seen = new Set<PyObject>();
  const add = (some: readonly Value[]) => {
    for (const one of some) if (mayHoldObjects(one)) seen.add(one);
  };
  add(values);
  for (const value of seen)
    if (CONTAINERS.has(value.type)) add(value.parts());
    else if (!(value instanceof Data)) objects.push(value);
  return objects;
}

/** An unknown value that is made from these. */
export const derive = (...values: readonly Value[]): Data => new Data(taintOfAll(values), objectsIn(values));

/** As `derive`, for a number, a string or plain data, out of which no object can come. */
export const plain = (...values: readonly Value[]): Data => new Data(taintOfAll(values));

/** As `plain`, for what a query, a service or a listing gives. */
export const found = (...values: readonly Value[]): Data => new Data(taintOfAll(values) | FOUND);

/** Another value like this one, which is not to be taken for the same unknown value. */
export function distinct(value: Value): Value {
  if (typeof value === 'string') return isKnown(value) ? value : value.replace(HOLES, another);
  if (value instanceof OneOf) return join(...value.options.map(distinct));
  if (value instanceof PyObject && value.distinct) return value.distinct();
  return value?.constructor === Data ? (value as Data).another() : value;
}

export function truthOf(value: Value): boolean | undefined {
  if (value instanceof OneOf) {
    const [first, ...others] = value.options.map(truthOf);
    return others.every((truth) => truth === first) ? first : undefined;
  }
  if (value instanceof PyObject) return value.truth();
  return typeof value === 'string' && !isKnown(value) && !value.replace(HOLES, '') ? undefined : Boolean(value);
}

/** Whether a condition may come from something that the task has found out, or from a flag that one branch has set. */
export function mayBeAnswer(value: Value): boolean {
  const truths = new Set(optionsOf(value).map(truthOf));
  const isFlag = (truths.has(true) && truths.has(false)) || (value instanceof PyObject && value.type === 'list');
  return isFlag || (taintOf(value) & FOUND) !== 0;
}

export const isUnordered = (value: Value | undefined): boolean => value instanceof PyObject && value.isUnordered;
