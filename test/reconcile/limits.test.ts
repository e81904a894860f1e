import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../shared/util/clock.ts';
import { chain } from '../../simulator/index.ts';
import { failing, FLAKY } from '../support/fixtures/errors.ts';
import { startManagedWorld, withLedger } from '../support/managed-world.ts';
import { codes } from '../support/reasons.ts';

const everyJob = [{ match: { name: '*' }, tasks: { '*': { idempotent: true } } }];
const paused = (world, runId) => world.until(async () => (await world.record(runId))?.parked);

describe('an outage', () => {
  /** `count` runs whose compute will not start until the cause clears. */
  async function outage(count, clearsInMs, policy = {}, options = {}) {
    const world = await startManagedWorld({ policy: { brake: { runs: 5 }, jobs: everyJob, ...policy }, ...options });
    const clearsAt = world.clock.now() + clearsInMs;
    const load = ({ now }) => ({ computeFails: now < clearsAt });
    const runIds = Array.from({ length: count }, () => world.start(load));
    return { world, clearsAt, runIds, repairs: world.simulator.records.repairs };
  }

  it('is probed by a few runs, told once, and drained within the rate limit when it clears', async () => {
    const { world, clearsAt, runIds, repairs } = await outage(30, 12 * MINUTE);
    await world.advance(11 * MINUTE);
    // The four runs that come before the brake engages are each tried again at once.
    const probes = repairs.length - 4;
    expect(probes).toBeGreaterThan(2);
    expect(probes).toBeLessThan(9);
    expect((await world.operations.status('simulated')).outages).toMatchObject([{ cause: 'no-compute', runs: 30 }]);

    await world.advance(20 * MINUTE);
    for (const runId of runIds) expect((await world.outcome(runId)).kind).toBe('succeeded');
    const drained = repairs.map(({ at }) => at).filter((at) => at > clearsAt);
    expect(drained[2] - clearsAt).toBeLessThan(8 * MINUTE);
    expect(drained.filter((at, index) => drained[index + 5] - at < SECOND)).toEqual([]);
    const told = new Map(world.notices.filter(({ type }) => type === 'outage').map(({ id, state }) => [id, state]));
    expect([...told.values()]).toEqual(['began', 'ended']);
    expect((await world.operations.status('simulated')).outages).toEqual([]);
  });

  it('spares runs that have only one repair as probes, and makes none wait out its back-off afterwards', async () => {
    const { world, clearsAt, runIds } = await outage(10, 10 * MINUTE, { defaults: {} });
    // A run that is decided before the brake engages does not wait for it, and keeps its own back-off.
    await world.advance(10 * SECOND);
    const odd = ({ now }) => ({ computeFails: now < clearsAt && 'The broker said no.' });
    const oddIds = Array.from({ length: 10 }, () => world.start(odd));
    await world.advance(18 * MINUTE);
    const results = [...runIds, ...oddIds].map((runId) => world.simulator.records.run(runId).result);
    expect(new Set(results)).toEqual(new Set(['SUCCESS']));
  });

  it('is told to have ended, though the queue refuses that notice once', async () => {
    let refusals = 1;
    const wrapServices = ({ notices, ...services }) => ({
      ...services,
      notices: {
        publish: (notice) =>
          notice.state === 'ended' && refusals-- > 0 ? Promise.reject(new Error('down')) : notices.publish(notice),
      },
    });
    const { world } = await outage(5, 3 * MINUTE, {}, { wrapServices });
    await world.advance(15 * MINUTE);
    expect(refusals).toBe(-1);
    expect(world.notices.filter(({ state }) => state === 'ended')).toHaveLength(1);
  });

  it('that outlasts the deadline ends in holds, and a person can go past the brake', async () => {
    const { world, runIds, repairs } = await outage(9, 9 * HOUR, {
      defaults: { waitHours: 0.05, reflectionSeconds: 30 },
    });
    await world.advance(30 * MINUTE);
    const spared = runIds.find((runId) => world.repairs(runId).length === 0);
    expect(codes(await world.outcome(spared))[0]).toBe('not-sent');
    const before = repairs.length;
    await world.operations.approve(world.ref(spared), {});
    await world.advance(10 * SECOND);
    expect(repairs.slice(before).map(({ runId }) => runId)).toEqual([spared]);
  });

  it('is not declared for fewer runs than the threshold', async () => {
    const { world, runIds } = await outage(4, 5 * MINUTE);
    for (const runId of runIds)
      expect(await world.settled(runId)).toMatchObject({ repairs: 3, outcome: { kind: 'succeeded' } });
    expect(world.notices.filter(({ type }) => type === 'outage')).toEqual([]);
  });

  it('does not hold back a failure with another cause', async () => {
    const { world } = await outage(6, HOUR);
    await world.advance(2 * MINUTE);
    const runId = world.start(failing(1));
    expect((await world.outcome(runId, 10 * MINUTE)).kind).toBe('succeeded');
  });
});

describe('a pause', () => {
  it('stops a job at once, costs no Databricks call while it lasts, and resume repairs at once', async () => {
    const world = await startManagedWorld({ sweepMinutes: 600 });
    const [runId, otherId] = [world.start(failing(1)), world.start(failing(1))];
    const scope = { workspace: 'simulated', jobId: world.simulator.records.run(runId).jobId };
    await world.operations.pause({ scope, note: 'migrating' });
    expect((await world.outcome(otherId)).kind).toBe('succeeded');
    const plan = await world.operations.plan(world.ref(runId));
    expect(plan.verdict).toBe('wait');
    expect(plan.reasons[0].message).toEqual(expect.stringContaining('migrating'));

    const { requests } = world.simulator.records;
    await world.advance(20 * MINUTE);
    const calls = requests.length;
    await world.advance(HOUR);
    expect(requests.length).toEqual(calls);
    expect(world.sent(runId)).toEqual([]);
    expect(await world.operations.resume(scope)).toEqual({ pauses: [] });
    await world.advance(SECOND);
    expect(world.sent(runId)).toHaveLength(1);
  });

  it('that comes between the decision and the request stops the request', async () => {
    const runItems = async (ledger, run) => {
      await ledger.table.put({ pk: 'pauses', sk: 'pause#*#*' }, { pause: { scope: {}, by: 'operator', at: 0 } });
      return ledger.runItems(run);
    };
    const world = await startManagedWorld({ wrapServices: withLedger('send', { runItems }) });
    const runId = world.start(failing(1));
    await paused(world, runId);
    expect(world.sent(runId)).toEqual([]);
  });

  it('is reported at the deadline, and no approval gets past it', async () => {
    const world = await startManagedWorld({ settings: { waitHours: 0.5 } });
    await world.operations.pause({ scope: { workspace: 'simulated' } });
    const runId = world.start(failing(1));
    expect(codes(await world.outcome(runId))[0]).toBe('paused');
    await world.operations.approve(world.ref(runId), {});
    await paused(world, runId);
    expect(world.sent(runId)).toEqual([]);
    await expect(world.operations.resume({})).rejects.toThrow('What is paused: workspace simulated');
  });
});

describe('the daily cap', () => {
  it('holds for runs that fail together, until a person approves or the day turns', async () => {
    const world = await startManagedWorld({ settings: { maxRepairsPerDay: 2, independentRuns: true } });
    const jobId = world.addJob(chain(['extract', 'load'], { max_concurrent_runs: 9 }), { load: [FLAKY, {}] });
    const runIds = Array.from({ length: 5 }, (_, n) =>
      world.simulator.start(jobId, { notebook_params: { batch: `${n}` } }),
    );
    await world.advance(30 * MINUTE);
    const held = runIds.filter((runId) => world.sent(runId).length === 0);
    expect(held).toHaveLength(3);
    expect(codes(await world.outcome(held[0]))[0]).toBe('daily-cap');

    await world.operations.approve(world.ref(held[0]), {});
    expect((await world.outcome(held[0])).kind).toBe('succeeded');
    await world.advance(24 * HOUR);
    expect((await world.outcome(world.simulator.start(jobId))).kind).toBe('succeeded');
  });
});

describe('the notice of an outcome', () => {
  it('is published though the queue is down for longer than an execution retries', async () => {
    const wrapServices = (services) => ({
      ...services,
      notices: {
        publish: (notice) =>
          world.clock.now() < backAt ? Promise.reject(new Error('down')) : services.notices.publish(notice),
      },
    });
    const world = await startManagedWorld({ settings: { mode: 'ask' }, sweepMinutes: 5, wrapServices });
    const backAt = world.clock.now() + 15 * MINUTE;
    const runId = world.start(failing(1));
    const { id } = await world.outcome(runId);
    await world.advance(20 * MINUTE);
    expect(world.notices).toMatchObject([{ runId, outcome: { kind: 'held', id } }]);
    expect((await world.operations.history('simulated', { from: 0 })).rows).toMatchObject([{ runId, outcome: 'held' }]);
  });
});
