import { expect } from 'vitest';
import { backtest } from '../../cli/commands/backtest.ts';
import { HOUR } from '../../shared/util/clock.ts';
import { chain } from '../../simulator/index.ts';
import { CONFLICT } from '../support/fixtures/errors.ts';
import { DATED } from '../support/fixtures/jobs.ts';
import { policyOf } from '../support/fixtures/policies.ts';
import { test } from '../support/setup.ts';

const policy = policyOf({ backoffSeconds: 0 });
const FAILS = { behaviours: { load: CONFLICT } };
const SCHEDULED = { trigger: 'PERIODIC' };

/** Plays each run of a one-task job after so many hours. */
async function replay(setup, runs) {
  const { simulator } = setup;
  const jobId = simulator.addJob(chain(['load'], DATED));
  for (const [hours, options] of runs) {
    simulator.skip(hours * HOUR);
    simulator.start(jobId, options);
    simulator.skip();
  }
  return { truth: simulator.records.runs(jobId), ...(await setup.run(backtest, { policy })).json };
}

test.for([
  ['succeeded', {}, { reallyRepaired: 1, failedAgain: 0, neverRepaired: 0 }],
  ['failed', FAILS, { reallyRepaired: 0, failedAgain: 1, neverRepaired: 0 }],
])('a one-task run that was started again until it %s is one failure', async ([result, last, waiting], { setup }) => {
  const { truth, ...report } = await replay(setup, [
    [0, { ...SCHEDULED, ...FAILS }],
    [2, FAILS],
    [1, last],
  ]);
  expect(truth.map((run) => run.result)).toEqual(['FAILED', 'FAILED', last === FAILS ? 'FAILED' : 'SUCCESS']);
  const actualRepair = { at: truth[1].startedAt, result, newRunIds: [truth[1].id, truth[2].id] };
  expect(report).toMatchObject({
    totals: { failures: 1, repair: 1 },
    failures: [{ runId: truth[0].id, failedAt: truth[0].endedAt, actualRepair }],
    waiting,
  });
});

test.for([
  [
    'its schedule',
    [
      [0, { ...SCHEDULED, ...FAILS }],
      [1, { ...SCHEDULED, ...FAILS }],
    ],
  ],
  [
    'someone, for another day',
    [
      [0, FAILS],
      [1, { ...FAILS, job_parameters: { day: '2026-01-01' } }],
    ],
  ],
  [
    'someone, a week later',
    [
      [0, FAILS],
      [168, FAILS],
    ],
  ],
  [
    'a caller, as it does every hour',
    [
      [0, {}],
      [1, {}],
      [1, FAILS],
      [1, FAILS],
      [1, {}],
    ],
  ],
])('a run that is started by %s repairs nothing', async ([, runs], { setup }) => {
  const { truth, failures } = await replay(setup, runs);
  const failed = truth.filter(({ result }) => result === 'FAILED').reverse();
  expect(failures.map(({ runId, actualRepair }) => [runId, actualRepair])).toEqual(
    failed.map(({ id }) => [id, undefined]),
  );
});
