import type { Principal } from '../../databricks/admin.ts';
import type { Job } from '../../model/runs/run.ts';
import { count, list } from '../../text/phrases.ts';
import { DAY } from '../../util/clock.ts';
import { orFailure, ReadFailed, TuckpointError } from '../../util/errors.ts';
import type { JobSelector } from '../../workflow/launch/named-job.ts';
import { mapOverCode } from '../check/over-jobs.ts';
import { surveyCode } from '../check/survey.ts';
import { destinationName, destinationsOf, type StackEndpoint, type StackWebhook } from '../connect/destination.ts';
import { missingEvents } from '../connect/hooks.ts';
import { tasksToHook } from '../connect/task-hooks.ts';
import { policyFor, type SetupContext } from '../context.ts';
import { describeJob, findJobs, listJobs, managedAmong, readJobs } from '../jobs.ts';
import { withSharedReads } from '../shared-reads.ts';
import { surveyWrites } from '../survey.ts';
import { checkDeclaredTables, checkNotebooks, checkPermissions, checkQueryHistory, checkWarehouse } from './access.ts';
import { checkCodeAccess } from './code-access.ts';
import { checkDates, checkDrafts, checkEntries, checkWrites } from './declarations.ts';
import { broken, ok, orOk, orProblem, warning, type Finding } from './finding.ts';
import { checkRemedies } from './remedies.ts';
import { checkShadowed } from './shadowed.ts';

const LINEAGE_DAYS = 30;

export interface Examination {
  me: Principal;
  /** Who edits jobs for a remedy, if that is someone else. */
  editor?: Principal;
  /** Without any, the jobs that the policy or a tag opts in. */
  selectors?: readonly JobSelector[];
  stack?: StackEndpoint | StackWebhook;
  /** Whether the stack's own credentials reach these jobs. */
  tryStack?: (jobs: readonly Job[]) => Promise<Finding>;
  connectCommand: string;
}

/** Checks a workspace whose credentials work. It only reads, though reading tables starts the warehouse. */
export async function examine(
  given: SetupContext,
  { me, editor, selectors, stack, tryStack, connectCommand }: Examination,
): Promise<Finding[]> {
  const context = withSharedReads(given);
  const named = selectors && (await findJobs(context, selectors));
  const read = await orProblem(async () => {
    const listed = named ?? (await listJobs(context));
    const managed = managedAmong(context, listed);
    return { listed, jobs: named ? managed : await readJobs(context, managed) };
  });
  if (read instanceof TuckpointError)
    return [broken('jobs', read.message, `Give ${me.name} workspace access, and Can View on the jobs.`)];
  const { listed, jobs } = read;

  const optIn =
    'Give --policy with an entry for the job (`tuckpoint init` drafts one), or tag the job tuckpoint=observe.';
  const modes = [...Map.groupBy(jobs, (job) => policyFor(context, job).mode)].map(
    ([mode, some]) => `${some.length} in ${mode} mode`,
  );
  const findings = [
    ...(named ?? [])
      .filter((job) => !jobs.includes(job))
      .map((job) => warning('jobs', `${describeJob(job)} is not opted in.`, optIn, job.id)),
    ...(named ? [] : [...checkEntries(context, listed, jobs), ...checkShadowed(context, listed)]),
  ];
  if (jobs.length === 0)
    return [
      ...findings,
      warning('jobs', `None of ${count(listed.length, 'job')} is opted in, so none was checked.`, optIn),
      ...(await checkWarehouse(context, jobs)),
    ];

  async function checkAccess(): Promise<Finding[]> {
    const found = await Promise.all([
      checkPermissions(context, me, jobs),
      checkRemedies(context, me, jobs, editor),
      checkNotebooks(context, me, jobs),
      checkCodeAccess(context, me, jobs),
      checkQueryHistory(context, me, jobs),
      tryStack?.(jobs) ?? [],
    ]);
    return found.flat();
  }
  async function readTables() {
    const warehouse = await checkWarehouse(context, jobs);
    const since = context.clock.now() - LINEAGE_DAYS * DAY;
    const isUsable = warehouse[0].level === 'ok';
    return { warehouse, survey: isUsable ? await orProblem(() => surveyWrites(context, jobs, since)) : undefined };
  }
  async function readCode() {
    const code = await surveyCode(context, jobs);
    // Its readings are by now at hand.
    return { code, webhooks: await checkWebhooks(context, jobs, connectCommand, stack) };
  }
  // They mostly wait, and on different rate limits.
  const [access, { warehouse, survey }, { code, webhooks }] = await Promise.all([
    checkAccess(),
    readTables(),
    readCode(),
  ]);

  findings.push(
    ok('jobs', `Opted in, of ${count(listed.length, 'job')}: ${list(modes)}.`),
    ...checkDrafts(context, jobs),
    ...access,
    ...warehouse,
    ...webhooks,
  );
  if (survey instanceof TuckpointError)
    findings.push(broken('jobs', survey.message, `Give ${me.name} Can View on the jobs, or try again.`));
  else if (survey)
    findings.push(...(await checkDeclaredTables(context, survey)), ...checkWrites(context, survey, code));
  return [...findings, ...checkDates(context, jobs, code)];
}

/** A missing webhook only delays a repair, until the next sweep. `connect` is the command that mends it. */
async function checkWebhooks(
  context: SetupContext,
  jobs: readonly Job[],
  connect: string,
  stack?: StackEndpoint | StackWebhook,
): Promise<Finding[]> {
  const all = await orFailure(context.admin.destinations());
  if (all instanceof ReadFailed)
    return [warning('webhooks', all.message, 'Run this as a workspace admin to check webhooks.')];
  const ours = destinationsOf(all, stack);
  const fix = `As a workspace admin, run: ${connect}`;
  if (ours.length === 0) {
    const message = stack
      ? `\`connect\` has made no destination for ${stack.name}`
      : 'No destination is named for tuckpoint';
    return [warning('webhooks', `${message}, so failures wait for the next sweep.`, fix)];
  }
  const ids = ours.map(({ id }) => id);
  const findings: Finding[] = [];
  if (stack && 'version' in stack && !ours.some(({ name }) => name === destinationName(stack))) {
    const message = "The stack's webhook address or password has changed since the destination was saved.";
    findings.push(broken('webhooks', message, fix));
  }
  const lacks = (job: Job, what: string) =>
    findings.push(warning('webhooks', `${describeJob(job)} has no webhook ${what}.`, fix, job.id));
  for (const job of jobs) {
    const events = missingEvents(job, ids);
    if (events.length > 0) lacks(job, list(events));
  }
  const unhooked = await mapOverCode(context, jobs, (source, job) => tasksToHook(context, source, job, ids));
  for (const [index, job] of jobs.entries()) {
    const keys = list(unhooked[index]!.map(({ key }) => key));
    if (keys) lacks(job, `on_failure on ${keys}, so rows that a retry writes twice are found only by the next sweep`);
  }
  const names = list(ours.map(({ name }) => `"${name}"`));
  return orOk(findings, 'webhooks', `Failures and successes of ${count(jobs.length, 'job')} are sent to ${names}.`);
}
