import { expect, test } from 'vitest';
import { isTold, needsPerson } from '../../shared/model/advice.ts';
import { compose } from '../../shared/notify/compose.ts';
import { DAY, MINUTE } from '../../shared/util/clock.ts';
import { notebook } from '../../simulator/index.ts';
import { APPENDS, BUG, dayOf, LOAD, READ, REPLACES, startBacklog } from '../support/backlog.ts';
import { ORDERS } from '../support/fixtures/tables.ts';

const settings = { onNewerRun: 'close' };
const loading = (...cells) => ({ code: { [LOAD]: notebook(...cells, APPENDS) } });
const UNREADABLE = { ...loading('import acme\nacme.go()', READ), tasks: { load: { idempotent: true } } };
const SAME_DATE = { days: [dayOf(0), dayOf(0)] };
const DAILY = { job: { schedule: { quartz_cron_expression: '0 30 6 * * ?', timezone_id: 'UTC' } } };
const BY_HAND = { trigger: 'ONE_TIME' };
const filtered = (condition) => loading(`df = spark.table("prod.raw.orders").where("${condition}")`);
const given = (value) => ({
  job: (job) => ((job.tasks.at(-1).notebook_task.base_parameters = { slice: value }), job),
});

/** A run fails and is held, and then another succeeds. */
async function overtaken({ days = [], gapMs = 0, start, ...options } = {}) {
  const world = await startBacklog({ settings, ...options, sweepMinutes: 0 });
  await world.sweep();
  const runId = await world.run(days[0], start);
  expect((await world.outcome(runId)).kind).toBe('held');
  await world.advance(gapMs);
  world.state.mended = true;
  const laterId = await world.run(days[1], start);
  await world.sweep();
  await world.settled(runId);
  const { verdict } = await world.operations.plan(world.ref(runId));
  return { ...world, runId, laterId, verdict, ended: await world.outcome(runId) };
}

test.for([
  ['of several tasks', ['extract', 'load']],
  ['of one task', ['load']],
])('the hold of a job %s ends when a later run has done its work, and its owner is told', async ([, keys]) => {
  const { ended, verdict, laterId, runId, notices, days, operations, ref } = await overtaken({ keys });
  expect([ended.kind, ended.reasons[0].code, verdict, days()]).toEqual(['left', 'superseded', 'leave', ['latest']]);
  expect((await operations.runStatus(ref(runId))).events.at(-1).message).toContain(`Run ${laterId} `);
  const told = notices.filter(isTold);
  expect(told.map(needsPerson)).toEqual([true, false]);
  expect(compose({ stackName: 'Tuckpoint', workspaces: [] }, told[1]).title).toMatch(/^Hold ended: /);
});

test.for([
  ['the same date parameter', { days: [dayOf(0), dayOf(0)] }],
  ["today's date in the code, on the same day", filtered('day = current_date()')],
  ['a reference to the date, on the same day', given('{{job.start_time.iso_date}}')],
  ['code that cannot be read, in a daily job that is given its date', { ...UNREADABLE, ...DAILY, ...SAME_DATE }],
  ['code that cannot be read, under anyDay', { ...UNREADABLE, settings: { ...settings, anyDay: true } }],
  ['no date at all, on another day', { gapMs: DAY }],
])('a later run with %s is the same work', async ([, options]) => {
  expect((await overtaken(options)).ended.reasons[0].code).toBe('superseded');
});

test.for([
  ['another date parameter', { days: [dayOf(0), dayOf(1)] }],
  ['a reference to its hour', given('{{job.start_time.hour}}')],
  [
    'a default that refers to its time',
    { job: { parameters: [{ name: 'day', default: '{{job.trigger.time.iso_datetime}}' }] } },
  ],
  ['a task value in its parameters', given('{{tasks.extract.values.day}}')],
  ['a task value in its code', loading('dbutils.jobs.taskValues.get("extract", "day")', READ)],
  ['a file-arrival trigger', { start: { trigger: 'FILE_ARRIVAL' } }],
  ["today's date in the code, on another day", { ...filtered('day = current_date()'), gapMs: DAY }],
  ['the last hour in the code', filtered('at > current_timestamp() - INTERVAL 1 HOUR')],
  [
    'the clock in a task above',
    {
      code: {
        '/Workspace/jobs/extract': notebook(
          'df = spark.table("prod.raw.events").where("at > now() - INTERVAL 1 HOUR")',
          REPLACES.replace(ORDERS, 'prod.raw.orders'),
        ),
      },
    },
  ],
  ['the last hour in the code, by hand', { ...filtered('at > now() - INTERVAL 1 HOUR'), start: BY_HAND }],
  ['code that cannot be read, on another day', { ...UNREADABLE, ...DAILY, ...SAME_DATE, gapMs: DAY }],
  ['code that cannot be read, in a daily job with no date', { ...UNREADABLE, ...DAILY }],
  ['code that cannot be read, through the API', { ...UNREADABLE, ...DAILY, ...SAME_DATE, start: BY_HAND }],
  ['onNewerRun: hold', { settings: {} }],
])('a later run with %s leaves the hold', async ([, options]) => {
  const { ended, verdict } = await overtaken(options);
  expect([ended.kind, verdict]).toEqual(['held', 'hold']);
});

test('an hourly job whose code cannot be read stays held, though it is given its date, and says why', async () => {
  const { ended } = await overtaken({ ...UNREADABLE, ...SAME_DATE });
  expect(ended.kind).toBe('held');
  expect(ended.reasons.at(-1).message).toMatch(/may take its day or hour from the clock.*anyDay/);
});

test('a failure that left a partial write stays held, and says why', async () => {
  const { ended, days } = await overtaken({
    failure: { ...BUG, writes: [{ table: ORDERS, rows: [{ day: 'latest' }] }] },
  });
  expect([ended.kind, days()]).toEqual(['held', ['latest', 'latest']]);
  expect(ended.reasons.map(({ code }) => code)).toEqual(expect.arrayContaining(['partial-write', 'not-superseded']));
});

test('a second try that has repeated a finished append closes nothing', async () => {
  const code = { '/Workspace/jobs/extract': notebook(READ, APPENDS.replace(ORDERS, 'prod.raw.staged')) };
  const { ended } = await overtaken({ code, days: [dayOf(0), dayOf(0)] });
  expect(ended.reasons.at(-1).message).toContain('extract succeeded in both runs');
});

test('a success that a lagging API hid from the decision closes the hold at the next sweep', async () => {
  const world = await startBacklog({ settings, sweepMinutes: 0 });
  await world.sweep();
  const runId = await world.run();
  world.state.mended = true;
  const laterId = world.simulator.start(world.jobId);
  await world.until(() => !world.simulator.records.run(laterId).active);
  const heal = world.simulator.faults.add({ on: 'jobs/runs/list', staleMs: MINUTE, times: Infinity });
  await world.operations.repair(world.ref(runId));
  await world.settled(runId);
  expect(await world.standings([runId])).toEqual([expect.stringContaining('other-run-active')]);
  heal();
  await world.advance(5 * MINUTE);
  await world.sweep();
  expect((await world.settled(runId)).outcome.reasons[0].code).toBe('superseded');
});
