import { hole, isKnown, type Taint } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Dict, Sequence, valuesIn } from '../../python/containers.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { Data, optionsOf, plain, taintOf, type Value } from '../../python/values.ts';
import { joinAllRows, plainRows, type Rows } from '../../rows.ts';
import { constantIn } from '../../sql/conditions.ts';
import { isDeduplicated, rowsOfData } from '../duplicates.ts';
import { inert, type Library } from '../library.ts';
import { DataFrame } from './frame.ts';

const TYPES = 'pyspark.sql.types';

/** A type, a field or a schema. `names` are the field's, or the first of the schema's. */
class DataType extends Data {
  readonly names: readonly string[];
  readonly #sql?: string;

  constructor(names: readonly string[], sql?: string) {
    super();
    this.names = names;
    this.#sql = sql;
  }

  override text(py: Interpreter): string {
    return this.#sql ?? super.text(py);
  }
}

class Row extends Data {
  readonly values: ReadonlyMap<string, Value>;

  constructor(values: ReadonlyMap<string, Value>) {
    super(taintOf(...values.values()));
    this.values = values;
  }

  override attribute(py: Interpreter, name: string): Value {
    return this.values.has(name) ? this.values.get(name)! : super.attribute(py, name);
  }

  override item(py: Interpreter, key: Value): Value {
    return typeof key === 'string' && this.values.has(key) ? this.values.get(key)! : super.item(py, key);
  }
}

/** The names of a schema's first columns, as far as they are known. */
function namesOf(py: Interpreter, schema: Value): readonly string[] {
  if (schema instanceof DataType) return schema.names;
  if (schema instanceof Sequence)
    return schema.items().known.map((one) => (one instanceof DataType ? (one.names[0] ?? hole()) : py.text(one)));
  if (typeof schema !== 'string' || !isKnown(schema) || /['"]|^\s*struct\s*</i.test(schema)) return [];
  let flat = schema;
  for (let before = ''; before !== flat;) [before, flat] = [flat, flat.replace(/<[^<>]*>|\([^()]*\)/g, '')];
  return flat.split(',').map((field) => /^\s*`?(\w+)`?[\s:]/.exec(field)?.[1] ?? hole());
}

/** Only a value that is known, since an unknown one in a list may stand for many. */
function constantOf([name, value]: [string, Value]): string[] {
  if (!isKnown(name) || !(typeof value === 'number' || (typeof value === 'string' && isKnown(value)))) return [];
  return constantIn(name.toLowerCase(), { kind: typeof value === 'number' ? 'number' : 'string', text: String(value) });
}

/** One row of `createDataFrame`. A tuple or a Row takes the schema's names by position. */
function rowsOf(py: Interpreter, row: Value, names: readonly string[]): Rows {
  let fields: [name: string, value: Value][] = [[hole(), row]];
  if (row instanceof Sequence) {
    const { known, rest } = row.items();
    fields = [...known.map((value, index): [string, Value] => [names[index] ?? hole(), value])];
    if (rest !== undefined) fields.push([hole(), rest]);
  } else if (row instanceof Row) {
    fields = [];
    let index = 0;
    for (const [name, value] of row.values) {
      const renamed = names[index++] ?? name;
      fields.push([name, value]);
      if (renamed !== name) fields.push([renamed, value]);
    }
  } else if (row instanceof Dict) {
    const { known, rest } = row.slot.value;
    // A list of names renames a dict's keys in their sorted order.
    const mayRename = names.length > 0 && [...known.keys()].some((key) => !names.includes(py.text(key)));
    fields = [...known].map(([key, { value, sure }]) => [
      mayRename ? hole() : py.text(key),
      sure ? value : join(plain(value), null),
    ]);
    if (rest) fields.push([hole(), rest.value]);
  } else if (row instanceof Data && names.length === 0) fields = row.entries();
  let taint = 0;
  const tainted = new Map<string, Taint>();
  const nulls: string[] = [];
  for (const [name, value] of fields) {
    const column = isKnown(name) ? name.toLowerCase() : undefined;
    if (column === undefined) taint |= taintOf(value);
    else tainted.set(column, (tainted.get(column) ?? 0) | taintOf(value));
    if (optionsOf(value).includes(null)) nulls.push(column ?? '*');
  }
  if (taint) for (const [column, own] of tainted) tainted.set(column, own | taint);
  return { taint, tainted, nulls, satisfies: row instanceof Row && names.length > 0 ? [] : fields.flatMap(constantOf) };
}

export function createDataFrame(call: Call): DataFrame {
  const { py } = call;
  const data = call.arg(0, 'data') ?? null;
  // A schema would rename its columns by position.
  if (isDeduplicated(data) && !call.arg(1, 'schema')) return new DataFrame(rowsOfData(data));
  const rows = valuesIn(py.items(data)).flatMap(optionsOf);
  if (rows.length === 0) return new DataFrame(plainRows());
  const names = namesOf(py, call.arg(1, 'schema') ?? null);
  return new DataFrame(joinAllRows(rows.map((row) => rowsOf(py, row, names))));
}

const SPELT = ['String', 'Boolean', 'Date', 'Timestamp', 'Double', 'Float', 'Byte', 'Short', 'Integer', 'Long'];

export const DATA_TYPES: Library = {
  ...Object.fromEntries(SPELT.map((name) => [`${TYPES}.${name}Type`, () => new DataType([], name.toLowerCase())])),
  [`${TYPES}.{Data, Null, Char, Varchar, Binary, Time, TimestampNTZ, Decimal, DayTimeInterval, YearMonthInterval,
    CalendarInterval, Array, Map, Variant, Geography, Geometry, Numeric, Integral, Fractional, Atomic}Type`]: inert,
  [`${TYPES}.{VariantVal,Geography,Geometry,_parse_datatype_string,_parse_datatype_json_string}`]: inert,
  [`${TYPES}.{StructType,StructField,DataType}.{fromJson,fromDDL}`]: inert,
  [`${TYPES}.StructField`]: (call) => new DataType([call.text(0, 'name') ?? hole()]),
  [`${TYPES}.StructType`]: (call) => new DataType(namesOf(call.py, call.arg(0, 'fields') ?? null)),
  [`${TYPES}.Row`]: (call) =>
    call.values.length === call.keywords.size ? new Row(call.keywords) : plain(...call.values),
  'pyspark.{sql.Row,Row}': `${TYPES}.Row`,
};
