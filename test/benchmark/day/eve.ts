import { HOUR, MINUTE } from '../../../shared/util/clock.ts';
import { Dice } from '../../simulation/layers/dice.ts';
import type { deploy } from '../contenders/tuckpoint.ts';
import { drawTimes, failing, lengthOf } from '../fleet/fleet.ts';
import { MESSAGES } from '../fleet/messages.ts';
import type { UndeclaredRun } from '../fleet/undeclared/fleet.ts';
import type { Job } from '../fleet/undeclared/jobs.ts';

// What has happened before the day that is scored.

/** The stack is deployed this long before the day. */
export const EVE_MS = 8 * HOUR;

const briefRun = (job: Job, startsMs: number): UndeclaredRun => ({
  job,
  startsMs,
  taskMs: Object.fromEntries(job.tasks.map(({ key }) => [key, MINUTE])),
});

/** Every job has succeeded before, in a run as long as any other, unless that would not be over in time. */
export const earlierRuns = (seed: number, runs: UndeclaredRun[]): UndeclaredRun[] =>
  [...new Set(runs.map(({ job }) => job))].map((job) => {
    const startsMs = -EVE_MS / 2;
    const run = { job, startsMs, taskMs: drawTimes(new Dice(seed, `the eve of ${job.name}`), job) };
    return startsMs + lengthOf(run) < -HOUR / 2 ? run : briefRun(job, startsMs);
  });

/**
 * A run that fails in the library's cell, for each task that will fail during the day and calls one. What is remembered
 * of any other task would change nothing. Nobody would vouch for a hold that quotes an outside effect too.
 */
function failuresInLibraries(runs: UndeclaredRun[]): UndeclaredRun[] {
  const tasks = new Map(failing(runs).map(({ job, fault }) => [fault!.task, job]));
  return [...tasks].flatMap(([task, job]) => {
    const cell = task.cells.findIndex(({ does }) => does === 'call a library');
    if (cell < 0 || task.cells.slice(0, cell).some(({ does }) => does === 'outside')) return [];
    const fault = { cause: 'passing', task, cell, message: MESSAGES.passing.known[0]!, lastsMs: 0 } as const;
    return { ...briefRun(job, -EVE_MS), fault };
  });
}

/** Has each unknown library hold a run, and answers that with `--remember`. */
export async function rememberLibraries(
  { system, stage }: Awaited<ReturnType<typeof deploy<UndeclaredRun>>>,
  runs: UndeclaredRun[],
): Promise<void> {
  const { time, simulator, events } = system;
  const held = new Set<string>();
  events.on(
    'notice',
    (notice) => notice.type === 'outcome' && notice.outcome.kind === 'held' && held.add(notice.runId),
  );
  const ofJobs = Map.groupBy(failuresInLibraries(runs), ({ job }) => job).values();
  const answered = ofJobs.map(async (ofJob, index) => {
    // Far enough apart not to look like an outage.
    await time.clock.sleep((index + 1) * MINUTE);
    for (const run of ofJob) {
      const runId = stage.start(run);
      while (!held.has(runId)) await time.clock.sleep(MINUTE);
      // A hold is announced just before it is saved.
      await time.clock.sleep(MINUTE);
      const { statusCode, body } = await system.api('approve', runId, { remember: true });
      if (statusCode !== 200) throw new Error(`Run ${runId} could not be remembered: ${body}`);
      // By then it has been rerun, or held again for an append.
      await time.clock.sleep(5 * MINUTE);
      while (stage.runIds.get(run)!.some((id) => simulator.records.run(id).active)) await time.clock.sleep(MINUTE);
    }
  });
  await time.run(Promise.all(answered), EVE_MS);
}
