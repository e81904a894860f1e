import { posix } from 'node:path';
import { memoize } from '../../util/memoize.ts';
import type { Location } from '../effect.ts';
import { isKnown } from '../holes.ts';
import { orUnreadable, Unreadable, type FolderEntry } from '../task-code.ts';
import type { Statement } from './ast.ts';
import { list, valuesIn, type Sequence } from './containers.ts';
import { External } from './external.ts';
import type { Interpreter } from './interpreter.ts';
import { join } from './join.ts';
import { bind } from './names.ts';
import { runPython } from './run.ts';
import { moduleScopeOf, Namespace, type Scope } from './scope.ts';
import { optionsOf, PyObject, type Value } from './values.ts';

/** A module or a package of the owner's. */
export class Module extends PyObject {
  readonly type = 'module';
  readonly name: string;
  readonly scope: Scope;
  /** Where its submodules are, if it is a package. */
  readonly folders: readonly string[];
  idempotent?: Location;

  constructor(py: Interpreter, name: string, file: string | undefined, folders: readonly string[] = []) {
    super();
    this.name = name;
    this.folders = folders;
    const parent = folders.length > 0 ? name : name.split('.').slice(0, -1).join('.');
    this.scope = { names: new Namespace(py.flow), package: parent };
    this.scope.names.set('__name__', name);
    this.scope.names.set('__package__', parent);
    this.scope.names.set('__doc__', null);
    if (file) this.scope.names.set('__file__', file);
  }

  override get isConstant(): boolean {
    return true;
  }

  override truth(): boolean {
    return true;
  }

  override mayHave(_py: Interpreter, name: string): boolean {
    return this.scope.names.get(name) !== undefined;
  }

  override attribute(py: Interpreter, name: string): Value {
    const own = this.scope.names.get(name)?.value;
    if (own !== undefined) return own;
    const { stars = [] } = this.scope;
    const starred = stars.map((module) => py.member(`${module}.${name}`));
    return (
      py.task.modules.submodule(py, this, name) ??
      (stars.length > 0 ? join(...starred) : new External(`${this.name}.${name}`))
    );
  }

  override setAttribute(_py: Interpreter, name: string, value: Value): void {
    this.scope.names.set(name, value);
  }
}

/** Stands in `sys.path` for the runtime and the installed libraries. */
export const SITE_PACKAGES = '/databricks/python/lib/site-packages';

/** Every import of every task searches its folder, which may hold thousands of notebooks. */
const indexOf = memoize((entries: readonly FolderEntry[]) => Map.groupBy(entries, ({ name }) => name), new WeakMap());

const named = (entries: readonly FolderEntry[], wanted: string): FolderEntry[] => indexOf(entries).get(wanted) ?? [];

/** Finds modules as Python does, and follows those that are the owner's. */
export class Modules {
  /** `sys.path`. */
  readonly path: Sequence;
  readonly #loaded: Namespace;

  constructor(py: Interpreter, path: readonly string[]) {
    this.path = list(py, path);
    this.#loaded = new Namespace(py.flow);
  }

  execute(py: Interpreter, node: Statement & { kind: 'import' | 'from' }): void {
    if (node.kind === 'import') {
      for (const { name, as } of node.names) {
        const [top = ''] = name.split('.');
        const module = this.import(py, name);
        bind(py, as ?? top, as ? module : this.import(py, top));
      }
      return;
    }
    const scope = moduleScopeOf(py.frame.scope);
    const parts = scope.package?.split('.') ?? [];
    const base = node.level > 0 ? parts.slice(0, parts.length - node.level + 1) : [];
    const module = this.import(py, [...base, node.module].filter(Boolean).join('.'));
    for (const { name, as } of node.names) {
      if (name === '*') py.either([module], (one) => (importAll(py, one, scope), null));
      else bind(py, as ?? name, py.attribute(module, name));
    }
  }

  /** The module of this dotted name. */
  import(py: Interpreter, name: string): Value {
    const [top = '', ...below] = name.split('.');
    const root = this.#loaded.get(top)?.value ?? this.#findTop(py, top);
    const descend = (parent: Value, part: string) =>
      parent instanceof Module
        ? (this.submodule(py, parent, part) ?? py.member(`${parent.name}.${part}`))
        : py.attribute(parent, part);
    return below.reduce(descend, root);
  }

  submodule(py: Interpreter, parent: Module, name: string): Value | undefined {
    const full = `${parent.name}.${name}`;
    const module = this.#loaded.get(full)?.value ?? this.#search(py, full, parent.folders);
    if (module !== undefined && !parent.scope.names.get(name)) parent.scope.names.set(name, module);
    return module;
  }

  #findTop(py: Interpreter, name: string): Value {
    const folders = valuesIn(this.path.items())
      .flatMap(optionsOf)
      .map((one) => py.text(one));
    const isKnownLibrary = py.libraries.knows(name);
    // A library that is installed hides whatever comes after it.
    const searched =
      isKnownLibrary && folders.includes(SITE_PACKAGES) ? folders.slice(0, folders.indexOf(SITE_PACKAGES)) : folders;
    const inWorkspace = (folder: string) => posix.resolve(py.task.workingDirectory, folder.replace(/^file:/, ''));
    const own = this.#search(
      py,
      name,
      searched.filter((one) => isKnown(one) && one !== SITE_PACKAGES).map(inWorkspace),
      isKnownLibrary,
    );
    if (own !== undefined) return own;
    py.flow.mayRaise();
    return py.member(name);
  }

  #search(py: Interpreter, full: string, folders: readonly string[], isKnownLibrary = false): Value | undefined {
    const name = full.split('.').at(-1)!;
    const portions: string[] = [];
    let unlisted: Unreadable | undefined;
    const entriesOf = (folder: string): readonly FolderEntry[] => {
      const entries = orUnreadable(() => py.workspace.list(folder)) ?? [];
      if (entries instanceof Unreadable) unlisted ??= entries;
      return entries instanceof Unreadable ? [] : entries;
    };
    const has = (folder: string, wanted: string, kind: FolderEntry['kind']) =>
      named(entriesOf(folder), wanted).some((entry) => entry.kind === kind);

    for (const folder of new Set(folders)) {
      const inner = posix.join(folder, name);
      const isFolder = has(folder, name, 'folder');
      const file =
        isFolder && has(inner, '__init__.py', 'file')
          ? `${inner}/__init__.py`
          : has(folder, `${name}.py`, 'file') && `${inner}.py`;
      if (unlisted && !isKnownLibrary) break;
      if (file) return this.#load(py, full, file, file.endsWith('/__init__.py') ? [inner] : []);
      if (isFolder) portions.push(inner);
    }
    // A folder with no `__init__.py` yields to an installed library of its name.
    if (isKnownLibrary) return undefined;
    if (unlisted) return this.#unread(py, full, unlisted);
    return portions.length > 0 ? this.#load(py, full, undefined, portions) : undefined;
  }

  #load(py: Interpreter, name: string, file: string | undefined, folders: readonly string[]): Value {
    const text = file && orUnreadable(() => py.workspace.file(file));
    if (text instanceof Unreadable || (file && text === undefined))
      return this.#unread(py, name, text ?? new Unreadable('it is not there'));
    const module = new Module(py, name, file, folders);
    this.#loaded.set(name, module);
    if (file) module.idempotent = runPython(py, { file, text: text ?? '' }, module.scope);
    return module;
  }

  /** Importing a file of the owner's runs it, so one that cannot be read is unknown even before it is called. */
  #unread(py: Interpreter, name: string, why: Unreadable): Value {
    if (!py.libraries.isHarmless(name))
      py.recorder.unknown(`imports ${name}, which cannot be read, as ${why.message}`, {
        module: name.split('.')[0],
        unopened: why.kind,
      });
    return new External(name);
  }
}

function importAll(py: Interpreter, module: Value, into: Scope): void {
  const stars =
    module instanceof Module
      ? (module.scope.stars ?? [])
      : [module instanceof External ? module.path : py.text(module)];
  into.stars = [...new Set([...(into.stars ?? []), ...stars])];
  if (!(module instanceof Module)) {
    // The library's names replace those that the code had bound.
    for (const [name] of into.names.entries())
      if (py.libraries.lists(`${stars[0]}.${name}`)) into.names.set(name, undefined);
    return;
  }
  const exported = module.scope.names.get('__all__')?.value;
  const names = exported
    ? valuesIn(py.items(exported)).map((one) => py.text(one))
    : module.scope.names
        .entries()
        .map(([name]) => name)
        .filter((name) => !name.startsWith('_'));
  for (const name of names) into.names.set(name, module.attribute(py, name));
}
