import { expect, test } from 'vitest';
import { attemptCountOf, attemptsOf } from '../../cli/console/page/attempts.ts';
import { drawWithin } from '../../cli/console/page/graph-layout.ts';
import { TaskGraph } from '../../cli/console/page/task-graph.ts';
import { timeAxis } from '../../cli/console/page/time-axis.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { SHAPES } from './shapes.ts';

const graphOf = (shape) => new TaskGraph(Object.entries(shape).map(([key, dependsOn]) => ({ key, dependsOn })));

test.for(Object.keys(SHAPES))('a %s of 1,000 tasks is put in order, and is not drawn whole', (name) => {
  const graph = graphOf(SHAPES[name]);
  const places = new Map(graph.inOrder.map(({ key }, index) => [key, index]));
  expect(places.size).toBe(1000);
  expect(graph.inOrder.filter(({ dependsOn }, index) => dependsOn.some((key) => places.get(key) > index))).toEqual([]);
  expect(drawWithin(graph, Infinity)).toBeUndefined();
});

test('a graph turns downwards where it is too wide, and is not drawn where that is too', () => {
  const graph = graphOf({ a: [], b: ['a'], c: ['b'], d: ['c'], e: ['c'] });
  const distinct = (width, axis) => new Set(drawWithin(graph, width).nodes.map((node) => node[axis])).size;
  expect([distinct(1000, 'x'), distinct(360, 'y')]).toEqual([4, 4]);
  expect(drawWithin(graph, 200)).toBeUndefined();
});

test('any key can name a task, and a dependency may be missing from the run, or go in a circle', () => {
  const graph = graphOf({ constructor: ['gone'], toString: ['constructor'], a: ['b'], b: ['a'] });
  const { nodes, edges } = drawWithin(graph, 1000);
  expect([nodes.length, edges.length]).toEqual([4, 3]);
});

test("an earlier release's places for a blocked task are no attempts, and retries are named", () => {
  const states = [
    [0, 'UPSTREAM_FAILED'],
    [1, 'UPSTREAM_FAILED'],
    [2, 'FAILED'],
    [2, 'SUCCESS'],
  ];
  const task = { attemptCount: 4, attempts: states.map(([round, state]) => ({ round, state })) };
  expect(attemptCountOf(task)).toBe(2);
  expect(attemptsOf(task).map(({ name }) => name)).toEqual(['repair 2', 'repair 2, retry 1']);
});

test('the time axis cuts out a long wait and keeps the order of events', () => {
  const { stretches, place } = timeAxis([
    [9 * HOUR, 9 * HOUR + MINUTE],
    [0, MINUTE],
  ]);
  expect(stretches).toHaveLength(2);
  expect([0, MINUTE, 9 * HOUR, 9 * HOUR + MINUTE].map((at) => Math.round(place(at)))).toEqual([0, 49, 51, 100]);
  expect(timeAxis([[5, 5]]).place(5)).toBe(50);
});
