import type { Evidence } from '../evidence/gather.ts';
import type { Choices } from '../model/approval.ts';
import type { BacklogRun } from '../model/backlog.ts';
import type { RecordedState } from '../model/claims.ts';
import type { Commit } from '../model/delta/commits.ts';
import type { FileVersion } from '../model/file-version.ts';
import type { Pause } from '../model/pause.ts';
import type { Remembered, Withdrawal } from '../model/remembered.ts';
import type { RerunResult } from '../model/rerun-result.ts';
import type { Progress } from '../model/runs/progress.ts';
import type { Job, Run, RunSummary } from '../model/runs/run.ts';
import type { JobPolicy } from '../policy/resolve.ts';
import type { Mask } from '../text/known-secrets.ts';
import { ReadFailed } from '../util/errors.ts';
import type { Cause } from './causes/classify.ts';
import type { Audit } from './writes/audit.ts';

/** A fact, or why it could not be read. */
export type Read<T> = T | ReadFailed;

/** A fact that was not asked for, because a decision makes only so many reads. */
export class OverLimit extends ReadFailed {}

/** Enough to tell whether a run has a failure that is ours to decide on. */
export interface LoadedRun {
  now: number;
  run: Run;
  progress: Progress;
  /** Absent for a run that has no job, or has not ended. */
  job?: Read<Job>;
  /** Masks the secrets of the run and its job in any text that may repeat them. */
  mask: Mask;
  /** Only for a managed run that a Run Job task started, once it has failed. */
  hasManagedParent?: Read<boolean>;
  /** Set for a child run that is read as part of its parent's task: the job parameters that a rerun would give it. */
  restartedWith?: Record<string, string>;
  policy: JobPolicy;
  recorded: RecordedState;
  /** Absent where there is no ledger, or no failure to decide on. */
  limits?: { pause?: Pause; repairsToday: ReadonlySet<string> };
  /** The job's remembered approvals, and what the audit has withdrawn in the workspace. Read once the run has ended. */
  remembered?: readonly Remembered[];
  withdrawals?: readonly Withdrawal[];
  /** Only for a failure of a run that has been queued: its job's other held and queued runs. */
  backlog?: { runs: readonly BacklogRun[]; queuedAt: number; isFollowed: boolean };
  /** Reads what reruns have made of the job's unknown errors since a time. Only such an error calls for it. */
  readRerunResults?: (from: number) => Promise<readonly RerunResult[]>;
  /** Reads what decisions and audits have seen of the job's files. Only a reading of code calls for it. */
  readFileVersions?: () => Promise<readonly FileVersion[]>;
  /** What a person has asked for: in their approval, or for this plan. */
  choices: Choices;
  /** It has been waited on for as long as the policy allows. */
  overdue: boolean;
  /** For verification: a task's tables are read even if it is called idempotent, which lets it be rerun unread. */
  byHistoryAlone?: boolean;
}

export interface Failure {
  /** The task, or the iteration or child task within it, as a phrase. */
  where: string;
  cause: Cause;
  /** An earlier repair of the run has already met this error, or why that cannot be told. */
  repeated: Read<boolean>;
  /** Why its output, or what failed inside it, was not read. The cause then comes from its state alone. */
  unread?: ReadFailed;
}

export interface ChildRun {
  run: Run;
  job: Read<Job>;
}

export interface TableEvidence {
  /** The tables that each `catalog.schema.*` stands for. */
  schemas: ReadonlyMap<string, Read<string[]>>;
  histories: ReadonlyMap<string, Read<Commit[]>>;
  /** The tables that a task's code would create, and that do not exist yet. They have no entry in `histories`. */
  notCreated: ReadonlySet<string>;
  /** Runs that made commits, and the runs that started those, by id. */
  writerRuns: ReadonlyMap<string, Read<RunSummary>>;
  /** What each history that could be read says of the tasks in question, in order of table. */
  audits: readonly Audit[];
  /** The rows now in the run's load window, by table. */
  windowRows: ReadonlyMap<string, Read<number>>;
  /** What lineage shows reading each table that a rollback is offered for. */
  readers?: ReadonlyMap<string, Read<string[]>>;
}

export type Facts = LoadedRun & Evidence;

/** Enough to tell which tables a task writes. */
export type RunWithCode = LoadedRun & Pick<Evidence, 'code'>;
