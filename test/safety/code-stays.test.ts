import { expect, onTestFinished, test, vi } from 'vitest';
import { startWorld } from '../../cli/demo/world.ts';
import { chain, notebook } from '../../simulator/index.ts';
import { FLAKY } from '../support/fixtures/errors.ts';

async function start(code, job) {
  const world = await startWorld({ policy: { jobs: [{ match: { name: '*' } }] }, sweepMinutes: 0 });
  onTestFinished(() => world.close());
  world.simulator.addCode(code);
  // What is handed to the table has not yet been compressed.
  const writes = ['put', 'update'].map((method) => vi.spyOn(world.services.ledger.table, method));
  const runId = world.simulator.start(world.addJob(chain(['load', 'report'], job), { load: [FLAKY, {}] }));
  return { world, runId, writes, outcome: async () => (await world.settled(runId)).outcome };
}

test('only the deciding line leaves the code, and without its secrets', async () => {
  // All that must stay in the workspace has "Zq9" in it.
  const posts = `requests.post(url, data="Zq9ofRun", password="Zq9inLine", note="${'x'.repeat(315)}", token="Zq9isCutByTheLimit")`;
  const code = {
    '/jobs/load': notebook('%md Zq9', 'import requests, util # Zq9', `url = util.url("Zq9")\n${posts}\nx = "Zq9"`),
    '/jobs/util.py': '"""Zq9"""\ndef url(Zq9): return "https://Zq9.example.com/" + Zq9',
    '/jobs/report': notebook('print("Zq9")'),
  };
  const { world, runId, writes, outcome } = await start(code, {
    parameters: [{ name: 'api_key', default: 'Zq9ofRun' }],
  });
  expect((await outcome()).reasons[0].message).toContain('requests.post(url, data=');
  const { operations, logs, notices } = world;
  const shown = [await operations.show(world.ref(runId)), await operations.plan(world.ref(runId), {})];
  expect(JSON.stringify([writes.map(({ mock }) => mock.calls), logs, notices, shown])).not.toMatch(/zq9/i);
});
