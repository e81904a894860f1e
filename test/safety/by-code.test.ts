import { describe, expect, onTestFinished, test } from 'vitest';
import { startWorld } from '../../cli/demo/world.ts';
import { HOUR } from '../../shared/util/clock.ts';
import { graph } from '../../simulator/index.ts';
import {
  APPENDS,
  appendsTo,
  codeOf,
  failsAfter,
  failure,
  follow,
  LOAD,
  OVERWRITE,
  POSTS,
  READ,
  REPLACES,
  REPLACES_DAY,
  WINDOW,
} from '../support/by-code.ts';
import { CONFLICT } from '../support/fixtures/errors.ts';
import { DATED } from '../support/fixtures/jobs.ts';
import { APPEND, orders, ORDERS, YESTERDAY } from '../support/fixtures/tables.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

describe('with nothing declared', () => {
  test('a task that replaces its table is repaired, and no SQL is run', async () => {
    const { first, table, records } = await follow([READ, REPLACES], { behaviours: failsAfter([OVERWRITE]) });
    expect([first.kind, table(), records.statements]).toEqual(['succeeded', { rows: 3, duplicates: 0 }, []]);
  });

  test('an append that did not land is repaired, and its table is checked afterwards', async () => {
    const { first, table } = await follow([READ, APPENDS], { behaviours: failsAfter([], [APPEND]) });
    expect([first.kind, table()]).toEqual(['succeeded', { rows: 5, duplicates: 0 }]);
    expect(reasonOf(first, 'verified').message).toContain(ORDERS);
  });

  test('an append that landed is held at its line, and can be rolled back', async () => {
    const { first, table, approve } = await follow([READ, APPENDS]);
    expect(verdictLine(first)).toBe('held: partial-write');
    const { message, location } = first.reasons[0];
    expect(location).toEqual({ file: LOAD, cell: 2, line: 1, text: APPENDS });
    expect(message).toContain(`${LOAD}, cell 2, line 1: ${APPENDS}`);
    expect(message).toContain(`{ table: ${ORDERS}, repeatable: [append] }`);
    expect(await approve({ rollback: true })).toBe('succeeded: succeeded');
    expect(table()).toEqual({ rows: 5, duplicates: 0 });
  });

  test('an approval over that append ends in duplicates, even once the code cannot be read', async () => {
    const { simulator, table, approve } = await follow([READ, APPENDS]);
    simulator.faults.add({ on: 'jobs/runs/export', status: 403, times: Infinity });
    expect(await approve()).toBe('duplicates: duplicates');
    expect(table()).toEqual({ rows: 8, duplicates: 3 });
  });

  test('the table that a repair relied on is checked although the code has since gone out of reach', async () => {
    const load = ({ repair }) => {
      if (repair === 0) return CONFLICT;
      for (const on of ['jobs/runs/export', 'workspace/export']) faults.add({ on, status: 403, times: Infinity });
      return { writes: [APPEND] };
    };
    let faults;
    const { first } = await follow([READ, APPENDS], { behaviours: { load }, before: (one) => (faults = one.faults) });
    expect(reasonOf(first, 'verified').message).toContain(ORDERS);
  });

  test('a commit that has been seen outlasts a wider claim', async () => {
    const { world, recheck, table } = await follow([READ, APPENDS]);
    world.services.policy.jobs[0].tasks = { load: { idempotent: true } };
    expect([await recheck(), table().rows]).toEqual(['held: partial-write', 5]);
    world.services.policy.tables = [{ table: ORDERS, repeatable: ['append'] }];
    expect([await recheck(), table().rows]).toEqual(['succeeded: succeeded', 8]);
  });

  test('the sweep finds a native retry that appended twice', async () => {
    const world = await startWorld({ policy: { jobs: [{ match: { name: '*' } }] } });
    onTestFinished(() => world.close());
    const { simulator } = world;
    simulator.webhooks.policy = () => [];
    simulator.addTable(ORDERS, YESTERDAY);
    simulator.addCode(codeOf([READ, APPENDS]));
    const job = graph({ load: { max_retries: 1 }, report: ['load'] }, DATED);
    const { outcome } = await world.settled(simulator.start(world.addJob(job, failsAfter([APPEND]))), HOUR);
    expect([outcome.kind, simulator.records.duplicates(ORDERS, ['id'])]).toEqual(['duplicates', 3]);
  });

  test('a POST holds only if an attempt reached it', async () => {
    const plan = await failure([READ, POSTS]).plan();
    expect(verdictLine(plan)).toBe('hold: not-declared');
    expect(plan.reasons[0].message).toMatch(/cell 2, line 2: requests\.post.*\n.*`tuckpoint: repeatable`/);
    const early = await failure([READ, REPLACES, POSTS], { outcome: { failsInCell: 1 } }).plan();
    expect(reasonOf(early, 'safe-to-rerun').message).toContain(`load: its code overwrites a table (${ORDERS})`);
  });

  test('the key of a hold is the same whether or not unknown code is read', async () => {
    const { plan } = failure([READ, 'import acme\nacme.sync()']);
    expect((await plan()).reasons[0].key).toBe((await plan({ readCode: false })).reasons[0].key);
  });

  test('readCode: false fetches no code', async () => {
    const { verdict, records } = failure([READ, REPLACES]);
    expect(await verdict({ readCode: false })).toBe('hold: not-declared');
    expect(records.requests.filter(({ endpoint }) => endpoint.endsWith('export'))).toEqual([]);
  });

  test('a quoted line is one line of plain text, with its secrets masked', async () => {
    const token = `dapi${'0123456789abcdef'.repeat(2)}`;
    const line = `import requests; requests.post("https://a.example.com", data="\u001b[2J\u202e${token}")`;
    const { reasons } = await failure([line]).plan();
    expect(reasons[0].location.text).toContain('requests.post');
    expect(
      ['\u001b', '\u202e', token].filter((text) => (reasons[0].message + reasons[0].location.text).includes(text)),
    ).toEqual([]);
  });

  test.each([
    'requests.post("https://a.example.com", auth=("admin", "hunter"))',
    'requests.post("https://a.example.com", auth=requests.auth.HTTPBasicAuth("admin", "hunter"))',
    'requests.post("https://a.example.com", json={"routing_key": "hunter"})',
    'requests.post("https://a.example.com/hooks/hunter0aF93kd02Lq7Zx81")',
    'acme.login("me@example.com", "hunter")',
    'acme.connect("db.example.com", 5432, "admin", "hunter")',
  ])('the secret in %s is not quoted', async (line) => {
    const { reasons } = await failure(['import requests, acme', line]).plan();
    expect(reasons[0].location.text).toContain(line.slice(0, 11));
    expect(JSON.stringify(reasons)).not.toContain('hunter');
  });

  test.each(['%sh curl -X POST https://a.example.com', 'def f(:'])(
    'no comment is suggested for %j, where none is read',
    async (cell) => {
      const [{ message }] = (await failure([cell]).plan()).reasons;
      expect(message).toContain('list them under its `writes:`');
      expect(message).not.toContain('tuckpoint: repeatable');
    },
  );

  test('deleting input is not presented as something done twice', async () => {
    const inbox = '"/Volumes/prod/raw/inbox"';
    const plan = await failure([`df = spark.read.json(${inbox})`, REPLACES, `dbutils.fs.rm(${inbox}, True)`]).plan();
    expect(plan.reasons[0].message).toMatch(/A rerun starts from what that line has left.*but not this one/);
  });

  test('code that is refused says which access would clear it, and code that is slow is waited for', async () => {
    const { workspace, plan, verdict } = failure(['import util', 'util.load()'], {
      code: { '/Workspace/jobs/util.py': 'def load(): pass' },
    });
    workspace.faults.add({ on: 'workspace/export', status: 403, times: Infinity });
    expect(reasonOf(await plan(), 'not-declared').message).toContain('CAN_READ');
    workspace.faults.add({ on: 'workspace/list', status: 503, times: Infinity });
    expect(await verdict({ tasks: { '*': { idempotent: true } } })).toBe('wait: code-unknown');
  });
});

describe('a declaration', () => {
  test('by a glob yields to an append, and to a POST', async () => {
    const tasks = { '*': { idempotent: true } };
    const { first, table } = await follow([READ, APPENDS], { policy: { tasks } });
    expect([verdictLine(first), table().rows]).toEqual(['held: partial-write', 5]);
    expect(await failure([READ, POSTS]).verdict({ tasks })).toBe('hold: outside-effect');
  });

  test('of tables does not cover a POST, and one by key does', async () => {
    const { verdict } = failure([READ, APPENDS, POSTS]);
    expect(await verdict({ tasks: { load: { writes: [ORDERS] } } })).toBe('hold: outside-effect');
    expect(await verdict({ tasks: { load: { idempotent: true } } })).toBe('repair');
  });
});

describe('a table that only the code names', () => {
  test('counts even a replaceWhere on the run’s day, if the task reads it', async () => {
    const cells = [READ, `df = df.join(spark.table("${ORDERS}"), "id", "left_anti")`, REPLACES_DAY];
    const { verdict, plan } = failure(cells, { writes: [WINDOW] });
    expect(await verdict()).toBe('hold: partial-write');
    expect((await plan()).reasons[0].rollback).toBeUndefined();
    expect(await failure([READ, REPLACES_DAY], { writes: [WINDOW] }).verdict()).toBe('repair');
  });

  test('has no commit if it does not exist, unless the task may have dropped it or the policy names it', async () => {
    const absent = 'prod.sales.inbox';
    const { verdict } = failure([READ, appendsTo(absent)]);
    expect(await verdict()).toBe('repair');
    expect(await verdict({ tasks: { load: { writes: [absent] } } })).toBe('hold: history-unknown');
    const drops = [`df = spark.table("${absent}")`, REPLACES, `spark.sql("DROP TABLE ${absent}")`];
    expect(await failure(drops).verdict()).toBe('hold: history-unknown');
  });

  test('may be a path, which goes into SQL as one quoted name', async () => {
    const table = 'delta.`s3://Lake/a``b; --`';
    const cells = [READ, 'df.write.format("delta").mode("append").save("s3://Lake/a`b; --")'];
    expect(await failure(cells).verdict()).toBe('repair');
    const before = (simulator) => simulator.addTable(table, YESTERDAY);
    const { first, approve, records } = await follow(cells, {
      before,
      behaviours: failsAfter([{ table, rows: orders() }]),
    });
    expect(verdictLine(first)).toBe('held: partial-write');
    expect(await approve({ rollback: true })).toBe('succeeded: succeeded');
    expect(records.rows(table)).toHaveLength(5);
  });
});

describe('no rollback is offered', () => {
  const declared = { tasks: { load: { writes: [ORDERS], rollback: true } } };
  const offerOf = async (cells, policy) =>
    reasonOf(await failure(cells, { writes: [APPEND] }).plan(policy), 'partial-write');
  const ONCE = `df.write.mode("append").option("txnAppId", "load").option("txnVersion", 7).saveAsTable("${ORDERS}")`;
  const MOVES = 'dbutils.fs.mv("/Volumes/prod/raw/inbox", "/Volumes/prod/raw/done", True)';
  const INBOX = 'df = spark.read.json("/Volumes/prod/raw/inbox")';

  test.each([
    ['over txnAppId', [READ, ONCE], /records its progress \(txnAppId\)/],
    ['once the input has been moved', [INBOX, APPENDS, MOVES], /input may be gone.*dbutils\.fs\.mv/],
  ])('%s, whatever is declared', async (_, cells, why) => {
    expect(await offerOf(cells, declared)).toMatchObject({ rollback: undefined, message: expect.stringMatching(why) });
  });

  test.each([
    ['beside code that cannot be read', [READ, APPENDS, 'import acme\nacme.done()'], {}],
    ['beside a vouched POST', [READ, APPENDS, `${POSTS} # tuckpoint: repeatable`], {}],
    ['under rollback: false', [READ, APPENDS], { tasks: { load: { rollback: false, writes: [ORDERS] } } }],
  ])('%s', async (_, cells, policy) => expect((await offerOf(cells, policy)).rollback).toBeUndefined());
});
