import { hole, RANDOM } from '../../holes.ts';
import { Dict } from '../../python/containers.ts';
import { External } from '../../python/external.ts';
import { Data, taintOf } from '../../python/values.ts';
import { inert, property, type Library } from '../library.ts';
import { getting, secretKey } from '../metadata.ts';
import { Handle, handle } from '../spark/handle.ts';
import { SESSION } from '../spark/session.ts';
import { FILE_SYSTEM } from './fs.ts';
import { NOTEBOOKS } from './notebook.ts';
import { WIDGETS } from './widgets.ts';

/** What Databricks defines before a task's first line. */
const GLOBALS: Library = {
  '{spark,sqlContext}': handle(SESSION),
  sc: handle('pyspark.SparkContext'),
  dbutils: handle('dbutils'),
  '{display,displayHTML}': ({ py }) => (py.flow.mayRaise(), null),
  table: `${SESSION}.table`,
  sql: `${SESSION}.sql`,
  udf: 'pyspark.sql.functions.udf',
};

const EXPORTED = [
  'spark',
  'sqlContext',
  'sc',
  'dbutils',
  'display',
  'displayHTML',
  'table',
  'sql',
  'udf',
  'getArgument',
];

const UTILITIES: Library = {
  ...Object.fromEntries(EXPORTED.map((name) => [`databricks.sdk.runtime.${name}`, name])),
  '{pyspark.dbutils.DBUtils,databricks.sdk.dbutils.RemoteDbUtils}': () => new Handle('dbutils'),
  'IPython.InteractiveShell().user_ns': property(
    (py) =>
      new Dict(
        py,
        EXPORTED.map((name) => [name, py.member(name)]),
        { key: hole(), value: new External('user_ns') },
      ),
  ),
  'dbutils.secrets.{get,getBytes}': getting('secret', ({ py }) => (py.flow.mayRaise(), hole()), secretKey),
  'dbutils.secrets.{list,listScopes}': getting('secret', inert),
  // `debugValue` is for runs outside a job.
  'dbutils.jobs.taskValues.get'(call) {
    const { recorder } = call.py;
    recorder.taskValue ??= recorder.site;
    return new Data(taintOf(call.arg(2, 'default') ?? null) & RANDOM);
  },
  'dbutils.jobs.taskValues.set': (call) => (call.py.recorder.handsOn(taintOf(call.arg(1, 'value') ?? null)), null),
  'dbutils.{library.restartPython,library.list,credentials.*,data.summarize,help}': inert,
};

export const DATABRICKS: readonly Library[] = [GLOBALS, UTILITIES, WIDGETS, FILE_SYSTEM, NOTEBOOKS];
