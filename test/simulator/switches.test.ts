import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { chain, graph, SWITCH_NAMES } from '../../simulator/index.ts';
import { FAILS } from '../support/fixtures/errors.ts';
import { startSimulator } from '../support/simulator.ts';

const TABLE = 'main.etl.orders';
const failedRun = (r, settings = chain(3), start = {}) => r.play(settings, { t2: FAILS }, start);
const refuses = async (r, runId, body?) => (await r.repair(runId, body)).http !== 200;

/** A run for day 1 that someone repaired, in vain, with these parameters. */
async function repaired(r, job_parameters = {}) {
  const settings = chain(3, { parameters: [{ name: 'day', default: '0' }] });
  const runId = failedRun(r, settings, { job_parameters: { day: '1' } });
  await r.repair(runId, { job_parameters });
  r.workspace.skip();
  return r.getRun(runId);
}

function busyJob(r) {
  const runId = failedRun(r);
  r.workspace.start(r.workspace.records.run(runId).jobId);
  return runId;
}

function hookedRun(r) {
  const on_failure = [{ id: r.workspace.webhooks.add({ receive() {} }) }];
  return failedRun(r, chain(3, { webhook_notifications: { on_failure } }));
}

function loopCommit(r) {
  const task = { task_key: 'each', notebook_task: { notebook_path: '/each' } };
  const runId = r.play(graph({ loop: { for_each_task: { inputs: '[1]', task } } }), {
    each: { writes: [{ table: TABLE }] },
  });
  return { job: r.workspace.records.commits(TABLE)[1].job, iteration: r.workspace.records.run(runId).attempts[1] };
}

const shown = (r, settings) => r.getRun(failedRun(r, settings));
const SERVERLESS = {
  tasks: [{ task_key: 'a', environment_key: 'e', notebook_task: { notebook_path: '/a', base_parameters: { a: '1' } } }],
  environments: [{ environment_key: 'e', spec: { client: '2' } }],
};

/** For each switch, whether the workspace is seen to do what the switch's name says. */
const observations = {
  refusesStaleRepairId: async (r) => refuses(r, (await repaired(r)).run_id, { latest_repair_id: 1 }),
  refusesRepairIdOnFirstRepair: (r) => refuses(r, failedRun(r), { latest_repair_id: 1 }),
  refusesRepairWithoutSelector: (r) => refuses(r, failedRun(r), { rerun_all_failed_tasks: undefined }),
  refusesSingleTaskRepair: (r) => refuses(r, failedRun(r, chain(['t2']))),
  async refusesSubmitRunRepair(r) {
    const { run_id } = await r.post('jobs/runs/submit', chain(2));
    r.workspace.skip();
    return refuses(r, run_id);
  },
  refusesRepairAfterGraphChange(r) {
    const runId = failedRun(r);
    r.workspace.editJob(r.workspace.jobIds()[0], ({ tasks }) => tasks.pop());
    return refuses(r, runId);
  },
  refusesRepairAtConcurrencyLimit: (r) => refuses(r, busyJob(r)),
  async queuesRepairAtConcurrencyLimit(r) {
    const runId = busyJob(r);
    await r.repair(runId);
    r.workspace.skip(5000);
    return (await r.getRun(runId)).status.state === 'QUEUED';
  },
  refusalsAre409: async (r) => (await r.repair((await repaired(r)).run_id)).http === 409,
  async runShowsMaxRetries(r) {
    const runId = r.workspace.start(r.workspace.addJob(graph({ load: { max_retries: 1 } })));
    return (await r.getRun(runId)).tasks[0].max_retries === 1;
  },
  missingIs404: async (r) => (await r.getRun(1)).http === 404,
  async repairsFireWebhooks(r) {
    await r.repair(hookedRun(r));
    r.workspace.skip();
    return r.workspace.records.webhooks.length === 2;
  },
  webhookIdsAreStrings: (r) => hookedRun(r) === JSON.parse(r.workspace.records.webhooks[0].body).run.run_id,
  attemptNumberRestartsOnRepair: async (r) => (await repaired(r)).tasks.at(-1).attempt_number === 0,
  tasksNewestFirst: async (r) => (await r.getRun(failedRun(r))).tasks[0].task_key === 't3',
  async listsByEndTime(r) {
    const slow = r.workspace.start(r.workspace.addJob(chain(5)));
    r.play(chain(1));
    return (await r.get('jobs/runs/list')).runs[0].run_id === Number(slow);
  },
  async repairMovesStartTime(r) {
    const start_time_from = (await repaired(r)).repair_history[1].start_time;
    return (await r.get('jobs/runs/list', { start_time_from })).runs?.length === 1;
  },
  unstartedAttemptsHaveZeroStart: async (r) => (await r.getRun(failedRun(r))).tasks[2].start_time === 0,
  async retryShowsWhileWaiting(r) {
    const settings = graph({ a: { max_retries: 1, min_retry_interval_millis: 100_000 } });
    const runId = r.workspace.start(r.workspace.addJob(settings, { a: FAILS }));
    r.workspace.skip(80_000);
    return (await r.getRun(runId)).tasks.length === 2;
  },
  async stateChangesBeforeHistory(r) {
    const runId = failedRun(r);
    await r.repair(runId);
    r.workspace.skip(3000);
    return (await r.getRun(runId)).end_time === 0;
  },
  omitsState: async (r) => !(await repaired(r)).text.includes('life_cycle_state'),
  omitsStatus: async (r) => !(await repaired(r)).text.includes('termination_details'),
  repairInheritsParameters: async (r) =>
    (await repaired(r)).tasks[3].resolved_values.notebook_task.base_parameters.day === '1',
  runKeepsRepairParameters: async (r) => (await repaired(r, { day: '2' })).job_parameters[0].value === '2',
  async defaultedParametersHaveValue(r) {
    const run = await r.getRun(r.play(chain(1, { parameters: [{ name: 'day', default: '0' }] })));
    return run.job_parameters[0].value === '0';
  },
  async referencesStayUnexpanded(r) {
    const run = await shown(r, chain(1, { parameters: [{ name: 'day', default: '{{job.start_time.iso_date}}' }] }));
    return run.job_parameters[0].default.includes('{{');
  },
  serverlessHasResolvedValues: async (r) => 'resolved_values' in (await shown(r, SERVERLESS)).tasks[0],
  runShowsEnvironments: async (r) => 'environments' in (await shown(r, SERVERLESS)),
  runShowsBundleVersion: async (r) =>
    'version_id' in (await shown(r, chain(1, { deployment: { kind: 'BUNDLE', version_id: '7' } }))),
  unstartedAttemptsShowGitSource: async (r) =>
    (await shown(r, chain(3, { git_source: { git_branch: 'main' } }))).tasks.every((task) => task.git_source),
  async exportsFailedRuns(r) {
    const [, { id }] = r.workspace.records.run(failedRun(r)).attempts;
    return 'views' in (await r.get('jobs/runs/export', { run_id: id }));
  },
  commitsOmitJobRunId: (r) => loopCommit(r).job.jobRunId === null,
  iterationCommitsCarryIterationId(r) {
    const { job, iteration } = loopCommit(r);
    return job.runId === iteration.id;
  },
  async hugeIds(r) {
    const runId = failedRun(r);
    expect((await r.getRun(runId)).text).toContain(`"run_id":${runId},`);
    const body = `{"run_id":${runId},"rerun_all_failed_tasks":true}`;
    const headers = { Authorization: `Bearer ${r.workspace.token}` };
    expect(r.workspace.handle({ method: 'POST', url: '/api/2.2/jobs/runs/repair', headers, body }).status).toBe(200);
    return BigInt(Number(runId)) !== BigInt(runId);
  },
};

test.each(SWITCH_NAMES)('%s takes both values', async (name) => {
  for (const value of [true, false]) {
    expect(await observations[name](await startSimulator({ switches: { [name]: value } }))).toBe(value);
  }
});

test('every switch has a comment that explains it', () => {
  const source = readFileSync(new URL('../../simulator/core/switches.ts', import.meta.url), 'utf8');
  const explained = [...source.matchAll(/\*\/\n {2}(\w+): /g)].map(([, name]) => name);
  expect(explained).toEqual(SWITCH_NAMES);
});
