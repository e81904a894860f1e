import type { Location } from '../effect.ts';
import { hole, taintIn, type Taint } from '../holes.ts';
import { locationOf, type Source } from '../sites.ts';
import { hasNulls, taintOfRows, type Rows } from '../rows.ts';
import type { Context } from '../session.ts';
import { conditionsOf, constantIn, unqualified } from './conditions.ts';
import { doubtOfWindow, evaluate } from './expression.ts';
import { itemIn } from './items.ts';
import { mayBeNull } from './nulls.ts';
import type { Arguments } from './parameters.ts';
import { EMPTY_SCOPE } from './query.ts';
import { orUnknown, runText, Script } from './script.ts';
import { columnsIn, isOpaque, termsIn } from './terms.ts';
import { namesAmong, numberingsIn } from './ties.ts';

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

/**
 * Reads an expression over these rows. A caller that filters by it tells `recorder.filtersBy` its taint. Unless it
 * `isOwners` own text, it was spelt from a Column, and a hole in it is only a column's name.
 */
export function readExpression(context: Context, text: string, rows: Rows, { isOwners = false } = {}): Expression {
  const read = (): Expression => {
    const { term: written, alias } = itemIn(context, text);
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
