import { FORMAT_METHODS } from '../../formats.ts';
import { hole } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { truthOf, type Value } from '../../python/values.ts';
import type { Write } from '../../recorder.ts';
import { placedIn } from '../../sql/positions.ts';
import { writeTarget } from '../../sql/tables.ts';
import { methods, property, type Library } from '../library.ts';
import { expressionOf } from './column.ts';
import { DATAFRAME, frameMethods, frameOf } from './frame.ts';
import { chained, listed } from './handle.ts';
import { builderMethods } from './options.ts';
import { tableNamed } from './tables.ts';
import { Writer } from './writer.ts';

const WRITER = 'pyspark.sql.DataFrameWriter';
const WRITER_V2 = 'pyspark.sql.DataFrameWriterV2';

export const batchWriter = (py: Interpreter, frame: Value | undefined): Writer =>
  new Writer(py, WRITER, frameOf(frame).rows);

export function save(self: Writer, py: Interpreter, table?: string): Value {
  py.either([self.mode.value], (chosen) => {
    const mode = py.text(chosen ?? 'error').toLowerCase();
    self.eachTarget(py, table, (target) => writeTarget(py, target, self.writeIn(py, mode, target)));
    return null;
  });
  return null;
}

export function saveAsTable(self: Writer, call: Call): Value {
  self.configure(call, ['name', 'format', 'mode', 'partitionBy']);
  return save(self, call.py, call.text(0, 'name') ?? hole());
}

/** The table is there, with its own format, so every mode but `overwrite` appends. */
export function insertInto(self: Writer, call: Call): Value {
  const { py } = call;
  const overwrite = call.arg(1, 'overwrite') ?? null;
  const target = tableNamed(py, call.text(0, 'tableName') ?? hole());
  const asked = truthOf(overwrite);
  if (overwrite !== null) self.mode.set(asked === undefined ? hole() : asked ? 'overwrite' : 'append');
  return py.either([self.mode.value], (chosen) => {
    const mode = py.text(chosen ?? 'append').toLowerCase();
    const write = self.writeIn(py, /^(error|errorifexists|ignore)$/.test(mode) ? 'append' : mode, target);
    writeTarget(py, target, { ...write, rows: placedIn(py, self.rows, target) });
    return null;
  });
}

const shortcut = (format: string) => (self: Writer, call: Call) => {
  self.format.set(format);
  const parameters = ['path', 'mode', 'partitionBy'];
  self.configure(call, parameters.slice(0, { text: 1, parquet: 3, orc: 3 }[format] ?? 2));
  return save(self, call.py);
};

class TableWriter extends Writer {
  readonly table: string;

  constructor(call: Call, frame: Value) {
    super(call.py, WRITER_V2, frameOf(frame).rows);
    this.table = call.text(0, 'table') ?? hole();
  }
}

export const writeTo = (frame: Value, call: Call): Value => new TableWriter(call, frame);

const into = (write: (self: TableWriter, call: Call) => Write | string) => (self: TableWriter, call: Call) => {
  const { py } = call;
  const change = write(self, call);
  self.eachTarget(py, self.table, (target) =>
    writeTarget(py, target, typeof change === 'string' ? self.writeIn(py, change, target) : change),
  );
  return null;
};

export const BATCH_WRITERS: Library = {
  [`${DATAFRAME}.write`]: property(batchWriter),
  ...builderMethods(WRITER),
  [`${WRITER}.{bucketBy,sortBy,clusterBy}`]: chained,
  ...methods<Writer>(WRITER, {
    ...Object.fromEntries(FORMAT_METHODS.map((one) => [one, shortcut(one)])),
    mode: (self, call) => (self.mode.set(call.arg(0, 'saveMode') ?? self.mode.value), self),
    partitionBy: (self, call) => self.partitionBy(call.py, listed(call)),
    save: (self, call) => (self.configure(call, ['path', 'format', 'mode', 'partitionBy']), save(self, call.py)),
    saveAsTable,
    insertInto,
    jdbc: (_, { py }) => (py.recorder.outside('writes to a database over JDBC'), null),
  }),

  ...frameMethods({ writeTo }),
  ...builderMethods(WRITER_V2),
  [`${WRITER_V2}.{partitionedBy,clusterBy}`]: chained,
  ...methods<TableWriter>(WRITER_V2, {
    tableProperty(self, call) {
      if (call.text(0, 'property')?.toLowerCase() === 'location')
        self.set(call.py, 'path', call.arg(1, 'value') ?? null);
      return self;
    },
    append: into(() => 'append'),
    create: into(() => 'error'),
    '{replace,createOrReplace}': into(() => 'overwrite'),
    overwritePartitions: into((self, { py }) => self.replacePartitions(py)),
    overwrite: into((self, { py, values }) => self.replaceWhere(py, expressionOf(py, values[0] ?? null).sql)),
  }),
};
