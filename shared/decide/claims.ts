import type { Claim, RecordedState } from '../model/claims.ts';
import { hold, leave, wait, type Reason } from '../model/reasons.ts';
import { roundIdOf } from '../model/runs/progress.ts';
import type { Run } from '../model/runs/run.ts';
import { SECOND } from '../util/clock.ts';
import type { LoadedRun } from './facts.ts';

// What an earlier request means for the next. The repair call has no idempotency token, so a request that may have
// arrived is repeated only where Databricks itself would refuse or ignore a double.

const MAX_UNCLEAR_SENDS = 3;

/** A token makes run-now safe to repeat at once. The pause only spares a struggling service. */
const RUN_NOW_PAUSE_MS = 5 * SECOND;

/** A reason to go no further, and for a wait, when it runs out. */
export interface EarlyExit {
  reason: Reason;
  until?: number;
}

export const currentClaim = ({ run, recorded }: { run: Run; recorded: Pick<RecordedState, 'claims'> }) =>
  recorded.claims.find(({ failure }) => failure === roundIdOf(run));

/** How many times the claim's request may have arrived with no answer to say so. */
export const unclearSendsOf = ({ unclearSends, reply }: Claim): number =>
  unclearSends + (reply === undefined || reply.kind === 'unclear' ? 1 : 0);

export const outcomeUnknown = (why: string): Reason =>
  leave('repair-unknown', `${why} It may still take effect, so nothing more is sent. Check the run in Databricks.`);

export const windowEnd = (claim: Claim, { policy }: LoadedRun): number =>
  claim.sentAt + policy.reflectionSeconds * SECOND;

/** Databricks can go on showing the old failure after it has accepted a repair. Only that repair's own entry counts. */
export function awaitAcceptedRepair(loaded: LoadedRun): EarlyExit | undefined {
  const { run, policy, now } = loaded;
  const shown = new Set(run.rounds.map(({ repairId }) => repairId));
  for (const claim of loaded.recorded.claims) {
    const until = windowEnd(claim, loaded);
    if (claim.kind === 'run-now' || claim.reply?.kind !== 'accepted' || shown.has(claim.reply.id)) continue;
    const message = `Repair ${claim.reply.id} was accepted and does not show in the run's history yet.`;
    if (now < until) return { reason: wait('awaiting-repair', message), until };
    // A rival's repair from the same moments says nothing of ours. One from later is by someone who was told.
    if ((run.rounds.at(-1)?.startedAt ?? 0) > until) continue;
    const why = `Databricks accepted repair ${claim.reply.id}, but it has not shown in ${policy.reflectionSeconds} s.`;
    return { reason: outcomeUnknown(why) };
  }
  return undefined;
}

/** A request that may yet show. The repair that followed an earlier failure may have been a rival's, so that one counts too. */
const recentUnansweredClaim = (loaded: LoadedRun): Claim | undefined =>
  loaded.recorded.claims.find((claim) => unclearSendsOf(claim) > 0 && loaded.now < windowEnd(claim, loaded));

/** Whether a request may still arrive. One for this failure counts however old, since nothing can take it back. */
export function hasUnansweredRequest(loaded: LoadedRun): boolean {
  const claim = currentClaim(loaded);
  return (claim !== undefined && unclearSendsOf(claim) > 0) || recentUnansweredClaim(loaded) !== undefined;
}

/** After a cancel the request is not repeated, so only time can show that it came to nothing. */
function awaitRequestBeforeCancel(loaded: LoadedRun): EarlyExit | undefined {
  const claim = loaded.recorded.cancelledBy ? recentUnansweredClaim(loaded) : undefined;
  const reason = wait('awaiting-repair', 'A request from before the cancel has had no clear answer.');
  return claim && { reason, until: windowEnd(claim, loaded) };
}

/** Whether the request already made for this failure rules out another, for now or for good. */
export function checkClaim(loaded: LoadedRun): EarlyExit | undefined {
  const claim = currentClaim(loaded);
  const beforeCancel = awaitRequestBeforeCancel(loaded);
  if (!claim) return beforeCancel;
  const { now, policy } = loaded;
  const { reply } = claim;
  const until = windowEnd(claim, loaded);
  const notShown = `no repair has shown in ${policy.reflectionSeconds} s`;

  if (reply?.kind === 'accepted') {
    if (claim.kind === 'run-now') return { reason: leave('restarted', `Run ${reply.id} was started in its place.`) };
    return { reason: outcomeUnknown(`Databricks accepted repair ${reply.id}, but ${notShown}.`) };
  }
  if (beforeCancel) return beforeCancel;
  if (reply?.kind === 'not-taken') {
    const retryAt = claim.sentAt + reply.retryAfterSeconds * SECOND;
    const reason = wait('not-taken', `Databricks did not take the request, so it will be sent again: ${reply.message}`);
    // At the deadline this goes to a person like any other unsent repair. Its outcome is not unknown.
    return now < retryAt && !loaded.overdue ? { reason, until: retryAt } : undefined;
  }
  if (reply?.kind === 'refused') {
    // Someone else's repair is the usual cause, and it can be as slow to show as our own.
    const rivalPossible = claim.kind !== 'run-now' && (claim.unclearSends > 0 || ![401, 403].includes(reply.status));
    if (rivalPossible && now < until) {
      const message = `Databricks refused the repair: ${reply.message}\nWatching for another repair that would explain it.`;
      return { reason: wait('awaiting-repair', message), until };
    }
    if (claim.unclearSends === 0) return undefined;
    return {
      reason: outcomeUnknown(`A request went unanswered, its repeat was refused (${reply.message}), and ${notShown}.`),
    };
  }

  const unanswered = `The request has had no clear answer${reply ? ` (${reply.message})` : ''}`;
  const retryAt = claim.kind === 'run-now' ? claim.sentAt + RUN_NOW_PAUSE_MS * 4 ** claim.unclearSends : until;
  if (now < retryAt)
    return { reason: wait('awaiting-repair', `${unanswered}. Waiting for it to show.`), until: retryAt };
  const doubleIsHarmless = claim.kind === 'run-now' || claim.failure === 'original' || policy.refusesStaleRepairId;
  if (doubleIsHarmless && (claim.kind === 'run-now' || unclearSendsOf(claim) < MAX_UNCLEAR_SENDS)) return undefined;
  return { reason: outcomeUnknown(`${unanswered}, and ${notShown}.`) };
}

const AT_CONCURRENCY_LIMIT = /max(?:imum)?[\w ]{0,12}concurrent[_ ]runs/i;

/** A refusal that no other repair explains. Approving this reason is what allows another try. */
export function checkRefusal(loaded: LoadedRun): Reason[] {
  const claim = currentClaim(loaded);
  if (claim?.reply?.kind !== 'refused') return [];
  // The job's other runs will end. The watch for a rival's repair spaces the tries, and `waitHours` ends them.
  if (claim.kind === 'repair' && AT_CONCURRENCY_LIMIT.test(claim.reply.message)) return [];
  return [hold('repair-refused', `Databricks refused the request: ${claim.reply.message}`, claim.token)];
}
