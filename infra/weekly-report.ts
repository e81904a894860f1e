import { Duration } from 'aws-cdk-lib';
import { Role, ServicePrincipal, type IRole } from 'aws-cdk-lib/aws-iam';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { ContextAttribute, Schedule, ScheduleExpression, ScheduleTargetInput } from 'aws-cdk-lib/aws-scheduler';
import { SqsSendMessage } from 'aws-cdk-lib/aws-scheduler-targets';
import { Construct } from 'constructs';
import { ADAPTERS } from '../shared/notify/adapters/all.ts';
import { DEFAULT_CHANNEL } from '../shared/notify/destination.ts';
import { toQueueBody } from '../shared/notify/queued.ts';
import { InvalidInput } from '../shared/util/errors.ts';
import { allowUsingLedger } from './ledger.ts';
import { allowSending, forOwnAccount } from './permissions.ts';
import type { RepairCoordinatorProps, WeeklyReportProps } from './props.ts';
import type { Queues } from './queues.ts';

export function checkWeeklyReport(
  { weeklyReport, channels = {} }: Pick<RepairCoordinatorProps, 'weeklyReport' | 'channels'>,
  where: string,
): void {
  const name = weeklyReport?.channel ?? DEFAULT_CHANNEL;
  if (name === DEFAULT_CHANNEL) return;
  const refuse = (why: string) => new InvalidInput(`${where}: weeklyReport.channel: ${why}`);
  const known = [...new Set([DEFAULT_CHANNEL, ...Object.keys(channels)])];
  if (!known.includes(name)) throw refuse(`no channel is named "${name}". There is ${known.join(', ')}`);
  const channel = channels[name]!;
  if (!channel.slackChannel && ADAPTERS.every(({ prop, onlyPages }) => onlyPages || !channel[prop]))
    throw refuse(`"${name}" only pages, and the report pages nobody. Name a channel with a topic or a chat`);
}

/** Each Monday a schedule queues a reminder, on which `notify` reads the week's outcomes and sends the report. */
export function scheduleWeeklyReport(
  parent: Construct,
  { channel = DEFAULT_CHANNEL, hour = 8 }: WeeklyReportProps,
  { table, queues, notify }: { table: ITable; queues: Queues; notify: IRole },
): void {
  const scope = new Construct(parent, 'WeeklyReport');
  const role = new Role(scope, 'Role', {
    assumedBy: new ServicePrincipal('scheduler.amazonaws.com', { conditions: forOwnAccount(scope) }),
  });
  allowSending(role, queues.notices);
  allowSending(role, queues.failedInvocations);
  allowUsingLedger(notify, table, [{ actions: ['Query'], partitions: ['outcomes#*'] }]);
  // The scheduled time is the same for every delivery of one firing, however late.
  const input = ScheduleTargetInput.fromObject(
    JSON.parse(toQueueBody({ type: 'report', channel, at: ContextAttribute.scheduledTime })),
  );
  new Schedule(scope, 'Schedule', {
    description: 'tuckpoint: sends the weekly report',
    schedule: ScheduleExpression.cron({ weekDay: 'MON', hour: String(hour), minute: '0' }),
    target: new SqsSendMessage(queues.notices, {
      role,
      input,
      deadLetterQueue: queues.failedInvocations,
      maxEventAge: Duration.hours(24),
    }),
  });
}
