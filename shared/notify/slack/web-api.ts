import * as z from 'zod';
import { parseJson } from '../../databricks/json.ts';
import { isSuccess, isTransient, retryAfterMs, type HttpResponse } from '../../databricks/response.ts';
import type { AdapterServices } from '../adapters/adapter.ts';
import { postJson } from '../adapters/post-json.ts';
import { withSecret } from '../adapters/secret.ts';
import { NotDelivered } from '../destination.ts';
import { HOOKS_ORIGIN } from './settings.ts';

const API_ORIGIN = 'https://slack.com';

export type SlackServices = Pick<AdapterServices, 'clock' | 'readSecret' | 'transport'>;

/** Slack names a failure in one word, such as `not_in_channel`. Any other reply might echo a credential. */
const WORD = /^[a-z_]{1,60}$/;
const resultSchema = z.object({ ok: z.boolean(), error: z.string().optional() });

export class SlackRefused extends NotDelivered {
  readonly word?: string;
  /** Whether another try may fare better. */
  readonly mayPass: boolean;

  constructor(response: HttpResponse, now: number) {
    const said = resultSchema.safeParse(parseJson(response.text)).data?.error ?? response.text;
    const word = WORD.test(said) ? said : undefined;
    super(`Slack answered ${response.status}${word ? ` ${word}` : ''}.`, retryAfterMs(response, now));
    this.word = word;
    this.mayPass = isTransient(response);
  }
}

/** Calls a method as the app's bot, once. */
export type WebApi = <T>(method: string, given: Record<string, unknown>, schema: z.ZodType<T>) => Promise<T>;

export function webApi(tokenSecretId: string, services: SlackServices): WebApi {
  const { transport, clock } = services;
  const withToken = withSecret(tokenSecretId, services);
  return (method, given, schema) =>
    withToken(async (token) => {
      if (!/^xoxb-[\w-]+$/.test(token))
        throw new NotDelivered(`The secret ${tokenSecretId} must hold the bot token alone, which starts with xoxb-.`);
      // Every method takes a form, and only some take JSON.
      const fields = Object.entries(given).map(([name, value]) => [
        name,
        typeof value === 'string' ? value : JSON.stringify(value),
      ]);
      const response = await transport(API_ORIGIN)({
        method: 'POST',
        path: `/api/${method}`,
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/x-www-form-urlencoded' },
        body: new URLSearchParams(Object.fromEntries(fields)).toString(),
      });
      // Nearly every failure has the status 200.
      const body = parseJson(response.text);
      const result = schema.safeParse(body);
      if (!isSuccess(response) || !resultSchema.safeParse(body).data?.ok || !result.success)
        throw new SlackRefused(response, clock.now());
      return result.data;
    });
}

/** Posts to a webhook, or replies to a click. The path is the credential. */
export async function postToHook(
  { transport, clock }: Omit<SlackServices, 'readSecret'>,
  path: string,
  payload: object,
): Promise<void> {
  const response = await postJson(transport(HOOKS_ORIGIN), path, payload);
  if (!isSuccess(response) || resultSchema.safeParse(parseJson(response.text)).data?.ok === false)
    throw new SlackRefused(response, clock.now());
}
