import type { StorageApi } from '../../databricks/storage.ts';
import type { Input, Look } from '../../model/input.ts';
import type { SqlReads } from '../reader.ts';
import { readCloudFiles } from './cloud.ts';
import type { Contents, Sight } from './contents.ts';
import { readFiles } from './files.ts';
import { catalogEntryOf, readCatalogTable, readHiveTable } from './table.ts';

const MAX_LISTINGS = 400;

/** Looks for an input, with the warehouse only where nothing else can tell. */
export async function readSight(
  { storage, warehouse }: { storage: StorageApi; warehouse: SqlReads },
  { store, name, form }: Input,
  now: number,
  last?: Look,
): Promise<Sight> {
  switch (store) {
    case 'catalog': {
      const entry = await catalogEntryOf(storage, name, last);
      return entry ? readCatalogTable(warehouse, name, entry, now) : {};
    }
    case 'hive':
      return { contents: await readHiveTable(warehouse, name), queriedAt: warehouse.asOf };
    case 'cloud':
      return { contents: await readCloudFiles(warehouse, name, form), queriedAt: warehouse.asOf };
    default: {
      const wasMissing = last && !last.found;
      const system = {
        status: (path: string) => storage.status(store, path, wasMissing),
        list: (folder: string) => storage.list(store, folder),
        maxListings: MAX_LISTINGS,
      };
      return { contents: await readFiles(system, name, form) };
    }
  }
}

export function lookOf(input: Input, { contents, queriedAt }: Sight, now: number, last?: Look): Look {
  const found = contents && {
    version: contents.version,
    changedAt: changeTimeOf(contents, now, last),
    flaw: contents.flaw,
  };
  if (queriedAt === undefined) return { input, at: now, found };
  const isAsBefore = Boolean(found) === Boolean(last?.found) && found?.flaw === last?.found?.flaw;
  return { input, at: queriedAt, found, queriedSince: (isAsBefore && last?.queriedSince) || queriedAt };
}

/** A file that is moved into place keeps its old time, so a change that its time does not explain happened just now. */
function changeTimeOf({ version, modifiedAt, isTimeExact }: Contents, now: number, last?: Look): number {
  if (isTimeExact) return modifiedAt;
  if (last?.found?.version === version) return last.found.changedAt;
  return modifiedAt > (last?.at ?? 0) && modifiedAt <= now ? modifiedAt : now;
}
