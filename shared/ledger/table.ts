import {
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  UpdateItemCommand,
  type AttributeValue,
  type DynamoDBClient,
} from '@aws-sdk/client-dynamodb';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import type * as z from 'zod';
import { DAY, SECOND, type Clock } from '../util/clock.ts';
import { ignoring, TuckpointError } from '../util/errors.ts';
import { TABLE_LAYOUT } from './layout.ts';

export const LEDGER_FORMAT = 1;

/** Far longer than the 60 days for which Databricks keeps a run, so no claim lapses while its run can be repaired. */
const RETENTION_MS = 400 * DAY;

/** How many requests one reader or writer of many items has under way. */
export const LEDGER_CONCURRENCY = 32;

const CONDITION_FAILED = 'ConditionalCheckFailedException';

export interface Key {
  pk: string;
  sk: string;
}

/** A DynamoDB expression. `#name` stands for the attribute `name`, and `:name` for `values.name`. */
interface Expression {
  text: string;
  values?: Record<string, unknown>;
}

export type Item = Record<string, unknown>;

export class UnreadableItem extends TuckpointError {
  override name = 'UnreadableItem';
}

export function parseItem<T>(schema: z.ZodType<T>, item: Item): T {
  const result = item.format === LEDGER_FORMAT ? schema.safeParse(item) : undefined;
  if (result?.success) return result.data;
  const cause =
    result?.error.message ?? `it has format ${String(item.format)}, and this version reads ${LEDGER_FORMAT}`;
  throw new UnreadableItem(`Cannot read the ledger item ${String(item.pk)} ${String(item.sk)}: ${cause}`);
}

/**
 * Single-item reads and conditional writes. The SDK resends a write whose reply was lost, so every condition must
 * still hold after its own write has landed.
 */
export class Table {
  readonly #client: DynamoDBClient;
  readonly #name: string;
  readonly #clock: Clock;

  constructor(client: DynamoDBClient, name: string, clock: Clock) {
    this.#client = client;
    this.#name = name;
    this.#clock = clock;
  }

  async get<T>(key: Key, schema: z.ZodType<T>): Promise<T | undefined> {
    const { Item } = await this.#client.send(
      new GetItemCommand({ TableName: this.#name, Key: toAttributes(key), ConsistentRead: true }),
    );
    return Item && parseItem(schema, unmarshall(Item));
  }

  /** Whether the condition held. */
  async put(key: Key, item: Item, condition?: Expression): Promise<boolean> {
    const command = new PutItemCommand({
      TableName: this.#name,
      Item: toAttributes({ ...item, ...key, ...this.#stamp() }),
      ConditionExpression: condition?.text,
      ...placeholders(condition),
    });
    return (await this.#client.send(command).catch(ignoring(CONDITION_FAILED))) !== undefined;
  }

  /** Sets the given attributes, and removes those given as `undefined`. Returns whether the condition held. */
  async update(key: Key, changes: Item, condition?: Expression): Promise<boolean> {
    return (await this.#update(key, changes, condition)) !== undefined;
  }

  /** Adds to a number or a set atomically. Returns the item afterwards, or nothing if the condition did not hold. */
  async add(key: Key, name: string, amount: number | Set<string>, condition?: Expression): Promise<Item | undefined> {
    const written = await this.#update(key, {}, condition, { text: `ADD #${name} :amount`, values: { amount } });
    return written && unmarshall(written.Attributes ?? {});
  }

  /** As `add`, for one entry of a set that has room for `most`. An entry that is there already takes no second place. */
  addToSet(key: Key, name: string, entry: string, most?: number): Promise<Item | undefined> {
    const text = `attribute_not_exists(#${name}) OR contains(#${name}, :entry) OR size(#${name}) < :most`;
    return this.add(key, name, new Set([entry]), most === undefined ? undefined : { text, values: { entry, most } });
  }

  /** The items of a partition whose sort keys begin with `prefix`. */
  async list<T>(pk: string, prefix: string, schema: z.ZodType<T>): Promise<T[]> {
    return (await this.query(startingWith(pk, prefix))).map((item) => parseItem(schema, item));
  }

  /** Those whose sort keys come after `sk`, up to `limit` of them. */
  after(pk: string, sk: string, limit?: number): Promise<Item[]> {
    return this.query({ text: '#pk = :pk AND #sk > :sk', values: { pk, sk } }, undefined, limit);
  }

  /** Every page, or the first `limit` items. Reads of the table are consistent; those of an index cannot be. */
  async query(keys: Expression, index?: string, limit?: number): Promise<Item[]> {
    const items: Item[] = [];
    let from: Record<string, AttributeValue> | undefined;
    do {
      const page = await this.#client.send(
        new QueryCommand({
          TableName: this.#name,
          IndexName: index,
          ConsistentRead: index === undefined,
          KeyConditionExpression: keys.text,
          ExclusiveStartKey: from,
          Limit: limit && limit - items.length,
          ...placeholders(keys),
        }),
      );
      for (const item of page.Items ?? []) items.push(unmarshall(item));
      from = page.LastEvaluatedKey;
    } while (from && items.length !== limit);
    return items;
  }

  #update(key: Key, changes: Item, condition?: Expression, addition?: Expression) {
    const { set = [], removed } = Object.groupBy(Object.entries({ ...changes, ...this.#stamp() }), ([, value]) =>
      value === undefined ? 'removed' : 'set',
    );
    const assignments = `SET ${set.map(([name]) => `#${name} = :new_${name}`).join(', ')}`;
    const removals = removed && `REMOVE ${removed.map(([name]) => `#${name}`).join(', ')}`;
    const text = [assignments, removals, addition?.text].filter(Boolean).join(' ');
    const values = Object.fromEntries(set.map(([name, value]) => [`new_${name}`, value]));
    const command = new UpdateItemCommand({
      TableName: this.#name,
      Key: toAttributes(key),
      UpdateExpression: text,
      ConditionExpression: condition?.text,
      ReturnValues: addition && 'ALL_NEW',
      ...placeholders({ text, values }, addition, condition),
    });
    return this.#client.send(command).catch(ignoring(CONDITION_FAILED));
  }

  #stamp(): Item {
    return {
      format: LEDGER_FORMAT,
      [TABLE_LAYOUT.timeToLive]: Math.floor((this.#clock.now() + RETENTION_MS) / SECOND),
    };
  }
}

/** A time as part of a sort key. */
export const timeKey = (time: number): string => String(Math.max(0, Math.floor(time))).padStart(13, '0');

export const startingWith = (pk: string, prefix: string): Expression => ({
  text: '#pk = :pk AND begins_with(#sk, :prefix)',
  values: { pk, prefix },
});

/**
 * Compare-and-set on an item's `token`. Our own token passes too: if the reply to this very write is lost, the SDK's
 * resend must not mistake it for a rival's.
 */
export const stillHeldBy = (seen: string | undefined, mine: string): Expression =>
  seen === undefined
    ? { text: 'attribute_not_exists(#token) OR #token = :mine', values: { mine } }
    : { text: '#token = :seen OR #token = :mine', values: { seen, mine } };

const toAttributes = (item: object) => marshall(item, { removeUndefinedValues: true });

function placeholders(...expressions: (Expression | undefined)[]) {
  const names = expressions.flatMap((expression) => expression?.text.match(/#\w+/g) ?? []);
  const values = expressions.flatMap((expression) => Object.entries(expression?.values ?? {}));
  return {
    ExpressionAttributeNames: names.length ? Object.fromEntries(names.map((name) => [name, name.slice(1)])) : undefined,
    ExpressionAttributeValues: values.length
      ? toAttributes(Object.fromEntries(values.map(([name, value]) => [`:${name}`, value])))
      : undefined,
  };
}
