import { describe, expect, test } from 'vitest';
import { WORKSPACE } from '../../cli/demo/system.ts';
import { eventsOf } from '../../shared/notify/adapters/eventbridge.ts';
import { compose } from '../../shared/notify/compose.ts';
import { fromQueueBody, toQueueBody } from '../../shared/notify/queued.ts';
import { continueAudit, TASKS_A_DAY } from '../../shared/triggers/audit/audit.ts';
import { DAY, MINUTE, SECOND } from '../../shared/util/clock.ts';
import { chain } from '../../simulator/index.ts';
import { APPEND, ORDERS } from '../support/fixtures/tables.ts';
import { nightly, READ, REPLACES } from '../support/nightly-code.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

const OTHER = 'prod.sales.refunds';
const OVERWRITE = { ...APPEND, mode: 'overwrite', from: ['prod.raw.orders'] };
const ELSEWHERE = { ...APPEND, table: OTHER };
const CALLS = 'import acme\nacme.load()';
const APPENDS = `df.write.mode("append").saveAsTable("${ORDERS}")`;

const told = ({ notices }) => notices.filter(({ type }) => type === 'withdrawal');
const missed = async (world) => (await world.listed()).withdrawals.map(({ task, missed: writes }) => [task, ...writes]);
const statementsOf = ({ simulator }) => simulator.records.statements.map(({ statement }) => statement.split(' ')[0]);

test('the sweep finds an append where an overwrite was read, tells once, and the task holds until its code changes', async () => {
  const world = await nightly([READ, REPLACES], { sweepMinutes: 60 });
  const runId = await world.succeeds([APPEND]);
  await world.advance(2 * DAY);
  const { withdrawals, audit } = await world.listed();
  expect(withdrawals).toMatchObject([{ task: 'load', runId, missed: [{ table: ORDERS, operation: 'append' }] }]);
  expect([audit.jobs, audit.unread, told(world).length]).toEqual([1, [], 1]);
  // Lineage on each of two days, and the history of code that is already audited only once.
  expect(statementsOf(world).sort()).toEqual(['DESCRIBE', 'SELECT', 'SELECT']);

  const sender = { stackName: 'Tuckpoint', workspaces: [] };
  const notice = fromQueueBody(toQueueBody(told(world)[0]));
  expect(JSON.stringify(compose(sender, notice))).toMatch(
    new RegExp(`load appended to ${ORDERS}.*tuckpoint revoke ${withdrawals[0].id}`),
  );
  expect(eventsOf(sender, notice)).toMatchObject([{ type: 'Withdrawal', detail: { withdrawals: [{ holds: true }] } }]);

  const held = await world.fails([APPEND]);
  expect([verdictLine(held), world.rows()]).toEqual(['held: withdrawn partial-write', 8]);
  expect(reasonOf(held, 'withdrawn').message).toContain(`In run ${runId}, load appended to ${ORDERS}`);
  expect(verdictLine(await world.fails([], { id: world.addJob() }))).toBe('held: withdrawn');

  await world.edit(READ, `${REPLACES} # mended`);
  expect([(await world.fails([OVERWRITE])).kind, world.rows()]).toEqual(['succeeded', 3]);
});

const declaring = (declaration, key = 'load') => ({ tasks: { [key]: declaration } });
const appended = (table) => ['load', { table, operation: 'append' }];
const DELETE = { table: ORDERS, mode: 'delete', where: { id: 1 } };

test.each([
  ['a table that was never named', [READ, REPLACES], [OVERWRITE, ELSEWHERE], {}, [appended(OTHER)]],
  ['a commit that names no run', [READ, REPLACES], [{ ...ELSEWHERE, through: 'warehouse' }], {}, [appended(OTHER)]],
  [
    'a table read as well as replaced',
    [READ, REPLACES],
    [{ ...OVERWRITE, from: [ORDERS] }],
    {},
    [['load', { table: ORDERS, operation: 'overwrite', readsItself: true }]],
  ],
  ['a harmless module that writes', [CALLS], [APPEND], { policy: { harmlessModules: ['acme'] } }, [appended(ORDERS)]],
  [
    '`writes` that leaves a table out',
    [CALLS],
    [APPEND, ELSEWHERE],
    declaring({ writes: [ORDERS] }),
    [appended(OTHER)],
  ],
  ['an idempotent glob that appends', [CALLS], [APPEND], declaring({ idempotent: true }, '*'), [appended(ORDERS)]],
  ['a comment over an append', [`${CALLS} # tuckpoint: repeatable`], [APPEND], {}, [appended(ORDERS)]],
  ['an overwrite as it was read', [READ, REPLACES], [OVERWRITE], {}, []],
  ['an append that history decides', [READ, APPENDS], [APPEND], {}, []],
  ['an append that its comment names', [READ, `${APPENDS} # tuckpoint: repeatable`], [APPEND], {}, []],
  [
    'an idempotent load, whose delete found no row',
    [CALLS],
    [{ ...DELETE, at: 0.2 }, APPEND],
    declaring({ idempotent: true }, '*'),
    [],
  ],
  ['unknown code, which holds anyway', [CALLS], [APPEND], {}, []],
  ['a log table', [READ], [ELSEWHERE], { policy: { tables: [{ table: OTHER, repeatable: ['append'] }] } }, []],
])('%s', async (_name, cells, writes, options, expected) => {
  const world = await nightly(cells, options);
  world.simulator.addTable(OTHER);
  await world.succeeds(writes);
  expect(await world.audit()).toMatchObject({ jobs: 1, unread: [] });
  expect(await missed(world)).toEqual(expected);
  if (expected.length === 0) return;
  const rows = () => [world.rows(), world.rows(OTHER)];
  const { runId, reasons } = await world.fails(writes);
  const afterFailure = rows();
  await world.advance(10 * MINUTE);
  expect([reasons[0].code, world.simulator.records.run(runId).rounds.length, rows()]).toEqual([
    'withdrawn',
    1,
    afterFailure,
  ]);
});

test('a remembered approval of code that turns out to append no longer clears it', async () => {
  const world = await nightly([CALLS]);
  const { runId } = await world.fails();
  await world.operations.approve(world.ref(runId), { remember: true });
  await world.outcome(runId);
  await world.succeeds([APPEND]);
  await world.audit();
  expect([verdictLine(await world.fails([APPEND])), world.rows()]).toEqual(['held: withdrawn partial-write', 8]);
});

test('the owner of a task that is idempotent by its own key is told, and has the last word', async () => {
  const world = await nightly([READ, APPENDS], declaring({ idempotent: true }));
  await world.succeeds([APPEND]);
  await world.audit();
  expect(told(world)).toMatchObject([{ withdrawals: [{ toldOnly: true }] }]);
  expect((await world.fails()).kind).toBe('succeeded');
});

test('naming the table, or a person, clears a withdrawal, and it is not raised again', async () => {
  const world = await nightly([READ, REPLACES]);
  await world.succeeds([ELSEWHERE]);
  const [id] = (await world.audit()).withdrawn;
  world.services.policy.jobs[0].tasks = { load: { writes: [{ table: OTHER }] } };
  expect((await world.fails()).kind).toBe('succeeded');
  world.services.policy.jobs[0].tasks = {};
  await world.revoke(id);
  await world.advance(15 * DAY);
  await world.succeeds([ELSEWHERE]);
  expect([(await world.audit()).withdrawn, await missed(world), told(world).length]).toEqual([[], [], 1]);
  expect((await world.fails()).kind).toBe('succeeded');
});

test('code that is already audited is caught when it begins to write another table', async () => {
  const world = await nightly([READ, REPLACES]);
  await world.succeeds([OVERWRITE]);
  await world.audit();
  await world.succeeds([OVERWRITE, ELSEWHERE]);
  await world.audit();
  expect(await missed(world)).toEqual([appended(OTHER)]);
});

test('what cannot be read is reported, and is compared once it can be', async () => {
  const world = await nightly([READ, REPLACES]);
  await world.succeeds([APPEND]);
  world.simulator.faults.add({ on: 'sql/statements', status: 403, times: 4 });
  const { unread, withdrawn } = await world.audit();
  expect([unread.map((line) => line.split(':')[0]), withdrawn]).toEqual([['Lineage', `The history of ${ORDERS}`], []]);
  world.simulator.faults.clear();
  expect((await world.audit()).withdrawn).toHaveLength(1);
});

describe('the histories of many tables', () => {
  const TABLES = Array.from({ length: 25 }, (_, index) => `prod.sales.t${index}`);
  const LAST = TABLES.at(-1);

  /** The code replaces every table, and the run appends to the last. */
  async function audited(afterwards = (_simulator) => {}) {
    const world = await nightly([READ, ...TABLES.map((table) => REPLACES.replace(ORDERS, table))]);
    await world.succeeds(TABLES.map((table) => ({ ...(table === LAST ? APPEND : OVERWRITE), table })));
    afterwards(world.simulator);
    const { unread } = await world.audit();
    const singles = statementsOf(world).filter((verb) => verb === 'DESCRIBE').length;
    return { unread, singles, all: statementsOf(world).length, missed: await missed(world) };
  }

  test('share statements', async () => {
    expect(await audited()).toEqual({ unread: [], singles: 0, all: 3, missed: [appended(LAST)] });
  });

  test('are read one by one where a table that is not Delta fails its batch', async () => {
    const found = await audited((simulator) => simulator.addTable(TABLES[21], [], { type: 'EXTERNAL', format: 'CSV' }));
    expect(found).toMatchObject({ singles: 5, missed: [appended(LAST)] });
    expect(found.unread).toEqual([expect.stringContaining(`The history of ${TABLES[21]}`)]);
  });

  test('go further back for one that has had many commits since', async () => {
    const found = await audited((simulator) => {
      for (let n = 0; n < 70; n += 1) simulator.write({ ...APPEND, table: LAST });
    });
    expect(found).toMatchObject({ unread: [], singles: 1, missed: [appended(LAST)] });
  });
});

test('a day has a limit, a pass that runs out of time is carried on, and the other jobs come first tomorrow', async () => {
  const world = await nightly([READ, REPLACES]);
  const keys = Array.from({ length: TASKS_A_DAY / 2 }, (_, index) => `step_${index}`);
  const ids = [1, 2, 3].map(() => world.simulator.addJob(chain(keys), { '*': { durationMs: SECOND } }));
  for (const id of ids) await world.succeeds([], id);
  const visited = async () => {
    const from = world.simulator.records.requests.length;
    expect(await world.run(continueAudit(world.services, WORKSPACE, 0, true))).toMatchObject({ pending: true });
    await world.audit();
    const requests = JSON.stringify(world.simulator.records.requests.slice(from));
    return ids.filter((id) => requests.includes(id));
  };
  const [first, second] = [await visited(), await visited()];
  expect([first.length, new Set([...first, ...second]).size, statementsOf(world)]).toEqual([
    2,
    3,
    ['SELECT', 'SELECT'],
  ]);
});
