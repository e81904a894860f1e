import {
  chmodSync,
  cpSync,
  existsSync,
  globSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BUNDLE_NAMES, FUNCTION_NAMES, handlerOf } from '../../functions/lambda/names.ts';
import { NOTICES_FILE } from '../../scripts/build/notices.ts';
import { filesUnder, ROOT } from '../../scripts/build/output.ts';
import { chain, Workspace } from '../../simulator/index.ts';
import { CONFLICT } from '../support/fixtures/errors.ts';
import { POLICY } from '../support/fixtures/policies.ts';
import { consumer, oldNode, run, succeed } from './consumer.ts';

import manifest from '../../package.json' with { type: 'json' };

const PEERS = ['aws-cdk-lib', 'constructs'];
const megabytes = (paths) => `${(paths.reduce((sum, path) => sum + statSync(path).size, 0) / 1e6).toFixed(1)} MB`;

/** Each gives what `npm install` is handed. */
const SOURCES = {
  async 'npm pack'(folder) {
    await succeed('npm', ['pack', '--pack-destination', folder], { cwd: ROOT });
    const tarball = join(folder, `${manifest.name}-${manifest.version}.tgz`);
    console.log(`The tarball is ${megabytes([tarball])}.`);
    return tarball;
  },
  async 'a git URL'(folder) {
    await succeed('git', ['clone', '--quiet', ROOT, 'clone'], { cwd: folder });
    return `git+${pathToFileURL(join(folder, 'clone')).href}`;
  },
};

describe.each(Object.keys(SOURCES))('installed from %s', (source) => {
  let folder, spec, project, command;
  const installed = (...parts) => project.path('node_modules', ...parts);
  const has = (name) => existsSync(installed(name));

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'tuckpoint-package-'));
    project = consumer(folder);
    spec = await SOURCES[source](folder);
    await project.install(spec);
    command = installed('.bin/tuckpoint');
    const packages = Object.keys(JSON.parse(readFileSync(installed('.package-lock.json'), 'utf8')).packages);
    const [all, own] = [installed(), installed('tuckpoint')].map((path) => megabytes(filesUnder(path)));
    console.log(`The install is ${all} in ${packages.length} packages, of which tuckpoint is ${own}.`);
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  test('it leaves the CDK to the user', () => {
    const { peerDependencies } = JSON.parse(readFileSync(installed('tuckpoint/package.json'), 'utf8'));
    expect(Object.keys(peerDependencies)).toEqual(PEERS);
    expect([...PEERS, 'node'].filter(has)).toEqual([]);
  });

  test('it has its licence, and each bundle has those of what it embeds', () => {
    expect(has('tuckpoint/LICENSE')).toBe(true);
    for (const bundle of ['cli', ...BUNDLE_NAMES.map((name) => `lambda/${name}`)])
      expect(readFileSync(installed('tuckpoint/dist', bundle, NOTICES_FILE), 'utf8')).toMatch(/^zod \d.*\(MIT\)$/m);
  });

  test('tuckpoint demo', async () => {
    expect(await succeed(command, ['demo'], project.bare())).toMatch(/Duplicate rows +0/);
  });

  test('tuckpoint repair', async () => {
    const simulator = new Workspace({ timing: { setupMs: 5, taskMs: 20, repairLagMs: 0 } });
    onTestFinished(() => simulator.close());
    const jobId = simulator.addJob(chain(['extract', 'load'], { name: 'idempotent' }), { load: [CONFLICT, {}] });
    const runId = simulator.ago(5000, () => simulator.start(jobId));
    writeFileSync(project.path('policy.json'), JSON.stringify(POLICY));
    const login = { DATABRICKS_HOST: await simulator.listen(), DATABRICKS_TOKEN: simulator.token };

    await succeed(command, ['repair', runId, '--policy', 'policy.json'], project.bare(login));
    expect(simulator.records.attemptCounts(runId)).toEqual({ extract: 1, load: 2 });
    expect(simulator.records.run(runId).result).toBe('SUCCESS');
  });

  test.skipIf(!oldNode)('an old Node gets one clear message', async () => {
    expect(await run(oldNode, [command, 'demo'], project.bare())).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(/^tuckpoint needs Node 24 or later, and this is v[\d.]+\n$/),
    });
  });

  test('a new app of `cdk init`, which is CommonJS, type-checks and passes its Jest tests', async () => {
    const app = consumer(join(folder, 'init'));
    rmSync(app.path('package.json'));
    const init = ['init', 'app', '--language', 'typescript', '--generate-only', '--no-notices'];
    await succeed(join(ROOT, 'node_modules/.bin/cdk'), init, app.bare());
    cpSync(join(import.meta.dirname, 'jest/repairs.ts'), app.path('test/repairs.test.ts'));
    await app.install(spec);

    expect(await run(app.path('node_modules/.bin/tsc'), [], app.bare())).toMatchObject({ status: 0, stdout: '' });
    const report = JSON.parse(await succeed(app.path('node_modules/.bin/jest'), ['--json', 'repairs'], app.bare()));
    expect(report).toMatchObject({ numPassedTests: 2, numFailedTests: 0 });
  });

  describe('a CDK app', () => {
    beforeAll(async () => {
      const wanted = [...PEERS, 'typescript', '@types/node'];
      await project.install(...wanted.map((name) => `${name}@${manifest.devDependencies[name]}`));
      cpSync(join(import.meta.dirname, 'app'), project.path(), { recursive: true });
    });

    test("type-checks, the package's declarations included", async () => {
      expect(await run(installed('.bin/tsc'), [], project.bare())).toMatchObject({ status: 0, stdout: '' });
    });

    test('synthesizes with no Docker, esbuild or cdk-nag', async () => {
      expect(['esbuild', 'cdk-nag'].filter(has)).toEqual([]);
      // As an install under umask 077 leaves them.
      for (const path of filesUnder(installed('tuckpoint/dist/lambda'))) chmodSync(path, 0o600);
      await succeed('node', ['app.ts'], project.bare());
      const template = readFileSync(project.path('cdk.out/Repairs.template.json'), 'utf8');
      for (const name of FUNCTION_NAMES) {
        expect(template).toContain(`"${handlerOf(name)}"`);
        const staged = globSync(project.path(`cdk.out/asset.*/${name}.mjs`));
        expect(staged.map((path) => statSync(path).mode & 0o777)).toEqual([0o644]);
      }
    });
  });
});
