import { expect, vi } from 'vitest';
import { connect } from '../../cli/commands/connect.ts';
import { doctor } from '../../cli/commands/doctor.ts';
import { openStack } from '../../cli/session/stack.ts';
import { troubles } from '../../shared/api/wording.ts';
import { queueOf } from '../../shared/model/run-record.ts';
import { joinParts, partOf } from '../../shared/policy/transfer.ts';
import { chain } from '../../simulator/index.ts';
import { test } from '../support/setup.ts';
import { deploy } from '../support/stack-outputs.ts';
import { startStack } from '../support/stack-stand-in.ts';

async function open({ simulator }, onTestFinished) {
  const stack = await startStack(simulator);
  onTestFinished(() => (vi.unstubAllEnvs(), stack.close()));
  for (const [name, value] of Object.entries(stack.env)) vi.stubEnv(name, value);
  return { services: stack.services, session: await openStack('Prod', {}, {}, {}) };
}

test("connect and doctor use the stack's policy", async ({ setup, onTestFinished }) => {
  await deploy(setup.simulator, onTestFinished);
  const [managed] = ['appends', 'other'].map((name) => setup.simulator.addJob(chain(['load', 'report'], { name })));
  expect((await setup.run(connect, { stack: 'Prod' })).json.jobs).toMatchObject([{ id: managed, action: 'add' }]);
  expect((await setup.run(doctor, { stack: 'Prod' })).text).toContain('Opted in, of 2 jobs: 1 in auto mode');
});

test('a policy of 8 MiB comes whole, in answers that Lambda can return', async ({ setup, onTestFinished }) => {
  const { services, session } = await open(setup, onTestFinished);
  const { policy } = services;
  policy.jobs = Array.from({ length: 1100 }, (_, n) => ({ match: { name: `${n}${'é"'.repeat(2000)}` } }));
  expect(Buffer.byteLength(JSON.stringify(policy))).toBeGreaterThan(8 * 2 ** 20);
  expect(JSON.stringify(JSON.stringify(partOf(policy, 0))).length).toBeLessThan(6e6);
  expect(await session.readPolicy()).toEqual(policy);
  await expect(joinParts(async (part) => partOf(part ? {} : policy, part))).rejects.toThrow('deployed again');
});

test("among 2,000 holds, status finds one job's, and says how many it leaves out", async ({
  setup,
  onTestFinished,
}) => {
  const { services, session } = await open(setup, onTestFinished);
  const outcome = { kind: 'held', reasons: [], at: Date.now(), failure: 'original', id: 'hold' };
  const records = new Map(
    Array.from({ length: 2000 }, (_, n) => {
      const job = { id: n === 1999 ? '8' : '7', name: 'job', tags: {} };
      return [
        `${n + 1}`,
        { workspace: 'prod', runId: `${n + 1}`, lease: '', queue: queueOf('held', 'prod'), job, outcome },
      ];
    }),
  );
  // Writing and reading so many through the emulator would take most of ten seconds.
  vi.spyOn(services.ledger, 'queue').mockImplementation(async (queue) => (queue === 'held' ? records : new Map()));
  vi.spyOn(services.ledger, 'record').mockImplementation(async ({ runId }) => records.get(runId));
  const status = (jobId) => session.operations.status('prod', jobId);

  expect(await status('8')).toMatchObject({ holds: [{ runId: '2000' }], holdCount: 1 });
  expect(troubles(await status())).toEqual([expect.stringContaining('Not listed: 1,000 more holds')]);
  expect(troubles(await status('7'))).toEqual([expect.stringContaining('Not listed: 999 more holds')]);
});
