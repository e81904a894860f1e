import type { Server } from 'node:http';
import type { Compute } from './compute/compute.ts';
import { Random } from './core/random.ts';
import { DEFAULT_SWITCHES, type Switches } from './core/switches.ts';
import { type Clock, ManualClock, Timeline } from './core/timeline.ts';
import { DEFAULT_TIMING, type Timing, World } from './core/world.ts';
import type { QueryHistory } from './delta/query-history.ts';
import type { Reader, Row, TableKind, Write } from './delta/tables.ts';
import type { Warehouse } from './delta/warehouse.ts';
import type { Auth } from './http/auth.ts';
import { codeRoutes } from './http/code-routes.ts';
import { computeRoutes } from './http/compute-routes.ts';
import type { Faults } from './http/faults.ts';
import { Gateway, type HttpRequest, type HttpResponse } from './http/gateway.ts';
import { inputRoutes } from './http/input-routes.ts';
import { deleteJob, jobRoutes } from './http/job-routes.ts';
import { pipelineRoutes } from './http/pipeline-routes.ts';
import { runRoutes } from './http/run-routes.ts';
import { serve } from './http/server.ts';
import { workspaceRoutes } from './http/workspace-routes.ts';
import { Inputs } from './inputs.ts';
import type { JobSettings } from './jobs/settings.ts';
import { assemble, type Parts } from './parts.ts';
import { Records, type RunRecord, runRecord } from './records.ts';
import type { Behaviours } from './runs/behaviour.ts';
import { lastRound } from './runs/model.ts';
import { type Overrides, readOverrides } from './runs/parameters.ts';
import type { RepairRequest } from './runs/repairs.ts';
import { Sources } from './sources.ts';
import type { Webhooks } from './webhooks.ts';

export interface WorkspaceOptions {
  seed?: number;
  /** Default: `Date.now`, real or faked. */
  clock?: Clock;
  /** Play events on time through the global `setTimeout`, with nobody calling. Default: true if no clock is given. */
  selfDriving?: boolean;
  switches?: Partial<Switches>;
  timing?: Partial<Timing>;
  /** Enforce Databricks' limits for each second. Default false. */
  rateLimits?: boolean;
  /** False keeps only the counts of requests, for long simulations. */
  keepRequests?: boolean;
  workspaceId?: string;
  /** The address in page URLs and OAuth discovery, until `listen` replaces it. */
  url?: string;
}

export interface StartOptions extends Overrides {
  /** Default: PERIODIC if the job has a schedule, CONTINUOUS if it is continuous, else ONE_TIME. */
  trigger?: string;
  /** For this run alone. */
  behaviours?: Behaviours;
}

const PERSON = 'person@example.com';

/** A simulated Databricks workspace. Its methods are what people do there; the product sees only `handle`. */
export class Workspace {
  /** A personal access token with every right, of the principal `tuckpoint`. */
  readonly token: string;
  readonly records: Records;
  readonly faults: Faults;
  readonly inputs: Inputs;
  readonly code: Sources;
  /** Short for `code.add` and `code.edit`, which most scenes need. */
  readonly addCode: Sources['add'] = (code) => this.code.add(code);
  readonly editCode: Sources['edit'] = (code) => this.code.edit(code);
  readonly auth: Pick<Auth, 'addToken' | 'revokeToken' | 'addClient' | 'expireTokens' | 'unifiedAccountId'>;
  readonly webhooks: Pick<Webhooks, 'add' | 'destinations' | 'policy' | 'receiver' | 'answered'>;
  readonly warehouse: Pick<Warehouse, 'id' | 'stop' | 'rowsPerChunk' | 'fails'>;
  readonly queryHistory: Pick<QueryHistory, 'visible'>;
  readonly compute: Pick<Compute, 'cloud' | 'droughts' | 'policies'>;
  /** Both can be changed at any time. */
  readonly switches: Switches;
  readonly timing: Timing;
  readonly #clock: Clock;
  readonly #parts: Parts;
  readonly #gateway: Gateway;
  #server: Server | undefined;

  constructor(options: WorkspaceOptions = {}) {
    this.#clock = options.clock ?? { now: () => Date.now() };
    this.switches = { ...DEFAULT_SWITCHES, ...options.switches };
    this.timing = { ...DEFAULT_TIMING, ...options.timing };
    const timeline = new Timeline(this.#clock, options.selfDriving ?? !options.clock);
    const world = new World(timeline, new Random(options.seed ?? 1), this.switches, this.timing, options.workspaceId);
    world.url = options.url ?? world.url;
    const parts = (this.#parts = assemble(world));
    const routes = {
      ...runRoutes(parts),
      ...jobRoutes(parts),
      ...pipelineRoutes(parts),
      ...workspaceRoutes(parts),
      ...codeRoutes(parts),
      ...inputRoutes(parts),
      ...computeRoutes(parts),
      ...parts.warehouse.routes(),
      ...parts.queries.routes(),
    };
    this.#gateway = new Gateway(world, parts.auth, routes);
    this.#gateway.rateLimits = options.rateLimits ?? false;
    this.#gateway.keepRequests = options.keepRequests ?? true;
    this.records = new Records(parts, this.#gateway);
    this.faults = this.#gateway.faults;
    this.inputs = new Inputs(parts);
    this.code = new Sources(parts);
    this.auth = parts.auth;
    this.compute = parts.compute;
    this.webhooks = parts.webhooks;
    this.warehouse = parts.warehouse;
    this.queryHistory = parts.queries;
    this.token = parts.auth.addToken({ name: 'tuckpoint' });
  }

  get id(): string {
    return this.#parts.world.workspaceId;
  }

  get url(): string {
    return this.#parts.world.url;
  }

  // Transport

  handle(request: HttpRequest): HttpResponse {
    const response = this.#act(() => this.#gateway.handle(request));
    const { later } = response;
    // Nobody else would move this clock. Requests that are sent together wait together.
    if (later && this.#clock instanceof ManualClock)
      setImmediate(() => this.skip(Math.max(0, later.dueAt - this.#clock.now())));
    return response;
  }

  /** Serves HTTP on 127.0.0.1, and returns the URL. */
  async listen(port = 0): Promise<string> {
    const { server, url } = await serve((request) => this.handle(request), port);
    this.#server = server;
    return (this.#parts.world.url = url);
  }

  async close(): Promise<void> {
    this.#parts.world.timeline.stop();
    const server = this.#server;
    if (server) await new Promise((resolve) => server.close(resolve).closeAllConnections());
  }

  // Time

  /** Plays every event that is due by the clock. */
  advance(): void {
    this.#act(() => undefined);
  }

  nextEventAt(): number | undefined {
    return this.#parts.world.timeline.nextEventAt();
  }

  /** Moves a ManualClock on by this much, or until nothing is left to happen. */
  skip(ms?: number): void {
    const clock = this.#clock;
    if (!(clock instanceof ManualClock)) throw new Error('skip() needs a workspace with a ManualClock.');
    const until = clock.time + (ms ?? Infinity);
    for (let next = this.nextEventAt(); next !== undefined && next <= until; next = this.nextEventAt()) {
      clock.time = Math.max(clock.time, next);
      this.advance();
    }
    if (ms !== undefined) clock.time = until;
  }

  /** Acts later, in order with the workspace's own events. */
  after(ms: number, action: () => void): void {
    this.#act(({ world }) => world.timeline.after(ms, action));
  }

  /** Acts in the past and plays on to the present, to set a scene. Go oldest first. */
  ago<T>(ms: number, action: () => T): T {
    return this.#parts.world.timeline.act(action, ms);
  }

  /** Called whenever a run or one of its repairs ends. */
  onRunEnd(listener: (run: RunRecord) => void): void {
    this.#parts.scheduler.endListeners.push((run) => listener(runRecord(this.#parts, run)));
  }

  // Jobs

  addJob(settings: JobSettings, behaviours: Behaviours = {}, id?: string): string {
    return this.#act(({ jobs }) => jobs.create(settings, PERSON, { ...behaviours }, id).id);
  }

  /** Sets behaviours for one job, or for every job and submitted run that has none of its own. */
  behave(behaviours: Behaviours, jobId?: string): void {
    this.#act(({ jobs, scheduler }) =>
      Object.assign((jobId ? jobs.get(jobId) : scheduler.executor).behaviours, behaviours),
    );
  }

  /** A copy of the settings as saved. */
  job(id: string): JobSettings {
    return this.#act(({ jobs }) => structuredClone(jobs.get(id).graph.settings));
  }

  jobIds(): string[] {
    return this.#act(({ jobs }) => jobs.all().map(({ id }) => id));
  }

  /** `edit` changes the settings in place. */
  editJob(id: string, edit: (settings: JobSettings) => void): void {
    const settings = this.job(id);
    edit(settings);
    this.#act(({ jobs }) => jobs.reset(id, settings));
  }

  deleteJob(id: string): void {
    this.#act((parts) => deleteJob(parts, id));
  }

  // Runs

  start(jobId: string, { trigger, behaviours, ...parameters }: StartOptions = {}): string {
    return this.#act(({ jobs, scheduler }) => {
      const job = jobs.get(jobId);
      const { schedule, continuous } = job.graph.settings;
      trigger ??= continuous ? 'CONTINUOUS' : schedule && 'PERIODIC';
      return scheduler.launch(job, { by: PERSON, trigger, behaviours, overrides: readOverrides(parameters) }).id;
    });
  }

  /** Cancels a run, or the latest attempt of one of its tasks. */
  cancel(runId: string, taskKey?: string): void {
    this.#act(({ store, scheduler }) => {
      const run = store.get(runId);
      if (taskKey === undefined) return scheduler.cancel(run);
      const attempt = run.latest.get(taskKey);
      if (!attempt) throw new Error(`Run ${runId} has no task ${taskKey}.`);
      scheduler.cancelTask(attempt);
    });
  }

  /**
   * Repairs as the Repair button does: all failed tasks, with the run's parameters and latest repair id, unless
   * `request` says otherwise. Returns the repair's id, or throws the refusal as an ApiError.
   */
  repair(runId: string, request: Partial<RepairRequest> = {}, by = PERSON): string {
    return this.#act(({ store, repairs }) => {
      const { repairId, overrides } = lastRound(store.get(runId));
      const selector = request.rerun_tasks ? {} : { rerun_all_failed_tasks: true };
      return repairs.request({ run_id: runId, latest_repair_id: repairId, ...selector, ...overrides, ...request }, by);
    });
  }

  deleteRun(runId: string): void {
    this.#act(({ store }) => {
      const run = store.get(runId);
      if (!lastRound(run).ending) throw new Error(`Run ${runId} is active and cannot be deleted.`);
      store.delete(run);
    });
  }

  // Tables

  /** A write also creates its table. */
  addTable(table: string, rows?: Row[], kind?: TableKind): void {
    this.#act(({ tables }) => {
      const created = tables.ensure(table);
      if (rows) created.seed(rows);
      if (kind) created.kind = kind;
    });
  }

  /** Something reads a table. Lineage shows it an hour later. */
  read(table: string, reader: Reader): void {
    this.#act(({ tables }) => tables.read(table, reader));
  }

  /** A commit that names no job, or one by a real run of an unrelated job. */
  write(write: Write, from: 'outside' | 'another job' = 'outside'): void {
    this.#act(({ tables, scheduler }) =>
      from === 'outside' ? tables.write(write, { user: PERSON }) : scheduler.writeInOwnRun(write, PERSON, 'JOB_RUN'),
    );
  }

  /** Drops all but the newest commits from a table's history. */
  expireHistory(table: string, keep = 1): void {
    this.#act(({ tables }) => tables.get(table).expireHistory(keep));
  }

  vacuum(table: string): void {
    this.#act(({ tables }) => tables.get(table).vacuum({ user: PERSON }));
  }

  #act<T>(action: (parts: Parts) => T): T {
    return this.#parts.world.timeline.act(() => action(this.#parts));
  }
}
