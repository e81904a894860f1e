import { expect, test } from 'vitest';
import { chain, graph } from '../../simulator/index.ts';
import { FAILS, FAILS_ONCE } from '../support/fixtures/errors.ts';
import { startSimulator, states } from '../support/simulator.ts';

const withCleanup = graph({ a: [], b: ['a'], c: ['b'], tidy: { after: ['b'], run_if: 'ALL_DONE' } });

test('repairs chain by id, rerun only what failed, and are all recorded', async () => {
  const { play, repair, getRun, workspace } = await startSimulator();
  const runId = play(chain(3), { t2: [FAILS, FAILS, {}] });
  const first = await repair(runId);
  expect((await repair(runId, { latest_repair_id: first.repair_id })).message).toContain('in progress');
  workspace.skip();
  expect((await repair(runId)).message).toContain('latest repair ID needs to be provided');
  const second = await repair(runId, { latest_repair_id: first.repair_id });
  workspace.skip();

  const run = await getRun(runId);
  expect(
    run.repair_history.map(({ type, id, state, task_run_ids }) => ({
      type,
      id,
      result: state.result_state,
      tasks: task_run_ids.length,
    })),
  ).toEqual([
    { type: 'ORIGINAL', id: undefined, result: 'FAILED', tasks: 3 },
    { type: 'REPAIR', id: first.repair_id, result: 'FAILED', tasks: 2 },
    { type: 'REPAIR', id: second.repair_id, result: 'SUCCESS', tasks: 2 },
  ]);
  expect(run.job_clusters.map((cluster) => cluster.job_cluster_key)).toEqual(['main', 'main_v1', 'main_v2']);
  expect(workspace.records.attemptCounts(runId)).toEqual({ t1: 1, t2: 3, t3: 1 });
  expect(workspace.records.repairs).toMatchObject([
    { by: 'tuckpoint', accepted: true, follows: 0, reran: ['t2', 't3'] },
    { accepted: false, refusal: expect.stringContaining('in progress') },
    { accepted: false, body: { run_id: runId } },
    { accepted: true, follows: 1, repairId: String(second.repair_id) },
  ]);
});

test.each([
  [{}, ['b', 'c']],
  [{ rerun_dependent_tasks: true }, ['b', 'c', 'tidy']],
  [{ rerun_all_failed_tasks: undefined, rerun_tasks: ['a'] }, ['a']],
])('%j reruns %j', async (body, keys) => {
  const { play, repair, getRun, workspace } = await startSimulator();
  const runId = play(withCleanup, { b: FAILS_ONCE });
  await repair(runId, body);
  workspace.skip();
  expect((await getRun(runId)).tasks.slice(4).map((task) => task.task_key)).toEqual(keys);
});

test.each([
  [{ rerun_tasks: ['b'] }, 'Only one of'],
  [{ rerun_all_failed_tasks: false, rerun_tasks: ['b', 'b'] }, 'duplicate task keys'],
  [{ rerun_all_failed_tasks: false, rerun_tasks: ['x'] }, 'Task x does not exist'],
  [{ job_parameters: { a: '1' }, notebook_params: { a: '1' } }, 'cannot be combined'],
  [{ run_id: 5 }, 'Run 5 does not exist'],
])('%j is refused', async (body, message) => {
  const { play, repair } = await startSimulator();
  expect(await repair(play(withCleanup, { b: FAILS }), body)).toMatchObject({
    http: 400,
    message: expect.stringContaining(message),
  });
});

test('a run that succeeded can be repaired, and naming a disabled task forces it', async () => {
  const { play, post, getRun, workspace } = await startSimulator();
  const run_id = play(graph({ a: [], off: { disabled: true } }));
  await post('jobs/runs/repair', { run_id, rerun_tasks: ['off'] });
  workspace.skip();
  expect(states(await getRun(run_id))).toBe('a:SUCCESS off:DISABLED off:SUCCESS');
});

test("a repair uses today's settings and commit, and none of the run's parameters", async () => {
  const { workspace, repair, getRun } = await startSimulator();
  const seen = [];
  const git_source = { git_url: 'https://git.invalid/etl', git_branch: 'main' };
  const jobId = workspace.addJob(chain(2, { parameters: [{ name: 'day', default: 'today' }], git_source }), {
    '/Workspace/jobs/t2': ({ parameters }) => (seen.push(parameters.day), FAILS),
    '/fixed': ({ parameters }) => void seen.push(parameters.day),
  });
  const before = workspace.code.pushCommit();
  const runId = workspace.start(jobId, { job_parameters: { day: 'monday' } });
  workspace.skip();
  const after = workspace.code.pushCommit();
  workspace.editJob(jobId, ({ tasks }) => (tasks[1].notebook_task.notebook_path = '/fixed'));
  await repair(runId);
  workspace.skip();

  const run = await getRun(runId);
  expect(seen).toEqual(['monday', 'today']);
  expect(run.tasks.map((task) => task.git_source.git_snapshot.used_commit)).toEqual([before, before, after]);
  expect(run).toMatchObject({ state: { result_state: 'SUCCESS' }, job_parameters: [{ value: 'monday' }] });
});

test.each([
  [false, ['TERMINATED', 2]],
  [true, ['PENDING', 1]],
])('an accepted repair shows late, and in two steps (state first: %s)', async (stateChangesBeforeHistory, halfWay) => {
  const { play, repair, getRun, workspace } = await startSimulator({ switches: { stateChangesBeforeHistory } });
  const runId = play(chain(2), { t2: FAILS });
  await repair(runId);
  const seen = [];
  for (let look = 0; look < 3; look++, workspace.skip(2500)) {
    const run = await getRun(runId);
    seen.push([run.status.state, run.repair_history.length]);
  }
  expect(seen).toEqual([['TERMINATED', 1], halfWay, ['RUNNING', 2]]);
});
