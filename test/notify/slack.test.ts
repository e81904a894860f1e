import { expect, test } from 'vitest';
import { alarmHandler } from '../../functions/alarm.ts';
import { compose } from '../../shared/notify/compose.ts';
import { slackPayload } from '../../shared/notify/slack/layout.ts';
import { systemClock as clock } from '../../shared/util/clock.ts';
import { alarmEvent, notice, notifier, SENDER, slackAt } from '../support/notices.ts';
import { serve } from '../support/scripted-databricks.ts';

test('Slack hears an alarm fire and clear, with no ledger, and a refused one comes back from the queue', async () => {
  const posts = [];
  let status = 200;
  const { host: origin } = await serve(({ body }) => {
    if (status === 200) posts.push(typeof body === 'string' ? body : JSON.stringify(body));
    return { status, body: {} };
  });
  const slack = slackAt(origin, clock, async () => `${origin}/services/T/B/x`);
  const [log, queued] = [{ warn() {} }, []];
  const handler = alarmHandler({ log, alarmDestinations: [slack], requeue: async (change) => queued.push(change) });

  await handler(alarmEvent('INSUFFICIENT_DATA', 'OK'));
  await handler(alarmEvent('OK', 'ALARM'));
  expect(posts).toEqual([expect.stringMatching(/Alarm: Tuckpoint-CredentialsRefused.*https:\/\/wiki.example#refused/)]);

  status = 500;
  await handler(alarmEvent('ALARM', 'OK'));
  const { receive } = notifier({ log }, [], { destinations: [slack] });
  expect(await receive(queued)).toEqual(['m0']);
  status = 200;
  expect(await receive(queued)).toEqual([]);
  expect(posts.slice(1)).toEqual([expect.stringContaining('Alarm cleared: Tuckpoint-CredentialsRefused')]);
});

test.each(['x', '&', '字', '"\n'])('a large hold of %j fits Slack whole, with its error, link and commands', (unit) => {
  const long = unit.repeat(2000 / unit.length);
  const rollback = { table: 'a.b.c', window: `${'a = 1 AND '.repeat(40)}d = :d`, parameters: { d: '1' }, undoes: [1] };
  const reasons = Array.from({ length: 40 }, () => ({ code: 'partial-write', message: long, rollback }));
  const error = { code: 'transient-failure', effect: 'note', message: `The real error ${long}` };
  const tasks = Array.from({ length: 1000 }, (_, n) => ({ key: `${n}${long}`, ending: n % 2 ? 'failed' : 'blocked' }));
  const more = { job: { id: '1', name: long, tags: {} }, tasks, runUrl: 'https://prod.example/jobs/1/runs/7' };

  for (const given of [[...reasons, error], reasons]) {
    const body = JSON.stringify(slackPayload(compose(SENDER, notice(7, 'held', more, given))));
    expect(Buffer.byteLength(body)).toBeLessThanOrEqual(10_000);
    expect(body).toMatch(
      /Run: 7 in workspace prod.*more left out.*Open the run.*tuckpoint approve 7.*tuckpoint show 7/,
    );
    expect(body.includes('The real error')).toBe(given.includes(error));
    // A rollback is described whole or not at all.
    expect(body.split('A rollback undoes').length).toBe(body.split('d = :d, with').length);
  }
});
