import { describe, expect } from 'vitest';
import { openSetup } from '../../cli/setup/open-setup.ts';
import { drill, nameDrill } from '../../shared/setup/drill/drill.ts';
import { Recording } from '../../shared/setup/drill/recording.ts';
import { test } from '../support/setup.ts';

const SWITCHES = [
  'refusesStaleRepairId',
  'stateChangesBeforeHistory',
  'attemptNumberRestartsOnRepair',
  'tasksNewestFirst',
  'repairMovesStartTime',
  'unstartedAttemptsHaveZeroStart',
  'defaultedParametersHaveValue',
  'repairInheritsParameters',
  'runKeepsRepairParameters',
  'referencesStayUnexpanded',
  'refusesSingleTaskRepair',
  'serverlessHasResolvedValues',
  'runShowsEnvironments',
  'exportsFailedRuns',
];

/** The probes, with a person in tuckpoint's place. built.test.ts has the real repair. */
async function runDrill({ simulator, context }, recording?, user = 'me') {
  Object.assign(simulator.timing, { setupMs: 50, taskMs: 200, repairLagMs: 400 });
  simulator.behave({
    '*': ({ parameters: { repair_count, fails_at, seen } }) =>
      repair_count === fails_at ? { error: `RuntimeError: It was given: ${seen}` } : { exitsWith: seen },
  });
  async function repair(runId) {
    simulator.repair(runId);
    simulator.skip();
    return { kind: 'succeeded', reasons: [] };
  }
  const result = await drill(await openSetup(context(), recording?.around), nameDrill(user), {
    repair,
    say() {},
    signal: new AbortController().signal,
  });
  return { ...result, remains: [...simulator.jobIds(), ...simulator.records.notebooks.keys()] };
}

describe('drill', () => {
  // Each switch takes both values, and any two differ in some pattern, so no answer can stand in for another.
  test.for([0, 1, 2, 3])('reports how the workspace behaves, in pattern %i', async (bit, { setup }) => {
    const switches = Object.fromEntries(SWITCHES.map((name, index) => [name, Boolean(((index + 1) >> bit) & 1)]));
    Object.assign(setup.simulator.switches, switches, { refusalsAre409: true });
    const result = await runDrill(setup);
    expect(result).toMatchObject({ answers: { ...switches, repairLagSeconds: 0.4 }, leftovers: [], remains: [] });
    expect(result.answers.refusalStatus).toBe(switches.refusesStaleRepairId ? 409 : undefined);
    expect(result.answers.exportMarksSkippedCells).toBe(switches.exportsFailedRuns || undefined);
    expect(result.answers.timeValuesAgree).toBe(true);
    expect(result.answers.takesUndeclaredParameter).toBe(true);
  });

  test('notices that a job parameter which the job does not declare is refused', async ({ setup }) => {
    setup.simulator.faults.add(({ body }) => (body?.includes('"seen":"undeclared"') ? { status: 400 } : undefined));
    expect((await runDrill(setup)).answers.takesUndeclaredParameter).toBe(false);
  });

  test('notices a time that Databricks writes otherwise, and takes no 403 for an answer', async ({ setup }) => {
    const body = JSON.stringify({ error: 'RuntimeError: It was given: 2026-11-03Z' });
    setup.simulator.faults.add({ on: 'jobs/runs/get-output', status: 200, body, times: Infinity });
    setup.simulator.faults.add({ on: 'jobs/runs/export', status: 403, times: Infinity });
    const { answers } = await runDrill(setup);
    expect(answers.timeValuesAgree).toBe(false);
    expect(answers.exportsFailedRuns).toBeUndefined();
  });

  test('records replies that keep their shape, and name no token, host, person, path or id', async ({ setup }) => {
    const { simulator } = setup;
    const secrets = ['Ottoline', 'ada@corp.example', '/Users/ada/x', simulator.url, simulator.id, simulator.token];
    const leak = {
      error_code: 'INVALID_STATE',
      message: `Not by ${secrets.join(', ')}.`,
      owner: 'Grace',
      org_id: Number(simulator.id),
      custom_tags: { lovelace: 'x' },
    };
    simulator.faults.add({ on: 'jobs/runs/get-output', status: 400, body: JSON.stringify(leak) });
    const recording = new Recording();
    recording.hide('ottoline');
    const { runId } = await runDrill(setup, recording, 'ottoline');

    const exchanges = recording.redacted();
    const text = JSON.stringify(exchanges).toLowerCase();
    for (const secret of [...secrets, 'Grace', 'lovelace', '@', '127.0.0.1', '/Users', runId])
      expect(text).not.toContain(secret.toLowerCase());
    const repliesOf = (name) => exchanges.filter(({ endpoint }) => endpoint === name).map(({ reply }) => reply);
    expect(repliesOf('jobs/runs/get')).toContainEqual(
      expect.objectContaining({
        run_id: repliesOf('jobs/run-now')[0].run_id,
        state: expect.objectContaining({ result_state: 'FAILED' }),
        job_parameters: expect.arrayContaining([{ name: '<text>', default: '{{job.start_time.iso_date}}' }]),
      }),
    );
    expect(repliesOf('jobs/runs/get-output')[0].message).toBe(`Not by${' <text>'.repeat(secrets.length)}`);
    expect(repliesOf('jobs/runs/repair').at(-1).message).toMatch(/^(\w+ ){3}/);
    expect(repliesOf('jobs/runs/export')[0].views[0].content.commands[1].errorSummary).toBe('Command skipped');
  });

  test('does not put down to a stale id a refusal that has another cause', async ({ setup }) => {
    let repairs = 0;
    setup.simulator.faults.add(({ endpoint }) =>
      endpoint === 'jobs/runs/repair' && ++repairs > 1 ? { status: 400 } : undefined,
    );
    expect((await runDrill(setup)).answers).not.toHaveProperty('refusesStaleRepairId');
  });

  test.for([
    { on: 'workspace/import', connection: 'drop', when: 'after' },
    { on: 'jobs/create', connection: 'drop', when: 'after' },
    { on: 'jobs/create', status: 400 },
    { on: 'jobs/run-now', status: 403 },
    { on: 'jobs/runs/get', status: 403, times: Infinity },
  ])('removes what it made after %j', async (fault, { setup }) => {
    setup.simulator.faults.add(fault);
    expect(await runDrill(setup)).toMatchObject({ error: expect.any(Error), leftovers: [], remains: [] });
  });

  test('hands over no run that did not fail, and observes nothing in it', async ({ setup }) => {
    setup.simulator.behave({ fails_once: {} });
    const { error, outcome, answers, remains } = await runDrill(setup);
    expect(error.message).toEqual(expect.stringContaining('did not fail'));
    expect(outcome).toBeUndefined();
    expect(answers).toEqual({});
    expect(remains).toEqual([]);
  });

  test('names what it could not remove', async ({ setup }) => {
    setup.simulator.faults.add({ on: 'jobs/delete', status: 403 });
    const { leftovers, remains } = await runDrill(setup);
    expect(leftovers).toEqual([expect.stringContaining(`job ${remains[0]}`)]);
    expect(remains).toHaveLength(1);
  });
});
