import { SECOND } from '../../../shared/util/clock.ts';
import type { Behaviour, DeliveryPolicy, JobSettings, Timing, Workspace } from '../../../simulator/index.ts';
import { outcomeOf } from '../../../simulator/runs/behaviour.ts';
import { Dice } from '../../simulation/layers/dice.ts';
import { COMPUTE_START_MS, type Fleet, type FleetJob, type FleetRun } from './fleet.ts';

// Puts a fleet into a simulated workspace. Every contender gets its work, faults and timings from here.

export const DAY_BEGINS = Date.UTC(2026, 10, 3);

export function timingOf(seed: number, { timing }: Pick<Fleet, 'timing'>): Partial<Timing> {
  const dice = new Dice(seed, 'reflection');
  const repairLagMs = () => dice.next() * 20 * SECOND;
  return { setupMs: COMPUTE_START_MS, statementMs: 2 * SECOND, warehouseStartMs: 0, repairLagMs, ...timing };
}

/** A webhook arrives after a second. 5% are lost, and 10% come again within ten seconds. */
export function webhooksOf(seed: number): DeliveryPolicy {
  const dice = new Dice(seed, 'webhooks');
  return () => {
    const draw = dice.next();
    if (draw < 0.05) return [];
    return draw < 0.15 ? [SECOND, dice.between(SECOND, 10 * SECOND)] : [SECOND];
  };
}

export interface Staging {
  addJob(settings: JobSettings): string;
  onStart?(runId: string): void;
}

/** A fleet in a workspace. */
export class Stage<Run extends FleetRun = FleetRun> {
  /** The ids of each planned run that has started: its own, and then those of any new runs in its place. */
  readonly runIds = new Map<Run, string[]>();
  /** By id, with the settings that each was given. */
  readonly jobs = new Map<string, JobSettings>();
  readonly #jobIds = new Map<FleetJob, string>();
  /** Of each job's latest failure, which is what a new run takes the place of. */
  readonly #failed = new Map<string, { runIds: string[]; behaviour: Behaviour }>();
  readonly #workspace: Workspace;
  readonly #fleet: Fleet<Run>;
  readonly #staging: Staging;

  constructor(workspace: Workspace, fleet: Fleet<Run>, staging: Staging) {
    [this.#workspace, this.#fleet, this.#staging] = [workspace, fleet, staging];
    for (const job of new Set(fleet.runs.map((run) => run.job))) this.#add(job);
  }

  /** Starts each run at its time of day. */
  schedule(runs: readonly Run[], now: number): void {
    for (const run of runs) this.#workspace.after(DAY_BEGINS + run.startsMs - now, () => this.start(run));
  }

  start(run: Run): string {
    const jobId = this.#jobIds.get(run.job)!;
    const behaviour = this.#fleet.behaviourOf(this.#workspace, run);
    const job_parameters = this.#fleet.parametersOf?.(run);
    const runId = this.#workspace.start(jobId, { trigger: 'PERIODIC', job_parameters, behaviours: { '*': behaviour } });
    const runIds = [runId];
    this.runIds.set(run, runIds);
    if (run.fault) this.#failed.set(jobId, { runIds, behaviour });
    this.#staging.onStart?.(runId);
    return runId;
  }

  #add(job: Run['job']): void {
    const workspace = this.#workspace;
    const jobId = this.#staging.addJob(this.#fleet.install(workspace, job));
    this.#jobIds.set(job, jobId);
    this.jobs.set(jobId, workspace.job(jobId));
    for (const { appendsTo } of job.tasks) if (appendsTo) workspace.addTable(appendsTo);
    const newRun: Behaviour = (context) => {
      const { runIds, behaviour } = this.#failed.get(jobId)!;
      if (!runIds.includes(context.runId)) runIds.push(context.runId);
      return outcomeOf(behaviour, context.attempt, () => context);
    };
    workspace.behave({ '*': newRun }, jobId);
  }
}
