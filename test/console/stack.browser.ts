import { expect, onTestFinished } from 'vitest';
import { BUG } from '../support/fixtures/errors.ts';
import { APPENDS_THEN_FAILS } from '../support/fixtures/jobs.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { CALLER, COLLEAGUE, startStack } from '../support/stack-stand-in.ts';
import { answer, ask, outcome, picture, test, textOf } from './browser.ts';

const CONSOLE = ['console', '--stack', 'Prod'];

test('of two people who answer through a stack, the second is told who was first', async ({ scene, openConsole }) => {
  const { stack, simulator } = scene;
  await scene.held('appends', APPENDS_THEN_FAILS.load);
  await scene.held('other', BUG);
  const [{ page: mine }, { page: theirs }] = await Promise.all(
    [stack.env, stack.colleagueEnv].map((env) => openConsole(CONSOLE, env)),
  );

  const late = await ask(theirs, 'Repair anyway');
  await answer(mine, 'Roll back and repair');
  await mine.locator('dialog').waitFor({ state: 'detached' });
  await late.confirm();
  expect(await late.dialog.getByRole('alert').innerText()).toContain(`${CALLER} approved it`);
  await picture(theirs, 'refused');
  await late.dialog.getByRole('button', { name: 'Close' }).click();
  await outcome(theirs, 'succeeded');
  expect(await textOf(theirs, 'History')).toContain(`${CALLER} approved a rollback`);
  expect([simulator.records.repairs.length, simulator.records.rows(ORDERS).length]).toEqual([1, 3]);

  for (const page of [mine, theirs]) await page.getByRole('link', { name: /^other/ }).click();
  await Promise.all([mine, theirs].map((page) => page.getByRole('heading', { name: 'other' }).waitFor()));
  const second = await ask(mine, 'Repair anyway');
  await answer(theirs, 'Reject');
  await outcome(theirs, 'rejected');
  await second.confirm();
  const refusal = await second.dialog.getByRole('alert').innerText();
  expect(refusal).toContain(`${COLLEAGUE} rejected it`);
  expect(refusal).toContain('--stack Prod');
  expect(simulator.records.repairs).toHaveLength(1);
});

test('an identity that may only read sees the hold, and is told which grant it lacks', async ({ cli, openConsole }) => {
  const grants = ['read', 'repair'];
  const stack = await startStack(cli.simulator, grants);
  onTestFinished(() => stack.close());
  await cli.run(['repair', cli.endedRun('idempotent', BUG), '--stack', 'Prod'], stack.env);
  grants.pop();
  const { page } = await openConsole(CONSOLE, stack.env);
  const { dialog, confirm } = await ask(page, 'Repair anyway');
  await confirm();
  const refusal = await dialog.getByRole('alert').innerText();
  expect(refusal).toContain('"approve" grant');
  expect(refusal).not.toContain('may have been recorded');
  expect(cli.simulator.records.repairs).toEqual([]);
});

test("without a stack, the console shows this machine's ledger", async ({ cli, openConsole }) => {
  await cli.run(['repair', cli.endedRun('local', BUG)]);
  const { page } = await openConsole(['console']);
  await answer(page, 'Reject');
  await outcome(page, 'rejected');
});
