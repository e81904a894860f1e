import { memoize } from '../../util/memoize.ts';
import { another, CLOCK, DAY, FOUND, hole, isKnown, knownParts, mayEqual, PLACE, RANDOM } from '../holes.ts';
import { comparable, concat, Dict, isExact, Sequence, Slice, unordered } from './containers.ts';
import { percentFormat } from './format.ts';
import type { Interpreter } from './interpreter.ts';
import { MAX_OPTIONS, widen } from './join.ts';
import { Data, derive, mayBeAnswer, optionsOf, plain, PyObject, taintOf, truthOf, type Value } from './values.ts';

/** Longer text is taken as unknown. */
export const MAX_TEXT = 1_000_000;

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '//': (a, b) => Math.floor(a / b),
  '%': (a, b) => ((a % b) + b) % b,
  '**': (a, b) => a ** b,
};
const ORDER: Record<string, <T>(a: T, b: T) => boolean> = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};
const NEGATED: Record<string, string> = { '!=': '==', 'is not': 'is', 'not in': 'in' };

/** A binary operator or a comparison. */
export function operate(py: Interpreter, operator: string, left: Value, right: Value): Value {
  const tooMany = optionsOf(left).length * optionsOf(right).length > MAX_OPTIONS;
  return py.either([tooMany ? widen([left]) : left], (a) => py.either([right], (b) => onOne(py, operator, a, b)));
}

function onOne(py: Interpreter, operator: string, a: Value, b: Value): Value {
  if (!operator.startsWith('is')) {
    const own = a instanceof PyObject ? a.operate?.(py, operator, b, false) : undefined;
    const special = own === undefined && b instanceof PyObject ? b.operate?.(py, operator, a, true) : own;
    if (special !== undefined) return special;
  }
  if (operator in NEGATED) return not(onOne(py, NEGATED[operator]!, a, b));
  if (operator === '==') return equal(a, b) ?? plain(a, b);
  if (operator === 'is') return same(a, b) ?? new Data(a instanceof Data ? a.taint & PLACE : 0);
  if (operator === 'in')
    return (
      includes(py, b, a) ?? plain(a, b instanceof Sequence || b instanceof Dict ? new Data(taintOf(b) & FOUND) : b)
    );

  const areKnown =
    typeof a === typeof b && (typeof a === 'number' || (typeof a === 'string' && isKnown(a + (b as string))));
  if (operator in ORDER) return areKnown ? ORDER[operator]!(a, b) : plain(a, b);
  if (typeof a === 'number' && typeof b === 'number') {
    const result = ARITHMETIC[operator]?.(a, b);
    if (Number.isSafeInteger(result)) return result!;
  }
  if (operator === '+' && (typeof a === 'string' || typeof b === 'string') && [a, b].every(isText))
    return bounded(py.text(a) + py.text(b));
  if (operator === '%' && typeof a === 'string') return percentFormat(py, a, b);
  if (operator === '*' && typeof a === 'string' && typeof b === 'number' && a.length * b <= MAX_TEXT)
    return a.repeat(Math.max(b, 0));
  if (a instanceof Sequence) {
    const added = operator === '+' || operator === '|' ? py.items(b) : { known: [] };
    return new Sequence(py, a.type, operator === '+' ? concat(a.items(), added) : unordered(a.items(), added));
  }
  if (operator === '|' && a instanceof Dict) {
    const merged = new Dict(py);
    for (const one of [a, b]) merged.update(py, one);
    return merged;
  }
  py.flow.mayRaise();
  const result = derive(a, b);
  // Two lists that are added share their records with the sum.
  if (operator === '+') result.aliasing([a, b], 'copy');
  // The time between two readings of the clock says nothing of which day it is.
  if (operator === '-' && taintOf(a) & taintOf(b) & CLOCK) result.taint = (result.taint & ~(CLOCK | DAY)) | RANDOM;
  return result;
}

const isText = (value: Value) =>
  typeof value === 'string' || value instanceof Data || (value instanceof PyObject && value.type === 'external');

export const bounded = (text: string): string => (text.length > MAX_TEXT ? hole(taintOf(text)) : text);

/** The opposite of a condition that is unknown, which passes on what a branch assumes. */
class Negation extends Data {
  readonly #of: Value;

  constructor(of: Value) {
    super(taintOf(of) | (of instanceof Sequence ? PLACE : 0) | (mayBeAnswer(of) ? FOUND : 0));
    this.#of = of;
  }

  override assume(truth: boolean): void {
    if (this.#of instanceof PyObject) this.#of.assume?.(!truth);
  }
}

export function not(value: Value): Value {
  const truth = truthOf(value);
  return truth === undefined ? new Negation(value) : !truth;
}

/** Objects that may turn out to be a string, a number or None. */
const isShapeless = (value: Value) => value instanceof Data || (value instanceof PyObject && value.type === 'external');

function same(a: Value, b: Value): boolean | undefined {
  if (isShapeless(a) || isShapeless(b)) return undefined;
  const isSingleton = (one: Value) =>
    one === null || typeof one === 'boolean' || (one instanceof PyObject && one.isConstant);
  return isSingleton(a) || isSingleton(b) ? a === b : undefined;
}

export function equal(a: Value, b: Value): boolean | undefined {
  [a, b] = [comparable(a), comparable(b)];
  if (typeof a === 'string' && typeof b === 'string') return a === b || (mayEqual(a, b) ? undefined : false);
  if (a instanceof Sequence && b instanceof Sequence && a.type === b.type && a.type !== 'set') {
    const [x, y] = [a.items(), b.items()];
    if (x.rest !== undefined || y.rest !== undefined) return undefined;
    const pairs =
      x.known.length === y.known.length ? x.known.map((one, index) => equal(one, y.known[index]!)) : [false];
    return pairs.includes(false) ? false : pairs.includes(undefined) ? undefined : true;
  }
  const isScalar = (one: Value) => typeof one === 'string' || isExact(one);
  if (!isScalar(a) || !isScalar(b)) return undefined;
  // True equals 1.
  const number = (one: Value) => (typeof one === 'boolean' ? Number(one) : one);
  return number(a) === number(b);
}

function includes(py: Interpreter, container: Value, wanted: Value): boolean | undefined {
  if (typeof container === 'string') {
    if (typeof wanted !== 'string' || !isKnown(wanted)) return undefined;
    return knownParts(container).some((part) => part.includes(wanted)) || (isKnown(container) ? false : undefined);
  }
  if (container instanceof Dict) {
    const { values, sure } = container.lookup(wanted);
    return sure || (values.length > 0 ? undefined : false);
  }
  const { known, rest } = py.items(container);
  const matches = known.map((one) => truthOf(operate(py, '==', one, wanted)));
  return matches.includes(true) || (rest !== undefined || matches.includes(undefined) ? undefined : false);
}

const DATE_LENGTH = 'YYYY-MM-DD'.length;

/** For text that starts with a date as YYYY-MM-DD and goes on with the time of day: what gives the hole for that date. */
export const leadingDates = memoize((_py: Interpreter) => new Map<string, () => string>(), new WeakMap());

/** A character or a slice of a string. */
export function textItem(py: Interpreter, text: Value, key: Value): Value {
  if (typeof text === 'string' && isKnown(text)) {
    const characters = Array.from(text);
    const part =
      key instanceof Slice ? key.of(characters)?.join('') : typeof key === 'number' ? characters.at(key) : undefined;
    if (part !== undefined) return part;
  }
  const date = typeof text === 'string' ? leadingDates(py).get(text)?.() : undefined;
  if (date && key instanceof Slice) {
    const [lower, upper, step] = key.bounds;
    const isInDate = (bound: Value) => typeof bound === 'number' && bound >= 0 && bound <= DATE_LENGTH;
    if (isInDate(lower ?? 0) && isInDate(upper) && step === null)
      return !lower && upper === DATE_LENGTH ? date : another(date);
  }
  py.flow.mayRaise();
  return hole(taintOf(text, key));
}
