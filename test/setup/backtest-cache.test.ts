import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect } from 'vitest';
import { backtest } from '../../cli/commands/backtest.ts';
import { openCacheFile } from '../../cli/setup/cache-file.ts';
import { DAY, HOUR, MINUTE } from '../../shared/util/clock.ts';
import { chain, notebook } from '../../simulator/index.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { APPENDS, DATED_BY_START } from '../support/fixtures/jobs.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { test } from '../support/setup.ts';

const job = (name, settings = {}) => chain(['extract', 'load'], { name, ...DATED_BY_START, ...settings });
const WRITES = { jobs: [{ match: { name: '*' }, tasks: { load: { writes: [ORDERS] } } }] };
const SECRET = 'Zq9-hidden-41';
const fileOf = ({ folder }) => join(folder, 'backtest/cache.sqlite');

/** The report, without the times that a wait for the rate limit moves, and the calls that it took. */
async function measured(setup, options, surroundings) {
  const { records } = setup.simulator;
  const before = { ...records.calls };
  const { json, text } = await setup.run(backtest, options, surroundings);
  const { from: _from, to: _to, cached, ...report } = json;
  const calls = (endpoint) => (records.calls[endpoint] ?? 0) - (before[endpoint] ?? 0);
  const [list, get, output, exported] = ['list', 'get', 'get-output', 'export'].map((one) => calls(`jobs/runs/${one}`));
  return { report, cached, text, list, get, output, exported };
}

async function likeCold(setup, options = {}) {
  const warm = await measured(setup, options);
  expect(warm.report).toEqual((await measured(setup, { ...options, cache: false })).report);
  return warm;
}

/** Enough runs and failures that what is kept of them is used: 1,200 runs in ten days, of which 32 fail. */
function addBusyJob({ simulator }) {
  const code = ['import shop_metrics', 'shop_metrics.count(1)', 'a_line_that_decides_nothing = 1', 'print(1)'];
  simulator.addCode({ '/Workspace/jobs/load': notebook(...code) });
  const parameters = [...DATED_BY_START.parameters, { name: 'db_password', default: SECRET }];
  const [busy, guarded] = [job('busy'), job('guarded', { parameters })].map((one) => simulator.addJob(one));
  const failed = [];
  for (let run = 0; run < 1200; run += 1) {
    const fails = run % 38 === 0;
    const error = `${FLAKY.error} ${run === 0 ? SECRET : ''}`;
    const behaviours = fails ? { load: [{ error, failsInCell: 3 }, {}] } : {};
    const runId = simulator.start(run % 5 === 0 && run < 30 ? guarded : busy, { behaviours });
    if (fails) failed.push(runId);
    simulator.skip(12 * MINUTE);
  }
  simulator.skip(HOUR);
  return { busy, failed };
}

test('a large backtest resumes, asks only for what is new, says what is from when, and keeps no secret', async ({
  setup,
}) => {
  const { simulator } = setup;
  const { busy, failed } = addBusyJob(setup);
  const active = simulator.start(busy, { behaviours: { load: { ...FLAKY, durationMs: 2 * HOUR } } });
  simulator.skip(30 * MINUTE);
  let isCut = true;
  simulator.faults.add(({ endpoint }) => (isCut && endpoint === 'jobs/runs/export' ? { status: 401 } : undefined));
  const cut = setup.context({ days: 9 });
  await expect(backtest(cut)).rejects.toThrow('refused the credentials');
  expect(cut.onStop('interrupted').lines).toContain('Interrupted. What has been read is kept. To go on from there:');
  isCut = false;
  const resumed = await measured(setup, { days: 9 });
  expect(resumed.list).toBeLessThan(4);

  setup.repairAfter(3 * HOUR, failed.at(-2));
  const later = setup.play(busy, { load: FLAKY });
  simulator.editJob(busy, (settings) => (settings.name = 'renamed'));
  simulator.skip(HOUR);
  const longer = await likeCold(setup, { days: 11 });
  expect(longer.report.failures.map(({ runId }) => runId)).toEqual([later, active, ...failed.toReversed()]);
  expect(longer.report.failures[3]).toMatchObject({ jobName: 'renamed', actualRepair: { result: 'succeeded' } });

  const policy = { harmlessModules: ['shop_metrics', 'unused'], defaults: { backoffSeconds: 600 } };
  const other = await likeCold(setup, { days: 11, policy });
  expect(other.report.reasons).not.toEqual(longer.report.reasons);
  expect(other).toMatchObject({ output: 0, exported: 0 });
  expect(other.list).toBeLessThan(4);
  expect(other.cached.reads).toEqual(['the list of runs', 'what code does', 'Query History']);
  expect(other.text).toMatch(
    /as earlier backtests read them, at .* UTC or later: the list of runs, what code does and/,
  );

  expect(readdirSync(join(setup.folder, 'backtest'))).toEqual(['cache.sqlite']);
  const bytes = readFileSync(fileOf(setup), 'latin1');
  expect(bytes).toContain('shop_metrics.count');
  for (const text of [SECRET, simulator.token, 'a_line_that_decides_nothing']) expect(bytes).not.toContain(text);
  expect([join(setup.folder, 'backtest'), fileOf(setup)].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
}, 30_000);

function failOnce(setup) {
  const runId = setup.play(setup.simulator.addJob(job('sales'), { load: [{ ...APPENDS, ...FLAKY }, APPENDS] }));
  setup.simulator.skip(HOUR);
  return runId;
}

test('a small backtest is always as things stand, whatever has changed', async ({ setup }) => {
  const { simulator } = setup;
  const runId = failOnce(setup);
  await measured(setup, { policy: WRITES });
  expect(await likeCold(setup, { policy: WRITES })).toMatchObject({ get: 0, output: 0, cached: undefined });
  setup.repairAfter(HOUR, runId);
  simulator.code.editNotebook('/Workspace/jobs/load');
  const { report, cached } = await likeCold(setup, { policy: WRITES });
  expect({ cached, ...report }).toMatchObject({
    cached: undefined,
    doubleAppends: [{ runId }],
    gaps: [{ code: 'edited-since' }],
  });
});

test('nothing is used for another identity, with --fresh, or after a day', async ({ setup }) => {
  const { simulator } = setup;
  failOnce(setup);
  const outputs = async (...given) => (await measured(setup, ...given)).output;
  const env = { DATABRICKS_TOKEN: simulator.auth.addToken({ name: 'someone@example.com' }) };
  expect([await outputs(), await outputs(), await outputs({}, { env })]).toEqual([1, 0, 1]);
  expect([await outputs({ fresh: true }), await outputs()]).toEqual([1, 0]);
  simulator.skip(DAY + MINUTE);
  expect(await outputs()).toBe(1);
});

test('two at once, a damaged entry, a damaged file and an unusable home all give the same report', async ({
  setup,
}) => {
  failOnce(setup);
  const [{ report }, beside] = await Promise.all([measured(setup), measured(setup)]);
  expect(beside.report).toEqual(report);

  const database = new DatabaseSync(fileOf(setup));
  database.exec('UPDATE reads SET value = substr(value, 1, length(value) - 9)');
  database.close();
  expect(await measured(setup)).toMatchObject({ report, output: 1 });
  for (const damage of [(bytes) => bytes.subarray(0, 5000), (bytes) => bytes.fill(7)]) {
    writeFileSync(fileOf(setup), damage(readFileSync(fileOf(setup))));
    expect(await measured(setup)).toMatchObject({ report, output: 1 });
    expect(await measured(setup)).toMatchObject({ report, output: 0 });
  }

  const homeless = await measured(setup, {}, { env: { TUCKPOINT_HOME: fileOf(setup) } });
  expect(homeless).toMatchObject({ report, text: expect.stringContaining('warning: What is read cannot be kept') });
});

test('the file stops growing at its limit, and the oldest reads make room', ({ setup }) => {
  const failures = [];
  const options = {
    home: setup.folder,
    reader: [],
    now: 100,
    maxBytes: 2 ** 20,
    onFailure: (why) => failures.push(why),
  };
  const full = openCacheFile(options);
  for (let readAt = 0; readAt < 20; readAt += 1) full.set('run', `${readAt}`, { readAt, value: 'x'.repeat(100_000) });
  full.close();
  expect(failures).toEqual([expect.stringContaining('full')]);
  expect(statSync(fileOf(setup)).size).toBeLessThanOrEqual(2 ** 20);
  const next = openCacheFile(options);
  expect(next.keys('run')).toEqual(['5', '6', '7', '8', '9']);
  next.close();
});
