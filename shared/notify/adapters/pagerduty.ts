import * as z from 'zod';
import { parseJson } from '../../databricks/json.ts';
import { retryAfterMs } from '../../databricks/response.ts';
import { oneLine } from '../../text/plain.ts';
import { bytesOf } from '../../util/size.ts';
import { NotDelivered } from '../destination.ts';
import { fitting } from '../message.ts';
import type { Trigger } from '../pager/pager.ts';
import type { Adapter } from './adapter.ts';
import { postJson } from './post-json.ts';
import { withSecret } from './secret.ts';

const ORIGINS = { us: 'https://events.pagerduty.com', eu: 'https://events.eu.pagerduty.com' };

const MAX_SUMMARY_LENGTH = 1024;
/** Of the 512 KB that an event may have. */
const MAX_EVIDENCE_BYTES = 100_000;

/** A service that sets urgency by severity takes the first as high, and the second as low. */
const SEVERITIES = { high: 'error', low: 'warning' };

const secretSchema = z.strictObject({
  routingKey: z
    .string()
    .trim()
    .regex(/^[A-Za-z\d]{32}$/),
  region: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(['us', 'eu']))
    .default('us'),
});

/** The key is the credential, so no error quotes the secret. */
function integrationIn(secret: string) {
  const { data } = secretSchema.safeParse(secret.startsWith('{') ? parseJson(secret) : { routingKey: secret });
  if (data) return data;
  throw new NotDelivered(
    'The secret must hold the 32 characters of an Events API v2 integration key, bare or as ' +
      '{"routingKey": "...", "region": "eu"}, where the region is us or eu.',
  );
}

function eventOf({ message, urgency, source }: Trigger) {
  const { title, link, actions } = message;
  return {
    client: 'tuckpoint',
    links: link ? [{ href: link, text: 'Open the run' }] : undefined,
    payload: {
      summary: oneLine(title, MAX_SUMMARY_LENGTH),
      source,
      severity: SEVERITIES[urgency],
      custom_details: {
        'What happened': fitting(message, MAX_EVIDENCE_BYTES, bytesOf).join('\n\n').toWellFormed(),
        'What to do': actions.join('\n\n').toWellFormed() || undefined,
      },
    },
  };
}

export interface PagerDutyProp {
  /**
   * Holds the key of a PagerDuty Events API v2 integration: bare, or as `{"routingKey": "...", "region": "eu"}` for an
   * account in the EU. Only what needs a person pages, and a hold's alert resolves itself.
   */
  pagerDutySecret: 'secret';
}

export const pagerDutyAdapter: Adapter<PagerDutyProp, 'pagerDutySecretId'> = {
  kind: 'pagerduty',
  prop: 'pagerDutySecret',
  resource: 'secret',
  setting: 'pagerDutySecretId',
  showsAlerts: true,
  onlyPages: true,
  connect(secretId, services) {
    const using = withSecret(secretId, services);
    const enqueue = (event: object) =>
      using(async (secret) => {
        const { routingKey, region } = integrationIn(secret);
        const send = services.transport(ORIGINS[region]);
        const response = await postJson(send, '/v2/enqueue', { routing_key: routingKey, ...event });
        if (response.status === 202) return;
        // The reply is not quoted, as it might echo the key.
        const hint = response.status === 400 ? ` Check the integration key, and that its region is ${region}.` : '';
        const waitMs = retryAfterMs(response, services.clock.now());
        throw new NotDelivered(`PagerDuty answered ${response.status}.${hint}`, waitMs);
      });
    return {
      // A message that is only for information wakes nobody.
      send: () => Promise.resolve(),
      pager: {
        trigger: (key, trigger) => enqueue({ event_action: 'trigger', dedup_key: key, ...eventOf(trigger) }),
        resolve: (key) => enqueue({ event_action: 'resolve', dedup_key: key }),
      },
    };
  },
};
