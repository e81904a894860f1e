import {
  bindingReasons,
  causeOf,
  causeOfReason,
  isHarmlessToWaive,
  needsOwnApproval,
  riskOfWaiving,
} from '../../model/hold-cause.ts';
import type { Outcome } from '../../model/outcome.ts';
import type { Reason } from '../../model/reasons.ts';
import type { RunRecord } from '../../model/run-record.ts';
import { headline } from '../../text/phrases.ts';
import { oneLine } from '../../text/plain.ts';
import { hasChoices } from '../choices.ts';
import type { Answer } from '../operations/preview-answers.ts';

/** `status` prints both a reason's code and its rule, so either names it. */
export const isNamed = (reason: Reason, causes: readonly string[]): boolean =>
  causes.includes(causeOfReason(reason)) || causes.includes(reason.code);

export const firstLine = ({ message }: Reason): string => oneLine(headline(message), 300);

/** Why an answer to many holds leaves this one held, if it does. The preview and the answer both ask. */
export function furtherReasons(
  { answer, causes }: Answer,
  { approval }: RunRecord,
  hold: Outcome,
): { further: string[]; why: string } | undefined {
  const own = causeOf(hold).cause;
  const isAnswered = (reason: Reason) => {
    const isMeant = causes ? isNamed(reason, causes) : causeOfReason(reason) === own;
    if (!isMeant || answer === 'reject') return isMeant;
    return causes ? !needsOwnApproval(reason) : isHarmlessToWaive(reason);
  };
  const left = bindingReasons(hold).filter((reason) => !isAnswered(reason));
  const worst = left.find(needsOwnApproval) ?? left.find(riskOfWaiving) ?? left[0];
  if (worst) return { further: [...new Set(left.map(causeOfReason))], why: firstLine(worst) };

  // An approval carries on what an earlier one for the same failure allowed, which no preview shows.
  if (answer === 'reject' || approval?.failure !== hold.failure) return undefined;
  const waived = hold.reasons.filter((reason) => approval.covers.includes(reason.key) && needsOwnApproval(reason));
  if (waived.length === 0 && approval.rollbacks.length === 0 && !hasChoices(approval.choices)) return undefined;
  return {
    further: [...new Set(waived.map(causeOfReason))],
    why: `${approval.by} approved it earlier with a rollback, choices or a waived risk, which would apply again.`,
  };
}
