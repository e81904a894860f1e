import { posix } from 'node:path';
import * as z from 'zod';
import { workspacePath } from '../code/files.ts';
import { languageOf } from '../code/notebooks.ts';
import { ApiError, int64, Page, parse, unlessEmpty } from '../core/wire.ts';
import type { Parts } from '../parts.ts';
import { flag } from '../runs/listing.ts';
import { Download, type Routes } from './gateway.ts';

const pathSchema = z.object({ path: z.string().startsWith('/') });
const exportSchema = pathSchema.extend({ format: z.enum(['SOURCE', 'AUTO']).default('SOURCE'), direct_download: flag });
const MAX_EXPORT_BYTES = 10_485_760;

const noSuchPath = (path: string) => new ApiError(`Path (${path}) doesn't exist.`, 404, 'RESOURCE_DOES_NOT_EXIST');

/** Where a task's code is kept: the workspace, volumes, saved queries and pipelines, and what its names stand for. */
export function codeRoutes({ world, files, definitions, tables }: Parts): Routes {
  function statusOf(path: string) {
    const object = { path, object_id: int64(world.workspaceId) };
    const found = files.get(path);
    if (!found && !files.isFolder(path)) throw noSuchPath(path);
    if (!found)
      return { object_type: definitions.gitFolders.has(workspacePath(path)) ? 'REPO' : 'DIRECTORY', ...object };
    const language = languageOf(found.content);
    const kind = language
      ? { object_type: 'NOTEBOOK', language }
      : { object_type: 'FILE', size: Buffer.byteLength(found.content) };
    return { ...kind, ...object, modified_at: found.modifiedAt };
  }

  return {
    'GET workspace/get-status': { answer: ({ query }) => statusOf(parse(pathSchema, query).path) },
    'GET workspace/list': {
      needs: 'READ',
      answer({ query }) {
        const { path } = parse(pathSchema, query);
        // The path of a notebook or a file lists itself.
        if (files.get(path)) return { objects: [statusOf(path)] };
        const objects = unlessEmpty(files.namesIn(path).map((name) => statusOf(posix.join(path, name))));
        if (!files.isFolder(path)) throw noSuchPath(path);
        return { objects };
      },
    },
    'GET workspace/export': {
      needs: 'READ',
      answer({ query }) {
        const { path, format, direct_download: isDirect } = parse(exportSchema, query);
        const { content } = files.get(path) ?? {};
        if (content === undefined) throw noSuchPath(path);
        if (!languageOf(content) && format !== 'AUTO') throw new ApiError('A file can be exported only as AUTO.');
        if (isDirect) return new Download(Buffer.from(content), {});
        if (Buffer.byteLength(content) > MAX_EXPORT_BYTES)
          throw new ApiError(`File size exceeded max size (${MAX_EXPORT_BYTES} bytes)`, 400, 'BAD_REQUEST');
        return { content: Buffer.from(content).toString('base64') };
      },
    },
    'POST workspace/import': {
      answer({ body }) {
        const { path, content } = parse(pathSchema.extend({ content: z.base64(), language: z.string() }), body);
        if (files.imported.has(path))
          throw new ApiError(`Path (${path}) already exists.`, 400, 'RESOURCE_ALREADY_EXISTS');
        const source = Buffer.from(content, 'base64').toString();
        files.imported.set(path, source);
        files.put({ [path]: languageOf(source) ? source : `# Databricks notebook source\n${source}` }, world.now);
      },
    },
    'POST workspace/delete': {
      answer({ body }) {
        const { path } = parse(pathSchema, body);
        if (!files.get(path)) throw noSuchPath(path);
        files.imported.delete(path);
        files.put({ [path]: undefined }, world.now);
      },
    },
    'GET fs/files/:id': {
      needs: 'READ_VOLUME',
      answer({ ids: [path = ''] }) {
        const found = files.get(`/${decodeURIComponent(path)}`);
        if (!found) throw new ApiError('The file being accessed is not found.', 404, 'NOT_FOUND');
        const bytes = Buffer.from(found.content);
        const headers = {
          'last-modified': new Date(found.modifiedAt).toUTCString(),
          'content-length': String(bytes.length),
        };
        return new Download(bytes, headers);
      },
    },
    'GET fs/directories/:id': {
      needs: 'READ_VOLUME',
      answer({ ids: [id = ''], query }) {
        const page = new Page(query.page_token, 1000);
        const folder = `/${decodeURIComponent(id)}`;
        const contents = page.cut(files.namesIn(folder))?.map((name) => {
          const path = posix.join(folder, name);
          const found = files.get(path);
          const file = found && { file_size: Buffer.byteLength(found.content), last_modified: found.modifiedAt };
          return { name, path: found ? path : `${path}/`, is_directory: !found, ...file };
        });
        if (!files.isFolder(folder)) throw new ApiError('The directory being accessed is not found.', 404, 'NOT_FOUND');
        return { contents, next_page_token: page.nextToken };
      },
    },
    'GET sql/queries/:id': {
      needs: 'READ',
      answer({ ids: [id = ''] }) {
        const found = definitions.queries.get(id);
        if (!found) throw new ApiError(`Query ${id} does not exist.`, 404, 'RESOURCE_DOES_NOT_EXIST');
        const { updatedAt, ...query } = found;
        return { id, ...query, update_time: new Date(updatedAt).toISOString().replace(/\.\d+/, '') };
      },
    },
    'GET pipelines/:id': {
      answer({ ids: [id = ''] }) {
        // One that was given no code has a JAR.
        const { spec, updatedAt } = definitions.pipelines.get(id) ?? {
          spec: { libraries: [{ jar: `/Volumes/main/default/jars/${id}.jar` }] },
          updatedAt: files.longAgo,
        };
        return { pipeline_id: id, spec: { id, ...spec }, last_modified: updatedAt };
      },
    },
    'GET clusters/get': {
      answer({ query: { cluster_id: id = '' } }) {
        const found = definitions.clusters.get(id);
        if (!found) throw new ApiError(`Cluster ${id} does not exist`, 400, 'INVALID_PARAMETER_VALUE');
        return { cluster_id: id, ...found };
      },
    },
    'GET unity-catalog/current-metastore-assignment': {
      answer: () => ({ workspace_id: int64(world.workspaceId), default_catalog_name: definitions.defaultCatalog }),
    },
    'GET settings/types/default_namespace_ws/names/default': {
      needs: 'ADMIN',
      answer: () => ({ setting_name: 'default', namespace: { value: definitions.defaultCatalog } }),
    },
    'GET unity-catalog/tables/:id': {
      needs: 'SELECT',
      answer({ ids: [id = ''] }) {
        const name = decodeURIComponent(id).toLowerCase();
        const dependencies = definitions.views.get(name)?.map((table_full_name) => ({ table: { table_full_name } }));
        if (dependencies) return { full_name: name, table_type: 'VIEW', view_dependencies: { dependencies } };
        if (tables.has(name)) {
          // No write moves these.
          const { commits, kind } = tables.get(name);
          const { at } = commits[0]!;
          const { location, columns } = definitions.layouts.get(name) ?? {};
          return {
            full_name: name,
            table_type: location ? 'EXTERNAL' : kind.type,
            data_source_format: kind.format ?? undefined,
            properties: {
              'delta.lastUpdateVersion': '0',
              'delta.lastCommitTimestamp': String(at),
              'spark.sql.statistics.numRows': definitions.statistics.get(name)?.toString(),
            },
            storage_location: location ?? `s3://metastore/tables/${name}`,
            columns: columns?.map((column, position) => ({ name: column, position })),
            created_at: at,
            updated_at: at,
          };
        }
        throw new ApiError(`Table '${name}' does not exist.`, 404, 'TABLE_DOES_NOT_EXIST');
      },
    },
  };
}
