import pMap from 'p-map';
import * as z from 'zod';
import type { ExternalVolume } from '../model/input.ts';
import { recentCalls } from '../util/call-cache.ts';
import { MINUTE, type Clock } from '../util/clock.ts';
import { orRefusal, ReadFailed } from '../util/errors.ts';
import type { Http } from './http.ts';
import { allPages } from './paging.ts';
import { listOf, text } from './wire.ts';

// No call finds the volume that holds a cloud URI, so they are listed, one schema at a time.

const MAX_CATALOGS = 50;
const MAX_SCHEMAS = 250;
const CONCURRENCY = 4;
const CACHE_MS = 10 * MINUTE;

const entry = z.object({ name: z.string(), catalog_type: text, volume_type: text, storage_location: text });
const page = z.object({
  catalogs: listOf(entry),
  schemas: listOf(entry),
  volumes: listOf(entry),
  next_page_token: text,
});

/** Lists the external volumes that these credentials may read, as far as the limits reach. */
export function externalVolumes(http: Http, clock: Clock): () => Promise<ExternalVolume[]> {
  async function list(kind: 'catalogs' | 'schemas' | 'volumes', within: Record<string, string> = {}) {
    const call = { path: `/api/2.1/unity-catalog/${kind}`, query: { ...within, max_results: 0 } };
    const pages = await orRefusal(allPages(http, `the ${kind} of Unity Catalog`, call, page));
    return pages instanceof ReadFailed ? [] : pages.flatMap((one) => one[kind]);
  }
  const each = async <T, R>(items: T[], read: (item: T) => Promise<R[]>) =>
    (await pMap(items, read, { concurrency: CONCURRENCY })).flat();

  async function read(): Promise<ExternalVolume[]> {
    const catalogs = (await list('catalogs')).filter(({ catalog_type: type }) => !type || type === 'MANAGED_CATALOG');
    const schemas = await each(catalogs.slice(0, MAX_CATALOGS), async ({ name: catalog_name }) =>
      (await list('schemas', { catalog_name }))
        .filter(({ name }) => name !== 'information_schema')
        .map(({ name: schema_name }) => ({ catalog_name, schema_name })),
    );
    return each(schemas.slice(0, MAX_SCHEMAS), async (schema) =>
      (await list('volumes', schema)).flatMap(({ name, volume_type: type, storage_location: location }) =>
        type === 'EXTERNAL' && location
          ? { path: `/Volumes/${schema.catalog_name}/${schema.schema_name}/${name}`, location }
          : [],
      ),
    );
  }

  const recently = recentCalls(clock, 1);
  return () => recently('volumes', CACHE_MS, read);
}

const locationsPage = z.object({
  external_locations: listOf(z.object({ url: z.string() })),
  next_page_token: text,
});

/** The URLs of the external locations on which these credentials have any privilege. */
export async function externalLocations(http: Http): Promise<string[]> {
  const call = { path: '/api/2.1/unity-catalog/external-locations', query: { max_results: 0 } };
  const pages = await orRefusal(allPages(http, 'the external locations of Unity Catalog', call, locationsPage));
  return pages instanceof ReadFailed ? [] : pages.flatMap((one) => one.external_locations.map(({ url }) => url));
}
