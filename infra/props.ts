import type { Duration } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { AdapterProps } from '../shared/notify/adapters/all.ts';
import type { PolicyInput } from '../shared/policy/schema.ts';
import type { SlackAppProps, SlackChannelProps } from './slack/props.ts';
import type { ScheduledLaunch } from './workflow/props.ts';

/** How the functions sign in to a workspace. */
export type DatabricksCredentials =
  | {
      /**
       * Holds a token, or a service principal's OAuth client id and secret. It is read at run time, so rotating it
       * needs no deployment. If a customer key encrypts it, import it with that key, or it cannot be decrypted.
       */
      readonly secret: ISecret;
      readonly federatedClientId?: never;
    }
  | {
      /**
       * The application id of a service principal that trusts this stack's identity role. No secret is stored.
       * The AWS account must have outbound identity federation enabled.
       */
      readonly federatedClientId: string;
      readonly secret?: never;
    };

export interface WorkspaceProps {
  /**
   * Up to 24 letters, digits, hyphens or underscores. It is part of the webhook's URL and of every ledger key, so
   * renaming a workspace breaks its webhook and leaves its holds and records behind.
   */
  readonly name: string;

  /** The workspace's address. Its credentials are sent here and nowhere else. */
  readonly host: string;

  /**
   * The number after `?o=` in the workspace's URLs. It is sent with every call, which a unified host needs, and a
   * webhook that names another workspace is refused.
   * @default - the `?o=` or `?w=` of `host`. Without one, a webhook is taken to come from the workspace that its URL names
   */
  readonly id?: string;

  /**
   * The Databricks account's id, for OAuth and federation on a unified host.
   * @default - the `?a=` of `host`, or what the host says of itself
   */
  readonly accountId?: string;

  /**
   * The SQL warehouse that reads Delta history. A query starts it if it is stopped, and Databricks bills for that.
   * @default - no history is read, so a task that ran and declares `writes` is held for a person
   */
  readonly warehouseId?: string;

  readonly credentials: DatabricksCredentials;

  /**
   * Lets a person approve undoing a failed task's writes before the repair. Needs `warehouseId`.
   * @default false - no table is ever modified
   */
  readonly allowRollback?: boolean;

  /**
   * A second principal that may modify tables, which only the rollback function can sign in as. Needs `allowRollback`.
   * @default - `credentials`, which must then be able to modify tables, and which other functions hold too
   */
  readonly rollbackCredentials?: DatabricksCredentials;

  /**
   * A second principal with Can Manage on jobs, for the remedies `moreMemory` and `onDemand`. Only the send function
   * can sign in as it.
   * @default - `credentials`, which must then be able to edit those jobs, and which other functions hold too
   */
  readonly jobEditCredentials?: DatabricksCredentials;
}

/** Where the messages of some jobs go. Give one or more. */
export type ChannelProps = {
  readonly [Prop in keyof AdapterProps]?: { topic: ITopic; secret: ISecret }[AdapterProps[Prop]];
} & {
  /** Where `slackApp` posts, and who may answer a hold there with its buttons. */
  readonly slackChannel?: SlackChannelProps;
};

/**
 * Callers of the API, by grant. Each is the ARN of an IAM role, user or group, or `role/NAME`, `user/NAME` or
 * `group/NAME`, or `permission-set/NAME` for everyone who signs in with that permission set of IAM Identity Center.
 */
export interface GrantsProps {
  readonly read?: readonly string[];
  readonly repair?: readonly string[];
  readonly approve?: readonly string[];
  readonly launch?: readonly string[];
}

export interface RepairCoordinatorProps {
  /** At least one. Each gets its own webhook URL and its own sweep. */
  readonly workspaces: readonly WorkspaceProps[];

  /**
   * Which jobs are managed, and what is safe to rerun. Give this or `policyFile`. It is fixed at synth, so it cannot
   * hold tokens. With `{}`, only jobs that carry the `tuckpoint` tag are managed.
   */
  readonly policy?: PolicyInput;

  /** The path of the policy as YAML or JSON, read at synth. Give this or `policy`. */
  readonly policyFile?: string;

  /**
   * A read-only token for each Git host that jobs run code from, by the host's name in `git_url`, such as `github.com`.
   * Each secret holds the token alone, as plain text. With it, what a task imports is read at the run's commit.
   * @default - none, so only the notebook that a run exports is read
   */
  readonly gitTokens?: Readonly<Record<string, ISecret>>;

  /**
   * The longest that a failure goes unnoticed when no webhook reports it, in whole minutes from 1 to 60.
   * Every sweep costs a few Databricks calls for each workspace.
   * @default Duration.minutes(5)
   */
  readonly sweepInterval?: Duration;

  /**
   * Callers that the API admits, besides those given to `grantRead` and the like. Their IAM policies are left alone, so
   * they also need `execute-api:Invoke`, as in the policy that the stack outputs for each grant.
   * @default - none
   */
  readonly grants?: GrantsProps;

  /**
   * The channels that the policy's `notify` may name. `default` always exists, and gets a new topic unless it is given one.
   * @default - `default` alone, which reaches nobody until something subscribes to `topic`
   */
  readonly channels?: Readonly<Record<string, ChannelProps>>;

  /**
   * Lets people answer holds in Slack, in the channels that have `slackChannel`. It adds two functions, a queue and a
   * public route, whose address is the output `TuckpointSlackRequestUrl`.
   * @default - none
   */
  readonly slackApp?: SlackAppProps;

  /**
   * Sends the last week's report to a channel each Monday, as an ordinary message that pages nobody.
   * @default - none, and no resource for it
   */
  readonly weeklyReport?: WeeklyReportProps;

  /**
   * Gets an event for each outcome of a run or a task, and for each outage.
   * @default - the account's default bus
   */
  readonly eventBus?: IEventBus;

  /**
   * Is notified when an alarm fires and when it clears, as is the Slack webhook of `default`. It must be in the stack's
   * region, and its policy, and its key's, must let CloudWatch publish.
   * @default - the topic of the channel `default`
   */
  readonly alarmTopic?: ITopic;

  /**
   * Where your copy of docs/runbook.md is served. Each alarm's description adds its own anchor.
   * @default - the runbook's path in the installed package
   */
  readonly runbookUrl?: string;

  /**
   * Whether to create a CloudWatch dashboard, which is most of an idle stack's bill beyond an account's first three.
   * @default true
   */
  readonly dashboard?: boolean;

  /**
   * A ledger to carry on with, such as one retained from a removed stack. It must have this construct's keys and
   * index, which synth cannot check. If a customer key encrypts it, import it with that key.
   * @default - a new on-demand table with point-in-time recovery and deletion protection, which is retained when the stack is removed
   */
  readonly table?: ITable;

  /**
   * Encrypts the new table, the webhook secret, the queues, the new topic, the logs, the state machine and the functions' environments.
   * The policy of a key defined in CDK is extended to let CloudWatch Logs and alarms use it. An imported key must allow that itself.
   * It cannot be an alias.
   * @default - a new key for the new topic, and keys that AWS owns or manages for the rest
   */
  readonly encryptionKey?: IKey;

  /**
   * Runs the functions in this VPC, for workspaces behind PrivateLink or an IP access list. They need a route to each
   * workspace, and NAT or endpoints for DynamoDB, Step Functions, Secrets Manager, Systems Manager, SQS, SNS,
   * EventBridge and, with federation, STS. Slack needs NAT, and a grant to a group needs a route to IAM.
   * The API stays public.
   * @default - no VPC
   */
  readonly vpc?: IVpc;

  /**
   * Needs `vpc`. Public subnets are refused, as a function in one cannot reach the internet.
   * @default - the VPC's private subnets
   */
  readonly vpcSubnets?: SubnetSelection;

  /**
   * Needs `vpc`. They must allow outbound HTTPS.
   * @default - one new group that allows outbound HTTPS only
   */
  readonly securityGroups?: readonly ISecurityGroup[];

  /**
   * How long logs are kept. The ledger's records do not depend on it.
   * @default RetentionDays.THREE_MONTHS
   */
  readonly logRetention?: RetentionDays;

  /**
   * Jobs, workflows or tasks to launch on EventBridge schedules. Each firing starts one run.
   * @default - none
   */
  readonly scheduledLaunches?: readonly ScheduledLaunch[];
}

export interface WeeklyReportProps {
  /**
   * One of `channels`.
   * @default 'default'
   */
  readonly channel?: string;

  /**
   * The hour on Monday at which it is sent, from 0 to 23 in UTC.
   * @default 8
   */
  readonly hour?: number;
}
