import { expect, onTestFinished, test } from 'vitest';
import { WORKSPACE } from '../../cli/demo/system.ts';
import { startWorld } from '../../cli/demo/world.ts';
import { addFileVersions, MAX_KEPT_VERSIONS, readFileVersions } from '../../shared/ledger/file-versions.ts';
import { DAY, HOUR, MINUTE } from '../../shared/util/clock.ts';
import { chain, notebook } from '../../simulator/index.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { DATED_BY_START } from '../support/fixtures/jobs.ts';
import { codes, reasonOf } from '../support/reasons.ts';

const UTIL = '/jobs/util.py';
const CODE = { '/jobs/load': notebook('x = 1'), '/jobs/report': notebook('import util'), [UTIL]: 'x = 1' };
const LOAD_IMPORTS = { ...CODE, '/jobs/load': notebook('import util') };
const EMPTIES_INPUT = { [UTIL]: 'import shutil\nshutil.rmtree("/Volumes/prod/raw/inbox")' };
const BY_KEY = { load: { idempotent: true } };

/** A job, load -> report, that has this code. */
async function start(code, settings = {}) {
  const jobs = [{ match: { name: '*' }, backoffSeconds: 0, ...settings }];
  const world = await startWorld({ policy: { jobs }, sweepMinutes: 0 });
  onTestFinished(() => world.close());
  const { simulator, operations } = world;
  simulator.addCode(code);
  const jobId = world.addJob(chain(['load', 'report'], DATED_BY_START), {});
  const begin = (durationMs) => simulator.start(jobId, { behaviours: { load: [{ ...FLAKY, durationMs }, {}] } });
  async function end(runId) {
    const { outcome } = await world.settled(runId);
    const isChanged = codes(outcome).includes('job-changed');
    return { outcome, result: [outcome.kind, isChanged, simulator.records.attemptCounts(runId).load] };
  }
  return {
    world,
    jobId,
    begin,
    end,
    async audit() {
      simulator.start(jobId);
      await world.advance(4 * HOUR);
      await operations.audit(WORKSPACE, { begin: true });
    },
    deploy: async (changes = {}) => {
      await world.advance(20 * MINUTE);
      simulator.editCode({ ...code, ...changes });
      await world.advance(2 * MINUTE);
    },
    /** A run that fails after an hour, in which this happens. */
    async failsAfter(meanwhile) {
      const runId = begin(HOUR);
      await meanwhile();
      return end(runId);
    },
  };
}

const REPAIRED = ['succeeded', false, 2];
const HELD = ['held', true, 1];

test.for([
  ['the same code', {}, REPAIRED],
  ['other code', { [UTIL]: 'x = 2' }, HELD],
])('a deploy of %s during the back-off', async ([, changes, expected]) => {
  const { begin, deploy, end } = await start(LOAD_IMPORTS, { backoffSeconds: 2400 });
  const runId = begin();
  await deploy(changes);
  expect((await end(runId)).result).toEqual(expected);
});

test.for([
  ['the audit has seen', (job) => job.audit(), {}, REPAIRED],
  ['an earlier decision has seen', (job) => job.end(job.begin()), {}, REPAIRED],
  ['nothing has seen', () => {}, {}, HELD],
  ['was seen too long ago', (job) => job.audit().then(() => job.world.advance(4 * DAY)), {}, HELD],
  ['differs from what was seen', (job) => job.audit(), { [UTIL]: 'x = 2' }, HELD],
])('a deploy before the first decision, of code that never ran and that %s', async ([, before, changes, expected]) => {
  const job = await start(CODE);
  await before(job);
  expect((await job.failsAfter(() => job.deploy(changes))).result).toEqual(expected);
});

test('going back to an older version is a change', async () => {
  const job = await start(CODE);
  await job.audit();
  await job.deploy({ [UTIL]: 'x = 2' });
  await job.end(job.begin());
  expect((await job.failsAfter(() => job.deploy())).result).toEqual(HELD);
});

test.for([{}, { '*': { idempotent: true } }, { load: { writes: [] } }])(
  'an import that an attempt ran unseen, and that was then taken back, holds under %j',
  async (tasks) => {
    const job = await start(LOAD_IMPORTS, { tasks });
    await job.audit();
    await job.deploy(EMPTIES_INPUT);
    const { result, outcome } = await job.failsAfter(() => job.deploy());
    expect(result).toEqual(HELD);
    expect(reasonOf(outcome, 'job-changed').message).toContain('util.py');
  },
);

test('an import that is as it was before is no change to a task that is idempotent by its key', async () => {
  const job = await start(LOAD_IMPORTS, { tasks: BY_KEY });
  await job.audit();
  expect((await job.failsAfter(() => job.deploy())).result).toEqual(REPAIRED);
});

test('an import that was seen while the attempt ran is proved the same', async () => {
  const job = await start(LOAD_IMPORTS);
  await job.audit();
  const { result } = await job.failsAfter(async () => {
    await job.world.advance(20 * MINUTE);
    await job.world.operations.audit(WORKSPACE, { begin: true });
    await job.deploy();
  });
  expect(result).toEqual(REPAIRED);
});

test('writers at the same time lose nothing, and the versions seen longest ago make room', async () => {
  const { world, jobId } = await start(CODE);
  const { table } = world.services.ledger;
  const seenAt = (to) => Array.from({ length: 400 }, (_, index) => ({ file: `${index}`, content: 'a', from: to, to }));
  await Promise.all([3, 1, 2].map((to) => addFileVersions(table, WORKSPACE, jobId, seenAt(to))));
  const kept = Map.groupBy(await readFileVersions(table, WORKSPACE, jobId), ({ to }) => to);
  expect([3, 2, 1].map((to) => kept.get(to).length)).toEqual([400, 400, MAX_KEPT_VERSIONS - 800]);
});
