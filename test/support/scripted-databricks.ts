import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { connect } from '../../shared/databricks/client.ts';
import { tokenCredentials } from '../../shared/databricks/credentials.ts';

export const TOKEN = 'plain-words-with-no-shape';
export const RUN = { run_id: 7, job_id: 1, state: { life_cycle_state: 'TERMINATED', result_state: 'FAILED' } };
export const REPAIR = { run_id: '7', rerun_tasks: ['load'] };

/** Sleeping moves it on at once. */
export function instantClock() {
  const clock = {
    time: Date.UTC(2027, 0, 1),
    sleeps: [],
    now: () => clock.time,
    async sleep(ms) {
      clock.sleeps.push(ms);
      clock.time += ms;
    },
  };
  return clock;
}

/**
 * A server on loopback that gives `replies` in order, and then repeats the last. A reply is `{ status, headers, body }`
 * or a function of the request and the response, which may return one or handle the response itself.
 */
export async function listen(...replies) {
  const requests = [];
  async function answer(incoming, response) {
    const url = new URL(incoming.url, 'http://127.0.0.1');
    const { method, headers } = incoming;
    const query = Object.fromEntries(url.searchParams);
    const request = { method, headers, path: url.pathname, query, body: await text(incoming) };
    const next = replies[Math.min(requests.push(request), replies.length) - 1];
    const reply = typeof next === 'function' ? await next(request, response) : next;
    if (!reply) return;
    response.writeHead(reply.status ?? 200, reply.headers);
    response.end(typeof reply.body === 'object' ? JSON.stringify(reply.body) : reply.body);
  }
  const server = createServer((incoming, response) => void answer(incoming, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { host: `http://127.0.0.1:${server.address().port}`, requests, server, close };
}

/** Such a server, until the test ends. */
export async function serve(...replies) {
  const served = await listen(...replies);
  onTestFinished(served.close);
  return served;
}

/** A client of such a server. */
export async function scripted(replies, options = {}) {
  const served = await serve(...replies);
  const clock = instantClock();
  const credentials = tokenCredentials(TOKEN);
  const client = connect({ host: served.host, credentials, warehouseId: 'abc123', clock, ...options });
  return { ...served, ...client, client, clock };
}

export const drop = (_request, response) => void response.destroy();

export function dropMidBody(_request, response) {
  response.writeHead(200, { 'content-length': 100 });
  response.write('{"run_id":', () => response.destroy());
}

export const refusal = (status, message, code = 'INVALID_PARAMETER_VALUE') => ({
  status,
  body: { error_code: code, message },
});
