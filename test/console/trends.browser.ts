import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { putOutcomeRow } from '../../shared/ledger/archive.ts';
import { DAY, MINUTE } from '../../shared/util/clock.ts';
import { healedRow, heldRow } from '../records/support.ts';
import { APPENDS_THEN_FAILS } from '../support/fixtures/jobs.ts';
import { goTo, picture, region, SIZES, test, textOf } from './browser.ts';

const cause = (rule) => ({ task: 'load', kind: 'transient', rule, summary: `An error of ${rule}` });
const store = ({ stack }, rows) => Promise.all(rows.map((row) => putOutcomeRow(stack.services.ledger.table, row)));
const rowsIn = (page, name) => region(page, name).locator('tbody tr');
const eventually = (read) => expect.poll(read, { timeout: 20_000 });

/** Thirty jobs that each failed once just now, and one that also failed twice, 20 days ago. */
function history() {
  const now = Date.now();
  const failed = (n, jobId, at, rule) =>
    healedRow({ runId: String(n), jobId: String(jobId), jobName: `job-${jobId}`, at, cause: cause(rule) });
  return [
    ...Array.from({ length: 30 }, (_, n) => failed(100 + n, n + 1, now - n * MINUTE, 'network')),
    failed(1, 7, now - 20 * DAY, 'network'),
    failed(2, 7, now - 20 * DAY, 'write-conflict'),
  ];
}

test('Trends says when a list goes on, and shows the rest', async ({ scene }) => {
  await store(scene, history());
  const page = await scene.open();
  await goTo(page, '#/trends');
  for (const name of ['By job', 'Runs']) {
    expect(await textOf(page, name)).toContain('25 of 30');
    await region(page, name).getByRole('button', { name: 'Show 5 more' }).click();
    await eventually(() => rowsIn(page, name).count()).toBe(30);
    expect(await region(page, name).getByRole('button').count()).toBe(0);
  }
  await page.setViewportSize(SIZES.phone);
  const scrollsSideways = (boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth);
  expect(await page.locator('html, .scroll').evaluateAll(scrollsSideways)).toBe(false);
});

test('Trends leads from a job and a cause to their runs, and keeps its place in the address', async ({ scene }) => {
  await store(scene, history());
  const page = await scene.open();
  await goTo(page, '#/trends?days=nonsense');
  await page.getByRole('button', { name: '30 days' }).click();
  await eventually(() => textOf(page, 'Runs')).toContain('25 of 32');
  await region(page, 'By job').getByRole('link', { name: 'job-7' }).click();
  await eventually(() => rowsIn(page, 'Runs').count()).toBe(3);
  await picture(page, 'trends-job');
  await region(page, 'By cause').getByRole('link', { name: 'write-conflict' }).click();
  await eventually(() => rowsIn(page, 'Runs').count()).toBe(1);

  await page.reload();
  await region(page, 'Runs').getByRole('link', { name: 'job-7' }).click();
  expect(page.url()).toMatch(/#\/runs\/prod\/2$/);
  await page.goBack();
  await page.getByRole('link', { name: 'Clear Job: job-7' }).click();
  await page.getByRole('link', { name: 'Clear Cause: write-conflict' }).click();
  await eventually(() => textOf(page, 'Runs')).toContain('25 of 32');
  await page.getByRole('link', { name: 'Holds' }).click();
  await page.getByRole('navigation').getByRole('link', { name: 'Trends' }).click();
  expect(await page.getByRole('button', { pressed: true }).innerText()).toBe('30 days');
});

test('Trends shows an answer from elsewhere within seconds, and the figures of the report', async ({ scene, cli }) => {
  const runId = await scene.held('appends', APPENDS_THEN_FAILS.load);
  const page = await scene.open();
  await goTo(page, '#/trends');
  expect(await textOf(page, 'By day')).toContain('Still held: 1');
  await scene.operations.reject(scene.ref(runId), {});
  await eventually(() => textOf(page, 'By day')).toContain('Not repaired: 1');

  const { stdout } = await cli.run(['report', '--stack', 'Prod', '--days', '14'], scene.stack.env);
  const inReport = stdout.split('\n').slice(3, 9);
  const bare = (text) => text.replace(/no records|[\s()]/g, '');
  expect((await page.locator('.figures > div').allInnerTexts()).map(bare)).toEqual(inReport.map(bare));
  expect(inReport.at(-1)).toMatch(/Duplicates prevented +1 \(3 rows\)/);
});

test("the report's page loads nothing, and fits a phone whatever the names", async ({ scene, cli, browser }) => {
  const name = `<img src=x>${'unbroken_'.repeat(20)}`;
  const preventions = [{ key: 'k', advice: name, policy: name, location: { file: name, line: 1, text: name } }];
  await store(scene, [...history(), heldRow({ runId: '3', at: Date.now(), jobName: name, team: name, preventions })]);
  const file = `${cli.home}/report.html`;
  await cli.run(['report', '--stack', 'Prod', '--days', '90', '--html', file], scene.stack.env);
  const page = await browser.newPage();
  const requests = [];
  page.on('request', (sent) => requests.push(sent.url()));
  await page.goto(pathToFileURL(file).href);
  for (const size of Object.values(SIZES)) {
    await page.setViewportSize(size);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(size.width);
  }
  expect(await page.locator('h3').innerText()).toContain(name);
  expect(requests).toHaveLength(1);
  await page.close();
});
