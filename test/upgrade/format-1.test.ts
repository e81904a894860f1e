import { readFileSync } from 'node:fs';
import { PutItemCommand } from '@aws-sdk/client-dynamodb';
import { unmarshall } from '@aws-sdk/util-dynamodb';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startWorld } from '../../cli/demo/world.ts';
import { TABLE_NAME } from '../../cli/engine/ledger/client.ts';
import { inspectHandler } from '../../functions/steps.ts';
import { readOutcomeRows, readViews } from '../../shared/ledger/archive.ts';
import { readBrakes, readPauses, dayItem, reserveSlot } from '../../shared/ledger/limits.ts';
import { unpack } from '../../shared/ledger/packing.ts';
import { readSharedSnapshot } from '../../shared/ledger/snapshots.ts';
import { addCallersRun, jobItems, markCallerStopped, readDeclared, readLaunch } from '../../shared/ledger/workflows.ts';
import { receiptSchema } from '../../shared/model/receipt.ts';
import { MESSAGES_AN_INTERVAL, readFolded, admit } from '../../shared/notify/flood.ts';
import { fromQueueBody } from '../../shared/notify/queued.ts';
import { stateSchema, stepInputSchema } from '../../shared/reconcile/state.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { notifier } from '../support/notices.ts';
import { BUG, FLAKY, job, POLICY } from '../support/whole-day.ts';
import { kindOf } from './kinds.ts';

const linesOf = (name) =>
  readFileSync(new URL(`../fixtures/format-1/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n');
const parse = (line) =>
  JSON.parse(line, (key, value) => (key === 'B' ? new Uint8Array(Buffer.from(value, 'base64')) : value));
const [day] = linesOf('day').map(parse);
const WORKSPACE = 'simulated';

const store = (world, lines) =>
  world.run(
    Promise.all(
      lines.map((line) => world.dynamoDb.send(new PutItemCommand({ TableName: TABLE_NAME, Item: parse(line) }))),
    ),
  );

/** What was stored, less what the table itself adds. */
function contentOf({ pk: _pk, sk: _sk, format: _format, expiresAt: _expiresAt, packed, ...rest }) {
  return packed ? { ...rest, packed: unpack(packed) } : rest;
}

describe("today's readers", () => {
  const items = Map.groupBy(
    linesOf('ledger').map((line) => unmarshall(parse(line))),
    ({ pk, sk }) => kindOf(pk, sk),
  );
  let world, ledger, table;
  beforeAll(async () => {
    world = await startWorld({ startAt: day.at, sweepMinutes: 0 });
    ({ ledger } = world.services);
    ({ table } = ledger);
    await store(world, linesOf('ledger'));
  });
  afterAll(() => world.close());

  const idIn = ({ pk }) => pk.split('#').at(-1);
  const run = (item) => world.ref(idIn(item));
  const period = ({ pk }) => ({ destination: pk.split('#')[1], from: Number(idIn({ pk })) });

  /** For each kind, what the code that uses it reads, in the shape in which it was stored. */
  const READERS = {
    'run state#record': async (item) => [await ledger.record(run(item))],
    'run state#claim': async (item) => (await ledger.runItems(run(item))).claims,
    'run state#rollback': async (item) => (await ledger.runItems(run(item))).rollbacks,
    'run event': async (item) => (await ledger.events(run(item))).events,
    'run view': async (item) => (await readViews(table, run(item))).map((packed) => ({ packed })),
    async 'run snapshot'(item) {
      const { snapshot: packed, ...turn } = await readSharedSnapshot(table, run(item));
      return [{ ...turn, packed }];
    },
    'job restart': (item) => ledger.restarts(WORKSPACE, idIn(item)),
    'job day': async (item) => [
      { repairs: await dayItem(table, WORKSPACE, idIn(item), Date.parse(item.sk.slice(4))).read() },
    ],
    async 'sweep cursor'() {
      const { active, doubted, deferrable, long, passedOver, usualMinutes, ...rest } =
        await ledger.sweepCursor(WORKSPACE);
      expect([...deferrable, ...long, ...passedOver, ...usualMinutes]).toEqual([]);
      return [{ ...rest, packed: { active: [...active], doubted: [...doubted] } }];
    },
    outcomes: async () => (await readOutcomeRows(table, WORKSPACE, 0)).rows,
    'pauses pause': async () => (await readPauses(table)).map((pause) => ({ pause })),
    'limits brake': () => readBrakes(table, WORKSPACE),
    'limits lane': async ({ sk }) => [{ freeAt: await reserveSlot(table, WORKSPACE, sk.slice(5), 1, 0) }],
    'workflows creation': async () => [await jobItems(table, WORKSPACE, 'launched').readCreation()],
    async 'workflows declared'() {
      const { tags } = items.get('run state#record').find((record) => record.job?.name === 'launched').job;
      return [{ packed: await readDeclared(table, WORKSPACE, tags['tuckpoint-workflow']) }];
    },
    'launch run': async (item) => [await readLaunch(table, WORKSPACE, idIn(item))],
    'caller stopped': async () => [{ at: await addCallersRun(table, 'caller', world.ref('1')) }],
    'caller run': () => markCallerStopped(table, 'caller', items.get('caller stopped')[0].at),
    'notice to': async ({ pk, sk }) => [await table.get({ pk, sk }, receiptSchema)],
    'messages folded': (item) => readFolded(table, period(item)),
  };

  test('there is a fixture of every kind', () => {
    // Nothing reads these back: a condition tests them, or they only have to exist.
    const unread = ['job sending', 'messages sent', 'messages reminder', 'workflows turn'];
    expect(new Set(items.keys())).toEqual(new Set([...Object.keys(READERS), ...unread]));
  });

  test.each(Object.keys(READERS))('open each %s whole', async (kind) => {
    for (const item of items.get(kind)) expect(await world.run(READERS[kind](item))).toContainEqual(contentOf(item));
  });

  test('hand out none of the SQL that was stored with a rollback', async () => {
    const statement = /RESTORE TABLE|DELETE FROM/;
    const stored = [...items.values()].flat().filter((item) => statement.test(JSON.stringify(contentOf(item))));
    expect(stored.length).toBeGreaterThan(1);
    const { operations } = world;
    for (const item of stored) {
      const told = await Promise.all([
        operations.show(run(item)),
        operations.runStatus(run(item)),
        operations.status(WORKSPACE),
      ]);
      expect(JSON.stringify(told)).toContain('Started a rollback of');
      expect(JSON.stringify(told)).not.toMatch(statement);
    }
  });

  test('find a full period of messages full, and a turn that was ended free', async () => {
    expect(
      await world.run(jobItems(table, WORKSPACE, 'launched').takeLaunchLock({ token: 't', version: 'v', until: 1 }, 0)),
    ).toBe(true);
    const [item] = items.get('messages sent');
    expect(item.notices.size).toEqual(MESSAGES_AN_INTERVAL);
    expect(await world.run(admit(table, period(item), 'another'))).toBe(false);
  });

  test('open each state and each queued notice whole, and deliver the notices', async () => {
    for (const { given, returned } of linesOf('states').map(parse)) {
      expect(stateSchema.parse(returned)).toEqual(returned);
      const { workspace, runId, lease, inspections = 0 } = given;
      expect(stepInputSchema.parse(given)).toEqual({ format: 1, workspace, runId, lease, inspections });
    }
    for (const line of linesOf('notices')) expect({ format: 1, ...fromQueueBody(line) }).toEqual(parse(line));
    const { receive, messages } = notifier(world.services);
    expect(await world.run(receive(linesOf('notices')))).toEqual([]);
    expect(messages).not.toEqual([]);
  });

  test('refuse a later format by name', async () => {
    const later = (line) =>
      line.replace('"format":1', '"format":2').replace('"format":{"N":"1"}', '"format":{"N":"2"}');
    await store(
      world,
      linesOf('ledger')
        .filter((line) => line.includes(`#${day.held}"`))
        .map(later),
    );
    await expect(world.run(ledger.record(world.ref(day.held)))).rejects.toThrow(
      'it has format 2, and this version reads 1',
    );
    expect(() => fromQueueBody(later(linesOf('notices')[0]))).toThrow('has format 2, and this version reads 1');
    await expect(inspectHandler(world.services)({ ...day.state, format: 2 })).rejects.toThrow(/input: format: .*1/);
  });
});

test('a hold, an execution and the sweep carry on from format 1', async ({ onTestFinished }) => {
  const world = await startWorld({ policy: POLICY, startAt: day.at - HOUR, sweepMinutes: 0, webhooks: false });
  onTestFinished(() => world.close());
  const { simulator, operations } = world;
  const held = simulator.start(world.addJob(job('buggy'), { load: [BUG, {}] }));
  const followed = simulator.start(world.addJob(job('followed'), { load: [FLAKY, { durationMs: HOUR }] }));
  await world.advance(50 * MINUTE);
  simulator.repair(followed, { rerun_all_failed_tasks: true, rerun_dependent_tasks: true });
  await world.advance(10 * MINUTE);

  // This workspace has the same runs as the one that the fixtures were made in, under other ids.
  const claim = unmarshall(
    parse(linesOf('ledger').find((line) => line.includes(`#${day.followed}"`) && line.includes('state#claim'))),
  );
  const renamed = (text) =>
    text
      .replaceAll(day.held, held)
      .replaceAll(day.followed, followed)
      .replaceAll(claim.reply.id, simulator.records.repairs[0].repairId);
  await store(
    world,
    linesOf('ledger')
      .filter((line) => [day.held, day.followed, '"sweep#'].some((id) => line.includes(id)))
      .map(renamed),
  );

  const execution = world.executions.launch(JSON.parse(renamed(JSON.stringify(day.state))));
  await world.sweep();
  const { holds } = await operations.status(WORKSPACE);
  expect(holds).toMatchObject([{ runId: held }]);
  await operations.approve(world.ref(held), { hold: holds[0].id });

  expect((await world.settled(held)).outcome.kind).toBe('succeeded');
  expect(await world.run(execution.done)).toMatchObject({ output: { lease: day.state.lease, outcome: 'succeeded' } });
  expect(simulator.records.repairs.map(({ runId }) => runId)).toEqual([followed, held]);
});
