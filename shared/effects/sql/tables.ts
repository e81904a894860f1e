import { writeThroughConnector } from '../connectors.ts';
import { PATH_FORMATS } from '../formats.ts';
import { FRESH, hole, HOLES, isKnown, mayEqual, RANDOM, TIED } from '../holes.ts';
import type { Write } from '../recorder.ts';
import { joinAllRows, joinRows, plainRows, taintOfColumn, taintOfRows, type Rows } from '../rows.ts';
import type { Context } from '../session.ts';
import { mayOverlap, table, type Target } from '../targets.ts';
import { path } from '../uris.ts';
import type { Relation } from './relation.ts';

/** The table that a name means, or the path in delta.`/a/b`. */
export function targetOf({ session }: Context, parts: readonly string[]): Target {
  const [format = '', location = ''] = parts;
  if (parts.length === 2 && PATH_FORMATS.has(format.toLowerCase()) && (location.includes('/') || !isKnown(location)))
    return path(location, format.toLowerCase() === 'delta');
  const target = session.table(parts);
  return { ...target, delta: session.storage.get(target.name)?.delta ?? true };
}

/** The key of a temporary view or function with this name. */
export const temporaryName = (parts: readonly string[]): string =>
  parts
    .join('.')
    .toLowerCase()
    .replace(/^(system\.)?session\./, '');

/** A merge or an update does not say which column has its audit timestamp. */
function changedBy(rows: Rows): Rows {
  const random = taintOfRows(rows) & RANDOM;
  const tainted = new Map([...rows.tainted].map(([name, taint]) => [name, random | (taint & TIED)]));
  return { ...plainRows(random | (rows.taint & TIED)), ...(taintOfRows(rows) & TIED && { tainted }) };
}

/** Each once, since a loop writes the same rows many times. */
function rowsLeftBy(writes: readonly Write[]): Rows[] {
  const left: Rows[] = [];
  const [loaded, changed] = [new Set<Rows>(), new Set<Rows>()];
  for (const { rows, operation } of writes) {
    const seen = operation === 'merge' || operation === 'update' ? changed : loaded;
    if (!rows || seen.has(rows)) continue;
    seen.add(rows);
    left.push(seen === changed ? changedBy(rows) : rows);
  }
  return left;
}

const VERSION = new RegExp(`@v?(\\d+|${HOLES.source})$`, 'i');

/** A Delta table's name or path, without the `@v3` or the time by which an earlier version is read. */
export const withoutVersion = (name: string): string => name.replace(VERSION, '');

/** Reads a table or a path. What the task has written there comes back as it was made. */
export function readTarget({ recorder }: Context, given: Target, { seesCommits = false } = {}): Rows {
  const target = given.kind === 'path' && given.delta ? { ...given, name: withoutVersion(given.name) } : given;
  recorder.read(target, { seesCommits: seesCommits || target.name !== given.name });
  const writes = recorder.writesTo(target);
  // Of a file that is written or copied as bytes, no columns are known.
  const isBytes = writes.some(
    (one) =>
      one.target.kind === 'path' &&
      !one.target.delta &&
      !one.makesParts &&
      !one.checkpoint &&
      one.operation !== 'delete',
  );
  return joinAllRows([plainRows(isBytes ? recorder.inFiles & FRESH : 0), ...rowsLeftBy(writes)]);
}

/** A table that numbers its rows gives them other numbers each time that the task loads it anew. */
function withGenerated({ session, recorder }: Context, target: Target, rows: Rows): Rows {
  const names = session.generated.get(target.name)?.split(',');
  const removes = ({ operation }: Write) => operation === 'overwrite' || operation === 'delete';
  if (!names || !recorder.writesTo(target).some(removes)) return rows;
  const ids = names.map((name) => [name, taintOfColumn(rows, name) | TIED] as const);
  return { ...rows, tainted: new Map([...rows.tainted, ...ids]) };
}

/** What the views of `information_schema` show. */
const INFORMATION = [
  [/_tags$/, 'tag'],
  [/^(tables|columns|schemata|catalogs|volumes)$/, 'comment'],
  [/^catalogs$/, 'catalog'],
  [/^(schemata|volumes)$/, 'schema'],
  [/^columns$/, 'columns'],
] as const;

/** Reads a table, a path or a view. */
export function readTable(context: Context, parts: readonly string[], { seesCommits = false } = {}): Relation {
  const { session, recorder } = context;
  const name = temporaryName(parts);
  const temporary = session.views.get(name);
  if (temporary) return temporary;
  const target = targetOf(context, parts);
  // It says which tables there are, and when each was changed.
  if (/(^|\.)information_schema\.(tables|columns)$/.test(target.name)) readAnyTable(context);
  const described = /(?:^|\.)information_schema\.(\w+)$/.exec(target.name)?.[1];
  for (const [pattern, kind] of INFORMATION)
    if (described && pattern.test(described)) recorder.metadata.lookUp(kind, undefined, true);
  const own = withGenerated(context, target, readTarget(context, target, { seesCommits }));
  const location = session.storage.get(target.name)?.location;
  const written = location ? joinRows(own, readTarget(context, path(location, target.delta), { seesCommits })) : own;
  let inViews = 0;
  for (const [view, rows] of session.views.all) if (mayEqual(view, name)) inViews |= taintOfRows(rows);
  return (
    session.permanentViews.get(target.name) ?? {
      ...joinRows(written, plainRows(inViews)),
      startsLike: target,
    }
  );
}

/** A whole clause or predicate that is unknown may hold a subquery of any table. */
export const readAnyTable = ({ recorder }: Context): void => recorder.read(table([hole()]));

/** Changes the rows of a table that exists. */
export function writeTable(context: Context, parts: readonly string[], write: Write): void {
  const { session, recorder } = context;
  const target = targetOf(context, parts);
  if (session.views.get(temporaryName(parts)) || session.permanentViews.get(target.name))
    return recorder.unknown('writes through a view');
  writeTarget(context, target, write);
}

/** To have read the files of a table that the task created is to have read the table. */
export function writeTarget({ session, recorder }: Context, target: Target, write: Write): void {
  const { location, isForeign } = session.storage.get(target.name) ?? {};
  if (isForeign) return writeThroughConnector(recorder);
  const readsItsFiles = location && recorder.reads.some((read) => mayOverlap(read.target, path(location)));
  if (readsItsFiles) recorder.read(target, { seesCommits: true });
  recorder.write(target, write);
}
