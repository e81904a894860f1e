import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Validations } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { AwsSolutionsChecks } from 'cdk-nag';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { stackFromContext } from '../../infra/context.ts';
import { build, HOST, newApp, permissionsOf, resources, secretNamed, text, workspace } from '../support/cdk-stacks.ts';

const slackChannel = { id: 'C0ONCALL', approvers: ['U0LISTED', 'S0ONCALL'] };
const appIn = (stack, more = {}) => ({
  teamId: 'T0ACME',
  botTokenSecret: secretNamed(stack, 'bot').secret,
  signingSecret: secretNamed(stack, 'signing').secret,
  ...more,
});
const settingsOf = (app, { node }) =>
  JSON.parse(
    readFileSync(
      join(app.outdir, `tuckpoint-settings-${node.findChild('Settings').node.addr}`, 'settings.json'),
      'utf8',
    ),
  );

describe('with a Slack app', () => {
  const app = newApp({
    builtinCloudFormationValidation: true,
    context: { '@aws-cdk/core:validateAgainstDefaultRules': true },
  });
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  const { coordinator, synth } = build(
    (stack) => ({
      slackApp: appIn(stack),
      channels: { default: { slackChannel } },
      gitTokens: { 'github.com': secretNamed(stack, 'git').secret },
      workspaces: [
        workspace(stack, 'prod', {
          warehouseId: 'abc123',
          allowRollback: true,
          rollbackCredentials: secretNamed(stack, 'editor'),
        }),
        workspace(stack, 'federated', { credentials: { federatedClientId: 'reader' } }),
      ],
    }),
    app,
  );
  const template = synth();
  const all = (type) => resources(template, type);
  const roles = all('AWS::IAM::Role').map(({ id }) => id.slice(0, -8));
  const whoMay = (pattern) => roles.filter((role) => permissionsOf(template, role).some((line) => pattern.test(line)));

  test('cdk-nag and the CloudFormation validator find nothing, and there is no cycle', () => {
    const report = JSON.parse(readFileSync(join(app.outdir, 'validation-report.json'), 'utf8'));
    expect(report.pluginReports.flatMap(({ violations }) => violations)).toEqual([]);
    expect(() => Template.fromJSON(template)).not.toThrow();
  });

  test('one function reads the signing secret and queues clicks, and it can do nothing else', () => {
    expect(whoMay(/secret:signing/)).toEqual(['RepairsSlackRole']);
    // No wildcard or other kind of policy reaches it either.
    expect(whoMay(/^(secretsmanager:|\*).*\*|^\*/)).toEqual([]);
    expect(all('AWS::IAM::Role').flatMap((role) => role.ManagedPolicyArns ?? role.Policies ?? [])).toEqual([]);
    expect(whoMay(/SendMessage <RepairsQueuesClicks/)).toEqual(['RepairsSlackRole']);
    expect(permissionsOf(template, 'RepairsSlackRole').filter((line) => !line.startsWith('logs:'))).toEqual([
      'secretsmanager:GetSecretValue secret:signing-??????',
      'sqs:SendMessage <RepairsQueuesClicks.Arn>',
    ]);
  });

  test('the worker has what `api` has for an approval, and the bot token', () => {
    expect(whoMay(/secret:bot/)).toEqual(['RepairsNotifyRole', 'RepairsAnswerRole']);
    const own = (role) => permissionsOf(template, role).filter((line) => !/^(logs|ssm):|Clicks|secret:bot/.test(line));
    expect(own('RepairsAnswerRole')).toEqual(own('RepairsApiRole'));
    expect(whoMay(/secret:editor/)).toEqual(['RepairsRollbackRole']);
    const identity = all('AWS::IAM::Role').find(({ id }) => id.includes('Identity'));
    expect(JSON.stringify(identity.AssumeRolePolicyDocument)).toContain('AnswerRole');
  });

  test('the request URL is an output that leads to it, and the channel gets alerts and alarms', () => {
    const [, output] = Object.entries(template.Outputs).find(([key]) => key.includes('TuckpointSlackRequestUrl'));
    expect(text(output.Value)).toBe('<RepairsHttp.ApiEndpoint>/slack/clicks');
    const { Target } = all('AWS::ApiGatewayV2::Route').find(({ RouteKey }) => RouteKey === 'POST /slack/clicks');
    const integration = template.Resources[Target['Fn::Join'][1][1].Ref];
    expect(text(integration.Properties.IntegrationUri)).toBe('<RepairsSlack.Arn>');
    expect(
      all('AWS::Lambda::EventSourceMapping').map((one) => text(one.EventSourceArn) + text(one.FunctionName)),
    ).toContain('<RepairsQueuesClicks.Arn><RepairsAnswer>');
    expect(settingsOf(app, coordinator)).toMatchObject({
      slackApp: { teamId: 'T0ACME', botTokenSecretId: 'bot', signingSecretId: 'signing' },
      channels: [{ name: 'default', slackChannel, showsAlerts: true, hearsAlarms: true }],
    });
  });

  const withChannel = (changes) => (stack) => ({
    slackApp: appIn(stack),
    channels: { default: { slackChannel: { ...slackChannel, ...changes } } },
  });
  const signingWith = (secretIn) => (stack) => ({
    slackApp: appIn(stack, { signingSecret: secretIn(stack) }),
    channels: { default: { slackChannel } },
  });
  const ARN = 'arn:aws:secretsmanager:us-east-1:000000000000:secret';
  test.each([
    ['channels.sales.slackChannel: needs `slackApp`', () => ({ channels: { sales: { slackChannel } } })],
    ['slackApp: needs a channel', (stack) => ({ slackApp: appIn(stack) })],
    ["id: expected the Slack channel's id", withChannel({ id: '#on-call' })],
    ['approvers[0]: expected the id of a user', withChannel({ approvers: ['@on-call'] })],
    ['a secret of its own', signingWith((stack) => Secret.fromSecretNameV2(stack, 'Again', 'bot'))],
    ['of its own', signingWith((stack) => Secret.fromSecretCompleteArn(stack, 'A', `${ARN}:databricks-prod-AbCdEf`))],
  ])('it refuses: %s', (message, props) => {
    expect(() => build(props)).toThrow(message);
  });

  test('context can describe it, but not half of it', () => {
    const given = {
      host: HOST,
      policyFile: 'examples/policy.yaml',
      credentialsSecret: 'databricks',
      slackTeamId: 'T0ACME',
    };
    const appWith = (more) =>
      newApp({
        context: Object.fromEntries(
          Object.entries({ ...given, ...more }).map(([key, value]) => [`tuckpoint:${key}`, value]),
        ),
      });
    expect(() => stackFromContext(appWith({}))).toThrow('also needs tuckpoint:slackBotTokenSecret');
    const secrets = { slackBotTokenSecret: 'bot', slackSigningSecret: 'signing' };
    const whole = appWith({ ...secrets, slackChannelId: 'C0ONCALL', slackApprovers: 'U0LISTED, S0ONCALL' });
    const repairs = stackFromContext(whole).node.findChild('Repairs');
    expect(settingsOf(whole, repairs).channels).toMatchObject([{ slackChannel }]);
  });

  test('the manifest asks for the scopes of the three methods that are called, and no more', () => {
    const { oauth_config, settings } = parse(readFileSync('examples/slack-app-manifest.yaml', 'utf8'));
    expect(oauth_config.scopes).toEqual({ bot: ['chat:write', 'usergroups:read'] });
    expect(settings).toMatchObject({ interactivity: { is_enabled: true }, token_rotation_enabled: false });
  });
});
