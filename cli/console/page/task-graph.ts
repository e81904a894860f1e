import type { RunView } from '../../../shared/ledger/view.ts';

export type Task = RunView['tasks'][number];

const URGENCY = { failed: 0, blocked: 1, unfinished: 2, skipped: 3, succeeded: 4 };
export const stateOf = ({ ending }: Task): keyof typeof URGENCY => ending ?? 'unfinished';
export const byUrgency = (a: Task, b: Task): number => URGENCY[stateOf(a)] - URGENCY[stateOf(b)];

const NAMES = new Intl.Collator('en', { numeric: true });
export const byName = (a: Task, b: Task): number => NAMES.compare(a.key, b.key);

/** A run's tasks, with their dependencies both ways. */
export class TaskGraph {
  /** Each task after all that it depends on, and otherwise by name. */
  readonly inOrder: Task[] = [];
  readonly #tasks: Map<string, Task>;
  readonly #downstream = new Map<string, Task[]>();

  constructor(given: readonly Task[]) {
    const tasks = given.toSorted(byName);
    this.#tasks = new Map(tasks.map((task) => [task.key, task]));
    for (const { key } of tasks) this.#downstream.set(key, []);
    for (const task of tasks) for (const { key } of this.upstream(task)) this.#downstream.get(key)?.push(task);

    const waitingFor = new Map(tasks.map((task) => [task, this.upstream(task).length]));
    const isFreed = (task: Task) => waitingFor.set(task, waitingFor.get(task)! - 1).get(task) === 0;
    for (let layer = tasks.filter((task) => waitingFor.get(task) === 0); layer.length > 0;) {
      this.inOrder.push(...layer);
      layer = layer.flatMap((task) => this.downstream(task).filter(isFreed)).sort(byName);
    }
    // Attempts from before and after an edit of the job can depend on each other.
    this.inOrder.push(...tasks.filter((task) => waitingFor.get(task)! > 0));
  }

  find(key: string): Task | undefined {
    return this.#tasks.get(key);
  }

  /** Those whose key has the text in it, with an exact match first. */
  search(text: string): Task[] {
    const wanted = text.trim().toLowerCase();
    const isExact = ({ key }: Task) => Number(key.toLowerCase() === wanted);
    return this.inOrder.filter(({ key }) => key.toLowerCase().includes(wanted)).sort((a, b) => isExact(b) - isExact(a));
  }

  upstream({ dependsOn }: Task): Task[] {
    return [...new Set(dependsOn)].flatMap((key) => this.#tasks.get(key) ?? []);
  }

  downstream({ key }: Task): Task[] {
    return this.#downstream.get(key) ?? [];
  }

  /** Every task that depends on one of these, at any distance. */
  allDownstream(tasks: readonly Task[]): Task[] {
    const reached = new Set(tasks.flatMap((task) => this.downstream(task)));
    for (const task of reached) for (const next of this.downstream(task)) reached.add(next);
    return [...reached];
  }
}
