import { describe, expect, test } from 'vitest';
import { settingsDifferences } from '../../shared/decide/changes/settings.ts';
import { unknownKindsOf } from '../../shared/model/runs/parameters.ts';
import { DAY, MINUTE } from '../../shared/util/clock.ts';
import { graph } from '../../simulator/index.ts';
import { BUG, CONFLICT } from '../support/fixtures/errors.ts';
import { DATED, etl } from '../support/fixtures/jobs.ts';
import { APPEND, DAY_ONE, ORDERS } from '../support/fixtures/tables.ts';
import { startPlanner } from '../support/planner.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

const GIT = { git_source: { git_url: 'https://git.example/etl', git_branch: 'main' } };
const clusterOf = (job) => job.job_clusters[0].new_cluster;

function edited(edit, settings = etl(DATED), behaviours?) {
  const { play, workspace } = startPlanner({ switches: { runShowsBundleVersion: true } });
  const run = play(behaviours, settings);
  workspace.editJob(run.jobId, edit);
  return run;
}

describe('a change to the job', () => {
  test.each([
    ['job-changed', '"/Workspace/jobs/load" -> "/v2"', (job) => (job.tasks[1].notebook_task.notebook_path = '/v2')],
    ['job-changed', 'task report: libraries', (job) => (job.tasks[2].libraries = [{ whl: '/a.whl' }])],
    ['job-changed', 'cluster main: spark_version', (job) => (clusterOf(job).spark_version = '17.0')],
    ['job-changed', 'driver_node_type_id', (job) => (clusterOf(job).driver_node_type_id = 'r6i.large')],
    ['job-changed', 'spark_conf.etl.source', (job) => (clusterOf(job).spark_conf = { 'etl.source': 'b' })],
    ['job-changed', 'job_cluster_key: main -> (not set)', (job) => delete job.tasks[1].job_cluster_key],
    ['job-changed', 'parameter day: it was removed', (job) => (job.parameters = [])],
    ['graph-changed', 'task audit: it was added', (job) => job.tasks.push({ ...job.tasks[0], task_key: 'audit' })],
    ['graph-changed', 'task report: it was removed', (job) => job.tasks.pop()],
    ['graph-changed', 'ALL_SUCCESS of load -> ALL_DONE of load', (job) => (job.tasks[2].run_if = 'ALL_DONE')],
    ['graph-changed', 'task load: it was disabled', (job) => (job.tasks[1].disabled = true)],
  ])('holds as %s: %s', async (code, difference, edit) => {
    const plan = await edited(edit).plan();
    expect(verdictLine(plan)).toBe(`hold: ${code}`);
    expect(reasonOf(plan, code).message).toContain(difference);
  });

  test('is shown, and told from the next, when it lies at the end of a long value', async () => {
    const wheels = (version) =>
      [...'a b c d e f g h'.split(' '), `sales-${version}`].map((name) => ({
        whl: `/Volumes/prod/artifacts/wheels/${name}.whl`,
      }));
    const reasonFor = async (version, after = []) => {
      const settings = etl(DATED);
      settings.tasks[1].libraries = wheels(1);
      const edit = (job) => (job.tasks[1].libraries = [...wheels(version), ...after]);
      return reasonOf(await edited(edit, settings).plan(), 'job-changed');
    };
    const [second, third] = [await reasonFor(2), await reasonFor(3)];
    expect(second.message).toMatch(/sales-1.* -> .*sales-2/);
    expect(second.key).not.toBe(third.key);
    const further = (name) => [{ whl: `/z/${'x'.repeat(400)}/${name}.whl` }];
    expect((await reasonFor(2, further('a'))).key).not.toBe((await reasonFor(2, further('b'))).key);
  });

  test('is none if it leaves the work of the rerun as it was', async () => {
    const run = edited((job) => {
      job.tasks[0].notebook_task.notebook_path = '/not-rerun';
      Object.assign(job.tasks[1], { max_retries: 3, timeout_seconds: 60, description: 'Loads', libraries: [] });
      Object.assign(clusterOf(job), {
        custom_tags: { team: 'a' },
        driver_node_type_id: 'm6i.xlarge',
        aws_attributes: {},
      });
      Object.assign(job, {
        tags: { team: 'a' },
        schedule: { timezone_id: 'UTC' },
        email_notifications: { on_failure: ['a'] },
      });
      job.tasks.reverse();
    });
    expect(await run.verdictLine()).toBe('repair');
  });

  test('shows the Git commit and the bundle version', async () => {
    const settings = etl({ ...GIT, deployment: { kind: 'BUNDLE', version_id: '7' } });
    const plan = await edited((job) => {
      job.git_source.git_branch = 'next';
      job.deployment.version_id = '8';
    }, settings).plan();
    expect(reasonOf(plan, 'job-changed').message).toMatch(/"main" -> "next".*used commit \w{7}.*version 7 -> 8/s);
    expect(reasonOf(await edited(() => {}, settings).plan(), 'git-branch').effect).toBe('note');
  });

  test('includes an edit to the notebook of a task to be rerun', async () => {
    const { play, workspace } = startPlanner();
    const run = play();
    workspace.code.editNotebook('/Workspace/jobs/extract');
    expect(await run.verdictLine()).toBe('repair');
    workspace.code.editNotebook('/Workspace/jobs/load');
    expect(await run.verdictLine()).toBe('hold: job-changed');
  });

  test('lifts the hold for a bug under onJobChange: repair, if it touches the failed task', async () => {
    const after = (edit) => edited(edit, etl(), { load: BUG }).verdictLine({ onJobChange: 'repair' });
    expect(await after((job) => (job.tasks[1].notebook_task.notebook_path = '/fixed'))).toBe('repair');
    expect(await after((job) => (job.tasks[2].notebook_task.notebook_path = '/other'))).toBe('hold: permanent-failure');
    expect(await after((job) => job.tasks.pop())).toBe('hold: permanent-failure graph-changed');
  });

  test('never shows a secret', () => {
    const task = (value) => ({ notebook_task: { base_parameters: { db_password: value } } });
    expect(settingsDifferences(task('old'), task('new'))).toEqual([
      'notebook_task.base_parameters.db_password: "***" -> "***"',
    ]);
  });
});

test('a shared job cluster is said to be created anew, at every repair', async () => {
  const { play, carryOut } = startPlanner();
  const run = play({ load: CONFLICT });
  await carryOut(await run.plan());
  const plan = await run.plan();
  expect(plan.verdict).toBe('repair');
  expect(reasonOf(plan, 'new-cluster').message).toContain('cluster main will');
});

describe('parameters', () => {
  const lastDayOf = (records, runId) => records.run(runId).attempts.findLast(({ ranCode }) => ranCode).parameters.day;

  test.each([
    { job_parameters: { day: DAY_ONE } },
    { notebook_params: { day: DAY_ONE } },
    { python_named_params: { day: DAY_ONE } },
    { sql_params: { day: DAY_ONE } },
    { jar_params: ['--day', DAY_ONE] },
    { python_params: ['--day', DAY_ONE] },
    { spark_submit_params: ['--day', DAY_ONE] },
    { dbt_commands: ['dbt run'] },
    { pipeline_params: { full_refresh: true } },
  ])('are sent again: %j', async (given) => {
    const { play, carryOut, records } = startPlanner();
    const run = play(undefined, etl(), given);
    await carryOut(await run.plan());
    expect(records.run(run.runId).rounds[1].overrides).toEqual(given);
  });

  test('of a kind that a repair has no field for are noticed', () => {
    const legacyParameters = { notebook_params: { a: 'b' }, rust_params: ['x'], go_params: [] };
    expect(unknownKindsOf({ legacyParameters })).toEqual(['rust_params']);
  });

  describe.each([true, false])('with defaultedParametersHaveValue %s', (defaultedParametersHaveValue) => {
    test.each([DAY_ONE, '{{job.start_time.iso_date}}'])('a default of %s is pinned', async (fallback) => {
      const { play, workspace, carryOut, records } = startPlanner({
        switches: { defaultedParametersHaveValue, repairMovesStartTime: true },
      });
      const run = play(undefined, etl({ parameters: [{ name: 'day', default: fallback }] }));
      workspace.editJob(run.jobId, (job) => (job.parameters[0].default = '2027-01-01'));
      workspace.skip(DAY);
      await carryOut(await run.plan());
      expect(lastDayOf(records, run.runId)).toBe(DAY_ONE);
    });
  });

  describe.each([false, true])(
    "of someone else's repair, with runKeepsRepairParameters %s",
    (runKeepsRepairParameters) => {
      test.each([
        ['job_parameters', DATED],
        ['notebook_params', {}],
      ])('hold the run if they differ, until a person chooses (%s)', async (kind, settings) => {
        const { play, repairByHand } = startPlanner({ switches: { runKeepsRepairParameters } });
        const run = play({ load: CONFLICT }, etl(settings), { [kind]: { day: DAY_ONE } });
        repairByHand(run.runId);
        expect(await run.verdictLine()).toBe('repair');
        repairByHand(run.runId, { [kind]: { day: '2026-01-01' } });
        expect(await run.verdictLine({ maxRepairs: 3 })).toBe('hold: parameters-differ');
        expect((await run.plan({ maxRepairs: 3 }, { set: { day: DAY_ONE } })).rerun.request[kind]).toEqual({
          day: DAY_ONE,
        });
      });
    },
  );
});

describe('kinds of task', () => {
  test('a for-each task fails for the cause of its iteration', async () => {
    const { play } = startPlanner();
    const task = { task_key: 'each', notebook_task: { notebook_path: '/Workspace/each' }, job_cluster_key: 'main' };
    const job = graph({ loop: { for_each_task: { inputs: '[1,2,3]', task } }, report: ['loop'] });
    const failing = (outcome) => play({ each: ({ input }) => (input === 2 ? outcome : {}) }, job);
    expect(await failing(BUG).verdictLine()).toBe('hold: permanent-failure');
    expect(await failing(CONFLICT).plan()).toMatchObject({ verdict: 'repair', tasks: ['loop', 'report'] });
  });

  describe('a Run Job task', () => {
    function family(load) {
      const parts = startPlanner();
      const childJobId = parts.workspace.addJob(etl({ name: 'child' }), { load });
      const parent = parts.play({}, graph({ call: { run_job_task: { job_id: childJobId } }, publish: ['call'] }));
      return { ...parts, parent, childJobId, childId: parts.records.runs(childJobId)[0].id };
    }

    test('is repaired through the parent, and its child is left alone', async () => {
      const { parent, planOf, childId } = family(CONFLICT);
      expect(await parent.plan()).toMatchObject({ verdict: 'repair', tasks: ['call', 'publish'] });
      expect(verdictLine(await planOf(childId))).toBe('leave: child-run');
    });

    test('is not rerun while or after someone repairs the child', async () => {
      const { parent, workspace, childId } = family([CONFLICT, {}]);
      workspace.repair(childId);
      workspace.skip(MINUTE);
      expect(await parent.verdictLine()).toBe('wait: child-active');
      workspace.skip();
      expect(await parent.verdictLine()).toBe('hold: child-repaired');
    });

    test("answers for its child's bugs, writes and changes", async () => {
      const { parent, workspace, childJobId } = family({ ...BUG, writes: [APPEND] });
      workspace.editJob(childJobId, (job) => (job.tasks[0].notebook_task.notebook_path = '/v2'));
      workspace.skip(5 * MINUTE);
      const plan = await parent.plan({ tasks: { call: { writes: [ORDERS] } } });
      expect(verdictLine(plan)).toBe('hold: permanent-failure job-changed partial-write');
      expect(reasonOf(plan, 'partial-write').rollback).toBeUndefined();
    });
  });

  test('a condition needs no declaration, and the branch that it excluded stays out', async () => {
    const branch = (outcome) => ({ depends_on: [{ task_key: 'check', outcome }] });
    const check = { condition_task: { op: 'EQUAL_TO', left: 'a', right: 'a' } };
    const run = startPlanner().play(undefined, graph({ check, load: branch('true'), skip: branch('false') }));
    const policy = { tasks: { load: { idempotent: true } } };
    expect(await run.plan(policy)).toMatchObject({ verdict: 'repair', tasks: ['load'] });
    expect(await run.verdictLine(policy, { tasks: ['check', 'load'] })).toBe('repair');
  });

  test('a pipeline is taken to have run, whatever its own duration says', async () => {
    const job = graph({ load: { pipeline_task: { pipeline_id: 'p1' } }, report: ['load'] });
    const run = startPlanner().play({ load: { computeFails: true } }, job);
    expect(await run.verdictLine({ tasks: {} })).toBe('hold: not-declared settling');
    expect(await run.verdictLine()).toBe('repair');
  });

  test('a disabled task is rerun only when a person names it', async () => {
    const run = startPlanner().play(
      undefined,
      graph({ load: [], report: ['load'], export: { after: ['load'], disabled: true } }),
    );
    expect((await run.plan({}, { withDependents: true })).tasks).toEqual(['load', 'report']);
    expect((await run.plan({}, { tasks: ['load', 'export'] })).rerun.request.rerun_tasks).toEqual(['load', 'export']);
  });
});

test.each([
  [{ tasks: ['laod'] }, 'no task named laod'],
  [{ set: { dya: 'x' } }, 'no parameter named dya'],
  [{ set: { day: 'x' }, reset: ['day'] }, 'both set and reset'],
])('choices that make no sense are refused: %j', async (choices, message) => {
  await expect(startPlanner().play(undefined, etl(DATED)).plan({}, choices)).rejects.toThrow(message);
});
