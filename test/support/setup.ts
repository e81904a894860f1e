// The adoption commands in this process, against the simulator over loopback, on a clock that a sleep moves.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base } from 'vitest';
import { ManualClock, Workspace } from '../../simulator/index.ts';

const textOf = (lines) =>
  lines
    .map((line) =>
      [line]
        .flat()
        .map((span) => span.text ?? span)
        .join(''),
    )
    .join('\n');

async function startSetup() {
  const time = new ManualClock();
  const simulator = new Workspace({ clock: time, switches: { hugeIds: true } });
  await simulator.listen();
  const folder = mkdtempSync(join(tmpdir(), 'tuckpoint-'));
  const clock = { now: () => time.now(), sleep: async (ms) => simulator.skip(Math.ceil(ms)) };

  function context({ policy, ...options } = {}, { env, answer = true } = {}) {
    const said = [];
    if (typeof policy === 'object') writeFileSync(join(folder, 'policy.json'), JSON.stringify(policy));
    return {
      said,
      options: {
        days: 30,
        limit: 20,
        policy: typeof policy === 'object' ? join(folder, 'policy.json') : policy,
        ...options,
      },
      env: {
        DATABRICKS_HOST: simulator.url,
        DATABRICKS_TOKEN: simulator.token,
        DATABRICKS_WAREHOUSE_ID: simulator.warehouse.id,
        TUCKPOINT_HOME: folder,
        ...env,
      },
      clock,
      say: (...lines) => said.push(...lines),
      confirm: async () => (typeof answer === 'function' ? answer() : answer),
    };
  }

  return {
    simulator,
    folder,
    context,
    async run(command, options, surroundings) {
      const given = context(options, surroundings);
      const { status, json, lines } = await command(given);
      return { status, json, text: textOf([...given.said, ...lines]) };
    },
    /** Starts a run, and lets it end. */
    play(jobId, behaviours) {
      const runId = simulator.start(jobId, { behaviours });
      simulator.skip();
      return runId;
    },
    /** A person presses Repair after this long. */
    repairAfter(ms, runId) {
      simulator.skip(ms);
      simulator.repair(runId);
      simulator.skip();
    },
    /** The requests that could have changed something. */
    changes: () =>
      simulator.records.requests
        .filter(
          ({ method, endpoint, body }) =>
            method !== 'GET' && !(endpoint === 'sql/statements' && /"statement":"(DESCRIBE|SELECT)/.test(body)),
        )
        .map(({ method, endpoint }) => `${method} ${endpoint}`),
  };
}

export const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's dependencies from this pattern.
  async setup({}, use) {
    const setup = await startSetup();
    await use(setup);
    await setup.simulator.close();
    rmSync(setup.folder, { recursive: true, force: true });
  },
});
