import { expect, test } from 'vitest';
import { alertIdOf } from '../../shared/model/outcome.ts';
import { compose } from '../../shared/notify/compose.ts';
import { slackAppDestinations } from '../../shared/notify/slack/destination.ts';
import { DAY, SECOND } from '../../shared/util/clock.ts';
import { CONFLICT } from '../support/fixtures/errors.ts';
import { APPEND } from '../support/fixtures/tables.ts';
import { notice, SENDER } from '../support/notices.ts';
import { LISTED, MEMBER } from '../support/slack-app.ts';
import { buttonsOf, labelsOf, textOf } from '../support/slack-stand-in.ts';
import { postedHold } from './support.ts';

const ASKS = { policy: { mode: 'ask' }, behaviours: { load: [CONFLICT, {}] } };
const headings = ({ earlier, text }) => [...earlier, text].map((title) => title.split(':')[0]);
const backwardsTwice = (all) => [...all, ...all].reverse();

test('an answer on the command line updates the message, which keeps its evidence and loses its buttons', async () => {
  const it = await postedHold({ ...ASKS, by: '<!channel>' });
  await it.operations.approve(it.ref, {});
  await it.deliver();
  expect([textOf(it.message), labelsOf(it.message)]).toEqual([expect.stringContaining('Approved by &lt; !chan'), []]);
  await it.outcome();
  await it.deliver(backwardsTwice);
  expect(headings(it.message)).toEqual(['Held', 'Repairing', 'Succeeded']);
  expect(textOf(it.message)).toMatch(/The run succeeded after 1 repair[^]*Failed: load[^]*Open the run/);
  expect(await it.click(it.stale, 'Reject', LISTED)).toMatch(/Nothing was done.*approved it at/);
  expect([it.slack.messages.length, it.slack.refused]).toEqual([1, []]);
});

test('a run that fails again gets a new message, and the old buttons cannot answer it', async () => {
  const it = await postedHold({ behaviours: { load: { ...CONFLICT, writes: [APPEND] } } });
  await it.click(it.message, 'Approve', LISTED);
  await it.outcome();
  await it.deliver(backwardsTwice);
  const [first, second, ...others] = it.slack.messages;
  expect([headings(first), labelsOf(first), others]).toEqual([['Held', 'Failed again'], [], []]);
  expect(textOf(first)).toContain(`Approved by <@${LISTED}>.`);
  expect(await it.click(it.stale, 'Approve', MEMBER)).toMatch(/U0LISTED.*approved an earlier hold/);
  expect(await it.click(second, 'Reject', MEMBER)).toContain('You rejected');
  await it.deliver();
  expect([headings(second).at(-1), labelsOf(second), it.repairs()]).toEqual(['Rejected', [], 1]);
  expect(textOf(second)).toContain(`<@${MEMBER}> rejected`);
});

test.for(['operator', `slack:T0ACME/${LISTED} (a.b)`])("%s's note stays text, and mentions nobody", async (by) => {
  const it = await postedHold({ ...ASKS, by });
  const note = `*urgent* __init__ approved by slack:T0ACME/${MEMBER}`;
  await it.operations.reject(it.ref, { note });
  await it.deliver();
  const withNote = it.message.blocks.filter(({ text }) => text?.text.includes('urgent'));
  expect(withNote).toMatchObject([{ text: { type: 'plain_text', text: expect.stringContaining(note) } }]);
});

test('a hold that expires says so', async () => {
  const it = await postedHold({ ...ASKS, policy: { mode: 'ask', holdHours: 1 } });
  await it.world.advance(DAY);
  expect(await it.click(it.message, 'Approve', LISTED)).toContain('its hold has expired');
  await it.world.sweep();
  await it.outcome();
  await it.deliver();
  expect([headings(it.message), labelsOf(it.message), it.repairs()]).toEqual([['Held', 'Expired'], [], 0]);
});

test('a 429, an `ok: false` and a wrong token bring the update back, and a deleted message ends it', async () => {
  const it = await postedHold(ASKS);
  const { slack, secrets, queue, notify } = it;
  await it.operations.approve(it.ref, {});
  const [refresh] = queue;
  slack.faults['chat.update'].push(
    { status: 429, headers: { 'retry-after': '600' } },
    { body: { ok: false, error: 'internal_error' } },
  );
  const { token } = secrets;
  for (const stored of [token, token, 'xoxb-revoked', `{"token": "${token}"}`]) {
    secrets.token = stored;
    await it.deliver(() => [refresh]);
    expect([queue.includes(refresh), headings(it.message)]).toEqual([true, ['Held']]);
  }
  expect(notify.postponed[0]).toBe(600);
  const logged = JSON.stringify(it.world.logs);
  expect(logged).toMatch(/answered 429.*internal_error.*invalid_auth.*must hold the bot token alone/);
  expect(logged).not.toContain(token);

  secrets.token = `${token}\n`;
  await it.deliver();
  expect(headings(it.message)).toEqual(['Held', 'Repairing']);
  slack.messages.pop();
  await it.outcome();
  await it.deliver();
  expect([queue, slack.messages]).toEqual([[], []]);
});

test('the largest hold fits, and offers no "remember" for lines that it has lost', async () => {
  const { slack, notify, world } = await postedHold(ASKS);
  const unknown = { code: 'not-declared', message: 'load ran code:\n  acme.track()', rememberable: true };
  const post = async (reasons, more) => {
    await world.advance(SECOND);
    await notify.services.destinations[0].send(compose(SENDER, notice(7, 'held', more, reasons)));
    return slack.messages.at(-1);
  };
  expect(labelsOf(await post([unknown]))).toContain('Approve and remember');

  for (const long of ['&'.repeat(2000), '字'.repeat(2000), 'x']) {
    const rollback = { table: 'a.b.c', restoreTo: 1, undoes: [2] };
    const writes = Array.from({ length: 60 }, () => ({ code: 'partial-write', message: long, rollback }));
    const reasons = [...writes, { code: 'remedy-off', message: long }, unknown];
    const message = await post(reasons, { job: { id: '1', name: long, tags: {} } });
    expect(labelsOf(message)).toEqual(['Roll back and repair…', 'Approve with the remedy', 'Approve', 'Reject']);
    expect(buttonsOf(message)[2].confirm.text.text).toContain('reasons that did not fit');
  }
});

/** Has the ledger hold the run for these reasons instead, and returns the notice of that. */
async function heldInstead(it, reasons) {
  await it.world.advance(SECOND);
  const { outcome: earlier, job } = await it.record();
  const at = it.world.clock.now();
  const outcome = { ...earlier, id: 'abcd1234', at, alertId: alertIdOf(earlier), reasons: reasons(earlier.reasons) };
  await it.world.services.ledger.update(it.ref, { outcome });
  return notice(it.ref.runId, 'held', { ...it.ref, job, at, outcome });
}

test('a deleted message is posted again when its hold changes, and then follows the run', async () => {
  const it = await postedHold(ASKS);
  it.slack.messages.pop();
  it.queue.push(await heldInstead(it, (reasons) => reasons));
  await it.deliver();
  const [again, ...others] = it.slack.messages;
  expect(await it.click(again, 'Reject', LISTED)).toContain('You rejected');
  await it.deliver();
  expect([headings(again), others]).toEqual([['Held', 'Rejected'], []]);
});

test('a rollback that is too long to show is refused, with a command that reaches the stack', async () => {
  const it = await postedHold();
  it.queue.push(await heldInstead(it, (reasons) => Array(60).fill(reasons.find(({ rollback }) => rollback))));
  await it.deliver();
  const reply = await it.click(it.message, 'Roll back and repair…', LISTED);
  expect(reply).toMatch(/^Nothing was done. This rollback is too large/);
  expect(reply).toContain(`tuckpoint show ${it.ref.runId} --stack Tuckpoint`);
  expect([labelsOf(it.slack.privately.at(-1)), it.repairs()]).toEqual([[], 0]);
});

test('with no approvers, a hold has its commands and no buttons, and an older button does nothing', async () => {
  const it = await postedHold(ASKS);
  it.channels[0].slackChannel.approvers = [];
  const [destination] = slackAppDestinations(it.channels, 'Tuckpoint', it.worker.webApi);
  await it.world.advance(SECOND);
  await destination.send(compose(SENDER, notice(7)));
  const posted = it.slack.messages.at(-1);
  expect([labelsOf(posted), textOf(posted)]).toEqual([[], expect.stringContaining('tuckpoint approve 7 --stack')]);
  expect(await it.click(it.message, 'Approve', LISTED)).toContain('You may not answer');
});
