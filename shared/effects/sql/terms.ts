import { isKnown } from '../holes.ts';
import { lower, partsOf, type Expr, type Ident, type ObjectName, type Query } from './ast.ts';
import { parseQuery } from './parse.ts';
import { sql, type Tokens } from './tokens.ts';

/** An expression, in the few forms that the reader tells apart. */
export type Term =
  /** `source` is its place in the FROM clause once that is worked out, or `?`. */
  | { kind: 'column'; path: readonly string[]; source?: string }
  | { kind: 'string' | 'number' | 'boolean'; text: string }
  | { kind: 'null' | 'star' }
  /** Unknown text outside quotes, which may be any expression. */
  | { kind: 'hole'; text: string }
  | { kind: 'function' | 'operator'; name: string; args: readonly Term[] }
  | { kind: 'query'; query: Query }
  | { kind: 'unparsed'; tokens: Tokens };
export type Column = Extract<Term, { kind: 'column' }>;

export const operator = (name: string, ...args: Term[]): Term => ({ kind: 'operator', name, args });

/** The arguments of a call of one of these functions or operators. */
export const argsOf = (term: Term, ...names: string[]): readonly Term[] | undefined =>
  'name' in term && names.includes(term.name) ? term.args : undefined;

/** The term and all within it, short of subqueries. */
export function termsIn(term: Term, found: Term[] = []): Term[] {
  found.push(term);
  if ('args' in term) for (const arg of term.args) termsIn(arg, found);
  return found;
}

export const columnsIn = (term: Term): Column[] => termsIn(term).filter((one) => one.kind === 'column');

/** Part of it may use any column. */
export const isOpaque = (term: Term): boolean =>
  termsIn(term).some(({ kind }) => kind === 'hole' || kind === 'query' || kind === 'unparsed');

export function mapColumns(term: Term, map: (column: Column) => Term): Term {
  if (term.kind === 'column') return map(term);
  return 'args' in term ? { ...term, args: term.args.map((arg) => mapColumns(arg, map)) } : term;
}

const BINARY: Record<string, string> = {
  Eq: '=',
  NotEq: '<>',
  Lt: '<',
  LtEq: '<=',
  Gt: '>',
  GtEq: '>=',
  Spaceship: '<=>',
  StringConcat: '||',
};
const WITHOUT_PARENTHESES = /^(current_(date|time|timestamp|user)|session_user|localtimestamp)$/;

function columnOf(names: Ident[]): Term {
  const path = names.map(lower);
  const text = path.join('.');
  if (WITHOUT_PARENTHESES.test(text)) return { kind: 'function', name: text, args: [] };
  return isKnown(text) ? { kind: 'column', path } : { kind: 'hole', text };
}

function literalOf(value: string | { Number?: [string]; Boolean?: boolean; SingleQuotedString?: string }): Term {
  if (typeof value === 'string') return { kind: 'null' };
  if (value.Number) return { kind: 'number', text: value.Number[0] };
  if (value.Boolean !== undefined) return { kind: 'boolean', text: String(value.Boolean) };
  return { kind: 'string', text: value.SingleQuotedString ?? JSON.stringify(value) };
}

const typeOf = (type: string | object) => (typeof type === 'string' ? type : Object.keys(type)[0]!).toLowerCase();
const PLAIN_TYPES = /^(date|timestamp|string|int|integer|bigint|boolean)$/;
const castOf = (term: Term, type: string | object) =>
  operator(`cast ${PLAIN_TYPES.test(typeOf(type)) ? typeOf(type) : outline(type, [])}`, term);

interface Call {
  name: ObjectName;
  args: string | { List?: { args: object[] }; Subquery?: Query };
}

export const argumentOf = (node: { Unnamed?: string | { Expr?: Expr }; Named?: { name: Ident; arg: object } }): Term =>
  node.Named
    ? operator(`${lower(node.Named.name)} =>`, argumentOf({ Unnamed: node.Named.arg }))
    : typeof node.Unnamed === 'object' && node.Unnamed.Expr
      ? termOf(node.Unnamed.Expr)
      : node.Unnamed
        ? { kind: 'star' }
        : anyOf(node);

function functionOf({ name, args, ...clauses }: Call): Term {
  const list: { args?: object[] } = typeof args === 'string' ? {} : (args.List ?? { args: [], ...args });
  const { args: listed = [], ...modifiers } = list;
  const call: Term = { kind: 'function', name: partsOf(name).join('.').toLowerCase(), args: listed.map(argumentOf) };
  const within: Term[] = [];
  const more = outline({ ...clauses, ...modifiers }, within);
  return more === '{}' ? call : operator(more, call, ...within);
}

const CONVERTERS: Record<string, (node: never) => Term> = {
  Identifier: (name: Ident) => columnOf([name]),
  CompoundIdentifier: columnOf,
  Value: ({ value }: { value: string }) => literalOf(value),
  TypedString: (node: { data_type: string; value: { value: string } }) =>
    castOf(literalOf(node.value.value), node.data_type),
  Cast(node: { kind: string; expr: Expr; data_type: string }) {
    const term = termOf(node.expr);
    const cast = castOf(term, node.data_type);
    return node.kind === 'TryCast' && !('text' in term && term.kind !== 'hole') ? operator('try_cast', cast) : cast;
  },
  Nested: termOf,
  Function: functionOf,
  UnaryOp: ({ op, expr }: { op: string; expr: Expr }) => operator(typeOf(op), termOf(expr)),
  BinaryOp: ({ left, op, right }: { left: Expr; op: string; right: Expr }) =>
    operator(BINARY[op] ?? typeOf(op), termOf(left), termOf(right)),
  IsDistinctFrom: (sides: Expr[]) => operator('not', operator('<=>', ...sides.map(termOf))),
  IsNotDistinctFrom: (sides: Expr[]) => operator('<=>', ...sides.map(termOf)),
  IsNull: (expr: Expr) => operator('is null', termOf(expr)),
  IsNotNull: (expr: Expr) => operator('not', operator('is null', termOf(expr))),
  Between({ expr, low, high, negated }: { expr: Expr; low: Expr; high: Expr; negated: boolean }) {
    const both = operator('and', operator('>=', termOf(expr), termOf(low)), operator('<=', termOf(expr), termOf(high)));
    return negated ? operator('not', both) : both;
  },
  In({ expr, target, negated }: { expr: Expr; target: { List?: Expr[] }; negated: boolean }) {
    const among = target.List?.map(termOf) ?? [anyOf(target)];
    const test = operator(target.List?.length === 1 ? '=' : 'in', termOf(expr), ...among);
    return negated ? operator('not', test) : test;
  },
  // As nested calls of `if`.
  Case: (node: { operand?: Expr; conditions: { condition: Expr; result: Expr }[]; else_result?: Expr }) =>
    node.conditions.reduceRight<Term>(
      (otherwise, { condition, result }) => {
        const test = node.operand ? operator('=', termOf(node.operand), termOf(condition)) : termOf(condition);
        return { kind: 'function', name: 'if', args: [test, termOf(result), otherwise] };
      },
      node.else_result ? termOf(node.else_result) : { kind: 'null' },
    ),
  Trim: (node: { expr: Expr; trim_where?: string; trim_what?: Expr }) =>
    node.trim_where || node.trim_what ? anyOf(node) : { kind: 'function', name: 'trim', args: [termOf(node.expr)] },
};

function knownTermOf(node: object): Term | undefined {
  if ('body' in node && 'pipe_operators' in node) return { kind: 'query', query: node as Query };
  const variant = Object.keys(node).join();
  return Object.hasOwn(CONVERTERS, variant) ? CONVERTERS[variant]!(Object.values(node)[0] as never) : undefined;
}

/** Spells a node without its places in the text, and moves the terms within it to `found`. */
function outline(node: unknown, found: Term[]): string {
  return JSON.stringify(node, (key, value: unknown) => {
    const isEmpty = !value || value === 'None' || (Array.isArray(value) && value.length === 0);
    if (isEmpty || /^(span|quote_style)$|_token$/.test(key)) return undefined;
    const term = key && typeof value === 'object' && knownTermOf(value);
    return term ? found.push(term) : value;
  });
}

/** Any other node is an operator on all the terms within it, so that no column, call or subquery is missed. */
export function anyOf(node: unknown): Term {
  const within: Term[] = [];
  return operator(node ? outline({ node }, within) : '{}', ...within);
}

export function termOf(node: Expr): Term {
  return knownTermOf(node) ?? anyOf(node);
}

export function parseTerm(tokens: Tokens): Term {
  const [item, ...more] = parseQuery(sql`SELECT (${tokens})`)?.body.Select?.projection ?? [];
  return item?.UnnamedExpr && more.length === 0 ? termOf(item.UnnamedExpr) : { kind: 'unparsed', tokens };
}
