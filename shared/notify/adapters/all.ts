import type { AllOf } from '../../util/types.ts';
import type { Destination } from '../destination.ts';
import type { SlackChannelSettings } from '../slack/settings.ts';
import type { Adapter, AdapterServices } from './adapter.ts';
import { pagerDutyAdapter } from './pagerduty.ts';
import { slackAdapter } from './slack.ts';
import { snsAdapter } from './sns.ts';
import { teamsAdapter } from './teams.ts';

/**
 * What a channel can send to. Delivery, the function's settings and the construct's props, checks and permissions
 * all derive from this. EventBridge is not here, as no channel chooses it: the stack's one bus gets every notice.
 */
export const ADAPTERS = [snsAdapter, slackAdapter, teamsAdapter, pagerDutyAdapter] as const;

type AnyAdapter = (typeof ADAPTERS)[number];
type PropOf<One> = One extends Adapter<infer Prop, string> ? Prop : never;
/** Each adapter's prop, with the kind of resource that it takes. */
export type AdapterProps = AllOf<PropOf<AnyAdapter>>;

export interface ChannelSettings extends Partial<Record<AnyAdapter['setting'], string>> {
  name: string;
  /** Where the stack's Slack app posts. It is no adapter, as channels share the app and it also takes answers. */
  slackChannel?: SlackChannelSettings;
  /** Whether the function passes alarms on to it. */
  hearsAlarms?: true;
  /** Whether one of its destinations has `show` or `pager`. */
  showsAlerts?: true;
}

/** An alarm publishes to a topic by itself, and reaches anything else only through the function. */
export const ALARM_ADAPTERS = ADAPTERS.filter(({ resource }) => resource !== 'topic');

export const destinationsOf = (
  channels: readonly ChannelSettings[],
  services: AdapterServices,
  adapters: readonly AnyAdapter[] = ADAPTERS,
): Destination[] =>
  channels.flatMap((channel) =>
    adapters.flatMap((adapter) => {
      const address = channel[adapter.setting];
      return address ? { channel: channel.name, kind: adapter.kind, ...adapter.connect(address, services) } : [];
    }),
  );
