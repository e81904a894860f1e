import { awaitsPerson } from '../../shared/model/advice.ts';
import { count, list } from '../../shared/text/phrases.ts';
import { unconfirmedIn, type AnswerProgress, type Standing } from '../session/answer-progress.ts';
import type { Ended } from '../session/follow-many.ts';
import { whyLines } from './many-holds.ts';
import { offer, styled, type Line } from './terminal.ts';

/** A plain success needs no line of its own. One with a finding has that finding's code. */
const isPlainSuccess = ({ code }: Ended) => code === 'succeeded' || code === 'superseded';

export function progressLines(progress: AnswerProgress): Line[] {
  const { answer, session, preview, results, outcomes } = progress;
  const { approved = [], rejected = [], left = [], failed = [] } = Object.groupBy(results, ({ result }) => result);
  const unconfirmed = unconfirmedIn(progress);
  const kinds = [...Map.groupBy(outcomes, ({ outcome }) => (awaitsPerson(outcome) ? 'held again' : outcome))];
  const ended = kinds.length > 0 ? ` Outcomes: ${list(kinds.map(([kind, all]) => `${all.length} ${kind}`))}.` : '';
  const held = preview.stillHeld.map(({ runId }) => runId);
  const passedOver = preview.passedOver.map(({ runId }) => runId);
  const earlier = preview.underWay.length > 0 ? ` now, and ${preview.underWay.length} earlier` : '';
  const toLookAt = outcomes
    .filter((one) => !isPlainSuccess(one))
    .map(({ runId, successorId, outcome, code, message }) => ({
      runId: successorId ? `${successorId}, in place of ${runId}` : runId,
      why: `${outcome}, ${code}: ${message}`,
    }));
  return [
    styled(
      'bold',
      `${count(approved.length + rejected.length, 'run')} ${answer === 'approve' ? 'approved' : 'rejected'}${earlier}.${ended}`,
    ),
    ...(held.length > 0 ? [`Still held, for a further reason: ${list(held)}.`] : []),
    ...(passedOver.length > 0 ? [`Passed over, with no hold to answer: ${list(passedOver)}.`] : []),
    ...(unconfirmed.length > 0 ? [`Not known to be answered: ${list(unconfirmed)}.`] : []),
    ...whyLines('Left, because something changed after the preview:', left, session.flags),
    ...whyLines('Not answered, because of an error:', failed, session.flags),
    ...whyLines('To look at:', toLookAt, session.flags),
  ];
}

export function nextStepLines(
  { session }: AnswerProgress,
  { canRetry, isUnfollowed, isHeld }: Standing,
  { again, status }: { again: string; status: string },
): Line[] {
  const toFollow = session.stack ? 'To follow them:' : 'With no stack, nothing acts on that until you run:';
  return [
    ...(canRetry ? offer('To try again:', again) : isUnfollowed ? offer(toFollow, again) : []),
    ...(isHeld ? offer('To see each run that needs a person, with its commands:', status) : []),
  ];
}
