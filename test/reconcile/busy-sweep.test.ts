import { describe, expect, it } from 'vitest';
import { readHeldJob } from '../../shared/ledger/backlog.ts';
import { addSuccess } from '../../shared/ledger/successes.ts';
import { HOUR, MINUTE, SECOND } from '../../shared/util/clock.ts';
import { chain, graph } from '../../simulator/index.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { cursorOf, followed, LIST, startManagedWorld } from '../support/managed-world.ts';

describe('the sweep of a busy workspace', () => {
  /** A run starts every 15 s for 50 minutes, and lasts from 1 to 46. Every thirteenth fails. */
  async function busy(options) {
    const world = await startManagedWorld({ webhooks: false, sweepMinutes: 5, timing: { setupMs: 0 }, ...options });
    const jobId = world.addJob(chain(['load'], { max_concurrent_runs: 1000 }));
    const failures = [];
    for (let n = 0; n < 200; n += 1) {
      const durationMs = (1 + (n % 3 === 0 ? n % 46 : n % 9)) * MINUTE;
      world.simulator.after(n * 15 * SECOND, () => {
        const load = { ...(n % 13 === 0 && FLAKY), durationMs };
        const runId = world.simulator.start(jobId, { behaviours: { load } });
        if (load.error) failures.push(runId);
      });
    }
    return { world, failures };
  }
  const settings = { mode: 'observe', independentRuns: true };

  it.each([false, true])('finds each failure at the next sweep (listsByEndTime: %s)', async (listsByEndTime) => {
    const { world, failures } = await busy({ settings, switches: { listsByEndTime } });
    const modes = [];
    for (let minutes = 0; minutes < 100; minutes += 5) {
      const before = world.clock.now();
      await world.advance(5 * MINUTE + SECOND);
      const due = failures.filter((id) => world.simulator.records.run(id).endedAt <= before);
      expect([...new Set(due).difference(followed(world))]).toEqual([]);
      expect((await world.operations.status('simulated')).sweepLate).toBe(false);
      modes.push((await cursorOf(world)).isBusy);
    }
    expect(followed(world)).toEqual(new Set(failures));
    expect([modes[8], modes.at(-1), (await cursorOf(world)).active.size]).toEqual([true, false, 0]);
  });

  it('tracks only its older runs, and loses none to an outage', async () => {
    const { world, failures } = await busy({ settings });
    await world.advance(41 * MINUTE);
    const tracked = [...(await cursorOf(world)).active.values()];
    expect(tracked).not.toEqual([]);
    expect(Math.max(...tracked)).toBeLessThanOrEqual(world.clock.now() - 25 * MINUTE);
    const heal = world.simulator.faults.add({ on: LIST, status: 503, times: Infinity });
    await world.advance(40 * MINUTE);
    heal();
    await world.advance(HOUR);
    expect(followed(world)).toEqual(new Set(failures));
  });
});

describe('the sweep of a busy workspace whose webhooks tell of successes', () => {
  const MANY = { max_concurrent_runs: 1000 };

  /** A healthy run starts every 15 s for `minutes`, and every third lasts long enough to be tracked. Only successes are heard. */
  async function crowded(minutes, { jobs = [], ...options } = {}) {
    const world = await startManagedWorld({
      webhooks: ({ type }) => (type.endsWith('on_success') ? [0] : []),
      sweepMinutes: 5,
      timing: { setupMs: 0 },
      settings: { mode: 'observe', independentRuns: true },
      ...options,
    });
    const jobId = world.addJob(chain(['load'], MANY));
    const jobIds = jobs.map((settings) => world.addJob(settings));
    for (let n = 0; n < minutes * 4; n += 1) {
      const load = { durationMs: (n % 3 === 0 ? 27 + (n % 20) : 2) * MINUTE + SECOND };
      world.simulator.after(n * 15 * SECOND, () => world.simulator.start(jobId, { behaviours: { load } }));
    }
    await world.advance(10 * MINUTE + 7 * SECOND);
    const start = (load, job = jobId) => world.simulator.start(job, { behaviours: { load } });
    return { world, start, jobIds };
  }

  /** Each of these runs has an execution once a sweep has come after its end. */
  async function expectPrompt(world, runIds, minutes) {
    for (let passed = 0; passed < minutes; passed += 5) {
      const ended = runIds.filter((id) => !world.simulator.records.run(id).active);
      await world.advance(5 * MINUTE);
      expect([...new Set(ended).difference(followed(world))]).toEqual([]);
    }
    expect(followed(world)).toEqual(new Set(runIds));
  }

  const isTrailing = async (world) => (await cursorOf(world)).seenUntil < world.clock.now() - 45 * MINUTE;
  const failures = (start) =>
    [1, 18, 21, 24, 26, 29, 44].map((minutes) => start({ ...FLAKY, durationMs: minutes * MINUTE }));

  it('looks up none of the runs that it has heard succeed', async () => {
    const { world } = await crowded(110);
    await world.advance(50 * MINUTE);
    const since = world.clock.now();
    await world.advance(45 * MINUTE);
    const asked = world.simulator.records.requests.filter(({ at }) => at >= since);
    // For each of nine sweeps, two pages of older active runs and three of young ended ones.
    expect(asked.length).toBeLessThanOrEqual(9 * 5);
    expect(new Set(asked.map(({ endpoint }) => endpoint))).toEqual(new Set([LIST]));
    expect((await world.operations.status('simulated')).sweepLate).toBe(false);
  });

  it.each([false, true])('finds an unheard failure of any length (listsByEndTime: %s)', async (listsByEndTime) => {
    const { world, start } = await crowded(70, { switches: { listsByEndTime } });
    await expectPrompt(world, failures(start), 55);
    expect(await isTrailing(world)).toBe(true);
  });

  it('is as prompt with a success that hides a failure or a retry', async () => {
    const serverless = { notebook_task: { notebook_path: '/Workspace/jobs/load' } };
    // The policy's own jobs are declared idempotent, so their retries would not matter.
    const named = { name: 'other', tags: { tuckpoint: 'observe' } };
    const jobs = [
      graph({ load: [], tidy: { after: ['load'], run_if: 'ALL_DONE' } }),
      graph({ load: { max_retries: 1 } }, named),
      graph({ load: serverless }, named),
    ];
    const { world, start, jobIds } = await crowded(70, { jobs });
    const load = [{ ...FLAKY, durationMs: 36 * MINUTE }, { durationMs: SECOND }];
    await expectPrompt(
      world,
      jobIds.map((jobId) => start(load, jobId)),
      55,
    );
  });

  const readsOf = ({ simulator }, runId, since) =>
    simulator.records.requests.filter(({ at, query }) => at >= since && query.run_id === runId);

  it("finds at the next sweep a person's short repair, whose webhook is lost, of a run that is held", async () => {
    const options = { webhooks: true, settings: { mode: 'ask' }, jobs: [chain(['extract', 'load'])] };
    const { world, start, jobIds } = await crowded(110, { ...options, switches: { repairsFireWebhooks: false } });
    await world.advance(30 * MINUTE);
    const runId = start([{ ...FLAKY, durationMs: 35 * MINUTE }, { durationMs: SECOND }], jobIds[0]);
    await world.ended(runId);
    await world.advance(10 * SECOND);
    world.simulator.repair(runId);
    await world.advance(5 * MINUTE);
    expect((await world.record(runId)).outcome.kind).toBe('succeeded');
  });

  it.each([
    ['its first try', [], 0],
    ['a repair, which it is timed from', [{ ...FLAKY, durationMs: 40 * MINUTE }], 1],
  ])('reads a run that hangs only if the listing leaves it open: %s', async (_, before, repairs) => {
    const options = { jobs: [chain(['extract', 'load'])], settings: { mode: 'auto', backoffSeconds: 0 } };
    const { world, start, jobIds } = await crowded(130, options);
    await world.ended(start({}, jobIds[0]));
    const runId = start([...before, { durationMs: Infinity }], jobIds[0]);
    await world.until(() => world.notices.some(({ type }) => type === 'long-run'), 2 * HOUR);
    const { since, at, tasks } = world.notices.find(({ type }) => type === 'long-run');
    expect([since, tasks]).toEqual([world.simulator.records.run(runId).rounds[repairs].acceptedAt, ['load']]);
    expect(readsOf(world, runId, at)).toHaveLength(repairs);
  });

  it('does not time a repair that runs only a renamed task from the start of the run', async () => {
    const options = { jobs: [chain(['extract', 'load'])], settings: { mode: 'ask' } };
    const { world, start, jobIds } = await crowded(130, options);
    await world.ended(start({}, jobIds[0]));
    const runId = start({ ...FLAKY, durationMs: 30 * MINUTE }, jobIds[0]);
    await world.ended(runId);
    await world.advance(40 * MINUTE);
    world.simulator.editJob(jobIds[0], ({ tasks }) => void (tasks[1].task_key = 'fill'));
    world.simulator.behave({ fill: { durationMs: 20 * MINUTE } }, jobIds[0]);
    world.simulator.repair(runId, { rerun_tasks: ['fill'] });
    await world.advance(15 * MINUTE);
    expect(world.simulator.records.run(runId).active).toBe(true);
    expect(world.notices.filter(({ type }) => type === 'long-run')).toEqual([]);
  });

  it('still reads a run that a webhook has wrongly called a success', async () => {
    const { world, start } = await crowded(240);
    const runId = start({ ...FLAKY, durationMs: 37 * MINUTE });
    await world.ended(runId);
    await addSuccess(world.services.ledger.table, world.ref(runId), world.clock.now());
    await world.advance(15 * MINUTE);
    expect(followed(world)).toEqual(new Set());
    await world.advance(3 * HOUR);
    expect(followed(world)).toEqual(new Set([runId]));
  });

  it('does not take a success from before a hold, listed late, for a sign that the job runs well', async () => {
    const { world } = await crowded(260, { settings: { mode: 'ask', independentRuns: true } });
    const jobId = world.addJob(chain(['extract', 'load']));
    await world.ended(world.simulator.start(jobId));
    await world.advance(HOUR);
    const runId = world.simulator.start(jobId, { behaviours: { load: FLAKY } });
    expect((await world.outcome(runId)).kind).toBe('held');
    await world.advance(170 * MINUTE);
    const { dueAt } = await readHeldJob(world.services.ledger.table, { workspace: 'simulated', jobId });
    expect(dueAt - world.clock.now()).toBeLessThan(2 * HOUR);
  });

  it('leaves a failure from before its job was opted in, though it lists it again afterwards', async () => {
    const { world } = await crowded(240);
    const jobId = world.addJob(chain(['load'], { name: 'other' }), { load: FLAKY });
    await world.ended(world.simulator.start(jobId));
    await world.advance(HOUR);
    world.simulator.editJob(jobId, (settings) => void (settings.tags = { tuckpoint: 'auto' }));
    await world.advance(170 * MINUTE);
    expect(followed(world)).toEqual(new Set());
  });

  it('goes on trailing, and is prompt, after a listing of active runs was cut short', async () => {
    const { world, start } = await crowded(150);
    await world.advance(90 * MINUTE);
    const runIds = failures(start);
    await world.advance(20 * MINUTE);
    const activeBefore = world.clock.now() - 30 * MINUTE;
    await world.services.ledger.saveSweepCursor('simulated', { ...(await cursorOf(world)), activeBefore });
    await expectPrompt(world, runIds, 30);
    expect(await isTrailing(world)).toBe(true);
  });

  it('stops trailing when the webhooks stop, and stays prompt meanwhile', async () => {
    const { world, start } = await crowded(150);
    await world.advance(90 * MINUTE);
    const runIds = failures(start);
    await world.advance(10 * MINUTE);
    expect(await isTrailing(world)).toBe(true);
    world.simulator.webhooks.policy = () => [];
    await expectPrompt(world, runIds, 45);
    expect(await isTrailing(world)).toBe(false);
  });

  it('leaves no gap where it trails again before it has caught up', async () => {
    const { world, start } = await crowded(150);
    await world.advance(40 * MINUTE);
    const runId = start({ ...FLAKY, durationMs: MINUTE });
    const { ledger } = world.services;
    const before = await cursorOf(world);
    // As after sweeps that had time for the young runs alone, and passed over this one.
    const heal = world.simulator.faults.add({ on: LIST, status: 503, times: Infinity });
    await world.advance(40 * MINUTE);
    heal();
    const { token } = await cursorOf(world);
    const [seenUntil, endedUntil] = [before.trackedUntil, world.clock.now()];
    await ledger.saveSweepCursor('simulated', {
      ...before,
      token,
      seenUntil,
      endedUntil,
      youngFrom: endedUntil - 25 * MINUTE,
      trackedUntil: undefined,
    });
    await expectPrompt(world, [runId], 5);
  });

  it('lists what an outage has hidden before what was trailing', async () => {
    const { world } = await crowded(250);
    await world.advance(150 * MINUTE);
    const heal = world.simulator.faults.add({ on: LIST, status: 503, times: Infinity });
    await world.advance(70 * MINUTE);
    heal();
    const before = await cursorOf(world);
    await world.sweep();
    const { seenUntil, trackedUntil } = await cursorOf(world);
    expect([seenUntil, trackedUntil]).toEqual([before.seenUntil, world.clock.now() - 25 * MINUTE]);
  });

  it.each([20, 100])('finds what failed during an outage of %i min at the first sweep after it', async (minutes) => {
    const { world, start } = await crowded(170);
    await world.advance(40 * MINUTE);
    const runIds = failures(start);
    const heal = world.simulator.faults.add({ on: LIST, status: 503, times: Infinity });
    await world.advance(minutes * MINUTE);
    heal();
    await expectPrompt(world, runIds, 30);
  });
});
