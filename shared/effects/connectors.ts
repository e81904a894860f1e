import { plainlyChanges } from './libraries/packages/queries.ts';
import type { Recorder } from './recorder.ts';

// JDBC and the other connectors, by which Spark reads and writes another system.

/** Their options that hold statements for the other system to run. */
const STATEMENTS = ['sessionInitStatement', 'prepareQuery', 'preactions', 'postactions', 'script'];
/** Those that hold a query. */
export const QUERIES = ['query', 'dbtable'];

/** A read can change the other system, through a statement that it hands over. */
export function noteStatements(recorder: Recorder, isSet: (option: string) => boolean, queries: string[]): void {
  if (STATEMENTS.some(isSet) || queries.some(plainlyChanges)) recorder.unknown('has another database run a statement');
}

export const writeThroughConnector = (recorder: Recorder): void =>
  recorder.outside('writes to another system through a connector');
