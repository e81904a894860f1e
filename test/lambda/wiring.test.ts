import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SNSClient } from '@aws-sdk/client-sns';
import { SQSClient } from '@aws-sdk/client-sqs';
import { mockClient } from 'aws-sdk-client-mock';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { notifyServices } from '../../functions/lambda/notify-services.ts';
import { deployedHandler, deployedServices } from '../../functions/lambda/services.ts';
import { notifyHandler } from '../../functions/notify.ts';
import { CredentialsRefused, Unavailable } from '../../shared/util/errors.ts';
import { awsError, deploy } from '../support/lambda-layer.ts';
import { alarmEvent, notice, sqsEvent } from '../support/notices.ts';
import { serve } from '../support/scripted-databricks.ts';
import { signed, SIGNING_SECRET } from '../support/slack-stand-in.ts';

const mocks = [SQSClient, SNSClient, EventBridgeClient, DynamoDBClient, SecretsManagerClient].map((client) =>
  mockClient(client),
);
const [sqs, sns, bus, , manager] = mocks;
const calls = (mock) =>
  mock.calls().map(({ args: [command] }) => ({ command: command.constructor.name, input: command.input }));
const prod = (host = 'http://127.0.0.1:9') => [{ name: 'prod', host, credentials: { secretId: 'reader' } }];
const context = { getRemainingTimeInMillis: () => 60_000 };

beforeEach(() => {
  for (const mock of mocks) mock.reset().resolves({});
});

/** The metrics written from now on, as CloudWatch would read them from the log. */
function watchMetrics() {
  vi.stubEnv('POWERTOOLS_METRICS_DISABLED', 'false');
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  return () =>
    write.mock.calls.map(([text]) => {
      const line = JSON.parse(text);
      const [{ Namespace, Dimensions, Metrics }] = line._aws.CloudWatchMetrics;
      const dimensions = Dimensions.flat()
        .map((name) => `${name}=${line[name]}`)
        .sort();
      return [Namespace, ...Metrics.map(({ Name }) => `${Name}=${line[Name]}`), ...dimensions].join(' ');
    });
}

test('what a function queues, notify delivers to the topic in its own region and to the bus', async () => {
  const topicArn = 'arn:aws:sns:eu-west-1:000000000000:oncall';
  deploy(prod(), { eventBus: 'data', channels: [{ name: 'default', topicArn }] });
  const services = deployedServices();
  expect(services.sweepSeconds).toBe(300);
  await services.notices.publish(notice(7));
  const [
    {
      command,
      input: { QueueUrl, MessageBody },
    },
  ] = calls(sqs);
  expect({ command, QueueUrl }).toEqual({
    command: 'SendMessageCommand',
    QueueUrl: 'http://127.0.0.1:9/000000000000/notices',
  });

  expect(await notifyHandler(notifyServices())(sqsEvent([MessageBody]))).toEqual({ batchItemFailures: [] });
  expect(calls(sns)).toMatchObject([
    { command: 'PublishCommand', input: { TopicArn: topicArn, Message: /--stack Tuckpoint --hold/ } },
  ]);
  expect(await sns.call(0).thisValue.config.region()).toBe('eu-west-1');
  expect(calls(bus)).toMatchObject([
    {
      command: 'PutEventsCommand',
      input: { Entries: [{ EventBusName: 'data', Source: 'tuckpoint', DetailType: 'Run Outcome' }] },
    },
  ]);
});

test('a bus in another region is called there', async () => {
  deploy(prod(), { eventBus: 'arn:aws:events:eu-north-1:000000000000:event-bus/data' });
  await notifyHandler(notifyServices())(sqsEvent([notice(7)]));
  expect(await bus.call(0).thisValue.config.region()).toBe('eu-north-1');
});

test('an alarm goes to the Slack that hears alarms, and to the queue if that fails', async () => {
  const slack = (name, more) => ({ name, slackSecretId: `slack-${name}`, ...more });
  deploy(prod(), { channels: [slack('default', { hearsAlarms: true }), slack('sales')] });
  manager.rejects(awsError('InternalServiceError'));
  const { handler } = await import('../../functions/lambda/notify.ts');
  await handler(alarmEvent('OK', 'ALARM'), context);
  expect(calls(manager)).toMatchObject([{ command: 'GetSecretValueCommand', input: { SecretId: 'slack-default' } }]);
  expect(calls(sqs).map(({ input: { MessageBody } }) => JSON.parse(MessageBody))).toMatchObject([
    { type: 'alarm', destination: 'slack:default', firing: true },
  ]);
});

test('notify counts a failure and postpones it, and delays a reminder', async () => {
  deploy(prod());
  const metrics = watchMetrics();
  sns.rejects(awsError('AuthorizationErrorException'));
  const services = notifyServices();
  expect((await notifyHandler(services)(sqsEvent([notice(7)]))).batchItemFailures).toEqual([{ itemIdentifier: 'm0' }]);
  await services.remind({ type: 'overflow', destination: 'sns:default', from: 0 }, 700);
  expect(calls(sqs)).toMatchObject([
    { command: 'ChangeMessageVisibilityCommand', input: { ReceiptHandle: 'r0', VisibilityTimeout: 30 } },
    { command: 'SendMessageCommand', input: { DelaySeconds: 700 } },
  ]);
  expect(metrics()).toContain('tuckpoint DeliveriesFailed=1 service=Test-Repairs');
});

test('a sweep is counted only if it finishes, and refused credentials are counted', async () => {
  let status = 200;
  deploy(prod((await serve(() => ({ status, body: {} }))).host));
  manager.resolves({ SecretString: 'token' });
  const metrics = watchMetrics();
  const { handler } = await import('../../functions/lambda/sweep.ts');
  await handler({ workspace: 'prod' }, context);
  status = 401;
  await expect(handler({ workspace: 'prod' }, context)).rejects.toThrow(CredentialsRefused);
  await expect(deployedHandler(() => () => Promise.reject(new Unavailable()))({}, context)).rejects.toThrow(
    Unavailable,
  );
  expect(metrics()).toEqual([
    'tuckpoint Sweeps=1 service=Test-Repairs workspace=prod',
    'tuckpoint CredentialsRefused=1 service=Test-Repairs',
  ]);
});

test('a click costs one secret and one message, and the Slack app gets what its channels do', async () => {
  const clickQueueUrl = 'http://127.0.0.1:9/000000000000/clicks';
  const slackChannel = { id: 'C0ONCALL', approvers: [] };
  deploy(prod(), {
    slackApp: { teamId: 'T0ACME', botTokenSecretId: 'bot', signingSecretId: 'signing', clickQueueUrl },
    channels: [
      { name: 'default', slackChannel, hearsAlarms: true },
      { name: 'sales', slackChannel },
    ],
  });
  manager.resolves({ SecretString: SIGNING_SECRET });
  const payload = JSON.stringify({
    type: 'block_actions',
    user: { id: 'U0LISTED' },
    container: {},
    actions: [{ value: '{}', action_ts: '1.2' }],
    response_url: 'https://hooks.slack.com/actions/1',
  });
  const { handler } = await import('../../functions/lambda/slack.ts');
  const request = signed(new URLSearchParams({ payload }).toString(), Date.now());
  expect((await handler(request, context)).statusCode).toBe(200);
  expect(mocks.flatMap(calls)).toMatchObject([
    { input: { QueueUrl: clickQueueUrl, MessageBody: expect.stringContaining('"replyPath":"/actions/1"') } },
    { input: { SecretId: 'signing' } },
  ]);

  const { destinations, alarmDestinations } = notifyServices();
  expect(
    [destinations, alarmDestinations].map((some) => some.map(({ kind, channel }) => `${kind}:${channel}`)),
  ).toEqual([['slack-app:default', 'slack-app:sales'], ['slack-app:default']]);
});
