import { IAMClient, ListGroupsForUserCommand } from '@aws-sdk/client-iam';
import { GetParametersByPathCommand, SSMClient } from '@aws-sdk/client-ssm';
import { CfnOutput, Stack } from 'aws-cdk-lib';
import { AccountRootPrincipal, ArnPrincipal, Group, Role, ServicePrincipal, User } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { mockClient } from 'aws-sdk-client-mock';
import { beforeEach, describe, expect, test } from 'vitest';
import { onlyForGranted } from '../../functions/authorize.ts';
import { grantServices } from '../../functions/lambda/grant-services.ts';
import { routeKey } from '../../functions/routes.ts';
import { stackFromContext } from '../../infra/context.ts';
import { OPERATIONS } from '../../shared/api/operations.ts';
import { build, HOST, newApp, permissionsOf, resources, text } from '../support/cdk-stacks.ts';
import { awsError, deploy } from '../support/lambda-layer.ts';
import { GRANTED } from './granted.ts';

const ACCOUNT = '111111111111';
const iam = (resource, account = ACCOUNT) => `arn:aws:iam::${account}:${resource}`;
const session = (role, account = ACCOUNT) => `arn:aws:sts::${account}:assumed-role/${role}/someone@example.com`;
const sso = (set, suffix = '0123456789abcdef') => `AWSReservedSSO_${set}_${suffix}`;
const newRole = (scope, id, more) => new Role(scope, id, { assumedBy: new AccountRootPrincipal(), ...more });

/** The parameters that these templates would make. A role, user or group is named after its construct. */
const parametersOf = (...templates) =>
  templates.flatMap((template) =>
    resources(template, 'AWS::SSM::Parameter').map(({ Name, Value }) => ({
      Name,
      Value: text(Value)
        .replace('<AWS::Partition>', 'aws')
        .replace('<AWS::AccountId>', ACCOUNT)
        .replace(/<(\w+)\.Arn>/, (_, name) => {
          const [, { Type, Properties }] = Object.entries(template.Resources).find(([id]) => id.slice(0, -8) === name);
          return iam(`${Type.split('::')[2].toLowerCase()}${Properties?.Path ?? '/'}${name}`);
        }),
    })),
  );

const app = newApp();
// One stack that the coordinator's depends on, and one that depends on it.
const [platform, consumer] = ['Platform', 'Consumer'].map((name) => new Stack(app, name));
const { stack, coordinator } = build(
  () => ({
    encryptionKey: new Key(platform, 'Key'),
    grants: {
      read: ['user/auditor', ...Array.from({ length: 60 }, (_, n) => `role/reader-${n}`)],
      approve: ['permission-set/DataOps', session('Pasted')],
    },
  }),
  app,
);
const onCall = newRole(stack, 'OnCall', { path: '/teams/data/' });
coordinator.grantApprove(onCall);
coordinator.grantApprove(onCall);
coordinator.grantRepair(new User(stack, 'Analyst'));
coordinator.grantLaunch(new Group(stack, 'Launchers'));
coordinator.grantRepair(Role.fromRoleName(stack, 'ByName', 'by-name'));
coordinator.grantRead(new ArnPrincipal(iam('role/bare')));
coordinator.grantRead(
  Role.fromRoleArn(stack, 'Sso', iam(`role/aws-reserved/sso.amazonaws.com/eu-west-1/${sso('View')}`)),
);
coordinator.grantApprove(newRole(platform, 'Upstream'));
coordinator.grantLaunch(newRole(consumer, 'Downstream'));
new CfnOutput(consumer, 'Url', { value: coordinator.api.apiEndpoint });
const assembly = app.synth();
const [template, ...others] = ['Test', 'Platform', 'Consumer'].map((name) => assembly.getStackByName(name).template);
const [{ StateMachineName }] = resources(template, 'AWS::StepFunctions::StateMachine');
const PATH = `/tuckpoint/${StateMachineName}/grants`;

const [ssm, iamClient] = [SSMClient, IAMClient].map((client) => mockClient(client));
let parameters, now, call;
beforeEach(() => {
  [parameters, now] = [parametersOf(template, ...others), 0];
  ssm.on(GetParametersByPathCommand).callsFake(({ Path, NextToken = 0 }) => {
    const under = parameters.filter(({ Name }) => Name.slice(0, Name.lastIndexOf('/')) === Path);
    const end = Number(NextToken) + 10;
    return { Parameters: under.slice(end - 10, end), NextToken: end < under.length ? String(end) : undefined };
  });
  iamClient
    .on(ListGroupsForUserCommand)
    .callsFake(({ UserName }) => ({ Groups: [{ GroupName: UserName === 'member' ? 'Launchers' : 'Others' }] }));
  const handler = onlyForGranted(grantServices(PATH, { now: () => now }), async () => ({ statusCode: 200 }));
  call = (userArn, route) => handler(request(userArn, route));
});

const request = (userArn, route) => ({
  routeKey: routeKey(OPERATIONS[route]),
  headers: {},
  requestContext: { authorizer: { iam: { userArn } } },
});

describe('the handler', () => {
  const { read, repair, approve, launch } = GRANTED;

  test.each([
    [session('OnCall'), approve],
    [session('Upstream'), approve],
    [session('Downstream'), launch],
    [session('By-Name'), repair],
    [session('bare'), read],
    [session('reader-59'), read],
    [session('Pasted').replace('someone', 'another'), approve],
    [session(sso('View')), read],
    [session(sso('DataOps', 'f'.repeat(16))), approve],
    [iam('user/Analyst'), repair],
    [iam('user/staff/auditor'), read],
    [iam('user/member'), launch],
    [session('Administrator'), []],
    [session('OnCall2'), []],
    [session('OnCall', '222222222222'), []],
    [`arn:aws:sts::${ACCOUNT}:assumed-role/Other/OnCall`, []],
    [session(sso('DataOps_Junior')), []],
    [session('Analyst'), []],
    [iam('user/OnCall'), []],
    [iam('user/Launchers'), []],
    [`arn:aws:sts::${ACCOUNT}:federated-user/Analyst`, []],
    [iam('root'), []],
  ])('opens to %s only its own routes', async (caller, expected) => {
    const opened = [];
    for (const route of Object.keys(OPERATIONS)) if ((await call(caller, route)).statusCode === 200) opened.push(route);
    expect(opened.sort()).toEqual(expected.toSorted());
  });

  test('notices within 30 s that a grant has gone, and admits nobody while it cannot read them', async () => {
    const status = async () => (await call(session('OnCall'), 'approve')).statusCode;
    expect(await status()).toBe(200);
    [parameters, now] = [[], 30_000];
    expect(await status()).toBe(403);
    ssm.on(GetParametersByPathCommand).rejects(awsError('ThrottlingException'));
    now = 60_000;
    expect(await status()).toBe(503);
  });

  test('as it is deployed, serves a granted caller and tells another how to get the grant', async () => {
    deploy([{ name: 'prod', host: 'http://127.0.0.1:9', credentials: { secretId: 'reader' } }], { grantsPath: PATH });
    const { handler } = await import('../../functions/lambda/api.ts');
    expect((await handler(request(session('bare'), 'workspaces'), {})).body).toContain('"prod"');
    const { statusCode, body } = await handler(request(session(sso('Analysts')), 'launch'), {});
    expect(statusCode).toBe(403);
    expect(JSON.parse(body).error).toBe('Forbidden');
    expect(JSON.parse(body).message).toMatch(/"permission-set\/Analysts".*grants\.launch.*tuckpoint:grantLaunch/);
  });
});

describe('the construct', () => {
  const invoking = (one) =>
    resources(one, 'AWS::IAM::Policy')
      .filter(({ PolicyDocument }) => PolicyDocument.Statement.some(({ Action }) => Action === 'execute-api:Invoke'))
      .flatMap(({ Roles = [], Users = [], Groups = [] }) => [...Roles, ...Users, ...Groups].map(text));

  test('gives each grantee the IAM permission, from a stack that makes no cycle, and leaves an SSO role alone', () => {
    expect([template, ...others].map((one) => invoking(one).map(String).sort())).toEqual([
      ['<Analyst>', '<Launchers>', '<OnCall>', expect.stringMatching(/^<Platform:.*Upstream/), 'by-name'],
      [],
      ['<Downstream>'],
    ]);
  });

  test('lets the function read the grants and groups, and keeps them out of its environment', () => {
    expect(permissionsOf(template, 'RepairsApiRole')).toEqual(
      expect.arrayContaining([`ssm:GetParametersByPath parameter${PATH}`, expect.stringMatching(/ListGroupsForUser/)]),
    );
    for (const { Environment } of resources(template, 'AWS::Lambda::Function'))
      expect(JSON.stringify(Environment)).not.toMatch(/OnCall|reader-/);
  });

  test.each([
    ['Read', 11],
    ['Repair', 12],
    ['Approve', 21],
    ['Launch', 14],
  ])('outputs a policy for grant%s', (name, routes) => {
    const [, { Value }] = Object.entries(template.Outputs).find(([key]) => key.includes(`Tuckpoint${name}PolicyArn`));
    expect(template.Resources[Value.Ref].Properties.PolicyDocument.Statement).toMatchObject([
      { Action: 'execute-api:Invoke', Resource: { length: routes } },
      { Action: 'cloudformation:DescribeStacks', Resource: { Ref: 'AWS::StackId' } },
    ]);
  });

  test('refuses a caller that it could never admit', () => {
    const own = newApp();
    const scope = new Stack(own, 'Repairs', { env: { account: ACCOUNT, region: 'eu-west-1' } });
    const far = new Stack(own, 'Far', { env: { account: ACCOUNT, region: 'us-east-1' } });
    const { coordinator: repairs } = build(undefined, own, scope);
    for (const principal of [new AccountRootPrincipal(), new ServicePrincipal('lambda.amazonaws.com')])
      expect(() => repairs.grantRead(principal)).toThrow('expected an IAM role, user or group');
    expect(() => repairs.grantRead(new ArnPrincipal(iam('role/x', '222222222222')))).toThrow('in another account');
    expect(() => repairs.grantRead(newRole(far, 'Role'))).toThrow('Far is in another region or account');
    for (const name of ['on-call', 'role/*', iam('root')])
      expect(() => build(() => ({ grants: { approve: [name] } }))).toThrow('grants.approve[0]: expected a literal');
  });

  test("this repository's app names callers in its context", () => {
    const context = {
      'tuckpoint:host': HOST,
      'tuckpoint:credentialsSecret': 'databricks',
      'tuckpoint:policyFile': 'examples/policy.yaml',
      'tuckpoint:grantApprove': `role/a,b, permission-set/DataOps,${iam('user/c')}`,
      'tuckpoint:grantRead': ['group/all'],
    };
    const own = stackFromContext(newApp({ context }));
    const values = own.node
      .findAll()
      .flatMap(({ cfnResourceType, value }) => (cfnResourceType === 'AWS::SSM::Parameter' ? value : []));
    expect(values.map((value) => value.replace(/arn:.*:/, ''))).toEqual([
      'read group/all',
      'approve role/a,b',
      'approve permission-set/DataOps',
      'approve user/c',
    ]);
  });
});
