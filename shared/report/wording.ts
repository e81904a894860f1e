import { count, list, span } from '../text/phrases.ts';
import { utcDateOf } from '../util/clock.ts';
import type { Figures } from './figures.ts';
import type { Period, Report } from './report.ts';

// What a report says, once, for the terminal, the page, the weekly message and the console. This is bundled for the
// browser, so it must not load Node or zod.

export const UNKNOWN = 'unknown';

export const numeral = (number: number): string => number.toLocaleString('en-US');

export const describePeriod = ({ from, to }: Period): string =>
  [...new Set([utcDateOf(from), utcDateOf(to - 1)])].join(' to ');

function describeRecovery({ recovery }: Figures, which: 'medianMs' | 'p90Ms'): string {
  const ms = recovery[which];
  return ms !== null ? span(ms) : recovery.unknown > 0 ? UNKNOWN : 'none';
}

function describePrevented({ duplicatesPrevented: { failures, unknown } }: Figures): string {
  return failures === null ? UNKNOWN : `${numeral(failures)}${unknown > 0 ? ' or more' : ''}`;
}

/** Only a whole is 100%, and only none is 0%. */
function share(part: number, whole: number): string | undefined {
  if (whole === 0) return undefined;
  const percent = part === 0 || part === whole ? (100 * part) / whole : Math.min(99, Math.round((100 * part) / whole));
  return part > 0 && percent === 0 ? 'under 1%' : `${percent}%`;
}

interface Headline {
  label: string;
  value: string;
  detail?: string;
}

export function headlinesOf(figures: Figures): Headline[] {
  const { failures, tally, needingPerson, pages, duplicatesPrevented: prevented } = figures;
  return [
    { label: 'Failures', value: numeral(failures) },
    { label: 'Healed alone', value: numeral(tally.healed), detail: share(tally.healed, failures) },
    { label: 'Needed a person', value: numeral(needingPerson), detail: pages > 0 ? count(pages, 'page') : undefined },
    { label: 'Median recovery', value: describeRecovery(figures, 'medianMs') },
    { label: 'p90 recovery', value: describeRecovery(figures, 'p90Ms') },
    {
      label: 'Duplicates prevented',
      value: describePrevented(figures),
      detail: prevented.rows ? count(prevented.rows, 'row') : undefined,
    },
  ];
}

export const withDetail = ({ value, detail }: Headline): string => (detail ? `${value} (${detail})` : value);

/** Each headline, beside that of the period before if there are records of it. */
export function comparisonOf(report: Report): (Headline & { before?: Headline })[] {
  const before = report.previous && headlinesOf(report.previous);
  return headlinesOf(report).map((headline, at) => ({ ...headline, before: before?.[at] }));
}

export const REPAIRERS = [
  ['tuckpoint', 'tuckpoint alone'],
  ['approval', 'tuckpoint, after an approval'],
  ['someone-else', 'Someone else, in Databricks'],
  ['later-run', 'A later run'],
  ['unknown', 'Unknown'],
] as const;

export const repairersOf = ({ repairedBy }: Figures) =>
  REPAIRERS.filter(([key]) => repairedBy[key] > 0).map(([key, label]) => ({ label, failures: repairedBy[key] }));

/** What the records cannot tell. */
export function gapsOf({ recovery, repairedBy, duplicatesPrevented, pagesUnexplained }: Report): string[] {
  const gaps: [number, string, string][] = [
    [recovery.unknown, 'how long recovery took', 'failure'],
    [repairedBy.unknown, 'who made the repair', 'failure'],
    [duplicatesPrevented.unknown, 'whether a rerun would have appended again', 'held failure'],
    [pagesUnexplained, 'what would have helped', 'page'],
  ];
  return gaps.flatMap(([number, what, noun]) =>
    number > 0 ? `The records do not say ${what} for ${count(number, noun)}.` : [],
  );
}

export type Change = Report['changes'][number];
export type Step = Change['steps'][number];

export const NO_FAILURES = 'No failure is on record for these days.';

export const whyNoChanges = ({ pages }: Report): string =>
  pages === 0 ? 'Nobody was paged.' : 'The records show no safe change that would have saved a page.';

/** With their ids, which the policy can match. */
export const jobsOf = ({ jobs }: Change): string =>
  list(
    jobs.map(({ name, jobId }) => (jobId && name !== `Job ${jobId}` ? `${name} (job ${jobId})` : name)),
    3,
  );

export const conditionOf = ({ steps, after }: Change): string | undefined =>
  [
    steps.length > 1 && `It takes ${steps.length === 2 ? 'both' : 'all'} of these steps.`,
    after.length > 0 && `It counts on change ${list(after.map(String))} too.`,
  ]
    .filter(Boolean)
    .join(' ') || undefined;

export const whereInPolicy = ({ everyJob }: Step): string =>
  everyJob ? 'At the top of the policy' : "In the job's policy entry";

export type Group = Figures & { name: string; previous: Figures | null };

export const GROUP_COLUMNS: [string, (group: Group) => string][] = [
  ['Failures', ({ failures }) => numeral(failures)],
  ['Before', ({ previous }) => (previous ? numeral(previous.failures) : UNKNOWN)],
  ['Healed alone', ({ tally }) => numeral(tally.healed)],
  ['Needed a person', ({ needingPerson }) => numeral(needingPerson)],
  ['Median', (group) => describeRecovery(group, 'medianMs')],
  ['p90', (group) => describeRecovery(group, 'p90Ms')],
  ['Duplicates prevented', describePrevented],
];

/** Jobs that share a name are told apart. */
export function groupsOf({ jobs, teams, causes }: Report): { title: string; column: string; groups: Group[] }[] {
  const byName = Map.groupBy(jobs, ({ name }) => name);
  const named = jobs.map((job) =>
    byName.get(job.name)!.length > 1 ? { ...job, name: `${job.name} (${job.key})` } : job,
  );
  return [
    { title: 'By team', column: 'Team', groups: teams },
    { title: 'By job', column: 'Job', groups: named },
    { title: 'By cause', column: 'Cause', groups: causes },
  ];
}
