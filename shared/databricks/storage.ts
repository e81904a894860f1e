import { posix } from 'node:path';
import * as z from 'zod';
import type { Input } from '../model/input.ts';
import type { Clock } from '../util/clock.ts';
import { ignoring, NotFound, ReadFailed } from '../util/errors.ts';
import { filesPath } from './code.ts';
import type { Http } from './http.ts';
import { quoted } from './messages.ts';
import { eachPage } from './paging.ts';
import { externalLocations, externalVolumes } from './volumes.ts';
import { count, flag, listOf, maybe, text } from './wire.ts';

// The calls that say whether a file, folder or table is there. None needs compute. Each gives `undefined` where
// Databricks says that there is no such thing, and throws where it does not say.

export type FileStore = Extract<Input['store'], 'volume' | 'dbfs' | 'workspace'>;

export interface Entry {
  name: string;
  isFolder: boolean;
  size?: number;
  modifiedAt?: number;
}

/** What Unity Catalog says of a table. A write need move none of it. */
export interface CatalogEntry {
  /** When it was created, or its definition last changed. */
  modifiedAt: number;
  createdAt?: number;
  hasHistory: boolean;
  /** As its statistics last counted them. Only ANALYZE and predictive optimization collect any. */
  rows?: number;
}

/** At 1,000 entries to a page. */
const MAX_PAGES = 50;

const workspaceEntry = z
  .object({ path: z.string(), object_type: text, size: count, modified_at: count })
  .transform(({ path, object_type: type, size, modified_at: modifiedAt }): Entry => {
    return { name: posix.basename(path), isFolder: type === 'DIRECTORY' || type === 'REPO', size, modifiedAt };
  });

const dbfsEntry = z
  .object({ path: z.string(), is_dir: flag, file_size: count, modification_time: count })
  .transform(({ path, is_dir: isFolder = false, file_size: size, modification_time: modifiedAt }): Entry => {
    return { name: posix.basename(path), isFolder, size, modifiedAt };
  });

const volumeEntry = z
  .object({ name: z.string(), is_directory: flag, file_size: count, last_modified: count })
  .transform(({ name, is_directory: isFolder = false, file_size: size, last_modified: modifiedAt }): Entry => {
    return { name, isFolder, size, modifiedAt };
  });

const volumePage = z.object({ contents: listOf(volumeEntry), next_page_token: text });
const table = z
  .object({
    table_type: text,
    data_source_format: text,
    created_at: count,
    updated_at: count,
    properties: maybe(z.object({ 'spark.sql.statistics.numRows': text })),
  })
  .transform((found): CatalogEntry => ({
    modifiedAt: Math.max(found.created_at ?? 0, found.updated_at ?? 0),
    createdAt: found.created_at,
    hasHistory: !found.table_type?.endsWith('VIEW') && (found.data_source_format ?? 'DELTA') === 'DELTA',
    rows: Number(found.properties?.['spark.sql.statistics.numRows']) || undefined,
  }));

export function storageApi(http: Http, clock: Clock) {
  const get = <T>(endpoint: string, path: string, schema: z.ZodType<T>, wasMissing?: boolean) =>
    http
      .read(quoted(path), { path: `/api/2.0/${endpoint}`, query: { path }, wasMissing }, schema)
      .catch(ignoring(NotFound));

  async function listVolume(folder: string): Promise<Entry[]> {
    const pages: Entry[][] = [];
    for await (const page of eachPage(http, quoted(folder), { path: filesPath('directories', folder) }, volumePage)) {
      if (pages.push(page.contents) === MAX_PAGES && page.next_page_token)
        throw new ReadFailed(`${quoted(folder)} has too many entries to list`);
    }
    return pages.flat();
  }

  /** One page of the folder answers for a file and a folder alike, and in one call whether or not it is there. */
  async function statusInVolume(path: string, wasMissing?: boolean): Promise<Entry | undefined> {
    const [folder, name] = [posix.dirname(path), posix.basename(path)];
    // A volume is in no folder that can be listed. Whether it is there shows when it is listed itself.
    if (path.split('/').length === 5) return { name, isFolder: true };
    const page = await http.read(quoted(folder), { path: filesPath('directories', folder), wasMissing }, volumePage);
    const listed = page.contents.find((entry) => entry.name === name);
    if (listed || !page.next_page_token) return listed;
    const file = await http.head(quoted(path), filesPath('files', path)).catch(ignoring(NotFound));
    if (file) return { name, isFolder: false, ...file };
    await http.head(quoted(path), filesPath('directories', path));
    return { name, isFolder: true };
  }

  async function list(store: FileStore, folder: string): Promise<Entry[] | undefined> {
    if (store === 'volume') return listVolume(folder).catch(ignoring(NotFound));
    if (store === 'dbfs') return (await get('dbfs/list', folder, z.object({ files: listOf(dbfsEntry) })))?.files;
    return (await get('workspace/list', folder, z.object({ objects: listOf(workspaceEntry) })))?.objects;
  }

  return {
    list,
    externalVolumes: externalVolumes(http, clock),
    externalLocations: () => externalLocations(http),

    async status(store: FileStore, path: string, wasMissing?: boolean): Promise<Entry | undefined> {
      if (store === 'dbfs') return get('dbfs/get-status', path, dbfsEntry, wasMissing);
      if (store === 'workspace') return get('workspace/get-status', path, workspaceEntry, wasMissing);
      return statusInVolume(path, wasMissing).catch(ignoring(NotFound));
    },

    /** One call, unless the table has only now come. `wasMissing` is absent at the first look. */
    async table(parts: readonly string[], wasMissing?: boolean): Promise<CatalogEntry | undefined> {
      const what = `table ${quoted(parts.join('.'))}`;
      const path = `/api/2.1/unity-catalog/tables/${encodeURIComponent(parts.join('.'))}`;
      if (wasMissing !== false) {
        const answer = await http
          .read(what, { path: `${path}/exists`, any404IsMissing: true, wasMissing }, z.object({ table_exists: flag }))
          .catch(ignoring(NotFound));
        if (!answer?.table_exists) return undefined;
      }
      const call = { path, query: { include_browse: true }, any404IsMissing: true };
      return http.read(what, call, table).catch(ignoring(NotFound));
    },
  };
}

export type StorageApi = ReturnType<typeof storageApi>;
