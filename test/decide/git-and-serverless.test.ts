import { describe, expect, test } from 'vitest';
import { graph } from '../../simulator/index.ts';
import { BUG, CONFLICT } from '../support/fixtures/errors.ts';
import { startPlanner } from '../support/planner.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

const git_source = { git_url: 'https://git.example/etl', git_provider: 'gitHub', git_branch: 'main' };
const notebook = (source, path) => ({ notebook_task: { notebook_path: path, source }, job_cluster_key: 'main' });
const fromGit = (key, after = []) => ({ ...notebook('GIT', `etl/${key}`), after });
const fromWorkspace = (key, after = []) => ({ ...notebook('WORKSPACE', `/Workspace/${key}`), after });
const gitJob = (tasks = {}) =>
  graph({ load: fromGit('load'), report: fromGit('report', ['load']), ...tasks }, { git_source });
const toNext = (job) => (job.git_source.git_branch = 'next');
const FIXES = { onJobChange: 'repair' };

describe.each([false, true])('a job that runs from Git, with unstartedAttemptsShowGitSource %s', (shows) => {
  const open = () => startPlanner({ switches: { unstartedAttemptsShowGitSource: shows } });
  const loop = { for_each_task: { inputs: '[1]', task: { task_key: 'each', ...notebook('GIT', 'etl/each') } } };

  test.each([
    ['a task', { load: CONFLICT }, gitJob()],
    ['a task that never checked out', { load: { computeFails: true } }, gitJob()],
    ['a for-each task', { each: CONFLICT }, gitJob({ report: { ...loop, after: ['load'] } })],
  ])('is unchanged until its branch is another, when %s fails', async (_, behaviours, settings) => {
    const { play, workspace } = open();
    const run = play(behaviours, settings);
    expect(await run.verdictLine()).toBe('repair');
    workspace.editJob(run.jobId, toNext);
    expect(reasonOf(await run.plan(), 'job-changed').message).toContain('git_branch: "main" -> "next"');
  });

  test('is not taken to have been fixed, unless its source changed since the latest attempt', async () => {
    const { play, workspace, repairByHand } = open();
    const run = play({ load: BUG }, gitJob());
    expect(await run.verdictLine(FIXES)).toBe('hold: permanent-failure');
    workspace.editJob(run.jobId, toNext);
    expect(await run.verdictLine(FIXES)).toBe('repair');
    repairByHand(run.runId);
    expect(await run.verdictLine(FIXES)).toBe('hold: permanent-failure');
  });

  test('has tasks from the workspace, which another branch neither changes nor fixes', async () => {
    const { play, workspace } = open();
    const mixed = gitJob({ report: fromWorkspace('report', ['load']) });
    const [flaky, broken] = [play({ report: CONFLICT }, mixed), play({ report: BUG }, mixed)];
    for (const { jobId } of [flaky, broken]) workspace.editJob(jobId, toNext);
    expect(await flaky.verdictLine()).toBe('repair');
    expect(await broken.verdictLine(FIXES)).toBe('hold: permanent-failure');
  });

  test('is compared as the child of a Run Job task', async () => {
    const { play, workspace } = open();
    const job_id = workspace.addJob(gitJob(), { load: CONFLICT });
    const run = play({}, graph({ call: { run_job_task: { job_id } }, publish: ['call'] }));
    expect(await run.verdictLine()).toBe('repair');
    workspace.editJob(job_id, toNext);
    expect(await run.verdictLine()).toBe('hold: job-changed');
  });

  test('names the commit of each round, and may be pinned only to the latest', async () => {
    const { play, workspace, repairByHand } = open();
    const first = workspace.code.pushCommit('main');
    const run = play({ load: CONFLICT }, gitJob());
    const second = workspace.code.pushCommit('main');
    repairByHand(run.runId);
    expect(reasonOf(await run.plan(), 'git-branch').message).toContain(`commit ${first}, and its repairs ${second}`);
    for (const [git_commit, expected] of [
      [second, 'repair'],
      [first, 'hold: job-changed'],
    ]) {
      workspace.editJob(run.jobId, (job) => (job.git_source = { git_url: git_source.git_url, git_commit }));
      expect(await run.verdictLine()).toBe(expected);
    }
  });
});

test('a run in which no task reached Git says that its source was not compared', async () => {
  const plan = await startPlanner()
    .play({ load: CONFLICT }, gitJob({ load: fromWorkspace('load') }))
    .plan();
  expect(verdictLine(plan)).toBe('repair');
  expect(reasonOf(plan, 'not-compared').message).toEqual(expect.stringContaining('Git source'));
});

describe('a serverless job', () => {
  const task = (key) => ({
    notebook_task: { notebook_path: `/Workspace/${key}` },
    environment_key: 'etl',
    environment_variables_key: 'prod',
  });
  const settings = (variables = {}, load = task('load')) => ({
    ...graph({ load, report: { notebook_task: { notebook_path: '/Workspace/report' }, after: ['load'] } }),
    job_clusters: [],
    // The one in use is on the second page.
    environments: [
      ...Array.from({ length: 100 }, (_, n) => ({ environment_key: `other${n}`, spec: {} })),
      { environment_key: 'etl', spec: { client: '2', dependencies: ['/Volumes/a/etl-0.1.0.whl', 'polars'] } },
    ],
    environment_variables: [
      {
        environment_variables_key: 'prod',
        spec: { variables: { source: 'eu', DB_PASSWORD: 'hunter2', ...variables } },
      },
    ],
  });
  const specOf = (job) => job.environments.at(-1).spec;
  const variablesOf = (job) => job.environment_variables[0].spec.variables;
  const newWheel = (job) => (specOf(job).dependencies[0] = '/Volumes/a/etl-2.0.0.whl');

  function edited(edit, job = settings(), switches = {}) {
    const { play, workspace } = startPlanner({ switches });
    const run = play({ load: CONFLICT, each: CONFLICT }, job);
    workspace.editJob(run.jobId, edit);
    return run.plan();
  }

  test.each([
    [/environment etl: dependencies: .*0\.1\.0.* -> .*2\.0\.0/, newWheel],
    [/environment_version: "2" -> "4"/, (job) => (specOf(job).environment_version = '4')],
    [/environment etl: it was removed/, (job) => job.environments.pop()],
    [/variables prod: variables.source: "eu" -> \(not set\)/, (job) => delete variablesOf(job).source],
    [/DB_PASSWORD: "\*\*\*" -> "\*\*\*"$/, (job) => (variablesOf(job).DB_PASSWORD = 'hunter3')],
  ])('is held for %s', async (difference, edit) => {
    expect(reasonOf(await edited(edit), 'job-changed')).toMatchObject({
      effect: 'hold',
      message: expect.stringMatching(difference),
    });
  });

  test("is held for the environment of a for-each task's iterations", async () => {
    const loop = { for_each_task: { inputs: '[1]', task: { task_key: 'each', ...task('each') } } };
    expect(verdictLine(await edited(newWheel, settings({}, loop)))).toBe('hold: job-changed');
  });

  test('is unchanged by another spelling, or by an environment that the rerun does not use', async () => {
    const plan = await edited((job) => {
      const { dependencies } = specOf(job);
      job.environments.at(-1).spec = {
        environment_version: '2',
        dependencies: dependencies.toReversed(),
        java_dependencies: [],
      };
      job.environments[0].spec = { dependencies: ['pandas'] };
    });
    expect(verdictLine(plan)).toBe('repair');
    expect(reasonOf(plan, 'not-compared')).toBeUndefined();
  });

  test.each([
    ['its environment etl', newWheel, settings(), { runShowsEnvironments: false }],
    ['the value of KEY', (job) => (variablesOf(job).KEY = 'k'), settings({ KEY: '[REDACTED]' }), {}],
  ])('says so when the run does not show %s', async (what, edit, job, switches) => {
    const plan = await edited(edit, job, switches);
    expect(verdictLine(plan)).toBe('repair');
    expect(reasonOf(plan, 'not-compared').message).toEqual(expect.stringContaining(what));
  });
});
