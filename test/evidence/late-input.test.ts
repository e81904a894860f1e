import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { chain, graph, notebook } from '../../simulator/index.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { DATED_BY_START, etl } from '../support/fixtures/jobs.ts';
import { startPlanner } from '../support/planner.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

const IN = '/Volumes/prod/raw/in';
const FILE = `${IN}/orders.csv`;
const TABLE = 'prod.raw.orders';

describe('a plan for a failure that names its input', () => {
  const missing = (name) => ({ error: `[PATH_NOT_FOUND] Path does not exist: ${name}. SQLSTATE: 42K03` });
  const noTable = (name) => ({ error: `[TABLE_OR_VIEW_NOT_FOUND] The table or view ${name} cannot be found.` });
  const noDelta = { error: `[DELTA_PATH_DOES_NOT_EXIST] ${IN}/t doesn't exist, or is not a Delta table.` };
  const [HELD, BUG] = ['hold: input-missing', 'hold: permanent-failure'];
  const WAITS = 'wait: input-arriving';
  const COMMIT = `${IN}/t/_delta_log/00000000000000000000.json`;

  test.each([
    ['an odd name', missing(`${IN}/a #1%20&é.csv`), { [`${IN}/a #1%20&é.csv`]: 4 }, 'repair'],
    ['a workspace file', missing('file:/Workspace/in/a.csv'), { '/Workspace/in/a.csv': 4 }, 'repair'],
    ['a marker', missing(`${IN}/_SUCCESS`), { [`${IN}/_SUCCESS`]: 4 }, 'repair'],
    ['a volume', missing(IN), { [FILE]: 4 }, 'repair'],
    ['an empty folder', missing(`${IN}/empty`), {}, HELD],
    ['temporary files', missing(IN), { [`${IN}/_temporary/0/p`]: 4, [`${FILE}.tmp`]: 4, [`${IN}/.crc`]: 4 }, HELD],
    ['a folder, by its newest entry', missing(IN), { [FILE]: 9, [`${IN}/h=2/b.csv`]: 1 }, 'wait: input-arriving'],
    ['a glob', missing(`${IN}/d=*/{a,b}?.csv`), { [`${IN}/d=1/b1.csv`]: 4, [`${IN}/d=1/c1.csv`]: 1 }, 'repair'],
    ['a glob with no match', missing(`${IN}/*.json`), { [FILE]: 4 }, HELD],
    [
      'a glob with more to come',
      missing(`${IN}/*.csv`),
      { [FILE]: 4, [`${IN}/b.csv.part`]: 1 },
      'wait: input-arriving',
    ],
    ['a stalled upload', missing(`${IN}/*.csv`), { [FILE]: 4, [`${IN}/b.csv.part`]: 4 }, WAITS],
    ['an upload of something else', missing(`${IN}/*.csv`), { [FILE]: 4, [`${IN}/b.json.part`]: 4 }, 'repair'],
    ['a write that Hadoop has not committed', missing(IN), { [FILE]: 4, [`${IN}/_temporary/0/p`]: 4 }, WAITS],
    ['a write that has only started', missing(`${IN}/*.csv`), { [FILE]: 4, [`${IN}/_started_7`]: 5 }, WAITS],
    ['a committed write', missing(IN), { [FILE]: 4, [`${IN}/_started_7`]: 5, [`${IN}/_committed_7`]: 4 }, 'repair'],
    ['a checkpoint among the input', missing(IN), { [FILE]: 4, [`${IN}/_checkpoint/0.tmp`]: 4 }, 'repair'],
    ['a Delta path with no log', noDelta, { [`${IN}/t/part-0.parquet`]: 4 }, HELD],
    ['a Delta path with no files', noDelta, { [COMMIT]: 4 }, 'hold: input-arriving'],
    ['a Delta path in mid-write', noDelta, { [COMMIT]: 6, [`${IN}/t/a.parquet`]: 4 }, 'hold: input-arriving'],
    ['a Delta path', noDelta, { [COMMIT]: 4, [`${IN}/t/day=1/a.parquet`]: 5 }, 'repair'],
    [
      'a Delta path in mid-write, by a plain error',
      missing(`${IN}/t`),
      { [COMMIT]: 6, [`${IN}/t/a.parquet`]: 4 },
      'hold: input-arriving',
    ],
    ['a Delta path, by a plain error', missing(`${IN}/t`), { [COMMIT]: 4, [`${IN}/t/a.parquet`]: 5 }, 'repair'],
    ['a file that was there all along', missing(FILE), { [FILE]: 600 }, BUG],
    ['a cloud URI', missing('s3://bucket/in'), {}, BUG],
  ])('for %s', async (_, load, minutesOld, expected) => {
    const { workspace, play } = startPlanner();
    workspace.inputs.makeFolder(`${IN}/empty`);
    const run = play({ load });
    workspace.skip(10 * MINUTE);
    for (const [path, minutes] of Object.entries(minutesOld)) workspace.inputs.put({ [path]: 'x' }, minutes * MINUTE);
    expect(await run.verdictLine()).toBe(expected);
  });

  test.each([
    [FILE, [FILE], 'hold: input-arriving'],
    [IN, [FILE, `${IN}/keep`], 'hold: input-arriving'],
    [`${IN}/*.csv`, [FILE], 'hold: input-arriving'],
    [`${IN}/_SUCCESS`, [`${IN}/_SUCCESS`], 'repair'],
    [`${IN}/orders.done`, [`${IN}/orders.done`], 'repair'],
    [IN, [FILE, `${IN}/_SUCCESS`], 'repair'],
  ])('for %s takes the empty files %j as delivered only if one is a marker', async (name, files, expected) => {
    const { workspace, play } = startPlanner();
    const run = play({ load: missing(name) });
    workspace.inputs.put(Object.fromEntries(files.map((file) => [file, ''])));
    workspace.skip(5 * MINUTE);
    expect(await run.verdictLine()).toBe(expected);
  });

  test.each([
    ['`orders`', 'pass', 'main.default.orders'],
    ['`raw`.`orders`', 'pass', 'main.raw.orders'],
    ['`orders`', 'spark.sql("USE prod.raw")\nspark.table("orders").count()', TABLE],
  ])('completes the name %s after %j', async (name, code, full) => {
    const { workspace, play } = startPlanner();
    workspace.code.setDefaultCatalog('main');
    workspace.addCode({ '/Workspace/jobs/load': notebook(code) });
    expect(reasonOf(await play({ load: noTable(name) }).plan(), 'input-missing').message).toContain(full);
  });

  test.each([FILE, `${IN}/day=2`])('finds %s among more entries than a page holds', async (name) => {
    const { workspace, play } = startPlanner();
    workspace.inputs.put(Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`${IN}/${n}.csv`, 'x'])), HOUR);
    const run = play({ load: missing(name) });
    expect(await run.verdictLine()).toBe(HELD);
    workspace.inputs.put({ [FILE]: 'x', [`${IN}/day=2/a.csv`]: 'x' });
    expect(await run.verdictLine()).toBe('wait: input-arriving');
    workspace.skip(3 * MINUTE);
    expect(await run.verdictLine()).toBe('repair');
  });

  test.each([
    [FILE, 'hold: day-turned'],
    [`${IN}/20261103.csv`, 'repair'],
  ])('for a dated run takes %s for its own on the next day only if the name says so', async (name, expected) => {
    const { workspace, play } = startPlanner();
    const run = play({ load: missing(name) }, chain(['extract', 'load'], DATED_BY_START));
    workspace.skip(24 * HOUR);
    workspace.inputs.put({ [name]: 'x' }, 4 * MINUTE);
    expect(await run.verdictLine()).toBe(expected);
  });

  test('never calls missing what it could not read', async () => {
    const { workspace, play } = startPlanner();
    const run = play({ load: missing(FILE) });
    const body = '{"error_code":"PERMISSION_DENIED","message":"No READ VOLUME."}';
    workspace.faults.add({ on: 'fs/directories/:id', status: 403, body, times: 2 });
    const refused = await run.plan();
    expect(verdictLine(refused)).toBe(BUG);
    expect(reasonOf(refused, 'input-unknown').message).toContain('No READ VOLUME');
    workspace.faults.add({ on: 'fs/directories/:id', status: 503, times: 99 });
    expect(await run.verdictLine()).toBe('wait: input-unknown');
  });

  test.each([
    [`spark.range(1).write.mode("overwrite").parquet("${IN}/out")`, missing(`${IN}/out/p.parquet`), BUG],
    [`spark.range(1).write.mode("overwrite").parquet("${IN}/out")`, missing(FILE), HELD],
    ['spark.range(1).write.mode("overwrite").parquet("s3://lake/in/out")', missing('s3://lake/in/out'), BUG],
    ['spark.range(1).write.mode("overwrite").parquet("s3://lake/in/out")', missing('s3a://lake/in/a'), HELD],
    [`spark.sql("INSERT OVERWRITE ${TABLE} SELECT 1")`, noTable(TABLE), BUG],
  ])("tells the run's own output from late input: %s", async (code, load, expected) => {
    const withHandler = graph({ extract: [], load: { after: ['extract'], run_if: 'ALL_DONE' } });
    for (const { writer, job, behaviours } of [
      { writer: 'load', job: etl(), behaviours: { load } },
      { writer: 'extract', job: withHandler, behaviours: { extract: FLAKY, load } },
    ]) {
      const { workspace, play } = startPlanner();
      workspace.inputs.addExternalVolume('prod.raw.in', 's3://lake/in/');
      workspace.addCode({ [`/Workspace/jobs/${writer}`]: notebook(code) });
      const plan = await play(behaviours, job).plan({ repairAfterHandlers: true, settleSeconds: 0 });
      expect(verdictLine(plan).split(' ').slice(0, 2).join(' ')).toBe(expected);
    }
  });

  test('gives the hour only to the code that succeeded, and obeys the settings', async () => {
    const { workspace, play, planOf } = startPlanner();
    const { jobId } = play({});
    function fail() {
      const runId = workspace.start(jobId, { behaviours: { load: missing(FILE) } });
      workspace.skip();
      return async (policy) => verdictLine(await planOf(runId, policy));
    }
    const same = fail();
    expect(await same()).toBe('wait: input-missing');
    expect(await same({ lateInputMinutes: 0 })).toBe(HELD);
    expect(await same({ watchInputs: false })).toBe(BUG);
    workspace.code.editNotebook('/Workspace/jobs/load');
    workspace.skip(MINUTE);
    expect(await fail()()).toBe(HELD);
  });
});
