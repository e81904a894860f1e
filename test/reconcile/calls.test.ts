import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../shared/util/clock.ts';
import { chain, graph, notebook } from '../../simulator/index.ts';
import { remedyWorld } from '../remedies/support.ts';
import { APPENDS, follow, READ } from '../support/by-code.ts';
import { failing, FLAKY } from '../support/fixtures/errors.ts';
import { startManagedWorld } from '../support/managed-world.ts';

// Calls that are saved, and what must hold without them.

const requests = (world, wanted, since = 0) =>
  world.simulator.records.requests.filter(({ endpoint, at }) => endpoint === wanted && at >= since);

describe('a repair of a job that has a webhook', () => {
  it.each([
    ['a repair', ['extract', 'load']],
    ['a new run', ['load']],
  ])('is seldom polled: %s', async (_, tasks) => {
    const world = await startManagedWorld({ sweepMinutes: 5 });
    const outcomes = [FLAKY, { durationMs: 18 * MINUTE }];
    const runId = world.simulator.start(world.addJob(chain(tasks), { load: () => outcomes.shift() }));
    await world.ended(runId);
    const since = world.clock.now() + 10 * SECOND;
    await world.advance(17 * MINUTE);
    expect(requests(world, 'jobs/runs/get', since).length).toBeLessThanOrEqual(2);
    const { successorId = runId } = await world.outcome(runId);
    expect(await world.outcome(successorId)).toMatchObject({
      kind: 'succeeded',
      at: world.simulator.records.run(successorId).endedAt,
    });
  });

  it.each([2, 8, 30])("is followed up within a sweep's interval if it fails unheard after %i min", async (minutes) => {
    const world = await startManagedWorld({ sweepMinutes: 5, timing: { setupMs: 0 } });
    const runId = world.start([{ ...FLAKY, durationMs: 20 * MINUTE }, { ...FLAKY, durationMs: minutes * MINUTE }, {}]);
    await world.until(() => world.sent(runId).length === 1);
    world.simulator.webhooks.policy = () => [];
    await world.until(() => world.sent(runId).length === 2);
    const [first, second] = world.repairs(runId);
    expect(second.acceptedAt - first.endedAt).toBeLessThanOrEqual(5 * MINUTE);
  });
});

describe('a run that waits for another of its job', () => {
  it('asks only for the active runs, and is decided afresh when that one has ended', async () => {
    const world = await startManagedWorld();
    const jobId = world.addJob(chain(['extract', 'load'], { max_concurrent_runs: 2 }), { load: failing(1) });
    const otherId = world.simulator.start(jobId, { behaviours: { load: { durationMs: HOUR } } });
    await world.advance(MINUTE);
    const runId = world.simulator.start(jobId);
    await world.ended(runId);
    const since = world.clock.now() + SECOND;
    await world.advance(45 * MINUTE);
    const asked = world.simulator.records.requests.filter(({ at }) => at >= since).map(({ endpoint }) => endpoint);
    expect(new Set(asked)).toEqual(new Set(['jobs/runs/list']));

    expect((await world.outcome(runId)).kind).toBe('succeeded');
    const waitedMs = world.repairs(runId)[0].acceptedAt - world.simulator.records.run(otherId).endedAt;
    expect(waitedMs).toBeGreaterThanOrEqual(0);
    expect(waitedMs).toBeLessThanOrEqual(15 * MINUTE);
  });
});

describe('a decision', () => {
  it.each([
    [false, 'succeeded'],
    [true, 'held'],
  ])("takes its notebooks' edit times from one listing (one is edited: %s)", async (isEdited, kind) => {
    const world = await startManagedWorld();
    const pathOf = (key) => `/Workspace/Shared/${key}`;
    const task = (key, after) => [
      key,
      { after, job_cluster_key: 'main', notebook_task: { notebook_path: pathOf(key) } },
    ];
    world.simulator.addCode(Object.fromEntries(['a', 'b', 'c'].map((key) => [pathOf(key), notebook('print(1)')])));
    const tasks = Object.fromEntries([task('a', []), task('b', ['a']), task('c', ['b'])]);
    const runId = world.simulator.start(world.addJob(graph(tasks), { a: failing(1) }));
    await world.advance(SECOND);
    if (isEdited) world.simulator.editCode({ [pathOf('c')]: notebook('print(2)') });

    expect((await world.outcome(runId)).kind).toBe(kind);
    const failedAt = world.simulator.records.run(runId).rounds[0].endedAt;
    const calls = (endpoint) => requests(world, endpoint).filter(({ at }) => at === failedAt).length;
    expect(calls('workspace/list')).toBe(1);
    // Each of these follows a download, which it dates.
    expect(calls('workspace/get-status')).toBe(calls('workspace/export'));
  });

  it('is made once, though the warehouse takes 15 s to start', async () => {
    const { world, first } = await follow([READ, APPENDS], {
      timing: { warehouseStartMs: 15 * SECOND },
      before: (simulator) => simulator.warehouse.stop(),
    });
    expect(first.reasons.map(({ code }) => code)).toContain('partial-write');
    expect(requests(world, 'sql/statements')).not.toEqual([]);
    expect(world.simulator.records.requests.filter(({ endpoint }) => endpoint.startsWith('sql/statements/'))).toEqual(
      [],
    );
  });
});

describe("an attempt's error", () => {
  it('is read once, although its failure is decided again after the back-off', async () => {
    const world = await startManagedWorld({ settings: { backoffSeconds: 600 } });
    const runId = world.start(failing(1));
    expect((await world.outcome(runId)).kind).toBe('succeeded');
    expect(requests(world, 'jobs/get').length).toBeGreaterThan(1);
    expect(requests(world, 'jobs/runs/get-output')).toHaveLength(1);
  });
});

describe('the node types', () => {
  it('are listed once for the remedies of several hours', async () => {
    const { world, simulator, jobId, outcome } = await remedyWorld();
    await outcome();
    for (const [hours, listings] of [
      [1, 1],
      [6, 2],
    ]) {
      await world.advance(hours * HOUR);
      expect((await outcome(simulator.start(jobId))).kind).toBe('succeeded');
      expect(requests(world, 'clusters/list-node-types')).toHaveLength(listings);
    }
  });

  it('are asked for again after an empty answer', async () => {
    const before = ({ faults }) => faults.add({ on: 'clusters/list-node-types', status: 200, body: '{}', times: 1 });
    const { world, simulator, jobId, outcome } = await remedyWorld({ before });
    await outcome();
    await world.advance(HOUR);
    expect((await outcome(simulator.start(jobId))).kind).toBe('succeeded');
    expect(requests(world, 'clusters/list-node-types')).toHaveLength(2);
  });
});

describe('a launch that the cloud had no machines for', () => {
  it.each([
    ['AWS_INSUFFICIENT_INSTANCE_CAPACITY_FAILURE', 0],
    ['The broker said no.', 1],
  ])('has its output read only if its state does not say so: %s', async (computeFails, reads) => {
    const world = await startManagedWorld();
    expect((await world.outcome(world.start([{ computeFails }, {}]))).kind).toBe('succeeded');
    expect(requests(world, 'jobs/runs/get-output')).toHaveLength(reads);
  });
});

describe('a run of one task that got a new run', () => {
  it("is read again after an hour, which finds a person's repair that fired no webhook", async () => {
    const switches = { repairsFireWebhooks: false, refusesSingleTaskRepair: false };
    const world = await startManagedWorld({ switches });
    const outcomes = [FLAKY];
    const runId = world.simulator.start(world.addJob(chain(['load']), { load: () => outcomes.shift() ?? {} }));
    expect((await world.outcome(runId)).kind).toBe('restarted');
    await world.advance(30 * MINUTE);
    await world.sweep();
    world.simulator.repair(runId);
    await world.advance(31 * MINUTE);
    await world.sweep();
    expect((await world.outcome(runId)).kind).toBe('succeeded');
  });
});

describe('an input that is known to be missing', () => {
  it('costs one call for each look', async () => {
    const world = await startManagedWorld();
    const { simulator } = world;
    const jobId = world.addJob(chain(['extract', 'load']));
    await world.ended(simulator.start(jobId));
    simulator.behave({ load: simulator.inputs.reader(['/dbfs/mnt/rates']) }, jobId);
    await world.ended(simulator.start(jobId));
    const since = world.clock.now() + MINUTE;
    await world.advance(31 * MINUTE);
    expect(requests(world, 'dbfs/get-status')).toHaveLength(2 + 10);
    expect(requests(world, 'dbfs/get-status', since)).toHaveLength(10);
  });
});

describe('a hold that nobody answers', () => {
  it.each([
    [true, 4],
    [false, 12],
  ])('is read again until it expires, less often with a webhook (%s: %i times)', async (webhooks, times) => {
    const world = await startManagedWorld({ webhooks, sweepMinutes: 15, settings: { mode: 'ask' } });
    const runId = world.start(FLAKY);
    await world.outcome(runId);
    const since = world.clock.now() + SECOND;
    await world.advance(73 * HOUR);
    expect((await world.outcome(runId)).kind).toBe('expired');
    const reads = requests(world, 'jobs/runs/get', since).filter(({ at }) => at <= since + 72.25 * HOUR);
    expect(reads).toHaveLength(times);
  });

  it('ends after a repair by hand that fired no webhook and that no listing showed', async () => {
    const switches = { repairsFireWebhooks: false };
    const world = await startManagedWorld({ switches, settings: { mode: 'ask' } });
    const runId = world.start(failing(1));
    await world.outcome(runId);
    await world.advance(HOUR);
    await world.sweep();
    world.simulator.repair(runId);
    await world.advance(3 * HOUR);
    await world.sweep();
    expect((await world.outcome(runId)).kind).toBe('succeeded');
  });
});

describe('the sweep', () => {
  it('lists a new active run once, and still finds its failure', async () => {
    const world = await startManagedWorld({ webhooks: false });
    await world.sweep();
    const jobId = world.addJob(chain(2, { max_concurrent_runs: 100 }), { t2: { durationMs: 10 * MINUTE } });
    for (let n = 0; n < 49; n += 1) world.simulator.start(jobId);
    const runId = world.start([{ ...FLAKY, durationMs: 10 * MINUTE }, {}]);
    await world.advance(5 * MINUTE);
    await world.sweep();
    // Two pages of new runs, and an empty one of older active runs.
    expect(requests(world, 'jobs/runs/list', world.clock.now())).toHaveLength(3);
    await world.ended(runId);
    await world.sweep();
    await world.until(() => world.sent(runId).length === 1, MINUTE);
  });
});
