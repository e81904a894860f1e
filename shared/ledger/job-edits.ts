import * as z from 'zod';
import { isOpen, jobEditSchema, type JobEdit } from '../model/job-edit.ts';
import { bytesOf } from '../util/size.ts';
import { TABLE_LAYOUT } from './layout.ts';
import { jobPartition, newToken } from './ledger.ts';
import { packed, unpack } from './packing.ts';
import { stillHeldBy, type Table } from './table.ts';

// pk                      sk
// job#<workspace>#<job>   edits
// A job's edits share one item, so that two runs cannot both take it to be free. It is in the due index while one is open.

/** Past edits explain the settings of the runs that started meanwhile. Packed, this many bytes are well within an item. */
const MAX_KEPT = 200;
const MAX_BYTES = 1_000_000;
const MAX_TRIES = 10;

const keyOf = (workspace: string, jobId: string) => ({ pk: jobPartition(workspace, jobId), sk: 'edits' });
const queueOf = (workspace: string) => `edited#${workspace}`;

const itemSchema = z
  .object({ token: z.string(), packed: z.instanceof(Uint8Array) })
  .transform((item) => ({ token: item.token, edits: z.array(jobEditSchema).parse(unpack(item.packed)) }));

/** Oldest first. */
export const readJobEdits = async (table: Table, workspace: string, jobId: string): Promise<JobEdit[]> =>
  (await table.get(keyOf(workspace, jobId), itemSchema))?.edits ?? [];

/** Applies `change` with compare-and-set. It returns nothing to leave the edits, and then this returns `false`. */
export async function changeJobEdits(
  table: Table,
  workspace: string,
  jobId: string,
  change: (edits: JobEdit[]) => JobEdit[] | undefined,
): Promise<boolean> {
  const key = keyOf(workspace, jobId);
  for (let tries = 0; tries < MAX_TRIES; tries += 1) {
    const stored = await table.get(key, itemSchema);
    const changed = change(stored?.edits ?? []);
    if (!changed) return false;
    const edits = trimmed(changed);
    const open = edits.find(isOpen);
    const token = newToken();
    const item = { token, ...packed(edits), ...(open && { queue: queueOf(workspace), dueAt: open.at }) };
    if (await table.put(key, item, stillHeldBy(stored?.token, token))) return true;
  }
  throw new Error(`The edits of job ${jobId} kept changing while they were being written.`);
}

function trimmed(edits: JobEdit[]): JobEdit[] {
  const oldest = edits.findIndex((edit) => !isOpen(edit));
  const fits = edits.length <= MAX_KEPT && bytesOf(edits) <= MAX_BYTES;
  return fits || oldest < 0 ? edits : trimmed(edits.toSpliced(oldest, 1));
}

/** The ids of the jobs that have an edit which may stand or is in doubt. The index can lag. */
export async function editedJobs(table: Table, workspace: string): Promise<string[]> {
  const keys = { text: '#queue = :queue', values: { queue: queueOf(workspace) } };
  const items = await table.query(keys, TABLE_LAYOUT.dueIndex.name);
  return items.map(({ pk }) => String(pk).slice(jobPartition(workspace, '').length));
}
