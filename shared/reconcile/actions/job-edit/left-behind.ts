import { doubtOfValues, isSettled, racedIn } from '../../../decide/remedies/doubts.ts';
import { hasValues, undoingOf, updateFor } from '../../../decide/remedies/owners-settings.ts';
import { clustersOf } from '../../../decide/remedies/renames.ts';
import { changeJobEdits, readJobEdits } from '../../../ledger/job-edits.ts';
import { mayStand, standingOf, type JobEdit } from '../../../model/job-edit.ts';
import { isIn } from '../../../model/run-record.ts';
import type { Job } from '../../../model/runs/run.ts';
import type { Workspace } from '../../../services.ts';
import { ignoring, NotFound, orFailure, ReadFailed, TuckpointError } from '../../../util/errors.ts';
import { runUsing, type RestoringServices } from './restore.ts';

/**
 * A job's standing edit and the run that it is for. It is `abandoned` if its repair is over and no execution is on the
 * way to putting it back, or if the execution has one of the `ending` leases and none will follow it.
 */
export async function findStandingEdit(
  services: RestoringServices,
  workspace: Workspace,
  jobId: string,
  ending?: ReadonlySet<string | undefined>,
) {
  const { ledger, clock } = services;
  const edits = await readJobEdits(ledger.table, workspace.name, jobId);
  const edit = standingOf(edits) ?? (await findLateArrival(services, workspace, jobId, edits));
  if (!edit) return undefined;
  const run = { workspace: workspace.name, runId: await runUsing(ledger, workspace.name, edit) };
  const record = await ledger.record(run);
  if (record && ending?.has(record.lease)) return { edit, run, record, abandoned: true };
  const isFollowed = record && isIn('following', record) && record.dueAt! > clock.now();
  const now = isFollowed
    ? undefined
    : await workspace.databricks.jobs.getRunSummary(run.runId).catch(ignoring(TuckpointError));
  return { edit, run, record, abandoned: !isFollowed && now?.status.phase !== 'active' };
}

/** The job's edits that are still in doubt. Those that their owner has seen to, or that have lapsed, are closed. */
export async function reviewDoubts(
  { ledger, clock }: RestoringServices,
  workspace: Workspace,
  jobId: string,
): Promise<JobEdit[]> {
  const doubted = (await readJobEdits(ledger.table, workspace.name, jobId)).filter(({ doubt }) => doubt);
  if (doubted.length === 0) return [];
  const job = await orFailure(workspace.databricks.jobs.getJob(jobId));
  const isClosed = ({ doubt }: JobEdit) =>
    clock.now() >= doubt!.until || (job instanceof ReadFailed ? job instanceof NotFound : isSettled(doubt!, job));
  const closed = doubted.filter(isClosed);
  const close = (edit: JobEdit) =>
    closed.some(({ id, doubt }) => id === edit.id && doubt!.until === edit.doubt?.until)
      ? { ...edit, doubt: undefined }
      : edit;
  if (closed.length > 0) await changeJobEdits(ledger.table, workspace.name, jobId, (all) => all.map(close));
  return doubted.filter((edit) => !closed.includes(edit));
}

/** Once a deploy has been seen without an edit's values, they are not the deploy's if they turn up under its version. */
function pastDeploy(edit: JobEdit, job: Job | undefined): JobEdit {
  if (!job || job.bundleVersion === edit.bundleVersion || !hasValues(job, edit.changes, 'was')) return edit;
  return { ...edit, bundleVersion: job.bundleVersion, clusters: clustersOf(job), isOvertaken: true };
}

/** An edit that had no clear answer can take effect after it was given up. It then stands again. */
async function findLateArrival(
  { ledger, clock }: RestoringServices,
  workspace: Workspace,
  jobId: string,
  edits: readonly JobEdit[],
): Promise<JobEdit | undefined> {
  const watched = edits.filter(mayStand);
  if (watched.length === 0) return undefined;
  const readAt = clock.now();
  const job = await workspace.databricks.jobs.getJob(jobId).catch(ignoring(NotFound));
  const arrived = job && watched.find((edit) => updateFor(job, undoingOf(job, [edit])));
  const next = (edit: JobEdit): JobEdit => {
    if (edit.id === arrived?.id) {
      // Its values can be taken out, but not what else it has put back as it was before the deploy.
      const doubt = edit.isOvertaken ? racedIn(job!, readAt) : edit.doubt;
      return { ...edit, state: 'standing', failedRestores: undefined, retryAt: undefined, doubt };
    }
    const doubt = job && !arrived && mayStand(edit) && !edit.doubt && doubtOfValues(job, edit, readAt);
    if (doubt) return { ...edit, doubt, mayArriveUntil: undefined };
    if (arrived || !mayStand(edit)) return edit;
    return edit.mayArriveUntil! < readAt ? { ...edit, mayArriveUntil: undefined } : pastDeploy(edit, job);
  };
  // If another edit has been made since these were read, what the job shows may be that one.
  const saved = await changeJobEdits(ledger.table, workspace.name, jobId, (all) =>
    standingOf(all) || all.at(-1)?.id !== edits.at(-1)?.id ? undefined : all.map(next),
  );
  return saved && arrived ? next(arrived) : undefined;
}
