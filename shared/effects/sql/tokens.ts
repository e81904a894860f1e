import { wordIn } from '../comments.ts';
import { isKnown } from '../holes.ts';
import type { Budget } from '../limits.ts';

export interface Token {
  /** A `word` may have holes, and a `name` is one that was in backticks. */
  kind: 'word' | 'name' | 'string' | 'number' | 'symbol';
  /** Without its quotes and escapes. */
  text: string;
  /** A word in upper case, or a symbol. Empty for the other kinds, which are never keywords. */
  key: string;
  start: number;
  end: number;
  line: number;
  /** A comment before it, or after it on its line, says `tuckpoint: repeatable`. */
  vouched?: true;
}
export type Tokens = readonly Token[];

/** SQL that is not understood. */
export class Unparsed extends Error {}

export const token = (kind: Token['kind'], text: string): Token => ({
  kind,
  text,
  key: kind === 'word' ? text.toUpperCase() : kind === 'symbol' ? text : '',
  start: NaN,
  end: NaN,
  line: 1,
});

export const isName = (one: Token | undefined): one is Token & { kind: 'word' | 'name' } =>
  one?.kind === 'word' || one?.kind === 'name';

/** It stands outside quotes, and so may be any SQL at all. */
export const isBareHole = (one: Token | undefined): boolean => one?.kind === 'word' && !isKnown(one.text);

const LETTER = String.raw`[\p{L}\p{N}_\ue000-\uf0ff]`;
const PATTERNS = {
  space: /\s+/y,
  comment: /--(?:\\\n|[^\n])*/y,
  raw: /r'[^']*'|r"[^"]*"|\$\$[^]*?\$\$/iy,
  string: /'(?:[^'\\]|\\[^]|'')*'|"(?:[^"\\]|\\[^]|"")*"/y,
  name: /`(?:[^`]|``)*`/y,
  number: new RegExp(
    String.raw`(?:\d+\.\d*|(?<![\w\x60)\]])\.\d+|\d+)(?:e[+-]?\d+)?(?:bd|[lsydf])?(?!${LETTER})`,
    'iuy',
  ),
  word: new RegExp(String.raw`(?:${LETTER}|\$\{[^{}]*\}|\{\{[^{}]*\}\}|\$(?=\w))+`, 'uy'),
  symbol: /<=>|\?::|>>>|\|>|\|\||::|->|=>|<=|>=|<>|!=|==|[^'"`]/y,
};
type Lexeme = keyof typeof PATTERNS;
const KINDS = Object.keys(PATTERNS) as Lexeme[];

/** The only kind that can start with each of the commonest characters, so that the others need not be tried. */
const KINDS_BY_START = new Map<string, readonly Lexeme[]>([
  ...Array.from(' \t\n', (start) => [start, ['space']] as const),
  ...Array.from('(),=*', (start) => [start, ['symbol']] as const),
  // An `r` may start a raw string.
  ...Array.from('abcdefghijklmnopqstuvwxyzABCDEFGHIJKLMNOPQSTUVWXYZ', (start) => [start, ['word']] as const),
]);

const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', b: '\b', 0: '\0', '%': '\\%', _: '\\_' };

const ESCAPED = { "'": /\\u([\da-fA-F]{4})|\\([^])|''/g, '"': /\\u([\da-fA-F]{4})|\\([^])|""/g };

const unescaped = (literal: string) =>
  literal
    .slice(1, -1)
    .replace(ESCAPED[literal[0] as keyof typeof ESCAPED], (_, code?: string, one?: string) =>
      code ? String.fromCharCode(parseInt(code, 16)) : one ? (ESCAPES[one] ?? one) : literal[0]!,
    );

function tokenOf(kind: Token['kind'] | 'raw', written: string): Token {
  if (kind === 'raw') return token('string', written.slice(2, written[0] === '$' ? -2 : -1));
  if (kind === 'string') return token(kind, unescaped(written));
  if (kind === 'name') return token(kind, written.slice(1, -1).replaceAll('``', '`'));
  return token(kind, written);
}

/** Such comments nest. */
function blockCommentAt(text: string, start: number): string {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  for (let depth = 0, mark; (mark = marks.exec(text));)
    if ((depth += mark[0] === '/*' ? 1 : -1) === 0) return text.slice(start, marks.lastIndex);
  throw new Unparsed();
}

function lexemeAt(text: string, start: number): [Lexeme, string] {
  if (text.startsWith('/*', start)) return ['comment', blockCommentAt(text, start)];
  for (const kind of KINDS_BY_START.get(text[start]!) ?? KINDS) {
    const pattern = PATTERNS[kind];
    pattern.lastIndex = start;
    if (pattern.test(text)) return [kind, text.slice(start, pattern.lastIndex)];
  }
  throw new Unparsed();
}

const breaksIn = (text: string) => (text.includes('\n') ? text.split('\n').length - 1 : 0);

/** About what Python's parser does in the time that a token of SQL takes to parse. */
const STEPS_PER_TOKEN = 10;

/** Also gives the line of the first comment that says `tuckpoint: idempotent`. */
export function lex(text: string, budget?: Budget): { tokens: Token[]; idempotent?: number } {
  const tokens: Token[] = [];
  let [line, lineOfLast, vouchesForNext] = [1, 0, false];
  let idempotent: number | undefined;
  for (let start = 0; start < text.length;) {
    const [kind, written] = lexemeAt(text, start);
    const [end, endLine] = [start + written.length, line + breaksIn(written)];
    if (kind === 'comment') {
      const word = wordIn(written.slice(2));
      if (word === 'idempotent') idempotent ??= line;
      const trailed = word === 'repeatable' && lineOfLast === line && tokens.findLast(({ key }) => key !== ';');
      if (trailed) trailed.vouched = true;
      else if (word === 'repeatable') vouchesForNext = true;
    } else if (kind !== 'space') {
      budget?.spend('steps of the parser', STEPS_PER_TOKEN);
      const one = tokenOf(kind, written);
      one.start = start;
      one.end = end;
      one.line = line;
      if (vouchesForNext) one.vouched = true;
      tokens.push(one);
      [lineOfLast, vouchesForNext] = [endLine, false];
    }
    [start, line] = [end, endLine];
  }
  return { tokens, ...(idempotent && { idempotent }) };
}

const LEXED = new WeakMap<TemplateStringsArray, Tokens[]>();

/** Puts tokens together: sql`SELECT * FROM (${query})`. */
export function sql(texts: TemplateStringsArray, ...parts: Tokens[]): Token[] {
  if (!LEXED.has(texts))
    LEXED.set(
      texts,
      texts.map((text) => lex(text).tokens),
    );
  const tokens: Token[] = [];
  for (const [index, own] of LEXED.get(texts)!.entries()) {
    for (const one of own) tokens.push(one);
    for (const one of parts[index] ?? []) tokens.push(one);
  }
  return tokens;
}

/** Text, which may have holes, as a string literal. */
export const stringLiteral = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
