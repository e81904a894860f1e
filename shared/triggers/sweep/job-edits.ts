import { describeDoubt, isStuck, NOT_RESTORED } from '../../model/job-edit.ts';
import { isIn } from '../../model/run-record.ts';
import { findStandingEdit, reviewDoubts } from '../../reconcile/actions/job-edit/left-behind.ts';
import { triggerReconcile } from '../../reconcile/lease.ts';
import type { Services, Workspace } from '../../services.ts';

/** The sweep may not edit jobs, so it starts an execution for an edit that nothing else would put back. */
export async function checkEditedJob(services: Services, workspace: Workspace, jobId: string): Promise<void> {
  const found = await findStandingEdit(services, workspace, jobId);
  for (const edit of await reviewDoubts(services, workspace, jobId)) {
    const problem = describeDoubt(jobId, edit, edit.doubt!);
    services.log.warn(NOT_RESTORED, { workspace: workspace.name, runId: edit.runId, jobId, problem });
  }
  if (!found) return;
  const { edit, run, record, abandoned } = found;
  if (isStuck(edit)) services.log.warn(NOT_RESTORED, { ...run, jobId, problem: edit.problem });
  // An execution that has died is replaced like any other, so that its deaths are counted.
  if (!abandoned || (record && isIn('following', record)) || services.clock.now() < (edit.retryAt ?? 0)) return;
  // The run may be gone before it has ever been read, and its job must be known all the same.
  const jobByRun = record?.job ?? record?.jobByRun ?? { id: jobId, name: '', tags: {} };
  await triggerReconcile(services, run, record?.job ? {} : { jobByRun }, record?.lease);
}
