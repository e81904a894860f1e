import { isKnown, TIED, type Taint } from '../../holes.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import {
  amongTies,
  hasNulls,
  plainRows,
  taintedBy,
  taintOfColumn,
  taintOfRows,
  withoutNulls,
  type Rows,
} from '../../rows.ts';
import { filledBy, renamed, spellColumn } from '../../sql/conditions.ts';
import { blurred } from '../../sql/relation.ts';
import { readExpression, withoutColumn } from '../../sql/run.ts';
import { isOpaque, type Column } from './column.ts';

// What becomes of the facts about some rows when their columns are chosen, added, renamed or dropped.

/** Other rows that are made from these, in ways that are not followed. */
export const reshaped = (rows: Rows, taint: Taint = 0): Rows => blurred(rows, taint);

/** Whether the code makes it NULL in some of these rows. */
function isNullOver(py: Interpreter, { isNull, uses, sql }: Column, rows: Rows): boolean {
  const usesNulls = uses.some((parts) => hasNulls(rows, parts.at(-1)!));
  if (isNull || (usesNulls && (!sql.includes('(') || isOpaque(sql)))) return true;
  return (usesNulls || /\b(NULL|CASE|TRY_CAST)\b/.test(sql)) && !!readExpression(py, sql, rows).isNull;
}

function define(rows: Rows, name: string | undefined, taint: Taint, isNull = false): Rows {
  if (name === undefined || !isKnown(name)) return { ...taintedBy(rows, taint), satisfies: [], columns: undefined };
  const tainted = new Map(rows.tainted);
  if (taint === rows.taint) tainted.delete(name);
  else tainted.set(name, taint);
  const columns = rows.columns && [...new Set([...rows.columns, name])];
  const defined = { ...rows, columns, tainted, satisfies: withoutColumn(rows.satisfies, name) };
  return isNull ? { ...defined, nulls: [...new Set([...(rows.nulls ?? []), name])] } : withoutNulls(defined, [name]);
}

/** Rows are numbered in order to pick some, so they count as picked once one of these columns numbers them. */
const numbered = (rows: Rows, columns: readonly Column[]): Rows =>
  columns.flatMap(({ ties }) => ties).reduce(amongTies, rows);

/** Adds or replaces columns. */
export const withColumns = (py: Interpreter, rows: Rows, columns: readonly Column[]): Rows =>
  withMade(py, numbered(rows, columns), columns);

/** Each column is worked out from `source`. */
function withMade(py: Interpreter, rows: Rows, columns: readonly Column[], source = rows): Rows {
  return columns.reduce<Rows>(
    (result, column) => {
      const { name, uses, sql } = column;
      const isNamed = name !== undefined && isKnown(name);
      // Whichever column it is, one that is made from itself keeps what it had.
      const isInPlace = !isNamed && rows === source && uses.every((parts) => parts.join('.') === name);
      const next = define(
        result,
        name,
        isInPlace ? column.taint : column.taintOver(py, source),
        isNullOver(py, column, source),
      );
      if (!isNamed || uses.length > 0 || !/^\w+$/.test(name) || sql.startsWith('hash(')) return next;
      const { satisfies } = readExpression(py, `${sql} AS \`${name}\``, source);
      return { ...next, satisfies: [...next.satisfies, ...satisfies] };
    },
    { ...rows, isConstant: false },
  );
}

export function select(py: Interpreter, source: Rows, columns: readonly Column[]): Rows {
  const rows = numbered(source, columns);
  const passed = columns.filter(({ reference }) => reference);
  const names = new Set(passed.map(({ name }) => name));
  const plain = new Set(passed.filter(({ reference }) => reference === 'plain').map(({ name }) => name));
  // A star may also open a struct, whose fields are made from what it is.
  const opened = passed.flatMap(({ name, uses }) => (name === '*' ? uses.flat().slice(0, -1) : []));
  const mayKeepAll = names.has('*') || [...names].some((name) => !isKnown(name ?? ''));
  const kept = mayKeepAll ? rows : plainRows();
  const satisfies = renamed(rows.satisfies, (name) =>
    plain.has('*') || plain.has(name) ? spellColumn(name) : undefined,
  );
  const base = opened.reduce((all, name) => taintedBy(all, taintOfColumn(rows, name)), kept);
  const picked = passed
    .filter(({ name = '' }) => name !== '*' && isKnown(name))
    .reduce((all, column) => define(all, column.name, column.taintOver(py, rows), isNullOver(py, column, rows)), base);
  const made = columns.filter(({ reference }) => !reference);
  const order = columns.map(({ name }) => name ?? '');
  const isInOrder = order.every((name) => name !== '*' && isKnown(name));
  const startsLike = order[0] === '*' && opened.length === 0 ? rows.startsLike : undefined;
  return {
    ...withMade(py, { ...picked, satisfies }, made, rows),
    columns: isInOrder ? order : undefined,
    startsLike,
  };
}

export function drop(rows: Rows, column: Column): Rows {
  const columns =
    column.reference === 'plain' && isKnown(column.name ?? '')
      ? rows.columns?.filter((name) => name !== column.name)
      : undefined;
  return { ...forget(rows, column), columns, startsLike: undefined };
}

const forget = (rows: Rows, { name, reference }: Column): Rows =>
  name === undefined || !isKnown(name)
    ? { ...rows, satisfies: [] }
    : reference === 'plain'
      ? define(rows, name, rows.taint)
      : define(rows, name, taintOfColumn(rows, name), hasNulls(rows, name));

export function rename(rows: Rows, from: string, to: string): Rows {
  const [before, after] = [from.toLowerCase(), to.toLowerCase()];
  const unordered = { ...rows, columns: undefined, startsLike: undefined };
  if (!isKnown(before)) return define({ ...unordered, satisfies: [] }, after, taintOfRows(rows));
  // Where there is no such column, nothing is renamed. One that rows were picked by is there.
  const taint = taintOfColumn(rows, before) | (taintOfColumn(rows, after) & ~(rows.tainted.has(before) ? TIED : 0));
  const isNull = hasNulls(rows, before) || !!rows.nulls?.includes(after);
  const columns = isKnown(after) ? rows.columns?.map((name) => (name === before ? after : name)) : undefined;
  return { ...define(define(unordered, before, rows.taint), after, taint, isNull), columns };
}

export function filter(py: Interpreter, source: Rows, condition: Column): Rows {
  const rows = taintedBy(source, condition.taint & TIED);
  py.recorder.filtersBy(condition.taintOver(py, rows));
  const mayFixWindow = !condition.reference && /[=<>]|\b(in|between|not null)\b/i.test(condition.sql);
  if (!mayFixWindow) return rows;
  const { conjuncts } = readExpression(py, condition.sql, rows);
  return withoutNulls({ ...rows, satisfies: [...new Set([...rows.satisfies, ...conjuncts])] }, filledBy(conjuncts));
}
