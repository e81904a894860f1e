import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { workspaceName } from '../../../cli/workspace/address.ts';
import { rig, wallMs, type Trial } from './inputs.ts';
import { holdRuns } from './ledgers.ts';
import { onWorkstation, type Workstation } from './workstation.ts';

/** Runs the built command, and gives `time` the address that it prints. */
async function onConsole(workstation: Workstation, time: (url: URL) => Promise<number>): Promise<number> {
  const command = workstation.start(['console']);
  const ended = once(command, 'close');
  try {
    for await (const line of createInterface(command.stdout))
      if (line.includes('#token=')) return await time(new URL(line.trim()));
    throw new Error(`The console did not start: ${command.stderr.read()}`);
  } finally {
    command.kill('SIGINT');
    await ended;
  }
}

const askMs = (url: URL, route: string, request: object, says: string) =>
  wallMs(async () => {
    const headers = { authorization: `Bearer ${url.hash.replace('#token=', '')}` };
    const reply = await fetch(new URL(`/api/${route}`, url), {
      method: 'POST',
      headers,
      body: JSON.stringify(request),
    });
    const text = await reply.text();
    if (!reply.ok || !text.includes(says)) throw new Error(`The console answered ${route} with ${text.slice(0, 500)}`);
  });

/** From opening the address in a browser that is running, until all these are on the screen. */
async function openMs(url: URL, ...selectors: string[]): Promise<number> {
  const browser = await (await rig('chromium')).launchChromium();
  try {
    const page = await browser.newPage();
    return await wallMs(async () => {
      await page.goto(url.href, { waitUntil: 'commit' });
      for (const selector of selectors) await page.locator(selector).first().waitFor();
    });
  } finally {
    await browser.close();
  }
}

const ANSWER_BUTTON = 'button:enabled:has-text("Reject")';
const SIZES: Trial['sizes'] = [10, 1000];

export const CONSOLE: Trial[] = [
  onWorkstation('Console API, the queue', 'holds', SIZES, async (workstation, holds) => {
    await holdRuns(workstation, holds);
    return onConsole(workstation, (url) => askMs(url, 'overview', {}, `"holdCount":${holds},`));
  }),
  onWorkstation('Console API, a run', 'tasks', SIZES, async (workstation, tasks) => {
    const runId = await holdRuns(workstation, 1, tasks);
    const run = { workspace: workspaceName({ host: workstation.workspace.url }), runId };
    return onConsole(workstation, (url) => askMs(url, 'show', run, `"t${tasks - 1}"`));
  }),
  onWorkstation('Console page, until usable', 'holds', SIZES, async (workstation, holds) => {
    await holdRuns(workstation, holds);
    return onConsole(workstation, (url) => openMs(url, '.queue li', ANSWER_BUTTON));
  }),
  onWorkstation('Console page, until usable', 'tasks', SIZES, async (workstation, tasks) => {
    await holdRuns(workstation, 1, tasks);
    return onConsole(workstation, (url) => openMs(url, '.graph .task', ANSWER_BUTTON));
  }),
];
