import { describe, expect, onTestFinished, test } from 'vitest';
import { WORKSPACE } from '../../cli/demo/system.ts';
import { startWorld } from '../../cli/demo/world.ts';
import { DAY, MINUTE } from '../../shared/util/clock.ts';
import { chain, graph, notebook } from '../../simulator/index.ts';
import {
  APPENDS,
  codeOf,
  failsAfter,
  failure,
  follow,
  LOAD,
  NOTHING,
  OVERWRITE,
  POSTS,
  READ,
  REPLACES,
  REPLACES_DAY,
  WINDOW,
} from '../support/by-code.ts';
import { CONFLICT } from '../support/fixtures/errors.ts';
import { DATED, etl } from '../support/fixtures/jobs.ts';
import { APPEND, ORDERS, YESTERDAY } from '../support/fixtures/tables.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

describe('by default', () => {
  const single = chain(['load'], DATED);
  const scheduled = { trigger: 'PERIODIC' };

  test('a job of one task starts again, unless an outside caller might repeat its append', async () => {
    expect(await failure([READ, REPLACES], { job: single }).verdict()).toBe('repair');
    expect(await failure([READ, APPENDS], { job: single, start: scheduled }).verdict()).toBe('repair');
    const { verdict } = failure([READ, APPENDS], { job: single, outcome: { failsInCell: 0 } });
    expect([await verdict(), await verdict({ singleTask: 'run-now' })]).toEqual(['hold: single-task', 'repair']);
  });

  test('a run of one task that tuckpoint launched starts again, and loads its rows once', async () => {
    const world = await startWorld({ policy: {}, sweepMinutes: 0 });
    onTestFinished(() => world.close());
    const { simulator, operations } = world;
    simulator.addTable(ORDERS, YESTERDAY);
    simulator.addCode(codeOf([READ, APPENDS]));
    let attempts = 0;
    const jobId = world.addJob(single, { load: () => (attempts++ === 0 ? CONFLICT : { writes: [APPEND] }) });
    const { runId } = await operations.launch(WORKSPACE, { target: { jobId }, token: 'a' });
    const { outcome } = await world.settled(runId);
    expect((await world.settled(outcome.successorId)).outcome.kind).toBe('succeeded');
    expect(simulator.records.rows(ORDERS)).toHaveLength(5);
  });

  test.each([
    ['', 'repair'],
    ['.withColumn("loaded_at", F.current_timestamp())', 'repair'],
    ['.where(F.col("day") == F.current_date())', 'hold: day-turned'],
  ])('on the next day, a read%s gives %s', async (more, expected) => {
    const read = `from pyspark.sql import functions as F\ndf = spark.table("prod.raw.orders")${more}`;
    const { workspace, verdict } = failure([read, REPLACES], { job: etl() });
    workspace.skip(DAY);
    expect(await verdict()).toBe(expected);
  });

  test('a repair on the next day is verified if the code reads no clock', async () => {
    const cells = ['df = spark.table("prod.raw.orders")', REPLACES];
    const policy = { ...NOTHING, backoffSeconds: 86_400, waitHours: 48 };
    const { first } = await follow(cells, { job: etl(), policy, behaviours: failsAfter([OVERWRITE]) });
    expect(verdictLine(first)).toBe('succeeded: succeeded');
  });

  test.each([
    [POSTS, 'repair'],
    ['dbutils.fs.rm("/Volumes/prod/raw/inbox", True)', 'hold: handler-ran'],
    ['import acme\nacme.tidy()', 'hold: handler-ran'],
    ['import boto3\nboto3.client("sns").publish(TopicArn="a", Message="b")', 'repair'],
    ['spark.sql("INSERT INTO prod.ops.marks VALUES (current_timestamp())")', 'hold: handler-ran'],
    ['spark.range(1).write.jdbc("jdbc:postgresql://db/erp", "inbox", "overwrite")', 'hold: handler-ran'],
    ['open("/Volumes/prod/raw/state/done.txt", "a").write("today")', 'hold: handler-ran'],
  ])('a handler that runs %j gives %s', async (cell, expected) => {
    const job = graph({ load: [], tidy: { after: ['load'], run_if: 'ALL_DONE' } }, DATED);
    expect(await failure([READ, REPLACES], { job, code: { '/Workspace/jobs/tidy': notebook(cell) } }).verdict()).toBe(
      expected,
    );
  });

  test.each([
    ['spark.sql("TRUNCATE TABLE prod.raw.orders")', {}, 'hold: handler-ran'],
    ['dbutils.fs.mv("/Volumes/prod/raw/inbox/a.csv", "/Volumes/prod/raw/done/a.csv")', {}, 'hold: handler-ran'],
    ['dbutils.fs.rm("/Volumes/prod/raw/inbox", True)', { repairAfterHandlers: true }, 'repair'],
    ['dbutils.fs.rm("/Volumes/prod/raw/old", True)', {}, 'repair'],
    ['spark.range(0).write.mode("overwrite").saveAsTable("prod.raw.orders")', {}, 'hold: handler-ran'],
    ['spark.sql("CREATE OR REPLACE TABLE prod.raw.orders (id INT)")', {}, 'hold: handler-ran'],
    ['open("/Volumes/prod/raw/inbox/a.csv", "w").close()', {}, 'hold: handler-ran'],
    ['spark.range(0).write.mode("overwrite").saveAsTable("prod.raw.other")', {}, 'repair'],
    ['import sys\nspark.range(0).write.mode("overwrite").csv(sys.stdin.readline())', {}, 'repair'],
    ['spark.sql("INSERT INTO prod.raw.orders VALUES (1)")', {}, 'repair'],
    ['import acme\nacme.tidy()', {}, 'repair'],
  ])('a parallel branch that runs %j under %j gives %s', async (cell, policy, expected) => {
    const job = graph({ load: [], tidy: [] }, DATED);
    const cells = [READ, 'df = df.union(spark.read.csv("/Volumes/prod/raw/inbox"))', REPLACES];
    expect(await failure(cells, { job, code: { '/Workspace/jobs/tidy': notebook(cell) } }).verdict(policy)).toBe(
      expected,
    );
  });

  test('a rerun does not empty its table from input that a parallel branch has overwritten', async () => {
    const emptied = { ...OVERWRITE, rows: [] };
    const tidy = notebook('spark.range(0).write.mode("overwrite").saveAsTable("prod.raw.orders")');
    const { first, table } = await follow([READ, REPLACES], {
      job: graph({ load: [], tidy: [] }, DATED),
      behaviours: failsAfter([], [emptied]),
      before: (simulator) => simulator.addCode({ '/Workspace/jobs/tidy': tidy }),
    });
    expect([verdictLine(first), table().rows]).toEqual(['held: handler-ran', YESTERDAY.length]);
  });

  test('a task that emptied the input upstream does not hold the rerun', async () => {
    const job = graph({ tidy: [], load: ['tidy'] }, DATED);
    const code = { '/Workspace/jobs/tidy': notebook('spark.sql("TRUNCATE TABLE prod.raw.orders")') };
    expect(await failure([READ, REPLACES], { job, code }).verdict()).toBe('repair');
  });

  test.each([
    ['prod.ops.log', 'succeeded: succeeded', 5],
    ['prod.ops.marks', 'held: handler-ran', 2],
  ])('where the policy lists logs, a handler that appends to %s gives %s', async (table, expected, rows) => {
    const job = graph({ load: [], tidy: { after: ['load'], run_if: 'ALL_DONE' } }, DATED);
    const code = { '/Workspace/jobs/tidy': notebook(`spark.sql("INSERT INTO ${table} VALUES (1)")`) };
    const cells = [READ, 'df = df.join(spark.table("prod.ops.marks"), "id", "left_anti")', APPENDS];
    const policy = { tables: [{ table: 'prod.ops.*', repeatable: ['append'] }], jobs: [{ match: { name: '*' } }] };
    const world = await startWorld({ policy });
    onTestFinished(() => world.close());
    const { simulator } = world;
    simulator.addTable(ORDERS, YESTERDAY);
    simulator.addCode({ ...codeOf(cells), ...code });
    const { outcome } = await world.settled(simulator.start(world.addJob(job, failsAfter([], [APPEND]))));
    expect([verdictLine(outcome), simulator.records.rows(ORDERS).length]).toEqual([expected, rows]);
  });

  test('a loop is held if a later iteration has emptied the input of one that failed', async () => {
    const staging = 'prod.raw.orders';
    const cell = `if dbutils.widgets.get("step") == "load":\n  df = spark.table("${staging}")\n  ${REPLACES}\nelse:\n  spark.sql("TRUNCATE TABLE ${staging}")`;
    const task = { task_key: 'step', notebook_task: { notebook_path: LOAD, base_parameters: { step: '{{input}}' } } };
    const job = graph({ load: { for_each_task: { inputs: '["load","tidy"]', task } }, report: ['load'] }, DATED);
    const empties = { writes: [{ table: staging, mode: 'overwrite', rows: [] }] };
    const { first } = await follow([cell], {
      job,
      behaviours: { load: ({ input, repair }) => (input === 'tidy' ? empties : repair === 0 ? CONFLICT : {}) },
      before: (simulator) => simulator.addTable(staging, YESTERDAY),
    });
    expect([first.kind, first.reasons[0].message]).toEqual(['held', expect.stringContaining('an earlier iteration')]);
  });

  test('a deploy of the same code is no change, and an edited import is one', async () => {
    const cells = ['import util', READ, REPLACES];
    const { workspace, jobId, verdict, plan } = failure(cells, {
      job: etl({ ...DATED, deployment: { kind: 'BUNDLE', version_id: '7' } }),
      code: { '/Workspace/jobs/util.py': 'RATE = 1' },
      switches: { runShowsBundleVersion: true },
    });
    workspace.skip(MINUTE);
    workspace.editJob(jobId, (job) => void (job.deployment.version_id = '8'));
    workspace.editCode({ [LOAD]: notebook(...cells) });
    expect([await verdict(), await verdict({ readCode: false })]).toEqual(['repair', 'hold: job-changed not-declared']);
    workspace.editCode({ '/Workspace/jobs/util.py': 'RATE = 2' });
    const edited = await plan({ tasks: { load: { idempotent: true } } });
    expect(reasonOf(edited, 'job-changed')).toMatchObject({
      effect: 'hold',
      message: expect.stringContaining('util.py'),
    });
  });

  test('a repeatable task waits for a statement that it left running', async () => {
    const late = { ...WINDOW, through: 'warehouse', lateMs: 10 * MINUTE };
    const { first, table, records, runId } = await follow([READ, REPLACES_DAY], {
      job: graph(
        { load: { existing_cluster_id: 'shared', notebook_task: { notebook_path: LOAD } }, report: ['load'] },
        DATED,
      ),
      behaviours: failsAfter([late], [WINDOW]),
    });
    expect([first.kind, table()]).toEqual(['succeeded', { rows: 5, duplicates: 0 }]);
    expect(records.repairs.find((one) => one.runId === runId).at).toBeGreaterThanOrEqual(records.commits(ORDERS)[1].at);
  });
});
