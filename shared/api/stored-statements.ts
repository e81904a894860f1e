import { isRecord } from '../model/runs/parameters.ts';

const STATEMENT = /^Running (?:RESTORE TABLE|DELETE FROM) (\S+) .*/s;
/** In JSON. A reviver takes several times as long as the parse, and few responses have anything for it. */
const MAY_HAVE_STATEMENT = /"Running |"undoes":/;

function dropStatement(_key: string, value: unknown): unknown {
  if (typeof value === 'string') return value.replace(STATEMENT, 'Started a rollback of $1.');
  // A job's parameters may have the same names, but hold only text.
  if (isRecord(value) && Array.isArray(value.undoes)) delete (value as { sql?: string }).sql;
  return value;
}

/**
 * Release 0.1.0 stored a rollback's SQL in a run's events and rollback offers. By now it is stale, and must not be
 * handed to anyone who might run it.
 */
export function withoutStatements<T>(records: T): T {
  const text = JSON.stringify(records);
  return JSON.parse(text, MAY_HAVE_STATEMENT.test(text) ? dropStatement : undefined) as T;
}
