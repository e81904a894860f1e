import type { CatalogEntry, StorageApi } from '../../databricks/storage.ts';
import { NoWarehouse } from '../../databricks/warehouse.ts';
import { changesRows, type Commit } from '../../model/delta/commits.ts';
import { countRows } from '../../model/delta/statements.ts';
import { partsOf } from '../../model/delta/table-name.ts';
import { STILL_MS, type Look } from '../../model/input.ts';
import { digest } from '../../util/digest.ts';
import { orRefusal, ReadFailed } from '../../util/errors.ts';
import type { SqlReads } from '../reader.ts';
import type { Contents, Sight } from './contents.ts';

// A table is often created and then filled. A repair in between would succeed, and load nothing.

const NO_SUCH_TABLE = /\[(?:TABLE_OR_VIEW|SCHEMA|DELTA_TABLE)_NOT_FOUND\]/;

export function catalogEntryOf(storage: StorageApi, name: string, last?: Look): Promise<CatalogEntry | undefined> {
  const { catalog, schema, table = '' } = partsOf(name);
  return storage.table([catalog, schema, table], last && !last.found);
}

/** The catalog does not show writes, so its statistics count only where the warehouse cannot say. */
export async function readCatalogTable(
  warehouse: SqlReads,
  name: string,
  { modifiedAt, hasHistory, rows }: CatalogEntry,
  now: number,
): Promise<Sight> {
  const listed = { version: digest(modifiedAt, rows), modifiedAt };
  // Whatever its history says, it has not been still for long enough.
  if (hasHistory && now < modifiedAt + STILL_MS) return { contents: { ...listed, isTimeExact: true } };

  const history = hasHistory ? await orRefusal(readHistory(warehouse, name)) : undefined;
  const found = await orRefusal(readRows(warehouse, name, history));
  const queriedAt = found instanceof NoWarehouse ? undefined : warehouse.asOf;
  if (found instanceof ReadFailed)
    return { contents: rows ? listed : { ...listed, flaw: 'unchecked', detail: found.message }, queriedAt };
  const latest = found.isTimeExact ? Math.max(modifiedAt, found.modifiedAt) : 0;
  // An older table may have been given this name.
  return { contents: { ...found, modifiedAt: latest, createdAt: modifiedAt }, queriedAt };
}

/** No REST call reaches the Hive metastore. */
export async function readHiveTable(warehouse: SqlReads, name: string): Promise<Contents | undefined> {
  const history = await orRefusal(readHistory(warehouse, name));
  if (history instanceof ReadFailed && NO_SUCH_TABLE.test(history.message)) return undefined;
  return readRows(warehouse, name, history);
}

const readHistory = (warehouse: SqlReads, name: string) => warehouse.history(name, () => true);

/** A view, or a table that is not Delta, has no history. It is still once two looks have counted the same. */
async function readRows(warehouse: SqlReads, name: string, history?: Commit[] | ReadFailed): Promise<Contents> {
  const count = async () => (await warehouse.counts(countRows(name)))[0];
  const oldest = Array.isArray(history) ? history.at(-1) : undefined;
  if (!Array.isArray(history) || !oldest) {
    const rows = await count();
    return { version: digest('rows', rows), modifiedAt: 0, flaw: rows > 0 ? undefined : 'empty' };
  }
  const newest = history.find(changesRows);
  const isUnwritten = !newest && oldest.version === 0;
  // CREATE OR REPLACE, TRUNCATE and a CREATE AS SELECT of nothing are writes too.
  const hasRows = !isUnwritten && (Number(newest?.metrics.numOutputRows) > 0 || (await count()) > 0);
  const { version, at } = newest ?? oldest;
  return {
    version: digest('commit', version),
    modifiedAt: at,
    isTimeExact: true,
    createdAt: oldest.at,
    firstWrittenAt: oldest.at,
    flaw: hasRows ? undefined : 'empty',
  };
}
