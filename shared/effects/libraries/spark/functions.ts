import { taintOfSourceFiles } from '../../fresh-names.ts';
import { CLOCK, DAY, hole, RANDOM, type Taint } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { PyObject, type Value } from '../../python/values.ts';
import { taintOfBuiltin } from '../../sql/builtins.ts';
import { makesNull } from '../../sql/nulls.ts';
import { numbersRows } from '../../sql/ties.ts';
import { inert, type Library, type Model } from '../library.ts';
import { when } from './column-methods.ts';
import { Column, columnOf, compose, expressionOf, literalOf, NOW, opaque, ordering } from './column.ts';
import { DETERMINISTIC } from './function-names.ts';
import { flatten } from './handle.ts';

export const FUNCTIONS = 'pyspark.sql.functions';

/** These mean the same in SQL, whose reader knows what they do to keys, windows and the clock. */
const SAME_IN_SQL = new Set(
  `coalesce ifnull nvl nullif greatest least concat concat_ws upper lower trim md5 sha1 sha2 hash xxhash64 to_date
  try_to_date to_timestamp date_format date_add date_sub dateadd datediff date_diff add_months months_between trunc
  date_trunc last_day next_day year quarter month day dayofmonth dayofweek dayofyear weekday weekofyear
  from_utc_timestamp to_utc_timestamp from_unixtime`.split(/\s+/),
);
/** In these a string is a literal if it comes first, and in the next if it does not. Elsewhere it names a column. */
const LITERAL_FIRST = /^(concat_ws|date_trunc|format_string|locate)$/;
const LITERAL_AFTER =
  /^(date_format|(try_)?to_(date|timestamp)|trunc|next_day|from_\w+|to_utc_timestamp|unix_timestamp|regexp_(extract|replace)|split|[lr]pad|get_json_object|translate|substring_index|window)$/;

function argumentsOf(name: string, { py, values }: Call): Column[] {
  return flatten(py, values).map((value, index) => {
    if (isFunction(value)) return columnOf(py, py.call(value, { moreArgs: opaque([]) }));
    const isLiteral = (index === 0 ? LITERAL_FIRST : LITERAL_AFTER).test(name);
    return isLiteral ? literalOf(py, value) : columnOf(py, value);
  });
}

const isFunction = (value: Value) => value instanceof PyObject && ['function', 'external'].includes(value.type);

const deterministic =
  (name: string): Model =>
  (call) => {
    const parts = argumentsOf(name, call);
    // `count("*")` uses no column's value.
    if (name === 'count') return opaque(parts.filter((part) => part.name !== '*'));
    if (makesNull(name)) return opaque(parts, taintOfBuiltin(name, parts.length)).with({ isNull: true });
    if (numbersRows(name)) return opaque(parts).with({ ties: [[]] });
    if (/^(asc|desc)(_|$)/.test(name)) return ordering(parts);
    const isSpelt = SAME_IN_SQL.has(name) && parts.length > 0 && call.keywords.size === 0;
    return isSpelt
      ? compose(parts, (...sql) => `${name}(${sql.join(', ')})`)
      : opaque(parts, taintOfBuiltin(name, parts.length));
  };

const clock = (sql: string, taint: Taint) => () => new Column({ sql, taint });
const now = clock(NOW, CLOCK);

/** A function of the catalog's, which the SQL reader may know. */
function byName(call: Call): Column {
  const { py, values } = call;
  const called = expressionOf(py, `${call.text(0, 'funcName', 'udfName') ?? hole()}()`);
  return opaque([called, ...values.slice(1).map((value) => columnOf(py, value))]);
}

const H3 = `{boundary,center}as{geojson,wkb,wkt}, {longlat,point}ash3{,string}, {,try_}{cover,polyfill}ash3{,string},
  {,try_}{tessellateaswkb,distance,validate}, compact, uncompact, h3tostring, stringtoh3, hexring, kring, kringdistances,
  ischildof, ispentagon, isvalid, maxchild, minchild, resolution, tochildren, toparent`;

/** A model's answer need not be the same twice. */
const askModel = (call: Call) => opaque(argumentsOf('ai_query', call), RANDOM);

const models: Library = {
  ...Object.fromEntries(DETERMINISTIC.map((name) => [name, deterministic(name)])),
  '{col,column}': ({ py, values }) => columnOf(py, values[0] ?? null),
  lit: ({ py, values }) => literalOf(py, values[0] ?? null),
  expr: ({ py, values }) => expressionOf(py, values[0] ?? null),
  when: (call) => when(call),
  broadcast: ({ values }) => values[0] ?? null,
  '{current_timestamp,now,localtimestamp,current_time}': now,
  '{current_date,curdate}': clock('current_date()', DAY),
  unix_timestamp: (call) => (call.values.length === 0 ? now() : deterministic('unix_timestamp')(call)),
  // A seed fixes the numbers of a partition, but not which rows are in it.
  '{rand,randn,random,randstr,uniform,shuffle,uuid,monotonically_increasing_id,spark_partition_id}': (call) =>
    opaque(argumentsOf('rand', call), RANDOM),
  input_file_name: ({ py }) => opaque([], taintOfSourceFiles(py.recorder)),
  '{call_function,call_udf}': byName,
  'st_*': deterministic(''),
  [`h3_{${H3}}`]: deterministic(''),
  'ai_*': askModel,
  ai_parse_document(call) {
    // Its options can name a folder for images.
    if (call.values.length > 1) call.py.recorder.outside('may save the pages of documents as images');
    return askModel(call);
  },
  '{java_method,reflect,try_reflect}'({ py }) {
    py.recorder.unknown('calls a Java method');
    return opaque([], RANDOM);
  },
  '{PandasUDFType,ArrowUDFType,AnalyzeArgument,AnalyzeResult,SkipRestOfInputTableException}': inert,
  // Before PySpark 4, a star import brought these too.
  ...Object.fromEntries(
    ['ArrayType', 'DataType', 'StringType', 'StructType'].map((name) => [name, `pyspark.sql.types.${name}`]),
  ),
  Column: 'pyspark.sql.Column',
  DataFrame: 'pyspark.sql.DataFrame',
};

export const SQL_FUNCTIONS: Library = {
  ...Object.fromEntries(Object.entries(models).map(([name, model]) => [`${FUNCTIONS}.${name}`, model])),
  [`{pyspark.sql.connect.functions,${FUNCTIONS}.builtin,${FUNCTIONS}.partitioning}`]: FUNCTIONS,
  'pyspark.sql.{avro,protobuf}.functions.{from_avro,to_avro,from_protobuf,to_protobuf}': deterministic('from_avro'),
  'pyspark.ml.functions.{vector_to_array,array_to_vector}': deterministic(''),
  // Databricks' own module has Spark's functions, and these besides.
  'pyspark.databricks.sql.functions': FUNCTIONS,
};
