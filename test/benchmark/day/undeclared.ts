import { WORKSPACE } from '../../../cli/demo/system.ts';
import { readAuditCursor, saveAuditCursor } from '../../../shared/ledger/audit-cursor.ts';
import { DEFAULT_SETTINGS } from '../../../shared/policy/resolve.ts';
import { DAY, HOUR } from '../../../shared/util/clock.ts';
import type { DeployedSystem } from '../../simulation/layers/deployed-system.ts';
import { INVENTORY, takeInventory } from '../bill/inventory.ts';
import { deploy } from '../contenders/tuckpoint.ts';
import { failing } from '../fleet/fleet.ts';
import { DAY_BEGINS } from '../fleet/schedule.ts';
import { drawUndeclared, type UndeclaredRun } from '../fleet/undeclared/fleet.ts';
import { inWorkers, workerTask } from '../workers.ts';
import { combine, consumptionOf, type Consumption } from './consumption.ts';
import { earlierRuns, EVE_MS, rememberLibraries } from './eve.ts';
import { oneDayOf, playBaselines, playIdleDay, playOut, PLAYS, playWindow, poolDays, type Played } from './plays.ts';
import type { UndeclaredResults } from './undeclared-figures.ts';

const HERE = import.meta.url;

/** A run that starts later than this after a failure does not change what becomes of it. */
const NEIGHBOUR_MS = 3 * HOUR;

/** The failing runs, and those of the same jobs that a repair can meet. */
function aroundFailures(runs: UndeclaredRun[]): UndeclaredRun[] {
  const failures = Map.groupBy(failing(runs), ({ job }) => job);
  return runs.filter(({ job, startsMs }) =>
    failures.get(job)?.some((failure) => startsMs >= failure.startsMs && startsMs < failure.startsMs + NEIGHBOUR_MS),
  );
}

const withoutFaults = (runs: UndeclaredRun[]) => runs.map((run) => ({ ...run, fault: undefined }));

async function endAudits({ ledger: { table }, time }: DeployedSystem): Promise<void> {
  const cursor = await time.run(readAuditCursor(table, WORKSPACE));
  await time.run(saveAuditCursor(table, WORKSPACE, { ...cursor, dueAt: DAY_BEGINS + 365 * DAY }));
}

/** A `whole` day has every healthy run, and goes on until its last hold has expired unanswered. */
export async function playDay(
  seed: number,
  settled: boolean,
  whole: boolean,
  drawn = drawUndeclared(seed),
): Promise<Played> {
  const runs = whole ? drawn.runs : aroundFailures(drawn.runs);
  const policy = { ...drawn.policy, defaults: settled ? { moreMemory: 2, onDemand: true } : undefined };
  const fleet = { ...drawn, runs: [...earlierRuns(seed, runs), ...runs], policy };
  const deployed = await deploy(fleet, { seed, startAt: DAY_BEGINS - EVE_MS });
  const { system } = deployed;
  if (settled) await rememberLibraries(deployed, runs);
  await system.time.advance(DAY_BEGINS - system.time.clock.now());
  const before = consumptionOf(system);
  await system.time.advance(DAY);
  // The next is another day's.
  await endAudits(system);
  const played = await playOut(deployed, runs, whole ? DEFAULT_SETTINGS.holdHours * HOUR : 0);
  return { ...played, consumption: combine([1, played.consumption], [-1, before]) };
}

/** The sweep's calls depend on how many runs are active at once, so the sample is of time and not of runs. */
export function sampleHealthyDay(seed: number, onlyAroundFailures: boolean): Promise<Consumption> {
  const fleet = drawUndeclared(seed);
  const runs = withoutFaults(onlyAroundFailures ? aroundFailures(fleet.runs) : fleet.runs);
  return playWindow({ ...fleet, runs }, seed, 3 * HOUR, (onlyAroundFailures ? 8 : 2) * HOUR);
}

export function playBaselinesOf(seed: number) {
  const fleet = drawUndeclared(seed);
  return playBaselines(seed, fleet, aroundFailures(fleet.runs));
}

/** One day's failures, and a sample of its healthy runs. */
export async function quickUndeclared(seed: number): Promise<UndeclaredResults> {
  const [settled, dayOne, healthy, playedTwice, baselines, inventory, idle] = await inWorkers(
    workerTask(HERE, playDay, seed, true, false),
    workerTask(HERE, playDay, seed, false, false),
    workerTask(HERE, sampleHealthyDay, seed, false),
    workerTask(HERE, sampleHealthyDay, seed, true),
    workerTask(HERE, playBaselinesOf, seed),
    workerTask(INVENTORY, takeInventory),
    workerTask(PLAYS, playIdleDay, seed),
  );
  for (const way of [dayOne, settled])
    way.consumption = combine([1, oneDayOf(way.consumption, idle)], [1, healthy], [-1, playedTwice]);
  return { days: 1, ways: { dayOne, settled }, baselines, idle, inventory };
}

export const pooledUndeclared = (seeds: number[]): Promise<UndeclaredResults> =>
  poolDays(seeds, {
    baselines: (seed) => workerTask(HERE, playBaselinesOf, seed),
    ways: {
      dayOne: (seed, whole) => workerTask(HERE, playDay, seed, false, whole),
      settled: (seed, whole) => workerTask(HERE, playDay, seed, true, whole),
    },
  });
