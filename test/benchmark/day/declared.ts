import { DEFAULT_SETTINGS } from '../../../shared/policy/resolve.ts';
import { HOUR } from '../../../shared/util/clock.ts';
import { INVENTORY, takeInventory } from '../bill/inventory.ts';
import { deploy } from '../contenders/tuckpoint.ts';
import { drawDeclared, isRecoverable } from '../fleet/declared/fleet.ts';
import { failing, healthy, loadOf } from '../fleet/fleet.ts';
import { inWorkers, workerTask } from '../workers.ts';
import { combine, type Consumption } from './consumption.ts';
import type { DeclaredResults } from './declared-figures.ts';
import { playBaselines, playIdleDay, playOut, PLAYS, playWindow, poolDays, type Played } from './plays.ts';

const HERE = import.meta.url;

/** A `whole` day has its healthy runs too, and goes on until its last hold has expired unanswered. */
export async function playDay(seed: number, repairsFireWebhooks: boolean, whole: boolean): Promise<Played> {
  const fleet = drawDeclared(seed);
  const runs = whole ? fleet.runs : failing(fleet.runs);
  const deployed = await deploy({ ...fleet, runs }, { seed, switches: { repairsFireWebhooks } });
  return playOut(deployed, runs, whole ? DEFAULT_SETTINGS.holdHours * HOUR : 0);
}

/**
 * A day of healthy runs, from a sample. The sweep's calls depend on how many runs are active at once, so the sample is
 * of time and not of runs: four hours at the fleet's full rate, after six in which the workspace fills.
 */
export function sampleHealthyDay(seed: number): Promise<Consumption> {
  const fleet = drawDeclared(seed);
  return playWindow({ ...fleet, runs: healthy(fleet.runs) }, seed, 6 * HOUR, 4 * HOUR);
}

export function playBaselinesOf(seed: number) {
  const fleet = drawDeclared(seed);
  return playBaselines(seed, fleet, failing(fleet.runs));
}

function keysOf(seeds: number[]) {
  const runs = seeds.flatMap((seed) => failing(drawDeclared(seed).runs));
  return {
    recoverable: new Set(runs.filter(({ fault }) => isRecoverable(fault!)).map(loadOf)),
    undeclared: new Set(runs.filter(({ fault }) => fault!.task.effects === 'undeclared').map(loadOf)),
  };
}

/** One day's failures, both ways, and a sample of its healthy runs. */
export async function quickDeclared(seed: number): Promise<DeclaredResults> {
  const [fired, silent, healthyDay, baselines, inventory, idle] = await inWorkers(
    workerTask(HERE, playDay, seed, true, false),
    workerTask(HERE, playDay, seed, false, false),
    workerTask(HERE, sampleHealthyDay, seed),
    workerTask(HERE, playBaselinesOf, seed),
    workerTask(INVENTORY, takeInventory),
    workerTask(PLAYS, playIdleDay, seed),
  );
  // Both parts pay for the sweep's least work, so the sum errs on the high side.
  for (const way of [fired, silent]) way.consumption = combine([1, way.consumption], [1, healthyDay]);
  return {
    days: 1,
    ways: { repairsFireWebhooks: fired, repairsAreSilent: silent },
    baselines,
    idle,
    inventory,
    ...keysOf([seed]),
  };
}

export async function pooledDeclared(seeds: number[]): Promise<DeclaredResults> {
  const results = await poolDays(seeds, {
    baselines: (seed) => workerTask(HERE, playBaselinesOf, seed),
    ways: {
      repairsFireWebhooks: (seed, whole) => workerTask(HERE, playDay, seed, true, whole),
      repairsAreSilent: (seed, whole) => workerTask(HERE, playDay, seed, false, whole),
    },
  });
  return { ...results, ...keysOf(seeds) };
}
