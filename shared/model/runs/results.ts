import type { Attempt, RunSummary, Status } from './run.ts';

/**
 * - `blocked`: did not run because something upstream failed.
 * - `skipped`: was not meant to run.
 * - `not-run`: one of those two, and Databricks did not say which.
 */
export type Ending = 'succeeded' | 'failed' | 'blocked' | 'skipped' | 'not-run';

const ENDINGS = new Map<string, Ending>([
  ['SUCCESS', 'succeeded'],
  ['SUCCESS_WITH_FAILURES', 'succeeded'],
  ['FAILED', 'failed'],
  ['TIMEDOUT', 'failed'],
  ['CANCELED', 'failed'],
  ['MAXIMUM_CONCURRENT_RUNS_REACHED', 'failed'],
  ['UPSTREAM_FAILED', 'blocked'],
  ['UPSTREAM_CANCELED', 'blocked'],
  ['EXCLUDED', 'skipped'],
  ['DISABLED', 'skipped'],
]);

/** `undefined` while it is active, and for a state or result that we do not know. */
export function endingOf({ phase, state, result, code }: Status): Ending | undefined {
  if (phase !== 'ended') return undefined;
  if (result !== undefined) return ENDINGS.get(result);
  if (state === 'SKIPPED' || code === 'SKIPPED') return 'not-run';
  return state === 'INTERNAL_ERROR' ? 'failed' : undefined;
}

export const clusterTerminated = ({ code }: Status): boolean => code === 'CLUSTER_TERMINATED_BY_USER';

/** The code `CANCELED` is the platform's own, as after a time-out, unless its message blames a user. */
export function cancelledByPerson(status: Status): boolean {
  const { result, code, message } = status;
  if (code === 'USER_CANCELED') return true;
  if (code === 'CANCELED') return /\bby (?:the |a )?user\b/i.test(message);
  return result === 'CANCELED' && !clusterTerminated(status);
}

const TURNED_AWAY = new Set(['MAX_CONCURRENT_RUNS_EXCEEDED', 'MAX_JOB_QUEUE_SIZE_EXCEEDED', 'SKIPPED']);

export const neverStarted = ({ status: { state, result, code = '' } }: RunSummary): boolean =>
  state === 'SKIPPED' || result === 'MAXIMUM_CONCURRENT_RUNS_REACHED' || TURNED_AWAY.has(code);

export const isContinuous = ({ trigger }: RunSummary): boolean => trigger?.startsWith('CONTINUOUS') ?? false;

export const startedByRunJobTask = ({ trigger, triggeredBy }: RunSummary): boolean =>
  trigger === 'RUN_JOB_TASK' || triggeredBy !== undefined;

/** Codes that are given before a task's code starts. `DRIVER_ERROR` and `INTERNAL_ERROR` can come at any time. */
const LAUNCH_FAILURES = new Set([
  'BUDGET_POLICY_LIMIT_EXCEEDED',
  'CLOUD_FAILURE',
  'CLUSTER_ERROR',
  'CLUSTER_REQUEST_LIMIT_EXCEEDED',
  'FEATURE_DISABLED',
  'INVALID_CLUSTER_REQUEST',
  'INVALID_RUN_CONFIGURATION',
  'LIBRARY_INSTALLATION_ERROR',
  'MAX_CONCURRENT_RUNS_EXCEEDED',
  'MAX_JOB_QUEUE_SIZE_EXCEEDED',
  'MAX_SPARK_CONTEXTS_EXCEEDED',
  'REPOSITORY_CHECKOUT_FAILED',
  'WORKSPACE_RUN_LIMIT_EXCEEDED',
]);

/** Kinds whose work happens in other runs, so that their own duration and commits do not tell the whole story. */
export const delegatesWork = (kind: string): boolean => ['for_each', 'run_job', 'pipeline'].includes(kind);

/** `false` only with evidence. A cluster can also be lost in mid-task, so a launch code needs a duration of 0 too. */
export function mayHaveRunCode({ status, executionMs, task }: Attempt): boolean {
  const ending = endingOf(status);
  if (ending === 'blocked' || ending === 'skipped' || ending === 'not-run') return (executionMs ?? 0) > 0;
  if (ending === undefined && ['BLOCKED', 'QUEUED'].includes(status.state)) return false;
  return !(
    ending === 'failed' &&
    LAUNCH_FAILURES.has(status.code ?? '') &&
    executionMs === 0 &&
    !delegatesWork(task.kind)
  );
}

/** Databricks also lists an attempt for a task that was blocked or skipped. One that got no compute was started. */
export const wasStarted = (attempt: Attempt): boolean =>
  endingOf(attempt.status) === 'failed' || mayHaveRunCode(attempt);

export const hasJob = ({ jobId, type }: RunSummary): boolean =>
  jobId !== undefined && type !== 'SUBMIT_RUN' && type !== 'WORKFLOW_RUN';
