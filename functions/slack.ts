import type { Services } from '../shared/services.ts';
import { readClick, type Click } from '../shared/clicks/click.ts';
import { isSignedWith, recentSignature } from '../shared/clicks/signature.ts';
import { CredentialsRefused, InvalidInput } from '../shared/util/errors.ts';
import { BodyTooLarge, readBytes, refuse, type Request, type Response } from './http.ts';

/** A click quotes its whole message, in an encoding that can triple it. */
const MAX_BODY_KIB = 256;

export interface SlackRequestServices extends Pick<Services, 'clock' | 'log'> {
  signingSecret: () => Promise<string>;
  enqueue: (click: Click) => Promise<void>;
}

/** Slack waits three seconds, so this only verifies a click and queues it. Any status but 200 shows as a warning there. */
export const slackHandler =
  (services: SlackRequestServices) =>
  async (request: Request): Promise<Response> => {
    try {
      return await receive(services, request);
    } catch (error) {
      services.log.warn('A click was not queued', { error: String(error) });
      if (error instanceof InvalidInput) return refuse(error instanceof BodyTooLarge ? 413 : 400, error);
      return refuse(503, { name: 'NotRecorded', message: 'The click could not be recorded.' });
    }
  };

async function receive({ clock, signingSecret, enqueue }: SlackRequestServices, request: Request): Promise<Response> {
  const now = clock.now();
  const body = readBytes(request, MAX_BODY_KIB);
  const signed = recentSignature(request.headers, now);
  if (!signed || !isSignedWith(await usable(signingSecret), signed, body))
    return refuse(401, { name: 'CredentialsRefused', message: 'The signature is missing, wrong or too old.' });
  await enqueue(readClick(body.toString(), now));
  return { statusCode: 200, headers: { 'content-type': 'text/plain' }, body: '' };
}

/** Anyone could sign with an empty secret, or with a word that was stored until the real one was known. */
async function usable(read: () => Promise<string>): Promise<string> {
  const secret = (await read()).trim();
  if (/^[\da-z]{32,}$/i.test(secret)) return secret;
  throw new CredentialsRefused("The secret must hold the Slack app's signing secret alone, as plain text.");
}
