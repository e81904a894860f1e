import type { KnownBlock } from '@slack/types';
import { Transient } from '../databricks/response.ts';
import { inert } from '../notify/message.ts';
import { pieces, sections } from '../notify/slack/layout.ts';
import { postToHook, SlackRefused, type SlackServices } from '../notify/slack/web-api.ts';
import { SECOND } from '../util/clock.ts';
import { retry } from '../util/retry.ts';
import type { Click } from './click.ts';

/** A click may be replied to five times. */
const TRIES = 3;
const LONGEST_WAIT_MS = 30 * SECOND;
const MAX_TEXT_LENGTH = 3000;

/** What the person who clicked is told, and nobody else. */
export interface Reply {
  text: string;
  blocks: KnownBlock[];
}

export function say(text: string): Reply {
  const shown = inert(text).slice(0, MAX_TEXT_LENGTH);
  return { text: pieces(shown, MAX_TEXT_LENGTH)[0]!, blocks: sections(shown).slice(0, 1) };
}

function delayAfter(error: unknown, tries: number): number | undefined {
  const mayPass = error instanceof Transient || (error instanceof SlackRefused && error.mayPass);
  const delayMs = mayPass ? (error.retryAfterMs ?? SECOND) : Infinity;
  return tries < TRIES && delayMs <= LONGEST_WAIT_MS ? delayMs : undefined;
}

/** It takes the place of a private question, with its buttons, and never that of the channel's message. */
export function sendReply(services: Omit<SlackServices, 'readSecret'>, click: Click, reply: Reply): Promise<void> {
  const payload = { ...reply, mrkdwn: false, response_type: 'ephemeral', replace_original: click.isPrivate };
  return retry(services.clock, () => postToHook(services, click.replyPath, payload), delayAfter);
}
