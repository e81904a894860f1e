import { CLOCK, generalise, isKnown, PLACE } from '../holes.ts';
import type { Libraries, Model } from '../libraries/library.ts';
import type { Context } from '../session.ts';
import type { FunctionDefinition } from './ast.ts';
import { Call, type Arguments } from './call.ts';
import { Instance, type PyClass } from './classes.ts';
import { Dict, holdsRecords, joinItems, Sequence, valuesIn } from './containers.ts';
import { handOver } from './entries.ts';
import { External, Native } from './external.ts';
import { Generator } from './functions.ts';
import type { Modules } from './imports.ts';
import { join, MAX_OPTIONS, widen } from './join.ts';
import { each, repeat } from './loops.ts';
import { equal, operate, textItem } from './operators.ts';
import type { Outlines } from './outlines.ts';
import { Namespace, type Frame, type Scope } from './scope.ts';
import {
  allOptionsOf,
  Data,
  derive,
  mayBeAnswer,
  objectsIn,
  OneOf,
  PyObject,
  taintOf,
  truthOf,
  type Items,
  type Value,
} from './values.ts';

const CONTAINERS = new Set(['list', 'tuple', 'set', 'dict']);

/** A subclass may find its attributes in its own way. */
const isPlainContainer = (value: Value): value is Sequence | Dict =>
  value?.constructor === Sequence || value?.constructor === Dict;
const isChoice = (value: Value) => value instanceof OneOf;
const isIteratorFor = (model: Model, value: Value) =>
  value instanceof Generator && (value.isExpression || model.takesAny);

/** What a library's model can ask of the task as a whole. */
export interface Task {
  modules: Modules;
  /** `dbutils.notebook.run`, which gives what the notebook exits with. */
  runNotebook(path: string, parameters: Readonly<Record<string, string>>): Value;
  /** `%run`. */
  include(path: string, scope: Scope): void;
  /** Follows something once the running notebook or script has ended. */
  defer(run: () => void): void;
  /** Ends the running notebook or script. */
  exit(value: Value): void;
  /** The folder that relative paths start from. */
  workingDirectory: string;
  /** The notebook whose cells are running. */
  notebookPath?: string;
}

/**
 * Follows Python code on abstract values, and never runs it. These are Python's operations on any value: each follows
 * every alternative of a value that has several.
 */
export class Interpreter implements Context {
  readonly code;
  readonly workspace;
  readonly budget;
  readonly flow;
  readonly recorder;
  readonly session;
  readonly libraries: Libraries;
  readonly task: Task;
  callPython: Context['callPython'];
  frame!: Frame;
  /** The owner's functions that are running, outermost first. */
  readonly calls: { callee: Value; definition: FunctionDefinition; names: Namespace; otherPaths: number }[] = [];
  /** What the code has assigned to members of libraries, by path. */
  readonly patches: Namespace;
  readonly initialising = new Set<PyClass>();
  /** Of each loop of unknown length that is running. */
  readonly outlines: Outlines[] = [];
  readonly #escaping = new Set<Value>();

  constructor(context: Context, libraries: Libraries, task: Task) {
    this.code = context.code;
    this.workspace = context.workspace;
    this.budget = context.budget;
    this.flow = context.flow;
    this.recorder = context.recorder;
    this.session = context.session;
    this.libraries = libraries;
    this.task = task;
    this.patches = new Namespace(context.flow);
  }

  /** Follows `use` for each alternative of these values, and joins the results. */
  either(values: readonly Value[], use: (value: Value) => Value): Value {
    const options = values.length === 1 && !(values[0] instanceof OneOf) ? values : allOptionsOf(values);
    if (options.length === 1) return use(options[0]!);
    return join(...this.flow.fork(options.map((option) => () => use(option))));
  }

  /** Follows something that may or may not happen. */
  maybe(run: () => void): void {
    this.flow.fork([run, () => {}]);
  }

  /** Follows one branch or both. */
  branch<T>(test: Value, ifTrue: () => T, ifFalse: () => T): T[] {
    const truth = truthOf(test);
    if (truth !== undefined) return [truth ? ifTrue() : ifFalse()];
    const taint = taintOf(test);
    // Records that carry an audit timestamp are there or not whatever the time.
    this.recorder.dependsOn(taint & CLOCK && holdsRecords(test) ? taint & ~CLOCK : taint);
    // Whether a list is still empty can tell a loop's first pass from the others.
    if (test instanceof Sequence) this.recorder.dependsOn(PLACE);
    const { metadata } = this.recorder;
    const isAnswer = metadata.hasMade && mayBeAnswer(test);
    const taking = (taken: boolean, run: () => T) => () => {
      if (isAnswer) metadata.noteChoice();
      if (test instanceof PyObject) test.assume?.(taken);
      return run();
    };
    return this.flow.fork([taking(true, ifTrue), taking(false, ifFalse)]);
  }

  /** Tells each loop of unknown length that is running. */
  noteRead(value: Value): void {
    for (const loop of this.outlines) if (loop.isWatching) loop.noteRead(value);
  }

  dependsOn(...values: readonly Value[]): void {
    this.recorder.dependsOn(taintOf(...values));
  }

  call(callee: Value, given: Arguments): Value {
    const call = given instanceof Call ? given : new Call(this, given);
    if (!this.flow.alive) return new Data();
    this.noteRead(callee);
    if (callee instanceof PyObject && callee.call) return this.budget.nested(() => callee.call!(call));
    return this.budget.nested(() =>
      this.either(this.#usable(callee), (one) =>
        one instanceof PyObject && one.call ? one.call(call) : derive(one, ...call.values),
      ),
    );
  }

  /** Calls a library's model. One that gives anything but a constant or a container may have raised. */
  apply(model: Model, call: Call): Value {
    for (const value of call.values) if (isIteratorFor(model, value)) return this.#applyToItems(model, call);
    if (!model.takesAny && call.values.some(isChoice)) return this.#applyToEach(model, call);
    // A library can take an object out of a list, as `reduce` does.
    if (this.outlines.some(({ isWatching }) => isWatching))
      for (const one of objectsIn(call.values)) this.noteRead(one);
    handOver(call);
    const result = model(call);
    if (result instanceof PyObject && !CONTAINERS.has(result.type)) this.flow.mayRaise();
    return result;
  }

  /** A library that is given an iterator goes through it. */
  #applyToItems(model: Model, call: Call): Value {
    return this.apply(
      model,
      call.map((value) => (isIteratorFor(model, value) ? new Sequence(this, 'list', this.items(value)) : value)),
    );
  }

  /** Follows each alternative of the first argument that has several. */
  #applyToEach(model: Model, call: Call): Value {
    const split = call.values.filter(isChoice);
    const [first] = split;
    const ways = split.reduce((product, { options }) => product * options.length, 1);
    return this.either([ways > MAX_OPTIONS ? widen([first!]) : first!], (option) =>
      this.apply(
        model,
        call.map((value) => (value === first ? option : value)),
      ),
    );
  }

  /** A call that has no effect of its own. It may call any function that it is given, with anything that it is given. */
  compute(call: Call, self: Value = null): Data {
    const values = call.values.map((value) =>
      value instanceof Generator ? join(...valuesIn(this.items(value))) : value,
    );
    const result = derive(...values, self);
    this.flow.mayRaise();
    for (const value of values)
      if (value instanceof PyObject && !(value instanceof Data)) result.absorb(this.escape(value, result));
    return result;
  }

  /** Hands a value to code that may call it, or a function inside it, any number of times. Gives what they return. */
  escape(value: Value, argument: Value = new Data()): Value {
    const results: Value[] = [];
    for (const one of value instanceof PyObject && !(value instanceof Data) ? objectsIn([value]) : []) {
      const isFunction =
        one instanceof Instance
          ? one.of.mayHave(this, '__call__')
          : one.call && one.isCallback && !(one instanceof External && one.path.endsWith(')'));
      if (!isFunction || this.#escaping.has(one)) continue;
      this.#escaping.add(one);
      repeat(this, () => this.maybe(() => results.push(this.call(one, { moreArgs: argument }))));
      this.#escaping.delete(one);
    }
    return results.length > 0 ? join(...results) : null;
  }

  /** What a library's dotted path means. */
  member(path: string, self?: Value): Value {
    return this.patches.get(path)
      ? this.patches.lookup(path, () => this.#listed(path, self))!
      : this.#listed(path, self);
  }

  #listed(path: string, self?: Value): Value {
    const entry = this.libraries.entryOf(path);
    if (typeof entry === 'string') return this.member(entry, self);
    return entry && typeof entry === 'object' ? entry.get(this, self) : new External(path, { self });
  }

  native(model: Model): Value {
    return new Native((call) => this.apply(model, call));
  }

  attribute(value: Value, name: string): Value {
    if (value instanceof PyObject && !(value instanceof OneOf)) return value.attribute(this, name);
    return this.either(this.#usable(value), (one) =>
      one instanceof PyObject
        ? one.attribute(this, name)
        : typeof one === 'string' && this.libraries.lists(this.libraries.pathOf('str', name))
          ? this.member(this.libraries.pathOf('str', name), one)
          : derive(one).attribute(this, name),
    );
  }

  /**
   * An attribute that is called at once, and so goes nowhere else. A method that is kept has its owner's taint, and to
   * work that out for each `append` would go through all of a growing list.
   */
  method(value: Value, name: string): Value {
    if (!isPlainContainer(value)) return this.attribute(value, name);
    const path = this.libraries.pathOf(value.type, name);
    const model = this.libraries.entryOf(path);
    if (typeof model !== 'function' || this.patches.get(path)) return this.attribute(value, name);
    return new Native((call) => this.apply(model, call.of(value, path)));
  }

  setAttribute(target: Value, name: string, value: Value): void {
    if (!isKnown(name)) return this.recorder.unknown('sets an attribute whose name cannot be worked out');
    this.either(this.#usable(target), (one) => (one instanceof PyObject && one.setAttribute(this, name, value), null));
  }

  item(value: Value, key: Value): Value {
    if (value instanceof PyObject && !(value instanceof OneOf || key instanceof OneOf)) return value.item(this, key);
    return this.either(this.#usable(value), (one) =>
      this.either([key], (index) => (one instanceof PyObject ? one.item(this, index) : textItem(this, one, index))),
    );
  }

  setItem(target: Value, key: Value, value: Value | undefined): void {
    this.either(this.#usable(target), (one) =>
      this.either([key], (index) => {
        if (!(one instanceof PyObject)) return null;
        if (value === undefined) one.deleteItem(this, index);
        else one.setItem(this, index, value);
        return null;
      }),
    );
  }

  items(value: Value): Items {
    const of = (one: Value): Items => {
      if (one instanceof PyObject) return one.items(this);
      return typeof one === 'string' && isKnown(one) && one.length <= MAX_OPTIONS
        ? { known: Array.from(one) }
        : { known: [], rest: derive(one) };
    };
    const options = allOptionsOf(this.#usable(value));
    const all = options.length === 1 ? [of(options[0]!)] : this.flow.fork(options.map((one) => () => of(one)));
    return all.length > 0 ? all.reduce(joinItems) : { known: [] };
  }

  /** Follows `body` for each element. */
  each(iterable: Value, body: (element: Value) => void): void {
    each(this, iterable, body);
  }

  /** `str()` of it. */
  text(value: Value): string {
    if (value instanceof OneOf) return generalise(value.options.map((one) => this.text(one)));
    if (value instanceof PyObject) return value.text(this);
    return value === null ? 'None' : typeof value === 'boolean' ? (value ? 'True' : 'False') : String(value);
  }

  operate(operator: string, left: Value, right: Value): Value {
    return operate(this, operator, left, right);
  }

  /** `undefined` where they may or may not be. */
  equal(a: Value, b: Value): boolean | undefined {
    return equal(a, b);
  }

  /** Runs `body` in another frame. */
  within(frame: Frame, body: () => void, vouched = false): void {
    const before = this.frame;
    this.frame = frame;
    this.recorder.at({ source: frame.source, vouched: vouched || this.recorder.site.vouched }, body);
    this.frame = before;
  }

  /** A callback that comes back to the present frame, from whichever it is called in. */
  inThisFrame(body: (value: Value) => void): (value: Value) => void {
    const [{ frame }, { site }] = [this, this.recorder];
    return (value) => this.within(frame, () => this.recorder.at(site, () => body(value)));
  }

  /** Runs `cleanup` however `body` ends. */
  withCleanup(body: () => void, cleanup: () => void): void {
    const { finalizers } = this.frame;
    finalizers.push(cleanup);
    const run = () => {
      body();
      finalizers.pop();
    };
    this.flow.attempt(run, cleanup, () => {
      cleanup();
      this.flow.mayRaise();
      this.flow.alive = false;
    });
  }

  /** The alternatives other than None, which would raise. */
  #usable(value: Value): readonly Value[] {
    if (value !== null && !(value instanceof OneOf && value.options.includes(null))) return [value];
    this.flow.mayRaise();
    return value === null ? [value] : value.options.filter((one) => one !== null);
  }
}
