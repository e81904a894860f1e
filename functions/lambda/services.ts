import type { Context } from 'aws-lambda';
import { connect } from '../../shared/databricks/client.ts';
import { federatedCredentials } from '../../shared/databricks/credentials.ts';
import { storedCredentials } from '../../shared/databricks/stored-credentials.ts';
import type { Queued } from '../../shared/notify/queued.ts';
import type { Services, Workspace } from '../../shared/services.ts';
import { CredentialsRefused } from '../../shared/util/errors.ts';
import { awsServices, logged } from './aws.ts';
import type { MetricName } from './names.ts';
import { secretReader } from './secrets.ts';
import { readPolicy, readSettings, type CredentialSource } from './settings.ts';

/** Webhooks and the sweep trigger a reconcile sooner than this. */
const MAX_POLL_SECONDS = 900;

/** The services of a function that calls Databricks. No credentials are read until a workspace is called. */
export function deployedServices({ editsTables = false, editsJobs = false } = {}, settings = readSettings()): Services {
  const aws = awsServices(settings);
  const readSecret = secretReader();

  const credentialsFrom = (source: CredentialSource) =>
    'secretId' in source
      ? storedCredentials((fresh) => readSecret(source.secretId, { forceFetch: fresh }))
      : federatedCredentials({
          clientId: source.clientId,
          identityToken: async () => (await import('./identity-token.ts')).identityToken(source.roleArn),
        });

  const gitTokens = new Map(settings.gitTokens?.map(({ host, secretId }) => [host, () => readSecret(secretId)]));

  const workspaces = settings.workspaces.map((workspace): Workspace => {
    const { accountId, warehouseId, credentials, rollbackCredentials, jobEditCredentials, ...identity } = workspace;
    const client = (source: CredentialSource) =>
      connect({
        host: identity.host,
        workspaceId: identity.id,
        accountId,
        credentials: credentialsFrom(source),
        warehouseId,
        gitTokens,
        clock: aws.clock,
      });
    return {
      ...identity,
      databricks: client(credentials),
      allowsRollback: rollbackCredentials !== undefined,
      tableEditor: editsTables && rollbackCredentials ? client(rollbackCredentials) : undefined,
      jobEditor: editsJobs && jobEditCredentials ? client(jobEditCredentials) : undefined,
    };
  });
  // Most invocations queue nothing, so they never load the queue's client.
  const enqueue = async (queued: Queued) =>
    (await import('./notice-queue.ts')).enqueue(settings.noticeQueueUrl, queued);
  return {
    ...aws,
    workspaces,
    policy: readPolicy(),
    maxPollSeconds: MAX_POLL_SECONDS,
    sweepSeconds: settings.sweepSeconds,
    notices: { publish: enqueue },
    alerts: settings.channels.some(({ showsAlerts }) => showsAlerts)
      ? { refresh: (run) => enqueue({ type: 'refresh', ...run }) }
      : undefined,
  };
}

type Count = (metric: MetricName, dimensions?: Record<string, string>) => Promise<void>;

/** A handler on those services, whose failures are logged and, where credentials were refused, counted. */
export function deployedHandler<Event, Result>(
  make: (services: Services, count: Count) => (event: Event, context: Context) => Promise<Result>,
  options?: { editsTables?: boolean; editsJobs?: boolean },
) {
  const settings = readSettings();
  const services = deployedServices(options, settings);
  const count: Count = async (...what) => (await import('./metrics.ts')).measure(settings.deployment, ...what);
  const handler = make(services, count);
  return logged(async (event: Event, context) => {
    try {
      return await handler(event, context);
    } catch (error) {
      services.log.warn('The invocation failed', { error: String(error) });
      if (error instanceof CredentialsRefused) await count('CredentialsRefused');
      throw error;
    }
  });
}
