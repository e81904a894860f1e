import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { test } from '../support/cli.ts';
import { APPENDS_THEN_FAILS } from '../support/fixtures/jobs.ts';
import { startStack } from '../support/stack-stand-in.ts';

describe.concurrent('tuckpoint report', () => {
  test("reads this machine's ledger, and writes the page beside its JSON", async ({ cli }) => {
    await cli.run(['repair', cli.endedRun('appends', APPENDS_THEN_FAILS.load), ...cli.policy]);
    const result = await cli.run(['report', '--json', '--html', 'report.html']);
    expect(result.json()).toMatchObject({ failures: 1, pages: 1, duplicatesPrevented: { failures: 1, rows: 3 } });
    expect(readFileSync(join(cli.home, 'report.html'), 'utf8')).toMatch(/What to change first[^]*prod.sales.orders/);
  });

  test("says that a stack's ledger is empty, to a caller who may only read", async ({ cli, onTestFinished }) => {
    const stack = await startStack(cli.simulator, ['read']);
    onTestFinished(() => stack.close());
    const result = await cli.run(['report', '--stack', 'Prod', '--html', 'report.html'], stack.env);
    expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining('No failure is on record') });
    expect(readFileSync(join(cli.home, 'report.html'), 'utf8')).not.toMatch(/NaN|Infinity|undefined/);
  });
});
