import { Resource, Stack, Token, type IResource } from 'aws-cdk-lib';
import type { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import * as iam from 'aws-cdk-lib/aws-iam';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { GRANTS, parsePrincipal, permissionSetOf } from '../functions/authorize.ts';
import type { Grant } from '../shared/api/operation.ts';
import { ADAPTERS } from '../shared/notify/adapters/all.ts';
import { digest } from '../shared/util/digest.ts';
import { InvalidInput } from '../shared/util/errors.ts';
import { acknowledge } from './acknowledge.ts';
import type { CheckedProps } from './check-props.ts';
import { routeArns } from './http-api.ts';

export const grantsPathOf = (deployment: string): string => `/tuckpoint/${deployment}/grants`;

type Identity = iam.IRole | iam.IUser | iam.IGroup;

function arnOf(principal: iam.IPrincipal | Identity): string | undefined {
  if ('roleArn' in principal) return principal.roleArn;
  if ('userArn' in principal) return principal.userArn;
  if ('groupArn' in principal) return principal.groupArn;
  return principal instanceof iam.ArnPrincipal && parsePrincipal(principal.arn) ? principal.arn : undefined;
}

const differ = (a: string | undefined, b: string) => !!a && !Token.isUnresolved(a) && !Token.isUnresolved(b) && a !== b;

/** The stacks that create something which the coordinator was given, and so are deployed before it. */
function stacksBehind(props: CheckedProps): Set<Stack> {
  const { workspaces, channels = {}, eventBus, alarmTopic, table, encryptionKey, vpc, securityGroups = [] } = props;
  const given: (IResource | undefined)[] = [
    ...[eventBus, alarmTopic, table, encryptionKey, vpc, ...securityGroups],
    ...[props.slackApp?.botTokenSecret, props.slackApp?.signingSecret],
    ...workspaces.flatMap(({ credentials, rollbackCredentials, jobEditCredentials }) => [
      credentials.secret,
      rollbackCredentials?.secret,
      jobEditCredentials?.secret,
    ]),
    ...Object.values(channels).flatMap((channel) => ADAPTERS.map(({ prop }) => channel[prop])),
  ];
  const keys = given.map((one) => (one as { encryptionKey?: IResource } | undefined)?.encryptionKey);
  return new Set([...given, ...keys].flatMap((one) => (one && Resource.isOwnedResource(one) ? [Stack.of(one)] : [])));
}

interface Parts {
  deployment: string;
  api: HttpApi;
  /** Of the function that checks each caller. */
  role: iam.IRole;
}

/**
 * Who may call the API. A caller needs both an IAM policy, for API Gateway, and a parameter that names it, for the
 * handler. A parameter takes no room in the function's environment, and can be made in the caller's own stack, so the
 * coordinator's does not come to depend on that one.
 */
export class Grants extends Construct {
  /** For the principals whose policies are not set by this app. */
  readonly policies: Record<Grant, iam.ManagedPolicy>;
  private readonly parts: Parts;
  private readonly behind: Set<Stack>;
  private readonly checking: iam.Policy;

  constructor(scope: Construct, id: string, props: CheckedProps, parts: Parts) {
    super(scope, id);
    this.parts = parts;
    this.behind = stacksBehind(props);
    const stack = Stack.of(this);

    const path = stack.formatArn({ service: 'ssm', resource: `parameter${grantsPathOf(parts.deployment)}` });
    const reading = new iam.PolicyStatement({ actions: ['ssm:GetParametersByPath'], resources: [path, `${path}/*`] });
    this.checking = new iam.Policy(this, 'Checking', { roles: [parts.role], statements: [reading] });

    const policyFor = (grant: Grant) =>
      new iam.ManagedPolicy(this, GRANTS[grant].method, {
        description: `tuckpoint: the routes of the "${grant}" grant. The stack must also name the caller`,
        statements: [
          new iam.PolicyStatement({ actions: ['execute-api:Invoke'], resources: this.routesOf(grant) }),
          new iam.PolicyStatement({ actions: ['cloudformation:DescribeStacks'], resources: [stack.stackId] }),
        ],
      });
    const grants = Object.keys(GRANTS) as Grant[];
    this.policies = Object.fromEntries(grants.map((grant) => [grant, policyFor(grant)])) as typeof this.policies;
    acknowledge(this, 'IAM5', 'The wildcards stand for any run, any grant of this stack, and any user who calls.');

    for (const grant of grants) {
      for (const name of props.grants?.[grant] ?? []) {
        const arn = name.startsWith('arn:') ? name : `arn:${stack.partition}:iam::${stack.account}:${name}`;
        this.admit(this, grant, arn, name);
        if (parsePrincipal(name)?.kind === 'group') this.allowListingGroups();
      }
    }
  }

  /** Admits the grantee, and gives it the IAM permission too. */
  give(grant: Grant, grantee: iam.IGrantable): iam.Grant {
    const principal = grantee.grantPrincipal;
    const arn = arnOf(principal);
    const own = Stack.of(this);
    const identity = Construct.isConstruct(principal) ? (principal as Identity) : undefined;
    const home = identity ? Stack.of(identity) : own;
    if (arn === undefined)
      throw this.refusal(grant, 'expected an IAM role, user or group, or something that has a role');
    if (differ(home.region, own.region) || differ(home.account, own.account))
      throw this.refusal(grant, `${home.stackName} is in another region or account. Name the caller in \`grants\``);
    this.admit(home === own ? this : home, grant, arn, identity?.node.path ?? arn);
    if ('groupArn' in principal || parsePrincipal(arn)?.kind === 'group') this.allowListingGroups();

    return iam.Grant.addToPrincipal({
      grantee: this.policyHolder(identity) ?? grantee,
      actions: ['execute-api:Invoke'],
      resourceArns: this.routesOf(grant),
    });
  }

  /** What takes the permission, where the grantee itself cannot. */
  private policyHolder(identity: Identity | undefined): iam.IGrantable | undefined {
    if (!identity) return undefined;
    // Only IAM Identity Center may change its roles. The permission set has to hold the policy.
    if ('roleName' in identity && permissionSetOf(identity.roleName)) return new iam.ArnPrincipal(identity.roleArn);
    const home = Stack.of(identity);
    if (home === Stack.of(this) || !this.behind.has(home)) return undefined;
    // A policy in that stack would name this one's API, and each stack would wait for the other.
    const id = `Policy${identity.node.addr}`;
    const policy = (this.node.tryFindChild(id) as iam.Policy | undefined) ?? new iam.Policy(this, id);
    identity.attachInlinePolicy(policy);
    return policy;
  }

  /** `key` is the same at every synth, which an ARN that holds a token is not. */
  private admit(scope: Construct, grant: Grant, arn: string, key: string): void {
    const stack = Stack.of(this);
    if (differ(arn.split(':')[4], stack.account))
      throw this.refusal(grant, `${arn} is in another account. Grant to a role in this one, which it can assume`);
    const id = `Tuckpoint-${grant}-${digest(this.node.path, key)}`;
    if (scope.node.tryFindChild(id)) return;
    new StringParameter(scope, id, {
      parameterName: `${grantsPathOf(this.parts.deployment)}/${id}`,
      description: 'tuckpoint: a caller that the API admits',
      stringValue: `${grant} ${arn}`,
    });
  }

  private allowListingGroups(): void {
    const users = Stack.of(this).formatArn({ service: 'iam', region: '', resource: 'user', resourceName: '*' });
    this.checking.addStatements(new iam.PolicyStatement({ actions: ['iam:ListGroupsForUser'], resources: [users] }));
  }

  private routesOf(grant: Grant): string[] {
    return routeArns(this.parts.api, GRANTS[grant].opens);
  }

  private refusal(grant: Grant, message: string): InvalidInput {
    return new InvalidInput(`${this.node.scope?.node.path}: the "${grant}" grant: ${message}`);
  }
}
