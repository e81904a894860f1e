import pMap from 'p-map';
import { SQL_CONCURRENCY, type Warehouse } from '../../databricks/warehouse.ts';
import type { Read } from '../../decide/facts.ts';
import { readEach } from '../../evidence/reader.ts';
import { reachesBackTo, type Commit } from '../../model/delta/commits.ts';
import { orFailure, ReadFailed, Unavailable } from '../../util/errors.ts';

const TABLES_A_STATEMENT = 20;

/** A view has no history, and takes no rows. */
const IS_A_VIEW = /\[EXPECT_TABLE_NOT_VIEW/;

/**
 * The commits of each table since its time. An audit has many tables and no hurry, so they share statements. One gets a
 * statement of its own if its batch fails, or shows too little of it.
 */
export async function readHistories(
  warehouse: Warehouse,
  since: ReadonlyMap<string, number>,
): Promise<Map<string, Read<Commit[]>>> {
  const batches = Map.groupBy(since.keys(), (_, index) => Math.floor(index / TABLES_A_STATEMENT));
  const recent = new Map<string, Read<Commit[]> | undefined>();
  async function readBatch(tables: string[]) {
    const read = await orFailure(warehouse.recentHistories(tables));
    for (const table of tables) recent.set(table, read instanceof ReadFailed ? read : read.get(table));
  }
  const shared = batches.values().filter(({ length }) => length > 1);
  await pMap(shared, readBatch, { concurrency: SQL_CONCURRENCY });

  return readEach(since.keys(), SQL_CONCURRENCY, async (table) => {
    const isEnough = (commits: Commit[]) => reachesBackTo(commits, since.get(table)!);
    const batched = recent.get(table);
    if (batched instanceof Unavailable) throw batched;
    const commits = await orFailure(
      warehouse.history(table, isEnough, batched instanceof ReadFailed ? undefined : batched),
    );
    if (commits instanceof ReadFailed && IS_A_VIEW.test(commits.message)) return [];
    if (commits instanceof ReadFailed) throw commits;
    if (!isEnough(commits)) throw new ReadFailed('its history does not reach back to the run');
    return commits;
  });
}
