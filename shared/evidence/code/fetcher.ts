import { posix } from 'node:path';
import pMap from 'p-map';
import type { CodeApi, CodeObject } from '../../databricks/code.ts';
import type { Checkout } from '../../databricks/git/api.ts';
import { parseNotebookFile, parseSourceNotebook } from '../../effects/notebook.ts';
import { Unreadable, type FolderEntry, type Notebook } from '../../effects/task-code.ts';
import { digest } from '../../util/digest.ts';
import { Forbidden, ReadFailed, Unavailable } from '../../util/errors.ts';
import { MAX_FETCHED_MIB, MIB } from './limits.ts';
import { inCheckout } from './places.ts';
import { decode, openWheel } from './wheel.ts';

export type ResourceType =
  'list' | 'file' | 'notebook' | 'wheel' | 'query' | 'pipeline' | 'cluster' | 'policy' | 'catalog' | 'view' | 'table';

/** One thing that the reader has asked for: its kind, a space, and its path, id or name. */
export type Resource = `${ResourceType} ${string}`;

export interface Found<T = unknown> {
  value: T;
  digest: string;
  /** 0 for what cannot change, and absent if it is not known. */
  modifiedAt?: number;
}

/** A permission or a token would make it readable. */
export class Refused extends Unreadable {}

/** `undefined` if there is no such thing. */
export type Answer = Found | undefined | Unreadable;

export function partsOf(resource: Resource): [ResourceType, string] {
  const space = resource.indexOf(' ');
  return [resource.slice(0, space) as ResourceType, resource.slice(space + 1)];
}

/** As a message names it. */
export const nameOf = (resource: Resource): string => resource.replace(/^(file|notebook|wheel) /, '');

/** An export and a source file differ in their blank cells and white space. */
export const digestOfNotebook = ({ language, cells }: Notebook): string =>
  digest(language, cells.map((cell) => cell.replace(/\r\n?/g, '\n').trim()).filter(Boolean));

const CONCURRENCY = 8;
const NOTEBOOK_EXTENSIONS = ['', '.py', '.sql', '.scala', '.r', '.R', '.ipynb'];

const found = (value: unknown, modifiedAt: number | undefined): Found => ({ value, digest: digest(value), modifiedAt });

const listing = (entries: readonly FolderEntry[]): Found => ({
  value: entries,
  digest: digest(entries.map(({ name, kind }) => `${kind} ${name}`).sort()),
  modifiedAt: 0,
});

/** Fetches what one decision's readings ask for, each thing once, as it is today. */
export class Fetcher {
  readonly answers = new Map<Resource, Answer>();
  readonly #code: CodeApi;
  readonly #fetches = new Map<Resource, Promise<void>>();
  #bytes = 0;
  #outage?: Unavailable;

  constructor(code: CodeApi) {
    this.#code = code;
  }

  /** It throws only for an outage, after which nothing more is tried. */
  async fetch(resources: Iterable<Resource>): Promise<void> {
    const once = (resource: Resource) => {
      if (!this.#fetches.has(resource)) this.#fetches.set(resource, this.#answer(resource));
      return this.#fetches.get(resource);
    };
    await pMap(resources, once, { concurrency: CONCURRENCY });
  }

  /** What its folder's listing says of a path, if that has been fetched and has it. */
  listed(path: string): CodeObject | undefined {
    return this.#siblingsOf(path)?.find(({ name }) => name === posix.basename(path));
  }

  #siblingsOf(path: string): CodeObject[] | undefined {
    const siblings = this.answers.get(`list ${posix.dirname(path)}`);
    return siblings instanceof Unreadable ? undefined : (siblings?.value as CodeObject[] | undefined);
  }

  async #answer(resource: Resource): Promise<void> {
    if (this.#outage) throw this.#outage;
    try {
      this.answers.set(resource, await this.#get(...partsOf(resource)));
    } catch (error) {
      if (error instanceof Unavailable) throw (this.#outage = error);
      if (!(error instanceof ReadFailed || error instanceof Unreadable)) throw error;
      this.answers.set(resource, new (error instanceof Forbidden ? Refused : Unreadable)(phraseOf(error)));
    }
  }

  async #get(kind: ResourceType, name: string): Promise<Found | undefined> {
    const code = this.#code;
    switch (kind) {
      case 'list':
        return this.#list(name);
      case 'notebook':
        return this.#notebook(name);
      case 'file': {
        const file = await this.#download(name, 'file');
        return file && found(decode(file.bytes), file.modifiedAt);
      }
      case 'wheel': {
        const file = await this.#download(name, 'file');
        if (!file) throw new Unreadable('its wheel is no longer there');
        const wheel = openWheel(file.bytes);
        this.#spend(wheel.size);
        return { value: wheel, digest: wheel.digest, modifiedAt: file.modifiedAt };
      }
      case 'query': {
        const saved = await code.query(name);
        return saved && found(saved.query, saved.modifiedAt);
      }
      case 'pipeline': {
        const saved = await code.pipeline(name);
        return saved && found(saved.spec, saved.modifiedAt);
      }
      case 'cluster':
      case 'policy': {
        const settings = await code.computeSettings(kind, name);
        return settings && found(settings, 0);
      }
      case 'table': {
        const table = await code.table(name);
        return table && found(table, 0);
      }
      case 'catalog':
      case 'view': {
        const value = await (kind === 'view' ? code.viewSources(name) : code.defaultCatalog());
        if (value === undefined) throw new Unreadable('Unity Catalog does not show it');
        return found(value, 0);
      }
    }
  }

  async #list(folder: string): Promise<Found | undefined> {
    const git = inCheckout(folder);
    if (!git) {
      const objects = await this.#code.list(folder);
      return objects && listing(objects);
    }
    const entries = await this.#code.git.list(git.checkout, git.path);
    return (
      entries &&
      listing(
        entries.flatMap(({ name, kind }): FolderEntry[] => {
          // A link may stand for either, and neither can be read.
          if (kind === 'link') return (['file', 'folder'] as const).map((either) => ({ name, kind: either }));
          return [name.endsWith('.ipynb') ? { name: name.replace(/\.ipynb$/, ''), kind: 'notebook' } : { name, kind }];
        }),
      )
    );
  }

  async #notebook(path: string): Promise<Found | undefined> {
    const git = inCheckout(path);
    if (git) return this.#notebookInGit(git.checkout, git.path);
    const file = await this.#download(path, 'notebook');
    if (!file) return undefined;
    const notebook = parseSourceNotebook(decode(file.bytes), file.language === 'r' ? 'r' : undefined);
    if (!notebook) throw new Unreadable('it is not in the source format');
    return { value: notebook, digest: digestOfNotebook(notebook), modifiedAt: file.modifiedAt };
  }

  /** A task names it without the extension that it has in a repository. */
  async #notebookInGit(checkout: Checkout, path: string): Promise<Found | undefined> {
    const notebooks: Notebook[] = [];
    for (const name of NOTEBOOK_EXTENSIONS.map((extension) => path + extension)) {
      const bytes = await this.#code.git.read(checkout, name);
      this.#spend(bytes?.length ?? 0);
      const notebook = bytes && parseNotebookFile(name, decode(bytes));
      if (notebook) notebooks.push(notebook);
    }
    if (notebooks.length > 1) throw new Unreadable('two notebooks have its name');
    return notebooks[0] && { value: notebooks[0], digest: digestOfNotebook(notebooks[0]), modifiedAt: 0 };
  }

  async #download(path: string, kind: 'file' | 'notebook') {
    this.#spend(0);
    const git = inCheckout(path);
    const bytes = git && (await this.#code.git.read(git.checkout, git.path));
    const file = git ? bytes && { bytes, modifiedAt: 0, language: undefined } : await this.#fromDatabricks(path, kind);
    this.#spend(file?.bytes.length ?? 0);
    return file;
  }

  #fromDatabricks(path: string, kind: 'file' | 'notebook') {
    if (!this.#siblingsOf(path)) return this.#code.download(path, kind);
    const listed = this.listed(path);
    return listed?.kind === kind ? this.#code.download(path, kind, listed) : undefined;
  }

  #spend(bytes: number): void {
    if ((this.#bytes += bytes) > MAX_FETCHED_MIB * MIB)
      throw new Unreadable(`the run's code is over the limit of ${MAX_FETCHED_MIB} MiB`);
  }
}

/** Databricks' client words its errors as sentences, and all else as phrases. */
function phraseOf(error: Error): string {
  const reason = error instanceof ReadFailed ? error.reason : undefined;
  if (reason === undefined) return error.message;
  return `${error instanceof Forbidden ? 'access was refused' : 'it could not be fetched'} (${reason})`;
}
