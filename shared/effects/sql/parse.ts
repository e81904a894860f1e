import { init, parse, ParserError } from '@guanmingchiu/sqlparser-ts';
import { isKnown } from '../holes.ts';
import type { Query } from './ast.ts';
import { Cursor, itemsOf } from './cursor.ts';
import { isName, sql, token, type Token, type Tokens } from './tokens.ts';

// Queries and expressions go to Apache DataFusion's sqlparser. No package knows all of Databricks SQL, and this is the
// lightest that knows its queries (lambdas, JSON paths, pipes, time travel) and that refuses what it does not know.
// sqlglot-ts cannot lex Spark's strings, Spark's own grammar lacks what Databricks adds, and polyglot is six times the size.
await init();

/** Says in the parser's own grammar what it would refuse or misread. */
function respelled(tokens: Tokens): Token[] {
  const cursor = new Cursor(tokens);
  const out: Token[] = [];
  const add = (more: Tokens) => more.forEach((one) => out.push(one));
  while (!cursor.done) {
    const last = out.at(-1);
    const startsQuery = !last || ['(', ')', 'UNION', 'ALL', 'EXCEPT', 'INTERSECT'].includes(last.key);
    if (cursor.take('IGNORE NULLS', 'RESPECT NULLS')) continue;
    if (startsQuery && isName(cursor.peek(1)) && cursor.take('TABLE')) add(sql`SELECT * FROM`);
    else if (['FROM', 'JOIN'].includes(last?.key ?? '') && cursor.sees('STREAM') && streamsFrom(cursor.peek(1))) {
      cursor.next();
      if (cursor.sees('(')) add(respelled(cursor.group()));
    } else if (cursor.take('DESCRIBE HISTORY', 'DESC HISTORY'))
      add(sql`SELECT * FROM ${cursor.until(')', 'LIMIT')} VERSION AS OF 0`);
    else if (isName(last) && cursor.take('@')) add(sql`TIMESTAMP AS OF ${[token('string', cursor.next().text)]}`);
    else if (cursor.sees('INTERVAL') && cursor.peek(1)?.kind === 'string' && /[a-z]/i.test(cursor.peek(1)!.text))
      add(sql`${[cursor.next(), cursor.next()]} SECOND`);
    else if (cursor.take('?::')) add(sql`::`);
    else if (cursor.take('!')) add(sql`NOT`);
    else if (last?.kind === 'string' && cursor.peek()?.kind === 'string')
      out[out.length - 1] = token('string', last.text + cursor.next().text);
    else out.push(cursor.next());
  }
  return out;
}

const AFTER_TABLE = /^(AS|WHERE|JOIN|LEFT|RIGHT|FULL|INNER|CROSS|ON|USING|GROUP|ORDER|LIMIT|UNION)$/;
const streamsFrom = (next: Token | undefined) => next?.key === '(' || (isName(next) && !AFTER_TABLE.test(next.key));

function written({ kind, text }: Token): string {
  if (kind === 'string') return `'${text.replaceAll("'", "''")}'`;
  if (kind === 'number') return text.replace(/[a-z]+$/i, '');
  if (kind === 'symbol' || (kind === 'word' && isKnown(text) && /^[a-z_]\w*$/i.test(text))) return text;
  return `\`${text.replaceAll('`', '``')}\``;
}

/** A tree some 900 deep overflows the parser's stack, after which it parses nothing. */
const MAX_DEPTH = 400;
const CHAINS_QUERIES = /^(UNION|EXCEPT|MINUS|INTERSECT|PIVOT|UNPIVOT)$/;
const CHAINS_TERMS = /^(AND|OR|NOT|IS|IN|BETWEEN|[IR]?LIKE|REGEXP|DIV|COLLATE|AT|XOR|[^\w.]+)$/;

/** No less than the depth of the tree. */
function depthOf(tokens: Tokens, room = MAX_DEPTH): number {
  if (room < 0) return Infinity;
  let [queries, deepest] = [0, 0];
  for (const item of itemsOf(tokens)) {
    let [terms, inner] = [0, 0];
    for (const cursor = new Cursor(item); !cursor.done;)
      if (cursor.sees('(')) inner = Math.max(inner, 10 + depthOf(cursor.group(), room - 10));
      else {
        const { key } = cursor.next();
        if (CHAINS_QUERIES.test(key)) queries += 1;
        else if (CHAINS_TERMS.test(key)) terms += 1;
      }
    deepest = Math.max(deepest, terms + inner);
  }
  return queries + deepest;
}

const MAX_CACHED = 1000;
const cache = new Map<string, Query | undefined>();

export function parseText(text: string): Query | undefined {
  try {
    const statements = parse(text, 'databricks') as { Query?: Query }[];
    return statements.length === 1 ? statements[0]!.Query : undefined;
  } catch (error) {
    if (error instanceof ParserError) return undefined;
    throw error;
  }
}

/** The texts of the latest queries, which is how the benchmark knows what a reading has parsed. */
export const parsedQueries = (): string[] => [...cache.keys()];

/** The tree of a query, unless the parser refuses it. */
export function parseQuery(tokens: Tokens): Query | undefined {
  const text = respelled(tokens).map(written).join(' ');
  if (!cache.has(text)) {
    if (cache.size >= MAX_CACHED) cache.delete(cache.keys().next().value!);
    cache.set(text, depthOf(tokens) > MAX_DEPTH ? undefined : parseText(text));
  }
  return cache.get(text);
}
