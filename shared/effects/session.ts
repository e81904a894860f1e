import { Slot, type Flow, type Join } from './flow.ts';
import { generalise, hole, HOLES, mayEqual, type Taint } from './holes.ts';
import type { Budget } from './limits.ts';
import type { Recorder } from './recorder.ts';
import type { Site } from './sites.ts';
import { joinRows, type Rows } from './rows.ts';
import { table, type Target } from './targets.ts';
import type { TaskCode, Workspace } from './task-code.ts';

/** What the readers of Python and of SQL share while they follow one task. */
export interface Context {
  code: TaskCode;
  workspace: Workspace;
  budget: Budget;
  flow: Flow;
  recorder: Recorder;
  session: Session;
  /** Follows a SQL function's body in Python, and gives its result's taint. Absent where only SQL is read. */
  callPython?: (parameters: readonly string[], body: string, at: Site) => Taint;
}

/** Values by name. One that only some paths have set is joined with `unset`. */
export class Settings<T> {
  readonly #slot: Slot<ReadonlyMap<string, T>>;

  constructor(flow: Flow, initial: Readonly<Record<string, T>>, join: Join<T>, unset: (value: T) => T) {
    this.#slot = new Slot<ReadonlyMap<string, T>>(flow, new Map(Object.entries(initial)), (a, b) => {
      const joined = (x: T | undefined, y: T | undefined) =>
        x === undefined || y === undefined ? unset((x ?? y)!) : x === y ? x : join(x, y);
      return new Map([...a.keys(), ...b.keys()].map((name) => [name, joined(a.get(name), b.get(name))]));
    });
  }

  get all(): ReadonlyMap<string, T> {
    return this.#slot.value;
  }

  get(name: string): T | undefined {
    return this.#slot.value.get(name);
  }

  set(name: string, value: T | undefined): void {
    const next = new Map(this.#slot.value);
    if (value === undefined) next.delete(name);
    else next.set(name, value);
    this.#slot.set(next);
  }
}

interface Stored {
  delta: boolean;
  location?: string;
  /** It stands for a table of another system. */
  isForeign?: boolean;
}

const either = (a: string, b: string) => generalise([a, b]);
const texts = (flow: Flow, initial: Readonly<Record<string, string>> = {}) =>
  new Settings(flow, initial, either, (value) => either(value, hole()));

/** The state of a Spark session and its notebook. A child notebook has widgets of its own. */
export class Session {
  /** `catalog` and `schema`, once the code or the task's settings have chosen them. */
  readonly current: Settings<string>;
  /** Temporary views, by name in lower case. What they read is recorded when they are defined. */
  readonly views: Settings<Rows>;
  /** SQL session variables, as text, by name in lower case. */
  readonly variables: Settings<string>;
  /** The functions that the task has registered, by name in lower case, with what their results are made from. */
  readonly functions: Settings<Taint>;
  /** Those that it has made with CREATE FUNCTION. Each records what a call does, and gives the result's taint. */
  readonly routines: Settings<() => Taint>;
  /** The views that it has made to last, by their tables' names. What they read is recorded when they are defined. */
  readonly permanentViews: Settings<Rows>;
  /** The tables that it has created in another format than Delta, or at a location. */
  readonly storage: Settings<Stored>;
  /** The columns that it has declared for a table, in order and with commas between. */
  readonly columns: Settings<string>;
  /** Those of them that the table numbers itself, in the same form. */
  readonly generated: Settings<string>;
  readonly conf: Settings<string>;
  readonly environment: Settings<string>;
  widgets: Settings<string>;
  /** The run's own, which outlast their widgets. */
  #parameters: Readonly<Record<string, string>>;
  readonly #flow: Flow;

  constructor(flow: Flow, { catalog, schema, sparkConf, environment, parameters }: TaskCode) {
    this.#flow = flow;
    this.#parameters = parameters;
    this.current = texts(flow, { ...(catalog && { catalog }), ...(schema && { schema }) });
    this.views = new Settings<Rows>(flow, {}, joinRows, (rows) => ({ ...rows, satisfies: [] }));
    this.variables = texts(flow);
    this.functions = new Settings<Taint>(
      flow,
      {},
      (a, b) => a | b,
      (taint) => taint,
    );
    this.routines = new Settings<() => Taint>(
      flow,
      {},
      (a, b) => () => a() | b(),
      (call) => call,
    );
    this.permanentViews = new Settings<Rows>(flow, {}, joinRows, (rows) => ({ ...rows, satisfies: [] }));
    this.storage = new Settings<Stored>(
      flow,
      {},
      (a, b) => ({
        delta: a.delta && b.delta,
        isForeign: a.isForeign || b.isForeign,
        location: a.location && b.location ? either(a.location, b.location) : (a.location ?? b.location),
      }),
      (storage) => storage,
    );
    this.columns = new Settings(flow, {}, either, (names) => names);
    this.generated = new Settings(flow, {}, either, (names) => names);
    this.conf = texts(flow, sparkConf);
    this.environment = texts(flow, environment);
    this.widgets = new Settings(flow, parameters, either, (value) => value);
  }

  /** The table that a name of one to three parts means now. */
  table(parts: readonly string[], delta = true): Target {
    // A hole at the start may hold a catalog and a schema.
    if (parts[0]?.search(HOLES) === 0) return table(parts, delta);
    const [catalog, schema] = [this.current.get('catalog'), this.current.get('schema')];
    const missing = [catalog, schema ?? (catalog && 'default')].slice(0, Math.max(0, 3 - parts.length));
    return table([...missing.filter((part) => part !== undefined), ...parts], delta);
  }

  /** Forgets a widget's default. One whose name is not known may be any. */
  removeWidget(name: string): void {
    for (const one of this.widgets.all.keys())
      if (mayEqual(one, name) && !Object.hasOwn(this.#parameters, one)) this.widgets.set(one, undefined);
  }

  withWidgets(parameters: Readonly<Record<string, string>>, run: () => void): void {
    const before = [this.widgets, this.#parameters] as const;
    this.#parameters = parameters;
    this.widgets = new Settings(this.#flow, parameters, either, (value) => value);
    run();
    [this.widgets, this.#parameters] = before;
  }
}
