import { expect, vi } from 'vitest';
import { HOUR } from '../../shared/util/clock.ts';
import { chain, graph, notebook } from '../../simulator/index.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { APPEND, ORDERS } from '../support/fixtures/tables.ts';
import { READ, REPLACES } from '../support/nightly-code.ts';
import { ask, goTo, outcome, picture, region, SIZES, sliced, soon, test, textOf } from './browser.ts';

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

/** The job of `call` has appended, and then failed. */
function withChild({ simulator, heldJob }, childMode, tasks, behaviours) {
  withLoad(simulator, `df.write.mode("append").saveAsTable("${ORDERS}")`);
  simulator.ago(6 * HOUR, () => simulator.addCode({ '/Workspace/jobs/other': notebook('print(1)') }));
  const child = chain(['load', 'report'], { name: 'child', tags: { tuckpoint: childMode } });
  const job_id = simulator.ago(2 * HOUR, () => simulator.addJob(child, { load: { writes: [APPEND] }, report: FLAKY }));
  return heldJob(graph({ call: { run_job_task: { job_id } }, after: ['call'], ...tasks }, MANAGED), behaviours);
}

test("a child's finished work is never offered for a rerun, and the other tasks are", async ({ scene }) => {
  const { records } = scene.simulator;
  await withChild(scene, 'observe', { other: [] }, { other: [FLAKY, {}] });
  const page = await scene.open();
  await region(page, '1 task to rerun').waitFor();
  const { dialog, confirm } = await ask(page, 'Repair the other tasks');
  await picture(page, 'child-finished');
  expect(await dialog.innerText()).toContain('No approval does that');
  expect(await dialog.locator('.notice').allInnerTexts()).toEqual([]);
  for (const name of ['call', 'after']) expect(await dialog.getByRole('checkbox', { name }).isDisabled()).toBe(true);
  await confirm();
  await soon(() => records.repairs.map(({ body }) => body.rerun_tasks)).toEqual([['other']]);
  expect(records.rows(ORDERS)).toHaveLength(APPEND.rows.length);
  await page.getByText('approved a repair with {"tasks":["other"]}.').waitFor();
});

test('no rerun is promised while the run waits for its work to stop, before that is known', async ({ scene }) => {
  const { simulator, operations, ref } = scene;
  const endedJustNow = (job, behaviours) =>
    simulator.ago(60_000, () => simulator.start(simulator.addJob(job, behaviours)));
  const other = {
    existing_cluster_id: 'shared',
    job_cluster_key: undefined,
    notebook_task: { notebook_path: '/Workspace/jobs/load' },
  };
  const runId = withChild({ simulator, heldJob: endedJustNow }, 'observe', { other }, { other: FLAKY });
  await operations.repair(ref(runId));
  const page = await scene.open();
  await goTo(page, `#/runs/prod/${runId}`);
  await region(page, 'Progress').getByText('may still commit').waitFor();
  await region(page, '3 tasks being checked for a rerun').waitFor();
  expect(await page.locator('main').innerText()).not.toMatch(/to rerun|↻ rerun/);
});

test('with no other task to repair, such a hold can only be rejected', async ({ scene }) => {
  await withChild(scene, 'observe');
  const page = await scene.open();
  await outcome(page, 'held');
  expect(await page.locator('.actions button').allInnerTexts()).toEqual(['Reject…']);
  expect(await page.locator('main').innerText()).not.toMatch(/to rerun|↻/);
});

test('an approval that repairs only the child run says so, and lists no task of this one', async ({ scene }) => {
  await withChild(scene, 'auto');
  const page = await scene.open();
  const { dialog } = await ask(page, 'Repair anyway');
  expect(await dialog.innerText()).toMatch(/No task of this run is rerun[^]*leaves the blocked tasks unrun/);
  expect(await page.locator('body').innerText()).not.toMatch(/to rerun|Override parameters/);
});
