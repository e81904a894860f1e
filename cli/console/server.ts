import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { plainText } from '../../shared/text/plain.ts';
import { Conflict, Forbidden, InvalidInput, NotFound } from '../../shared/util/errors.ts';
import type { Backend } from './backend.ts';
import { createApi, type Api } from './page-api.ts';

/** As a stack's API allows. */
const MAX_BODY_BYTES = 128 * 1024;

const FILES = {
  '/': ['index.html', 'text/html'],
  '/app.js': ['app.js', 'text/javascript'],
  '/app.css': ['app.css', 'text/css'],
  '/icon.svg': ['icon.svg', 'image/svg+xml'],
} as const;

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

const STATUS_CODES = [
  [InvalidInput, 400],
  [Forbidden, 403],
  [NotFound, 404],
  [Conflict, 409],
] as const;

interface Reply {
  status: number;
  type: string;
  body: string | Buffer;
}

/** Bidi overrides and the like would let a job's name disguise the text round it. */
const plain = (_: string, value: unknown) => (typeof value === 'string' ? plainText(value) : value);
const reply = (status: number, value: unknown): Reply => ({
  status,
  type: 'application/json',
  body: JSON.stringify(value, plain),
});
const refuse = (status: number, message: string) => reply(status, { message });
const same = (a: string, b: string) => timingSafeEqual(hash('sha256', a, 'buffer'), hash('sha256', b, 'buffer'));

function loadPage(): Map<string, Reply> {
  const folder = join(createRequire(import.meta.url).resolve('#package'), '../dist/console');
  try {
    return new Map(
      Object.entries(FILES).map(([path, [name, type]]) => [
        path,
        { status: 200, type, body: readFileSync(join(folder, name)) },
      ]),
    );
  } catch (cause) {
    throw new InvalidInput('dist/console cannot be read. Run `npm run build` to make it.', { cause });
  }
}

/** Serves the page and its API on 127.0.0.1. Whoever has the returned URL acts with the operator's credentials. */
export async function serveConsole(backend: Backend, port = 0): Promise<{ url: string; close(): void }> {
  const page = loadPage();
  const api = createApi(backend);
  const token = randomBytes(32).toString('base64url');

  async function answer(request: IncomingMessage): Promise<Reply> {
    const { method, url = '', headers } = request;
    // A site that points its own name at 127.0.0.1 still sends that name.
    if (headers.host !== address.host) return refuse(403, `This console answers only at ${address.origin}.`);
    if ((headers.origin ?? address.origin) !== address.origin)
      return refuse(403, 'Another site cannot use this console.');
    const file = page.get(url);
    if (file && method === 'GET') return file;

    // Other users of this machine can reach the port too. No cookie is used, as every port of a host would be sent it.
    if (!same(headers.authorization ?? '', `Bearer ${token}`))
      return refuse(
        401,
        'Open the address that `tuckpoint console` printed. It changes each time that the command starts.',
      );
    const name = /^\/api\/(\w+)$/.exec(url)?.[1] ?? '';
    if (method !== 'POST' || !Object.hasOwn(api, name)) return refuse(404, 'There is no such route.');
    if (!(Number(headers['content-length']) <= MAX_BODY_BYTES))
      return refuse(413, `A request must state its length, of up to ${MAX_BODY_BYTES} bytes.`);
    const body = await json(request).catch((cause: unknown) => {
      throw new InvalidInput('The request is not JSON.', { cause });
    });
    // Each route validates its own body.
    return reply(200, await api[name as keyof Api](body as never));
  }

  const server = createServer((request, response) => {
    void answer(request)
      .catch((error: Error) => refuse(STATUS_CODES.find(([kind]) => error instanceof kind)?.[1] ?? 502, error.message))
      .then(({ status, type, body }) =>
        response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body),
      );
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause: NodeJS.ErrnoException) => {
    throw new InvalidInput(`Cannot listen on port ${port} (${cause.code}). Choose another, or leave --port out.`, {
      cause,
    });
  });
  const address = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  return { url: `${address.origin}/#token=${token}`, close: () => server.close().closeAllConnections() };
}
