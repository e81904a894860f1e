import { describe, expect, onTestFinished, test } from 'vitest';
import { WORKSPACE } from '../../cli/demo/system.ts';
import { startWorld } from '../../cli/demo/world.ts';
import { addFileVersions, MAX_KEPT_VERSIONS, readFileVersions } from '../../shared/ledger/file-versions.ts';
import { DAY, HOUR, MINUTE } from '../../shared/util/clock.ts';
import { graph, notebook, wheel } from '../../simulator/index.ts';
import { POSTS } from '../support/by-code.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { DATED_BY_START } from '../support/fixtures/jobs.ts';
import { codes, reasonOf } from '../support/reasons.ts';

const UTIL = '/jobs/util.py';
const CODE = { '/jobs/load': notebook('x = 1'), '/jobs/report': notebook('import util'), [UTIL]: 'x = 1' };
const LOAD_IMPORTS = { ...CODE, '/jobs/load': notebook('import util') };
const EMPTIES_INPUT = { [UTIL]: 'import shutil\nshutil.rmtree("/Volumes/prod/raw/inbox")' };
const BY_KEY = { load: { idempotent: true } };
const BY_GLOB = { '*': { idempotent: true } };

const versionOf = (number) => ({ kind: 'BUNDLE', version_id: String(number) });

/** A job, load -> report, that has this code. */
async function start(code, settings = {}, { load = {}, job = {}, failure = {}, ...options } = {}) {
  const jobs = [{ match: { name: '*' }, backoffSeconds: 0, ...settings }];
  const world = await startWorld({ policy: { jobs }, sweepMinutes: 0, ...options });
  onTestFinished(() => world.close());
  const { simulator, operations } = world;
  simulator.addCode(code);
  const jobId = world.addJob(
    graph({ load, report: ['load'] }, { ...DATED_BY_START, ...job, deployment: versionOf(1) }),
    {},
  );
  const begin = (durationMs) =>
    simulator.start(jobId, { behaviours: { load: [{ ...FLAKY, ...failure, durationMs }, {}] } });
  async function end(runId) {
    const { outcome } = await world.settled(runId);
    const isChanged = codes(outcome).includes('job-changed');
    return { runId, outcome, result: [outcome.kind, isChanged, simulator.records.attemptCounts(runId).load] };
  }
  return {
    world,
    jobId,
    begin,
    end,
    async audit() {
      simulator.start(jobId);
      await world.advance(4 * HOUR);
      await operations.audit(WORKSPACE, { begin: true });
    },
    deploy: async (changes = {}) => {
      await world.advance(20 * MINUTE);
      simulator.editCode({ ...code, ...changes });
      simulator.editJob(jobId, (today) => void (today.deployment = versionOf(Number(today.deployment.version_id) + 1)));
      await world.advance(2 * MINUTE);
    },
    /** A run that fails after an hour, in which this happens. */
    async failsAfter(meanwhile) {
      const runId = begin(HOUR);
      await meanwhile();
      return end(runId);
    },
  };
}

const REPAIRED = ['succeeded', false, 2];
const HELD = ['held', true, 1];
const IN_DOUBT = ['held', false, 1];

test.for([
  ['the same code', {}, REPAIRED],
  ['other code', { [UTIL]: 'x = 2' }, HELD],
])('a deploy of %s during the back-off', async ([, changes, expected]) => {
  const { begin, deploy, end } = await start(LOAD_IMPORTS, { backoffSeconds: 2400 });
  const runId = begin();
  await deploy(changes);
  expect((await end(runId)).result).toEqual(expected);
});

test.for([
  ['the audit has seen', (job) => job.audit(), {}, REPAIRED],
  ['an earlier decision has seen', (job) => job.end(job.begin()), {}, REPAIRED],
  ['nothing has seen', () => {}, {}, HELD],
  ['was seen too long ago', (job) => job.audit().then(() => job.world.advance(4 * DAY)), {}, HELD],
  ['differs from what was seen', (job) => job.audit(), { [UTIL]: 'x = 2' }, HELD],
])('a deploy before the first decision, of code that never ran and that %s', async ([, before, changes, expected]) => {
  const job = await start(CODE);
  await before(job);
  expect((await job.failsAfter(() => job.deploy(changes))).result).toEqual(expected);
});

test('going back to an older version is a change', async () => {
  const job = await start(CODE);
  await job.audit();
  await job.deploy({ [UTIL]: 'x = 2' });
  await job.end(job.begin());
  expect((await job.failsAfter(() => job.deploy())).result).toEqual(HELD);
});

/** The job's code is seen, and then deployed again as it was while `load` runs. */
async function redeployed(code, settings = {}, options = {}) {
  const job = await start(code, settings, options);
  await job.audit();
  return { ...job, ...(await job.failsAfter(() => job.deploy())) };
}

describe('an import that was saved again while the attempt ran, and is as it was last seen', () => {
  test('holds as unknown code although another version was taken back, and can be approved', async () => {
    const job = await start(LOAD_IMPORTS, {}, { switches: { runShowsBundleVersion: true } });
    await job.audit();
    await job.deploy(EMPTIES_INPUT);
    const { result, outcome, runId } = await job.failsAfter(() => job.deploy());
    expect(result).toEqual(IN_DOUBT);
    const { message } = reasonOf(outcome, 'not-declared');
    expect(message).toMatch(/load may have run another version of util\.py.*import util\n.*approve the run\.$/);
    await job.world.operations.approve(job.world.ref(runId), {});
    expect((await job.end(runId)).result).toEqual(REPAIRED);
  });

  test.for([BY_KEY, BY_GLOB, { load: { writes: [] } }])('leaves the declaration %j as it is', async (tasks) => {
    expect((await redeployed(LOAD_IMPORTS, { tasks })).result).toEqual(REPAIRED);
  });

  test('still shows what it plainly does, which a glob does not cover', async () => {
    const { outcome } = await redeployed({ ...LOAD_IMPORTS, [UTIL]: POSTS }, { tasks: BY_GLOB });
    expect([outcome.reasons[0].code, outcome.reasons[0].location.file]).toEqual([
      'outside-effect',
      `/Workspace${UTIL}`,
    ]);
  });

  test('does not matter if no attempt reached it', async () => {
    const code = { ...CODE, '/jobs/load': notebook('x = 1', 'import util') };
    expect((await redeployed(code, {}, { failure: { failsInCell: 0 } })).result).toEqual(REPAIRED);
  });

  test("is covered by a comment in the task's notebook, which the export shows", async () => {
    const code = { ...CODE, '/jobs/load': notebook('# tuckpoint: idempotent\nimport util') };
    expect((await redeployed(code)).result).toEqual(REPAIRED);
  });
});

test('a script that was saved again is not covered by its own comment', async () => {
  const script = '/jobs/main.py';
  const load = { spark_python_task: { python_file: script }, job_cluster_key: 'main' };
  const code = { ...CODE, [script]: `# tuckpoint: idempotent\n${POSTS}` };
  const job = await start(code, {}, { load });
  await job.audit();
  expect((await job.end(job.begin())).result).toEqual(REPAIRED);
  expect((await job.failsAfter(() => job.deploy())).result).toEqual(IN_DOUBT);
});

test.for([
  ['the same proves nothing of the rest of it', {}, IN_DOUBT],
  ['another is a change, although it is then taken back', EMPTIES_INPUT, HELD],
])('to see while the attempt runs that an import is %s', async ([, changes, expected]) => {
  const job = await start(LOAD_IMPORTS);
  await job.audit();
  const { result } = await job.failsAfter(async () => {
    await job.deploy(changes);
    await job.world.operations.audit(WORKSPACE, { begin: true });
    await job.deploy();
  });
  expect(result).toEqual(expected);
});

describe('code that is deleted after a decision has seen it', () => {
  const RUNS_ALL = 'import glob\nfor file in glob.glob("sql/*.sql"):\n    spark.sql(open(file).read())';
  const SQL = { '/jobs/sql/a.sql': 'SELECT 1', '/jobs/sql/b.sql': 'SELECT 2' };

  test.for<[string, string, object, string, unknown[]]>([
    ['a module', 'import util', {}, UTIL, HELD],
    ['a package', 'import pkg', { '/jobs/pkg/__init__.py': 'x = 1' }, '/jobs/pkg/__init__.py', HELD],
    ["one of a folder's files", RUNS_ALL, SQL, '/jobs/sql/b.sql', HELD],
    ['not the code of this job', 'import util', { '/jobs/other.py': 'x = 1' }, '/jobs/other.py', REPAIRED],
  ])('and is %s', async ([, cell, more, deleted, expected]) => {
    const code = { ...CODE, '/jobs/load': notebook(cell), '/jobs/report': notebook('x = 1'), ...more };
    const { world, begin, end } = await start(code, { backoffSeconds: 2400 });
    const runId = begin();
    await world.advance(20 * MINUTE);
    world.simulator.editCode({ [deleted]: undefined });
    expect((await end(runId)).result).toEqual(expected);
  });

  test('is still what a held run has done, however often that is decided', async () => {
    const { world, begin, end } = await start({ ...LOAD_IMPORTS, [UTIL]: POSTS }, { onJobChange: 'repair' });
    const { runId } = await end(begin());
    world.simulator.editCode({ [UTIL]: undefined });
    for (let decisions = 0; decisions < 2; decisions += 1) {
      await world.advance(HOUR);
      await world.operations.repair(world.ref(runId));
      expect(reasonOf((await end(runId)).outcome, 'not-declared').shows.code).toBe('outside-effect');
    }
  });

  test('is nothing to a later run', async () => {
    const job = await start(LOAD_IMPORTS);
    await job.audit();
    await job.deploy({ '/jobs/load': notebook('import json'), '/jobs/report': notebook('x = 1'), [UTIL]: undefined });
    expect((await job.end(job.begin())).result).toEqual(REPAIRED);
  });
});

const buildAt = (stamp) => `/Workspace/artifacts/.internal/etl-0.1${stamp}-py3-none-any.whl`;
const built = (body, stamp, builtAt?) =>
  wheel(
    {
      'etl/__init__.py': `def go():\n    ${body}`,
      [`etl-0.1${stamp}.dist-info/entry_points.txt`]: '[console_scripts]\nmain = etl:go',
      [`etl-0.1${stamp}.dist-info/METADATA`]: `Name: etl\nVersion: 0.1${stamp}`,
    },
    builtAt,
  );
const NANOSECONDS = ['+1793671200000000000', '+1793757600000000000'];
const ENTRY = { python_wheel_task: { package_name: 'etl', entry_point: 'main' } };
const INSTALLS = {
  'on a cluster': (whl) => ({ load: { ...ENTRY, job_cluster_key: 'main', libraries: [{ whl }] } }),
  'in an environment': (whl) => ({
    load: { ...ENTRY, environment_key: 'main', disable_auto_optimization: true },
    job: { environments: [{ environment_key: 'main', spec: { dependencies: [whl] } }] },
  }),
};

describe.for(Object.entries(INSTALLS))('a wheel %s that is built again', ([, installing]) => {
  /** A deploy empties the folder of wheels, and has the job name the new one. */
  async function startWithWheel([before, after], body = 'pass', settings = {}) {
    const options = { ...installing(buildAt(before)), switches: { runShowsBundleVersion: true } };
    const job = await start({ ...CODE, [buildAt(before)]: built(body, before) }, settings, options);
    const rebuild = async (newBody = body) => {
      await job.deploy({ [buildAt(before)]: undefined, [buildAt(after)]: built(newBody, after, Date.UTC(2026, 5)) });
      job.world.simulator.editJob(job.jobId, (today) => {
        Object.assign(today, JSON.parse(JSON.stringify(today).replaceAll(buildAt(before), buildAt(after))));
      });
    };
    return { ...job, rebuild };
  }

  test.for([
    ['with its time in its name is proved the same', NANOSECONDS, 'pass', REPAIRED],
    ['with a date in its name is too', ['+20261103.93005', '+20261104.120000'], 'pass', REPAIRED],
    ['from other code is a change', NANOSECONDS, 'x = 2', HELD],
    ['under a name that may be used twice is a change', ['+dirty', '+g1a2b3c4'], 'pass', HELD],
    ['under the same name is in doubt', ['', ''], 'pass', IN_DOUBT],
  ])('%s', async ([, stamps, body, expected]) => {
    const job = await startWithWheel(stamps);
    await job.audit();
    expect((await job.failsAfter(() => job.rebuild(body))).result).toEqual(expected);
  });

  test('is a change if the build that ran was never seen', async () => {
    const job = await startWithWheel(NANOSECONDS);
    expect((await job.failsAfter(() => job.rebuild())).result).toEqual(HELD);
  });

  test('shows what the deleted build did', async () => {
    const job = await startWithWheel(NANOSECONDS, POSTS.replace('\n', '; '));
    await job.audit();
    const { result, outcome } = await job.failsAfter(() => job.rebuild());
    expect([result, outcome.reasons[0].shows.code]).toEqual([IN_DOUBT, 'outside-effect']);
  });

  test('during the back-off is no change', async () => {
    const job = await startWithWheel(NANOSECONDS, 'pass', { backoffSeconds: 2400 });
    const runId = job.begin();
    await job.rebuild();
    expect((await job.end(runId)).result).toEqual(REPAIRED);
  });
});

test('a third build that slips in as the repair is sent is reported', async () => {
  const [first, second, third] = [...NANOSECONDS, '+1793844000000000000'];
  const code = { ...CODE, [buildAt(first)]: built('pass', first), [buildAt(second)]: built('pass', second) };
  const job = await start(code, {}, INSTALLS['on a cluster'](buildAt(first)));
  const { simulator } = job.world;
  const install = (stamp) =>
    simulator.editJob(job.jobId, ({ tasks }) => void (tasks[0].libraries = [{ whl: buildAt(stamp) }]));
  simulator.faults.add(({ endpoint }) => {
    if (endpoint === 'jobs/runs/repair') install(third);
    return undefined;
  });
  const { result } = await job.failsAfter(() => job.world.advance(MINUTE).then(() => install(second)));
  expect(result).toEqual(['unverified', true, 2]);
});

test('writers at the same time lose nothing, and the versions seen longest ago make room', async () => {
  const { world, jobId } = await start(CODE);
  const { table } = world.services.ledger;
  const seenAt = (to) => Array.from({ length: 400 }, (_, index) => ({ file: `${index}`, content: 'a', from: to, to }));
  await Promise.all([3, 1, 2].map((to) => addFileVersions(table, WORKSPACE, jobId, seenAt(to))));
  const kept = Map.groupBy(await readFileVersions(table, WORKSPACE, jobId), ({ to }) => to);
  expect([3, 2, 1].map((to) => kept.get(to).length)).toEqual([400, 400, MAX_KEPT_VERSIONS - 800]);
});
