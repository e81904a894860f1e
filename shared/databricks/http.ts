import type * as z from 'zod';
import type { Reply } from '../model/runs/requests.ts';
import { MINUTE, SECOND } from '../util/clock.ts';
import {
  CredentialsRefused,
  Forbidden,
  InvalidInput,
  NotFound,
  ReadFailed,
  TuckpointError,
  Unavailable,
} from '../util/errors.ts';
import type { Connection, Credentials } from './credentials.ts';
import { areOtherWorkspaces } from './host.ts';
import { quoted } from './messages.ts';
import {
  bodyOf,
  describe,
  Intercepted,
  isSuccess,
  isTransient,
  NeverSent,
  ownErrorIn,
  retryAfterMs,
  throwIfTransient,
  Transient,
  type HttpResponse,
} from './response.ts';
import { withRetries } from './retry.ts';

export interface Call {
  path: string;
  query?: Readonly<Record<string, string | number | boolean | undefined>>;
  /** Makes the call a POST. */
  body?: object;
  method?: 'HEAD' | 'PATCH' | 'PUT';
  /** Values in the body that an error must not repeat. */
  secrets?: readonly string[];
  /** For Unity Catalog, which has an error code for each kind of thing that may be missing. */
  any404IsMissing?: boolean;
  /** It was missing when last asked for, so one answer that it still is will do. */
  wasMissing?: boolean;
  /** How long the call itself asks Databricks to wait before it answers. */
  waitMs?: number;
}

/** Makes something of a successful response. */
type Take<T> = (response: HttpResponse) => T;

export type Http = ReturnType<typeof createHttp>;

/** What the Databricks SDKs assume when a 429 does not say. */
const DEFAULT_RETRY_AFTER_MS = SECOND;

/** A refusal is believed once it has been given twice, this far apart. */
const CONFIRM_AFTER_MS = SECOND / 2;

/** A workspace can refuse a good token for a while. Credentials that have worked are doubted only after this long. */
export const TOKEN_GRACE_MS = 5 * MINUTE;
/** A 401 is the plain answer to a revoked token, so it is only asked about again for a moment. */
const UNAUTHENTICATED_GRACE_MS = 3 * SECOND;

/** A workspace answers some dead tokens with 403, as if a permission were missing. */
const BAD_TOKEN = /invalid (?:access )?token|token (?:is |has )?(?:expired|invalid)|credential was not sent/i;

function refusesToken({ status, text }: HttpResponse): boolean {
  return status === 401 || (status === 403 && BAD_TOKEN.test(text));
}

/** A missing job or run can be a 400, which is told from other bad requests by naming the id that was asked for. */
function saysMissing(response: HttpResponse, { query = {}, any404IsMissing }: Call): boolean {
  const { error_code: code = '', message = '' } = ownErrorIn(response) ?? {};
  if (response.status !== 400 && response.status !== 404) return false;
  if (any404IsMissing && response.status === 404) return true;
  if (code === 'RESOURCE_DOES_NOT_EXIST' || code === 'NOT_FOUND') return true;
  const id = query.run_id ?? query.job_id;
  return /does(?: not|n't) exist/i.test(message) && message.split(/\D+/).includes(String(id));
}

export function pathOf({ path, query = {} }: Call): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`],
  );
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}

function notTaken(message: string, waitMs = DEFAULT_RETRY_AFTER_MS): Reply {
  return { kind: 'not-taken', message, retryAfterSeconds: Math.max(1, Math.ceil(waitMs / SECOND)) };
}

export function createHttp(connection: Connection, credentials: Credentials) {
  const { host, clock, workspaceId } = connection;
  let hasWorked = false;
  let refusedSince: number | undefined;

  function send(call: Call, token: string): Promise<HttpResponse> {
    return connection.send({
      method: call.method ?? (call.body ? 'POST' : 'GET'),
      path: pathOf(call),
      headers: {
        authorization: `Bearer ${token}`,
        ...(workspaceId && { 'x-databricks-workspace-id': workspaceId }),
        ...(call.body && { 'content-type': 'application/json' }),
      },
      body: call.body && JSON.stringify(call.body),
      waitMs: call.waitMs,
    });
  }

  /** A request whose token was refused had no effect, so even a write may follow it with a renewed one. */
  async function authorised(sendWith: (token: string) => Promise<HttpResponse>, secrets: readonly string[] = []) {
    let token = await credentials.token(connection);
    let response = await sendWith(token);
    if (refusesToken(response) && credentials.renew) {
      token = await credentials.renew(connection, token);
      response = await sendWith(token);
    }
    const reason = isSuccess(response) ? '' : describe(response, [token, ...secrets]);
    if (refusesToken(response)) {
      refusedSince ??= clock.now();
      const graceMs = response.status === 401 ? UNAUTHENTICATED_GRACE_MS : TOKEN_GRACE_MS;
      const inGrace = hasWorked && clock.now() - refusedSince < graceMs;
      if (inGrace) throw new Transient(`credentials that have worked were refused: ${reason}`);
      throw new CredentialsRefused(`${host} refused the credentials: ${reason}`);
    }
    if (isSuccess(response)) [hasWorked, refusedSince] = [true, undefined];
    return { response, reason };
  }

  /** Returns Databricks' refusal, and throws any other failure. */
  async function readOnce<T>(call: Call, take: Take<T>): Promise<T | ReadFailed> {
    const { response, reason } = await authorised((token) => send(call, token));
    // A host with one workspace may ignore the header, and a run's id means something in one workspace only.
    if (isSuccess(response) && areOtherWorkspaces(workspaceId, response.workspaceId)) {
      throw new InvalidInput(
        `Workspace ${workspaceId} was asked for, but ${host} answers as workspace ${quoted(response.workspaceId!)}.`,
      );
    }
    if (isSuccess(response)) return take(response);
    throwIfTransient(response, reason, clock.now());
    // A reply to HEAD has no body, so its status is all that there is to go by.
    const isBareRefusal = call.method === 'HEAD' && [403, 404].includes(response.status);
    if (!isBareRefusal && !ownErrorIn(response)) throw new Intercepted(reason);
    if (saysMissing(response, call)) return new NotFound(reason);
    return response.status === 403 ? new Forbidden(reason) : new ReadFailed(reason);
  }

  /** "There is no such thing" and "you may not" end a run's following or hold it, so one such answer is not enough. */
  async function readConfirmed<T>(call: Call, take: Take<T>): Promise<T> {
    const first = await readOnce(call, take);
    if (!(first instanceof ReadFailed)) return first;
    if (call.wasMissing && first instanceof NotFound) throw first;
    await clock.sleep(CONFIRM_AFTER_MS);
    const second = await readOnce(call, take);
    if (!(second instanceof ReadFailed)) return second;
    throw second.name === first.name ? second : new Transient(second.message);
  }

  async function readWith<T>(what: string, call: Call, take: Take<T>): Promise<T> {
    try {
      return await withRetries(clock, () => readConfirmed(call, take));
    } catch (error) {
      if (error instanceof NotFound)
        throw new NotFound(`Could not find ${what} on ${host}: ${error.message}`, { reason: error.message });
      if (!(error instanceof ReadFailed)) throw error;
      const Failure = [Forbidden, Unavailable].find((kind) => error instanceof kind) ?? ReadFailed;
      throw new Failure(`Could not read ${what}: ${error.message}`, { reason: error.message });
    }
  }

  return {
    /** For calls that are safe to repeat. `what` names the thing in errors: `run 123`. */
    read: <T>(what: string, call: Call, schema: z.ZodType<T>): Promise<T> =>
      readWith(what, call, (response) => bodyOf(response, schema)),

    /** A read whose reply is a file. */
    download: (what: string, call: Call): Promise<Uint8Array> => readWith(what, call, ({ bytes }) => bytes!),

    /** The size and time of a file, without its content. */
    head: (what: string, path: string) =>
      readWith(what, { path, method: 'HEAD', any404IsMissing: true }, ({ contentLength, lastModified = '' }) => ({
        size: Number(contentLength) || 0,
        modifiedAt: Date.parse(lastModified) || undefined,
      })),

    /** Sends a change once and never throws. `idOf` finds the id of what it made in the reply. */
    async write(call: Call, idOf: z.ZodType<string>): Promise<Reply> {
      let mayHaveActed = false;
      try {
        const { response, reason } = await authorised(async (token) => {
          mayHaveActed = true;
          const answer = await send(call, token);
          mayHaveActed = !refusesToken(answer);
          return answer;
        }, call.secrets);
        if (isSuccess(response)) return { kind: 'accepted', id: bodyOf(response, idOf) };
        if (response.status === 429) return notTaken(reason, retryAfterMs(response, clock.now()));
        if (isTransient(response)) return { kind: 'unclear', message: reason };
        return { kind: 'refused', message: reason, status: response.status };
      } catch (error) {
        const message = error instanceof TuckpointError ? error.message : quoted(String(error));
        if (mayHaveActed && !(error instanceof NeverSent)) return { kind: 'unclear', message };
        if (error instanceof CredentialsRefused) return { kind: 'refused', message, status: 401 };
        return notTaken(message, error instanceof Transient ? error.retryAfterMs : undefined);
      }
    },
  };
}
