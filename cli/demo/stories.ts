import { isDeepStrictEqual } from 'node:util';
import type { PolicyInput } from '../../shared/policy/schema.ts';
import { DAY, MINUTE, SECOND, utcDateOf } from '../../shared/util/clock.ts';
import { chain, graph, type Outcome, type Row } from '../../simulator/index.ts';
import { ORDERS, REPOSITORY, wheelPath } from './code.ts';
import type { Narrator } from './narrator.ts';
import type { World } from './world.ts';

/** A closing figure: what the simulator recorded, beside what the story says. */
export type Figure = [name: string, recorded: number | string | undefined, told: number | string];

export interface Story {
  title: string;
  play(world: World, narrator: Narrator): Promise<Figure[]>;
}

const ROWS_IN_A_DAY = 1200;
const parameters = [{ name: 'load_date', default: '2026-11-02' }];

/** It opts every job in, allows twice the memory, and declares nothing: what is safe to run again is read from the code. */
export const POLICY: PolicyInput = { defaults: { moreMemory: 2 }, jobs: [{ match: { name: '*' } }] };

export const WRITE_CONFLICT =
  '[DELTA_CONCURRENT_APPEND] ConcurrentAppendException: Files were added to the root of the table by a concurrent update.';
export const LOST_CONNECTION = 'java.net.SocketException: Connection reset';

const repairsOf = ({ simulator }: World, runId: string) =>
  simulator.records.repairs.filter((repair) => repair.runId === runId);

const deliveriesOf = ({ simulator }: World, runId: string) =>
  simulator.records.webhooks.filter((webhook) => webhook.runId === runId).map(({ deliveries }) => deliveries.length);

const chainedRepairs: Story = {
  title: 'A ten-task job fails at task 6, and its webhook arrives three times',
  async play(world, narrator) {
    const { simulator } = world;
    const upstream = ['orders', 'customers', 'products', 'clean', 'join'];
    const keys = [...upstream, 'revenue', 'margins', 'forecast', 'export', 'notify'];
    simulator.webhooks.policy = ({ repair }) => (repair === 0 ? [SECOND, 2 * SECOND, 4 * SECOND] : [SECOND]);
    const behaviours = {
      revenue: [{ error: WRITE_CONFLICT }, { error: LOST_CONNECTION }, {}],
      ...Object.fromEntries(upstream.map((key) => [key, { durationMs: 12 * MINUTE }])),
    };
    const runId = narrator.start(world.addJob(chain(keys, { name: 'nightly-sales', parameters }), behaviours));
    await narrator.untilSettled(runId);

    const [first, second] = repairsOf(world, runId);
    const { latest_repair_id: follows } = (second?.body ?? {}) as { latest_repair_id?: string };
    const attempts = simulator.records.attemptCounts(runId);
    return [
      ['Deliveries of the first webhook', deliveriesOf(world, runId)[0], 3],
      ['Repair requests', repairsOf(world, runId).length, 2],
      ['Second repair names the first', follows !== undefined && follows === first?.repairId ? 'yes' : 'no', 'yes'],
      ['Reruns of tasks 1 to 5', upstream.reduce((sum, key) => sum + (attempts[key] ?? 0) - 1, 0), 0],
      ['Result of the run', simulator.records.run(runId).result, 'SUCCESS'],
    ];
  },
};

const lostWebhook: Story = {
  title: 'A webhook is lost, and the sweep finds the run',
  async play(world, narrator) {
    const { simulator } = world;
    simulator.webhooks.policy = () => [];
    const job = chain(['fetch_stock', 'publish_stock'], { name: 'stock-levels', parameters });
    const runId = narrator.start(world.addJob(job, { publish_stock: [{ error: WRITE_CONFLICT }, {}] }));
    await narrator.untilSettled(runId);
    return [
      ['Webhooks delivered', deliveriesOf(world, runId).reduce((sum, count) => sum + count, 0), 0],
      ['Repair requests', repairsOf(world, runId).length, 1],
      ['Result of the run', simulator.records.run(runId).result, 'SUCCESS'],
    ];
  },
};

const partialAppend: Story = {
  title: 'A task appends rows and then fails, so a blind rerun would load them twice',
  async play(world, narrator) {
    const { simulator } = world;
    simulator.webhooks.policy = () => [SECOND];
    const day = (load_date: string): Row[] =>
      Array.from({ length: ROWS_IN_A_DAY }, (_, n) => ({ order_id: `${load_date}/${n}`, load_date }));
    simulator.addTable(ORDERS, day('2026-11-01'));
    const appends: Outcome = { durationMs: 4 * MINUTE, writes: [{ table: ORDERS, rows: day('2026-11-02') }] };
    const job = chain(['extract', 'append_orders', 'report'], { name: 'orders-load', parameters });
    const runId = narrator.start(
      world.addJob(job, { append_orders: [{ ...appends, error: LOST_CONNECTION }, appends] }),
    );

    const held = await narrator.untilSettled(runId);
    narrator.showOutcome(held);
    await world.advance(20 * MINUTE);
    const sentWhileHeld = repairsOf(world, runId).length;
    narrator.say('person', `tuckpoint approve ${runId} --rollback --hold ${held.outcome.id}`);
    await world.operations.approve(world.ref(runId), { hold: held.outcome.id, rollback: true });
    const ended = await narrator.untilSettled(runId);
    narrator.showOutcome(ended);

    const { records } = simulator;
    return [
      ['Repair requests before approval', sentWhileHeld, 0],
      ['Restores of the table', records.commits(ORDERS).filter(({ operation }) => operation === 'RESTORE').length, 1],
      ['Repair requests', repairsOf(world, runId).length, 1],
      ['Rows in the table, for two days', records.rows(ORDERS).length, 2 * ROWS_IN_A_DAY],
      ['Duplicate rows', records.duplicates(ORDERS, ['order_id']), 0],
      ['Result of the run', records.run(runId).result, 'SUCCESS'],
    ];
  },
};

const gitJob: Story = {
  title: 'A job that runs from Git fails after midnight, and is repaired for its own day',
  async play(world, narrator) {
    const { simulator, clock } = world;
    const task = (key: string, after: string[]) => ({
      notebook_task: { notebook_path: `etl/${key}` },
      job_cluster_key: 'main',
      after,
    });
    const job = graph(
      { sessions: task('sessions', []), funnel: task('funnel', ['sessions']) },
      {
        name: 'web-sessions',
        git_source: { git_url: 'https://git.example.com/web', git_provider: 'gitHub', git_branch: 'main' },
        parameters: [{ name: 'load_date', default: '{{job.start_time.iso_date}}' }],
      },
    );
    simulator.code.pushCommit('main', REPOSITORY);
    await world.advance(DAY - (clock.now() % DAY) - 10 * MINUTE);
    const day = utcDateOf(clock.now());
    const behaviours = { sessions: { durationMs: 20 * MINUTE }, funnel: [{ error: LOST_CONNECTION }, {}] };
    const runId = narrator.start(world.addJob(job, behaviours));
    await narrator.untilSettled(runId);

    const [repair] = repairsOf(world, runId);
    const { job_parameters: sent } = (repair?.body ?? {}) as { job_parameters?: Record<string, string> };
    return [
      ['Repair requests', repairsOf(world, runId).length, 1],
      ['Date sent with the repair', sent?.load_date, day],
      ['Result of the run', simulator.records.run(runId).result, 'SUCCESS'],
    ];
  },
};

const outsideEffect: Story = {
  title: 'A task posts invoices and then fails, and no table shows whether they arrived',
  async play(world, narrator) {
    const { simulator } = world;
    const job = chain(['price_invoices', 'send_invoices'], { name: 'invoices', parameters });
    const runId = narrator.start(world.addJob(job, { send_invoices: [{ error: LOST_CONNECTION }, {}] }));
    const held = await narrator.untilSettled(runId);
    narrator.showOutcome(held);
    const { location } = held.outcome.reasons.find(({ effect }) => effect === 'hold') ?? {};
    return [
      ['Cell that the hold quotes', location?.cell, 2],
      ['Repair requests', repairsOf(world, runId).length, 0],
      ['Attempts to send the invoices', simulator.records.attemptCounts(runId).send_invoices, 1],
    ];
  },
};

const serverlessJob: Story = {
  title: 'A serverless job fails, and a new wheel is deployed before its repair',
  async play(world, narrator) {
    const { simulator } = world;
    const task = (key: string, after: string[]) => ({
      python_wheel_task: { package_name: 'pricing', entry_point: key },
      environment_key: 'default',
      after,
    });
    const environmentWith = (version: string) => [
      {
        environment_key: 'default',
        spec: { client: '2', dependencies: [wheelPath(version)] },
      },
    ];
    const job = graph(
      { rates: task('rates', []), prices: task('prices', ['rates']) },
      { name: 'pricing', job_clusters: [], environments: environmentWith('0.1.0') },
    );
    // Serverless compute retries a task once by itself.
    const jobId = world.addJob(job, { prices: ({ repair }) => (repair === 0 ? { error: LOST_CONNECTION } : {}) });
    const runId = narrator.start(jobId);
    await world.advance(MINUTE);
    narrator.say('person', 'Deploys version 2.0.0 of the wheel.');
    simulator.editJob(jobId, (settings) => void (settings.environments = environmentWith('2.0.0')));

    const held = await narrator.untilSettled(runId);
    narrator.showOutcome(held);
    const sentWhileHeld = repairsOf(world, runId).length;
    narrator.say('person', `tuckpoint approve ${runId} --hold ${held.outcome.id}`);
    await world.operations.approve(world.ref(runId), { hold: held.outcome.id });
    await narrator.untilSettled(runId);
    return [
      ['Repair requests before approval', sentWhileHeld, 0],
      ['Repair requests', repairsOf(world, runId).length, 1],
      ['Result of the run', simulator.records.run(runId).result, 'SUCCESS'],
    ];
  },
};

const outOfMemory: Story = {
  title: 'A driver runs out of memory, so the repair borrows a larger one, and the job is put back',
  async play(world, narrator) {
    const { simulator } = world;
    simulator.webhooks.policy = () => [SECOND];
    const job = chain(['features', 'score'], { name: 'risk-scores', parameters });
    const jobId = world.addJob(job, { score: { needsGb: { driver: 24 }, durationMs: 5 * MINUTE } });
    const owners = simulator.job(jobId);
    const runId = narrator.start(jobId);
    await narrator.untilSettled(runId);

    const { result, attempts } = simulator.records.run(runId);
    const { driver_node_type_id: driver, node_type_id: workers } = attempts.at(-1)?.cluster ?? {};
    return [
      ['Repair requests', repairsOf(world, runId).length, 1],
      ['Driver of the repair', String(driver), 'r6i.xlarge'],
      ['Workers of the repair', String(workers), 'm6i.xlarge'],
      ['Job is as its owner had it', isDeepStrictEqual(simulator.job(jobId), owners) ? 'yes' : 'no', 'yes'],
      ['Result of the run', result, 'SUCCESS'],
    ];
  },
};

export const STORIES = [chainedRepairs, lostWebhook, partialAppend, outsideEffect, serverlessJob, outOfMemory, gitJob];
