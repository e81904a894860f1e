import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from 'vitest';
import { heading, outcome, picture, queued, region, SIZES, sliced, soon, test, textOf } from './browser.ts';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return String(port);
}

async function tabTo(page, name) {
  const isThere = (wanted) => document.activeElement.matches('button') && document.activeElement.textContent === wanted;
  for (let presses = 0; presses < 40; presses += 1) {
    await page.keyboard.press('Tab');
    if (await page.evaluate(isThere, name)) return;
  }
  throw new Error(`Tab never reached "${name}".`);
}

test('the demo fits every size, and plays a rollback and a repair by keyboard alone', async ({ openConsole }) => {
  const port = await freePort();
  const { page, command } = await openConsole(['demo', '--console', '--port', port, '--no-open']);
  expect(new URL(page.url()).port).toBe(port);
  expect(await textOf(page, 'Why it is held')).toContain('by returning the table to version');
  expect(page.url()).not.toContain('token');
  const entries = await queued(page);
  expect(entries).toEqual([
    'orders-load',
    'churn-features',
    'warehouse-models',
    'nightly-sales',
    '6 holds: permission',
    'partner-invoices',
  ]);
  await picture(page, 'console');

  const shows = {
    'churn-features': /num_workers\s+The run used\s+2\s+A repair would use\s+8/,
    '6 holds: permission': /Repair 5 runs[^]*also job-changed/,
    'partner-invoices': /cell 2, line 4\nrequests.post/,
  };
  for (const name of entries) {
    await page.setViewportSize(SIZES.desk);
    await page.locator('.queue a', { hasText: name }).click();
    await soon(() => heading(page)).toContain(name);
    expect(await page.locator('main').innerText()).toMatch(shows[name] ?? /Why it is held/);
    for (const size of Object.values(SIZES)) {
      await page.setViewportSize(size);
      await soon(() => sliced(page)).toEqual([]);
    }
  }

  await page.setViewportSize(SIZES.desk);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await picture(page, 'dark');

  await page.keyboard.press('/');
  await page.keyboard.type('orders-load');
  await page.keyboard.press('Enter');
  await page.getByText('Roll back and repair…').waitFor();
  await tabTo(page, 'Roll back and repair…');
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').waitFor();
  await tabTo(page, 'Cancel');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.type('just a partial load');
  await tabTo(page, 'Roll back and repair');
  await page.keyboard.press('Enter');
  await region(page, 'Progress').getByText('Databricks accepted a repair').waitFor();
  await picture(page, 'progress');
  await outcome(page, 'succeeded');
  expect(await textOf(page, 'History')).toMatch(/just a partial load[^]*Rolled back prod.sales.orders/);

  await page.getByRole('link', { name: 'Trends' }).click();
  expect(await textOf(page, 'By job')).toMatch(/nightly-sales[^]*orders-load/);
  expect(await textOf(page, 'By cause')).toContain('write-conflict');
  command.child.kill('SIGINT');
  expect((await command.ended).status).toBe(0);
});

test('--port is refused without --console', async ({ cli }) => {
  const { status, stderr } = await cli.run(['demo', '--port', '8642']);
  expect([status, stderr]).toEqual([2, expect.stringContaining('for use with --console')]);
});
