import { describe, expect, test } from 'vitest';
import { findWorkspace } from '../../cli/workspace/find.ts';
import { connect } from '../../shared/databricks/client.ts';
import { PROVIDERS } from '../../shared/databricks/git/providers.ts';
import { Unavailable } from '../../shared/util/errors.ts';
import { notebook } from '../../simulator/index.ts';
import { kindsOf, POST, startWithCode } from '../support/code-evidence.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { LINK, PROVIDER_NAMES, startGitHost, TOKEN } from '../support/git-host.ts';

const NOTEBOOK = { notebook_task: { notebook_path: 'daily jobs/load', source: 'GIT' } };
const FILES = {
  'daily jobs/load.py': notebook('%run ./setup', 'from lib import send', 'send.go()'),
  'daily jobs/setup.ipynb': JSON.stringify({ cells: [{ cell_type: 'code', source: ['import json'] }] }),
  // More than a page.
  ...Object.fromEntries(Array.from({ length: 120 }, (_, n) => [`lib/other${n}.py`, ''])),
  'lib/send.py': `def go():\n    ${POST.replace('\n', '; ')}`,
};

async function start(provider = 'gitLab', files = FILES) {
  const world = startWithCode();
  const { workspace, clock } = world;
  await workspace.listen();
  const git = await startGitHost(workspace, provider);
  workspace.code.pushCommit('main', files);
  /** A client as the command line makes one. */
  async function client(tokens = `${git.host}=${TOKEN}`) {
    const env = { DATABRICKS_HOST: workspace.url, DATABRICKS_TOKEN: workspace.token, TUCKPOINT_GIT_TOKENS: tokens };
    return connect({ ...(await findWorkspace({ env })), clock });
  }
  const fail = (task = NOTEBOOK, behaviour = [FLAKY]) => world.fail(task, behaviour, { git_source: git.git_source });
  return { ...world, git, client, fail };
}

describe.for(PROVIDER_NAMES)('%s', (provider) => {
  test("gives what a task imports and runs at the run's commit, once", async () => {
    const { workspace, git, client, fail } = await start(provider);
    const { read } = fail();
    workspace.code.pushCommit('main', { 'lib/send.py': 'def go(): pass' });
    const databricks = await client();
    const reading = await read(databricks);
    expect(reading.reached).toMatchObject([{ kind: 'outside', at: { file: 'lib/send.py', line: 2 }, reachedFrom: 3 }]);
    expect(reading).toMatchObject({ changed: [], digest: expect.any(String) });
    git.requests.length = 0;
    expect([await read(databricks), git.requests]).toEqual([reading, []]);
    expect(JSON.stringify(workspace.records.requests)).not.toContain(TOKEN);
  });

  test('refusing a token leaves the code unknown, and never missing', async () => {
    const { git, client, fail } = await start(provider);
    const reading = await fail().read(await client(`${git.host}=revoked-0815`));
    expect(reading.reached[0]).toMatchObject({ kind: 'unknown', does: expect.stringContaining('its token may not') });
    expect(JSON.stringify(reading)).not.toContain('0815');
  });
});

test.for(PROVIDER_NAMES.slice(0, -1))('a symbolic link on %s is not taken for its file', async (provider) => {
  const { client, fail } = await start(provider, { ...FILES, 'lib/send.py': LINK });
  expect((await fail().read(await client())).reached[0].does).toContain('symbolic link');
});

test('a script is read from the commit of each attempt', async () => {
  const { workspace, client, fail, repairByHand } = await start('gitLab', { 'run.py': POST });
  const { runId, read } = fail({ spark_python_task: { python_file: 'run.py', source: 'GIT' } });
  workspace.code.pushCommit('main', { 'run.py': 'x = 1' });
  repairByHand(runId, {});
  const { reached, rerun } = await read(await client());
  expect([kindsOf(reached), rerun.effects]).toEqual([['outside run.py'], []]);
});

test("with only another host's token, the export is read, known libraries stay known, and no host is asked", async () => {
  const { workspace, git, client, fail } = await start('gitLab', {
    'daily jobs/load.py': notebook(POST, 'import lib'),
  });
  const other = await startGitHost(workspace, 'gitLab');
  const { reached } = await fail().read(await client(`${other.host}=${TOKEN}`));
  expect(kindsOf(reached)).toEqual(['outside load', 'unknown load']);
  expect(reached[1].does).toContain(`no token has been given for the Git host ${git.host}`);
  expect([...git.requests, ...other.requests]).toEqual([]);
});

test('a redirect is not followed, and an outage is no answer', async () => {
  const { workspace, git, client, fail } = await start();
  const other = await startGitHost(workspace, 'gitLab');
  const { read } = fail();
  git.redirect = `http://${other.host}`;
  expect([(await read(await client())).reached[0].kind, other.requests]).toEqual(['unknown', []]);
  Object.assign(git, { redirect: undefined, status: 503 });
  expect(await read(await client())).toBeInstanceOf(Unavailable);
});

test.for([
  ['github', 'https://github.com/acme/etl', 'https://api.github.com/repos/acme/etl'],
  ['github', 'https://acme.ghe.com/acme/etl', 'https://api.acme.ghe.com/repos/acme/etl'],
  ['github', 'https://github.com.example/a/b', 'https://github.com.example/api/v3/repos/a/b'],
  ['bitbucketcloud', 'https://ada@bitbucket.org/acme/etl', 'https://api.bitbucket.org/2.0/repositories/acme/etl'],
  ['azuredevopsservices', 'https://dev.azure.com/a/_git/b', 'https://dev.azure.com/a/b/_apis/git/repositories/b'],
])('the API of %s for %s', ([provider, address, api]) => {
  const url = new URL(address);
  expect(PROVIDERS.get(provider).api(url, url.pathname.slice(1).split('/'))).toBe(api);
});

test('a token with no host is refused, and not shown', async () => {
  const env = { DATABRICKS_HOST: 'http://127.0.0.1:9', DATABRICKS_TOKEN: 't', TUCKPOINT_GIT_TOKENS: TOKEN };
  const { message } = await findWorkspace({ env }).catch((error) => error);
  expect(message).toContain('HOST=TOKEN');
  expect(message).not.toContain(TOKEN);
});
