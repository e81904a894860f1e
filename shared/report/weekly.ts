import { readOutcomeRows } from '../ledger/archive.ts';
import { command, step, type Sender } from '../notify/compose.ts';
import { indent, inertLine, type Message } from '../notify/message.ts';
import { attemptAll, send, type DeliveryServices } from '../notify/deliver.ts';
import { nameOf, type Destination } from '../notify/destination.ts';
import type { ReportDue } from '../notify/queued.ts';
import { once } from '../notify/receipts.ts';
import { count } from '../text/phrases.ts';
import { DAY } from '../util/clock.ts';
import { outcomesSince } from '../api/operations/history.ts';
import { describeSteps } from './change-lines.ts';
import {
  comparisonOf,
  describePeriod,
  gapsOf,
  jobsOf,
  NO_FAILURES,
  numeral,
  withDetail,
  type Change,
  type Group,
} from './wording.ts';
import { readReport, type Period, type Report } from './report.ts';

const WEEK = 7 * DAY;
const A_MONDAY = Date.UTC(1970, 0, 5);
const MAX_GROUPS = 5;
const MAX_LINE = 700;

/** The last whole week, from Monday to Sunday in UTC. */
function weekBefore(at: number): Period {
  const to = A_MONDAY + Math.floor((at - A_MONDAY) / WEEK) * WEEK;
  return { from: to - WEEK, to };
}

const paragraph = (heading: string, lines: readonly (string | undefined)[]) =>
  [heading, ...lines.flatMap((line) => (line ? indent(inertLine(line, MAX_LINE)) : []))].join('\n');

const describeChange = (change: Change, index: number) =>
  paragraph(`Change ${index + 1} would have saved ${count(change.pages, 'page')}:`, [
    jobsOf(change),
    ...describeSteps(change),
  ]);

function describeGroups(noun: string, all: readonly Group[]): string {
  const groups = all.filter(({ failures }) => failures > 0);
  const lines = groups
    .slice(0, MAX_GROUPS)
    .map(
      ({ name, failures, tally, needingPerson }) =>
        `${inertLine(name, 100)}: ${count(failures, 'failure')}, ${numeral(tally.healed)} healed alone, ${numeral(needingPerson)} needed a person`,
    );
  return paragraph(`By ${noun}:`, [
    ...lines,
    groups.length > MAX_GROUPS ? `and ${groups.length - MAX_GROUPS} more` : undefined,
  ]);
}

function weeklyMessage(sender: Sender, report: Report): Message {
  const figures = comparisonOf(report).map(
    (one) => `${one.label}: ${withDetail(one)}${one.before ? `; the week before, ${withDetail(one.before)}` : ''}`,
  );
  const details = () => [
    [...figures, ...gapsOf(report)].join('\n'),
    ...report.changes.map(describeChange),
    describeGroups('team', report.teams),
    describeGroups('job', report.jobs),
  ];
  return {
    title: `Weekly report: ${count(report.failures, 'failure')}, ${describePeriod(report)}`,
    evidence: report.failures > 0 ? details() : [NO_FAILURES],
    actions: [
      step(
        'This needs no answer. For the last seven days in full',
        command(sender, 'report', undefined, '--html', 'report.html'),
      ),
    ],
  };
}

/** Sends a week's report to each destination of the channel that has not had it, however often it falls due. */
export async function sendWeeklyReport(services: DeliveryServices, { channel, at }: ReportDue): Promise<void> {
  const { ledger, workspaces, destinations } = services;
  const week = weekBefore(Date.parse(at));
  const history = (workspace: string, { from, cursor }: { from: number; cursor?: string }) =>
    readOutcomeRows(ledger.table, workspace, from, cursor);
  const names = workspaces.map(({ name }) => name);
  let report: Promise<Report> | undefined;
  const id = `report-${week.from}`;
  const sendOnce = (to: Destination) =>
    once(services, id, nameOf(to), async () => {
      report ??= readReport((from) => outcomesSince({ history }, names, from), week);
      await send(services, to, weeklyMessage(services, await report));
    });
  const receivers = destinations.filter((to) => to.channel === channel && !to.pager);
  await attemptAll(services, id, (attempt) => Promise.all(receivers.map((to) => attempt(nameOf(to), sendOnce(to)))));
}
