import { execFile } from 'node:child_process';
import { cpSync, globSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { BUNDLE_NAMES } from '../../functions/lambda/names.ts';
import { bundleFunction, functionFolder } from '../../scripts/build/bundle.ts';
import { NOTICES_FILE } from '../../scripts/build/notices.ts';
import { deploy } from '../support/lambda-layer.ts';

const inPlainNode = (script) => promisify(execFile)(process.execPath, ['--input-type=module', '-e', script]);

async function modulesOf(name) {
  const { outputs } = (await bundleFunction(name)).metafile;
  return Object.values(outputs).flatMap(({ inputs }) =>
    Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0),
  );
}

test.each(['webhook', 'slack'])('%s carries no HTTP client, YAML parser, STS client or policy', async (name) => {
  const heavy = (path) => /node_modules\/(undici|yaml|@aws-sdk\/client-sts)\/|^shared\/policy\//.test(path);
  expect((await modulesOf(name)).filter(heavy)).toEqual([]);
  expect((await modulesOf('inspect')).filter(heavy)).not.toEqual([]);
});

test('the functions that decide or audit carry the reader of code with its licences, and no other does', () => {
  const carrying = BUNDLE_NAMES.filter((name) =>
    readFileSync(join(functionFolder(name), NOTICES_FILE), 'utf8').includes('tree-sitter-python'),
  );
  expect(carrying).toEqual(['api', 'sweep', 'inspect', 'answer']);
  for (const folder of ['dist', 'dist/console'])
    expect(readFileSync(join(folder, NOTICES_FILE), 'utf8')).not.toContain('tree-sitter');
});

test('the built reader starts its parsers, with no node_modules to read them from', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'tuckpoint-function-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(functionFolder('inspect'), folder, { recursive: true });
  const [chunk] = globSync(join(folder, 'read-tasks-*.mjs'));
  const { stdout } = await inPlainNode(`console.log(Object.keys(await import(${JSON.stringify(chunk)})).join())`);
  expect(stdout.trim()).toBe('readTasks');
});

test.each(BUNDLE_NAMES)('the built %s loads in plain Node, and refuses an empty event', async (name) => {
  deploy([{ name: 'prod', host: 'http://127.0.0.1:9', credentials: { secretId: 'reader' } }], { slackApp: {} });
  const script = `
    const { handler } = await import('./dist/lambda/${name}/${name}.mjs');
    const event = { headers: {}, requestContext: {} };
    console.log(await handler(event, { getRemainingTimeInMillis: () => 1000 }).then((reply) => reply.statusCode, (error) => error.name));`;
  const { stdout } = await inPlainNode(script);
  expect(stdout.trim()).toMatch(/^(InvalidInput|4\d\d)$/);
});
