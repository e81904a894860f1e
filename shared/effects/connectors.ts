import { isKnown } from './holes.ts';
import { plainlyChanges } from './libraries/packages/queries.ts';
import type { Recorder } from './recorder.ts';

// JDBC and the other connectors, by which Spark reads and writes another system.

/** Their options that hold statements for the other system to run. */
const STATEMENTS = ['sessionInitStatement', 'prepareQuery', 'preactions', 'postactions', 'script'];
/** Those that hold a query. */
export const QUERIES = ['query', 'dbtable', 'pipeline', 'aggregation.pipeline'];
/** The stages by which a MongoDB pipeline writes. */
const WRITING_STAGE = /\$(merge|out)\b/;

/** A read can change the other system, through a statement that it hands over. */
export function noteStatements(recorder: Recorder, isSet: (option: string) => boolean, queries: string[]): void {
  const changes = (query: string) => plainlyChanges(query) || WRITING_STAGE.test(query);
  if (STATEMENTS.some(isSet) || queries.some(changes)) recorder.unknown('has another database run a statement');
}

/** Whether it reads through a warehouse, which may be this workspace's, and so may read any of the task's own tables. */
export const readsDatabricks = (format: string, url = ''): boolean =>
  format === 'databricks' || /^jdbc:(databricks|spark):/i.test(url);

/** The options that fix where a stream with no checkpoint starts. Without one, it never gets old messages again. */
const QUEUES = new Map([
  ['kafka', ['startingOffsets', 'startingTimestamp', 'startingOffsetsByTimestamp']],
  ['kinesis', ['initialPosition']],
  ['pulsar', ['startingOffsets', 'startingTime']],
  ['eventhubs', []],
  ['pubsub', []],
]);

/** Notes a read of a queue that may not give the same messages twice. */
export function noteQueue(recorder: Recorder, format: string, option: (name: string) => string | undefined): void {
  const isFixed = (start?: string) => start !== undefined && isKnown(start) && !/latest|-1\b/i.test(start);
  const starts = QUEUES.get(format)?.map(option);
  if (starts && !starts.some(isFixed)) recorder.readsQueue = true;
}

export const writeThroughConnector = (recorder: Recorder): void =>
  recorder.outside('writes to another system through a connector');
