import { describe, expect } from 'vitest';
import { parse } from 'yaml';
import { check } from '../../cli/commands/check.ts';
import { doctor } from '../../cli/commands/doctor.ts';
import { init } from '../../cli/commands/init.ts';
import { chain, notebook } from '../../simulator/index.ts';
import { APPENDS } from '../support/fixtures/jobs.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { test } from '../support/setup.ts';
import { deploy } from '../support/stack-outputs.ts';
import { POST } from './folder.ts';

const APPEND = `spark.range(9).write.mode("append").saveAsTable("${ORDERS}")`;

/** A job with a notebook task for each key, whose cells are given. Without cells, the notebook is not there. */
function addJob(simulator, cells, behaviours) {
  const jobId = simulator.addJob(chain(Object.keys(cells)), behaviours);
  for (const [key, own] of Object.entries(cells))
    simulator.addCode({ [`/Workspace/jobs/${key}`]: own && notebook(...own) });
  return jobId;
}
const verdictsOf = ({ json }) => Object.fromEntries(json.jobs[0].tasks.map(({ key, verdict }) => [key, verdict]));

describe('check --job', () => {
  test('reads the code that is deployed, and changes nothing', async ({ setup }) => {
    setup.simulator.addCode({ '/Workspace/jobs/hooks.py': POST });
    addJob(setup.simulator, {
      quiet: ['x = 1'],
      load: [APPEND],
      tell: ['x = 1', POST],
      viaImport: ['import hooks'],
      lost: undefined,
    });
    const result = await setup.run(check, { job: ['nightly'], failOn: 'no' });
    expect(verdictsOf(result)).toEqual({
      quiet: 'always',
      load: 'history',
      tell: 'before-cell',
      viaImport: 'no',
      lost: 'unread',
    });
    expect(result.text).toContain('/Workspace/jobs/tell, cell 2, line 2 sends a POST');
    expect(result.text).toContain('/Workspace/jobs/hooks.py:2 sends a POST');
    expect([result.status, setup.changes()]).toEqual([3, []]);
  });

  test("reads a notebook from Git in its latest run's export", async ({ setup }) => {
    const { simulator } = setup;
    simulator.code.pushCommit('main', { 'jobs/tell.py': notebook('x = 1', POST) });
    const git = { git_url: 'https://git.example/acme/etl', git_provider: 'gitHub', git_branch: 'main' };
    const tasks = [{ task_key: 'tell', notebook_task: { notebook_path: 'jobs/tell', source: 'GIT' } }];
    const jobId = simulator.addJob({ name: 'nightly', git_source: git, tasks });
    expect(verdictsOf(await setup.run(check, { job: ['nightly'] }))).toEqual({ tell: 'unread' });
    setup.play(jobId);
    expect(verdictsOf(await setup.run(check, { job: ['nightly'] }))).toEqual({ tell: 'before-cell' });
  });

  test("with --stack, it applies the stack's policy", async ({ setup, onTestFinished }) => {
    const { simulator } = setup;
    await deploy(simulator, onTestFinished);
    simulator.addCode({ '/Workspace/jobs/load': notebook('import acme\nacme.load()') });
    const job = [String(simulator.addJob(chain(['load'], { name: 'appends' })))];
    expect(verdictsOf(await setup.run(check, { job }))).toEqual({ load: 'no' });
    expect(verdictsOf(await setup.run(check, { job, stack: 'Prod' }))).toEqual({ load: 'history' });
  });
});

describe('where history shows appends', () => {
  function playJob(setup) {
    const cells = { plain: [APPEND], murky: ['import acme\nacme.load()'], hidden: ['x = 1'], tell: [APPEND, POST] };
    setup.play(addJob(setup.simulator, cells, { plain: APPENDS, murky: APPENDS, hidden: APPENDS, tell: APPENDS }));
  }

  test('init drafts only what the code leaves in doubt, or what history gainsays', async ({ setup }) => {
    playJob(setup);
    const { json } = await setup.run(init, { output: '-' });
    expect(Object.keys(parse(json.text).jobs[0].tasks)).toEqual(['murky', 'hidden']);
    expect(json).toMatchObject({ settled: 1, drafted: 2, undeclared: 1 });
    expect(json.text).toContain('tell sends a POST request');
  });

  test('doctor asks for a declaration of the same tasks', async ({ setup }) => {
    playJob(setup);
    const { json } = await setup.run(doctor, { policy: { jobs: [{ match: { name: '*' } }] } });
    const asked = json.findings.filter(({ check, level }) => check === 'tables' && level !== 'ok');
    expect(asked.map(({ level, message }) => `${level} ${message.split(' ')[0]}`)).toEqual([
      'warning murky',
      'broken hidden',
    ]);
  });
});

test.for([
  ['x = 1', 'ok'],
  ['import acme\nacme.load()', 'warning'],
  [
    `import datetime\nspark.read.json(f"/Volumes/a/b/c/{datetime.date.today()}").write.mode("overwrite").saveAsTable("${ORDERS}")`,
    'warning',
  ],
])('doctor asks for a date parameter only if the code may need one: %j', async ([cell, level], { setup }) => {
  addJob(setup.simulator, { load: [cell] });
  const { json } = await setup.run(doctor, { policy: { jobs: [{ match: { name: '*' } }] } });
  expect(json.findings.filter(({ check }) => check === 'dates')).toMatchObject([{ level }]);
});
