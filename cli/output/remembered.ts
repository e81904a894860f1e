import { quoteLine } from '../../shared/decide/code/describe.ts';
import type { AuditReport, Remembered, Withdrawal } from '../../shared/model/remembered.ts';
import { count, moment } from '../../shared/text/phrases.ts';
import { describeStanding, describeWithdrawal } from '../../shared/text/withdrawal-wording.ts';

const headingOf = ({ id, task, jobName, jobId }: Remembered | Withdrawal) => `${id}  ${task} of ${jobName} (${jobId})`;

export const approvalLines = (approval: Remembered): string[] => [
  `${headingOf(approval)}, vouched for by ${approval.by} at ${moment(approval.at)}, in run ${approval.runId}`,
  ...approval.effects.map(({ does, location }) => `  It ${does}, at ${quoteLine(location)}`),
  ...(approval.note ? [`  Note: ${approval.note}`] : []),
];

export const withdrawalLines = (withdrawal: Withdrawal): string[] => [
  `${headingOf(withdrawal)}, found at ${moment(withdrawal.at)}`,
  `  ${describeWithdrawal(withdrawal)}`,
  `  ${describeStanding(withdrawal)}`,
];

export const auditLines = (audit: AuditReport | undefined): string[] =>
  audit
    ? [
        `The audit of ${moment(audit.at)} looked at ${count(audit.jobs, 'job')}, and made ${count(audit.withdrawn.length, 'withdrawal')}.`,
        ...audit.unread.map((line) => `  Not read: ${line}`),
      ]
    : ['No audit has finished yet.'];

export const section = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? [heading, ...lines.map((line) => `  ${line}`), ''] : [];
