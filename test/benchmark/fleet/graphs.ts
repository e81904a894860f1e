export interface Node {
  key: string;
  after: string[];
  runIf?: 'ALL_DONE';
}

export const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** The tasks that task `index` of `count` depends on. */
const SHAPES = {
  chain: (index: number) => [index - 1],
  fan: () => [0],
  diamond: (index: number, count: number) => (index === count - 1 && count > 2 ? upTo(index).slice(1) : [0]),
};
export type Shape = keyof typeof SHAPES;
export const SHAPE_NAMES = Object.keys(SHAPES) as Shape[];

/** The tasks t0, t1 and so on. A handler is the last, and runs however the others end. */
export function graphOf(shape: Shape, size: number, hasHandler = false): Node[] {
  const count = size - Number(hasHandler);
  const dependencies = upTo(count).map((index) => (index === 0 ? [] : SHAPES[shape](index, count)));
  const needed = new Set(dependencies.flat());
  if (hasHandler) dependencies.push(upTo(count).filter((index) => !needed.has(index)));
  return dependencies.map((after, index) => ({
    key: `t${index}`,
    after: after.map((other) => `t${other}`),
    runIf: index === count ? 'ALL_DONE' : undefined,
  }));
}

export const taskOf = <Task extends Node>({ tasks }: { tasks: Task[] }, key: string): Task =>
  tasks[Number(key.slice(1))]!;
