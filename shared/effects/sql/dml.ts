import { hasRewrittenParts } from '../fresh-names.ts';
import { isKnown, shapeOf } from '../holes.ts';
import { plainRows } from '../rows.ts';
import type { Context } from '../session.ts';
import { path } from '../uris.ts';
import { doubtOfAssignments, readAssignments, rowsAfter } from './assignments.ts';
import { conditionsOf, unqualified } from './conditions.ts';
import { after, Cursor, itemsOf, optionsOf } from './cursor.ts';
import { doubtOfWindow, evaluateFilter } from './expression.ts';
import { EMPTY_SCOPE, runQuery } from './query.ts';
import type { Scope } from './scope.ts';
import { writeTable } from './tables.ts';
import { parseTerm } from './terms.ts';
import { isBareHole, sql, token, Unparsed, type Tokens } from './tokens.ts';

export const scopeOfTable = (name: readonly string[]): Scope => ({
  ...EMPTY_SCOPE,
  sources: [{ name: name.map((part) => part.toLowerCase()), rows: plainRows() }],
});

/** The table that a statement changes, and its alias, which ends at one of these keywords. */
export function readTargetScope(cursor: Cursor, ...before: string[]): { parts: string[]; scope: Scope } {
  const parts = cursor.name();
  const hasAlias = cursor.take('AS') ?? !(cursor.done || cursor.sees(...before) || isBareHole(cursor.peek()));
  return { parts, scope: scopeOfTable(hasAlias ? cursor.name() : parts) };
}

/** The rows that a statement takes in, for `Write`. `verb` starts the phrase of a doubt. */
export function readWindow(context: Context, scope: Scope, predicate: Tokens, verb: string) {
  if (predicate.length === 0) return {};
  const window = evaluateFilter(context, scope, parseTerm(predicate));
  const [where, doubt] = [unqualified(conditionsOf(window.term)), doubtOfWindow(window)];
  return { ...(where.length > 0 && { where }), ...(doubt && { doubt: `${verb} rows ${doubt}` }) };
}

/** What follows WHERE. A hole may bring its own. */
function predicateOf(cursor: Cursor): Tokens {
  if (!cursor.done && !isBareHole(cursor.peek())) cursor.expect('WHERE');
  if (cursor.done && cursor.peek(-1)?.key === 'WHERE') throw new Unparsed();
  return cursor.rest();
}

/** The predicate that `PARTITION (a = 1, b)` makes of its fixed columns, and the others. */
export function readPartition(cursor: Cursor): { fixed: Tokens; dynamic: string[] } {
  const items = cursor.take('PARTITION') ? itemsOf(cursor.group()) : [];
  const isDynamic = (item: Tokens) => item.length === 1 && isKnown(item[0]!.text);
  return {
    fixed: items
      .filter((item) => !isDynamic(item))
      .flatMap((item) => sql`AND ${item}`)
      .slice(1),
    dynamic: items.filter(isDynamic).map(([name]) => name!.text.toLowerCase()),
  };
}

export function deleteFrom(context: Context, cursor: Cursor): void {
  cursor.take('FROM');
  const { parts, scope } = readTargetScope(cursor, 'WHERE');
  writeTable(context, parts, {
    operation: 'delete',
    keepsTable: true,
    ...readWindow(context, scope, predicateOf(cursor), 'deletes'),
  });
}

export function truncate(context: Context, cursor: Cursor): void {
  cursor.take('TABLE');
  const parts = cursor.name();
  const { fixed } = readPartition(cursor);
  const predicate = cursor.done ? fixed : predicateOf(cursor);
  writeTable(context, parts, {
    operation: 'delete',
    keepsTable: true,
    ...readWindow(context, scopeOfTable(parts), predicate, 'deletes'),
  });
}

/** The rest of the statement, for `Write.change`. */
export const changeAt = ({ tokens, index }: Cursor): string =>
  shapeOf(
    tokens
      .slice(index)
      .map(({ text }) => text)
      .join(' '),
  );

export function update(context: Context, cursor: Cursor): void {
  const { parts, scope } = readTargetScope(cursor, 'SET');
  cursor.expect('SET');
  const change = changeAt(cursor);
  const assignments = readAssignments(context, scope, cursor.until('WHERE'));
  const window = readWindow(context, scope, predicateOf(cursor), 'updates');
  const doubt = doubtOfAssignments(assignments);
  const rows = rowsAfter(assignments);
  writeTable(context, parts, {
    operation: 'update',
    change,
    rows,
    ...window,
    ...(doubt && { doubt: `updates a table with ${doubt}` }),
  });
}

export function copyInto(context: Context, cursor: Cursor): void {
  const parts = cursor.name();
  if (!cursor.skipPast('FROM')) throw new Unparsed();
  const source = new Cursor(cursor.sees('(') ? cursor.group() : sql`SELECT * FROM ${[cursor.next()]}`);
  const select = source.until('FROM');
  source.expect('FROM');
  const location = source.next().text;
  const rows = runQuery(context, sql`${select} FROM read_files(${[token('string', location)]})`);
  const clauses = cursor.rest();
  if (after(clauses, 'VALIDATE')) return;
  const options = after(clauses, 'COPY_OPTIONS')?.group() ?? [];
  const settings = optionsOf(options);
  const mayForce =
    clauses.some(isBareHole) ||
    !isKnown([...settings.keys()].join()) ||
    (settings.get('force') ?? 'false').toLowerCase() !== 'false';
  context.recorder.loadsFrom.push(path(location));
  // It remembers files by their names.
  const doubt = hasRewrittenParts(context.recorder, path(location))
    ? 'copies files into a table that a rerun writes again under other names'
    : undefined;
  const memory = mayForce
    ? { doubt: 'copies files into a table again, even if they were loaded' }
    : { progress: 'COPY INTO' as const, doubt };
  writeTable(context, parts, { operation: 'append', rows: { ...rows, satisfies: [] }, ...memory });
}

export function loadData(context: Context, cursor: Cursor): void {
  cursor.take('LOCAL');
  cursor.expect('INPATH');
  context.recorder.read(path(cursor.next().text));
  context.recorder.outside('moves files into a table', { removes: true });
}
