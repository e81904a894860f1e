import { LRUCache } from 'lru-cache';
import type * as z from 'zod';
import { wireBody, type RepairRequest, type RunNowRequest } from '../model/runs/requests.ts';
import type { Job, RawSettings, Run, RunSummary, TaskOutput } from '../model/runs/run.ts';
import { maskFor, secretsIn, type Mask } from '../text/known-secrets.ts';
import type { Http } from './http.ts';
import { toJob, toRun, toRunSummary } from './mapping.ts';
import { withMaskedMessages } from './masking.ts';
import { allPages, eachPage } from './paging.ts';
import { permissionsPath, readDirectGrants, readMe, type Grant } from './permissions.ts';
import * as wire from './wire.ts';

const JOBS = '/api/2.2/jobs';

/** The API reads a limit of 0 as its largest. */
const LARGEST_PAGE = 0;
const LARGEST_JOB_PAGE = 100;

export interface RunFilter {
  jobId?: string;
  only?: 'active' | 'completed';
  /** Inclusive bounds on the start time. */
  startedFrom?: number;
  startedTo?: number;
  withAttempts?: boolean;
}

const summaryOf = (run: wire.WireRun) => withMaskedMessages(toRunSummary(run), maskFor(run));

/** A refusal may quote what was sent. */
const post = (endpoint: string, body: object) => ({ path: `${JOBS}/${endpoint}`, body, secrets: secretsIn(body) });

type Output = z.infer<typeof wire.output>;

const KEPT_ERROR_CHARACTERS = 8 * 2 ** 20;

/** A failure is decided again after every wait, and an attempt's error is final once it has one. */
const keptErrors = () =>
  new LRUCache<string, Output>({
    maxSize: KEPT_ERROR_CHARACTERS,
    sizeCalculation: ({ error = '', error_trace: trace = '' }) => error.length + trace.length,
  });

export const jobsApi = (http: Http, errors = keptErrors()) => ({
  /** Every page, with repair history and resolved values. */
  async getRun(runId: string): Promise<Run> {
    const query = { run_id: runId, include_history: true, include_resolved_values: true };
    const run = toRun(await allPages(http, `run ${runId}`, { path: `${JOBS}/runs/get`, query }, wire.runPage));
    return withMaskedMessages(run, maskFor(run));
  },

  /** The first page alone. */
  async getRunSummary(runId: string): Promise<RunSummary> {
    const call = { path: `${JOBS}/runs/get`, query: { run_id: runId } };
    return summaryOf(await http.read(`run ${runId}`, call, wire.runPage));
  },

  /** Yields full-size pages, each fetched when asked for. Their order is not to be relied on. */
  async *listRuns({ jobId, only, startedFrom, startedTo, withAttempts }: RunFilter): AsyncIterable<RunSummary[]> {
    const query = {
      job_id: jobId,
      active_only: only === 'active' || undefined,
      completed_only: only === 'completed' || undefined,
      start_time_from: startedFrom === undefined ? undefined : Math.max(0, Math.ceil(startedFrom)),
      start_time_to: startedTo === undefined ? undefined : Math.floor(startedTo),
      expand_tasks: withAttempts || undefined,
      limit: LARGEST_PAGE,
    };
    const what = jobId === undefined ? 'the list of runs' : `the runs of job ${jobId}`;
    for await (const page of eachPage(http, what, { path: `${JOBS}/runs/list`, query }, wire.runListPage)) {
      yield page.runs.map(summaryOf);
    }
  },

  async getJob(jobId: string): Promise<Job> {
    const call = { path: `${JOBS}/get`, query: { job_id: jobId } };
    return toJob(await allPages(http, `job ${jobId}`, call, wire.jobPage));
  },

  /** An output does not say which secrets its run had, so the caller has to. */
  async getOutput(attemptId: string, mask: Mask): Promise<TaskOutput> {
    const call = { path: `${JOBS}/runs/get-output`, query: { run_id: attemptId } };
    const output = errors.get(attemptId) ?? (await http.read(`the output of task run ${attemptId}`, call, wire.output));
    if (output.error) errors.set(attemptId, output);
    return {
      error: output.error && mask(output.error),
      trace: output.error_trace && mask(output.error_trace),
      childRunId: output.run_job_output?.run_id,
    };
  },

  repair: (request: RepairRequest) => http.write(post('runs/repair', wireBody(request)), wire.repairId),
  runNow: (request: RunNowRequest) => http.write(post('run-now', wireBody(request)), wire.newRunId),

  /** Every job, or those of one name in any case. Their settings are as a listing gives them: no tasks, or the first 100. */
  async *listJobs({ name, withTasks }: { name?: string; withTasks?: true } = {}): AsyncIterable<Job[]> {
    const call = { path: `${JOBS}/list`, query: { name, expand_tasks: withTasks, limit: LARGEST_JOB_PAGE } };
    for await (const page of eachPage(http, 'the list of jobs', call, wire.jobListPage)) {
      yield page.jobs.map((job) => toJob([job]));
    }
  },

  /** Has no idempotency token. */
  create: (settings: RawSettings) => http.write(post('create', settings), wire.newJobId),
  reset: (jobId: string, settings: RawSettings) =>
    http.write(post('reset', wireBody({ job_id: jobId, new_settings: settings })), wire.noId),
  /** Replaces the entries of `tasks` and `job_clusters` that it is given, by key. It takes Can Manage. */
  update: (jobId: string, settings: RawSettings) =>
    http.write(post('update', wireBody({ job_id: jobId, new_settings: settings })), wire.noId),
  submit: (request: RawSettings) => http.write(post('runs/submit', request), wire.newRunId),
  /** A job run or one attempt. It ends some time afterwards. */
  cancel: (runId: string) => http.write(post('runs/cancel', wireBody({ run_id: runId })), wire.noId),

  /** The job's direct permissions. Setting them replaces them all. */
  getPermissions: (jobId: string) => readDirectGrants(http, jobId),
  setPermissions: (jobId: string, grants: Grant[]) =>
    http.write({ path: permissionsPath(jobId), method: 'PUT', body: { access_control_list: grants } }, wire.noId),
  /** The caller's user name, or application id. */
  whoAmI: async () => (await readMe(http)).userName,
});

export type JobsApi = ReturnType<typeof jobsApi>;
