import { expect } from 'vitest';
import { chain, graph, notebook } from '../../simulator/index.ts';
import { BUG, FLAKY } from '../support/fixtures/errors.ts';
import { APPENDS_THEN_FAILS } from '../support/fixtures/jobs.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { ask, outcome, picture, region, soon, test, textOf } from './browser.ts';

test('the tasks and parameters that a person chooses are those that are sent', async ({ scene }) => {
  const runId = await scene.held('idempotent', [BUG, BUG, {}]);
  const sent = () =>
    scene.simulator.records.repairs.map(({ body }) => [body.rerun_tasks.toSorted(), body.job_parameters]);
  const page = await scene.open();
  const { dialog, confirm } = await ask(page, 'Repair anyway');
  await dialog.getByText('Choose the tasks').click();
  await dialog.getByRole('button', { name: 'Clear' }).click();
  await dialog.getByText('No task is chosen').waitFor();
  expect(await dialog.getByRole('button', { name: 'Repair anyway' }).isDisabled()).toBe(true);
  await dialog.getByRole('checkbox', { name: 'extract' }).check();
  await dialog.getByRole('button', { name: 'Add 2 dependents' }).click();
  await region(dialog, 'Tasks to rerun').getByText('3 tasks to rerun').waitFor();
  await dialog.getByText('Override parameters').click();
  await dialog.getByLabel('day is "2026-11-03"').fill('2026-11-04');
  await picture(page, 'choices');
  await confirm();
  await page.getByText('1 repair').first().waitFor();
  await outcome(page, 'held');
  expect(sent()).toEqual([[['extract', 'load', 'report'], { day: '2026-11-04' }]]);

  await ask(page, 'Repair anyway');
  await dialog.getByText('Override parameters').click();
  await dialog.getByLabel("Go back to the run's own value").check();
  await confirm();
  await dialog.waitFor({ state: 'detached' });
  expect((await scene.settled(runId)).kind).toBe('succeeded');
  expect(sent()[1]).toEqual([['load', 'report'], { day: '2026-11-03' }]);
});

test('a remedy is shown before it is chosen, and the job is put back', async ({ scene }) => {
  const { simulator } = scene;
  const runId = await scene.held('idempotent', { needsGb: { driver: 24 } });
  const [jobId] = simulator.jobIds();
  const owners = simulator.job(jobId);
  const page = await scene.open();
  const { dialog, confirm } = await ask(page, 'Edit the job and repair');
  expect(await dialog.innerText()).toContain('r6i.xlarge');
  await confirm();
  await outcome(page, 'succeeded');
  expect(simulator.records.run(runId).attempts.at(-1).cluster.driver_node_type_id).toBe('r6i.xlarge');
  expect(simulator.job(jobId)).toEqual(owners);
});

test('the deciding line is shown, and an approval of it can be remembered, listed and revoked', async ({ scene }) => {
  const line = 'requests.post("https://billing.example.com/invoices", json={})';
  scene.simulator.addCode({ '/Workspace/jobs/send': notebook('import requests', `total = 1\n${line}`) });
  await scene.heldJob(chain(['price', 'send'], { name: 'invoices' }), { send: [FLAKY, {}] });
  const approvals = async () => (await scene.operations.remembered('prod')).approvals;
  const page = await scene.open();
  const quoted = region(page, 'Why it is held').getByRole('figure');
  expect(await quoted.innerText()).toBe(`/Workspace/jobs/send, cell 2, line 2\n${line}`);
  expect((await textOf(page, 'Why it is held')).split(line)).toHaveLength(2);

  const { dialog, confirm } = await ask(page, 'Repair anyway');
  await dialog.getByLabel('Remember').check();
  await dialog.getByLabel('Why, for the record').fill('The receiver drops repeats');
  await confirm();
  await page.getByRole('link', { name: 'Remembered' }).click();
  const listed = await textOf(page, 'Approvals');
  expect(listed).toContain(line);
  expect(listed).toMatch(/send of invoices[^]*by operator.*The receiver drops repeats/);
  expect(await approvals()).toHaveLength(1);
  await picture(page, 'remembered');

  await ask(page, 'Revoke');
  await confirm();
  await soon(() => page.locator('main').innerText()).toContain('No approval is remembered');
  expect(await approvals()).toEqual([]);
});

test("a rollback's dialog also lists the tasks that ran on the undone rows", async ({ scene }) => {
  scene.simulator.addTable(ORDERS);
  const job = graph({ load: [], summarise: { after: ['load'], run_if: 'ALL_DONE' } }, { name: 'appends' });
  await scene.heldJob(job, APPENDS_THEN_FAILS);
  const page = await scene.open();
  await region(page, '1 task to rerun').waitFor();
  const { dialog, confirm } = await ask(page, 'Roll back and repair');
  const listed = await region(dialog, 'Tasks to rerun').getByRole('listitem').allInnerTexts();
  expect(listed).toEqual(['load', 'summarise']);
  await confirm();
  await region(page, '2 tasks sent for repair').or(page.locator('h1').getByText('succeeded')).first().waitFor();
  expect(scene.simulator.records.repairs[0].body.rerun_tasks).toEqual(listed);
});

test.for([
  [true, /The rollback that was approved earlier is made first[^]*A rollback undoes/, 0],
  [false, /Nothing is rolled back, so the repair writes those rows again/, 1],
])(
  'held again after an approval with rollback %s, the dialog says what stands',
  async ([rollback, says, warnings], { scene }) => {
    const { simulator, operations, ref } = scene;
    simulator.addTable(ORDERS);
    const runId = await scene.heldJob(graph({ load: [], report: ['load'] }, { name: 'appends' }), APPENDS_THEN_FAILS);
    simulator.editJob(
      simulator.jobIds()[0],
      ({ job_clusters: [cluster] }) => void (cluster.new_cluster.num_workers = 9),
    );
    await operations.approve(ref(runId), { rollback });
    expect((await scene.settled(runId)).reasons[0].code).toBe('job-changed');
    const { dialog } = await ask(await scene.open(), 'Repair anyway');
    expect(await dialog.innerText()).toMatch(says);
    expect(await dialog.locator('.notice.bad').count()).toBe(warnings);
  },
);
