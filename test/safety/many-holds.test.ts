import { describe, expect, test } from 'vitest';
import { WORKSPACE } from '../../cli/demo/system.ts';
import { answerAll } from '../../shared/api/many/answer-all.ts';
import { causeOf, groupByCause } from '../../shared/model/hold-cause.ts';
import { condense, hold } from '../../shared/model/reasons.ts';
import { HOUR } from '../../shared/util/clock.ts';
import { Unavailable } from '../../shared/util/errors.ts';
import { notebook } from '../../simulator/index.ts';
import { dayOf, FIXED, LOAD, startBacklog } from '../support/backlog.ts';
import { ORDERS } from '../support/fixtures/tables.ts';

const DENIED = { error: "[INSUFFICIENT_PERMISSIONS] User does not have SELECT on Table 'prod.raw.orders'." };
const BY_CAUSE = { answer: 'approve', causes: ['permission'] };

/** A job whose runs are denied a table until `grant` is called. */
async function startDenied(options = {}) {
  const failure = { ...DENIED };
  const world = await startBacklog({ code: { [LOAD]: FIXED }, failure, ...options });
  const { operations } = world;
  const preview = (selection) => operations.previewAnswers(WORKSPACE, selection);
  const send = ({ answer, causes }, holds, through = operations) =>
    Array.fromAsync(answerAll(through, WORKSPACE, { answer, causes }, holds));
  return {
    ...world,
    preview,
    send,
    grant: () => (world.state.mended = true),
    answer: async (selection) => send(selection, (await preview(selection)).toAnswer),
    /** A run that appends its row and is then denied. */
    async failAfterWriting(day) {
      failure.writes = [{ table: ORDERS, rows: [{ day }] }];
      return world.run(day).finally(() => delete failure.writes);
    },
  };
}
const idsOf = (runs) => runs.map(({ runId }) => runId);

describe('a cause', () => {
  const failed = (task, rule) =>
    hold('permanent-failure', `${task} failed in a way that would happen again (rule ${rule}): No.`);

  test('is the rule of the error, also in a hold that stored it only in words', () => {
    const reasons = [hold('budget-spent', 'Spent.'), failed('load', 'our (own) rule'), hold('partial-write', 'Wrote.')];
    expect(causeOf({ reasons })).toMatchObject({
      cause: 'our (own) rule',
      further: ['budget-spent', 'partial-write'],
      needsOwnApproval: true,
    });
  });

  test('does not take in the other errors that a long hold has folded into one reason', () => {
    const many = (last) =>
      condense([...Array(12).fill('permission'), last].map((rule, n) => ({ ...failed(`t${n}`, rule), rule })));
    expect(causeOf({ reasons: many('permission') }).further).toEqual([]);
    expect(causeOf({ reasons: many('bad-sql') }).further).toEqual(['permanent-failure']);
  });

  test('has a command that names a reason which all of its holds share, unless that is a risk', () => {
    const groupWith = (code) => {
      const why = causeOf({ reasons: [failed('load', 'permission'), hold(code, 'Also.')] });
      return groupByCause(['1', '2'].map((runId) => ({ runId, at: 0, ...why })))[0];
    };
    expect(groupWith('mode-ask')).toMatchObject({ causes: ['permission', 'mode-ask'], approvable: 2, further: [] });
    expect(groupWith('not-declared')).toMatchObject({ causes: ['permission'], approvable: 0 });
  });
});

test('no way of selecting holds approves one with a partial write, and the rest go oldest first, past the daily cap', async () => {
  const world = await startDenied({ settings: { maxRepairsPerDay: 1 } });
  const clean = await world.fail(3);
  const wrote = await world.failAfterWriting(dayOf(3));
  const { groups } = await world.operations.status(WORKSPACE);
  expect(groups).toMatchObject([
    { cause: 'permission', approvable: 3, further: [{ cause: 'partial-write', runIds: [wrote] }] },
  ]);
  for (const selection of [
    { causes: ['permission'] },
    { causes: ['permanent-failure', 'partial-write'] },
    { jobId: world.jobId },
    { runIds: [wrote, ...clean.toReversed()] },
  ]) {
    const { toAnswer, stillHeld } = await world.preview({ answer: 'approve', ...selection });
    expect(toAnswer).toMatchObject(
      clean.map((runId) => ({ runId, tasks: ['load'], reasons: [{ cause: 'permission' }] })),
    );
    expect(stillHeld).toMatchObject([{ runId: wrote, further: ['partial-write'] }]);
  }

  world.grant();
  // A client that passes the preview by gets no further.
  const { toAnswer, stillHeld } = await world.preview(BY_CAUSE);
  const results = await world.send({ answer: 'approve', causes: ['permission', 'partial-write'] }, [
    ...toAnswer,
    ...stillHeld,
  ]);
  expect(results.map(({ result }) => result)).toEqual(['approved', 'approved', 'approved', 'left']);
  await world.advance(HOUR);
  expect(world.days()).toEqual([dayOf(3), dayOf(0), dayOf(1), dayOf(2)]);
  expect(await world.standings([wrote])).toEqual(['held permanent-failure partial-write']);
});

describe('an approval of unknown code for many holds', () => {
  const UNKNOWN = 'import acme\nacme.check()';
  const POSTS = 'import requests\nrequests.post("https://partner.example.com/invoices")';

  test.each([
    ['nothing more', 'pass', [], [2, 2]],
    ['a POST', POSTS, ['outside-effect'], [1, 2]],
    [
      'an append to any table',
      'spark.range(1).write.mode("append").saveAsTable(acme.table())',
      ['possible-write'],
      [1, 1],
    ],
  ])('where the code shows %s', async (_, cell, further, rows) => {
    const code = { [LOAD]: notebook(`${UNKNOWN}\n${cell}`) };
    const world = await startDenied({ code });
    await world.failAfterWriting(dayOf(0));
    world.grant();
    const causes = ['permission', 'not-declared'];
    const { stillHeld } = await world.preview({ answer: 'approve', causes });
    expect(stillHeld.flatMap((one) => one.further)).toEqual(further);
    expect((await world.preview({ answer: 'reject', causes })).toAnswer).toHaveLength(1);
    const counts = [];
    for (const named of [causes, [...causes, ...further]]) {
      await world.answer({ answer: 'approve', causes: named });
      await world.advance(HOUR);
      counts.push(world.days().length);
    }
    expect(counts).toEqual(rows);
  });
});

test('a hold that changed or came after the preview is left, and what is found at its turn holds a run again', async () => {
  const world = await startDenied();
  const [first, second] = await world.fail(2);
  const { toAnswer } = await world.preview(BY_CAUSE);
  const late = await world.run(dayOf(2));
  world.grant();
  world.mend({ [LOAD]: `${FIXED}\nprint("edited")` });
  await world.operations.repair(world.ref(second));
  await world.advance(HOUR);

  expect(await world.send(BY_CAUSE, toAnswer)).toMatchObject([
    { runId: first, result: 'approved' },
    { runId: second, result: 'left', why: expect.stringContaining('It is now hold') },
  ]);
  await world.advance(HOUR);
  expect(await world.standings([first, late])).toEqual(['held job-changed', 'held permanent-failure']);
  expect(world.days()).toEqual([]);
  // A risk is waived only by name.
  expect(idsOf((await world.preview({ answer: 'approve', jobId: world.jobId })).toAnswer)).toEqual([late]);
  const named = await world.preview({ answer: 'approve', causes: ['job-changed'] });
  expect(named.toAnswer).toMatchObject([{ runId: first, reasons: [{ risk: 'runs the job as it is now' }] }]);
});

test('newer runs that are held too are not in the way, but one that has succeeded is', async () => {
  const world = await startDenied();
  const ids = await world.fail(3);
  const checkAgain = async (runId) => (await world.operations.repair(world.ref(runId)), world.advance(HOUR));
  await checkAgain(ids[0]);
  expect(await world.standings([ids[0]])).toEqual(['held permanent-failure newer-run']);
  const { toAnswer } = await world.preview(BY_CAUSE);
  expect(idsOf(toAnswer)).toEqual(ids);

  world.grant();
  await world.run(dayOf(3));
  await checkAgain(ids[1]);
  expect((await world.preview(BY_CAUSE)).stillHeld).toMatchObject([{ runId: ids[1], further: ['newer-run'] }]);
  await world.send(BY_CAUSE, toAnswer);
  await world.advance(HOUR);
  expect(world.days()).toEqual([dayOf(3)]);
});

test('an approval before the fix costs one rerun, and the job can then be approved again', async () => {
  const world = await startDenied({ keys: ['load'], settings: { waitHours: 1 } });
  const ids = await world.fail(3);
  await world.answer(BY_CAUSE);
  // Long enough for the approvals to lapse.
  await world.advance(2 * HOUR);
  expect(await world.standings(ids)).toEqual([
    'held permanent-failure',
    'held older-run-failed',
    'held older-run-failed',
  ]);
  world.grant();
  await world.answer({ answer: 'approve', jobId: world.jobId });
  await world.advance(HOUR);
  expect(world.days()).toEqual([0, 1, 2].map(dayOf));
});

test('a slow request returns early, and a run that cannot be read keeps the newer runs of its job back', async () => {
  const world = await startDenied();
  const ids = await world.fail(4);
  world.grant();
  const { jobs } = world.services.workspaces[0].databricks;
  const getRun = jobs.getRun.bind(jobs);
  jobs.getRun = (id) => (id === ids[2] ? Promise.reject(new Unavailable('Databricks is busy.')) : getRun(id));
  const { answerEach } = await import('../../shared/api/many/answer.ts');
  let [elapsed, requests] = [0, 0];
  const clock = { now: () => world.services.clock.now() + elapsed };
  const executions = { start: (input) => ((elapsed += 11_000), world.services.executions.start(input)) };
  const context = { by: 'on-call', services: { ...world.services, clock, executions } };
  const slow = { answerHolds: (...given) => ((requests += 1), answerEach(context, ...given)) };

  const results = await world.send(BY_CAUSE, (await world.preview(BY_CAUSE)).toAnswer, slow);
  expect([requests, ...results.map(({ result }) => result)]).toEqual([3, 'approved', 'approved', 'failed', 'failed']);
  jobs.getRun = getRun;
  await world.answer(BY_CAUSE);
  await world.advance(HOUR);
  expect(world.days()).toEqual([0, 1, 2, 3].map(dayOf));
});

test('rejected runs leave status at once, and a later answer is told who was first, and when', async () => {
  const world = await startDenied({ settings: { independentRuns: true } });
  const [approved, rejected] = await world.fail(2);
  const wrote = await world.failAfterWriting(dayOf(2));
  const { toAnswer } = await world.preview(BY_CAUSE);
  world.grant();
  await world.operations.approve(world.ref(approved), {});
  expect(await world.answer({ answer: 'reject', jobId: world.jobId })).toEqual([
    { runId: rejected, result: 'rejected' },
  ]);
  expect(idsOf((await world.operations.status(WORKSPACE)).holds)).toEqual([wrote]);

  const at = new Date(world.services.clock.now()).toISOString().slice(0, 16);
  for (const ms of [0, 60_000, HOUR]) {
    await world.advance(ms);
    for (const verb of ['approve', 'reject'])
      for (const [did, { runId, hold: id }] of Object.entries({ approved: toAnswer[0], rejected: toAnswer[1] }))
        await expect(world.operations[verb](world.ref(runId), { hold: id })).rejects.toThrow(
          RegExp(`\\S ${did} it at ${at}`),
        );
  }
});

test.for(['reject', 'approve'])(
  '%s is refused for a run that has since succeeded, and its hold ends as that',
  async (verb) => {
    const world = await startDenied();
    const [runId] = await world.fail(1);
    world.grant();
    world.simulator.webhooks.policy = () => [];
    world.simulator.repair(runId);
    await world.advance(20_000);
    await expect(world.operations.reject(world.ref(runId), {})).rejects.toThrow('someone is repairing the run');
    await world.advance(10 * 60_000);
    expect(await world.standings([runId])).toEqual(['held permanent-failure']);

    await expect(world.operations[verb](world.ref(runId), {})).rejects.toThrow(`nothing to ${verb}. The run succeeded`);
    expect((await world.operations.status(WORKSPACE)).holds).toEqual([]);
    await world.advance(60_000);
    expect([await world.standings([runId]), world.days()]).toEqual([['succeeded'], [dayOf(0)]]);
  },
);

test('after a failed approval, the server has its say on every hold, and one of no known job waits', async () => {
  const holds = [{ runId: '1' }, { runId: '2' }, { runId: '3' }].map((one) => ({ ...one, hold: 'a' }));
  const results = [
    { runId: '1', result: 'failed', why: 'Down.' },
    { runId: '2', result: 'approved' },
  ];
  const answered = await Array.fromAsync(
    answerAll({ answerHolds: async () => ({ results }) }, WORKSPACE, BY_CAUSE, holds),
  );
  expect(answered).toEqual([
    ...results,
    { runId: '3', result: 'failed', why: expect.stringContaining('may be of its job') },
  ]);
});
