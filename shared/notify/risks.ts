import type { Outcome } from '../model/outcome.ts';
import type { Reason } from '../model/reasons.ts';
import { harmsTable, riskOfApproving, riskOfWaiving, wasWaived } from '../model/waivers.ts';

// What an approval of a hold accepts, for messages, the terminal and the console. This is bundled for the browser, so
// it must not load Node or zod.

type Hold = Pick<Outcome, 'reasons'>;

export interface Approving {
  /** Those to rerun, if the person has chosen them. */
  tasks?: readonly string[];
  rollback?: boolean;
}

/** The writes that an earlier approval asked to have rolled back, which the next one goes on with. */
export const awaitsRollback = ({ effect, rollback }: Reason): boolean => effect === 'note' && rollback !== undefined;

/** The reasons that are waived or rolled back once it is given. */
export const answeredBy = ({ reasons }: Hold): Reason[] =>
  reasons.filter((reason) => reason.effect === 'hold' || wasWaived(reason) || awaitsRollback(reason));

const isUndone = ({ code, rollback }: Reason) => rollback !== undefined || code === 'rollback-incomplete';

/** A reason that is only about tasks which are left out has no risk. */
function acceptedBy(hold: Hold, { tasks, rollback }: Approving) {
  const rollsBack = rollback || hold.reasons.some(awaitsRollback);
  return answeredBy(hold)
    .filter((reason) => !(rollsBack && isUndone(reason)))
    .filter((reason) => !tasks || !reason.tasks || reason.tasks.some((key) => tasks.includes(key)))
    .flatMap((reason) => (reason.shows ? [reason, reason.shows] : [reason]));
}

/** All that it accepts: harm to a table, and the rest. */
export function risksOf(hold: Hold, approving: Approving) {
  const waived = acceptedBy(hold, approving);
  const phrasesOf = (some: typeof waived) => [...new Set(some.flatMap((reason) => riskOfWaiving(reason) ?? []))];
  return {
    toTables: phrasesOf(waived.filter(harmsTable)),
    others: phrasesOf(waived.filter((reason) => !harmsTable(reason))),
  };
}

/** The surest harm to a table, for where there is room for only one. */
export const worstRiskOf = (hold: Hold, approving: Approving = {}): string | undefined =>
  riskOfApproving(acceptedBy(hold, approving).map(({ code }) => code));
