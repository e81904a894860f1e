import { describe, expect, it } from 'vitest';
import { createApi } from '../../cli/console/page-api.ts';
import { classify } from '../../shared/decide/causes/classify.ts';
import { headingOf } from '../../shared/model/advice.ts';
import { answersTo, summaryOf } from '../../shared/notify/next-steps.ts';
import { HOUR } from '../../shared/util/clock.ts';
import { BASE, BIG_DRIVER, messageOf, nodesOf, remedyWorld } from './support.ts';

const BIG_EXECUTORS = { needsGb: { executors: 24 } };
const notebook_task = { notebook_path: '/Workspace/jobs/load' };
const loadOn = (compute) => ({ extract: [], load: { after: ['extract'], notebook_task, ...compute } });
const on = (cloud) => (simulator) => (simulator.compute.cloud = cloud);
const underPolicy = (definition) => (simulator) => simulator.compute.policies.set('P', definition);

it.each([
  ['driver', 'java.lang.OutOfMemoryError: GC overhead limit exceeded'],
  ['driver', 'Fatal error: The Python kernel is unresponsive. The Python process exited with exit code 137'],
  ['driver', 'SparkException: Job aborted. Not enough memory to build and broadcast the table to all worker nodes.'],
  ['driver', 'Lost task 0.0 in stage 1.0 (TID 1) (10.0.0.1 executor driver): java.lang.OutOfMemoryError'],
  [
    'executors',
    'ExecutorLostFailure (executor 4 exited caused by one of the running tasks) Reason: Command exited with code 52',
  ],
  ['executors', 'SparkOutOfMemoryError: Photon ran out of memory while executing this query.'],
  [
    'executors',
    'Py4JJavaError: An error occurred while calling o1.save.\n: org.apache.spark.SparkException: Job aborted due to stage failure: Task 3 in stage 9.0 failed 4 times\nCaused by: java.lang.OutOfMemoryError: Java heap space',
  ],
])('puts it on the %s: %s', (side, error) => {
  expect(classify({ error, ranCode: true }).outOfMemory).toBe(side);
});

describe('more memory', () => {
  const notR6i = { driver_node_type_id: { type: 'blocklist', values: ['r6i.xlarge'] } };
  it.each([
    ['the driver alone', {}, 'r6i.xlarge m6i.xlarge'],
    ['the workers alone', { load: BIG_EXECUTORS }, 'm6i.xlarge r6i.xlarge'],
    ['a single node', { load: BIG_EXECUTORS, cluster: { num_workers: 0 } }, 'r6i.xlarge r6i.xlarge'],
    ['by the smallest step', { policy: { moreMemory: 8 } }, 'r6i.xlarge m6i.xlarge'],
    ['on Graviton', { cluster: { node_type_id: 'm6g.xlarge' } }, 'r6g.xlarge m6g.xlarge'],
    ['with a GPU', { cluster: { node_type_id: 'g5.xlarge' } }, 'g5.2xlarge g5.xlarge'],
    [
      'with local disks',
      { load: { needsGb: { driver: 40 } }, cluster: { node_type_id: 'i3.xlarge' } },
      'i3.2xlarge i3.xlarge',
    ],
    [
      'on Azure',
      { before: on('azure'), cluster: { node_type_id: 'Standard_D4ds_v5' } },
      'Standard_E4ds_v5 Standard_D4ds_v5',
    ],
    ['on GCP', { before: on('gcp'), cluster: { node_type_id: 'n2-standard-4' } }, 'n2-highmem-4 n2-standard-4'],
    ['within a policy', { before: underPolicy(notR6i), cluster: { policy_id: 'P' } }, 'm6i.2xlarge m6i.xlarge'],
    ["a task's own cluster", { tasks: loadOn({ new_cluster: BASE, max_retries: 0 }) }, 'r6i.xlarge m6i.xlarge'],
    ['one side, then the other', { load: { needsGb: { driver: 24, executors: 24 } } }, 'r6i.xlarge r6i.xlarge'],
    ['twice', { load: { needsGb: { driver: 50 } }, policy: { moreMemory: 4 } }, 'r6i.2xlarge m6i.xlarge'],
  ])('enlarges %s', async (_name, options, nodes) => {
    const { outcome, clusters, job, original } = await remedyWorld(options);
    expect((await outcome()).kind).toBe('succeeded');
    expect(nodesOf(clusters().at(-1))).toBe(nodes);
    expect(job()).toEqual(original);
  });

  it('enlarges the cluster inside a for-each task, and drops its alternate types meanwhile', async () => {
    const new_cluster = { ...BASE, worker_node_type_flexibility: { alternate_node_type_ids: ['m5.xlarge'] } };
    const task = { task_key: 'load', notebook_task, new_cluster };
    const tasks = { extract: [], each: { after: ['extract'], for_each_task: { inputs: '[1]', task } } };
    const { outcome, clusters, job, original } = await remedyWorld({ tasks, load: BIG_EXECUTORS });
    expect((await outcome()).kind).toBe('succeeded');
    expect(clusters().at(-1).worker_node_type_flexibility).toBeUndefined();
    expect(job()).toEqual(original);
  });

  const fixed = { driver_node_type_id: { type: 'fixed', value: 'm6i.xlarge' } };
  it.each([
    ['serverless', { tasks: loadOn({}) }],
    ['all-purpose cluster', { tasks: loadOn({ existing_cluster_id: '0101-shared' }) }],
    ['instance pool', { cluster: { instance_pool_id: 'pool-1' } }],
    ['no larger node type like r6i.8xlarge', { cluster: { node_type_id: 'r6i.8xlarge' } }],
    ['policy allows no larger', { before: underPolicy(fixed), cluster: { policy_id: 'P' } }],
    ['spark.driver.memory', { cluster: { spark_conf: { 'spark.driver.memory': '8g' } } }],
    ['password', { cluster: { docker_image: { url: 'registry/etl', basic_auth: { username: 'etl' } } } }],
  ])('says that there is no lever: %s', async (why, options) => {
    const load = { error: 'java.lang.OutOfMemoryError: Java heap space' };
    const { outcome, updates, repairs } = await remedyWorld({ load, ...options });
    expect(messageOf(await outcome(), 'no-remedy')).toContain(why);
    expect([updates().length, repairs()]).toEqual([0, 0]);
  });

  it("measures the factor from the owner's size", async () => {
    const { outcome, repairs, job, original } = await remedyWorld({ load: { needsGb: { driver: 50 } } });
    const held = await outcome();
    expect(held.reasons.filter(({ effect }) => effect === 'hold').map(({ code }) => code)).toEqual([
      'permanent-failure',
    ]);
    expect(messageOf(held, 'remedy-off')).toMatch(/a higher moreMemory.*\(not set\) -> r6i.2xlarge/s);
    expect([repairs(), job()]).toEqual([1, original]);
  });

  it('is off by default, and can be chosen for one run, whose later repair keeps it', async () => {
    const load = [BIG_DRIVER, { error: 'ConnectionResetError: [Errno 104] Connection reset by peer' }, BIG_DRIVER];
    const { world, runId, outcome, updates, job, original } = await remedyWorld({
      load,
      policy: { moreMemory: undefined },
    });
    const held = await outcome();
    expect(messageOf(held, 'remedy-off')).toContain('moreMemory');
    expect(answersTo(summaryOf(held, false))[0].flags).toContain('--remedy');
    const page = createApi({ ...world, workspaces: new Map([[world.ref(runId).workspace, []]]) });
    expect((await page.show(world.ref(runId))).answers).toContain('remedy');
    const plan = await world.operations.plan(world.ref(runId), { remedy: true });
    expect([plan.verdict, updates().length]).toEqual(['repair', 0]);
    expect(messageOf(plan, 'remedy')).toContain('driver_node_type_id: (not set) -> r6i.xlarge');

    await world.operations.approve(world.ref(runId), { choices: { remedy: true } });
    expect((await outcome()).kind).toBe('succeeded');
    expect(job()).toEqual(original);
  });

  it('sends no plain repair when a remedy was chosen and there is none', async () => {
    const load = { error: "NameError: name 'df' is not defined" };
    const { world, runId, outcome, repairs } = await remedyWorld({ load });
    await outcome();
    await world.operations.approve(world.ref(runId), { choices: { remedy: true } });
    expect([(await outcome()).reasons[0].code, repairs()]).toEqual(['no-remedy', 0]);
  });

  it('edits nothing for a repair that is not safe', async () => {
    const { outcome, updates } = await remedyWorld({ policy: { tasks: {} } });
    expect([(await outcome()).kind, updates().length]).toEqual(['held', 0]);
  });

  it('tells the owner what to keep when a second run needs it', async () => {
    const { world, simulator, jobId, outcome } = await remedyWorld();
    expect(messageOf(await outcome(), 'remedied')).toContain("has its owner's settings again");
    await world.advance(HOUR);
    const second = await outcome(simulator.start(jobId));
    expect(messageOf(second, 'keep-setting')).toContain('job cluster main: driver_node_type_id: r6i.xlarge');
    expect(world.notices.map(headingOf)).toEqual([undefined, 'Keep this setting']);
  });
});

describe('capacity', () => {
  const onLoad = (cluster) => loadOn({ new_cluster: { ...BASE, ...cluster } });
  const drought =
    (kind, definition = {}) =>
    (simulator) => {
      simulator.compute.droughts.add(kind);
      simulator.compute.policies.set('P', definition);
    };
  const SPOT = { aws_attributes: { availability: 'SPOT', zone_id: 'auto' } };
  const AZURE_SPOT = { availability: 'SPOT_AZURE', first_on_demand: 1, spot_bid_max_price: 0.05 };
  const onAzure = { node_type_id: 'Standard_D4ds_v5', azure_attributes: AZURE_SPOT, policy_id: 'P' };
  const onlySpot = (maxValue) => ({
    'azure_attributes.availability': { type: 'fixed', value: 'SPOT_AZURE' },
    'azure_attributes.first_on_demand': { type: 'range', minValue: 1, maxValue },
  });
  const limited = { 'aws_attributes.availability': { type: 'allowlist', values: ['SPOT', 'SPOT_WITH_FALLBACK'] } };

  it.each([
    ['AWS spot', SPOT, drought('spot'), { availability: 'ON_DEMAND', zone_id: 'auto' }],
    [
      'an AWS zone',
      { aws_attributes: { zone_id: 'us-east-1a' } },
      drought({ zone: 'us-east-1a' }),
      { zone_id: 'auto' },
    ],
    [
      'Azure spot',
      { node_type_id: 'Standard_D4ds_v5', azure_attributes: { availability: 'SPOT_AZURE' } },
      drought('spot'),
      { availability: 'ON_DEMAND_AZURE' },
    ],
    ['Azure spot by its first nodes', onAzure, drought('spot', onlySpot(3)), { ...AZURE_SPOT, first_on_demand: 3 }],
    ['an Azure price cap', onAzure, drought('spot price', onlySpot(2)), { ...AZURE_SPOT, spot_bid_max_price: -1 }],
    [
      'GCP spot and its zone',
      { node_type_id: 'n2-standard-4', gcp_attributes: { availability: 'PREEMPTIBLE_GCP', zone_id: 'us-east1-b' } },
      drought('spot'),
      { availability: 'ON_DEMAND_GCP', zone_id: 'AUTO' },
    ],
    [
      'spot within a policy',
      { ...SPOT, policy_id: 'P' },
      drought('spot', limited),
      { availability: 'SPOT_WITH_FALLBACK', zone_id: 'auto' },
    ],
  ])('leaves %s once it has failed twice', async (_name, cluster, before, attributes) => {
    const { outcome, clusters, job, original } = await remedyWorld({ load: {}, tasks: onLoad(cluster), before });
    expect((await outcome()).kind).toBe('succeeded');
    const block = Object.keys(cluster).find((name) => name.endsWith('_attributes'));
    expect(clusters().map((one) => one[block])).toEqual([cluster[block], cluster[block], attributes]);
    expect(job()).toEqual(original);
  });

  it('leaves spot in the third run of a job of one task', async () => {
    const { world, simulator, job, original } = await remedyWorld({
      load: {},
      tasks: { load: [] },
      cluster: SPOT,
      before: drought('spot'),
    });
    await world.advance(2 * HOUR);
    expect(simulator.records.runs().map(({ result }) => result)).toEqual(['FAILED', 'FAILED', 'SUCCESS']);
    expect(job()).toEqual(original);
  });

  it('names the setting when it is off', async () => {
    const { outcome, updates } = await remedyWorld({
      load: {},
      tasks: onLoad(SPOT),
      before: drought('spot'),
      policy: { onDemand: undefined },
    });
    expect(messageOf(await outcome(), 'remedy-off')).toContain('onDemand: true');
    expect(updates()).toEqual([]);
  });
});
