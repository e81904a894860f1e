import { describe, expect, test } from 'vitest';
import { DAY, MINUTE } from '../../shared/util/clock.ts';
import { chain } from '../../simulator/index.ts';
import { startManagedWorld } from '../support/managed-world.ts';
import { verdictLine } from '../support/reasons.ts';

const odd = (id) => ({ error: `RuntimeError: The broker gave answer ${id} at 10:0${id}, password=hunter${id}` });
const HEALS = [odd(1), {}];
const HEALS_SLOWLY = [odd(2), odd(3), {}];

async function start({ tasks = ['extract', 'load'], load = { idempotent: true }, settings, rules, job } = {}) {
  const entry = { match: { name: '*' }, tasks: { load }, anyDay: true, ...settings };
  const world = await startManagedWorld({ policy: { jobs: [entry], rules } });
  const jobId = world.addJob(chain(tasks, job));
  const begin = (behaviour, id = jobId) => world.simulator.start(id, { behaviours: { load: behaviour } });
  /** Follows a run to its outcome, and says how that was and how many repairs it had. */
  async function play(behaviour, id?) {
    const runId = begin(behaviour, id);
    const outcome = await world.outcome(runId);
    await world.advance(MINUTE);
    return { runId, outcome, ending: [verdictLine(outcome).split(':')[0], world.repairs(runId).length] };
  }
  return { ...world, jobId, begin, play };
}

describe('an error that no rule knows', () => {
  test('is taken as passing once it has healed, in that job and for 30 days', async () => {
    const world = await start();
    const first = await world.play(HEALS);
    const second = await world.play(HEALS_SLOWLY);
    expect(second.ending).toEqual(['succeeded', 2]);
    const { events } = await world.services.ledger.events(world.ref(second.runId));
    expect(JSON.stringify(events)).toContain(
      `healed this error in 1 run of the last 30 days, most recently run ${first.runId}`,
    );

    const kept = await world.services.ledger.table.after(
      `reruns#${world.ref(first.runId).workspace}#${world.jobId}`,
      '0',
    );
    expect(kept.map(({ healed }) => healed)).toEqual([true, false, true]);
    expect(JSON.stringify(kept)).not.toMatch(/broker|hunter/);

    expect((await world.play(HEALS_SLOWLY, world.addJob(chain(['extract', 'load'])))).ending).toEqual(['held', 1]);
    for (const days of [15, 15]) await world.advance(days * DAY);
    expect((await world.play(HEALS_SLOWLY)).ending).toEqual(['held', 1]);
  });

  test('costs no repair after three runs in which it never healed, until a repair heals it', async () => {
    const world = await start();
    for (const id of [1, 2, 3]) expect((await world.play(odd(id))).ending).toEqual(['held', 1]);
    const { runId, outcome, ending } = await world.play(HEALS);
    expect(ending).toEqual(['held', 0]);
    const told = /rule never-healed.*met this error again in 3 runs of the last 30 days.*none healed it/;
    expect(outcome.reasons[0].message).toMatch(told);
    expect((await world.operations.plan(world.ref(runId))).reasons[0].message).toMatch(told);

    await world.operations.approve(world.ref(runId), {});
    await world.until(() => world.notices.some((one) => one.runId === runId && one.outcome?.kind === 'succeeded'));
    await world.advance(MINUTE);
    expect((await world.play(HEALS_SLOWLY)).ending).toEqual(['succeeded', 2]);
  });

  const editNotebook = ({ simulator }) => simulator.code.editNotebook('/Workspace/jobs/load');
  const editCluster = ({ simulator, jobId }) =>
    simulator.editJob(jobId, (settings) => (settings.job_clusters[0].new_cluster.num_workers = 9));
  test.each([
    ['its notebook was edited', editNotebook, 0],
    ['its cluster was edited', editCluster, 0],
    ['its notebook was edited after the repair was sent', editNotebook, 1],
    ['someone else repaired it', ({ simulator }, runId) => simulator.repair(runId), 0],
  ])('has not healed if %s', async (_, change, repairs) => {
    const world = await start({ settings: { onJobChange: 'repair', backoffSeconds: 600 } });
    const runId = world.begin(HEALS);
    await world.ended(runId);
    await world.advance(MINUTE);
    await world.until(() => world.repairs(runId).length === repairs);
    change(world, runId);
    expect((await world.outcome(runId)).kind).toBe('succeeded');
    await world.advance(MINUTE);
    expect((await world.play(HEALS_SLOWLY)).ending).toEqual(['held', 1]);
  });

  test('heals in the new run of a one-task job too', async () => {
    const world = await start({ tasks: ['load'], settings: { singleTask: 'run-now', backoffSeconds: 600 } });
    const succeeded = () => world.notices.filter(({ outcome }) => outcome?.kind === 'succeeded').length;
    const restarts = async (attempts) => {
      const before = succeeded();
      const total = world.simulator.records.runs(world.jobId).length;
      for (const [index, load] of attempts.entries()) {
        world.simulator.behave({ load }, world.jobId);
        if (index === 0) world.simulator.start(world.jobId);
        await world.until(() => world.simulator.records.runs(world.jobId)[total + index]?.active === false);
      }
      await world.until(() => succeeded() > before);
    };
    await restarts(HEALS);
    await restarts(HEALS_SLOWLY);
    expect(world.simulator.records.runs(world.jobId)).toHaveLength(5);
  });

  test('waives no safety check for having healed', async () => {
    const table = 'main.sales.orders';
    const world = await start({ load: { writes: [table] } });
    world.simulator.write({ table, rows: [{ id: 0 }] });
    expect((await world.play(HEALS)).ending).toEqual(['succeeded', 1]);
    const { outcome, ending } = await world.play([{ ...odd(2), writes: [{ table, rows: [{ id: 1 }] }] }, {}]);
    expect([verdictLine(outcome), ending[1]]).toEqual(['held: partial-write', 0]);
    expect(outcome.reasons.map(({ message }) => message).join()).toContain('rule healed-before');
  });
});

describe("an owner's rule", () => {
  const rule = { name: 'broker', contains: ['broker'], cause: 'transient' };

  test("wins over the job's past", async () => {
    const world = await start({ rules: [{ ...rule, contains: ['broker gave answer 2'], cause: 'permanent' }] });
    await world.play(HEALS);
    expect((await world.play(HEALS_SLOWLY)).ending).toEqual(['held', 0]);
  });

  test('is only for the jobs that it matches', async () => {
    const rules = [{ ...rule, match: { tag: { team: 'feeds' } } }];
    const world = await start({ rules, job: { tags: { team: 'feeds' } } });
    expect((await world.play(HEALS_SLOWLY)).ending).toEqual(['succeeded', 2]);
    expect((await world.play(HEALS_SLOWLY, world.addJob(chain(['extract', 'load'])))).ending).toEqual(['held', 1]);
  });

  test.each([
    [{ maxRepairs: 4, backoffSeconds: [60, 600] }, {}, [1, 10, 10, 10]],
    [{ maxRepairs: 1, backoffSeconds: 600 }, { backoffSeconds: 60 }, [10]],
    [{ maxRepairs: 1, backoffSeconds: 7200 }, { waitHours: 1 }, [120]],
  ])('with %j and a job with %j waits %j minutes, and an approval adds a repair', async (own, settings, pauses) => {
    const world = await start({ rules: [{ ...rule, ...own }], settings });
    const { runId, outcome } = await world.play(odd(1));
    expect(outcome.reasons[0].message).toContain(`rule broker allows ${own.maxRepairs}`);
    const { rounds } = world.simulator.records.run(runId);
    expect(rounds.slice(1).map((one, index) => Math.floor((one.acceptedAt - rounds[index].endedAt) / MINUTE))).toEqual(
      pauses,
    );

    await world.operations.approve(world.ref(runId), {});
    await world.advance(DAY);
    expect(world.repairs(runId)).toHaveLength(pauses.length + 1);
  });

  test.each([
    ['another error', {}, { error: 'ConnectionResetError: by peer' }, ['exhausted', 2]],
    ['a job that is only watched', { maxRepairs: 0 }, odd(1), ['failed', 0]],
  ])('gives no more repairs to %s', async (_, settings, behaviour, ending) => {
    const world = await start({ rules: [{ ...rule, maxRepairs: 4 }], settings });
    expect((await world.play(behaviour)).ending).toEqual(ending);
  });
});
