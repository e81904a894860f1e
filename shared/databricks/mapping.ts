import type { Attempt, Job, JobSpec, RawSettings, Round, Run, RunSummary, TaskDefinition } from '../model/runs/run.ts';
import type { Pages } from './paging.ts';
import { mergeStatus } from './status.ts';
import type { WireAttempt, WireJob, WireJobSpec, WireParameter, WireRound, WireRun, WireTask } from './wire.ts';

/** The fields of a task's run that say how one attempt went, rather than what the task is. */
const ATTEMPT_FIELDS = new Set([
  'attempt_number',
  'cleanup_duration',
  'cluster_instance',
  'effective_performance_target',
  'effective_serverless_compute_id',
  'end_time',
  'execution_duration',
  'git_source',
  'queue_duration',
  'resolved_values',
  'run_duration',
  'run_id',
  'run_page_url',
  'setup_duration',
  'start_time',
  'state',
  'status',
]);

/** Results that Databricks reports inside the task's own settings. */
const NESTED_RESULTS = new Map([
  ['condition_task', 'outcome'],
  ['for_each_task', 'stats'],
]);

/** The arrays of a job's settings that are spread over pages. */
const PAGED_SETTINGS = ['tasks', 'job_clusters', 'environments', 'environment_variables', 'parameters'];

/** Pages shift when a run grows between them, so an item can come twice. It keeps its place, and its later value. */
function distinct<T>(items: T[], keyOf: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

function without(value: unknown, field: string | undefined): unknown {
  if (field === undefined || typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).filter(([name]) => name !== field));
}

function toTask(task: WireTask): TaskDefinition {
  const fields = Object.entries(task).filter(([name, value]) => value !== null && !ATTEMPT_FIELDS.has(name));
  const kind = fields.find(([name, value]) => name.endsWith('_task') && typeof value === 'object')?.[0];
  return {
    key: task.task_key ?? '',
    kind: kind?.slice(0, -'_task'.length) ?? 'unknown',
    dependsOn: (task.depends_on ?? []).map(({ task_key: key, outcome }) => (outcome ? { key, outcome } : { key })),
    runIf: task.run_if ?? 'ALL_SUCCESS',
    disabled: task.disabled ?? false,
    settings: Object.fromEntries(fields.map(([name, value]) => [name, without(value, NESTED_RESULTS.get(name))])),
  };
}

function toProgress(item: WireAttempt | WireRound | WireRun) {
  return { status: mergeStatus(item), startedAt: item.start_time ?? 0, endedAt: item.end_time ?? 0 };
}

function toAttempts(attempts: WireAttempt[]): Attempt[] {
  return distinct(attempts, (attempt) => attempt.run_id).map((attempt) => ({
    id: attempt.run_id,
    task: toTask(attempt),
    number: attempt.attempt_number ?? 0,
    ...toProgress(attempt),
    executionMs: attempt.execution_duration,
    setupMs: attempt.setup_duration,
    clusterId: attempt.cluster_instance?.cluster_id,
    resolvedValues: attempt.resolved_values,
    git: attempt.git_source,
  }));
}

function toRounds(history: WireRound[]): Round[] {
  const rounds = history.map((entry) => ({
    repairId: entry.type === 'ORIGINAL' ? undefined : entry.id,
    ...toProgress(entry),
    attemptIds: entry.task_run_ids,
  }));
  const isRepair = (round: Round) => Number(round.repairId !== undefined);
  return distinct(rounds, (round) => round.repairId).sort((a, b) => isRepair(a) - isRepair(b));
}

function toJobSpec(pages: WireJobSpec[], parameters: WireParameter[], bundleVersion?: string): JobSpec {
  const clusters = pages.flatMap((page) => page.job_clusters);
  const environments = pages.flatMap((page) => page.environments);
  const variables = pages.flatMap((page) => page.environment_variables);
  return {
    environments: new Map(environments.map(({ environment_key: key, spec = {} }) => [key, spec])),
    environmentVariables: new Map(variables.map(({ environment_variables_key: key, spec = {} }) => [key, spec])),
    clusters: Object.fromEntries(clusters.map((cluster) => [cluster.job_cluster_key, cluster.new_cluster ?? {}])),
    git: pages[0]?.git_source,
    bundleVersion,
    timeZone: pages[0]?.schedule?.timezone_id,
    cron: pages[0]?.schedule?.quartz_cron_expression,
    parameters: distinct(parameters, ({ name }) => name),
  };
}

export function toRunSummary(run: WireRun): RunSummary {
  return {
    id: run.run_id,
    jobId: run.job_id,
    name: run.run_name ?? '',
    url: run.run_page_url,
    type: run.run_type,
    trigger: run.trigger,
    triggeredBy: run.trigger_info?.run_id,
    // A job run names itself in `job_run_id`.
    parentId: [run.job_run_id, run.parent_run_id].find((id) => id !== undefined && id !== run.run_id),
    ...toProgress(run),
    attempts: toAttempts(run.tasks),
    hasMoreAttempts: Boolean(run.has_more || run.next_page_token),
    parameters: run.job_parameters,
    legacyParameters: run.overriding_parameters ?? {},
  };
}

export function toRun(pages: Pages<WireRun>): Run {
  const [first] = pages;
  // Someone may start a repair between two pages. The run has then not ended, whatever the first page said.
  const moving = pages.find((page) => (page.state ?? page.status) && mergeStatus(page).phase !== 'ended');
  const parameters = pages.flatMap((page) => page.job_parameters);
  return {
    ...toRunSummary({ ...first, tasks: pages.flatMap((page) => page.tasks) }),
    ...toProgress(moving ?? first),
    ...toJobSpec(pages, parameters, first.version_id),
    hasMoreAttempts: false,
    rounds: toRounds(pages.flatMap((page) => page.repair_history)),
    iterations: toAttempts(pages.flatMap((page) => page.iterations)),
  };
}

function mergeSettings(pages: Pages<WireJob>): RawSettings {
  const merged: Record<string, unknown> = { ...pages[0].raw };
  for (const name of PAGED_SETTINGS) {
    const items = pages.flatMap(({ raw }) => raw?.[name] ?? []);
    if (items.length > 0) merged[name] = pages.length > 1 ? distinct(items, (item) => JSON.stringify(item)) : items;
  }
  return merged;
}

export function toJob(pages: Pages<WireJob>): Job {
  const [{ job_id: id, settings }] = pages;
  const all = pages.map((page) => page.settings);
  const tasks = all.flatMap((page) => page.tasks).map(toTask);
  const parameters = all.flatMap((page) => page.parameters);
  const hooks = Object.values(settings.webhook_notifications ?? {}).flat();
  return {
    id,
    name: settings.name ?? '',
    tags: Object.fromEntries(Object.entries(settings.tags ?? {}).map(([key, value]) => [key, value ?? ''])),
    continuous: settings.continuous !== undefined,
    tasks: distinct(tasks, ({ key }) => key),
    destinationIds: [...new Set(hooks.map((hook) => hook.id))],
    settings: mergeSettings(pages),
    ...toJobSpec(all, parameters, settings.deployment?.version_id),
  };
}
