import type { Ledger } from '../../ledger/ledger.ts';
import { readBrake } from '../../ledger/limits.ts';
import { awaitsOnlyInput, headingOf, isAnswerable } from '../../model/advice.ts';
import { isEngaged, outageIdOf } from '../../model/brake.ts';
import type { OutageNotice, OutcomeNotice } from '../../model/notice.ts';
import { alertIdOf, approvalOf, type Outcome } from '../../model/outcome.ts';
import { isIn, type RunRecord } from '../../model/run-record.ts';
import { count, headline } from '../../text/phrases.ts';
import { inertLine } from '../message.ts';
import type { AlertNotice, AlertState } from './alert.ts';

const OPEN = { status: 'open' } as const;

/** Read from the ledger, so it does not matter which notices have been delivered, or in what order. */
export async function readState(ledger: Ledger, notice: AlertNotice, now: number): Promise<AlertState> {
  return notice.type === 'outage' ? readOutage(ledger, notice, now) : stateOfHold(notice, await ledger.record(notice));
}

async function readOutage({ table }: Ledger, { id, workspace, cause }: OutageNotice, now: number): Promise<AlertState> {
  const brake = await readBrake(table, workspace, cause);
  if (isEngaged(brake, now) && outageIdOf(workspace, cause, brake.engagedAt!) === id) return OPEN;
  const wasReleased = brake.ended && outageIdOf(workspace, cause, brake.ended.engagedAt) === id;
  const text = wasReleased ? 'The outage is over, and the runs are being repaired.' : 'No run waits for it any more.';
  return { status: 'ended', text };
}

function stateOfHold(notice: OutcomeNotice, record: RunRecord | undefined): AlertState {
  if (!record?.outcome) return { status: 'ended', text: 'tuckpoint has no record of the run.' };
  const { outcome, inputs, repairs = 0 } = record;
  const approver = approvalOf(notice.outcome, record.approval)?.by;
  const approved = approver === undefined ? '' : `Approved by ${inertLine(approver, 200)}. `;

  if (!isAnswerable(outcome) || alertIdOf(outcome) !== alertIdOf(notice.outcome)) {
    const rejecter = outcome.kind === 'rejected' ? record.rejection?.by : undefined;
    const text = approved + describeEnd({ ...notice, outcome, repairs });
    return { status: 'ended', text, by: rejecter ?? approver, outcome };
  }
  // A webhook or a new deploy has a held run decided again, which by itself ends nothing.
  if (!isIn('following', record) || record.announced === false) return OPEN;
  if (approved) return { status: 'repairing', text: `${approved}The run is being checked and repaired.`, by: approver };
  if (repairs > notice.repairs) return { status: 'repairing', text: 'The run is being repaired.' };
  const hasInput = inputs?.failure === outcome.failure && !inputs.awaited && awaitsOnlyInput(outcome.reasons);
  return hasInput ? { status: 'repairing', text: 'Its input has arrived, and the run is being repaired.' } : OPEN;
}

const reasonOf = ({ reasons }: Outcome) => inertLine(headline(reasons[0]?.message), 300);

function describeEnd(notice: OutcomeNotice): string {
  const { outcome, repairs } = notice;
  if (outcome.kind === 'expired') return 'The hold expired with no answer, and the run stays failed.';
  if (isAnswerable(outcome)) return `The run needs a person again. ${reasonOf(outcome)}`;
  const heading = headingOf(notice);
  if (outcome.kind !== 'succeeded') return heading ? `${heading}. ${reasonOf(outcome)}` : reasonOf(outcome);
  return `The run succeeded${repairs > 0 ? ` after ${count(repairs, 'repair')}` : ''}.${heading ? ` ${heading}.` : ''}`;
}
