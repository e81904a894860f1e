import type { Taint } from '../../holes.ts';
import type { Arguments, Call } from '../../python/call.ts';
import { Dict, entriesIn, Sequence, valuesIn } from '../../python/containers.ts';
import { Generator } from '../../python/functions.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { repeat } from '../../python/loops.ts';
import { derive, optionsOf, plain, PyObject, type Value } from '../../python/values.ts';
import { property, type Model, type Property } from '../library.ts';

/** An object with no state of its own, such as the session. Its members are listed under its type. */
export class Handle extends PyObject {
  readonly type: string;

  constructor(type: string, taint: Taint = 0) {
    super();
    this.type = type;
    this.taint = taint;
  }

  override truth(): boolean {
    return true;
  }

  override merge(other: PyObject): PyObject | undefined {
    const isAlike = [this, other].every((one) => one.constructor === Handle) && other.type === this.type;
    return isAlike ? new Handle(this.type, this.taint | other.taint) : undefined;
  }
}

export const handle = (type: string): Property => property(() => new Handle(type));

/** A call that changes nothing that matters, and gives its object back. */
export const chained: Model = Object.assign((call: Call) => call.self ?? null, { takesAny: true } as const);

/** Arguments that may be given one by one or as a list. */
export function flatten(py: Interpreter, values: readonly (Value | undefined)[]): Value[] {
  const isList = (value: Value) => value instanceof Sequence || value instanceof Dict || value instanceof Generator;
  return values.flatMap((value) =>
    value === undefined ? [] : optionsOf(value).some(isList) ? valuesIn(py.items(value)) : [value],
  );
}

export const listed = ({ py, args, moreArgs }: Call): Value[] => flatten(py, [...args, moreArgs]);

/** The entries of a mapping. `sure` is false for one that may be absent. */
export function entriesOf(py: Interpreter, mapping: Value | undefined): { key: Value; value: Value; sure: boolean }[] {
  if (mapping === undefined || mapping === null) return [];
  const { known, rest } = entriesIn(py, mapping);
  return [...[...known].map(([key, entry]) => ({ key, ...entry })), ...(rest ? [{ ...rest, sure: false }] : [])];
}

/** Follows a function that Spark calls any number of times, and gives plain data like what it returns or yields. */
export function callback(py: Interpreter, callee: Value, given: Arguments): Value {
  const results: Value[] = [];
  const drain = (result: Value) => (result instanceof Generator ? derive(...valuesIn(py.items(result))) : result);
  repeat(py, () => py.maybe(() => results.push(py.either([py.call(callee, given)], drain))));
  return plain(join(...results));
}
