import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { describe, expect, it } from 'vitest';
import { restoreJobs } from '../../cli/engine/job-edits.ts';
import { TABLE_NAME } from '../../cli/engine/ledger/client.ts';
import { troubles } from '../../shared/api/wording.ts';
import { readJobEdits } from '../../shared/ledger/job-edits.ts';
import { setPause } from '../../shared/ledger/limits.ts';
import { headingOf } from '../../shared/model/advice.ts';
import { NOT_RESTORED } from '../../shared/model/job-edit.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { graph } from '../../simulator/index.ts';
import { BASE, BIG_DRIVER, messageOf, nodesOf, remedyWorld } from './support.ts';

const SLOW = { ...BIG_DRIVER, durationMs: 10 * MINUTE };
const RESET = { error: 'ConnectionResetError: [Errno 104] Connection reset by peer' };
const nthUpdate = (n, effect) => (simulator) => {
  let seen = 0;
  simulator.faults.add(({ endpoint }) => (endpoint === 'jobs/update' && ++seen === n ? effect : undefined));
};
const failing = (fault) => (simulator) => simulator.faults.add(fault);

describe('the job is put back', () => {
  it.each([
    ['the reply to the edit is lost', nthUpdate(1, { connection: 'drop', when: 'after' }), 'succeeded', 1],
    ['the edit is lost', nthUpdate(1, { connection: 'drop' }), 'succeeded', 1],
    ['the edit is throttled', nthUpdate(1, { status: 429 }), 'succeeded', 1],
    ['the edit arrives after the run has healed', nthUpdate(1, { status: 503, lateMs: 20 * MINUTE }), 'succeeded', 1],
    ['the reply to the restore is lost', nthUpdate(2, { connection: 'drop', when: 'after' }), 'succeeded', 1],
    ['the restore is lost', nthUpdate(2, { status: 503 }), 'succeeded', 1],
    [
      'the reply to the repair is lost',
      failing({ on: 'jobs/runs/repair', connection: 'drop', when: 'after' }),
      'succeeded',
      1,
    ],
    ['the repair is lost once', failing({ on: 'jobs/runs/repair', connection: 'drop' }), 'succeeded', 1],
    ['the repair is never answered', failing({ on: 'jobs/runs/repair', status: 503, times: 9 }), 'unknown', 0],
    ['the repair is refused', failing({ on: 'jobs/runs/repair', status: 403 }), 'held', 0],
  ])('when %s', async (_name, before, kind, sent) => {
    const { world, outcome, repairs, job, original } = await remedyWorld({ before });
    expect((await outcome()).kind).toBe(kind);
    expect(job()).toEqual(original);
    await world.advance(45 * MINUTE);
    expect([repairs(), job()]).toEqual([sent, original]);
  });

  it.each([
    ['the repair is cancelled', ({ simulator, runId }) => simulator.cancel(runId)],
    ['repairs are paused', ({ world }) => world.operations.pause({ scope: {} })],
    ['the job is turned off', ({ world }) => void (world.services.policy.jobs[0].mode = 'off')],
    ['the run is deleted', ({ simulator, runId }) => simulator.onRunEnd(() => simulator.deleteRun(runId))],
  ])('when %s meanwhile', async (_name, act) => {
    const scene = await remedyWorld({ load: SLOW });
    await scene.untilRepairing();
    await scene.world.advance(MINUTE);
    expect(nodesOf(scene.cluster())).toBe('r6i.xlarge m6i.xlarge');
    await act(scene);
    await scene.world.advance(40 * MINUTE);
    expect(scene.job()).toEqual(scene.original);
  });

  it('when a pause comes between the edit and the repair, which is then not sent', async () => {
    let pause;
    const wrapServices = (services, step) => {
      if (step !== 'send') return services;
      const [workspace] = services.workspaces;
      const { jobs } = workspace.databricks;
      const update = (...given) => jobs.update(...given).finally(pause);
      return { ...services, workspaces: [{ ...workspace, jobEditor: { jobs: { update } } }] };
    };
    const { world, updates, repairs, job, original } = await remedyWorld({ wrapServices });
    pause = () => setPause(world.services.ledger.table, {}, { scope: {}, by: 'operator', at: world.clock.now() });
    await world.advance(15 * MINUTE);
    expect([updates().length, repairs(), job()]).toEqual([2, 0, original]);
  });

  it('when the new run of a job of one task ends, and not before', async () => {
    const { world, outcome, cluster, job, original } = await remedyWorld({ load: SLOW, tasks: { load: [] } });
    const { successorId } = await outcome();
    await world.advance(8 * MINUTE);
    expect(nodesOf(cluster())).toBe('r6i.xlarge m6i.xlarge');
    expect([(await outcome(successorId)).kind, job()]).toEqual(['succeeded', original]);
  });

  /** The sender dies just before or just after its nth call to the ledger or to Databricks' jobs. */
  function dyingAt(n) {
    const state = { calls: 0, died: false };
    const mortal = (target, names) =>
      new Proxy(target, {
        get(_target, name) {
          if (typeof target[name] !== 'function') return target[name];
          if (!names.includes(name)) return target[name].bind(target);
          const step = () => ++state.calls === n && (state.died = true) && new Promise(() => {});
          return async (...given) => {
            await step();
            const result = await target[name](...given);
            await step();
            return result;
          };
        },
      });
    const wrapServices = (services, step) => {
      if (step !== 'send') return services;
      const ledger = new Proxy(mortal(services.ledger, ['putClaim']), {
        get: (target, name) => (name === 'table' ? mortal(target.table, ['put']) : target[name]),
      });
      const workspaces = services.workspaces.map((one) => ({
        ...one,
        databricks: { ...one.databricks, jobs: mortal(one.databricks.jobs, ['update', 'repair', 'runNow']) },
      }));
      return { ...services, ledger, workspaces };
    };
    return { state, wrapServices };
  }

  // Eight calls: record, edit, confirm, claim, send, reply, restore and close. One's end is much like the next's start.
  const deaths = [1, 2, 4, 6, 8, 10, 12, 14, 16];
  it.each(
    deaths.flatMap((n) => [
      [n, 'a repair'],
      [n, 'a new run', { load: [] }],
    ]),
  )('when the sender dies at point %i of %s', async (n, _name, tasks) => {
    const { state, wrapServices } = dyingAt(n);
    const { world, simulator, job, original } = await remedyWorld({ wrapServices, tasks });
    await world.advance(30 * MINUTE);
    expect(state.died).toBe(true);
    const loads = simulator.records
      .runs()
      .flatMap(({ attempts }) => attempts.filter(({ taskKey }) => taskKey === 'load'));
    expect(loads.map(({ result }) => result)).toEqual(['FAILED', 'SUCCESS']);
    expect(job()).toEqual(original);
  });

  it('by a process with no sweep, as it stops or when it next starts', async () => {
    const { world, runId, untilRepairing, job, original } = await remedyWorld({ load: SLOW, sweepMinutes: 0 });
    await untilRepairing();
    await world.advance(MINUTE);
    await world.executions.close();
    await world.run(restoreJobs(world.services));
    expect(job()).not.toEqual(original);
    await world.advance(HOUR);
    await world.run(restoreJobs(world.services));
    expect([job(), world.simulator.records.run(runId).result]).toEqual([original, 'SUCCESS']);
  });
});

describe("someone else's edit", () => {
  const deployment = { kind: 'BUNDLE', version_id: '1' };
  it.each([
    ['of another attribute is kept', (cluster) => (cluster.num_workers = 8), { num_workers: 8 }],
    [
      'of the same attribute is kept',
      (cluster) => (cluster.driver_node_type_id = 'r6i.4xlarge'),
      { driver_node_type_id: 'r6i.4xlarge' },
    ],
    [
      'that deploys our value is kept',
      (_cluster, job) => (job.deployment.version_id = '2'),
      { driver_node_type_id: 'r6i.xlarge' },
    ],
  ])('%s', async (_name, edit, expected) => {
    const scene = await remedyWorld({ load: SLOW, settings: { deployment } });
    await scene.untilRepairing();
    scene.simulator.editJob(scene.jobId, (job) => edit(job.job_clusters[0].new_cluster, job));
    await scene.outcome();
    await scene.world.advance(40 * MINUTE);
    expect(scene.cluster()).toEqual({ ...scene.original.job_clusters[0].new_cluster, ...expected });
  });

  it('that keeps our value after the restore is kept', async () => {
    const { world, simulator, jobId, outcome, cluster } = await remedyWorld();
    await outcome();
    simulator.editJob(jobId, (job) => (job.job_clusters[0].new_cluster.driver_node_type_id = 'r6i.xlarge'));
    await world.advance(HOUR);
    expect(cluster().driver_node_type_id).toBe('r6i.xlarge');
  });
});

const warningsOf = async ({ world, runId }) => troubles(await world.operations.status(world.ref(runId).workspace));
const alarms = ({ world }) => world.logs.filter(({ message }) => message === NOT_RESTORED).length;
const moveTasks = (job, key) => job.tasks.forEach((task) => (task.job_cluster_key = key));

async function editedMeanwhile(edit, options) {
  const scene = await remedyWorld({ load: SLOW, ...options });
  await scene.untilRepairing();
  scene.simulator.editJob(scene.jobId, edit);
  const ended = await scene.outcome();
  await scene.world.advance(10 * MINUTE);
  return { ...scene, ended };
}

describe('a cluster that changes its name in mid-remedy', () => {
  it('is found by its tasks, and put back', async () => {
    const scene = await editedMeanwhile((job) => moveTasks(job, (job.job_clusters[0].job_cluster_key = 'etl')));
    expect(scene.job().job_clusters).toEqual([{ ...scene.original.job_clusters[0], job_cluster_key: 'etl' }]);
    expect(await warningsOf(scene)).toEqual([]);
  });

  it("is not mistaken for one of the owner's that has the same value", async () => {
    const big = { job_cluster_key: 'big', new_cluster: { ...BASE, driver_node_type_id: 'r6i.xlarge' } };
    const settings = { job_clusters: [{ job_cluster_key: 'main', new_cluster: BASE }, big] };
    const scene = await editedMeanwhile((job) => (job.job_clusters.shift(), moveTasks(job, 'big')), { settings });
    expect([scene.job().job_clusters, await warningsOf(scene)]).toEqual([[scene.original.job_clusters[1]], []]);
  });

  it('by being copied is left to its owner, who is told until it is seen to', async () => {
    const scene = await editedMeanwhile((job) =>
      job.job_clusters.push({ ...structuredClone(job.job_clusters[0]), job_cluster_key: 'copy' }),
    );
    expect(scene.job().job_clusters.map((one) => nodesOf(one.new_cluster))).toEqual([
      'm6i.xlarge m6i.xlarge',
      'r6i.xlarge m6i.xlarge',
    ]);
    const advice = expect.stringContaining('job cluster copy: driver_node_type_id: r6i.xlarge -> (not set)');
    expect([messageOf(scene.ended, 'job-not-restored'), ...(await warningsOf(scene))]).toEqual([advice, advice]);
    expect(alarms(scene)).toBeGreaterThan(0);
    scene.simulator.editJob(scene.jobId, (job) => delete job.job_clusters[1].new_cluster.driver_node_type_id);
    await scene.world.advance(10 * MINUTE);
    expect(await warningsOf(scene)).toEqual([]);
  });
});

describe('a bundle deploy that lands between our read and', () => {
  it.each([
    ['the edit', 1, undefined, 'r6i.xlarge', 'Deploy the job again'],
    ['the restore', 2, undefined, 'm6i.xlarge', 'Deploy the job again'],
    ['an edit that arrives late', 1, { status: 503, lateMs: 20 * MINUTE }, 'm6i.xlarge', 'Deploy the job again'],
  ])('%s is reported until the next deploy', async (_name, n, effect, driver, advice) => {
    const scene = await remedyWorld({ settings: { deployment: { kind: 'BUNDLE', version_id: '1' } } });
    const { world, simulator, jobId, original } = scene;
    const deploy = (version_id) =>
      simulator.editJob(jobId, (job) =>
        Object.assign(job, structuredClone(original), { deployment: { kind: 'BUNDLE', version_id } }),
      );
    let seen = 0;
    simulator.faults.add(({ endpoint }) =>
      endpoint === 'jobs/update' && ++seen === n ? (deploy('2'), effect) : undefined,
    );
    await world.advance(30 * MINUTE);
    expect(nodesOf(scene.cluster())).toBe(`${driver} m6i.xlarge`);
    expect(await warningsOf(scene)).toEqual([expect.stringContaining(advice)]);
    expect(alarms(scene)).toBeGreaterThan(0);
    deploy('3');
    await world.advance(10 * MINUTE);
    expect(await warningsOf(scene)).toEqual([]);
  });
});

describe('what an owner does while our edit is being recorded', () => {
  it.each([
    ['an edit', () => undefined],
    ['a deploy', (job) => (job.deployment.version_id = '2')],
  ])('is kept, with no warning: %s', async (_name, more) => {
    let act;
    const wrapServices = (services, step) => {
      if (step !== 'send') return services;
      const [workspace] = services.workspaces;
      const { databricks } = workspace;
      const getJob = (id) => databricks.jobs.getJob(id).finally(act);
      return {
        ...services,
        workspaces: [{ ...workspace, databricks: { ...databricks, jobs: { ...databricks.jobs, getJob } } }],
      };
    };
    const scene = await remedyWorld({ wrapServices, settings: { deployment: { kind: 'BUNDLE', version_id: '1' } } });
    act = () => {
      act = undefined;
      scene.simulator.editJob(scene.jobId, (job) => ((job.job_clusters[0].new_cluster.num_workers = 8), more(job)));
    };
    await scene.world.advance(30 * MINUTE);
    const owners = { ...scene.original.job_clusters[0].new_cluster, num_workers: 8 };
    expect([scene.cluster(), await warningsOf(scene)]).toEqual([owners, []]);
  });
});

const throttled = (times, seconds) =>
  failing({ on: 'jobs/runs/repair', status: 429, headers: { 'retry-after': String(seconds) }, times });

describe('a throttled repair', () => {
  it('is sent again under the same edit', async () => {
    const { outcome, updates, job, original } = await remedyWorld({ before: throttled(3, 15) });
    expect([(await outcome()).kind, updates().length, job()]).toEqual(['succeeded', 2, original]);
  });

  it.each([
    ['is to wait long', 900, () => {}],
    ['is paused', 15, ({ world }) => world.operations.pause({ scope: {} })],
    ['is held', 15, ({ world }) => void (world.services.policy.jobs[0].mode = 'ask')],
  ])('keeps the edit for no more than three minutes if it %s', async (_name, seconds, act) => {
    const scene = await remedyWorld({ before: throttled(Infinity, seconds), sweepMinutes: 0 });
    await scene.world.until(() =>
      scene.simulator.records.requests.some(({ endpoint }) => endpoint === 'jobs/runs/repair'),
    );
    await act(scene);
    await scene.world.advance(3 * MINUTE + 5000);
    expect([scene.updates().length, scene.job()]).toEqual([2, scene.original]);
  });
});

describe('two runs of one job', () => {
  const together = {
    settings: { max_concurrent_runs: 3, parameters: [{ name: 'region', default: 'eu' }] },
    policy: { independentRuns: true },
  };

  it('take turns, and the original outlasts both', async () => {
    const { simulator, jobId, outcome, updates, job, original } = await remedyWorld(together);
    const other = simulator.start(jobId, { job_parameters: { region: 'us' } });
    expect([(await outcome()).kind, (await outcome(other)).kind]).toEqual(['succeeded', 'succeeded']);
    expect(updates().map(({ body }) => body.includes('r6i'))).toEqual([true, false, true, false]);
    expect(job()).toEqual(original);
  });

  it.each([
    ['while the edit stands', MINUTE],
    ['after it has gone', 30 * MINUTE],
  ])('see no job change in a run that got the edit, and fails %s', async (_name, durationMs) => {
    const { simulator, jobId, untilRepairing, outcome, clusters } = await remedyWorld({ ...together, load: SLOW });
    await untilRepairing();
    const other = simulator.start(jobId, { behaviours: { load: [{ ...RESET, durationMs }, {}] } });
    expect((await outcome(other)).kind).toBe('succeeded');
    expect(nodesOf(clusters(other)[0])).toBe('r6i.xlarge m6i.xlarge');
  });
});

it("sees no job change in a Run Job task's child that got the edit", async () => {
  const settings = { max_concurrent_runs: 3 };
  const { world, simulator, jobId, untilRepairing, outcome } = await remedyWorld({ load: SLOW, settings });
  await untilRepairing();
  simulator.behave({ load: [{ ...RESET, durationMs: 30 * MINUTE }] }, jobId);
  const parent = world.addJob(graph({ first: [], child: { after: ['first'], run_job_task: { job_id: jobId } } }));
  const parentRunId = simulator.start(parent);
  await world.advance(20 * MINUTE);
  simulator.behave({ load: {} }, jobId);
  expect((await outcome(parentRunId)).kind).toBe('succeeded');
  const [, child] = simulator.records.runs(jobId);
  expect([child.result, nodesOf(child.attempts.at(-1).cluster)]).toEqual(['FAILED', 'r6i.xlarge m6i.xlarge']);
});

it('holds the run when the edit is refused, with no secret in what it keeps or says', async () => {
  const secret = 'hunter2-hunter2';
  const body = JSON.stringify({ error_code: 'PERMISSION_DENIED', message: `No Can Manage for ${secret}` });
  const cluster = { spark_env_vars: { DB_PASSWORD: secret } };
  const scene = await remedyWorld({ cluster, before: nthUpdate(1, { status: 403, body }) });
  const { world, runId, jobId, outcome } = scene;
  expect(messageOf(await outcome(), 'no-remedy')).toContain('refused to edit the job');
  expect(scene.repairs()).toBe(0);

  await world.operations.approve(world.ref(runId), { choices: { remedy: true } });
  expect((await outcome()).kind).toBe('succeeded');
  expect([scene.clusters().at(-1), scene.cluster()]).toMatchObject([cluster, cluster]);
  const { Items } = await world.run(world.dynamoDb.send(new ScanCommand({ TableName: TABLE_NAME })));
  const edits = await world.run(readJobEdits(world.services.ledger.table, world.ref(runId).workspace, jobId));
  expect(edits.map(({ state }) => state)).toEqual(['refused', 'restored']);
  expect(JSON.stringify([Items, edits, world.notices, world.logs])).not.toContain(secret);
});

it('shows a job that cannot be put back, and goes on trying', async () => {
  const { world, simulator, runId, untilRepairing, outcome, job, original } = await remedyWorld();
  await untilRepairing();
  const mend = simulator.faults.add({ on: 'jobs/update', status: 403, times: Infinity });
  const warnings = async () => troubles(await world.operations.status(world.ref(runId).workspace));
  expect(messageOf(await outcome(), 'job-not-restored')).toContain('driver_node_type_id: r6i.xlarge -> (not set)');
  await world.advance(20 * MINUTE);
  expect(world.notices.map(headingOf)).toEqual(['Job not put back']);
  expect(await warnings()).toEqual([expect.stringContaining('could not be put back')]);
  expect(world.logs.map(({ message }) => message)).toContain(NOT_RESTORED);

  mend();
  await world.advance(20 * MINUTE);
  expect([job(), await warnings()]).toEqual([original, []]);
});

it("a remedy whose repair was refused is still untried after someone else's repair", async () => {
  const { world, simulator, runId, outcome, clusters } = await remedyWorld({
    before: failing({ on: 'jobs/runs/repair', status: 403 }),
    policy: { maxRepairs: 3 },
  });
  expect((await outcome()).kind).toBe('held');
  simulator.repair(runId);
  await world.advance(45 * MINUTE);
  expect(clusters().map(nodesOf)).toEqual(['m6i.xlarge m6i.xlarge', 'm6i.xlarge m6i.xlarge', 'r6i.xlarge m6i.xlarge']);
  expect((await outcome()).kind).toBe('succeeded');
});
