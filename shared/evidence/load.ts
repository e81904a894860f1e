import { withMaskedMessages } from '../databricks/masking.ts';
import { backlogEntryOf } from '../decide/backlog.ts';
import { currentApproval } from '../decide/budget.ts';
import { rerunKindOf } from '../decide/checks/consent.ts';
import { currentClaim } from '../decide/claims.ts';
import type { LoadedRun, Read } from '../decide/facts.ts';
import { endedWithFailures, stillGoing } from '../decide/prechecks.ts';
import { readViews } from '../ledger/archive.ts';
import { readFileVersions } from '../ledger/file-versions.ts';
import type { Ledger, RunItems } from '../ledger/ledger.ts';
import { dayItem, readPauseOf } from '../ledger/limits.ts';
import { readRemembered, readWithdrawals } from '../ledger/remembered.ts';
import { readRerunResults } from '../ledger/rerun-results.ts';
import { UnreadableItem } from '../ledger/table.ts';
import { readDeclared } from '../ledger/workflows.ts';
import type { RecordedState } from '../model/claims.ts';
import { isIn, type RunRecord } from '../model/run-record.ts';
import type { RunRef } from '../model/runs/ids.ts';
import { Progress } from '../model/runs/progress.ts';
import { endingOf, hasJob, startedByRunJobTask } from '../model/runs/results.ts';
import type { Job, Run, RunSummary } from '../model/runs/run.ts';
import { ANY_JOB, keptPolicySchema, resolveForRun, type KeptPolicy, type RunCircumstances } from '../policy/kept.ts';
import { identityOf, WORKFLOW_TAG, type JobIdentity, type JobPolicy } from '../policy/resolve.ts';
import { findWorkspace, type Services } from '../services.ts';
import { maskFor } from '../text/known-secrets.ts';
import { NotFound, orFailure, ReadFailed, Unavailable } from '../util/errors.ts';
import { readBacklog } from './backlog.ts';
import type { JobReads } from './reader.ts';
import { readInheritedRollbacks } from './rollbacks.ts';

export type ReadingServices = Pick<Services, 'clock' | 'policy' | 'workspaces'> & Partial<Pick<Services, 'ledger'>>;

type PolicyServices = Omit<ReadingServices, 'workspaces'>;

/** What loading a run needs of its workspace. */
interface RunSource {
  name: string;
  databricks: { jobs: JobReads };
}

/** Reads the job run that an id stands for: a task's run stands for its parent. */
export async function readJobRun({ databricks: { jobs } }: RunSource, runId: string): Promise<Run> {
  let run = await jobs.getRun(runId);
  // An iteration's parent may be its for-each task.
  for (let hops = 0; run.parentId !== undefined && hops < 2; hops += 1) run = await jobs.getRun(run.parentId);
  return run;
}

/** What a run says of its job, for when the job itself is not to be had. A run is named after its job. */
export const identityFromRun = ({ jobId = '', name }: RunSummary): JobIdentity => ({ id: jobId, name, tags: {} });

type Circumstances = Pick<RunCircumstances, 'named' | 'kept' | 'rollingBack'>;

/** The policy for a job, with what its definition declared if it was launched from one. */
export async function readJobPolicy(
  { policy, ledger }: PolicyServices,
  workspace: string,
  job: JobIdentity,
  ofRun: Circumstances = {},
): Promise<JobPolicy> {
  const version = job.tags[WORKFLOW_TAG];
  const stored = version && ledger ? await readDeclared(ledger.table, workspace, version) : undefined;
  // A copy of the job has its tags, but is not what the definition spoke of.
  const declared = stored?.name === job.name ? stored : undefined;
  return resolveForRun(policy, job, { ...ofRun, workspace, declared });
}

/**
 * The identity of a run's job, and the policy for it. If the job has not been read, or cannot be, the policy is matched
 * on `knownJob` or else on what the run says. Each caller decides whether that is good enough.
 */
export async function resolveJob(
  services: PolicyServices,
  workspace: string,
  run: RunSummary,
  job: Read<Job> | undefined,
  { knownJob, ...ofRun }: Known & Circumstances = {},
): Promise<{ identity?: JobIdentity; policy: JobPolicy }> {
  const identity = job && !(job instanceof ReadFailed) ? identityOf(services.policy, job) : knownJob;
  return { identity, policy: await readJobPolicy(services, workspace, identity ?? identityFromRun(run), ofRun) };
}

/** The job exists but could not be read, so it may have tags that opt it in. */
export const hidesTags = (job: Read<Job> | undefined): job is ReadFailed =>
  job instanceof ReadFailed && !(job instanceof NotFound);

async function readLimits({ ledger, clock }: PolicyServices, workspace: string, jobId: string) {
  if (!ledger) return undefined;
  const [pause, repairsToday] = await Promise.all([
    readPauseOf(ledger.table, workspace, jobId),
    dayItem(ledger.table, workspace, jobId, clock.now()).read(),
  ]);
  return { pause, repairsToday };
}

async function readWordOnCode({ ledger }: PolicyServices, workspace: string, run: Run) {
  if (!ledger || !hasJob(run) || run.status.phase !== 'ended') return {};
  const [remembered, withdrawals] = await Promise.all([
    readRemembered(ledger.table, workspace, run.jobId),
    readWithdrawals(ledger.table, workspace),
  ]);
  return { remembered, withdrawals };
}

async function readPlaceInBacklog(
  { ledger, clock }: PolicyServices,
  record: RunRecord,
  own: Pick<LoadedRun, 'run' | 'recorded'>,
) {
  const { workspace, queuedAt } = record;
  if (!ledger || queuedAt === undefined) return undefined;
  const runs = await readBacklog(ledger, { workspace, jobId: own.run.jobId! }, backlogEntryOf(own), clock.now());
  return { runs, queuedAt, isFollowed: isIn('following', record) };
}

/** Databricks nests Run Job tasks no deeper. */
const MAX_DEPTH = 3;

/** Whether a run above this child is one whose failure tuckpoint repairs or reports. */
async function readHasManagedParent(
  services: PolicyServices,
  workspace: RunSource,
  child: RunSummary,
): Promise<Read<boolean>> {
  let { triggeredBy } = child;
  for (let depth = 0; triggeredBy !== undefined && depth < MAX_DEPTH; depth += 1) {
    const parent = await orFailure(readJobRun(workspace, triggeredBy));
    if (parent instanceof ReadFailed) return parent;
    const job = hasJob(parent) ? await orFailure(workspace.databricks.jobs.getJob(parent.jobId!)) : undefined;
    if (job instanceof Unavailable) return job;
    const record = await services.ledger?.record({ workspace: workspace.name, runId: parent.id });
    const { policy } = await resolveJob(services, workspace.name, parent, job, { named: record?.named });
    if (policy.mode === 'auto' || policy.mode === 'ask') return true;
    if (hidesTags(job)) return job;
    triggeredBy = parent.triggeredBy;
  }
  return false;
}

interface Known {
  /** A person has just named the run, whatever the ledger says. */
  named?: boolean;
  /** The job as last seen, where the ledger has no record of it. */
  knownJob?: JobIdentity;
}

/** The part of a run's record that a decision may see. */
function recordedIn(record: RunRecord | undefined) {
  const { approval, rejection, overrides, cancelledBy, launched, leftToChild, leftByParent } = record ?? {};
  const { repairsSeen = 0, inputs, watch } = record ?? {};
  const asked = { approval, rejection, overrides, cancelledBy, launched, leftToChild, leftByParent };
  return { ...asked, repairsSeen, inputs, watch };
}

/** Puts a run together with its job, its policy and what the ledger records of it. */
export async function loadRun(
  services: PolicyServices,
  workspace: RunSource,
  run: Run,
  { record, claims, rollbacks, kept }: RunItems,
  { named = record?.named, knownJob = record?.job }: Known = {},
): Promise<LoadedRun & { identity?: JobIdentity }> {
  const progress = new Progress(run);
  const chained = hasJob(run) && rerunKindOf({ progress }) === 'run-now';
  const restarts = (chained && (await services.ledger?.restarts(workspace.name, run.jobId!))) || [];
  const own: RecordedState = { claims, rollbacks, restarts, ...recordedIn(record) };
  const inherited = await readInheritedRollbacks(services.ledger, workspace.name, { run, recorded: own });
  const recorded = { ...own, rollbacks: [...rollbacks, ...inherited] };

  // Until there is a failure to decide on, the job is needed only for its name and tags, and those are recorded.
  const isAnswered = currentClaim({ run, recorded })?.reply?.kind === 'accepted';
  const needsDecision = hasJob(run) && endedWithFailures({ run, progress, recorded }) && !isAnswered;
  const [job, limits, wordOnCode] = await Promise.all([
    needsDecision || (hasJob(run) && !knownJob) ? orFailure(workspace.databricks.jobs.getJob(run.jobId!)) : undefined,
    needsDecision ? readLimits(services, workspace.name, run.jobId!) : undefined,
    readWordOnCode(services, workspace.name, run),
  ]);

  const { ledger, clock } = services;
  const now = clock.now();
  const { choices = {}, rollbacks: approved = [] } = currentApproval({ run, recorded, now }) ?? {};
  const { identity, policy } = await resolveJob(services, workspace.name, run, job, {
    named,
    knownJob,
    kept: await readKeptPolicy(services.ledger, { record, claims, rollbacks, kept }),
    rollingBack: approved.length > 0,
  });
  const failed = needsDecision || (endingOf(run.status) !== 'succeeded' && !stillGoing({ run, progress, recorded }));
  const hasManagedParent =
    failed && policy.mode !== 'off' && startedByRunJobTask(run)
      ? await readHasManagedParent(services, workspace, run)
      : undefined;
  // The client has masked the run's own secrets. The job may have others.
  const shown = job && !(job instanceof ReadFailed) ? withMaskedMessages(run, maskFor(job)) : run;
  return {
    now,
    run: shown,
    progress: shown === run ? progress : new Progress(shown),
    job,
    mask: maskFor(shown, job),
    hasManagedParent,
    identity,
    recorded,
    limits,
    backlog: needsDecision && record ? await readPlaceInBacklog(services, record, { run, recorded }) : undefined,
    ...wordOnCode,
    readRerunResults:
      ledger && hasJob(run) ? (from) => readRerunResults(ledger.table, workspace.name, run.jobId!, from) : undefined,
    readFileVersions:
      ledger && hasJob(run) ? () => readFileVersions(ledger.table, workspace.name, run.jobId!) : undefined,
    policy,
    choices,
    overdue: false,
  };
}

/** Reads a run that a person has named, with all that the ledger, if there is one, knows of it. */
export async function readNamedRun(services: ReadingServices, { workspace: name, runId }: RunRef) {
  const workspace = findWorkspace(services.workspaces, name);
  const run = await readJobRun(workspace, runId);
  const ref = { workspace: name, runId: run.id };
  const runItems = (await services.ledger?.runItems(ref)) ?? { claims: [], rollbacks: [] };
  const { identity, ...loaded } = await loadRun(services, workspace, run, runItems, { named: true });
  return { workspace, ref, record: runItems.record, identity, loaded };
}

/** The run's own policy. A hold that version 0.1.0 stored has none, but the view of it shows what was declared. */
async function readKeptPolicy(ledger: Ledger | undefined, { record, kept }: RunItems) {
  const { error } = keptPolicySchema.optional().safeParse(kept);
  if (error) throw new UnreadableItem(`Cannot read the policy that run ${record?.runId} keeps: ${error.message}`);
  const sawWrites = record?.outcome?.reasons.some(({ code }) => code === 'partial-write' || code === 'possible-write');
  if (kept || !ledger || !record || !sawWrites) return kept;
  const view = (await readViews(ledger.table, record)).at(-1);
  if (!view) return undefined;

  const { modeSource: _modeSource, ...settings } = view.policy;
  const declared = new Map(view.tasks.flatMap(({ key, declaration }) => (declaration ? [[key, declaration]] : [])));
  const tables = view.commits.flatMap(({ task, table, standing }) => {
    if (task === undefined || (standing !== 'own' && standing !== 'possible')) return [];
    const declaration = declared.get(task)?.writes?.find((one) => one.table === table) ?? { table };
    return [[JSON.stringify([task, table]), { task, declaration, written: true }] as const];
  });
  return {
    policy: { jobs: [{ ...settings, match: ANY_JOB, tasks: Object.fromEntries(declared) }] },
    tables: [...new Map(tables).values()],
  } satisfies KeptPolicy;
}
