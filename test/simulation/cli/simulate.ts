import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Coverage } from '../coverage.ts';
import type { Played } from '../play.ts';
import { REMOVALS } from './removals.ts';
import type { Assignment } from './worker.ts';

const atLeast = (least: number) => (text: string) => {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
};

const { from, seeds, workers, keepGoing, without, trace } = new Command('npm run simulate --')
  .description('Plays seeded fault scenarios against the real handlers, and checks the invariants.')
  .option('--from <seed>', 'the first seed', atLeast(0), 1)
  .option('--seeds <count>', 'how many to play', atLeast(1), 200)
  .option('--workers <count>', 'how many to play at once', atLeast(1), availableParallelism())
  .option('--trace', 'print all that happens')
  .option('--keep-going', 'go on after a violation')
  .addOption(new Option('--without <safeguard>', 'remove it from the product first').choices(Object.keys(REMOVALS)))
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<Assignment & { from: number; seeds: number; workers: number; keepGoing?: boolean }>();

const coverage = new Coverage();
const startedAt = performance.now();
let next = from;
let played = 0;
let failed = 0;

function fail(seed: number, messages: string[]): void {
  failed += 1;
  const replay = `npm run simulate -- --from ${seed} --seeds 1 --trace${without ? ` --without ${without}` : ''}`;
  console.log([`Seed ${seed} failed. To replay it: ${replay}`, ...new Set(messages)].join('\n  '));
}

async function work(): Promise<void> {
  const workerData: Assignment = { without, trace };
  // Nearly all that a seed allocates dies young, so room for it saves most of the collector's time.
  const resourceLimits = { maxYoungGenerationSizeMb: 192 };
  const worker = new Worker(new URL('worker.ts', import.meta.url), { workerData, resourceLimits });
  while (next < from + seeds && (keepGoing || failed === 0)) {
    const seed = next++;
    worker.postMessage(seed);
    const [result] = await once(worker, 'message').catch((error: unknown) => {
      console.error(`The simulation itself broke, at seed ${seed}:`, error);
      process.exit(2);
    });
    const { violations, counts, lines }: Played & { lines: string[] } = result;
    if (trace) console.log(lines.join('\n'));
    coverage.add(counts);
    if (violations.length > 0)
      fail(
        seed,
        violations.map(({ invariant, message }) => `${invariant}: ${message}`),
      );
    if (++played % 1000 === 0) console.error(`${played} of ${seeds} seeds played`);
  }
  await worker.terminate();
}

await Promise.all(Array.from({ length: Math.min(workers, seeds) }, work));
const seconds = Math.round((performance.now() - startedAt) / 1000);
console.log(`\n${String(coverage)}\n\nSeeds ${from} to ${next - 1}: ${failed} with a violation, in ${seconds} s.`);
process.exitCode = failed > 0 ? 1 : 0;
