import * as z from 'zod';
import { parseJson } from '../../databricks/json.ts';
import { isSuccess, retryAfterMs } from '../../databricks/response.ts';
import { SECOND } from '../../util/clock.ts';
import { NotDelivered } from '../destination.ts';
import type { Message } from '../message.ts';
import { slackPayload } from '../slack/layout.ts';
import type { Adapter, AdapterServices } from './adapter.ts';

const SLACK_ORIGIN = 'https://hooks.slack.com';

/** The URL is the credential, so no error quotes the secret. */
export function webhookPath(secret: string, origin = SLACK_ORIGIN): string {
  const text = secret.trim();
  const url = URL.parse(z.object({ url: z.string() }).safeParse(parseJson(text)).data?.url ?? text);
  if (url?.origin === origin) return url.pathname;
  throw new NotDelivered(`The secret must hold a webhook's URL on ${origin}, bare or as {"url": "..."}.`);
}

export interface SlackProp {
  /** Holds a Slack incoming webhook's URL, bare or as `{"url": "..."}`. Only `https://hooks.slack.com` is called. */
  slackSecret: 'secret';
}

export const slackAdapter: Adapter<SlackProp, 'slackSecretId'> = {
  kind: 'slack',
  prop: 'slackSecret',
  resource: 'secret',
  setting: 'slackSecretId',
  connect: connectToSlack,
};

/** `origin` is for a stand-in for Slack. No setting of a stack reaches it. */
function connectToSlack(secretId: string, { readSecret, transport, clock }: AdapterServices, origin = SLACK_ORIGIN) {
  // After a failure the secret is read afresh, as the webhook may have been replaced.
  let failed = false;
  return {
    spacingMs: SECOND,
    async send(message: Message) {
      const forceFetch = failed;
      failed = true;
      const path = webhookPath(await readSecret(secretId, { forceFetch }), origin);
      const body = JSON.stringify(slackPayload(message));
      const headers = { 'content-type': 'application/json' };
      const response = await transport(origin)({ method: 'POST', path, headers, body });
      failed = !isSuccess(response);
      if (!failed) return;
      // Slack answers with one word, such as `no_service`. Any other reply might echo the URL.
      const word = /^[a-z_]{1,60}$/.test(response.text) ? ` ${response.text}` : '';
      throw new NotDelivered(`Slack answered ${response.status}${word}.`, retryAfterMs(response, clock.now()));
    },
  };
}
