import { successorOf, type RunStatus } from '../../shared/api/operations/run-status.ts';
import type { RunEvent } from '../../shared/model/events.ts';
import type { Outcome } from '../../shared/model/outcome.ts';
import type { RunRef } from '../../shared/model/runs/ids.ts';
import { SECOND, systemClock as clock } from '../../shared/util/clock.ts';
import { eventLine } from '../output/evidence.ts';
import { progress, styled } from '../output/terminal.ts';
import type { Invocation } from './invocation.ts';
import { retryUnavailable } from './retry.ts';

const MIN_RESTART_GAP_MS = 10 * SECOND;
const MAX_FIRST_SILENCE_MS = 5 * SECOND;

export type Settled = RunStatus & { outcome: Outcome };

export function setCurrentRun(invocation: Invocation, { workspace, runId, runUrl, repairs }: RunStatus): void {
  invocation.run = { workspace, runId, runUrl, repairs };
}

interface Follower<T> {
  /** Where the timeline is shown from. By default, its beginning. */
  cursor?: string;
  /** Whether this command runs the coordinator, and so ends if its execution breaks down. */
  coordinates?: boolean;
  /** The statuses at which it starts an execution. */
  restartsAt: readonly RunStatus['status'][];
  shows: (event: RunEvent) => boolean;
  /** One poll. `readRunStatus` prints what is new in the timeline. Setting `invocation.run` moves on to another run. */
  poll: (run: RunRef, readRunStatus: () => Promise<RunStatus>) => Promise<{ result: T } | { waitMs: number }>;
}

/** Shows the run's timeline as it grows, until a poll has a result. */
export async function followUntil<T>(invocation: Invocation, follower: Follower<T>): Promise<T> {
  const { session, signal } = invocation;
  let { cursor } = follower;
  let restartedAt = -Infinity;
  let status = 'following' as RunStatus['status'];

  async function readRunStatus(run: RunRef): Promise<RunStatus> {
    const runStatus = await retryUnavailable(signal, () => session.operations.runStatus(run, cursor));
    signal.throwIfAborted();
    [cursor, status] = [runStatus.cursor ?? cursor, runStatus.status];
    for (const event of runStatus.events) if (follower.shows(event)) progress(eventLine(event));
    return runStatus;
  }

  for (;;) {
    const run = { workspace: invocation.run.workspace, runId: invocation.run.runId };
    // Asked first, so that an outcome recorded just before the execution ended is in the report.
    const breakdown = follower.coordinates ? session.breakdown?.(run.runId) : undefined;
    const polled = await follower.poll(run, () => readRunStatus(run));
    if ('result' in polled) return polled.result;
    if (invocation.run.runId !== run.runId) cursor = undefined;
    else if (breakdown) throw breakdown;
    else if (follower.restartsAt.includes(status) && clock.now() - restartedAt > MIN_RESTART_GAP_MS) {
      if (status === 'stalled')
        progress(styled('dim', 'The execution that was following this run has stopped. Starting another.'));
      restartedAt = clock.now();
      await retryUnavailable(signal, () => session.operations.repair(run));
    }
    await clock.sleep(polled.waitMs);
  }
}

/** Follows the run from the report that set it going, until the ledger has its outcome. */
export function follow(invocation: Invocation, started: RunStatus): Promise<Settled> {
  const began = clock.now();
  let lastSaid = '';
  setCurrentRun(invocation, started);
  return followUntil<Settled>(invocation, {
    cursor: started.cursor,
    coordinates: true,
    restartsAt: ['unseen', 'stalled', 'settled'],
    shows({ message }) {
      // An outcome is recorded in the same words as the decision that led to it.
      const isNew = message !== lastSaid;
      lastSaid = message;
      return isNew;
    },
    async poll(run, readRunStatus) {
      const runStatus = await readRunStatus();
      const { status, outcome, events } = runStatus;
      setCurrentRun(invocation, runStatus);
      if (events.some(({ type }) => type === 'sent')) invocation.choices = undefined;
      if (status === 'settled' && outcome) {
        const successorId = successorOf(outcome);
        if (!successorId) return { result: { ...runStatus, outcome } };
        invocation.run = { ...run, runId: successorId, repairs: runStatus.repairs };
        return { waitMs: 0 };
      }
      // A decision that is the same as the last adds nothing to the timeline.
      if (!lastSaid && clock.now() - began > MAX_FIRST_SILENCE_MS) {
        lastSaid = `Run ${run.runId} is being looked at, with nothing new so far. Ctrl-C stops waiting.`;
        progress(styled('dim', lastSaid));
      }
      return { waitMs: invocation.session.pollMs };
    },
  });
}
