import { describe, expect, vi } from 'vitest';
import { createOperations } from '../../shared/api/in-process.ts';
import { chain } from '../../simulator/index.ts';
import { argumentsOf, test } from '../support/cli.ts';
import { ORDERS } from '../support/fixtures/tables.ts';
import { startStack } from '../support/stack-stand-in.ts';

const DENIED = { error: "[INSUFFICIENT_PERMISSIONS] User does not have SELECT on Table 'prod.raw.orders'." };

/** Runs that were denied a table, and whose repair appends one row. Run number `wrote` had appended it already. */
function deniedRuns(simulator, { jobs, runs, wrote = -1 }) {
  const load = ({ repair, parameters: { n } }) => {
    const writes = [{ table: ORDERS, rows: [{ n: Number(n) }] }];
    return repair ? { writes } : { ...DENIED, ...(Number(n) === wrote && { writes }) };
  };
  // Only that run's job has its table's history read, which keeps the test quick.
  const job = (n) =>
    chain(['extract', 'load'], {
      name: n === wrote % jobs ? 'appends' : 'idempotent',
      parameters: [{ name: 'n', default: '' }],
    });
  const jobIds = simulator.ago(60_000, () => {
    simulator.addTable(ORDERS);
    return Array.from({ length: jobs }, (_, n) => simulator.addJob(job(n), { load }));
  });
  const start = (n) => simulator.start(jobIds[n % jobs], { job_parameters: { n: String(n) } });
  const ids = Array.from({ length: runs }, (_, n) => simulator.ago(50_000 - 1000 * n, () => start(n)));
  return { jobIds, ids, rows: () => simulator.records.rows(ORDERS).map(({ n }) => n) };
}

describe.concurrent('many holds', { timeout: 180_000 }, () => {
  test('forty are a few lines of status and one command, which leaves the one that wrote', async ({
    cli,
    onTestFinished,
  }) => {
    const stack = await startStack(cli.simulator);
    onTestFinished(() => stack.close());
    const { ids, rows } = deniedRuns(cli.simulator, { jobs: 20, runs: 40, wrote: 39 });
    const operations = createOperations(stack.services, { by: 'webhook' });
    for (const runId of ids) await operations.repair({ workspace: 'prod', runId });
    await vi.waitUntil(async () => (await operations.status('prod')).holds.length === 40, {
      timeout: 120_000,
      interval: 200,
    });
    const run = (...args) => cli.run(args, stack.env);

    const { stdout } = await run('status', '--stack', 'Prod');
    expect(stdout.split('\n').length).toBeLessThan(15);
    expect(stdout).toMatch(RegExp(`40 runs held for permission.*further: +partial-write \\(${ids[39]}\\)`, 's'));
    const command = argumentsOf(/approve: +(.*)/.exec(stdout)[1]);
    expect(command).toEqual(['approve', '--cause', 'permission', '--stack', 'Prod']);

    stack.faults.answerHolds = [504];
    const lost = await run(...command, '--yes', '--json');
    expect([lost.status, lost.json().unconfirmed]).toEqual([1, ids.slice(0, 39)]);

    const answered = await run(...argumentsOf(lost.json().commands.resume), '--yes');
    for (const id of ids) expect(answered.stderr).toContain(id);
    expect(answered.stdout).toContain(
      `39 runs approved. Outcomes: 39 succeeded.\nStill held, for a further reason: ${ids[39]}.`,
    );
    expect(answered.status).toBe(3);
    expect(rows().toSorted((a, b) => a - b)).toEqual([...ids.keys()]);
    for (let n = 0; n < 19; n += 1) expect(rows().indexOf(n)).toBeLessThan(rows().indexOf(n + 20));
  });

  test('with no stack, nothing is approved unasked, and a command that did not wait is carried on', async ({ cli }) => {
    const { jobIds, ids, rows } = deniedRuns(cli.simulator, { jobs: 1, runs: 2 });
    for (const id of ids) await cli.run(['repair', id, ...cli.policy]);
    const [dry, unasked, misplaced] = await Promise.all([
      cli.run(['approve', ...ids.toReversed(), '--dry-run', '--json']),
      cli.run(['approve', '--job', jobIds[0]]),
      cli.run(['approve', ...ids, '--rollback', '--param', 'n=1', '--yes']),
    ]);
    expect(dry.json()).toMatchObject({
      outcome: 'checked',
      toAnswer: ids.map((runId) => ({ runId, tasks: ['load'] })),
    });
    expect(unasked).toMatchObject({ status: 2, stderr: expect.stringMatching(/2 runs to approve.*add --yes/s) });
    expect(misplaced).toMatchObject({ status: 2, stderr: expect.stringContaining('--rollback and --param can be') });
    expect(rows()).toEqual([]);

    const queued = await cli.run([
      'approve',
      '--job',
      jobIds[0],
      '--cause',
      'permission',
      '--yes',
      '--no-wait',
      '--json',
    ]);
    const resumed = await cli.run(argumentsOf(queued.json().commands.resume));
    expect([queued.status, resumed.status, rows()]).toEqual([0, 0, [0, 1]]);
  });
});
