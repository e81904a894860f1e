import { readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { openBrowser } from '../../cli/console/host.ts';
import { serveConsole } from '../../cli/console/server.ts';
import { startWorld } from '../../cli/demo/world.ts';
import { chain } from '../../simulator/index.ts';

let world, backend, server, address, token, answer;

beforeAll(async () => {
  world = await startWorld({ policy: { jobs: [{ match: { name: '*' }, mode: 'ask' }] }, sweepMinutes: 0 });
  const runId = world.simulator.start(world.addJob(chain(2, { name: 'sales\u202e' }), { t2: { error: 'Broke' } }));
  answer = { run: world.ref(runId), hold: (await world.settled(runId)).outcome.id };
  backend = {
    operations: world.operations,
    workspaces: new Map([['simulated', []]]),
    label: 'Test',
    clock: world.clock,
  };
  server = await serveConsole(backend);
  address = new URL(server.url);
  token = address.hash.replace('#token=', '');
});
afterAll(async () => {
  server.close();
  await world.close();
});

/** Not `fetch`, which will not send another Host. */
async function send(path, body, headers = {}) {
  const options = { path, method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${token}`, ...headers } };
  const response = await new Promise((resolve, reject) =>
    request(address.origin, options, resolve)
      .on('error', reject)
      .end(typeof body === 'object' ? JSON.stringify(body) : body),
  );
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const stillHeld = async () => (await world.operations.show(answer.run)).answerable;

test.for([
  ['no token', { authorization: '' }, 401],
  ['a wrong token', { authorization: `Bearer ${'A'.repeat(43)}` }, 401],
  ['another Host', { host: 'rebound.example' }, 403],
  ['another Origin', { origin: 'https://other.example' }, 403],
  ['the Origin of another local port', { origin: 'http://127.0.0.1:1' }, 403],
  ['an opaque Origin', { origin: 'null' }, 403],
])('an approval with %s is refused', async ([_, headers, status]) => {
  expect((await send('/api/approve', answer, headers)).status).toEqual(status);
  expect(await stillHeld()).toBe(true);
});

test.for([
  ['no hold', { hold: undefined }, 400],
  ['a task that the run lacks', { choices: { tasks: ['t9'] } }, 400],
  ['a choice that the page does not offer', { choices: { cancelled: true } }, 400],
  ['a workspace that was not opened', { run: { workspace: 'other', runId: '1' } }, 400],
  ['a long body', { note: 'x'.repeat(140_000) }, 413],
  ['another hold', { hold: 'earlier' }, 409],
  ['another hold, to reject', { hold: 'earlier' }, 409, '/api/reject'],
])('an answer with %s is refused', async ([_, changes, status, path = '/api/approve']) => {
  expect((await send(path, { ...answer, ...changes })).status).toEqual(status);
  expect(await stillHeld()).toBe(true);
});

test('only the page and its own routes are served', async () => {
  const replies = [
    send('/../package.json'),
    send('/api/overview'),
    send('/api/constructor', {}),
    send('/api/show', '{'),
  ];
  expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([404, 404, 404, 400]);
});

test('the page is on loopback, holds no token, and may load nothing from elsewhere', async () => {
  const { status, headers, body } = await send('/', undefined, { authorization: '' });
  expect(address.hostname).toBe('127.0.0.1');
  expect(status).toBe(200);
  expect(body.includes(token)).toBe(false);
  expect(headers['content-security-policy']).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
  expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|http|data:/);
  expect((await send('/', undefined, { host: 'rebound.example' })).status).toBe(403);
});

test('each console has a token of its own, and a port in use is named', async () => {
  const other = await serveConsole(backend);
  other.close();
  expect(new URL(other.url).hash).toMatch(/^#token=[\w-]{43}$/);
  expect(other.url).not.toContain(token);
  await expect(serveConsole(backend, Number(address.port))).rejects.toThrow(`port ${address.port} (EADDRINUSE)`);
});

test('the browser is given a private file, and never the token', async () => {
  const launch = vi.fn();
  await openBrowser(server.url, launch);
  const [[file]] = launch.mock.calls;
  expect(file.includes(token)).toBe(false);
  expect(readFileSync(file, 'utf8').includes(server.url)).toBe(true);
  expect([file, dirname(file)].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
});

test('with the token, a hold is listed in plain text and can be answered', async () => {
  const { workspaces } = JSON.parse((await send('/api/overview', {})).body);
  expect(workspaces[0].holds).toMatchObject([{ jobName: 'sales', id: answer.hold }]);
  const { status } = await send('/api/approve', answer, { origin: address.origin });
  expect(status).toBe(200);
  expect(await stillHeld()).toBe(false);
});
