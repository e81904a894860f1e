import type { Answered } from '../../shared/api/operations/answer-holds.ts';
import type { Answer, Preview } from '../../shared/api/operations/preview-answers.ts';
import type { Ended } from './follow-many.ts';
import type { Session } from './session.ts';

/** How far an answer to many holds has got. It can be told at any moment. */
export interface AnswerProgress {
  answer: Answer['answer'];
  session: Session;
  preview: Preview;
  results: Answered[];
  outcomes: Ended[];
}

export const approvedIn = ({ results }: AnswerProgress) =>
  results.flatMap(({ runId, result }) => (result === 'approved' ? runId : []));

export const unconfirmedIn = ({ preview, results }: AnswerProgress) => [
  ...new Set(preview.toAnswer.map(({ runId }) => runId)).difference(new Set(results.map(({ runId }) => runId))),
];

export function jsonOf(progress: AnswerProgress, outcome: string) {
  const { answer, session, preview, results, outcomes } = progress;
  const { otherCauses: _otherCauses, ...previewed } = preview;
  const unconfirmed = outcome === 'checked' || outcome === 'declined' ? [] : unconfirmedIn(progress);
  return { outcome, answer, workspace: session.workspace, ...previewed, results, unconfirmed, outcomes };
}

export type Standing = ReturnType<typeof standingOf>;

/** What is left to do once the command has ended. */
export function standingOf(progress: AnswerProgress) {
  const { answer, preview, results, outcomes } = progress;
  const has = (wanted: Answered['result']) => results.some(({ result }) => result === wanted);
  const unfinished = outcomes.filter(({ outcome, code }) => outcome !== 'succeeded' && code !== 'superseded');
  return {
    canRetry: has('failed'),
    hasFailed: has('failed') || preview.passedOver.length > 0 || unfinished.some(({ outcome }) => outcome !== 'held'),
    isHeld: has('left') || unfinished.length + preview.stillHeld.length + preview.omitted > 0,
    isUnfollowed: answer === 'approve' && approvedIn(progress).length + preview.underWay.length > outcomes.length,
  };
}
