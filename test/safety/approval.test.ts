import { expect, test } from 'vitest';
import { createOperations } from '../../shared/api/in-process.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { graph } from '../../simulator/index.ts';
import { BUG, CONFLICT } from '../support/fixtures/errors.ts';
import { IDEMPOTENT } from '../support/fixtures/policies.ts';
import { DAY_ONE } from '../support/fixtures/tables.ts';
import { followedRun } from '../support/followed-run.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

const asking = (load = [CONFLICT, {}]) => ({ behaviours: { load }, policy: { mode: 'ask', tasks: IDEMPOTENT } });

test('a hold sends nothing until it is approved, and the ledger says by whom and why', async () => {
  const { first, world, records, approve, operations, ref } = await followedRun({ ...asking(), by: 'on-call' });
  expect(verdictLine(first)).toBe('held: mode-ask');
  await world.advance(HOUR);
  expect(records.repairs).toEqual([]);
  await expect(approve({ hold: 'an-older-one' })).rejects.toThrow('not held for the reasons of');

  expect(await approve({ hold: first.id, note: 'the source is back' })).toBe('succeeded: succeeded');
  const { events } = await operations.runStatus(ref);
  expect(events.find(({ type }) => type === 'approved')).toMatchObject({
    by: 'on-call',
    message: expect.stringContaining('the source is back'),
  });
  await expect(approve()).rejects.toThrow('nothing to approve');
  expect(records.repairs).toHaveLength(1);
});

test('approvals that race each other and a fresh check give one repair', async () => {
  const { world, ref, records, outcome } = await followedRun(asking());
  const people = ['a', 'b', 'c', 'd'].map((by) => createOperations(world.services, { by, planTimeoutMs: 0 }));
  const results = await world.run(Promise.allSettled(people.map((person) => person.approve(ref, {}))));
  await world.operations.repair(ref);
  expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
  expect((await outcome()).kind).toBe('succeeded');
  expect(records.repairs).toHaveLength(1);
});

test('a rejection stands through later checks', async () => {
  const { operations, ref, recheck, records } = await followedRun(asking());
  expect((await operations.reject(ref, { note: 'reloaded by hand' })).outcome.kind).toBe('rejected');
  expect(await recheck()).toBe('rejected: rejected');
  expect(records.repairs).toEqual([]);
});

test('a hold expires, and cannot then be approved', async () => {
  const { policy, behaviours } = asking();
  const { world, approve, outcome } = await followedRun({ behaviours, policy: { ...policy, holdHours: 1 } });
  await world.advance(HOUR + MINUTE);
  await expect(approve()).rejects.toThrow('expired');
  await world.sweep();
  expect((await outcome()).kind).toBe('expired');
});

test('a hold ends when someone repairs the run elsewhere', async () => {
  const { world, simulator, runId, outcome, records } = await followedRun(asking());
  simulator.repair(runId);
  await world.advance(10 * MINUTE);
  expect((await outcome()).kind).toBe('succeeded');
  expect(records.repairs).toHaveLength(1);
});

test('an approval covers the reasons seen: a new one holds again, and so does the next failure', async () => {
  const { simulator, jobId, approve, records } = await followedRun(asking([CONFLICT, CONFLICT, {}]));
  simulator.editJob(jobId, (job) => (job.tasks[1].notebook_task.notebook_path = '/v2'));
  expect(await approve()).toBe('held: job-changed');
  expect(records.repairs).toEqual([]);
  expect(await approve()).toBe('held: mode-ask');
  expect(records.repairs).toHaveLength(1);
});

test('a person can go past the budget, by one repair at a time', async () => {
  const behaviours = { load: [CONFLICT, CONFLICT, CONFLICT, {}] };
  const { first, approve, records } = await followedRun({ behaviours, policy: { maxRepairs: 1, tasks: IDEMPOTENT } });
  expect(verdictLine(first)).toBe('exhausted: budget-spent');
  expect(await approve()).toBe('exhausted: budget-spent');
  expect(records.repairs).toHaveLength(2);
  expect(await approve()).toBe('succeeded: succeeded');
});

test('chosen tasks alone are rerun, a disabled one included, and the rest waits for a person', async () => {
  const job = graph({ load: [], report: ['load'], export: { disabled: true } });
  const { approve, records, runId } = await followedRun({
    behaviours: { load: [BUG, {}] },
    job,
    policy: { tasks: IDEMPOTENT },
  });
  expect(await approve({ choices: { tasks: ['load', 'export'] } })).toBe('held: tasks-remain');
  expect(records.attemptCounts(runId)).toEqual({ load: 2, report: 0, export: 1 });
  expect(await approve()).toBe('succeeded: succeeded');
  expect(records.attemptCounts(runId)).toEqual({ load: 2, report: 1, export: 1 });
});

test('each dependent that a person adds is checked', async () => {
  const { approve, outcome, records, runId } = await followedRun({
    behaviours: { load: [CONFLICT, {}] },
    job: graph({ load: [], tidy: { after: ['load'], run_if: 'ALL_DONE' } }),
    named: true,
  });
  expect(await approve({ choices: { withDependents: true } })).toBe('held: not-declared');
  expect(reasonOf(await outcome(), 'not-declared').message).toMatch(/^tidy/);
  await approve();
  expect(records.attemptCounts(runId)).toEqual({ load: 2, tidy: 2 });
});

test.each([false, true])('an override lasts until it is reset (the workspace keeps it: %s)', async (keeps) => {
  const { policy, behaviours } = asking([CONFLICT, CONFLICT, CONFLICT, {}]);
  const switches = { runKeepsRepairParameters: keeps, repairInheritsParameters: keeps };
  const { approve, records, runId } = await followedRun({ behaviours, policy: { ...policy, maxRepairs: 3 }, switches });
  await approve({ choices: { set: { day: '2026-11-01' } } });
  await approve();
  await approve({ choices: { reset: ['day'] } });
  const loads = records.run(runId).attempts.filter(({ taskKey }) => taskKey === 'load');
  expect(loads.map(({ parameters }) => parameters.day)).toEqual([DAY_ONE, '2026-11-01', '2026-11-01', DAY_ONE]);
});

test('a cancelled run is repaired only on request, and its writes are still checked', async () => {
  const before = (simulator, runId) => simulator.after(2 * MINUTE, () => simulator.cancel(runId));
  const { first, approve, table } = await followedRun({ before });
  expect(verdictLine(first)).toBe('left: cancelled');
  await expect(approve()).rejects.toThrow('--cancelled');
  expect(await approve({ choices: { cancelled: true } })).toBe('held: partial-write');
  expect(await approve({ rollback: true })).toBe('succeeded: succeeded');
  expect(table()).toEqual({ rows: 5, duplicates: 0 });
});

test('with onJobChange: repair, deploying a fix resumes a run that was held for a bug', async () => {
  const policy = { onJobChange: 'repair', tasks: IDEMPOTENT };
  const { first, world, simulator, outcome } = await followedRun({ behaviours: { load: [BUG, {}] }, policy });
  expect(verdictLine(first)).toBe('held: permanent-failure');
  await world.advance(5 * MINUTE);
  simulator.code.editNotebook('/Workspace/jobs/load');
  await world.sweep();
  expect((await outcome()).kind).toBe('succeeded');
});

test('an approval that leaves a task out does not waive its write for a later one that takes it in', async () => {
  const it = await followedRun();
  await it.operations.approve(it.ref, { choices: { tasks: ['extract'] } });
  const { covers } = (await it.world.services.ledger.record(it.ref)).approval;
  expect([it.first.reasons[0].code, covers]).toEqual(['partial-write', []]);
});
