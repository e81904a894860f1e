import { editedJobs } from '../../shared/ledger/job-edits.ts';
import { describeDoubt, describeStuck } from '../../shared/model/job-edit.ts';
import { findStandingEdit, reviewDoubts } from '../../shared/reconcile/actions/job-edit/left-behind.ts';
import { restoreJob } from '../../shared/reconcile/actions/job-edit/restore.ts';
import type { Services } from '../../shared/services.ts';
import { ignoring, TuckpointError } from '../../shared/util/errors.ts';

/**
 * No sweep runs here, so the process puts back the jobs that an earlier one left edited and, as it stops, those of the
 * runs that it holds these leases of.
 */
export async function restoreJobs(
  services: Services,
  leases: ReadonlySet<string | undefined> = new Set(),
): Promise<void> {
  for (const workspace of services.workspaces) {
    for (const jobId of await editedJobs(services.ledger.table, workspace.name)) {
      const found = await findStandingEdit(services, workspace, jobId, leases).catch(ignoring(TuckpointError));
      const left = found?.abandoned && (await restoreJob(services, workspace, jobId, found.edit.id));
      if (left) services.log.warn(describeStuck(jobId, left));
      const doubted = await reviewDoubts(services, workspace, jobId).catch(ignoring(TuckpointError));
      for (const edit of doubted ?? []) services.log.warn(describeDoubt(jobId, edit, edit.doubt!));
    }
  }
}
