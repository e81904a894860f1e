import { posix } from 'node:path';
import { runCell } from './cells.ts';
import type { Location } from './effect.ts';
import type { Junction } from './flow.ts';
import { isKnown } from './holes.ts';
import { KNOWN_LIBRARIES } from './libraries/all.ts';
import { Libraries } from './libraries/library.ts';
import { Module, Modules, SITE_PACKAGES } from './python/imports.ts';
import { Interpreter, type Task } from './python/interpreter.ts';
import { join } from './python/join.ts';
import { runPython } from './python/run.ts';
import { callSqlFunction } from './python/sql-functions.ts';
import type { Scope } from './python/scope.ts';
import { Data, type Value } from './python/values.ts';
import type { Context } from './session.ts';
import { runSqlScript } from './sql/run.ts';
import { orUnreadable, Unreadable, type Entry, type Notebook } from './task-code.ts';
import { entryPointOf } from './wheel.ts';

/** A task from its entry point to its exit, with the notebooks that it runs. */
export class Process implements Task {
  readonly #py: Interpreter;
  modules!: Modules;
  workingDirectory = '/databricks/driver';
  /** The notebook whose cells are running, from which `%run` and child notebooks are found. */
  notebookPath?: string;
  idempotent?: Location;
  #exit!: { junction: Junction; values: Value[]; deferred: (() => void)[] };

  constructor(context: Context) {
    this.#py = new Interpreter(context, new Libraries(KNOWN_LIBRARIES, context.code.harmlessModules), this);
    this.#py.callPython = (...definition) => callSqlFunction(this.#py, ...definition);
  }

  run(): void {
    const { entry } = this.#py.code;
    this.#start(entry.kind === 'wheel' ? undefined : entry.path, (main) => this.#runEntry(entry, main));
  }

  defer(run: () => void): void {
    this.#exit.deferred.push(run);
  }

  exit(value: Value): void {
    const { flow } = this.#py;
    if (!flow.alive) return;
    // It is an exception, which `except` and `finally` see.
    flow.mayRaise();
    this.#exit.values.push(value);
    this.#exit.junction.arrive();
  }

  runNotebook(path: string, parameters: Readonly<Record<string, string>>): Value {
    const absolute = this.#resolve(path);
    let result: Value = null;
    this.#py.session.withWidgets(
      parameters,
      () => (result = this.#start(absolute, (main) => this.include(absolute, main))),
    );
    return result;
  }

  /** `%run`: the notebook's cells share the caller's variables. */
  include(path: string, scope: Scope): void {
    const absolute = this.#resolve(path);
    const notebook = this.#need('runs a notebook', absolute, (one) => this.#py.workspace.notebook(one));
    if (notebook) this.#runCells(absolute, notebook, scope, false);
  }

  /** Runs something in a Python process of its own, and gives what that exits with. */
  #start(path: string | undefined, run: (main: Scope) => void): Value {
    const py = this.#py;
    const { root, wheels } = py.code;
    const outer = { modules: this.modules, workingDirectory: this.workingDirectory };
    const outerExit = this.#exit;
    if (path) this.workingDirectory = posix.dirname(path);
    const own = path ? [this.workingDirectory, ...(root ? [root] : [])] : [];
    // Which comes first varies, and the owner's file is the safer guess for a name that both have.
    this.modules = new Modules(py, [...own, ...wheels, SITE_PACKAGES]);
    const exit = (this.#exit = { junction: py.flow.junction(), values: [] as Value[], deferred: [] as (() => void)[] });
    const { scope } = new Module(py, '__main__', path);
    const frame = { scope, source: py.recorder.site.source, finalizers: [] };
    py.budget.nested(() => py.within(frame, () => run(scope)));
    if (py.flow.alive) exit.values.push(new Data());
    exit.junction.close();
    for (const deferred of exit.deferred) py.within(frame, deferred);
    if (!py.flow.alive) {
      py.flow.alive = true;
      py.recorder.unknown('seems never to finish, so part of it was not read');
    }
    Object.assign(this, outer);
    this.#exit = outerExit;
    return join(...exit.values);
  }

  #runEntry(entry: Entry, main: Scope): void {
    const py = this.#py;
    const file = (path: string) => this.#need('has a file', path, (one) => py.workspace.file(one));
    if (entry.kind === 'notebook') {
      const notebook = entry.notebook ?? this.#need('has a notebook', entry.path, (one) => py.workspace.notebook(one));
      if (notebook) this.#runCells(entry.path, notebook, main, true);
    } else if (entry.kind === 'wheel') {
      const { module, attributes } = entryPointOf(py.workspace, py.code.wheels, entry);
      const loaded = this.modules.import(py, module);
      this.idempotent = loaded instanceof Module ? loaded.idempotent : undefined;
      py.call(
        attributes.reduce((value, name) => py.attribute(value, name), loaded),
        {},
      );
    } else {
      const text = (entry.kind === 'sql' ? entry.text : undefined) ?? file(entry.path);
      const source = text === undefined ? undefined : { file: entry.path, text };
      if (source) this.idempotent = entry.kind === 'sql' ? runSqlScript(py, source) : runPython(py, source, main);
    }
  }

  #runCells(path: string, { language, cells }: Notebook, scope: Scope, isEntry: boolean): void {
    const { flow, recorder, budget } = this.#py;
    const outer = this.notebookPath;
    this.notebookPath = path;
    for (const [index, text] of cells.entries()) {
      if (!flow.alive) break;
      const source = { file: path, cell: index + 1, text };
      const site = { source, line: 1, ...(isEntry && { reachedFrom: index + 1 }) };
      const said = budget.nested(() => recorder.at(site, () => runCell(this.#py, source, language, scope)));
      if (isEntry) this.idempotent ??= said;
    }
    this.notebookPath = outer;
  }

  #resolve(path: string): string {
    return posix.resolve(this.notebookPath ? posix.dirname(this.notebookPath) : this.workingDirectory, path);
  }

  /** Code that the task runs. Without it, the task is unknown from here. */
  #need<T>(what: string, path: string, read: (path: string) => T | undefined): T | undefined {
    const found = isKnown(path) ? orUnreadable(() => read(path)) : new Unreadable('its path cannot be worked out');
    if (found !== undefined && !(found instanceof Unreadable)) return found;
    const { message, kind } = found instanceof Unreadable ? found : new Unreadable('it is not there');
    this.#py.recorder.unknown(`${what} that cannot be read, as ${message}`, { unopened: kind });
    return undefined;
  }
}
