import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../shared/util/clock.ts';
import { checkInvariants } from './invariants/index.ts';
import { runIdOf } from './layers/context.ts';
import type { CallFault } from './layers/faults.ts';
import { changePolicy } from './scenario/policy.ts';
import { FAILURES } from './scenario/tasks.ts';
import { APPENDS, codesOf, faultOnce, kindsOf, oneTaskJob, scripted, TABLE } from './scripted.ts';
import type { Simulation } from './simulation.ts';

test("an accepted repair that is slow to show is not forgotten behind a rival's round", () =>
  scripted(
    {
      behaviours: { load: FAILURES.transient },
      switches: { refusesStaleRepairId: false, repairsFireWebhooks: false },
      timing: { repairLagMs: 0 },
    },
    async (simulation, runId) => {
      const { time, simulator } = simulation.system;
      await time.until(() => simulation.witness.sends.length === 1);
      faultOnce(simulation, ({ operation }) => operation === 'jobs/runs/repair', {
        kind: 'slow-request',
        ms: 10 * SECOND,
      });
      await time.until(() => simulation.witness.sends.length === 2);
      simulator.repair(runId);
      simulator.cancel(runId);
      simulator.timing.repairLagMs = 12 * MINUTE;
      expect(await checkInvariants(simulation)).toEqual([]);
    },
  ));

// It falls between two sweeps, so no listing shows it.
test('a second repair that arrives after the reflection window was not sent again meanwhile', () =>
  scripted(
    {
      behaviours: { load: [FAILURES.transient, FAILURES.transient, APPENDS] },
      switches: { refusesStaleRepairId: false },
    },
    async (simulation, runId) => {
      faultOnce(simulation, ({ service, body }) => service === 'databricks' && body.includes('latest_repair_id'), {
        kind: 'late',
        ms: 7 * MINUTE,
      });
      expect(await checkInvariants(simulation)).toEqual([]);
      expect(kindsOf(simulation, runId)).toEqual(['unknown', 'succeeded']);
      expect(simulation.system.simulator.records.repairs).toHaveLength(2);
    },
  ));

test('a run that is cancelled while a request may yet arrive is unknown, and not left alone', () =>
  scripted({ behaviours: { load: [FAILURES.transient, APPENDS] } }, async (simulation, runId) => {
    faultOnce(simulation, ({ operation }) => operation === 'jobs/runs/repair', { kind: 'late', ms: 8 * MINUTE });
    await simulation.system.time.until(() => simulation.witness.sends.length === 1);
    await simulation.system.time.run(simulation.operator.cancel(runId));
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(kindsOf(simulation, runId)[0]).toBe('unknown');
  }));

test('a cancel waits for a new run whose request went unanswered', () =>
  scripted(
    { tasks: ['load'], behaviours: { load: FAILURES.transient }, entry: { singleTask: 'run-now', waitHours: 1 } },
    async (simulation, runId) => {
      faultOnce(simulation, ({ operation }) => operation === 'jobs/run-now', { kind: 'late', ms: 2 * MINUTE });
      await simulation.system.time.until(() => simulation.witness.sends.length === 1);
      await simulation.system.time.run(simulation.operator.cancel(runId));
      expect(await checkInvariants(simulation)).toEqual([]);
    },
  ));

test("a request that lands after a rival's repair was reported as the outcome is reported too", () =>
  scripted(
    {
      behaviours: { load: [FAILURES.transient, FAILURES.transient, { durationMs: SECOND }] },
      clean: {},
      switches: { refusesStaleRepairId: false, repairsFireWebhooks: false },
      timing: { setupMs: SECOND, taskMs: SECOND },
    },
    async (simulation, runId) => {
      const { time, simulator } = simulation.system;
      faultOnce(simulation, ({ service, body }) => service === 'databricks' && body.includes('latest_repair_id'), {
        kind: 'late',
        ms: 7 * MINUTE,
      });
      await time.until(() => simulation.witness.sends.length === 2);
      simulator.repair(runId);
      expect(await checkInvariants(simulation)).toEqual([]);
      expect(kindsOf(simulation, runId)).toEqual(['succeeded', 'succeeded']);
    },
  ));

test('a new run that starts minutes after its request timed out does not get a budget of its own', () =>
  scripted(
    {
      tasks: ['load'],
      behaviours: { load: { ...FAILURES.transient, durationMs: SECOND } },
      entry: { singleTask: 'run-now', independentRuns: true, maxRepairs: 1 },
    },
    async (simulation, runId) => {
      const { time, simulator, faultHooks } = simulation.system;
      faultOnce(simulation, ({ operation }) => operation === 'jobs/run-now', { kind: 'late', ms: 6 * MINUTE });
      await time.until(() => simulation.witness.sends.length === 1);
      // Nothing asks again until the new run has failed.
      faultHooks.call = ({ service, invocation }) =>
        service === 'databricks' && runIdOf(invocation) === runId ? { kind: 'unreachable' } : undefined;
      await time.advance(12 * MINUTE);
      faultHooks.call = undefined;
      expect(await checkInvariants(simulation)).toEqual([]);
      expect(simulator.records.runs()).toHaveLength(2);
    },
  ));

test("an old run whose repair moved its start time is not taken for another run's lost successor", () =>
  scripted(
    {
      ...oneTaskJob([FAILURES.permanent, FAILURES.transient, { ...FAILURES.transient, durationMs: 2 * MINUTE }]),
      switches: { refusesSingleTaskRepair: false, repairMovesStartTime: true },
    },
    async (simulation, oldRunId) => {
      const { time, simulator, faultHooks } = simulation.system;
      await time.advance(20 * MINUTE);
      const runId = simulator.start(simulator.records.run(oldRunId).jobId, { job_parameters: { day: '2026-11-03' } });
      faultHooks.call = ({ operation, invocation }) =>
        operation === 'jobs/run-now' && runIdOf(invocation) === runId ? { kind: 'request-lost' } : undefined;
      await time.until(() => simulation.witness.sends.length === 1);
      simulator.repair(oldRunId);
      await time.advance(5 * MINUTE);
      expect(kindsOf(simulation, oldRunId)).toEqual(['held', 'restarted']);
    },
  ));

/** The request for a new run meets the fault, and a person repairs the old run as it leaves. */
async function overtakeRunNow(simulation: Simulation, runId: string, fault: CallFault): Promise<void> {
  faultOnce(simulation, ({ operation }) => operation === 'jobs/run-now', fault);
  await simulation.system.time.until(() => simulation.witness.sends.length === 1);
  simulation.system.simulator.repair(runId);
}

test.for<[CallFault, string, number]>([
  [{ kind: 'error-after' }, 'duplicates', 1],
  [{ kind: 'late', ms: 12 * MINUTE }, 'unverified', 1],
  [{ kind: 'request-lost' }, 'unverified', 0],
])("a request for a new run that meets %o is not forgotten behind a person's repair", ([fault, kind, duplicates]) =>
  scripted(oneTaskJob([FAILURES.transient]), async (simulation, runId) => {
    await overtakeRunNow(simulation, runId, fault);
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(kindsOf(simulation, runId)).toEqual([kind]);
    expect(simulation.system.simulator.records.duplicates(TABLE, ['id'])).toBe(duplicates);
  }),
);

test("a request for a new run that may yet arrive is not followed by another when a person's repair fails", () =>
  scripted(oneTaskJob([FAILURES.transient, FAILURES.transient]), async (simulation, runId) => {
    await overtakeRunNow(simulation, runId, { kind: 'late', ms: 12 * MINUTE });
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(kindsOf(simulation, runId)).toEqual(['unknown']);
    expect(simulation.system.simulator.records.runs()).toHaveLength(2);
  }));

test('a run whose job is edited while a repair may yet show is unknown, and not held', () =>
  scripted(
    {
      behaviours: { extract: [FAILURES.transient, {}], load: APPENDS },
      timing: { repairLagMs: 20 * MINUTE },
      switches: { stateChangesBeforeHistory: false },
    },
    async (simulation, runId) => {
      const { time, simulator } = simulation.system;
      faultOnce(simulation, ({ operation }) => operation === 'jobs/runs/repair', { kind: 'error-after' });
      await time.until(() => simulator.records.repairs.length === 1);
      simulation.operator.edit(simulator.records.run(runId).jobId, 'load');
      expect(await checkInvariants(simulation)).toEqual([]);
      expect(simulation.witness.reports[0]!.outcome).toMatchObject({ kind: 'unknown' });
      expect(codesOf(simulation, 0)).toEqual(expect.arrayContaining(['repair-unknown', 'job-changed']));
    },
  ));

test('a request that never arrived does not keep a person from approving for good', () =>
  scripted({ behaviours: { load: [FAILURES.transient, APPENDS] } }, async (simulation, runId) => {
    const { system, witness, operator } = simulation;
    faultOnce(simulation, ({ operation }) => operation === 'jobs/runs/repair', { kind: 'request-lost' });
    await system.time.until(() => witness.sends.length === 1);
    operator.edit(system.simulator.records.run(runId).jobId, 'load');
    await system.time.advance(31 * MINUTE);
    await system.time.run(system.api('repair', runId));
    await system.time.advance(MINUTE);
    expect(codesOf(simulation, 1)).toEqual(expect.arrayContaining(['job-changed', 'repair-unknown']));
    await system.time.run(witness.approve(runId, witness.reports[1]!.outcome, false));
    expect(await checkInvariants(simulation)).toEqual([]);
    expect(kindsOf(simulation, runId).slice(0, 2)).toEqual(['unknown', 'held']);
    expect(system.simulator.records.run(runId).result).toBe('SUCCESS');
  }));

test.for([
  ['succeeds', {}, 'duplicates'],
  ['fails further on', FAILURES.permanent, 'left'],
] as const)("duplicates are reported when a held run's job is dropped and a person's repair %s", ([, report, kind]) =>
  scripted(
    { tasks: ['load', 'report'], behaviours: { load: [{ ...APPENDS, ...FAILURES.transient }, APPENDS], report } },
    async (simulation, runId) => {
      const { system, plans } = simulation;
      // The repeat of the webhook has the run decided under the new policy.
      system.simulator.webhooks.policy = () => [SECOND, 12 * MINUTE];
      await system.time.advance(10 * MINUTE);
      changePolicy(simulation, plans[0]!, 'drops the job', 'load');
      await system.time.advance(10 * MINUTE);
      system.simulator.repair(runId);
      expect(await checkInvariants(simulation)).toEqual([]);
      expect(kindsOf(simulation, runId)).toEqual(['held', 'left', kind]);
      expect(codesOf(simulation, -1)).toContain('duplicates');
    },
  ),
);

test.for<[string, CallFault, string[]]>([
  ['is slow', { kind: 'slow-reply', ms: 14 * SECOND }, ['held', 'restarted']],
  ['is lost', { kind: 'reply-lost' }, ['held', 'unknown']],
])(
  "an approved new run's duplicates are told of when its reply %s, and the job is edited meanwhile",
  ([, fault, kinds]) =>
    scripted(
      { ...oneTaskJob([{ ...APPENDS, ...FAILURES.transient }]), timing: { setupMs: SECOND, taskMs: SECOND } },
      async (simulation, runId) => {
        const { system, witness, operator } = simulation;
        await system.time.advance(10 * MINUTE);
        faultOnce(simulation, ({ operation }) => operation === 'jobs/run-now', fault);
        await system.time.run(witness.approve(runId, witness.reports[0]!.outcome, false));
        await system.time.until(() => witness.sends.length === 1);
        await system.time.advance(6 * SECOND);
        operator.edit(system.simulator.records.run(runId).jobId, 'load');
        await system.time.run(system.api('repair', runId));
        expect(await checkInvariants(simulation)).toEqual([]);
        expect(system.simulator.records.duplicates(TABLE, ['id'])).toBe(1);
        expect(kindsOf(simulation, runId)).toEqual(kinds);
      },
    ),
);
