import * as z from 'zod';
import { parseJson } from '../../databricks/json.ts';
import { SECOND } from '../../util/clock.ts';
import { NotDelivered } from '../destination.ts';
import type { Message } from '../message.ts';
import { slackPayload } from '../slack/layout.ts';
import { HOOKS_ORIGIN } from '../slack/settings.ts';
import { postToHook } from '../slack/web-api.ts';
import type { Adapter, AdapterServices } from './adapter.ts';
import { withSecret } from './secret.ts';

/** The URL is the credential, so no error quotes the secret. */
export function webhookPath(secret: string, origin = HOOKS_ORIGIN): string {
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
function connectToSlack(secretId: string, services: AdapterServices, origin = HOOKS_ORIGIN) {
  const using = withSecret(secretId, services);
  return {
    spacingMs: SECOND,
    async send(message: Message) {
      await using((secret) => postToHook(services, webhookPath(secret, origin), slackPayload(message), origin));
    },
  };
}
