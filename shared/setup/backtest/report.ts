import type { FailedRun } from '../failures.ts';
import type { ReadCache } from './cache.ts';
import type { DoubleAppend } from './double-appends.ts';
import type { Declarations } from './unlock.ts';

type Heading = Pick<FailedRun, 'runId' | 'runUrl' | 'jobId' | 'jobName'>;

/** One round of a run that failed. Its verdict is `unknown` when only what could not be reconstructed stands in the way. */
export interface ReplayedFailure extends Heading, Pick<FailedRun, 'verdict' | 'reasons' | 'errors'> {
  /** 0 for the original run, and n for its nth repair. */
  round: number;
  failedAt: number;
  /** Whether the policy or a tag opts its job in. It is replayed as if one did. */
  optedIn: boolean;
  wouldRepairAt?: number;
  /** For a job of one task, the runs that were started in its place: when the first began, and how the last ended. */
  actualRepair?: { at: number; result: 'succeeded' | 'failed' | 'active'; newRunIds?: string[] };
  /** How much sooner than a real repair that succeeded tuckpoint's would have been sent. */
  savedMs?: number;
  unlock?: { declare: Declarations; savedMs?: number };
}

export interface Findings {
  failures: ReplayedFailure[];
  doubleAppends: (Heading & DoubleAppend)[];
  gaps: { code: Gap; runId: string; detail?: string }[];
}

const sum = (values: readonly (number | undefined)[]) =>
  values.reduce((total: number, value) => total + (value ?? 0), 0);
const groups = <T>(items: readonly T[], keyOf: (item: T) => unknown) =>
  [...Map.groupBy(items, keyOf).values()] as [T, ...T[]][];

export function tally(failures: readonly ReplayedFailure[]) {
  const totals = { failures: failures.length, repair: 0, hold: 0, wait: 0, leave: 0, unknown: 0 };
  for (const { verdict } of failures) totals[verdict] += 1;
  return totals;
}

function waitingOf(failures: readonly ReplayedFailure[]) {
  const repairs = failures.filter(({ verdict }) => verdict === 'repair');
  const saved = repairs.flatMap(({ savedMs }) => savedMs ?? []).sort((a, b) => a - b);
  const middle = (saved.length - 1) / 2;
  return {
    savedMs: sum(saved),
    medianSavedMs: sum([saved[Math.floor(middle)], saved[Math.ceil(middle)]]) / 2,
    /** Of the failures that tuckpoint would have repaired, what really became of each. */
    reallyRepaired: saved.length,
    failedAgain: repairs.filter(({ actualRepair }) => actualRepair?.result === 'failed').length,
    neverRepaired: repairs.filter(({ actualRepair }) => !actualRepair).length,
  };
}

/** A failure counts once under each kind of reason that stood in its way. */
function reasonsOf(failures: readonly ReplayedFailure[]) {
  const binding = failures.flatMap(({ reasons }) => {
    const inTheWay = reasons.filter(({ effect }) => effect !== 'note');
    return groups(inTheWay, ({ code }) => code).map(([first]) => first);
  });
  return groups(binding, ({ code, effect }) => `${effect} ${code}`)
    .map((same) => ({ code: same[0].code, effect: same[0].effect, failures: same.length, example: same[0].message }))
    .sort((a, b) => b.failures - a.failures);
}

function unlocksOf(failures: readonly ReplayedFailure[]) {
  const unlocked = failures.flatMap(({ jobId, jobName, unlock }) => (unlock ? { jobId, jobName, ...unlock } : []));
  return groups(unlocked, ({ jobId, declare }) => JSON.stringify([jobId, declare]))
    .map((same) => ({ ...same[0], failures: same.length, savedMs: sum(same.map(({ savedMs }) => savedMs)) }))
    .sort((a, b) => b.failures - a.failures || b.savedMs - a.savedMs);
}

export function summarise(
  period: { host: string; from: number; to: number; runs: number },
  findings: Findings,
  lineageFailure?: string,
  cached?: ReadCache['used'],
) {
  const failures = findings.failures.toSorted((a, b) => b.failedAt - a.failedAt || a.runId.localeCompare(b.runId));
  const notOptedIn = failures.filter(({ optedIn, verdict }) => !optedIn && verdict !== 'leave').length;
  const gaps = findings.gaps.toSorted((a, b) => a.runId.localeCompare(b.runId));
  return {
    ...period,
    /** What came from earlier backtests and may have changed since. Absent if all is as it stands now. */
    cached,
    totals: { ...tally(failures), notOptedIn },
    waiting: waitingOf(failures),
    reasons: reasonsOf(failures),
    jobs: groups(failures, ({ jobId }) => jobId)
      .map((same) => ({
        jobId: same[0].jobId,
        jobName: same[0].jobName,
        ...tally(same),
        savedMs: waitingOf(same).savedMs,
      }))
      .sort((a, b) => b.failures - a.failures),
    unlocks: unlocksOf(failures),
    doubleAppends: findings.doubleAppends.toSorted(
      (a, b) => (b.earlierRows ?? 0) - (a.earlierRows ?? 0) || a.runId.localeCompare(b.runId),
    ),
    gaps: groups(gaps, ({ code }) => code)
      .map((same) => ({
        code: same[0].code,
        meaning: GAPS[same[0].code],
        runIds: [...new Set(same.map(({ runId }) => runId))].sort(),
        example: same.find(({ detail }) => detail)?.detail,
      }))
      .sort((a, b) => b.runIds.length - a.runIds.length),
    assumptions: [
      ...(lineageFailure
        ? [`Lineage could not be read, so only declared tables were examined: ${lineageFailure}`]
        : []),
      ...ASSUMPTIONS,
    ],
    failures,
  };
}

export type Backtest = ReturnType<typeof summarise>;

/** What a replay may be unable to reconstruct, and what follows from that. */
const GAPS = {
  'run-unreadable': 'The run could not be read, so it was not replayed.',
  'history-unknown': "A table's history could not be read, or no longer goes back to the failure.",
  'cause-unknown': "A task's error could not be read.",
  'child-unknown': 'A child run or its job could not be read.',
  'other-runs-unknown': "The job's other runs could not be reconstructed.",
  'edits-unknown': "A notebook's edit time could not be read.",
  'edited-since':
    'Code has been edited since. It is taken to have been unchanged then, though the edit may be the fix. Only what a run exported can be read of it.',
  'job-gone': 'The job has been deleted or cannot be read, so the policy was matched without its tags.',
  'appends-unchecked':
    'A task ran more than once, and its tables or their history are not known, so a double append would not show.',
} as const;

type Gap = keyof typeof GAPS;
export type NoteGap = (gap: Gap, detail?: string) => void;

export const isGap = (code: string): code is Gap => Object.hasOwn(GAPS, code);

/** What no replay can reconstruct. */
const ASSUMPTIONS = [
  "Databricks keeps no old settings of a job, so they are taken from the run. No replay is held for a changed job. Names and tags are today's.",
  'Each failure is decided alone, on what really happened before it. Daily caps, pauses and the outage brake are not replayed.',
  'A late input is taken to have come when it was last modified. One that has been deleted since never came.',
  'Failures that were repaired are found by their failed attempts in the list of runs. A deleted run is not seen.',
  'A failed run of a one-task job is one failure with its new runs: each the next run with the same parameters, if it was asked for within three days and sooner than usual.',
  'Waiting saved counts only where the real repair succeeded, and supposes that an earlier one would have too.',
  "Double appends are found only where a commit names the task's own run: not through SQL warehouses, iterations or child runs.",
];
