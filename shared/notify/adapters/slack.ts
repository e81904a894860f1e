import { SECOND } from '../../util/clock.ts';
import { NotDelivered } from '../destination.ts';
import { slackPayload } from '../slack/layout.ts';
import { HOOKS_ORIGIN } from '../slack/settings.ts';
import { postToHook } from '../slack/web-api.ts';
import type { Adapter } from './adapter.ts';
import { urlIn, withSecret } from './secret.ts';

/** The URL is the credential, so no error quotes the secret. */
export function webhookPath(secret: string): string {
  const url = urlIn(secret);
  if (url?.origin === HOOKS_ORIGIN) return url.pathname;
  throw new NotDelivered(`The secret must hold a webhook's URL on ${HOOKS_ORIGIN}, bare or as {"url": "..."}.`);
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
  connect(secretId, services) {
    const using = withSecret(secretId, services);
    return {
      spacingMs: SECOND,
      send: (message) => using((secret) => postToHook(services, webhookPath(secret), slackPayload(message))),
    };
  },
};
