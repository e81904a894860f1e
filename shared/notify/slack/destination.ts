import * as z from 'zod';
import { SECOND } from '../../util/clock.ts';
import type { ChannelSettings } from '../adapters/all.ts';
import type { Alert } from '../alerts/alert.ts';
import type { Destination } from '../destination.ts';
import type { Message } from '../message.ts';
import { alertPayload, answerablePayload, closedSummaryPayload } from './app-message.ts';
import type { ChannelRef } from './buttons.ts';
import type { SlackChannelSettings } from './settings.ts';
import { SlackRefused, type WebApi } from './web-api.ts';

const postedSchema = z.object({ channel: z.string(), ts: z.string() });

/** The channels that the Slack app posts to. Unlike a webhook's, its messages can have buttons, and can change. */
export const slackAppDestinations = (channels: readonly ChannelSettings[], stack: string, api: WebApi): Destination[] =>
  channels.flatMap(({ name: channel, slackChannel }) =>
    slackChannel
      ? { channel, kind: 'slack-app', spacingMs: SECOND, ...connect(api, { stack, channel }, slackChannel) }
      : [],
  );

function connect(api: WebApi, postedIn: ChannelRef, { id, approvers }: SlackChannelSettings) {
  const answeredIn = approvers.length > 0 ? postedIn : undefined;

  /** Returns what finds the message again. */
  async function post(payload: object): Promise<string> {
    const { channel, ts } = await api('chat.postMessage', { channel: id, ...payload }, postedSchema);
    return `${channel} ${ts}`;
  }

  /** Returns whether the message was still there to change. */
  async function update(ref: string, { text, blocks }: ReturnType<typeof alertPayload>): Promise<boolean> {
    const [channel, ts] = ref.split(' ');
    try {
      await api('chat.update', { channel, ts, text, blocks }, z.object({}));
      // A deployment may have moved the channel since.
      return channel === id;
    } catch (error) {
      if (error instanceof SlackRefused && (isGone(error) || (channel !== id && !error.mayPass))) return false;
      throw error;
    }
  }

  return {
    async send(message: Message) {
      await post(answerablePayload(message, answeredIn));
    },
    async show(alert: Alert) {
      const { ref, state, keep } = alert;
      const payload = alertPayload(alert, answeredIn);
      // A message that is gone is posted again only while it needs an answer.
      if (ref !== undefined && ((await update(ref, payload)) || state.status !== 'open')) return;
      await keep(await post(payload));
    },
    summaries: {
      post: (message: Message) => post(answerablePayload(message, answeredIn)),
      async close(ref: string, message: Message) {
        await update(ref, closedSummaryPayload(message));
      },
    },
  };
}

const isGone = ({ word }: SlackRefused) =>
  word === 'message_not_found' || word === 'cant_update_message' || word === 'edit_window_closed';
