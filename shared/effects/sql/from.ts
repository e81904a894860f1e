import { isKnown, RANDOM, taintIn, TIED } from '../holes.ts';
import { padded, plainRows, taintedBy, taintOfColumn } from '../rows.ts';
import type { Context } from '../session.ts';
import {
  lower,
  partsOf,
  type Alias,
  type ObjectName,
  type Select,
  type TableFactor,
  type TableWithJoins,
} from './ast.ts';
import { conditionsOf, renamed, spellColumn } from './conditions.ts';
import { evaluate, evaluateFilter, taintOfScope, type Evaluated } from './expression.ts';
import { callTableFunction } from './functions.ts';
import { blurred, withColumns, type Relation } from './relation.ts';
import type { Scope, Source } from './scope.ts';
import { readAnyTable, readTable } from './tables.ts';
import { anyOf, argumentOf, columnsIn, isOpaque, termOf } from './terms.ts';
import { Unparsed } from './tokens.ts';

/** The rows of a FROM clause. */
export interface From extends Scope {
  /** What they all meet, with each column's source. */
  conditions: readonly string[];
  /** Something in it keeps a column's name from saying which values it has. */
  isMurky?: boolean;
}

export function withSource(from: From, source: Source): From {
  const own = renamed(source.rows.satisfies, (name) => spellColumn(name, String(from.sources.length)));
  return { ...from, sources: [...from.sources, source], conditions: [...from.conditions, ...own] };
}

/** Where a condition uses a row that was picked from ties, the rows of other sources that meet it are picked too. */
export function meeting(from: From, { term, taint }: Evaluated): From {
  if (!(taint & TIED)) return from;
  const isPicking = ({ rows }: Source, index: number) =>
    columnsIn(term).some(
      ({ source, path }) =>
        (source === '?' || source === String(index)) && path.some((name) => taintOfColumn(rows, name) & TIED),
    );
  const picking = from.sources.filter(isPicking);
  const isPicked = (one: Source) => isOpaque(term) || picking.length === 0 || picking.some((other) => other !== one);
  const sources = from.sources.map((one) => (isPicked(one) ? { ...one, rows: taintedBy(one.rows, TIED) } : one));
  return { ...from, sources };
}

export function readFrom(context: Context, scope: Scope, select: Select): From {
  const empty: From = { ...scope, sources: [], conditions: [] };
  let from = select.from.reduce((before, tables) => addJoined(context, before, tables), empty);
  for (const view of select.lateral_views) {
    const { taint } = evaluate(context, from, termOf(view.lateral_view));
    const rows = withColumns(plainRows(taint), view.lateral_col_alias.map(lower));
    from = withSource(from, {
      name: partsOf(view.lateral_view_name).map((part) => part.toLowerCase()),
      rows: view.outer ? padded(rows) : rows,
    });
  }
  return from;
}

function addJoined(context: Context, before: From, { relation, joins }: TableWithJoins): From {
  let from = addFactor(context, before, relation);
  for (const join of joins) {
    const [kind = '', constraint] = Object.entries(join.join_operator)[0] ?? [];
    const all = addFactor(context, from, join.relation);
    const { On, Using } = typeof constraint === 'object' ? constraint : {};
    const condition = On ? termOf(On) : constraint === 'Natural' ? ({ kind: 'star' } as const) : anyOf(Using);
    const evaluated = evaluateFilter(context, all, condition);
    const [both, on] = [meeting(all, evaluated), On ? conditionsOf(evaluated.term) : []];
    const isMurky = both.isMurky || !On;
    if (/^(Join|Inner|CrossJoin)$/.test(kind)) from = { ...both, conditions: [...both.conditions, ...on] };
    else if (/^(Left)?(Semi|Anti)$/.test(kind)) from = { ...from, sources: both.sources.slice(0, from.sources.length) };
    else {
      const count = from.sources.length;
      const isKept = (index: number) => kind.startsWith(index < count ? 'Left' : 'Right');
      const sources = both.sources.map((one, index) => (isKept(index) ? one : { ...one, rows: padded(one.rows) }));
      from = { ...both, sources, conditions: /^Left(Outer)?$/.test(kind) ? from.conditions : [], isMurky };
    }
  }
  return from;
}

function addFactor(context: Context, from: From, factor: TableFactor): From {
  const { Table, Function: call, Derived, NestedJoin, Pivot, Unpivot } = factor;
  if (NestedJoin && !NestedJoin.alias) return addJoined(context, from, NestedJoin.table_with_joins);
  if (Table?.sample ?? Derived?.sample) context.recorder.filtersBy(RANDOM);
  const alias: Alias | undefined = (Table ?? call ?? Derived ?? NestedJoin ?? Pivot ?? Unpivot)?.alias;
  const name = alias ? [lower(alias.name)] : partsOf(Table?.name ?? []).map((part) => part.toLowerCase());
  const rows = withColumns(rowsOf(context, from, factor), alias?.columns.map((column) => lower(column.name)) ?? []);
  if (!alias || isKnown(alias.name.value)) return withSource(from, { name, rows });
  // What looks like an alias may be the rest of the query.
  readAnyTable(context);
  context.recorder.filtersBy(taintIn(alias.name.value));
  return { ...withSource(from, { name, rows }), isMurky: true };
}

function rowsOf(context: Context, from: From, factor: TableFactor): Relation {
  const { Table, Function: call, Derived, NestedJoin } = factor;
  const apart: From = { sources: [], conditions: [], ctes: from.ctes, readQuery: from.readQuery, outer: from };
  if (call) return rowsOfCall(context, from, call.name, call.args);
  if (Table?.args) return rowsOfCall(context, from, Table.name, Table.args.args);
  if (Table) {
    const parts = partsOf(Table.name);
    if (Table.version) evaluateFilter(context, apart, anyOf(Table.version));
    return from.ctes.get(parts.join('.').toLowerCase()) ?? readTable(context, parts, { seesCommits: !!Table.version });
  }
  if (Derived) return from.readQuery(context, apart, Derived.subquery);
  if (NestedJoin) return plainRows(taintOfScope(addJoined(context, apart, NestedJoin.table_with_joins)));
  const reshaped = factor.Pivot ?? factor.Unpivot;
  if (!reshaped) throw new Unparsed();
  const { table, ...clauses } = reshaped;
  const inner = addFactor(context, apart, table);
  return blurred(plainRows(taintOfScope(inner)), evaluate(context, inner, anyOf(clauses)).taint);
}

function rowsOfCall(context: Context, from: From, name: ObjectName, written: object[]): Relation {
  const args = written.map((arg) => evaluate(context, from, argumentOf(arg)));
  const taint = args.reduce((all, arg) => all | arg.taint, 0);
  const terms = args.map(({ term }) => term);
  return callTableFunction(context, partsOf(name).join('.').toLowerCase(), terms, taint);
}
