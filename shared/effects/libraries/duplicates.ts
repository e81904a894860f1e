import { mayEqual, TIED } from '../holes.ts';
import type { Call } from '../python/call.ts';
import { Sequence } from '../python/containers.ts';
import type { Interpreter } from '../python/interpreter.ts';
import { Data, taintOf, truthOf, type Value } from '../python/values.ts';
import { amongTies, plainRows, type Rows } from '../rows.ts';
import { property, type Library } from './library.ts';
import { MaybeMember } from './maybe-member.ts';

// pandas keeps the first of some rows, in an order that a query or a service does not promise to give again.

/** The columns by which a call surely tells duplicates, or `undefined` if it compares whole rows. */
export function subsetOf(call: Call): string[] | undefined {
  const subset = call.arg(0, 'subset') ?? null;
  if (subset === null) return undefined;
  const names = subset instanceof Sequence ? subset.items().known : [subset];
  return names.filter((name) => typeof name === 'string').map((name) => name.toLowerCase());
}

/** A frame just after its duplicates were dropped. What is made from it no longer says by which columns. */
class Deduplicated extends Data {
  subset: readonly string[];

  constructor({ taint, holds }: Data, subset: readonly string[]) {
    super(taint | TIED, holds);
    this.subset = taint & TIED ? [] : subset;
  }

  override setItem(py: Interpreter, key: Value, value: Value): void {
    this.subset = typeof key === 'string' ? this.subset.filter((name) => !mayEqual(name, key.toLowerCase())) : [];
    super.setItem(py, key, value);
  }

  override attribute(py: Interpreter, name: string): Value {
    // These can change it in place, unseen.
    if (/^(i?loc|i?at|rename|insert|update|eval)$/.test(name)) this.subset = [];
    return super.attribute(py, name);
  }

  override setAttribute(py: Interpreter, name: string, value: Value): void {
    this.subset = [];
    super.setAttribute(py, name, value);
  }
}

/** The rows of a value of unknown shape, such as a pandas frame. */
export const rowsOfData = (value: Value): Rows =>
  value instanceof Deduplicated
    ? amongTies(plainRows(taintOf(value) & ~TIED), value.subset)
    : plainRows(taintOf(value));

export const isDeduplicated = (value: Value): boolean => value instanceof Deduplicated;

function dropDuplicates(call: Call, self: Value): Value {
  const [result, subset] = [call.py.compute(call, self), subsetOf(call)];
  if (!subset) return result;
  if (self instanceof Data && truthOf(call.arg(-1, 'inplace') ?? false) !== false) self.absorb(new Data(TIED));
  return new Deduplicated(result, subset);
}

function pick(call: Call, self: Value): Value {
  const result = call.py.compute(call, self);
  result.taint |= TIED;
  return result;
}

const method = (model: (call: Call, self: Value) => Value) =>
  property((_, self = null) => new MaybeMember(self, (call) => model(call, self)));

export const DUPLICATES: Library = {
  '*.{drop_duplicates,dropDuplicates,unique}': method(dropDuplicates),
  '*.{duplicated,first,last,head,tail,nth,idxmax,idxmin,nlargest,nsmallest,cumcount}': method(pick),
};
