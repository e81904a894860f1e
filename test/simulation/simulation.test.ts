import { expect, test } from 'vitest';
import { simulate } from './cli/spawn.ts';
import { Coverage } from './coverage.ts';
import { play } from './play.ts';
import { CALL_FAULTS, SERVICES } from './scenario/faults.ts';

async function traceOf(seed: number): Promise<string> {
  const lines: string[] = [];
  await play(seed, (line) => lines.push(line));
  return lines.join('\n');
}

/** Cheap seeds that between them reach all that is asked for below. */
const QUICK = [
  4, 5, 8, 13, 18, 19, 21, 24, 25, 26, 27, 31, 32, 36, 38, 41, 46, 48, 49, 52, 54, 56, 57, 60, 63, 69, 80, 81, 88,
];

test('a quick batch keeps every invariant, and reaches the faults and the main outcomes', async () => {
  const coverage = new Coverage();
  for (const seed of QUICK) {
    const { violations, counts } = await play(seed);
    expect(violations, `npm run simulate -- --from ${seed} --seeds 1 --trace`).toEqual([]);
    coverage.add(counts);
  }
  const reached = (group: string) => Object.keys(coverage.counts[group] ?? {});
  const faults = CALL_FAULTS.filter((kind) => kind !== 'stale');
  for (const service of SERVICES) expect(reached(`fault ${service}`)).toEqual(expect.arrayContaining(faults));
  expect(reached('outcome')).toEqual(expect.arrayContaining(['succeeded', 'held', 'exhausted', 'left', 'unknown']));
  expect(reached('path')).toEqual(expect.arrayContaining(['repair accepted', 'run-now accepted', 'clean restore']));
  const controls = ['brake engaged', 'pause confirmed', 'cancel confirmed', 'job created', 'run launched'];
  expect(reached('path')).toEqual(expect.arrayContaining(controls));
  const remedies = ['job borrowed', 'job put back', 'repaired once its input had come'];
  expect(reached('path')).toEqual(expect.arrayContaining(remedies));
  expect(reached('event')).toEqual(expect.arrayContaining(['owner deploys', 'execution stopped in a remedy']));
  expect(reached('reason')).toEqual(expect.arrayContaining(['input-missing', 'superseded']));
  expect(coverage.counts.path!['outside effect']).toBeGreaterThan(20);
  expect(reached('event')).toEqual(expect.arrayContaining(['notebook gets a first cell', 'notebook is redeployed']));
  expect(coverage.counts.path!['repaired once faults had stopped']).toBeGreaterThan(5);
  expect(reached('table').sort()).toEqual(['right', 'wrong and reported']);
  expect(reached('reason')).toEqual(expect.arrayContaining(['daily-cap', 'job-changed', 'continuous', 'settling']));
  expect(reached('switch on').sort()).toEqual(reached('switch off').sort());
}, 120_000);

test('a seed replays to the same trace, in this process and in a fresh one', async () => {
  const trace = await traceOf(7);
  expect(trace).toContain('StartExecution');
  expect(await traceOf(8)).not.toBe(trace);
  expect(await traceOf(7)).toBe(trace);
  expect(simulate('--from 7 --seeds 1 --trace').stdout.split('\n\n')[0]).toBe(trace);
});
