import { Stack, type App } from 'aws-cdk-lib';
import { Table } from 'aws-cdk-lib/aws-dynamodb';
import { Key, type IKey } from 'aws-cdk-lib/aws-kms';
import { Secret, type ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import * as z from 'zod';
import { idSchema } from '../shared/model/runs/ids.ts';
import { InvalidInput } from '../shared/util/errors.ts';
import { validate } from '../shared/util/validation.ts';
import { principalsSchema } from './check-props.ts';
import type { DatabricksCredentials } from './props.ts';
import { RepairCoordinator } from './repair-coordinator.ts';
import type { SlackAppProps, SlackChannelProps } from './slack/props.ts';

const PREFIX = 'tuckpoint:';

const required = (what: string) =>
  z.string({ error: ({ input }) => (input === undefined ? `is not set: give ${what}` : undefined) }).trim();
const optional = z.string().trim().optional();

const secretReference = z
  .string()
  .trim()
  .regex(/^([\w/+=.@-]+|arn:[\w-]+:secretsmanager:[\w-]+:\d{12}:secret:[\w/+=.@-]+-\w{6})$/, {
    error: "expected a secret's name or its complete ARN",
  })
  .refine(
    (name) =>
      !/^(dapi|dose)[0-9a-f]{32}|^(ghp_|github_pat_|glpat-|AT[AC]TT)[\w-]{20}|hooks\.slack\.com|^xox[a-z]-|^[0-9a-f]{32}$|^R[0-9A-Z]{31}$/.test(
        name,
      ),
    "expected a secret's name, and this is a credential",
  )
  .optional();

/** A list in cdk.json, or separated by commas on the command line. */
const principals = z.preprocess(
  (given) => (typeof given === 'string' ? given.split(/,(?=\s*(?:arn:|[a-z-]+\/))/) : given),
  principalsSchema,
);

const contextSchema = z
  .strictObject({
    'tuckpoint:host': required("the workspace's address"),
    'tuckpoint:policyFile': required('the path of a policy, such as a copy of examples/policy.yaml'),
    'tuckpoint:credentialsSecret': secretReference,
    'tuckpoint:credentialsKeyArn': optional,
    'tuckpoint:federatedClientId': optional,
    'tuckpoint:workspaceName': z.string().trim().default('default'),
    'tuckpoint:workspaceId': idSchema.optional(),
    'tuckpoint:accountId': optional,
    'tuckpoint:warehouseId': optional,
    'tuckpoint:allowRollback': z.union([z.boolean(), z.stringbool()], 'expected true or false').optional(),
    'tuckpoint:email': z.string().trim().pipe(z.email('expected one e-mail address')).optional(),
    'tuckpoint:slackSecret': secretReference,
    'tuckpoint:teamsSecret': secretReference,
    'tuckpoint:pagerDutySecret': secretReference,
    'tuckpoint:slackTeamId': optional,
    'tuckpoint:slackBotTokenSecret': secretReference,
    'tuckpoint:slackSigningSecret': secretReference,
    'tuckpoint:slackChannelId': optional,
    'tuckpoint:slackApprovers': z
      .union([z.array(z.string()), z.string().transform((ids) => ids.split(','))])
      .optional(),
    'tuckpoint:weeklyReport': z.union([z.boolean(), z.stringbool()], 'expected true or false').optional(),
    'tuckpoint:gitHost': z.string().trim().toLowerCase().default('github.com'),
    'tuckpoint:gitTokenSecret': secretReference,
    'tuckpoint:grantRead': principals.optional(),
    'tuckpoint:grantRepair': principals.optional(),
    'tuckpoint:grantApprove': principals.optional(),
    'tuckpoint:grantLaunch': principals.optional(),
    'tuckpoint:runbookUrl': z.string().default('docs/runbook.md'),
    'tuckpoint:tableName': optional,
    'tuckpoint:stackName': z
      .string()
      .regex(/^[A-Za-z][A-Za-z\d-]{0,127}$/, 'expected a letter, then letters, digits or hyphens')
      .default('Tuckpoint'),
  })
  .refine((context) => !context['tuckpoint:credentialsSecret'] !== !context['tuckpoint:federatedClientId'], {
    path: ['tuckpoint:credentialsSecret'],
    error:
      "give either this (the name or ARN of a secret with the workspace's credentials) or tuckpoint:federatedClientId",
    when: () => true,
  });

type Context = z.infer<typeof contextSchema>;

/** cdk.json lists the required keys with empty values, and empty means not set. */
function readContext(app: App): Context {
  const given = Object.entries(app.node.getAllContext()).filter(
    ([key, value]) => key.startsWith(PREFIX) && value !== '',
  );
  try {
    return validate(contextSchema, Object.fromEntries(given), 'context');
  } catch (cause) {
    const advice = 'Set context in cdk.json, or with `-c NAME=VALUE`. docs/deploy.md lists the names.';
    throw new InvalidInput(`${(cause as Error).message}\n${advice}`, { cause });
  }
}

function credentialsIn(stack: Stack, context: Context): DatabricksCredentials {
  const {
    'tuckpoint:credentialsSecret': name = '',
    'tuckpoint:credentialsKeyArn': keyArn,
    'tuckpoint:federatedClientId': federatedClientId,
  } = context;
  if (federatedClientId) return { federatedClientId };
  if (keyArn && !name.startsWith('arn:'))
    throw new InvalidInput('context: tuckpoint:credentialsKeyArn needs tuckpoint:credentialsSecret as an ARN');
  const encryptionKey = keyArn ? Key.fromKeyArn(stack, 'CredentialsKey', keyArn) : undefined;
  return { secret: importSecret(stack, 'Credentials', name, encryptionKey) };
}

const importSecret = (stack: Stack, id: string, name: string, encryptionKey?: IKey): ISecret =>
  name.startsWith('arn:')
    ? Secret.fromSecretAttributes(stack, id, { secretCompleteArn: name, encryptionKey })
    : Secret.fromSecretNameV2(stack, id, name);

const SLACK_APP_KEYS = [
  'tuckpoint:slackTeamId',
  'tuckpoint:slackBotTokenSecret',
  'tuckpoint:slackSigningSecret',
  'tuckpoint:slackChannelId',
  'tuckpoint:slackApprovers',
] as const;

function slackAppIn(stack: Stack, context: Context): { slackApp?: SlackAppProps; slackChannel?: SlackChannelProps } {
  const missing = SLACK_APP_KEYS.filter((key) => context[key] === undefined);
  if (missing.length === SLACK_APP_KEYS.length) return {};
  if (missing.length > 0) throw new InvalidInput(`context: the Slack app also needs ${missing.join(', ')}`);
  const given = context as Required<Context>;
  return {
    slackApp: {
      teamId: given['tuckpoint:slackTeamId'],
      botTokenSecret: importSecret(stack, 'SlackBotToken', given['tuckpoint:slackBotTokenSecret']),
      signingSecret: importSecret(stack, 'SlackSigning', given['tuckpoint:slackSigningSecret']),
    },
    slackChannel: { id: given['tuckpoint:slackChannelId'], approvers: given['tuckpoint:slackApprovers'] },
  };
}

/** The stack that `cdk deploy` makes from this repository: one workspace, described by context. */
export function stackFromContext(app: App): Stack {
  const context = readContext(app);
  const tableName = context['tuckpoint:tableName'];
  const stack = new Stack(app, context['tuckpoint:stackName'], {
    description: 'tuckpoint: repairs failed Databricks job runs when a rerun is shown to be safe',
  });
  const { 'tuckpoint:email': email, 'tuckpoint:gitTokenSecret': git } = context;
  const { slackApp, slackChannel } = slackAppIn(stack, context);
  const secretIfNamed = (id: string, name?: string) => (name ? importSecret(stack, id, name) : undefined);
  const channel = {
    slackSecret: secretIfNamed('Slack', context['tuckpoint:slackSecret']),
    teamsSecret: secretIfNamed('Teams', context['tuckpoint:teamsSecret']),
    pagerDutySecret: secretIfNamed('PagerDuty', context['tuckpoint:pagerDutySecret']),
    slackChannel,
  };
  const { topic } = new RepairCoordinator(stack, 'Repairs', {
    workspaces: [
      {
        name: context['tuckpoint:workspaceName'],
        host: context['tuckpoint:host'],
        id: context['tuckpoint:workspaceId'],
        accountId: context['tuckpoint:accountId'],
        warehouseId: context['tuckpoint:warehouseId'],
        allowRollback: context['tuckpoint:allowRollback'],
        credentials: credentialsIn(stack, context),
      },
    ],
    policyFile: context['tuckpoint:policyFile'],
    gitTokens: git ? { [context['tuckpoint:gitHost']]: importSecret(stack, 'GitToken', git) } : undefined,
    grants: {
      read: context['tuckpoint:grantRead'],
      repair: context['tuckpoint:grantRepair'],
      approve: context['tuckpoint:grantApprove'],
      launch: context['tuckpoint:grantLaunch'],
    },
    channels: Object.values(channel).some(Boolean) ? { default: channel } : undefined,
    slackApp,
    weeklyReport: context['tuckpoint:weeklyReport'] ? {} : undefined,
    runbookUrl: context['tuckpoint:runbookUrl'],
    table: tableName ? Table.fromTableName(stack, 'ExistingLedger', tableName) : undefined,
  });
  if (email) topic.addSubscription(new EmailSubscription(email));
  return stack;
}
