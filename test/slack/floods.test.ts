import { expect, test } from 'vitest';
import { MINUTE } from '../../shared/util/clock.ts';
import { APPENDS_THEN_FAILS, DATED, etl } from '../support/fixtures/jobs.ts';
import { notice } from '../support/notices.ts';
import { LISTED, STRANGER } from '../support/slack-app.ts';
import { labelsOf, textOf } from '../support/slack-stand-in.ts';
import { postedHold } from './support.ts';

const ONE_BY_ONE = 'Answer one by one';

/** Holds that each have to be approved alone, and the message that stands for those which got none. */
async function flood(more, before = async () => {}) {
  const it = await postedHold();
  const { world, slack, deliver, notify } = it;
  await world.advance(10 * MINUTE);
  const runIds = [];
  for (let n = 0; n < more; n += 1) {
    runIds.push(it.simulator.start(world.addJob(etl(DATED), APPENDS_THEN_FAILS)));
    await it.outcome(runIds.at(-1));
  }
  await world.advance(10 * MINUTE - (world.clock.now() % (10 * MINUTE)));
  await before(it);
  await deliver();
  await deliver(() => [notify.reminders[0].overflow]);
  const messageOf = (runId) => slack.messages.find(({ text }) => text.includes(runId));
  return { ...it, messageOf, summary: slack.messages.at(-1), folded: runIds.filter((runId) => !messageOf(runId)) };
}

test('a hold that a summary cannot approve is posted on request, with its buttons, and follows its run', async () => {
  const { summary, folded, messageOf, click, deliver, slack } = await flood(13);
  expect([summary.text, labelsOf(summary)]).toEqual([
    'Held: 6 more runs for partial-write',
    ['Reject all…', ONE_BY_ONE],
  ]);
  expect(await click(summary, ONE_BY_ONE, STRANGER)).toContain('You may not answer');

  slack.faults['chat.postMessage'].push({ body: { ok: false, error: 'internal_error' } });
  expect(await click(summary, ONE_BY_ONE, LISTED)).toContain('Click again');
  expect(await click(summary, ONE_BY_ONE, LISTED)).toBe('5 holds posted to the channel. For the other 1, click again.');
  expect(await click(summary, ONE_BY_ONE, LISTED)).toBe('1 hold posted to the channel.');
  expect(await click(summary, ONE_BY_ONE, LISTED)).toContain('has a message of its own');

  const last = messageOf(folded.at(-1));
  expect(textOf(last)).toMatch(/Failed: load\nBlocked: report[^]*has already written/);
  expect(labelsOf(last)).toEqual(['Roll back and repair…', 'Approve', 'Reject']);
  expect(await click(last, 'Reject', LISTED)).toContain('You rejected');
  await deliver();
  expect([last.text, labelsOf(last), slack.refused]).toEqual([expect.stringMatching(/^Rejected: /), [], []]);
});

test('so is one that came after the limit on all messages', async () => {
  const others = Array.from({ length: 10 }, (_, n) => notice(n, 'unknown'));
  const { summary, folded, messageOf, click } = await flood(1, ({ deliver, queue }) => {
    const held = queue.splice(0);
    return deliver(() => [...others, ...held]);
  });
  expect([summary.text, labelsOf(summary)]).toEqual(['1 more; see `tuckpoint status --stack Tuckpoint`', [ONE_BY_ONE]]);
  await click(summary, ONE_BY_ONE, LISTED);
  expect(labelsOf(messageOf(folded[0]))).toContain('Approve');
});
