// The built page in Chromium. With SCREENSHOTS set to a folder, pictures are saved there.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, vi } from 'vitest';
import { openBrowser } from '../../cli/console/host.ts';
import { serveConsole } from '../../cli/console/server.ts';
import { createOperations } from '../../shared/api/in-process.ts';
import { launchChromium } from '../support/chromium.ts';
import { test as cliTest } from '../support/cli.ts';
import { startStack } from '../support/stack-stand-in.ts';

export const SIZES = {
  desk: { width: 1440, height: 900 },
  laptop: { width: 1024, height: 700 },
  /** The desk at 200%. */
  zoomed: { width: 720, height: 450 },
  phone: { width: 390, height: 844 },
};

/** A script error, CSP violation or outside request fails the test. */
async function openPage(browser, url, go = (page) => page.goto(url)) {
  const context = await browser.newContext({ viewport: SIZES.desk });
  context.setDefaultTimeout(20_000);
  const faults = [];
  const isOwn = (address) => [new URL(url).origin, 'file:'].some((own) => address.startsWith(own));
  context.on('weberror', (fault) => faults.push(fault.error().message));
  context.on('console', (message) => /Content.Security|Trusted/i.test(message.text()) && faults.push(message.text()));
  context.on('request', (sent) => isOwn(sent.url()) || faults.push(sent.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  await go(page);
  await page.locator('main').waitFor();
  return page;
}

export const test = cliTest.extend({
  browser: [
    // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's dependencies from this pattern.
    async ({}, use) => {
      const browser = await launchChromium();
      await use(browser);
      await browser.close();
    },
    { scope: 'worker' },
  ],

  /** Runs the built command, and opens the address that it prints as the command itself would. */
  openConsole: ({ cli, browser }, use) =>
    use(async (args, env) => {
      const command = cli.start(args, env);
      const url = await new Promise((resolve, reject) => {
        command.child.stdout.on('data', (text) => text.includes('#token=') && resolve(/http\S+/.exec(text)[0]));
        void command.ended.then(({ stderr }) => reject(new Error(stderr)));
      });
      const go = (page) => openBrowser(url, (file) => page.goto(pathToFileURL(file).href, { waitUntil: 'commit' }));
      return { page: await openPage(browser, url, go), command };
    }),

  /** A stack's stand-in, and a console on its engine in this process, which starts sooner than the command. */
  async scene({ cli: { simulator, endedRun }, browser }, use) {
    const stack = await startStack(simulator);
    const { clock } = stack.services;
    const operations = createOperations(stack.services, { by: 'operator', planTimeoutMs: 0 });
    const server = await serveConsole({ operations, workspaces: new Map([['prod', []]]), label: 'Test', clock });
    const ref = (runId) => ({ workspace: 'prod', runId });
    const settled = (runId) =>
      vi.waitUntil(async () => (await operations.runStatus(ref(runId))).outcome, { timeout: 30_000, interval: 25 });
    async function decided(runId) {
      await operations.repair(ref(runId));
      await settled(runId);
      return runId;
    }
    await use({
      simulator,
      stack,
      operations,
      ref,
      settled,
      decided,
      /** Takes what `endedRun` does. */
      held: (...given) => decided(endedRun(...given)),
      /** For a job of any shape. */
      heldJob: (settings, behaviours) =>
        decided(simulator.ago(3_600_000, () => simulator.start(simulator.addJob(settings, behaviours)))),
      url: server.url,
      open: () => openPage(browser, server.url),
    });
    server.close();
    await stack.close();
  },
});

export const picture = (page, name) =>
  process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
export const region = (page, name) => page.getByRole('region', { name });
export const textOf = (page, name) => region(page, name).innerText();
export const heading = (page) => page.locator('h1').innerText();
export const outcome = (page, kind) => page.locator('h1').getByText(kind, { exact: true }).waitFor({ timeout: 40_000 });
export const queued = (page) => page.locator('.queue li strong').allInnerTexts();
export const goTo = (page, hash) => page.evaluate((to) => void (location.hash = to), hash);
/** Well within the ten seconds after which the queue is read again anyway. */
export const soon = (read) => expect.poll(read, { timeout: 4000, interval: 25 });

/** Opens an action's dialog, and returns it with the function that confirms. */
export async function ask(page, name) {
  await page.getByRole('button', { name: `${name}…`, exact: true }).click();
  const dialog = page.getByRole('dialog');
  await dialog.waitFor();
  return { dialog, confirm: () => dialog.locator('footer button').last().click() };
}

export const answer = async (page, name) => (await ask(page, name)).confirm();

/** The text that is cut off, reaches outside the screen or its panel, or has to be scrolled to sideways. */
export const sliced = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('dialog, dialog *, main *, .top *')]
      .filter((element) => element.checkVisibility() && !element.closest('svg'))
      .filter((element) => {
        const { left, right } = element.getBoundingClientRect();
        const frame = (element.parentElement.closest('.panel, dialog') ?? document.body).getBoundingClientRect();
        const isBox = element.clientWidth > 0 && !element.matches('.track, input');
        const spills = element.matches('.task') && element.scrollHeight > element.clientHeight + 1;
        return (
          (right > left && (left < frame.left - 1 || right > frame.right + 1)) ||
          (isBox && element.scrollWidth > element.clientWidth + 1) ||
          spills
        );
      })
      .map((element) => `${element.tagName}.${element.className}: ${element.textContent.slice(0, 40)}`),
  );
