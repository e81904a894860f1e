import { readFileSync } from 'node:fs';
import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { mockClient } from 'aws-sdk-client-mock';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { openLedger } from '../../cli/engine/ledger/open.ts';
import { eventBridgeBus, eventsOf } from '../../shared/notify/adapters/eventbridge.ts';
import { webhookPath } from '../../shared/notify/adapters/slack.ts';
import { HOUR, SECOND } from '../../shared/util/clock.ts';
import { notice as noticeOf, notifier, SENDER, slackAt } from '../support/notices.ts';
import { instantClock, serve } from '../support/scripted-databricks.ts';

const clock = instantClock();
const { ledger, close } = await openLedger(clock);
afterAll(close);

// The tests share a ledger, so each has its own hour and its own runs.
let runId = 0;
let logs;
const notice = (...given) => noticeOf((runId += 1), ...given);
beforeEach(() => {
  clock.time += HOUR - (clock.time % HOUR);
  logs = [];
});

const policy = {
  jobs: [
    { match: { tag: { team: 'sales' } }, notify: ['sales', 'default'] },
    { match: { name: 'muted' }, notify: [] },
  ],
};
const ofSales = { job: { id: '2', name: 'leads', tags: { team: 'sales' } } };
const outage = (state) => ({
  type: 'outage',
  id: `o${(runId += 1)}`,
  at: 0,
  workspace: 'prod',
  state,
  cause: 'no-compute',
  runs: 20,
  example: 'No capacity',
});
const tasks = (length) =>
  Array.from({ length }, (_, n) => ({ key: `t${n}`, ending: 'failed', attempts: 1, taskRunId: `${n}` }));
const log = { info() {}, warn: (...line) => logs.push(line) };
const post = (more) => notifier({ ...SENDER, ledger, clock, log, policy }, ['default', 'sales'], more);
const channelsIn = (messages) => messages.map(({ channel }) => channel).sort();

test("a notice goes to the job's channels, an outage to the default, and everything to the bus", async () => {
  const { receive, messages, events, metrics } = post();
  const muted = notice('held', { job: { id: '3', name: 'muted', tags: {} } });
  const healed = notice('succeeded', { ...ofSales, repairs: 1 });
  const all = [
    notice('held', ofSales),
    muted,
    healed,
    notice('unknown', { job: undefined }),
    outage('began'),
    outage('ended'),
  ];
  expect(await receive(all)).toEqual([]);
  expect(channelsIn(messages)).toEqual(['default', 'default', 'default', 'sales']);
  expect(events).toHaveLength(6);
  expect(metrics.map(String).sort()).toEqual([...Array(3).fill('RunsNeedingAPerson'), 'RunsRepaired']);
});

test('repeats, at once or later, send nothing more', async () => {
  const { receive, messages, events, metrics } = post();
  const held = notice();
  await receive([held, held, held]);
  expect(await receive([held, held])).toEqual([]);
  expect(messages).toHaveLength(1);
  expect(events).toHaveLength(1);
  expect(metrics).toEqual(['RunsNeedingAPerson']);
});

test('a channel that is down is tried again, ever later, and repeats nothing else', async () => {
  const { receive, messages, events, down, postponed } = post();
  const held = notice('held', ofSales);
  down.add('sales');
  expect(await receive([notice('left'), held, '{"format":1,"type":"gossip"}'])).toEqual(['m1', 'm2']);
  await receive([held], 3);
  await receive([held], 7);
  down.clear();
  expect(await receive([held], 8)).toEqual([]);
  expect(channelsIn(messages)).toEqual(['default', 'sales']);
  expect(events).toHaveLength(2);
  expect(postponed).toEqual([30, 30, 120, 900]);
});

test('a delivery that was killed is taken over once its time is up', async () => {
  const held = notice();
  const { promise: begun, resolve } = Promise.withResolvers();
  const send = () => new Promise(resolve);
  void post({ destinations: [{ channel: 'default', kind: 'sns', send }] }).receive([held]);
  await begun;
  const { receive, messages } = post();
  expect(await receive([held])).toEqual(['m0']);
  expect(messages).toHaveLength(0);
  clock.time += 120 * SECOND;
  expect(await receive([held])).toEqual([]);
  expect(messages).toHaveLength(1);
});

test('a flood is folded into one message, and hides neither events nor an outage', async () => {
  const { receive, messages, events, reminders } = post();
  const flood = Array.from({ length: 25 }, (_, n) => notice(n < 22 ? 'unknown' : 'duplicates'));
  for (const one of [...flood, ...flood.slice(20), outage('began'), notice('held', ofSales)]) await receive([one]);
  expect(channelsIn(messages)).toEqual([...Array(11).fill('default'), 'sales']);
  expect(events).toHaveLength(27);
  expect(reminders).toMatchObject([{ seconds: 720 }]);

  clock.time += 720 * SECOND;
  for (const one of [reminders[0].overflow, reminders[0].overflow, notice()]) await receive([one]);
  expect(messages.slice(12)).toMatchObject([
    {
      Subject: '[tuckpoint] 16 more; see `tuckpoint status --stack Tuckpoint`',
      Message: expect.stringContaining('Duplicates found: 3'),
    },
    { Subject: expect.stringContaining('Held') },
  ]);
});

test('after three holds of one cause, one message sums up the rest, and one with a further reason has its own', async () => {
  const { receive, messages, events, reminders } = post();
  const denied = { code: 'permanent-failure', rule: "ops' grant", message: 'load failed: <!channel> No SELECT.' };
  const job = (n) => ({ job: { id: String(n % 2), name: n % 2 ? 'odd' : 'even', tags: {} } });
  const holds = Array.from({ length: 39 }, (_, n) => notice('held', job(n), [denied]));
  const wrote = notice('held', {}, [denied, { code: 'partial-write', message: 'load wrote rows.' }]);
  for (const one of [...holds, holds[0], holds[9], wrote]) await receive([one]);
  expect(messages.map(({ Subject }) => Subject.split(' ').at(-1))).toEqual(
    [...holds.slice(0, 3), wrote].map((one) => one.runId),
  );
  expect([events.length, reminders.map(({ seconds }) => seconds)]).toEqual([40, [720, 60]]);

  const [last, early] = reminders.map(({ overflow }) => overflow);
  clock.time += 60 * SECOND;
  await receive([early]);
  for (const one of [notice('held', {}, [denied]), early]) await receive([one]);
  expect(messages.slice(4)).toMatchObject([{ Subject: "[tuckpoint] Held: 36 more runs for ops' grant" }]);
  expect(messages[4].Message).toMatch(
    /Jobs: \w+ \(18\) and \w+ \(18\)\nFor example: load failed: < !channel> No SELECT/,
  );
  expect(messages[4].Message).toContain(`tuckpoint approve --stack Tuckpoint --cause 'ops'\\'' grant'\n`);

  clock.time += 660 * SECOND;
  for (const _ of [1, 2]) await receive([last]);
  expect(messages.slice(5)).toMatchObject([{ Subject: "[tuckpoint] Held: 1 more run for ops' grant" }]);
});

test('more holds have their own message where no summary could approve them', async () => {
  const { receive, messages, reminders } = post();
  for (let n = 0; n < 9; n += 1) await receive([notice('held', {}, [{ code: 'partial-write', message: 'It wrote.' }])]);
  await receive([reminders[0].overflow]);
  expect(messages.slice(7)).toMatchObject([{ Subject: '[tuckpoint] Held: 2 more runs for partial-write' }]);
});

test('neither kind of summary counts a hold that has been answered since', async () => {
  const { receive, messages, reminders } = post();
  const causes = [...Array(6).fill('mode-ask'), ...Array.from({ length: 10 }, (_, n) => `rule-${n}`)];
  const holds = causes.map((rule) => notice('held', {}, [{ code: 'permanent-failure', rule, message: 'No.' }]));
  for (const one of holds) await receive([one]);
  for (const { workspace, runId: id, outcome } of [holds[3], holds[15]])
    await ledger.update({ workspace, runId: id }, { lease: 'l', outcome: { ...outcome, kind: 'rejected' } });
  await receive([reminders[0].overflow]);
  expect(messages.slice(10).map(({ Subject }) => Subject)).toEqual([
    '[tuckpoint] Held: 2 more runs for mode-ask',
    '[tuckpoint] 2 more; see `tuckpoint status --stack Tuckpoint`',
  ]);
});

describe('events', () => {
  test('that EventBridge refuses in a call that succeeds are put again, and only those', async () => {
    const client = new EventBridgeClient({});
    const accepted = [];
    let refusing = ['t3', 't17'];
    mockClient(client)
      .on(PutEventsCommand)
      .callsFake(({ Entries }) => {
        expect(Entries.length).toBeLessThanOrEqual(10);
        const results = Entries.map(({ Detail }) => JSON.parse(Detail)).map(({ id, task }) =>
          refusing.includes(task) ? { ErrorCode: 'ThrottlingException' } : { EventId: String(accepted.push(id)) },
        );
        return { Entries: results, FailedEntryCount: results.filter(({ ErrorCode }) => ErrorCode).length };
      });
    const { receive, messages } = post({ bus: eventBridgeBus(client, 'default') });
    const held = notice('held', { tasks: tasks(24) });
    expect(await receive([held])).toEqual(['m0']);
    expect(accepted).toHaveLength(23);
    expect(JSON.stringify(logs)).toContain('EventBridge refused 2 events: ThrottlingException');
    refusing = [];
    expect(await receive([held])).toEqual([]);
    expect(accepted).toHaveLength(25);
    expect(new Set(accepted).size).toBe(25);
    expect(messages).toHaveLength(1);
  });

  test('have the types and fields that docs/messages.md names', () => {
    const page = readFileSync('docs/messages.md', 'utf8');
    const events = [notice('held', { tasks: tasks(1) }), outage('began')].flatMap((one) => eventsOf(SENDER, one));
    const names = events.flatMap(({ type, detail }) => [type, ...Object.keys(detail)]);
    expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
  });
});

describe('Slack', () => {
  const PATH = '/services/T0/B0/s3cret';
  const through = (origin, readSecret = async () => origin + PATH) =>
    post({ destinations: [slackAt(origin, clock, readSecret)] });

  test('gets a message a second', async () => {
    const { host, requests } = await serve({ body: 'ok' });
    const { receive } = through(host);
    const began = clock.now();
    for (const one of [notice(), notice(), notice()]) expect(await receive([one])).toEqual([]);
    expect(clock.now() - began).toBe(2 * SECOND);
    expect(requests.map(({ path, body }) => ({ path, firstBlock: JSON.parse(body).blocks[0].type }))).toEqual(
      Array(3).fill({ path: PATH, firstBlock: 'header' }),
    );
  });

  test('is left alone for as long as it asks', async () => {
    const { host } = await serve({ status: 429, headers: { 'retry-after': '95' } });
    const { receive, postponed } = through(host);
    expect(await receive([notice()])).toEqual(['m0']);
    expect(postponed).toEqual([95]);
  });

  test('is the only host called, whatever a redirect or the secret says, and its URL is never logged', async () => {
    const elsewhere = await serve({ body: 'ok' });
    const { host } = await serve({ status: 307, headers: { location: elsewhere.host + PATH }, body: `Moved ${PATH}` });
    expect(await through(host).receive([notice()])).toEqual(['m0']);
    expect(await through(host, async () => elsewhere.host + PATH).receive([notice()])).toEqual(['m0']);
    expect(elsewhere.requests).toEqual([]);
    expect(JSON.stringify(logs)).toMatch(/Slack answered 307\..*The secret must hold/);
    expect(JSON.stringify(logs)).not.toContain('s3cret');
  });

  test('has its secret read afresh after a refusal', async () => {
    const { host } = await serve(({ path }) =>
      path === '/new' ? { body: 'ok' } : { status: 404, body: 'no_service' },
    );
    const { receive } = through(host, async (fresh) => host + (fresh ? '/new' : '/old'));
    const held = notice();
    expect(await receive([held])).toEqual(['m0']);
    expect(await receive([held])).toEqual([]);
  });

  test('is known by its exact origin', () => {
    const url = `https://hooks.slack.com${PATH}`;
    for (const secret of [`${url}\n`, JSON.stringify({ url })]) expect(webhookPath(secret)).toBe(PATH);
    const others = [
      'http://hooks.slack.com',
      'https://hooks.slack.com.example',
      'https://hooks.slack.com@x.example',
      'https://hooks.slack.com:8443',
      'http://127.0.0.1',
      '',
    ];
    for (const origin of others) expect(() => webhookPath(origin + PATH)).toThrow('must hold a webhook');
  });
});
