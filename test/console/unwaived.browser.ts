import { expect, vi } from 'vitest';
import { HOUR } from '../../shared/util/clock.ts';
import { chain, graph, notebook } from '../../simulator/index.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { APPEND, ORDERS } from '../support/fixtures/tables.ts';
import { READ, REPLACES } from '../support/nightly-code.ts';
import { ask, picture, SIZES, sliced, soon, test, textOf } from './browser.ts';

const MANAGED = { tags: { tuckpoint: 'auto' } };
const withLoad = (simulator, code) =>
  simulator.ago(6 * HOUR, () => {
    simulator.addTable(ORDERS, []);
    simulator.addCode({ '/Workspace/jobs/load': notebook(READ, code), '/Workspace/jobs/report': notebook('print(1)') });
  });

test("the audit's withdrawal is listed on a phone, and can be set aside", async ({ scene }) => {
  const { simulator, operations } = scene;
  withLoad(simulator, REPLACES);
  const job = chain(['load', 'report'], MANAGED);
  simulator.ago(5 * HOUR, () => simulator.start(simulator.addJob(job, { load: { writes: [APPEND] } })));
  const withdrawals = async () => (await operations.remembered('prod')).withdrawals;
  await operations.audit('prod', { begin: true });
  await vi.waitUntil(async () => !(await operations.audit('prod', {})).pending, { timeout: 20_000, interval: 100 });

  const page = await scene.open();
  await page.setViewportSize(SIZES.phone);
  await page.getByRole('link', { name: 'Remembered' }).click();
  expect(await textOf(page, 'Withdrawn by the audit')).toContain(`load appended to ${ORDERS}`);
  const { confirm } = await ask(page, 'Revoke');
  await picture(page, 'withdrawal');
  expect(await sliced(page)).toEqual([]);
  await confirm();
  await soon(() => page.locator('main').innerText()).not.toContain('Withdrawn by the audit');
  expect(await withdrawals()).toEqual([]);
});

test("a child's finished work is not said to be waived, and choosing its task sends nothing", async ({ scene }) => {
  const { simulator } = scene;
  withLoad(simulator, `df.write.mode("append").saveAsTable("${ORDERS}")`);
  const child = chain(['load', 'report'], { name: 'child', tags: { tuckpoint: 'observe' } });
  const job_id = simulator.ago(2 * HOUR, () => simulator.addJob(child, { load: { writes: [APPEND] }, report: FLAKY }));
  const runId = await scene.heldJob(graph({ first: [], call: { run_job_task: { job_id } } }, MANAGED));
  const page = await scene.open();
  const { dialog, confirm } = await ask(page, 'Rerun chosen tasks');
  await picture(page, 'child-finished');
  expect(await dialog.innerText()).toContain('No approval does that');
  expect(await dialog.innerText()).not.toContain('The reasons below are waived');
  await dialog.getByRole('checkbox', { name: 'call' }).check();
  await confirm();
  await dialog.waitFor({ state: 'detached' });
  expect((await scene.settled(runId)).reasons[0].code).toBe('child-finished');
  expect([simulator.records.repairs, simulator.records.rows(ORDERS).length]).toEqual([[], APPEND.rows.length]);
});
