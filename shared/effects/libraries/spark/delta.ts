import { hole, METRIC, RANDOM } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { truthOf, type Value } from '../../python/values.ts';
import type { Write } from '../../recorder.ts';
import { plainRows } from '../../rows.ts';
import { runSql } from '../../sql/run.ts';
import { defineTable } from '../../sql/storage.ts';
import { readTarget } from '../../sql/tables.ts';
import type { Target } from '../../targets.ts';
import { path } from '../../uris.ts';
import { inert, methods, type Library } from '../library.ts';
import { Existence } from './catalog.ts';
import { DataFrame, frameOf } from './frame.ts';
import { chained, Handle } from './handle.ts';
import { aliasInSql, Merge, setClause, sqlOf } from './merge.ts';
import { Builder } from './options.ts';
import { tableNamed, targetInSql } from './tables.ts';

const TABLE = 'delta.tables.DeltaTable';
const BUILDER = 'delta.tables.DeltaTableBuilder';
const OPTIMIZE = 'delta.tables.DeltaOptimizeBuilder';

class DeltaTable extends Handle {
  readonly target: Target;
  readonly alias?: string;

  constructor(target: Target, alias?: string, type = TABLE) {
    super(type);
    this.target = target;
    this.alias = alias;
  }

  get sql(): string {
    return targetInSql(this.target) + aliasInSql(this.alias);
  }
}

class TableBuilder extends Builder {
  readonly write: Write;

  constructor(py: Interpreter, write: Write) {
    super(py, BUILDER);
    this.write = write;
  }
}

/** It raises if there is no such table. */
function open({ frame, recorder }: Interpreter, target: Target): DeltaTable {
  if (frame.isProbing) recorder.read(target);
  return new DeltaTable(target);
}

const noRows = () => new DataFrame(plainRows());

function change(call: Call, statement: string): Value {
  const condition = call.arg(0, 'condition') ?? null;
  runSql(call.py, condition === null ? statement : `${statement} WHERE ${sqlOf(call.py, condition)}`);
  return new DataFrame(plainRows(METRIC));
}

const writing =
  (write: Write) =>
  ({ target }: DeltaTable, { py }: Call) => (py.recorder.write(target, write), noRows());

/** A name with a slash is a path. */
const nameOrPath = (py: Interpreter, text: string) => (/^[^`]*\//.test(text) ? path(text, true) : tableNamed(py, text));

/** `first` is the position of the clone's name, which follows any version. */
const clone = (first: number) => (self: DeltaTable, call: Call) => {
  const { py } = call;
  const rows = readTarget(py, self.target, { seesCommits: first > 0 });
  const target = nameOrPath(py, call.text(first, 'target') ?? hole());
  const replaces = truthOf(call.arg(first + 2, 'replace') ?? false);
  py.recorder.write(target, { ...(replaces ? { operation: 'overwrite' } : CREATE), rows });
  return new DeltaTable(target);
};

const CREATE: Write = { operation: 'create', doubt: 'creates a table, which fails if an attempt has made it' };

function build(self: TableBuilder, { py }: Call): Value {
  const [name, location] = [self.option('name'), self.option('path')];
  const target = name ? tableNamed(py, name.text) : path(location?.text ?? hole(), true);
  defineTable(py, target, { format: 'delta', location: name && location?.text }, self.write);
  // It starts a Delta log there, unless there is one.
  if (name && location && self.write.operation === 'create') py.recorder.write(path(location.text, true), self.write);
  return new DeltaTable(target);
}

export const DELTA: Library = {
  'delta.DeltaTable': TABLE,
  'delta.connect.tables': 'delta.tables',
  '{delta,delta.pip_utils}.configure_spark_with_delta_pip': (call) => call.arg(0, 'spark_session_builder') ?? null,
  'delta.exceptions.*': inert,
  'delta.tables.IdentityGenerator': inert,
  // A star import brings these too.
  'delta.tables.SparkSession': 'pyspark.sql.SparkSession',
  'delta.tables.functions': 'pyspark.sql.functions',
  [TABLE]: () => new DeltaTable(path(hole(), true)),
  [`${TABLE}.forName`]: (call) => open(call.py, tableNamed(call.py, call.text(1, 'tableOrViewName') ?? hole())),
  [`${TABLE}.forPath`]: (call) => open(call.py, path(call.text(1, 'path') ?? hole(), true)),
  [`${TABLE}.isDeltaTable`]: (call) => new Existence(call.py, path(call.text(1, 'identifier') ?? hole(), true)),
  [`${TABLE}.convertToDelta`](call) {
    const target = { ...tableNamed(call.py, call.text(1, 'identifier') ?? hole()), delta: true };
    call.py.recorder.write(target, { operation: 'ddl' });
    return new DeltaTable(target);
  },
  ...methods<DeltaTable>(TABLE, {
    alias: ({ target }, call) => new DeltaTable(target, call.text(0, 'aliasName')),
    toDF: ({ target, alias }, { py }) => new DataFrame(readTarget(py, target), { alias }),
    history: ({ target }, { py }) => (
      py.recorder.read(target, { seesCommits: true }),
      new DataFrame(plainRows(RANDOM))
    ),
    detail: ({ target }, { py }) => (
      py.recorder.read(target),
      py.recorder.metadata.lookUp('comment', target.name),
      noRows()
    ),
    merge: (self, call) =>
      Merge.of(call.py, self.sql, frameOf(call.arg(0, 'source')), call.arg(1, 'condition') ?? hole()),
    update: (self, call) => change(call, `UPDATE ${self.sql} ${setClause(call.py, call.arg(1, 'set'))}`),
    delete: (self, call) => change(call, `DELETE FROM ${self.sql}`),
    '{restoreToVersion,restoreToTimestamp}': writing({ operation: 'overwrite', doubt: 'restores a table' }),
    '{vacuum,generate,upgradeTableProtocol,addFeatureSupport,dropFeatureSupport}': writing({ operation: 'ddl' }),
    optimize: ({ target }) => new DeltaTable(target, undefined, OPTIMIZE),
    clone: clone(0),
    '{cloneAtVersion,cloneAtTimestamp}': clone(1),
  }),
  [`${OPTIMIZE}.where`]: chained,
  ...methods(OPTIMIZE, { '{executeCompaction,executeZOrderBy}': writing({ operation: 'ddl' }) }),

  [`${TABLE}.{create,createIfNotExists}`]: ({ py }) => new TableBuilder(py, { operation: 'create' }),
  [`${TABLE}.{replace,createOrReplace}`]: ({ py }) => new TableBuilder(py, { operation: 'overwrite' }),
  [`${BUILDER}.{addColumn,addColumns,comment,partitionedBy,clusterBy,property}`]: chained,
  ...methods<TableBuilder>(BUILDER, {
    tableName: (self, call) => (self.set(call.py, 'name', call.values[0] ?? null), self),
    location: (self, call) => (self.set(call.py, 'path', call.values[0] ?? null), self),
    execute: build,
  }),
};
