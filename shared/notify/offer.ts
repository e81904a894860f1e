import type { Outcome } from '../model/outcome.ts';
import type { RunRef } from '../model/runs/ids.ts';
import { answersTo, summaryOf } from './next-steps.ts';
import { risksOf } from './risks.ts';

export const ANSWER_NAMES = ['rollback', 'remedy', 'approve', 'remember', 'reject'] as const;
export type AnswerName = (typeof ANSWER_NAMES)[number];

export interface OfferedAnswer {
  name: AnswerName;
  /** As in the message's commands, such as "To leave it failed". */
  purpose: string;
  /** Whether it accepts harm to a table. */
  risky: boolean;
  /** What else it accepts. Each completes "The repair". */
  otherRisks: string[];
}

/** What can be answered, for a receiver that has buttons. */
export interface Offer extends RunRef {
  hold: string;
  /** The safest comes first. */
  answers: OfferedAnswer[];
}

const offersRemembering = ({ reasons }: Outcome) =>
  reasons.some(({ effect, rememberable }) => effect === 'hold' && rememberable);

/** The answers that a stack carries out itself. A rollback with a person's own credentials is not one. */
export function offerOf({ workspace, runId }: RunRef, hold: Outcome, allowsRollback: boolean): Offer {
  const summary = summaryOf(hold, allowsRollback);
  const answers = answersTo(summary).flatMap(({ name, verb, purpose }): OfferedAnswer[] => {
    if (name === 'undo' || verb === 'rollback') return [];
    const risky = name !== 'reject' && (name === 'rollback' ? summary.riskAfterRollback : summary.risk) !== undefined;
    const otherRisks = name === 'reject' ? [] : risksOf(hold, { rollback: name === 'rollback' }).others;
    const answer = { name, purpose, risky, otherRisks };
    if (name !== 'approve' || !offersRemembering(hold)) return [answer];
    return [
      answer,
      { ...answer, name: 'remember', purpose: `${purpose}, and vouch for the quoted code until it changes` },
    ];
  });
  return { workspace, runId, hold: hold.id, answers };
}
