import type { PolicyInput } from '../../../shared/policy/schema.ts';
import { MINUTE } from '../../../shared/util/clock.ts';
import type { Behaviour, JobSettings, Timing, Workspace } from '../../../simulator/index.ts';
import type { Dice } from '../../simulation/layers/dice.ts';
import { logNormal } from './draws.ts';
import type { Node } from './graphs.ts';

// What the two fleets have in common, which is all that a contender or a score may know of one.

export const COMPUTE_START_MS = 3 * MINUTE;
export const JOBS = 500;
export const RUNS = 10_000;
export const FAILING_SHARE = 0.03;
/** Of the errors' messages, those that no rule knows. */
export const UNKNOWN_SHARE = 1 / 5;

export type Cause = 'compute' | 'spot' | 'passing' | 'memory' | 'input' | 'bug' | 'cancelled';

export interface FleetTask extends Node {
  /** What it appends to, if it does. Each row names its `load`. */
  appendsTo?: string;
}

export interface FleetJob<Task extends FleetTask = FleetTask> {
  name: string;
  tasks: Task[];
}

export interface Fault<Task extends FleetTask = FleetTask> {
  cause: Cause;
  task: Task;
  message: string;
  /** How long compute or input stays away, from when the task first asks for it. */
  lastsMs: number;
}

export interface FleetRun<Job extends FleetJob = FleetJob, Planted extends Fault = Fault> {
  job: Job;
  /** From the start of the day. */
  startsMs: number;
  /** By task key. Every attempt of a task takes the same time, so every contender meets the same work. */
  taskMs: Record<string, number>;
  fault?: Planted;
}

export interface Fleet<Run extends FleetRun = FleetRun> {
  jobs: Run['job'][];
  runs: Run[];
  /** What the fleet's owners have told tuckpoint. */
  policy: PolicyInput;
  timing?: Partial<Timing>;
  /** Gives the workspace a job's code and inputs, and returns its settings. */
  install(workspace: Workspace, job: Run['job']): JobSettings;
  parametersOf?(run: Run): Record<string, string>;
  /** What the run's attempts do, and those of any new run that takes its place. */
  behaviourOf(workspace: Workspace, run: Run): Behaviour;
}

/** Names the run's work, for every contender alike. */
export const loadOf = ({ job, startsMs }: FleetRun): string => `${job.name}-${startsMs}`;

export const drawTaskMs = (dice: Dice): number => Math.ceil(logNormal(dice, 6 * MINUTE, 1));

export const drawTimes = (dice: Dice, { tasks }: FleetJob): FleetRun['taskMs'] =>
  Object.fromEntries(tasks.map(({ key }) => [key, drawTaskMs(dice)]));

/** Turns a uniform draw into a task's time. */
export function taskTimes(dice: Dice, count: number): (draw: number) => { taskMs: number } {
  const times = Array.from({ length: 100 * count }, () => drawTaskMs(dice)).sort((a, b) => a - b);
  return (draw) => ({ taskMs: times[Math.floor(draw * times.length)]! });
}

export const failing = <Run extends FleetRun>(runs: Run[]): Run[] => runs.filter(({ fault }) => fault);

export const healthy = <Run extends FleetRun>(runs: Run[]): Run[] => runs.filter(({ fault }) => !fault);

/** One run in `oneIn`, taken evenly from the shortest to the longest. */
export function sampleOf<Run extends FleetRun>(runs: Run[], oneIn: number): Run[] {
  return runs
    .map((run) => ({ run, lengthMs: lengthOf(run) }))
    .sort((a, b) => a.lengthMs - b.lengthMs)
    .filter((_, rank) => rank % oneIn === oneIn >> 1)
    .map(({ run }) => run);
}

/** If nothing fails. */
export function lengthOf({ job, taskMs }: Pick<FleetRun, 'job' | 'taskMs'>): number {
  const ends = new Map<string, number>();
  for (const { key, after } of job.tasks)
    ends.set(key, Math.max(0, ...after.map((other) => ends.get(other)!)) + COMPUTE_START_MS + taskMs[key]!);
  return Math.max(...ends.values());
}
