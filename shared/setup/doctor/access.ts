import type { Principal } from '../../databricks/admin.ts';
import { sourcePathOf } from '../../decide/changes/source.ts';
import { readQueries } from '../../evidence/reader.ts';
import { innerSettings, isRecord } from '../../model/runs/parameters.ts';
import type { Job, TaskDefinition } from '../../model/runs/run.ts';
import { isSchema } from '../../policy/schema.ts';
import { count, list } from '../../text/phrases.ts';
import { DAY } from '../../util/clock.ts';
import { orFailure, ReadFailed, Unavailable } from '../../util/errors.ts';
import { mapWithProgress, policyFor, type SetupContext } from '../context.ts';
import { describeJob } from '../jobs.ts';
import { blockingWarehouse } from '../sql.ts';
import { declaredNames, declaredWrites, type Survey } from '../survey.ts';
import { broken, ok, orOk, warning, type Finding } from './finding.ts';
import { checkWarehouseCost } from './warehouse-cost.ts';

const MAY_REPAIR = new Set(['CAN_MANAGE_RUN', 'CAN_MANAGE', 'IS_OWNER']);

export async function checkPermissions(context: SetupContext, me: Principal, jobs: readonly Job[]): Promise<Finding[]> {
  if (me.groups.includes('admins'))
    return [ok('permissions', `${me.name} is a workspace admin, and so may repair any job.`)];
  const holders = new Set([me.name, ...me.groups, 'users']);
  const findings = await mapWithProgress(context, 'Reading permissions', jobs, async (job): Promise<Finding[]> => {
    const grants = await orFailure(context.admin.jobGrants(job.id));
    const fix = `Give ${me.name} Can Manage Run on the job, unless it has that through a nested group, which is not visible here.`;
    if (grants instanceof ReadFailed)
      return [warning('permissions', `${describeJob(job)}: ${grants.message}`, fix, job.id)];
    if (grants.some(({ to, levels }) => holders.has(to) && levels.some((level) => MAY_REPAIR.has(level)))) return [];
    const report = policyFor(context, job).mode === 'observe' ? warning : broken;
    return [report('permissions', `${me.name} may not repair ${describeJob(job)}.`, fix, job.id)];
  });
  return orOk(findings.flat(), 'permissions', `${me.name} may repair ${count(jobs.length, 'job')}.`);
}

/** Running a job takes no permission on its notebooks, but seeing that one has been edited does. */
export async function checkNotebooks(context: SetupContext, me: Principal, jobs: readonly Job[]): Promise<Finding[]> {
  const findings = await mapWithProgress(context, 'Checking notebooks', jobs, async (job): Promise<Finding[]> => {
    const paths = new Set(job.tasks.flatMap((task) => sourcePathOf(task) ?? []));
    // Permissions are usually given on folders, so one path stands for each.
    const samples = new Map([...paths].map((path) => [path.slice(0, path.lastIndexOf('/')), path]));
    const unread = new Map<string, ReadFailed>();
    for (const [folder, path] of samples) {
      const editedAt = await orFailure(context.databricks.editedAt(path));
      if (editedAt instanceof ReadFailed) unread.set(folder || path, editedAt);
    }
    const [failure] = unread.values();
    if (!failure) return [];
    const message = `Edits to the code of ${describeJob(job)} cannot be seen, so a failure that is over an hour old is held: ${failure.message}`;
    const fix = `Give ${me.name} Can Read on ${list([...unread.keys()], 3)}. A scoped token or secret also needs the scope "workspace".`;
    return [warning('permissions', message, fix, job.id)];
  });
  return findings.flat();
}

/** Whether it can be used, and if so, what it costs. */
export async function checkWarehouse(context: SetupContext, jobs: readonly Job[]): Promise<[Finding, ...Finding[]]> {
  const { warehouseId: id } = context;
  const report = jobs.some((job) => declaredWrites(context, job).length > 0) ? broken : warning;
  if (!id) {
    const message =
      'No SQL warehouse is set, so tables were not checked, and a task that declares `writes` is always held.';
    const fix = 'Set DATABRICKS_WAREHOUSE_ID, or warehouse_id in the profile, and warehouseId on the stack.';
    return [report('warehouse', message, fix)];
  }
  const warehouse = await orFailure(context.admin.warehouse(id));
  const fix = 'Copy the id from the page of a SQL warehouse, and grant Can Use on it.';
  if (warehouse instanceof ReadFailed) return [report('warehouse', warehouse.message, fix)];
  const message = `SQL warehouse ${id} is ${warehouse.state.toLowerCase()}.`;
  if (warehouse.state.startsWith('DELET')) return [report('warehouse', message, fix)];
  return [ok('warehouse', message), ...(jobs.length > 0 ? [await checkWarehouseCost(context, jobs, warehouse)] : [])];
}

/** Whether the history of each declared table can be read. */
export async function checkDeclaredTables(
  context: SetupContext,
  { jobs, unreadable, unanswered }: Survey,
): Promise<Finding[]> {
  const declared = [...declaredNames(context, jobs).difference(unanswered)];
  const findings = await mapWithProgress(context, 'Checking declared tables', declared, async (name) => {
    const listed = isSchema(name) ? await orFailure(blockingWarehouse(context).tablesIn(name)) : undefined;
    if (listed instanceof Unavailable)
      return [warning('tables', `${name} was not checked: ${listed.message}`, 'Run it again.')];
    const why = listed instanceof ReadFailed ? listed.message : unreadable.get(name);
    const fix = 'Correct the name in the policy, or grant USE CATALOG, USE SCHEMA and SELECT on it.';
    return why ? [broken('tables', `${name} is declared, but cannot be read: ${why}`, fix)] : [];
  });
  return declared.length > 0
    ? orOk(findings.flat(), 'tables', `What the policy declares can be read: ${list(declared, 3)}.`)
    : [];
}

const DAYS = 30;

/** The warehouse that a task sends statements to: '' if only its dbt profile names it. */
function warehouseOf(task: TaskDefinition): string | undefined {
  const { sql_task: sql, dbt_task: dbt, notebook_task: notebook } = innerSettings(task);
  const kind = sql ?? dbt ?? notebook;
  if (isRecord(kind) && typeof kind.warehouse_id === 'string') return kind.warehouse_id;
  return dbt ? '' : undefined;
}

const runsAs = ({ settings: { run_as: who } }: Job) =>
  isRecord(who) ? (who.user_name ?? who.service_principal_name) : undefined;

/** Without Can Monitor, Query History leaves out others' statements and gives no error. So one has to be seen. */
export async function checkQueryHistory(
  context: SetupContext,
  me: Principal,
  jobs: readonly Job[],
): Promise<Finding[]> {
  const uses = jobs.flatMap((job) => job.tasks.flatMap((task) => warehouseOf(task) ?? []).map((id) => ({ id, job })));
  const now = context.clock.now();
  const byWarehouse = [...Map.groupBy(uses, ({ id }) => id)];
  return mapWithProgress(context, 'Reading Query History', byWarehouse, async ([id, some]): Promise<Finding> => {
    const users = [...new Set(some.map(({ job }) => job))];
    const where = id ? `SQL warehouse ${id}` : 'the warehouses of dbt profiles';
    const filter = { startedFrom: now - DAYS * DAY, startedTo: now, warehouseId: id || undefined };
    const queries = await orFailure(readQueries(context.databricks.listQueries, filter));
    const risk = `A statement that outlives a task of ${list(users.map(describeJob), 3)} is then given only settleSeconds to end.`;
    const fix = `Give ${me.name} Can Monitor on ${where}. A scoped token or secret also needs the scope "query-history".`;
    if (queries instanceof ReadFailed) return warning('permissions', `${queries.message} ${risk}`, fix);
    const sees =
      me.groups.includes('admins') ||
      users.every((job) => runsAs(job) === me.name) ||
      queries.some(({ by }) => by !== undefined && by !== me.name);
    const none = `Query History shows ${me.name} no statement by anyone else on ${where} in ${DAYS} days, so it may hide them.`;
    return sees
      ? ok('permissions', `Query History shows ${me.name} the tasks' statements on ${where}.`)
      : warning('permissions', `${none} ${risk}`, fix);
  });
}
