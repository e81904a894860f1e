// Whatever tells a person what to do next gives a command that works when it is pasted.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { answersTo } from '../../shared/notify/next-steps.ts';
import { withFlags } from '../../shared/text/shell.ts';
import { argumentsOf, test } from '../support/cli.ts';
import { APPENDS_THEN_FAILS } from '../support/fixtures/jobs.ts';
import { POLICY } from '../support/fixtures/policies.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { startStack } from '../support/stack-stand-in.ts';

describe.concurrent('the next step', () => {
  test('on a stack that may not modify tables is `rollback`, and then `--undo`', async ({ cli, onTestFinished }) => {
    const stack = await startStack(cli.simulator);
    Object.assign(stack.services.workspaces[0], { allowsRollback: false, tableEditor: undefined });
    onTestFinished(() => stack.close());
    const env = { ...stack.env, DATABRICKS_HOST: cli.simulator.url, DATABRICKS_TOKEN: cli.simulator.token };
    const runId = cli.endedRun('appends', [APPENDS_THEN_FAILS.load[0], {}]);
    const run = (...args) => cli.run([...args, '--stack', 'Prod'], env);
    const expectToOffer = (command, results) => {
      for (const { stdout, stderr } of results) {
        const said = stdout + stderr;
        expect(new Set(said.match(/tuckpoint rollback [^`\n]*/g))).toEqual(new Set([command]));
        expect(said).not.toContain('--rollback');
      }
    };

    const rollback = `tuckpoint rollback ${runId} --stack Prod`;
    const held = await run('repair', runId);
    const others = await Promise.all([run('status'), run('show', runId), run('approve', runId, '--rollback')]);
    expectToOffer(rollback, [held, ...others]);

    const undo = `tuckpoint rollback ${runId} --undo --stack Prod`;
    const emptied = await cli.run([...argumentsOf(rollback), '--yes'], env);
    expect(cli.simulator.records.rows(ORDERS)).toHaveLength(0);
    expectToOffer(undo, [emptied, ...(await Promise.all([run('status'), run('show', runId)]))]);

    expect((await cli.run([...argumentsOf(undo), '--yes'], env)).status).toBe(0);
    expect(cli.simulator.records.rows(ORDERS)).toHaveLength(3);
    expect((await run('status')).stdout).toContain('report ran on rows that a rollback changes');
  });

  test('leads from a forgotten policy, and from one without `rollback`, to the right rows', async ({ cli }) => {
    const runId = cli.endedRun('appends', APPENDS_THEN_FAILS.load);
    const save = (text) => writeFileSync(join(cli.home, 'tuckpoint.yaml'), text);
    const policy = ['--policy', 'tuckpoint.yaml'];
    save(JSON.stringify(POLICY).replace(',"rollback":true', ''));
    expect((await cli.run(['plan', runId])).stdout).toMatch(/was not read.*\n.*plan \d+ --policy tuckpoint.yaml/);

    await cli.run(['repair', runId, ...policy]);
    save(JSON.stringify(POLICY));
    const [status, refused] = await Promise.all([
      cli.run(['status']),
      cli.run(['approve', runId, '--rollback', ...policy]),
    ]);
    expect(status.stdout).toContain('an approval writes those rows again');
    expect(status.stdout).not.toContain('tuckpoint approve');

    const afresh = await cli.run([...argumentsOf(/`(tuckpoint repair .*)`/.exec(refused.stderr)[1]), '--json']);
    expect((await cli.run(argumentsOf(afresh.json().commands.rollback))).status).toBe(0);
    expect(cli.simulator.records.rows(ORDERS)).toHaveLength(3);
  });

  test('after launching a job copied from the UI says that its schedule came too', async ({ cli }) => {
    const tasks = [{ task_key: 'load', notebook_task: { notebook_path: '/Workspace/load' } }];
    const launch = async (pause_status) => {
      const schedule = { quartz_cron_expression: '0 0 2 * * ?', timezone_id: 'UTC', pause_status };
      writeFileSync(join(cli.home, `${pause_status}.json`), JSON.stringify({ name: pause_status, schedule, tasks }));
      const { status, stderr } = await cli.run(['run', `${pause_status}.json`]);
      return { status, warns: stderr.includes('will also start this job by itself') };
    };
    expect(await Promise.all(['UNPAUSED', 'PAUSED'].map(launch))).toEqual([
      { status: 0, warns: true },
      { status: 0, warns: false },
    ]);
  });

  test('warns of a write that may be the task’s', () => {
    const [approve] = answersTo({ id: 'a', codes: ['possible-write'], offersRollback: false, canRollBack: false });
    expect(approve.purpose).toBe('To repair anyway, which may write rows twice');
  });

  test('has its flags quoted, and only where it is a whole command', () => {
    expect(withFlags(withFlags('`tuckpoint show 7`', ['--local']), ['--local'])).toBe('`tuckpoint show 7 --local`');
    expect(withFlags('`tuckpoint export`, `tuckpoint status --job JOB`', ['--local'])).toBe(
      '`tuckpoint export --local`, `tuckpoint status --job JOB --local`',
    );
    expect(withFlags('`tuckpoint repair 7 --cancelled`, `tuckpoint init`', ['-p', '$& b'])).toBe(
      "`tuckpoint repair 7 --cancelled -p '$& b'`, `tuckpoint init`",
    );
  });
});
