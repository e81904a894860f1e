import { posix } from 'node:path';
import pMap from 'p-map';
import type { Entry } from '../../databricks/storage.ts';
import { WILDCARD, type Input } from '../../model/input.ts';
import { digest } from '../../util/digest.ts';
import { ReadFailed } from '../../util/errors.ts';
import type { Contents } from './contents.ts';
import { finishedName, isMarkerName, isTemporaryName, unfinishedAmong } from './unfinished.ts';

const CONCURRENCY = 4;

const DELTA_LOG = '_delta_log';

/** One store's files. Both reads give nothing for a path that is not there. */
export interface FileSystem {
  status(path: string): Promise<Entry | undefined>;
  list(folder: string): Promise<Entry[] | undefined>;
  maxListings: number;
}

/** Nothing if the path is not there, or holds nothing to read yet. */
export async function readFiles(system: FileSystem, path: string, form: Input['form']): Promise<Contents | undefined> {
  const walker = new Walker(system);
  const files = await (form === 'glob'
    ? walker.matching(path)
    : walker.named(form === 'delta' ? posix.join(path, DELTA_LOG) : path));
  if (files.every(({ isTemporary }) => isTemporary)) return undefined;
  // Spark may call a missing Delta table a missing path.
  const log = posix.join(path, DELTA_LOG, '/');
  if (!form && files.some((file) => file.path.startsWith(log))) return readFiles(system, path, 'delta');
  const contents = {
    version: digest(files.map((file) => `${file.path} ${file.size} ${file.modifiedAt}`).sort()),
    // A temporary file that is growing shows that more is to come.
    modifiedAt: files.reduce((newest, { modifiedAt = 0 }) => Math.max(newest, modifiedAt), 0),
    firstWrittenAt: files.reduce((oldest, { modifiedAt }) => Math.min(oldest, modifiedAt || Infinity), Infinity),
  };
  // A Delta commit is whole once it has its name, whatever lies beside it. It comes after the files that it adds.
  if (form === 'delta')
    return (await walker.hasFileBy(path, contents.modifiedAt)) ? contents : { ...contents, flaw: 'empty' };
  const [detail] = walker.unfinished.sort();
  if (detail) return { ...contents, flaw: 'unfinished', detail };
  // A file, like a table, is often created and then filled.
  const isDelivered = files.some(({ name, size, isTemporary }) => isMarkerName(name) || (!isTemporary && size !== 0));
  return isDelivered ? contents : { ...contents, flaw: 'empty' };
}

type File = Entry & { path: string; isTemporary: boolean };

/** Finds the files at or below a path. */
class Walker {
  readonly #system: FileSystem;
  #listings = 0;
  /** The signs of an unfinished write that it has met. */
  readonly unfinished: string[] = [];

  constructor(system: FileSystem) {
    this.#system = system;
  }

  /** Whatever it is called: a task may wait for `_SUCCESS` itself. */
  async named(path: string): Promise<File[]> {
    const entry = await this.#system.status(path);
    return entry ? this.#below(path, entry, false) : [];
  }

  matching(glob: string): Promise<File[]> {
    const parts = glob.split('/');
    const first = parts.findIndex((part) => WILDCARD.test(part));
    return this.#match(parts.slice(0, first).join('/') || '/', parts.slice(first));
  }

  /** Whether a file below the folder had been written by then. It stops at the first. */
  async hasFileBy(folder: string, time: number): Promise<boolean> {
    const entries = (await this.#list(folder)).filter(({ name }) => !isTemporaryName(name));
    if (entries.some(({ isFolder, modifiedAt = 0 }) => !isFolder && modifiedAt <= time)) return true;
    for (const { name, isFolder } of entries)
      if (isFolder && (await this.hasFileBy(posix.join(folder, name), time))) return true;
    return false;
  }

  async #match(folder: string, [pattern = '', ...rest]: string[]): Promise<File[]> {
    // A name with a wildcard character in it also stands for itself.
    const matches = ({ name }: Entry) => name === pattern || posix.matchesGlob(name, pattern);
    const entries = await this.#list(folder);
    // It may be a match on its way, as `b.csv.part` is for `*.csv`.
    const willMatch = (entry: Entry) => matches({ ...entry, name: finishedName(entry.name) });
    const mayBringMatch = (entry: Entry) => willMatch(entry) || entry.name.startsWith('_');
    if (!isTemporaryName(pattern)) this.#noteUnfinished(folder, unfinishedAmong(entries).filter(mayBringMatch));
    return this.#each(entries, async (entry) => {
      const path = posix.join(folder, entry.name);
      if (rest.length > 0) return entry.isFolder && matches(entry) ? this.#match(path, rest) : [];
      if (matches(entry)) return this.#below(path, entry, isTemporaryName(entry.name) && !isTemporaryName(pattern));
      return !entry.isFolder && willMatch(entry) ? this.#below(path, entry, true) : [];
    });
  }

  async #below(path: string, entry: Entry, isTemporary: boolean): Promise<File[]> {
    if (!entry.isFolder) return [{ ...entry, path, isTemporary }];
    const entries = await this.#list(path);
    // A hidden folder, such as a checkpoint, is no part of the input.
    if (!isTemporary) this.#noteUnfinished(path, unfinishedAmong(entries));
    return this.#each(entries, (inner) =>
      this.#below(posix.join(path, inner.name), inner, isTemporary || isTemporaryName(inner.name)),
    );
  }

  #noteUnfinished(folder: string, entries: Entry[]): void {
    for (const { name } of entries) this.unfinished.push(posix.join(folder, name));
  }

  async #each(entries: Entry[], read: (entry: Entry) => Promise<File[]>): Promise<File[]> {
    return (await pMap(entries, read, { concurrency: CONCURRENCY })).flat();
  }

  async #list(folder: string): Promise<Entry[]> {
    const { maxListings } = this.#system;
    if (++this.#listings > maxListings) throw new ReadFailed(`it has more than ${maxListings} folders`);
    return (await this.#system.list(folder)) ?? [];
  }
}
