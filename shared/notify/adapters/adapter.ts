import type { Send } from '../../databricks/response.ts';
import type { Clock } from '../../util/clock.ts';
import type { Destination } from '../destination.ts';

/** The `notify` function's ways out. They are handed in, so that the construct can load the adapters without an SDK. */
export interface AdapterServices {
  clock: Clock;
  publish: (topicArn: string, text: { Subject: string; Message: string }) => Promise<unknown>;
  readSecret: (secretId: string, options: { forceFetch: boolean }) => Promise<string>;
  transport: (origin: string) => Send;
}

/**
 * One way to tell people: how a channel asks for it, what that permits, and how a message is sent. `Prop` is an exported
 * interface of one property, such as `topic: 'topic'`, whose name and comment become part of the construct's `ChannelProps`.
 */
export interface Adapter<Prop extends Record<keyof Prop, 'topic' | 'secret'>, Setting extends string> {
  /** Part of the keys of stored receipts, so it never changes. */
  kind: string;
  prop: keyof Prop;
  /** What that property takes. The construct checks it, and lets `notify` publish to it or read it. */
  resource: Prop[keyof Prop];
  /** The field of a channel's settings that carries the topic's ARN, or the secret's id, to the function. */
  setting: Setting;
  /** Whether its destinations have `show` or `pager`, for which the function has to keep alerts and follow their ends. */
  showsAlerts?: true;
  /** Whether its destinations have `pager`, and so pass on nothing that is only for information. */
  onlyPages?: true;
  connect(address: string, services: AdapterServices): Omit<Destination, 'channel' | 'kind'>;
}
