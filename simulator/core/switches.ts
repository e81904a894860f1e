/**
 * Behaviour that Databricks does not document. Each comment says what happens when the switch is true. Where a published
 * recording of a real run shows the behaviour, that is the default. Set them with `new Workspace({ switches })`.
 */
export const DEFAULT_SWITCHES = {
  /** A `latest_repair_id` that is not the latest is refused. */
  refusesStaleRepairId: true,
  /** Any `latest_repair_id` on a first repair is refused. */
  refusesRepairIdOnFirstRepair: true,
  /** A repair must say which tasks; otherwise it takes the failed ones. */
  refusesRepairWithoutSelector: true,
  /** A run of one task cannot be repaired. */
  refusesSingleTaskRepair: true,
  /** A submitted run cannot be repaired. */
  refusesSubmitRunRepair: true,
  /** A run cannot be repaired once its job has other tasks or dependencies. */
  refusesRepairAfterGraphChange: false,
  /** A run cannot be repaired while its job is at `max_concurrent_runs`. */
  refusesRepairAtConcurrencyLimit: false,
  /** A repair at that limit queues; otherwise it overlaps. */
  queuesRepairAtConcurrencyLimit: false,
  /** A repair is refused with 409 `INVALID_STATE`, not 400. */
  refusalsAre409: false,
  /** A missing job or run is 404, not 400. */
  missingIs404: false,
  /** A repair sends events as the original run did. */
  repairsFireWebhooks: true,
  /** Ids in webhook bodies are quoted. */
  webhookIdsAreStrings: false,
  /** `attempt_number` starts at 0 in each repair. */
  attemptNumberRestartsOnRepair: false,
  /** `tasks` and `iterations` are in reverse order. */
  tasksNewestFirst: true,
  /** `runs/list` gives active runs, then the rest by end time, not all by start time. */
  listsByEndTime: false,
  /** A repair moves the run's `start_time`, its place in the list and `{{job.start_time}}`. */
  repairMovesStartTime: false,
  /** A blocked or skipped attempt has `start_time` 0. */
  unstartedAttemptsHaveZeroStart: true,
  /** A native retry shows as `WAITING_FOR_RETRY`; otherwise only once it starts. */
  retryShowsWhileWaiting: true,
  /** The run turns active before its repair's history entry shows; otherwise after. */
  stateChangesBeforeHistory: false,
  /** Only `status` is present. */
  omitsState: false,
  /** Only `state` is present, unless `omitsState` is also set. */
  omitsStatus: false,
  /** A repair gets the run's parameters without being sent them. */
  repairInheritsParameters: false,
  /** The run shows its latest repair's parameters, not the original ones. */
  runKeepsRepairParameters: false,
  /** A parameter that was not given has its resolved default as `value`. */
  defaultedParametersHaveValue: false,
  /** A run's parameters show `{{...}}` as it was written. */
  referencesStayUnexpanded: true,
  /** A serverless task has `resolved_values`. */
  serverlessHasResolvedValues: false,
  /** A run's tasks repeat their job's `max_retries`. */
  runShowsMaxRetries: false,
  /** A run carries its job's `environments` and `environment_variables`. */
  runShowsEnvironments: true,
  /** A bundle's run has `deployment_id` and `version_id`. */
  runShowsBundleVersion: false,
  /** A blocked attempt has `git_source`, though with no commit. */
  unstartedAttemptsShowGitSource: false,
  /** `runs/export` gives the notebook of a failed task; otherwise no views. */
  exportsFailedRuns: true,
  /** `job.jobRunId` is null in table history. */
  commitsOmitJobRunId: false,
  /** An iteration's commit has its own id as `job.runId`, not its task's. */
  iterationCommitsCarryIterationId: true,
  /** Ids have 19 digits, which a double cannot hold. */
  hugeIds: false,
};

export type Switches = typeof DEFAULT_SWITCHES;

export const SWITCH_NAMES = Object.keys(DEFAULT_SWITCHES) as (keyof Switches)[];
