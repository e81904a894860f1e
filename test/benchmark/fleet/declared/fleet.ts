import { DAY, MINUTE } from '../../../../shared/util/clock.ts';
import type { Behaviour, Workspace } from '../../../../simulator/index.ts';
import { Dice } from '../../../simulation/layers/dice.ts';
import { deal, exponential, shareOf } from '../draws.ts';
import {
  COMPUTE_START_MS,
  drawTimes,
  FAILING_SHARE,
  JOBS,
  loadOf,
  RUNS,
  taskTimes,
  UNKNOWN_SHARE,
  type Fault,
  type Fleet,
  type FleetRun,
} from '../fleet.ts';
import { taskOf, upTo } from '../graphs.ts';
import { MESSAGES } from '../messages.ts';
import { DAY_BEGINS } from '../schedule.ts';
import { drawJobs, EFFECTS, policyOf, settingsOf, SHARE_WITH_HANDLER, type Job, type Task } from './jobs.ts';

// Jobs of several tasks whose code cannot be read, and most of which their owners have declared.

const CAUSES = { compute: 0.2, passing: 0.3, bug: 0.4, cancelled: 0.1 };

interface Planted extends Fault<Task> {
  /** Whether an appending task commits before it fails. */
  commits: boolean;
}

export type DeclaredRun = FleetRun<Job, Planted>;

/** One day's work, wholly decided by the seed. `scale` multiplies jobs and runs alike. */
export function drawDeclared(seed: number, scale = 1): Fleet<DeclaredRun> {
  const dice = new Dice(seed, 'fleet');
  const jobs = drawJobs(dice, JOBS * scale);
  const runs = upTo(RUNS * scale).map((index): DeclaredRun => {
    const job = jobs[index % jobs.length]!;
    return { job, taskMs: drawTimes(dice, job), startsMs: Math.floor(dice.next() * DAY) };
  });
  for (const sketch of sketchFaults(dice, Math.round(runs.length * FAILING_SHARE))) plant(dice, runs, sketch);
  return declaredFleet(jobs, runs);
}

export const declaredFleet = (jobs: Job[], runs: DeclaredRun[]): Fleet<DeclaredRun> => ({
  jobs,
  runs,
  policy: policyOf(jobs),
  install: (_, job) => settingsOf(job),
  // The runs of a job are independent because each loads a batch of its own.
  parametersOf: (run) => ({ date: new Date(DAY_BEGINS - DAY).toISOString().slice(0, 10), batch: loadOf(run) }),
  behaviourOf,
});

function sketchFaults(dice: Dice, count: number) {
  const timeOf = taskTimes(dice, count);
  const caused = deal(
    dice,
    upTo(count).map(() => ({})),
    () => [],
    (draw) => ({ cause: shareOf(CAUSES, draw) }),
  );
  const worded = deal(
    dice,
    caused,
    (one) => [one.cause],
    (draw) => ({ known: draw >= UNKNOWN_SHARE }),
  );
  const kindOf = (one: (typeof worded)[number]) => [one.cause, one.known];
  const timed = deal(dice, worded, kindOf, timeOf);
  const placed = deal(dice, timed, kindOf, (draw) => ({ effects: shareOf(EFFECTS, draw) }));
  const placeOf = (one: (typeof placed)[number]) => [one.cause, one.effects];
  const committing = deal(dice, placed, placeOf, (draw) => ({ commits: draw < 1 / 3 }));
  return deal(dice, committing, placeOf, (draw) => ({ hasHandler: draw < SHARE_WITH_HANDLER }));
}

/** Puts the fault in a random task, of those that it describes. */
function plant(dice: Dice, runs: DeclaredRun[], sketch: ReturnType<typeof sketchFaults>[number]): void {
  const { cause, known, effects, hasHandler } = sketch;
  for (;;) {
    const run = dice.pick(runs);
    const task = dice.pick(run.job.tasks);
    if (run.fault || task.effects !== effects || run.job.hasHandler !== hasHandler) continue;
    const message = cause === 'cancelled' ? '' : dice.pick(MESSAGES[cause][known ? 'known' : 'unknown']);
    const commits = sketch.commits && effects !== 'idempotent' && cause !== 'compute';
    run.taskMs[task.key] = sketch.taskMs;
    run.fault = { cause, task, message, commits, lastsMs: exponential(dice, 5 * MINUTE) };
    return;
  }
}

/** Whether a rerun would succeed, and the owners' declarations are enough to show that it duplicates nothing. */
export const isRecoverable = ({ cause, task, commits }: Planted): boolean =>
  cause === 'compute' || (cause === 'passing' && task.effects !== 'undeclared' && !commits);

/** A task commits just before it ends. One that fails in mid-task does so half way through. */
function behaviourOf(workspace: Workspace, run: DeclaredRun): Behaviour {
  const { job, taskMs, fault } = run;
  let clearsAt: number | undefined;
  return ({ taskKey, attempt, runId, now }) => {
    const { appendsTo: table } = taskOf(job, taskKey);
    const writeAt = (at: number) => (table ? [{ table, rows: [{ load: loadOf(run) }], at }] : []);
    const durationMs = taskMs[taskKey]!;
    const healthy = { durationMs, writes: writeAt(0.99) };
    if (fault?.task.key !== taskKey) return healthy;
    if (fault.cause === 'compute') {
      clearsAt ??= now + fault.lastsMs;
      return attempt === 0 || now < clearsAt ? { computeFails: fault.message } : healthy;
    }
    if (attempt > 0 && fault.cause !== 'bug') return healthy;
    const writes = fault.commits ? writeAt(0.5) : [];
    if (fault.cause !== 'cancelled') return { durationMs: durationMs / 2, writes, error: fault.message };
    workspace.after(COMPUTE_START_MS + durationMs / 2, () => workspace.cancel(runId));
    return { durationMs: Infinity, writes: writes.map((write) => ({ ...write, at: 0 })) };
  };
}
