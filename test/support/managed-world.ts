import { onTestFinished } from 'vitest';
import { startWorld } from '../../cli/demo/world.ts';
import { chain } from '../../simulator/index.ts';

export const REPAIR = 'jobs/runs/repair';
export const LIST = 'jobs/runs/list';

export const followed = (world) => new Set(world.executions.list().map(({ input }) => input.runId));
export const cursorOf = (world) => world.services.ledger.sweepCursor('simulated');

/** A world in which every job is managed and every task idempotent. No sweep runs unless one is asked for. */
export async function startManagedWorld({ settings = {}, ...options } = {}) {
  const entry = { match: { name: 'nightly*' }, tasks: { '*': { idempotent: true } } };
  const policy = { defaults: { backoffSeconds: 0, ...settings }, jobs: [entry] };
  const world = await startWorld({ policy, sweepMinutes: 0, ...options });
  onTestFinished(() => world.close());
  const { simulator } = world;
  return {
    ...world,
    /** Starts a run of a new job, extract -> load -> report, in which load behaves as given. */
    start: (load, job = {}, run = {}) =>
      simulator.start(world.addJob(chain(['extract', 'load', 'report'], job), { load }), run),
    outcome: async (runId, withinMs) => (await world.settled(runId, withinMs)).outcome,
    record: (runId) => world.services.ledger.record(world.ref(runId)),
    ended: (runId) => world.until(() => !simulator.records.run(runId).active),
    /** The body of each repair request that left, whether or not it arrived. */
    sent: (runId) =>
      simulator.records.requests
        .filter(({ endpoint, body }) => endpoint === REPAIR && body.includes(runId))
        .map(({ body }) => body),
    repairs: (runId) => simulator.records.run(runId).rounds.slice(1),
    /** How the run's latest execution ended. */
    async result(runId) {
      await world.until(() => world.executions.list(runId).at(-1).result);
      return world.executions.list(runId).at(-1).result;
    },
  };
}

/** `wrapServices` that gives one part a ledger with some methods replaced. Each gets the real ledger first. */
export const withLedger = (part, replaced) => (services, which) => {
  if (which !== part) return services;
  const real = services.ledger;
  const get = (_, name) => replaced[name]?.bind(null, real) ?? real[name].bind?.(real) ?? real[name];
  return { ...services, ledger: new Proxy(real, { get }) };
};
