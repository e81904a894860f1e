import type { JobsApi } from '../../databricks/jobs.ts';
import type { Read } from '../../decide/facts.ts';
import { editedJobs } from '../../ledger/job-edits.ts';
import { readHeldJobs } from '../../ledger/backlog.ts';
import type { SweepCursor } from '../../ledger/sweep-cursor.ts';
import type { Job, RunSummary } from '../../model/runs/run.ts';
import { findWorkspace, type Services, type Workspace } from '../../services.ts';
import { HOUR } from '../../util/clock.ts';
import { noteJobsWithoutRetries, readReportedSuccesses } from './deferral.ts';
import { handleDueRun } from './due.ts';
import { findMissing, firstCursor, listingsFor } from './endings.ts';
import { checkEditedJob } from './job-edits.ts';
import { reviewHeldJob } from './held-jobs.ts';
import { checkLongRun } from './long-runs.ts';
import { spansOf, type Spans } from './spans.ts';
import { timeBudget } from './time-budget.ts';

/** The listings have this share of the time to themselves. After it the other work starts, and they go on beside it. */
const LISTINGS_SHARE = 0.4;

/** While listings fail, new executions would likely die too. Spacing them out keeps a short outage from using them up. */
const RESTART_DELAY_MS = HOUR;

/** What the parts of one sweep share. */
export interface SweepContext {
  services: Services;
  workspace: Workspace;
  jobs: JobsApi;
  budget: ReturnType<typeof timeBudget>;
  /** When each run is due, by id. */
  queues: Record<'following' | 'held', ReadonlyMap<string, number>>;
  /** When each job that may have held runs is due, by id. */
  heldJobs: ReadonlyMap<string, number>;
  cursor: SweepCursor;
  spans: Spans;
  /** The runs that a webhook has said have succeeded since the last sweep. */
  reportedSuccesses: ReadonlySet<string>;
  /** The runs that it has listed or read, has started an execution for, and is to check the length of. */
  seen: Set<string>;
  triggered: Map<string, Promise<void>>;
  longRunsDue: Map<string, RunSummary>;
  /** The last run that it has seen succeed, by the id of its job. */
  lastSuccesses: Map<string, RunSummary>;
  jobReads: Map<string, Promise<Read<Job>>>;
}

/**
 * Finds what webhooks miss in one workspace, and saves how far it got within `allowedMs`. Two sweeps may overlap: each
 * has dealt with every run that its cursor drops, so whichever saves first is right and the other's save is refused.
 */
export async function sweep(services: Services, name: string, allowedMs: number) {
  const { ledger } = services;
  const workspace = findWorkspace(services.workspaces, name);
  const budget = timeBudget(services, allowedMs);
  const now = budget.startedAt;
  const [following, held, closed, heldJobs] = await Promise.all([
    ledger.queue('following', name),
    ledger.queue('held', name),
    ledger.queue('closed', name, now),
    readHeldJobs(ledger.table, name),
  ]);
  const triggered = new Map<string, Promise<void>>();

  /** The longest overdue first. */
  function dueRuns(restartDelayMs: number) {
    const dueBy = (queue: Map<string, number>, time: number) => [...queue].filter(([, dueAt]) => dueAt <= time);
    return [...dueBy(following, now - restartDelayMs), ...dueBy(held, now), ...closed]
      .sort((a, b) => a[1] - b[1])
      .flatMap(([id]) => (triggered.has(id) ? [] : { id }));
  }
  const handleDue = ({ id }: { id: string }) => handleDueRun(services, workspace, id);

  const saved = await ledger.sweepCursor(name).catch(async (error: unknown) => {
    await budget.waitFor(budget.forEachRun(dueRuns(0), handleDue));
    throw error;
  });
  const cursor = saved ?? firstCursor(now);
  const reportedSuccesses = await readReportedSuccesses({ services, workspace, cursor, budget });
  const context: SweepContext = {
    services,
    workspace,
    jobs: workspace.databricks.jobs,
    budget,
    queues: { following, held },
    heldJobs,
    cursor,
    spans: spansOf(cursor, now, reportedSuccesses.size > 0),
    reportedSuccesses,
    seen: new Set(),
    triggered,
    longRunsDue: new Map(),
    lastSuccesses: new Map(),
    jobReads: new Map(),
  };

  let failing = false;
  const listings = Promise.all(
    listingsFor(context).map(async (list) => {
      if (!(await budget.attempt(() => list(context)))) failing = true;
    }),
  );
  const edits = budget.attempt(async () => {
    const edited = (await editedJobs(ledger.table, name)).map((id) => ({ id }));
    await budget.forEachRun(edited, ({ id }) => checkEditedJob(services, workspace, id));
  });
  await budget.waitFor(Promise.all([listings, edits]), LISTINGS_SHARE);
  const due = dueRuns(failing ? RESTART_DELAY_MS : 0);
  await budget.waitFor(Promise.all([listings, findMissing(context), budget.forEachRun(due, handleDue)]));
  await budget.waitFor(budget.forEachRun([...context.longRunsDue.values()], (run) => checkLongRun(context, run)));
  const jobsDue = [...heldJobs].flatMap(([id, dueAt]) => (dueAt <= now || context.lastSuccesses.has(id) ? { id } : []));
  await budget.waitFor(budget.forEachRun(jobsDue, ({ id }) => reviewHeldJob(context, id)));

  await budget.waitFor(budget.attempt(() => noteJobsWithoutRetries(context)));

  await ledger.saveSweepCursor(name, cursor);
  if (budget.errors.length > 0) throw budget.errors[0];
  return {
    workspace: name,
    /** Runs that are tracked until they end. */
    active: cursor.active.size,
    /** Runs for which this sweep triggered a reconcile. */
    triggered: triggered.size,
    /** Executions, holds and closed runs that were due another check. */
    due: due.length,
  };
}
