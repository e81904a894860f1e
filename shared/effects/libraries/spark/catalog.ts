import { hole } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { not } from '../../python/operators.ts';
import { Data, type Value } from '../../python/values.ts';
import type { Recorder } from '../../recorder.ts';
import { plainRows } from '../../rows.ts';
import { defineTable } from '../../sql/storage.ts';
import type { Target } from '../../targets.ts';
import { inert, type Library } from '../library.ts';
import { getting, lookUp } from '../metadata.ts';
import { DataFrame } from './frame.ts';
import { Handle } from './handle.ts';
import { partsOfName, tableNamed, viewKey } from './tables.ts';

export const CATALOG = 'pyspark.sql.Catalog';

/** Whether a table exists. A branch on it tells the recorder. */
export class Existence extends Data {
  readonly #recorder: Recorder;
  readonly #target: Target;
  #isTested = false;

  constructor({ recorder, task }: Interpreter, target: Target) {
    super();
    this.#recorder = recorder;
    this.#target = target;
    // Passed through `all` or `bool`, say, it may have decided anything.
    task.defer(() => this.#isTested || recorder.read(target, { seesCommits: true }));
  }

  override assume(exists: boolean): void {
    this.#isTested = true;
    this.#recorder.assumeExists(this.#target, exists);
  }

  override operate(_py: Interpreter, operator: string, other: Value | undefined): Value | undefined {
    if (typeof other !== 'boolean' || !['==', '!='].includes(operator)) return undefined;
    return other === (operator === '==') ? this : not(this);
  }
}

function tableExists({ py }: Call, ...parts: (string | undefined)[]): Value {
  const name = parts.filter((part) => part !== undefined).join('.');
  return py.session.views.get(viewKey(name)) ? new Data() : new Existence(py, tableNamed(py, name));
}

/** The answer may make a rerun skip work, once an attempt has made the table. */
function askAbout({ py }: Call, name: string): Value {
  const target = tableNamed(py, name);
  py.recorder.read(target);
  return lookUp(py, 'comment', target.name);
}

const askAboutSchema = (call: Call) =>
  askAbout(call, [call.text(0, 'dbName'), hole()].filter((part) => part !== undefined).join('.'));

const dropView = (prefix: string) => (call: Call) => {
  call.py.session.views.set(prefix + viewKey(call.text(0, 'viewName', 'tableName') ?? hole()), undefined);
  return new Data();
};

const current = (what: string) => (call: Call) => call.py.session.current.get(what) ?? hole();

export const CATALOGS: Library = {
  [`${CATALOG}.tableExists`]: (call) => tableExists(call, call.text(1, 'dbName'), call.text(0, 'tableName')),
  'pyspark.sql.SparkSession._jsparkSession.catalog': () => new Handle(`${CATALOG}._jcatalog`),
  [`${CATALOG}._jcatalog.tableExists`]: (call) => tableExists(call, call.text(0), call.text(1)),
  [`${CATALOG}.listTables`]: askAboutSchema,
  [`${CATALOG}.{databaseExists,getDatabase,_jcatalog.databaseExists}`]: getting(
    'schema',
    getting('comment', askAboutSchema),
  ),
  [`${CATALOG}.listDatabases`]: ({ py }) => lookUp(py, 'schema'),
  [`${CATALOG}.listCatalogs`]: ({ py }) => lookUp(py, 'catalog'),
  'pyspark.sql.SparkSession.tableNames': askAboutSchema,
  [`${CATALOG}.{getTable,listColumns}`](call) {
    const name = call.text(0, 'tableName') ?? hole();
    lookUp(call.py, 'columns', tableNamed(call.py, name).name);
    return askAbout(call, name);
  },
  [`${CATALOG}.currentCatalog`]: current('catalog'),
  [`${CATALOG}.currentDatabase`]: current('schema'),
  [`${CATALOG}.setCurrentCatalog`](call) {
    const { current: chosen } = call.py.session;
    chosen.set('catalog', viewKey(call.text(0, 'catalogName') ?? hole()));
    chosen.set('schema', undefined);
    return null;
  },
  [`${CATALOG}.setCurrentDatabase`](call) {
    const [schema, catalog] = partsOfName((call.text(0, 'dbName') ?? hole()).toLowerCase()).reverse();
    if (catalog) call.py.session.current.set('catalog', catalog);
    call.py.session.current.set('schema', schema);
    return null;
  },
  [`${CATALOG}.{createTable,createExternalTable}`](call) {
    const storage = { format: (call.text(2, 'source') ?? 'delta').toLowerCase(), location: call.text(1, 'path') };
    const target = tableNamed(call.py, call.text(0, 'tableName') ?? hole());
    defineTable(call.py, target, storage, { operation: 'create' });
    return new DataFrame(plainRows());
  },
  [`${CATALOG}.dropTempView`]: dropView(''),
  [`${CATALOG}.dropGlobalTempView`]: dropView('global_temp.'),
  [`${CATALOG}.registerFunction`]: 'pyspark.sql.UDFRegistration.register',
  [`${CATALOG}.{listFunctions, getFunction,
    functionExists, isCached, cacheTable, uncacheTable, clearCache, refreshTable, refreshByPath,
    recoverPartitions}`]: inert,
};
