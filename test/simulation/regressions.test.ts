import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../shared/util/clock.ts';
import { checkInvariants } from './invariants/index.ts';
import { changePolicy } from './scenario/policy.ts';
import { FAILURES } from './scenario/tasks.ts';
import { APPENDS, codesOf, faultOnce, kindsOf, oneTaskJob, scripted, TABLE } from './scripted.ts';

test('a new run that fails is not replaced when a person has meanwhile repaired the run that it replaced', () => {
  const attempts = [FAILURES.transient, { ...FAILURES.transient, durationMs: 10 * MINUTE }];
  return scripted(oneTaskJob(attempts), async (simulation, runId) => {
    await simulation.system.time.advance(4 * MINUTE);
    simulation.system.simulator.repair(runId);
    expect(await checkInvariants(simulation)).toEqual([]);
  });
});

test('stale reads of the run that was replaced do not hold the new one', () => {
  const attempts = [{ ...FAILURES.transient, durationMs: 20 * MINUTE }, FAILURES.transient];
  return scripted(oneTaskJob(attempts), async (simulation, runId) => {
    const { time, simulator } = simulation.system;
    while (!simulator.records.runs()[1]?.result) await time.advance(SECOND / 2);
    const catchUp = simulator.faults.add(({ query }) =>
      query.run_id === runId ? { staleMs: 15 * MINUTE } : undefined,
    );
    await time.advance(4 * MINUTE);
    catchUp();
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(simulator.records.runs().map(({ result }) => result)).toEqual(['FAILED', 'FAILED', 'SUCCESS']);
  });
});

test('a failure whose webhook is followed by one stale read of a closed run is reported', () =>
  scripted({ behaviours: { load: [{}, { ...FAILURES.permanent, durationMs: SECOND }] } }, async (simulation, runId) => {
    const { time, simulator } = simulation.system;
    await time.advance(100 * SECOND);
    simulator.cancel(runId);
    await time.advance(9 * MINUTE);
    faultOnce(simulation, ({ operation }) => operation === 'jobs/runs/get', { kind: 'stale', ms: 30 * SECOND });
    simulator.repair(runId);
    expect(await checkInvariants(simulation)).toEqual([]);
  }));

test("a run that was replaced gets no second new run when a person's repair of it fails", () => {
  const attempts = [FAILURES.transient, APPENDS, FAILURES.transient];
  return scripted(oneTaskJob(attempts), async (simulation, runId) => {
    const { time, simulator } = simulation.system;
    await time.advance(10 * MINUTE);
    simulator.repair(runId);
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(simulator.records.runs()).toHaveLength(2);
    expect(simulator.records.rows(TABLE)).toHaveLength(2);
  });
});

test('a step that runs twice at once reports one outcome, under one id', () =>
  scripted({ behaviours: { load: FAILURES.permanent } }, async (simulation) => {
    simulation.system.faultHooks.invocation = (name) => (name === 'inspect' ? { kind: 'twice', ms: 0 } : undefined);
    expect(await checkInvariants(simulation)).toEqual([]);
    const ids = simulation.witness.notices.map((notice) => (notice.type === 'outcome' ? notice.id : notice.type));
    expect(new Set(ids).size).toBe(1);
  }));

test('a hold whose expiry could not be published is not opened again', () =>
  scripted({ behaviours: { load: FAILURES.permanent }, entry: { holdHours: 0.25 } }, async (simulation, runId) => {
    faultOnce(simulation, ({ service, body }) => service === 'sqs' && body.includes('"expired"'), {
      kind: 'error-before',
    });
    await simulation.system.time.advance(25 * MINUTE);
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(kindsOf(simulation, runId)).toEqual(['held', 'expired']);
    expect(simulation.witness.notices.at(-1)).toMatchObject({ outcome: { kind: 'expired' } });
  }));

test('rows that a new run and a repair of the run that it replaced have both written are reported', () =>
  scripted(oneTaskJob([FAILURES.transient]), async (simulation, runId) => {
    await simulation.system.time.advance(10 * MINUTE);
    simulation.system.simulator.repair(runId);
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(simulation.system.simulator.records.duplicates(TABLE, ['id'])).toBe(1);
    expect(kindsOf(simulation, runId)).toEqual(['restarted', 'duplicates']);
  }));

// It falls between two sweeps, so no listing shows it.
test("a person's short repair of a run that has healed fails with no webhook, and that is reported", () =>
  scripted(
    {
      behaviours: { extract: [FAILURES.transient, {}, { ...FAILURES.permanent, durationMs: SECOND }], load: APPENDS },
      switches: { repairsFireWebhooks: false },
    },
    async (simulation, runId) => {
      await simulation.system.time.advance(21 * MINUTE);
      simulation.system.simulator.repair(runId, { rerun_tasks: ['extract'] });
      expect(await checkInvariants(simulation)).toEqual([]);
      expect(kindsOf(simulation, runId)).toEqual(['succeeded', 'held']);
    },
  ));

test('rows that a task wrote twice are reported although a later task keeps the run from succeeding', () =>
  scripted(
    {
      tasks: ['load', 'report'],
      behaviours: { load: [{ ...APPENDS, ...FAILURES.transient }, APPENDS], report: FAILURES.permanent },
    },
    async (simulation, runId) => {
      await simulation.system.time.advance(10 * MINUTE);
      simulation.system.simulator.repair(runId);
      expect(await checkInvariants(simulation)).toEqual([]);
      expect(simulation.system.simulator.records.duplicates(TABLE, ['id'])).toBe(1);
      expect(simulation.witness.reports.at(-1)!.outcome.reasons.map(({ code }) => code)).toContain('duplicates');
    },
  ));

test('a hold that is first decided long after the failure still waits for the warehouse to start', () =>
  scripted({ behaviours: { load: { ...APPENDS, ...FAILURES.permanent } } }, async (simulation) => {
    const { time, simulator, faultHooks } = simulation.system;
    simulator.warehouse.stop();
    faultHooks.call = ({ operation }) => (operation.startsWith('sql/') ? { kind: 'dies-before' } : undefined);
    await time.advance(14 * MINUTE);
    faultHooks.call = undefined;
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(simulation.witness.reports[0]!.outcome.reasons.map(({ code }) => code)).toContain('partial-write');
  }));

test("a person's short repair of a continuous job's run fails with no webhook, and that is reported", () =>
  scripted(
    {
      behaviours: { extract: [FAILURES.permanent, { ...FAILURES.permanent, durationMs: SECOND }] },
      switches: { repairsFireWebhooks: false },
    },
    async (simulation, runId) => {
      const { simulator, time } = simulation.system;
      const { jobId } = simulator.records.run(runId);
      const continuous = { pause_status: 'PAUSED' };
      simulation.jobs.get(jobId)!.settings.continuous = continuous;
      simulation.owners.edit(jobId, (job) => void (job.continuous = continuous));
      await time.advance(21 * MINUTE);
      simulator.repair(runId);
      expect(await checkInvariants(simulation)).toEqual([]);
      expect(kindsOf(simulation, runId)).toEqual(['left', 'left']);
    },
  ));

test.for([
  ['side by side', FAILURES.transient, 5 * SECOND],
  ['with the repair last', { computeFails: true }, 3 * MINUTE],
] as const)(
  'rows that a new run and a repair of the old one wrote %s, naming neither, are reported',
  ([, failure, repairLagMs]) => {
    const unnamed = { writes: APPENDS.writes!.map((write) => ({ ...write, through: 'warehouse' as const })) };
    const script = { ...oneTaskJob([failure, unnamed, unnamed]), timing: { repairLagMs } };
    return scripted(script, async (simulation, runId) => {
      const { simulator } = simulation.system;
      simulator.faults.add(({ endpoint }) => {
        if (endpoint === 'jobs/run-now') simulator.repair(runId);
        return undefined;
      });
      expect(await checkInvariants(simulation)).toEqual([]);
      expect(simulator.records.duplicates(TABLE, ['id'])).toBeGreaterThan(0);
    });
  },
);

test('a write from before the round of an attempt that never started is not taken for its own', () =>
  scripted(
    { tasks: ['load', 'report'], behaviours: { load: { computeFails: true } }, entry: { mode: 'ask' } },
    async (simulation, runId) => {
      const { time, simulator } = simulation.system;
      await time.advance(5 * MINUTE);
      simulator.write({ table: TABLE, rows: [{ id: 'other' }] }, 'outside');
      await time.advance(MINUTE);
      simulator.repair(runId);
      await time.advance(SECOND);
      simulator.cancel(runId);
      await time.advance(MINUTE);
      simulator.repair(runId);
      await time.advance(15 * MINUTE);
      expect(simulator.records.run(runId).attempts.map(({ taskKey, result }) => `${taskKey} ${result}`)).toContain(
        'load CANCELED',
      );
      expect(codesOf(simulation, -1)).toContain('safe-to-rerun');
    },
  ));

test("a person's short repair of a cancelled run fails with no webhook, and that is reported", () =>
  scripted(
    { behaviours: { load: FAILURES.permanent }, switches: { repairsFireWebhooks: false } },
    async (simulation, runId) => {
      const { time, simulator } = simulation.system;
      await time.advance(100 * SECOND);
      simulator.cancel(runId);
      await time.advance(9 * MINUTE);
      simulator.repair(runId);
      await checkInvariants(simulation);
      expect(kindsOf(simulation, runId)).toEqual(['left', 'held']);
    },
  ));

const FAILS_WRITING = { ...APPENDS, ...FAILURES.permanent };
/** It fails, and its statement commits afterwards. */
const landsLate = (lateMs: number) => ({
  ...FAILURES.transient,
  writes: APPENDS.writes!.map((write) => ({ ...write, through: 'warehouse' as const, lateMs })),
});
const quick = { ...APPENDS, durationMs: 5 * SECOND };

test.for([
  ['the new run fails, and its statement lands after the repair', landsLate(3 * MINUTE), quick],
  ['the new run writes and fails after the repair', { ...FAILS_WRITING, durationMs: 8 * MINUTE }, quick],
  [
    'the repair fails, and its statement lands after the new run',
    { ...APPENDS, durationMs: 2 * MINUTE },
    landsLate(5 * MINUTE),
  ],
] as const)('rows of both a new run and a repair of the old one are reported when %s', ([, ofNewRun, ofRepair]) =>
  scripted(oneTaskJob([FAILURES.transient, ofNewRun, ofRepair]), async (simulation, runId) => {
    const { time, simulator } = simulation.system;
    while (simulator.records.runs().length < 2) await time.advance(10 * SECOND);
    await time.advance(30 * SECOND);
    simulator.repair(runId);
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(simulator.records.duplicates(TABLE, ['id'])).toBe(1);
  }),
);

test('rows that a new run writes before it fails, once the run that it replaced has succeeded, are reported', () =>
  scripted(oneTaskJob([FAILURES.transient, FAILURES.permanent, APPENDS, FAILS_WRITING]), async (simulation, runId) => {
    const { time, simulator } = simulation.system;
    await time.advance(10 * MINUTE);
    simulator.repair(runId);
    await time.advance(10 * MINUTE);
    simulator.repair(simulator.records.runs().find(({ id }) => id !== runId)!.id);
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(simulator.records.duplicates(TABLE, ['id'])).toBe(1);
  }));

test.for(['drops the declarations', 'calls the task idempotent'] as const)(
  'rows that a task writes twice are reported although, before it first ran, the policy %s',
  (change) =>
    scripted(
      { behaviours: { extract: [FAILURES.permanent, {}], load: [FAILS_WRITING, APPENDS] } },
      async (simulation, runId) => {
        const { time, simulator } = simulation.system;
        await time.advance(5 * MINUTE);
        changePolicy(simulation, simulation.plans[0]!, change, 'load');
        for (let repairs = 0; repairs < 2; repairs++) {
          simulator.repair(runId);
          await time.advance(10 * MINUTE);
        }
        expect(await checkInvariants(simulation)).toEqual([]);
        expect(kindsOf(simulation, runId).at(-1)).toBe('duplicates');
      },
    ),
);
