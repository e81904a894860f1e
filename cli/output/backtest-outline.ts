import { stringify } from 'yaml';
import { dayAndTime } from '../../shared/api/wording.ts';
import type { SoFar } from '../../shared/setup/backtest/backtest.ts';
import { tally, type Backtest, type ReplayedFailure } from '../../shared/setup/backtest/report.ts';
import type { Declarations } from '../../shared/setup/backtest/unlock.ts';
import { count, list, span } from '../../shared/text/phrases.ts';
import { besideErrors } from './evidence.ts';
import { cellText } from './table.ts';

// What a backtest says, once, for both the terminal and the page.

type Verdict = ReplayedFailure['verdict'];
export type Entry = string | number | { text: string; href?: string; kind?: Verdict | 'code' };

export interface Section {
  title: string;
  /** Shown in place of a table that has no rows. */
  none: string;
  note?: string;
  columns: string[];
  rows: Entry[][];
}

export const periodOf = ({ host, from, to, runs }: Backtest): string =>
  `${count(runs, 'run')} on ${host}, from ${dayAndTime(from)} to ${dayAndTime(to)} UTC`;

export function figuresOf({
  totals,
  waiting,
  doubleAppends,
}: Backtest): { value: string; label: string; kind?: Verdict }[] {
  const verdicts = [
    ['repair', 'would have been repaired'],
    ['hold', 'held for a person'],
    ['wait', 'still waiting when the replay had to stop'],
    ['leave', 'left alone'],
    ['unknown', 'could not be judged'],
  ] as const;
  return [
    { value: cellText(totals.failures), label: totals.failures === 1 ? 'failure' : 'failures' },
    ...verdicts
      .filter(([kind], at) => at < 2 || totals[kind] > 0)
      .map(([kind, label]) => ({ value: cellText(totals[kind]), label, kind })),
    { value: span(waiting.savedMs), label: 'of waiting saved' },
    { value: cellText(doubleAppends.length), label: doubleAppends.length === 1 ? 'double append' : 'double appends' },
  ];
}

/** For a backtest that is still replaying. */
export function resultsSoFar({ done, of, findings: { failures, doubleAppends } }: SoFar): string {
  const { repair, hold } = tally(failures);
  return `Replayed ${cellText(done)} of ${count(of, 'run')}. So far: ${count(failures.length, 'failure')}, ${cellText(repair)} would have been repaired, ${cellText(hold)} held, ${count(doubleAppends.length, 'double append')}.`;
}

export function remarksOf({ totals, waiting, cached }: Backtest): string[] {
  const { reallyRepaired, medianSavedMs, failedAgain, neverRepaired } = waiting;
  const median = reallyRepaired > 0 ? `, a median of ${span(medianSavedMs)} after tuckpoint would have` : '';
  return [
    cached !== undefined &&
      `These are as earlier backtests read them, at ${dayAndTime(cached.readAt)} UTC or later: ${list(cached.reads, Infinity)}. New and active runs, the latest failures, lineage and jobs' names and tags are as they stand now. To read everything again, add --fresh.`,
    totals.repair > 0 &&
      `Of those that it would have repaired, people repaired ${cellText(reallyRepaired)} successfully${median}; ${cellText(failedAgain)} failed again, and ${cellText(neverRepaired)} had no repair.`,
    totals.notOptedIn > 0 &&
      `Jobs that no policy entry or tag opts in were judged as if one did (${count(totals.notOptedIn, 'failure')}).`,
  ].filter((remark) => remark !== false);
}

function asYaml({ tasks, ...settings }: Declarations): string {
  const short = Object.entries(tasks ?? {}).map(([key, { writes, idempotent }]) => [
    key,
    { idempotent, writes: writes?.map((entry) => (Object.keys(entry).length === 1 ? entry.table : entry)) },
  ]);
  const entry = { ...settings, tasks: tasks && Object.fromEntries(short) };
  return stringify(entry, { collectionStyle: 'flow', lineWidth: 0, flowCollectionPadding: false })
    .replace(/\s+/g, ' ')
    .trim()
    .slice(1, -1)
    .trim();
}

const runLink = ({ runId, runUrl }: Pick<ReplayedFailure, 'runId' | 'runUrl'>): Entry => ({
  text: runId,
  href: runUrl,
});

export function sectionsOf(report: Backtest): Section[] {
  return [
    {
      title: 'Why failures were not repaired',
      none: 'Nothing stood in the way of any.',
      columns: ['Failures', 'Effect', 'Reason', 'For example'],
      rows: report.reasons.map(({ failures, effect, code, example }) => [
        failures,
        effect,
        { text: code, kind: 'code' },
        example,
      ]),
    },
    {
      title: 'Declarations that would unlock the most',
      none: 'No declaration would have turned a hold into a repair.',
      note: "Each was replayed through the decision. Add one only if it is true of the code: harmlessModules at the top of the policy, and the rest in the job's entry.",
      columns: ['Failures', 'Saved', 'Job', 'Declare'],
      rows: report.unlocks.map(({ failures, savedMs, jobName, declare }) => [
        failures,
        span(savedMs),
        jobName,
        { text: asYaml(declare), kind: 'code' },
      ]),
    },
    {
      title: 'Tasks that appended twice',
      none: 'None was found.',
      note: 'Unless the second attempt wrote other rows, or someone has cleaned up since, these tables hold duplicates.',
      columns: ['Table', 'Earlier rows', 'Versions', 'Rerun by', 'Job', 'Task', 'Run'],
      rows: report.doubleAppends.map((found) => [
        { text: found.table, kind: 'code' },
        found.earlierRows ?? 'unknown',
        list(found.versions.map(String), 4),
        found.by,
        found.jobName,
        found.task,
        runLink(found),
      ]),
    },
    {
      title: 'Jobs',
      none: 'No job failed.',
      columns: ['Job', 'Failures', 'Repair', 'Hold', 'Other', 'Saved'],
      rows: report.jobs.map(({ jobId, jobName, failures, repair, hold, savedMs }) => [
        jobId ? jobName : '(submitted runs)',
        failures,
        repair,
        hold,
        failures - repair - hold,
        span(savedMs),
      ]),
    },
    {
      title: 'What could not be reconstructed',
      none: 'Nothing, beyond what every replay assumes.',
      columns: ['Runs', 'Such as', 'What'],
      rows: report.gaps.map(({ runIds, meaning, example }) => [
        runIds.length,
        runIds[0]!,
        example ? `${meaning} (${example})` : meaning,
      ]),
    },
  ];
}

export const everyFailure = ({ failures }: Backtest): Section => ({
  title: 'Every failure',
  none: 'There was none.',
  columns: ['Failed (UTC)', 'Job', 'Run', 'Verdict', 'Real repair', 'Error and reasons'],
  rows: failures.map(({ failedAt, jobName, round, verdict, actualRepair, errors, reasons, ...run }) => [
    { text: dayAndTime(failedAt) },
    round > 0 ? `${jobName} (repair ${round})` : jobName,
    runLink(run),
    { text: verdict, kind: verdict },
    actualRepair ? `${span(actualRepair.at - failedAt)} later, ${actualRepair.result}` : 'none',
    [
      ...errors.slice(0, 3).map(({ task, error }) => `${task}: ${error}`),
      ...besideErrors(reasons).map(({ message }) => message),
    ].join('\n'),
  ]),
});
