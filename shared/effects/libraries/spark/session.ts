import { hole, isKnown, RANDOM } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Dict, Sequence, valuesIn } from '../../python/containers.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { Data, taintOf, type Value } from '../../python/values.ts';
import { plainRows } from '../../rows.ts';
import { runSql, type Arguments } from '../../sql/run.ts';
import { inert, property, type Library } from '../library.ts';
import { CATALOG } from './catalog.ts';
import { literalOf } from './column.ts';
import { DataFrame } from './frame.ts';
import { chained, entriesOf, Handle, handle } from './handle.ts';
import { confOf } from './options.ts';
import { Reader } from './reader.ts';
import { STREAMS } from './streams.ts';
import { createDataFrame } from './types.ts';

export const SESSION = 'pyspark.sql.SparkSession';
const BUILDER = `${SESSION}.Builder`;
const CONF = 'pyspark.sql.RuntimeConfig';

/** A keyword of `spark.sql` fills in `{name}`: a DataFrame as a view, and a value as a literal. */
function formatted({ py, keywords, moreKeywords }: Call, text: string): string {
  if ([...keywords.keys()].every((name) => name === 'args' || name === 'sqlQuery') && moreKeywords === undefined)
    return text;
  return text.replace(/\{\{|\}\}|\{(\w+)([^{}]*)\}/g, (whole, name: string | undefined, member: string) => {
    if (name === undefined) return whole[0]!;
    const value = keywords.get(name) ?? moreKeywords ?? null;
    if (member || value instanceof Data) return hole(taintOf(value));
    if (value instanceof DataFrame) {
      py.session.views.set(`dataframe_${name.toLowerCase()}`, value.rows);
      return `dataframe_${name}`;
    }
    if (!(value instanceof Sequence)) return literalOf(py, value).sql;
    return `(${valuesIn(value.items())
      .map((one) => literalOf(py, one).sql)
      .join(', ')})`;
  });
}

function markersOf(py: Interpreter, given: Value): Arguments | undefined {
  const spell = (value: Value) => literalOf(py, value).sql;
  if (given instanceof Sequence && given.items().rest === undefined) return given.items().known.map(spell);
  const entries = given instanceof Dict ? entriesOf(py, given) : [];
  // Which marker takes a value that cannot be named is not known, but the statement depends on it.
  if (!(given instanceof Dict) || entries.some(({ key }) => !isKnown(py.text(key))))
    py.recorder.filtersBy(taintOf(given));
  return given === null ? undefined : Object.fromEntries(entries.map(({ key, value }) => [py.text(key), spell(value)]));
}

export function sql(call: Call): Value {
  const text = formatted(call, call.text(0, 'sqlQuery', 'query') ?? hole());
  const { sortedBy, ...rows } = runSql(call.py, text, markersOf(call.py, call.arg(1, 'args') ?? null));
  return new DataFrame(rows, { sortedBy });
}

export const table = (call: Call): Value =>
  new Reader(call.py).table(call.py, call.text(0, 'tableName', 'name') ?? hole());

function setConf(call: Call): Value {
  const { py } = call;
  const [key, value] = [call.arg(0, 'key') ?? null, call.arg(1, 'value') ?? null];
  const entries = key === null ? entriesOf(py, call.arg(-1, 'map')) : [{ key, value }];
  for (const entry of entries) py.session.conf.set(py.text(entry.key), py.text(entry.value));
  return call.self ?? null;
}

/** Databricks sets these anew for each run and each job cluster. */
const OF_THE_ATTEMPT = /run_?id|cluster(id|name|alltags)|app\.(id|starttime)|driver\.(host|port)|sparkcontextid/i;

function getConf(call: Call): Value {
  const { py } = call;
  const [key, fallback] = [call.text(0, 'key') ?? hole(), call.arg(1, 'default', 'defaultValue')];
  const set = confOf(py, key);
  if (set !== undefined && isKnown(key)) return set;
  // The runtime has settings of its own, which the task's do not show.
  if (fallback !== undefined && py.code.sparkConf && isKnown(key) && !/^(spark|pipelines|fs)\./.test(key))
    return fallback;
  py.flow.mayRaise();
  return join(
    hole((OF_THE_ATTEMPT.test(key) ? RANDOM : 0) | taintOf(fallback ?? null)),
    ...(fallback === null ? [null] : []),
  );
}

const session = () => new Handle(SESSION);

export const SESSIONS: Library = {
  '{pyspark.sql.session,pyspark.sql.connect.session}.SparkSession': SESSION,
  '{databricks.connect,databricks.connect.session}.DatabricksSession': SESSION,
  '{pyspark,pyspark.sql,pyspark.sql.context}.{SQLContext,HiveContext}': SESSION,
  [`${SESSION}.{getActiveSession,active,getOrCreate}`]: session,
  [SESSION]: session,
  [`${SESSION}.builder`]: handle(BUILDER),
  [BUILDER]: () => new Handle(BUILDER),
  [`${BUILDER}.{appName, master, remote, enableHiveSupport, serverless, profile, clusterId, host, token, sdkConfig,
    userAgent, header, validateSession, withEnvironment}`]: chained,
  [`${BUILDER}.config`]: setConf,
  [`${BUILDER}.{getOrCreate,create}`]: session,

  [`${SESSION}.sql`]: sql,
  [`${SESSION}.table`]: table,
  [`${SESSION}.createDataFrame`]: createDataFrame,
  [`${SESSION}.{range,tables}`]: (call) => new DataFrame(plainRows(taintOf(...call.values))),
  [`${SESSION}.tvf.*`]: (call) => new DataFrame(plainRows(taintOf(...call.values))),
  [`${SESSION}.read`]: property((py) => new Reader(py)),
  [`${SESSION}.readStream`]: property((py) => new Reader(py, true)),
  [`${SESSION}.catalog`]: handle(CATALOG),
  [`${SESSION}.streams`]: handle(STREAMS),
  [`${SESSION}.{udf,udtf}`]: handle('pyspark.sql.UDFRegistration'),
  [`${SESSION}.{sparkContext,_sc}`]: handle('pyspark.SparkContext'),
  [`${SESSION}.sparkSession`]: handle(SESSION),
  [`${SESSION}._jsc`]: 'pyspark.SparkContext._jsc',
  [`${SESSION}._jvm`]: 'pyspark.SparkContext._jvm',
  [`${SESSION}.version`]: property(() => hole()),
  [`${SESSION}.{stop, addTag, removeTag, getTags, clearTags, interruptAll, interruptTag, cacheTable,
    uncacheTable, clearCache}`]: inert,
  [`${SESSION}.registerFunction`]: 'pyspark.sql.UDFRegistration.register',

  [`${SESSION}.conf`]: handle(CONF),
  '{pyspark,pyspark.conf}.SparkConf': () => new Handle(CONF),
  'pyspark.SparkContext.getConf': () => new Handle(CONF),
  'pyspark.SparkContext._conf': handle(CONF),
  [`{${CONF}.set,${SESSION}.setConf}`]: setConf,
  [`{${CONF}.get,${SESSION}.getConf}`]: getConf,
  [`${CONF}.setAll`]: (call) =>
    setConf(call.with({ args: [], keywords: new Map([['map', call.arg(0, 'pairs') ?? null]]) })),
  [`${CONF}.unset`]: (call) => (call.py.session.conf.set(call.text(0, 'key') ?? hole(), undefined), null),
  [`${CONF}.getAll`]: property(() => new Data()),
  [`${CONF}.{isModifiable,contains,toDebugString}`]: inert,
  [`${CONF}.{setAppName,setMaster}`]: chained,

  'pyspark.{errors,sql.utils,testing}.*': inert,
  'py4j.protocol.*': inert,
  'pyspark.{StorageLevel,storagelevel.StorageLevel,sql.Observation,sql.observation.Observation,sql.is_remote}': inert,
  'pyspark.__version__': property(() => hole()),
};
