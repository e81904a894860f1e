// What reading a task's code gives. The decision imports this file, and never the reader or its parsers.

import type { Source } from '../model/code-watch.ts';
import type { TableDeclaration } from '../policy/schema.ts';
import type { Target } from './targets.ts';

export interface Location {
  file: string;
  /** In a notebook, counted from 1 as Databricks shows them. `line` then counts within the cell. */
  cell?: number;
  line: number;
  /** The line itself, which is the only source that leaves the reader. It is not yet masked. */
  text: string;
}

export type Operation = 'append' | 'overwrite' | 'create' | 'merge' | 'update' | 'delete' | 'ddl';

/** Where a write remembers what it has loaded, so that a rerun would not load rolled-back rows again. */
export type Progress = 'checkpoint' | 'txnAppId' | 'COPY INTO';

export interface Effect {
  /**
   * - `repeatable`: a rerun is always safe.
   * - `delta-write`: safe if the history of `table` shows no commit of the task's.
   * - `outside`, `unknown`: safe only if no attempt reached it.
   */
  kind: 'repeatable' | 'delta-write' | 'outside' | 'unknown';
  /** What the line does, as a phrase that follows "it": "sends a POST request". It quotes no value from the code. */
  does: string;
  at: Location;
  /** The cell of the task's own notebook that leads to it, counted from 1. Absent where the task is no notebook. */
  reachedFrom?: number;
  /** catalog.schema.table, or delta.`path`. Every `delta-write` has one. */
  table?: string;
  operation?: Operation;
  progress?: Progress;
  /** What the task does depends on this table, so any commit of its own can change what a rerun does. */
  readsItself?: true;
  /** It may take away data that another task needs. */
  removes?: true;
  /** The reader stopped here, so whatever the rest of the code imports or runs was not seen. */
  endsReading?: true;
  /** It comes from a setting, or from text that is not parsed, so no comment can vouch for it. */
  noStatement?: true;
  /** It stands for code that could not be opened: it is `elsewhere` if it is only not at hand here. */
  unopened?: 'elsewhere' | 'failed';
  /** It is not in the code. It stands for what an attempt may have done if a file that was saved again then differed. */
  resaved?: true;
  /** The module whose code could not be read. */
  module?: string;
  /** Its statement has the comment `tuckpoint: repeatable`. Whether that counts is for the policy to say. */
  vouched?: true;
}

/** A table or path that the code goes to for input, and whose whole name is known. It is not yet masked. */
export interface CodeInput {
  target: Target;
  /** As for an effect. */
  reachedFrom?: number;
  /** The code may do without it: it is read on one of several paths or inside a `try`, or is only listed or tested. */
  isGuarded: boolean;
}

export interface Removal {
  target: Target;
  at: Location;
  /** It takes all of the target, whenever the task succeeds. */
  isWhole?: true;
  /** It replaces files under the names that they had. */
  keepsNames?: true;
}

export interface Reading {
  effects: Effect[];
  /** The tables whose rows it reads and whose names could be worked out, with as many parts as the code gives. */
  tablesRead: string[];
  /** The files and folders that it writes, as URIs that may have holes. They are compared, and never shown. */
  pathsWritten?: string[];
  /** The files and folders that it reads or lists, in the same form. */
  pathsRead?: string[];
  inputs?: CodeInput[];
  /** What it moves, deletes, truncates or overwrites, and where. */
  removals?: Removal[];
  /** The sources of its streams and of `COPY INTO`, and its checkpoints. They too are compared, and never shown. */
  loadsFrom?: Target[];
  /** The first place where what it reads or writes depends on today's date. An audit timestamp does not count. */
  clock?: Location;
  /** The first such place that goes by more than the date. */
  timeOfDay?: Location;
  /** The first place where it gets a value that another task has set. */
  taskValue?: Location;
  /** Where the task's own file has the comment `tuckpoint: idempotent`. */
  idempotent?: Location;
}

/** What is known of the code of one task of a run. */
export interface TaskReading {
  /** The effects that any attempt may have had. Code that an attempt ran and that cannot be read is an `unknown` here. */
  reached: Effect[];
  /** The inputs of the cell in which the latest attempt failed, or of all its code where no cell is known. */
  inputsAtFailure?: CodeInput[];
  /** The whole of the code that a rerun would run. */
  rerun: Reading;
  /** The same for the same code, wherever it is deployed. Absent if part of the code could not be fetched. */
  digest?: string;
  /** The files that the task runs, imports or opens, and that have been edited or replaced since an attempt. */
  changed: string[];
  /** The keys of the wheels, of its attempts and of a rerun, that differ only in the build time in their names. */
  sameBuilds?: string[];
  /** What the code of a rerun was read from. */
  sources?: Source[];
  /** The attempts that `reached` speaks for. */
  attemptIds?: string[];
  /** Of a Run Job task: the tables that its child's tasks declare. */
  declared?: TableDeclaration[];
  /** Of a Run Job task: the tasks that its child runs have finished. */
  finished?: FinishedTask[];
  /** Why part of the code was withheld, where a permission or a token would bring it. Each is a phrase. */
  refused?: string[];
}

/** A task of a child run, with the effects and tables that its own job's policy does not clear. */
export interface FinishedTask {
  runId: string;
  key: string;
  effects: Effect[];
  tables: string[];
}
