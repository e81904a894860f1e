import { Warehouse } from '../../databricks/warehouse.ts';
import { readAuditCursor, readAuditedJobs, saveAuditCursor, type AuditUnderWay } from '../../ledger/audit-cursor.ts';
import type { AuditReport } from '../../model/remembered.ts';
import { findWorkspace, type Services, type Workspace } from '../../services.ts';
import { oneLine } from '../../text/plain.ts';
import { maskSecrets } from '../../text/secrets.ts';
import { DAY, HOUR, SECOND } from '../../util/clock.ts';
import { orFailure, ReadFailed, StillRunning } from '../../util/errors.ts';
import { timeBudget } from '../sweep/time-budget.ts';
import { conclude } from './conclude.ts';
import { jobsInTurn, readSample } from './sample.ts';
import { readTableActivity } from './table-activity.ts';

// Once a day, runs that succeeded are compared with what a decision would have believed of them.

/** Bounds a day's calls to Databricks, at about four for each task. The jobs beyond it are first in line tomorrow. */
export const TASKS_A_DAY = 200;
/** After the first sweep, so that a new stack starts no warehouse while it is being set up. */
const FIRST_AFTER_MS = 12 * HOUR;
/** After this, whatever is still unanswered counts as unread. */
const GIVE_UP_MS = 2 * HOUR;
/** A statement can keep its request waiting for ten seconds. */
const STATEMENT_MS = 12 * SECOND;
const MAX_UNREAD = 20;

type Budget = ReturnType<typeof timeBudget>;

/**
 * Takes a workspace's audit as far as it can within `allowedMs`, starting one if it is due or `begin` says so. It never
 * sleeps. Two passes may overlap: they find the same, and the later save is refused.
 */
export async function continueAudit(services: Services, name: string, allowedMs: number, begin = false) {
  const { table } = services.ledger;
  const workspace = findWorkspace(services.workspaces, name);
  const budget = timeBudget(services, allowedMs);
  const now = budget.startedAt;
  const saved = await readAuditCursor(table, name);
  const cursor = saved ?? { dueAt: now + FIRST_AFTER_MS };
  const begins = !cursor.underWay && (begin || now >= cursor.dueAt);
  if (begins) {
    cursor.dueAt = now + DAY;
    cursor.underWay = await plan(services, workspace, now);
    // At once, so that code which kills every pass is given up on in the end.
    if (!(await saveAuditCursor(table, name, cursor))) return { pending: true, latest: cursor.latest };
  }
  const report = cursor.underWay && (await advance(services, workspace, cursor.underWay, budget, now + allowedMs));
  if (!saved || cursor.underWay)
    await saveAuditCursor(table, name, report ? { ...cursor, underWay: undefined, latest: report } : cursor);
  if (report) services.log[report.unread.length > 0 ? 'warn' : 'info']('Audited', { workspace: name, ...report });
  if (budget.errors.length > 0) throw budget.errors[0];
  return { pending: !report && cursor.underWay !== undefined, latest: report ?? cursor.latest };
}

async function plan(services: Services, workspace: Workspace, beganAt: number): Promise<AuditUnderWay> {
  const jobs = workspace.databricks.sql
    ? await orFailure(jobsInTurn(services, workspace))
    : new ReadFailed('no SQL warehouse is configured (warehouseId, or DATABRICKS_WAREHOUSE_ID)');
  const empty = { beganAt, waiting: [], visited: [], spent: 0, samples: [], unread: [] };
  if (jobs instanceof ReadFailed) return { ...empty, unread: [`Nothing was audited: ${jobs.message}`] };
  return { ...empty, waiting: jobs.slice(0, TASKS_A_DAY) };
}

async function advance(
  services: Services,
  workspace: Workspace,
  underWay: AuditUnderWay,
  budget: Budget,
  endsAt: number,
): Promise<AuditReport | undefined> {
  const { clock, ledger } = services;
  const { samples, unread, beganAt } = underWay;
  const isLate = clock.now() - beganAt > GIVE_UP_MS;
  if (isLate && underWay.waiting.length > 0) {
    unread.push(`Job ${underWay.waiting[0]!.id}: its code was not read in time`);
    underWay.visited.push(underWay.waiting[0]!.id);
    underWay.waiting = [];
  }
  await budget.waitFor(budget.attempt(() => takeSamples(services, workspace, underWay, budget)));
  const submitUntil = endsAt - STATEMENT_MS;
  if (underWay.waiting.length > 0 || clock.now() >= submitUntil) return undefined;

  const audited = await readAuditedJobs(ledger.table, workspace.name);
  // What a past run did does not go stale, however far apart the passes are.
  const submitted = underWay.submitted && { ...underWay.submitted, at: clock.now() };
  const warehouse = new Warehouse(workspace.databricks.sql, clock, submitted, { submitUntil });
  const activity =
    samples.length > 0
      ? await readTableActivity(warehouse, { samples, audited, now: beganAt })
      : { lineage: [], histories: new Map() };
  if (!isLate && [activity.lineage, ...activity.histories.values()].some((read) => read instanceof StillRunning)) {
    underWay.submitted = warehouse.submitted;
    return undefined;
  }
  const withdrawn = await conclude(services, workspace.name, underWay, audited, activity);
  const shown = unread.slice(0, MAX_UNREAD).map((line) => oneLine(maskSecrets(line), 400));
  return { at: clock.now(), jobs: samples.length, withdrawn, unread: shown };
}

/** One job at a time, so that the audit never competes with a repair for Databricks' rate limits. */
async function takeSamples(services: Services, workspace: Workspace, underWay: AuditUnderWay, budget: Budget) {
  while (underWay.waiting.length > 0 && budget.hasTime()) {
    const job = underWay.waiting[0]!;
    const sample = await orFailure(readSample(services, workspace, job));
    const tasks = !sample || sample instanceof ReadFailed ? [] : sample.tasks;
    if (sample instanceof ReadFailed) underWay.unread.push(`Job ${job.id}: ${sample.message}`);
    else if (sample && tasks.length > 0) underWay.samples.push(sample);
    underWay.visited.push(job.id);
    underWay.spent += Math.max(1, tasks.length);
    underWay.waiting = underWay.spent < TASKS_A_DAY ? underWay.waiting.slice(1) : [];
  }
}
