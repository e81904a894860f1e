import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Blueprint } from '../../../functions/blueprint.ts';
import type { Attributes, DynamoDbApi, Reply } from './client.ts';
import { startEmulator, succeed } from './emulator.ts';
import { getItem, primaryKey, putItem } from './items.ts';
import type { Store } from './store.ts';

type Input = { Key?: Attributes; Item?: Attributes };

/** An item as it was read, and as a request has left it. */
type Change = { before: Attributes | undefined; after: Attributes };

/**
 * Takes PutItem and UpdateItem. dynalite is lent the one item, and evaluates the request's condition and update. The
 * result is stored unless another process has changed the item meanwhile, and then the request is evaluated again.
 */
export function writerTo(store: Store, table: Blueprint['table']): DynamoDbApi {
  let starting: Promise<DynamoDbApi> | undefined;
  const commit = committerTo(store);
  /** What dynalite still has from an earlier write, and the end of that item's queue of writes. */
  const lent = new Map<string, { item?: Attributes; last?: Promise<Reply> }>();

  async function write(operation: string, input: Input, Key: Attributes, loan: { item?: Attributes }): Promise<Reply> {
    const emulator = await (starting ??= startEmulator(table));
    for (;;) {
      const before = store.transaction('DEFERRED', () => getItem(store, Key));
      if (JSON.stringify(before) !== JSON.stringify(loan.item))
        await (before ? succeed(emulator, 'PutItem', { Item: before }) : succeed(emulator, 'DeleteItem', { Key }));
      loan.item = before;
      const reply = await emulator(operation, input.Item ? input : { ...input, ReturnValues: 'ALL_NEW' });
      if (reply.statusCode !== 200) return reply;
      loan.item = input.Item ?? reply.body.Attributes!;
      if (await commit({ before, after: loan.item })) return reply;
    }
  }

  return (operation, input: Input) => {
    const Key = primaryKey(input.Key ?? input.Item!);
    const name = JSON.stringify(Key);
    const loan = lent.get(name) ?? {};
    lent.set(name, loan);
    return (loan.last = Promise.resolve(loan.last).then(() => write(operation, input, Key, loan)));
  };
}

/** Changes that are ready together share a transaction, and so one wait for the disk. None is answered before that. */
function committerTo(store: Store): (change: Change) => Promise<boolean> {
  let next: { changes: Change[]; stored: Promise<boolean[]> } | undefined;
  function storeIfUnchanged({ before, after }: Change): boolean {
    const isUnchanged = isDeepStrictEqual(getItem(store, after), before);
    if (isUnchanged) putItem(store, after);
    return isUnchanged;
  }
  async function storeSoon(changes: Change[]): Promise<boolean[]> {
    await setImmediate();
    next = undefined;
    return store.transaction('IMMEDIATE', () => changes.map(storeIfUnchanged));
  }
  return async (change) => {
    const changes = next?.changes ?? [];
    const { stored } = (next ??= { changes, stored: storeSoon(changes) });
    const place = changes.push(change) - 1;
    return (await stored)[place]!;
  };
}
