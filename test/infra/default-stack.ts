import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { describe, expect, test } from 'vitest';
import { FUNCTION_NAMES } from '../../functions/lambda/names.ts';
import { routeKey, WEBHOOK_ROUTE } from '../../functions/routes.ts';
import { OPERATIONS } from '../../shared/api/operations.ts';
import { CALLS } from '../support/aws-calls.ts';
import { build, permissionsOf, resources, text } from '../support/cdk-stacks.ts';
import { GRANTED } from './granted.ts';
import { monitoringTests } from './monitoring.ts';

describe('by default', () => {
  const { stack, coordinator, synth } = build();
  for (const grant of ['grantRead', 'grantRepair', 'grantApprove', 'grantLaunch']) {
    coordinator[grant](new Role(stack, grant, { assumedBy: new AccountRootPrincipal() }));
  }
  const template = synth();

  const [{ StateMachineName }] = resources(template, 'AWS::StepFunctions::StateMachine');
  const NOTICES = '<RepairsQueuesNotices.Arn>';
  const RESOURCES = { dynamodb: '<RepairsLedger.Arn>', states: `stateMachine:${StateMachineName}`, sqs: NOTICES };
  const databricks = 'secretsmanager:GetSecretValue secret:databricks-prod-??????';
  const BESIDES = {
    // Successes have a statement of their own, with other attributes than a lease.
    webhook: ['dynamodb:UpdateItem <RepairsLedger.Arn>', 'secretsmanager:GetSecretValue <RepairsWebhookSecret>'],
    api: [
      databricks,
      ...['', '/*'].map((end) => `ssm:GetParametersByPath parameter/tuckpoint/${StateMachineName}/grants${end}`),
    ],
    sweep: [databricks, 'sqs:SendMessage <RepairsQueuesFailedSweeps.Arn>'],
    inspect: [databricks],
    workflow: [databricks, 'sqs:SendMessage <RepairsQueuesFailedInvocations.Arn>'],
    notify: [
      ...['ReceiveMessage', 'DeleteMessage', 'GetQueueAttributes', 'ChangeMessageVisibility'].map(
        (action) => `sqs:${action} ${NOTICES}`,
      ),
      'sns:Publish <RepairsMessagesTopic>',
      'kms:Decrypt <RepairsMessagesKey.Arn>',
      'kms:GenerateDataKey <RepairsMessagesKey.Arn>',
      'events:PutEvents event-bus/default',
    ],
    send: [databricks],
    rollback: [],
  };

  test.each(FUNCTION_NAMES)('%s may do only what it needs', (name) => {
    const id = `Repairs${name[0].toUpperCase()}${name.slice(1)}`;
    const calls = CALLS[name].map((call) => {
      const [action, index] = call.split(' ');
      return `${action} ${RESOURCES[action.split(':')[0]]}${index ? `/index/${index}` : ''}`;
    });
    const logs = ['CreateLogStream', 'PutLogEvents'].map((action) => `logs:${action} <${id}Logs.Arn>`);
    expect(permissionsOf(template, `${id}Role`)).toEqual([...calls, ...BESIDES[name], ...logs].sort());
  });

  describe('monitoring', () => monitoringTests(template));

  test('no role has a managed policy, and there is no custom resource', () => {
    expect(JSON.stringify(template)).not.toMatch(/ManagedPolicyArns|Custom::|CustomResource/);
  });

  test('each function is Node 24 on ARM, with its handler in its asset', () => {
    const functions = resources(template, 'AWS::Lambda::Function');
    expect(functions).toHaveLength(FUNCTION_NAMES.length);
    for (const { Runtime, Architectures, Handler, Code } of functions) {
      expect({ Runtime, Architectures }).toEqual({ Runtime: 'nodejs24.x', Architectures: ['arm64'] });
      const asset = join(stack.node.root.outdir, `asset.${Code.S3Key.replace('.zip', '')}`);
      expect(readdirSync(asset)).toContain(Handler.replace('.handler', '.mjs'));
    }
  });

  test('the ledger outlives the stack, and it, the secret, the topic and the queues keep their logical ids', () => {
    expect(resources(template, 'AWS::DynamoDB::Table')).toMatchObject([
      {
        id: 'RepairsLedgerCD442C48',
        DeletionPolicy: 'Retain',
        UpdateReplacePolicy: 'Retain',
        DeletionProtectionEnabled: true,
        BillingMode: 'PAY_PER_REQUEST',
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
        TimeToLiveSpecification: { AttributeName: 'expiresAt', Enabled: true },
      },
    ]);
    expect(resources(template, 'AWS::SecretsManager::Secret')).toMatchObject([{ id: 'RepairsWebhookSecret9EB8E4C8' }]);
    expect(['AWS::SNS::Topic', 'AWS::SQS::Queue'].flatMap((type) => resources(template, type)).map(({ id }) => id))
      .toMatchInlineSnapshot(`
      [
        "RepairsMessagesTopic9ADB77AE",
        "RepairsQueuesUndelivered9D81D39B",
        "RepairsQueuesFailedSweepsFB4C8C17",
        "RepairsQueuesFailedInvocations25847EB5",
        "RepairsQueuesNoticesF0FAF8BB",
      ]
    `);
  });

  test('the topic is encrypted, with a key that alarms may use', () => {
    const [[{ KmsMasterKeyId }], [{ KeyPolicy }]] = ['SNS::Topic', 'KMS::Key'].map((type) =>
      resources(template, `AWS::${type}`),
    );
    expect(text(KmsMasterKeyId)).toBe('<RepairsMessagesKey.Arn>');
    expect(KeyPolicy.Statement.at(-1)).toMatchObject({
      Principal: { Service: 'cloudwatch.amazonaws.com' },
      Action: ['kms:Decrypt', 'kms:GenerateDataKey*'],
    });
  });

  test('every route but the webhook needs IAM', () => {
    const routes = resources(template, 'AWS::ApiGatewayV2::Route');
    expect(Object.fromEntries(routes.map(({ RouteKey, AuthorizationType }) => [RouteKey, AuthorizationType]))).toEqual({
      [routeKey(WEBHOOK_ROUTE)]: 'NONE',
      ...Object.fromEntries(Object.values(OPERATIONS).map((route) => [routeKey(route), 'AWS_IAM'])),
    });
  });

  test('the API is logged, and throttled with room for 2,000 webhooks in a minute', () => {
    const [{ DefaultRouteSettings, AccessLogSettings }] = resources(template, 'AWS::ApiGatewayV2::Stage');
    expect(DefaultRouteSettings).toMatchObject({ ThrottlingRateLimit: 200, ThrottlingBurstLimit: 1000 });
    expect(text(AccessLogSettings.DestinationArn)).toBe('<RepairsAccessLogs.Arn>');
  });

  test.each([
    ['grantRead', GRANTED.read],
    ['grantRepair', GRANTED.repair],
    ['grantApprove', GRANTED.approve],
    ['grantLaunch', GRANTED.launch],
  ])('%s opens %j and no other route', (role, expected) => {
    // In IAM, a star also matches slashes.
    const patterns = permissionsOf(template, role).map((line) =>
      RegExp(`^${line.split('$default/')[1].replaceAll('*', '.*')}$`),
    );
    const opened = Object.entries(OPERATIONS).filter(([, { method, path }]) =>
      patterns.some((pattern) => pattern.test(method + path.replace(/\{\w+\}/g, 'plan'))),
    );
    expect(opened.map(([name]) => name).sort()).toEqual(expected.toSorted());
  });

  test('the outputs let the command line and a workspace admin find the stack', () => {
    const output = (part) =>
      Object.entries(template.Outputs).flatMap(([key, { Value }]) => (key.includes(part) ? text(Value) : []));
    expect(output('TuckpointApiUrl')).toEqual(['<RepairsHttp.ApiEndpoint>']);
    expect(output('TuckpointWebhookUrl')).toEqual(['<RepairsHttp.ApiEndpoint>/webhooks/prod']);
    expect(output('TuckpointWebhookSecretArn')).toEqual(['<RepairsWebhookSecret>']);
  });
});
