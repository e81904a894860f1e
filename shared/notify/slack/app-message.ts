import type { KnownBlock } from '@slack/types';
import { isAnswerable } from '../../model/advice.ts';
import type { Outcome, OutcomeKind } from '../../model/outcome.ts';
import type { Alert, AlertState } from '../alerts/alert.ts';
import { titled, type Message } from '../message.ts';
import { answerButtons, summaryButtons, type ChannelRef } from './buttons.ts';
import { withMentions } from './identity.ts';
import { fitsWhole, markedUp, sections, slackPayload } from './layout.ts';

const REASONS_CHANGED = 'The reasons have changed since this was first posted. Read them again before you answer.';

/** Buttons take the place of the commands that do the same. With no `postedIn`, nobody may answer there. */
export function answerablePayload(message: Message, postedIn: ChannelRef | undefined, above: KnownBlock[] = []) {
  const { offer, actions, otherActions = actions } = message;
  if (!postedIn) return slackPayload(message, { above });
  if (!offer) return slackPayload(message, { above, below: summaryButtons(postedIn, message) });
  const brief = { ...message, actions: otherActions };
  const additions = (isWhole: boolean) => ({ above, below: [answerButtons(postedIn, offer, isWhole)] });
  return slackPayload(brief, additions(fitsWhole(brief, additions(true))));
}

const ALL_ENDED = 'All of these holds have been answered or have ended. A run that needs you again gets a new message.';

const asItWas = (standing: KnownBlock[]): KnownBlock[] => [
  ...standing,
  { type: 'divider' },
  ...sections('As it was then:'),
];

/** A summary loses its buttons and commands with its last hold. */
export const closedSummaryPayload = (message: Message) =>
  slackPayload(
    { ...message, ...titled('Holds ended', message.subject), actions: [] },
    { above: asItWas(sections(ALL_ENDED)) },
  );

const ENDINGS: Partial<Record<OutcomeKind, string>> = {
  rejected: 'Rejected',
  expired: 'Expired',
  succeeded: 'Succeeded',
  failed: 'Failed again',
  restarted: 'Restarted',
};

function headingOf(hold: Outcome, state: Exclude<AlertState, { status: 'open' }>): string {
  if (state.status === 'repairing') return 'Repairing';
  const { outcome } = state;
  // Only a repair that ran makes a new failure.
  if (outcome && isAnswerable(outcome)) return outcome.failure === hold.failure ? 'Held again' : 'Failed again';
  return (outcome && ENDINGS[outcome.kind]) ?? 'Ended';
}

/** Only the clause that names who answered is markup, for the mention. The rest can quote a note or a job's error. */
function standingOf({ text, by }: Exclude<AlertState, { status: 'open' }>): KnownBlock[] {
  if (!by?.startsWith('slack:') || !text.includes(by)) return sections(text);
  const afterName = text.indexOf(by) + by.length;
  const end = afterName + text.slice(afterName).search(/[.:]/) + 1;
  const rest = text.slice(end).trim();
  return [markedUp(withMentions(text.slice(0, end))), ...(rest ? sections(rest) : [])];
}

/** Only an open hold has buttons and commands. After that, the title and first line say how it stands. */
export function alertPayload({ notice, message, state }: Alert, postedIn: ChannelRef | undefined) {
  if (state.status === 'open') {
    const hasChanged = notice.type === 'outcome' && notice.outcome.alertId !== undefined;
    return answerablePayload(message, postedIn, hasChanged ? sections(REASONS_CHANGED) : []);
  }
  const title =
    notice.type === 'outage'
      ? `Over. ${message.title}`
      : titled(headingOf(notice.outcome, state), message.subject).title;
  return slackPayload({ ...message, title, actions: [], offer: undefined }, { above: asItWas(standingOf(state)) });
}
