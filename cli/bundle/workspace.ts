import { basename, dirname, join, posix } from 'node:path';
import { parseNotebookFile } from '../../shared/effects/notebook.ts';
import {
  orUnreadable,
  Unreadable,
  type FolderEntry,
  type Notebook,
  type Workspace,
} from '../../shared/effects/task-code.ts';
import type { RawSettings } from '../../shared/model/runs/run.ts';
import { memoize } from '../../shared/util/memoize.ts';
import type { Checkout } from './checkout.ts';
import type { Layout } from './layout.ts';
import { isJupyter, linesOf, withoutExtension } from './notebooks.ts';
import type { Place } from './setting.ts';
import type { Member, Wheels } from './wheels.ts';

/** Why something cannot be read here, although a stack could read it in the workspace. */
class NotHere extends Unreadable {
  override readonly kind = 'elsewhere';
  override readonly message = 'it is not in this bundle';
}
/** Stands for the workspace's default catalog, which a folder cannot show. */
const DEFAULT_CATALOG = 'default_catalog';

/** The workspace as it would be once the bundle is deployed, as far as its folder shows. */
export class BundleWorkspace implements Workspace {
  readonly #checkout: Checkout;
  readonly #layout: Layout;
  readonly #wheels: Wheels;
  readonly #pipelines: ReadonlyMap<string, RawSettings>;

  constructor(checkout: Checkout, layout: Layout, wheels: Wheels, pipelines: ReadonlyMap<string, RawSettings>) {
    this.#checkout = checkout;
    this.#layout = layout;
    this.#wheels = wheels;
    this.#pipelines = pipelines;
  }

  readonly list = memoize((folder: string): FolderEntry[] | undefined => {
    // Code often puts one folder too many on `sys.path`.
    if (folder === posix.dirname(this.#layout.files))
      return [{ name: posix.basename(this.#layout.files), kind: 'folder' }];
    const found = this.#find(folder);
    if (found instanceof Map) return [...found].map(([name, member]) => this.#entryOf(name, member));
    if (typeof found !== 'string') return undefined;
    return this.#checkout.names(found)?.map((name) => this.#entryOf(name, join(found, name)));
  });

  file(path: string): string | undefined {
    const found = this.#find(path);
    return typeof found === 'string' ? this.#checkout.text(found) : found instanceof Map ? undefined : found?.text;
  }

  notebook(path: string): Notebook | undefined {
    const file = this.#notebookFile(path);
    return file === undefined ? undefined : this.#notebookIn(file);
  }

  query(): never {
    throw new NotHere();
  }

  pipeline(id: string): RawSettings {
    if (!this.#pipelines.has(id)) throw new NotHere();
    return this.#pipelines.get(id)!;
  }

  defaultCatalog(): string {
    return DEFAULT_CATALOG;
  }

  /** Where a line that the reader names is on disk. */
  locate({ file: path, cell, line }: { file: string; cell?: number; line: number }): Place | undefined {
    const file = orUnreadable(() => {
      const found = cell ? this.#notebookFile(path) : this.#find(path);
      return typeof found === 'string' && this.#checkout.text(found) !== undefined ? found : undefined;
    });
    return typeof file === 'string' ? { file, line: cell ? this.#linesOf(file)(cell, line) : line } : undefined;
  }

  readonly #linesOf = memoize((file: string) => linesOf(file, this.#checkout.text(file)!));

  #find(path: string): Member | undefined {
    const [, wheel, inside = ''] = /^(.*?\.whl)(\/.*)?$/s.exec(path) ?? [];
    const found = wheel ? this.#wheels.open(wheel) : this.#layout.onDisk(path);
    if (found === undefined) throw new NotHere();
    const descend = (outer: Member | undefined, name: string) =>
      typeof outer === 'string' ? join(outer, name) : outer instanceof Map ? outer.get(name) : undefined;
    return inside.split('/').filter(Boolean).reduce<Member | undefined>(descend, found);
  }

  readonly #notebookIn = memoize((file: string) => {
    const text = this.#checkout.text(file);
    return text === undefined ? undefined : parseNotebookFile(file, text);
  });

  readonly #namesByStem = memoize((folder: string) =>
    Map.groupBy(this.#checkout.names(folder) ?? [], withoutExtension),
  );

  /** A notebook is named without its extension, and `%run` may be given one all the same. */
  readonly #notebookFile = memoize((path: string): string | undefined => {
    const found = this.#find(path);
    if (typeof found !== 'string') return undefined;
    const byStem = this.#namesByStem(dirname(found));
    const stems = [basename(found), withoutExtension(basename(found))];
    return stems
      .flatMap((stem) => (byStem.get(stem) ?? []).filter((name) => name !== stem))
      .map((name) => join(dirname(found), name))
      .find((file) => this.#notebookIn(file));
  });

  /** What cannot be read is listed as a file, so that the reader asks for it and learns why. */
  #entryOf(name: string, member: Member): FolderEntry {
    if (typeof member !== 'string') return { name, kind: member instanceof Map ? 'folder' : 'file' };
    if (orUnreadable(() => this.#checkout.isFolder(member)) === true) return { name, kind: 'folder' };
    const stem = withoutExtension(name);
    const notebook = stem !== name && (isJupyter(name) || orUnreadable(() => this.#notebookIn(member)));
    return notebook && !(notebook instanceof Unreadable) ? { name: stem, kind: 'notebook' } : { name, kind: 'file' };
  }
}
