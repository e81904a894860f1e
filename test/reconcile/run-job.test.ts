import { describe, expect, onTestFinished, test } from 'vitest';
import { status } from '../../cli/commands/status.ts';
import { startWorld } from '../../cli/demo/world.ts';
import { HOUR } from '../../shared/util/clock.ts';
import { chain, graph, notebook } from '../../simulator/index.ts';
import { POST, startWithCode } from '../support/code-evidence.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { DATED } from '../support/fixtures/jobs.ts';
import { APPEND, ORDERS } from '../support/fixtures/tables.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

const writes = (mode, name = `"${ORDERS}"`) =>
  `spark.table("prod.raw.orders").write.mode("${mode}").saveAsTable(${name})`;
const READS = 'print(1)';
const ONCE = [FLAKY, {}];
const FINISHES_LOAD = { load: { writes: [APPEND] }, report: ONCE };

/** parent: call -> after. child: load -> report, with this code for load. Without code, the notebooks cannot be read. */
async function family({
  code,
  behaviours = FINISHES_LOAD,
  child = {},
  own = {},
  after = {},
  call = {},
  starting = {},
  before,
  inputs = '',
  concurrency = 1,
  settings = DATED,
}) {
  const jobs = [
    { match: { name: 'child' }, ...child },
    { match: { name: 'parent' }, ...own },
  ];
  const world = await startWorld({ policy: { jobs }, sweepMinutes: 0 });
  onTestFinished(() => world.close());
  const { simulator } = world;
  const { records } = simulator;
  simulator.addTable(ORDERS, []);
  before?.(simulator);
  if (code) simulator.addCode({ '/jobs/load': notebook(code), '/jobs/report': notebook(READS) });
  // The outcomes of a task follow one another over all the child's runs.
  const inTurn = (outcomes) => () => (outcomes.length > 1 ? outcomes.shift() : outcomes[0]);
  const script = Object.fromEntries(Object.entries(behaviours).map(([key, one]) => [key, inTurn([one].flat())]));
  const childJob = world.addJob(chain(['load', 'report'], { name: 'child', ...settings }), script);
  const starter = { run_job_task: { job_id: childJob, ...call }, ...starting };
  const loop = { for_each_task: { inputs, concurrency, task: { task_key: 'each', ...starter } } };
  const tasks = { first: [], call: inputs ? loop : starter, ...after };
  const runId = simulator.start(world.addJob(graph(tasks, { name: 'parent', ...DATED })));
  const outcome = async (id = runId) => (await world.settled(id)).outcome;
  return {
    world,
    ref: world.ref(runId),
    first: await outcome(),
    outcome,
    childId: () => records.runs(childJob)[0].id,
    atLast: async () => {
      await world.advance(HOUR);
      const results = records.runs(childJob).map(({ result }) => result);
      return { parent: records.run(runId).result, children: results, rows: records.rows(ORDERS).length };
    },
  };
}

const RERUN_WHOLE = { parent: 'SUCCESS', children: ['FAILED', 'SUCCESS'], rows: 3 };
const CHILD_REPAIRED = { parent: 'FAILED', children: ['SUCCESS'], rows: 3 };
const UNTOUCHED = { parent: 'FAILED', children: ['FAILED'], rows: 3 };
const OVERWRITES = { load: { writes: [{ ...APPEND, mode: 'overwrite' }] }, report: ONCE };

test.for<[string, object]>([
  ['whose code is repeatable', { code: writes('overwrite'), behaviours: OVERWRITES }],
  ['that is declared idempotent', { child: { tasks: { '*': { idempotent: true } } }, behaviours: OVERWRITES }],
  ['whose append had not landed', { code: writes('append'), behaviours: { load: [FLAKY, { writes: [APPEND] }] } }],
  [
    'whose overwrite is declared repeatable',
    {
      child: {
        tasks: { load: { writes: [{ table: ORDERS, repeatable: ['overwrite'] }] }, report: { idempotent: true } },
      },
      behaviours: OVERWRITES,
    },
  ],
])('a child %s is run again through its parent', async ([, options]) => {
  expect(await (await family(options)).atLast()).toEqual(RERUN_WHOLE);
});

test.for<[string, object]>([
  ['its code shows', { code: writes('append') }],
  [
    'it declares',
    {
      child: { tasks: { load: { writes: [ORDERS] }, report: { idempotent: true } } },
      own: { tasks: { '*': { idempotent: true } } },
    },
  ],
])("a child's finished append, which %s, is not redone: the child alone is repaired", async ([, options]) => {
  const { world, ref, first, outcome, childId, atLast } = await family(options);
  expect(verdictLine(first)).toBe('left: left-to-child');
  expect(first.reasons[0].message).toContain(`${ORDERS}, version 1: WRITE (Append), 3 rows, by load`);
  expect(await atLast()).toEqual(CHILD_REPAIRED);
  expect(verdictLine(await outcome(childId()))).toBe('succeeded: succeeded');

  await world.operations.repair(ref);
  expect((await outcome()).id).toBe(first.id);
  expect(await atLast()).toEqual(CHILD_REPAIRED);
});

test('where that leaves tasks of the parent blocked, it takes an approval', async () => {
  const { world, ref, first, atLast } = await family({ code: writes('append'), after: { publish: ['call'] } });
  expect(verdictLine(first)).toBe('held: child-only');
  expect(await atLast()).toEqual(UNTOUCHED);
  await world.operations.approve(ref, {});
  expect(await atLast()).toEqual(CHILD_REPAIRED);
});

test('a hold for another reason shows the append too, and its approval does not redo it', async () => {
  const { world, ref, first, atLast } = await family({ code: writes('append'), own: { mode: 'ask' } });
  expect(verdictLine(first)).toBe('held: mode-ask');
  expect(reasonOf(first, 'child-only').message).toContain(ORDERS);
  await world.operations.approve(ref, {});
  expect(await atLast()).toEqual(CHILD_REPAIRED);
});

test('where the child may not be repaired, no approval redoes its append', async () => {
  const { world, ref, first, atLast } = await family({ code: writes('append'), child: { mode: 'observe' } });
  expect(verdictLine(first)).toBe('held: child-finished partial-write');
  await expect(world.operations.approve(ref, {})).rejects.toThrow('No approval does that');
  const session = { operations: world.operations, workspaces: new Map([[ref.workspace, []]]) };
  const { lines } = await status({ options: {}, open: async () => session });
  expect(JSON.stringify(lines)).toContain('no approval lifts this hold');
  expect(await atLast()).toEqual(UNTOUCHED);
});

test('no approval redoes the append of a child that a loop started', async () => {
  const { world, ref, first, atLast } = await family({ code: writes('append'), inputs: '[1]' });
  expect(verdictLine(first)).toBe('held: child-finished possible-write');
  await expect(world.operations.approve(ref, {})).rejects.toThrow('No approval does that');
  expect(await atLast()).toEqual(UNTOUCHED);
});

test('the append of an iteration that succeeded does not bar an approval, and is not redone', async () => {
  const behaviours = { load: [{ writes: [APPEND] }, FLAKY, { writes: [APPEND] }] };
  const { world, ref, first, atLast } = await family({ code: writes('append'), inputs: '[1, 2]', behaviours });
  expect(verdictLine(first)).toBe('held: possible-write');
  await world.operations.approve(ref, {});
  expect(await atLast()).toMatchObject({ parent: 'SUCCESS', rows: 6 });
});

test("a child that takes its day from its own start is not run again on the next, whatever its parent's date", async () => {
  const code = `spark.table("prod.raw.orders").where(f"day = '{dbutils.widgets.get('today')}'").write.mode("overwrite").saveAsTable("${ORDERS}")`;
  const settings = { parameters: [{ name: 'today', default: '{{job.start_time.iso_date}}' }] };
  const { first } = await family({ code, settings, behaviours: { load: { ...FLAKY, durationMs: 24 * HOUR } } });
  expect(verdictLine(first)).toContain('held: day-turned');
});

test('a parent that is only observed has nothing repaired', async () => {
  expect(await (await family({ code: writes('append'), own: { mode: 'observe' } })).atLast()).toEqual(UNTOUCHED);
});

test("the hold shows the append of the child's failed task, and its line", async () => {
  const { first } = await family({ code: writes('append'), behaviours: { load: { ...FLAKY, writes: [APPEND] } } });
  expect(verdictLine(first)).toBe('held: partial-write');
  expect(reasonOf(first, 'partial-write').location.text).toBe(writes('append'));
});

test.for<[string, object]>([
  ['posts', { code: POST }],
  ['cannot be read', {}],
  [
    'names a table after what each attempt of the parent passes',
    {
      code: writes('overwrite', '"prod.sales.t" + dbutils.widgets.get("n")'),
      call: { job_parameters: { n: '{{task.run_id}}' } },
    },
  ],
])('a finished task of the child that %s is left to the child', async ([, options]) => {
  const { first, atLast } = await family({ ...options, behaviours: { report: ONCE } });
  expect(verdictLine(first)).toBe('left: left-to-child');
  expect(first.reasons[0].message).toContain('load, which is not shown to be safe to run again');
  expect((await atLast()).children).toHaveLength(1);
});

const REPORT = { tasks: { report: { idempotent: true } } };
const hidesHistory = (simulator) => simulator.faults.add({ on: 'sql/statements', status: 403, times: Infinity });

describe.for<[string, object]>([
  ['code that cannot be read', { child: REPORT }],
  ['a parent that reads no code', { code: writes('append'), own: { readCode: false } }],
  [
    "a parent that reads no code, and whose glob is against the child's word",
    {
      own: { readCode: false, tasks: { '*': { idempotent: true } } },
      child: { tasks: { ...REPORT.tasks, load: { writes: [ORDERS] } } },
    },
  ],
  ['a history that cannot be read', { code: writes('append'), before: hidesHistory }],
])('a finished append behind %s', ([, options]) => {
  test('is not redone by an approval, which has the child repaired', async () => {
    const { world, ref, first, atLast } = await family({ ...options, after: { publish: ['call'] } });
    expect(reasonOf(first, 'child-only').message).toContain('"only":["publish"]');
    await world.operations.approve(ref, {});
    expect(await atLast()).toEqual(CHILD_REPAIRED);
  });

  test('bars an approval in a loop, and says how to repair the child', async () => {
    const { world, ref, childId, atLast } = await family({ ...options, inputs: '[1]' });
    await expect(world.operations.approve(ref, {})).rejects.toThrow(`databricks jobs repair-run ${childId()} `);
    await world.operations.approve(ref, { choices: { tasks: ['call'] } });
    expect(await atLast()).toEqual(UNTOUCHED);
  });
});

test.for([21, 101])('no approval redoes the appends of a loop of %i children', async (length) => {
  // Only the last child gets as far as its append.
  const load = [...Array.from({ length: length - 1 }, () => FLAKY), { writes: [APPEND] }];
  const inputs = JSON.stringify(Array.from({ length }, (_, index) => index));
  const { world, ref } = await family({
    code: writes('append'),
    inputs,
    concurrency: 100,
    behaviours: { load, report: FLAKY },
  });
  await expect(world.operations.approve(ref, {})).rejects.toThrow('No approval does that');
});

test('no approval redoes what an earlier attempt had finished, though the latest finished nothing', async () => {
  const behaviours = { load: [{ writes: [APPEND] }, FLAKY, { writes: [APPEND] }], report: ONCE };
  const { world, ref } = await family({ behaviours, starting: { max_retries: 1 } });
  await expect(world.operations.approve(ref, {})).rejects.toThrow('more than once');
});

test('no approval starts a child again that cannot be read', async () => {
  const before = ({ faults }) => faults.add({ on: 'jobs/runs/get-output', status: 403, times: Infinity });
  const { world, ref } = await family({ code: writes('append'), before });
  await expect(world.operations.approve(ref, {})).rejects.toThrow('a run that cannot be read');
});

test.for<[string, object]>([
  ['has finished nothing', { behaviours: { load: [FLAKY, { writes: [APPEND] }] } }],
  [
    'has finished only what it calls idempotent',
    { behaviours: OVERWRITES, own: { readCode: false }, child: { tasks: { load: { idempotent: true } } } },
  ],
])('an approval reruns an unread child that %s', async ([, options]) => {
  const { world, ref, first, atLast } = await family(options);
  expect(first.reasons[0].code).toBe('not-declared');
  await world.operations.approve(ref, {});
  expect(await atLast()).toEqual(RERUN_WHOLE);
});

test("the owner's word on the task's own key lifts the refusal", async () => {
  const { world, ref, first, atLast } = await family({ behaviours: OVERWRITES, child: { mode: 'observe' } });
  expect(first.reasons[0].code).toBe('child-finished');
  world.services.policy.jobs[1].tasks = { call: { idempotent: true } };
  await world.operations.repair(ref);
  expect(await atLast()).toEqual(RERUN_WHOLE);
});

test.for([
  ['only reads', READS, true, 'repair'],
  ['runs a shell command', '%sh rm -r /Volumes/prod/raw/in', true, 'hold'],
  ['cannot be read', undefined, true, 'hold'],
  ['cannot be read', undefined, false, 'hold'],
])('after a handler whose child job %s', async ([, code, idempotent, verdict]) => {
  const { workspace, play } = startWithCode({ '/jobs/load': notebook(READS) });
  if (code) workspace.addCode({ '/jobs/clean': notebook(code) });
  const childJob = workspace.addJob(chain(['clean'], { name: 'child' }));
  const tidy = { after: ['load'], run_if: 'ALL_DONE', run_job_task: { job_id: childJob } };
  const { plan } = play({ load: FLAKY }, graph({ load: [], tidy }, DATED));
  const { reasons } = await plan({ tasks: { clean: { idempotent } } });
  expect(reasons.some(({ code }) => code === 'handler-ran')).toBe(verdict === 'hold');
});

test('the child runs of a decision share its limit on tasks', async () => {
  const { workspace, play, codeOf } = startWithCode({ '/jobs/load': notebook(READS) });
  const notebook_task = { notebook_path: '/jobs/load' };
  const keys = ['load', ...Array.from({ length: 100 }, (_, index) => `step${index}`)];
  const child = graph(Object.fromEntries(keys.map((key) => [key, { notebook_task }])), { max_concurrent_runs: 2 });
  const call = { run_job_task: { job_id: workspace.addJob(child, { load: FLAKY }) } };
  const { runId } = play({}, graph({ one: call, two: call }, DATED));
  const effects = [...(await codeOf(runId)).values()].flatMap(({ reached }) => reached);
  expect(effects.filter(({ does }) => does.includes('at most 200 tasks'))).toHaveLength(2 + 2 * 101 - 200);
});

describe('a child whose tasks are each repeatable alone', () => {
  const sql = (text) => `spark.sql("${text}")`;
  const FOLDER = '/Volumes/prod/raw/landing';
  const COPIES = sql(`COPY INTO ${ORDERS} FROM '${FOLDER}' FILEFORMAT = PARQUET`);
  const STREAMS = `spark.readStream.table("prod.raw.staged").join(spark.table("prod.raw.shops"), "shop").writeStream.option("checkpointLocation", "${FOLDER}/cp").toTable("${ORDERS}")`;
  const BACKS_UP = sql(`CREATE OR REPLACE TABLE prod.sales.before AS SELECT * FROM ${ORDERS}`);

  /** The child's second task commits to the orders, and its third fails once. */
  async function verdictAfter(...codes) {
    const keys = [...codes.keys()].map((index) => `step${index}`);
    const policy = { jobs: [{ match: { name: 'child' } }, { match: { name: 'parent' } }] };
    const world = await startWorld({ policy, sweepMinutes: 0 });
    onTestFinished(() => world.close());
    world.simulator.addTable(ORDERS, []);
    for (const [index, code] of [...codes, READS].entries())
      world.simulator.addCode({ [`/jobs/${keys[index] ?? 'report'}`]: notebook(code) });
    const reports = [...ONCE];
    const script = { [keys.at(-1)!]: { writes: [APPEND] }, report: () => reports.shift() ?? {} };
    const child = world.addJob(chain([...keys, 'report'], { name: 'child', ...DATED }), script);
    const tasks = { first: [], call: { run_job_task: { job_id: child } } };
    const runId = world.simulator.start(world.addJob(graph(tasks, { name: 'parent', ...DATED })));
    return (await world.settled(runId)).outcome.reasons[0].code;
  }

  test.for([
    ['reads the table that a later one replaces', BACKS_UP, writes('overwrite')],
    ['empties the table that a later one loads once', sql(`TRUNCATE TABLE ${ORDERS}`), COPIES],
    [
      'writes the part files that a later one copies',
      `spark.range(3).write.mode("overwrite").parquet("${FOLDER}")`,
      COPIES,
    ],
    ['replaces the source of a stream', writes('overwrite', '"prod.raw.staged"'), STREAMS],
    ['removes the checkpoint of a stream', `dbutils.fs.rm("${FOLDER}/cp", True)`, STREAMS],
    [
      'reads the file that a later one replaces',
      `open("${FOLDER}/mark").read()`,
      `open("${FOLDER}/mark", "w").write("1")`,
    ],
  ])('is not run from the top if one %s', async ([, ...codes]) => {
    expect(await verdictAfter(...codes)).toBe('left-to-child');
  });

  test.for([
    ['reads what an earlier one has built', writes('overwrite'), BACKS_UP, sql(`TRUNCATE TABLE ${ORDERS}`)],
    ['writes a named file that a later one copies', `dbutils.fs.put("${FOLDER}/a.json", "1", True)`, COPIES],
    ['replaces a table that a stream only joins', writes('overwrite', '"prod.raw.shops"'), STREAMS],
  ])('is run from the top if one %s', async ([, ...codes]) => {
    expect(await verdictAfter(...codes)).toBe('succeeded');
  });
});
