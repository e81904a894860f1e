import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import type { CatalogTable, FolderEntry } from '../effects/task-code.ts';
import type { ClusterPolicy } from '../model/runs/clusters.ts';
import type { RawSettings } from '../model/runs/run.ts';
import { HOUR, MINUTE, SECOND } from '../util/clock.ts';
import { recentCalls } from '../util/call-cache.ts';
import { clamp } from '../util/clamp.ts';
import { Forbidden, ignoring, NotFound } from '../util/errors.ts';
import { readClusterPolicy } from './clusters.ts';
import type { Connection } from './credentials.ts';
import { gitApi } from './git/api.ts';
import type { GitTokens } from './git/tokens.ts';
import type { Http } from './http.ts';
import { quoted } from './messages.ts';
import { exportedNotebook, type ExportedNotebook } from './notebook-export.ts';
import { allPages } from './paging.ts';
import { count, flag, listOf, maybe, text } from './wire.ts';

// The calls that fetch a task's code. Each gives `undefined` where there is no such thing.

/** A notebook, file or folder of the workspace or a volume. */
export interface CodeObject extends FolderEntry {
  modifiedAt?: number;
  language?: string;
  isGitFolder?: boolean;
}

export interface Downloaded extends CodeObject {
  bytes: Uint8Array;
}

const DEFAULT_NAMESPACE = '/api/2.0/settings/types/default_namespace_ws/names/default';
const METASTORE = '/api/2.1/unity-catalog/current-metastore-assignment';

const CACHE_BYTES = 64 * 2 ** 20;
/** For what seldom changes and has no edit time: a view's definition, the default catalog, a cluster's settings. */
const CACHE_MS = 10 * MINUTE;
const GIT_FOLDER_CACHE_MS = 6 * HOUR;

const KINDS: Record<string, FolderEntry['kind']> = { NOTEBOOK: 'notebook', DIRECTORY: 'folder', REPO: 'folder' };

const workspaceObject = z
  .object({
    path: text,
    object_type: text,
    language: text,
    modified_at: count,
    directory_info: maybe(z.object({ is_git_folder: flag })),
  })
  .transform(({ path = '', object_type: type = '', ...object }): CodeObject => ({
    name: posix.basename(path),
    kind: KINDS[type] ?? 'file',
    modifiedAt: object.modified_at || undefined,
    language: object.language?.toLowerCase(),
    isGitFolder: type === 'REPO' || object.directory_info?.is_git_folder,
  }));

const volumePage = z.object({
  contents: listOf(z.object({ name: z.string(), is_directory: flag, last_modified: count })),
  next_page_token: text,
});

const exported = z.object({ content: maybe(z.base64()) });
const savedQuery = z.object({ query_text: z.string(), catalog: text, schema: text, update_time: text });
const pipeline = z.object({ spec: z.record(z.string(), z.unknown()), last_modified: count });
const defaultNamespace = z.object({ namespace: maybe(z.object({ value: text })) });
const table = z.object({
  table_type: z.string(),
  storage_location: text,
  columns: listOf(z.object({ name: z.string(), position: count })),
  view_dependencies: maybe(
    z.object({ dependencies: listOf(z.object({ table: maybe(z.object({ table_full_name: z.string() })) })) }),
  ),
});

const cluster = z.object({ spark_conf: maybe(z.record(z.string(), z.unknown())), data_security_mode: text });

function settingsOf(policy: ClusterPolicy): RawSettings {
  const values = Object.entries(policy).map(([name, rule]) => [name, rule.value ?? rule.defaultValue] as const);
  const conf = values.flatMap(([name, value]) =>
    name.startsWith('spark_conf.') ? [[name.slice('spark_conf.'.length), value]] : [],
  );
  return { spark_conf: Object.fromEntries(conf), data_security_mode: Object.fromEntries(values).data_security_mode };
}

export const isInVolume = (path: string): boolean => path.startsWith('/Volumes/');

export const filesPath = (api: 'files' | 'directories', path: string) =>
  `/api/2.0/fs/${api}${path.split('/').map(encodeURIComponent).join('/')}`;

/** The content alone: not when it was saved, nor whether the object is of that kind. */
export async function downloadBytes(
  http: Http,
  path: string,
  kind: 'file' | 'notebook',
): Promise<Uint8Array | undefined> {
  if (isInVolume(path))
    return http.download(quoted(path), { path: filesPath('files', path) }).catch(ignoring(NotFound));
  const call = { path: '/api/2.0/workspace/export', query: { path, format: kind === 'file' ? 'AUTO' : 'SOURCE' } };
  // JSON carries no more than 10 MB.
  if (path.endsWith('.whl'))
    return http
      .download(quoted(path), { ...call, query: { ...call.query, direct_download: true } })
      .catch(ignoring(NotFound));
  const reply = await http.read(quoted(path), call, exported).catch(ignoring(NotFound));
  return reply && Buffer.from(reply.content ?? '', 'base64');
}

export function codeApi(http: Http, connection: Connection, gitTokens?: GitTokens) {
  const get = <T>(what: string, path: string, query: Record<string, string | boolean>, schema: z.ZodType<T>) =>
    http.read(what, { path, query }, schema).catch(ignoring(NotFound));

  const downloads = new LRUCache<string, Downloaded>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ bytes }) => bytes.length + 1,
  });
  const exports = new LRUCache<string, ExportedNotebook>({
    maxSize: CACHE_BYTES / 4,
    sizeCalculation: ({ cells }) => cells.reduce((sum, { command }) => sum + command.length, 1),
  });
  const recently = recentCalls(connection.clock, 5000);

  const describeTable = (name: string) =>
    recently(`table ${name}`, CACHE_MS, () => {
      const path = `/api/2.1/unity-catalog/tables/${encodeURIComponent(name)}`;
      const call = { path, query: { include_browse: true }, any404IsMissing: true };
      return http.read(`table ${quoted(name)}`, call, table).catch(ignoring(NotFound));
    });

  async function list(folder: string): Promise<CodeObject[] | undefined> {
    if (!isInVolume(folder)) {
      const listing = z.object({ objects: listOf(workspaceObject) });
      return (await get(quoted(folder), '/api/2.0/workspace/list', { path: folder }, listing))?.objects;
    }
    const call = { path: filesPath('directories', folder) };
    const pages = await allPages(http, quoted(folder), call, volumePage).catch(ignoring(NotFound));
    return pages
      ?.flatMap(({ contents }) => contents)
      .map(({ name, is_directory: isFolder, last_modified: modifiedAt }) => ({
        name,
        kind: isFolder ? 'folder' : 'file',
        modifiedAt,
      }));
  }

  /** A volume's listing has times to the millisecond, and its downloads only to the second. */
  const status = async (path: string): Promise<CodeObject | undefined> =>
    isInVolume(path)
      ? (await list(posix.dirname(path)))?.find(({ name }) => name === posix.basename(path))
      : get(quoted(path), '/api/2.0/workspace/get-status', { path }, workspaceObject);

  return {
    list,
    status,
    git: gitApi(connection, gitTokens),

    /** `listed` is what a listing has just said of it, which saves asking whether a kept copy is current. */
    async download(path: string, kind: 'file' | 'notebook', listed?: CodeObject): Promise<Downloaded | undefined> {
      const kept = downloads.get(path);
      if (kept?.kind === kind && kept.modifiedAt === (listed ?? (await status(path)))?.modifiedAt) return kept;
      const bytes = await downloadBytes(http, path, kind);
      // The time is read afterwards, so that an edit in between cannot pass for the older file.
      const object = bytes && (await status(path));
      if (object?.kind !== kind) return undefined;
      const downloaded = { ...object, bytes: bytes! };
      // If it has just been saved, these bytes may be the older ones.
      if (object.modifiedAt && connection.clock.now() - object.modifiedAt > MINUTE) downloads.set(path, downloaded);
      return downloaded;
    },

    /** A folder becomes one only by being made anew. So an answer stands for longer if a file below is older than it. */
    isGitFolder: (folder: string, fileSavedAt = Infinity) => {
      const keptMs = clamp(connection.clock.now() - fileSavedAt - MINUTE, CACHE_MS, GIT_FOLDER_CACHE_MS);
      return recently(`folder ${folder}`, keptMs, async () => (await status(folder))?.isGitFolder);
    },

    /** The notebook that an attempt ran, as it left it. Results can come late, so only a final one is kept. */
    exportRun: async (attemptId: string, isFinal: (notebook: ExportedNotebook) => boolean) => {
      if (exports.has(attemptId)) return exports.get(attemptId);
      const what = `the export of task run ${attemptId}`;
      const notebook = await get(what, '/api/2.2/jobs/runs/export', { run_id: attemptId }, exportedNotebook);
      if (!notebook || !isFinal(notebook)) return undefined;
      exports.set(attemptId, notebook);
      return notebook;
    },

    query: async (id: string) => {
      const found = await get(`query ${quoted(id)}`, `/api/2.0/sql/queries/${encodeURIComponent(id)}`, {}, savedQuery);
      if (!found) return undefined;
      const { query_text: sql, catalog, schema, update_time: updated } = found;
      // The time is cut to the second.
      return { query: { text: sql, catalog, schema }, modifiedAt: updated ? Date.parse(updated) + SECOND - 1 : 0 };
    },

    pipeline: async (id: string) => {
      const found = await get(`pipeline ${quoted(id)}`, `/api/2.0/pipelines/${encodeURIComponent(id)}`, {}, pipeline);
      // It names a bundle's version, which every deploy moves.
      const { deployment: _deployment, ...spec } = found?.spec ?? {};
      return found && { spec, modifiedAt: found.last_modified ?? 0 };
    },

    /** The setting is absent until an admin saves it, and a workspace without Unity Catalog has no metastore. */
    defaultCatalog: () =>
      recently('catalog', CACHE_MS, async () => {
        const ask = <T>(path: string, schema: z.ZodType<T>) =>
          http.read('the default catalog', { path, any404IsMissing: true }, schema).catch(ignoring(NotFound));
        const setting = await ask(DEFAULT_NAMESPACE, defaultNamespace).catch(ignoring(Forbidden));
        if (setting?.namespace?.value) return setting.namespace.value;
        const assignment = await ask(METASTORE, z.object({ default_catalog_name: text }));
        return assignment ? assignment.default_catalog_name : 'hive_metastore';
      }),

    /** Those that can choose a catalog: of an all-purpose cluster, or as a policy sets them. */
    computeSettings: (kind: 'cluster' | 'policy', id: string) =>
      recently<RawSettings | undefined>(`${kind} ${id}`, CACHE_MS, () =>
        kind === 'cluster'
          ? get(`cluster ${quoted(id)}`, '/api/2.1/clusters/get', { cluster_id: id }, cluster)
          : readClusterPolicy(http, id).then(settingsOf, ignoring(NotFound)),
      ),

    /** The tables and views that a view reads, and none for anything else. `undefined` if they are not all shown. */
    viewSources: async (name: string): Promise<string[] | undefined> => {
      const found = await describeTable(name);
      if (!found?.table_type.endsWith('VIEW')) return [];
      // A function that it calls may read tables too.
      const names = found.view_dependencies?.dependencies.map((one) => one.table?.table_full_name);
      return names?.every((one) => one !== undefined) ? names : undefined;
    },

    table: async (name: string): Promise<CatalogTable | undefined> => {
      const found = await describeTable(name);
      if (!found) return undefined;
      const columns = found.columns.toSorted((a, b) => (a.position ?? 0) - (b.position ?? 0));
      return {
        location: found.storage_location,
        columns: columns.length > 0 ? columns.map((column) => column.name.toLowerCase()) : undefined,
      };
    },
  };
}

export type CodeApi = ReturnType<typeof codeApi>;
