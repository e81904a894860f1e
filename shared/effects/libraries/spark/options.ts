import { Slot } from '../../flow.ts';
import { generalise, hole, isKnown, mayEqual } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import type { Value } from '../../python/values.ts';
import { methods, type Library } from '../library.ts';
import { entriesOf, Handle } from './handle.ts';

/** `sure` is false for an option that may not be set at all. */
export interface Option {
  text: string;
  sure: boolean;
}
type Options = ReadonlyMap<string, Option>;

const joinOption = (a?: Option, b?: Option): Option =>
  a && b ? { text: generalise([a.text, b.text]), sure: a.sure && b.sure } : { ...(a ?? b)!, sure: false };

const joinOptions = (a: Options, b: Options): Options =>
  new Map([...a.keys(), ...b.keys()].map((name) => [name, joinOption(a.get(name), b.get(name))]));

/** A reader or a writer. Each call changes it in place, and gives it back. */
export class Builder extends Handle {
  /** None until it is chosen. */
  readonly format: Slot<Value>;
  readonly #options: Slot<Options>;

  constructor(py: Interpreter, type: string) {
    super(type);
    this.format = new Slot<Value>(py.flow, null, join);
    this.#options = new Slot<Options>(py.flow, new Map(), joinOptions);
  }

  /** Names are in any case. One that cannot be worked out may be this one, unless this was set after it. */
  option(name: string): Option | undefined {
    if (this.#options.value.size === 0) return undefined;
    const wanted = name.toLowerCase();
    let found: Option | undefined;
    for (const [key, option] of this.#options.value) {
      if (key === wanted) found = option.sure ? option : { ...joinOption(found ?? option, option), sure: false };
      else if (mayEqual(key, wanted))
        found = { text: generalise([found?.text ?? hole(), option.text]), sure: found?.sure ?? false };
    }
    return found;
  }

  /** As `option`, if the code sets it by name. */
  named(name: string): Option | undefined {
    const option = this.option(name);
    return option && this.#options.value.has(name.toLowerCase()) ? option : undefined;
  }

  set(py: Interpreter, name: Value, value: Value, sure = true): void {
    const [options, key] = [new Map(this.#options.value), py.text(name).toLowerCase()];
    const option = { text: py.text(value), sure: true };
    const before = options.get(key);
    if (sure) options.delete(key);
    if (value !== null) options.set(key, sure && isKnown(key) ? option : joinOption(before, option));
    this.#options.set(options);
  }

  /** Takes a call's keywords as options, other than these. */
  setKeywords({ py, keywords, moreKeywords }: Call, ...except: string[]): void {
    for (const [name, value] of keywords) if (!except.includes(name) && value !== null) this.set(py, name, value);
    if (moreKeywords !== undefined) this.set(py, hole(), moreKeywords);
  }

  /** Follows `use` for each format that it may have, in lower case. */
  eachFormat(py: Interpreter, use: (format: string) => Value): Value {
    const byDefault = py.session.conf.get('spark.sql.sources.default') ?? 'delta';
    return py.either([this.format.value], (format) => use(py.text(format ?? byDefault).toLowerCase()));
  }
}

/** A Spark setting that the code or the task has set, perhaps under a name that cannot be worked out. */
export function confOf({ session: { conf } }: Interpreter, name: string): string | undefined {
  const maybe = [...conf.all].filter(([key]) => !isKnown(key) && mayEqual(key, name)).map(([, text]) => text);
  return maybe.length === 0 ? conf.get(name) : generalise([conf.get(name) ?? hole(), ...maybe]);
}

/** Whether a setting may be anything but this, which is also its default. */
export const mayDiffer = (text: string | undefined, usual: string): boolean =>
  text !== undefined && text.toLowerCase() !== usual;

export const builderMethods = (type: string): Library =>
  methods<Builder>(type, {
    '{format,using}': (self, call) => (self.format.set(call.arg(0, 'source', 'provider') ?? null), self),
    option: (self, call) => (self.set(call.py, call.arg(0, 'key') ?? hole(), call.arg(1, 'value') ?? null), self),
    options(self, call) {
      for (const { key, value, sure } of entriesOf(call.py, call.arg(0))) self.set(call.py, key, value, sure);
      self.setKeywords(call);
      return self;
    },
  });
