import { describe, expect, it } from 'vitest';
import { sweep } from '../../shared/triggers/sweep/sweep.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../shared/util/clock.ts';
import { chain, graph } from '../../simulator/index.ts';
import { failing, FLAKY } from '../support/fixtures/errors.ts';
import { cursorOf, followed, LIST, startManagedWorld, withLedger } from '../support/managed-world.ts';

/** With no webhook, and one sweep done. */
async function deployed(options = {}) {
  const world = await startManagedWorld({ webhooks: false, ...options });
  await world.sweep();
  return world;
}

/** Makes each page of a listing take a minute. */
function slowListings(services, part) {
  if (part !== 'sweep') return services;
  const [workspace] = services.workspaces;
  const { jobs } = workspace.databricks;
  async function* listRuns(filter) {
    for await (const page of jobs.listRuns(filter)) yield await services.clock.sleep(MINUTE).then(() => page);
  }
  return {
    ...services,
    workspaces: [{ ...workspace, databricks: { ...workspace.databricks, jobs: { ...jobs, listRuns } } }],
  };
}

/** Starts many runs, a few seconds apart, of which every fiftieth fails. Returns those. */
async function crowd(world, count, durationMs) {
  const jobId = world.addJob(chain(2, { max_concurrent_runs: 1000 }), { t2: { durationMs } });
  const failures = [];
  for (let n = 0; n < count; n += 1) {
    const behaviours = n % 50 === 0 ? { t2: { ...FLAKY, durationMs } } : {};
    world.simulator.after(n * 5 * SECOND, () => {
      const runId = world.simulator.start(jobId, { behaviours });
      if (behaviours.t2) failures.push(runId);
    });
  }
  await world.advance(count * 5 * SECOND);
  return failures;
}

describe('the sweep', () => {
  it.each([false, true])('repairs a run with no webhook at all (other listing order: %s)', async (other) => {
    const world = await startManagedWorld({
      webhooks: false,
      sweepMinutes: 5,
      switches: { listsByEndTime: other, repairMovesStartTime: other },
    });
    const runId = world.start(failing(2));
    expect((await world.outcome(runId)).kind).toBe('succeeded');
    expect(world.sent(runId)).toHaveLength(2);
  });

  it('on first deploy leaves old failures, but finds a run that started days ago and ended a minute ago', async () => {
    const world = await startManagedWorld({ webhooks: false });
    const long = world.start({ ...FLAKY, durationMs: 3 * DAY });
    await world.advance(3 * DAY - 5 * MINUTE);
    await world.ended(world.start(FLAKY));
    await world.advance(SECOND);
    expect(await world.sweep()).toMatchObject({ active: 1, triggered: 0 });
    await world.ended(long);
    await world.advance(MINUTE);
    expect(await world.sweep()).toMatchObject({ active: 0, triggered: 1 });
    expect(followed(world)).toEqual(new Set([long]));
  });

  it('finds a failure that a cleanup turned into SUCCESS_WITH_FAILURES', async () => {
    const world = await startManagedWorld({ sweepMinutes: 5 });
    const job = graph({ load: [], tidy: { after: ['load'], run_if: 'ALL_DONE' } });
    const runId = world.simulator.start(world.addJob(job, { load: FLAKY }));
    expect((await world.outcome(runId)).kind).toBe('held');
    expect(world.simulator.records.run(runId).result).toBe('SUCCESS_WITH_FAILURES');
  });

  it('starts no execution for healthy runs, nor for failures of jobs that are not managed', async () => {
    const world = await startManagedWorld({ sweepMinutes: 5 });
    for (const minutes of [1, 7, 7, 7, 20]) world.start({ durationMs: minutes * MINUTE });
    world.start(FLAKY, { name: 'other', webhook_notifications: {} });
    await world.advance(30 * MINUTE);
    expect(world.executions.list()).toEqual([]);
    expect((await cursorOf(world)).active.size).toBe(0);
  });

  it('replaces an execution that died', async () => {
    const world = await startManagedWorld({ sweepMinutes: 5, settings: { backoffSeconds: 600 } });
    const runId = world.start(failing(1));
    await world.until(() => world.executions.list(runId).length > 0);
    world.executions.list(runId)[0].stop();
    const { outcome, events } = await world.settled(runId);
    expect(outcome.kind).toBe('succeeded');
    expect(world.sent(runId)).toHaveLength(1);
    expect(events.map(({ message }) => message)).toContainEqual(expect.stringContaining('had died'));
  });

  it("catches up after a day's outage, and names the error meanwhile", async () => {
    const world = await deployed();
    const heal = world.simulator.faults.add({ on: LIST, status: 503, times: Infinity });
    const runs = [];
    for (let n = 0; n < 3; n += 1) {
      runs.push(world.start(FLAKY));
      await world.advance(8 * HOUR);
      await expect(world.sweep()).rejects.toMatchObject({ name: 'Unavailable' });
    }
    heal();
    await world.sweep();
    expect(followed(world)).toEqual(new Set(runs));
  });

  it.each([false, true])(
    'gets through a backlog of slow pages in several sweeps (listsByEndTime: %s)',
    async (listsByEndTime) => {
      const world = await deployed({
        settings: { mode: 'observe' },
        wrapServices: slowListings,
        switches: { listsByEndTime },
      });
      const failures = await crowd(world, 201, SECOND);
      await world.advance(5 * MINUTE);
      const backlogEnd = world.clock.now();
      let sweeps = 0;
      while ((await cursorOf(world)).seenUntil < backlogEnd && ++sweeps < 12) {
        const began = world.clock.now();
        await world.sweep();
        expect(world.clock.now() - began).toBeLessThan(4 * MINUTE);
      }
      expect(sweeps).toBeGreaterThan(1);
      expect(sweeps).toBeLessThan(12);
      expect(followed(world)).toEqual(new Set(failures));
    },
  );

  it('finds every active run when their listing is longer than its time', async () => {
    const world = await startManagedWorld({ webhooks: false, wrapServices: slowListings });
    await crowd(world, 110, DAY);
    await world.advance(HOUR);
    expect((await world.sweep()).active).toBe(75);
    expect((await world.sweep()).active).toBe(110);
  });

  it('may overlap with another', async () => {
    const world = await deployed();
    const runId = world.start(failing(1));
    await world.ended(runId);
    await world.run(Promise.all([1, 2, 3].map(() => sweep(world.services, 'simulated', MINUTE))));
    expect((await world.outcome(runId)).kind).toBe('succeeded');
    expect(world.sent(runId)).toHaveLength(1);
    expect((await cursorOf(world)).active.size).toBe(0);
  });

  it('deals with the other runs when one fails, and comes back to that one', async () => {
    let broken;
    const record = (ledger, run) =>
      run.runId === broken ? Promise.reject(new RangeError('bad item')) : ledger.record(run);
    const world = await deployed({ settings: { mode: 'observe' }, wrapServices: withLedger('sweep', { record }) });
    const runs = [world.start(FLAKY), world.start(FLAKY), world.start(FLAKY)];
    broken = runs[1];
    await world.advance(HOUR);
    await expect(world.sweep()).rejects.toThrow(RangeError);
    expect(followed(world)).toEqual(new Set([runs[0], runs[2]]));
    broken = undefined;
    await world.sweep();
    expect(followed(world)).toEqual(new Set(runs));
  });

  it('forgets a deleted run after asking twice', async () => {
    const world = await deployed();
    const runId = world.start({ durationMs: HOUR });
    await world.advance(10 * MINUTE);
    await world.sweep();
    await world.ended(runId);
    world.simulator.deleteRun(runId);
    expect((await world.sweep()).active).toBe(1);
    expect((await world.sweep()).active).toBe(0);
  });
});

describe('a hold', () => {
  async function held(load) {
    const world = await deployed({ settings: { mode: 'ask', holdHours: 2 } });
    const runId = world.start(load);
    await world.ended(runId);
    await world.sweep();
    expect((await world.outcome(runId)).kind).toBe('held');
    return { world, runId };
  }

  it('is not restarted, and expires on time', async () => {
    const { world, runId } = await held(FLAKY);
    const kinds = [];
    for (const minutes of [1, 30, 88, 1]) {
      await world.advance(minutes * MINUTE);
      await world.sweep();
      kinds.push((await world.outcome(runId)).kind);
    }
    expect(kinds).toEqual(['held', 'held', 'held', 'expired']);
    expect(world.executions.list()).toHaveLength(1);
  });

  it.each([
    ['is under way', MINUTE],
    ['came and went', HOUR],
  ])("ends when a person's repair %s", async (_, sweepAfterMs) => {
    const { world, runId } = await held(failing(1));
    await world.advance(10 * MINUTE);
    await world.sweep();
    world.simulator.repair(runId);
    await world.advance(sweepAfterMs);
    await world.sweep();
    expect((await world.outcome(runId)).kind).toBe('succeeded');
    expect(world.sent(runId)).toEqual([]);
  });

  it('expires, and a dead execution is replaced, while Databricks refuses every call', async () => {
    const { world, runId } = await held(FLAKY);
    const other = world.start({ durationMs: DAY });
    await world.operations.repair(world.ref(other));
    world.executions.list(other)[0].stop();
    world.simulator.faults.add({ status: 401, times: Infinity });
    for (const [minutes, executions] of [
      [30, 1],
      [90, 2],
    ]) {
      await world.advance(minutes * MINUTE);
      await expect(world.sweep()).rejects.toMatchObject({ name: 'CredentialsRefused' });
      expect(world.executions.list(other)).toHaveLength(executions);
    }
    expect((await world.outcome(runId)).kind).toBe('expired');
  });
});
