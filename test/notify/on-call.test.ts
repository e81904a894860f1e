import { expect, test } from 'vitest';
import { leave } from '../../shared/model/reasons.ts';
import { settle } from '../../shared/reconcile/outcomes.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { BUG, FLAKY } from '../support/fixtures/errors.ts';
import { etl } from '../support/fixtures/jobs.ts';
import { startOnCallWorld } from '../support/on-call.ts';

const SLOW = { durationMs: 20 * MINUTE };
const titles = ({ chat }) => chat.cards.map(({ title }) => title.split(':')[0]);
const states = ({ pager }) => pager.alerts.map(({ resolved }) => (resolved ? 'resolved' : 'open'));

async function heldRun(load, options) {
  const world = await startOnCallWorld(options);
  const runId = world.start(load);
  expect((await world.outcome(runId)).kind).toBe('held');
  return { ...world, runId, run: world.ref(runId) };
}

test('a hold pages once, an approval resolves it, and a second failure pages again', async () => {
  const world = await heldRun([BUG, { ...BUG, ...SLOW }, {}]);
  const { runId, run, pager, chat, deliver, operations } = world;
  await deliver();
  // Deciding again, as a repeated webhook has it done, changes nothing.
  await operations.repair(run);
  await world.settled(runId);
  await deliver();
  expect(pager.alerts).toMatchObject([
    { summary: `Held: nightly, run ${runId}`, severity: 'error', links: [{ href: expect.stringContaining(runId) }] },
  ]);
  expect(pager.alerts[0].log).toHaveLength(1);
  expect(pager.alerts[0].custom_details).toEqual({
    'What happened': expect.stringContaining('PARSE_SYNTAX_ERROR'),
    'What to do': expect.stringContaining(`tuckpoint approve ${runId}`),
  });

  await operations.approve(run, {});
  await world.advance(MINUTE);
  await deliver();
  expect(states(world)).toEqual(['resolved']);
  expect(chat.cards[1].text).toContain('Approved by operator');

  await world.settled(runId);
  await deliver({ backwards: true });
  expect(states(world)).toEqual(['resolved', 'open']);

  await operations.approve(run, {});
  expect((await world.outcome(runId)).kind).toBe('succeeded');
  await deliver({ backwards: true });
  expect(states(world)).toEqual(['resolved', 'resolved']);
  expect(titles(world)).toEqual(['Held', 'Repairing', 'Held', 'Hold ended']);
  expect(chat.cards[3].text).toContain('The run succeeded after 2 repairs.');
});

test.for([
  ['is rejected', ({ operations, run }) => operations.reject(run, {}), 'Hold ended', 'operator'],
  ['expires', (world) => world.advance(HOUR).then(world.sweep), 'Hold expired', 'Nobody approved'],
  [
    'is repaired in Databricks',
    async (world) => {
      world.simulator.repair(world.runId);
      await world.until(async () => (await world.record(world.runId)).outcome.kind === 'succeeded');
    },
    'Hold ended',
    'The run succeeded',
  ],
])('a hold that %s is resolved, and pages no more', async ([, end, title, text]) => {
  const world = await heldRun([BUG, {}], { settings: { holdHours: 0.5 } });
  await world.deliver();
  await end(world);
  await world.deliver();
  expect(states(world)).toEqual(['resolved']);
  expect(titles(world)).toEqual(['Held', title]);
  expect(world.chat.cards[1].text).toContain(text);
});

test('a hold whose job leaves the policy is resolved, although its outcome is not announced', async () => {
  const world = await heldRun(BUG);
  await world.deliver();
  const services = world.wrapServices(world.services);
  const ending = { kind: 'left', failure: 'original', reasons: [leave('not-managed', 'The job is off.')] };
  await settle(services, await world.record(world.runId), ending);
  expect(world.queue).toMatchObject([{ type: 'refresh' }]);
  await world.deliver();
  expect(states(world)).toEqual(['resolved']);
});

test('a hold that has ended before its notice arrives pages nobody', async () => {
  const world = await heldRun([BUG, {}]);
  await world.operations.reject(world.run, {});
  await world.deliver({ backwards: true });
  expect([world.pager.alerts, world.chat.cards]).toEqual([[], []]);
});

test('a hold for input is resolved when that comes, before the repair ends', async () => {
  const world = await startOnCallWorld({ sweepMinutes: 5 });
  const { simulator } = world;
  const file = '/Volumes/prod/raw/in/orders.csv';
  const runId = simulator.start(world.addJob(etl(), { load: simulator.inputs.reader([file]) }));
  await world.settled(runId);
  await world.deliver();
  expect(states(world)).toEqual(['open']);
  simulator.inputs.put({ [file]: 'abc' });
  await world.until(() => world.repairs(runId).length > 0);
  await world.deliver();
  expect([states(world), titles(world)]).toEqual([['resolved'], ['Held', 'Repairing']]);
});

test('an outage pages once and resolves, and its runs never page', async () => {
  const policy = { brake: { runs: 2 }, jobs: [{ match: { name: '*' }, tasks: { '*': { idempotent: true } } }] };
  const world = await startOnCallWorld({ policy });
  const runIds = [1, 2, 3].map(() => world.start([FLAKY, {}]));
  await world.until(() => world.queue.some(({ type }) => type === 'outage'));
  const began = world.queue.find(({ type }) => type === 'outage');
  await world.deliver();
  expect(world.pager.open()).toMatchObject([{ summary: expect.stringMatching(/^Outage: /) }]);
  for (const runId of runIds) await world.settled(runId);
  world.queue.push(began);
  await world.deliver();
  expect([states(world), titles(world)]).toEqual([['resolved'], ['Outage', 'Outage ended']]);
});
