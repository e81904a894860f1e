import { describe, expect } from 'vitest';
import { check } from '../../cli/commands/check.ts';
import { connect } from '../../cli/commands/connect.ts';
import { doctor } from '../../cli/commands/doctor.ts';
import { failures } from '../../cli/commands/failures.ts';
import { init } from '../../cli/commands/init.ts';
import { readCache } from '../../shared/setup/shared-reads.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { Forbidden, Unavailable } from '../../shared/util/errors.ts';
import { graph, notebook } from '../../simulator/index.ts';
import { POST } from '../support/code-evidence.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { DATED_BY_START } from '../support/fixtures/jobs.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { startGitHost, TOKEN } from '../support/git-host.ts';
import { test } from '../support/setup.ts';
import { deploy } from '../support/stack-outputs.ts';

const policy = { jobs: [{ match: { name: '*' } }] };
const NAMES = Array.from({ length: 12 }, (_, index) => `job${index}`);
const APPEND = `spark.range(9).write.mode("append").saveAsTable("${ORDERS}")`;

const requestsTo = ({ records }, wanted) => records.requests.filter(({ endpoint }) => endpoint === wanted);
const pathsAsked = (simulator, endpoint) =>
  requestsTo(simulator, endpoint)
    .map(({ query }) => query.path)
    .sort();
const verdictsOf = ({ json }) => json.jobs.map(({ tasks }) => tasks.map(({ verdict }) => verdict).join());

/** Serverless jobs, whose tasks `connect` and `doctor` read to see which need a webhook. */
function addJobs(simulator, folder = '/Workspace/jobs/', settings = {}) {
  const tasks = ['load', 'tell'].map((key) => ({ task_key: key, notebook_task: { notebook_path: folder + key } }));
  return NAMES.map((name) => simulator.addJob({ name, tasks, ...settings }));
}

const CODE = { '/jobs/load': notebook('import util', APPEND), '/jobs/tell': notebook(POST), '/jobs/util.py': 'x = 1' };

describe('code that jobs share', () => {
  test.for([
    ['init', init, { output: '-' }],
    ['doctor', doctor, { policy }],
    ['check', check, { job: NAMES }],
    ['connect', connect, { policy, stack: 'Prod' }],
  ] as const)('is fetched once by %s', async ([, command, options], { setup, onTestFinished }) => {
    const { simulator } = setup;
    simulator.addCode(CODE);
    addJobs(simulator);
    await deploy(simulator, onTestFinished);
    // `doctor` reads for webhooks only once there is a destination.
    if (command === doctor) await setup.run(connect, { policy, stack: 'Prod' });
    simulator.records.requests.length = 0;
    await setup.run(command, options);
    expect(pathsAsked(simulator, 'workspace/export')).toEqual(Object.keys(CODE).map((path) => `/Workspace${path}`));
    expect(pathsAsked(simulator, 'workspace/list')).toEqual(['/Workspace/jobs']);
    expect(requestsTo(simulator, 'workspace/get-status')).toHaveLength(command === doctor ? 1 : 0);
  });

  test('is read although its folder may not be listed', async ({ setup }) => {
    const { simulator } = setup;
    simulator.addCode({ ...CODE, '/jobs/load': notebook(APPEND) });
    addJobs(simulator);
    const body = JSON.stringify({ error_code: 'PERMISSION_DENIED' });
    simulator.faults.add({ on: 'workspace/list', times: Infinity, status: 403, body });
    expect(verdictsOf(await setup.run(check, { job: NAMES }))).toEqual(NAMES.map(() => 'history,no'));
    // The client confirms a refusal.
    expect(requestsTo(simulator, 'workspace/list')).toHaveLength(2);
    expect(requestsTo(simulator, 'workspace/export')).toHaveLength(2);
  });

  test('is fetched once for each commit of Git, and each job is judged by its own', async ({ setup }) => {
    const { simulator } = setup;
    const { host, git_source, requests } = await startGitHost(simulator, 'gitHubEnterprise');
    const files = { 'load.py': notebook('import util', APPEND), 'tell.py': notebook(POST), 'util.py': 'x = 1' };
    simulator.code.pushCommit('main', files);
    const [first, ...others] = addJobs(simulator, '', { git_source });
    setup.play(first);
    simulator.code.pushCommit('main', { 'tell.py': notebook('x = 1') });
    for (const jobId of others) setup.play(jobId);

    const result = await setup.run(check, { job: NAMES }, { env: { TUCKPOINT_GIT_TOKENS: `${host}=${TOKEN}` } });
    expect(verdictsOf(result)).toEqual(['history,no', ...others.map(() => 'history,always')]);
    expect(requestsTo(simulator, 'jobs/runs/export')).toHaveLength(4);
    // The root and the module, at two commits.
    expect(requests).toHaveLength(4);
  });
});

test('failures asks once which statements are unfinished, and gives each to its own run', async ({ setup }) => {
  const { simulator } = setup;
  const load = { sql_task: { warehouse_id: 'w', file: { path: '/Workspace/load.sql' } } };
  const writes = [{ table: ORDERS, rows: [{ id: 1 }], through: 'warehouse', lateMs: 24 * HOUR }];
  for (const name of ['before', 'outlived', 'after']) {
    const job = graph({ load, report: ['load'] }, { name, ...DATED_BY_START });
    simulator.start(simulator.addJob(job, { load: { ...FLAKY, writes: name === 'outlived' ? writes : [] } }));
    simulator.skip(40 * MINUTE);
  }
  const declared = { jobs: [{ match: { name: '*' }, tasks: { '*': { idempotent: true } } }] };
  const { json } = await setup.run(failures, { policy: declared });
  expect(json.failures.map(({ jobName, verdict }) => `${jobName} ${verdict}`)).toEqual([
    'after repair',
    'outlived wait',
    'before repair',
  ]);
  const statuses = requestsTo(simulator, 'sql/history/queries').flatMap(
    ({ query }) => query['filter_by.statuses'] ?? [],
  );
  expect(statuses).toEqual(['QUEUED', 'RUNNING']);
});

describe('a read cache', () => {
  test('keeps a refusal, and asks again after an outage', async () => {
    const cached = readCache(10, () => 0);
    await expect(cached('refused', () => Promise.reject(new Forbidden('no')))).rejects.toThrow(Forbidden);
    await expect(cached('refused', async () => 'yes')).rejects.toThrow(Forbidden);
    await expect(cached('down', () => Promise.reject(new Unavailable('later')))).rejects.toThrow(Unavailable);
    expect(await cached('down', async () => 'up')).toBe('up');
  });

  test('answers every caller, even with what it has no room to keep', async () => {
    const cached = readCache<string>(10, ({ length }) => length);
    const texts = ['a'.repeat(50), 'bbbbbb', 'cccccc', 'dddddd'];
    const ask = (text, index) =>
      cached(text, () => new Promise((done) => setTimeout(done, texts.length - index, text)));
    expect(await Promise.all(texts.map(ask))).toEqual(texts);
    expect(await cached(texts[0], async () => 'again')).toBe('again');
  });
});
