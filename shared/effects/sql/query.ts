import { RANDOM, TIED } from '../holes.ts';
import { amongTies, padded, plainRows, taintedBy, taintOfRows } from '../rows.ts';
import type { Context } from '../session.ts';
import { lower, type PipeOperator, type Query, type Select, type SetExpr } from './ast.ts';
import { conditionsOf, spell } from './conditions.ts';
import { evaluate, evaluateFilter } from './expression.ts';
import { fold } from './fold.ts';
import { meeting, readFrom, withSource, type From } from './from.ts';
import { parseQuery } from './parse.ts';
import { placedUnder } from './positions.ts';
import { project, STAR } from './projection.ts';
import { blurred, unionOf, withColumns, type Relation } from './relation.ts';
import { scan } from './scan.ts';
import type { Scope } from './scope.ts';
import { anyOf, columnsIn, isOpaque, parseTerm, termOf, type Term } from './terms.ts';
import { keysIn, namesAmong, numberingsIn } from './ties.ts';
import { Unparsed, type Tokens } from './tokens.ts';

export const EMPTY_SCOPE: Scope = { sources: [], ctes: new Map(), readQuery };

/** The value of an expression that stands alone, as text with holes. */
export function valueOf(context: Context, tokens: Tokens): string {
  const { term, taint } = evaluate(context, EMPTY_SCOPE, parseTerm(tokens));
  return fold(context.session, term, taint);
}

/** Records what a query reads and calls, and gives its rows. */
export function runQuery(context: Context, tokens: Tokens): Relation {
  const query = parseQuery(tokens);
  try {
    if (query) return { ...readQuery(context, EMPTY_SCOPE, query), sortedBy: namesAmong(keysIn(query.order_by)) };
  } catch (error) {
    if (!(error instanceof Unparsed)) throw error;
  }
  return scan(context, tokens);
}

function readQuery(context: Context, outer: Scope, query: Query): Relation {
  const ctes = new Map(outer.ctes);
  const scope = { ...outer, ctes };
  for (const { alias, query: body } of query.with?.cte_tables ?? []) {
    const name = lower(alias.name);
    if (query.with?.recursive) ctes.set(name, plainRows());
    const rows = readQuery(context, scope, body);
    const names = alias.columns.map((column) => lower(column.name));
    ctes.set(name, withColumns(query.with?.recursive ? blurred(rows) : rows, names));
  }
  let rows = readBody(context, scope, query.body);
  if (query.order_by ?? query.limit_clause) {
    const { taint } = evaluate(context, over(scope, rows), anyOf([query.order_by, query.limit_clause]));
    if (query.limit_clause) context.recorder.filtersBy(taint);
    // Without an order, a rerun may get other rows.
    if (!query.order_by && !isEmptied(query))
      rows = { ...blurred(rows, RANDOM), satisfies: rows.satisfies, columns: rows.columns };
    else if (query.limit_clause && !isEmptied(query)) rows = amongTies(rows, namesAmong(keysIn(query.order_by)));
  }
  return query.pipe_operators.reduce((before, step) => readPipe(context, over(scope, before), step), rows);
}

const isEmptied = ({ limit_clause }: Query) => spell(termOf(limit_clause?.LimitOffset?.limit ?? {})) === '0';

const over = (scope: Scope, rows: Relation): From =>
  withSource({ ...scope, sources: [], conditions: [] }, { name: [], rows });

function readBody(context: Context, scope: Scope, body: SetExpr): Relation {
  if (body.Select) return readSelect(context, scope, body.Select);
  if (body.Query) return readQuery(context, scope, body.Query);
  if (body.Values) {
    const from = { ...scope, sources: [], conditions: [] };
    const rows = body.Values.rows.map(({ content }) => content.map((UnnamedExpr) => ({ UnnamedExpr })));
    return rows.map((items) => project(context, from, items)).reduce(unionOf);
  }
  if (!body.SetOperation) throw new Unparsed();
  const left = readBody(context, scope, body.SetOperation.left);
  const right = readBody(context, scope, body.SetOperation.right);
  if (body.SetOperation.op === 'Union')
    return unionOf(left, (left.columns ?? right.columns) ? right : placedUnder(context, left, right));
  context.recorder.filtersBy(taintOfRows(left) | taintOfRows(right));
  return taintedBy(left, taintOfRows(right) & TIED);
}

function filtered(context: Context, from: From, predicate: object | undefined): From {
  if (!predicate) return from;
  const condition = evaluateFilter(context, from, termOf(predicate));
  return { ...meeting(from, condition), conditions: [...from.conditions, ...conditionsOf(condition.term)] };
}

function readSelect(context: Context, scope: Scope, select: Select): Relation {
  if (select.into) throw new Unparsed();
  const from = filtered(context, readFrom(context, scope, select), select.selection);
  // Subtotals have NULL in the columns that they sum over.
  const hasSubtotals = /"(Rollup|Cube|GroupingSets)"/.test(JSON.stringify(select.group_by));
  const items = select.projection.length > 0 ? select.projection : [STAR];
  const summed = () => ({
    ...from,
    conditions: [],
    sources: from.sources.map((one) => ({ ...one, rows: padded(one.rows) })),
  });
  const { count } = context.recorder;
  const listed = anyOf(items);
  const ties = [listed, anyOf(select.qualify)].flatMap((term) => numberingsIn(term, select.named_window));
  const rows = project(context, hasSubtotals ? summed() : from, items, ties);

  const selected = { ...from, aliases: rows.tainted };
  for (const predicate of [select.having, select.qualify]) filtered(context, selected, predicate);
  const grouping = evaluate(context, selected, anyOf(select.group_by)).taint;
  context.recorder.filtersBy(grouping & RANDOM);
  if (select.named_window.length > 0)
    context.recorder.filtersBy(evaluate(context, selected, anyOf(select.named_window)).taint);
  const orders = [...select.cluster_by, ...select.distribute_by, ...select.sort_by];
  if (orders.length > 0) evaluate(context, selected, anyOf(orders));
  const usesData = (term: Term) => isOpaque(term) || columnsIn(term).length > 0 || context.recorder.count > count;
  return from.sources.length > 0 || usesData(listed) ? rows : { ...rows, isConstant: true };
}

function readPipe(context: Context, from: From, step: PipeOperator): Relation {
  const items = step.Select?.exprs ?? (step.Extend && [STAR, ...step.Extend.exprs]);
  if (items) return project(context, from, items, numberingsIn(anyOf(items)));
  if (step.OrderBy ?? step.Limit) evaluateFilter(context, from, anyOf(step));
  else if (!step.Where) throw new Unparsed();
  return project(context, filtered(context, from, step.Where?.expr), [STAR], step.Limit ? [[]] : []);
}
