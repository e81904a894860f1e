import type { JobSettings } from '../../policy/resolve.ts';
import type { Message } from '../message.ts';

export type Urgency = JobSettings['urgency'];

/** What opens an alert, or adds to its log. */
export interface Trigger {
  message: Message;
  urgency: Urgency;
  /** The stack, or the workspace, that it is about. */
  source: string;
}

/** A service that wakes someone. Both calls can be repeated, and a trigger after a resolve pages again. */
export interface Pager {
  /** Opens the alert with this key, or adds to its log if it is open. */
  trigger(key: string, trigger: Trigger): Promise<void>;
  resolve(key: string): Promise<void>;
}
