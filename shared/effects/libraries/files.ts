import { posix } from 'node:path';
import { copiedTo } from '../fresh-names.ts';
import { hole, isKnown, ofAttempt, type Taint } from '../holes.ts';
import { isListed } from '../listings.ts';
import { Instance } from '../python/classes.ts';
import { Sequence } from '../python/containers.ts';
import type { Interpreter } from '../python/interpreter.ts';
import { join } from '../python/join.ts';
import { Data, plain, PyObject, taintOf, type Value } from '../python/values.ts';
import { plainRows } from '../rows.ts';
import { isScratch, mayOverlap, type Target } from '../targets.ts';
import { localPath } from '../uris.ts';
import { orUnreadable, Unreadable } from '../task-code.ts';

// How any library reads or changes a file. Each helper takes a path as text, a `pathlib.Path`, a URI, or a file object.

/** A file object, or a buffer in memory. What opening it does was recorded when it was opened. */
export abstract class Stream extends PyObject {
  /** All that reading it gives. */
  abstract content(py: Interpreter): Value;
  abstract write(py: Interpreter, content: Value): void;
}

/** The text of a path, or of an object that stands for one. */
export const pathText = (py: Interpreter, file: Value): string =>
  py.text(file instanceof Instance && file.mayHave(py, '__fspath__') ? plain(file) : file);

export function targetOf(py: Interpreter, file: Value): Target {
  const [text, { workingDirectory }] = [pathText(py, file), py.task];
  // A folder that is not known may be on any storage.
  const isLost = !isKnown(workingDirectory) && !/^(\/|\w+:)/.test(text);
  return localPath(isLost ? `${hole()}/${text}` : text, workingDirectory);
}

/** Notes what went into a file that is already open. */
export function noteContent(py: Interpreter, content: Value): void {
  py.recorder.inFiles |= taintOf(content);
}

export function isWritten({ budget, recorder: { writes } }: Interpreter, target: Target): boolean {
  budget.spend('steps', writes.length);
  return writes.some((write) => mayOverlap(write.target, target));
}

const CONFIG = /(\.(json|ya?ml|toml|ini|cfg|conf|config|properties|env|sql|hql|ddl|j2|jinja2?|tmpl)|\/\.env\.\w+)$/i;

/** Where `Workspace` would have this, unless it is surely somewhere else. */
export function workspacePathOf(py: Interpreter, file: Value): string | undefined {
  const text = pathText(py, file).replace(/^file:/, '');
  if (!isKnown(text) || /^\w+:/.test(text) || !isKnown(py.task.workingDirectory)) return undefined;
  const absolute = posix.resolve(py.task.workingDirectory, text);
  const isInWheel = py.code.wheels.some((wheel) => absolute.startsWith(`${wheel}/`));
  return isInWheel || !/^\/(dbfs|tmp|var|local_disk0|databricks|Volumes|etc|mnt)(\/|$)/.test(absolute)
    ? absolute
    : undefined;
}

/** A file's text if it is configuration or SQL of the owner's, and otherwise unknown data. It records no read. */
export function contentOf(py: Interpreter, file: Value): Value {
  if (file instanceof Stream) return file.content(py);
  const [path, taint] = [workspacePathOf(py, file), py.recorder.inFiles];
  const isConfig = path !== undefined && CONFIG.test(path);
  if ((isConfig || ofAttempt(taint)) && isWritten(py, targetOf(py, file))) return new Data(taintOf(file) | taint);
  const text = isConfig ? orUnreadable(() => py.workspace.file(path)) : undefined;
  if (text === undefined || text instanceof Unreadable) return plain(file);
  py.budget.spend('characters of source', text.length);
  return text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
}

/** Follows `use` for each path that a value may be. A file object of the owner's is given to `method`. */
function forEach(py: Interpreter, file: Value, method: string, use: (file: Value) => Value): Value {
  return py.either([file], (one) => {
    const isFileLike = one instanceof Instance && one.mayHave(py, method) && !one.mayHave(py, '__fspath__');
    if (isFileLike) return py.call(py.attribute(one, method), { moreArgs: new Data() });
    return use(one);
  });
}

/** Reads a file, or each of a list. Gives its text where that is known, and otherwise unknown data. */
export function readFile(py: Interpreter, file: Value): Value {
  return forEach(py, file, 'read', (one) => {
    if (one instanceof Sequence) {
      const contents: Value[] = [];
      py.each(one, (each) => contents.push(readFile(py, each)));
      return plain(join(...contents));
    }
    if (!(one instanceof Stream)) py.recorder.read(targetOf(py, one));
    return contentOf(py, one);
  });
}

export interface FileWrite {
  /** What is written, so that its taint is kept. */
  content?: Value;
  /** As for `open`. It is `w` by default, and one that is unknown may append. */
  mode?: string;
}

/** Writes a whole file, or writes to a file object in the mode that it was opened in. */
export function writeFile(py: Interpreter, file: Value, { content = null, mode = 'w' }: FileWrite = {}): void {
  forEach(py, file, 'write', (one) => {
    noteContent(py, content);
    if (one instanceof Stream) one.write(py, content);
    else if (one !== null && !/^\/dev\/(null|std(out|err))$/.test(pathText(py, one)))
      py.recorder.write(targetOf(py, one), writeIn(mode, taintOf(content)));
    return null;
  });
}

function writeIn(mode: string, taint: Taint) {
  const rows = plainRows(taint);
  if (isKnown(mode) && mode.startsWith('w')) return { operation: 'overwrite', rows } as const;
  if (!isKnown(mode) || mode.includes('a')) return { operation: 'append', rows } as const;
  if (mode.includes('w')) return { operation: 'overwrite', rows } as const;
  return mode.includes('x')
    ? ({ operation: 'create', rows, doubt: 'creates a file, and fails if it is there' } as const)
    : ({ operation: 'update', rows, doubt: 'changes a file in place' } as const);
}

export const appendFile = (py: Interpreter, file: Value, content: Value = null): void =>
  writeFile(py, file, { content, mode: 'a' });

/** Writes a file whose name is new each time into a folder, as a partitioned Parquet writer does. */
export const addToFolder = (py: Interpreter, folder: Value, content: Value = null): void =>
  appendFile(py, `${pathText(py, folder)}/${hole()}`, content);

/** Deletes a file, or a folder with all that is in it. With `mustExist`, it raises if there is none. */
export function deleteFile(py: Interpreter, file: Value, { mustExist = false } = {}): void {
  const { recorder } = py;
  py.either([file], (one) => {
    const target = targetOf(py, one);
    const isFound = () =>
      recorder.branch.hasTested(target, true) || recorder.listings.some(({ folder }) => isListed(target, folder));
    const fails = mustExist && !isScratch(target) && !isFound() && !isWritten(py, target);
    recorder.write(target, { operation: 'delete' });
    if (fails) recorder.raisesInRerun('FileNotFoundError');
    return null;
  });
}

export function makeFolder(py: Interpreter, folder: Value, mayExist: boolean | undefined): null {
  py.recorder.makeFolder(targetOf(py, folder), { mustBeNew: !mayExist });
  return null;
}

/** A destination with no extension may be a folder that keeps its other files, so it never counts as emptied. */
export function copyFile(py: Interpreter, from: Value, to: Value): void {
  const content = readFile(py, from);
  const target = targetOf(py, to);
  const placed = copiedTo(py.recorder, targetOf(py, from), target);
  if (placed !== target) writeFile(py, placed.name, { content });
  else if (/\.\w+$/.test(pathText(py, to))) writeFile(py, to, { content });
  else py.maybe(() => writeFile(py, to, { content }));
}

export function moveFile(py: Interpreter, from: Value, to: Value): void {
  copyFile(py, from, to);
  deleteFile(py, from);
}

/** Whether a file or a folder is there. A branch on it knows which. */
export class Exists extends Data {
  readonly #py: Interpreter;
  readonly #target: Target;
  readonly #isOfOneKind: boolean;
  #isTested = false;

  /** With `isOfOneKind`, as for `isdir`, something else may be there though the answer is no. */
  constructor(py: Interpreter, file: Value, { isOfOneKind = false } = {}) {
    super(taintOf(file));
    this.#isOfOneKind = isOfOneKind;
    this.#py = py;
    this.#target = targetOf(py, file);
    // Passed through `all` or `bool`, say, it may have decided anything.
    const isOwn = py.recorder.branch.hasCleared(this.#target) || isWritten(py, this.#target);
    if (!isOwn) py.task.defer(() => this.#isTested || py.recorder.read(this.#target, { seesCommits: true }));
  }

  override holdsHere(): void {
    this.#py.recorder.assumeExists(this.#target, true);
  }

  override assume(truth: boolean): void {
    this.#isTested = true;
    this.#py.recorder.assumeExists(this.#target, truth, !this.#isOfOneKind);
  }
}
