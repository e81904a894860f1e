import { expect, test } from 'vitest';
import { workspaceLines } from '../../cli/output/status.ts';
import { shownStatus } from '../../cli/session/status.ts';
import { MINUTE, SECOND } from '../../shared/util/clock.ts';
import { graph } from '../../simulator/index.ts';
import { CONFLICT } from '../support/fixtures/errors.ts';
import { APPENDS_THEN_FAILS, DATED } from '../support/fixtures/jobs.ts';
import { nightly, READ, REPLACES } from '../support/nightly-code.ts';
import { remedyWorld } from '../remedies/support.ts';
import { CHECKED } from '../support/fixtures/policies.ts';
import { LISTED, MEMBER, SELLER, slackApp, STRANGER } from '../support/slack-app.ts';
import { buttonsOf, labelsOf, signed, TEAM, textOf } from '../support/slack-stand-in.ts';
import { postedHold } from './support.ts';

const ROLL_BACK = 'Roll back and repair…';
const undoable = { policy: { tasks: { load: { ...CHECKED.load, rollback: true } } } };

/** The message with each button's value changed, as whoever has the bot token could post it. */
function altered(message, changes, more = {}) {
  const copy = { ...structuredClone(message), ...more };
  for (const button of buttonsOf(copy)) button.value = JSON.stringify({ ...JSON.parse(button.value), ...changes });
  return copy;
}

test('only a recent request with the right signature over its own bytes is queued', async () => {
  const { slack, message, receive, clicks, secrets, world } = await postedHold();
  const good = slack.click(message, 'Approve', LISTED);
  const body = Buffer.from(good.body, 'base64').toString();
  const now = world.clock.now();
  const withHeader = (name, value) => ({ ...good, headers: { ...good.headers, [name]: value } });
  const statusOf = async (event) => (await receive(event)).statusCode;

  for (const event of [
    { ...good, headers: {} },
    signed(body, now, 'f'.repeat(32)),
    signed(body, now - 302 * SECOND),
    signed(body, now + 302 * SECOND),
    { ...good, body: btoa(body.replace(LISTED, MEMBER)) },
    { ...good, isBase64Encoded: false },
    withHeader('x-slack-request-timestamp', String(Math.floor(now / SECOND) + 1)),
    withHeader('x-slack-request-timestamp', 'NaN'),
    withHeader('x-slack-signature', good.headers['x-slack-signature'].slice(0, -2)),
    withHeader('x-slack-signature', good.headers['x-slack-signature'].replace('v0', 'v1')),
  ])
    expect(await statusOf(event)).toBe(401);
  expect(await statusOf(signed('payload=%7B', now))).toBe(400);
  expect(await statusOf(signed('x'.repeat(300_000), now))).toBe(413);
  for (const response_url of ['https://hooks.slack.com.invalid/a', 'https://hooks.slack.com@x.invalid/a', slack.host])
    expect(await statusOf(slack.click(message, 'Approve', LISTED, { response_url }))).toBe(400);
  const real = secrets.signing;
  for (const unset of ['', 'changeme']) {
    secrets.signing = unset;
    expect(await statusOf(signed(body, now, unset))).toBe(503);
  }
  expect(clicks).toEqual([]);

  secrets.signing = `${real}\n`;
  const calls = slack.requests.length;
  for (const event of [good, { ...good, body, isBase64Encoded: false }, signed(body, now - 298 * SECOND)])
    expect(await statusOf(event)).toBe(200);
  expect([clicks.length, slack.requests.length]).toEqual([3, calls]);
});

test('a click by the wrong person, or in the wrong place, does nothing and says why in private', async () => {
  const it = await postedHold();
  const { slack, message, click } = it;
  const before = await it.record();
  const approve = (...rest) => click(message, 'Approve', ...rest);

  expect(await approve(STRANGER)).toMatch(/^Nothing was done. You may not answer in this channel.*U0STRANGER/);
  expect(await approve(SELLER)).toContain('You may not answer in this channel');
  for (const changes of [{ team: { id: 'T0OTHER' } }, { team: null }, { user: { id: LISTED, team_id: 'T0OTHER' } }])
    expect(await approve(LISTED, changes)).toContain('Only members of the Slack workspace');
  expect(await approve(STRANGER, { user: { id: STRANGER, username: LISTED, team_id: TEAM } })).toContain('may not');
  for (const user of [LISTED, SELLER])
    expect(await approve(user, { channel: { id: 'C0SALES' } })).toContain('does not work in this channel');
  const inSales = altered(message, { channel: 'sales' }, { channel: 'C0SALES' });
  expect(await click(inSales, 'Approve', SELLER)).toContain('does not notify this channel');
  for (const [changes, why] of [
    [{ stack: 'Staging' }, 'from another stack'],
    [{ hold: '00000000' }, `It is now hold ${it.first.id}`],
    [{ hold: undefined }, 'not a button'],
    [{ answer: 'remedy' }, 'no longer on offer'],
    [{ workspace: 'gone' }, 'No workspace is configured'],
  ])
    expect(await click(altered(message, changes), 'Approve', LISTED)).toContain(why);

  slack.faults['usergroups.users.list'].push({ body: { ok: false, error: 'missing_scope' } }, { status: 429 });
  expect(await approve(MEMBER)).toMatch(/cannot be read.*missing_scope/);
  expect(await approve(MEMBER)).toMatch(/cannot be read.*429/);
  slack.groups.S0ONCALL = [];
  const whileOutside = slack.click(message, 'Approve', MEMBER);
  expect(await it.request(whileOutside)).toContain('You may not answer');
  slack.groups.S0ONCALL = [MEMBER];
  expect(await it.request(whileOutside)).toContain('a click counts only once');

  await it.receive(slack.click(message, 'Approve', LISTED));
  await it.world.advance(11 * MINUTE);
  await it.work();
  expect(textOf(slack.privately.at(-1))).toContain('waited too long');

  expect([await it.record(), it.repairs()]).toEqual([before, 0]);
  expect([slack.messages, slack.refused]).toEqual([[it.stale], []]);
});

test('a rollback asks again, and then leaves no duplicate', async () => {
  const it = await postedHold(undoable);
  const { slack, message, click } = it;
  expect(labelsOf(message)).toEqual([ROLL_BACK, 'Approve', 'Reject']);
  expect(buttonsOf(message)[1]).toMatchObject({
    style: 'danger',
    confirm: { text: { text: 'To repair anyway, which writes those rows again.' } },
  });
  expect(textOf(message)).not.toMatch(/tuckpoint (approve|reject)/);
  const { rows } = it.table();

  expect(await click(message, ROLL_BACK, MEMBER)).toMatch(
    /A rollback undoes version \d+ of prod.sales.orders[^]*Lineage shows/,
  );
  const cancelled = slack.privately.at(-1);
  expect(await click(cancelled, 'Cancel', MEMBER)).toBe('Cancelled. Nothing was done.');
  expect(labelsOf(cancelled)).toEqual([]);
  await click(message, ROLL_BACK, MEMBER);
  const question = slack.privately.at(-1);
  expect(await click(structuredClone(question), 'Roll back and repair', STRANGER)).toContain('You may not answer');
  await it.world.advance(MINUTE);
  expect([(await it.record()).approval, it.changesSent()]).toEqual([undefined, 0]);

  expect(await click(question, 'Roll back and repair', MEMBER)).toContain('You approved a rollback and a repair');
  expect((await it.outcome()).kind).toBe('succeeded');
  expect([it.table(), it.changesSent(), labelsOf(question)]).toEqual([{ rows, duplicates: 0 }, 1, []]);
  expect((await it.record()).approval.by).toBe(`slack:${TEAM}/${MEMBER} (member)`);
});

test('where the stack may not roll back, that stays a command', async () => {
  const { message } = await postedHold({ ...undoable, allowsRollback: false });
  expect(labelsOf(message)).toEqual(['Approve', 'Reject']);
  expect(textOf(message)).toContain('tuckpoint rollback');
});

test('of two answers at once one counts, and the other is told whose', async () => {
  const it = await postedHold();
  await it.receive(it.slack.click(it.message, 'Reject', LISTED));
  await it.receive(it.slack.click(it.message, 'Reject', MEMBER));
  it.slack.faults.reply.push({ status: 429, headers: { 'retry-after': '2' } });
  await it.work();
  const { by } = (await it.record()).rejection;
  const [refusal, done] = it.slack.privately.map(textOf).sort((a, b) => a.localeCompare(b));
  expect(done).toContain('You rejected a repair');
  expect(refusal).toContain(`${by} rejected it at`);
  // On the command line, approving takes a rejection back.
  expect(await it.click(it.stale, 'Approve', LISTED)).toContain(`${by} rejected it at`);
  expect(it.repairs()).toBe(0);
});

test('a failure on the way is not taken for a refusal, and the next click works', async () => {
  const it = await postedHold();
  const { ledger } = it.world.services;
  ledger.record = () => (delete ledger.record, Promise.reject(new Error('DynamoDB is down')));
  expect(await it.click(it.message, 'Reject', LISTED)).toContain('could not finish');
  expect(await it.click(it.message, 'Reject', LISTED)).toContain('You rejected');
});

test('"remember" is offered for quoted code, and the next failure needs nobody', async () => {
  const app = slackApp();
  const world = await nightly([READ, 'import acme\nacme.track("loaded")', REPLACES], app.options);
  const { slack, deliver, click } = await app.connect(world);
  const { runId } = await world.fails();
  await deliver();
  expect(labelsOf(slack.messages[0])).toEqual(['Approve', 'Approve and remember', 'Reject']);
  expect(await click(slack.messages[0], 'Approve and remember', LISTED)).toContain('Remembered for load');
  expect([(await world.outcome(runId)).kind, (await world.fails()).kind]).toEqual(['succeeded', 'succeeded']);
  expect((await world.listed()).approvals).toMatchObject([{ by: `slack:${TEAM}/${LISTED} (listed)` }]);
});

test('the question before an approval names a risk that is to no table', async () => {
  const app = slackApp();
  const post = 'import requests\nrequests.post("https://billing.example.com/invoices")';
  const world = await nightly([READ, post, REPLACES], app.options);
  const { slack, deliver } = await app.connect(world);
  await world.fails();
  await deliver();
  const risky = expect.stringContaining('repeats the outside effect');
  expect(buttonsOf(slack.messages[0]).map(({ confirm }) => confirm.text.text)).toEqual([
    risky,
    risky,
    'To leave it failed.',
  ]);
});

test('a remedy that the policy does not allow is one click', async () => {
  const app = slackApp();
  const it = await remedyWorld({ ...app.options, policy: { moreMemory: undefined } });
  const { slack, deliver, click } = await app.connect(it.world);
  await it.outcome();
  await deliver();
  await click(slack.messages[0], 'Approve with the remedy', LISTED);
  expect([(await it.outcome()).kind, it.updates().length, it.job()]).toEqual(['succeeded', 2, it.original]);
});

test.for([
  [false, 'danger', 'To repair anyway, which writes those rows again.', /an approval writes those rows again/],
  [true, undefined, 'To repair anyway after the rollback that was approved earlier.', /roll back: tuckpoint approve/],
])(
  'held again after an approval with rollback %s, Slack and `status` say what stands',
  async ([rollback, style, question, inStatus]) => {
    const it = await postedHold(undoable);
    it.simulator.editJob(it.jobId, ({ job_clusters: [cluster] }) => void (cluster.new_cluster.num_workers = 9));
    await it.operations.approve(it.ref, { rollback });
    expect((await it.outcome()).reasons[0].code).toBe('job-changed');
    await it.deliver();
    const [approve] = buttonsOf(it.slack.messages.at(-1));
    expect([approve.style, approve.confirm.text.text]).toEqual([
      style,
      `${question} The repair runs the job as it is now.`,
    ]);
    const status = shownStatus(await it.operations.status(it.ref.workspace), undefined, []);
    expect(
      workspaceLines(status, {})
        .at(-1)
        .map((part) => part.text ?? part)
        .join(''),
    ).toMatch(inStatus);
  },
);

test('a rollback that leaves another table at risk says so', async () => {
  const { message, click } = await postedHold({
    job: graph({ load: [], other: [] }, DATED),
    behaviours: { ...APPENDS_THEN_FAILS, other: CONFLICT },
    policy: { tasks: { ...CHECKED, other: { writes: ['prod.sales.unreadable'] } } },
  });
  expect(buttonsOf(message)[0].style).toBe('danger');
  expect(await click(message, ROLL_BACK, MEMBER)).toContain(
    'Even after the rollback, the repair may write rows twice.',
  );
});
