import { WORKSPACE } from '../../../cli/demo/system.ts';
import type { TaskDeclaration } from '../../../shared/policy/schema.ts';
import { HOUR, MINUTE } from '../../../shared/util/clock.ts';
import { startDeployedSystem, type DeployedSystem } from '../../simulation/layers/deployed-system.ts';
import { PASSING_FAULT, pipeline, policyWith, tablesOf, times, wallMs, workflowOf, type Trial } from './inputs.ts';

// The deployed handlers, in one process. Waiting is virtual there, so the wall clock shows what is computed: by the
// handlers, and by the simulator and the emulators that answer them.

async function onRig(work: (system: DeployedSystem) => Promise<number>, load?: TaskDeclaration): Promise<number> {
  const system = await startDeployedSystem({
    seed: 1,
    policy: policyWith(load),
    sweepMinutes: 0,
    timing: { setupMs: 0, taskMs: 1 },
  });
  return work(system).finally(() => system.close());
}

const invoke = (system: DeployedSystem, name: 'sweep' | 'workflow', event: object) =>
  system.time.run(system.lambda.invoke(name, { workspace: WORKSPACE, ...event }));

const untilRepairSent = ({ time, simulator }: DeployedSystem) =>
  time.until(() => simulator.records.repairs.length > 0, HOUR);

/** Its webhook, if it has one, is a minute away. */
async function failRun(system: DeployedSystem, tasks: number, hooked: boolean): Promise<string> {
  const { simulator } = system;
  simulator.webhooks.policy = () => (hooked ? [MINUTE] : []);
  const runId = simulator.start(system.addJob(pipeline(tasks), { load: PASSING_FAULT }));
  await system.time.advance(MINUTE / 2);
  return runId;
}

const launch = (system: DeployedSystem, tasks: number) =>
  invoke(system, 'workflow', { action: 'launch', target: { workflow: workflowOf(tasks) }, token: 'once' });

export const HANDLERS: Trial[] = [
  {
    name: 'Webhook, until the repair is sent',
    unit: 'tasks',
    sizes: [10, 1000],
    time: (tasks) =>
      onRig(async (system) => {
        await failRun(system, tasks, true);
        return wallMs(() => untilRepairSent(system));
      }),
  },
  {
    name: 'Sweep, until the repair is sent',
    unit: 'tasks',
    sizes: [10, 1000],
    time: (tasks) =>
      onRig(async (system) => {
        await invoke(system, 'sweep', {});
        await failRun(system, tasks, false);
        return wallMs(() => invoke(system, 'sweep', {}).then(() => untilRepairSent(system)));
      }),
  },
  {
    name: 'Launch state',
    unit: 'tasks',
    sizes: [3, 1000],
    time: (tasks) => onRig((system) => wallMs(() => launch(system, tasks))),
  },
  {
    name: 'Watch state, one look',
    unit: 'tasks',
    sizes: [3, 1000],
    time: (tasks) =>
      onRig(async (system) => {
        const runId = await failRun(system, tasks, false);
        return wallMs(() => invoke(system, 'workflow', { action: 'watch', runId, watcher: { task: 't0' } }));
      }),
  },
  {
    name: 'Synth',
    unit: 'policy entries',
    sizes: [10, 5000],
    async time(entries) {
      const { synthesize } = await import('../bill/synthesize.ts');
      const tasks = { load: { writes: tablesOf(2) }, '*': { idempotent: true } };
      const jobs = times(entries, (index) => ({ match: { name: `job${index}` }, mode: 'auto' as const, tasks }));
      return wallMs(() => synthesize({ jobs }));
    },
  },
];

/** Simulated milliseconds for the API's `plan`, where each statement takes 2 s. It shows how many are read at once. */
export const planLatencyMs = (count: number): Promise<number> =>
  onRig(
    async (system) => {
      for (const table of tablesOf(count)) system.simulator.addTable(table);
      const runId = await failRun(system, 10, false);
      const began = system.time.clock.now();
      const { body } = await system.time.run(system.api('plan', runId, {}));
      if (JSON.parse(body).verdict !== 'repair') throw new Error(`The plan was not to repair: ${body}`);
      return system.time.clock.now() - began;
    },
    { writes: tablesOf(count).map((table) => ({ table })) },
  );
