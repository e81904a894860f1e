import { notifyHandler } from '../../functions/notify.ts';
import { transport } from '../../shared/databricks/transport.ts';
import { slackAdapter } from '../../shared/notify/adapters/slack.ts';
import { HOOKS_ORIGIN } from '../../shared/notify/slack/settings.ts';
import { toQueueBody } from '../../shared/notify/queued.ts';
import { snsText } from '../../shared/notify/adapters/sns.ts';

export const sqsEvent = (bodies, tries = 1) => ({
  Records: bodies.map((body, n) => ({
    messageId: `m${n}`,
    receiptHandle: `r${n}`,
    body: typeof body === 'string' ? body : toQueueBody(body),
    attributes: { ApproximateReceiveCount: String(tries) },
  })),
});

/** The real handler on a real ledger. Its channels, bus and queue keep what they are given, unless they are `down`. */
export function notifier(base, channels = ['default'], more = {}) {
  const got = { messages: [], events: [], reminders: [], postponed: [], metrics: [], down: new Set() };
  const services = {
    stackName: 'Tuckpoint',
    ...base,
    destinations: channels.map((channel) => ({
      channel,
      kind: 'sns',
      async send(message) {
        if (got.down.has(channel)) throw new Error(`${channel} is down`);
        got.messages.push({ channel, ...snsText(message) });
      },
    })),
    bus: async (events) => events.map((event) => void got.events.push(event)),
    remind: async (overflow, seconds) => void got.reminders.push({ overflow, seconds }),
    postpone: async (_handle, seconds) => void got.postponed.push(seconds),
    measure: (metric) => got.metrics.push(metric),
    ...more,
  };
  const handler = notifyHandler(services);
  /** Resolves to the ids of the messages that have to come back. */
  const receive = async (bodies, tries) =>
    (await handler(sqsEvent(bodies, tries))).batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
  return { ...got, services, receive };
}

/** The default channel's Slack, with a stand-in at `origin`. `readSecret` is told whether to read afresh. */
export function slackAt(origin, clock, readSecret) {
  const services = {
    clock,
    transport: () => transport(origin, clock),
    readSecret: async (_id, { forceFetch }) => (await readSecret(forceFetch)).replace(origin, HOOKS_ORIGIN),
  };
  return { channel: 'default', kind: slackAdapter.kind, ...slackAdapter.connect('slack', services) };
}

export const notice = (runId, kind = 'held', more = {}, reasons = [{ code: 'mode-ask', message: 'Ask mode.' }]) => ({
  type: 'outcome',
  id: `prod-${runId}-${kind}`,
  at: 0,
  workspace: 'prod',
  runId: String(runId),
  job: { id: '1', name: 'nightly', tags: {} },
  repairs: 0,
  outcome: {
    kind,
    id: 'abcd1234',
    at: 0,
    failure: 'original',
    reasons: reasons.map((reason) => ({ effect: 'hold', key: 'k', ...reason })),
  },
  tasks: [],
  ...more,
});

export const SENDER = {
  stackName: 'Tuckpoint',
  workspaces: [{ name: 'prod', host: 'https://prod.example', allowsRollback: true }],
};

/** What CloudWatch sends to a function that is an alarm's action. */
export const alarmEvent = (from, to) => ({
  source: 'aws.cloudwatch',
  alarmArn: 'arn:aws:cloudwatch:us-east-1:000000000000:alarm:Tuckpoint-CredentialsRefused',
  alarmData: {
    alarmName: 'Tuckpoint-CredentialsRefused',
    state: { value: to, reason: 'Threshold Crossed', timestamp: '2026-11-03T02:00:00.000+0000' },
    previousState: { value: from, reason: 'Earlier', timestamp: '2026-11-03T01:00:00.000+0000' },
    configuration: { description: 'tuckpoint: It cannot sign in.\nRunbook: https://wiki.example#refused', metrics: [] },
  },
});
