import { expect, test } from 'vitest';
import { findWorkspace } from '../../cli/workspace/find.ts';
import { planRun } from '../../shared/api/plan-run.ts';
import { connect } from '../../shared/databricks/client.ts';
import { Warehouse } from '../../shared/databricks/warehouse.ts';
import { codeWatchOf } from '../../shared/decide/changes/code-watch.ts';
import { gather } from '../../shared/evidence/gather.ts';
import { readNamedRun } from '../../shared/evidence/load.ts';
import { lookForNewCode } from '../../shared/evidence/new-code.ts';
import { policySchema } from '../../shared/policy/schema.ts';
import { chain, notebook } from '../../simulator/index.ts';
import { BUG } from '../support/backlog.ts';
import { PROVIDER_NAMES, startGitHost, TOKEN } from '../support/git-host.ts';
import { startPlanner } from '../support/planner.ts';

const FILES = { 'load.py': notebook('import util', 'util.go()'), 'util.py': 'def go():\n    print("a")' };

test.for(PROVIDER_NAMES)('%s shows a fix on a branch, and another commit is none', async (provider) => {
  const { workspace, clock, play } = startPlanner();
  await workspace.listen();
  const git = await startGitHost(workspace, provider);
  const git_source = { ...git.git_source, git_branch: 'release/1' };
  const push = (files) => workspace.code.pushCommit('release/1', files);
  push(FILES);
  const tasks = [{ task_key: 'load', notebook_task: { notebook_path: 'load', source: 'GIT' } }];
  const { runId } = play({ load: BUG }, { ...chain(['load']), tasks, git_source });
  const env = {
    DATABRICKS_HOST: workspace.url,
    DATABRICKS_TOKEN: workspace.token,
    TUCKPOINT_GIT_TOKENS: `${git.host}=${TOKEN}`,
  };
  const databricks = connect({ ...(await findWorkspace({ env })), clock });
  const policy = policySchema.parse({ defaults: { onJobChange: 'repair', settleSeconds: 0 } });
  const services = { clock, policy, workspaces: [{ name: 'test', databricks }] };
  const ref = { workspace: 'test', runId };
  const facts = await gather(
    { ...databricks, warehouse: new Warehouse(databricks.sql, clock) },
    (await readNamedRun(services, ref)).loaded,
  );
  const watch = codeWatchOf(facts);
  const seen = async () => [
    (await lookForNewCode(databricks, facts.job, [watch]).newsOf(watch)).code.length,
    (await planRun(services, ref)).verdict,
  ];

  push({ 'README.md': 'Other work.' });
  expect(await seen()).toEqual([0, 'hold']);
  push({ 'util.py': 'def go():\n    print("b")' });
  expect(await seen()).toEqual([1, 'repair']);
});
