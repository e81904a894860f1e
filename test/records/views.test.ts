import { expect, onTestFinished, test } from 'vitest';
import { startWorld } from '../../cli/demo/world.ts';
import { CONFLICT } from '../support/fixtures/errors.ts';
import { APPENDS_THEN_FAILS, etl } from '../support/fixtures/jobs.ts';
import { IDEMPOTENT, policyOf, WRITES_ORDERS } from '../support/fixtures/policies.ts';
import { ORDERS } from '../support/fixtures/tables.ts';

async function failedRun(behaviours, { tasks = IDEMPOTENT, ...settings } = {}) {
  const world = await startWorld({ policy: policyOf({ tasks }), sweepMinutes: 0 });
  onTestFinished(() => world.close());
  world.simulator.addTable(ORDERS);
  const runId = world.simulator.start(world.addJob(etl(settings), behaviours));
  async function lastView() {
    await world.settled(runId);
    return (await world.operations.show(world.ref(runId))).views.at(-1);
  }
  return { world, run: world.ref(runId), lastView };
}

test("an error is kept with all its lines, and a run's parameters too, but no secret and no source", async () => {
  const lines = [
    'AnalysisException: [DELTA_FAILED_TO_MERGE_FIELDS] for password=hunter2hunter2',
    'Table schema:',
    '|-- id: long',
  ];
  const error = [...lines, '== SQL ==', 'INSERT INTO private_table'].join('\n');
  const trace = 'File "/job.py", line 3, in main\n    private_call()\nCaused by: IOException: the disk is full';
  const parameters = [
    { name: 'day', default: '2026-11-03' },
    { name: 'api_token', default: 'abcdefgh12345678' },
  ];
  const view = await (await failedRun({ load: { error, trace } }, { parameters })).lastView();
  const [{ detail }] = view.tasks.find(({ key }) => key === 'load').causes;
  expect(detail).toContain('password=***\nTable schema:\n|-- id: long');
  expect(detail).toContain('the disk is full');
  expect(JSON.stringify(view)).not.toMatch(/hunter2|private_|abcdefgh/);
  expect(view.parameters).toEqual({ day: '2026-11-03', api_token: '***' });
});

test('a task that was only blocked has made no attempt', async () => {
  const { tasks } = await (await failedRun({ load: [CONFLICT, CONFLICT, {}] })).lastView();
  expect(Object.fromEntries(tasks.map((task) => [task.key, task.attemptCount]))).toEqual({
    extract: 1,
    load: 3,
    report: 1,
  });
});

test("the view of a success has the rollback's commit and the repair's", async () => {
  const { world, run, lastView } = await failedRun(APPENDS_THEN_FAILS, { tasks: { ...IDEMPOTENT, ...WRITES_ORDERS } });
  await lastView();
  await world.operations.approve(run, { rollback: true });
  const { commits, tasks } = await lastView();
  const [first, repair] = tasks.find(({ key }) => key === 'load').attempts;
  expect(commits).toMatchObject([
    { standing: 'undone', attemptId: first.id },
    { operation: 'RESTORE' },
    { standing: 'own', attemptId: repair.id },
  ]);
});
