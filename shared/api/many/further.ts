import { bindingReasons, causeOf, causeOfReason, reasonsToApprove } from '../../model/hold-cause.ts';
import type { Outcome } from '../../model/outcome.ts';
import type { Reason } from '../../model/reasons.ts';
import type { RunRecord } from '../../model/run-record.ts';
import { isHarmlessToWaive, needsOwnApproval, riskOfWaiving } from '../../model/waivers.ts';
import { headline, list } from '../../text/phrases.ts';
import { oneLine } from '../../text/plain.ts';
import { hasChoices } from '../choices.ts';
import type { Answer } from '../operations/preview-answers.ts';

/** `status` prints both a reason's code and its rule, so either names it. */
export const isNamed = (reason: Reason, causes: readonly string[]): boolean =>
  causes.includes(causeOfReason(reason)) || causes.includes(reason.code);

export const firstLine = ({ message }: Reason): string => oneLine(headline(message), 300);

const reasonsToAnswer = ({ answer }: Answer, hold: Outcome): Reason[] =>
  answer === 'approve' ? reasonsToApprove(hold) : bindingReasons(hold);

/** The reasons that an answer to many holds is for. One with a risk has to be named, and some cannot be approved so. */
export const answeredReasons = (given: Answer, hold: Outcome): Reason[] =>
  reasonsToAnswer(given, hold).filter((reason) => isAnswered(given, hold, reason));

function isAnswered({ answer, causes }: Answer, hold: Outcome, reason: Reason): boolean {
  const isMeant = causes ? isNamed(reason, causes) : causeOfReason(reason) === causeOf(hold).cause;
  if (!isMeant || answer === 'reject') return isMeant;
  return causes ? !needsOwnApproval(reason) : isHarmlessToWaive(reason);
}

/** Why an answer to many holds leaves this one held, if it does. The preview and the answer both ask. */
export function furtherReasons(
  given: Answer,
  { approval }: RunRecord,
  hold: Outcome,
): { further: string[]; why: string } | undefined {
  const answered = answeredReasons(given, hold);
  const left = reasonsToAnswer(given, hold).filter((reason) => !isAnswered(given, hold, reason) && !reason.mayLapse);
  const worst = left.find(needsOwnApproval) ?? left.find(riskOfWaiving) ?? left[0];
  if (worst) {
    const isAlone = given.answer === 'approve' && needsOwnApproval(worst);
    const all = [...new Set([...answered, ...left].map(causeOfReason))];
    const how = isAlone
      ? 'Read its evidence, and answer it alone.'
      : `To answer it with the rest, name as causes ${list(all)}.`;
    return { further: [...new Set(left.map(causeOfReason))], why: `${firstLine(worst)}\n${how}` };
  }

  // The hold is what was left after an earlier approval, whose terms no preview shows.
  if (given.answer === 'reject' || approval?.failure !== hold.failure) return undefined;
  const waived = hold.reasons.filter(
    (reason) => reason.effect === 'note' && approval.covers.includes(reason.key) && !isHarmlessToWaive(reason),
  );
  if (waived.length === 0 && approval.rollbacks.length === 0 && !hasChoices(approval.choices)) return undefined;
  return {
    further: [...new Set(waived.map(causeOfReason))],
    why: `${approval.by} approved it earlier with a rollback, choices or a waived risk, so answer it alone.`,
  };
}
