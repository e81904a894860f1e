import type { PolicyInput } from '../../shared/policy/schema.ts';
import { DAY, HOUR, MINUTE, utcDateOf } from '../../shared/util/clock.ts';
import { chain, graph, type JobSettings, type Outcome } from '../../simulator/index.ts';
import { CODE, ORDERS } from './code.ts';
import { LOST_CONNECTION, WRITE_CONFLICT } from './stories.ts';
import { startWorld, type World } from './world.ts';

const DAYS = 14;
const MISSING_COLUMN =
  '[UNRESOLVED_COLUMN.WITH_SUGGESTION] A column with name `region_code` cannot be resolved. SQLSTATE: 42703';
const NO_ACCESS = "[INSUFFICIENT_PERMISSIONS] User does not have USE SCHEMA on Schema 'prod.crm'. SQLSTATE: 42501";
const REGIONS = ['emea', 'amer', 'apac', 'latam', 'nordics', 'dach'];
const OUT_OF_MEMORY = 'java.lang.OutOfMemoryError: Java heap space';

const POLICY: PolicyInput = {
  // The holds are hours old, so early in a UTC day they are from the day before.
  defaults: { mode: 'auto', anyDay: true },
  jobs: [
    {
      match: { name: 'orders-load' },
      tasks: { append_orders: { writes: [ORDERS], rollback: true }, '*': { idempotent: true } },
    },
    { match: { name: 'partner-invoices' }, tasks: { build_invoices: { idempotent: true } } },
    { match: { name: '*' }, tasks: { '*': { idempotent: true } } },
  ],
};

/** Two weeks of failures that have been dealt with, and then holds of several kinds. The decisions are real. */
export async function playHistory(): Promise<World> {
  const now = Date.now();
  const world = await startWorld({ policy: POLICY, sweepMinutes: 0, startAt: now - DAYS * DAY });
  const invoicing = '/Workspace/jobs/send_invoices';
  world.simulator.addCode({ [invoicing]: CODE[invoicing] });
  const until = (time: number) => world.advance(Math.max(0, time - world.clock.now()));
  const add = (name: string, job: JobSettings) =>
    world.addJob({ ...job, name, parameters: [{ name: 'load_date', default: utcDateOf(now) }] });
  const start = (jobId: string, task: string, ...outcomes: Outcome[]) =>
    world.simulator.start(jobId, { behaviours: { [task]: [...outcomes, {}] } });
  const editCluster = (jobId: string, settings: object) =>
    world.simulator.editJob(jobId, ({ job_clusters: [cluster] = [] }) => {
      Object.assign(cluster?.new_cluster ?? {}, settings);
    });

  const sales = add('nightly-sales', chain(['extract', 'clean', 'revenue', 'publish']));
  const stock = add('stock-levels', chain(['fetch_stock', 'publish_stock']));
  const churn = add('churn-features', chain(['sessions', 'features', 'score']));
  for (let day = 1; day < DAYS; day += 1) {
    await until(now - (DAYS - day) * DAY);
    const runs = [
      day % 4 > 0 && start(sales, 'revenue', { error: WRITE_CONFLICT }),
      day % 3 === 1 && start(stock, 'fetch_stock', day % 2 ? { computeFails: true } : { error: LOST_CONNECTION }),
      day % 4 === 2 && start(churn, 'features', { error: day === 6 ? MISSING_COLUMN : OUT_OF_MEMORY }),
    ];
    for (const runId of runs.filter((id) => id !== false)) await answerIfHeld(world, runId);
  }

  await until(now - 7 * HOUR);
  await world.settled(appendThenFail(world, add('orders-load', ORDERS_JOB), now));

  await until(now - 5 * HOUR);
  const changed = start(churn, 'features', { error: LOST_CONNECTION, durationMs: 10 * MINUTE });
  await world.advance(5 * MINUTE);
  editCluster(churn, { spark_version: '17.3.x-scala2.13', num_workers: 8 });
  await world.settled(changed);

  await until(now - 4 * HOUR);
  await world.settled(start(add('warehouse-models', MODELS_JOB), 'model_4_7', { error: MISSING_COLUMN }));

  await until(now - 3 * HOUR);
  await world.settled(
    start(sales, 'revenue', { error: WRITE_CONFLICT }, { error: LOST_CONNECTION }, { error: WRITE_CONFLICT }),
  );

  // One grant is taken away, and every job that needs it fails. The last has also been edited since.
  await until(now - 2 * HOUR);
  const exports = REGIONS.map((region) => add(`crm-export-${region}`, chain(['read_accounts', 'export_accounts'])));
  const denied = exports.map((jobId) => start(jobId, 'read_accounts', { error: NO_ACCESS, durationMs: 2 * MINUTE }));
  await world.advance(MINUTE);
  editCluster(exports.at(-1)!, { num_workers: 4 });
  for (const runId of denied) await world.settled(runId);

  await until(now - HOUR);
  const invoices = add('partner-invoices', chain(['build_invoices', 'send_invoices']));
  await world.settled(start(invoices, 'send_invoices', { error: LOST_CONNECTION }));
  await until(now);
  return world;
}

async function answerIfHeld(world: World, runId: string): Promise<void> {
  const { outcome } = await world.settled(runId);
  if (outcome.kind !== 'held') return;
  await world.advance(40 * MINUTE);
  const run = world.ref(runId);
  await (outcome.reasons[0]?.message.includes('UNRESOLVED_COLUMN')
    ? world.operations.reject(run, { note: 'Fixed in the next deploy' })
    : world.operations.approve(run, { hold: outcome.id, note: 'One skewed partition, since split' }));
  await world.settled(runId);
}

const ORDERS_JOB = graph({
  extract_orders: [],
  extract_rates: [],
  validate: ['extract_orders', 'extract_rates'],
  append_orders: ['validate'],
  refresh_rates: ['validate'],
  daily_revenue: ['append_orders', 'refresh_rates'],
  finance_export: ['append_orders'],
});

/** Eight layers of 30 models, each built on two of the layer before. */
const MODELS_JOB = graph(
  Object.fromEntries(
    Array.from({ length: 240 }, (_, index) => {
      const [layer, place] = [Math.floor(index / 30), index % 30];
      const upstream = layer === 0 ? [] : [place, (place + 1) % 30].map((other) => `model_${layer}_${other + 1}`);
      return [`model_${layer + 1}_${place + 1}`, upstream];
    }),
  ),
);

function appendThenFail({ simulator }: World, jobId: string, now: number): string {
  const day = (time: number) => Array.from({ length: 1200 }, (_, n) => ({ order_id: `${utcDateOf(time)}/${n}` }));
  simulator.addTable(ORDERS, day(now - DAY));
  const appends: Outcome = { durationMs: 5 * MINUTE, writes: [{ table: ORDERS, rows: day(now) }] };
  const behaviours = {
    extract_orders: { durationMs: 4 * MINUTE },
    append_orders: [{ ...appends, error: LOST_CONNECTION }, appends],
  };
  return simulator.start(jobId, { behaviours });
}
