import { describe, expect, test } from 'vitest';
import { recentFailures } from '../../cli/console/recent-failures.ts';
import { reportLines } from '../../cli/output/report-lines.ts';
import { reportPage } from '../../cli/output/report-page.ts';
import { headlinesOf } from '../../shared/report/wording.ts';
import { readReport } from '../../shared/report/report.ts';
import { DAY, HOUR, MINUTE } from '../../shared/util/clock.ts';
import { healedRow, heldRow, oldRow } from './support.ts';

const FROM = 100 * DAY;
const reportOf = (rows) =>
  readReport((from) => rows.filter(({ at }) => at >= from), { from: FROM, to: FROM + 7 * DAY });
const numbered = (rows) => rows.map((row, n) => ({ ...row, at: FROM + HOUR + n }));

describe('the rows of release 0.1.0', () => {
  const succeeded = { outcome: 'succeeded', code: 'succeeded' };
  const restarted = (runId, next) =>
    oldRow({ runId, outcome: 'restarted', code: 'restarted', message: `Run ${next} was started in its place.` });
  const rows = numbered([
    oldRow({ runId: '1' }),
    { ...restarted('1', '2'), approvedBy: 'on-call' },
    oldRow({ runId: '2', ...succeeded, repairs: 1 }),
    oldRow({ runId: '3', ...succeeded, repairs: 1 }),
    oldRow({ runId: '4', ...succeeded }),
    oldRow({ runId: '5', outcome: 'left', code: 'cancelled' }),
    oldRow({ runId: '6', outcome: 'left', code: 'child-run' }),
    oldRow({ runId: '7' }),
    oldRow({ runId: '7', outcome: 'rejected', code: 'rejected' }),
  ]);

  test('count, and what they cannot tell is unknown', async () => {
    const report = await reportOf(rows);
    expect(report).toMatchObject({
      failures: 3,
      tally: { healed: 1, helped: 1, unrepaired: 1 },
      pages: 2,
      pagesUnexplained: 2,
      repairedBy: { tuckpoint: 0, unknown: 2 },
      recovery: { medianMs: null, p90Ms: null, unknown: 2 },
      duplicatesPrevented: { failures: null, rows: null, unknown: 2 },
      teams: [{ name: '(unknown)', failures: 3 }],
    });
    expect(headlinesOf(report).map(({ value }) => value)).toEqual(['3', '1', '2', 'unknown', 'unknown', 'unknown']);
  });

  test('make a figure a lower bound beside newer rows', async () => {
    const held = heldRow({ runId: '8', at: FROM, appends: [{ table: 'a.b.c', rows: 5 }] });
    expect(headlinesOf(await reportOf([...rows, held])).at(-1).value).toBe('1 or more');
  });

  test('form one chain when a new run is recorded before the run that it replaces', async () => {
    const report = await reportOf(numbered([oldRow({ runId: '2', ...succeeded, repairs: 1 }), restarted('1', '2')]));
    expect(report).toMatchObject({ failures: 1, tally: { healed: 1 } });
  });
});

test('a failure belongs to the period in which it began, by how it has ended since', async () => {
  const report = await reportOf([
    heldRow({ runId: '1', at: FROM - HOUR, jobId: '8' }),
    healedRow({ runId: '1', at: FROM + HOUR, jobId: '8', failedAt: FROM - HOUR }),
    healedRow({ runId: '2', at: FROM + DAY + HOUR }),
    healedRow({ runId: '3', at: FROM + HOUR, failedAt: FROM - 20 * DAY }),
  ]);
  expect(report).toMatchObject({
    failures: 1,
    previous: { from: FROM - 7 * DAY, failures: 1, tally: { helped: 1 }, recovery: { medianMs: 2 * HOUR } },
    jobs: [
      { jobId: '7', failures: 1, previous: { failures: 0 } },
      { jobId: '8', failures: 0, previous: { failures: 1 } },
    ],
  });
  expect(report.days.map(({ tally }) => tally.healed)).toEqual([0, 1, 0, 0, 0, 0, 0]);
});

test('the median lies between the middle two, and p90 is the ninth of ten', async () => {
  const took = (n) => healedRow({ runId: String(n), at: FROM + n * MINUTE, failedAt: FROM });
  const { recovery } = await reportOf([1, 2, 3, 4, 5, 6, 7, 8, 9, 100].map(took));
  expect(recovery).toMatchObject({ medianMs: 5.5 * MINUTE, p90Ms: 9 * MINUTE });
});

test("a job's skipped runs page as often as a person is told of them", async () => {
  const skipped = (_, n) => heldRow({ runId: String(n), at: FROM + n, outcome: 'left', code: 'never-started' });
  expect(await reportOf(Array.from({ length: 30 }, skipped))).toMatchObject({ needingPerson: 30, pages: 2 });
});

describe('the changes', () => {
  let runs = 0;
  const needing = (keys, more = {}, fields = {}) =>
    heldRow({
      runId: String(++runs),
      at: FROM + runs,
      preventions: [...keys].map((key) => ({ key, advice: key, policy: key, ...more })),
      ...fields,
    });
  const then = (row, outcome, after = HOUR) => [
    row,
    { ...row, outcome, at: row.at + after, needsPerson: outcome === 'duplicates', preventions: undefined },
  ];
  const summary = async (rows) =>
    (await reportOf(rows)).changes.map(({ steps, pages, after }) => [
      steps.map(({ advice }) => advice).join(''),
      pages,
      after,
    ]);

  test('count each page once, when all that it needs has been changed', async () => {
    const rows = ['a', 'a', 'a', 'a', 'ab', 'ab', 'b', 'cd', 'cd', 'cd', ''].map((keys) => needing(keys));
    expect(await summary(rows)).toEqual([
      ['a', 4, []],
      ['b', 3, [1]],
      ['cd', 3, []],
    ]);
  });

  test('are five at most, each for one job unless it is for all', async () => {
    const ofJobs = (keys, more) => ['1', '2', '3', '4', '5', '6'].map((jobId) => needing(keys, more, { jobId }));
    const { changes } = await reportOf([...ofJobs('a'), ...ofJobs('b', { everyJob: true })]);
    expect(changes.map(({ pages, jobs }) => [pages, jobs.length])).toEqual([
      [6, 6],
      ...Array.from({ length: 4 }, () => [1, 1]),
    ]);
  });

  test('leave out what later events speak against', async () => {
    const rows = [
      ...then(needing('a'), 'rejected'),
      ...then(needing('b', { policy: undefined }), 'rejected'),
      ...then(needing('c'), 'duplicates'),
      needing('c'),
      ...then(needing('d', { ifRecoveredBy: FROM + DAY }), 'succeeded', 2 * DAY),
      needing('e', { ifRecoveredBy: FROM + DAY }),
    ];
    expect(await summary(rows)).toEqual([['b', 1, []]]);
  });
});

test("users' text stays text, on the page and in the terminal", async () => {
  const hostile = '"><script>alert(1)</script>\n\u001b[2JForged';
  const location = { file: hostile, line: 1, text: hostile };
  const report = await reportOf([
    heldRow({
      at: FROM,
      jobName: hostile,
      team: hostile,
      cause: { task: hostile, kind: hostile, rule: hostile, summary: hostile },
      preventions: [{ key: 'k', advice: hostile, policy: hostile, location }],
    }),
  ]);
  const page = reportPage(report, hostile);
  expect(page).not.toMatch(/<script|https?:|url\(|src=/);
  expect(page).not.toContain('\u001b');
  expect(page.match(/&lt;script&gt;/g).length).toBeGreaterThanOrEqual(9);
  expect(
    reportLines(report, 'prod')
      .flat()
      .filter((span) => (span.text ?? span).includes('\n')),
  ).toEqual([]);
});

test('an open console reads only the newest outcomes again, and counts each once', async () => {
  const rows = [heldRow({ runId: '1', at: FROM }), heldRow({ runId: '2', at: FROM + DAY })];
  const asked = [];
  const since = (from) => asked.push(from) && rows.filter(({ at }) => at >= from);
  const read = recentFailures(since, { now: () => FROM + DAY });
  expect((await read(FROM)).map(({ resolution }) => resolution)).toEqual(['held', 'held']);
  rows.push(heldRow({ runId: '1', at: FROM + DAY - MINUTE, outcome: 'rejected', needsPerson: false }));
  expect((await read(FROM)).map(({ resolution, pages }) => [resolution, pages.length])).toEqual([
    ['unrepaired', 1],
    ['held', 1],
  ]);
  expect(asked[1]).toBeGreaterThan(FROM + DAY - HOUR);
});
