import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { expect, test } from 'vitest';
import { checkWeeklyReport } from '../../infra/weekly-report.ts';
import { fromQueueBody } from '../../shared/notify/queued.ts';
import { build, resources, statementsOf, text } from '../support/cdk-stacks.ts';

test('the weekly report adds a schedule that queues what notify reads, and lets notify read outcomes', () => {
  const template = build((stack) => ({
    channels: { leads: { topic: new Topic(stack, 'Leads') } },
    weeklyReport: { channel: 'leads', hour: 6 },
  })).synth();
  const schedule = resources(template, 'AWS::Scheduler::Schedule').find(({ id }) => id.includes('WeeklyReport'));
  expect(schedule).toMatchObject({ ScheduleExpression: 'cron(0 6 ? * MON *)', ScheduleExpressionTimezone: 'Etc/UTC' });
  expect(text(schedule.Target.Arn)).toBe('<RepairsQueuesNotices.Arn>');
  const at = '2026-11-02T06:00:00Z';
  const body = schedule.Target.Input.replace('<aws.scheduler.scheduled-time>', at);
  expect(fromQueueBody(body)).toEqual({ type: 'report', channel: 'leads', at });
  const reads = statementsOf(template, 'RepairsNotifyRole').filter((one) => JSON.stringify(one).includes('outcomes#*'));
  expect(reads.map(({ Action }) => Action)).toEqual(['dynamodb:Query']);
});

test('without it there is nothing of it', () => {
  const { coordinator } = build();
  expect(coordinator.node.tryFindChild('WeeklyReport')).toBeUndefined();
});

test.for([
  [{ channel: 'leeds' }, 'weeklyReport.channel: no channel is named "leeds"'],
  [{ hour: 24 }, 'weeklyReport.hour'],
] as const)('%j is refused', ([weeklyReport, cause]) => {
  expect(() => build(() => ({ weeklyReport }))).toThrow(cause);
});

test('a channel that only pages is refused', () => {
  const check = (night) => () =>
    checkWeeklyReport({ channels: { night }, weeklyReport: { channel: 'night' } }, 'Repairs');
  const props = (stack) => ({
    channels: { night: { pagerDutySecret: Secret.fromSecretNameV2(stack, 'Key', 'pagerduty') } },
    weeklyReport: { channel: 'night' },
  });
  expect(() => build(props)).toThrow('"night" only pages');
  for (const other of ['topic', 'slackSecret', 'teamsSecret', 'slackChannel'])
    expect(check({ pagerDutySecret: {}, [other]: {} })).not.toThrow();
});
