import { onTestFinished } from 'vitest';
import { WORKSPACE } from '../../cli/demo/system.ts';
import { startWorld } from '../../cli/demo/world.ts';
import { outcomesSince } from '../../shared/api/operations/history.ts';
import { failuresOf, startOfDays } from '../../shared/report/failures.ts';
import { readReport } from '../../shared/report/report.ts';
import { trendsOf } from '../../shared/report/trends.ts';
import { MINUTE } from '../../shared/util/clock.ts';

/** What the records of a world say of its last week. */
export function recordsOf({ operations, clock }) {
  const since = (from) => outcomesSince(operations, [WORKSPACE], from);
  const period = () => ({ from: startOfDays(7, clock.now()), to: clock.now() + 1 });
  const rows = () => Array.fromAsync(since(0));
  return {
    rows,
    report: () => readReport(since, period()),
    trends: async (query = {}) => trendsOf(failuresOf(await rows()), period(), { limit: 25, ...query }),
  };
}

export async function startRecordedWorld(policy, options = {}) {
  const world = await startWorld({ policy, sweepMinutes: 0, ...options });
  onTestFinished(() => world.close());
  return {
    ...world,
    ...recordsOf(world),
    async answer(verb, runId, request = {}) {
      const { outcome } = await world.settled(runId);
      await world.advance(20 * MINUTE);
      await world.operations[verb](world.ref(runId), { hold: outcome.id, ...request });
      return (await world.settled(runId)).outcome;
    },
  };
}

/** As release 0.1.0 wrote it. */
export const oldRow = (fields) => ({
  at: 0,
  workspace: 'prod',
  runId: '1',
  jobId: '7',
  jobName: 'nightly',
  outcome: 'held',
  outcomeId: 'abcd1234',
  repairs: 0,
  code: 'partial-write',
  message: 'Why.',
  ...fields,
});

export const heldRow = (fields) =>
  oldRow({ needsPerson: true, team: null, failedAt: fields.at ?? 0, appends: [], preventions: [], ...fields });

export const healedRow = (fields) =>
  oldRow({
    outcome: 'succeeded',
    code: 'succeeded',
    repairs: 1,
    needsPerson: false,
    team: null,
    failedAt: (fields.at ?? 0) - MINUTE,
    recoveredAt: fields.at ?? 0,
    repairedBy: 'tuckpoint',
    ...fields,
  });
