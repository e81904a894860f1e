import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { exportRecord } from '../../cli/output/export-formats.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { chain } from '../../simulator/index.ts';
import { BUG, CONFLICT, failing } from '../support/fixtures/errors.ts';
import { APPENDS, DATED, etl } from '../support/fixtures/jobs.ts';
import { policyOf, WRITES_ORDERS } from '../support/fixtures/policies.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { nightly, READ } from '../support/nightly-code.ts';
import { recordsOf, startRecordedWorld } from './support.ts';

const QUICK = { backoffSeconds: 0 };
const APPENDS_THEN_FAILS = { load: [{ ...APPENDS, ...CONFLICT }, APPENDS] };

describe('the records', () => {
  test('say when each run failed, who repaired it, and whose job it is', async () => {
    const world = await startRecordedWorld({ ...policyOf(QUICK), teamTag: 'owner' });
    const { simulator } = world;
    const start = (load, tags) => simulator.start(world.addJob(etl({ tags }), { load }));
    const alone = start(failing(2), { Owner: 'sales', team: 'other' });
    const approved = start([BUG, {}], { owner: 'sales' });
    const byHand = start([BUG, {}], { team: 'other' });
    start({}, { owner: 'quiet' });
    await world.answer('approve', approved);
    await world.advance(HOUR);
    simulator.repair(byHand);
    await world.advance(HOUR);

    const rows = await world.rows();
    const truth = [alone, approved, byHand].map((runId) => {
      const { rounds, endedAt } = simulator.records.run(runId);
      return { failedAt: rounds[0].endedAt, recoveredAt: endedAt };
    });
    const last = [alone, approved, byHand].map((id) => rows.findLast(({ runId }) => runId === id));
    expect(last).toMatchObject(truth);
    expect(last.map(exportRecord)).toMatchObject([
      { repairedBy: 'tuckpoint', approvedBy: null, team: 'sales', needsPerson: false },
      { repairedBy: 'approval', approvedBy: 'operator', team: 'sales' },
      { repairedBy: 'someone-else', approvedBy: null, team: null },
    ]);

    const times = truth.map(({ failedAt, recoveredAt }) => recoveredAt - failedAt).sort((a, b) => a - b);
    expect(await world.report()).toMatchObject({
      failures: 3,
      tally: { healed: 1, helped: 2 },
      needingPerson: 2,
      recovery: { medianMs: times[1], p90Ms: times[2], measured: 3, unknown: 0 },
      teams: [
        { name: 'sales', failures: 2 },
        { name: '(no team tag)', failures: 1 },
      ],
      previous: null,
    });
  });

  test('credit a later run that did the work, as of its end', async () => {
    const world = await startRecordedWorld(policyOf({ onNewerRun: 'close', anyDay: true }), { sweepMinutes: 5 });
    const jobId = world.addJob(etl(DATED));
    const runId = world.simulator.start(jobId, { behaviours: { load: BUG } });
    await world.settled(runId);
    const later = world.simulator.start(jobId);
    await world.advance(HOUR);
    const [first, second] = [runId, later].map((id) => world.simulator.records.run(id).endedAt);
    expect(await world.report()).toMatchObject({
      failures: 1,
      repairedBy: { 'later-run': 1 },
      recovery: { medianMs: second - first },
    });
  });
});

describe('a job of one task', () => {
  test.for([
    ['heals in its third run', failing(2), { healed: 1 }, { tuckpoint: 1 }],
    ['fails in every run', failing(5), { held: 1 }, { tuckpoint: 0 }],
    ['is approved, and then needs one more run', [BUG, ...failing(1)], { helped: 1 }, { approval: 1 }],
  ])('has one failure if it %s', async ([, outcomes, tally, repairedBy]) => {
    const world = await startRecordedWorld(policyOf(QUICK));
    let started = 0;
    const jobId = world.addJob(chain(['load'], DATED), { load: () => outcomes[started++] });
    const first = world.simulator.start(jobId);
    if (tally.helped) await world.answer('approve', first);
    await world.advance(2 * HOUR);

    const truth = world.simulator.records.runs(jobId);
    expect(truth).toHaveLength(3);
    const medianMs = truth.at(-1).result === 'SUCCESS' ? truth.at(-1).endedAt - truth[0].endedAt : null;
    const figures = { failures: 1, tally, repairedBy, recovery: { medianMs } };
    expect(await world.report()).toMatchObject({ ...figures, jobs: [figures] });
    const latest = [{ at: truth[0].endedAt, runId: truth[2].id, replaces: [first, truth[1].id] }];
    expect(await world.trends()).toMatchObject({ ...figures, latest });
    expect((await world.rows()).at(-1)).toMatchObject({ firstRunId: first, failedAt: truth[0].endedAt });
  });

  test('is counted while its new run is under way', async () => {
    const world = await startRecordedWorld(policyOf(QUICK));
    const jobId = world.addJob(chain(['load'], DATED), { load: { durationMs: HOUR } });
    await world.settled(world.simulator.start(jobId, { behaviours: { load: CONFLICT } }));
    expect(world.simulator.records.runs(jobId).map(({ active }) => active)).toEqual([false, true]);
    expect(await world.report()).toMatchObject({ failures: 1, tally: { repairing: 1 } });
  });
});

describe('a duplicate', () => {
  test.for([
    ['rolled back first', APPENDS_THEN_FAILS, ['approve', { rollback: true }], 0, 1],
    ['rejected', APPENDS_THEN_FAILS, ['reject'], 0, 1],
    ['approved as it stood', APPENDS_THEN_FAILS, ['approve', { waive: true }], 3, 0],
    ['held before it wrote', { load: [BUG, APPENDS] }, ['approve'], 0, 0],
  ])('is prevented or not when a run is %s', async ([, behaviours, [verb, request], duplicates, prevented]) => {
    const world = await startRecordedWorld(policyOf({ tasks: WRITES_ORDERS, ...QUICK }));
    world.simulator.addTable(ORDERS, []);
    await world.answer(verb, world.simulator.start(world.addJob(etl(DATED), behaviours)), request);
    expect(world.simulator.records.duplicates(ORDERS, ['id'])).toBe(duplicates);
    expect((await world.report()).duplicatesPrevented).toEqual({
      failures: prevented,
      rows: 3 * prevented,
      unknown: 0,
    });
  });
});

describe('the changes', () => {
  const APPEND = `df.write.mode("append").saveAsTable("${ORDERS}")`;
  const adviceOf = async (world) => (await recordsOf(world).report()).changes;

  test('name the line of an append, and never vouch for it', async () => {
    const world = await nightly([READ, APPEND]);
    await world.fails(APPENDS.writes);
    await world.fails(APPENDS.writes);
    const changes = await adviceOf(world);
    const steps = [{ advice: expect.stringContaining('replaceWhere'), location: { cell: 2, text: APPEND } }];
    expect(changes).toMatchObject([{ pages: 2, jobs: [{ jobId: world.jobId }], steps }]);
    expect(JSON.stringify(changes)).not.toMatch(/idempotent|repeatable/);
  });

  test('take every step that a hold needs', async () => {
    const world = await nightly(['import acme_log\nacme_log.info("x")', READ, APPEND]);
    await world.fails(APPENDS.writes);
    const [{ steps }] = await adviceOf(world);
    expect(steps.map(({ policy }) => policy ?? 'code').sort()).toEqual(['code', 'harmlessModules: [acme_log]']);
  });

  test('offer nothing where the owner says that a task must not run twice', async () => {
    const world = await nightly([READ], { tasks: { load: { idempotent: false } } });
    await world.fails();
    expect(await recordsOf(world).report()).toMatchObject({ pages: 1, changes: [] });
  });

  const memory = { error: 'java.lang.OutOfMemoryError: Java heap space' };
  test.for([
    ['mode: auto', { mode: 'ask' }, failing(1)],
    ['maxRepairs: 2', { maxRepairs: 1 }, failing(2)],
    ['maxRepairsPerDay: 2', { maxRepairsPerDay: 1 }, failing(2)],
    ['moreMemory: 2', {}, [memory, {}]],
  ] as const)('advise %s, with which the same failure pages nobody', async ([line, settings, load]) => {
    async function play(more) {
      const world = await startRecordedWorld(policyOf({ ...QUICK, ...settings, ...more }));
      const runId = world.simulator.start(world.addJob(etl(DATED), { load }));
      if (!more) await world.answer('approve', runId);
      await world.advance(HOUR);
      const report = await world.report();
      await world.close();
      return report;
    }
    expect((await play()).changes).toMatchObject([{ pages: 1, steps: [{ policy: line }] }]);
    expect(await play(parse(line))).toMatchObject({ pages: 0, tally: { healed: 1 } });
  });

  test('count a hold and its expiry, for the error that caused both', async () => {
    const world = await startRecordedWorld(policyOf({ mode: 'ask', holdHours: 1 }), { sweepMinutes: 30 });
    world.simulator.start(world.addJob(etl(DATED), { load: BUG }));
    await world.advance(2 * HOUR + 10 * MINUTE);
    expect(world.notices.map(({ outcome }) => outcome.kind)).toEqual(['held', 'expired']);
    const steps = [{ advice: expect.stringContaining('PARSE_SYNTAX_ERROR') }];
    expect(await world.report()).toMatchObject({ pages: 2, changes: [{ pages: 2, steps }] });
  });
});
