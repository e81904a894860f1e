import { SECOND } from '../../../shared/util/clock.ts';
import { graph, type Behaviours, type JobSettings, type Switches } from '../../../simulator/index.ts';
import type { Drought } from '../../../simulator/compute/compute.ts';
import type { Dice } from '../layers/dice.ts';
import { FAILURES, planTask, PLANTED_SECRETS, WRITES_NOTHING, type JobEntry, type TaskPlan } from './tasks.ts';

export const CALM_JOB = 'calm';
export const STORM_JOB = 'storm';
export const HOURLY_JOB = 'hourly';

const SHAPES = {
  chain: { a: {}, b: { after: ['a'] }, c: { after: ['b'] } },
  pair: { a: {}, b: { after: ['a'] } },
  fan: { a: {}, b: { after: ['a'] }, c: { after: ['a'] }, d: { after: ['b', 'c'] } },
  handler: { a: {}, b: { after: ['a'] }, tidy: { after: ['b'], run_if: 'ALL_DONE' as const } },
  single: { a: {} },
};

/** A policy that stands in no repair's way. */
export const WILLING = {
  mode: 'auto',
  maxRepairsPerDay: undefined,
  repairAfterHandlers: true,
  independentRuns: true,
  singleTask: 'run-now',
} satisfies Partial<JobEntry>;

export interface JobPlan {
  settings: JobSettings;
  behaviours: Behaviours;
  entry: JobEntry & Required<Pick<JobEntry, 'mode' | 'maxRepairs' | 'reflectionSeconds' | 'refusesStaleRepairId'>>;
  /** By key. */
  tasks: Record<string, TaskPlan>;
  /** How many runs the scenario starts while faults go on, each for a day of its own. */
  runs?: number;
  /** The day of each, where some are for the same. */
  days?: string[];
  /** The most memory that one of its tasks needs on a node. */
  needsGb?: number;
  /** What its cluster can be starved by. */
  drought?: Drought;
  /** The task that reads a file for each day, and when each day's came. */
  input?: { key: string; arrivals: Map<string, number> };
  /** It does not exist until a launch creates it. */
  launched?: boolean;
  /** A launch may start one more run of it. */
  launchedInto?: boolean;
  /** What a deployment has since made of `entry`. */
  changed?: { at: number; what: string; key: string; entry?: JobEntry };
}

/** By its mode, or because the policy has since dropped it. */
export const mayBeOff = ({ entry, changed }: JobPlan): boolean =>
  entry.mode === 'off' || (changed !== undefined && !changed.entry);

export const tablesOf = ({ tasks }: JobPlan): string[] => Object.values(tasks).flatMap(({ tables }) => tables);

/** With `safe`, one task is sure to fail, and only in ways that are safe to repair. */
export function planJob(dice: Dice, name: string, switches: Switches, safe = false): JobPlan {
  const shape = Object.entries(SHAPES[dice.pick(['chain', 'chain', 'pair', 'fan', 'handler', 'single'])]);
  const [fragile] = dice.pick(shape);
  const tasks = shape.map(([key, links]) => {
    const failureRate = safe ? Number(key === fragile) : key === fragile ? 0.9 : 0.15;
    const halfWritten = !safe && key === fragile && dice.chance(0.5);
    return {
      key,
      links,
      ...planTask(dice, {
        table: `prod.${name}.${key}`,
        path: `/Workspace/${name}/${key}`,
        failureRate,
        safe,
        halfWritten,
      }),
    };
  });
  const byKey = <T>(part: (task: (typeof tasks)[number]) => T) =>
    Object.fromEntries(tasks.map((task) => [task.key, part(task)]));
  const parameters = [
    { name: 'day', default: '2026-01-01' },
    { name: 'api_token', default: PLANTED_SECRETS.parameter },
  ];
  return {
    settings: graph(
      byKey(({ links, settings }) => ({ ...links, ...settings })),
      {
        name,
        parameters,
        max_concurrent_runs: dice.pick([1, 5, 5]),
        ...(!safe && dice.chance(0.03) && { continuous: {} }),
      },
    ),
    behaviours: byKey(({ behaviour }) => behaviour),
    tasks: byKey(({ plan }) => plan),
    runs: dice.pick([2, 1, 1]),
    entry: {
      match: { name },
      mode: dice.chance(0.8) ? 'auto' : dice.pick(['ask', 'ask', 'observe', 'off']),
      maxRepairs: dice.pick([0, 1, 2, 2, 2, 3, 4, 4]),
      maxRepairsPerDay: dice.pick([undefined, undefined, undefined, 1, 2]),
      reflectionSeconds: dice.pick([120, 300]),
      backoffSeconds: dice.pick([undefined, 0, 20]),
      pollSeconds: dice.pick([undefined, undefined, undefined, 30]),
      waitHours: 1,
      holdHours: dice.pick([0.25, 72, 72]),
      repairOn: dice.pick(['recoverable', 'recoverable', 'any']),
      repairAfterHandlers: dice.chance(0.7),
      independentRuns: dice.chance(0.7),
      singleTask: dice.pick(['hold', 'run-now', 'run-now', undefined, undefined]),
      refusesStaleRepairId: switches.refusesStaleRepairId && dice.chance(0.5),
      tasks: byKey(({ declaration }) => declaration),
    },
  };
}

/** A job that is always safe to repair, and gets no compute until `clearsAt`. */
export function planStormJob(dice: Dice, clearsAt: number): JobPlan {
  const outcome = () => (Date.now() < clearsAt ? FAILURES.compute : { durationMs: 40 * SECOND });
  return {
    settings: graph(SHAPES[dice.pick(['pair', 'pair', 'single'])], {
      name: STORM_JOB,
      parameters: [{ name: 'day', default: '2026-01-01' }],
      max_concurrent_runs: 10,
    }),
    behaviours: { a: outcome, b: {} },
    tasks: { a: WRITES_NOTHING, b: WRITES_NOTHING },
    runs: dice.between(3, 5),
    entry: {
      match: { name: STORM_JOB },
      mode: 'auto',
      maxRepairs: dice.pick([1, 2, 4]),
      reflectionSeconds: 120,
      backoffSeconds: dice.pick([undefined, 0]),
      waitHours: 1,
      independentRuns: true,
      singleTask: 'run-now',
      refusesStaleRepairId: false,
      tasks: { '*': { idempotent: true } },
    },
  };
}

/** A job that writes nothing and has a bug for its first few attempts. Some of its runs do the same work. */
export function planHourlyJob(dice: Dice): JobPlan {
  let failuresLeft = dice.between(1, 2);
  const days = Array.from({ length: dice.between(2, 4) }, () => dice.pick(['2026-11-01', '2026-11-01', '2026-11-02']));
  return {
    settings: graph(SHAPES.pair, {
      name: HOURLY_JOB,
      parameters: [{ name: 'day', default: '2026-01-01' }],
      max_concurrent_runs: 5,
    }),
    behaviours: { a: {}, b: () => (failuresLeft-- > 0 ? FAILURES.permanent : {}) },
    tasks: { a: WRITES_NOTHING, b: WRITES_NOTHING },
    runs: days.length,
    days,
    entry: {
      match: { name: HOURLY_JOB },
      mode: 'auto',
      maxRepairs: 2,
      reflectionSeconds: 120,
      onNewerRun: 'close',
      anyDay: true,
      refusesStaleRepairId: false,
      tasks: { '*': { idempotent: true } },
    },
  };
}

/** A job whose one run starts once faults have stopped, and whose policy lets it be repaired. */
export function planCalmJob(dice: Dice, switches: Switches): JobPlan {
  const plan = planJob(dice, CALM_JOB, switches, true);
  return { ...plan, runs: 0, entry: { ...plan.entry, ...WILLING, maxRepairs: 3 } };
}
