import { taintOfSourceFiles } from '../../fresh-names.ts';
import { FOUND, hole, METRIC, ofAttempt, RANDOM, TIED } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { list } from '../../python/containers.ts';
import { Data, found, plain, taintOf, truthOf, type Value } from '../../python/values.ts';
import {
  agreedColumns,
  amongTies,
  hasNulls,
  joinRows,
  padded,
  plainRows,
  taintedBy,
  taintOfColumn,
  withoutNulls,
  type Rows,
} from '../../rows.ts';
import { placedUnder } from '../../sql/positions.ts';
import { subsetOf } from '../duplicates.ts';
import { inert, property, type Library } from '../library.ts';
import { lookUp } from '../metadata.ts';
import { Collected, oneRowOf, UnsortedPandas } from './collected.ts';
import { columnOf, expressionOf, literalOf, opaque, ordering, reference } from './column.ts';
import { DataFrame, DATAFRAME, frameMethods, frameOf } from './frame.ts';
import { callback, entriesOf, flatten, Handle, handle, listed } from './handle.ts';
import { notePandasOnSpark } from './pandas.ts';
import { drop, filter, rename, reshaped, select, withColumns } from './projection.ts';
import { viewKey } from './tables.ts';

/** As much is known of them, but they are not the same rows. */
const fewer = (self: DataFrame) => self.with({ ...self.rows });

const columns = (call: Call) => listed(call).map((value) => columnOf(call.py, value));
const other = (call: Call) => frameOf(call.arg(0, 'other'));

/** Which rows it has differs from one attempt to the next, and so does every value in them. */
const arbitrary = (self: DataFrame) => self.with(taintedBy(self.rows, RANDOM));

/** Its first rows. Without an order they are any, and with one they are any of those that tie at the end. */
const firstOf = (self: DataFrame) => (self.isSorted ? self.with(amongTies(self.rows, self.sortedBy)) : arbitrary(self));

function dropDuplicates({ rows, alias }: DataFrame, call: Call): DataFrame {
  const subset = subsetOf(call);
  return new DataFrame(subset ? amongTies(rows, subset) : { ...rows }, { alias });
}

function join(self: DataFrame, call: Call): DataFrame {
  const { py } = call;
  const keys = flatten(py, [call.arg(1, 'on') ?? undefined]);
  const sides = [self.rows, other(call).rows] as const;
  // Which rows it meets turns on the row that a side has picked.
  const picking = sides.filter((side) => keys.some((key) => columnOf(py, key).taintOver(py, side) & TIED));
  const met = (rows: Rows) => picking.map(agreedColumns).reduce(amongTies, rows);
  const both = met(joinRows(...sides));
  for (const key of keys) py.recorder.filtersBy(columnOf(py, key).taintOver(py, both));
  const how = (call.text(2, 'how') ?? 'inner').toLowerCase().replaceAll('_', '');
  if (/^(left)?(semi|anti)$/.test(how)) return picking.length > 0 ? self.with(met(self.rows)) : self;
  const keepsLeft = /^(inner|cross|left|leftouter)$/.test(how);
  // Which side a column is from is not known, but a key that is joined by name is taken from the side that has it.
  const named = keys.filter((key) => typeof key === 'string').map((key) => key.toLowerCase());
  const filled = [...named, ...((keepsLeft && self.rows.notNulls) || [])].filter((name) => !hasNulls(self.rows, name));
  const rows = /^(inner|cross)$/.test(how) ? both : withoutNulls(padded(both), filled);
  return new DataFrame({ ...rows, satisfies: keepsLeft ? self.rows.satisfies : [] }, { alias: self.alias });
}

/** Columns are matched by position, so one of the other's may land under any name. */
function union(self: DataFrame, call: Call): DataFrame {
  const rows = placedUnder(call.py, self.rows, other(call).rows);
  const { columns: names, startsLike } = self.rows;
  const strays = [...rows.tainted].map(([name, taint]) => taint & ~taintOfColumn(self.rows, name));
  return new DataFrame({ ...strays.reduce(taintedBy, joinRows(self.rows, rows)), columns: names, startsLike });
}

const defineView = (prefix: string) => (self: DataFrame, call: Call) => {
  call.py.session.views.set(prefix + viewKey(call.text(0, 'name') ?? hole()), self.rows);
  return null;
};

/** Fills in or replaces values. */
const amend = (self: DataFrame, { values }: Call) =>
  self.with({ ...taintedBy(self.rows, taintOf(...values)), satisfies: [] });

/** Follows a function that is given the rows, and gives what it returns. */
export const overRows = (self: DataFrame, call: Call, callee = call.arg(0, 'f', 'func') ?? null): Value =>
  callback(call.py, callee, { args: [new Data(self.taint)] });

const TRANSFORMATIONS = frameMethods({
  select: (self, call) => self.with(select(call.py, self.rows, columns(call))),
  selectExpr(self, call) {
    const expressions = listed(call).map((value) => expressionOf(call.py, value));
    return self.with(select(call.py, self.rows, expressions));
  },
  withColumn(self, call) {
    const name = (call.text(0, 'colName') ?? hole()).toLowerCase();
    const column = columnOf(call.py, call.arg(1, 'col') ?? null).with({ name });
    return self.with(withColumns(call.py, self.rows, [column]));
  },
  withColumns(self, { py, values }) {
    const made = entriesOf(py, values[0]).map(({ key, value, sure }) => {
      const name = py.text(key).toLowerCase();
      return (sure ? columnOf(py, value) : opaque([columnOf(py, value), reference(name)])).with({ name });
    });
    return self.with(withColumns(py, self.rows, made));
  },
  withColumnRenamed: (self, call) =>
    self.with(rename(self.rows, call.text(0, 'existing') ?? hole(), call.text(1, 'new') ?? hole())),
  withColumnsRenamed: (self, { py, values }) =>
    self.with(
      entriesOf(py, values[0]).reduce(
        (rows, { key, value, sure }) => rename(rows, sure ? py.text(key) : hole(), py.text(value)),
        self.rows,
      ),
    ),
  drop: (self, call) => self.with(columns(call).reduce(drop, self.rows)),
  '{filter,where}': (self, { py, values }) => self.with(filter(py, self.rows, expressionOf(py, values[0] ?? null))),
  '{join,crossJoin,lateralJoin}': join,
  '{union,unionAll}': union,
  unionByName(self, call) {
    const both = joinRows(self.rows, other(call).rows);
    return new DataFrame(truthOf(call.arg(1, 'allowMissingColumns') ?? false) === false ? both : padded(both));
  },
  dropna(self, call) {
    const isOfAll = call.text(0, 'how') === 'all' || call.arg(1, 'thresh') !== undefined;
    const names = flatten(call.py, [call.arg(2, 'subset')]).map((name) => call.py.text(name).toLowerCase());
    return isOfAll
      ? fewer(self)
      : self.with(names.length > 0 ? withoutNulls(self.rows, names) : { ...self.rows, nulls: [] });
  },
  '{intersect,intersectAll,subtract,exceptAll}'(self, call) {
    call.py.recorder.filtersBy(self.taint | other(call).taint);
    return fewer(self.with(taintedBy(self.rows, other(call).taint & TIED)));
  },
  alias: ({ rows, isSorted }, call) => new DataFrame(rows, { alias: call.text(0, 'alias'), isSorted }),
  '{sort,orderBy}': ({ rows, alias }, call) =>
    new DataFrame(rows, {
      alias,
      sortedBy: ordering(columns(call)).sortsBy,
      isSorted: columns(call).every((key) => ofAttempt(key.taintOver(call.py, rows)) === 0),
    }),
  '{limit,offset}': (self, call) => (call.arg(0, 'num') === 0 ? fewer : firstOf)(self),
  '{sample,sampleBy}': arbitrary,
  randomSplit: (self, { py }) => list(py, [], arbitrary(self)),
  fillna: amend,
  replace: (self, call) => amend(call.arg(1, 'value') === null ? self.with(padded(self.rows)) : self, call),
  '{toDF,describe,summary,unpivot,melt,transpose,crosstab,freqItems}': (self) => self.with(reshaped(self.rows)),
  '{mapInPandas,mapInArrow}': (self, call) => new DataFrame(reshaped(self.rows, taintOf(overRows(self, call)))),
  transform(self, call) {
    const keywords = new Map([...call.keywords].filter(([name]) => name !== 'func'));
    return call.py.call(call.arg(0, 'func') ?? null, call.with({ args: [self, ...call.args.slice(1)], keywords }));
  },
  '{distinct,dropDuplicates,drop_duplicates,dropDuplicatesWithinWatermark}': dropDuplicates,
  '{repartition,repartitionByRange,repartitionById}': ({ rows, alias }) => new DataFrame(rows, { alias }),
  [`{cache, persist, unpersist, checkpoint, localCheckpoint, coalesce, hint, observe, withWatermark, withMetadata, to,
    sortWithinPartitions, asTable}`]: (self) => self,
  '{colRegex,metadataColumn}': () => reference(hole()),
  '{scalar,exists}': (self, { py }) => literalOf(py, new Data(self.taint)),
});

const resultOf = (self: DataFrame) => (self.rows.isConstant ? plain : found)(self);

const ACTIONS = frameMethods({
  '{collect,toLocalIterator}': (self) => new Collected(self, resultOf(self)),
  first: (self) => oneRowOf(self, resultOf(self)),
  toPandas: (self) => (self.isSorted ? resultOf(self) : new UnsortedPandas(resultOf(self))),
  '{toArrow,approxQuantile,corr,cov}': resultOf,
  '{head,take,tail}'(self, call) {
    const count = call.arg(0, 'n', 'num');
    if (count === undefined) return oneRowOf(self, resultOf(self));
    return count === 1 ? new Collected(self, resultOf(self)) : resultOf(firstOf(self));
  },
  '{pandas_api,to_pandas_on_spark,to_koalas}': (self, call) => (notePandasOnSpark(call), resultOf(self)),
  '{count,isEmpty}': ({ rows }) => new Data((rows.taint & RANDOM) | FOUND),
  '{isLocal,sameSemantics,semanticHash}': () => new Data(),
  inputFiles: (_, { py }) => new Data(taintOfSourceFiles(py.recorder)),
  '{show,display,printSchema,explain}': (_, { py }) => (py.flow.mayRaise(), null),
  '{foreach,foreachPartition}': (self, call) => (overRows(self, call), null),
  '{createOrReplaceTempView,createTempView,registerTempTable}': defineView(''),
  '{createOrReplaceGlobalTempView,createGlobalTempView}': defineView('global_temp.'),
  toJSON: (self) => new Handle('pyspark.RDD', self.taint),
});

/** `df.na` and `df.stat`, whose methods are the DataFrame's own. */
class Accessor extends Handle {
  readonly #frame: DataFrame;

  constructor(frame: DataFrame) {
    super('pyspark.sql.DataFrameNaFunctions', frame.taint);
    this.#frame = frame;
  }

  override attribute(py: Call['py'], name: string): Value {
    return this.#frame.attribute(py, name === 'fill' || name === 'drop' ? `${name}na` : name);
  }
}

export const DATAFRAMES: Library = {
  ...TRANSFORMATIONS,
  ...ACTIONS,
  'pyspark.sql.{dataframe,classic.dataframe,connect.dataframe}.DataFrame': DATAFRAME,
  [`${DATAFRAME}.{na,stat}`]: property((_, self) => new Accessor(frameOf(self))),
  [`${DATAFRAME}.{schema,columns,dtypes}`]: property((py, self) => {
    py.flow.mayRaise();
    const { startsLike } = frameOf(self).rows;
    return startsLike ? lookUp(py, 'columns', startsLike.name) : new Data();
  }),
  [`${DATAFRAME}.{isStreaming,storageLevel,executionInfo,plot}`]: property((py) => (py.flow.mayRaise(), new Data())),
  [`${DATAFRAME}.rdd`]: property((_, self) => new Handle('pyspark.RDD', resultOf(frameOf(self)).taint)),
  [`${DATAFRAME}.{sparkSession,sql_ctx}`]: handle('pyspark.sql.SparkSession'),
  [`${DATAFRAME}._jdf.{showString,schema}`]: inert,
  // The result of the last SQL cell, of which nothing is kept.
  _sqldf: property(() => new DataFrame(plainRows(RANDOM | METRIC))),
};
