import { expect } from 'vitest';
import { BUG } from '../support/fixtures/errors.ts';
import { APPENDS_THEN_FAILS } from '../support/fixtures/jobs.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { answer, ask, goTo, outcome, picture, queued, region, soon, test, textOf } from './browser.ts';

/** Keeps the page's next approval from reaching the console until the returned function is called. */
async function delayApproval(page) {
  const { promise, resolve } = Promise.withResolvers();
  await page.route('**/api/approve', (route) => promise.then(() => route.continue()), { times: 1 });
  return resolve;
}

test('a dialog cannot be cancelled once its answer has left, and then shows the refusal', async ({ scene }) => {
  const runId = await scene.held('appends', APPENDS_THEN_FAILS.load);
  const page = await scene.open();
  await ask(page, 'Roll back and repair');
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });

  const release = await delayApproval(page);
  const { dialog, confirm } = await ask(page, 'Roll back and repair');
  await confirm();
  await dialog.getByText('can no longer be cancelled').waitFor();
  for (let presses = 0; presses < 3; presses += 1) await page.keyboard.press('Escape');
  expect(await dialog.getByRole('button', { name: 'Cancel' }).isDisabled()).toBe(true);
  await scene.operations.reject(scene.ref(runId), {});
  release();
  expect(await dialog.getByRole('alert').innerText()).toContain('operator rejected it');
  expect(scene.simulator.records.commits(ORDERS).map(({ operation }) => operation)).not.toContain('RESTORE');
});

test('an error that comes after its page was left still shows, and says if the answer may stand', async ({ scene }) => {
  await scene.held('idempotent', BUG);
  const page = await scene.open();
  const { promise, resolve } = Promise.withResolvers();
  await page.route('**/api/approve', (route) => promise.then(() => route.abort()));
  await answer(page, 'Repair anyway');
  await goTo(page, '#/remembered');
  await page.getByRole('heading', { name: 'Remembered' }).waitFor();
  resolve();
  expect(await page.getByRole('alert').innerText()).toMatch(/Repair anyway: idempotent.[^]*may have been recorded/);
  await page.getByRole('button', { name: 'Dismiss' }).click();
  await soon(() => page.getByRole('alert').count()).toBe(0);
});

test('a failed rollback is an alert on its page, and is told to whoever has moved on', async ({ scene }) => {
  const runId = await scene.held('appends', APPENDS_THEN_FAILS.load);
  scene.simulator.warehouse.fails = (sql) => (sql.startsWith('RESTORE') ? 'no MODIFY right' : undefined);
  const page = await scene.open();
  await answer(page, 'Roll back and repair');
  await page.locator('dialog').waitFor({ state: 'detached' });
  await goTo(page, '#/remembered');
  await scene.settled(runId);
  await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
  await page.getByText('that you approved is held again').getByRole('link').click();

  expect(await page.getByRole('alert').innerText()).toMatch(
    /The rollback of prod.sales.orders failed.*no MODIFY right/,
  );
  await picture(page, 'failed-rollback');
  const { dialog } = await ask(page, 'Repair anyway');
  expect(await dialog.innerText()).toMatch(/Nothing is rolled back[^]*no MODIFY right/);
});

test('a rejected run leaves the queue of every tab at once, and has nothing to rerun', async ({ scene }) => {
  await scene.held('first', BUG);
  await scene.held('second', BUG);
  const page = await scene.open();
  const other = await page.context().newPage();
  await other.goto(page.url().replace(/#.*/, '#/nowhere'));
  await soon(() => queued(other)).toEqual(['first', 'second']);
  await region(page, '2 tasks to rerun').waitFor();

  await answer(page, 'Reject');
  await outcome(page, 'rejected');
  await soon(() => Promise.all([queued(page), queued(other)])).toEqual([['second'], ['second']]);
  expect(await page.locator('main').innerText()).not.toMatch(/to rerun|↻/);
  await page.keyboard.press('j');
  await page.getByRole('heading', { name: 'second' }).waitFor();
});

test('a hold that expires while it is open loses its buttons, and has nothing to rerun', async ({ scene }) => {
  const run = scene.ref(await scene.held('idempotent', BUG));
  const page = await scene.open();
  await region(page, '2 tasks to rerun').waitFor();
  const { ledger } = scene.stack.services;
  const { outcome: hold, lease } = await ledger.record(run);
  await ledger.update(run, { outcome: { ...hold, expiresAt: Date.now() } }, lease);
  await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
  await outcome(page, 'expired');
  expect(await page.locator('main').innerText()).not.toMatch(/to rerun|↻|Repair anyway/);
});

test('a run that is being repaired says what was sent, and who approved', async ({ scene }) => {
  await scene.held('idempotent', [BUG, { durationMs: Infinity }]);
  const page = await scene.open();
  await answer(page, 'Repair anyway');
  expect(await textOf(page, '2 tasks sent for repair')).toMatch(/load\s+report/);
  expect(await page.locator('.heading').innerText()).toMatch(/in progress[^]*approved by operator/);
  expect(await page.locator('main').innerText()).not.toMatch(/to rerun|↻ rerun/);
});

test('a run that someone is repairing in Databricks has nothing to rerun', async ({ scene }) => {
  const runId = await scene.held('idempotent', [BUG, { durationMs: Infinity }]);
  const page = await scene.open();
  await region(page, '2 tasks to rerun').waitFor();
  scene.simulator.repair(runId);
  await scene.operations.repair(scene.ref(runId));
  await region(page, 'Progress').getByText('has not ended').waitFor();
  expect(await page.locator('main').innerText()).not.toMatch(/to rerun|↻ rerun/);
});

test('a run that has since succeeded cannot be rejected', async ({ scene }) => {
  const { simulator } = scene;
  const runId = await scene.held('idempotent', [BUG, {}]);
  const page = await scene.open();
  const { dialog, confirm } = await ask(page, 'Reject');
  simulator.repair(runId);
  await soon(() => (simulator.advance(), simulator.records.run(runId).result)).toBe('SUCCESS');
  await confirm();
  expect(await dialog.getByRole('alert').innerText()).toContain('succeeded');
  await dialog.getByRole('button', { name: 'Close' }).click();
  await outcome(page, 'succeeded');
});
