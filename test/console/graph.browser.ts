import { expect } from 'vitest';
import { graph } from '../../simulator/index.ts';
import { BUG } from '../support/fixtures/errors.ts';
import { picture, region, SIZES, sliced, soon, test } from './browser.ts';
import { SHAPES } from './shapes.ts';

const selected = (page) => page.locator('.graph [aria-pressed=true] .name').innerText();

/** The task that has the focus after each key. */
async function walk(page, key, presses) {
  const visited = [];
  for (let pressed = 0; pressed < presses; pressed += 1) {
    await page.keyboard.press(`Arrow${key}`);
    visited.push(await page.locator('.task[aria-pressed=true]:focus .name').innerText());
  }
  return visited;
}

test.for(Object.keys(SHAPES))(
  'a %s of 1,000 tasks opens on its failure, and each arrow key undoes its opposite',
  async (name, { scene }) => {
    await scene.heldJob(graph(SHAPES[name], { name }), { t500: BUG, '*': { durationMs: 1000 } });
    const page = await scene.open();
    expect(await selected(page)).toBe('t500');
    expect(await page.locator('.map i').count()).toBe(1000);
    await page.locator('.task[aria-pressed=true]').focus();
    await picture(page, name);

    expect(await walk(page, 'Down', 4)).toEqual(['t501', 't502', 't503', 't504']);
    expect(await walk(page, 'Up', 3)).toEqual(['t503', 't502', 't501']);
    const [dependent] = await walk(page, 'Right', 1);
    expect(SHAPES[name][dependent]).toContain('t501');
    expect(await walk(page, 'Left', 1)).toEqual(['t501']);
  },
);

test('a fan of 40 shows all 40 at every size, and a search selects only what was asked for', async ({ scene }) => {
  const keys = Array.from({ length: 40 }, (_, n) => `region_${n + 1}`);
  await scene.heldJob(graph({ load: [], ...Object.fromEntries(keys.map((key) => [key, ['load']])) }), { load: BUG });
  const page = await scene.open();
  await region(page, 'Needed by').scrollIntoViewIfNeeded();
  await picture(page, 'fan-of-40');
  for (const size of Object.values(SIZES)) {
    await page.setViewportSize(size);
    expect(await region(page, 'Needed by').locator('.name').allInnerTexts()).toEqual(keys);
    await soon(() => sliced(page)).toEqual([]);
  }

  const search = page.getByLabel('Find a task');
  await search.pressSequentially('region_44');
  await search.press('Enter');
  await page.getByText('The run has no task with “region_44”').waitFor();
  expect(await selected(page)).toBe('load');
  await search.press('Backspace');
  await search.press('Enter');
  await soon(() => selected(page)).toBe('region_4');
});
