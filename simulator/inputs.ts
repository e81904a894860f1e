import { pathOfUri } from './delta/list.ts';
import type { TableKind } from './delta/tables.ts';
import type { Parts } from './parts.ts';
import type { Behaviour, Outcome } from './runs/behaviour.ts';

/** What an attempt found of an input: a table's rows, or the bytes of the files at or below a path. */
export interface InputRead {
  name: string;
  size: number;
}

/**
 * Files and tables that arrive while jobs run. A path is as a cluster mounts it, under /Volumes, /dbfs or /Workspace.
 * A file may also have a cloud URI. Any other name is a table's.
 */
export class Inputs {
  readonly reads: InputRead[] = [];
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** `undefined` deletes. A file that is moved into place keeps the time at which it was written, `ageMs` ago. */
  put(contents: Record<string, string | undefined>, ageMs = 0): void {
    const { files, world } = this.#parts;
    const byPath = Object.entries(contents).map(([name, content]) => [pathOfUri(name), content] as const);
    world.timeline.act(() => files.put(Object.fromEntries(byPath), world.now - ageMs));
  }

  makeFolder(path: string): void {
    this.#parts.files.makeFolder(path);
  }

  /** Its files, under /Volumes, are also those of the cloud URI. */
  addExternalVolume(name: string, location: string): void {
    this.#parts.definitions.externalVolumes.set(name, location);
    this.makeFolder(`/Volumes/${name.replaceAll('.', '/')}`);
  }

  /** A warehouse can then list what lies under it. */
  addExternalLocation(url: string): void {
    this.#parts.definitions.externalLocations.add(url);
  }

  /** Puts a table's count of rows in the catalog, as ANALYZE TABLE does. */
  analyze(name: string): void {
    const { definitions, tables } = this.#parts;
    definitions.statistics.set(name, tables.rows(name).length);
  }

  /** With no rows. A write fills it. */
  createTable(name: string, kind?: TableKind): void {
    const { tables, world } = this.#parts;
    world.timeline.act(() => {
      const table = tables.ensure(name);
      table.commits[0]!.at = world.now;
      table.kind = kind ?? table.kind;
    });
  }

  /** A task that reads these in turn with Spark, fails as Spark does at the first that is missing, and else does `then`. */
  reader(names: readonly string[], then: Outcome = {}): Behaviour {
    return () => {
      for (const name of names) {
        const size = this.#sizeOf(name);
        if (size === undefined) return { error: errorFor(name) };
        this.reads.push({ name, size });
      }
      return then;
    };
  }

  #sizeOf(name: string): number | undefined {
    const { files, tables, definitions } = this.#parts;
    for (const [volume, location] of definitions.externalVolumes) {
      if (name.startsWith(`${location}/`))
        return this.#sizeOf(`/Volumes/${volume.replaceAll('.', '/')}${name.slice(location.length)}`);
    }
    if (name.includes('://')) return this.#sizeOf(pathOfUri(name));
    if (!name.startsWith('/')) return tables.has(name) ? tables.rows(name).length : undefined;
    const file = files.get(name);
    if (file) return Buffer.byteLength(file.content);
    if (!files.isFolder(name)) return undefined;
    const visible = files.namesIn(name).filter((entry) => !/^[_.]/.test(entry));
    return visible.reduce((sum, entry) => sum + this.#sizeOf(`${name}/${entry}`)!, 0);
  }
}

function errorFor(name: string): string {
  if (name.includes('://')) return `[PATH_NOT_FOUND] Path does not exist: ${name}. SQLSTATE: 42K03`;
  if (!name.startsWith('/')) {
    const quoted = name.replace(/[^.]+/g, '`$&`');
    return `[TABLE_OR_VIEW_NOT_FOUND] The table or view ${quoted} cannot be found. Verify the spelling and correctness of the schema and catalog. SQLSTATE: 42P01`;
  }
  const uri = name.startsWith('/Workspace/') ? `file:${name}` : `dbfs:${name.replace(/^\/dbfs/, '')}`;
  return `[PATH_NOT_FOUND] Path does not exist: ${uri}. SQLSTATE: 42K03`;
}
