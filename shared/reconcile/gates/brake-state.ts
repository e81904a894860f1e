import type { Facts, LoadedRun } from '../../decide/facts.ts';
import { IDLE_BRAKE, isEngaged, type Brake } from '../../model/brake.ts';
import { repairsOf } from '../../model/runs/progress.ts';
import { endingOf, mayHaveRunCode } from '../../model/runs/results.ts';
import { clamp } from '../../util/clamp.ts';
import { HOUR, MINUTE, SECOND } from '../../util/clock.ts';

// When many runs fail for one passing cause, repairing each on its own schedule spends every budget before the cause
// has cleared. The brake holds them back, lets one through now and then as a probe, and releases when probes get on.

/** So many runs failing for one cause within `minutes` engage the brake. */
export const DEFAULT_BRAKE = { runs: 20, minutes: 5 };

/** One lucky probe is no reason to send thousands of repairs. */
const PASSES_TO_RELEASE = 2;

export const NO_COMPUTE = 'no-compute';

/** The cause that a run may share with others. Every failure to get compute is one cause, however it is worded. */
export function sharedCauseOf({ progress, failures }: Facts): string | undefined {
  const causes = progress.failed.flatMap(({ key, latest }) =>
    (failures.get(key) ?? []).flatMap(({ cause: { kind, rule } }) => {
      if (kind !== 'permanent' && !mayHaveRunCode(latest)) return [NO_COMPUTE];
      return kind === 'transient' ? [rule] : [];
    }),
  );
  return causes.includes(NO_COMPUTE) ? NO_COMPUTE : causes[0];
}

export function afterFailure(
  brake: Brake,
  endedAt: number,
  now: number,
  { runs, minutes }: typeof DEFAULT_BRAKE,
): Brake {
  if (isEngaged(brake, now)) return { ...brake, waiting: brake.waiting + 1 };
  if (endedAt <= brake.releasedAt) return brake;
  const failures = [...brake.failures, endedAt].sort((a, b) => b - a).slice(0, runs);
  const trips = failures.length >= runs && failures[0]! - failures.at(-1)! <= minutes * MINUTE;
  if (!trips) return { ...brake, failures, engagedAt: undefined };
  return {
    ...brake,
    failures: [],
    engagedAt: now,
    told: false,
    waiting: runs,
    nextProbeAt: now + probePeriodMs(0),
    passes: [],
  };
}

/** About 20 probes in the first half hour. */
const probePeriodMs = (engagedMs: number) => (engagedMs < HOUR ? 90 * SECOND : 5 * MINUTE);

/** The brake after this run has been let through as a probe, if it may be. A run's last repair is used only if no other's is on offer. */
export function afterTakingProbe(brake: Brake, now: number, hasSpareRepair: boolean): Brake | undefined {
  const period = probePeriodMs(now - (brake.engagedAt ?? now));
  return now >= brake.nextProbeAt + (hasSpareRepair ? 0 : 3 * period)
    ? { ...brake, nextProbeAt: now + period }
    : undefined;
}

export function afterProbe(brake: Brake, runId: string, passed: boolean, now: number): Brake {
  if (!isEngaged(brake, now)) return brake;
  const passes = passed ? [...new Set([...brake.passes, runId])] : [];
  if (passes.length < PASSES_TO_RELEASE) return { ...brake, passes };
  return { ...IDLE_BRAKE, releasedAt: now, ended: { engagedAt: brake.engagedAt!, runs: brake.waiting, by: runId } };
}

/** Whether the latest repair has got past the point at which the run failed. Nothing while that is still open. */
export function probePassed({ run, progress, now }: Pick<LoadedRun, 'run' | 'progress' | 'now'>): boolean | undefined {
  const round = repairsOf(run);
  const results = progress.tasks.flatMap(({ attempts, latest }) => {
    const before = attempts.findLast((attempt) => attempt.round < round);
    // With no repair, this is the new run of a one-task job, and all that can be asked of it is to start.
    if (round > 0 && (latest.round !== round || !before || endingOf(before.status) !== 'failed')) return [];
    const ending = endingOf(latest.status);
    const running = latest.status.state === 'RUNNING';
    if (!before || !mayHaveRunCode(before)) return [ending ? mayHaveRunCode(latest) : running || undefined];
    if (ending) return [ending === 'succeeded'];
    return [(running && now - latest.startedAt > 1.5 * (before.endedAt - before.startedAt) + MINUTE) || undefined];
  });
  if (results.includes(false)) return false;
  return results.includes(true) || undefined;
}

/** Waiting runs read the brake about eight times a second between them, which is enough to drain at full rate. */
export const brakePollSeconds = ({ waiting }: Brake): number => clamp(waiting / 8, 30, 240);
