import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { backtest } from '../../cli/commands/backtest.ts';
import { failures } from '../../cli/commands/failures.ts';
import { DAY, HOUR, MINUTE } from '../../shared/util/clock.ts';
import { chain, graph } from '../../simulator/index.ts';
import { NAME_ERROR, FLAKY } from '../support/fixtures/errors.ts';
import { APPENDS, DATED_BY_START, MERGES } from '../support/fixtures/jobs.ts';
import { CUSTOMERS, ORDERS } from '../support/fixtures/tables.ts';
import { test } from '../support/setup.ts';

const job = (name, settings = {}) => chain(['extract', 'load', 'report'], { name, ...DATED_BY_START, ...settings });
const declaring = (load, defaults = {}) => ({
  defaults: { backoffSeconds: 0, ...defaults },
  jobs: [{ match: { name: '*' }, tasks: { load } }],
});
const IDEMPOTENT = declaring({ idempotent: true });
const WRITES = declaring({ writes: [ORDERS] });
const binding = ({ reasons }) => reasons.filter(({ effect }) => effect !== 'note').map(({ code }) => code);

describe('backtest', () => {
  const switches = [
    'repairMovesStartTime',
    'attemptNumberRestartsOnRepair',
    'tasksNewestFirst',
    'listsByEndTime',
    'omitsState',
  ];
  test.for([[[]], [switches]])('hides what came after a failure, with the switches %j', async ([on], { setup }) => {
    const { simulator } = setup;
    for (const name of on) simulator.switches[name] = true;
    const jobId = simulator.addJob(job('sales'), { load: APPENDS });
    setup.play(jobId);
    const runId = setup.play(jobId, { load: [FLAKY, APPENDS] });
    setup.repairAfter(5 * HOUR, runId);
    simulator.editJob(jobId, (settings) => (settings.job_clusters[0].new_cluster.num_workers = 9));
    simulator.code.editNotebook('/Workspace/jobs/load');
    simulator.write({ table: ORDERS, rows: [{ id: 9 }] });
    setup.play(jobId);
    simulator.skip(3 * DAY);

    const { json } = await setup.run(backtest, { policy: WRITES });
    // A task that lost a connection is given a minute and a half to stop.
    expect(json.failures).toMatchObject([{ runId, round: 0, verdict: 'repair', savedMs: 5 * HOUR - 1.5 * MINUTE }]);
    expect(json).toMatchObject({ runs: 3, doubleAppends: [], gaps: [{ code: 'edited-since', runIds: [runId] }] });
    expect(setup.changes()).toEqual([]);
  });

  test('repairs when a late input had been still for three minutes', async ({ setup }) => {
    const { simulator } = setup;
    const file = '/Volumes/prod/raw/in/orders.csv';
    const runId = setup.play(simulator.addJob(job('sales'), { load: simulator.inputs.reader([file]) }));
    simulator.skip(2 * HOUR);
    simulator.inputs.put({ [file]: 'id' });
    setup.repairAfter(3 * HOUR, runId);

    const { json } = await setup.run(backtest, { policy: IDEMPOTENT });
    expect(json.failures).toMatchObject([{ runId, verdict: 'repair', savedMs: 3 * HOUR - 3 * MINUTE }]);
    expect(json.failures[0].reasons.map(({ code }) => code)).toContain('input-arrived');
  });

  test('counts each round that failed, and saves nothing where the real repair failed too', async ({ setup }) => {
    const runId = setup.play(setup.simulator.addJob(job('sales'), { load: [FLAKY, FLAKY, FLAKY, {}] }));
    for (const wait of [HOUR, 2 * HOUR, 3 * HOUR]) setup.repairAfter(wait, runId);
    const { json } = await setup.run(backtest, { policy: IDEMPOTENT });
    expect(
      json.failures.map((failure) => ({ round: failure.round, verdict: failure.verdict, codes: binding(failure) })),
    ).toEqual([
      { round: 2, verdict: 'hold', codes: ['budget-spent'] },
      { round: 1, verdict: 'repair', codes: [] },
      { round: 0, verdict: 'repair', codes: [] },
    ]);
    expect(json.waiting).toMatchObject({ savedMs: 0, failedAgain: 2 });
  });

  test('takes the back-off from the waiting saved, and sees the day turn during it', async ({ setup }) => {
    const jobId = setup.simulator.addJob(job('undated', { parameters: [] }), { load: [FLAKY, {}] });
    setup.repairAfter(20 * HOUR, setup.play(jobId));
    const after = async (backoffSeconds) =>
      (await setup.run(backtest, { policy: declaring({ idempotent: true }, { backoffSeconds }) })).json;
    expect((await after(3600)).waiting.savedMs).toBe(19 * HOUR);
    expect((await after(13 * 3600)).unlocks).toMatchObject([{ declare: { anyDay: true }, savedMs: 7 * HOUR }]);
  });

  test('waits for a statement that outlived its task, and then holds for its rows', async ({ setup }) => {
    const { simulator } = setup;
    const load = { after: ['extract'], sql_task: { warehouse_id: 'w', file: { path: '/Workspace/load.sql' } } };
    const writes = [{ table: ORDERS, rows: [{ id: 1 }], through: 'warehouse', lateMs: HOUR }];
    const jobId = simulator.addJob(graph({ extract: [], load }, DATED_BY_START), { load: { ...FLAKY, writes } });
    setup.play(jobId);
    simulator.skip(DAY);
    const { json } = await setup.run(backtest, { policy: WRITES });
    expect(json.failures.map((failure) => ({ verdict: failure.verdict, codes: binding(failure) }))).toEqual([
      { verdict: 'hold', codes: ['partial-write'] },
    ]);
    expect(simulator.records.rows(ORDERS)).toHaveLength(1);
  });

  test('waits for a run that was active, and then holds for it', async ({ setup }) => {
    const { simulator } = setup;
    const jobId = simulator.addJob(job('overlapping', { max_concurrent_runs: 2 }));
    simulator.start(jobId, { behaviours: { load: FLAKY }, job_parameters: { day: '2026-10-01' } });
    simulator.skip(MINUTE);
    setup.play(jobId, { load: { durationMs: HOUR } });
    simulator.skip(DAY);
    const { json } = await setup.run(backtest, { policy: IDEMPOTENT });
    expect(json.failures.map(binding)).toEqual([['newer-run']]);
    expect(json.unlocks).toMatchObject([{ declare: { independentRuns: true } }]);
  });

  test('would have repaired a serverless Git job after midnight, by the date in its default', async ({ setup }) => {
    const task = (key, after) => ({ notebook_task: { notebook_path: `etl/${key}` }, environment_key: 'etl', after });
    const git_source = { git_url: 'https://git.example/etl', git_branch: 'main' };
    const environments = [{ environment_key: 'etl', spec: { client: '2' } }];
    const tasks = { load: task('load', []), report: task('report', ['load']) };
    for (const dated of [DATED_BY_START, {}]) {
      const jobId = setup.simulator.addJob(graph(tasks, { git_source, environments, ...dated }));
      setup.play(jobId, { load: { ...FLAKY, durationMs: DAY } });
    }
    const { json } = await setup.run(backtest, { policy: IDEMPOTENT });
    expect(json.failures.map(binding).sort()).toEqual([[], ['day-turned']]);
  });

  test('finds what appended twice, and reads each history once', async ({ setup }) => {
    const { simulator } = setup;
    const twice = { load: [{ ...APPENDS, ...FLAKY }, APPENDS] };
    const jobId = simulator.addJob(job('sales'), twice);
    const doubled = setup.play(jobId);
    setup.repairAfter(HOUR, doubled);
    const tidied = setup.play(jobId);
    simulator.skip(5 * MINUTE);
    simulator.write({ table: ORDERS, mode: 'overwrite', rows: [] });
    setup.repairAfter(HOUR, tidied);
    simulator.editJob(jobId, ({ tasks }) => (tasks[1].max_retries = 1));
    const retried = setup.play(jobId);

    const { json } = await setup.run(backtest, { policy: WRITES });
    expect(json.doubleAppends).toHaveLength(2);
    expect(json.doubleAppends).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ runId: doubled, by: 'repair', table: ORDERS, versions: [1, 2], earlierRows: 3 }),
        expect.objectContaining({ runId: retried, by: 'retry' }),
      ]),
    );
    expect(json.failures.map(binding)).toEqual([['partial-write'], ['partial-write']]);
    expect(simulator.records.statements.filter(({ statement }) => statement.startsWith('DESCRIBE'))).toHaveLength(1);
  });

  test('ranks the declarations that unlock repairs, and offers none for an append or a bug', async ({ setup }) => {
    const { simulator } = setup;
    const merging = simulator.addJob(job('merging'), { load: { ...MERGES, ...FLAKY } });
    const others = { appending: { ...APPENDS, ...FLAKY }, buggy: NAME_ERROR, opaque: FLAKY };
    const ids = Object.entries(others).map(([name, load]) => simulator.addJob(job(name), { load }));
    for (const jobId of [merging, ...ids, merging]) {
      setup.play(jobId);
      simulator.skip(HOUR);
    }
    const { json, text } = await setup.run(backtest);
    expect(json.totals).toMatchObject({ failures: 5, hold: 5, notOptedIn: 5 });
    expect(
      json.unlocks.map(({ jobName, failures: some, declare }) => ({ jobName, failures: some, tasks: declare.tasks })),
    ).toEqual([
      { jobName: 'merging', failures: 2, tasks: { load: { writes: [{ table: CUSTOMERS, repeatable: ['merge'] }] } } },
      { jobName: 'opaque', failures: 1, tasks: { load: { idempotent: true } } },
    ]);
    expect(text).toContain(`tasks: {load: {writes: [{table: ${CUSTOMERS}, repeatable: [merge]}]}}`);
  });

  test('offers no declaration for a Run Job task', async ({ setup }) => {
    const child = setup.simulator.addJob(job('child'), { load: APPENDS, report: FLAKY });
    const tasks = { call: { run_job_task: { job_id: child } }, publish: ['call'] };
    setup.play(setup.simulator.addJob(graph(tasks, { name: 'parent', ...DATED_BY_START })));
    setup.simulator.skip(HOUR);
    const { json } = await setup.run(backtest);
    expect(json.failures.flatMap(binding)).toContain('child-only');
    expect(json.unlocks).toEqual([]);
  });

  test('says what it could not reconstruct, and does not call that a hold', async ({ setup }) => {
    const { simulator } = setup;
    const jobId = simulator.addJob(job('sales'), { load: FLAKY });
    simulator.addTable(ORDERS);
    const runId = setup.play(jobId);
    simulator.skip(DAY);
    simulator.write(APPENDS.writes[0]);
    simulator.expireHistory(ORDERS);
    simulator.deleteJob(jobId);
    const lost = setup.play(simulator.addJob(job('lost'), { load: FLAKY }));
    simulator.faults.add(({ query }) => (query.run_id === lost ? { status: 403 } : undefined));
    simulator.warehouse.stop();

    const { json } = await setup.run(backtest, { policy: WRITES });
    expect(json.totals).toMatchObject({ failures: 1, unknown: 1, hold: 0 });
    expect(Object.fromEntries(json.gaps.map(({ code, runIds }) => [code, runIds]))).toEqual({
      'history-unknown': [runId],
      'job-gone': [runId],
      'run-unreadable': [lost],
    });
  });

  test('pages through the period, and reads in full only the runs that failed', async ({ setup }) => {
    const { simulator } = setup;
    const jobId = simulator.addJob(job('hourly'));
    for (let hour = 0; hour < 120; hour += 1) {
      simulator.start(jobId, { behaviours: hour % 40 === 0 ? { load: FLAKY } : {} });
      simulator.skip(HOUR);
    }
    const { json } = await setup.run(backtest, { days: 4, job: ['HOURLY'], policy: IDEMPOTENT });
    expect(json.totals).toMatchObject({ failures: 2, repair: 2 });
    expect(simulator.records.calls['jobs/runs/get']).toBeLessThanOrEqual(3);
    expect((await setup.run(backtest, { policy: IDEMPOTENT })).json).toMatchObject({
      runs: 120,
      totals: { failures: 3 },
    });
  });

  test('shows no secret parameter that an error repeats', async ({ setup }) => {
    const parameters = [{ name: 'db_password', default: 'Zq9secret' }];
    setup.play(
      setup.simulator.addJob(job('sales', { parameters }), { load: { error: 'NameError: Zq9secret is odd' } }),
    );
    const html = join(setup.folder, 'report.html');
    const { text, json } = await setup.run(backtest, { html });
    const page = readFileSync(html, 'utf8');
    expect(page).toContain('*** is odd');
    expect(page + text + JSON.stringify(json)).not.toContain('Zq9');
  });

  test('keeps names and errors as text, on a page that loads nothing', async ({ setup }) => {
    const error = '</td><img src=x onerror=alert(1)>\x1b[2J';
    setup.play(setup.simulator.addJob(job('<script>alert(1)</script>\nrepair'), { load: { error } }));
    const html = join(setup.folder, 'report.html');
    const { text } = await setup.run(backtest, { html });
    const page = readFileSync(html, 'utf8');
    expect(page).toContain('&lt;script&gt;alert(1)');
    expect(page).toContain('&lt;img src=x');
    expect(page).not.toMatch(/<script|<img|<link|url\(|@import/);
    expect(page).not.toContain('\x1b');
    expect(text).not.toMatch(/^repair/m);
  });
});

describe('failures', () => {
  test('lists what stands failed, newest first, with real errors and verdicts', async ({ setup }) => {
    const { simulator } = setup;
    setup.repairAfter(MINUTE, setup.play(simulator.addJob(job('healed'), { load: [FLAKY, {}] })));
    setup.play(simulator.addJob(job('buggy'), { load: NAME_ERROR }));
    simulator.skip(2 * DAY);
    setup.play(simulator.addJob(job('continuous', { continuous: {} }), { load: NAME_ERROR }));
    const flaky = simulator.addJob(job('flaky'), { load: FLAKY });
    setup.play(flaky);

    const { json, text } = await setup.run(failures, { policy: IDEMPOTENT });
    expect(json.failures.map(({ jobName, verdict, errors }) => ({ jobName, verdict, error: errors[0].error }))).toEqual(
      [
        { jobName: 'flaky', verdict: 'repair', error: FLAKY.error },
        { jobName: 'continuous', verdict: 'leave', error: NAME_ERROR.error },
        { jobName: 'buggy', verdict: 'hold', error: NAME_ERROR.error },
      ],
    );
    expect(text).toContain(`load (permanent): ${NAME_ERROR.error}`);
    expect((await setup.run(failures, { limit: 2 })).json).toMatchObject({ more: true, failures: [{}, {}] });
    for (const given of [
      `"${flaky}"`,
      'Flaky',
      `${simulator.url}/jobs/${flaky}/tasks?o=${simulator.id}`,
      `${simulator.url}/?o=${simulator.id}#job/${flaky}`,
    ]) {
      expect((await setup.run(failures, { job: [given] })).json.failures).toMatchObject([{ jobId: flaky }]);
    }
    expect(setup.changes()).toEqual([]);
  });

  test('refuses a job that is unknown or ambiguous', async ({ setup }) => {
    for (const name of ['twin', 'twin']) setup.simulator.addJob(job(name));
    await expect(setup.run(failures, { job: ['twin'] })).rejects.toThrow(
      /"twin" is ambiguous: jobs \d+ and \d+ have it/,
    );
    await expect(setup.run(failures, { job: ['other'] })).rejects.toThrow('is named "other"');
    await expect(setup.run(failures, { job: ['42'] })).rejects.toThrow('Could not find job 42');
    const urls = [`${setup.simulator.url}/jobs/1`, 'https://other.example.com/jobs/2'];
    await expect(setup.run(failures, { job: urls })).rejects.toThrow('Give those of one workspace');
  });
});
