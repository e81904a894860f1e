import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../shared/util/clock.ts';
import { graph } from '../../simulator/index.ts';
import { APPENDS, appendsTo, failure, LOAD, REPLACES } from '../support/by-code.ts';
import { DATED, etl } from '../support/fixtures/jobs.ts';
import { ORDERS } from '../support/fixtures/tables.ts';

// Each run fails at about 02:00 UTC.

const reads = (where) => `df = spark.table("prod.raw.orders").where(f"${where}")`;
const TODAY = reads('day = current_date()');
const LAST_HOUR = reads('ts > current_timestamp() - INTERVAL 1 HOUR');
const every = (quartz_cron_expression, timezone_id = 'UTC') =>
  etl({ schedule: { quartz_cron_expression, timezone_id } });

test.each([
  [21, 'repair'],
  [23, 'hold: day-turned'],
])("after %i hours of one day in the schedule's zone, midnight counts in UTC too", async (hours, expected) => {
  const { workspace, verdict } = failure([TODAY, REPLACES], { job: every('0 0 0 * * ?', 'GMT-2') });
  workspace.skip(hours * HOUR);
  expect(await verdict()).toBe(expected);
});

test.each([
  [TODAY, 'hold: day-turned'],
  [`import datetime\nday = dbutils.widgets.get("day") or datetime.date.today()\n${reads("day = '{day}'")}`, 'repair'],
])("a job's date parameter counts only for code that does not go by the clock: %s", async (read, expected) => {
  const { workspace, verdict } = failure([read, REPLACES], { job: etl(DATED) });
  workspace.skip(DAY);
  expect(await verdict()).toBe(expected);
});

const SINCE_WATERMARK = `last = spark.table("${ORDERS}").agg({"ts": "max"}).first()[0]\n${reads("ts > '{last}' AND ts <= now()")}`;

test.each([
  ['appends the last hour', [LAST_HOUR, APPENDS], {}, 'hold: window-moved'],
  ['does so under anyDay', [LAST_HOUR, APPENDS], { anyDay: true }, 'repair'],
  ['appends the day', [TODAY, APPENDS], {}, 'repair'],
  ['appends from a watermark', [SINCE_WATERMARK, APPENDS], {}, 'repair'],
  ['replaces a table with the last hour', [LAST_HOUR, REPLACES], {}, 'repair'],
  [
    'does so, and appends to a log',
    [LAST_HOUR, REPLACES, `${appendsTo('ops.logs.runs')}  # tuckpoint: repeatable`],
    {},
    'repair',
  ],
])('a prompt rerun of a task that %s', async (_, cells, policy, expected) => {
  expect(await failure(cells).verdict(policy)).toBe(expected);
});

test.each([
  ['0 0 * * * ?', 0, 'repair'],
  ['0 0 * * * ?', 1, 'hold: window-moved'],
  ['0 0 2 * * ?', 1, 'repair'],
])("a task that merges the clock's hour, on the schedule %s and %i hours later", async (cron, hours, expected) => {
  const hour = 'import datetime\nhour = datetime.datetime.now().strftime("%Y%m%d%H")';
  const merge = `df.createOrReplaceTempView("s")\nspark.sql("MERGE INTO ${ORDERS} t USING s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *")`;
  const { workspace, verdict } = failure([hour, reads("hour = '{hour}'"), merge], { job: every(cron) });
  workspace.skip(hours * HOUR);
  expect(await verdict()).toBe(expected);
});

const at = '{{job.start_time.iso_datetime}}';
const givenTheTime = (notebook_path, depends_on) => ({
  job_cluster_key: 'main',
  depends_on,
  notebook_task: { notebook_path, base_parameters: { at } },
});

test.each([
  ['the job', etl({ parameters: [{ name: 'at', default: at }] })],
  [
    'each task',
    graph({ load: givenTheTime(LOAD), report: givenTheTime('/Workspace/jobs/report', [{ task_key: 'load' }]) }),
  ],
])("the run's own time, as a parameter of %s, is no use of the clock", async (_, job) => {
  const { workspace, verdict } = failure(['at = dbutils.widgets.get("at")', reads("ts > '{at}'"), APPENDS], { job });
  workspace.skip(DAY);
  expect(await verdict()).toBe('repair');
});
