import { posix } from 'node:path';
import * as z from 'zod';
import { ApiError, parse, unlessEmpty } from '../core/wire.ts';
import type { Parts } from '../parts.ts';
import type { Routes } from './gateway.ts';

const pathSchema = z.object({ path: z.string().startsWith('/') });

/** Whether a path on DBFS or a table is there, and which external volumes and locations there are. Volumes and the workspace are in code-routes.ts. */
export function inputRoutes({ files, tables, definitions }: Parts): Routes {
  function statusOf(path: string) {
    const file = files.get(`/dbfs${path}`);
    if (!file && !files.isFolder(`/dbfs${path}`))
      throw new ApiError(`No file or directory exists on path ${path}.`, 404, 'RESOURCE_DOES_NOT_EXIST');
    const size = file ? Buffer.byteLength(file.content) : 0;
    return { path, is_dir: !file, file_size: size, modification_time: file?.modifiedAt ?? 0 };
  }

  /** The distinct next parts of the external volumes' names. A page may be empty and still have another after it. */
  function listing(kind: string, token: string | undefined, within: unknown[], fields: (name: string) => object) {
    if (!token) return { next_page_token: 'more' };
    const names = [...definitions.externalVolumes.keys()]
      .map((name) => name.split('.'))
      .filter((parts) => within.every((part, index) => parts[index] === part))
      .map((parts) => parts[within.length]!);
    return { [kind]: unlessEmpty([...new Set(names)].map((name) => ({ name, ...fields(name) }))) };
  }

  return {
    'GET unity-catalog/catalogs': {
      answer: ({ query }) => listing('catalogs', query.page_token, [], () => ({ catalog_type: 'MANAGED_CATALOG' })),
    },
    'GET unity-catalog/schemas': {
      answer: ({ query }) => listing('schemas', query.page_token, [query.catalog_name], () => ({})),
    },
    'GET unity-catalog/volumes': {
      answer: ({ query: { page_token: token, catalog_name: catalog, schema_name: schema } }) =>
        listing('volumes', token, [catalog, schema], (name) => ({
          volume_type: 'EXTERNAL',
          storage_location: definitions.externalVolumes.get(`${catalog}.${schema}.${name}`),
        })),
    },
    'GET unity-catalog/external-locations': {
      answer: () => ({ external_locations: unlessEmpty([...definitions.externalLocations].map((url) => ({ url }))) }),
    },
    'GET dbfs/get-status': { answer: ({ query }) => statusOf(parse(pathSchema, query).path) },
    'GET dbfs/list': {
      answer({ query }) {
        const own = statusOf(parse(pathSchema, query).path);
        const inside = files.namesIn(`/dbfs${own.path}`).map((name) => statusOf(posix.join(own.path, name)));
        return { files: own.is_dir ? unlessEmpty(inside) : [own] };
      },
    },
    'GET unity-catalog/tables/:id/exists': {
      needs: 'SELECT',
      answer({ ids: [id = ''] }) {
        const name = decodeURIComponent(id).toLowerCase();
        return { table_exists: tables.has(name) || definitions.views.has(name) };
      },
    },
  };
}
