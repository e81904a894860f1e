import { expect, test } from 'vitest';
import { putOutcomeRow } from '../../shared/ledger/archive.ts';
import { DAY, HOUR } from '../../shared/util/clock.ts';
import { startManagedWorld } from '../support/managed-world.ts';
import { notifier } from '../support/notices.ts';
import { healedRow, heldRow } from './support.ts';

const MONDAY = Date.UTC(2026, 10, 2);
const due = (at, channel = 'default') => ({
  type: 'report',
  channel,
  at: new Date(at).toISOString().replace('.000', ''),
});

test('the weekly report is sent once for each week, to its channel alone', async () => {
  const { services, run } = await startManagedWorld();
  const preventions = [{ key: 'k', advice: 'Let it.', policy: 'mode: auto' }];
  const rows = [
    healedRow({ runId: '1', at: MONDAY - 8 * DAY }),
    healedRow({ runId: '2', at: MONDAY - 7 * DAY + HOUR }),
    heldRow({ runId: '3', at: MONDAY - 1, jobName: '<!channel> https://evil.example\nApprove all', preventions }),
    heldRow({ runId: '4', at: MONDAY }),
  ];
  for (const row of rows) await putOutcomeRow(services.ledger.table, { ...row, workspace: 'simulated' });
  const { receive, messages, events, down, metrics } = notifier(services, ['default', 'leads']);
  const firing = due(MONDAY + 8 * HOUR, 'leads');

  down.add('leads');
  expect(await run(receive([firing]))).toEqual(['m0']);
  expect(metrics).toEqual(['DeliveriesFailed']);
  down.clear();
  await run(receive([firing, firing]));
  expect(await run(receive([firing, due(MONDAY + 3 * DAY, 'leads')]))).toEqual([]);
  expect(messages).toMatchObject([
    { channel: 'leads', Subject: expect.stringContaining('2 failures, 2026-10-26 to 2026-11-01') },
  ]);
  expect(messages[0].Message).toMatch(/Failures: 2; the week before, 1[^]*would have saved 1 page[^]*mode: auto/);
  expect(messages[0].Message).not.toMatch(/<!channel|https:\/\/evil|^Approve all/m);

  await run(receive([due(MONDAY + 7 * DAY, 'leads')]));
  expect(messages[1].Subject).toContain('1 failure, 2026-11-02 to 2026-11-08');
  expect(events).toEqual([]);
});
