import { expect } from 'vitest';
import { BUG } from '../support/fixtures/errors.ts';
import { APPEND } from '../support/fixtures/tables.ts';
import { ask, goTo, heading, picture, queued, region, SIZES, sliced, soon, test, textOf } from './browser.ts';

const DENIED = { error: '[INSUFFICIENT_PERMISSIONS] User does not have SELECT on Table orders.' };

test('holds of one cause are one entry, and are answered after a preview, each as it was seen', async ({ scene }) => {
  const runIds = [];
  for (let n = 0; n < 4; n += 1) runIds.push(await scene.held('idempotent', [DENIED, {}]));
  const wrote = await scene.held('appends', { ...DENIED, writes: [APPEND] });
  await scene.held('other', BUG);
  const page = await scene.open();
  expect(await heading(page)).toBe('5 holds: permission');
  expect(await textOf(page, 'Held for this cause')).toMatch(/appends.*also partial-write/);

  const { dialog, confirm } = await ask(page, 'Repair 4 runs');
  expect(await textOf(dialog, 'Staying held')).toContain(wrote);
  expect(await region(dialog, 'To repair').getByText('Reruns load and report').count()).toBe(4);
  await picture(page, 'preview');
  const [overtaken, ...others] = runIds;
  await scene.operations.reject(scene.ref(overtaken), {});
  expect(scene.simulator.records.repairs).toEqual([]);
  await confirm();

  expect(await textOf(page, 'Your answer')).toMatch(/1 not answered and 3 approved[^]*operator rejected it/);
  await soon(() => queued(page)).toEqual(['appends', 'other']);
  await picture(page, 'answered');
  for (const runId of others) await scene.settled(runId);
  expect(scene.simulator.records.repairs.map(({ runId }) => runId)).toEqual(expect.arrayContaining(others));
  expect(scene.simulator.records.repairs).toHaveLength(3);
});

test('a group can be rejected, and its holds found one by one', async ({ scene }) => {
  for (const name of ['north', 'south', 'west']) await scene.held('idempotent', { error: `${DENIED.error} ${name}` });
  const page = await scene.open();
  await page.getByLabel('Filter holds').fill('south');
  await soon(() => queued(page)).toEqual(['idempotent']);
  await page.keyboard.press('Escape');

  await (await ask(page, 'Reject')).confirm();
  expect(await textOf(page, 'Your answer')).toContain('3 rejected');
  await soon(() => queued(page)).toEqual([]);
  expect(scene.simulator.records.repairs).toEqual([]);
});

test('the preview shows each error that the cause stands for, and all that is waived', async ({ scene }) => {
  for (const error of [`${DENIED.error} Nor on salaries.`, DENIED.error, DENIED.error])
    await scene.held('idempotent', { error });
  const page = await scene.open();
  await page.setViewportSize(SIZES.phone);
  await goTo(page, await page.locator('.queue a').first().getAttribute('href'));
  const { dialog } = await ask(page, 'Repair 3 runs');
  expect(await dialog.innerText()).toMatch(/maxRepairsPerDay[^]*2 runs: .*orders\.\n+1 run: .*salaries/);
  expect(await sliced(page)).toEqual([]);
  await picture(page, 'preview-phone');
});
