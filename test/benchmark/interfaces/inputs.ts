import type { PolicyInput, TaskDeclaration } from '../../../shared/policy/schema.ts';
import { chain, type JobSettings } from '../../../simulator/index.ts';
import { MESSAGES } from '../fleet/messages.ts';

export const PASSING_FAULT = { error: MESSAGES.passing.known[0] };

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** A chain with `load` in the middle. */
export const pipeline = (tasks: number, name = 'nightly'): JobSettings =>
  chain(
    times(tasks, (index) => (index === tasks >> 1 ? 'load' : `t${index}`)),
    { name, parameters: [{ name: 'date', default: '2026-11-02' }] },
  );

/** The wait for a failed task's work to stop is no part of an interface's own time. */
export const policyWith = (
  load: TaskDeclaration = { idempotent: true },
  mode: 'auto' | 'ask' = 'auto',
): PolicyInput => ({
  jobs: [{ match: { name: '*' }, mode, settleSeconds: 0, tasks: { load } }],
});

export const tablesOf = (count: number): string[] => times(count, (index) => `prod.sales.table${index}`);

/** A workflow definition whose first task fans out to the rest. */
export const workflowOf = (tasks: number) => ({
  name: 'launched',
  tasks: times(tasks, (index) => ({
    task_key: `t${index}`,
    notebook_path: `/Workspace/jobs/t${index}`,
    depends_on: index === 0 ? [] : ['t0'],
  })),
});

/** One interface, timed on a small and a large input. */
export interface Trial {
  name: string;
  unit: string;
  sizes: [small: number, large: number];
  /** A tenth of the large size takes well over the fixed cost, so the large one should take at most ten times as long. */
  isLinear?: boolean;
  /** A limit that someone else sets. */
  withinMs?: number;
  /** It mostly waits, as for Databricks' rate limits, so it is timed once and beside others that do. */
  waits?: boolean;
  /** Prepares its inputs afresh, and returns the milliseconds that the call itself took. */
  time(size: number): Promise<number>;
}

export async function wallMs(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** A rig of test/support. Those have no types, so the compiler is not led into them. */
export const rig = (name: string) => import(new URL(`../../support/${name}.ts`, import.meta.url).href);
