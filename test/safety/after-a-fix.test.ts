import { describe, expect, test } from 'vitest';
import { compose, messageIdOf } from '../../shared/notify/compose.ts';
import { DAY, HOUR, MINUTE } from '../../shared/util/clock.ts';
import { notebook, wheel } from '../../simulator/index.ts';
import { APPENDS, BUG, BUGGY, dayOf, FIXED, LOAD, READ, REPLACES, startBacklog } from '../support/backlog.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { cursorOf } from '../support/managed-world.ts';

const RESUMES = { onJobChange: 'repair' };
const SENDER = { stackName: 'Tuckpoint', workspaces: [] };
const DAYS = [0, 1, 2, 3].map(dayOf);
const all = (standing, count = 4) => Array(count).fill(standing);

describe.for([
  ['of several tasks', ['extract', 'load']],
  ['of one task', ['load']],
])('a job %s', ([, keys]) => {
  test('has its owner told once, and one command loads each day in order', async () => {
    const world = await startBacklog({ keys });
    const ids = await world.fail(4);
    world.mend();
    await world.advance(HOUR);
    world.mend({ [LOAD]: notebook(READ, '# Tidied.', APPENDS) });
    await world.advance(HOUR);
    const [notice, ...repeats] = world.told('new-code');
    expect([notice.runIds, repeats, world.days()]).toEqual([ids, [], []]);
    expect(compose(SENDER, notice)).toMatchObject({
      title: expect.stringMatching(/^New code: 4 held runs of .* can now resume$/),
      actions: [`To resume them:\n  tuckpoint catch-up --stack Tuckpoint --job ${world.jobId}`],
    });
    const { reasons } = await world.operations.plan(world.ref(ids[0]));
    expect(reasons.find(({ code }) => code === 'new-code').message).toContain('catch-up');

    expect((await world.catchUp()).queued.map(({ runId }) => runId)).toEqual(ids);
    await world.advance(2 * HOUR);
    expect([await world.standings(ids), world.days()]).toEqual([all('succeeded'), DAYS]);
  });

  test('stops at the first run that fails again, and goes on after the next fix', async () => {
    const world = await startBacklog({ keys, settings: RESUMES });
    const ids = await world.fail(4);
    world.state.failsFor = DAYS[1];
    world.mend();
    const before = world.notices.length;
    await world.advance(2 * HOUR);
    expect(await world.standings(ids)).toEqual([
      'succeeded',
      'held permanent-failure',
      ...all('held older-run-failed', 2),
    ]);
    expect(world.days()).toEqual([DAYS[0]]);
    const holds = world.notices.slice(before).filter(({ outcome }) => outcome.kind === 'held');
    expect([holds.length, new Set(holds.map(messageIdOf)).size]).toEqual([3, 2]);

    world.state.failsFor = undefined;
    world.mend({ [LOAD]: notebook(READ, '# Again.', APPENDS) });
    await world.advance(2 * HOUR);
    expect([await world.standings(ids), world.days()]).toEqual([all('succeeded'), DAYS]);
  });

  test('takes approvals oldest first, whatever their order and however long the wait', async () => {
    const world = await startBacklog({ keys, settings: { waitHours: 0.1, pollSeconds: 60, independentRuns: true } });
    const ids = await world.fail(4);
    world.state.mended = true;
    for (const n of [0, 3, 2, 1]) await world.operations.approve(world.ref(ids[n]), {});
    await world.advance(2 * HOUR);
    expect([await world.standings(ids), world.days()]).toEqual([all('succeeded'), DAYS]);
  });

  test('with no parameters, has each scheduled run done once', async () => {
    const world = await startBacklog({ keys, settings: RESUMES });
    const ids = await world.fail(3, false);
    world.mend();
    await world.advance(2 * HOUR);
    expect([await world.standings(ids), world.days()]).toEqual([all('succeeded', 3), all('latest', 3)]);
  });

  test('loads a day once when two held runs are for it', async () => {
    const world = await startBacklog({ keys, settings: RESUMES });
    const ids = [await world.run(DAYS[0]), await world.run(DAYS[0])];
    world.mend();
    await world.advance(HOUR);
    expect([await world.standings(ids), world.days()]).toEqual([['held newer-run', 'succeeded'], [DAYS[0]]]);
  });
});

describe('approvals', () => {
  test('are not held for newer runs that have failed too, nor wait for an older one that nobody has approved', async () => {
    const world = await startBacklog({ switches: { repairMovesStartTime: true } });
    const ids = await world.fail(4);
    world.state.mended = true;
    for (const id of ids.slice(1)) await world.operations.approve(world.ref(id), {});
    await world.advance(HOUR);
    expect(await world.standings(ids)).toEqual(['held permanent-failure', ...all('succeeded', 3)]);
    expect(world.days()).toEqual(DAYS.slice(1));
  });

  test('that are given after an older run has failed again go ahead', async () => {
    const world = await startBacklog();
    const ids = await world.fail(2);
    Object.assign(world.state, { mended: true, failsFor: DAYS[0] });
    for (const id of ids) await world.operations.approve(world.ref(id), {});
    await world.advance(HOUR);
    expect([(await world.standings(ids))[1], world.days()]).toEqual(['held older-run-failed', []]);
    await world.operations.approve(world.ref(ids[1]), {});
    await world.advance(HOUR);
    expect(world.days()).toEqual([DAYS[1]]);
  });
});

test('the order outlasts a sweep that dies half way, and executions that never start', async () => {
  let starts = 0;
  const wrapServices = (services) => ({
    ...services,
    executions: {
      start: (input) =>
        starts && (starts += 1) % 2 ? Promise.reject(new Error('crash')) : services.executions.start(input),
    },
  });
  const world = await startBacklog({ settings: RESUMES, wrapServices });
  const ids = await world.fail(4);
  starts = 2;
  world.mend();
  await world.advance(6 * HOUR);
  expect(world.logs.some(({ level }) => level === 'error')).toBe(true);
  expect([await world.standings(ids), world.days()]).toEqual([all('succeeded'), DAYS]);
});

test('looking for a fix costs two calls for the job and no SQL, and a redeploy of the same code is none', async () => {
  const world = await startBacklog({ settings: RESUMES });
  const ids = await world.fail(6);
  world.simulator.editCode({ [LOAD]: BUGGY });
  await world.advance(HOUR);
  const statements = world.simulator.records.statements.length;
  const calls = await world.callsDuring(30 * MINUTE);
  expect(calls.filter((one) => one !== 'jobs/runs/get')).toEqual(['jobs/get', 'workspace/get-status']);
  expect(world.simulator.records.statements).toHaveLength(statements);
  expect(
    (await world.operations.runStatus(world.ref(ids[0]))).events.filter(({ type }) => type === 'decided'),
  ).toHaveLength(1);
});

describe('new code is noticed in', () => {
  const WHEEL = '/Volumes/prod/ops/lib/etl-1-py3-none-any.whl';
  const module = (line) => `def go():\n    ${line}`;
  const withWheel = (job) => (job.tasks.forEach((task) => (task.libraries = [{ whl: WHEEL }])), job);
  test.for([
    ['an imported file', (line) => ({ '/Workspace/jobs/etl.py': module(line) }), {}],
    ['a wheel', (line) => ({ [WHEEL]: wheel({ 'etl/__init__.py': module(line) }) }), withWheel],
  ])('%s', async ([, files, job]) => {
    const code = { [LOAD]: notebook('import etl\netl.go()', READ, APPENDS), ...files('print(dff)') };
    const world = await startBacklog({ settings: RESUMES, code, job });
    const ids = await world.fail(2);
    world.mend(files('pass'));
    await world.advance(2 * HOUR);
    expect([await world.standings(ids), world.days()]).toEqual([all('succeeded', 2), DAYS.slice(0, 2)]);
  });

  async function heldAtBuggyCommit(options) {
    const git_source = { git_url: 'https://git.example.com/etl', git_provider: 'gitHub', git_branch: 'main' };
    const inGit = (task) => ({ ...task, notebook_task: { notebook_path: task.task_key, source: 'GIT' } });
    const world = await startBacklog({
      job: (job) => ({ ...job, git_source, tasks: job.tasks.map(inGit) }),
      ...options,
    });
    world.simulator.code.pushCommit('main', { 'load.py': BUGGY, 'extract.py': notebook('pass') });
    const ids = await world.fail(2);
    world.simulator.code.pushCommit('main', { 'load.py': FIXED });
    world.state.mended = true;
    return { world, ids };
  }

  test("a later run's commit, although the sweep that listed that run had no time for its job", async () => {
    const { world } = await heldAtBuggyCommit({ sweepMinutes: 0 });
    await world.sweep();
    await world.run(DAYS[2]);
    const { ledger } = world.services;
    await ledger.saveSweepCursor('simulated', { ...(await cursorOf(world)), seenUntil: world.clock.now() });
    await world.sweep();
    expect(world.told('new-code')).toHaveLength(1);
  });

  test("a later run's commit, which the owner is told to go over", async () => {
    const { world, ids } = await heldAtBuggyCommit();
    const later = await world.run(DAYS[2]);
    const [notice] = world.told('new-code');
    expect(notice).toMatchObject({ runs: 2, newerRunId: later });
    expect(compose(SENDER, notice).actions[0]).toMatch(/old data over new:\n.* --over-newer-runs$/);
    await world.catchUp({ overNewerRuns: true });
    await world.advance(HOUR);
    expect([await world.standings(ids), world.days()]).toEqual([all('succeeded', 2), [DAYS[2], DAYS[0], DAYS[1]]]);
  });
});

test('a job that runs well again is seldom looked at, and a fix to it is still noticed', async () => {
  const world = await startBacklog({ settings: { independentRuns: true } });
  const ids = await world.fail(1);
  world.state.mended = true;
  await world.run(DAYS[1]);
  const looks = () => world.simulator.records.calls['jobs/get'];
  const before = looks();
  for (const day of [2, 3, 4, 5, 6, 7]) await world.run(dayOf(day));
  expect(looks() - before).toBe(0);
  world.mend();
  await world.advance(24 * HOUR);
  expect(world.told('new-code')).toMatchObject([{ runIds: ids }]);
});

describe('a fix does not lift', () => {
  const wrote = (mode) => ({ ...BUG, writes: [{ table: ORDERS, mode, rows: [{ day: DAYS[0] }] }] });

  test("the old code's append", async () => {
    const world = await startBacklog({ failure: wrote('append') });
    const ids = await world.fail(1);
    world.mend();
    await world.advance(HOUR);
    expect([world.told('new-code'), await world.catchUp()]).toMatchObject([
      [],
      { queued: [], stillHeld: [{ runId: ids[0] }] },
    ]);
  });

  test('an outside effect of an imported file that it has replaced', async () => {
    const util = '/Workspace/jobs/util.py';
    const code = { [LOAD]: notebook('import util'), [util]: 'import requests\nrequests.post("https://example.com")' };
    const world = await startBacklog({ settings: RESUMES, code });
    const ids = await world.fail(1);
    world.mend({ [util]: 'pass' });
    await world.advance(HOUR);
    expect([await world.standings(ids), world.days()]).toEqual([['held not-declared'], []]);
    expect(JSON.stringify((await world.services.ledger.record(world.ref(ids[0]))).watch)).not.toContain('example.com');
  });

  test('an overwrite that the new code would append to', async () => {
    const code = { [LOAD]: notebook(READ, `${REPLACES}\nprint(dff)`) };
    const world = await startBacklog({ settings: RESUMES, code, failure: wrote('overwrite') });
    const ids = await world.fail(1);
    world.mend();
    await world.advance(HOUR);
    expect([await world.standings(ids), world.days()]).toEqual([['held partial-write'], [DAYS[0]]]);
  });

  test('the day, for new code that asks the clock', async () => {
    const world = await startBacklog({ settings: RESUMES, keys: ['load'], sweepMinutes: 0 });
    const ids = await world.fail(1, false);
    await world.advance(DAY);
    world.mend({ [LOAD]: notebook('df = spark.table("prod.raw.orders").where("day = current_date()")', APPENDS) });
    await world.advance(HOUR);
    await world.sweep();
    await world.settled(ids[0]);
    expect([await world.standings(ids), world.days()]).toEqual([['held day-turned'], []]);
  });

  test('a deploy that came after the command', async () => {
    const world = await startBacklog();
    const ids = await world.fail(2);
    world.mend();
    await world.catchUp();
    await world.advance(MINUTE);
    world.mend({ [LOAD]: notebook(READ, '# Other.', APPENDS) });
    await world.advance(HOUR);
    expect((await world.standings(ids))[1]).toBe('held job-changed');
    expect(world.days()).not.toContain(DAYS[1]);
  });
});
