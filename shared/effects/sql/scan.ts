import { CLOCK, DAY, RANDOM, taintIn, TIED, type Taint } from '../holes.ts';
import { plainRows, taintOfRows } from '../rows.ts';
import type { Context } from '../session.ts';
import { NOT_FUNCTIONS, taintOfBuiltin } from './builtins.ts';
import { after, Cursor, itemsOf } from './cursor.ts';
import { callFunction, callTableFunction } from './functions.ts';
import type { Relation } from './relation.ts';
import { readAnyTable, readTable } from './tables.ts';
import { parseTerm } from './terms.ts';
import { numbersRows } from './ties.ts';
import { isBareHole, isName, Unparsed, type Tokens } from './tokens.ts';

// A query or an expression that the parser refuses, often for a hole in it, is read from its tokens alone. It is taken
// to read every name that stands where a table may, to pick its rows by all that it mentions, and to meet no condition.

const WRITES = /^(INSERT|INTO|MERGE|UPDATE|DELETE|CREATE|ALTER|DROP|TRUNCATE|CALL|EXECUTE|;)$/;
const ENDS_TABLES = /^(SELECT|WHERE|GROUP|HAVING|QUALIFY|ORDER|SORT|CLUSTER|DISTRIBUTE|WINDOW|LIMIT|VALUES|\|>)$/;
const BEFORE_TABLE = /^(FROM|JOIN|TABLE|STREAM|HISTORY|LATERAL)$/;
const SEES_COMMITS = /^(HISTORY|OF|@)$/;

export function scan(context: Context, tokens: Tokens): Relation {
  const taint = scanLevel(
    context,
    tokens,
    false,
    tokens.some(({ key }) => SEES_COMMITS.test(key)),
  );
  if (tokens.some(isBareHole)) readAnyTable(context);
  context.recorder.filtersBy(taint);
  const has = (key: string) => tokens.some((one) => one.key === key);
  return { ...plainRows(taint), nulls: has('NULL') && has('UNION') ? ['*'] : [] };
}

function scanLevel(context: Context, tokens: Tokens, startsWithTable: boolean, seesCommits: boolean): Taint {
  const { session } = context;
  let taint = tokens.reduce((all, { text }) => all | taintIn(text), 0);
  let inTables = startsWithTable;
  // TRANSFORM … USING 'script' runs a program.
  if (after(tokens, 'USING')?.peek()?.kind === 'string') throw new Unparsed();
  for (const cursor = new Cursor(tokens); !cursor.done;) {
    const [before, one] = [cursor.peek(-1), cursor.peek()!];
    const isTable = before ? BEFORE_TABLE.test(before.key) || (inTables && before.key === ',') : inTables;
    if (WRITES.test(one.key) && before?.key !== '|>') throw new Unparsed();
    if (one.key === 'FROM' || one.key === 'JOIN') inTables = true;
    else if (ENDS_TABLES.test(one.key)) inTables = false;
    if (one.key === 'TABLESAMPLE') taint |= RANDOM;
    if (one.key === 'LIMIT' || numbersRows(one.key.toLowerCase())) taint |= TIED;

    if (one.key === '(') taint |= context.budget.nested(() => scanLevel(context, cursor.group(), isTable, seesCommits));
    else if (!isName(one) || (NOT_FUNCTIONS.has(one.key) && cursor.peek(1)?.key !== '.')) cursor.next();
    else {
      const parts = [cursor.next().text];
      while (isName(cursor.peek(1)) && cursor.take('.')) parts.push(cursor.next().text);
      const name = parts.join('.').toLowerCase();
      if (cursor.sees('(') && !namesColumns(cursor, before?.key)) {
        const args = itemsOf(new Cursor(tokens, cursor.index).group()).map(parseTerm);
        taint |= isTable ? taintOfRows(callTableFunction(context, name, args, 0)) : callFunction(context, name, args);
      } else if (isTable) taint |= taintOfRows(readTable(context, parts, { seesCommits }));
      else {
        if (/^(current_|localtimestamp)/.test(name)) taint |= (taintOfBuiltin(name, 0) ?? 0) & (CLOCK | DAY);
        taint |= taintIn(session.variables.get(name) ?? '');
      }
    }
  }
  return taint;
}

/** Whether the parentheses that come next belong to an alias or a CTE, and not to a call. */
function namesColumns({ tokens, index }: Cursor, before: string | undefined): boolean {
  const cursor = new Cursor(tokens, index);
  cursor.group();
  return before === 'AS' || before === ')' || before === 'WITH' || !!cursor.sees('AS ( SELECT');
}
