import type { HarmlessModules } from '../task-code.ts';
import { CLOCK, FOUND, RANDOM } from '../holes.ts';
import type { Call } from '../python/call.ts';
import { External } from '../python/external.ts';
import type { Interpreter } from '../python/interpreter.ts';
import { plain, taintOf, type PyObject, type Value } from '../python/values.ts';

/**
 * What a call does: it tells the recorder of its effects, and gives its result. Where an argument has alternatives, it
 * is called once for each, unless it `takesAny`.
 */
export type Model = ((call: Call) => Value) & { takesAny?: true };

/** An attribute that is a value, such as `sys.argv`. */
export interface Property {
  get: (py: Interpreter, self?: Value) => Value;
}

/**
 * What is known of some modules, by dotted path.
 *
 * - `os.{remove,unlink}` lists both.
 * - `numpy.*` is anything below `numpy` that is not listed itself.
 * - `pandas.read_*` is any such name that is not listed itself. The star follows a name's first word.
 * - `requests.Session().get` is a method of an object that `instance('requests.Session')` made.
 * - `pathlib.Path.exists` is a method of a `PyObject` whose `type` is `pathlib.Path`.
 * - `*.to_csv` is that method of any value of unknown shape, which is how a pandas frame is seen.
 * - A string is another path that this one means, with all that is below it.
 * - `UNKNOWN` takes a path out from under a `.*`.
 */
export type Library = Readonly<Record<string, Model | Property | string | typeof UNKNOWN>>;
export const UNKNOWN = null;

function expand(pattern: string): string[] {
  const close = pattern.indexOf('}');
  if (close < 0) return [pattern];
  const open = pattern.lastIndexOf('{', close);
  const [before, after] = [pattern.slice(0, open), pattern.slice(close + 1)];
  return pattern
    .slice(open + 1, close)
    .split(',')
    .flatMap((one) => expand(before + one.trim() + after));
}

export interface Table {
  entries: ReadonlyMap<string, Library[string]>;
  /** The top-level modules under which anything is listed. */
  modules: ReadonlySet<string>;
}

export function tableOf(libraries: readonly Library[]): Table {
  const [entries, modules] = [new Map<string, Library[string]>(), new Set<string>()];
  for (const [pattern, entry] of libraries.flatMap((one) => Object.entries(one)))
    for (const path of expand(pattern)) {
      entries.set(path, entry);
      if (path.includes('.')) modules.add(path.slice(0, path.indexOf('.')));
    }
  return { entries, modules };
}

/** The known libraries, and the modules that the owner has called harmless. */
export class Libraries {
  readonly #table: ReadonlyMap<string, Library[string]>;
  readonly #harmless: HarmlessModules;
  readonly #modules: ReadonlySet<string>;
  readonly #paths = new Map<string, Map<string, string>>();
  /** What each path that is not in the table is listed as, by the start of its name. */
  readonly #patterns = new Map<string, string>();
  readonly #nearest = new Map<string, Library[string]>();

  constructor({ entries, modules }: Table, harmlessModules: HarmlessModules) {
    this.#table = entries;
    this.#modules = modules;
    this.#harmless = harmlessModules;
  }

  /** The path of a member. It is the same string each time, since a new one would be hashed again for every lookup. */
  pathOf(owner: string, name: string): string {
    let members = this.#paths.get(owner);
    if (!members) this.#paths.set(owner, (members = new Map()));
    let path = members.get(name);
    if (path === undefined) members.set(name, (path = `${owner}.${name}`));
    return path;
  }

  /** Whether this very path is listed. */
  lists(path: string): boolean {
    return this.entryOf(path) !== undefined;
  }

  /** Whether anything is listed under this top-level module. */
  knows(module: string): boolean {
    return this.#modules.has(module);
  }

  entryOf(path: string): Library[string] | undefined {
    const entry = this.#table.get(path);
    if (entry !== undefined) return entry;
    let pattern = this.#patterns.get(path);
    if (pattern === undefined) this.#patterns.set(path, (pattern = path.replace(/(\.[a-z]+_)\w*$/, '$1*')));
    return this.#table.get(pattern);
  }

  isHarmless(path: string): boolean {
    for (let end = path.length; end > 0; end = path.lastIndexOf('.', end - 1))
      if (this.#harmless.includes(path.slice(0, end))) return true;
    return false;
  }

  /** What is listed wins over the owner's word, so `harmlessModules: [requests]` hides no POST. */
  modelOf(path: string): Model | undefined {
    let entry = this.#nearest.get(path);
    if (entry === undefined) this.#nearest.set(path, (entry = this.#nearestEntryOf(path)));
    return typeof entry === 'function' ? entry : this.isHarmless(path) ? harmless : undefined;
  }

  /** Its own, or that of the closest `.*` above it. */
  #nearestEntryOf(path: string): Library[string] {
    let entry = this.entryOf(path);
    for (let end = path.length; entry === undefined && (end = path.lastIndexOf('.', end - 1)) > 0;)
      entry = this.#table.get(`${path.slice(0, end)}.*`);
    return entry ?? UNKNOWN;
  }
}

export const takingAny = (model: (call: Call) => Value): Model => Object.assign(model, { takesAny: true } as const);

/** Has no effect. It may call a function that it is given, and its result may hold any argument. */
export const pure = takingAny((call) => call.py.compute(call, call.self));

/** Has no effect, calls nothing, and gives plain data: `len`, `print`, `json.dumps`. */
export const inert = takingAny((call) => plain(...call.values, call.self ?? null));

/** As `pure`, with a result that has this taint as well. */
export const tainted = (taint: number): Model =>
  takingAny((call) => {
    const result = call.py.compute(call, call.self);
    result.taint |= taint;
    return result;
  });

/** The owner's word is about effects. What such a call returns may still be the time, or a new id. */
const harmless = tainted(CLOCK | RANDOM);

/** Asks a service for something, and changes nothing there. */
export const fetches = takingAny((call) => {
  call.py.dependsOn(...call.values, call.self ?? null);
  return tainted(FOUND)(call);
});

/** Has an effect that no Delta history shows, and that a rerun would have again. */
export const outside = (does: string, more?: { removes?: true }): Model =>
  takingAny((call) => {
    call.py.recorder.outside(does, more);
    return call.py.compute(call);
  });

/** Changes something other than a table or a file, in a way that is the same when done twice with the same values. */
export const repeatable = (does: string): Model =>
  takingAny((call) => {
    const { recorder } = call.py;
    if (taintOf(call.arg(0) ?? null) & (CLOCK | RANDOM)) recorder.outside(`${does} under a name that is made afresh`);
    else recorder.repeatable(does);
    return call.py.compute(call);
  });

/** Makes an object whose methods are listed under `${path}()`. They find this call in `madeBy(call)`. */
export const instance = (path: string): Model =>
  takingAny((call) => {
    for (const value of call.values) call.py.escape(value);
    return new External(`${path}()`, { made: call });
  });

export const madeBy = ({ self }: Call): Call | undefined => (self instanceof External ? self.made : undefined);

export const property = (get: Property['get']): Property => ({ get });

/** Lists the methods of a `PyObject` whose `type` is `path`. */
export const methods = <T extends PyObject | string>(
  path: string,
  models: Readonly<Record<string, (self: T, call: Call) => Value>>,
): Library =>
  Object.fromEntries(
    Object.entries(models).map(([name, model]) => [`${path}.${name}`, (call: Call) => model(call.self as T, call)]),
  );
