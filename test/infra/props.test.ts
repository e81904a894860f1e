import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CfnParameter, Duration, Stack } from 'aws-cdk-lib';
import { Table } from 'aws-cdk-lib/aws-dynamodb';
import { Alias, Key } from 'aws-cdk-lib/aws-kms';
import { ScheduleExpression } from 'aws-cdk-lib/aws-scheduler';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { describe, expect, test } from 'vitest';
import { stackFromContext } from '../../infra/context.ts';
import { build, HOST, newApp, scratch, secretNamed, workspace } from '../support/cdk-stacks.ts';

const one = (more) => (stack) => ({ workspaces: [workspace(stack, 'prod', more)] });
const token = (stack, id = 'Value') => new CfnParameter(stack, id).valueAsString;
const federated = { federatedClientId: 'abc-123' };

test.each([
  [() => ({ sweepEvery: 5 }), 'Test/Repairs: Unrecognized key: "sweepEvery"'],
  [() => ({ workspaces: [] }), 'workspaces: expected at least one workspace'],
  [one({ warehouse: 'abc' }), 'workspaces[0]: Unrecognized key: "warehouse"'],
  [one({ name: 'my prod' }), 'workspaces[0].name: expected 1 to 24 letters'],
  [one({ host: 'https://<workspace>.cloud.databricks.com' }), /workspaces\[0\].host: .* is not a Databricks host/],
  [one({ host: 'http://127.0.0.1:8080' }), 'workspaces[0].host: expected an https address'],
  [one({ host: undefined }), 'workspaces[0].host: '],
  [one({ id: 'o=12' }), 'workspaces[0].id: expected an id'],
  [one({ warehouseId: '/sql/1.0/warehouses/abc' }), "workspaces[0].warehouseId: expected the warehouse's id"],
  [one({ credentials: {} }), 'workspaces[0].credentials: expected one of `secret` and `federatedClientId`'],
  [one({ credentials: { secret: 'name' } }), 'workspaces[0].credentials.secret: expected a Secrets Manager secret'],
  [(stack) => one({ credentials: { ...federated, ...secretNamed(stack, 's') } })(stack), 'expected one of `secret`'],
  [one({ allowRollback: true }), 'workspaces[0].allowRollback: needs `warehouseId`'],
  [one({ rollbackCredentials: federated }), 'workspaces[0].rollbackCredentials: needs `allowRollback`'],
  [(stack) => ({ workspaces: [workspace(stack, 'a-b'), workspace(stack, 'AB')] }), 'workspaces[1].name: repeats'],
  [
    (stack) => ({
      workspaces: [workspace(stack, 'a'), workspace(stack, 'b', { host: 'A.cloud.databricks.com/?o=1' })],
    }),
    'workspaces[1].host: repeats workspaces[0]',
  ],
  [() => ({ policy: undefined }), 'expected one of `policy` and `policyFile`'],
  [() => ({ policyFile: 'examples/policy.yaml' }), 'expected one of `policy` and `policyFile`'],
  [() => ({ policy: undefined, policyFile: 'missing.yaml' }), 'Cannot read missing.yaml'],
  [() => ({ policy: { defaults: { maxRepair: 1 } } }), 'policy.defaults: Unrecognized key: "maxRepair"'],
  [
    () => ({ policy: { jobs: [{ match: { workspace: 'dev' } }] } }),
    'jobs[0].match.workspace: no workspace is named "dev"',
  ],
  [(stack) => ({ policy: { jobs: [{ match: { name: token(stack) } }] } }), 'policy: is fixed at synth'],
  [() => ({ sweepInterval: Duration.seconds(90) }), 'sweepInterval: expected 1 to 60 whole minutes'],
  [() => ({ sweepInterval: 5 }), 'sweepInterval: expected a Duration'],
  [
    () => ({ policy: { defaults: { notify: ['sales'] } } }),
    'defaults.notify: no channel is named "sales". There is default',
  ],
  [
    () => ({ policy: { jobs: [{ match: { id: 1 }, notify: ['default', 'x'] }] } }),
    'jobs[0].notify: no channel is named "x"',
  ],
  [
    () => ({ channels: { sales: {} } }),
    'channels.sales: expected `topic`, `slackSecret`, `teamsSecret`, `pagerDutySecret`, `slackChannel` or several',
  ],
  [
    () => ({ channels: { sales: { slackSecret: 'a URL' } } }),
    'channels.sales.slackSecret: expected a Secrets Manager secret',
  ],
  [(stack) => ({ channels: { sales: { topic: new Topic(stack, 'T', { fifo: true }) } } }), 'not a FIFO one'],
  [() => ({ runbookUrl: 'runbook.md#top' }), 'runbookUrl: expected an address with no spaces and no #anchor'],
  [() => ({ table: 'ledger' }), 'table: expected a DynamoDB table'],
  [() => ({ vpcSubnets: {} }), 'vpcSubnets: needs `vpc`'],
  [() => ({ logRetention: 45 }), 'logRetention: expected one of RetentionDays'],
  [
    (stack) => ({
      workspaces: Array.from({ length: 30 }, (_, n) => workspace(stack, `w${n}`, { host: token(stack, `Host${n}`) })),
    }),
    "workspaces and channels: 35 values are known only at deployment, and a function's environment has room for 25",
  ],
])('bad props %# are refused by name', (props, message) => {
  expect(() => build(props)).toThrow(message);
});

const arn = (service, resource, region = 'us-west-2') => `arn:aws:${service}:${region}:111111111111:${resource}`;
const farTopic = (stack) => Topic.fromTopicArn(stack, 'Far', arn('sns', 'far'));

test.each([
  [(stack) => ({ encryptionKey: Alias.fromAliasName(stack, 'A', 'alias/data') }), 'encryptionKey: is an alias'],
  [(stack) => ({ encryptionKey: new Key(stack, 'K').addAlias('data') }), 'encryptionKey: is an alias'],
  [(stack) => ({ encryptionKey: Key.fromKeyArn(stack, 'K', arn('kms', 'alias/data', 'eu-west-1')) }), 'is an alias'],
  [(stack) => ({ encryptionKey: Key.fromKeyArn(stack, 'K', arn('kms', 'key/1')) }), 'encryptionKey: is in us-west-2'],
  [(stack) => ({ table: Table.fromTableArn(stack, 'T', arn('dynamodb', 'table/old')) }), 'table: is in us-west-2'],
  [(stack) => ({ alarmTopic: farTopic(stack) }), 'alarmTopic: is in us-west-2'],
  [(stack) => ({ channels: { default: { topic: farTopic(stack) } } }), /default.topic: is in .* give `alarmTopic`/],
  [
    (stack) => ({ alarmTopic: new Topic(stack, 'T', { masterKey: Alias.fromAliasName(stack, 'A', 'alias/aws/sns') }) }),
    'alarmTopic: is encrypted with the key that AWS manages',
  ],
  [
    (stack) => ({
      scheduledLaunches: [{ name: 'a', jobId: '1', schedule: ScheduleExpression.expression(token(stack)) }],
    }),
    'scheduledLaunches[0].schedule: expected cron(), at(), or a rate()',
  ],
])('what would fail only after deployment, %#, is refused', (props, message) => {
  const app = newApp();
  const stack = new Stack(app, 'Test', { env: { account: '111111111111', region: 'eu-west-1' } });
  expect(() => build(props, app, stack)).toThrow(message);
});

test('alarms reach the Slack of other channels only if nothing else is sure to hear them', () => {
  const hearing = (more) =>
    build((stack) => {
      const slack = (name) => ({ slackSecret: secretNamed(stack, name).secret });
      return { channels: { sales: slack('sales'), ...more(slack) } };
    })
      .coordinator.node.findChild('Messages')
      .channels.flatMap(({ name, hearsAlarms }) => (hearsAlarms ? name : []));
  expect(hearing(() => ({}))).toEqual(['sales']);
  expect(hearing((slack) => ({ default: slack('on-call') }))).toEqual(['default']);
});

test('a mistake in a policy file is reported with its line', () => {
  const policyFile = join(scratch, 'policy.yaml');
  writeFileSync(policyFile, 'defaults:\n  mode: automatic\n');
  expect(() => build(() => ({ policy: undefined, policyFile }))).toThrow(`${policyFile}:2: defaults.mode`);
});

describe("this repository's app", () => {
  const given = { host: HOST, credentialsSecret: 'databricks', policyFile: 'examples/policy.yaml' };
  const stackWith = (values) => {
    const context = Object.fromEntries(Object.entries(values).map(([key, value]) => [`tuckpoint:${key}`, value]));
    return stackFromContext(newApp({ context }));
  };

  test('names everything that is missing at once', () => {
    expect(() => stackWith({ host: '', credentialsSecret: '', policyFile: '' })).toThrow(
      /tuckpoint:host.*is not set.*\n.*tuckpoint:policyFile.*is not set.*\n.*tuckpoint:credentialsSecret.*give either/,
    );
  });

  test.each([
    [{ warehouseID: 'abc' }, 'Unrecognized key: "tuckpoint:warehouseID"'],
    [{ federatedClientId: 'abc' }, 'give either this'],
    [{ credentialsSecret: '<your secret>' }, "expected a secret's name or its complete ARN"],
    [{ credentialsSecret: `dapi${'0'.repeat(32)}` }, 'this is a credential'],
    [{ email: 'a@example.com, b@example.com' }, 'expected one e-mail address'],
    [{ slackSecret: 'hooks.slack.com/services/T/B/x' }, 'this is a credential'],
    [{ pagerDutySecret: 'R'.padEnd(32, '0') }, 'this is a credential'],
    [{ workspaceId: 2 ** 60 }, 'give it as a string'],
  ])('refuses %j', (change, message) => {
    expect(() => stackWith({ ...given, ...change })).toThrow(message);
  });

  test('subscribes an address to the topic, and adds Slack to the default channel', () => {
    const repairs = stackWith({ ...given, email: ' oncall@example.com', slackSecret: 'slack' }).node.findChild(
      'Repairs',
    );
    expect(repairs.topic.node.findChild('oncall@example.com').node.defaultChild.protocol).toBe('email');
    expect(repairs.node.findChild('Messages').channels).toEqual([
      { name: 'default', topicArn: repairs.topic.topicArn, slackSecretId: 'slack', hearsAlarms: true },
    ]);
  });

  test('takes a stack name, and carries on with a retained table', () => {
    const stack = stackWith({ ...given, stackName: 'Repairs-Dev', tableName: 'old-ledger', allowRollback: 'false' });
    expect(stack.stackName).toBe('Repairs-Dev');
    expect(stack.node.findChild('Repairs').table.tableName).toBe('old-ledger');
  });
});

test('workspaces may share a unified host if their ids differ', () => {
  const host = 'https://acme.databricks.com';
  const both = (second) => (stack) => ({
    workspaces: [
      workspace(stack, 'a', { host: `${host}/?o=1&a=account-1` }),
      workspace(stack, 'b', { host, ...second }),
    ],
  });
  const { coordinator } = build(both({ id: '2', accountId: 'account-1' }));
  expect(coordinator.node.findAll().find(({ workspaces }) => workspaces).workspaces).toMatchObject([
    { host, id: '1', accountId: 'account-1' },
    { host, id: '2', accountId: 'account-1' },
  ]);
  expect(() => build(both({ id: '1' }))).toThrow('repeats workspaces[0]');
  expect(() => build(both({ host: `${host}/?o=3`, id: '2' }))).toThrow('workspaces[1].id: is not the 3');
});
