import { hole, isKnown } from '../holes.ts';
import type { Context } from '../session.ts';
import { table } from '../targets.ts';
import { path } from '../uris.ts';
import { CONTAINERS, volumeOf, create } from './create.ts';
import { after, Cursor } from './cursor.ts';
import { readTarget, targetOf, temporaryName, writeTable } from './tables.ts';
import { isBareHole, sql, token, Unparsed, type Tokens } from './tokens.ts';

const TABLES = ['TABLE', 'MATERIALIZED VIEW', 'STREAMING TABLE'] as const;

export function alter(context: Context, cursor: Cursor): void {
  const { recorder } = context;
  const kind = cursor.expect(...TABLES, 'VIEW', ...CONTAINERS);
  const parts = cursor.name();
  noteMetadata(context, cursor, kind === 'TABLE' ? targetOf(context, parts).name : undefined);
  if (kind === 'VIEW' && cursor.sees('AS')) {
    const name = parts.flatMap((part) => [token('symbol', '.'), token('name', part)]).slice(1);
    const temporary = context.session.views.get(temporaryName(parts)) ? sql`TEMPORARY` : [];
    return create(context, new Cursor(sql`OR REPLACE ${temporary} VIEW ${name} ${cursor.rest()}`));
  }
  if (kind === 'TABLE' && cursor.take('RENAME TO')) return rename(context, parts, cursor.name());
  if (kind === 'TABLE') return alterTable(context, parts, cursor);
  if (cursor.sees('RENAME') || isBareHole(cursor.peek()))
    recorder.outside(`may rename a ${kind.toLowerCase()}`, { removes: true });
  else recorder.repeatable(`alters a ${kind.toLowerCase()}`);
}

function noteMetadata({ recorder }: Context, cursor: Cursor, name: string | undefined): void {
  const has = (...keywords: string[]) => after(cursor.tokens.slice(cursor.index), ...keywords);
  if (has('SET TAGS', 'UNSET TAGS')) recorder.changeMetadata('tag', name);
  else if (has('COMMENT', 'DBPROPERTIES', 'PROPERTIES') && !cursor.sees('ADD'))
    recorder.changeMetadata('comment', name);
  else if (cursor.sees('ADD', 'DROP', 'ALTER', 'CHANGE')) recorder.changeMetadata('columns', name);
}

/** Made a second time, these change nothing more, or fail and so harm no data. */
const REPEATABLE = [
  'SET',
  'UNSET',
  'ADD',
  'DROP',
  'ALTER',
  'CHANGE',
  'OWNER',
  'CLUSTER',
  'RECOVER',
  'DEFAULT',
  'ENABLE',
  'DISABLE',
  'INHERIT',
];
const MOVES_FILES = ['SET LOCATION', 'PARTITION', 'DROP PARTITION', 'DROP IF EXISTS PARTITION', 'ADD PARTITION'];

function alterTable(context: Context, parts: string[], cursor: Cursor): void {
  const { recorder } = context;
  const target = targetOf(context, parts);
  if (cursor.sees(...MOVES_FILES) || isBareHole(cursor.peek()))
    return recorder.outside('may change which files a table has', { removes: true });
  const setsProperties =
    !!cursor.sees('SET TBLPROPERTIES') && !cursor.tokens.slice(cursor.index).every(({ text }) => isKnown(text));
  const failsAgain = !!cursor.sees('ADD');
  const renames = !cursor.take(...REPEATABLE) && cursor.expect('RENAME', 'REPLACE');
  const doubt =
    renames &&
    !recorder.branch.hasCleared(target) &&
    'renames or replaces columns, which may change more the second time';
  recorder.write(target, { operation: 'ddl', setsProperties, failsAgain, ...(doubt && { doubt }) });
}

/** No history shows a rename. It can be repeated only to put a table that the task has built in the place of one that it has dropped. */
function rename(context: Context, oldName: string[], newName: string[]): void {
  const { recorder } = context;
  const [from, to] = [targetOf(context, oldName), targetOf(context, newName)];
  if (!recorder.branch.hasCleared(from) || !recorder.branch.hasCleared(to)) {
    recorder.outside('renames a table', { removes: true });
    return recorder.branch.refill(to);
  }
  recorder.write(to, { operation: 'overwrite', rows: readTarget(context, from) });
  recorder.write(from, { operation: 'delete' });
}

export function drop(context: Context, cursor: Cursor): void {
  const { session, recorder } = context;
  const isTemporary = cursor.take('TEMPORARY', 'TEMP');
  const kind = cursor.expect(...TABLES, 'VIEW', 'FUNCTION', 'PROCEDURE', 'VARIABLE', 'VAR', ...CONTAINERS);
  cursor.take('IF EXISTS');
  const parts = cursor.name();
  const name = temporaryName(parts);
  if (kind === 'VARIABLE' || kind === 'VAR') return session.variables.set(name, undefined);
  if ((kind === 'VIEW' || kind === 'TABLE') && session.views.get(name)) return session.views.set(name, undefined);
  if (isTemporary) return undefined;
  if (kind === 'TABLE' || kind === 'STREAMING TABLE' || kind === 'MATERIALIZED VIEW')
    return recorder.write(targetOf(context, parts), { operation: 'delete' });

  if (kind === 'VIEW') session.permanentViews.set(session.table(parts).name, undefined);
  if (kind === 'VOLUME') recorder.write(volumeOf(context, parts), { operation: 'delete' });
  else if (cursor.done || cursor.sees('RESTRICT'))
    recorder.repeatable(`drops a ${kind.toLowerCase()}`, { removes: true });
  else {
    // CASCADE takes every table and volume within.
    const within =
      kind === 'CATALOG' ? [...parts, hole()] : [session.current.get('catalog') ?? hole(), ...parts].slice(-2);
    recorder.write(table([...within, hole()]), { operation: 'delete' });
    recorder.write(path(`/Volumes/${within.join('/')}`), { operation: 'delete' });
  }
}

export function restore(context: Context, cursor: Cursor): void {
  cursor.take('TABLE');
  writeTable(context, cursor.name(), {
    operation: 'overwrite',
    doubt: 'restores a table, which undoes whatever came since',
  });
}

export function refresh({ recorder }: Context, cursor: Cursor): void {
  // Any other kind only drops a cache.
  const kind = cursor.take('MATERIALIZED VIEW', 'STREAMING TABLE', 'TABLE');
  if (!kind) return;
  cursor.name();
  const options: Tokens = cursor.rest();
  if (after(options, 'FULL') || options.some(isBareHole))
    recorder.outside('refreshes a table in full', { removes: true });
  else if (kind !== 'TABLE') recorder.repeatable(`refreshes a ${kind.toLowerCase()}`);
}

/** OPTIMIZE and its like, which change no row. */
export function maintain(context: Context, cursor: Cursor): void {
  cursor.take('TABLE');
  const location = cursor.peek();
  if (!location) throw new Unparsed();
  const target = location.kind === 'string' ? path(location.text, true) : targetOf(context, cursor.name());
  context.recorder.write(target, { operation: 'ddl' });
}
