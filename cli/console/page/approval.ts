import type { Outcome } from '../../../shared/model/outcome.ts';
import type { Reason, ReasonCode } from '../../../shared/model/reasons.ts';
import { canBeWaived, harmsTable, riskOfWaiving } from '../../../shared/model/waivers.ts';
import { TaskGraph, type Task } from './task-graph.ts';

// What an approval of a hold would do, given what the person has chosen.

type Hold = Pick<Outcome, 'reasons'>;

const has = ({ reasons }: Hold, wanted: ReasonCode) => reasons.some(({ code }) => code === wanted);

/** What is sent: a repair of this run, a repair of its child run, or a new run. */
export const rerunKindOf = (hold: Hold): 'repair' | 'child' | 'new-run' =>
  has(hold, 'child-only') ? 'child' : has(hold, 'single-task') ? 'new-run' : 'repair';

/** The tasks that no approval reruns, and those that cannot start without them. */
export function barredIn({ reasons }: Hold, tasks: readonly Task[]): Set<string> {
  const keys = new Set(reasons.flatMap((reason) => (canBeWaived(reason.code) ? [] : (reason.tasks ?? []))));
  const after = new TaskGraph(tasks).allDownstream(tasks.filter(({ key }) => keys.has(key)));
  return keys.union(new Set(after.filter(({ ending }) => ending === 'blocked').map(({ key }) => key)));
}

export interface Approving {
  /** Those to rerun, if the person has chosen them. */
  tasks?: readonly string[];
  rollback?: boolean;
  /** The keys of the reasons that an earlier approval waived. They are notes now, and stay waived. */
  covered?: readonly string[];
}

/** The writes that an earlier approval asked to have rolled back, which the next one goes on with. */
export const awaitsRollback = ({ effect, rollback }: Reason): boolean => effect === 'note' && rollback !== undefined;

/** The reasons that are waived or rolled back once it is given. */
export const answeredBy = ({ reasons }: Hold, covered: Approving['covered'] = []): Reason[] =>
  reasons.filter((reason) => reason.effect === 'hold' || covered.includes(reason.key) || awaitsRollback(reason));

const isUndone = ({ code, rollback }: Reason) => rollback !== undefined || code === 'rollback-incomplete';

/** What it accepts: harm to a table, and the rest. A reason that is only about tasks which are left out has no risk. */
export function risksOf(hold: Hold, { tasks, rollback, covered }: Approving) {
  const waived = answeredBy(hold, covered)
    .filter((reason) => !(rollback && isUndone(reason)))
    .filter((reason) => !tasks || !reason.tasks || reason.tasks.some((key) => tasks.includes(key)))
    .flatMap((reason) => (reason.shows ? [reason, reason.shows] : [reason]));
  const phrasesOf = (some: typeof waived) => [...new Set(some.flatMap((reason) => riskOfWaiving(reason) ?? []))];
  return {
    toTables: phrasesOf(waived.filter(harmsTable)),
    others: phrasesOf(waived.filter((reason) => !harmsTable(reason))),
  };
}
