import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { QueryCommand, ScanCommand } from '@aws-sdk/client-dynamodb';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { TABLE_NAME } from '../../cli/engine/ledger/client.ts';
import { tableInMemory } from '../../cli/engine/ledger/emulator.ts';
import { tableOnDisk } from '../../cli/engine/ledger/on-disk.ts';
import { ledgerPaths } from '../../cli/engine/ledger/paths.ts';
import { Store } from '../../cli/engine/ledger/store.ts';
import { loadBlueprint } from '../../cli/engine/load-blueprint.ts';
import { Table } from '../../shared/ledger/table.ts';

let home;
beforeEach(() => void (home = mkdtempSync(join(tmpdir(), 'tuckpoint-'))));
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(home, { recursive: true, force: true });
});

const CLOCK = { now: () => 0 };

async function open() {
  const table = await tableOnDisk(home, loadBlueprint().table);
  onTestFinished(() => table.close());
  return new Table(table.client, TABLE_NAME, CLOCK);
}

function member() {
  const script = join(import.meta.dirname, 'ledger-process.ts');
  const child = spawn(process.execPath, [script, home], { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const claim = async (key) => (child.stdin.write(`${key}\n`), Number((await lines.next()).value));
  return { child, claim };
}

test('processes that start together share one ledger, through each one leaving or being killed', async () => {
  const members = [member(), member(), member()];
  const claimAll = async (key) => [...new Set(await Promise.all(members.map(({ claim }) => claim(key))))];
  const owners = await claimAll('first');
  expect(owners).toEqual([expect.toBeOneOf(members.map(({ child }) => child.pid))]);

  for (const [round, leave] of ['kill', 'exit', 'kill'].entries()) {
    const { child } = members.shift();
    const exited = once(child, 'exit');
    if (leave === 'kill') child.kill('SIGKILL');
    else child.stdin.end();
    if (round === 2) members.push(member());
    expect(await claimAll(`key ${round}`)).toHaveLength(1);
    expect(await claimAll('first')).toEqual(owners);
    expect(await exited).toEqual(leave === 'kill' ? [null, 'SIGKILL'] : [0, null]);
  }
});

test('two processes that start together migrate a ledger of version 0.1.0 once', async () => {
  cpSync(join(import.meta.dirname, '../fixtures/local-ledger-0.1.0/data'), ledgerPaths(home).data, { recursive: true });
  const members = [member(), member()];
  const owners = await Promise.all(members.map(({ claim }) => claim('first')));
  expect(new Set(owners)).toEqual(new Set([expect.toBeOneOf(members.map(({ child }) => child.pid))]));
  expect(await (await open()).query({ text: '#pk = :pk', values: { pk: 'pauses' } })).toHaveLength(1);
});

test('writers that race lose no update, and one wins a conditional write', async () => {
  const tables = await Promise.all([open(), open(), open()]);
  const key = { pk: 'a', sk: 'b' };
  const counts = await Promise.all([...tables, ...tables].map((table) => table.add(key, 'count', 1)));
  expect(new Set(counts.map(({ count }) => count))).toEqual(new Set([1, 2, 3, 4, 5, 6]));
  const unowned = { text: 'attribute_not_exists(#owner)' };
  const won = await Promise.all(tables.map((table, owner) => table.update(key, { owner }, unowned)));
  expect(won.filter(Boolean)).toHaveLength(1);
});

test('writes to many items share a transaction, in which each stands or falls alone', async () => {
  const [mine, theirs] = [await open(), await open()];
  const keys = Array.from({ length: 20 }, (_, n) => ({ pk: `run${n}`, sk: 'count' }));
  const addToAll = (table, some = keys) => Promise.all(some.map((key) => table.add(key, 'n', 1)));
  const transaction = vi.spyOn(Store.prototype, 'transaction');
  onTestFinished(() => transaction.mockRestore());
  await addToAll(mine);
  expect(transaction.mock.calls.filter(([kind]) => kind === 'IMMEDIATE').length).toBeLessThan(keys.length / 2);

  await addToAll(theirs);
  await Promise.all([addToAll(theirs, keys.slice(10)), addToAll(mine)]);
  expect((await addToAll(mine)).map(({ n }) => n)).toEqual([...Array(10).fill(4), ...Array(10).fill(5)]);
});

test('every kind of query gives what dynalite gives', async () => {
  const inMemory = await tableInMemory(loadBlueprint().table);
  const tables = [await open(), new Table(inMemory.client, TABLE_NAME, CLOCK)];
  const onBoth = async (work) => {
    const [ours, theirs] = await Promise.all(tables.map(work));
    expect(ours).toEqual(theirs);
    return ours;
  };
  const names = ['a', 'a#', 'a/b', 'ab', 'b', '~', 'é', '😀'];
  const times = [-10, -1.5, 0, 2, 10, 1793672240000, 1793672240001, Number.MAX_SAFE_INTEGER];
  for (const pk of ['p', 'p/'])
    for (const [n, sk] of names.entries())
      await onBoth((table) => table.put({ pk, sk }, { queue: pk, dueAt: times[n], packed: Uint8Array.of(n, 255) }));
  await onBoth((table) => table.update({ pk: 'p', sk: 'b' }, { dueAt: 3 }));
  await onBoth((table) => table.update({ pk: 'p', sk: 'a' }, { queue: undefined }));

  for (const [partition, sort, index, v, w] of [
    ['pk', 'sk', undefined, 'a#', 'é'],
    ['queue', 'dueAt', 'due', 2, 1793672240000],
  ]) {
    const conditions = ['=', '<', '<=', '>', '>='].map((operator) => ({
      text: ` AND #${sort} ${operator} :v`,
      values: { v },
    }));
    conditions.push({ text: '' }, { text: ` AND #${sort} BETWEEN :v AND :w`, values: { v, w } });
    if (!index) conditions.push({ text: ' AND begins_with(#sk, :v)', values: { v: 'a' } });
    for (const { text, values } of conditions) {
      const keys = { text: `#${partition} = :p${text}`, values: { p: 'p', ...values } };
      expect(await onBoth((table) => table.query(keys, index))).not.toEqual([]);
      await onBoth((table) => table.query(keys, index, 2));
    }
  }
});

test.each([
  ['Scan', new ScanCommand({ TableName: TABLE_NAME })],
  ['Query FilterExpression', new QueryCommand({ TableName: TABLE_NAME, FilterExpression: '#a = :a' })],
])('%s is refused, and not answered wrongly', async (name, command) => {
  const table = await tableOnDisk(home, loadBlueprint().table);
  await expect(table.client.send(command)).rejects.toThrow(`${name} is not supported`);
  await table.close();
});

test('the ledger is closed to other users, listens nowhere, and ignores AWS settings', async () => {
  const { root } = ledgerPaths(home);
  mkdirSync(root);
  chmodSync(root, 0o777);
  vi.stubEnv('AWS_PROFILE', 'missing');
  vi.stubEnv('AWS_USE_FIPS_ENDPOINT', 'true');
  vi.stubEnv('AWS_MAX_ATTEMPTS', 'many');
  vi.stubEnv('AWS_ENDPOINT_URL_DYNAMODB', 'http://127.0.0.1:9');
  expect(await (await open()).put({ pk: 'a', sk: 'b' }, {})).toBe(true);
  const modes = ['.', ...readdirSync(root)].map((name) => statSync(join(root, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600]);
  expect(process.getActiveResourcesInfo()).not.toContain('TCPServerWrap');
});

test('a home that cannot hold a ledger is refused with the cause', async () => {
  writeFileSync(join(home, 'file'), '');
  await expect(tableOnDisk(join(home, 'file'), loadBlueprint().table)).rejects.toThrow(
    /not a directory.*TUCKPOINT_HOME/,
  );
});
