import type { Facts } from '../../decide/facts.ts';
import { awaitsPerson } from '../../model/advice.ts';
import type { RunRecord } from '../../model/run-record.ts';
import { latestStartOf, roundIdOf } from '../../model/runs/progress.ts';
import { SECOND, secondsUntil } from '../../util/clock.ts';
import type { DecidedContext } from '../context.ts';
import type { Gate } from './gates.ts';

// A webhook can arrive before the API shows what it tells of, and nothing sends it a second time.

export const API_LAG_MS = 75 * SECOND;
const FIRST_POLL_SECONDS = 10;

/** How soon to poll a run that is said to have ended and shows as running. */
export function secondsUntilEndShows({ heard }: RunRecord, { run, now }: Facts): number {
  // A webhook from around when this round began is of the round before.
  if (!heard || now >= heard.at + API_LAG_MS || heard.at < latestStartOf(run) + FIRST_POLL_SECONDS * SECOND)
    return Infinity;
  return now - heard.at < FIRST_POLL_SECONDS * SECOND ? FIRST_POLL_SECONDS : secondsUntil(heard.at + API_LAG_MS, now);
}

/**
 * Puts off closing a run that is said to have just failed, when the read shows no new failure. A hold need not be put
 * off, as the sweep goes on checking it.
 */
export const awaitReportedFailure: Gate<DecidedContext> = ({ record, facts: { run, now }, outcome }) => {
  const { heard: webhook, outcome: last } = record;
  if (!outcome || !webhook?.failed || awaitsPerson(outcome)) return {};
  const nothingNew = last
    ? last.failure === roundIdOf(run) && last.at < webhook.at
    : outcome === 'succeeded' && run.endedAt <= webhook.at;
  const seconds = nothingNew ? secondsUntil(webhook.at + API_LAG_MS, now) : 0;
  return seconds > 0 ? { wait: { seconds, reason: 'api-lag' } } : {};
};
