import { expect, test } from 'vitest';
import { graph } from '../../simulator/index.ts';
import { CONFLICT } from '../support/fixtures/errors.ts';
import { DATED } from '../support/fixtures/jobs.ts';
import { APPEND, ORDERS, YESTERDAY } from '../support/fixtures/tables.ts';
import { followedRun } from '../support/followed-run.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

const cleanFailure = { load: [CONFLICT, { writes: [APPEND] }] };
const checking = (check) => ({ tasks: { load: { writes: [{ table: ORDERS, ...check }] } } });

test('a repair that was approved over an append ends as duplicates, with their number', async () => {
  const { approve, outcome, table } = await followedRun();
  expect(await approve()).toBe('duplicates: duplicates');
  expect((await outcome()).reasons[0].message).toContain('3 surplus rows over 3 keys');
  expect(table().duplicates).toBe(3);
});

test.each([
  [{ unique: ['id'], window: 'day = :day' }, 'succeeded: succeeded'],
  [{ unique: ['id'] }, 'duplicates: duplicates'],
  [{ unique: ['no_such_column'] }, 'unverified: unverified'],
  [{ unique: ['id'], window: 'day = :no_such_parameter' }, 'unverified: unverified'],
])('with duplicates on another day, the check %j gives %s', async (check, expected) => {
  const before = (simulator) => simulator.write({ table: ORDERS, rows: YESTERDAY });
  const { first, records } = await followedRun({ behaviours: cleanFailure, policy: checking(check), before });
  expect(verdictLine(first)).toBe(expected);
  expect(records.repairs).toHaveLength(1);
});

test('a check with no warehouse to run on is not plain success', async () => {
  const policy = { tasks: { load: { idempotent: true, writes: [{ table: ORDERS, unique: ['id'] }] } } };
  const { first } = await followedRun({ behaviours: cleanFailure, policy, warehouse: false });
  expect(first.kind).toBe('unverified');
});

test('native retries that appended twice are reported although the run succeeded', async () => {
  const job = graph({ load: { max_retries: 1 }, report: ['load'] }, DATED);
  const { first, table, records } = await followedRun({ job, policy: checking({}), named: true });
  expect(reasonOf(first, 'duplicates').message).toContain('more than once');
  expect(table().duplicates).toBe(3);
  expect(records.repairs).toHaveLength(0);
});

/** Does `act` once the decision has been made, just as the repair request arrives. */
const asTheRepairArrives = (act) => (simulator, runId) =>
  simulator.faults.add(({ endpoint }) => {
    if (endpoint === 'jobs/runs/repair') act(simulator, simulator.records.run(runId).jobId);
  });

test('an edit that slips in between the decision and the request is reported afterwards', async () => {
  const before = asTheRepairArrives((simulator, jobId) =>
    simulator.editJob(jobId, ({ tasks }) => void (tasks[1].notebook_task.notebook_path = '/Workspace/load_v2')),
  );
  const { first } = await followedRun({ behaviours: cleanFailure, before });
  expect(verdictLine(first)).toBe('unverified: job-changed');
  expect(reasonOf(first, 'job-changed').message).toContain('load_v2');
});

test('a repair that ran a later commit of its branch says which', async () => {
  const git_source = { git_url: 'https://git.example.com/etl', git_provider: 'gitHub', git_branch: 'main' };
  const load = {
    after: ['extract'],
    job_cluster_key: 'main',
    notebook_task: { notebook_path: 'etl/load', source: 'GIT' },
  };
  let pushed;
  const before = asTheRepairArrives((simulator) => (pushed = simulator.code.pushCommit('main')));
  const job = graph({ extract: [], load }, { ...DATED, git_source });
  const { first } = await followedRun({ job, behaviours: cleanFailure, before });
  expect(first.kind).toBe('succeeded');
  expect(reasonOf(first, 'git-branch').message).toContain(`-> ${pushed}`);
});

test('duplicates that a hold told of are still told of once it is rejected', async () => {
  const job = graph({ load: { max_retries: 1 }, report: ['load'] }, DATED);
  const behaviours = { load: [{ ...CONFLICT, writes: [APPEND] }, { writes: [APPEND] }], report: CONFLICT };
  const { first, operations, ref } = await followedRun({ job, behaviours });
  expect(first.kind).toBe('held');
  const { outcome } = await operations.reject(ref, {});
  expect(outcome.reasons.map(({ code }) => code)).toEqual(['rejected', 'duplicates']);
  expect((await operations.status(ref.workspace)).unrepaired).toMatchObject([{ runId: ref.runId, code: 'duplicates' }]);
});
