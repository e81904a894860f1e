import { needsPerson } from '../../shared/model/advice.ts';
import { MINUTE, SECOND } from '../../shared/util/clock.ts';
import { Dice } from '../simulation/layers/dice.ts';
import { deploy, untilSettled } from './contenders/tuckpoint.ts';
import { scoreOf } from './day/score.ts';
import { figure, type Figure } from './figure.ts';
import { declaredFleet, drawDeclared, type DeclaredRun } from './fleet/declared/fleet.ts';
import { COMPUTE_START_MS, UNKNOWN_SHARE } from './fleet/fleet.ts';
import { MESSAGES } from './fleet/messages.ts';
import { DAY_BEGINS } from './fleet/schedule.ts';
import { sum } from './statistics.ts';

export const STORM = import.meta.url;

const RUNS = 2000;
/** From the first failure. */
const LASTS_MS = 30 * MINUTE;

/** The fleet's runs, started within a minute, whose first task gets no compute until the cause has cleared. */
function stormOf(seed: number) {
  const dice = new Dice(seed, 'storm');
  const { jobs, runs } = drawDeclared(seed);
  // A handler would keep its run going past that minute.
  const ending = runs.filter(({ job }) => !job.hasHandler);
  const struck = ending.slice(0, RUNS).map(({ job, taskMs }): DeclaredRun => {
    const startsMs = dice.between(0, MINUTE);
    const message = dice.pick(MESSAGES.compute[dice.chance(UNKNOWN_SHARE) ? 'unknown' : 'known']);
    const lastsMs = COMPUTE_START_MS + LASTS_MS - startsMs;
    return {
      job,
      taskMs,
      startsMs,
      fault: { cause: 'compute', task: job.tasks[0]!, message, commits: false, lastsMs },
    };
  });
  return declaredFleet(jobs, struck);
}

/** The most of these times, which are in order, that fall in any one second. */
function peakOf(times: number[]): number {
  let first = 0;
  return times.reduce((most, time, last) => {
    while (times[first]! <= time - SECOND) first += 1;
    return Math.max(most, last - first + 1);
  }, 0);
}

export async function playStorm(seed: number): Promise<Figure[]> {
  const { system, stage, notices } = await deploy(stormOf(seed), { seed, rateLimits: true });
  const clearsAt = DAY_BEGINS + COMPUTE_START_MS + LASTS_MS;
  await untilSettled(system);

  const { records } = system.simulator;
  const { fates, calls } = scoreOf(system.simulator, stage, stage.runIds.keys());
  // Requests that the rate limit turned away count too.
  const requests = records.repairs.map(({ at }) => at);
  const after = records.repairs.filter(({ at, accepted }) => accepted && at >= clearsAt).map(({ at }) => at);
  // Probes go one at a time, so draining has begun when twenty repairs fall within ten seconds.
  const drain = after.slice(after.findIndex((at, index) => (after[index + 19] ?? Infinity) - at <= 10 * SECOND));
  const [drainBegan = NaN, drainEnded = NaN] = [drain[0], drain.at(-1)];
  const { transitions } = system.usage();
  await system.close();

  return [
    figure('Repairs sent before the cause clears', requests.filter((at) => at < clearsAt).length, { atMost: 50 }),
    figure('Pages, to the end', [...notices.values()].filter(needsPerson).length, { atMost: 1 }),
    figure('From clearing until draining starts (min)', (drainBegan - clearsAt) / MINUTE, { atMost: 8 }),
    figure('Repairs a second, from then to the last', (drain.length - 1) / ((drainEnded - drainBegan) / SECOND), {
      atLeast: 4,
    }),
    figure('Most repair requests in any second', peakOf(requests), { atMost: 5 }),
    figure('Runs recovered with no duplicate', fates.filter(({ recovered }) => recovered).length, { atLeast: RUNS }),
    figure('Repairs sent twice', sum(fates.map(({ repairsSentTwice }) => repairsSentTwice)), { atMost: 0 }),
    figure('Databricks calls for each run', calls / RUNS),
    figure('State transitions for each run', transitions / RUNS),
  ];
}
