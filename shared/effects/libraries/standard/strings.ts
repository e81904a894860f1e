import { HOLES, isKnown, knownParts } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { list, MAX_ITEMS, Sequence, tuple, valuesIn } from '../../python/containers.ts';
import { formatValue } from '../../python/format.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { bounded, MAX_TEXT } from '../../python/operators.ts';
import { plain, type Value } from '../../python/values.ts';
import { inert, type Library } from '../library.ts';
import { inOrder, isAscii, isKnownText, methodsOf, resultOf } from './known.ts';

// The methods of `str`. An answer about text with holes holds for every value of the holes.

type Method = (self: string, call: Call) => Value;

const WHITESPACE = ' \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0';
const unknownText = (name: string, self: string, call: Call) => resultOf(call.py, name, self, ...call.values);

/** Changes each known stretch, and puts in each hole what the operation makes of it. */
function mapParts(py: Interpreter, text: string, change: (part: string) => string, ...operation: [string, ...Value[]]) {
  const holes = text.match(HOLES) ?? [];
  return knownParts(text)
    .map((part, index) => change(part) + (index < holes.length ? resultOf(py, ...operation, holes[index]!) : ''))
    .join('');
}

/** How many characters at the start are among these, or in a hole. */
function runAtStart(text: string, characters: string): number {
  let length = 0;
  while (length < text.length && (characters.includes(text[length]!) || isInHole(text[length]!))) length += 1;
  return length;
}
const isInHole = (character: string) => character >= '\ue000' && character <= '\uf0ff';
const reversed = (text: string) => text.split('').reverse().join('');

export function strip(py: Interpreter, text: string, sides = 'lr', characters = WHITESPACE): string {
  const start = sides.includes('l') ? runAtStart(text, characters) : 0;
  const end = text.length - (sides.includes('r') ? runAtStart(reversed(text.slice(start)), characters) : 0);
  const left = (edge: string, side: string) =>
    isKnown(edge) ? '' : resultOf(py, `${side}strip`, edge, characters, sides);
  return left(text.slice(0, start), 'l') + text.slice(start, end) + left(text.slice(end), 'r');
}

const stripping =
  (sides: string): Method =>
  (self, call) => {
    const characters = call.arg(0) ?? WHITESPACE;
    return isKnownText(characters) ? strip(call.py, self, sides, characters) : unknownText(sides, self, call);
  };

function replace(self: string, call: Call): Value {
  const { py } = call;
  const [old, added, count] = [call.arg(0), call.text(1) ?? '', call.arg(2, 'count') ?? -1];
  if (!isKnownText(old) || old === '' || old.length > 200 || typeof count !== 'number')
    return unknownText('replace', self, call);
  const pieces = self.split(old);
  if (pieces.length * added.length > MAX_TEXT || (count >= 0 && !isKnown(self)))
    return unknownText('replace', self, call);
  if (count >= 0) return [pieces.slice(0, count + 1).join(added), ...pieces.slice(count + 1)].join(old);

  // A match may lie partly in a hole, so an edge that could belong to one goes into that hole.
  const cuts = Array.from({ length: old.length - 1 }, (_, index) => index + 1);
  const [parts, holes] = [knownParts(self), self.match(HOLES) ?? []];
  const edges = parts.map((part, index) => {
    const isInside = part.length < old.length && old.includes(part);
    const opens = index > 0 && (isInside || cuts.some((cut) => part.startsWith(old.slice(cut))));
    const closes = index < holes.length && (isInside || cuts.some((cut) => part.endsWith(old.slice(0, cut))));
    const start = opens ? runAtStart(part, old) : 0;
    const end = part.length - (closes ? runAtStart(reversed(part.slice(start)), old) : 0);
    return { before: part.slice(0, start), middle: part.slice(start, end), after: part.slice(end) };
  });
  const replaced = edges.map(({ middle, after }, index) => {
    const next = edges[index + 1];
    const unknown = next ? resultOf(py, 'replace', after + holes[index] + next.before, old, added) : '';
    return middle.split(old).join(added) + unknown;
  });
  return bounded(replaced.join(''));
}

function splitKnown(text: string, separator: string | null, limit: number): string[] {
  const pieces: string[] = [];
  let rest = separator === null ? text.trimStart() : text;
  while (pieces.length !== limit) {
    const match = separator === null ? /\s+/.exec(rest) : undefined;
    const index = separator === null ? (match?.index ?? -1) : rest.indexOf(separator);
    if (index < 0) break;
    pieces.push(rest.slice(0, index));
    rest = rest.slice(index + (separator ?? match![0]).length);
  }
  return separator === null && rest === '' ? pieces : [...pieces, rest];
}

const splitting =
  (fromRight: boolean): Method =>
  (self, call) => {
    const { py } = call;
    const [separator, limit] = [call.arg(0, 'sep') ?? null, call.arg(1, 'maxsplit') ?? -1];
    const rest = unknownText('split', self, call);
    if (typeof limit !== 'number' || !(separator === null || (isKnownText(separator) && separator)))
      return list(py, [], rest);
    const turn = fromRight ? reversed : (text: string) => text;
    const cut = (text: string) => {
      const pieces = splitKnown(turn(text), separator && turn(separator), limit).map(turn);
      return fromRight ? pieces.reverse() : pieces;
    };
    if (isKnown(self)) {
      const pieces = cut(self);
      return pieces.length > MAX_ITEMS ? list(py, [], rest) : list(py, pieces);
    }
    if (separator === null) return list(py, [], rest);
    const edge = knownParts(self).at(fromRight ? -1 : 0)!;
    if (limit >= 0 && cut(edge).length > limit) return list(py, cut(self));
    if (fromRight) return list(py, [], rest);
    const whole = cut(edge);
    const started = separator.length === 1 ? whole.at(-1)! : '';
    return list(py, [...whole.slice(0, -1), started + resultOf(py, 'first', self, separator)], rest);
  };

const partitioning =
  (fromRight: boolean): Method =>
  (self, call) => {
    const separator = call.arg(0);
    const edge = knownParts(self).at(fromRight ? -1 : 0)!;
    if (!isKnownText(separator) || !(isKnown(self) || edge.includes(separator)))
      return tuple(
        call.py,
        [0, 1, 2].map((index) => unknownText(`partition ${fromRight} ${index}`, self, call)),
      );
    const at = fromRight ? self.lastIndexOf(separator) : self.indexOf(separator);
    if (at < 0) return tuple(call.py, fromRight ? ['', '', self] : [self, '', '']);
    return tuple(call.py, [self.slice(0, at), separator, self.slice(at + separator.length)]);
  };

/** Whether text starts or ends so, or `undefined` where that depends on a hole. */
function hasAffix(text: string, affix: Value | undefined, test: 'startsWith' | 'endsWith'): boolean | undefined {
  if (!isKnownText(affix)) return undefined;
  const edge = knownParts(text).at(test === 'startsWith' ? 0 : -1)!;
  return edge[test](affix) || (!isKnown(text) && affix[test](edge) ? undefined : false);
}

const testing =
  (test: 'startsWith' | 'endsWith'): Method =>
  (self, call) => {
    const wanted = call.arg(0);
    const answers = (wanted instanceof Sequence ? valuesIn(wanted.items()) : [wanted]).map((one) =>
      call.values.length > 1 ? undefined : hasAffix(self, one, test),
    );
    const isSure = !(wanted instanceof Sequence) || wanted.items().rest === undefined;
    if (answers.every((answer) => answer === false)) return false;
    return (isSure && answers.includes(true)) || plain(self, ...call.values);
  };

const removing =
  (test: 'startsWith' | 'endsWith'): Method =>
  (self, call) => {
    const has = hasAffix(self, call.arg(0), test);
    if (!has) return has === false ? self : unknownText(test, self, call);
    const { length } = call.text(0)!;
    return test === 'startsWith' ? self.slice(length) : self.slice(0, self.length - length);
  };

const FIELD = /\{\{|\}\}|\{([^{}!:]*)(?:!([rsa]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}/g;

function format(self: string, call: Call, named = (name: string) => call.arg(-1, name)): string {
  const { py } = call;
  let position = 0;
  const fill = (template: string): string =>
    template.replace(FIELD, (whole, field: string | undefined, conversion: string | undefined, spec = '') => {
      if (field === undefined) return whole[0]!;
      const [first = '', ...steps] = field
        .split(/(?=[.[])/)
        .flatMap((step, index) => (!index && /^[.[]/.test(step) ? ['', step] : step));
      let value = first === '' ? call.arg(position++) : /^\d+$/.test(first) ? call.arg(Number(first)) : named(first);
      if (value === undefined || !isKnown(field)) {
        py.flow.mayRaise();
        return unknownText('format', whole, call);
      }
      for (const step of steps) {
        const key = step.slice(1, -1);
        value =
          step[0] === '.' ? py.attribute(value, step.slice(1)) : py.item(value, /^\d+$/.test(key) ? Number(key) : key);
      }
      return formatValue(py, value, conversion, fill(spec));
    });
  // A hole may have fields of its own.
  return bounded(fill(mapParts(py, self, (part) => part, 'format', ...call.values)));
}

function joined(self: string, call: Call): Value {
  const { py } = call;
  const { known, rest } = inOrder(py, call.arg(0));
  const texts = known.map((one) => py.text(one));
  if (texts.reduce((sum, text) => sum + text.length + self.length, 0) > MAX_TEXT) return plain(self, ...known);
  return texts.join(self) + (rest === undefined ? '' : py.text(plain(self, rest)));
}

/** A method that is worked out only for plain, known text and known arguments. */
const whenKnown = (
  unknown: (name: string, self: string, call: Call) => Value,
  models: Record<string, (self: string, text: string, number: number) => Value | undefined>,
): Record<string, Method> =>
  Object.fromEntries(
    Object.entries(models).map(([name, model]): [string, Method] => [
      name,
      (self, call) => {
        const [texts, numbers] = [
          call.values.filter(isKnownText),
          call.values.filter((one) => typeof one === 'number'),
        ];
        const isPlain = isAscii(self) && texts.length + numbers.length === call.values.length;
        const result = isPlain && numbers.length < 2 ? model(self, texts[0] ?? ' ', numbers[0] ?? 0) : undefined;
        return result ?? unknown(name, self, call);
      },
    ]),
  );

const capitalised = (word: string) => word.slice(0, 1).toUpperCase() + word.slice(1).toLowerCase();
const finding = (self: string, text: string, from: number) =>
  from >= 0 && from <= self.length ? self.indexOf(text, from) : undefined;
const found = (index: number | undefined) => (index === -1 ? undefined : index);

export const STRINGS: Library = {
  ...methodsOf('str', (value) => typeof value === 'string', {
    upper: (self, { py }) => mapParts(py, self, (part) => part.toUpperCase(), 'upper'),
    lower: (self, { py }) => mapParts(py, self, (part) => part.toLowerCase(), 'lower'),
    strip: stripping('lr'),
    lstrip: stripping('l'),
    rstrip: stripping('r'),
    replace,
    split: splitting(false),
    rsplit: splitting(true),
    partition: partitioning(false),
    rpartition: partitioning(true),
    startswith: testing('startsWith'),
    endswith: testing('endsWith'),
    removeprefix: removing('startsWith'),
    removesuffix: removing('endsWith'),
    format: (self, call) => format(self, call),
    format_map: (self, call) => format(self, call, (name) => call.py.item(call.arg(0) ?? null, name)),
    join: joined,
    // A file that is opened for bytes is held as its text.
    decode: (self) => self,
    splitlines: (self, call) => {
      const lines = self.split(/\r\n|[\n\r]/);
      if (!isKnown(self) || call.values.length > 0 || lines.length > MAX_ITEMS || /[\v\f\x85\u2028\u2029]/.test(self))
        return list(call.py, [], unknownText('splitlines', self, call));
      return list(call.py, lines.at(-1) === '' ? lines.slice(0, -1) : lines);
    },
    ...whenKnown(unknownText, {
      casefold: (self) => self.toLowerCase(),
      capitalize: capitalised,
      title: (self) => self.replace(/[a-z]+/gi, capitalised),
      zfill: (self, _, width) => (width < 1000 && !/^[+-]/.test(self) ? self.padStart(width, '0') : undefined),
      ljust: (self, fill, width) => (width < 1000 ? self.padEnd(width, fill) : undefined),
      rjust: (self, fill, width) => (width < 1000 ? self.padStart(width, fill) : undefined),
    }),
    ...whenKnown((_, self, call) => plain(self, ...call.values), {
      find: finding,
      index: (self, text, from) => found(finding(self, text, from)),
      rfind: (self, text, from) => (from === 0 ? self.lastIndexOf(text) : undefined),
      count: (self, text, from) => (text && from === 0 ? self.split(text).length - 1 : undefined),
      '{isdigit,isdecimal,isnumeric}': (self) => /^\d+$/.test(self),
      isalpha: (self) => /^[a-z]+$/i.test(self),
      isalnum: (self) => /^[a-z\d]+$/i.test(self),
      isidentifier: (self) => /^[a-z_]\w*$/i.test(self),
      islower: (self) => /[a-z]/.test(self) && !/[A-Z]/.test(self),
      isupper: (self) => /[A-Z]/.test(self) && !/[a-z]/.test(self),
    }),
  }),
  '{str,bytes,bytearray,int,float}.*': inert,
};
