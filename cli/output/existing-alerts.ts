import type { JobConnection } from '../../shared/setup/connect/connect.ts';
import type { ExistingAlert } from '../../shared/setup/connect/existing-alerts.ts';
import { describeJob } from '../../shared/setup/jobs.ts';
import { list } from '../../shared/text/phrases.ts';
import { oneLine } from '../../shared/text/plain.ts';
import { styled, type Line } from './terminal.ts';

/** Each type of destination, and the prop of a channel that takes its place. */
const TYPES = new Map([
  ['EMAIL', { name: 'e-mail', instead: 'a subscription to its topic' }],
  ['PAGERDUTY', { name: 'PagerDuty', instead: '`pagerDutySecret`' }],
  ['SLACK', { name: 'Slack', instead: '`slackSecret`' }],
  ['MICROSOFT_TEAMS', { name: 'Teams', instead: '`teamsSecret`' }],
]);
const nameOf = (type: string) => TYPES.get(type)?.name ?? (type === 'WEBHOOK' ? 'webhook' : 'destination');

/** One line for all the tasks that have the same alert. */
function alertLines(alerts: readonly ExistingAlert[]): Line[] {
  const alike = Map.groupBy(alerts, (alert) => JSON.stringify({ ...alert, task: alert.task !== undefined }));
  return [...alike.values()].map((all) => {
    const { setting, type, to, task, onEveryAttempt } = all[0]!;
    const where =
      task === undefined ? 'the job' : `${all.length > 1 ? 'tasks' : 'task'} ${list(all.map((one) => one.task!))}`;
    const retries = onEveryAttempt ? ', at every attempt' : '';
    return `      ${nameOf(type)} ${oneLine(to, 100)}: ${setting}.on_failure of ${where}${retries}`;
  });
}

/** Which of the jobs' own alerts go out for a run that then heals, and what to change. */
export function existingAlertLines(jobs: readonly JobConnection[]): Line[] {
  const alerting = jobs.filter(({ alerts }) => alerts.length > 0);
  if (alerting.length === 0) return [];
  const all = alerting.flatMap(({ alerts }) => alerts);
  const replacements = [...TYPES].flatMap(([type, { name, instead }]) =>
    all.some((alert) => alert.type === type) ? `${instead} for ${name}` : [],
  );
  const lines = (applies: boolean, ...text: string[]) => (applies ? text : []);
  return [
    '',
    styled('bold', 'Databricks sends these alerts before any repair, so they will still fire for runs that heal:'),
    ...alerting.flatMap((job): Line[] => [
      [
        styled('yellow', '  ! '),
        `${describeJob(job)}${job.keepAlerts ? `: keep them for now, as ${job.keepAlerts}` : ''}`,
      ],
      ...alertLines(job.alerts),
    ]),
    ...lines(
      alerting.some(({ keepAlerts }) => !keepAlerts),
      "To hear only of runs that need a person, check that the job's `notify` channel reaches the same people, then remove",
      "them from on_failure. Leave tuckpoint's own destination, and any webhook that a program depends on.",
      ...lines(replacements.length > 0, `A channel takes ${list(replacements)}.`),
    ),
    ...lines(
      all.some(({ onEveryAttempt }) => onEveryAttempt),
      "`alert_on_last_attempt` in a task's notification_settings mutes Databricks' own retries, but not a failure that",
      "tuckpoint repairs. It also mutes tuckpoint's webhook on that task, and leaves its retries to the sweep.",
    ),
    ...lines(
      all.some(({ onCancelled }) => onCancelled),
      'Some also fire for a run that a person cancels, of which tuckpoint sends no message.',
    ),
  ];
}
