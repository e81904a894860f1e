import type { Outcome } from '../../../shared/model/outcome.ts';
import type { ReasonCode } from '../../../shared/model/reasons.ts';
import { canBeWaived } from '../../../shared/model/waivers.ts';
import { TaskGraph, type Task } from './task-graph.ts';

// What an approval of a hold would send, and what it never reruns.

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
