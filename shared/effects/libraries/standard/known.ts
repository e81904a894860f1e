import { memoize } from '../../../util/memoize.ts';
import { asName, hole, isKnown, isName } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Sequence, unordered } from '../../python/containers.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { PyObject, taintOf, truthOf, type Items, type Value } from '../../python/values.ts';
import { takingAny, type Model } from '../library.ts';

// What the models of the standard library ask of their arguments.

export const isKnownText = (value: Value | undefined): value is string => typeof value === 'string' && isKnown(value);

export const isAscii = (text: string): boolean => /^\p{ASCII}*$/u.test(text);

/** Gives its first argument back, as a decorator that changes nothing does. */
export const identity = takingAny((call) => call.arg(0) ?? null);

/** Has no effect, calls nothing, and gives None. */
export const nothing = takingAny(() => null);

/** A flag's truth, or `undefined` where it may be either. */
export function flag(call: Call, position: number, name: string, fallback = false): boolean | undefined {
  const value = call.arg(position, name);
  return value === undefined ? fallback : truthOf(value);
}

/** What iterating gives. The order of a set changes from one process to the next. */
export function inOrder(py: Interpreter, value: Value | undefined): Items {
  if (value === undefined) return { known: [] };
  const items = py.items(value);
  return value instanceof Sequence && value.type === 'set' && items.known.length > 1 ? unordered(items) : items;
}

/** State that lasts as long as one task is read. */
export const perTask = <T>(make: (py: Interpreter) => T): ((py: Interpreter) => T) => memoize(make, new WeakMap());

const holesOf = perTask(() => new Map<string, string>());

/** The unknown text that an operation makes of these values. It is the same hole whenever they are the same. */
export function resultOf(py: Interpreter, operation: string, ...inputs: Value[]): string {
  if (inputs.some((input) => input instanceof PyObject)) return hole(taintOf(...inputs));
  const [holes, key] = [holesOf(py), JSON.stringify([operation, inputs])];
  py.budget.spend('steps', key.length >> 8);
  const result = holes.get(key) ?? holes.set(key, hole(taintOf(...inputs))).get(key)!;
  return inputs.every((input) => isName(py.text(input))) ? asName(result) : result;
}

/** Lists the methods of a built-in type, which code may also call through the type, as in `map(str.strip, names)`. */
export function methodsOf<T extends Value>(
  type: string,
  is: (value: Value) => value is T,
  models: Readonly<Record<string, (self: T, call: Call) => Value>>,
  { takesAny = false } = {},
): Record<string, Model> {
  const entries = Object.entries(models).map(([name, method]): [string, Model] => {
    const model = (call: Call): Value => {
      const [self = null, ...args] = call.self === undefined ? call.args : [call.self, ...call.args];
      return is(self) ? method(self, call.with({ self, args })) : call.py.compute(call, self);
    };
    return [`${type}.${name}`, takesAny ? takingAny(model) : model];
  });
  return Object.fromEntries(entries);
}
