import { backtestFigures } from './backtest.ts';
import { pooledDeclared, quickDeclared } from './day/declared.ts';
import { declaredFigures, type DeclaredResults } from './day/declared-figures.ts';
import { pooledUndeclared, quickUndeclared } from './day/undeclared.ts';
import { billFigures, undeclaredFigures, type UndeclaredResults } from './day/undeclared-figures.ts';
import { upTo } from './fleet/graphs.ts';
import { interfaceFigures, INTERFACES } from './interfaces/interfaces.ts';
import { READING, readingFigures } from './interfaces/reading.ts';
import type { Section } from './report/table.ts';
import { scaleFigures } from './scale.ts';
import { startUpFigures } from './start-up.ts';
import { playStorm, STORM } from './storm.ts';
import { workerTask, inWorker } from './workers.ts';

/** 3,000 failures. */
const tenDaysFrom = (seed: number) => upTo(10).map((day) => seed + day);

const declaredSections = (results: DeclaredResults): Section[] => [
  { id: 'declared', columns: ['tuckpoint', 'Polling'], figures: declaredFigures(results) },
];

const undeclaredSections = (results: UndeclaredResults): Section[] => [
  { id: 'undeclared', columns: ['Day one / settled', 'Polling'], figures: undeclaredFigures(results) },
  { id: 'bill', columns: ['Settled ($ a month)', 'Idle'], figures: billFigures(results) },
];

/** One day of a fleet. */
export const QUICK = {
  declared: async (seed: number) => declaredSections(await quickDeclared(seed)),
  undeclared: async (seed: number) => undeclaredSections(await quickUndeclared(seed)),
};

/** These read no real clock, so they can share the machine. */
export const UNTIMED = ['undeclared', 'declared', 'storm'];

/**
 * Those that start commands come first. Once this process has grown, each start takes tens of milliseconds longer,
 * `node -e 0` included, which would flatter every ratio.
 */
export const PARTS: Record<string, (seed: number) => Promise<Section[]>> = {
  'start-up': async () => [{ id: 'start-up', columns: ['Time (ms)'], figures: await startUpFigures() }],
  interfaces: async () => [
    {
      id: 'interfaces',
      columns: ['Large (ms)', 'Small (ms)'],
      figures: await inWorker(workerTask(INTERFACES, interfaceFigures)),
    },
  ],
  reading: async () => [
    {
      id: 'reading',
      columns: ['CPU (ms)', 'Against (ms)'],
      figures: await inWorker(workerTask(READING, readingFigures)),
    },
  ],
  backtest: async (seed) => [{ id: 'backtest', columns: ['Second', 'First'], figures: await backtestFigures(seed) }],
  undeclared: async (seed) => undeclaredSections(await pooledUndeclared(tenDaysFrom(seed))),
  declared: async (seed) => declaredSections(await pooledDeclared(tenDaysFrom(seed))),
  storm: async (seed) => [{ id: 'storm', figures: await inWorker(workerTask(STORM, playStorm, seed)) }],
  scale: async (seed) => [{ id: 'scale', columns: ['Measured', 'At a tenth'], figures: await scaleFigures(seed) }],
};
