import * as z from 'zod';
import { editedJobs, readJobEdits } from '../ledger/job-edits.ts';
import type { Table } from '../ledger/table.ts';
import { describeChange, describeDoubt, describeStuck } from '../model/job-edit.ts';

export const editedJobSchema = z.object({
  jobId: z.string(),
  runId: z.string(),
  since: z.number(),
  changes: z.array(z.string()),
  /** Present if it could not be put back, or may not have been: why, and what to change by hand. */
  problem: z.string().optional(),
});

/** The jobs that have a remedy's settings now, or may have. */
export async function listEditedJobs(table: Table, workspace: string): Promise<z.infer<typeof editedJobSchema>[]> {
  const read = async (jobId: string) =>
    (await readJobEdits(table, workspace, jobId)).flatMap((edit) => {
      const { runId, at: since, changes, state, doubt } = edit;
      if (state !== 'standing' && !doubt) return [];
      const problem = edit.problem ? describeStuck(jobId, edit) : doubt && describeDoubt(jobId, edit, doubt);
      return { jobId, runId, since, changes: changes.map(describeChange), problem };
    });
  return (await Promise.all((await editedJobs(table, workspace)).map(read))).flat();
}
