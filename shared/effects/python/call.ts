import type { Interpreter } from './interpreter.ts';
import type { Value } from './values.ts';

export interface Arguments {
  args?: readonly Value[];
  keywords?: ReadonlyMap<string, Value>;
  /** Stands for any further positional arguments, from a `*list` of unknown length. */
  moreArgs?: Value;
  /** Stands for any further keywords, from a `**dict` with unknown keys. */
  moreKeywords?: Value;
  /** The object whose method is called. */
  self?: Value;
  /** The dotted path by which a library's model was reached. */
  path?: string;
}

const NO_KEYWORDS: Call['keywords'] = new Map();

export class Call implements Arguments {
  readonly py: Interpreter;
  readonly args: readonly Value[];
  readonly keywords: ReadonlyMap<string, Value>;
  readonly moreArgs?: Value;
  readonly moreKeywords?: Value;
  readonly self?: Value;
  readonly path: string;

  constructor(
    py: Interpreter,
    { args = [], keywords = NO_KEYWORDS, moreArgs, moreKeywords, self, path = '' }: Arguments,
  ) {
    this.py = py;
    this.args = args;
    this.keywords = keywords;
    this.moreArgs = moreArgs;
    this.moreKeywords = moreKeywords;
    this.self = self;
    this.path = path;
  }

  /**
   * The argument at this position or under one of these names. It is `undefined` only if it was surely not given, and
   * `null` if it was None. A position of -1 is for one that can only be named.
   */
  arg(position: number, ...names: string[]): Value | undefined {
    if (position >= 0 && position < this.args.length) return this.args[position];
    const name = names.find((one) => this.keywords.has(one));
    if (name !== undefined) return this.keywords.get(name);
    if (position >= 0 && this.moreArgs !== undefined) return this.moreArgs;
    return names.length > 0 ? this.moreKeywords : undefined;
  }

  /** That argument as text, unless it was left out or None. */
  text(position: number, ...names: string[]): string | undefined {
    const value = this.arg(position, ...names) ?? undefined;
    return value === undefined ? undefined : this.py.text(value);
  }

  /** Every argument, without `self`. */
  get values(): readonly Value[] {
    if (this.keywords.size === 0 && this.moreArgs === undefined && this.moreKeywords === undefined) return this.args;
    const values = this.args.slice();
    for (const value of this.keywords.values()) values.push(value);
    if (this.moreArgs !== undefined) values.push(this.moreArgs);
    if (this.moreKeywords !== undefined) values.push(this.moreKeywords);
    return values;
  }

  /** The same call, with each argument changed. */
  map(change: (value: Value) => Value): Call {
    const changeAny = (value?: Value) => (value === undefined ? value : change(value));
    const keywords = new Map<string, Value>();
    for (const [name, value] of this.keywords) keywords.set(name, change(value));
    const [moreArgs, moreKeywords] = [changeAny(this.moreArgs), changeAny(this.moreKeywords)];
    return this.with({ args: this.args.map(change), keywords, moreArgs, moreKeywords });
  }

  with(changes: Arguments): Call {
    const { args, keywords, moreArgs, moreKeywords, self, path } = this;
    return new Call(this.py, Object.assign({ args, keywords, moreArgs, moreKeywords, self, path }, changes));
  }

  /** The same call, of the member of `self` that a library lists under this path. */
  of(self: Value | undefined, path: string): Call {
    const { args, keywords, moreArgs, moreKeywords } = this;
    return new Call(this.py, { args, keywords, moreArgs, moreKeywords, self, path });
  }
}
