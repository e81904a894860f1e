import { RemovalPolicy } from 'aws-cdk-lib';
import * as dynamodb from 'aws-cdk-lib/aws-dynamodb';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { Construct } from 'constructs';
import { TABLE_LAYOUT } from '../shared/ledger/layout.ts';
import { runPartition } from '../shared/ledger/ledger.ts';
import { successesPartition, successesSchema } from '../shared/ledger/successes.ts';
import { receiptSchema } from '../shared/model/receipt.ts';
import type { RunRecord } from '../shared/model/run-record.ts';
import { FLOOD_ATTRIBUTES } from '../shared/notify/flood.ts';
import { following } from '../shared/reconcile/lease.ts';
import { changesFor } from '../shared/triggers/webhook/event.ts';
import { allow, allowKeyThrough } from './permissions.ts';

const { STRING, NUMBER } = dynamodb.AttributeType;

export function ledgerTable(scope: Construct, encryptionKey?: IKey): dynamodb.Table {
  const { partitionKey, sortKey, timeToLive, dueIndex } = TABLE_LAYOUT;
  // Changing this id would replace the table.
  const table = new dynamodb.Table(scope, 'Ledger', {
    partitionKey: { name: partitionKey, type: STRING },
    sortKey: { name: sortKey, type: STRING },
    timeToLiveAttribute: timeToLive,
    billingMode: dynamodb.BillingMode.PAY_PER_REQUEST,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    removalPolicy: RemovalPolicy.RETAIN,
    deletionProtection: true,
    encryptionKey,
  });
  table.addGlobalSecondaryIndex({
    indexName: dueIndex.name,
    partitionKey: { name: dueIndex.partitionKey, type: STRING },
    sortKey: { name: dueIndex.sortKey, type: NUMBER },
    projectionType: dynamodb.ProjectionType.KEYS_ONLY,
  });
  return table;
}

/** Some actions on the table. IAM can narrow them by partition key and by attribute, but not by sort key. */
export interface LedgerRule {
  actions: string[];
  /** Patterns of partition keys, in which `*` matches anything. */
  partitions?: string[];
  /** What a request may name, besides what every write does. */
  attributes?: string[];
}

const IN_EVERY_WRITE = [TABLE_LAYOUT.partitionKey, TABLE_LAYOUT.sortKey, TABLE_LAYOUT.timeToLive, 'format'];

const ANY_RUN = { workspace: '*', runId: '*' };

/** The function is public, so it may only take a run's lease and note a success: it cannot write an approval, an intent or a claim. */
export const WEBHOOK_ACCESS: LedgerRule[] = [
  { actions: ['GetItem'], partitions: [runPartition(ANY_RUN)] },
  {
    actions: ['UpdateItem'],
    partitions: [runPartition(ANY_RUN)],
    attributes: [
      'lease' satisfies keyof RunRecord,
      ...Object.keys({ ...ANY_RUN, ...following(ANY_RUN, 0), ...changesFor({ event_type: 'jobs.on_failure' }, 0) }),
    ],
  },
  { actions: ['UpdateItem'], partitions: [successesPartition('*')], attributes: Object.keys(successesSchema.shape) },
];

/** Its receipts, its count of messages and the rate limiters that space them. Of a run, it only reads whether it is held. */
export const NOTIFY_ACCESS: LedgerRule[] = [
  { actions: ['GetItem'], partitions: ['notice#*', 'messages#*', runPartition(ANY_RUN)] },
  { actions: ['Query'], partitions: ['notice#*', 'messages#*'] },
  {
    actions: ['PutItem', 'UpdateItem'],
    // `${*}` is a star itself. These rate limiters belong to no workspace.
    partitions: ['notice#*', 'messages#*', 'limits#${*}'],
    attributes: [...Object.keys(receiptSchema.shape), ...FLOOD_ATTRIBUTES, 'freeAt'],
  },
];

/** What `notify` also needs where a destination shows alerts: its own items, and to read a brake. */
export const ALERTS_ACCESS: LedgerRule[] = [
  { actions: ['GetItem'], partitions: ['limits#*'] },
  { actions: ['GetItem', 'Query', 'PutItem', 'UpdateItem'], partitions: ['alert#*'] },
];

export function allowUsingLedger(role: IRole, table: dynamodb.ITable, rules: LedgerRule[], readsQueue = false): void {
  for (const { actions, partitions, attributes } of rules) {
    const conditions = partitions && {
      'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': partitions },
      ...(attributes && { 'ForAllValues:StringEquals': { 'dynamodb:Attributes': [...IN_EVERY_WRITE, ...attributes] } }),
    };
    const named = actions.map((action) => `dynamodb:${action}`);
    allow(role, named, [table.tableArn], conditions);
  }
  if (readsQueue) allow(role, ['dynamodb:Query'], [`${table.tableArn}/index/${TABLE_LAYOUT.dueIndex.name}`]);
  allowKeyThrough('dynamodb', role, table.encryptionKey);
}
