import { HOUR } from '../../../shared/util/clock.ts';
import type { Figure } from '../figure.ts';
import { median, quantile } from '../statistics.ts';
import { comparing, percentRecovered, recoveredKeys, requestSeconds, type Results } from './compare.ts';
import type { Fate } from './score.ts';

export interface DeclaredResults extends Results<'repairsFireWebhooks' | 'repairsAreSilent'> {
  /** By key: the failures that the declarations allow to be repaired, and those in a task that has none. */
  recoverable: Set<string>;
  undeclared: Set<string>;
}

const ofPassing = (fates: Fate[]) => requestSeconds(fates.filter(({ cause }) => cause === 'passing'));

export function declaredFigures(results: DeclaredResults): Figure[] {
  const { baselines, recoverable, undeclared } = results;
  const compare = comparing(results);
  const { eachWay, ofAll } = compare;
  const byPolling = recoveredKeys(baselines.polling);
  const lost = compare.daily(({ key, recovered }) => undeclared.has(key) && !recovered && byPolling.has(key));

  return [
    compare.duplicated(),
    compare.sentTwice(),
    compare.restarted(),
    ofAll(
      'Runs recovered unattended, of those that the declarations allow (%)',
      (fates) => percentRecovered(fates.filter(({ key }) => recoverable.has(key))),
      () => ({ atLeast: 98 }),
      Math.min,
    ),
    ofAll('Runs recovered unattended with no duplicate, of all failures (%)', percentRecovered, undefined, Math.min),
    eachWay('Undeclared tasks held that a blind repair recovered cleanly, a day', ({ fates }) => lost(fates)),
    compare.wasted(),
    ofAll('Failure to repair request, passing faults, median (s)', (fates) => median(ofPassing(fates))),
    ofAll('Failure to repair request, passing faults, p99 (s)', (fates) => quantile(ofPassing(fates), 0.99)),
    compare.toSuccess('passing', 'passing faults'),
    compare.toSuccess('compute', 'no compute'),
    compare.calls(),
    eachWay('State transitions for a repaired run, median', ({ transitions }) => median(transitions)),
    eachWay('AWS bill ($ a month)', ({ consumption }) => compare.awsBill(consumption)),
    compare.idleBill(),
    compare.statements(),
    eachWay(
      'Hours a day that they keep a warehouse awake, at a 10 min auto-stop',
      ({ consumption }) => consumption.warehouseAwakeMs / HOUR,
    ),
  ];
}
