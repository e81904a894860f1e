import { describe, expect, test } from 'vitest';
import { troubles } from '../../shared/api/wording.ts';
import { countUnrepaired } from '../../shared/ledger/unrepaired.ts';
import { DAY, HOUR, MINUTE } from '../../shared/util/clock.ts';
import { chain, graph } from '../../simulator/index.ts';
import { BUG, FLAKY } from '../support/fixtures/errors.ts';
import { startManagedWorld } from '../support/managed-world.ts';
import { notifier } from '../support/notices.ts';
import { codes } from '../support/reasons.ts';

const etl = (settings) => chain(['extract', 'load'], settings);

/** Jobs named `nightly*` are managed. `told` delivers what has been queued, and gives every message so far. */
async function stack(options) {
  const world = await startManagedWorld({ sweepMinutes: 5, ...options });
  const { messages, events, receive } = notifier(world.services);
  let delivered = 0;
  async function told() {
    for (const notice of world.notices.slice(delivered)) expect(await world.run(receive([notice]))).toEqual([]);
    delivered = world.notices.length;
    return messages;
  }
  const headings = async () => (await told()).map(({ Subject }) => /\] (.*?):/.exec(Subject)[1]);
  return { ...world, told, headings, events, status: () => world.operations.status('simulated') };
}

function startChildOf(world, name, load = BUG) {
  const child = world.addJob(etl(), { load });
  const parent = world.addJob(graph({ go: { run_job_task: { job_id: child } }, after: ['go'] }, { name }));
  world.simulator.start(parent);
  return () => world.simulator.records.runs(child)[0].id;
}

function submit({ simulator }, run_name, settings) {
  simulator.behave({ load: BUG });
  const body = JSON.stringify({ ...etl(settings), run_name });
  const headers = { authorization: `Bearer ${simulator.token}` };
  return /\d+/.exec(simulator.handle({ method: 'POST', url: '/api/2.2/jobs/runs/submit', headers, body }).body)[0];
}

describe.each([true, false])('a failure that cannot be repaired is told and listed (webhooks: %s)', (webhooks) => {
  const cases = {
    'child-failed': ['Child run failed', (world) => startChildOf(world, 'orchestrator')],
    continuous: ['Continuous job failed', (world) => world.start(BUG, { continuous: {} })],
    'submitted-run': ['Submitted run failed', (world) => submit(world, 'nightly-export')],
    'job-deleted': [
      'Failed, and its job is deleted',
      (world) => {
        const body = '{"error_code":"RESOURCE_DOES_NOT_EXIST","message":"Job does not exist."}';
        world.simulator.faults.add({ on: 'jobs/get', status: 404, body, times: Infinity });
        return world.start(BUG);
      },
    ],
  };
  test.each(Object.keys(cases))('%s', async (code) => {
    const world = await stack({ webhooks });
    const [heading, start] = cases[code];
    const started = start(world);
    await world.advance(20 * MINUTE);
    const runId = typeof started === 'function' ? started() : started;
    const { unrepaired } = await world.status();
    expect(unrepaired).toMatchObject([{ runId, outcome: 'left', code, runs: 1 }]);
    expect(await world.headings()).toEqual([heading]);
    const [{ Message }] = await world.told();
    expect(Message).toContain('PARSE_SYNTAX_ERROR');
    expect(Message).toContain(unrepaired[0].advice);
    expect(world.simulator.records.repairs).toEqual([]);
  });
});

test('a child of a managed parent is told once, through the parent', async () => {
  const world = await stack();
  const child = startChildOf(world, 'nightly-orchestrator');
  await world.advance(20 * MINUTE);
  expect(codes(await world.outcome(child()))).toEqual(['child-run']);
  expect(await world.headings()).toEqual(['Held']);
  expect((await world.status()).unrepaired).toEqual([]);
});

test('skipped runs are counted, told at the first and the tenth, and listed for three days', async () => {
  const world = await stack({ sweepMinutes: 0 });
  const jobId = world.addJob(etl({ queue: { enabled: false } }), { load: { durationMs: 2 * HOUR } });
  let last = world.simulator.start(jobId);
  for (let skipped = 0; skipped < 12; skipped++) {
    last = world.simulator.start(jobId);
    await world.advance(5 * MINUTE);
  }
  await world.operations.repair(world.ref(last));
  await world.advance(MINUTE);
  expect(await world.headings()).toEqual(['Run skipped', 'Run skipped']);
  expect((await world.told())[1].Message).toContain('10 runs have ended like this today');
  expect(world.events.filter(({ detail }) => detail.needsPerson)).toHaveLength(12);
  expect((await world.status()).unrepaired).toMatchObject([{ runId: last, code: 'never-started', runs: 12 }]);

  await world.advance(DAY);
  world.simulator.start(jobId);
  world.simulator.start(jobId);
  await world.advance(MINUTE);
  expect(await world.told()).toHaveLength(3);
  expect((await world.status()).unrepaired).toMatchObject([{ runs: 13 }]);
  await world.advance(4 * DAY);
  expect((await world.status()).unrepaired).toEqual([]);
});

test('an expired hold is listed until the run is taken up again', async () => {
  const world = await stack({ settings: { mode: 'ask', holdHours: 0.25 } });
  const runId = world.start([FLAKY, {}]);
  await world.advance(30 * MINUTE);
  expect(await world.status()).toMatchObject({ holds: [], unrepaired: [{ runId, outcome: 'expired' }] });
  await world.operations.repair(world.ref(runId));
  await world.advance(MINUTE);
  expect(await world.status()).toMatchObject({ holds: [{ runId }], unrepaired: [] });
});

describe('a run of which a person stopped a part is held, and can be approved', () => {
  const cancelSlow = (world, load) => {
    const job = world.addJob(graph({ slow: [], load: [] }), { slow: [{ durationMs: Infinity }, {}], load });
    const runId = world.simulator.start(job);
    world.simulator.after(5 * MINUTE, () => world.simulator.cancel(runId, 'slow'));
    return runId;
  };
  test.each([
    [
      'a terminated cluster',
      'cluster-terminated',
      (world) => world.start([{ code: 'CLUSTER_TERMINATED_BY_USER' }, {}]),
    ],
    ['a failure beside a cancelled task', 'task-cancelled', (world) => cancelSlow(world, [FLAKY, {}])],
    [
      'a cancelled task while others go on',
      'task-cancelled',
      (world) => cancelSlow(world, { durationMs: 10 * MINUTE }),
    ],
  ])('%s', async (_, code, start) => {
    const world = await stack({ settings: { repairOn: 'any' } });
    const runId = start(world);
    await world.advance(20 * MINUTE);
    expect((await world.status()).holds).toMatchObject([{ runId, codes: [code] }]);
    expect(await world.headings()).toEqual(['Held']);
    expect(world.repairs(runId)).toEqual([]);
    await world.operations.approve(world.ref(runId), {});
    await world.outcome(runId);
    expect(world.simulator.records.run(runId).result).toBe('SUCCESS');
  });
});

test("a person's cancel of the whole run is quiet, and so is what is off or only observed", async () => {
  const jobs = [{ match: { name: 'nightly' } }, { match: { name: 'trial' }, mode: 'observe' }];
  const world = await stack({ policy: { jobs } });
  const cancelled = world.start({ durationMs: Infinity });
  world.simulator.after(5 * MINUTE, () => world.simulator.cancel(cancelled));
  for (const name of ['unmanaged', 'trial']) {
    world.start(BUG, { name, continuous: {} });
    world.start({ durationMs: Infinity }, { name });
  }
  submit(world, 'unmanaged');
  await world.advance(7 * HOUR);
  expect(codes(await world.outcome(cancelled))).toEqual(['cancelled']);
  expect(await world.told()).toEqual([]);
  expect(await world.status()).toMatchObject({ holds: [], unrepaired: [], longRuns: [] });
});

describe('a run that hangs', () => {
  test("is not what a job's first run is called while it moves from task to task", async () => {
    const world = await stack({ webhooks: false, sweepMinutes: 60 });
    const runId = world.simulator.start(world.addJob(etl(), { '*': { durationMs: 5 * HOUR } }));
    await world.advance(11 * HOUR);
    expect(world.simulator.records.run(runId).result).toBe('SUCCESS');
    expect(await world.told()).toEqual([]);
  });

  test('is told once when far past its usual length, and a healthy run costs no call', async () => {
    const world = await stack({ webhooks: false, sweepMinutes: 15 });
    let durationMs = 50 * MINUTE;
    const jobId = world.addJob(etl(), { load: () => ({ durationMs }) });
    const { records } = world.simulator;
    for (const minutes of [50, 100, 50]) {
      durationMs = minutes * MINUTE;
      world.simulator.start(jobId);
      await world.advance(2 * HOUR);
    }
    expect(records.requests.filter(({ endpoint }) => endpoint === 'jobs/get')).toEqual([]);

    durationMs = Infinity;
    const runId = world.simulator.start(jobId);
    await world.advance(2 * HOUR);
    expect(await world.told()).toEqual([]);
    await world.advance(4 * HOUR);
    expect(world.notices).toHaveLength(1);
    expect(await world.headings()).toEqual(['Still running']);
    expect((await world.told())[0].Message).toMatch(/Under way: load\n[^]*usually takes 5\d min/);
    expect(world.events).toMatchObject([{ type: 'Long Run', detail: { runId, tasks: ['load'] } }]);
    expect(troubles(await world.status())).toEqual([expect.stringContaining(`Run ${runId} of nightly has been going`)]);

    world.simulator.cancel(runId);
    await world.advance(20 * MINUTE);
    expect((await world.status()).longRuns).toEqual([]);
  });

  test('is told after six hours if its job has never succeeded', async () => {
    const world = await stack({ sweepMinutes: 30 });
    world.start({ durationMs: Infinity });
    await world.advance(5 * HOUR);
    expect(await world.told()).toEqual([]);
    await world.advance(2 * HOUR);
    expect(await world.headings()).toEqual(['Still running']);
  });
});

test("one job's entries are found behind any number of newer ones", async () => {
  const world = await stack();
  const runId = world.start(BUG, { continuous: {} });
  await world.advance(20 * MINUTE);
  const [{ advice: _advice, runs: _runs, ...row }] = (await world.status()).unrepaired;
  const newer = Array.from({ length: 500 }, (_, n) => ({ ...row, at: row.at + 1, jobId: `${n}`, outcomeId: 'other' }));
  await world.run(Promise.all(newer.map((one) => countUnrepaired(world.services.ledger.table, one))));
  expect(await world.operations.status('simulated', row.jobId)).toMatchObject({
    unrepaired: [{ runId }],
    unrepairedOmitted: 0,
  });
});
