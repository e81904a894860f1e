import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withIdsOfHost } from '../../shared/databricks/host.ts';
import type { ChannelSettings } from '../../shared/notify/adapters/all.ts';
import type { SlackAppSettings } from '../../shared/notify/slack/settings.ts';
import type { Policy } from '../../shared/policy/schema.ts';
import type { WorkspaceIdentity } from '../../shared/services.ts';
import { InvalidInput } from '../../shared/util/errors.ts';

// The construct writes these two files into a layer, because a function's environment holds only 4 KB.
// It has validated them, so a cold start does not pay for that again.
export const SETTINGS_FILE = 'settings.json';
export const POLICY_FILE = 'policy.json';
export const FOLDER_VARIABLE = 'TUCKPOINT_SETTINGS_FOLDER';

/** What the identity roles may ask STS for, and so what the functions do ask for. */
export const IDENTITY_TOKEN = { audience: 'databricks', algorithm: 'RS256', seconds: 300 } as const;

export type CredentialSource = { secretId: string } | { clientId: string; roleArn: string };

export interface WorkspaceSettings extends WorkspaceIdentity {
  accountId?: string;
  warehouseId?: string;
  credentials: CredentialSource;
  /** Present only where rollback is allowed. */
  rollbackCredentials?: CredentialSource;
  /** Present only where `credentials` are not the ones that edit jobs. */
  jobEditCredentials?: CredentialSource;
}

export interface StackSettings {
  /** Tells this deployment's metrics from another's. */
  deployment: string;
  /** For the commands in messages. */
  stackName: string;
  sweepSeconds: number;
  noticeQueueUrl: string;
  /** A name or an ARN. */
  eventBus: string;
  channels: ChannelSettings[];
  tableName: string;
  stateMachineArn: string;
  webhookSecretId: string;
  /** Where in Parameter Store the grants are. */
  grantsPath: string;
  workspaces: WorkspaceSettings[];
  gitTokens?: { host: string; secretId: string }[];
  slackApp?: SlackAppSettings;
}

/** Stands in the file for a value that is known only at deployment, such as an ARN. */
export interface Deferred {
  $variable: string;
}

function variable(name: string): string {
  const value = process.env[name];
  if (value === undefined)
    throw new InvalidInput(`The environment variable ${name} is not set. Deploy the stack again.`);
  return value;
}

const read = (file: string) => readFileSync(join(variable(FOLDER_VARIABLE), file), 'utf8');

export function readSettings(): StackSettings {
  const settings: StackSettings = JSON.parse(read(SETTINGS_FILE), (_key, value: Partial<Deferred> | null) =>
    value?.$variable === undefined ? value : variable(value.$variable),
  );
  // A deferred host is seen here for the first time.
  return { ...settings, workspaces: settings.workspaces.map(withIdsOfHost) };
}

/** For the functions that exist only with one. */
export function slackAppIn({ slackApp }: StackSettings): SlackAppSettings {
  if (!slackApp) throw new InvalidInput('The settings have no Slack app. Deploy the stack again.');
  return slackApp;
}

export const readPolicy = (): Policy => JSON.parse(read(POLICY_FILE));
