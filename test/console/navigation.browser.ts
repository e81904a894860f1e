import { expect } from 'vitest';
import { BUG } from '../support/fixtures/errors.ts';
import { goTo, heading, queued, SIZES, soon, test } from './browser.ts';

const hashOf = (page) => new URL(page.url()).hash;

test('a mistyped address opens no hold, and has no buttons', async ({ scene }) => {
  const runId = await scene.held('first', BUG);
  const page = await scene.open();
  const typos = {
    [`#/runs/prod/${runId}x`]: 'There is no page at this address',
    '#/runs/prod/7': 'no record of run 7',
    [`#/run/prod/${runId}`]: 'There is no page at this address',
    [`#/runs/prd/${runId}`]: 'not opened on workspace prd',
    '#/holds?workspace=prd&cause=bad-sql': 'There is no page at this address',
  };
  for (const [hash, message] of Object.entries(typos)) {
    await goTo(page, hash);
    await page.getByRole('alert').getByText(message).waitFor();
    expect([hashOf(page), await page.locator('main button').count()]).toEqual([hash, 0]);
  }
});

test("in the filter, Enter opens the match, Escape leaves, and a run's URL finds it", async ({ scene }) => {
  const ended = await scene.held('ended', BUG);
  await scene.operations.reject(scene.ref(ended), {});
  const first = await scene.held('first', BUG);
  await scene.held('second', BUG);
  const { runUrl } = await scene.operations.show(scene.ref(ended));
  const page = await scene.open();
  const filter = page.getByLabel('Filter holds');

  await page.keyboard.press('/');
  await page.keyboard.type('seco');
  await page.keyboard.press('Enter');
  await soon(() => heading(page)).toContain('second');
  await page.keyboard.press('/');
  await page.keyboard.press('Escape');
  await soon(() => queued(page)).toEqual(['first', 'second']);
  await page.keyboard.press('k');
  await soon(() => heading(page)).toContain('first');

  const own = page.url();
  const pasted = [
    [runUrl, ended],
    [own, first],
    [`<https://dbc-1.cloud.databricks.com/jobs/5/runs/${ended}?o=1|the run>`, ended],
  ];
  for (const [text, runId] of pasted) {
    await filter.fill(text);
    await filter.press('Enter');
    await soon(() => hashOf(page)).toBe(`#/runs/prod/${runId}`);
  }
  await filter.fill('https://dbc-1.cloud.databricks.com/jobs/5/runs/7');
  await page.getByText('no record of run 7').waitFor();
});

test('an old address signs no tab out, and lets no stranger in', async ({ scene, browser }) => {
  await scene.held('first', BUG);
  const page = await scene.open();
  const old = scene.url.replace(/token=.*/, `token=${'A'.repeat(43)}`);
  const other = await page.context().newPage();
  await other.goto(old);
  expect(await heading(other)).toContain('first');
  await page.reload();
  expect(await heading(page)).toContain('first');

  const stranger = await browser.newPage();
  await stranger.goto(old);
  expect(await stranger.getByRole('alert').innerText()).toContain('Open the address');
  expect(await stranger.locator('body').innerText()).not.toContain('first');
  await stranger.close();
});

test('on a phone the queue is a page of its own, and Back returns to it', async ({ scene }) => {
  await scene.held('first', BUG);
  await scene.held('second', BUG);
  const page = await scene.open();
  await page.setViewportSize(SIZES.phone);
  await page.getByRole('link', { name: 'Holds' }).click();
  await page.getByRole('link', { name: 'second' }).click();
  await soon(() => heading(page)).toContain('second');
  expect(await page.locator('.queue').isVisible()).toBe(false);
  await page.goBack();
  await page.getByRole('link', { name: 'first' }).waitFor();
});
