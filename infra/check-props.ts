import { Duration, Token } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ScheduleExpression } from 'aws-cdk-lib/aws-scheduler';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { FieldUtils } from 'aws-cdk-lib/aws-stepfunctions';
import * as z from 'zod';
import { parsePrincipal } from '../functions/authorize.ts';
import { GIT_HOST } from '../shared/databricks/git/tokens.ts';
import { areOtherWorkspaces, idsIn, normaliseHost, withIdsOfHost } from '../shared/databricks/host.ts';
import { idSchema, workspaceNameSchema } from '../shared/model/runs/ids.ts';
import { ADAPTERS } from '../shared/notify/adapters/all.ts';
import { DEFAULT_CHANNEL } from '../shared/notify/destination.ts';
import { readPolicyFile } from '../shared/policy/file.ts';
import { channelNameSchema, policySchema, type Policy } from '../shared/policy/schema.ts';
import { MINUTE } from '../shared/util/clock.ts';
import { InvalidInput } from '../shared/util/errors.ts';
import { validate } from '../shared/util/validation.ts';
import type { ChannelProps, GrantsProps, RepairCoordinatorProps, WorkspaceProps } from './props.ts';
import { slackAppSchema, slackChannelSchema } from './slack/check.ts';
import { checkWeeklyReport } from './weekly-report.ts';
import { periodOf } from './workflow/rate.ts';

/** Checks a value that is known now, and passes one that is known only at deployment. */
const orToken = (schema: z.ZodType<string>) =>
  z.unknown().transform((value, context) => {
    if (typeof value === 'string' && Token.isUnresolved(value)) return value;
    const { data, error } = schema.safeParse(value);
    for (const { message } of error?.issues ?? []) context.addIssue(message);
    return data ?? z.NEVER;
  });

/** A CDK object, known by one of its members, since `instanceof` fails across two copies of the library. */
export const cdkObject = <T>(member: keyof T & string, expected: string) =>
  z.custom<T>((value) => typeof value === 'object' && value !== null && member in value, `expected ${expected}`);

const hostSchema = z.string().transform((given, context) => {
  try {
    const host = normaliseHost(given);
    if (host.startsWith('https://')) return given;
    context.addIssue('expected an https address');
  } catch (error) {
    context.addIssue((error as Error).message);
  }
  return z.NEVER;
});

const word = (expected: string) =>
  z
    .string()
    .trim()
    .regex(/^[\w-]+$/, `expected ${expected}`);

const secretSchema = cdkObject<ISecret>('secretArn', 'a Secrets Manager secret, not its name or value');
const topicSchema = cdkObject<ITopic>('topicArn', 'an SNS topic');

const credentialsSchema = z
  .strictObject({
    secret: secretSchema.optional(),
    federatedClientId: orToken(word("a service principal's application id")).optional(),
  })
  .transform(({ secret, federatedClientId }, context) => {
    if (secret && !federatedClientId) return { secret };
    if (federatedClientId && !secret) return { federatedClientId };
    context.addIssue('expected one of `secret` and `federatedClientId`');
    return z.NEVER;
  });

/** Refuses `dependent` where `needed` is not set. */
const needs =
  <Key extends string>(dependent: Key, needed: Key) =>
  (props: Partial<Record<Key, unknown>>, context: z.RefinementCtx) => {
    if (props[dependent] && !props[needed]) {
      context.addIssue({ code: 'custom', path: [dependent], message: `needs \`${needed}\`` });
    }
  };

const workspaceSchema = z
  .strictObject({
    name: workspaceNameSchema,
    host: orToken(hostSchema),
    id: orToken(idSchema).optional(),
    accountId: orToken(word("the Databricks account's id")).optional(),
    warehouseId: orToken(word("the warehouse's id, not its name or HTTP path")).optional(),
    credentials: credentialsSchema,
    allowRollback: z.boolean().optional(),
    rollbackCredentials: credentialsSchema.optional(),
    jobEditCredentials: credentialsSchema.optional(),
  } satisfies Record<keyof WorkspaceProps, z.ZodType>)
  .superRefine(needs('allowRollback', 'warehouseId'))
  .superRefine(needs('rollbackCredentials', 'allowRollback'))
  .transform((workspace, context) => {
    if (Token.isUnresolved(workspace.host)) return workspace;
    const { workspaceId } = idsIn(workspace.host);
    if (!Token.isUnresolved(workspace.id) && areOtherWorkspaces(workspace.id, workspaceId))
      context.addIssue({ code: 'custom', path: ['id'], message: `is not the ${workspaceId} that \`host\` names` });
    return withIdsOfHost(workspace);
  });

/** One workspace under two names would have two ledgers, and so could get two repairs for one failure. */
function refuseRepeats(workspaces: readonly WorkspaceProps[], context: z.RefinementCtx): void {
  for (const key of ['name', 'host', 'id'] as const) {
    const first = new Map<string, number>();
    workspaces.forEach((workspace, index) => {
      // Names that differ only in case or punctuation would share a CloudFormation output.
      const value = key === 'name' ? workspace.name.toLowerCase().replace(/[_-]/g, '') : workspace[key];
      if (value === undefined) return;
      // A unified host serves several workspaces, which their ids tell apart.
      const toldApart = (other: WorkspaceProps) =>
        other === workspace || other.host !== value || areOtherWorkspaces(other.id, workspace.id);
      if (key === 'host' && workspaces.every(toldApart)) return;
      if (!first.has(value)) first.set(value, index);
      else context.addIssue({ code: 'custom', path: [index, key], message: `repeats workspaces[${first.get(value)}]` });
    });
  }
}

const CHANNEL_RESOURCES = {
  topic: topicSchema.refine(({ fifo }) => !fifo, 'expected a standard topic, not a FIFO one'),
  secret: secretSchema,
};

const channelShape = {
  ...Object.fromEntries(ADAPTERS.map(({ prop, resource }) => [prop, CHANNEL_RESOURCES[resource].optional()])),
  slackChannel: slackChannelSchema.optional(),
};
const channelProps = Object.keys(channelShape).map((prop) => `\`${prop}\``);

const channelSchema = z
  .strictObject(channelShape)
  .refine(
    (channel) => Object.values(channel).some(Boolean),
    `expected ${channelProps.join(', ')} or several`,
  ) as z.ZodType<ChannelProps>;

export const principalsSchema = z
  .array(
    z
      .string()
      .trim()
      .refine(
        (name) => !Token.isUnresolved(name) && parsePrincipal(name) !== undefined,
        'expected a literal IAM ARN, or role/NAME, user/NAME, group/NAME or permission-set/NAME, with no wildcard',
      ),
  )
  .optional();

const grantsSchema = z.strictObject({
  read: principalsSchema,
  repair: principalsSchema,
  approve: principalsSchema,
  launch: principalsSchema,
} satisfies Record<keyof GrantsProps, z.ZodType>);

/** What each launches is checked as its schedule is made. */
const scheduledLaunchesSchema = z
  .array(
    z
      .looseObject({
        name: z.string().regex(/^[\w-]{1,64}$/, 'expected 1 to 64 letters, digits, hyphens or underscores'),
        schedule: cdkObject<ScheduleExpression>('expressionString', 'a ScheduleExpression').refine(
          (schedule) => /^\s*(cron|at)\(/.test(schedule.expressionString) || periodOf(schedule) !== undefined,
          'expected cron(), at(), or a rate() whose period is known at synth',
        ),
      })
      .refine(
        ({ schedule: _schedule, ...launch }) => FieldUtils.findReferencedPaths(launch).length === 0,
        'a schedule has no input for a JSON path to read',
      ),
  )
  .refine((launches) => new Set(launches.map(({ name }) => name)).size === launches.length, 'each needs its own name');

const isSweepInterval = (interval: Duration) => {
  const minutes = interval.isUnresolved() ? NaN : interval.toMilliseconds() / MINUTE;
  return Number.isInteger(minutes) && minutes >= 1 && minutes <= 60;
};

const propsSchema = z
  .strictObject({
    workspaces: z.array(workspaceSchema).min(1, 'expected at least one workspace').superRefine(refuseRepeats),
    policy: policySchema
      .refine((policy) => !Token.isUnresolved(JSON.stringify(policy)), 'is fixed at synth, so it cannot hold a token')
      .optional(),
    policyFile: z.string().min(1).optional(),
    gitTokens: z
      .record(z.string().regex(GIT_HOST), secretSchema, {
        error: ({ code }) =>
          code === 'invalid_key' ? "expected a host's name in lower case, such as github.com" : undefined,
      })
      .optional(),
    sweepInterval: cdkObject<Duration>('toMinutes', 'a Duration')
      .refine(isSweepInterval, 'expected 1 to 60 whole minutes')
      .default(() => Duration.minutes(5)),
    grants: grantsSchema.optional(),
    channels: z.record(channelNameSchema, channelSchema).optional(),
    slackApp: slackAppSchema(secretSchema).optional(),
    weeklyReport: z
      .strictObject({ channel: channelNameSchema.optional(), hour: z.int().min(0).max(23).optional() })
      .optional(),
    eventBus: cdkObject<IEventBus>('eventBusArn', 'an event bus').optional(),
    alarmTopic: topicSchema.optional(),
    runbookUrl: z
      .string()
      .trim()
      // An alarm's description holds 1,024 characters.
      .regex(/^[^\s#]{1,800}$/, 'expected an address with no spaces and no #anchor')
      .default('node_modules/tuckpoint/docs/runbook.md'),
    dashboard: z.boolean().default(true),
    table: cdkObject<ITable>('tableArn', 'a DynamoDB table').optional(),
    encryptionKey: cdkObject<IKey>('keyArn', 'a KMS key').optional(),
    vpc: cdkObject<IVpc>('vpcId', 'a VPC').optional(),
    vpcSubnets: z
      .custom<SubnetSelection>((value) => typeof value === 'object', 'expected a subnet selection')
      .optional(),
    securityGroups: z.array(cdkObject<ISecurityGroup>('securityGroupId', 'a security group')).min(1).optional(),
    scheduledLaunches: scheduledLaunchesSchema.optional(),
    logRetention: z.enum(RetentionDays, 'expected one of RetentionDays').default(RetentionDays.THREE_MONTHS),
  } satisfies Record<keyof RepairCoordinatorProps, z.ZodType>)
  .superRefine(needs('vpcSubnets', 'vpc'))
  .superRefine(needs('securityGroups', 'vpc'));

export type CheckedProps = Omit<z.output<typeof propsSchema>, 'policy' | 'policyFile'> & { policy: Policy };

/** Fills in the defaults and reads the policy, or throws one message that names each bad prop. */
export function checkProps(props: RepairCoordinatorProps, where: string): CheckedProps {
  const { policy: given, policyFile, ...checked } = validate(propsSchema, props, where);
  const policy = policyFile === undefined ? given : readPolicyFile(policyFile);
  if (!policy || (given && policyFile))
    throw new InvalidInput(`${where}: expected one of \`policy\` and \`policyFile\``);

  const refuseUnknown = (place: string, what: string, known: string[], named: readonly string[] = []) => {
    const unknown = named.find((name) => !known.includes(name));
    if (unknown === undefined) return;
    throw new InvalidInput(
      `${policyFile ?? `${where}: policy`}: ${place}: no ${what} is named "${unknown}". There is ${known.join(', ')}`,
    );
  };
  const workspaces = checked.workspaces.map(({ name }) => name);
  const channels = [...new Set([DEFAULT_CHANNEL, ...Object.keys(checked.channels ?? {})])];
  refuseUnknown('defaults.notify', 'channel', channels, policy.defaults?.notify);
  policy.jobs?.forEach(({ match: { workspace }, notify }, index) => {
    if (workspace !== undefined) refuseUnknown(`jobs[${index}].match.workspace`, 'workspace', workspaces, [workspace]);
    refuseUnknown(`jobs[${index}].notify`, 'channel', channels, notify);
  });
  policy.rules?.forEach(({ match: { workspace } = {} }, index) => {
    if (workspace !== undefined) refuseUnknown(`rules[${index}].match.workspace`, 'workspace', workspaces, [workspace]);
  });
  checkWeeklyReport(checked, where);
  return { ...checked, policy };
}
