import { expect, test } from 'vitest';
import { destinationsOf } from '../../shared/notify/adapters/all.ts';
import { CONFLICT } from '../support/fixtures/errors.ts';
import { startManagedWorld } from '../support/managed-world.ts';
import { pagerDuty, ROUTING_KEY } from '../support/pagerduty.ts';
import { serve } from '../support/scripted-databricks.ts';
import { LISTED, MEMBER, overLoopback, slackApp, STRANGER } from '../support/slack-app.ts';
import { labelsOf, TEAM, textOf } from '../support/slack-stand-in.ts';

test('a hold pages someone, one click in Slack repairs the run, and both then show that it is over', async () => {
  const app = slackApp();
  const world = await startManagedWorld({ ...app.options, settings: { mode: 'ask' } });
  const pager = pagerDuty();
  const toPagerDuty = overLoopback(world, (await serve((request) => pager.answer(request))).host);
  const destinations = destinationsOf([{ name: 'default', pagerDutySecretId: 'key' }], {
    clock: world.clock,
    readSecret: async () => ROUTING_KEY,
    transport: () => toPagerDuty,
  });
  const { slack, deliver, request, click, queue } = await app.connect(world, { destinations });

  const runId = world.start([CONFLICT, {}]);
  expect((await world.outcome(runId)).kind).toBe('held');
  await deliver();
  const [message] = slack.messages;
  const onAnotherPhone = structuredClone(message);
  expect([message.text, labelsOf(message)]).toEqual([`Held: nightly, run ${runId}`, ['Approve', 'Reject']]);
  expect(pager.open()).toMatchObject([{ summary: expect.stringContaining(runId) }]);

  expect(await click(message, 'Approve', STRANGER)).toContain('You may not answer in this channel');
  await deliver();
  expect([world.sent(runId), pager.open().length, (await world.record(runId)).approval]).toEqual([[], 1, undefined]);

  const approval = slack.click(message, 'Approve', LISTED);
  expect(await request(approval)).toContain(`You approved a repair of run ${runId}`);
  expect(await request(approval)).toMatch(/^This click has been received before/);
  const approver = `slack:${TEAM}/${LISTED} (listed)`;
  expect(await click(onAnotherPhone, 'Reject', MEMBER)).toContain(`${approver} approved it at`);
  await deliver();
  expect([message.text, labelsOf(message)]).toEqual([`Repairing: nightly, run ${runId}`, []]);

  expect((await world.outcome(runId)).kind).toBe('succeeded');
  await deliver((all) => all.toReversed());
  expect(message.text).toBe(`Succeeded: nightly, run ${runId}`);
  expect(textOf(message)).toContain(`Approved by <@${LISTED}>.\nThe run succeeded after 1 repair.`);
  expect(pager.alerts).toMatchObject([{ resolved: true }]);
  expect([world.sent(runId).length, (await world.record(runId)).approval.by]).toEqual([1, approver]);
  expect([slack.messages.length, slack.refused, queue]).toEqual([1, [], []]);
  expect(slack.privately.map(({ user }) => user)).toEqual([STRANGER, LISTED, LISTED, MEMBER]);
});
