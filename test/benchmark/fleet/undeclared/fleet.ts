import { DAY, HOUR, MINUTE, SECOND } from '../../../../shared/util/clock.ts';
import { Dice } from '../../../simulation/layers/dice.ts';
import { sum } from '../../statistics.ts';
import { deal, exponential, shareOf } from '../draws.ts';
import {
  drawTimes,
  FAILING_SHARE,
  lengthOf,
  RUNS,
  taskTimes,
  UNKNOWN_SHARE,
  type Cause,
  type Fault,
  type Fleet,
  type FleetRun,
} from '../fleet.ts';
import { upTo } from '../graphs.ts';
import { MESSAGES } from '../messages.ts';
import { behaviourOf } from './behaviour.ts';
import { KINDS } from './code.ts';
import { drawJobs, install, LIBRARY_SHARE, type Job, type Task } from './jobs.ts';

// Jobs shaped like those in public repositories, whose owners have only opted in.

const CAUSES: Record<Cause, number> = {
  compute: 0.1,
  spot: 0.05,
  passing: 0.3,
  memory: 0.1,
  input: 0.1,
  bug: 0.25,
  cancelled: 0.1,
};

interface Planted extends Fault<Task> {
  /** The one that fails, from 0. Those before it have done their work. */
  cell: number;
  needsGb?: { driver: number } | { executors: number };
}

export type UndeclaredRun = FleetRun<Job, Planted>;

/** One day's work, wholly decided by the seed. */
export function drawUndeclared(seed: number): Fleet<UndeclaredRun> {
  const dice = new Dice(seed, 'undeclared fleet');
  const jobs = drawJobs(dice);
  const counts = runsADay(dice, jobs);
  const runs = jobs.flatMap((job, index) => {
    const [count, phase] = [counts[index]!, dice.next()];
    return upTo(count).map((slot) => ({
      job,
      startsMs: Math.floor(((slot + phase) * DAY) / count),
      taskMs: drawTimes(dice, job),
    }));
  });
  const byJob = Map.groupBy(runs, ({ job }) => job);
  for (const sketch of sketchFaults(dice, Math.round(runs.length * FAILING_SHARE))) plant(dice, runs, byJob, sketch);
  for (const ofJob of byJob.values()) keepApart(ofJob);
  return {
    jobs,
    runs,
    policy: { jobs: [{ match: { name: '*' }, mode: 'auto' }] },
    timing: { warehouseStartMs: 10 * SECOND, warehouseIdleMs: MINUTE },
    install,
    behaviourOf,
  };
}

/** As evenly as can be, but no job runs for more than about half of the day. */
function runsADay(dice: Dice, jobs: Job[]): number[] {
  const most = jobs.map((job) => {
    const meanMs = sum(upTo(20).map(() => lengthOf({ job, taskMs: drawTimes(dice, job) }))) / 20;
    return Math.max(1, Math.floor(DAY / (2 * meanMs)));
  });
  const counts = jobs.map(() => 0);
  for (let turn = 0, dealt = 0; dealt < RUNS; turn += 1) {
    const index = turn % jobs.length;
    if (counts[index]! < most[index]!) [counts[index], dealt] = [counts[index]! + 1, dealt + 1];
  }
  return counts;
}

/** A run whose time comes before the last has ended follows it. */
function keepApart(runs: UndeclaredRun[]): void {
  let freeMs = 0;
  for (const run of runs) {
    run.startsMs = Math.max(run.startsMs, freeMs);
    freeMs = run.startsMs + lengthOf(run) + SECOND;
  }
}

function sketchFaults(dice: Dice, count: number) {
  const caused = deal(
    dice,
    upTo(count).map(() => ({})),
    () => [],
    (draw) => ({ cause: shareOf(CAUSES, draw) }),
  );
  const byCause = ({ cause }: { cause: Cause }) => [cause];
  const worded = deal(dice, caused, byCause, (draw) => ({ known: draw >= UNKNOWN_SHARE }));
  const byWording = (one: (typeof worded)[number]) => [one.cause, one.known];
  const timed = deal(dice, worded, byWording, taskTimes(dice, count));
  const mended = deal(dice, timed, byWording, (draw) => ({ fitsTwice: draw < 4 / 5 }));
  const placed = deal(dice, mended, byWording, (draw) => ({ kind: shareOf(KINDS, draw) }));
  const byKind = (one: (typeof placed)[number]) => [one.cause, one.kind];
  const calling = deal(dice, placed, byKind, (draw) => ({ callsLibrary: draw < LIBRARY_SHARE }));
  return deal(dice, calling, byKind, (draw) => ({ progress: draw }));
}

const LASTS: Partial<Record<Cause, (dice: Dice) => number>> = {
  compute: (dice) => exponential(dice, 5 * MINUTE),
  spot: () => 3 * HOUR,
  input: (dice) => exponential(dice, 30 * MINUTE),
};

/** So that a new run can be told from the job's other failures, and one fault is over before the next. */
const APART_MS = 6 * HOUR;

/** Puts the fault in a random task, of those that it describes. */
function plant(
  dice: Dice,
  runs: UndeclaredRun[],
  byJob: Map<Job, UndeclaredRun[]>,
  { cause, known, kind, callsLibrary, progress, fitsTwice, taskMs }: ReturnType<typeof sketchFaults>[number],
): void {
  for (;;) {
    const run = dice.pick(runs);
    const task = dice.pick(run.job.tasks);
    if (task.kind !== kind || task.callsLibrary !== callsLibrary || (cause === 'spot' && !run.job.onSpot)) continue;
    if (byJob.get(run.job)!.some(({ fault, startsMs }) => fault && Math.abs(startsMs - run.startsMs) < APART_MS))
      continue;
    const message = cause === 'cancelled' ? '' : dice.pick(MESSAGES[cause][known ? 'known' : 'unknown']);
    // The nodes have 16 GB.
    const gb = fitsTwice ? 30 : 60;
    run.taskMs[task.key] = taskMs;
    run.fault = {
      cause,
      task,
      message: message.replace('{input}', task.input),
      lastsMs: LASTS[cause]?.(dice) ?? 0,
      cell: cause === 'input' ? 0 : Math.floor(progress * task.cells.length),
      needsGb: cause === 'memory' ? (/executor/i.test(message) ? { executors: gb } : { driver: gb }) : undefined,
    };
    return;
  }
}
