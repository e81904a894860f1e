import { noteStatements, QUERIES } from '../connectors.ts';
import { hasRewrittenParts } from '../fresh-names.ts';
import { FRESH, hole, isKnown, taintIn, type Taint } from '../holes.ts';
import type { Write } from '../recorder.ts';
import { plainRows, taintOfRows } from '../rows.ts';
import type { Context } from '../session.ts';
import type { Target } from '../targets.ts';
import { path } from '../uris.ts';
import { after, Cursor, itemsOf, namesOf, optionsOf } from './cursor.ts';
import { evaluate } from './expression.ts';
import { EMPTY_SCOPE, runQuery } from './query.ts';
import { blurred, unionOf, withColumns, type Relation } from './relation.ts';
import { defineTable, type Storage } from './storage.ts';
import { readTable, readTarget, targetOf, temporaryName } from './tables.ts';
import { parseTerm } from './terms.ts';
import { isBareHole, sql, Unparsed, type Token, type Tokens } from './tokens.ts';

interface Definition {
  parts: string[];
  /** What it does if the thing exists. */
  ifExists: 'replace' | 'refresh' | 'keep' | 'fail';
  isTemporary: boolean;
  /** What stands between the name and the query. */
  clauses: Tokens;
  query: Tokens;
}

/** Things that hold no rows of their own. */
export const CONTAINERS = [
  'CATALOG',
  'SCHEMA',
  'DATABASE',
  'VOLUME',
  'SHARE',
  'RECIPIENT',
  'CONNECTION',
  'LOCATION',
  'WIDGET',
] as const;
const CONSTRAINTS = ['CONSTRAINT', 'PRIMARY', 'FOREIGN'];
const STREAMING = ['STREAMING LIVE TABLE', 'INCREMENTAL LIVE TABLE', 'STREAMING TABLE'] as const;
const MATERIALIZED = ['MATERIALIZED VIEW', 'LIVE TABLE'] as const;
const LIVE_VIEWS = ['STREAMING LIVE VIEW', 'LIVE VIEW'] as const;

export function create(context: Context, cursor: Cursor, replaces = false): void {
  const or = cursor.take('OR REPLACE', 'OR REFRESH');
  const isGlobal = !!cursor.take('GLOBAL');
  const isTemporary = !!cursor.take('TEMPORARY', 'TEMP');
  cursor.take('EXTERNAL', 'FOREIGN', 'PRIVATE');
  const kind = cursor.expect(
    'TABLE',
    'VIEW',
    'FUNCTION',
    'PROCEDURE',
    'BLOOMFILTER INDEX',
    ...STREAMING,
    ...MATERIALIZED,
    ...LIVE_VIEWS,
    ...CONTAINERS,
  );
  if (kind === 'WIDGET') return createWidget(context, cursor);
  if (kind === 'BLOOMFILTER INDEX') return context.recorder.repeatable('indexes a table');
  const keeps = cursor.take('IF NOT EXISTS');
  const parts = [...(isGlobal ? ['global_temp'] : []), ...cursor.name()];
  const ifExists = or === 'OR REFRESH' ? 'refresh' : or || replaces ? 'replace' : keeps ? 'keep' : 'fail';
  const clauses = kind === 'FUNCTION' ? cursor.until('RETURN') : untilQuery(cursor);
  cursor.take('AS', 'RETURN');
  const definition: Definition = { parts, ifExists, isTemporary, clauses, query: cursor.rest() };

  if (kind === 'VOLUME') noteExternalVolume(context, definition);
  if (!isTemporary && !kind.endsWith('TABLE') && taintIn(parts.join()) & FRESH)
    context.recorder.outside(`creates a ${kind.toLowerCase()} under a name that is made afresh`);

  if (kind === 'TABLE') createTable(context, definition);
  else if (kind.endsWith('TABLE') || kind === 'MATERIALIZED VIEW')
    createRefreshed(context, definition, /^(STREAMING|INCREMENTAL)/.test(kind));
  else if (kind.endsWith('VIEW'))
    createView(context, kind === 'VIEW' ? definition : { ...definition, isTemporary: true });
  else if (kind === 'FUNCTION') createFunction(context, definition);
  else {
    const metadata = kind === 'CATALOG' ? 'catalog' : 'schema';
    // To catch its error is to ask whether it was there.
    if (ifExists === 'fail' && context.flow.mayCatch) context.recorder.metadata.lookUp(metadata);
    context.recorder.changeMetadata(metadata);
    context.recorder.repeatable(`creates a ${kind.toLowerCase()}`);
  }
}

function noteExternalVolume(context: Context, { parts, clauses }: Definition): void {
  const [volume, location] = [volumeOf(context, parts), after(clauses, 'LOCATION')?.peek()];
  // Dropping one leaves its files.
  if (location || clauses.some(isBareHole)) context.recorder.branch.refill(volume);
  if (location) context.recorder.mounts.set(volume.name, path(location.text).name);
}

export function volumeOf({ session }: Context, parts: string[]): Target {
  const [volume, schema = hole(), catalog = hole()] = session.table(parts).name.split('.').reverse();
  return path(`/Volumes/${catalog}/${schema}/${volume}`);
}

function untilQuery(cursor: Cursor): Tokens {
  const start = cursor.index;
  for (;;) {
    cursor.until('AS', 'SELECT', '( SELECT');
    const isClause = cursor.sees('AS OF') ?? (cursor.sees('AS') && /^(STORED|DEFINED)$/.test(cursor.peek(-1)!.key));
    if (!isClause) return cursor.tokens.slice(start, cursor.index);
    cursor.next();
  }
}

function createWidget({ session: { widgets } }: Context, cursor: Cursor): void {
  cursor.next();
  const name = cursor.next().text;
  if (widgets.get(name) === undefined) widgets.set(name, cursor.take('DEFAULT') ? cursor.next().text : hole());
}

/** How and where the clauses say that rows are kept. Its options may have a connector do more than read. */
function readStorage({ recorder }: Context, clauses: Tokens): Storage {
  const format = after(clauses, 'USING', 'STORED AS')?.peek()?.text.toLowerCase() ?? 'delta';
  const options = optionsOf(after(clauses, 'OPTIONS')?.group() ?? []);
  const queries = QUERIES.flatMap((name) => options.get(name) ?? []);
  noteStatements(recorder, (name) => options.has(name.toLowerCase()), queries);
  return { format, location: after(clauses, 'LOCATION')?.peek()?.text ?? options.get('path') };
}

/** The declared columns in which the table gives each row an id of its own. */
function generatedIn(declared: readonly Tokens[]): string | undefined {
  const isId = (column: Tokens) => after(column, 'AS IDENTITY', 'DEFAULT UUID') !== undefined;
  return declared.flatMap((column) => (isId(column) ? column[0]!.text.toLowerCase() : [])).join() || undefined;
}

function createTable(context: Context, { parts, ifExists, isTemporary, clauses, query }: Definition): void {
  const { session, recorder } = context;
  const clone = after(clauses, 'CLONE');
  const source = clone ? sql`SELECT * FROM ${clone.until('TBLPROPERTIES', 'LOCATION')}` : query;
  // Where no columns are listed, a hole may be `AS SELECT …`.
  const isOpen = source.length === 0 && clauses[0]?.key !== '(' && isBareHole(clauses.at(-1));
  const rows = isOpen
    ? runQuery(context, clauses.slice(-1))
    : source.length > 0
      ? runQuery(context, source)
      : undefined;
  if (isTemporary) return session.views.set(temporaryName(parts), blurred(rows ?? plainRows()));

  const target = targetOf(context, parts);
  const declared = clauses[0]?.key === '(' ? itemsOf(new Cursor(clauses).group()) : [];
  const names = declared.flatMap(([first]) =>
    !first || CONSTRAINTS.includes(first.key) ? [] : first.text.toLowerCase(),
  );
  session.columns.set(target.name, names.join() || undefined);
  session.generated.set(target.name, generatedIn(declared));

  const replaces = ifExists === 'replace' || ifExists === 'refresh';
  const write: Write = {
    operation: replaces ? 'overwrite' : 'create',
    failsAgain: ifExists === 'fail',
    ...(rows && { rows }),
  };
  if (ifExists === 'fail' && rows) write.doubt = 'loads a new table, which would fail the second time';
  defineTable(context, target, readStorage(context, clauses), write);
  // A hole may be a LOCATION.
  if (!replaces && clauses.some(isBareHole)) recorder.branch.refill(target);
}

/** A materialized view or a streaming table, which a pipeline keeps. */
function createRefreshed(context: Context, { parts, ifExists, query }: Definition, isStreaming: boolean): void {
  const { recorder } = context;
  const rows = query.length > 0 ? runQuery(context, query) : plainRows();
  const target = targetOf(context, parts);
  const isRewritten = ({ kind, text }: Token) =>
    kind === 'string' && text.includes('/') && hasRewrittenParts(recorder, path(text));
  const doubt = query.some(isRewritten) ? 'streams files that a rerun writes again under other names' : undefined;
  if (!isStreaming)
    recorder.write({ ...target, delta: false }, { operation: ifExists === 'keep' ? 'create' : 'overwrite', rows });
  else if (ifExists === 'replace')
    recorder.outside('replaces a streaming table, and forgets what it has loaded', { removes: true });
  else recorder.write(target, { operation: 'append', progress: 'checkpoint', rows, doubt });
}

function createView(context: Context, definition: Definition): void {
  const { session, recorder } = context;
  const { parts, clauses, query, isTemporary, ifExists } = definition;
  let rows: Relation = plainRows();
  if (query.length > 0) rows = query[0]!.kind === 'string' ? readTable(context, [hole()]) : runQuery(context, query);
  else {
    const { location, format } = readStorage(context, clauses);
    if (location !== undefined) rows = readTarget(context, path(location, format === 'delta'));
    else if (format === 'delta' || !isKnown(format)) throw new Unparsed();
  }
  if (clauses[0]?.key === '(' && query.length > 0) rows = withColumns(rows, namesOf(new Cursor(clauses).group()));
  if (isTemporary) return session.views.set(temporaryName(parts), rows);
  // One that is already there may have another query.
  session.permanentViews.set(session.table(parts).name, ifExists === 'keep' ? unionOf(rows, plainRows()) : rows);
  recorder.repeatable('creates a view');
}

/** A function's body, if that is plain Python. With a handler it is a module, and one that is kept may have another. */
function pythonOf({ clauses, ifExists }: Definition): Token | undefined {
  if (!after(clauses, 'LANGUAGE PYTHON') || after(clauses, 'HANDLER') || ifExists === 'keep') return undefined;
  const body = after(clauses, 'AS')?.peek();
  return body?.kind === 'string' && isKnown(body.text) ? body : undefined;
}

function createFunction(context: Context, definition: Definition): void {
  const { session, recorder } = context;
  const { parts, query: body, isTemporary, clauses } = definition;
  const { site } = recorder;
  const python = pythonOf(definition);
  const call = (): Taint => {
    if (python && context.callPython) {
      const parameters = itemsOf(new Cursor(clauses).group()).map(([name]) => name?.text ?? '');
      return context.callPython(parameters, python.text, { ...site, line: site.line + python.line - 1 });
    }
    if (body.length === 0 || after(clauses, 'LANGUAGE PYTHON')) {
      recorder.unknown('calls a function whose body is not SQL');
      return 0;
    }
    if (new Cursor(body).sees('SELECT', 'WITH', 'VALUES', 'FROM')) return taintOfRows(runQuery(context, body));
    return evaluate(context, EMPTY_SCOPE, parseTerm(body)).taint;
  };
  session.routines.set(isTemporary ? temporaryName(parts) : session.table(parts).name, call);
  if (!isTemporary) recorder.repeatable('creates a function');
}
