import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { CredentialsRefused } from '../../shared/util/errors.ts';
import { chain, graph } from '../../simulator/index.ts';
import { BUG, CONFLICT, failing } from '../support/fixtures/errors.ts';
import { startManagedWorld } from '../support/managed-world.ts';
import { startPlanner } from '../support/planner.ts';
import { codes, reasonOf, verdictLine } from '../support/reasons.ts';

const json = (status, error_code, message) => ({ status, body: JSON.stringify({ error_code, message }) });
const page = (status) => ({ status, body: '<html><title>Not available</title></html>' });
const DENIED = json(403, 'PERMISSION_DENIED', 'No.');
const ODD = json(400, 'INVALID_PARAMETER_VALUE', 'The metastore does not exist.');
const ALWAYS = { times: Infinity };
const TAGGED = { tags: { tuckpoint: 'auto', 'tuckpoint-idempotent': 'true' } };

describe('a job that cannot be read', () => {
  test.each([
    ['a 403', 'webhook', DENIED],
    ['an odd 400', 'webhook', ODD],
    ['a 404 page', 'webhook', page(404)],
    ['a redirect', 'sweep', { status: 302, body: '' }],
    ['a 403', 'sweep', DENIED],
  ])('for %s is repaired by its tag once it can be, triggered by %s', async (_, trigger, fault) => {
    const world = await startManagedWorld({
      policy: {},
      ...(trigger === 'sweep' && { webhooks: false, sweepMinutes: 5 }),
    });
    const runId = world.start(failing(1), TAGGED);
    const mend = world.simulator.faults.add({ on: 'jobs/get', ...fault, ...ALWAYS });
    await world.advance(12 * MINUTE);
    mend();
    expect((await world.outcome(runId, 2 * HOUR)).kind).toBe('succeeded');
    expect(world.repairs(runId)).toHaveLength(1);
  });

  test.each(['webhook', 'sweep'])('for good is reported, triggered by %s', async (trigger) => {
    const world = await startManagedWorld({
      policy: { defaults: { waitHours: 1 } },
      ...(trigger === 'sweep' && { webhooks: false, sweepMinutes: 30 }),
    });
    const runId = world.start(failing(1), TAGGED);
    world.simulator.faults.add({ on: 'jobs/get', ...DENIED, ...ALWAYS });
    const { kind, reasons } = await world.outcome(runId, 6 * HOUR);
    expect(kind).toBe('unknown');
    expect(reasons[0].message).toEqual(expect.stringContaining('PERMISSION_DENIED'));
    expect(world.notices).toHaveLength(1);
  });

  test('is not deleted by one answer, even in the words of Databricks', async () => {
    const { play, workspace } = startPlanner();
    const { jobId, verdictLine: verdict } = play();
    workspace.faults.add({ on: 'jobs/get', ...json(400, 'INVALID_PARAMETER_VALUE', `Job ${jobId} does not exist.`) });
    expect(await verdict()).toBe('repair');
  });
});

test('the sweep keeps a run that it may not read for a while', async () => {
  const world = await startManagedWorld({ webhooks: false, sweepMinutes: 5 });
  const runId = world.start([{ ...failing(1)[0], durationMs: 20 * MINUTE }, {}]);
  await world.advance(16 * MINUTE);
  const mend = world.simulator.faults.add({ on: 'jobs/runs/get', ...DENIED, ...ALWAYS });
  await world.advance(30 * MINUTE);
  mend();
  expect((await world.outcome(runId, HOUR)).kind).toBe('succeeded');
});

test('a run that the sweep may never read again is reported', async () => {
  const world = await startManagedWorld({ webhooks: false, sweepMinutes: 60 });
  const runId = world.start({ ...failing(1)[0], durationMs: 90 * MINUTE });
  await world.advance(70 * MINUTE);
  world.simulator.faults.add({ on: 'jobs/runs/get', ...DENIED, ...ALWAYS });
  expect(codes(await world.outcome(runId))).toEqual(['run-unreadable']);
});

test('a watcher in a new process waits out a refused token, but not for ever', async () => {
  const world = await startManagedWorld();
  const runId = world.start({ durationMs: Infinity });
  const { watcher } = await world.operations.watch(world.ref(runId), {});
  // What a client that has never been answered throws.
  world.services.workspaces[0].databricks.jobs.getRun = () => Promise.reject(new CredentialsRefused('Refused.'));
  await world.advance(2 * MINUTE);
  expect((await world.operations.watch(world.ref(runId), watcher)).outcome).toBeUndefined();
  await world.advance(6 * MINUTE);
  await expect(world.operations.watch(world.ref(runId), watcher)).rejects.toThrow('Refused.');
});

describe('an error that cannot be read', () => {
  test.each([
    ['a 403', DENIED, 'hold'],
    ['an odd 400', ODD, 'hold'],
    ['a 404', json(404, 'RESOURCE_DOES_NOT_EXIST', 'Gone.'), 'hold'],
    ['a 403 page', page(403), 'wait'],
    ['an error in a 200', json(200, 'INTERNAL_ERROR', 'Oops.'), 'wait'],
  ])('for %s is not repaired as unrecognised', async (_, fault, verdict) => {
    const { play, workspace } = startPlanner();
    const run = play({ load: BUG });
    workspace.faults.add({ on: 'jobs/runs/get-output', ...fault, ...ALWAYS });
    expect(await run.verdictLine()).toBe(`${verdict}: cause-unknown`);
  });

  test('in an earlier round may be the same as the last', async () => {
    const { play, workspace, databricks, repairByHand } = startPlanner();
    const run = play({ load: { error: 'The frobnicator is sad.' } });
    const first = (await databricks.jobs.getRun(run.runId)).attempts.find(({ task }) => task.key === 'load');
    repairByHand(run.runId);
    workspace.faults.add({
      on: ({ endpoint, query }) => endpoint.endsWith('get-output') && query.run_id === first.id,
      ...DENIED,
      ...ALWAYS,
    });
    expect(await run.verdictLine()).toBe('hold: cause-unknown');
  });

  test('past the limit on outputs holds the run, with one reason', async () => {
    const keys = Array.from({ length: 105 }, (_, n) => `t${String(n).padStart(3, '0')}`);
    const behaviours = Object.fromEntries(keys.map((key) => [key, key === 't104' ? BUG : CONFLICT]));
    const run = startPlanner().play(behaviours, graph(Object.fromEntries(keys.map((key) => [key, []]))));
    expect(await run.verdictLine()).toBe('hold: cause-unknown');
  });

  test('inside a loop holds the run', async () => {
    const { play, workspace } = startPlanner();
    const loop = {
      for_each_task: { inputs: '[1,2]', task: { task_key: 'each', notebook_task: { notebook_path: '/each' } } },
    };
    const run = play({ each: BUG, loop: BUG }, graph({ first: [], loop }));
    expect(await run.verdictLine()).toBe('hold: permanent-failure');
    workspace.faults.add({
      on: ({ endpoint, query }) => endpoint === 'jobs/runs/get' && query.run_id !== run.runId,
      ...DENIED,
      ...ALWAYS,
    });
    expect(await run.verdictLine()).toBe('hold: cause-unknown');
  });
});

test('a child job that may not be read is not taken to be unchanged', async () => {
  const { play, workspace } = startPlanner();
  const child = workspace.addJob(chain(2), { t2: CONFLICT });
  const run = play({}, graph({ first: [], go: { run_job_task: { job_id: child } } }));
  expect(await run.verdictLine()).toBe('repair');
  workspace.faults.add({
    on: ({ endpoint, query }) => endpoint === 'jobs/get' && query.job_id === child,
    ...DENIED,
    ...ALWAYS,
  });
  expect(await run.verdictLine()).toBe('hold: child-unknown');
});

describe("a notebook's edit time", () => {
  test.each([DENIED, json(404, 'RESOURCE_DOES_NOT_EXIST', "Path doesn't exist.")])(
    'that is refused with $status is noted, and holds a failure that is over an hour old',
    async (fault) => {
      const { play, workspace } = startPlanner();
      const run = play();
      workspace.faults.add({ on: 'workspace/get-status', ...fault, ...ALWAYS });
      const prompt = await run.plan();
      expect(verdictLine(prompt)).toBe('repair');
      expect(reasonOf(prompt, 'edits-unknown').message).toEqual(expect.stringContaining('Can Read'));
      workspace.skip(HOUR);
      expect(await run.verdictLine()).toBe('hold: edits-unknown');
      expect(await run.verdictLine({ onJobChange: 'repair' })).toBe('repair');
    },
  );

  test('that is refused once does not hide an edit', async () => {
    const { play, workspace } = startPlanner();
    const { jobId, plan } = play();
    workspace.skip(MINUTE);
    const { notebook_path: path } = workspace.job(jobId).tasks[1].notebook_task;
    workspace.code.editNotebook(path);
    workspace.faults.add({ on: ({ query }) => query.path === path, ...DENIED });
    expect(codes(await plan())).toContain('job-changed');
  });
});
