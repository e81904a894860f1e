import { FRESH } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Dict } from '../../python/containers.ts';
import { Data, PyObject, taintOf, type Value } from '../../python/values.ts';
import { padded, taintedBy } from '../../rows.ts';
import { methods, type Library } from '../library.ts';
import { columnOf, opaque, type Column } from './column.ts';
import { DataFrame, frameMethods } from './frame.ts';
import { callback, Handle, listed } from './handle.ts';
import { reshaped, select } from './projection.ts';
import { Udf } from './udf.ts';

const GROUPED = 'pyspark.sql.GroupedData';

class Grouped extends Handle {
  readonly frame: DataFrame;
  readonly keys: readonly Column[];

  constructor(frame: DataFrame, keys: readonly Column[]) {
    super(GROUPED, frame.taint | taintOf(...keys));
    this.frame = frame;
    this.keys = keys;
  }
}

const columns = (call: Call) => listed(call).map((value) => columnOf(call.py, value));

function aggregate({ frame: { rows }, keys }: Grouped, call: Call, results = columns(call)): DataFrame {
  const { py } = call;
  const made = call.args[0] instanceof Dict ? results.map((one) => opaque([one])) : results;
  // Groups that differ in every attempt have other totals too. A key that all rows share does not divide them.
  const dividing = keys.reduce((taint, key) => taint | (key.uses.length > 0 ? key.taintOver(py, rows) : 0), 0);
  return new DataFrame(taintedBy(select(py, rows, [...keys, ...made]), (dividing | rows.taint) & FRESH));
}

function applyFunction(self: Grouped, call: Call): Value {
  const given = call.arg(0, 'func', 'udf') ?? null;
  const result = callback(call.py, given instanceof Udf ? given.body : given, { moreArgs: new Data(self.taint) });
  return new DataFrame(reshaped(self.frame.rows, taintOf(result, self)));
}

/** A stateful processor's methods are followed when it is made, but not those that are generators. */
function applyProcessor(self: Grouped, call: Call): Value {
  const { py } = call;
  const processor = call.arg(0, 'statefulProcessor') ?? null;
  const results = ['init', 'handleInputRows', 'handleExpiredTimer', 'handleInitialState', 'close']
    .filter((name) => processor instanceof PyObject && processor.mayHave(py, name))
    .map((name) => callback(py, py.attribute(processor, name), { moreArgs: new Data(self.taint) }));
  return new DataFrame(reshaped(self.frame.rows, taintOf(...results)));
}

export const GROUPS: Library = {
  ...frameMethods({
    '{groupBy,groupby}': (self, call) => new Grouped(self, columns(call)),
    // These add rows whose keys are null.
    '{rollup,cube,groupingSets}': (self, call) =>
      new Grouped(self.with({ ...padded(self.rows), satisfies: [] }), columns(call)),
    agg: (self, call) => aggregate(new Grouped(self, []), call),
  }),
  ...methods<Grouped>(GROUPED, {
    agg: (self, call) => aggregate(self, call),
    count: (self, call) => aggregate(self, call, [opaque([]).with({ name: 'count' })]),
    '{sum,avg,mean,min,max}': (self, call) => aggregate(self, call, [opaque(columns(call))]),
    pivot: ({ frame, keys }) => new Grouped(frame.with(taintedBy(frame.rows, frame.taint)), keys),
    cogroup: ({ frame, keys }, { values }) => new Grouped(frame.with(reshaped(frame.rows, taintOf(...values))), keys),
    '{apply,applyInPandas,applyInArrow,applyInPandasWithState}': applyFunction,
    '{transformWithState,transformWithStateInPandas}': applyProcessor,
  }),
  'pyspark.sql.streaming.{StatefulProcessor,stateful_processor.StatefulProcessor}().*': () => null,
};
