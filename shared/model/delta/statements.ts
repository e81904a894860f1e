import { utcDateOf } from '../../util/clock.ts';
import type { RollbackOffer } from '../reasons.ts';
import { isDynamic } from '../runs/parameters.ts';
import { partsOf, pathOf, quote, tableInSql } from './table-name.ts';
import { windowParameters } from './window.ts';

// All the SQL that tuckpoint runs. Names are quoted and values are bound; the only text that goes in as written is a
// load window from the policy.

/** A load window with the run's values for its markers. */
export interface Window {
  predicate: string;
  parameters: Record<string, string>;
}

/** The window, or the names of the markers that the run has no literal value for. */
export function bindWindow(
  predicate: string,
  values: Readonly<Record<string, string>>,
): Window | { missing: string[] } {
  const names = windowParameters(predicate);
  const missing = names.filter((name) => !Object.hasOwn(values, name) || isDynamic(values[name]!));
  if (missing.length > 0) return { missing };
  return { predicate, parameters: Object.fromEntries(names.map((name) => [name, values[name]!])) };
}

const rowsIn = (table: string, window?: Window) =>
  `FROM ${tableInSql(table)}${window ? ` WHERE (${window.predicate})` : ''}`;

export const describeHistory = (table: string, limit: number): Statement => ({
  sql: `DESCRIBE HISTORY ${tableInSql(table)} LIMIT ${limit}`,
});

/** The same of several tables, as Databricks' dbt adapter asks for it. `position` says which table a row is of. */
export const describeHistories = (tables: readonly string[], limit: number): Statement => ({
  sql: tables
    .map((table, index) => `SELECT ${index} AS position, * FROM (${describeHistory(table, limit).sql})`)
    .join(' UNION ALL '),
});

export function listTables(wildcard: string): Statement {
  const { catalog, schema } = partsOf(wildcard);
  return {
    sql: `SELECT table_name, table_type, data_source_format FROM ${quote(catalog)}.information_schema.tables WHERE table_schema = :schema`,
    parameters: { schema },
  };
}

export const countRows = (table: string): Statement => ({ sql: `SELECT count(*) ${rowsIn(table)}` });

const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** LIST takes only a literal, so whatever could end one, or start a variable in it, is escaped. */
export const listFiles = (uri: string): Statement => ({ sql: `LIST '${uri.replace(/[^\w:/@.=-]/g, escaped)}'` });

export const countWindow = (table: string, window: Window): Statement => ({
  sql: `SELECT count(*) ${rowsIn(table, window)}`,
  parameters: window.parameters,
});

/** It is built only to be sent, just after its check. */
export function statementFor({ table, window, parameters = {}, restoreTo }: RollbackOffer): Statement {
  return window === undefined
    ? { sql: `RESTORE TABLE ${tableInSql(table)} TO VERSION AS OF ${restoreTo}` }
    : { sql: `DELETE ${rowsIn(table, { predicate: window, parameters })}`, parameters };
}

/** The jobs, pipelines, notebooks, queries and dashboards that have read a table since a day. */
export function listReaders(table: string, since: number): Statement {
  const path = pathOf(table);
  const column = path ? 'source_path' : 'source_table_full_name';
  return {
    sql: `SELECT DISTINCT entity_type, entity_id FROM system.access.table_lineage WHERE ${column} = :table AND event_date >= CAST(:since AS DATE) AND entity_id IS NOT NULL LIMIT 100`,
    parameters: { table: path ?? Object.values(partsOf(table)).join('.'), since: utcDateOf(since) },
  };
}

/** Answers the number of keys that occur more than once, and the number of surplus rows. */
export function countDuplicates(table: string, key: readonly string[], window?: Window): Statement {
  const groups = `SELECT count(*) AS copies ${rowsIn(table, window)} GROUP BY ${key.map(quote).join(', ')} HAVING count(*) > 1`;
  return { sql: `SELECT count(*), coalesce(sum(copies - 1), 0) FROM (${groups})`, parameters: window?.parameters };
}

export interface Statement {
  sql: string;
  /** Values for its `:name` markers. */
  parameters?: Readonly<Record<string, string>>;
}

export interface Rows {
  columns: string[];
  cells: (string | null)[][];
}
