import { taintOfListing } from '../fresh-names.ts';
import { hole, METRIC } from '../holes.ts';
import { plainRows } from '../rows.ts';
import type { Context } from '../session.ts';
import { path } from '../uris.ts';
import { alter, drop, maintain, refresh, restore } from './alter.ts';
import { CONTAINERS, create } from './create.ts';
import { after, Cursor } from './cursor.ts';
import { copyInto, deleteFrom, loadData, truncate, update } from './dml.ts';
import { insert } from './insert.ts';
import { merge } from './merge.ts';
import { readDeclaration } from './pipelines.ts';
import { runQuery } from './query.ts';
import type { Relation } from './relation.ts';
import { declare, reset, set, setToUnknown, use } from './settings.ts';
import { readTable, targetOf, temporaryName } from './tables.ts';
import { isBareHole, isName, lex, sql, Unparsed, type Tokens } from './tokens.ts';

/** Reads what follows its keywords. */
type Statement = (context: Context, cursor: Cursor) => Relation | void;

const nothing: Statement = () => {};
const repeatable =
  (does: string): Statement =>
  ({ recorder }) =>
    recorder.repeatable(does);

function cache(context: Context, cursor: Cursor): void {
  if (cursor.sees('SELECT')) return;
  cursor.take('LAZY');
  cursor.expect('TABLE');
  const name = temporaryName(cursor.name());
  if (cursor.take('OPTIONS')) cursor.group();
  cursor.take('AS');
  if (!cursor.done) context.session.views.set(name, runQuery(context, cursor.rest()));
}

/** What they give changes as the table is written. */
function readsTable(context: Context, cursor: Cursor): Relation {
  const parts = cursor.name();
  for (const kind of ['comment', 'columns'] as const)
    context.recorder.metadata.lookUp(kind, targetOf(context, parts).name);
  return { ...readTable(context, parts), startsLike: undefined };
}

const showColumns: Statement = (context, cursor) =>
  context.recorder.metadata.lookUp('columns', targetOf(context, cursor.name()).name);

const showSchemas: Statement = ({ recorder }) => recorder.metadata.lookUp('schema');

function comment(context: Context, cursor: Cursor): void {
  const name = cursor.take('TABLE') && targetOf(context, cursor.name()).name;
  context.recorder.changeMetadata('comment', name);
  context.recorder.repeatable('sets a comment');
}

function showTables(context: Context, cursor: Cursor): void {
  readTable(context, [...(cursor.take('IN', 'FROM') ? cursor.name() : []), hole()]);
}

/** It is how some code asks whether a table is there. */
function describe(context: Context, cursor: Cursor): void {
  cursor.take('TABLE');
  cursor.take('EXTENDED', 'FORMATTED');
  if (cursor.sees(...CONTAINERS))
    for (const kind of ['comment', cursor.sees('CATALOG') ? 'catalog' : 'schema'] as const)
      context.recorder.metadata.lookUp(kind);
  else if (isName(cursor.peek()) && !cursor.sees(...QUERIES, 'QUERY', 'FUNCTION', 'EXTERNAL'))
    readsTable(context, cursor);
}

/** By their first keywords. The first that fits is taken. */
const STATEMENTS: Record<string, Statement> = {
  'COPY INTO': (context, cursor) => (copyInto(context, cursor), plainRows(METRIC)),
  'LOAD DATA': loadData,
  TRUNCATE: truncate,
  RESTORE: restore,
  CREATE: (context, cursor) => create(context, cursor),
  REPLACE: (context, cursor) => create(context, cursor, true),
  ALTER: (context, cursor) => alter(context, cursor),
  DROP: (context, cursor) => drop(context, cursor),
  UNDROP: ({ recorder }) => recorder.outside('brings back a dropped table'),
  REFRESH: refresh,
  OPTIMIZE: maintain,
  VACUUM: maintain,
  REORG: maintain,
  'ANALYZE TABLES': repeatable('computes statistics'),
  ANALYZE: maintain,
  'MSCK REPAIR TABLE': maintain,
  'FSCK REPAIR': maintain,
  REPAIR: maintain,
  'CONVERT TO DELTA': maintain,
  GENERATE: repeatable('writes a manifest'),
  SYNC: repeatable('updates tables in Unity Catalog'),
  GRANT: repeatable('grants a privilege'),
  REVOKE: repeatable('revokes a privilege'),
  DENY: repeatable('denies a privilege'),
  'COMMENT ON': comment,
  'UNSET TAG': ({ recorder }) => (recorder.changeMetadata('tag'), recorder.repeatable('removes a tag')),
  USE: (context, cursor) => use(context, cursor),
  DECLARE: declare,
  SET: set,
  RESET: reset,
  CALL: ({ recorder }) => recorder.unknown('calls a procedure, whose code cannot be read'),
  CACHE: cache,
  'SHOW PARTITIONS': readsTable,
  'SHOW TBLPROPERTIES': readsTable,
  'DESCRIBE DETAIL': readsTable,
  'DESC DETAIL': readsTable,
  'SHOW COLUMNS IN': showColumns,
  'SHOW COLUMNS FROM': showColumns,
  LIST: ({ recorder }, cursor) => plainRows(taintOfListing(recorder, recorder.list(path(cursor.next().text)).folder)),
  'SHOW CREATE TABLE': readsTable,
  ...Object.fromEntries(['SCHEMAS', 'DATABASES', 'VOLUMES'].map((kind) => [`SHOW ${kind}`, showSchemas])),
  'SHOW CATALOGS': ({ recorder }) => recorder.metadata.lookUp('catalog'),
  'SHOW TABLES': showTables,
  'SHOW TABLE EXTENDED': showTables,
  DESCRIBE: describe,
  DESC: describe,
  'REMOVE WIDGET': ({ session }, cursor) => session.removeWidget(cursor.next().text),
  FETCH: (context, cursor) => setToUnknown(context, after(cursor.tokens, 'INTO')?.rest() ?? [], 0),
  SIGNAL: ({ flow }) => flow.mayRaise(),
  RESIGNAL: ({ flow }) => flow.mayRaise(),
  ...Object.fromEntries(
    [
      'SHOW',
      'EXPLAIN',
      'UNCACHE',
      'CLEAR CACHE',
      'GET DIAGNOSTICS',
      'OPEN',
      'CLOSE',
      'BEGIN TRANSACTION',
      'START TRANSACTION',
      'COMMIT',
    ].map((keywords) => [keywords, nothing]),
  ),
};

const KEYWORDS = Object.keys(STATEMENTS);
const QUERIES = ['SELECT', 'VALUES', 'TABLE', 'FROM', '(', 'DESCRIBE HISTORY', 'DESC HISTORY'];

/** A WITH clause, which a query or any change of rows may follow. */
function readCtes(cursor: Cursor): Tokens {
  const start = cursor.take('WITH RECURSIVE', 'WITH');
  if (!start) return [];
  const ctes: Tokens[] = [];
  do {
    const head = cursor.until('AS (', '( SELECT');
    // Spark lets AS be left out.
    cursor.take('AS');
    ctes.push(sql`, ${head} AS (${cursor.group()})`);
  } while (cursor.take(','));
  return [...lex(start).tokens, ...ctes.flat().slice(1)];
}

/** Follows one statement whose parameters are bound. */
export function runStatement(context: Context, tokens: Tokens): Relation {
  if (context.code.inPipeline && readDeclaration(context, tokens)) return plainRows();
  const cursor = new Cursor(tokens);
  const ctes = readCtes(cursor);
  const verb = cursor.take('INSERT', 'MERGE', 'UPDATE', 'DELETE');
  if (verb === 'INSERT') insert(context, cursor, ctes);
  else if (verb === 'MERGE') merge(context, cursor, ctes);
  else if (verb) {
    if (ctes.length > 0) runQuery(context, sql`${ctes} SELECT 1`);
    (verb === 'UPDATE' ? update : deleteFrom)(context, cursor);
  } else if (cursor.sees('FROM') && after(tokens, 'INSERT')) {
    const from = cursor.until('INSERT');
    while (cursor.take('INSERT')) insert(context, new Cursor(cursor.until('INSERT')), ctes, from);
  } else if (cursor.sees(...QUERIES)) {
    // After a FROM clause, a hole may be an INSERT.
    if (cursor.sees('FROM', '(') && !tokens.some(({ key }) => key === 'SELECT') && tokens.some(isBareHole))
      throw new Unparsed();
    return runQuery(context, [...ctes, ...cursor.rest()]);
  } else return STATEMENTS[cursor.expect(...KEYWORDS)]!(context, cursor) ?? plainRows();
  return plainRows(METRIC);
}
