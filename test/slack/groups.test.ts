import { expect, test } from 'vitest';
import { MINUTE } from '../../shared/util/clock.ts';
import { startManagedWorld } from '../support/managed-world.ts';
import { LISTED, MEMBER, SELLER, slackApp, STRANGER } from '../support/slack-app.ts';
import { buttonsOf, labelsOf, textOf } from '../support/slack-stand-in.ts';

const DENIED = { error: "PERMISSION_DENIED: User does not have SELECT on Table 'prod.raw.orders'." };

test('a summary asks with a count, and answers only the runs that it counted, of jobs that notify its channel', async () => {
  const app = slackApp();
  const tasks = { '*': { idempotent: true } };
  const jobs = [
    { match: { name: 'sales' }, notify: ['sales'], tasks },
    { match: { name: '*' }, tasks },
  ];
  const world = await startManagedWorld({ ...app.options, policy: { defaults: { backoffSeconds: 0 }, jobs } });
  const { slack, deliver, click, queue, notify } = await app.connect(world);
  const held = async (name) => {
    const runId = world.start([DENIED, {}], { name });
    await world.outcome(runId);
    return runId;
  };
  const ours = [];
  for (const name of ['a', 'b', 'c', 'd', 'e']) ours.push(await held(name));
  const theirs = await held('sales');
  await deliver();
  await world.advance(12 * MINUTE);
  queue.push(...notify.reminders.map(({ overflow }) => overflow));
  await deliver();
  const summary = slack.messages.at(-1);
  expect([summary.text, labelsOf(summary)]).toEqual([
    'Held: 2 more runs for permission',
    ['Approve all…', 'Reject all…', 'Answer one by one'],
  ]);

  expect(await click(summary, 'Approve all…', STRANGER)).toContain('You may not answer');
  expect(await click(summary, 'Approve all…', LISTED)).toMatch(/^Approve 5 runs\?[^]*Held for permission \(5\)/);
  const question = slack.privately.at(-1);
  const again = structuredClone(question);
  expect(textOf(question)).not.toContain('sales');
  const elsewhere = { ...structuredClone(question), channel: 'C0SALES' };
  for (const button of buttonsOf(elsewhere)) button.value = button.value.replace('"default"', '"sales"');
  expect(await click(elsewhere, 'Approve 5 runs', SELLER)).toContain('do not notify this channel');
  expect(world.simulator.records.repairs).toEqual([]);

  const later = await held('f');
  await click(slack.messages[0], 'Reject', MEMBER);
  expect(await click(question, 'Approve 5 runs', LISTED)).toMatch(
    /^You approved 4 of 5 runs[^]*U0MEMBER.* rejected it/,
  );
  expect(textOf(slack.messages.at(-1))).toBe(`<@${LISTED}> approved 4 runs held for permission.`);
  const kinds = [];
  for (const runId of [...ours, theirs, later]) kinds.push((await world.outcome(runId)).kind);
  expect(kinds).toEqual(['rejected', ...Array(4).fill('succeeded'), 'held', 'held']);
  expect(await click(again, 'Approve 5 runs', LISTED)).toMatch(/^Nothing was done[^]*U0LISTED.* approved it/);

  await click(summary, 'Reject all…', LISTED);
  expect(await click(slack.privately.at(-1), 'Reject 1 run', LISTED)).toBe('You rejected 1 run.');
  expect(await click(summary, 'Approve all…', LISTED)).toContain('No run of this channel is held for permission');
  expect([world.simulator.records.repairs.length, slack.refused]).toEqual([4, []]);
});

/** Holds of one cause, whose messages are posted but for the summary. */
async function burst(runs, errorOf = () => DENIED) {
  const app = slackApp();
  const world = await startManagedWorld(app.options);
  const connected = await app.connect(world);
  const runIds = Array.from({ length: runs }, (_, n) => world.start([errorOf(n), {}]));
  for (const runId of runIds) await world.outcome(runId);
  await connected.deliver();
  const folded = runIds.filter((runId) => !connected.slack.messages.some(({ text }) => text.includes(runId)));
  async function sumUp() {
    await world.advance(MINUTE);
    await connected.deliver((all) => [...all, connected.notify.reminders.at(-1).overflow]);
    return connected.slack.messages.at(-1);
  }
  return { ...connected, world, folded: folded.map((runId) => world.ref(runId)), sumUp };
}

test('a summary counts only open holds, and loses its buttons with the last, wherever that was answered', async () => {
  const { world, folded, sumUp, deliver, slack } = await burst(6);
  await world.operations.reject(folded[0], {});
  const summary = await sumUp();
  await world.operations.reject(folded[1], {});
  await deliver();
  expect([summary.text, labelsOf(summary).length]).toEqual(['Held: 2 more runs for permission', 3]);

  await world.operations.approve(folded[2], {});
  await deliver();
  expect([summary.text, labelsOf(summary)]).toEqual(['Holds ended: 2 more runs for permission', []]);
  expect(textOf(summary)).toMatch(/For example: load failed/);
  await world.outcome(folded[2].runId);
  await deliver();
  expect([summary.earlier.length, slack.refused]).toEqual([1, []]);
});

test('the question shows each error that the cause stands for, and all that is waived', async () => {
  const salaries = { error: "PERMISSION_DENIED: User does not have MODIFY on Table 'prod.hr.salaries'." };
  const { sumUp, click } = await burst(5, (n) => (n === 4 ? salaries : DENIED));
  const summary = await sumUp();
  const errors = /4 runs: .*SELECT on Table.*\n +1 run: .*MODIFY on Table/;
  const [approving, rejecting] = [
    await click(summary, 'Approve all…', LISTED),
    await click(summary, 'Reject all…', LISTED),
  ];
  for (const question of [approving, rejecting]) expect(question).toMatch(errors);
  expect(approving).toContain('maxRepairsPerDay');
  expect(rejecting).not.toContain('maxRepairsPerDay');
});
