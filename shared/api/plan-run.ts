import { Warehouse } from '../databricks/warehouse.ts';
import { repairsSpent } from '../decide/budget.ts';
import { decide } from '../decide/decide.ts';
import { gather } from '../evidence/gather.ts';
import { withJobEdits, withoutOurEdits } from '../evidence/job-edits.ts';
import { readNamedRun, type ReadingServices } from '../evidence/load.ts';
import { readPlanStatements, savePlanStatements } from '../ledger/plans.ts';
import type { Table } from '../ledger/table.ts';
import type { Choices } from '../model/approval.ts';
import { note } from '../model/reasons.ts';
import type { Submitted } from '../model/delta/submitted.ts';
import type { RunRef } from '../model/runs/ids.ts';
import { masked } from '../model/runs/parameters.ts';
import { moment } from '../text/phrases.ts';
import { SECOND } from '../util/clock.ts';
import { Unavailable } from '../util/errors.ts';
import { backoff, poll } from '../util/retry.ts';
import { applyChoices } from './choices.ts';
import type { Plan } from './operations/plan.ts';

// The API has 29 seconds for a call, and a statement can keep its request waiting for ten.
const WAIT_FOR_MS = 10 * SECOND;
const SUBMIT_FOR_MS = 20 * SECOND;
const CALL_TIMEOUT_MS = 25 * SECOND;

export type NamedRun = Awaited<ReturnType<typeof readNamedRun>>;

/**
 * Decides as the coordinator would, and changes nothing. It waits up to `timeoutMs` for a warehouse to start. With 0
 * it answers within the time of one call to the API, and its caller asks again while the plan is pending.
 */
export async function planRun(
  services: ReadingServices,
  run: RunRef,
  choices: Choices = {},
  timeoutMs = 0,
): Promise<Plan> {
  const { clock, ledger } = services;
  if (timeoutMs === 0 && ledger) {
    const read = (named: NamedRun, warehouse: Warehouse) => planOf(services, named, warehouse, choices);
    const { found, pending } = await readInOneCall(services, ledger.table, run, read);
    // A hold too is asked for again, so that the person sees all of its reasons.
    return { ...found, pending };
  }
  async function read(previous?: { submitted?: Submitted }) {
    const named = await readNamedRun(services, run);
    const warehouse = new Warehouse(named.workspace.databricks.sql, clock, previous?.submitted);
    return { plan: await planOf(services, named, warehouse, choices), submitted: warehouse.submitted };
  }
  const { plan } = await poll<Awaited<ReturnType<typeof read>>>(clock, read, {
    until: ({ submitted }) => !submitted,
    delayMs: backoff(SECOND / 2, 5 * SECOND, 1.5),
    timeoutMs,
  });
  return plan;
}

/** Gives up on reads that Databricks is slow to answer, while there is still time to say so. */
function within<T>(leftMs: number, reading: Promise<T>): Promise<T> {
  const late = Promise.withResolvers<never>();
  const message = `Databricks did not answer in the ${CALL_TIMEOUT_MS / SECOND} s that a call has. Ask again.`;
  const timer = setTimeout(late.reject, leftMs, new Unavailable(message));
  return Promise.race([reading, late.promise]).finally(() => clearTimeout(timer));
}

/**
 * Reads a run's tables within the time of one call to the API. The ledger carries the statements to the next call,
 * so that each is submitted once, unless `suffices` says that the caller will not ask again.
 */
export async function readInOneCall<T>(
  services: ReadingServices,
  table: Table,
  run: RunRef,
  read: (named: NamedRun, warehouse: Warehouse) => Promise<T>,
  suffices: (found: T) => boolean = () => false,
): Promise<{ named: NamedRun; found: T; pending: boolean }> {
  const { clock } = services;
  const startedAt = clock.now();
  const [named, earlier] = await within(
    CALL_TIMEOUT_MS,
    Promise.all([readNamedRun(services, run), readPlanStatements(table, run, clock.now())]),
  );
  const warehouse = new Warehouse(named.workspace.databricks.sql, clock, earlier, {
    waitUntil: startedAt + WAIT_FOR_MS,
    submitUntil: startedAt + SUBMIT_FOR_MS,
  });
  let done = false;
  try {
    const found = await within(startedAt + CALL_TIMEOUT_MS - clock.now(), read(named, warehouse));
    done = suffices(found);
    return { named, found, pending: !done && warehouse.submitted !== undefined };
  } finally {
    const submitted = done ? undefined : warehouse.submitted;
    if (earlier || submitted) await savePlanStatements(table, run, clock.now(), submitted);
  }
}

async function planOf(
  { clock, ledger }: ReadingServices,
  { workspace, ref, identity, loaded }: NamedRun,
  warehouse: Warehouse,
  choices: Choices,
): Promise<Plan> {
  const jobs = withoutOurEdits(workspace.databricks.jobs, { clock, ledger }, workspace.name);
  const asOwners = await withJobEdits(ledger, workspace.name, loaded);
  const facts = await gather({ ...workspace.databricks, jobs, warehouse }, applyChoices(asOwners, choices));
  const { verdict, reasons, tasks, rerun, until = 0 } = decide(facts);
  if (rerun && until > clock.now()) reasons.push(note('back-off', `The repair would wait until ${moment(until)}.`));
  return {
    ...ref,
    jobId: loaded.run.jobId,
    jobName: identity?.name ?? loaded.run.name,
    runUrl: loaded.run.url,
    repairs: repairsSpent(loaded),
    verdict,
    reasons,
    tasks,
    rerun: rerun && masked(rerun, loaded.mask),
    pending: warehouse.submitted !== undefined && verdict === 'wait',
  };
}
