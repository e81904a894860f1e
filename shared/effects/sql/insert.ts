import { isKnown, UNSTABLE } from '../holes.ts';
import type { Write } from '../recorder.ts';
import { taintOfColumn, taintOfRows } from '../rows.ts';
import type { Context } from '../session.ts';
import { path } from '../uris.ts';
import { after, Cursor, namesOf, optionsOf } from './cursor.ts';
import { readPartition, readWindow, scopeOfTable } from './dml.ts';
import { placedIn } from './positions.ts';
import { runQuery } from './query.ts';
import { withColumns, type Relation } from './relation.ts';
import { scan } from './scan.ts';
import { targetOf, writeTable } from './tables.ts';
import { isBareHole, sql, Unparsed, type Tokens } from './tokens.ts';

const QUERY = ['SELECT', 'WITH', 'VALUES', 'FROM', 'TABLE'];
const QUERY_STARTS = [...QUERY, ...QUERY.map((key) => `( ${key}`), '( ( SELECT'];

/** A window that no rows are known to be in. */
const WHERE_IT_HAS_ROWS = 'the partitions that it has rows for';

/** A WITH clause and a query, which may have its own. */
export const withCtes = (ctes: Tokens, query: Tokens): Tokens =>
  ctes.length === 0 ? query : sql`${ctes} SELECT * FROM (${query})`;

/** What follows INSERT. `from` is the FROM clause that the inserts of one statement share. */
export function insert(context: Context, cursor: Cursor, ctes: Tokens, from: Tokens = []): void {
  cursor.take('WITH SCHEMA EVOLUTION');
  const overwrites = cursor.expect('INTO', 'OVERWRITE') === 'OVERWRITE';
  const query = () => runQuery(context, withCtes(ctes, [...from, ...cursor.rest()]));
  const directory = overwrites && cursor.take('LOCAL DIRECTORY', 'DIRECTORY');
  if (directory) return overwriteDirectory(context, cursor, directory !== 'DIRECTORY', query);

  cursor.take('TABLE');
  const parts = cursor.name();
  if (cursor.take('AS') || (cursor.peek(1)?.key === 'REPLACE' && !cursor.sees('SELECT'))) cursor.name();
  const listed = () => (cursor.sees('(') && !cursor.sees(...QUERY_STARTS) ? namesOf(cursor.group()) : []);
  const early = listed();
  const { fixed, dynamic } = readPartition(cursor);
  cursor.take('IF NOT EXISTS');
  const columns = [...early, ...listed()];
  let isByName = cursor.take('BY NAME');
  const replaces = cursor.take('REPLACE WHERE', 'REPLACE USING', 'REPLACE ON');
  const keys = replaces === 'REPLACE USING' ? namesOf(cursor.group()) : dynamic;
  const predicate = replaces && replaces !== 'REPLACE USING' ? untilQuery(cursor) : fixed;
  isByName ??= cursor.take('BY NAME');
  // A hole here may limit the overwrite, as well as be the query.
  const isOpen = isBareHole(cursor.peek());
  if (cursor.done) throw new Unparsed();

  const selected = replaces === 'REPLACE ON' ? scan(context, sql`${ctes} ${predicate} AND ${cursor.rest()}`) : query();
  // With no list, columns are matched by position, whatever the query calls them.
  const declared = context.session.columns.get(targetOf(context, parts).name)?.split(',');
  if (columns.length === 0 && !isByName && declared && declared.length === selected.columns?.length)
    columns.push(...declared);
  const isPositional = columns.length === 0 && !isByName && !overwrites && !replaces;
  // A fixed partition has no column in the query, and shifts those after it.
  const unplaced = fixed.length > 0 ? { ...selected, columns: [], startsLike: undefined } : selected;
  const rows = isPositional
    ? placedIn(context, unplaced, targetOf(context, parts))
    : withColumns(selected, isKnown(columns.join()) ? columns : ['']);
  const window = readWindow(context, scopeOfTable(parts), replaces === 'REPLACE ON' ? [] : predicate, 'replaces');
  if (!overwrites && !replaces) {
    const satisfies = [...rows.satisfies, ...(window.where ?? [])];
    return writeTable(context, parts, { operation: 'append', rows: { ...rows, satisfies } });
  }
  const write: Write = { operation: 'overwrite', rows, ...window };
  const mode = context.session.conf.get('spark.sql.sources.partitionOverwriteMode');
  write.mayKeepRows = !replaces && fixed.length === 0 && mode === undefined && !context.code.sparkConf;
  const isDynamic =
    keys.length > 0 || (!replaces && fixed.length === 0 && (mode ?? 'static').toLowerCase() !== 'static');
  if (isDynamic || isOpen || replaces === 'REPLACE ON') write.where = [...(window.where ?? []), WHERE_IT_HAS_ROWS];
  const doubt = isOpen
    ? 'overwrites a table in a way that cannot be worked out'
    : doubtOfReplacing(context, replaces, isDynamic, keys, rows);
  writeTable(context, parts, { ...write, ...(doubt && { doubt }) });
}

/** `IN (SELECT …)` is part of the predicate, and `'a' (SELECT …)` is the query. */
function untilQuery(cursor: Cursor): Tokens {
  const start = cursor.index;
  for (cursor.until(...QUERY_STARTS); !cursor.done; cursor.until(...QUERY_STARTS)) {
    if (!/^(IN|EXISTS|AND|OR|NOT|BETWEEN|DISTINCT|[<>=!]+)$/.test(cursor.peek(-1)!.key)) break;
    if (cursor.sees('(')) cursor.group();
    else cursor.next();
  }
  return cursor.tokens.slice(start, cursor.index);
}

function doubtOfReplacing(
  { session }: Context,
  replaces: string | undefined,
  isDynamic: boolean,
  keys: string[],
  rows: Relation,
) {
  if (replaces === 'REPLACE ON') return 'replaces rows on a condition that the rows it inserts may not meet';
  const isChecked = session.conf.get('spark.databricks.delta.replaceWhere.constraintCheck.enabled') ?? 'true';
  if (replaces === 'REPLACE WHERE' && isChecked.toLowerCase() !== 'true')
    return 'replaces a window that its rows may lie outside';
  const taint = keys.length > 0 ? keys.reduce((all, key) => all | taintOfColumn(rows, key), 0) : taintOfRows(rows);
  // Partition columns are matched by position, so one may have any name in the query.
  const isUnnamed = !replaces && keys.some((key) => !rows.columns?.includes(key));
  return isDynamic && (isUnnamed ? taintOfRows(rows) : taint) & UNSTABLE
    ? 'replaces partitions that may be others in a rerun'
    : undefined;
}

function overwriteDirectory(context: Context, cursor: Cursor, isLocal: boolean, query: () => Relation): void {
  const clauses = cursor.until(...QUERY_STARTS);
  const location =
    clauses[0]?.kind === 'string' ? clauses[0].text : optionsOf(after(clauses, 'OPTIONS')?.group() ?? []).get('path');
  if (location === undefined) throw new Unparsed();
  const target = path(isLocal ? `file:${location}` : location, after(clauses, 'USING')?.peek()?.key === 'DELTA');
  context.recorder.write(target, { operation: 'overwrite', rows: query() });
}
