import { noteQueue } from '../connectors.ts';
import { taintOfSourceFiles } from '../fresh-names.ts';
import { hole, type Taint } from '../holes.ts';
import { plainRows, type Rows } from '../rows.ts';
import type { Context } from '../session.ts';
import { path } from '../uris.ts';
import { taintOfBuiltin } from './builtins.ts';
import { isFixed } from './conditions.ts';
import { Cursor } from './cursor.ts';
import { fold } from './fold.ts';
import { readTable, readTarget, temporaryName } from './tables.ts';
import { argsOf, termsIn, type Term } from './terms.ts';
import { lex } from './tokens.ts';

const named = (args: readonly Term[], name: string) => args.flatMap((arg) => argsOf(arg, `${name} =>`) ?? [])[0];

const mayAskForImages = (options: Term) =>
  !isFixed(options) ||
  termsIn(options).some((one) => one.kind === 'column' || (one.kind === 'string' && /imageOutputPath/i.test(one.text)));

/** Records what a call does, and gives what it adds to the taint of its arguments. */
export function callFunction(context: Context, name: string, args: readonly Term[]): Taint {
  const { session, recorder, budget } = context;
  const builtin = name.replace(/^(system\.)?builtin\./, '');
  const own = session.routines.get(temporaryName([name])) ?? session.routines.get(session.table(name.split('.')).name);
  if (own) return budget.nested(own);
  if (builtin === 'ai_parse_document' && args.slice(1).some(mayAskForImages))
    recorder.outside('may save the pages of documents as images');
  if (/^(try_)?secret$/.test(builtin)) recorder.metadata.lookUp('secret', args[1] && fold(session, args[1], 0));
  if (builtin === 'input_file_name') return taintOfSourceFiles(recorder);
  const taint = session.functions.get(name) ?? taintOfBuiltin(builtin, args.length);
  if (taint !== undefined) return taint;
  if (builtin === 'http_request') {
    const method = named(args, 'method') ?? args[1];
    if (!/^(GET|HEAD)$/i.test(method ? fold(session, method, 0) : ''))
      recorder.outside('sends an HTTP request from SQL');
  } else recorder.unknown('calls a SQL function whose code cannot be read');
  return 0;
}

/** The parts of a name that is given as text. */
export function partsOfName(text: string): string[] {
  const cursor = new Cursor(lex(text).tokens);
  const parts = cursor.name();
  cursor.expectEnd();
  return parts;
}

const READ_FILES = /^(read_files|cloud_files|read_statestore|read_state_metadata)$/;
const READ_QUEUES = /^read_(kafka|kinesis|pulsar)$/;

/** A function in a FROM clause, whose arguments have this taint. */
export function callTableFunction(context: Context, name: string, args: readonly Term[], taint: Taint): Rows {
  const { session, recorder } = context;
  const first = named(args, 'path') ?? args[0];
  const text = first ? fold(session, first, taint) : hole();
  const option = (key: string) => {
    const value = named(args, key.toLowerCase());
    return value && fold(session, value, taint);
  };
  let rows = plainRows();
  if (READ_FILES.test(name)) {
    rows = readTarget(context, path(text));
    const cleaning = option('cleanSource') ?? option('cloudFiles.cleanSource');
    if (cleaning !== undefined && cleaning.toUpperCase() !== 'OFF')
      recorder.outside('removes the files that it has loaded', { removes: true });
  } else if (name === 'table_changes') rows = readTable(context, partsOfName(text), { seesCommits: true });
  else if (name === 'table_changes_by_path') rows = readTarget(context, path(text, true), { seesCommits: true });
  else if (READ_QUEUES.test(name)) noteQueue(recorder, name.slice('read_'.length), option);
  else return plainRows(taint | callFunction(context, name, args));
  recorder.filtersBy(taint);
  // Its columns may be others, in another order.
  return { ...rows, startsLike: undefined };
}
