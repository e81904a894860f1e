import { HOUR } from '../../../shared/util/clock.ts';
import { monthlyBill, warehouseBill } from '../bill/prices.ts';
import { figure, type Figure } from '../figure.ts';
import { median } from '../statistics.ts';
import { comparing, percentRecovered, requestSeconds, type Results } from './compare.ts';
import type { Consumption } from './consumption.ts';
import type { Fate } from './score.ts';

export type UndeclaredResults = Results<'dayOne' | 'settled'>;

/** The figures that the chart and the README show. */
export const HEADLINES = {
  recovered: 'Failures recovered cleanly and unattended (%)',
  people: 'Mendable failures that cost a person, a day',
  duplicated: 'Loads duplicated by a rerun, a day',
  bill: 'The whole bill: AWS and the warehouse ($ a month)',
};

const isMendable = ({ cause }: Fate) => cause !== 'bug' && cause !== 'cancelled';
const isUnattended = ({ recovered, reported }: Fate) => recovered && !reported;
const costsAPerson = (fate: Fate) => isMendable(fate) && !isUnattended(fate);

export function undeclaredFigures(results: UndeclaredResults): Figure[] {
  const { ways, baselines } = results;
  const compare = comparing(results);
  const { eachWay, ofAll, daily } = compare;
  const unattended = (fates: Fate[]) =>
    percentRecovered(fates.map((fate) => ({ ...fate, recovered: isUnattended(fate) })));
  const doubled = new Set(
    baselines.polling.filter((fate) => fate.duplicatedLoads + fate.repeatedEffects > 0).map(({ key }) => key),
  );
  const costing = (name: string, counts: (fate: Fate) => boolean) =>
    ofAll(
      `of which ${name}`,
      daily((fate) => costsAPerson(fate) && counts(fate)),
    );
  const undoubled =
    (...causes: Fate['cause'][]) =>
    (fate: Fate) =>
      !doubled.has(fate.key) && causes.includes(fate.cause);
  const wholeBill = (consumption: Consumption) => compare.awsBill(consumption) + warehouseBill(consumption);

  return [
    // The first is judged on day one, and the second once settled.
    ofAll(
      HEADLINES.recovered,
      unattended,
      (...both) => ({ atLeast: Math.max(...both) }),
      () => unattended(ways.dayOne.fates),
    ),
    ofAll(
      HEADLINES.people,
      daily(costsAPerson),
      (...both) => ({ atMost: Math.min(...both) / 3 }),
      () => daily(costsAPerson)(ways.settled.fates),
    ),
    costing('a blind rerun repeats a load or an effect', ({ key }) => doubled.has(key)),
    costing('other passing faults', undoubled('passing')),
    costing('no compute or no spot capacity', undoubled('compute', 'spot')),
    costing('out of memory', undoubled('memory')),
    costing('late input', undoubled('input')),
    compare.duplicated(),
    compare.never('Outside effects repeated, a day', (fate) => fate.repeatedEffects),
    compare.sentTwice(),
    compare.restarted(),
    eachWay('Jobs left edited', ({ jobsLeftEdited }) => jobsLeftEdited, { atMost: 0 }),
    compare.toSuccess('passing', 'passing faults'),
    compare.toSuccess('compute', 'no compute'),
    compare.toSuccess('input', 'late input'),
    ofAll('Failure to repair request, all causes, median (s)', (fates) => median(requestSeconds(fates))),
    compare.wasted(),
    compare.calls(),
    // Neither baseline needs anything that its user does not have already.
    eachWay(HEADLINES.bill, ({ consumption }) => wholeBill(consumption), {
      baseline: 0,
      nativeRetries: 0,
      atMost: 150,
    }),
    eachWay('The same, had the warehouse its default 10 min auto-stop', ({ consumption }) =>
      wholeBill({ ...consumption, warehouseAwakeMs: consumption.awakeAtDefaultStopMs }),
    ),
    compare.idleBill(),
    compare.statements(),
    eachWay('Hours a day that they keep the warehouse awake', ({ consumption }) => consumption.warehouseAwakeMs / HOUR),
  ];
}

export function billFigures({ ways, idle, inventory }: UndeclaredResults): Figure[] {
  const itemsOf = (day: Consumption) => ({ ...monthlyBill(day, inventory), 'SQL warehouse': warehouseBill(day) });
  const settled: Record<string, number> = itemsOf(ways.settled.consumption);
  return Object.entries(itemsOf(idle)).map(([item, baseline]) => figure(item, settled[item]!, { baseline }));
}
