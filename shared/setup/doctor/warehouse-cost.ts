import type { WarehouseSettings } from '../../databricks/admin.ts';
import { endingOf } from '../../model/runs/results.ts';
import type { Job, RunSummary } from '../../model/runs/run.ts';
import { count, span } from '../../text/phrases.ts';
import { DAY, HOUR, MINUTE } from '../../util/clock.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import type { SetupContext } from '../context.ts';
import { scanRuns } from '../scan.ts';
import { ok, warning, type Finding } from './finding.ts';

// A statement takes seconds. What is paid for is the idle time after it, until the warehouse stops.

const DBUS_AN_HOUR = new Map(
  Object.entries({
    '2X-Small': 4,
    'X-Small': 6,
    Small: 12,
    Medium: 24,
    Large: 40,
    'X-Large': 80,
    '2X-Large': 144,
    '3X-Large': 272,
    '4X-Large': 528,
  }),
);

/** The US list price of a DBU, and how long it takes to start and answer. */
const TYPES = {
  serverless: { dollars: 0.7, busyMs: MINUTE / 4 },
  pro: { dollars: 0.55, busyMs: 4 * MINUTE },
  classic: { dollars: 0.22, busyMs: 4 * MINUTE },
};

type Priced = Required<Omit<WarehouseSettings, 'state'>>;

const CHEAPEST: Priced = { type: 'serverless', size: '2X-Small', autoStopMinutes: 1, clusters: 1 };
const HOW =
  'Make one, give tuckpoint Can Use on it, and set warehouseId or DATABRICKS_WAREHOUSE_ID to its id. The UI allows no ' +
  'stop under 5 minutes, so run: databricks warehouses create --name tuckpoint --cluster-size 2X-Small ' +
  '--max-num-clusters 1 --warehouse-type PRO --enable-serverless-compute --auto-stop-mins 1';

/** In dollars a month. A smaller saving is mentioned, but is no warning. */
const WORTH_A_WARNING = 50;

const HOURS_A_MONTH = 730;
const SAMPLES_MS = [3 * HOUR, 12 * HOUR, DAY, 3 * DAY, 7 * DAY];
const ENOUGH_RUNS = 500;
const MOST_RUNS = 20_000;

const hourly = ({ type, size, clusters }: Priced) => DBUS_AN_HOUR.get(size)! * clusters * TYPES[type].dollars;
const dollars = (amount: number) => `$${amount < 10 ? amount.toFixed(2) : Math.round(amount).toLocaleString('en-US')}`;

/** Tables are read before a repair and after it, and by the daily audit. Wakes that come at random overlap. */
function monthly(warehouse: Priced, failuresADay: number): number {
  const { type, autoStopMinutes } = warehouse;
  const wakeMs = autoStopMinutes === 0 ? Infinity : TYPES[type].busyMs + autoStopMinutes * MINUTE;
  const awake = 1 - Math.exp((-(2 * failuresADay + 1) * wakeMs) / DAY);
  return awake * HOURS_A_MONTH * hourly(warehouse);
}

const hasFailed = (run: RunSummary) => [run, ...run.attempts].some(({ status }) => endingOf(status) === 'failed');

/** The period widens until it holds enough runs. Failures gather at night, so it takes in a whole day unless that is too many. */
async function sampleFailures(context: SetupContext, jobs: readonly Job[]) {
  const [now, ids] = [context.clock.now(), new Set(jobs.map(({ id }) => id))];
  let [runs, failures, periodMs] = [0, 0, 0];
  for (const wider of SAMPLES_MS) {
    if (runs * wider > MOST_RUNS * periodMs || (periodMs >= DAY && runs >= ENOUGH_RUNS)) break;
    const to = now - periodMs;
    periodMs = wider;
    await scanRuns(context, { from: now - periodMs + 1, to }, true, (run) => {
      runs += 1;
      if (ids.has(run.jobId ?? '') && hasFailed(run)) failures += 1;
    });
  }
  return { failures, periodMs };
}

/** What tuckpoint's statements would cost on a warehouse that nothing else keeps awake. */
export async function checkWarehouseCost(
  context: SetupContext,
  jobs: readonly Job[],
  { type, size = '', autoStopMinutes, clusters }: WarehouseSettings,
): Promise<Finding> {
  if (!DBUS_AN_HOUR.has(size) || autoStopMinutes === undefined)
    return ok('warehouse', 'Its cost was not estimated, as its size or its auto-stop is not known.');
  const warehouse = { type, size, autoStopMinutes, clusters };
  const stops = autoStopMinutes === 0 ? 'never stops' : `stops after ${count(autoStopMinutes, 'idle minute')}`;
  const machines = type === 'serverless' ? '' : ", and the cloud's charge for its machines";
  const price = `It is a ${type} ${size} that ${stops}. Assuming the US list price of ${dollars(TYPES[type].dollars)} a DBU, it costs ${dollars(hourly(warehouse))} an hour${machines}.`;

  const sample = await orFailure(sampleFailures(context, jobs));
  const rate = sample instanceof ReadFailed ? 0 : (sample.failures * DAY) / sample.periodMs;
  const [bill, least] = [monthly(warehouse, rate), monthly(CHEAPEST, rate)];
  const [bound, basis] =
    sample instanceof ReadFailed
      ? ['at least', `That is with no failures, which could not be counted (${sample.message}).`]
      : [
          'up to',
          `That is if every failure needs its tables read, which many do not: these jobs had ${count(sample.failures, 'failure')} in the last ${span(sample.periodMs)}.`,
        ];
  const message = `Keeping it awake would cost ${bound} ${dollars(bill)} a month in DBUs, less any time that it runs anyway. ${basis} ${price}`;
  if (bill <= least) return ok('warehouse', message);
  const advice = `A serverless 2X-Small that stops after 1 minute would cost ${bound} ${dollars(least)}. ${HOW}`;
  return bill - least >= WORTH_A_WARNING
    ? warning('warehouse', message, advice)
    : ok('warehouse', `${message} ${advice}`);
}
