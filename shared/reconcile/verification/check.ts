import type { Read, RunWithCode } from '../../decide/facts.ts';
import type { SqlReads } from '../../evidence/reader.ts';
import type { AuditedTables } from '../../evidence/tables.ts';
import type { Reason } from '../../model/reasons.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import type { Attempt } from '../../model/runs/run.ts';

/** What has succeeded: a whole run, some tasks of one that has failed, or a run that does the same work. */
export interface Subject {
  /** How a finding begins. */
  phrase: 'The run succeeded' | 'Some tasks have succeeded' | 'Another run has done this work';
  includes: (task: TaskProgress) => boolean;
}

/** A success, as the checks see it, with the tables of each task that ran code more than once. */
export interface Success extends RunWithCode, AuditedTables {
  subject: Subject;
  /** The tasks that ran in a repair, in a run that replaces another, or more than once. */
  ranAgain: readonly TaskProgress[];
  /** The iterations of each loop that retried one, by the loop's key. */
  loops: ReadonlyMap<string, Read<readonly Attempt[]>>;
}

/**
 * A `note` says what was checked, and a `wait` requeues the run. A `hold` ends the run as `duplicates` if
 * that is its code, and otherwise as `unverified`.
 */
export type Check = (success: Success, warehouse: SqlReads) => Reason[] | Promise<Reason[]>;
