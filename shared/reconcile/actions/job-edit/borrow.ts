import { isDeepStrictEqual } from 'node:util';
import { currentApproval, LATEST_ARRIVAL_MS } from '../../../decide/budget.ts';
import { doubtOfRace } from '../../../decide/remedies/doubts.ts';
import { hasValues, ownersJob, undoingOf, updateFor } from '../../../decide/remedies/owners-settings.ts';
import { clustersOf, isNewSince } from '../../../decide/remedies/renames.ts';
import { changeJobEdits, readJobEdits } from '../../../ledger/job-edits.ts';
import { newToken } from '../../../ledger/ledger.ts';
import {
  describeChange,
  describeDoubt,
  standingOf,
  type ClusterChange,
  type JobEdit,
} from '../../../model/job-edit.ts';
import type { Job } from '../../../model/runs/run.ts';
import { orFailure, ReadFailed } from '../../../util/errors.ts';
import { GATES, passGates, type Wait } from '../../gates/gates.ts';
import { recheck, type ActionContext } from '../action.ts';
import { sendUpdate } from './update.ts';

const RETRY_SECONDS = 15;

const later = (reason: string, seconds = RETRY_SECONDS): Wait => ({ seconds, reason });

interface Wanted {
  changes: ClusterChange[];
  chosen?: boolean;
}

/**
 * Edits the job for the request that is about to be claimed. Returns a wait unless the edit is known to stand and the
 * request is still due. Whatever this leaves behind, restore.ts takes out.
 */
export async function borrowJob(context: ActionContext, wanted: Wanted): Promise<Wait | undefined> {
  const wait = await editJob(context, wanted);
  if (wait) return wait;
  // Editing takes time, in which someone may have repaired the run or paused repairs.
  const run = await recheck(context, context.intent);
  return typeof run === 'string' ? later(run, 1) : (await passGates(GATES.beforeClaim, context)).wait;
}

const isAsRecorded = (job: Job, edit: JobEdit) =>
  job.bundleVersion === edit.bundleVersion &&
  !clustersOf(job).some((ref) => isNewSince(edit, ref)) &&
  hasValues(job, edit.changes, 'was');

/** How to put the job back is recorded first. */
async function editJob(context: ActionContext, { changes, chosen }: Wanted): Promise<Wait | undefined> {
  const { services, workspace, record, run, intent } = context;
  const { table } = services.ledger;
  const jobId = run.jobId!;
  const readJob = () => orFailure(workspace.databricks.jobs.getJob(jobId));
  const isForThis = ({ runId, failure }: JobEdit) => runId === run.id && failure === intent.failure;

  // In this order, a job that another run's edit is in is never taken for the owner's.
  const known = await readJobEdits(table, workspace.name, jobId);
  const job = await readJob();
  if (job instanceof ReadFailed) return later('job-unreadable');
  if (!hasValues(ownersJob(job, known), changes, 'was')) return later('job-changed', 1);

  const at = context.now();
  const approval = currentApproval({ run, recorded: record, now: at });
  const edit: JobEdit = {
    id: newToken(),
    runId: run.id,
    failure: intent.failure,
    at,
    changes,
    chosen,
    approvedAt: approval?.at,
    bundleVersion: job.bundleVersion,
    clusters: clustersOf(job),
    state: 'standing',
    mayArriveUntil: at + LATEST_ARRIVAL_MS,
  };
  const standing = standingOf(known);
  if (standing) {
    // A request that is sent again finds its own edit.
    const isInPlace = isForThis(standing) && hasValues(job, changes, 'is');
    return isInPlace ? undefined : later('job-borrowed');
  }
  const recorded = await changeJobEdits(table, workspace.name, jobId, (edits) =>
    isDeepStrictEqual(edits, known) ? [...edits, edit] : undefined,
  );
  if (!recorded) return later('job-borrowed');
  const amend = (fields: Partial<JobEdit>) =>
    changeJobEdits(table, workspace.name, jobId, (edits) =>
      // If it was put back meanwhile, this request may have come after that, and the job stays watched.
      edits.map((one) => (one.id === edit.id && one.state === 'standing' ? { ...one, ...fields } : one)),
    );

  const forget = () =>
    changeJobEdits(table, workspace.name, jobId, (edits) => edits.filter(({ id }) => id !== edit.id));

  // An update writes whole entries, so nothing comes between it and the read that they are from.
  const latest = await readJob();
  if (latest instanceof ReadFailed || !isAsRecorded(ownersJob(latest, known), edit)) {
    await forget();
    return latest instanceof ReadFailed ? later('job-unreadable') : later('job-changed', 1);
  }
  const update = updateFor(latest, [...undoingOf(latest, known), ...changes]);
  const reply = update ? await sendUpdate(workspace, latest, update) : ({ kind: 'accepted' } as const);
  const tell = (message: string) =>
    services.ledger.addEvent(record, {
      type: 'edited',
      message,
      by: approval?.by,
    });
  if (reply.kind === 'refused') {
    await amend({ state: 'refused', problem: reply.message, endedAt: context.now(), mayArriveUntil: undefined });
    await tell(`Databricks refused to edit the job: ${reply.message}`);
    return later('edit-refused', 0);
  }
  if (reply.kind === 'not-taken') {
    await forget();
    return later('edit-not-taken', Math.max(reply.retryAfterSeconds, RETRY_SECONDS));
  }

  const after = await readJob();
  const isRead = !(after instanceof ReadFailed);
  if (reply.kind === 'unclear' && !(isRead && hasValues(after, changes, 'is')))
    return later('edit-unclear', 4 * RETRY_SECONDS);
  const doubt = isRead && update && doubtOfRace(latest, update, after, context.now());
  if (doubt) {
    // A deploy just before the update looks like one just after it that chose the same values, so they are left.
    await amend({ mayArriveUntil: undefined, doubt });
    await tell(describeDoubt(jobId, edit, doubt));
    return later('job-changed', 1);
  }
  // Unread, it may yet turn out to have followed a deploy.
  if (isRead) await amend({ mayArriveUntil: undefined });
  if (isRead && after.bundleVersion !== job.bundleVersion) return later('job-changed', 1);
  await tell(`Edited the job for the repair: ${changes.map(describeChange).join('; ')}.`);
  return undefined;
}
