import { LRUCache } from 'lru-cache';
import type { Context } from '../session.ts';
import { lower } from './ast.ts';
import { bind } from './parameters.ts';
import { parseQuery } from './parse.ts';
import { parseTerm, termOf, type Term } from './terms.ts';
import { isName, lex, sql, type Tokens } from './tokens.ts';

/** An item of a SELECT list. */
interface Item {
  term: Term;
  alias?: string;
}

function parseItem(tokens: Tokens): Item {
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

/** A DataFrame's columns are read again in each pass of a loop, and a wide one has more than the parser keeps. */
const MAX_CACHED_CHARACTERS = 1_000_000;
const cache = new LRUCache<string, Item>({
  maxSize: MAX_CACHED_CHARACTERS,
  sizeCalculation: (_, text) => text.length + 1,
});

/** The item that a text stands for, with the values that its parameters have now. */
export function itemIn(context: Context, text: string): Item {
  const cached = cache.get(text);
  if (cached) return cached;
  const { tokens } = lex(text);
  const bound = bind(context, tokens, []);
  const item = parseItem(bound);
  // Only a text with no parameter means the same the next time.
  if (bound.length === tokens.length && bound.every((one, index) => one === tokens[index])) cache.set(text, item);
  return item;
}
