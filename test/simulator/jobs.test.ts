import { expect, test } from 'vitest';
import { chain, graph } from '../../simulator/index.ts';
import { FAILS } from '../support/fixtures/errors.ts';
import { startSimulator } from '../support/simulator.ts';

test('a created job gains defaults, and an update merges tasks but replaces hooks', async () => {
  const { post, get } = await startSimulator();
  const webhook_notifications = { on_success: [{ id: 'a' }] };
  const { job_id } = await post(
    'jobs/create',
    graph({ a: [], b: { max_retries: 2 }, c: [] }, { webhook_notifications }),
  );
  const new_settings = { tasks: [{ task_key: 'b' }], webhook_notifications: { on_failure: [{ id: 'b' }] } };
  await post('jobs/update', { job_id, new_settings, fields_to_remove: ['tasks/c'] });

  const { settings } = await get('jobs/get', { job_id });
  expect(settings.webhook_notifications).toEqual(new_settings.webhook_notifications);
  expect(settings.tasks).toHaveLength(2);
  expect(settings.tasks[1]).toEqual({
    task_key: 'b',
    run_if: 'ALL_SUCCESS',
    timeout_seconds: 0,
    email_notifications: {},
  });
  expect((await get('jobs/list', { name: 'NIGHTLY' })).jobs).toMatchObject([{ job_id }]);

  await post('jobs/reset', { job_id, new_settings: { name: 'other' } });
  expect((await get('jobs/get', { job_id })).settings.tasks).toBeUndefined();
  await post('jobs/delete', { job_id });
  expect(await get('jobs/get', { job_id })).toMatchObject({ http: 400, message: `Job ${job_id} does not exist.` });
});

test.each([
  [graph({ a: ['b'], b: ['a'] }), 'cycle'],
  [graph({ a: ['x'] }), 'unknown task x'],
  [graph({ a: { max_retries: -2 } }), 'tasks.0.max_retries'],
  [graph({ a: { job_cluster_key: 'x' } }), "'x' is not defined"],
  [{ tasks: [{ task_key: 'a' }, { task_key: 'a' }] }, 'more than once'],
])('bad settings are refused (%#)', async (settings, message) => {
  const { post } = await startSimulator();
  expect(await post('jobs/create', settings)).toMatchObject({ http: 400, message: expect.stringContaining(message) });
});

test('the arrays of a 1,000-task job and its repaired run are paged together', async () => {
  const { play, pages, workspace } = await startSimulator();
  const run_id = play(chain(1000), { t951: FAILS });
  workspace.repair(run_id);
  workspace.skip();
  const run = await pages('jobs/runs/get', { run_id, include_history: true });
  expect(new Set(run.flatMap((page) => page.tasks.map((task) => task.run_id))).size).toBe(1050);
  expect(run.map((page) => page.repair_history?.length)).toEqual([2, ...Array(10).fill(undefined)]);
  expect(await pages('jobs/get', { job_id: run[0].job_id })).toHaveLength(10);
  const [{ runs }] = await pages('jobs/runs/list', { expand_tasks: true });
  expect(runs).toMatchObject([{ has_more: true, tasks: { length: 100 } }]);
});

test.each([false, true])('runs are listed by filter, once each (by end time: %s)', async (listsByEndTime) => {
  const { workspace, pages, get, clock } = await startSimulator({ switches: { listsByEndTime } });
  const jobIds = [0, 1].map(() => workspace.addJob(chain(1, { max_concurrent_runs: 100 })));
  const began = clock.now();
  const ids = Array.from({ length: 60 }, (_, n) => {
    const id = workspace.start(jobIds[n % 2]);
    workspace.skip(2000);
    return Number(id);
  });
  const list = async (query) =>
    (await pages('jobs/runs/list', { limit: 7, ...query }))
      .flatMap((page) => page.runs ?? [])
      .map((run) => run.run_id)
      .reverse();

  expect(await list({})).toEqual(ids);
  expect(await list({ completed_only: true })).toEqual(ids.slice(0, 26));
  expect(await list({ active_only: true })).toEqual(ids.slice(26));
  expect(await list({ job_id: jobIds[1] })).toEqual(ids.filter((_, n) => n % 2));
  expect(await list({ start_time_from: began + 20_000, start_time_to: began + 60_000 })).toEqual(ids.slice(10, 31));
  expect(await list({ run_type: 'SUBMIT_RUN' })).toEqual([]);
  expect((await get('jobs/runs/list', { limit: 0 })).runs).toHaveLength(25);
  for (const query of [{ limit: 26 }, { page_token: '1' }, { active_only: true, completed_only: true }]) {
    expect((await get('jobs/runs/list', query)).http).toBe(400);
  }
});

test('a bundle version shows on the run, and an edit on the notebook', async () => {
  const { workspace, play, getRun, get, clock } = await startSimulator({ switches: { runShowsBundleVersion: true } });
  const run = await getRun(play(chain(1, { deployment: { kind: 'BUNDLE', deployment_id: 'd', version_id: '7' } })));
  expect(run).toMatchObject({ deployment_id: 'd', version_id: '7' });
  expect((await get('workspace/get-status', { path: '/jobs/t1' })).modified_at).toBeLessThan(run.start_time);
  workspace.code.editNotebook('/a');
  expect((await get('workspace/get-status', { path: '/a' })).modified_at).toBe(clock.now());
});

test('a seed gives the same workspace, and a run can be played in the past', async () => {
  const firstRun = async (seed) => {
    const { workspace } = await startSimulator({ seed });
    const runId = workspace.ago(3_600_000, () => workspace.start(workspace.addJob(chain(3), { t2: FAILS })));
    const { url: _url, ...run } = workspace.records.run(runId);
    return run;
  };
  expect((await firstRun(1)).result).toBe('FAILED');
  expect(await firstRun(1)).toEqual(await firstRun(1));
  expect((await firstRun(2)).id).not.toBe((await firstRun(1)).id);
});
