import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duration, Stack, Validations } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { SecurityGroup, SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { ManagedPolicy, PermissionsBoundary } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { ScheduleExpression } from 'aws-cdk-lib/aws-scheduler';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { AwsSolutionsChecks } from 'cdk-nag';
import { describe, expect, test } from 'vitest';
import {
  build,
  newApp,
  permissionsOf,
  resources,
  secretNamed,
  statementsOf,
  text,
  workspace,
} from '../support/cdk-stacks.ts';

describe('with every option', () => {
  const app = newApp({
    builtinCloudFormationValidation: true,
    context: { '@aws-cdk/core:validateAgainstDefaultRules': true },
  });
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  // As platform teams have them: in a stack of their own, which must not come to depend on ours.
  const platform = new Stack(app, 'Platform');
  const encryptionKey = new Key(platform, 'Key', { enableKeyRotation: true });
  const vpc = new Vpc(platform, 'Vpc');
  Validations.of(vpc).acknowledge({ id: 'AwsSolutions-VPC7', reason: 'It is not part of the construct.' });

  const topic = (id) => new Topic(platform, id, { masterKey: encryptionKey, enforceSSL: true });
  const rollsBack = { warehouseId: 'abc123', allowRollback: true };
  const { stack, coordinator, synth } = build(
    (stack) => ({
      encryptionKey,
      vpc,
      vpcSubnets: { subnetType: SubnetType.PRIVATE_WITH_EGRESS },
      securityGroups: [new SecurityGroup(platform, 'Group', { vpc })],
      channels: {
        default: { slackSecret: secretNamed(stack, 'slack').secret },
        sales: { topic: topic('Sales') },
        urgent: {
          pagerDutySecret: secretNamed(stack, 'pagerduty').secret,
          teamsSecret: secretNamed(stack, 'teams').secret,
        },
      },
      gitTokens: { 'github.com': secretNamed(stack, 'github-token').secret },
      policy: { defaults: { notify: ['sales'] } },
      eventBus: new EventBus(platform, 'Bus'),
      alarmTopic: topic('Pager'),
      runbookUrl: 'https://wiki.example/runbook',
      dashboard: false,
      scheduledLaunches: [
        { name: 'nightly', schedule: ScheduleExpression.rate(Duration.days(1)), workspace: 'plain', jobId: '1' },
      ],
      logRetention: RetentionDays.ONE_YEAR,
      sweepInterval: Duration.minutes(2),
      workspaces: [
        workspace(stack, 'plain', { jobEditCredentials: secretNamed(stack, 'databricks-job-editor') }),
        workspace(stack, 'shared', rollsBack),
        workspace(stack, 'split', { ...rollsBack, rollbackCredentials: secretNamed(stack, 'databricks-split-editor') }),
        workspace(stack, 'federated', {
          ...rollsBack,
          credentials: { federatedClientId: 'reader' },
          rollbackCredentials: { federatedClientId: 'editor' },
        }),
      ],
    }),
    app,
  );
  PermissionsBoundary.of(coordinator).apply(ManagedPolicy.fromManagedPolicyName(stack, 'Boundary', 'boundary'));
  const template = synth();
  const all = (type) => resources(template, type);

  test('cdk-nag and the CloudFormation validator find nothing, and there is no cycle', () => {
    const report = JSON.parse(readFileSync(join(app.outdir, 'validation-report.json'), 'utf8'));
    expect(report.pluginReports.flatMap(({ violations }) => violations)).toEqual([]);
    expect(() => Template.fromJSON(template)).not.toThrow();
  });

  test('every role is under a boundary set on the construct', () => {
    const boundaries = all('AWS::IAM::Role').map(({ PermissionsBoundary: boundary }) => boundary && text(boundary));
    expect(boundaries).toEqual(Array(13).fill(expect.stringMatching(/policy\/boundary$/)));
  });

  test('the key encrypts the table, secret, queues, topic, logs, machine and environments', () => {
    const keys = [
      ...all('AWS::DynamoDB::Table').map((table) => table.SSESpecification.KMSMasterKeyId),
      ...all('AWS::SecretsManager::Secret').map((secret) => secret.KmsKeyId),
      ...[...all('AWS::SQS::Queue'), ...all('AWS::SNS::Topic')].map((resource) => resource.KmsMasterKeyId),
      ...all('AWS::Logs::LogGroup').map((group) => group.KmsKeyId),
      ...all('AWS::StepFunctions::StateMachine').map((machine) => machine.EncryptionConfiguration.KmsKeyId),
      ...all('AWS::Lambda::Function').map((lambda) => lambda.KmsKeyArn),
    ];
    expect(keys.map(text)).toEqual(Array(26).fill(expect.stringMatching(/^<Platform:.*Key/)));
    const through = (role) =>
      statementsOf(template, role).flatMap(({ Condition }) => Condition?.StringEquals?.['kms:ViaService'] ?? []);
    expect(through('RepairsWebhookRole').map((service) => text(service).split('.')[0])).toEqual([
      'dynamodb',
      'secretsmanager',
    ]);
    expect(JSON.stringify(app.synth().getStackByName('Platform').template)).toContain(
      'kms:EncryptionContext:aws:logs:arn',
    );
  });

  test('only notify can reach the channels and the bus', () => {
    const reach = (role) => permissionsOf(template, role).filter((line) => /^(sns|events):|slack/.test(line));
    expect(reach('RepairsNotifyRole')).toEqual([
      expect.stringMatching(/^events:PutEvents <Platform:.*Bus/),
      'secretsmanager:GetSecretValue secret:slack-??????',
      expect.stringMatching(/^sns:Publish <Platform:.*Sales/),
      'sns:Publish <RepairsMessagesTopic>',
    ]);
    const roles = all('AWS::IAM::Role').map(({ id }) => id.slice(0, -8));
    expect(roles.filter((role) => reach(role).length > 0)).toEqual(['RepairsNotifyRole']);
  });

  test("only the functions that decide or audit can read a Git host's token", () => {
    const roles = all('AWS::IAM::Role').map(({ id }) => id.slice(0, -8));
    const reads = (role) => permissionsOf(template, role).some((line) => line.includes('secret:github-token'));
    expect(new Set(roles.filter(reads))).toEqual(new Set(['RepairsApiRole', 'RepairsInspectRole', 'RepairsSweepRole']));
  });

  test('alarms go to the given topic, to Slack and to the runbook, with one for the sweep of each workspace', () => {
    const alarms = all('AWS::CloudWatch::Alarm');
    for (const { AlarmActions, AlarmDescription } of alarms) {
      expect(AlarmActions.map(text)).toEqual([expect.stringContaining('Pager'), '<RepairsNotify.Arn>']);
      expect(AlarmDescription).toContain('https://wiki.example/runbook#');
    }
    expect(all('AWS::Lambda::Permission').filter(({ Principal }) => Principal.includes('alarms'))).toMatchObject([
      { FunctionName: alarms[0].OKActions[1], SourceAccount: { Ref: 'AWS::AccountId' } },
    ]);
    expect(alarms.filter(({ MetricName }) => MetricName === 'Sweeps')).toHaveLength(4);
    expect(all('AWS::CloudWatch::Dashboard')).toEqual([]);
  });

  test('the VPC, retention and interval apply throughout', () => {
    expect(all('AWS::Lambda::Function').map(({ VpcConfig }) => VpcConfig.SubnetIds.length)).toEqual(Array(8).fill(2));
    expect(all('AWS::Logs::LogGroup').map(({ RetentionInDays }) => RetentionInDays)).toEqual(Array(10).fill(365));
    expect(
      all('AWS::Scheduler::Schedule')
        .filter(({ id }) => id.includes('Sweeps'))
        .map((schedule) => ({ rate: schedule.ScheduleExpression, input: schedule.Target.Input })),
    ).toEqual(
      ['plain', 'shared', 'split', 'federated'].map((name) => ({
        rate: 'rate(2 minutes)',
        input: `{"workspace":"${name}"}`,
      })),
    );
  });

  test('only rollback can sign in to edit tables, where that is allowed, and only send to edit jobs', () => {
    const signIns = (name) =>
      permissionsOf(template, `Repairs${name}Role`).flatMap(
        (line) =>
          /secret:databricks-(.*)-\?{6}$|AssumeRole <RepairsDatabricks(\w+)/.exec(line)?.slice(1).join('') ?? [],
      );
    expect(signIns('Webhook')).toEqual([]);
    expect(signIns('Notify')).toEqual([]);
    for (const name of ['Api', 'Sweep', 'Inspect', 'Workflow'])
      expect(signIns(name)).toEqual(['plain', 'shared', 'split', 'Identity']);
    expect(signIns('Send').sort()).toEqual(['Identity', 'job-editor', 'plain', 'shared', 'split']);
    expect(signIns('Rollback')).toEqual(['shared', 'split', 'split-editor', 'Identity', 'RollbackIdentity']);
    const editor = all('AWS::IAM::Role').find(({ id }) => id.includes('RollbackIdentity'));
    expect(editor.AssumeRolePolicyDocument.Statement.map(({ Principal }) => text(Principal.AWS))).toEqual([
      '<RepairsRollbackRole.Arn>',
    ]);
  });

  test.each(['Identity', 'RollbackIdentity'])(
    'the %s role gets tokens for Databricks only, and is an output',
    (role) => {
      expect(statementsOf(template, `RepairsDatabricks${role}`)).toMatchObject([
        {
          Action: 'sts:GetWebIdentityToken',
          Condition: { 'ForAllValues:StringEquals': { 'sts:IdentityTokenAudience': ['databricks'] } },
        },
      ]);
      expect(Object.values(template.Outputs).map(({ Value }) => text(Value))).toContain(
        `<RepairsDatabricks${role}.Arn>`,
      );
    },
  );
});
