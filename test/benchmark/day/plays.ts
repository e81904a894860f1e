import type { Notice } from '../../../shared/model/notice.ts';
import { needsPerson } from '../../../shared/model/advice.ts';
import { DAY, HOUR, MINUTE } from '../../../shared/util/clock.ts';
import { INVENTORY, takeInventory } from '../bill/inventory.ts';
import { playNativeRetries, playPolling } from '../contenders/baselines.ts';
import { deploy, untilSettled } from '../contenders/tuckpoint.ts';
import { declaredFleet } from '../fleet/declared/fleet.ts';
import { sampleOf, type Fleet, type FleetRun } from '../fleet/fleet.ts';
import { sum } from '../statistics.ts';
import { inWorkers, workerTask, type WorkerTask } from '../workers.ts';
import type { Results } from './compare.ts';
import { combine, consumptionOf, type Consumption } from './consumption.ts';
import { scoreOf, type Fate } from './score.ts';

// What is played of either fleet.

export const PLAYS = import.meta.url;

export interface Played {
  fates: Fate[];
  jobsLeftEdited: number;
  /** For each run that a repair recovered, over all its executions. */
  transitions: number[];
  consumption: Consumption;
}

type Deployed<Run extends FleetRun> = Awaited<ReturnType<typeof deploy<Run>>>;

/** Plays until nothing is left to happen, and then for `afterwardsMs`. It scores these runs, and closes the system. */
export async function playOut<Run extends FleetRun>(
  deployed: Deployed<Run>,
  runs: Run[],
  afterwardsMs = 0,
): Promise<Played> {
  const { system, stage, notices } = deployed;
  await untilSettled(system);
  await system.time.advance(afterwardsMs);
  const { fates, jobsLeftEdited } = scoreOf(system.simulator, stage, runs);
  const executions = Map.groupBy(system.stepFunctions.list(), ({ input }) => input.runId);
  const transitions = fates
    .filter(({ recovered }) => recovered)
    .map(({ runIds }) => sum(runIds.flatMap((id) => executions.get(id) ?? []).map((one) => one.transitions.length)));
  const reported = new Set([...notices.values()].flatMap(reportedRunOf));
  const consumption = consumptionOf(system);
  await system.close();
  const told = fates.map((fate) => ({ ...fate, reported: fate.runIds.some((id) => reported.has(id)) }));
  return { fates: told, jobsLeftEdited, transitions, consumption };
}

const reportedRunOf = (notice: Notice) => (notice.type === 'outcome' && needsPerson(notice) ? notice.runId : []);

/** Consumption between two moments of the day, scaled to a day. They fall between sweeps. */
export async function playWindow<Run extends FleetRun>(
  fleet: Fleet<Run>,
  seed: number,
  fromMs: number,
  lengthMs: number,
) {
  const { system } = await deploy(fleet, { seed });
  await system.time.advance(fromMs + 4 * MINUTE);
  const before = consumptionOf(system);
  await system.time.advance(lengthMs);
  const after = consumptionOf(system);
  await system.close();
  return combine([DAY / lengthMs, after], [-DAY / lengthMs, before]);
}

export const playIdleDay = (seed: number): Promise<Consumption> => playWindow(declaredFleet([], []), seed, 0, HOUR);

/** The sweeps after the day's end would have run anyway. What the day left them to do stays in. */
export const oneDayOf = (whole: Consumption, idle: Consumption): Consumption =>
  combine([1, whole], [1 - whole.sweeps / idle.sweeps, idle]);

/** Plays `chosen` in full. Each run is polled by itself, so the calls for a sample of the rest scale to all of them. */
export function playBaselines<Run extends FleetRun>(seed: number, fleet: Fleet<Run>, chosen: Run[]) {
  const rest = [...new Set(fleet.runs).difference(new Set(chosen))];
  const sample = sampleOf(rest, 50);
  const polling = playPolling(seed, { ...fleet, runs: chosen });
  const restCalls = (playPolling(seed, { ...fleet, runs: sample }).calls * rest.length) / sample.length;
  return {
    polling: polling.fates,
    pollingCalls: polling.calls + restCalls,
    native: playNativeRetries(seed, { ...fleet, runs: chosen }).fates,
  };
}
export type Baselines = ReturnType<typeof playBaselines>;

interface Tasks<Way extends string> {
  baselines: (seed: number) => WorkerTask<Baselines>;
  ways: Record<Way, (seed: number, whole: boolean) => WorkerTask<Played>>;
}

/** The failures of several days. The first day is played whole, and gives the calls and the bill. */
export async function poolDays<Way extends string>(seeds: number[], tasks: Tasks<Way>): Promise<Results<Way>> {
  const [inventory, idle, ...baselines] = await inWorkers(
    workerTask(INVENTORY, takeInventory),
    workerTask(PLAYS, playIdleDay, seeds[0]!),
    ...seeds.map(tasks.baselines),
  );
  const names = Object.keys(tasks.ways) as Way[];
  const plays = await inWorkers(...seeds.flatMap((seed, day) => names.map((way) => tasks.ways[way](seed, day === 0))));
  const pool = (days: Played[]): Played => ({
    fates: days.flatMap(({ fates }) => fates),
    transitions: days.flatMap(({ transitions }) => transitions),
    jobsLeftEdited: sum(days.map(({ jobsLeftEdited }) => jobsLeftEdited)),
    consumption: oneDayOf(days[0]!.consumption, idle),
  });
  const ways = names.map((way, which) => [way, pool(plays.filter((_, index) => index % names.length === which))]);
  return {
    days: seeds.length,
    ways: Object.fromEntries(ways) as Record<Way, Played>,
    baselines: {
      polling: baselines.flatMap(({ polling }) => polling),
      native: baselines.flatMap(({ native }) => native),
      pollingCalls: baselines[0]!.pollingCalls,
    },
    idle,
    inventory,
  };
}
