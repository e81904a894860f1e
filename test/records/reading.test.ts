import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { COLUMN_NAMES, FORMATS } from '../../cli/output/export-formats.ts';
import { outcomesSince } from '../../shared/api/operations/history.ts';
import { readStatus } from '../../shared/api/operations/status.ts';
import { troubles } from '../../shared/api/wording.ts';
import { putOutcomeRow } from '../../shared/ledger/archive.ts';
import { takeLease } from '../../shared/reconcile/lease.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { startManagedWorld } from '../support/managed-world.ts';

const row = (fields) => ({
  at: 0,
  workspace: 'simulated',
  runId: '9007199254740993',
  jobId: '7',
  outcome: 'held',
  outcomeId: '12e45678',
  repairs: 0,
  code: 'code',
  message: 'Why.',
  ...fields,
});
const throughCsv = (fields) =>
  parse(FORMATS.csv.header + FORMATS.csv.line(row(fields)), { columns: true, bom: true })[0];

test.for(['=1+1', '+1', '-1', '@SUM(A1)', ' \t=1+1', '＝1+1', '2026-11-03', '1/2', 'MARCH1', 'true', '007', '$5'])(
  'a spreadsheet is told that %j is text',
  (jobName) => expect(throughCsv({ jobName }).jobName).toBe(`'${jobName.trim()}`),
);

test('ids keep every digit, and ordinary text is left alone', () => {
  const jobName = 'marketing, "daily" é';
  expect(throughCsv({ jobName })).toMatchObject({
    jobName,
    runId: "'9007199254740993",
    outcomeId: "'12e45678",
    time: '1970-01-01T00:00:00Z',
  });
  const line = FORMATS.jsonl.line(row({ jobName: 'a\u001b[31m\nb\u202e' }));
  expect(JSON.parse(line)).toMatchObject({ runId: '9007199254740993', jobName: 'a b', approvedBy: null });
});

test('the manual lists every column of the export', () => {
  const manual = readFileSync(new URL('../../docs/console.md', import.meta.url), 'utf8');
  expect(COLUMN_NAMES.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});

test('history is read to its last page, also when a page ends within a millisecond', async () => {
  const { services, operations } = await startManagedWorld();
  const item = (at, runId) => row({ at, runId: String(runId) });
  await Promise.all([
    putOutcomeRow(services.ledger.table, item(4, 1)),
    putOutcomeRow(services.ledger.table, item(5, 2)),
  ]);
  for (let first = 10; first < 1010; first += 50)
    await Promise.all(Array.from({ length: 50 }, (_, n) => putOutcomeRow(services.ledger.table, item(5, first + n))));
  const ids = await Array.fromAsync(outcomesSince(operations, ['simulated'], 5), ({ runId }) => runId);
  expect(ids).toHaveLength(1001);
  expect(new Set(ids).size).toBe(1001);
  expect(ids.includes('1')).toBe(false);
});

test('a sweep is late once it has fallen behind, and only where one is scheduled', async () => {
  const world = await startManagedWorld();
  const warnings = async (sweepSeconds) =>
    troubles(await readStatus({ services: { ...world.services, sweepSeconds } }, 'simulated'));
  expect(await warnings(undefined)).toEqual([]);
  expect(await warnings(300)).toEqual([expect.stringContaining('never finished')]);
  await world.sweep();
  await world.advance(10 * MINUTE);
  expect(await warnings(300)).toEqual([]);
  await world.advance(HOUR);
  expect(await warnings(300)).toEqual([expect.stringContaining('1 h 12 min behind')]);
});

test('a run that nothing follows is named', async () => {
  const { services, advance } = await startManagedWorld();
  await takeLease(services, { workspace: 'simulated', runId: '42' });
  await advance(10 * MINUTE);
  const status = await readStatus({ services: { ...services, sweepSeconds: undefined } }, 'simulated');
  expect(troubles(status)).toEqual([expect.stringContaining('1 unfinished run (42)')]);
});

test('a page of large rows stays within a reply of the API, and loses none', async () => {
  const { services, operations } = await startManagedWorld();
  const message = 'x'.repeat(300_000);
  for (let n = 1; n <= 12; n += 1) await putOutcomeRow(services.ledger.table, row({ at: n, message }));
  expect((await operations.history('simulated', { from: 0 })).rows).toHaveLength(8);
  expect(await Array.fromAsync(outcomesSince(operations, ['simulated'], 0), ({ at }) => at)).toHaveLength(12);
});
