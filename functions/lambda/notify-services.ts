import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { transport } from '../../shared/databricks/transport.ts';
import type { AdapterServices } from '../../shared/notify/adapters/adapter.ts';
import { ALARM_ADAPTERS, destinationsOf } from '../../shared/notify/adapters/all.ts';
import { eventBridgeBus } from '../../shared/notify/adapters/eventbridge.ts';
import { slackAppDestinations } from '../../shared/notify/slack/destination.ts';
import { webApi } from '../../shared/notify/slack/web-api.ts';
import { memoize } from '../../shared/util/memoize.ts';
import type { AlarmServices } from '../alarm.ts';
import type { NotifyServices } from '../notify.ts';
import { ledgerServices } from './aws.ts';
import { clientConfig, regionOf } from './client-config.ts';
import { measure } from './metrics.ts';
import { secretReader } from './secrets.ts';
import { readPolicy, readSettings } from './settings.ts';

/** The services of the function that delivers notices. It has no way into Databricks. */
export function notifyServices(): NotifyServices & AlarmServices {
  const settings = readSettings();
  const { deployment, stackName, noticeQueueUrl, eventBus, channels, slackApp } = settings;
  const aws = ledgerServices(settings);
  const queue = () => import('./notice-queue.ts');

  const snsFor = memoize((topicArn) => new SNSClient({ ...clientConfig(), region: regionOf(topicArn) }));
  const adapterServices: AdapterServices = {
    clock: aws.clock,
    readSecret: secretReader(),
    transport: (origin) => transport(origin, aws.clock),
    publish: (TopicArn, text) => snsFor(TopicArn).send(new PublishCommand({ TopicArn, ...text })),
  };
  const alarmChannels = channels.filter(({ hearsAlarms }) => hearsAlarms);
  const throughApp = (some: typeof channels) =>
    slackApp ? slackAppDestinations(some, stackName, webApi(slackApp.botTokenSecretId, adapterServices)) : [];

  return {
    ...aws,
    stackName,
    policy: readPolicy(),
    workspaces: settings.workspaces.map(({ name, host, rollbackCredentials }) => ({
      name,
      host,
      allowsRollback: rollbackCredentials !== undefined,
    })),
    destinations: [...destinationsOf(channels, adapterServices), ...throughApp(channels)],
    alarmDestinations: [
      ...destinationsOf(alarmChannels, adapterServices, ALARM_ADAPTERS),
      ...throughApp(alarmChannels),
    ],
    requeue: async (change) => (await queue()).enqueue(noticeQueueUrl, change),
    bus: eventBridgeBus(new EventBridgeClient({ ...clientConfig(), region: regionOf(eventBus) }), eventBus),
    remind: async (overflow, seconds) => (await queue()).enqueue(noticeQueueUrl, overflow, seconds),
    postpone: async (receiptHandle, seconds) => (await queue()).postpone(noticeQueueUrl, receiptHandle, seconds),
    measure: (metric) => measure(deployment, metric),
  };
}
