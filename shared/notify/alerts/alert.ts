import { isAnswerable } from '../../model/advice.ts';
import type { Notice, OutageNotice, OutcomeNotice } from '../../model/notice.ts';
import type { Outcome } from '../../model/outcome.ts';
import type { Message } from '../message.ts';

/** A notice of something that will end: a hold or an outage. */
export type AlertNotice = OutcomeNotice | OutageNotice;

export const opensAlert = (notice: Notice): notice is AlertNotice =>
  notice.type === 'outage' ? notice.state === 'began' : notice.type === 'outcome' && isAnswerable(notice.outcome);

/** How a hold or an outage stands now. `text` says so in one line that is fit for a message. */
export type AlertState =
  | { status: 'open' }
  /** It needs no answer any more, and has no outcome yet. `by` approved it. It can be `open` again. */
  | { status: 'repairing'; text: string; by?: string }
  /** This is final. `outcome` is the run's, and may be a later hold, which is another alert. `by` answered this one. */
  | { status: 'ended'; text: string; by?: string; outcome?: Outcome };

/**
 * One destination's view of one outage, or of one run from when it is held until it is answered or ends. A run that is
 * held for other reasons meanwhile stays the same alert, with a newer `notice`.
 */
export interface Alert {
  id: string;
  notice: AlertNotice;
  /** What tells of `notice`. */
  message: Message;
  state: AlertState;
  /** What the last `show` that succeeded was given, if one has. */
  shown?: { status: AlertState['status']; noticeId: string };
  /** Whatever was last given to `keep`. */
  ref?: string;
  /** Stores at once what finds the receiver's copy again, such as a posted message's id. */
  keep: (ref: string) => Promise<unknown>;
}
