import { describe, expect, test } from 'vitest';
import { WORKSPACE } from '../../cli/demo/system.ts';
import { isTold } from '../../shared/model/advice.ts';
import { compose } from '../../shared/notify/compose.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { chain, graph, notebook } from '../../simulator/index.ts';
import { etl } from '../support/fixtures/jobs.ts';
import { startManagedWorld } from '../support/managed-world.ts';
import { startPlanner } from '../support/planner.ts';
import { codes, reasonOf, verdictLine } from '../support/reasons.ts';

const IN = '/Volumes/prod/raw/in';
const FILE = `${IN}/orders.csv`;
const TABLE = 'prod.raw.orders';
const HIVE = 'hive_metastore.raw.orders';
const ROWS = [{ id: 1 }, { id: 2 }];

/** A run whose `load` has just failed for want of `names`. */
async function lateRun(
  names,
  { succeededBefore = false, job = etl(), volumes = {}, locations = [], before, ...options } = {},
) {
  const world = await startManagedWorld({ sweepMinutes: 5, ...options });
  const { simulator } = world;
  for (const [name, location] of Object.entries(volumes)) simulator.inputs.addExternalVolume(name, location);
  for (const url of locations) simulator.inputs.addExternalLocation(url);
  before?.(simulator);
  const jobId = world.addJob(job);
  if (succeededBefore) await world.ended(simulator.start(jobId));
  simulator.behave({ load: simulator.inputs.reader(names) }, jobId);
  const runId = simulator.start(jobId);
  await world.ended(runId);
  await world.advance(MINUTE);
  const told = () =>
    world.notices.filter(isTold).map((notice) => (notice.outcome ? verdictLine(notice.outcome) : notice.type));
  const succeeds = (withinMs) => world.until(() => simulator.records.run(runId).result === 'SUCCESS', withinMs);
  /** The endpoints that are called while time passes. */
  async function callsIn(ms) {
    const before = simulator.records.requests.length;
    await world.advance(ms);
    return simulator.records.requests.slice(before).map(({ endpoint }) => endpoint);
  }
  return { ...world, jobId, runId, told, succeeds, callsIn, inputs: simulator.inputs, records: simulator.records };
}

describe('late input', () => {
  test('of code that has succeeded is waited for cheaply and in silence, and read whole', async () => {
    const run = await lateRun([FILE], { succeededBefore: true, sweepMinutes: 0 });
    expect(await run.callsIn(30 * MINUTE)).toEqual(Array(10).fill('fs/directories/:id'));
    for (const content of ['a', 'ab', 'abc']) {
      await run.advance(2 * MINUTE);
      run.inputs.put({ [FILE]: content });
    }
    const lastChange = run.clock.now();
    await run.succeeds(HOUR);
    expect(run.repairs(run.runId).map(({ acceptedAt }) => Math.round((acceptedAt - lastChange) / 10_000))).toEqual([
      18,
    ]);
    expect(run.inputs.reads).toEqual([{ name: FILE, size: 3 }]);
    expect(run.told()).toEqual([]);
  });

  test('is told after an hour, and so is the end of its hold', async () => {
    const run = await lateRun([FILE], { succeededBefore: true });
    await run.advance(58 * MINUTE);
    expect(run.told()).toEqual([]);
    await run.advance(2 * MINUTE);
    expect(run.told()).toEqual(['held: input-missing']);
    // It is moved into place, and so has an old time.
    run.inputs.put({ [FILE]: 'abc' }, 5 * HOUR);
    const cameAt = run.clock.now();
    await run.succeeds(20 * MINUTE);
    expect(run.repairs(run.runId).map(({ acceptedAt }) => acceptedAt - cameAt >= 3 * MINUTE)).toEqual([true]);
    expect(run.told()).toEqual(['held: input-missing', 'input-arrived']);
    const message = compose({ stackName: 's', workspaces: [] }, run.notices.findLast(isTold));
    expect(message).toMatchObject({
      title: expect.stringContaining('Input arrived'),
      evidence: [expect.stringContaining(FILE), expect.anything()],
    });
  });

  test('of new code is told at once, and a second is watched in turn', async () => {
    const run = await lateRun([FILE, '/dbfs/mnt/rates']);
    expect(run.told()).toEqual(['held: input-missing']);
    run.inputs.put({ [FILE]: 'abc' });
    await run.advance(30 * MINUTE);
    expect(run.repairs(run.runId)).toHaveLength(1);
    run.inputs.put({ '/dbfs/mnt/rates/a.csv': 'de' });
    await run.succeeds(20 * MINUTE);
    expect(run.repairs(run.runId)).toHaveLength(2);
    expect(run.told()).toEqual(['held: input-missing', 'input-arrived', 'held: input-missing', 'input-arrived']);
  });

  test('is not read while an upload has stalled, which is told after an hour', async () => {
    const run = await lateRun([IN], { succeededBefore: true });
    run.inputs.put({ [FILE]: 'abc', [`${IN}/more.csv.part`]: 'd' });
    await run.advance(55 * MINUTE);
    expect(run.told()).toEqual([]);
    await run.advance(20 * MINUTE);
    expect([run.told(), run.sent(run.runId)]).toEqual([['held: input-arriving'], []]);
    expect(reasonOf(run.notices.at(-1).outcome, 'input-arriving').message).toContain('more.csv.part');
    run.inputs.put({ [`${IN}/more.csv`]: 'de' });
    await run.succeeds(30 * MINUTE);
    expect(run.told()).toEqual(['held: input-arriving', 'input-arrived']);
  });

  test.each([
    ['a repair', etl()],
    ['a new run', chain(['load'])],
  ])('that is missing again after %s is not chased', async (_, job) => {
    const run = await lateRun([FILE], { job, settings: { maxRepairs: 9, singleTask: 'run-now' } });
    run.simulator.behave({ load: { error: `[PATH_NOT_FOUND] Path does not exist: ${FILE}.` } }, run.jobId);
    for (const content of ['a', 'b', 'c']) {
      run.inputs.put({ [FILE]: content });
      await run.advance(15 * MINUTE);
    }
    expect(run.records.runs(run.jobId).flatMap(({ rounds }) => rounds)).toHaveLength(2);
    expect(run.told().at(-1)).toBe('held: permanent-failure');
    expect(codes(run.notices.at(-1).outcome)).toContain('input-not-late');
  });

  test('keeps a watch waiting, through the hour and the hold', async () => {
    const run = await lateRun([FILE], { succeededBefore: true });
    const watch = () => run.operations.watch(run.ref(run.runId), { timeoutSeconds: 86_400 });
    const states = [await watch()];
    await run.advance(HOUR);
    states.push(await watch());
    run.inputs.put({ [FILE]: 'abc' });
    await run.advance(20 * MINUTE);
    states.push(await watch());
    expect(states.map(({ outcome, message }) => outcome ?? message.replace(/.*\. The/, 'The'))).toEqual([
      `The repair waits for ${FILE}.`,
      'The run is held until its input arrives.',
      'succeeded',
    ]);
  });

  test('that comes after midnight meets the other checks', async () => {
    const run = await lateRun([FILE], { succeededBefore: true, startAt: Date.UTC(2026, 10, 3, 23, 15) });
    await run.advance(Date.UTC(2026, 10, 4) - run.clock.now());
    run.inputs.put({ [FILE]: 'abc' });
    const outcome = await run.outcome(run.runId);
    expect(verdictLine(outcome)).toBe('held: day-turned');
    expect(codes(outcome)).toContain('input-arrived');
    expect(run.sent(run.runId)).toEqual([]);
  });

  test('does not keep another hold from a person, whose approval then waits for it', async () => {
    const run = await lateRun([FILE], { succeededBefore: true, settings: { mode: 'ask' } });
    expect(run.told()).toEqual(['held: mode-ask input-missing']);
    await run.operations.approve({ workspace: WORKSPACE, runId: run.runId }, {});
    await run.advance(10 * MINUTE);
    expect(run.sent(run.runId)).toEqual([]);
    run.inputs.put({ [FILE]: 'abc' });
    await run.succeeds(15 * MINUTE);
  });
});

describe('a late table', () => {
  test('costs one call a look, and no warehouse, until it is there', async () => {
    const run = await lateRun([TABLE], { succeededBefore: true, sweepMinutes: 0 });
    expect(await run.callsIn(30 * MINUTE)).toEqual(Array(10).fill('unity-catalog/tables/:id/exists'));
  });

  test.each([
    ['a table', TABLE, undefined, undefined],
    ['one that is replaced by nothing', TABLE, undefined, { mode: 'other', operation: 'CREATE OR REPLACE TABLE' }],
    ['one that is overwritten with no rows', TABLE, undefined, { mode: 'overwrite' }],
    ['a materialized view', TABLE, { type: 'MATERIALIZED_VIEW', format: null }, undefined],
    ['a Parquet table', TABLE, { type: 'EXTERNAL', format: 'PARQUET' }, undefined],
    ['a Hive table', HIVE, undefined, undefined],
    ['a Hive table of Parquet', HIVE, { type: 'EXTERNAL', format: 'PARQUET' }, undefined],
  ])('is not read between its creation and the end of its filling: %s', async (_, table, kind, write) => {
    const run = await lateRun([table], { succeededBefore: true });
    run.inputs.createTable(table, kind);
    if (write) run.simulator.write({ table, ...write });
    await run.advance(15 * MINUTE);
    for (let batch = 0; batch < 6; batch++) {
      run.simulator.write({ table, rows: ROWS });
      await run.advance(2 * MINUTE);
    }
    await run.succeeds(30 * MINUTE);
    expect([run.inputs.reads, run.told()]).toEqual([[{ name: table, size: 12 }], []]);
  });

  test('that is older than the attempt, and gets its name before its rows, is not read until it is filled', async () => {
    const run = await lateRun([TABLE], { succeededBefore: true });
    run.simulator.addTable(TABLE);
    await run.advance(20 * MINUTE);
    run.simulator.write({ table: TABLE, rows: ROWS });
    await run.succeeds(40 * MINUTE);
    expect([run.inputs.reads, run.told()]).toEqual([[{ name: TABLE, size: 2 }], []]);
  });

  test('that stays empty is not decided again at each look', async () => {
    const run = await lateRun([TABLE], { succeededBefore: true, sweepMinutes: 0, timing: { warehouseStartMs: 0 } });
    run.inputs.createTable(TABLE);
    await run.advance(6 * MINUTE);
    const look = ['unity-catalog/tables/:id', 'sql/statements'];
    const calls = await run.callsIn(45 * MINUTE);
    expect(calls).toEqual([...look, ...look, ...look, ...look]);
  });

  test.each([
    ['there is no warehouse', false, 'no SQL warehouse'],
    ['the warehouse refuses', true, 'does not have SELECT'],
  ])('is held until the catalog counts its rows, if %s', async (_, warehouse, why) => {
    const run = await lateRun([TABLE], { succeededBefore: true, warehouse });
    run.simulator.warehouse.fails = () => 'User does not have SELECT on the table.';
    run.inputs.createTable(TABLE);
    run.inputs.analyze(TABLE);
    await run.advance(55 * MINUTE);
    expect(run.told()).toEqual([]);
    await run.advance(10 * MINUTE);
    expect([run.told(), run.sent(run.runId)]).toEqual([['held: input-arriving'], []]);
    expect(reasonOf(run.notices.at(-1).outcome, 'input-arriving').message).toContain(why);
    run.simulator.write({ table: TABLE, rows: ROWS });
    run.inputs.analyze(TABLE);
    await run.succeeds(90 * MINUTE);
    expect([run.inputs.reads, run.told().at(-1)]).toEqual([[{ name: TABLE, size: 2 }], 'input-arrived']);
  });

  test('that nothing can check is read once a person approves', async () => {
    const run = await lateRun([TABLE], { warehouse: false });
    run.inputs.createTable(TABLE);
    run.simulator.write({ table: TABLE, rows: ROWS });
    await run.advance(20 * MINUTE);
    expect(run.told()).toEqual(['held: input-missing', 'held: input-arriving']);
    await run.operations.approve(run.ref(run.runId), {});
    await run.succeeds(30 * MINUTE);
    expect(run.inputs.reads).toEqual([{ name: TABLE, size: 2 }]);
  });

  test('that is empty is not read because the job has changed', async () => {
    const run = await lateRun([TABLE], { settings: { onJobChange: 'repair' } });
    run.inputs.createTable(TABLE);
    await run.advance(15 * MINUTE);
    run.simulator.code.editNotebook('/Workspace/jobs/load');
    await run.advance(30 * MINUTE);
    expect(run.sent(run.runId)).toEqual([]);
  });
});

describe('the other inputs of a rerun', () => {
  const RATES = 'prod.raw.rates';
  const reads = (name) =>
    name.startsWith('/') ? `spark.read.csv("${name}").count()` : `spark.table("${name}").count()`;
  const withCode = (load, report = 'pass', more?) => ({
    succeededBefore: true,
    before(simulator) {
      simulator.addCode({ '/Workspace/jobs/load': notebook(load), '/Workspace/jobs/report': notebook(report) });
      more?.(simulator);
    },
  });
  const deliver = ({ inputs, simulator }, name, part = 0) => {
    if (name.startsWith('/')) return inputs.put({ [`${name}/${part}.csv`]: 'ab' });
    if (part === 0) inputs.createTable(name);
    simulator.write({ table: name, rows: ROWS });
  };

  test.each([
    ['a table of the same task', TABLE, RATES, 'load', 0],
    ['a folder of the same task', IN, `${IN}2`, 'load', 0],
    ['a table of a blocked task', TABLE, RATES, 'report', 0],
    ['a table that is still missing', TABLE, RATES, 'load', 10],
    ['a folder that is still missing', IN, `${IN}2`, 'report', 5],
  ])('are not read in mid-delivery: %s', async (_, first, second, task, minutesLater) => {
    const isOwn = task === 'load';
    const code = isOwn ? withCode(`${reads(first)}\n${reads(second)}`) : withCode(reads(first), reads(second));
    const run = await lateRun(isOwn ? [first, second] : [first], code);
    if (!isOwn)
      run.simulator.behave({ load: run.inputs.reader([first]), report: run.inputs.reader([second]) }, run.jobId);
    deliver(run, first);
    await run.advance(minutesLater * MINUTE);
    for (let part = 0; part < 10; part++) {
      deliver(run, second, part);
      await run.advance(2 * MINUTE);
    }
    await run.succeeds(30 * MINUTE);
    expect([run.inputs.reads.map(({ size }) => size), run.told()]).toEqual([[2, 20], []]);
  });

  test('are not waited for if they were there before, are optional, or may be hidden', async () => {
    const busy = [RATES, `${IN}2`];
    const optional = `try:\n    ${reads(`${IN}3`)}\nexcept Exception:\n    pass`;
    const code = [...[TABLE, ...busy, 'prod.hr.pay'].map(reads), optional].join('\n');
    const before = (simulator) => busy.forEach((name) => deliver({ simulator, inputs: simulator.inputs }, name));
    const run = await lateRun([TABLE], withCode(code, 'pass', before));
    deliver(run, TABLE);
    for (let part = 1; part < 8; part++) {
      for (const name of busy) deliver(run, name, part);
      await run.advance(2 * MINUTE);
    }
    expect([run.repairs(run.runId).length, run.told()]).toEqual([1, []]);
  });

  test("do not excuse another task's bug", async () => {
    const { workspace, play } = startPlanner();
    withCode(reads(IN), reads(`${IN}2`)).before(workspace);
    const report = { error: "NameError: name 'x' is not defined" };
    const run = play({ load: workspace.inputs.reader([IN]), report }, graph({ load: [], report: [] }));
    for (const name of [IN, `${IN}2`]) deliver({ inputs: workspace.inputs, simulator: workspace }, name);
    workspace.skip(5 * MINUTE);
    expect(await run.verdictLine()).toBe('hold: permanent-failure');
  });
});

describe('input that only compute can name', () => {
  const LAKE = { locations: ['s3://lake/'] };

  test.each(['s3://lake/in', 'abfss://raw@lake.dfs.core.windows.net/in', 'gs://lake/in'])(
    'is watched through the external volume over %s',
    async (location) => {
      const volumes = { 'prod.raw.other': location.slice(0, -1), 'prod.raw.in': location };
      const run = await lateRun([`${location}/day=2`], { succeededBefore: true, volumes });
      await run.advance(40 * MINUTE);
      expect(run.sent(run.runId)).toEqual([]);
      run.inputs.put({ [`${IN}/day=2/a.csv`]: 'abc' });
      await run.succeeds(10 * MINUTE);
      expect([run.inputs.reads, run.told()]).toEqual([[{ name: `${location}/day=2`, size: 3 }], []]);
    },
  );

  test.each([
    ['s3://lake/in/a.csv', 's3://lake/in/a.csv'],
    ["s3://lake/o'neil ${x}\\", "s3://lake/o'neil ${x}\\/day=2/a.csv"],
  ])('is watched through the warehouse at %s', async (name, file) => {
    const run = await lateRun([name], { succeededBefore: true, ...LAKE });
    await run.advance(15 * MINUTE);
    for (const content of ['a', 'ab', 'abc', 'abcd']) {
      run.inputs.put({ [file]: content });
      await run.advance(2 * MINUTE);
    }
    await run.succeeds(20 * MINUTE);
    expect([run.inputs.reads, run.told()]).toEqual([[{ name, size: 4 }], []]);
  });

  test('is not read while Spark has a write to it open', async () => {
    const run = await lateRun(['s3://lake/in'], LAKE);
    run.inputs.put({ 's3://lake/in/a.csv': 'abc', 's3://lake/in/_started_7': '' });
    await run.advance(70 * MINUTE);
    expect(reasonOf(run.notices.at(-1).outcome, 'input-arriving').message).toContain('s3://lake/in/_started_7');
    run.inputs.put({ 's3://lake/in/_committed_7': '{}' });
    await run.succeeds(2 * HOUR);
  });

  test.each([HIVE, 's3://lake/in'])('wakes the warehouse ever more seldom for %s', async (name) => {
    const run = await lateRun([name], { succeededBefore: true, ...LAKE });
    await run.advance(11 * HOUR);
    const { records } = run.simulator.warehouse;
    const minutes = records.map(({ at }) => Math.round((at - records[0].at) / MINUTE / 5) * 5);
    expect(minutes.slice(0, 6)).toEqual([0, 5, 10, 20, 40, 60]);
    expect([minutes.length, run.told()]).toEqual([9, ['held: input-missing']]);
  });

  test('outlasts a warehouse that is slow to start', async () => {
    const timing = { warehouseStartMs: 4 * MINUTE, warehouseIdleMs: MINUTE };
    const run = await lateRun([HIVE], { succeededBefore: true, timing });
    await run.advance(12 * MINUTE);
    run.inputs.createTable(HIVE);
    run.simulator.write({ table: HIVE, rows: ROWS });
    await run.succeeds(40 * MINUTE);
    expect(run.records.requests.some(({ endpoint }) => endpoint === 'sql/statements/:id')).toBe(true);
    expect([run.inputs.reads, run.told()]).toEqual([[{ name: HIVE, size: 2 }], []]);
  });

  test.each([
    ['s3://pond/a.csv', LAKE, 'READ FILES on an external location'],
    ['s3://lake/a.csv', { ...LAKE, warehouse: false }, 'no SQL warehouse is configured'],
    [HIVE, { warehouse: false }, 'takes a SQL warehouse (warehouseId) and SELECT'],
  ])('goes to a person at once for %s, who is told what a look takes', async (name, options, why) => {
    const run = await lateRun([name], { succeededBefore: true, ...options });
    const outcome = await run.outcome(run.runId);
    expect([run.sent(run.runId), run.told()]).toEqual([[], ['held: permanent-failure']]);
    expect(reasonOf(outcome, 'input-unknown').message).toContain(why);
    expect(run.simulator.warehouse.records).toEqual([]);
  });
});
