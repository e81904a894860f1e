import type { Call } from '../../python/call.ts';
import { Instance } from '../../python/classes.ts';
import { concat, list, tuple, valuesIn } from '../../python/containers.ts';
import { External } from '../../python/external.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { derive, plain, PyObject, type Value } from '../../python/values.ts';
import { inert, methods, property, takingAny, type Library } from '../library.ts';
import { exit } from './builtins.ts';
import { namespaceOf } from './classes.ts';
import { matchOptions, wordsOf, type Option } from './command-line.ts';
import { listOf } from './containers.ts';
import { isKnownText, nothing } from './known.ts';

const SUPPRESS = '==SUPPRESS==';

interface Argument extends Option {
  dest: string;
  /** `undefined` for one of the owner's own. */
  action?: string;
  isList: boolean;
  given: Call;
}

const COUNTS: Record<string, [number, number]> = { '?': [0, 1], '*': [0, Infinity], '+': [1, Infinity] };
const TAKING_WORDS = ['store', 'append', 'extend'];

class Parser extends PyObject {
  readonly type = 'argparse.ArgumentParser';
  readonly options: Argument[] = [];
  readonly defaults = new Map<string, Value>();
  commands?: { dest?: string; parsers: Map<string, Parser> };
  abbreviates = true;
  /** It is set up in a way that is not followed, so any argument may have any value. */
  isUnsure = false;
  /** Some of its arguments have names that are not known. */
  isOpen = false;
  readonly #otherPaths: number;

  constructor(call: Call) {
    super();
    const { py, keywords } = call;
    this.#otherPaths = py.flow.otherPaths;
    this.abbreviates = keywords.get('allow_abbrev') !== false;
    this.isUnsure =
      call.moreKeywords !== undefined ||
      ['prefix_chars', 'fromfile_prefix_chars', 'argument_default'].some((name) => keywords.has(name));
    for (const parent of valuesIn(py.items(keywords.get('parents') ?? ''))) {
      if (!(parent instanceof Parser) || parent.isOpen) this.isOpen = true;
      if (!(parent instanceof Parser)) continue;
      this.options.push(...parent.options);
      for (const [name, value] of parent.defaults) this.defaults.set(name, value);
      this.isUnsure ||= parent.isUnsure;
    }
  }

  /** Its state is in no slot, so a change on only some paths leaves its values unknown. */
  changing(py: Interpreter): this {
    this.isUnsure ||= py.flow.otherPaths > this.#otherPaths;
    return this;
  }

  add(call: Call): Value {
    const { py, args, keywords } = call;
    const names = args.map((one) => py.text(one));
    const flags = names.filter((name) => name.startsWith('-'));
    const named = (flags.find((flag) => flag.startsWith('--')) ?? flags[0])?.replace(/^-+/, '').replaceAll('-', '_');
    const dest = call.text(-1, 'dest') ?? named ?? names[0] ?? '';
    const [kind = 'store', nargs = null] = [keywords.get('action'), keywords.get('nargs')];
    const action = kind instanceof External ? kind.path : isKnownText(kind) ? kind : undefined;
    const count = nargs === null ? [1, 1] : typeof nargs === 'number' ? [nargs, nargs] : COUNTS[py.text(nargs)];
    const [least = 0, most = 0] = TAKING_WORDS.includes(action ?? '') ? (count ?? []) : [];
    if (action === 'argparse.BooleanOptionalAction')
      flags.push(...flags.map((flag) => flag.replace(/^--/, '--no-')).filter((flag) => flag.startsWith('--')));
    this.isOpen ||= ![...names, dest].every(isKnownText) || call.moreArgs !== undefined || action === undefined;
    this.isUnsure ||= !count || call.moreKeywords !== undefined;
    if (action === undefined) py.escape(py.call(kind, { moreArgs: plain() }));
    this.options.push({ flags, least, most, dest, action, isList: nargs !== null && nargs !== '?', given: call });
    return plain();
  }

  /** Every value that each name may have, whatever the command line is. */
  anyValues(py: Interpreter, word: Value): [string, Value][] {
    const own = this.options.flatMap((option): [string, Value][] => [
      [
        option.dest,
        derive(
          word,
          convert(option, word),
          ...['default', 'const'].map((name) => option.given.keywords.get(name) ?? null),
        ),
      ],
    ]);
    const { dest, parsers } = this.commands ?? {};
    const inner = [...(parsers?.values() ?? [])].flatMap((parser) => parser.anyValues(py, word));
    const defaults = [...this.defaults].map(([name, value]): [string, Value] => [
      name,
      value instanceof PyObject ? value : derive(value),
    ]);
    return [...own, ...defaults, ...inner, ...(dest ? [[dest, word] as [string, Value]] : [])];
  }

  parse(py: Interpreter, words: readonly string[]): { values: Map<string, Value>; extra: string[] } | undefined {
    const { options, commands, abbreviates } = this;
    const matched =
      this.isUnsure || this.isOpen ? undefined : matchOptions(options, words, { abbreviates, hasCommands: !!commands });
    if (!matched) return undefined;
    const values = new Map<string, Value>();
    for (const option of options) {
      const isUsed = matched.uses.some((use) => use.option.dest === option.dest);
      if (option.given.keywords.get('required') === true && !isUsed) return undefined;
      const value = this.defaults.has(option.dest) ? this.defaults.get(option.dest)! : defaultOf(option);
      if (!values.has(option.dest) && value !== SUPPRESS)
        values.set(option.dest, typeof value === 'string' && !isUsed ? convert(option, value) : value);
    }
    for (const [name, value] of this.defaults) if (!values.has(name)) values.set(name, value);
    for (const { option, flag, words: taken } of matched.uses)
      values.set(option.dest, valueOf(option, values.get(option.dest) ?? null, taken, flag));
    if (commands?.dest) values.set(commands.dest, matched.remainder?.[0] ?? null);
    if (!matched.remainder) return { values, extra: matched.extra };
    const inner = commands?.parsers.get(matched.remainder[0]!)?.parse(py, matched.remainder.slice(1));
    return inner && { values: new Map([...values, ...inner.values]), extra: [...matched.extra, ...inner.extra] };
  }
}

function convert({ given }: Argument, word: Value): Value {
  const type = given.keywords.get('type');
  return type ? given.py.call(type, { args: [word] }) : word;
}

function defaultOf({ given, action, flags, isList }: Argument): Value {
  if (given.keywords.has('default')) return given.keywords.get('default')!;
  if (action === 'store_true' || action === 'store_false') return action === 'store_false';
  return flags.length === 0 && isList ? list(given.py, []) : null;
}

function valueOf(option: Argument, before: Value, words: readonly string[], flag = ''): Value {
  const { py, keywords } = option.given;
  const constant = keywords.get('const') ?? null;
  const converted = words.map((word) => convert(option, word));
  const value = option.isList ? list(py, converted) : words.length > 0 ? converted[0]! : constant;
  const added = (known: readonly Value[]) => listOf(py, concat(py.items(before ?? ''), { known }));
  switch (option.action) {
    case 'store':
    case 'store_const':
      return value;
    case 'store_true':
    case 'store_false':
      return option.action === 'store_true';
    case 'argparse.BooleanOptionalAction':
      return !flag.startsWith('--no-');
    case 'append':
    case 'append_const':
      return added([value]);
    case 'extend':
      return added(converted);
    default:
      return plain(...converted);
  }
}

function parse(parser: Parser, call: Call, allowsExtra: boolean): [Value, Value] {
  const { py } = call;
  const [given, target] = [call.arg(0, 'args') ?? undefined, call.arg(1, 'namespace')];
  const words = target ? undefined : wordsOf(py, given);
  const parsed = words && parser.parse(py, words);
  py.flow.mayRaise();
  if (parsed && (allowsExtra || parsed.extra.length === 0))
    return [namespaceOf(py, parsed.values), list(py, parsed.extra)];

  const word = plain(given ?? py.member('sys.argv'));
  const values = new Map<string, Value>();
  for (const [name, value] of parser.anyValues(py, word))
    values.set(name, values.has(name) ? join(values.get(name)!, value) : value);
  if (target instanceof Instance) for (const [name, value] of values) py.setAttribute(target, name, value);
  return [target ?? (parser.isOpen ? derive(word, ...values.values()) : namespaceOf(py, values)), word];
}

const making = takingAny((call) => new Parser(call));

export const ARGPARSE: Library = {
  'argparse.ArgumentParser': making,
  'argparse.Namespace': 'types.SimpleNamespace',
  'argparse.SUPPRESS': property(() => SUPPRESS),
  'argparse.{ArgumentError,ArgumentTypeError,Action().*}': inert,
  'argparse.{,RawText,RawDescription,ArgumentDefaults}HelpFormatter': inert,
  'argparse.FileType': (made) =>
    made.py.native(({ py, args }) => py.call(py.member('open'), { args: [...args, made.arg(0, 'mode') ?? 'r'] })),
  'argparse.ArgumentParser.{error,exit}': exit,
  'argparse.ArgumentParser.{print_help,print_usage,format_help,format_usage}': nothing,
  // A group, and the list of subcommands, are held as the parser itself.
  ...methods<Parser>('argparse.ArgumentParser', {
    add_argument: (self, call) => self.changing(call.py).add(call),
    '{add_argument_group,add_mutually_exclusive_group}': (self) => self,
    set_defaults: (self, { py, keywords, moreKeywords }) => {
      for (const [name, value] of keywords) {
        const before = self.changing(py).isUnsure ? self.defaults.get(name) : undefined;
        self.defaults.set(name, before === undefined ? value : join(before, value));
      }
      self.isOpen ||= moreKeywords !== undefined;
      return null;
    },
    add_subparsers: (self, call) => {
      self.changing(call.py).commands = { dest: call.text(-1, 'dest'), parsers: new Map() };
      return self;
    },
    add_parser: (self, call) => {
      const { py } = call;
      const parser = new Parser(call);
      for (const name of [call.arg(0, 'name') ?? null, ...valuesIn(py.items(call.arg(-1, 'aliases') ?? ''))])
        self.changing(py).commands?.parsers.set(py.text(name), parser);
      return parser;
    },
    '{parse_args,parse_intermixed_args}': (self, call) => parse(self, call, false)[0],
    '{parse_known_args,parse_known_intermixed_args}': (self, call) => tuple(call.py, parse(self, call, true)),
  }),
};
