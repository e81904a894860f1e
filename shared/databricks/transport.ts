import { EnvHttpProxyAgent, Pool, type Dispatcher } from 'undici';
import { SECOND, type Clock } from '../util/clock.ts';
import { ReadFailed } from '../util/errors.ts';
import { badProxy } from './host.ts';
import { quoted } from './messages.ts';
import { NeverSent, Transient, type HttpResponse, type Send } from './response.ts';

/** Above the largest replies that Databricks documents: 25 MiB of SQL results, and 10 MB of a task's output. */
export const MAX_RESPONSE_MIB = 32;

const CONNECT_TIMEOUT_MS = 5 * SECOND;
const HEADERS_TIMEOUT_MS = 15 * SECOND;
/** Beyond the time for which a statement has been told to keep us waiting. */
const WAIT_MARGIN_MS = 5 * SECOND;
const BODY_TIMEOUT_MS = 15 * SECOND;

/** All that is asked of an undici dispatcher. It must call `onRequestStart` before a request can take effect. */
export type Dispatch = Pick<Dispatcher, 'dispatch'>;

let sharedAgent: Dispatch | undefined;

function defaultDispatcher(): Dispatch {
  try {
    return (sharedAgent ??= new EnvHttpProxyAgent({
      connectTimeout: CONNECT_TIMEOUT_MS,
      // HTTP/1.1 carries one request at a time on a connection, and undici never sends such a request again by itself.
      allowH2: false,
      // Plain http is for loopback alone, and a proxy would be shown the token.
      httpProxy: '',
      // Otherwise a proxy has five minutes to open its tunnel.
      clientFactory: (proxy, options) => new Pool(proxy, { ...options, headersTimeout: CONNECT_TIMEOUT_MS }),
    }));
  } catch {
    throw badProxy();
  }
}

function causeOf(error: Error): string {
  // A connection that failed on every address of a host has a code and no message.
  return quoted(error.message || ('code' in error ? String(error.code) : error.name));
}

/**
 * Sends each request once, to `origin` and nowhere else. This is undici's lowest level, which follows no redirect and
 * says when it begins to write: the one fact that tells a request that may have arrived from one that cannot have.
 */
export function transport(origin: string, clock: Clock, dispatcher: Dispatch = defaultDispatcher()): Send {
  return ({ waitMs = 0, ...request }) =>
    new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let head: Omit<HttpResponse, 'text'> = { status: 0 };
      let started = false;
      let bytes = 0;
      let bodyDeadline = Infinity;

      const options: Dispatcher.DispatchOptions = {
        ...request,
        origin,
        headers: { accept: 'application/json', 'user-agent': 'tuckpoint', ...request.headers },
        headersTimeout: Math.max(HEADERS_TIMEOUT_MS, waitMs + WAIT_MARGIN_MS),
        bodyTimeout: BODY_TIMEOUT_MS,
      };
      dispatcher.dispatch(options, {
        onRequestStart() {
          started = true;
        },
        onResponseStart(_controller, status, headers) {
          started = true;
          const header = (name: string) => [headers[name]].flat()[0];
          head = {
            status,
            retryAfter: header('retry-after'),
            lastModified: header('last-modified'),
            contentLength: header('content-length'),
            workspaceId: header('x-databricks-org-id'),
          };
          bodyDeadline = clock.now() + BODY_TIMEOUT_MS;
        },
        onResponseData(controller, chunk) {
          bytes += chunk.length;
          if (bytes > MAX_RESPONSE_MIB * 2 ** 20) {
            controller.abort(new ReadFailed(`the reply is over the limit of ${MAX_RESPONSE_MIB} MiB`));
          } else if (clock.now() > bodyDeadline) {
            // undici's own time-out is for silence, so a trickle would never meet it.
            controller.abort(new Transient('the reply came too slowly'));
          } else chunks.push(chunk);
        },
        onResponseEnd() {
          const body = Buffer.concat(chunks);
          resolve({ ...head, text: new TextDecoder().decode(body), bytes: body });
        },
        onResponseError(_controller, error) {
          if (error instanceof ReadFailed) reject(error);
          else if (started) reject(new Transient(`no whole reply came from ${origin} (${causeOf(error)})`));
          else reject(new NeverSent(`could not connect to ${origin} (${causeOf(error)})`));
        },
      });
    });
}
