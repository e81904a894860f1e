import { randomBytes } from 'node:crypto';
import { DeleteItemCommand } from '@aws-sdk/client-dynamodb';
import { expect, test } from 'vitest';
import { TABLE_NAME } from '../../cli/engine/ledger/client.ts';
import { runPartition } from '../../shared/ledger/ledger.ts';
import { startingWith } from '../../shared/ledger/table.ts';
import { policySchema } from '../../shared/policy/schema.ts';
import { HOUR } from '../../shared/util/clock.ts';
import { chain, notebook } from '../../simulator/index.ts';
import { BUG, CONFLICT } from '../support/fixtures/errors.ts';
import { DATED, etl } from '../support/fixtures/jobs.ts';
import { CHECKED, IDEMPOTENT, policyOf } from '../support/fixtures/policies.ts';
import { APPEND, CUSTOMERS, ORDERS } from '../support/fixtures/tables.ts';
import { followedRun } from '../support/followed-run.ts';
import { LOAD, READ } from '../support/nightly-code.ts';
import { verdictLine } from '../support/reasons.ts';

/** As a redeploy does, or a command with another `--policy`. */
function replacePolicy({ world: { services } }, policy) {
  for (const key of Object.keys(services.policy)) delete services.policy[key];
  Object.assign(services.policy, policySchema.parse(policy));
}
const load = (declaration) => policyOf({ tasks: { load: declaration } });
const TAGGED = etl({ ...DATED, tags: { 'tuckpoint-idempotent': 'true' } });

test.each([
  ['missing', {}],
  ['for other jobs', { jobs: [{ match: { name: 'finance-*' } }] }],
  ['calling the table repeatable', load({ writes: [{ table: ORDERS, repeatable: ['append'] }], rollback: true })],
])('an approved rollback runs, and duplicates are checked, under a policy that is %s', async (_, policy) => {
  const held = await followedRun({ job: TAGGED });
  replacePolicy(held, policy);
  expect(await held.approve({ rollback: true })).toBe('succeeded: succeeded');
  expect((await held.outcome()).reasons.map(({ code }) => code)).toContain('verified');
  expect(held.table()).toEqual({ rows: 5, duplicates: 0 });
  expect(held.changesSent()).toBe(1);
});

test('no blanket, wrong or empty declaration erases a write that was seen, or the duplicate check', async () => {
  const held = await followedRun({ job: etl(DATED) });
  for (const [policy, verdict] of [
    [policyOf(), 'held: partial-write'],
    [load({ idempotent: true }), 'held: partial-write'],
    [load({ writes: [] }), 'held: partial-write'],
    [load({ writes: [{ table: 'prod.sales.*', repeatable: ['append'] }] }), 'held: partial-write'],
    [policyOf({ tasks: {} }), 'held: not-declared partial-write'],
    [policyOf(), 'held: partial-write'],
  ]) {
    replacePolicy(held, policy);
    expect(await held.recheck()).toBe(verdict);
  }
  expect(held.records.repairs).toEqual([]);
  expect(await held.approve()).toMatch(/^duplicates/);
});

test.each([
  ['declared', { load: { writes: [ORDERS, CUSTOMERS] } }, 'unreadable()'],
  ['shown by its code', undefined, [ORDERS, CUSTOMERS].map((table) => `df.writeTo("${table}").append()`).join('\n')],
])('a task that has written one table stays checked on the others that were %s', async (_, tasks, code) => {
  const both = [APPEND, { ...APPEND, table: CUSTOMERS }];
  const attempts = [[APPEND], both].map((writes) => ({ ...CONFLICT, writes }));
  const held = await followedRun({
    behaviours: { load: attempts },
    policy: { tasks: tasks ?? {} },
    before(simulator) {
      simulator.addTable(CUSTOMERS, []);
      simulator.addCode({ [LOAD]: notebook(`${READ}\n${code}`) });
    },
  });
  replacePolicy(held, load({ idempotent: true }));
  await held.approve();
  const writes = (await held.outcome()).reasons.filter((reason) => reason.code === 'partial-write');
  expect(writes.map(({ message }) => message.match(/prod\.sales\.\w+/)[0])).toEqual([CUSTOMERS, ORDERS]);
});

test('a rollback that a later policy no longer allows holds the run, and is never skipped', async () => {
  const held = await followedRun();
  replacePolicy(held, policyOf());
  expect(await held.approve({ rollback: true })).toBe('held: partial-write');
  replacePolicy(held, policyOf({ tasks: CHECKED }));
  await held.recheck();
  expect(held.table()).toEqual({ rows: 5, duplicates: 0 });
  expect(held.changesSent()).toBe(1);
});

test('a rollback is refused with a choice of tasks that leaves out the one that wrote', async () => {
  const held = await followedRun();
  await expect(held.approve({ rollback: true, choices: { tasks: ['extract'] } })).rejects.toThrow('load wrote to');
});

test('a later policy can add what the hold asked for, and correct a name', async () => {
  const behaviours = { load: [{ ...CONFLICT, writes: [APPEND] }, {}] };
  const held = await followedRun({ behaviours, policy: { tasks: {} } });
  expect(verdictLine(held.first)).toBe('held: not-declared');
  for (const [writes, verdict] of [
    [{ table: 'prod.sales.odrers', unique: ['id'] }, 'held: history-unknown'],
    [ORDERS, 'held: partial-write'],
    [{ table: ORDERS, repeatable: ['append'] }, 'succeeded: succeeded'],
  ]) {
    replacePolicy(held, load({ writes: [writes] }));
    expect(await held.recheck()).toBe(verdict);
  }
});

test("a run keeps its settings and rules, which another job's policy can only tighten", async () => {
  const held = await followedRun({ behaviours: { load: [BUG, {}] }, policy: { tasks: IDEMPOTENT, mode: 'ask' } });
  const rules = [{ name: 'flaky parser', contains: ['PARSE_SYNTAX_ERROR'], cause: 'transient' }];
  replacePolicy(held, { ...policyOf({ mode: 'ask' }), rules });
  const asked = await held.recheck();
  expect(verdictLine(held.first)).toEqual(expect.stringMatching(/^held: \S+ \S+$/));
  expect(asked).toEqual(expect.stringMatching(/^held: \S+$/));
  replacePolicy(held, {});
  expect(await held.recheck()).toBe(asked);
  replacePolicy(held, { defaults: { mode: 'observe' } });
  expect(await held.recheck()).toMatch(/^observed/);
  expect(held.records.repairs).toEqual([]);
});

test('the run that replaces a run of one task is decided under its policy', async () => {
  let attempts = 0;
  const held = await followedRun({
    job: chain(['load'], DATED),
    behaviours: { load: () => (attempts++ < 2 ? { ...CONFLICT, writes: [APPEND] } : {}) },
    policy: { singleTask: 'run-now' },
    webhooks: false,
    named: true,
  });
  replacePolicy(held, {});
  await held.approve({ rollback: true });
  expect(verdictLine(await held.outcome((await held.outcome()).successorId))).toContain('partial-write');
  expect(held.table()).toEqual({ rows: 5, duplicates: 0 });
});

test('a table that leaves the policy before an approval is still checked for rows written twice', async () => {
  const held = await followedRun({
    job: etl(DATED),
    behaviours: { load: [BUG, { ...BUG, writes: [APPEND] }, { writes: [APPEND] }] },
    policy: { tasks: { load: { writes: [ORDERS] } } },
  });
  replacePolicy(held, policyOf());
  expect(await held.approve()).toBe('held: permanent-failure');
  expect(await held.approve()).toBe('duplicates: duplicates');
});

test('a policy that is too large for one item is kept whole', async () => {
  const tasks = Object.fromEntries(Array.from({ length: 200 }, () => [randomBytes(3000).toString('base64'), {}]));
  const held = await followedRun({ policy: { tasks: { ...tasks, ...CHECKED } } });
  const { kept } = await held.world.services.ledger.runItems(held.ref);
  expect(kept.policy.jobs[0].tasks).toEqual(held.world.services.policy.jobs[0].tasks);
});

test('a hold that was stored without its policy still shows its write', async () => {
  const held = await followedRun();
  await held.world.services.ledger.table.update(
    { pk: runPartition(held.ref), sk: 'state#record' },
    { policyId: undefined },
  );
  replacePolicy(held, {});
  expect(await held.approve({ rollback: true })).toBe('succeeded: succeeded');
  expect(held.table()).toEqual({ rows: 5, duplicates: 0 });
  expect(held.changesSent()).toBe(1);
});

test('a record that has outlived its policy is still shown, though nothing is decided without the policy', async () => {
  const { world, operations, ref } = await followedRun();
  await world.advance(HOUR);
  await operations.reject(ref, {});
  const items = await world.services.ledger.table.query(startingWith(runPartition(ref), 'state#'));
  const record = items.find(({ sk }) => sk === 'state#record');
  // What DynamoDB may have removed by the last second of the record's life.
  const expired = items.filter(({ expiresAt }) => expiresAt < record.expiresAt);
  expect(expired.map(({ sk }) => sk)).toEqual([`state#rules#${String(record.policyId)}#000`]);
  for (const { pk, sk } of expired)
    await world.dynamoDb.send(new DeleteItemCommand({ TableName: TABLE_NAME, Key: { pk: { S: pk }, sk: { S: sk } } }));

  expect(await operations.show(ref)).toMatchObject({ outcome: { kind: 'rejected' } });
  await expect(operations.plan(ref)).rejects.toThrow("a part of the run's policy is missing");
});
