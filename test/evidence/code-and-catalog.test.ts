import { expect, test } from 'vitest';
import { notebook } from '../../simulator/index.ts';
import { startWithCode } from '../support/code-evidence.ts';

const TABLE = 'prod-eu.sales.orders';
const QUOTED = '`prod-eu`.sales.orders';
const replacing = (source, target = QUOTED) =>
  `spark.table("${source}").write.mode("overwrite").saveAsTable("${target}")`;

async function effectOf(cell, arrange = (_workspace) => {}) {
  const { workspace, fail } = startWithCode({ '/jobs/load': notebook(cell) });
  arrange(workspace);
  return (await fail().read()).reached[0];
}

const REPEATABLE = { kind: 'repeatable' };
const READS_ITSELF = { kind: 'delta-write', table: QUOTED, readsItself: true };

test.for([
  ['a table', { 'main.raw.orders': undefined }, REPEATABLE],
  ['nothing that the catalog has', {}, REPEATABLE],
  ['a view of another table', { 'main.raw.orders': ['main.raw.lines'] }, REPEATABLE],
  ['views of each other', { 'main.raw.orders': ['main.raw.v'], 'main.raw.v': ['main.raw.orders'] }, REPEATABLE],
  ['a view of it', { 'main.raw.orders': ['main.raw.lines', TABLE] }, READS_ITSELF],
  ['a view of a view of it', { 'main.raw.orders': ['main.raw.v'], 'main.raw.v': [TABLE] }, READS_ITSELF],
])('replacing a table from %s', async ([, catalog, expected]) => {
  const effect = await effectOf(replacing('raw.orders'), (workspace) => {
    for (const [name, over] of Object.entries(catalog)) {
      if (over) workspace.code.addView(name, over);
      else workspace.addTable(name);
    }
  });
  expect(effect).toMatchObject(expected);
});

const described = (layout) => (workspace) => {
  workspace.addTable(TABLE);
  workspace.code.describeTable(TABLE, layout);
};

test.for([
  ['s3://lake/o', READS_ITSELF],
  ['s3://lake/other', REPEATABLE],
])('a table at %s is replaced from s3://lake/o', async ([location, expected]) => {
  const cell = `spark.read.load("s3://lake/o").write.mode("overwrite").saveAsTable("${QUOTED}")`;
  expect(await effectOf(cell, described({ location }))).toMatchObject(expected);
});

test.for([
  [['Day', 'shipped'], 'repeatable'],
  [['shipped', 'day'], 'delta-write'],
])('a window of a table with the columns %j is refilled by position', async ([columns, kind]) => {
  const cell = `%sql DELETE FROM ${QUOTED} WHERE day = 1; INSERT INTO ${QUOTED} SELECT day, shipped FROM a.b.c WHERE day = 1`;
  const { workspace, fail } = startWithCode({ '/jobs/load': notebook(cell) });
  described({ columns })(workspace);
  expect((await fail().read()).reached.at(-1)).toMatchObject({ operation: 'append', kind });
});

test('a name that may not be looked up may be a view', async () => {
  const effect = await effectOf(replacing('main.raw.orders'), ({ faults }) =>
    faults.add({ on: 'unity-catalog/tables/:id', status: 403, times: Infinity }),
  );
  expect(effect).toMatchObject({ ...READS_ITSELF, does: expect.stringContaining('may be a view') });
});

test('a name in the Hive metastore may be a view of a table there', async () => {
  const source = 'hive_metastore.raw.orders';
  expect(await effectOf(replacing(source, 'hive_metastore.sales.orders'))).toMatchObject({ kind: 'delta-write' });
  expect(await effectOf(replacing(source))).toMatchObject(REPEATABLE);
});

test('a view that is read only after the write changes nothing', async () => {
  const cell = `${replacing('main.raw.orders')}\nspark.table("main.sales.v").count()`;
  expect(await effectOf(cell, (workspace) => workspace.code.addView('main.sales.v', [TABLE]))).toMatchObject(
    REPEATABLE,
  );
});

test.for([200, 403])('the default catalog completes a name, when its setting answers %i', async (status) => {
  const effect = await effectOf('spark.range(1).write.mode("append").saveAsTable("sales.orders")', (workspace) => {
    workspace.code.setDefaultCatalog('prod-eu');
    if (status === 403)
      workspace.faults.add({ on: ({ endpoint }) => endpoint.startsWith('settings/'), status, times: 2 });
  });
  expect(effect).toMatchObject({ kind: 'delta-write', table: QUOTED });
});

test.for([
  [{ spark_conf: { 'spark.databricks.sql.initial.catalog.name': 'finance' } }, { table: 'finance.sales.orders' }],
  [{ data_security_mode: 'NONE' }, { table: 'hive_metastore.sales.orders' }],
  [{ data_security_mode: 'USER_ISOLATION' }, { table: 'main.sales.orders' }],
  [undefined, { kind: 'unknown' }],
])('an all-purpose cluster with %j completes a name as %j', async ([cluster, expected]) => {
  const append = 'spark.range(1).write.mode("append").saveAsTable("sales.orders")';
  const { workspace, fail } = startWithCode({ '/jobs/load': notebook(append) });
  if (cluster) workspace.code.addCluster('0101-shared', cluster);
  const { reached } = await fail({ existing_cluster_id: '0101-shared', job_cluster_key: undefined }).read();
  expect(reached).toMatchObject([expected]);
});

test("a cluster policy's initial catalog completes a name", async () => {
  const append = 'spark.range(1).write.mode("append").saveAsTable("sales.orders")';
  const { workspace, fail } = startWithCode({ '/jobs/load': notebook(append) });
  const catalog = { type: 'fixed', value: 'finance' };
  workspace.compute.policies.set('P', { 'spark_conf.spark.databricks.sql.initial.catalog.name': catalog });
  const new_cluster = { node_type_id: 'm6i.xlarge', policy_id: 'P' };
  const { reached } = await fail({ new_cluster, job_cluster_key: undefined }).read();
  expect(reached).toMatchObject([{ table: 'finance.sales.orders' }]);
});

test('the catalog is asked once, and only about a write that is otherwise repeatable', async () => {
  const asks = async (cell) => {
    const { workspace, fail } = startWithCode({ '/jobs/load': notebook(cell) });
    workspace.addTable('main.raw.orders');
    const { read } = fail();
    await read();
    await read();
    return workspace.records.calls['unity-catalog/tables/:id'];
  };
  expect(await asks(replacing('main.raw.orders'))).toBe(1);
  expect(await asks(replacing('main.raw.orders').replace('overwrite', 'append'))).toBeUndefined();
});
