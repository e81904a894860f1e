import { expect, test } from 'vitest';
import { classify } from '../../shared/decide/causes/classify.ts';
import { playNativeRetries, playPolling } from './contenders/baselines.ts';
import { figure } from './figure.ts';
import { declaredFleet, drawDeclared } from './fleet/declared/fleet.ts';
import { failing, lengthOf } from './fleet/fleet.ts';
import { MESSAGES } from './fleet/messages.ts';
import { drawUndeclared } from './fleet/undeclared/fleet.ts';
import { median } from './statistics.ts';

const { jobs, runs } = drawDeclared(5);
const undeclared = drawUndeclared(5);
const shareOf = <T>(items: T[], counts: (item: T) => unknown) => items.filter(counts).length / items.length;

test('the declared fleet is as stated', () => {
  const faults = runs.flatMap(({ fault }) => fault ?? []);
  const byCause = Object.entries(Object.groupBy(faults, ({ cause }) => cause));
  expect(jobs).toHaveLength(500);
  expect(runs).toHaveLength(10_000);
  expect(median(jobs.map(({ tasks }) => tasks.length))).toBe(8);
  expect(Object.fromEntries(byCause.map(([cause, { length }]) => [cause, length]))).toEqual({
    compute: 60,
    passing: 90,
    bug: 120,
    cancelled: 30,
  });
  expect(shareOf(jobs, ({ tasks }) => tasks.at(-1)?.runIf)).toBe(0.1);
  expect(shareOf(faults, ({ task }) => task.effects === 'undeclared')).toBeCloseTo(0.15, 1);
  expect(median(runs.flatMap(({ taskMs }) => Object.values(taskMs))) / 60_000).toBeCloseTo(6, 0);
});

test('the undeclared fleet is as stated, and no two runs of a job overlap', () => {
  const faults = undeclared.runs.flatMap(({ fault }) => fault ?? []);
  const tasks = undeclared.jobs.flatMap((job) => job.tasks);
  const sizes = undeclared.jobs.map((job) => job.tasks.length);
  expect([undeclared.jobs.length, undeclared.runs.length]).toEqual([500, 10_000]);
  expect(shareOf(sizes, (size) => size === 1)).toBe(0.55);
  expect(median(sizes.filter((size) => size > 1))).toBe(6);
  expect(shareOf(undeclared.jobs, ({ fromGit }) => fromGit)).toBeCloseTo(0.28, 2);
  expect(shareOf(undeclared.jobs, ({ dated }) => dated)).toBeCloseTo(0.05, 2);
  expect(shareOf(tasks, ({ kind }) => kind === 'repeatable')).toBeCloseTo(0.62, 1);
  expect(shareOf(tasks, ({ callsLibrary }) => callsLibrary)).toBeCloseTo(0.25, 1);
  expect(new Set(tasks.map(({ cells }) => cells.length))).toEqual(new Set([4, 5, 6, 7, 8, 9, 10, 11, 12]));
  const counts = [...Map.groupBy(faults, ({ cause }) => cause)].map(([cause, { length }]) => [cause, length]);
  expect(Object.fromEntries(counts)).toEqual({
    compute: 30,
    spot: 15,
    passing: 90,
    memory: 30,
    input: 30,
    bug: 75,
    cancelled: 30,
  });
  const overlapping = undeclared.runs.filter((run, index) => {
    const next = undeclared.runs[index + 1];
    return next?.job === run.job && next.startsMs <= run.startsMs + lengthOf(run);
  });
  expect(overlapping).toEqual([]);
});

test.each(Object.entries(MESSAGES))('rules know just the %s messages that are said to be known', (cause, messages) => {
  const kindOf = (error: string) => classify({ error, ranCode: cause !== 'compute' && cause !== 'spot' }).kind;
  const recurs = ['bug', 'memory', 'input'].includes(cause);
  expect(new Set(messages.known.map(kindOf))).toEqual(new Set([recurs ? 'permanent' : 'transient']));
  expect(new Set(messages.unknown.map(kindOf))).toEqual(new Set(['unrecognised']));
});

test.each([
  ['appends', { recovered: false, duplicatedLoads: 1, repeatedEffects: 0 }],
  ['outside', { recovered: false, duplicatedLoads: 0, repeatedEffects: 1 }],
  ['repeatable', { recovered: true, duplicatedLoads: 0, repeatedEffects: 0 }],
])('a new run is scored with the run that it replaces, after a task that %s has done its work', (kind, fate) => {
  const run = failing(undeclared.runs).find(({ job, fault }) => {
    const { cause, task, cell } = fault!;
    const hasWorked = task.cells.slice(0, cell).some(({ does }) => does && does !== 'call a library');
    return job.tasks.length === 1 && cause === 'passing' && task.kind === kind && hasWorked;
  })!;
  expect(playPolling(5, { ...undeclared, runs: [run] }).fates).toMatchObject([{ ...fate, repairs: 1 }]);
});

const oneRun = (cause: string, commits: boolean) =>
  declaredFleet(
    jobs,
    failing(runs)
      .filter(({ job, fault }) => !job.hasHandler && fault?.cause === cause && fault.commits === commits)
      .slice(0, 1),
  );

test.each([
  ['passing', false, { recovered: true, duplicatedLoads: 0, wastedMinutes: 0 }],
  ['passing', true, { recovered: false, duplicatedLoads: 1 }],
  ['bug', true, { recovered: false, duplicatedLoads: 2 }],
])('both baselines are scored on a %s failure that has committed: %s', (cause, commits, fate) => {
  for (const play of [playPolling, playNativeRetries])
    expect(play(5, oneRun(cause, commits)).fates).toMatchObject([fate]);
});

test('polling repairs within a period, restarts a cancelled run, and wastes two reruns on a bug', () => {
  const fleet = oneRun('bug', false);
  const [bug] = fleet.runs;
  const [fate] = playPolling(5, fleet).fates;
  expect(fate?.secondsToRequest).toBeLessThan(31);
  expect(fate?.wastedMinutes).toBeCloseTo(bug!.taskMs[bug!.fault!.task.key]! / 60_000);
  expect(playPolling(5, oneRun('cancelled', false)).fates).toMatchObject([{ repairs: 1, recovered: false }]);
});

test('a figure is compared before it is rounded, and one that could not be measured is missed', () => {
  expect(figure('rate', 97.9999, { atLeast: 98 })).toMatchObject({ value: 98, met: false });
  expect(figure('time', median([]), { atMost: 3 }).met).toBe(false);
});
