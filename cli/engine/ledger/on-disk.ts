import { existsSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Blueprint } from '../../../functions/blueprint.ts';
import { localClient, type Attributes, type Reply } from './client.ts';
import { getItem, query, type Query } from './items.ts';
import { hasLevelDb, ledgerPaths, makePrivate, type LedgerPaths } from './paths.ts';
import { Damage, unusableLedger } from './problems.ts';
import { Store } from './store.ts';
import { writerTo } from './writer.ts';

/** Any other parameter of a read is refused, since to ignore it would give a wrong answer. */
const READ_PARAMETER =
  /^(TableName|IndexName|Key|KeyConditionExpression|ExpressionAttribute(Names|Values)|ExclusiveStartKey|Limit|ConsistentRead)$/;

type Input = { Key?: Attributes };

/** The ledger that lasts between calls. Every process opens the same SQLite file, whose locks keep them apart. */
export async function tableOnDisk(home: string, table: Blueprint['table']) {
  const paths = ledgerPaths(home);
  const fail = (cause: unknown) => Promise.reject(unusableLedger(paths.root, cause));
  const store = await openStore(paths).catch(fail);
  const write = writerTo(store, table);

  async function answer(operation: string, input: Input): Promise<Reply> {
    if (operation === 'PutItem' || operation === 'UpdateItem') return write(operation, input);
    const unknown = Object.keys(input).filter((name) => !READ_PARAMETER.test(name));
    if (unknown.length > 0 || !['GetItem', 'Query'].includes(operation))
      throw new Error(`${[operation, ...unknown].join(' ')} is not supported`);
    const read = () => (input.Key ? { Item: getItem(store, input.Key) } : query(store, input as Query));
    return { statusCode: 200, body: store.transaction('DEFERRED', read) };
  }

  // Once a request has failed, so does every later one, and the command ends with the cause.
  let failed: Promise<never> | undefined;
  const underWay = new Set<Promise<Reply>>();
  const client = localClient((operation, input) => {
    const reply = failed ?? answer(operation, input).catch((cause: unknown) => (failed ??= fail(cause)));
    underWay.add(reply);
    return reply.finally(() => underWay.delete(reply));
  });
  return {
    client,
    async close() {
      await Promise.allSettled(underWay);
      store.close();
    },
  };
}

/** Creates or migrates the ledger if need be. One that has existed is never started afresh. */
async function openStore(paths: LedgerPaths): Promise<Store> {
  const { file, data, levelBackup } = paths;
  makePrivate(paths);
  if (hasLevelDb(paths)) await (await import('./leveldb.ts')).migrate(paths);
  const marked = existsSync(data);
  if (!marked && !existsSync(levelBackup)) new Store(file, { create: true }).close();
  if (!existsSync(file)) throw new Damage(`its file ${basename(file)} is missing`);
  if (!marked)
    writeFileSync(data, `The ledger is in ${basename(file)}. This file shows that it exists.\n`, { mode: 0o600 });
  return new Store(file);
}
