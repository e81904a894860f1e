import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../shared/util/clock.ts';
import { graph } from '../../simulator/index.ts';
import { BUG, CONFLICT, FLAKY } from '../support/fixtures/errors.ts';
import { DATED } from '../support/fixtures/jobs.ts';
import { WRITES_ORDERS } from '../support/fixtures/policies.ts';
import { APPEND, ORDERS } from '../support/fixtures/tables.ts';
import { followedRun } from '../support/followed-run.ts';
import { startPlanner } from '../support/planner.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

const SQL = { sql_task: { warehouse_id: 'w', file: { path: '/Workspace/load.sql' } } };
const DBT = { dbt_task: { commands: ['dbt run'] }, job_cluster_key: 'main' };
const PIPELINE = { pipeline_task: { pipeline_id: '6f1c2a90-4b7e-4d35-9a18-02c5e7d4b311' } };
const SHARED = { existing_cluster_id: '1103-shared', job_cluster_key: undefined };
const STATEMENT = { ...APPEND, through: 'warehouse' };
const policy = { tasks: WRITES_ORDERS };

const jobWith = (load) => graph({ extract: [], load: { after: ['extract'], ...load } }, DATED);
const late = (write, lateMs, failure = CONFLICT) => ({
  load: [{ ...failure, writes: [{ ...write, lateMs }] }, { writes: [write] }],
});
const listings = ({ requests }) => requests.filter(({ endpoint }) => endpoint === 'sql/history/queries');
const blind = (simulator) => (simulator.queryHistory.visible = false);
const forbidden = (simulator) =>
  simulator.faults.add(({ endpoint }) => (endpoint === 'sql/history/queries' ? { status: 403 } : undefined));
const noPipelines = (simulator) =>
  simulator.faults.add(({ endpoint }) => (endpoint.startsWith('pipelines/') ? { status: 403 } : undefined));
const secondsToRepair = ({ records, runId }) => (records.repairs[0].at - records.run(runId).rounds[0].endedAt) / SECOND;

test.each([
  ['a SQL task', SQL, late(STATEMENT, HOUR), 'partial-write'],
  ['dbt', DBT, late(STATEMENT, HOUR), 'possible-write'],
  ['dbt, unseen in Query History', DBT, late(STATEMENT, 4 * MINUTE), 'possible-write', blind],
  ['a SQL task, with Query History forbidden', SQL, late(STATEMENT, 4 * MINUTE), 'possible-write', forbidden],
  ['a pipeline', PIPELINE, late(APPEND, HOUR), 'partial-write'],
  ['a pipeline that may not be read', PIPELINE, late(APPEND, 4 * MINUTE), 'partial-write', noPipelines],
  ['an all-purpose cluster', SHARED, late(APPEND, 4 * MINUTE), 'partial-write'],
  ['a lost connection', {}, late(APPEND, 45 * SECOND, FLAKY), 'partial-write'],
  ['a time-out', {}, late(APPEND, 45 * SECOND, { timesOut: true }), 'partial-write'],
  ['a lost driver', {}, late(APPEND, 45 * SECOND, { code: 'DRIVER_ERROR' }), 'partial-write'],
])('rows that land after the failure of %s are not written again', async (_, load, behaviours, code, before) => {
  const { first, table, records } = await followedRun({ job: jobWith(load), behaviours, policy, before });
  expect(verdictLine(first)).toContain(code);
  expect(table()).toEqual({ rows: 5, duplicates: 0 });
  expect(records.repairs).toEqual([]);
});

describe('the wait', () => {
  const nothingLands = (...writes) => ({ load: [{ ...CONFLICT, writes }, { writes: [APPEND] }] });
  const elsewhere = { ...STATEMENT, table: 'prod.other.log' };
  const run = (load, behaviours, settings) =>
    followedRun({ job: jobWith(load), behaviours, policy: { ...policy, backoffSeconds: 0, ...settings } });

  test.each([
    ['none for an error of its own on a job cluster', {}, nothingLands(), 0],
    ['short once its statements are seen to have ended', SQL, nothingLands(elsewhere), 15],
    ["short once a pipeline's update is seen to have ended", PIPELINE, nothingLands(), 15],
    ['settleSeconds when nothing is seen', SQL, nothingLands(), 300],
    ['none for an idempotent task', SQL, nothingLands(), 0, { tasks: { load: { idempotent: true } } }],
    ['none for a task that never ran', SQL, { load: [{ computeFails: true }, { writes: [APPEND] }] }, 0],
  ])('is %s', async (_, load, behaviours, seconds, settings) => {
    const played = await run(load, behaviours, settings);
    expect(secondsToRepair(played)).toBeGreaterThanOrEqual(seconds);
    expect(secondsToRepair(played)).toBeLessThan(seconds + 10);
    expect(played.first.kind).toBe('succeeded');
    expect(played.table().rows).toBe(5);
    if (load !== SQL && load !== PIPELINE) expect(listings(played.records)).toEqual([]);
  });

  test('keeps an idempotent task from running beside its own statement', async () => {
    const behaviours = late({ ...STATEMENT, mode: 'overwrite' }, HOUR);
    const played = await run(SQL, behaviours, { tasks: { load: { idempotent: true } } });
    expect(secondsToRepair(played)).toBeGreaterThanOrEqual(3600);
    expect(played.table().rows).toBe(3);
  });

  test('outlasts an approval of something else', async () => {
    const { first, approve, records } = await run(SQL, late(STATEMENT, HOUR, BUG));
    expect(verdictLine(first)).toBe('held: permanent-failure settling');
    expect(await approve()).toBe('held: partial-write');
    expect(records.rows(ORDERS)).toHaveLength(5);
    expect(records.repairs).toEqual([]);
  });

  test('becomes a hold that names the statement and offers no rollback', async () => {
    const behaviours = { load: { ...CONFLICT, writes: [APPEND, { ...STATEMENT, lateMs: 9 * HOUR }] } };
    const { first, table } = await run(SQL, behaviours, { waitHours: 1 });
    expect(reasonOf(first, 'settling')).toMatchObject({
      effect: 'hold',
      message: expect.stringContaining('still running'),
    });
    expect(reasonOf(first, 'partial-write').rollback).toBeUndefined();
    expect(table().rows).toBe(5);
  });
});

test('a history that was asked for before a statement showed is not reused after it', async () => {
  function before(simulator) {
    blind(simulator);
    simulator.onRunEnd(() => simulator.after(5 * SECOND, () => (simulator.queryHistory.visible = true)));
  }
  const { first, table, records } = await followedRun({
    job: jobWith(SQL),
    behaviours: late(STATEMENT, 3 * MINUTE),
    policy: { ...policy, settleSeconds: 0 },
    timing: { statementMs: 25 * SECOND },
    before,
  });
  expect(records.statements[0].at).toBeLessThan(records.commits(ORDERS).at(-1).at - 2 * MINUTE);
  expect(verdictLine(first)).toBe('held: partial-write');
  expect(table()).toEqual({ rows: 5, duplicates: 0 });
});

test('`plan` reads no history while a statement runs', async () => {
  const { workspace, planOf, records } = startPlanner();
  const runId = workspace.start(workspace.addJob(jobWith(SQL), late(STATEMENT, 10 * MINUTE)));
  workspace.skip(10 * MINUTE);
  expect(verdictLine(await planOf(runId, policy))).toBe('wait: settling');
  expect(records.statements).toEqual([]);
  workspace.skip();
  expect(verdictLine(await planOf(runId, policy, {}, MINUTE))).toBe('hold: partial-write');
  expect(records.rows(ORDERS)).toHaveLength(3);
});
