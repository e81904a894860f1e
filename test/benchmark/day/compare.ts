import { monthlyBill } from '../bill/prices.ts';
import type { Inventory } from '../bill/inventory.ts';
import { figure, type Comparison, type Figure } from '../figure.ts';
import type { Cause } from '../fleet/fleet.ts';
import { median, sum } from '../statistics.ts';
import type { Consumption } from './consumption.ts';
import type { Baselines, Played } from './plays.ts';
import type { Fate } from './score.ts';

export interface Results<Way extends string> {
  days: number;
  /** tuckpoint plays each day in two ways. Consumption is that of one day. */
  ways: Record<Way, Played>;
  baselines: Baselines;
  idle: Consumption;
  inventory: Inventory;
}

export type Measure = (fates: Fate[]) => number;
type Target = (polling: number, native: number) => Comparison;

export const percentRecovered: Measure = (fates) =>
  (100 * fates.filter((fate) => fate.recovered).length) / fates.length;
export const requestSeconds = (fates: Fate[]) => fates.map(({ secondsToRequest }) => secondsToRequest);
export const recoveredKeys = (fates: Fate[]) => new Set(fates.filter((fate) => fate.recovered).map(({ key }) => key));

/** Ways to put tuckpoint's plays beside the baselines. Of the plays, the worse must meet a target. */
export function comparing<Way extends string>({ days, ways, baselines, idle, inventory }: Results<Way>) {
  const { polling, native, pollingCalls } = baselines;
  const plays = Object.entries<Played>(ways);

  function eachWay(
    name: string,
    read: (played: Played) => number,
    comparison: Comparison = {},
    worse = Math.max,
  ): Figure {
    const values = plays.map(([way, played]) => [way, read(played)] as const);
    const shown = Object.fromEntries(values.map(([way, value]) => [way, figure(name, value).value]));
    return { ...figure(name, worse(...values.map(([, value]) => value)), comparison), ways: shown };
  }

  /** Native retries send no request, so some measures do not apply to them. */
  function baselinesBy(measure: Measure, target?: Target): Comparison {
    const [baseline, retries] = [measure(polling), measure(native)];
    return { baseline, nativeRetries: Number.isNaN(retries) ? undefined : retries, ...target?.(baseline, retries) };
  }

  const ofAll = (name: string, measure: Measure, target?: Target, worse = Math.max) =>
    eachWay(name, ({ fates }) => measure(fates), baselinesBy(measure, target), worse);
  const daily =
    (count: (fate: Fate) => number | boolean): Measure =>
    (fates) =>
      sum(fates.map((fate) => Number(count(fate)))) / days;
  const never = (name: string, count: (fate: Fate) => number | boolean) =>
    ofAll(name, daily(count), () => ({ atMost: 0 }));
  const awsBill = (consumption: Consumption) => sum(Object.values(monthlyBill(consumption, inventory)));
  const byAll = [polling, ...plays.map(([, { fates }]) => fates)]
    .map(recoveredKeys)
    .reduce((a, b) => a.intersection(b));

  return {
    eachWay,
    ofAll,
    baselinesBy,
    daily,
    never,
    awsBill,
    duplicated: () => never('Loads duplicated by a rerun, a day', (fate) => fate.duplicatedLoads),
    sentTwice: () => never('Repairs sent twice, a day', (fate) => fate.repairsSentTwice),
    restarted: () =>
      never('Cancelled runs restarted, a day', ({ cause, repairs }) => cause === 'cancelled' && repairs > 0),
    wasted: () =>
      ofAll(
        'Execution minutes on reruns that fail again, a day',
        daily((fate) => fate.wastedMinutes),
        (ofPolling) => ({ atMost: ofPolling / 8 }),
      ),
    calls: () =>
      eachWay('Databricks calls a day', ({ consumption }) => consumption.databricksCalls, {
        baseline: pollingCalls,
        atMost: pollingCalls / 40,
      }),
    idleBill: () => figure('AWS bill when idle ($ a month)', awsBill(idle), { atMost: 6 }),
    statements: () => eachWay('SQL statements a day', ({ consumption }) => consumption.statements),
    toSuccess(cause: Cause, words: string): Figure {
      const measure: Measure = (fates) =>
        median(
          fates.filter((fate) => fate.cause === cause && byAll.has(fate.key)).map((fate) => fate.minutesToSuccess),
        );
      const baseline = measure(polling);
      const name = `Failure to success where both recover, ${words}, median (min)`;
      return eachWay(name, ({ fates }) => measure(fates), { baseline, atMost: 1.1 * baseline });
    },
  };
}
