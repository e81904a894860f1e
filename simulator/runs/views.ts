import { clusterIdOf } from '../compute/compute.ts';
import { countLeading, int64, Page } from '../core/wire.ts';
import type { World } from '../core/world.ts';
import { taskOnTheWire, type TaskSettings } from '../jobs/settings.ts';
import { CANCELED, type Ending, isFailure, isSuccess, TIMED_OUT } from './endings.ts';
import { type Attempt, executionMs, type Progress, reached, type Round, type Run } from './model.ts';
import { jobParameters, resolvedValues } from './parameters.ts';

export interface ViewOptions {
  history?: boolean;
  resolvedValues?: boolean;
  page?: Page;
}

const TERMINATION_TYPES: Record<string, string> = {
  INTERNAL_ERROR: 'INTERNAL_ERROR',
  DRIVER_ERROR: 'INTERNAL_ERROR',
  CLOUD_FAILURE: 'CLOUD_FAILURE',
};
const QUEUE_DETAILS = {
  code: 'MAX_CONCURRENT_RUNS_REACHED',
  message: 'Queued: the job is at its concurrent run limit.',
};
const red = (text: string) => `\u001b[0;31m${text}\u001b[0m`;

function colouredTrace(error: string): string {
  const [, type = 'Exception', text = error] = /^([\w.$]+): (.*)$/s.exec(error) ?? [];
  return `${red('-'.repeat(75))}\n${red(type)}    Traceback (most recent call last)\nFile <command-1>, line 1\n\n${red(type)}: ${text}`;
}

/** A repair gets a new copy of each shared cluster. */
const clusterKey = (key: string, round: Round) => (round.index === 0 ? key : `${key}_v${round.index}`);

const COMPUTE_FIELDS = ['job_cluster_key', 'new_cluster', 'existing_cluster_id'];
const SERVERLESS_KINDS = ['notebook_task', 'spark_python_task', 'python_wheel_task', 'spark_jar_task', 'dbt_task'];

const isServerless = (task: TaskSettings) =>
  SERVERLESS_KINDS.some((kind) => task[kind]) && !COMPUTE_FIELDS.some((field) => task[field]);

const performanceTarget = ({ graph }: Round, tasks: TaskSettings[]) =>
  tasks.some(isServerless) ? (graph.settings.performance_target ?? 'PERFORMANCE_OPTIMIZED') : undefined;

/** A for-each task has no code of its own: its iterations do. */
function runsFromGit({ notebook_task, spark_python_task, dbt_task, sql_task }: TaskSettings): boolean {
  const code = notebook_task ?? spark_python_task ?? dbt_task ?? (sql_task as { file?: unknown } | undefined)?.file;
  return code !== undefined && (code as { source?: string }).source !== 'WORKSPACE';
}

/** Runs as the Jobs API shows them at one moment: now, or earlier for a stale read. */
export class RunViews {
  readonly #world: World;
  readonly #at: number;

  constructor(world: World, at: number) {
    this.#world = world;
    this.#at = at;
  }

  /** The round that the top-level fields describe. */
  shownRound(run: Run): Round {
    return run.rounds.findLast((round) => round.stateShowsAt <= this.#at) ?? run.original;
  }

  summary(run: Run) {
    const round = this.shownRound(run);
    const { name, schedule, tasks = [], deployment: deployed } = run.original.graph.settings;
    const deployment = this.#world.switches.runShowsBundleVersion ? deployed : undefined;
    // Only a run of one task has durations of its own.
    const only = tasks.length === 1 && run.attempts[0] ? this.#progress(run.attempts[0]) : undefined;
    const { job_parameters: _named, ...legacy } = this.#parameterRound(run).overrides;
    const endTime = this.#endTime(round);
    return {
      ...this.#identity(run, run.id),
      ...this.#roundStates(round),
      run_name: name,
      start_time: round.runStart,
      end_time: endTime,
      setup_duration: only?.setup_duration ?? 0,
      execution_duration: only?.execution_duration ?? 0,
      cleanup_duration: 0,
      run_duration: endTime && endTime - run.original.acceptedAt,
      schedule: run.trigger === 'PERIODIC' ? schedule : undefined,
      trigger_info: run.parent && { run_id: int64(run.parent.id) },
      overriding_parameters: Object.keys(legacy).length > 0 ? legacy : undefined,
      job_parameters: new Page().cut(this.#parameters(run)),
      effective_performance_target: performanceTarget(run.original, tasks),
      deployment_id: deployment?.deployment_id,
      version_id: deployment?.version_id,
    };
  }

  run(run: Run, { history, resolvedValues: resolved, page = new Page() }: ViewOptions) {
    const rounds = run.rounds.filter((round) => round.historyShowsAt <= this.#at);
    const clusters = rounds.flatMap((round) =>
      (round.graph.settings.job_clusters ?? []).map((cluster) => ({
        ...cluster,
        job_cluster_key: clusterKey(cluster.job_cluster_key, round),
      })),
    );
    const snapshot = this.#world.switches.runShowsEnvironments ? run.original.graph.settings : undefined;
    return {
      ...this.summary(run),
      tasks: this.#cut(run.attempts, page)?.map((attempt) => this.#task(attempt, resolved)),
      job_clusters: page.cut(clusters),
      environments: page.cut(snapshot?.environments),
      environment_variables: page.cut(snapshot?.environment_variables as unknown[] | undefined),
      job_parameters: page.cut(this.#parameters(run)),
      repair_history: history ? page.cut(rounds)?.map((round) => this.#historyItem(round)) : undefined,
      next_page_token: page.nextToken,
    };
  }

  /** A task run read by its own id. A for-each task pages `iterations` in place of `tasks`. */
  taskRun(attempt: Attempt, { resolvedValues: resolved, page = new Page() }: ViewOptions) {
    const { run, task, loop, iteration } = attempt;
    return {
      ...this.#identity(run, attempt.id),
      ...this.#progress(attempt),
      attempt_number: undefined,
      run_name: task.task_key,
      task_key: task.task_key,
      effective_performance_target: performanceTarget(attempt.round, [task]),
      parent_run_id: int64(iteration?.of.id ?? run.id),
      tasks: task.for_each_task ? undefined : [this.#task(attempt, resolved)],
      iterations: loop && this.#cut(loop.all, page)?.map((each) => this.#task(each, resolved)),
      next_page_token: page.nextToken,
    };
  }

  output(attempt: Attempt) {
    const { outcome, ending, child, task } = attempt;
    const failed = reached(attempt.endedAt, this.#at) && isFailure(ending);
    const raised = failed && ending !== TIMED_OUT ? outcome?.error : undefined;
    return {
      metadata: this.taskRun(attempt, {}),
      error: failed ? (raised ?? ending?.message) : undefined,
      error_trace: raised && (outcome?.trace ?? colouredTrace(raised)),
      logs: outcome?.logs,
      notebook_output: task.notebook_task && {
        result: reached(attempt.endedAt, this.#at) ? outcome?.exitsWith : undefined,
      },
      run_job_output: child && { run_id: int64(child.id) },
    };
  }

  #cut(attempts: Attempt[], page: Page): Attempt[] | undefined {
    return page.cut(attempts, this.#countListed(attempts), this.#world.switches.tasksNewestFirst);
  }

  #countListed(attempts: Attempt[]): number {
    return countLeading(attempts, ({ listedAt }) => reached(listedAt, this.#at));
  }

  #identity(run: Run, id: string) {
    return {
      job_id: int64(run.job.id),
      run_id: int64(id),
      job_run_id: int64(run.id),
      number_in_job: int64(id),
      original_attempt_run_id: int64(id),
      creator_user_name: run.original.by,
      run_type: run.type,
      format: 'MULTI_TASK',
      trigger: run.trigger,
      run_page_url: runPageUrl(this.#world, run, id),
    };
  }

  #parameterRound(run: Run): Round {
    return this.#world.switches.runKeepsRepairParameters ? this.shownRound(run) : run.original;
  }

  #parameters(run: Run) {
    const round = this.#parameterRound(run);
    const defaults = new Map(round.graph.settings.parameters?.map((parameter) => [parameter.name, parameter.default]));
    const { defaultedParametersHaveValue, referencesStayUnexpanded } = this.#world.switches;
    const given = round.overrides.job_parameters ?? {};
    return Object.entries(jobParameters({ run, round })).map(([name, value]) => ({
      name,
      default: referencesStayUnexpanded || name in given ? defaults.get(name) : value,
      value: defaultedParametersHaveValue ? value : referencesStayUnexpanded ? given[name] : given[name] && value,
    }));
  }

  #historyItem(round: Round) {
    return {
      type: round.index === 0 ? 'ORIGINAL' : 'REPAIR',
      id: int64(round.repairId),
      start_time: round.acceptedAt,
      end_time: this.#endTime(round),
      ...this.#roundStates(round),
      task_run_ids: new Page(undefined, Infinity)
        .cut(round.attempts, this.#countListed(round.attempts))
        ?.map(({ id }) => int64(id)),
    };
  }

  #task(attempt: Attempt, resolved?: boolean) {
    const { task, round, conditionOutcome, loop } = attempt;
    const ended = reached(attempt.endedAt, this.#at);
    const clusterId = reached(attempt.startedAt, this.#at) ? clusterIdOf(attempt) : undefined;
    const hasResolved = this.#world.switches.serverlessHasResolvedValues || !isServerless(task);
    return {
      ...taskOnTheWire(task),
      // The defaults that the server adds to a job's task are not on a run's.
      timeout_seconds: task.timeout_seconds || undefined,
      email_notifications: undefined,
      ...(!this.#world.switches.runShowsMaxRetries && { max_retries: undefined }),
      effective_performance_target: performanceTarget(round, [task]),
      ...(ended && conditionOutcome && { condition_task: { ...task.condition_task, outcome: conditionOutcome } }),
      ...(ended &&
        loop && { for_each_task: { ...(taskOnTheWire(task).for_each_task as object), stats: stats(loop.latest) } }),
      ...this.#progress(attempt),
      run_id: int64(attempt.id),
      run_page_url: runPageUrl(this.#world, attempt.run, attempt.id),
      job_cluster_key: task.job_cluster_key && clusterKey(task.job_cluster_key, round),
      cluster_instance: clusterId && { cluster_id: clusterId },
      git_source: this.#gitSource(attempt),
      resolved_values:
        resolved && hasResolved && reached(attempt.startedAt, this.#at) ? resolvedValues(attempt) : undefined,
    };
  }

  /** The commit shows only once the attempt has checked it out. */
  #gitSource({ task, round, startedAt, executingAt }: Attempt) {
    const { git_source: source } = round.graph.settings;
    const shown = reached(startedAt, this.#at) || this.#world.switches.unstartedAttemptsShowGitSource;
    if (!source || !shown || !runsFromGit(task)) return undefined;
    return { ...source, git_snapshot: reached(executingAt, this.#at) ? { used_commit: round.commit } : undefined };
  }

  #progress(attempt: Attempt) {
    const { startedAt, executingAt, createdAt } = attempt;
    const started = reached(startedAt, this.#at);
    const endTime = this.#endTime(attempt);
    const setupEnd = reached(executingAt, this.#at) ? executingAt : endTime;
    const unstarted = this.#world.switches.unstartedAttemptsHaveZeroStart ? 0 : endTime || createdAt;
    let phase = reached(executingAt, this.#at) ? 'RUNNING' : 'PENDING';
    if (!started && attempt.retries > 0) phase = 'WAITING_FOR_RETRY';
    else if (!started) phase = reached(attempt.round.startedAt, this.#at) ? 'BLOCKED' : 'QUEUED';
    return {
      ...this.#states(attempt, phase),
      attempt_number: attempt.number,
      start_time: started ? startedAt : unstarted,
      end_time: endTime,
      setup_duration: started && setupEnd ? setupEnd - startedAt : 0,
      execution_duration: endTime && executionMs(attempt, this.#at),
      cleanup_duration: 0,
    };
  }

  #endTime({ endedAt }: Progress): number {
    return reached(endedAt, this.#at) ? endedAt : 0;
  }

  #roundStates(round: Round) {
    const waiting = reached(round.openedAt, this.#at) ? 'QUEUED' : 'PENDING';
    return this.#states(round, reached(round.startedAt, this.#at) ? 'RUNNING' : waiting);
  }

  #states({ ending, endedAt, stoppingAt }: Progress, phase: string) {
    const { omitsState, omitsStatus } = this.#world.switches;
    const { state, status } =
      ending && reached(endedAt, this.#at)
        ? terminalStates(ending)
        : activeStates(reached(stoppingAt, this.#at) ? 'TERMINATING' : phase);
    // One of the two is always there.
    return { state: omitsState ? undefined : state, status: omitsStatus && !omitsState ? undefined : status };
  }
}

export const runPageUrl = (world: World, run: Run, id = run.id): string =>
  `${world.url}/?o=${world.workspaceId}#job/${run.job.id}/run/${id}`;

function stats(iterations: Attempt[]) {
  const succeeded = iterations.filter(({ ending }) => isSuccess(ending)).length;
  const total = iterations.length;
  const counts = { total_iterations: total, completed_iterations: total, succeeded_iterations: succeeded };
  return { task_run_stats: { ...counts, failed_iterations: total - succeeded } };
}

function activeStates(phase: string) {
  return {
    state: { life_cycle_state: phase, state_message: '', user_cancelled_or_timedout: false },
    status: {
      state: phase === 'WAITING_FOR_RETRY' ? 'WAITING' : phase,
      queue_details: phase === 'QUEUED' ? QUEUE_DETAILS : undefined,
    },
  };
}

function terminalStates(ending: Ending) {
  const { lifeCycle, result, code, message } = ending;
  const type = isSuccess(ending) ? 'SUCCESS' : (TERMINATION_TYPES[code] ?? 'CLIENT_ERROR');
  return {
    state: {
      life_cycle_state: lifeCycle,
      result_state: result,
      state_message: message,
      user_cancelled_or_timedout: ending === CANCELED || ending === TIMED_OUT,
    },
    status: { state: 'TERMINATED', termination_details: { code, type, message } },
  };
}
