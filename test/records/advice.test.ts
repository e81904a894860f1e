import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { DAY, HOUR, MINUTE } from '../../shared/util/clock.ts';
import { chain, graph, notebook } from '../../simulator/index.ts';
import { CONFLICT, failing } from '../support/fixtures/errors.ts';
import { DATED, DATED_BY_START, etl } from '../support/fixtures/jobs.ts';
import { IDEMPOTENT, policyOf } from '../support/fixtures/policies.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { READ, REPLACES } from '../support/nightly-code.ts';
import { startRecordedWorld } from './support.ts';

const FILE = '/Volumes/prod/raw/in/orders.csv';
const MOVES = `dbutils.fs.mv("${FILE}", "/Volumes/prod/raw/done/orders.csv")`;
const POSTS = 'import requests\nrequests.post("https://hooks.example.com/alert", json={})';
const APPEND = `df.write.mode("append").saveAsTable("${ORDERS}")`;

/** Plays a scene under these settings, and returns the codes that held a run, and what the report advises. */
async function play(scene, settings = {}) {
  const policy = policyOf({ backoffSeconds: 0, tasks: IDEMPOTENT, ...settings });
  const world = await startRecordedWorld(policy, { sweepMinutes: scene.sweepMinutes ?? 0 });
  await scene(world, world.simulator);
  await world.advance(20 * MINUTE);
  const { pages, changes } = await world.report();
  await world.close();
  const held = world.notices.flatMap(({ outcome }) => outcome?.reasons.filter(({ effect }) => effect === 'hold') ?? []);
  return { pages, codes: held.map(({ code }) => code), steps: changes.flatMap(({ steps }) => steps) };
}

const withCode = (tasks, code) => (world, simulator) => {
  simulator.addTable(ORDERS, []);
  simulator.addCode(Object.fromEntries(Object.entries(code).map(([key, text]) => [`/jobs/${key}`, notebook(text)])));
  simulator.start(world.addJob(graph(tasks, DATED), { load: failing(1) }));
};

const lateInput = ({ succeededBefore, afterMs, job = DATED }) =>
  Object.assign(
    async (world, simulator) => {
      const jobId = world.addJob(etl(job), { load: simulator.inputs.reader([FILE]) });
      if (succeededBefore) simulator.start(jobId, { behaviours: { load: {} } });
      await world.advance(20 * MINUTE);
      simulator.start(jobId);
      await world.advance(afterMs);
      simulator.inputs.put({ [FILE]: 'abc' });
      await world.advance(HOUR + afterMs / 4);
    },
    { sweepMinutes: 30 },
  );

/** The first run fails only after `meanwhile`. */
const slowToFail =
  (meanwhile, job = DATED, code = APPEND) =>
  async (world, simulator) => {
    simulator.addTable(ORDERS, []);
    simulator.addCode({
      '/Workspace/jobs/load': notebook(READ, code),
      '/Workspace/jobs/report': notebook('print(1)'),
    });
    const jobId = world.addJob(chain(['load', 'report'], { ...job, max_concurrent_runs: 2 }));
    simulator.start(jobId, { behaviours: { load: [{ ...CONFLICT, durationMs: 30 * MINUTE }, {}] } });
    await world.advance(MINUTE);
    meanwhile(simulator, jobId);
    await world.advance(40 * MINUTE);
  };

test.for([
  ['independentRuns: true', slowToFail((simulator, id) => simulator.start(id, { job_parameters: { day: 'other' } }))],
  [
    'onJobChange: repair',
    slowToFail((simulator) => simulator.editCode({ '/Workspace/jobs/load': notebook(READ, REPLACES) })),
  ],
  ['lateInputMinutes: 240', lateInput({ succeededBefore: true, afterMs: 2 * HOUR })],
  [
    'singleTask: run-now',
    (world, simulator) => {
      simulator.addTable(ORDERS, []);
      simulator.addCode({ '/Workspace/jobs/load': notebook(READ, APPEND) });
      const outcomes = [CONFLICT, {}];
      simulator.start(world.addJob(chain(['load'], DATED), { load: () => outcomes.shift() }));
    },
    { tasks: {} },
  ],
] as const)('%s is advised, and with it the same failure pages nobody', async ([line, scene, settings = {}]) => {
  expect(await play(scene, settings)).toMatchObject({ pages: 1, steps: [{ policy: line }] });
  expect(await play(scene, { ...settings, ...parse(line) })).toMatchObject({ pages: 0 });
});

test('a longer wait is not advised for code that has never succeeded, which gets no wait', async () => {
  expect(await play(lateInput({ afterMs: HOUR }))).toEqual({ pages: 1, codes: ['input-missing'], steps: [] });
});

test('a date is advised for a job that has none, and not for one whose delivery has none', async () => {
  const overnight = async (world) => {
    await world.advance(DAY - (world.clock.now() % DAY) - 10 * MINUTE);
    await slowToFail(
      () => {},
      {},
      'import datetime\ndf.where(df.day == datetime.date.today()).count()',
    )(world, world.simulator);
  };
  expect((await play(overnight)).steps).toMatchObject([{ advice: expect.stringContaining('iso_date') }]);
  const { codes, steps } = await play(lateInput({ afterMs: DAY, job: DATED_BY_START }));
  expect([codes.at(-1), steps]).toEqual(['day-turned', []]);
});

test.for([
  [
    'a cleanup',
    { after: ['load'], run_if: 'ALL_DONE' },
    /^Task tidy ran after.*depend on load, with run_if: ALL_SUCCESS/,
  ],
  ['a failure handler', { after: ['load'], run_if: 'AT_LEAST_ONE_FAILED' }, /^Task tidy.*only report the failure/],
  ['another branch', [], /^A task on another branch.*depend on load/],
])('for %s that moves the input, the advice quotes it and leaves the alert alone', async ([, tidy, advice]) => {
  const tasks = { load: [], report: ['load'], tidy, alert: { after: ['load'], run_if: 'AT_LEAST_ONE_FAILED' } };
  const { steps } = await play(
    withCode(tasks, { load: `spark.read.csv("${FILE}").count()`, tidy: MOVES, alert: POSTS }),
  );
  expect(steps).toMatchObject([{ advice: expect.stringMatching(advice), location: { text: MOVES } }]);
});

test('an outside effect is quoted, and never vouched for', async () => {
  const { steps } = await play(withCode({ load: [], report: ['load'] }, { load: POSTS, report: 'print(1)' }), {
    tasks: {},
  });
  expect(steps).toMatchObject([{ advice: expect.stringContaining('a last task of its own'), location: { line: 2 } }]);
  expect(steps[0].policy).toBeUndefined();
});

test('jobs that are refused the same access share one change', async () => {
  const { pages, steps } = await play((world, simulator) => {
    for (const schema of ['crm', 'crm', 'crm', 'hr']) {
      const error = `[INSUFFICIENT_PERMISSIONS] User does not have USE SCHEMA on Schema 'prod.${schema}'.`;
      simulator.start(world.addJob(etl(DATED), { load: { error } }));
    }
  });
  expect([pages, steps.map(({ advice }) => /^Grant.*'(.*)'/.exec(advice)[1])]).toEqual([4, ['prod.crm', 'prod.hr']]);
});

test('names that differ only in a digit take a grant each, and ids, times and files do not', async () => {
  const table = (name) => `[INSUFFICIENT_PERMISSIONS] User does not have SELECT on Table ${name}.`;
  const file = (bucket, n) =>
    `java.nio.file.AccessDeniedException: s3://${bucket}/day=0${n}/part${n}.csv: Access Denied (Request ID: A${n}; at 03:0${n}:11.5)`;
  const errors = [
    ...["'prod.crm.q1'", "'prod.crm.q1'", "'prod.crm.q2'", 'prod.hr1.pay', 'prod.hr2.pay'].map(table),
    ...[file('raw-1', 1), file('raw-1', 2), file('raw-2', 3)],
  ];
  for (const [some, grants] of [
    [errors.slice(0, 5), 4],
    [errors.slice(5), 2],
  ]) {
    const { steps } = await play((world, simulator) => {
      for (const error of some) simulator.start(world.addJob(etl(DATED), { load: { error } }));
    });
    expect(steps.filter(({ advice }) => advice.startsWith('Grant'))).toHaveLength(grants);
  }
});
