import type { PolicyInput } from '../../../../shared/policy/schema.ts';
import { graph, type JobSettings } from '../../../../simulator/index.ts';
import type { Dice } from '../../../simulation/layers/dice.ts';
import { deal, logNormal, shareOf } from '../draws.ts';
import type { FleetJob, FleetTask } from '../fleet.ts';
import { graphOf, SHAPE_NAMES, upTo, type Shape } from '../graphs.ts';

export const EFFECTS = { idempotent: 0.5, declared: 0.35, undeclared: 0.15 };
export type Effects = keyof typeof EFFECTS;
export const SHARE_WITH_HANDLER = 0.1;

export interface Task extends FleetTask {
  effects: Effects;
}

export interface Job extends FleetJob<Task> {
  hasHandler: boolean;
}

export function jobOf(name: string, shape: Shape, size: number, hasHandler: boolean, draw: () => Effects): Job {
  const tasks = graphOf(shape, size, hasHandler).map((node): Task => {
    const effects = draw();
    return { ...node, effects, appendsTo: effects === 'idempotent' ? undefined : `prod.${name}.${node.key}` };
  });
  return { name, tasks, hasHandler };
}

export function drawJobs(dice: Dice, count: number): Job[] {
  const sketches = upTo(count).map((index) => ({ name: `job${index}` }));
  const handlers = (draw: number) => ({ hasHandler: draw < SHARE_WITH_HANDLER });
  return deal(dice, sketches, () => [], handlers).map(({ name, hasHandler }) => {
    const size = Math.min(40, Math.max(2, Math.round(logNormal(dice, 8, 0.7))));
    return jobOf(name, dice.pick(SHAPE_NAMES), size, hasHandler, () => shareOf(EFFECTS, dice.next()));
  });
}

export function settingsOf({ name, tasks }: Job): JobSettings {
  const sketches = tasks.map(({ key, after, runIf }) => [key, { after, ...(runIf && { run_if: runIf }) }]);
  const parameters = ['date', 'batch'].map((parameter) => ({ name: parameter, default: '' }));
  return graph(Object.fromEntries(sketches), { name, parameters, max_concurrent_runs: 1000 });
}

function declarationsOf({ effects, key, appendsTo }: Task) {
  if (effects === 'undeclared') return [];
  return [[key, appendsTo ? { writes: [appendsTo] } : { idempotent: true }] as const];
}

/** What the fleet's owners declare. Every other setting is the default. */
export const policyOf = (jobs: Job[]): PolicyInput => ({
  jobs: jobs.map(({ name, tasks }) => ({
    match: { name },
    mode: 'auto',
    repairAfterHandlers: true,
    independentRuns: true,
    tasks: Object.fromEntries(tasks.flatMap(declarationsOf)),
  })),
});
