/** Settings as the Jobs API spells them. Integers too large for a number are decimal strings. */
export type RawSettings = Readonly<Record<string, unknown>>;

/** The `state` and `status` of a run, a repair or an attempt, merged. */
export interface Status {
  /** `ended` only when every field that is present says so. A state that we do not know is `unknown`. */
  phase: 'active' | 'ended' | 'unknown';
  /** Databricks' own word for where it stands, such as `WAITING_FOR_RETRY` or `SKIPPED`. */
  state: string;
  /** A `result_state`. Worked out from the termination code when only `status` came. */
  result?: string;
  /** `termination_details.code` and `.type`. */
  code?: string;
  type?: string;
  message: string;
}

export interface TaskDefinition {
  key: string;
  /** The name of its `*_task` field without the suffix: `notebook`, `condition`, `for_each`, `run_job`... */
  kind: string;
  dependsOn: { key: string; outcome?: string }[];
  runIf: string;
  disabled: boolean;
  /** Every field that it came with, less those that describe one attempt (ids, times, states, results). */
  settings: RawSettings;
}

/** One try at a task. Native retries and repairs each add one. */
export interface Attempt {
  id: string;
  task: TaskDefinition;
  /** `attempt_number`, which may or may not restart with each repair. */
  number: number;
  status: Status;
  /** 0 until it happens. */
  startedAt: number;
  endedAt: number;
  /** Absent when Databricks did not say, which is not the same as 0. */
  executionMs?: number;
  /** How long its compute took to start. */
  setupMs?: number;
  /** The cluster that it ran on. Serverless compute has none. */
  clusterId?: string;
  /** `resolved_values`: its parameters, with references filled in. A serverless task may have none. */
  resolvedValues?: RawSettings;
  /** `git_source`, with `git_snapshot.used_commit` once it has checked out. */
  git?: RawSettings;
}

/** An entry of `repair_history`: the original run first, then each repair. */
export interface Round {
  repairId?: string;
  status: Status;
  startedAt: number;
  endedAt: number;
  attemptIds: string[];
}

/** One that was not overridden has a `default`, with its references unexpanded, and no `value`. */
export interface JobParameter {
  name: string;
  default?: string;
  value?: string;
}

/** What one page of a listing says of a run. */
export interface RunSummary {
  id: string;
  jobId?: string;
  name: string;
  url?: string;
  /** `JOB_RUN`, `SUBMIT_RUN` or `WORKFLOW_RUN` (a child notebook). */
  type?: string;
  trigger?: string;
  /** The Run Job task run that started it. */
  triggeredBy?: string;
  /** Set when this is a task's run: the job run that it is part of. */
  parentId?: string;
  status: Status;
  startedAt: number;
  endedAt: number;
  /** In no particular order. Empty in a listing unless it was asked for. */
  attempts: Attempt[];
  /** Whether Databricks has attempts that are not in `attempts`. */
  hasMoreAttempts: boolean;
  parameters: JobParameter[];
  /** `overriding_parameters`: `notebook_params`, `jar_params` and the other kinds, as they came. */
  legacyParameters: RawSettings;
}

/** What a run and its job both say about where code comes from and runs. */
export interface JobSpec {
  /** `new_cluster` settings by job cluster key. */
  clusters: Readonly<Record<string, RawSettings>>;
  /** The `spec` of each serverless environment, and of each set of environment variables, by key. */
  environments: ReadonlyMap<string, RawSettings>;
  environmentVariables: ReadonlyMap<string, RawSettings>;
  /** `git_source`. A run has it on its attempts instead. */
  git?: RawSettings;
  /** The bundle deployment's `version_id`. */
  bundleVersion?: string;
  /** The schedule's `timezone_id`. */
  timeZone?: string;
  /** Its `quartz_cron_expression`. */
  cron?: string;
  /** `job_parameters` of a run, `parameters` of a job. */
  parameters: JobParameter[];
}

/** A run with every page read. */
export interface Run extends RunSummary, JobSpec {
  /** The original first. Empty when Databricks sent no history. */
  rounds: Round[];
  /** The iterations, when this is the run of a for-each task. */
  iterations: Attempt[];
  /** As Databricks shows it, where a remedy's settings have been taken out of this one. */
  asEdited?: Run;
}

/** A job as it stands now, with every page read. */
export interface Job extends JobSpec {
  id: string;
  name: string;
  tags: Readonly<Record<string, string>>;
  continuous: boolean;
  tasks: TaskDefinition[];
  /** The notification destinations that its job-level webhooks go to. */
  destinationIds: string[];
  settings: RawSettings;
}

/** What `runs/get-output` says of one attempt. */
export interface TaskOutput {
  error?: string;
  trace?: string;
  /** The run that a Run Job task started. */
  childRunId?: string;
}
