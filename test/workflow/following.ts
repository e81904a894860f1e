import { describe, expect, test } from 'vitest';
import { readSharedSnapshot } from '../../shared/ledger/snapshots.ts';
import { takeLease, triggerReconcile } from '../../shared/reconcile/lease.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { graph } from '../../simulator/index.ts';
import { failing, FLAKY } from '../support/fixtures/errors.ts';
import { notebook, sales } from '../support/fixtures/jobs.ts';
import { bothWays, fileOf, startWorkflowWorld } from '../support/workflows.ts';

const SLOW = { durationMs: 10 * MINUTE };

/** load, beside a task that keeps the run going. */
const beside = (load, more = {}) => ({
  name: 'beside',
  maxRepairs: 0,
  tasks: [notebook('load', load), notebook('slow')],
  ...more,
});

describe('following a task', () => {
  test.each([
    ['no retry setting', {}, false],
    ['max_retries 0', { max_retries: 0, config: {} }, false],
    ['an interval alone', { min_retry_interval_millis: 1000, retry_on_timeout: false }, false],
    ['max_retries 1', { max_retries: 1 }, true],
    ['serverless compute', { config: {} }, true],
  ])('with %s and no repair, a failure is final at once or with the run', (_, load, waits) =>
    bothWays(async ({ launch, wait, simulator, truth }) => {
      simulator.behave({ load: FLAKY, slow: { durationMs: 4 * MINUTE } });
      const { runId } = await launch({ workflow: beside(load) });
      expect(await wait(runId, 'load')).toEqual({
        error: 'Tuckpoint.TaskFailed',
        cause: expect.stringContaining('Connection reset'),
      });
      expect(truth(runId).active).toBe(!waits);
    })(),
  );

  test(
    'unlimited retries are followed to the attempt that succeeds',
    bothWays(
      async ({ launch, wait, simulator, truth, attempts }) => {
        simulator.behave({ load: failing(2), slow: SLOW });
        const { runId } = await launch({
          workflow: beside({ max_retries: -1, min_retry_interval_millis: 2 * MINUTE }),
        });
        expect(await wait(runId, 'load')).toMatchObject({ taskRunId: attempts(runId, 'load')[2].id });
        expect(truth(runId).active).toBe(true);
        expect(await wait(runId, 'lode')).toEqual({
          error: 'InvalidInput',
          cause: expect.stringContaining('no task named lode'),
        });
      },
      { switches: { retryShowsWhileWaiting: false, tasksNewestFirst: true, hugeIds: true } },
    ),
  );

  test(
    'a blocked task is awaited through a long back-off and a repair that is slow to show',
    bothWays(
      async ({ launch, wait, simulator }) => {
        simulator.behave({ load: failing(1) });
        const { runId } = await launch({ workflow: sales({}, { maxRepairs: 1, backoffSeconds: 900 }) });
        expect(await wait(runId, 'report')).toMatchObject({ repairs: 1 });
      },
      { switches: { stateChangesBeforeHistory: true }, timing: { repairLagMs: 2 * MINUTE } },
    ),
  );

  test(
    'a hold keeps it waiting, up to its deadline or until a person answers',
    bothWays(async ({ launch, wait, begin, run, simulator, operations, ref, advance }) => {
      simulator.behave({ load: failing(1) });
      const { runId } = await launch({ workflow: sales({ idempotent: undefined }) });
      expect(await wait(runId, 'report', 300)).toEqual({
        error: 'Tuckpoint.Held',
        cause: expect.stringMatching(/is blocked, as load failed/),
      });
      const waiting = begin.wait(runId, 'load');
      await advance(MINUTE);
      await operations.approve(ref(runId), {});
      expect(await run(waiting)).toMatchObject({ repairs: 1 });
    }),
  );

  test(
    'a draft that is pasted into a definition clears no task',
    bothWays(async ({ launch, wait, simulator }) => {
      simulator.behave({ load: failing(1) });
      const { runId } = await launch({ workflow: sales({ confirmed: false }) });
      expect(await wait(runId, 'report', 300)).toMatchObject({ error: 'Tuckpoint.Held' });
      expect(simulator.records.repairs).toEqual([]);
    }),
  );

  test(
    'with no coordinator, the grace window restarts with each repair, and the watcher sends none',
    bothWays(
      async ({ wait, simulator, writes, clock, truth }) => {
        const runId = simulator.start(
          simulator.addJob(graph({ load: [], b: [] }, { tags: { tuckpoint: 'auto' } }), { load: FLAKY }),
        );
        simulator.after(4 * MINUTE, () => simulator.repair(runId));
        expect(await wait(runId, 'load')).toEqual({
          error: 'Tuckpoint.TaskFailed',
          cause: expect.stringContaining('No repair showed within 300 s'),
        });
        expect(truth(runId).rounds).toHaveLength(2);
        expect(clock.now() - truth(runId).endedAt).toBeGreaterThanOrEqual(5 * MINUTE);
        expect(writes()).toEqual([]);
      },
      { sweepMinutes: 0, webhooks: false },
    ),
  );

  test(
    '40 watchers cost at most twice the Databricks calls of one',
    bothWays(
      async ({ launch, begin, run, simulator, clock }) => {
        async function cost(watchers) {
          const { runId } = await launch({ workflow: beside({}) });
          const before = simulator.records.requests.length;
          const waits = Array.from({ length: watchers }, (_, index) =>
            clock.sleep(index * 700).then(() => begin.wait(runId, 'load')),
          );
          for (const result of await run(Promise.all(waits))) expect(result).toMatchObject({ runId });
          return simulator.records.requests.length - before;
        }
        const one = await cost(1);
        expect(await cost(40)).toBeLessThanOrEqual(2 * one);
      },
      { sweepMinutes: 0 },
    ),
  );
});

test('the command exits with 3 only if its time runs out while the run is held', async () => {
  const { simulator, command, run, said } = await startWorkflowWorld();
  simulator.behave({ load: FLAKY });
  const { json } = await run(command('run', fileOf(sales({ idempotent: undefined }))));
  const watch = (timeout) => run(command('watch', json.runId, { timeout }));
  expect((await watch(MINUTE)).status).toBe(1);
  const held = await watch(5 * MINUTE);
  expect(held).toMatchObject({ status: 3, json: { outcome: 'held' } });
  expect(held.json.reasons[0].code).toBe('not-declared');
  const shown = said() + JSON.stringify(held.lines);
  for (const part of ['The run is held', 'may still commit', 'To decide:']) expect(shown.split(part)).toHaveLength(2);
});

test.each([
  ['a job that is off', { mode: 'off' }, 'failed'],
  ['an observed job', { mode: 'observe' }, 'failed'],
  ['maxRepairs 0', { mode: 'auto', maxRepairs: 0 }, 'failed'],
  ['a spent budget', { mode: 'auto', maxRepairs: 1 }, 'exhausted', 'repair'],
  ['a cancelled run', { mode: 'auto' }, 'cancelled', 'cancel'],
])('with %s, a wait ends the same way before the outcome is recorded as after', async (_, settings, outcome, act) => {
  const policy = { jobs: [{ match: { name: 'nightly' }, ...settings }] };
  const world = await startWorkflowWorld({ policy, webhooks: false, sweepMinutes: 0 });
  const { simulator, services, operations, ref, run, advance } = world;
  const job = graph({ load: [], b: [] }, { name: 'nightly' });
  const runId = simulator.start(simulator.addJob(job, { load: act === 'cancel' ? SLOW : FLAKY }));
  await advance(5 * MINUTE);
  if (act) simulator[act](runId);
  await advance(5 * MINUTE);
  expect(await operations.watch(ref(runId), {})).toMatchObject({ outcome });
  expect(await services.ledger.record(ref(runId))).toBeUndefined();
  const { ruledOut } = (await readSharedSnapshot(services.ledger.table, ref(runId))).snapshot;

  await run(triggerReconcile(services, ref(runId)));
  await advance(10 * MINUTE);
  expect((await services.ledger.record(ref(runId))).outcome.kind).toBe(ruledOut.kind);
  expect(await operations.watch(ref(runId), {})).toMatchObject({ outcome });
});

describe('with no webhook', () => {
  const managed = (simulator, load) =>
    simulator.start(simulator.addJob(graph({ load: [], b: [] }, { tags: { tuckpoint: 'auto' } }), { load }));
  // The next sweep is an hour away, so until then only a watcher could start an execution.
  const start = () => startWorkflowWorld({ webhooks: false, sweepMinutes: 60 });
  const poller = ({ operations, handler, run, ref }, runId) => {
    const watchers = { read: {}, state: {} };
    const ask = {
      read: () => operations.watch(ref(runId), watchers.read),
      state: () => run(handler({ action: 'watch', ...ref(runId), watcher: watchers.state })),
    };
    return async (who) => {
      const result = await ask[who]();
      watchers[who] = result.watcher;
      return result;
    };
  };

  test('the read grant starts nothing and says what is awaited, and a state then starts one execution', async () => {
    const world = await start();
    const { simulator, services, executions, ref, advance, until, truth } = world;
    const runId = managed(simulator, FLAKY);
    const poll = poller(world, runId);
    await poll('read');
    await until(() => !truth(runId).active);
    await advance(MINUTE);
    expect((await poll('read')).message).toMatch(/Waiting for a repair\. .* its webhook or the next sweep/);
    expect(executions.list(runId)).toEqual([]);
    expect(await services.ledger.record(ref(runId))).toBeUndefined();

    // The reader's snapshot is still fresh, so the state does not see the end for itself.
    await poll('state');
    await poll('state');
    expect(executions.list(runId)).toHaveLength(1);
  });

  test('a dead execution is replaced by a state, and not on the read grant', async () => {
    const world = await start();
    const { simulator, services, executions, ref, advance, run } = world;
    const runId = managed(simulator, FLAKY);
    const poll = poller(world, runId);
    await run(takeLease(services, ref(runId)));
    await advance(10 * MINUTE);
    const before = await services.ledger.record(ref(runId));
    expect((await poll('read')).message).toContain('the next sweep');
    expect(executions.list(runId)).toEqual([]);
    expect(await services.ledger.record(ref(runId))).toEqual(before);
    await poll('state');
    expect(executions.list(runId)).toHaveLength(1);
  });

  test('a state does not get a run that ended long ago repaired', async () => {
    const world = await start();
    const runId = managed(world.simulator, FLAKY);
    await world.advance(HOUR / 2);
    await poller(world, runId)('state');
    expect(world.executions.list(runId)).toEqual([]);
  });

  test('on the read grant, a success after a retried write waits for the sweep to have it verified', async () => {
    const policy = { jobs: [{ match: { name: 'retried' }, mode: 'auto', tasks: { load: { writes: ['a.b.c'] } } }] };
    const { simulator, command, run, said, services, ref } = await startWorkflowWorld({ webhooks: false, policy });
    const tasks = [{ task_key: 'load', notebook_task: { notebook_path: '/load' }, max_retries: 1 }];
    const runId = simulator.start(simulator.addJob({ name: 'retried', tasks }, { load: failing(1) }));
    const { json } = await run(command('watch', runId));
    expect(said()).toContain('still to be verified');
    // The table does not exist, so it cannot be checked.
    expect(json.outcome).toBe('unverified');
    expect((await services.ledger.record(ref(runId))).outcome.kind).toBe('unverified');
  });
});

describe('cancel', () => {
  test(
    'stops a run, and no repair follows',
    bothWays(async ({ launch, cancel, wait, advance, simulator, writes }) => {
      simulator.behave({ load: FLAKY, slow: SLOW });
      const { runId } = await launch({ workflow: beside({}, { maxRepairs: 2 }) });
      await advance(2 * MINUTE);
      expect(await cancel(runId)).toMatchObject({ cancelledId: runId });
      expect(await wait(runId)).toMatchObject({ error: 'Tuckpoint.Cancelled' });
      await advance(HOUR / 4);
      expect(writes('runs/').map(({ endpoint }) => endpoint)).toEqual(['jobs/runs/cancel']);
    }),
  );

  test.each([true, false])(
    'between retries, cancels the next attempt (listed while it waits: %s)',
    (retryShowsWhileWaiting) =>
      bothWays(
        async ({ launch, cancel, advance, simulator, attempts, writes }) => {
          simulator.behave({ load: [FLAKY, SLOW] });
          const { runId } = await launch({
            workflow: beside({ max_retries: 3, min_retry_interval_millis: 3 * MINUTE }, { maxRepairs: 2 }),
          });
          await advance(2 * MINUTE);
          const { cancelledId } = await cancel(runId, 'load');
          await advance(HOUR / 4);
          expect(attempts(runId, 'load')).toMatchObject([
            { result: 'FAILED' },
            { id: cancelledId, result: 'CANCELED' },
          ]);
          expect(writes('runs/')).toHaveLength(1);
        },
        { switches: { retryShowsWhileWaiting } },
      )(),
  );

  test(
    'waits for a repair that was sent to show, and cancels it',
    bothWays(
      async ({ launch, cancel, until, advance, simulator, truth }) => {
        simulator.behave({ load: [FLAKY, SLOW] });
        const { runId } = await launch({ workflow: sales() });
        await until(() => simulator.records.repairs.length > 0);
        expect(await cancel(runId)).toMatchObject({ cancelledId: runId });
        await advance(HOUR / 4);
        expect(truth(runId).rounds).toMatchObject([{ result: 'FAILED' }, { result: 'CANCELED' }]);
      },
      { timing: { repairLagMs: MINUTE } },
    ),
  );

  test.each([
    ['went unanswered', { status: 504, lateMs: HOUR }, 0],
    ['was accepted and has not shown', undefined, HOUR],
  ])('does not rule out a repair whose request %s', async (_, fault, repairLagMs) => {
    const { run, command, until, simulator, writes } = await startWorkflowWorld({ timing: { repairLagMs } });
    simulator.behave({ load: failing(1) });
    if (fault) simulator.faults.add({ on: 'jobs/runs/repair', ...fault });
    const { runId } = (await run(command('run', fileOf(sales())))).json;
    await until(() => writes('runs/repair').length > 0);
    expect((await run(command('cancel', runId))).json.message).toMatch(
      /Nothing more will be sent.*may still take effect/,
    );
  });

  test("waits out an unanswered request, although a person's repair has shown since", async () => {
    const { run, command, until, simulator, writes, clock } = await startWorkflowWorld({ timing: { setupMs: 0 } });
    const brief = { ...FLAKY, durationMs: 1000 };
    simulator.behave({ load: [brief, brief, {}] });
    simulator.faults.add({ on: 'jobs/runs/repair', status: 504, lateMs: HOUR });
    const { runId } = (await run(command('run', fileOf(sales({}, { maxRepairs: 1 }))))).json;
    await until(() => writes('runs/repair').length > 0);
    const sentAt = clock.now();
    simulator.repair(runId);
    await until(() => simulator.records.run(runId).rounds[1]?.result === 'FAILED');
    expect((await run(command('cancel', runId))).json.cancelledId).toBeNull();
    expect(clock.now() - sentAt).toBeGreaterThanOrEqual(5 * MINUTE);
  });

  test(
    'during a back-off stops the repair, and after a success does nothing',
    bothWays(async ({ launch, cancel, advance, simulator, writes }) => {
      simulator.behave({ load: failing(1) });
      const { runId } = await launch({ workflow: sales({}, { backoffSeconds: 600 }) });
      await advance(6 * MINUTE);
      for (const task of ['extract', undefined]) expect(await cancel(runId, task)).toMatchObject({ cancelledId: null });
      await advance(HOUR / 4);
      expect(writes('runs/')).toEqual([]);
    }),
  );
});

test('a wait says why it cannot read the run', async () => {
  const { run, command, simulator, said } = await startWorkflowWorld();
  simulator.faults.add({ status: 503, times: 1000 });
  await run(command('watch', '42', { timeout: 2 * MINUTE }));
  expect(said()).toMatch(/Waiting for the run to be read.*HTTP 503/);
});
