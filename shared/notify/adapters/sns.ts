import { oneLine } from '../../text/plain.ts';
import { fitting, type Message } from '../message.ts';
import type { Adapter } from './adapter.ts';

const MAX_SUBJECT_LENGTH = 99;
/** Of the 256 KiB that a message may have. */
const MAX_EVIDENCE_BYTES = 200_000;

export function snsText(message: Message): { Subject: string; Message: string } {
  const { title, link, actions } = message;
  const shown = fitting(message, MAX_EVIDENCE_BYTES, (text) => Buffer.byteLength(text));
  return {
    Subject: oneLine(`[tuckpoint] ${title}`, MAX_SUBJECT_LENGTH),
    Message: [title, ...shown, ...(link ? [`Open the run: ${link}`] : []), ...actions].join('\n\n').toWellFormed(),
  };
}

export interface SnsProp {
  /** Gets plain text, fit for e-mail. If a customer key encrypts it, import it with that key. */
  topic: 'topic';
}

export const snsAdapter: Adapter<SnsProp, 'topicArn'> = {
  kind: 'sns',
  prop: 'topic',
  resource: 'topic',
  setting: 'topicArn',
  connect: (topicArn, { publish }) => ({
    async send(message) {
      await publish(topicArn, snsText(message));
    },
  }),
};
