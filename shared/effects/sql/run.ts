import type { Location } from '../effect.ts';
import { hole, taintIn, type Taint } from '../holes.ts';
import { locationOf, type Source } from '../sites.ts';
import { hasNulls, taintOfRows, type Rows } from '../rows.ts';
import type { Context } from '../session.ts';
import { lower } from './ast.ts';
import { conditionsOf, constantIn, unqualified } from './conditions.ts';
import { doubtOfWindow, evaluate } from './expression.ts';
import { mayBeNull } from './nulls.ts';
import { bind, type Arguments } from './parameters.ts';
import { parseQuery } from './parse.ts';
import { EMPTY_SCOPE } from './query.ts';
import { orUnknown, runText, Script } from './script.ts';
import { columnsIn, isOpaque, parseTerm, termOf, termsIn, type Term } from './terms.ts';
import { namesAmong, numberingsIn } from './ties.ts';
import { isName, lex, sql, type Tokens } from './tokens.ts';

export { withoutColumn } from './conditions.ts';
export type { Arguments } from './parameters.ts';
export { stringLiteral } from './tokens.ts';

export interface Expression {
  taint: Taint;
  /** The columns that it uses, in lower case and without qualifiers. `*` stands for any. */
  columns: readonly string[];
  /** Its alias, or the column that it is, in lower case. */
  name?: string;
  /** As a predicate: the conditions that it joins with AND, for `Write.where` and `Rows.satisfies`. */
  conjuncts: readonly string[];
  /** As a selected column with a name and one value for all rows: the condition that they then meet. */
  satisfies: readonly string[];
  /** The code makes it NULL in some rows. */
  isNull?: boolean;
  /** For each window by which it numbers rows, the columns in which those that tie agree. */
  ties?: readonly (readonly string[])[];
  /** Why it is no fixed window to overwrite or delete, for `Write.doubt`. */
  doubt?: string;
}

/** Follows a SQL file or cell. Gives where it says `tuckpoint: idempotent`, if it does. */
export function runSqlScript(context: Context, source: Source): Location | undefined {
  context.budget.spend('characters of source', source.text.length);
  const script = new Script(context, source.text);
  context.recorder.at({ source, line: 1, vouched: false }, () => script.run());
  return script.idempotent ? locationOf({ source, line: script.idempotent }) : undefined;
}

/** Follows the text given to `spark.sql`, at the caller's line. */
export function runSql(context: Context, text: string, args?: Arguments): Rows {
  return { ...runText(context, text, args) };
}

/** An item of a SELECT list. */
function parseItem(tokens: Tokens): { term: Term; alias?: string } {
  if (tokens.at(-1)?.key === '*') return { term: { kind: 'star' } };
  const [item, ...more] = parseQuery(sql`SELECT ${tokens}`)?.body.Select?.projection ?? [];
  const aliased = more.length === 0 && !tokens.some(({ key }) => key === 'FROM') && item?.ExprWithAlias;
  if (aliased) return { term: termOf(aliased.expr), alias: lower(aliased.alias) };
  const last = tokens.at(-1);
  const hasAlias = tokens.at(-2)?.key === 'AS' && isName(last);
  return hasAlias
    ? { term: parseTerm(tokens.slice(0, -2)), alias: last.text.toLowerCase() }
    : { term: parseTerm(tokens) };
}

/**
 * Reads an expression over these rows. A caller that filters by it tells `recorder.filtersBy` its taint. Unless it
 * `isOwners` own text, it was spelt from a Column, and a hole in it is only a column's name.
 */
export function readExpression(context: Context, text: string, rows: Rows, { isOwners = false } = {}): Expression {
  const read = (): Expression => {
    const { term: written, alias } = parseItem(bind(context, lex(text).tokens, []));
    const { term, taint } = evaluate(
      context,
      { ...EMPTY_SCOPE, holesAreNames: !isOwners, sources: [{ name: [], rows }] },
      written,
    );
    const name = alias ?? (written.kind === 'column' ? written.path.at(-1) : undefined);
    const usesAny = isOpaque(term) || termsIn(term).some(({ kind }) => kind === 'star');
    const doubt = doubtOfWindow({ term, taint });
    return {
      taint,
      columns: [...new Set(columnsIn(term).flatMap(({ path }) => path)), ...(usesAny ? ['*'] : [])],
      isNull: mayBeNull(term, ({ path }) => hasNulls(rows, path[0]!)),
      ties: numberingsIn(term).map(namesAmong),
      conjuncts: unqualified(conditionsOf(term)),
      satisfies: name === undefined ? [] : constantIn(name, term),
      ...(name !== undefined && { name }),
      ...(doubt && { doubt: `replaces rows ${doubt}` }),
    };
  };
  const unread = { columns: ['*'], satisfies: [], doubt: 'replaces rows by a condition that cannot be parsed' };
  return orUnknown(context, read) ?? { ...unread, taint: taintIn(text) | taintOfRows(rows), conjuncts: [hole()] };
}
