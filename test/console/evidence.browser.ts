import { expect } from 'vitest';
import { graph, notebook } from '../../simulator/index.ts';
import { BUG, CONFLICT } from '../support/fixtures/errors.ts';
import { APPEND, ORDERS } from '../support/fixtures/tables.ts';
import { answer, ask, heading, outcome, picture, region, SIZES, sliced, soon, test, textOf } from './browser.ts';

const timeline = (page) => page.locator('.timeline .words').allInnerTexts();

test('every line of an error can be read, and what is left out is marked', async ({ scene }) => {
  const columns = Array.from({ length: 12 }, (_, n) => `|-- column_${n}: string`);
  const error = ['AnalysisException: A schema mismatch was detected', 'Table schema:', ...columns].join('\n');
  await scene.held('idempotent', { error });
  const page = await scene.open();
  expect(await textOf(page, 'Error')).toMatch(/only in Databricks[^]*column_0/);
  await region(page, 'Error').getByRole('button', { name: 'Show all 14 lines' }).click();
  await soon(() => textOf(page, 'Error')).toContain(columns.join('\n'));
});

test('every task to rerun is listed, on the page and in the dialog', async ({ scene }) => {
  const keys = Array.from({ length: 50 }, (_, n) => `region_${n}`);
  await scene.heldJob(graph({ load: [], ...Object.fromEntries(keys.map((key) => [key, ['load']])) }), { load: BUG });
  const page = await scene.open();
  async function namesIn(list) {
    await list.getByRole('button', { name: 'Show all 51' }).click();
    await list.getByRole('button', { name: 'Show fewer' }).waitFor();
    return (await list.getByRole('listitem').allInnerTexts()).sort();
  }
  expect(await namesIn(region(page, '51 tasks to rerun'))).toEqual(['load', ...keys].sort());
  const { dialog } = await ask(page, 'Repair anyway');
  expect(await namesIn(region(dialog, 'Tasks to rerun'))).toEqual(['load', ...keys].sort());
});

test('attempts are named, and a task that was blocked until the last repair has made one', async ({ scene }) => {
  await scene.held('idempotent', [CONFLICT, CONFLICT, {}]);
  const page = await scene.open();
  await page.getByLabel('Filter holds').fill(scene.simulator.records.runs()[0].id);
  await page.keyboard.press('Enter');
  await page.locator('.task', { hasText: 'report' }).click();
  await soon(() => page.locator('.detail').first().innerText()).toMatch(/report notebook · 1 attempt$/);
  expect((await timeline(page)).map((row) => /[✓✕] [^,]+/.exec(row)[0])).toEqual([
    '✓ original run',
    '✕ original run',
    '✕ repair 1',
    '✓ repair 2',
    '✓ repair 2',
  ]);
});

test("close commits have a row each, and an ended run shows the rollback's and the repair's", async ({ scene }) => {
  const writes = [APPEND, { ...APPEND, rows: [{ id: 'more' }] }];
  await scene.held('appends', [{ ...CONFLICT, writes }, { writes }]);
  const page = await scene.open();
  await page.locator('.commit').first().waitFor();
  const [first, second] = await Promise.all((await page.locator('.commit').all()).map((one) => one.boundingBox()));
  expect(first.y + first.height).toBeLessThanOrEqual(second.y);

  await answer(page, 'Roll back and repair');
  await outcome(page, 'succeeded');
  expect((await timeline(page)).flatMap((row) => /version.*/.exec(row) ?? [])).toEqual([
    'version 1, WRITE, 3 rows: made by load (original run), rolled back',
    'version 2, WRITE, 1 row: made by load (original run), rolled back',
    expect.stringMatching(/^version 3, RESTORE.*: the rollback$/),
    'version 4, WRITE, 3 rows: made by load (repair 1)',
    'version 5, WRITE, 1 row: made by load (repair 1)',
  ]);
  expect(scene.simulator.records.rows(ORDERS)).toHaveLength(4);
  await picture(page, 'repaired');
});

test('long names and values are whole, and on the screen, at every size', async ({ scene }) => {
  const { simulator } = scene;
  const [north, south] = ['north', 'south'].map((end) => `${'load_customer_accounts_'.repeat(3)}${end}`);
  const table = `prod.sales.${'customer_accounts_'.repeat(5)}north`;
  const path = (end) => `/Workspace/${'very_long_folder_'.repeat(12)}${end}`;
  simulator.addTable(table);
  const job = graph(
    { [north]: { notebook_task: { notebook_path: path('old') }, job_cluster_key: 'main' }, [south]: [north] },
    { name: 'accounts_'.repeat(14) },
  );
  simulator.addCode({ [path('old')]: notebook(`spark.range(3).write.mode("append").saveAsTable("${table}")`) });
  const jobId = simulator.addJob(job, { [north]: { ...BUG, writes: [{ ...APPEND, table }] } });
  const runId = simulator.ago(3_600_000, () => simulator.start(jobId));
  simulator.editJob(jobId, ({ tasks }) => void (tasks[0].notebook_task.notebook_path = path('new')));
  await scene.decided(runId);

  const page = await scene.open();
  expect(await page.locator('ins').innerText()).toContain(path('new'));
  expect(await page.locator('.timeline .label').allInnerTexts()).toEqual([north, table]);
  for (const [name, size] of Object.entries(SIZES)) {
    await page.setViewportSize(size);
    await soon(() => sliced(page)).toEqual([]);
    expect(await page.locator('.task .name').allInnerTexts()).toEqual([north, south]);
    await picture(page, `long-${name}`);
  }
  await ask(page, 'Repair anyway');
  expect(await sliced(page)).toEqual([]);
});

test('outside text stays text', async ({ scene }) => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  await scene.held(markup, { error: markup }, { parameters: [{ name: 'day', default: markup }] });
  const page = await scene.open();
  expect(await heading(page)).toContain(markup);
  expect(await textOf(page, 'Error')).toContain(markup);
  const { dialog, confirm } = await ask(page, 'Reject');
  await dialog.getByLabel('Why, for the record').fill(markup);
  await confirm();
  await outcome(page, 'rejected');
  expect(await textOf(page, 'Outcome')).toContain(markup);
  expect(await page.locator('main img, .queue img').count()).toBe(0);
});
