import { generalise } from '../holes.ts';
import { unique } from '../unique.ts';
import { allOptionsOf, Data, derive, OneOf, PyObject, type Value } from './values.ts';

/** More alternatives than this are taken together, as one unknown value. */
export const MAX_OPTIONS = 64;

/** A value that stands for all of these. */
export function join(...values: readonly Value[]): Value {
  const [first, second] = values;
  if (values.length === 1 && !(first instanceof OneOf)) return first!;
  if (values.length === 2) {
    if (first === second && !(first instanceof OneOf)) return first!;
    if (isPlainData(first!) && isPlainData(second!)) return dataFor(values);
  }
  const options: Value[] = [];
  // The options of an earlier join have been held against each other already.
  const apart = first instanceof OneOf ? first.options.length : 0;
  for (const value of unique(allOptionsOf(values)))
    if (options.length < apart || !mergeInto(options, value)) options.push(value);
  if (options.length === 1) return options[0]!;
  return options.length === 0 || options.length > MAX_OPTIONS ? widen(options) : new OneOf(options);
}

/** Data that may be any of these. */
export const dataFor = (values: readonly Value[]): Data => derive(...values).aliasing(values);

/** Of no subclass, which would add something. */
const isPlainData = (value: Value) => value?.constructor === Data;

/** Whether one of the options now stands for the value too. */
function mergeInto(options: Value[], value: Value): boolean {
  if (typeof value !== 'number' && !(value instanceof PyObject && (value.merge || value instanceof Data))) return false;
  for (let place = 0; place < options.length; place += 1) {
    const merged = mergeOf(options[place]!, value);
    if (merged === undefined) continue;
    options[place] = merged;
    return true;
  }
  return false;
}

function mergeOf(a: Value, b: Value): Value | undefined {
  if (a instanceof PyObject && b instanceof PyObject)
    return isPlainData(a) && isPlainData(b) ? dataFor([a, b]) : a.merge?.(b);
  // A counter soon has too many values to be worth telling apart.
  const [number, other] = typeof a === 'number' ? [a, b] : [b, a];
  if (typeof number !== 'number') return undefined;
  return typeof other === 'number' ? new Data() : other instanceof Data ? other : undefined;
}

/** One unknown value in place of alternatives. */
export function widen(values: readonly Value[]): Value {
  const options = allOptionsOf(values);
  return options.length > 0 && options.every((one) => typeof one === 'string') ? generalise(options) : dataFor(options);
}
