import { join } from 'node:path';
import { Duration } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Peer, Port, SecurityGroup, type IVpc } from 'aws-cdk-lib/aws-ec2';
import { Role, ServicePrincipal, type IRole } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { handlerOf, type BundleName, type PerFunction } from '../functions/lambda/names.ts';
import { DELIVERY_SECONDS } from '../shared/notify/destination.ts';
import { ANSWER_SECONDS } from '../shared/notify/slack/settings.ts';
import { acknowledge } from './acknowledge.ts';
import type { CheckedProps } from './check-props.ts';
import { allowUsingLedger, NOTIFY_ACCESS, WEBHOOK_ACCESS, type LedgerRule } from './ledger.ts';
import { allow, allowJoiningVpc, allowSending } from './permissions.ts';
import { makeReadable } from './readable.ts';
import type { SettingsLayer } from './settings-layer.ts';
import { STEP_TIMEOUT_SECONDS } from './state-machine.ts';

interface FunctionSpec {
  description: string;
  timeoutSeconds: number;
  ledger: LedgerRule[];
  /** Whether it lists the runs that are followed or held. */
  readsQueue?: true;
  startsExecutions?: true;
  queuesNotices?: true;
}

const rules = [{ actions: ['GetItem', 'PutItem', 'UpdateItem', 'Query'] }];
/** These steps read a run's items with one query, and nothing by its key. */
const withoutGet = [{ actions: ['PutItem', 'UpdateItem', 'Query'] }];

const SPECS: Record<BundleName, FunctionSpec> = {
  webhook: {
    description: 'Takes a Databricks webhook and starts an execution',
    timeoutSeconds: 20,
    ledger: WEBHOOK_ACCESS,
    startsExecutions: true,
  },
  api: {
    description: 'Serves the command line',
    // API Gateway gives up at 30.
    timeoutSeconds: 29,
    queuesNotices: true,
    ledger: rules,
    readsQueue: true,
    startsExecutions: true,
  },
  sweep: {
    description: 'Finds failures that no webhook reported, and runs whose execution died',
    timeoutSeconds: 240,
    queuesNotices: true,
    ledger: rules,
    readsQueue: true,
    startsExecutions: true,
  },
  inspect: {
    description: 'Reads a run and decides what comes next',
    timeoutSeconds: STEP_TIMEOUT_SECONDS,
    queuesNotices: true,
    ledger: rules,
    startsExecutions: true,
  },
  workflow: {
    description: 'Launches, watches and cancels runs for other state machines',
    timeoutSeconds: STEP_TIMEOUT_SECONDS,
    ledger: rules,
    startsExecutions: true,
  },
  notify: {
    description: 'Delivers notices as events and messages',
    timeoutSeconds: DELIVERY_SECONDS,
    // The reminder to sum up a flood, and an alarm that Slack did not take.
    queuesNotices: true,
    ledger: NOTIFY_ACCESS,
  },
  send: { description: 'Claims a repair and sends it', timeoutSeconds: STEP_TIMEOUT_SECONDS, ledger: withoutGet },
  rollback: { description: 'Runs an approved rollback', timeoutSeconds: STEP_TIMEOUT_SECONDS, ledger: withoutGet },
  slack: { description: 'Verifies a click in Slack and queues it', timeoutSeconds: 10, ledger: [] },
  answer: {
    description: 'Checks who clicked in Slack, and answers the hold',
    timeoutSeconds: ANSWER_SECONDS,
    queuesNotices: true,
    ledger: rules,
    readsQueue: true,
    startsExecutions: true,
  },
};

/** CPU comes with memory, and a run of 1,000 tasks is megabytes of JSON. */
const MEMORY_MIB = 1024;

const each = <T>(names: readonly BundleName[], make: (name: BundleName, id: string) => T) =>
  Object.fromEntries(
    names.map((name) => [name, make(name, name.charAt(0).toUpperCase() + name.slice(1))]),
  ) as PerFunction<T>;

/** The roles come before the functions, whose settings name the identity roles that trust them. */
export const functionRoles = (
  scope: Construct,
  names: readonly BundleName[],
  table: ITable,
  stateMachineArn: string,
  notices: IQueue,
): PerFunction<IRole> =>
  each(names, (name, id) => {
    const role = new Role(scope, `${id}Role`, { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    if (SPECS[name].ledger.length > 0) allowUsingLedger(role, table, SPECS[name].ledger, SPECS[name].readsQueue);
    if (SPECS[name].startsExecutions) allow(role, ['states:StartExecution'], [stateMachineArn]);
    if (SPECS[name].queuesNotices) allowSending(role, notices);
    return role;
  });

function httpsOnly(scope: Construct, vpc: IVpc): SecurityGroup {
  const group = new SecurityGroup(scope, 'Network', { vpc, description: 'tuckpoint', allowAllOutbound: false });
  group.addEgressRule(Peer.anyIpv4(), Port.HTTPS, 'Databricks and AWS');
  return group;
}

export function createFunctions(
  scope: Construct,
  { vpc, vpcSubnets, securityGroups, encryptionKey }: CheckedProps,
  roles: PerFunction<IRole>,
  settings: SettingsLayer,
  logGroup: (name: string) => ILogGroup,
): PerFunction<lambda.Function> {
  const network = vpc && { vpc, vpcSubnets, securityGroups: securityGroups ?? [httpsOnly(scope, vpc)] };
  return each(Object.keys(roles) as BundleName[], (name, id) => {
    const role = roles[name]!;
    const logs = logGroup(id);
    allow(role, ['logs:CreateLogStream', 'logs:PutLogEvents'], [logs.logGroupArn]);
    if (network) allowJoiningVpc(role);
    const created = new lambda.Function(scope, id, {
      description: `tuckpoint: ${SPECS[name].description}`,
      runtime: lambda.Runtime.NODEJS_24_X,
      architecture: lambda.Architecture.ARM_64,
      // The same path from infra/ and from dist/.
      code: lambda.Code.fromAsset(join(import.meta.dirname, '../dist/lambda', name)),
      handler: handlerOf(name),
      timeout: Duration.seconds(SPECS[name].timeoutSeconds),
      memorySize: MEMORY_MIB,
      role,
      logGroup: logs,
      layers: [settings.layer],
      environment: settings.environment,
      environmentEncryption: encryptionKey,
      ...network,
    });
    makeReadable(created);
    acknowledge(created, 'L1', 'The bundles are built for Node 24 and tested on it.');
    return created;
  });
}
