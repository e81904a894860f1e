import { describe, expect } from 'vitest';
import { backtest } from '../../cli/commands/backtest.ts';
import { doctor } from '../../cli/commands/doctor.ts';
import { DAY } from '../../shared/util/clock.ts';
import { chain, graph, notebook, wheel } from '../../simulator/index.ts';
import { POST } from '../support/code-evidence.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { DATED_BY_START } from '../support/fixtures/jobs.ts';
import { startGitHost, TOKEN } from '../support/git-host.ts';
import { test } from '../support/setup.ts';

const policy = { jobs: [{ match: { name: '*' } }] };

describe('backtest', () => {
  const code = { '/jobs/load': notebook('import util', POST), '/jobs/util.py': 'x = 1' };

  test.for([
    ['an export whose notebook has been edited since', { '/jobs/load': notebook(POST) }, 'repair'],
    ['an import that is unchanged', {}, 'repair'],
    ['no import that has been edited since', { '/jobs/util.py': 'x = 2' }, 'hold'],
  ] as const)('reads %s', async ([, edits, verdict], { setup }) => {
    const { simulator } = setup;
    simulator.addCode(code);
    setup.play(simulator.addJob(chain(['extract', 'load'], DATED_BY_START)), { load: { ...FLAKY, failsInCell: 0 } });
    simulator.skip(DAY);
    simulator.editCode(edits);
    const { json } = await setup.run(backtest, { policy });
    expect(json.failures).toMatchObject([{ verdict }]);
    expect(json.failures[0].reasons.map(({ code }) => code)).not.toContain('job-changed');
  });

  test('suggests harmlessModules where the hold does', async ({ setup }) => {
    const { simulator } = setup;
    simulator.addCode({ '/jobs/load': notebook('import acme\nacme.log("a")') });
    setup.play(simulator.addJob(chain(['extract', 'load'], DATED_BY_START)), { load: FLAKY });
    simulator.skip(DAY);
    const { json } = await setup.run(backtest, { policy });
    expect(json.failures[0].reasons[0].message).toContain('harmlessModules: [acme]');
    expect(json.unlocks.map(({ declare }) => declare)).toEqual([{ harmlessModules: ['acme'] }]);
  });
});

describe('doctor', () => {
  async function fixesFor(setup, env, given = policy) {
    const { json } = await setup.run(doctor, { policy: given }, { env });
    return json.findings.filter(({ check, level }) => check === 'permissions' && level !== 'ok').map(({ fix }) => fix);
  }

  test('names each permission and scope that reading code lacks', async ({ setup }) => {
    const { simulator } = setup;
    const whl = '/Volumes/prod/ops/lib/etl-1-py3-none-any.whl';
    simulator.addCode({ [whl]: wheel({ 'etl.py': '' }) });
    simulator.code.saveQuery('q1', { query_text: 'SELECT 1' });
    simulator.addJob(
      graph({
        load: { libraries: [{ whl }] },
        refresh: { pipeline_task: { pipeline_id: 'p1' } },
        report: { sql_task: { query: { query_id: 'q1' } } },
      }),
    );
    expect(await fixesFor(setup, {})).toEqual([]);

    const scopes = ['jobs', 'sql', 'workspace', 'access-management', 'notifications'];
    const env = { DATABRICKS_TOKEN: simulator.auth.addToken({ name: 'lean', lacks: ['READ'], scopes }) };
    expect(await fixesFor(setup, env)).toEqual([
      expect.stringMatching(/^Give lean Can Read on the folder \/Workspace\/jobs\./),
      expect.stringMatching(/READ VOLUME on prod\.ops\.lib\..*"files"/),
      expect.stringMatching(/Can View on pipeline p1\..*"pipelines"/),
      expect.stringMatching(/Can View on query q1\./),
      expect.stringContaining('"unity-catalog"'),
    ]);
    expect(await fixesFor(setup, env, { ...policy, defaults: { readCode: false } })).toEqual([]);
  });

  test("tries a Git host's token at the latest run's commit", async ({ setup }) => {
    const { simulator } = setup;
    const { host, git_source } = await startGitHost(simulator, 'gitLab');
    simulator.code.pushCommit('main', { 'load.py': notebook('x = 1') });
    setup.play(simulator.addJob(graph({ load: { notebook_task: { notebook_path: 'load' } } }, { git_source })));
    const advice = [expect.stringContaining(`TUCKPOINT_GIT_TOKENS=${host}=TOKEN`)];
    expect(await fixesFor(setup, {})).toEqual(advice);
    expect(await fixesFor(setup, { TUCKPOINT_GIT_TOKENS: `${host}=revoked` })).toEqual(advice);
    expect(await fixesFor(setup, { TUCKPOINT_GIT_TOKENS: `${host}=${TOKEN}` })).toEqual([]);
  });
});
