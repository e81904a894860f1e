import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { nestsTooDeep, TOO_DEEP } from '../text/nesting.ts';
import { SECOND } from '../util/clock.ts';
import { ReadFailed, Unavailable } from '../util/errors.ts';
import { parseJson } from './json.ts';
import { quoted } from './messages.ts';

export interface HttpRequest {
  method: 'GET' | 'HEAD' | 'POST' | 'PATCH' | 'PUT';
  /** With its query. A request cannot name a host: the transport has only one. */
  path: string;
  headers: Record<string, string>;
  body?: string;
  /** How long the request itself asks Databricks to wait before it answers. */
  waitMs?: number;
}

export interface HttpResponse {
  status: number;
  retryAfter?: string;
  /** Of a file that was asked about. */
  lastModified?: string;
  contentLength?: string;
  /** The workspace that answered, if it says. */
  workspaceId?: string;
  text: string;
  /** The same body before it was decoded, which every transport over a network gives. */
  bytes?: Uint8Array;
}

/** A failure that another try may not meet. */
export class Transient extends Unavailable {
  readonly retryAfterMs: number | undefined;

  constructor(message: string, retryAfterMs?: number) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}

/** No byte of the request was written, so it cannot have had an effect. */
export class NeverSent extends Transient {}

/** An answer that is not Databricks' own, such as a proxy's page or a redirect. It says nothing of what was asked. */
export class Intercepted extends Transient {}

export const isSuccess = ({ status }: HttpResponse): boolean => status >= 200 && status < 300;
export const isTransient = ({ status }: HttpResponse): boolean => status === 408 || status === 429 || status >= 500;

/** `Retry-After`, which is either seconds or a date. */
export function retryAfterMs({ retryAfter = '' }: HttpResponse, now: number): number | undefined {
  if (/^\s*\d+(?:\.\d+)?\s*$/.test(retryAfter)) return Number(retryAfter) * SECOND;
  const date = retryAfter.includes(':') ? Date.parse(retryAfter) : NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - now);
}

export function throwIfTransient(response: HttpResponse, message: string, now: number): void {
  if (isTransient(response)) throw new Transient(message, retryAfterMs(response, now));
}

const maybeText = z.string().optional().catch(undefined);

/** The REST API's error body, and OAuth's. */
const errorBody = z.object({
  error_code: maybeText,
  message: maybeText,
  error: maybeText,
  error_description: maybeText,
});

const ownError = z.object({ error_code: z.union([z.string(), z.number()]).transform(String), message: maybeText });

/** The error in a response, if it is in the form of Databricks' REST API. */
export const ownErrorIn = ({ text }: HttpResponse) => ownError.safeParse(parseJson(text)).data;

function reasonIn(text: string): string {
  const { data } = errorBody.safeParse(parseJson(text));
  if (data) {
    const parts = [data.error_code ?? data.error, data.message ?? data.error_description];
    return parts.filter(Boolean).join(': ');
  }
  // Of a gateway's or a login's HTML page, only the title is worth showing.
  return text.trimStart().startsWith('<') ? (/<title>([^<]{1,200})</i.exec(text)?.[1] ?? 'an HTML page') : text;
}

/** One line on an unsuccessful response, such as `HTTP 403, PERMISSION_DENIED: ...`, without the `secrets` sent. */
export function describe({ status, text }: HttpResponse, secrets: readonly string[]): string {
  if (status >= 300 && status < 400) {
    return `HTTP ${status}, a redirect, which is never followed. Is the host the workspace's own address?`;
  }
  return [`HTTP ${status}`, quoted(reasonIn(text), secrets)].filter(Boolean).join(', ');
}

/** The body of a successful response. One that is cut short or has the wrong shape may come whole next time. */
export function bodyOf<T>({ text }: HttpResponse, schema: z.ZodType<T>): T {
  const json = parseJson(text);
  if (json === undefined && nestsTooDeep(text)) throw new ReadFailed(`the reply ${TOO_DEEP}`);
  if (json === undefined && text.trimStart().startsWith('<')) {
    throw new Intercepted(
      `the reply is not JSON but a page (${quoted(reasonIn(text))}). A host that serves several workspaces needs workspace_id`,
    );
  }
  if (json === undefined) throw new Transient(text.trim() ? 'the reply is not JSON' : 'the reply is empty');
  // Where every field is optional, as in a task's output or a listing, this would pass for "there is none".
  if (ownError.safeParse(json).success) throw new Transient(`the reply is an error: ${quoted(reasonIn(text))}`);
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const place = toDotPath(issue?.path ?? []) || 'its top level';
  throw new Transient(`the reply is not what the API describes, at ${quoted(`${place}: ${issue?.message}`)}`);
}

export type Send = (request: HttpRequest) => Promise<HttpResponse>;
