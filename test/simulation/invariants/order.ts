import { MINUTE } from '../../../shared/util/clock.ts';
import type { Simulation } from '../simulation.ts';
import type { Turn } from '../witness.ts';
import { aimOf, type Rerun } from './reruns.ts';

/** A request leaves within this long of the decision behind it. */
const DECISION_MS = MINUTE;

export function* oldestFirst({ system, witness, coverage }: Simulation, reruns: Rerun[]): Generator<string> {
  const { records } = system.simulator;
  /** The run whose work this one does. */
  const firstOf = (runId: string) =>
    records.run(reruns.find(({ made }) => made.runId === runId && made.round === 0)?.lineage[0] ?? runId);
  /** A new run goes on with the turn of the one that it replaces. */
  const beganAt = (turn: Turn) => witness.turns.find(({ queuedAt }) => queuedAt === turn.queuedAt)!.from;

  for (const { run, aimedAt } of reruns) {
    // What has begun is seen through, so only the first request for a failure has to wait its turn.
    const { sentAt } = witness.sends.find((send) => send.runId === run.id && aimOf(send, run) === aimedAt)!.exchange;
    const own = witness.turns.findLast(({ runId, from }) => runId === run.id && from <= sentAt);
    const wasRolledBack = witness.cleanRollbacks.some(({ runId }) => runId === run.id);
    if (!own || wasRolledBack) continue;

    const isOlder = ({ runId }: Turn) =>
      firstOf(runId).jobId === run.jobId && firstOf(runId).startedAt < firstOf(run.id).startedAt;
    // That request may have been lost on its way, so that only its claim shows when it began.
    const failedAt = run.rounds[aimedAt]!.endedAt!;
    const claimedAt = witness.claims.find(({ runId, at }) => runId === run.id && at > failedAt)?.at;
    const knownBy = Math.min(Math.max(own.from, sentAt - DECISION_MS), claimedAt ?? Infinity);
    const older = witness.turns.filter((turn) => isOlder(turn) && turn.from <= sentAt && beganAt(turn) <= knownBy);
    for (const [firstId, turns] of Map.groupBy(older, ({ runId }) => firstOf(runId).id)) {
      const { runId, queuedAt, end } = turns.at(-1)!;
      if (!end || end.at > sentAt) {
        yield `Run ${run.id} was rerun while the older run ${firstId} was still having its turn.`;
        continue;
      }
      if (end.at <= own.queuedAt) continue;
      coverage.count('path', 'resumed after an older run');
      const ours = reruns.filter(({ lineage, send }) => lineage[0] === firstId && send.exchange.sentAt >= queuedAt);
      const isLast = ours.some(({ made }) => made.runId === runId && made.round === end.truth.rounds.length - 1);
      // A person may have let it go again, or repaired it, since.
      const wasTakenUp =
        witness.turns.some((turn) => firstOf(turn.runId).id === firstId && turn.from > end.at && turn.from <= sentAt) ||
        records.run(runId).rounds.some(({ acceptedAt }) => acceptedAt > end.at && acceptedAt <= sentAt);
      // Or have approved this run again after hearing of the failure through another run of the same work.
      const wasHeard = witness.reports.some(
        (report) =>
          firstOf(report.runId).id === firstId &&
          report.truth.result === 'FAILED' &&
          report.at >= (end.truth.endedAt ?? Infinity) &&
          report.at <= own.queuedAt,
      );
      if (isLast && end.truth.result === 'FAILED' && !wasTakenUp && !wasHeard)
        yield `Run ${run.id} was rerun although the older run ${firstId} had gone first and failed.`;
    }
  }
}
