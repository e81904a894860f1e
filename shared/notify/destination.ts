import { TuckpointError } from '../util/errors.ts';
import type { Alert } from './alerts/alert.ts';
import type { Message } from './message.ts';
import type { Pager } from './pager/pager.ts';

/** Where outages go, and the messages of every job whose policy names no other channel. */
export const DEFAULT_CHANNEL = 'default';

export const EVENT_SOURCE = 'tuckpoint';

/** The longest that one try at a delivery lasts, as the function is stopped then. */
export const DELIVERY_SECONDS = 120;

/** One topic or one webhook. A channel has at most one of each kind. */
export interface Destination {
  channel: string;
  /** That of its adapter. */
  kind: string;
  /** The least time between two messages. */
  spacingMs?: number;
  send(message: Message): Promise<void>;
  /**
   * With this, holds and outages come here and not to `send`: first to be opened, and again whenever they move on. It makes
   * the receiver show `alert.state`, which on the first call may be past `open` already. Calls for one alert never
   * overlap, and one that fails or dies is repeated.
   */
  show?: (alert: Alert) => Promise<void>;
  /** With this, a summary of holds goes to `post`, and what that returns goes to `close` once none of them is open. */
  summaries?: { post(message: Message): Promise<string>; close(ref: string, message: Message): Promise<void> };
  /** With this, what needs a person pages and nothing else is sent. pager/ keeps its alerts, so it needs no `show`. */
  pager?: Pager;
}

export const nameOf = ({ channel, kind }: Destination): string => `${kind}:${channel}`;

export class NotDelivered extends TuckpointError {
  override name = 'NotDelivered';
  /** How long the receiver asked to be left alone. */
  readonly retryAfterMs?: number;

  constructor(message: string, retryAfterMs?: number) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}
