import { describe, expect } from 'vitest';
import { parse } from 'yaml';
import { connect } from '../../cli/commands/connect.ts';
import { doctor } from '../../cli/commands/doctor.ts';
import { chain, graph, notebook } from '../../simulator/index.ts';
import { APPENDS, DATED_BY_START, MERGES } from '../support/fixtures/jobs.ts';
import { CUSTOMERS, ORDERS } from '../support/fixtures/tables.ts';
import { test } from '../support/setup.ts';
import { deploy, WEBHOOK_URL } from '../support/stack-outputs.ts';

const EVERY_JOB = { stack: 'Prod', policy: { jobs: [{ match: { name: '*', workspace: 'prod' } }] } };
const hooks = (...ids) => ids.map((id) => ({ id }));

describe('connect', () => {
  test('keeps other webhooks, does nothing twice, and follows a rotation', async ({ setup, onTestFinished }) => {
    const { simulator } = setup;
    const { secret } = await deploy(simulator, onTestFinished);
    for (let n = 0; n < 25; n += 1) simulator.webhooks.add({ name: `other ${n}` });
    const jobId = simulator.addJob(
      chain(2, { webhook_notifications: { on_failure: hooks('pager'), on_start: hooks('log') } }),
    );

    expect((await setup.run(connect, { ...EVERY_JOB, dryRun: true })).text).toContain(
      `+ nightly (${jobId}): on_failure and on_success`,
    );
    expect((await setup.run(connect, EVERY_JOB, { answer: false })).status).toBe(1);
    expect(setup.changes()).toEqual([]);

    // Someone adds a hook while the question is on the screen.
    const answer = () =>
      !simulator.editJob(jobId, (settings) => (settings.webhook_notifications.on_success = hooks('late')));
    const first = await setup.run(connect, EVERY_JOB, { answer });
    const { id } = first.json.destination;
    expect(simulator.job(jobId).webhook_notifications).toEqual({
      on_failure: hooks('pager', id),
      on_start: hooks('log'),
      on_success: hooks('late', id),
    });
    const saved = simulator.webhooks.destinations.get(id);
    expect(saved).toMatchObject({
      name: expect.stringMatching(/^tuckpoint Prod /),
      url: WEBHOOK_URL,
      password: secret.password,
    });
    expect(JSON.stringify(first)).not.toContain(secret.password);

    expect((await setup.run(connect, EVERY_JOB)).text).toContain('nothing to change');
    Object.assign(secret, { password: 'second-password-456', version: 'v2' });
    await setup.run(connect, { stack: 'Prod' });
    expect(saved.password).toBe(secret.password);
    expect(setup.changes()).toEqual([
      'POST notification-destinations',
      'POST jobs/update',
      'PATCH notification-destinations/:id',
    ]);
  });

  test('hooks each task that may be retried and has tables to check', async ({ setup, onTestFinished }) => {
    const { simulator } = setup;
    await deploy(simulator, onTestFinished);
    const retried = { max_retries: 2, webhook_notifications: { on_failure: hooks('pager') } };
    const serverless = { notebook_task: { notebook_path: '/Workspace/load' } };
    const jobId = simulator.addJob(graph({ load_a: retried, load_b: serverless, load_c: [], other: retried }));
    const before = simulator.job(jobId).tasks;
    const policy = { jobs: [{ match: { name: '*' }, tasks: { 'load_*': { writes: [ORDERS] } } }] };
    const { json, text } = await setup.run(connect, { stack: 'Prod', policy });
    const { id } = json.destination;
    expect(json.jobs[0].tasks).toEqual(['load_a', 'load_b']);
    expect(simulator.job(jobId).tasks).toEqual([
      { ...before[0], webhook_notifications: { on_failure: hooks('pager', id) } },
      { ...before[1], webhook_notifications: { on_failure: hooks(id) } },
      ...before.slice(2),
    ]);
    expect(text).toContain('on_failure of load_a and load_b');
    expect((await setup.run(connect, { stack: 'Prod', policy })).text).toContain('nothing to change');
  });

  test('hooks a retried task whose code shows a write that history decides', async ({ setup, onTestFinished }) => {
    const { simulator } = setup;
    await deploy(simulator, onTestFinished);
    const saves = (mode) => notebook(`spark.range(1).write.mode("${mode}").saveAsTable("${ORDERS}")`);
    simulator.addCode({ '/jobs/appends': saves('append'), '/jobs/replaces': saves('overwrite') });
    simulator.addJob(graph({ appends: { max_retries: 1 }, replaces: { max_retries: 1 } }));
    const hooked = async (readCode) => {
      const policy = { jobs: [{ match: { name: '*' }, readCode }] };
      return (await setup.run(connect, { stack: 'Prod', policy, dryRun: true })).json.jobs[0].tasks;
    };
    expect([await hooked(true), await hooked(false)]).toEqual([['appends'], []]);
  });

  test('edits no job that code manages or that is full', async ({ setup, onTestFinished }) => {
    const { simulator } = setup;
    await deploy(simulator, onTestFinished);
    const jobs = {
      bundle: { deployment: { kind: 'BUNDLE' } },
      full: { webhook_notifications: { on_success: hooks('a', 'b', 'c') } },
      locked: { edit_mode: 'UI_LOCKED' },
      system: { deployment: { kind: 'SYSTEM_MANAGED' } },
      terraform: { tags: { ManagedBy: 'Terraform' } },
    };
    for (const [name, settings] of Object.entries(jobs)) simulator.addJob(chain(2, { name, ...settings }));
    const { status, json, text } = await setup.run(connect, EVERY_JOB);
    expect(status).toBe(1);
    expect(json.jobs.map(({ action }) => action)).toEqual(['snippet', 'full', 'snippet', 'snippet', 'snippet']);
    const { id } = json.destination;
    expect(parse(json.snippets.bundle)).toEqual({
      webhook_notifications: { on_failure: hooks(id), on_success: hooks(id) },
    });
    expect(text).toContain(`id = "${id}"`);
    expect(setup.changes()).toEqual(['POST notification-destinations']);
  });

  test('recovers from a lost reply, goes on past a refusal, and never repeats the password', async ({
    setup,
    onTestFinished,
  }) => {
    const { simulator } = setup;
    const { secret } = await deploy(simulator, onTestFinished);
    const [a, b] = ['a', 'b'].map((name) => simulator.addJob(chain(2, { name })));
    const creating = (effect) => {
      let armed = true;
      simulator.faults.add(({ method, endpoint }) =>
        method === 'POST' && endpoint === 'notification-destinations' && armed && !(armed = false) ? effect : undefined,
      );
    };
    creating({ status: 400, body: JSON.stringify({ message: `Bad value ${secret.password}` }) });
    await expect(setup.run(connect, EVERY_JOB)).rejects.toThrow('Bad value ***');
    creating({ connection: 'drop', when: 'after' });
    await expect(setup.run(connect, EVERY_JOB)).rejects.toThrow('may have taken effect');

    simulator.faults.add(({ endpoint, body }) =>
      endpoint === 'jobs/update' && body.includes(a) ? { status: 403 } : undefined,
    );
    const { status, json } = await setup.run(connect, EVERY_JOB);
    expect(status).toBe(1);
    expect(json.jobs).toMatchObject([
      { id: a, action: 'failed' },
      { id: b, action: 'add' },
    ]);
    expect(simulator.webhooks.destinations.size).toBe(1);
    await expect(setup.run(connect, { ...EVERY_JOB, workspace: 'preprod' })).rejects.toThrow('is the workspace "prod"');
  });
});

describe('doctor', () => {
  const problems = ({ json }) =>
    json.findings.filter(({ level }) => level !== 'ok').map(({ level, check }) => `${level} ${check}`);
  const declaring = (tasks, more = []) => ({ jobs: [{ match: { name: 'nightly' }, tasks }, ...more] });

  test('passes a sound set-up, and sees a rotated password', async ({ setup, onTestFinished }) => {
    const { secret } = await deploy(setup.simulator, onTestFinished);
    setup.play(setup.simulator.addJob(chain(['load', 'report'], DATED_BY_START), { load: APPENDS }));
    const options = { stack: 'Prod', policy: declaring({ load: { writes: ['prod.sales.*'] } }) };
    expect(problems(await setup.run(doctor, options))).toEqual(['warning webhooks']);
    await setup.run(connect, options);
    const changes = setup.changes();
    const sound = await setup.run(doctor, options);
    expect(sound.status).toBe(0);
    expect(problems(sound)).toEqual([]);
    secret.version = 'v2';
    const rotated = await setup.run(doctor, options);
    expect(rotated.status).toBe(1);
    expect(problems(rotated)).toEqual(['broken webhooks']);
    expect(setup.changes()).toEqual(changes);

    const token = setup.simulator.auth.addToken({ name: 'person' });
    setup.simulator.auth.revokeToken(setup.simulator.token);
    expect(problems(await setup.run(doctor, options, { env: { DATABRICKS_TOKEN: token } }))).toContain('broken stack');
  });

  test('finds a retried task that has no webhook of its own', async ({ setup, onTestFinished }) => {
    await deploy(setup.simulator, onTestFinished);
    setup.simulator.addTable(ORDERS);
    const jobId = setup.simulator.addJob(chain(['load', 'report'], DATED_BY_START));
    const options = { stack: 'Prod', policy: declaring({ load: { writes: [ORDERS] } }) };
    await setup.run(connect, options);
    setup.simulator.editJob(jobId, (job) => (job.tasks[0].max_retries = 1));
    expect((await setup.run(doctor, options)).text).toContain('no webhook on_failure on load');
    await setup.run(connect, options);
    expect(problems(await setup.run(doctor, options))).not.toContain('warning webhooks');
  });

  test('finds a written table that its schema lists under `except`', async ({ setup }) => {
    setup.play(setup.simulator.addJob(chain(['load', 'report'], DATED_BY_START), { load: APPENDS }));
    const found = async (except) => {
      const policy = declaring({ load: { writes: [{ table: 'prod.sales.*', except }] } });
      return problems(await setup.run(doctor, { policy }));
    };
    expect(await found(['returns'])).not.toContain('broken tables');
    expect(await found(['orders'])).toContain('broken tables');
  });

  test("finds that Query History hides the tasks' statements, or is refused", async ({ setup }) => {
    const { simulator } = setup;
    const load = { sql_task: { warehouse_id: 'etl', file: { path: '/Workspace/load.sql' } } };
    const writes = [{ ...APPENDS.writes[0], through: 'warehouse' }];
    setup.play(simulator.addJob(graph({ load, report: ['load'] }, DATED_BY_START), { load: { writes } }));
    const env = { DATABRICKS_TOKEN: simulator.auth.addToken({ name: 'principal', lacks: ['ADMIN'] }) };
    const said = async () => (await setup.run(doctor, { policy: declaring({}) }, { env })).text;
    expect(await said()).toContain("shows principal the tasks' statements on SQL warehouse etl");
    simulator.queryHistory.visible = false;
    expect(await said()).toMatch(/no statement by anyone else[^]*Can Monitor on SQL warehouse etl/);
    simulator.queryHistory.visible = true;
    simulator.faults.add({ on: 'sql/history/queries', status: 403, times: Infinity });
    expect(await said()).toContain('Can Monitor on SQL warehouse etl');
  });

  test('flags omitted tables, retried appends, dates, misspellings and rights, each with a fix', async ({ setup }) => {
    const { simulator } = setup;
    const both = { writes: [...APPENDS.writes, ...MERGES.writes] };
    setup.play(simulator.addJob(graph({ load: { max_retries: 2 }, report: ['load'] }), { load: both }));
    const policy = declaring({ load: { writes: [ORDERS, 'prod.sales.absent'] }, reprot: { idempotent: true } }, [
      { match: { id: 5 } },
    ]);
    const token = simulator.auth.addToken({ name: 'viewer', lacks: ['ADMIN', 'MANAGE', 'MANAGE_RUN'] });
    const result = await setup.run(doctor, { policy }, { env: { DATABRICKS_TOKEN: token } });
    expect(problems(result)).toEqual([
      'warning policy',
      'warning policy',
      'broken permissions',
      'warning webhooks',
      'broken tables',
      'broken tables',
      'warning retries',
      'warning dates',
    ]);
    expect(result.status).toBe(1);
    expect(result.text).toContain(`Fix: Add ${CUSTOMERS} to the task's`);
    expect(result.json.findings.filter(({ level, fix }) => level !== 'ok' && !fix)).toEqual([]);
  });

  test.for([
    ['broken credentials', {}, { DATABRICKS_TOKEN: 'dapi-wrong' }],
    ['broken policy', { policy: { job: [] } }, {}],
    ['broken warehouse', {}, { DATABRICKS_WAREHOUSE_ID: 'other' }],
    ['broken warehouse', {}, { DATABRICKS_WAREHOUSE_ID: '' }],
  ])('reports %s, given %j %j', async ([problem, options, env], { setup }) => {
    setup.simulator.addJob(chain(['load', 'report']));
    const result = await setup.run(doctor, { policy: declaring({ load: { writes: [ORDERS] } }), ...options }, { env });
    expect(result.status).toBe(1);
    expect(problems(result)[0]).toEqual(problem);
  });

  test('does not blame the credentials for a workspace that is down', async ({ setup }) => {
    setup.simulator.faults.add({ status: 503, headers: { 'retry-after': '600' } });
    expect(problems(await setup.run(doctor))).toEqual(['broken workspace']);
  });
});
