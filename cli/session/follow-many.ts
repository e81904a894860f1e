import pMap from 'p-map';
import { RUNS_A_REQUEST, type RunOutcome } from '../../shared/api/operations/run-outcomes.ts';
import { SECOND } from '../../shared/util/clock.ts';
import type { CommandContext } from '../command.ts';
import { retryUnavailable } from './retry.ts';
import type { Session } from './session.ts';

const MIN_RESTART_GAP_MS = 10 * SECOND;
/** Each poll reads a record for every run that is still going. */
const POLL_MS_A_RUN = 5;

export interface Ended {
  runId: string;
  /** The new run or the child run that was followed in its place. */
  successorId?: string;
  outcome: NonNullable<RunOutcome['outcome']>['kind'];
  code: string;
  message: string;
}

/** Gives each run's outcome as the ledger gets it. `resumed` were approved by an earlier command. */
export async function* followMany(
  { clock, signal }: Pick<CommandContext, 'clock' | 'signal'>,
  session: Session,
  runIds: readonly string[],
  resumed: readonly string[],
): AsyncGenerator<Ended> {
  const { workspace, operations, stack } = session;
  /** The run that was answered, by the id of the one that now stands for it. */
  const going = new Map([...resumed, ...runIds].map((runId) => [runId, runId]));
  const restartedAt = new Map<string, number>();
  const earlier = new Set(resumed);
  const needsExecution = ({ runId, status }: RunOutcome) =>
    restartedAt.has(runId)
      ? status === 'stalled' && clock.now() - restartedAt.get(runId)! > MIN_RESTART_GAP_MS
      : // With no stack, whatever was following it ended with the earlier command.
        status === 'stalled' || (status === 'following' && !stack && earlier.has(going.get(runId)!));

  while (going.size > 0) {
    const asked = [...going.keys()].slice(0, RUNS_A_REQUEST);
    // Asked first, so that an outcome recorded just before the execution ended is in the answer.
    const breakdowns = new Map(asked.map((runId) => [runId, session.breakdown?.(runId)]));
    const { runs } = await retryUnavailable(signal, () => operations.runOutcomes(workspace, { runIds: asked }));
    const restart = ({ runId }: RunOutcome) => {
      restartedAt.set(runId, clock.now());
      return retryUnavailable(signal, () => operations.repair({ workspace, runId }));
    };
    await pMap(runs.filter(needsExecution), restart, { concurrency: 4 });
    for (const { runId: current, outcome } of runs) {
      if (!outcome) {
        if (breakdowns.get(current)) throw breakdowns.get(current)!;
        continue;
      }
      const { kind, successorId, ...reason } = outcome;
      const runId = going.get(current)!;
      going.delete(current);
      if (successorId && !going.has(successorId)) going.set(successorId, runId);
      else yield { runId, ...(current !== runId && { successorId: current }), outcome: kind, ...reason };
    }
    if (going.size > 0) await clock.sleep(Math.max(session.pollMs, going.size * POLL_MS_A_RUN));
  }
}
