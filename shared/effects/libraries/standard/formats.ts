import { parse as parseToml } from 'smol-toml';
import { isAlias, isMap, isScalar, isSeq, parseAllDocuments, type Document } from 'yaml';
import { HOLES, isKnown, ofAttempt, taintIn } from '../../holes.ts';
import type { Expression } from '../../python/ast.ts';
import type { Call } from '../../python/call.ts';
import { Dict, fromJson, list, Sequence } from '../../python/containers.ts';
import { evaluate } from '../../python/expressions.ts';
import { External } from '../../python/external.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { bounded } from '../../python/operators.ts';
import { parsePython } from '../../python/parse.ts';
import { Data, plain, PyObject, type Value } from '../../python/values.ts';
import { readFile } from '../files.ts';
import { inert, pure, type Library, type Model } from '../library.ts';
import { isAscii, isKnownText } from './known.ts';
import { dumping, loaded } from './streams.ts';

// JSON, YAML, TOML and Python's own literals, in which tasks keep their settings.

/** Stands for a float, whose text in Python is not its text here. */
const FLOAT = Number.NaN;

/** A date or an id has no quote in it, so it leaves the structure round it alone. Any other hole may not. */
const keepsStructure = (text: Value): text is string =>
  typeof text === 'string' && (text.match(HOLES) ?? []).every((one) => ofAttempt(taintIn(one)) !== 0);

/** What `parse` makes of text. Where Python's parser may accept more, failure only means that the value is unknown. */
function parsed(py: Interpreter, content: Value, parse: (text: string) => Value | undefined): Value {
  return py.either([content], (text) => {
    const value = keepsStructure(text) ? parse(text) : undefined;
    if (value !== undefined) return value;
    py.flow.mayRaise();
    return plain(text);
  });
}

function orNothing<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

function json(call: Call, content: Value): Value {
  const { py } = call;
  // A hook may make anything of it.
  if (call.keywords.size > 0 || call.moreKeywords) return py.compute(call, content);
  const exactly = (_key: string, value: unknown, { source = '' } = {}) =>
    typeof value === 'number' && /[.e]/i.test(source) ? FLOAT : value;
  return parsed(py, content, (text) => {
    const data = orNothing(() => JSON.parse(text, exactly) as unknown);
    return data === undefined ? undefined : fromJson(py, data);
  });
}

/** As `json.dumps` writes it by default, if all of it is known. */
function toJson(py: Interpreter, value: Value, depth = 0): string | undefined {
  py.budget.step();
  if (typeof value === 'string')
    return isAscii(value) || (keepsStructure(value) && isAscii(value.replace(HOLES, '')))
      ? JSON.stringify(value)
      : undefined;
  if (!(value instanceof PyObject)) return JSON.stringify(value);
  if (!(value instanceof Dict || value instanceof Sequence) || depth > 10) return undefined;
  const { known, rest } = value.items();
  if (rest !== undefined || (value instanceof Dict && !known.every(isKnownText))) return undefined;
  const members: string[] = [];
  for (const one of known) {
    const member = toJson(py, value instanceof Dict ? value.item(py, one) : one, depth + 1);
    if (member === undefined) return undefined;
    members.push(value instanceof Dict ? `${JSON.stringify(one)}: ${member}` : member);
  }
  return bounded(value instanceof Dict ? `{${members.join(', ')}}` : `[${members.join(', ')}]`);
}

function toml(py: Interpreter, content: Value): Value {
  const exactly = (value: unknown): unknown => {
    if (typeof value !== 'object')
      return typeof value === 'number' ? FLOAT : typeof value === 'bigint' ? Number(value) : value;
    if (value instanceof Date) return value;
    return Array.isArray(value)
      ? value.map(exactly)
      : Object.fromEntries(Object.entries(value!).map(([key, one]) => [key, exactly(one)]));
  };
  return parsed(py, content, (text) => {
    const data = orNothing(() => parseToml(text, { integersAsBigInt: true }));
    return data && fromJson(py, exactly(data));
  });
}

/** An unquoted scalar, by the rules of PyYAML, which are neither those of YAML 1.1 nor those of 1.2. */
function plainScalar(text: string): Value {
  if (/^(~|null|Null|NULL|)$/.test(text)) return null;
  if (/^(yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  if (/^(0|[-+]?[1-9]\d{0,14})$/.test(text)) return Number(text);
  const isNumberOrDate = /^[-+]?(0[xb][\da-f_]+|[\d_:.]+(e[-+]\d+)?|\.inf|\.nan|\d{4}-\d\d?-\d\d?([t ].*)?)$/i.test(
    text,
  );
  return isNumberOrDate || !isKnown(text) ? plain(text) : text;
}

function fromYaml(py: Interpreter, document: Document): Value {
  const made = new Map<unknown, Value>();
  const convert = (node: unknown): Value => {
    py.budget.step();
    if (isAlias(node)) return made.get(node.resolve(document)) ?? new Data();
    const value = make(node);
    made.set(node, value);
    return value;
  };
  const make = (node: unknown): Value => {
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return null;
    if (node.tag) return new Data();
    if (isScalar(node)) return node.type === 'PLAIN' ? plainScalar(node.source ?? '') : String(node.value);
    if (isSeq(node)) return list(py, node.items.map(convert));
    const pairs = node.items.map(({ key, value }) => [convert(key), convert(value)] as const);
    const dict = new Dict(py);
    for (const [key, merged] of pairs)
      if (key === '<<')
        for (const one of merged instanceof Sequence ? merged.items().known.toReversed() : [merged])
          dict.update(py, one);
    dict.update(
      py,
      new Dict(
        py,
        pairs.filter(([key]) => key !== '<<'),
      ),
    );
    return dict;
  };
  return convert(document.contents);
}

const yaml =
  ({ all = false, safe = true }): Model =>
  (call) => {
    const { py } = call;
    const given = call.arg(0, 'stream') ?? null;
    const content = given instanceof PyObject ? loaded(call, 'stream') : given;
    if (!safe && typeof content === 'string' && content.includes('!!python/object'))
      py.recorder.unknown('loads YAML that runs code');
    return parsed(py, content, (text) => {
      const documents = orNothing(() => parseAllDocuments(text, { schema: 'failsafe', uniqueKeys: false }));
      if (!documents || documents.some(({ errors }) => errors.length > 0)) return undefined;
      const values = documents.map((document) => fromYaml(py, document));
      return all ? list(py, values) : (values[0] ?? null);
    });
  };

function isLiteral(node: Expression | undefined): boolean {
  if (node?.kind === 'list' || node?.kind === 'tuple' || node?.kind === 'set') return node.items.every(isLiteral);
  if (node?.kind === 'dict') return node.entries.every(({ key, value }) => isLiteral(key) && isLiteral(value));
  return node?.kind === 'unary' ? isLiteral(node.operand) : node?.kind === 'constant' || node?.kind === 'literal';
}

function literal(py: Interpreter, text: string): Value | undefined {
  py.budget.spend('characters of source', text.length);
  const module = isKnown(text) ? parsePython(text.trim()) : undefined;
  const [only, another] = module && 'body' in module ? module.body : [];
  return only?.kind === 'expression' && !another && isLiteral(only.value) ? evaluate(py, only.value) : undefined;
}

export const FORMATS: Library = {
  'json.*': pure,
  'json.loads': (call) => json(call, call.arg(0, 's') ?? null),
  'json.load': (call) => json(call, loaded(call, 'fp')),
  'json.dumps': (call) =>
    (call.values.length === 1 && toJson(call.py, call.values[0]!)) || plain(call.py.compute(call)),
  'json.dump': dumping('fp'),
  '{tomllib,tomli,toml}.loads': (call) => toml(call.py, call.arg(0, 's') ?? null),
  '{tomllib,tomli}.load': (call) => toml(call.py, loaded(call)),
  'toml.load': (call) => toml(call.py, readFile(call.py, call.arg(0, 'f') ?? null)),
  '{toml,tomli_w}.{dump,dumps}': dumping('f'),
  'yaml.{safe_load,full_load}': yaml({}),
  'yaml.{safe_load_all,full_load_all}': yaml({ all: true }),
  'yaml.{load,unsafe_load}': yaml({ safe: false }),
  'yaml.load_all': yaml({ all: true, safe: false }),
  'yaml.{dump,safe_dump,dump_all,safe_dump_all}': dumping('stream'),
  'yaml.{,SafeLoader.,SafeDumper.}{add_constructor,add_multi_constructor,add_representer}': pure,
  'yaml.{YAMLError,SafeLoader,CSafeLoader,FullLoader,Loader,SafeDumper,Dumper}': inert,
  'ast.literal_eval': (call) => parsed(call.py, call.arg(0) ?? null, (text) => literal(call.py, text)),
  eval({ py, args: [text] }) {
    const value = typeof text === 'string' ? literal(py, text) : undefined;
    if (value !== undefined) return value;
    py.recorder.unknown('calls eval on text that is not a known literal');
    return new External('eval()');
  },
  'ast.{parse,dump,walk,unparse}': inert,
};
