import {
  comparisonOf,
  describePeriod,
  gapsOf,
  GROUP_COLUMNS,
  groupsOf,
  jobsOf,
  NO_FAILURES,
  numeral,
  repairersOf,
  whyNoChanges,
  withDetail,
  type Change,
} from '../../shared/report/wording.ts';
import type { Report } from '../../shared/report/report.ts';
import { describeSteps } from '../../shared/report/change-lines.ts';
import { count } from '../../shared/text/phrases.ts';
import { oneLine } from '../../shared/text/plain.ts';
import { table } from './table.ts';
import { styled, type Line } from './terminal.ts';

const MAX_ROWS = 10;

const section = (title: string, lines: Line[]): Line[] => ['', styled('bold', title), ...lines];

const changeLines = (change: Change, index: number): Line[] => [
  [`  ${index + 1}. `, styled('bold', count(change.pages, 'page')), `: ${oneLine(jobsOf(change), 300)}`],
  ...describeSteps(change).map((line) => `     ${line}`),
];

function groupLines({ title, column, groups }: ReturnType<typeof groupsOf>[number]): Line[] {
  const rows = groups.slice(0, MAX_ROWS).map((group) => [group.name, ...GROUP_COLUMNS.map(([, read]) => read(group))]);
  const more = groups.length > MAX_ROWS ? [`  And ${numeral(groups.length - MAX_ROWS)} more, which --json lists.`] : [];
  return section(title, [...table([column, ...GROUP_COLUMNS.map(([name]) => name)], rows, 36), ...more]);
}

/** `source` says whose records they are. */
export function reportLines(report: Report, source: string): Line[] {
  const { previous, failures, changes } = report;
  const heading = styled('bold', `${source}, ${describePeriod(report)} (UTC)`);
  if (failures === 0)
    return [heading, `${NO_FAILURES}${previous ? ` The days before had ${count(previous.failures, 'failure')}.` : ''}`];
  const headlines = comparisonOf(report).map((one) => [
    one.label,
    withDetail(one),
    one.before ? withDetail(one.before) : 'no records',
  ]);
  const repairers = repairersOf(report).map((one) => [one.label, one.failures]);
  return [
    heading,
    '',
    ...table(['', 'These days', previous ? describePeriod(previous) : 'The days before'], headlines),
    ...gapsOf(report).map((gap) => styled('dim', `  ${gap}`)),
    ...section(
      'What to change first',
      changes.length > 0 ? changes.flatMap(changeLines) : [`  ${whyNoChanges(report)}`],
    ),
    ...(repairers.length > 0 ? section('Who repaired them', table(['Repaired by', 'Failures'], repairers)) : []),
    ...groupsOf(report).flatMap(groupLines),
  ];
}
