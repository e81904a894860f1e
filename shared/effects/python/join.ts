import { generalise } from '../holes.ts';
import { unique } from '../unique.ts';
import { allOptionsOf, Data, derive, OneOf, PyObject, type Value } from './values.ts';

/** More alternatives than this are taken together, as one unknown value. */
export const MAX_OPTIONS = 64;

/** A value that stands for all of these. */
export function join(...values: readonly Value[]): Value {
  if (values.length === 1 && !(values[0] instanceof OneOf)) return values[0]!;
  if (values.length === 2) {
    const first = values[0]!;
    const second = values[1]!;
    if (isScalar(second) && (first === second || (first instanceof OneOf && first.options.includes(second))))
      return first;
    if (isPlainData(first) && isPlainData(second)) return first === second ? first : derive(first, second);
  }
  const options: Value[] = [];
  /** The places of those that another object may be merged into. */
  const open: number[] = [];
  for (const value of unique(allOptionsOf(values))) {
    if (!isScalar(value) && mergeInto(options, typeof value === 'number' ? [...options.keys()] : open, value)) continue;
    if (typeof value === 'number' || isPlainData(value) || (value instanceof PyObject && value.merge))
      open.push(options.length);
    options.push(value);
  }
  if (options.length === 1) return options[0]!;
  return options.length === 0 || options.length > MAX_OPTIONS ? widen(options) : new OneOf(options);
}

/** It is never merged with another. */
const isScalar = (value: Value) => value === null || typeof value === 'string' || typeof value === 'boolean';

/** Of no subclass, which would add something. */
const isPlainData = (value: Value) => value?.constructor === Data;

/** Whether one of the options at these places now stands for the value too. */
function mergeInto(options: Value[], places: readonly number[], value: Value): boolean {
  for (const place of places) {
    const merged = mergeOf(options[place]!, value);
    if (merged === undefined) continue;
    options[place] = merged;
    return true;
  }
  return false;
}

function mergeOf(a: Value, b: Value): Value | undefined {
  if (a instanceof PyObject && b instanceof PyObject)
    return isPlainData(a) && isPlainData(b) ? derive(a, b) : a.merge?.(b);
  // A counter soon has too many values to be worth telling apart.
  const [number, other] = typeof a === 'number' ? [a, b] : [b, a];
  if (typeof number !== 'number') return undefined;
  return typeof other === 'number' ? new Data() : other instanceof Data ? other : undefined;
}

/** One unknown value in place of alternatives. */
export function widen(values: readonly Value[]): Value {
  const options = allOptionsOf(values);
  return options.length > 0 && options.every((one) => typeof one === 'string')
    ? generalise(options)
    : derive(...options);
}
