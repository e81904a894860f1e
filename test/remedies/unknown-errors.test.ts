import { describe, expect, test } from 'vitest';
import { isTold } from '../../shared/model/advice.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { graph, notebook } from '../../simulator/index.ts';
import { startManagedWorld } from '../support/managed-world.ts';
import { verdictLine } from '../support/reasons.ts';
import { BIG_DRIVER, messageOf, nodesOf, remedyWorld } from './support.ts';

const OWN_ERROR = 'StageError: step 2 gave up';

describe('a launch that fails in words that no rule knows', () => {
  const load = { drought: 'spot', starved: { computeFails: 'The broker said no.' } };
  const cluster = { aws_attributes: { availability: 'SPOT' } };

  test('leaves spot capacity the second time', async () => {
    const run = await remedyWorld({ load, cluster });
    expect((await run.outcome()).kind).toBe('succeeded');
    expect(run.clusters().map((one) => one.aws_attributes.availability)).toEqual(['SPOT', 'SPOT', 'ON_DEMAND']);
    expect(run.job()).toEqual(run.original);
  });

  test('tells nobody to leave it for good, though a second run has to as well', async () => {
    const { world, simulator, jobId, outcome, updates } = await remedyWorld({ load, cluster });
    await outcome();
    await world.advance(HOUR);
    expect((await outcome(simulator.start(jobId))).kind).toBe('succeeded');
    expect([updates().length, world.notices.filter(isTold)]).toEqual([4, []]);
  });

  test('is offered that, where onDemand is off', async () => {
    const run = await remedyWorld({ load, cluster, policy: { onDemand: false } });
    expect(messageOf(await run.outcome(), 'remedy-off')).toContain('ON_DEMAND');
    expect(run.updates()).toEqual([]);
  });

  test("gets no remedy if it is not the cluster's", async () => {
    const run = await remedyWorld({ load: { computeFails: 'No.', code: 'REPOSITORY_CHECKOUT_FAILED' }, cluster });
    expect(verdictLine(await run.outcome())).toBe('held: repeated-failure');
    expect(run.updates()).toEqual([]);
  });
});

describe('an error that does not mention memory', () => {
  const DRIVER_LOST = 'The spark driver has stopped unexpectedly and is restarting.';
  test.each([
    ['at once', OWN_ERROR, ['m6i.xlarge', 'r6i.xlarge']],
    ['once a driver is lost again', DRIVER_LOST, ['m6i.xlarge', 'm6i.xlarge', 'r6i.xlarge']],
  ])("gets a larger driver %s, if the cluster's events show the need", async (_, error, drivers) => {
    const run = await remedyWorld({ load: { ...BIG_DRIVER, starved: { error } } });
    expect((await run.outcome()).kind).toBe('succeeded');
    expect(run.clusters().map(nodesOf)).toEqual(drivers.map((driver) => `${driver} m6i.xlarge`));
  });

  test('keeps its one repair where moreMemory is off, and is then offered the remedy', async () => {
    const run = await remedyWorld({
      load: { ...BIG_DRIVER, starved: { error: OWN_ERROR } },
      policy: { moreMemory: 1 },
    });
    const outcome = await run.outcome();
    expect(messageOf(outcome, 'repeated-failure')).toContain('its cluster reported DRIVER_NOT_RESPONDING');
    expect(messageOf(outcome, 'remedy-off')).toContain('r6i.xlarge');
    expect([run.repairs(), run.updates()]).toEqual([1, []]);
  });

  test.each([
    ['no event', [], 0],
    [
      'a stall that passed',
      [
        ['DRIVER_NOT_RESPONDING', 1],
        ['DRIVER_HEALTHY', 2],
      ],
      0,
    ],
    ["a stall before the task's time", [['DRIVER_NOT_RESPONDING', -60]], 0],
    [
      'a second stall',
      [
        ['DRIVER_NOT_RESPONDING', 1],
        ['DRIVER_HEALTHY', 2],
        ['DRIVER_NOT_RESPONDING', 9],
      ],
      2,
    ],
    ['a termination for memory', [['TERMINATING', 9, 'DRIVER_OUT_OF_MEMORY']], 2],
  ])('edits the job only on evidence: %s', async (_, events, updates) => {
    let log;
    const load = ({ attempt, runId, now }) => {
      if (attempt > 0) return {};
      const entry = ([type, minutes, code]) => ({
        type,
        timestamp: now + minutes * MINUTE,
        details: { reason: { code } },
      });
      log.set(`0101-${runId}-0-main`, events.map(entry));
      return { error: OWN_ERROR, durationMs: 10 * MINUTE };
    };
    const run = await remedyWorld({ load, before: ({ compute }) => (log = compute.events) });
    expect((await run.outcome()).kind).toBe('succeeded');
    expect(run.updates()).toHaveLength(updates);
  });
});

describe('an error that no rule knows, from an executor', () => {
  const error = `Job aborted due to stage failure: Lost task 7.3 in stage 2.0 (TID 81) (10.0.4.17 executor 3): ${OWN_ERROR}`;
  const needs = (executors) => ({ needsGb: { executors }, starved: { error } });
  const [USUAL, LARGER] = ['m6i.xlarge m6i.xlarge', 'm6i.xlarge r6i.xlarge'];

  test('gets larger executors once it has come back', async () => {
    const run = await remedyWorld({ load: needs(30) });
    expect((await run.outcome()).kind).toBe('succeeded');
    expect(run.clusters().map(nodesOf)).toEqual([USUAL, USUAL, LARGER]);
    expect(run.job()).toEqual(run.original);
  });

  test('gets only one such try, whatever the budget and the factor', async () => {
    const run = await remedyWorld({ load: { error }, policy: { moreMemory: 8, maxRepairs: 5 } });
    const outcome = await run.outcome();
    expect(verdictLine(outcome)).toBe('held: repeated-failure');
    expect(messageOf(outcome, 'no-remedy')).toContain('failed in the same way with more memory');
    expect(messageOf(outcome, 'remedy')).toBeUndefined();
    await run.world.operations.approve(run.world.ref(run.runId), {});
    await run.world.advance(HOUR);
    expect(run.clusters().map(nodesOf)).toEqual([USUAL, USUAL, LARGER, USUAL]);
    expect(run.job()).toEqual(run.original);
  });

  test('is not said to have lacked memory when a second run heals so too', async () => {
    const { world, simulator, jobId, outcome } = await remedyWorld({ load: needs(30) });
    await outcome();
    await world.advance(HOUR);
    expect(messageOf(await outcome(simulator.start(jobId)), 'keep-setting')).toContain('no error said that it lacked');
  });

  test('is offered that as a suspicion, where moreMemory is off', async () => {
    const run = await remedyWorld({ load: needs(30), policy: { moreMemory: 1 } });
    expect(messageOf(await run.outcome(), 'remedy-off')).toContain('which can be a lack of memory');
    expect([run.repairs(), run.updates()]).toEqual([1, []]);
  });

  test.each([
    ['the driver raised it', OWN_ERROR, 1],
    ['a rule knows it', error.replace(OWN_ERROR, "KeyError: 'region'"), 0],
  ])('edits nothing if %s', async (_, other, repairs) => {
    const run = await remedyWorld({ load: { error: other } });
    expect([(await run.outcome()).kind, run.repairs(), run.updates()]).toEqual(['held', repairs, []]);
  });
});

describe("a missing input behind the code's own error", () => {
  const FILE = '/Volumes/prod/raw/in/orders.csv';
  const READ = `df = spark.read.csv("${FILE}")`;
  const WRAPPED = `try:\n    ${READ}\nexcept Exception:\n    raise RuntimeError("step 2 gave up")`;
  const TESTED = `import os\nif not os.path.exists("${FILE}"):\n    raise RuntimeError("step 2 gave up")`;
  const WRITE = 'df.write.mode("overwrite").saveAsTable("prod.sales.orders")';

  /** Code that has succeeded, and whose first cell now fails for as long as `failing` says. */
  async function failedRun(cells, { keys = ['extract', 'load'], isThere = false } = {}) {
    const world = await startManagedWorld({ policy: { jobs: [{ match: { name: '*' }, anyDay: true }] } });
    const { simulator } = world;
    const notebook_task = { notebook_path: '/Workspace/jobs/load' };
    simulator.addCode({ [notebook_task.notebook_path]: notebook(...cells, WRITE) });
    const sketch = { load: { after: keys.slice(0, -1), notebook_task, job_cluster_key: 'main' } };
    const jobId = world.addJob(graph(keys.length > 1 ? { extract: [], ...sketch } : sketch));
    if (isThere) simulator.inputs.put({ [FILE]: 'abc' });
    await world.ended(simulator.start(jobId));
    const state = { failing: true, attempts: 0 };
    const load = () => (state.attempts++, state.failing ? { error: OWN_ERROR, failsInCell: 0 } : {});
    simulator.behave({ load }, jobId);
    await world.ended(simulator.start(jobId, { trigger: 'PERIODIC' }));
    const told = () => world.notices.filter(isTold).map(({ outcome }) => verdictLine(outcome));
    const succeeds = (withinMs) =>
      world.until(() => world.notices.some(({ outcome }) => outcome?.kind === 'succeeded'), withinMs);
    return { ...world, state, told, succeeds };
  }

  test.each([
    ['at once, if the read is unguarded', [READ], {}, 1],
    ['once the error is back, if the read is in a try', [WRAPPED], {}, 2],
    ['in a job of one task', [WRAPPED], { keys: ['load'] }, 2],
    ['where one cell tests for it and the next reads it', [TESTED, READ], {}, 2],
  ])('is waited for %s', async (_, cells, options, failures) => {
    const run = await failedRun(cells, options);
    await run.advance(40 * MINUTE);
    expect([run.state.attempts, run.told()]).toEqual([failures, []]);
    run.simulator.inputs.put({ [FILE]: 'abc' });
    run.state.failing = false;
    await run.advance(2 * MINUTE);
    expect(run.state.attempts).toBe(failures);
    await run.succeeds(20 * MINUTE);
    expect([run.state.attempts, run.told()]).toEqual([failures + 1, []]);
  });

  test('may be a table', async () => {
    const run = await failedRun(['df = spark.table("prod.raw.orders")']);
    await run.advance(2 * HOUR);
    expect([run.state.attempts, run.told()]).toEqual([2, ['held: input-missing']]);
  });

  test.each([
    ['is there', [READ], { isThere: true }],
    ['is read in another cell', ['print(1)', READ], {}],
    ['is only a flag', [TESTED, 'df = spark.range(3)'], {}],
    ['is written by the task', [`spark.range(3).write.mode("overwrite").csv("${FILE}")\n${READ}`], {}],
  ])('is not blamed if it %s', async (_, cells, options) => {
    const run = await failedRun(cells, options);
    await run.advance(20 * MINUTE);
    expect([run.state.attempts, run.told()]).toEqual([2, ['held: repeated-failure']]);
  });
});
