import type { Drought } from '../compute/compute.ts';
import type { Row, Write } from '../delta/tables.ts';

export type TaskWrite = Write & {
  /** When it commits, as a share of the task's duration. Default 0.5. */
  at?: number;
  /** The work outlives its attempt: it begins at `at`, and commits this long after the attempt ends, however it ends. */
  lateMs?: number;
  /** A `warehouse` commit names no job. A `child-notebook` commit names a run of its own. */
  through?: 'warehouse' | 'child-notebook';
};

/** What one attempt does. `{}` succeeds in the default time. */
export interface Outcome {
  setupMs?: number;
  /** Infinity runs until it is cancelled or reaches `timeout_seconds`. */
  durationMs?: number;
  /** No code runs: CLUSTER_ERROR, with this message or one about capacity. */
  computeFails?: boolean | string;
  /** The code raises this. Only `runs/get-output` shows it. */
  error?: string;
  trace?: string;
  /** Replace the termination code and the state message of a failure. Alone, `code` also fails the attempt. */
  code?: string;
  message?: string;
  timesOut?: boolean;
  /** On a job cluster with smaller nodes it runs out of memory, having made only the writes with `at` below 0.5. */
  needsGb?: { driver?: number; executors?: number };
  /** One that this attempt meets, besides the workspace's. */
  drought?: Drought;
  /** What it does instead, for want of memory or in a drought, if not the usual. */
  starved?: Outcome;
  /** Committed whether the attempt then succeeds or fails. */
  writes?: TaskWrite[];
  /** What it does outside Delta, such as sending a message, each at a share of its duration. Default 0.5. */
  effects?: { name: string; at?: number }[];
  /** Task values, for `{{tasks.KEY.values.NAME}}`. */
  values?: Record<string, unknown>;
  logs?: string;
  /** What a notebook passes to `dbutils.notebook.exit`. */
  exitsWith?: string;
  /** The cell, from 0, in which an exported notebook shows the failure. By default, the first with `raise`, or the last. */
  failsInCell?: number;
}

export interface AttemptContext {
  /** How many attempts of this task (or iteration) started before this one in the run, over retries and repairs. */
  attempt: number;
  /** 0 in the original run, 1 in the first repair, and so on. */
  repair: number;
  taskKey: string;
  taskRunId: string;
  runId: string;
  jobId: string;
  /** The named parameters that the code would see, with references resolved. */
  parameters: Record<string, string>;
  /** The input of a for-each iteration. */
  input: unknown;
  now: number;
  /** The rows that a table has as the attempt starts, such as a watermark. */
  rows: (table: string) => Row[];
}

/** One outcome for every attempt; one for each attempt in turn, the last repeating; or a function. */
export type Behaviour = Outcome | Outcome[] | ((context: AttemptContext) => Outcome | undefined);

/** By task key, notebook path, or `*` for all others. */
export type Behaviours = Record<string, Behaviour>;

/** The first table that knows one of the names decides. `*` counts only when none does. */
export function findBehaviour(tables: Behaviours[], names: (string | undefined)[]): Behaviour | undefined {
  for (const group of [names, ['*']]) {
    for (const table of tables) {
      const name = group.find((candidate) => candidate !== undefined && Object.hasOwn(table, candidate));
      if (name !== undefined) return table[name];
    }
  }
  return undefined;
}

export function outcomeOf(behaviour: Behaviour, attempt: number, context: () => AttemptContext): Outcome {
  if (typeof behaviour === 'function') return behaviour(context()) ?? {};
  return Array.isArray(behaviour) ? (behaviour[attempt] ?? behaviour.at(-1) ?? {}) : behaviour;
}
