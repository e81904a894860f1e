import { SECOND } from '../../../shared/util/clock.ts';
import { figure, type Figure } from '../figure.ts';
import { COMMANDS } from './commands.ts';
import { CONSOLE } from './console.ts';
import { HANDLERS, planLatencyMs } from './handlers.ts';
import type { Trial } from './inputs.ts';
import { RECORDS } from './records.ts';
import { SET_UP } from './set-up.ts';
import { SLACK } from './slack.ts';

export const INTERFACES = import.meta.url;

export const TRIALS: Trial[] = [
  ...HANDLERS,
  { name: 'API `plan`, in simulated time', unit: 'declared tables', sizes: [1, 50], time: planLatencyMs },
  ...SLACK,
  ...COMMANDS,
  ...RECORDS,
  ...CONSOLE,
  ...SET_UP,
];

const MAX_ROUNDS = 3;
const TIME_FOR_ROUNDS_MS = SECOND / 2;

/** Other work on the machine only ever adds time. What is slow to prepare or to run has fewer rounds. */
async function bestMs(trial: Trial, size: number): Promise<number> {
  const until = performance.now() + TIME_FOR_ROUNDS_MS;
  const rounds = [await trial.time(size)];
  while (rounds.length < MAX_ROUNDS && performance.now() < until) rounds.push(await trial.time(size));
  return Math.min(...rounds);
}

export async function measure(trial: Trial): Promise<Figure[]> {
  const { name, unit, sizes, isLinear, withinMs } = trial;
  const [small, large] = sizes;
  const named = (size: number) =>
    `${name}: ${large.toLocaleString('en-US')} and ${size.toLocaleString('en-US')} ${unit}`;
  const [smallMs, largeMs] = [await bestMs(trial, small), await bestMs(trial, large)];
  const figures = [figure(named(small), largeMs, { baseline: smallMs, atMost: withinMs })];
  if (!isLinear) return figures;
  const tenthMs = await bestMs(trial, large / 10);
  return [...figures, figure(named(large / 10), largeMs, { baseline: tenthMs, atMost: 10 * tenthMs })];
}

export async function interfaceFigures(): Promise<Figure[]> {
  const figures: Figure[][] = [];
  for (const trial of TRIALS) if (!trial.waits) figures.push(await measure(trial));
  return [...figures, ...(await Promise.all(TRIALS.filter(({ waits }) => waits).map(measure)))].flat();
}
