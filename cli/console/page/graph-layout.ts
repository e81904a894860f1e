import { Graph, layout } from '@dagrejs/dagre';
import type { Task, TaskGraph } from './task-graph.ts';

// More than this cannot be read on a screen, and laying out 1,000 tasks would freeze the page for seconds.
const MAX_TASKS = 24;
const MAX_EDGES = 80;

// A name is set in a fixed-width font and wraps, so that its box can be sized without measuring it.
const CHARACTER = { width: 7.6, height: 16 };
const LINE_LENGTH = { least: 13, most: 28 };
const PADDING = { width: 38, height: 28 };

type Point = Record<'x' | 'y', number>;
type Size = Record<'width' | 'height', number>;

export interface Drawing extends Size {
  box: Size;
  /** In reading order. */
  nodes: (Point & { task: Task })[];
  edges: { from: Task; to: Task; path: string }[];
}

/** The whole graph, from left to right or else from the top down. Nothing, if it would not fit without being cut. */
export function drawWithin(graph: TaskGraph, width: number): Drawing | undefined {
  const tasks = graph.inOrder;
  if (tasks.length > MAX_TASKS || tasks.flatMap(({ dependsOn }) => dependsOn).length > MAX_EDGES) return undefined;
  return (['x', 'y'] as const)
    .values()
    .map((axis) => draw(graph, axis))
    .find((drawing) => drawing.width <= width);
}

function boxFor(tasks: Task[]): Size {
  const longest = Math.max(LINE_LENGTH.least, ...tasks.map(({ key }) => key.length));
  const lines = Math.ceil(longest / LINE_LENGTH.most);
  return {
    width: Math.ceil(Math.ceil(longest / lines) * CHARACTER.width) + PADDING.width,
    height: lines * CHARACTER.height + PADDING.height,
  };
}

/** Dependencies run along `axis`. */
function draw(tasks: TaskGraph, axis: keyof Point): Drawing {
  const box = boxFor(tasks.inOrder);
  // Dagre keeps nodes in plain objects, where a task's own key could be `constructor`.
  const ids = new Map(tasks.inOrder.map((task, index) => [task, `n${index}`]));
  const links = tasks.inOrder.flatMap((to) => tasks.upstream(to).map((from) => ({ from, to })));
  const [rankdir, ranksep] = axis === 'x' ? ['LR', 36] : ['TB', 26];
  const graph = new Graph().setGraph({ rankdir, ranksep, nodesep: 14, edgesep: 8, marginx: 12, marginy: 14 });
  for (const id of ids.values()) graph.setNode(id, { ...box });
  for (const { from, to } of links) graph.setEdge(ids.get(from)!, ids.get(to)!, {});
  layout(graph);

  const centreOf = (task: Task): Point => graph.node(ids.get(task)!);
  const half = (axis === 'x' ? box.width : box.height) / 2;
  const sidesOf = ({ x, y }: Point) => [-half, half].map((by) => (axis === 'x' ? { x: x + by, y } : { x, y: y + by }));
  const across = axis === 'x' ? 'y' : 'x';
  const { width, height } = graph.graph();
  return {
    width,
    height,
    box,
    nodes: tasks.inOrder
      .map((task) => ({ task, x: centreOf(task).x, y: centreOf(task).y }))
      .sort((a, b) => a[axis] - b[axis] || a[across] - b[across]),
    edges: links.map(({ from, to }) => {
      // An edge has a point between each two ranks, and one in each rank that it crosses. Those steer it round tasks.
      const crossings: Point[] = graph
        .edge(ids.get(from)!, ids.get(to)!)
        .points.slice(1, -1)
        .filter((_: unknown, index: number) => index % 2 === 1);
      const points = [centreOf(from), ...crossings, centreOf(to)].flatMap(sidesOf).slice(1, -1);
      return { from, to, path: pathOf(points, axis) };
    }),
  };
}

const pathOf = (points: Point[], axis: keyof Point) =>
  points
    .map((to, index) => {
      const from = points[index - 1];
      if (!from) return `M${to.x} ${to.y}`;
      const middle = { [axis]: (from[axis] + to[axis]) / 2 };
      return `C${[{ ...from, ...middle }, { ...to, ...middle }, to].map(({ x, y }) => `${x} ${y}`).join(' ')}`;
    })
    .join('');
