import { isName, Unparsed, type Token, type Tokens } from './tokens.ts';

/** Reads the outline of a statement. A phrase is keywords and symbols with spaces between: `IF NOT EXISTS`. */
export class Cursor {
  readonly tokens: Tokens;
  index = 0;

  constructor(tokens: Tokens, index = 0) {
    this.tokens = tokens;
    this.index = index;
  }

  get done(): boolean {
    return this.index >= this.tokens.length;
  }

  peek(ahead = 0): Token | undefined {
    const place = this.index + ahead;
    // To index outside an array is slow.
    return place >= 0 && place < this.tokens.length ? this.tokens[place] : undefined;
  }

  next(): Token {
    const one = this.tokens[this.index++];
    if (!one) throw new Unparsed();
    return one;
  }

  /** The first of these phrases that comes next. */
  sees<Phrase extends string>(...phrases: Phrase[]): Phrase | undefined {
    const next = this.peek()?.key;
    if (!next) return undefined;
    for (const phrase of phrases)
      if (
        phrase === next ||
        (phrase[next.length] === ' ' && phrase.startsWith(next) && this.#seesAll(phrase.split(' ')))
      )
        return phrase;
    return undefined;
  }

  take<Phrase extends string>(...phrases: Phrase[]): Phrase | undefined {
    const phrase = this.sees(...phrases);
    if (phrase) this.index += phrase.includes(' ') ? phrase.split(' ').length : 1;
    return phrase;
  }

  expect<Phrase extends string>(...phrases: Phrase[]): Phrase {
    const phrase = this.take(...phrases);
    if (!phrase) throw new Unparsed();
    return phrase;
  }

  expectEnd(): void {
    if (!this.done) throw new Unparsed();
  }

  /** The parts of a dotted name, as written. */
  name(): string[] {
    const parts: string[] = [];
    do {
      const part = this.next();
      if (!isName(part) && part.kind !== 'number') throw new Unparsed();
      parts.push(part.text);
    } while (this.take('.'));
    return parts;
  }

  /** What is between the parentheses that come next. */
  group(): Tokens {
    this.expect('(');
    const start = this.index;
    for (let depth = 1; depth > 0;) {
      const { key } = this.next();
      depth += key === '(' ? 1 : key === ')' ? -1 : 0;
    }
    return this.tokens.slice(start, this.index - 1);
  }

  /** Everything before one of these phrases or the end. It does not look inside brackets or a CASE. */
  until(...phrases: string[]): Tokens {
    const start = this.index;
    for (let open = 0; !this.done;) {
      const isField = this.peek(-1)?.key === '.';
      if (this.sees(';') ? phrases.includes(';') : open === 0 && !isField && this.sees(...phrases)) break;
      if (this.sees('(')) this.group();
      else {
        const { key } = this.next();
        if (!isField && (key === 'CASE' || key === '[')) open += 1;
        if (!isField && (key === 'END' || key === ']') && open > 0) open -= 1;
      }
    }
    return this.tokens.slice(start, this.index);
  }

  rest(): Tokens {
    return this.tokens.slice(this.index, (this.index = this.tokens.length));
  }

  /** Moves past the first of these phrases that stands outside brackets, or to the end. */
  skipPast<Phrase extends string>(...phrases: Phrase[]): Phrase | undefined {
    this.until(...phrases);
    return this.take(...phrases);
  }

  #seesAll(keys: readonly string[]): boolean {
    return keys.every((key, ahead) => this.peek(ahead)?.key === key);
  }
}

/** The items of a list with commas. */
export function itemsOf(tokens: Tokens): Tokens[] {
  const items: Tokens[] = [];
  for (const cursor = new Cursor(tokens); !cursor.done; cursor.take(',')) items.push(cursor.until(','));
  return items;
}

/** A list of columns, in lower case. */
export const namesOf = (tokens: Tokens): string[] =>
  itemsOf(tokens).map((item) => new Cursor(item).name().at(-1)!.toLowerCase());

/** What follows this phrase, if it stands outside brackets. */
export function after(tokens: Tokens, ...phrases: string[]): Cursor | undefined {
  const cursor = new Cursor(tokens);
  return cursor.skipPast(...phrases) ? cursor : undefined;
}

/** `key = value` or `key value` pairs, by key in lower case. */
export function optionsOf(tokens: Tokens): Map<string, string> {
  const pairs = itemsOf(tokens).map((item) => item.filter(({ key }) => key !== '=').map(({ text }) => text));
  return new Map(pairs.map((texts) => [texts.slice(0, -1).join('').toLowerCase(), texts.at(-1) ?? '']));
}
