import { hole } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Dict, list, valuesIn } from '../../python/containers.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { plain, type Value } from '../../python/values.ts';
import { readFile } from '../files.ts';
import { inert, type Library } from '../library.ts';
import { get } from './containers.ts';
import { isKnownText } from './known.ts';
import { loaded } from './streams.ts';

/** The sections of a file that has only plain `key = value` lines. A value that refers to another is unknown. */
function parseIni(text: string): Map<string, [string, string][]> | undefined {
  const sections = new Map<string, [string, string][]>();
  let entries: [string, string][] | undefined;
  for (const line of text.split('\n').filter((one) => !/^\s*([#;]|$)/.test(one))) {
    const [, section] = /^\[(.+)\]\s*$/.exec(line) ?? [];
    const [, key, value = ''] = /^([^\s=:][^=:]*)[=:](.*)$/.exec(line) ?? [];
    if (section) sections.set(section, (entries = []));
    else if (key && entries) entries.push([key.trim().toLowerCase(), /[%$]/.test(value) ? hole() : value.trim()]);
    else return undefined;
  }
  return sections;
}

/** A section, whose keys are in lower case. */
class Section extends Dict {
  override lookup(key: Value): ReturnType<Dict['lookup']> {
    return super.lookup(isKnownText(key) ? key.toLowerCase() : key);
  }

  override setItem(py: Interpreter, key: Value, value: Value): void {
    super.setItem(py, isKnownText(key) ? key.toLowerCase() : key, value);
  }

  override attribute(py: Interpreter, name: string): Value {
    if (name === 'get') return py.native((call) => get(py, this, call.arg(0) ?? null, call.arg(1, 'fallback') ?? null));
    return /^get(int|float|boolean)$/.test(name) ? py.native(() => plain(this)) : super.attribute(py, name);
  }
}

class Parser extends Dict {
  /** Whether it has the default syntax, and has been changed only by reading one file. */
  #isPlain: boolean;

  constructor(py: Interpreter, isPlain: boolean) {
    super(py);
    this.#isPlain = isPlain;
  }

  load(py: Interpreter, content: Value): null {
    const sections = this.#isPlain && isKnownText(content) ? parseIni(content) : undefined;
    this.#isPlain = false;
    const defaults = sections?.get('DEFAULT') ?? [];
    const known = [['DEFAULT', defaults] as const, ...(sections ?? [])].map(
      ([name, entries]) => [name, { value: new Section(py, [...defaults, ...entries]), sure: true }] as const,
    );
    const unknown = plain(content, this);
    this.slot.set(sections ? { known: new Map(known) } : { known: new Map(), rest: { key: plain(), value: unknown } });
    return null;
  }

  override setAttribute(py: Interpreter, _name: string, value: Value): void {
    this.load(py, plain(py.escape(value)));
  }

  override setItem(py: Interpreter, _key: Value, value: Value): void {
    this.load(py, plain(value));
  }

  override attribute(py: Interpreter, name: string): Value {
    const method = METHODS[name];
    return method
      ? py.native((call) => method(this, call))
      : py.native((call) => this.load(py, plain(...call.values)) ?? plain(this));
  }
}

const sectionOf = (self: Parser, call: Call) =>
  get(call.py, self, call.arg(0, 'section') ?? null, new Section(call.py));
const asking = (self: Parser) => plain(self);

/** Any other method leaves its values unknown. */
const METHODS: Record<string, ((self: Parser, call: Call) => Value) | undefined> = {
  read: (self, call) => self.load(call.py, readFile(call.py, call.arg(0, 'filenames') ?? null)) ?? plain(),
  read_file: (self, call) => self.load(call.py, loaded(call, 'f')),
  read_string: (self, call) => self.load(call.py, call.arg(0, 'string') ?? null),
  get: (self, call) => {
    const { py } = call;
    const fallback = call.arg(-1, 'fallback');
    const args = [call.arg(1, 'option') ?? null, fallback === undefined ? plain() : fallback];
    const value = py.call(py.attribute(sectionOf(self, call), 'get'), { args });
    return call.keywords.has('vars') ? join(value, plain(...call.values)) : value;
  },
  sections: (self, { py }) => {
    const items = self.items();
    return items.rest === undefined ? list(py, valuesIn(items).slice(1)) : plain(self);
  },
  has_section: (self, call) => call.py.operate('in', call.arg(0, 'section') ?? null, self),
  has_option: (self, call) => call.py.operate('in', call.arg(1, 'option') ?? null, sectionOf(self, call)),
  items: (self, call) =>
    call.values.length === 0 ? plain(self) : call.py.call(call.py.attribute(sectionOf(self, call), 'items'), {}),
  getint: asking,
  getfloat: asking,
  getboolean: asking,
  options: asking,
};

export const INI: Library = {
  'configparser.*': inert,
  'configparser.{ConfigParser,RawConfigParser,SafeConfigParser}': ({ py, values, keywords }) =>
    new Parser(py, values.length === Number(keywords.has('interpolation'))),
};
