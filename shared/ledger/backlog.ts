import * as z from 'zod';
import { backlogEntrySchema, type BacklogEntry } from '../model/backlog.ts';
import { DAY } from '../util/clock.ts';
import { TABLE_LAYOUT } from './layout.ts';
import { jobPartition, newToken } from './ledger.ts';
import { parseItem, timeKey, type Table } from './table.ts';

// pk                      sk
// job#<workspace>#<job>   backlog#<start>#<first run>
//                         held                          in the due index while the job may have held runs

export interface JobRef {
  workspace: string;
  jobId: string;
}

/** Databricks keeps a run for no longer. */
const KEPT_MS = 60 * DAY;

const partitionOf = ({ workspace, jobId }: JobRef) => jobPartition(workspace, jobId);
const entriesFrom = (startedAt: number) => `backlog#${timeKey(startedAt)}`;

/** An entry that does not say what was queued leaves that as it was. */
export const putBacklogEntry = (table: Table, job: JobRef, entry: BacklogEntry): Promise<boolean> =>
  table.update({ pk: partitionOf(job), sk: `${entriesFrom(entry.startedAt)}#${entry.firstRunId}` }, entry);

/** Oldest first. */
export async function readBacklogEntries(table: Table, job: JobRef, now: number): Promise<BacklogEntry[]> {
  const items = await table.query({
    text: '#pk = :pk AND #sk BETWEEN :from AND :end',
    values: { pk: partitionOf(job), from: entriesFrom(now - KEPT_MS), end: 'backlog#~' },
  });
  return items.map((item) => parseItem(backlogEntrySchema, item));
}

const heldJobSchema = z.object({
  /** Changes with every hold, so that a sweep which has not seen that hold cannot put the job's next check off. */
  token: z.string(),
  dueAt: z.number().optional(),
  /** When the latest hold began. */
  heldAt: z.number().optional(),
  /** The ids of the holds whose owner has been told of new code. */
  told: z.array(z.string()).optional(),
  /** The digests of files that have been saved again, by name and time, so that each is downloaded once. */
  contents: z.record(z.string(), z.string()).optional(),
  /** The last success since the latest hold that has been looked into, with its Git commit if it has one. */
  success: z.object({ commit: z.string().optional(), endedAt: z.number().optional() }).optional(),
});
export type HeldJob = z.infer<typeof heldJobSchema>;

const heldKey = (job: JobRef) => ({ pk: partitionOf(job), sk: 'held' });
const queueOf = (workspace: string) => `held-jobs#${workspace}`;

export const markJobHeld = (table: Table, job: JobRef, now: number): Promise<boolean> =>
  table.update(heldKey(job), {
    token: newToken(),
    heldAt: now,
    success: undefined,
    queue: queueOf(job.workspace),
    dueAt: now,
  });

export const readHeldJob = (table: Table, job: JobRef): Promise<HeldJob | undefined> =>
  table.get(heldKey(job), heldJobSchema);

/** With no `dueAt`, the job leaves the index. */
export async function saveHeldJob(table: Table, job: JobRef, held: HeldJob): Promise<void> {
  const { token, dueAt, told, contents, success } = held;
  const next = { dueAt, queue: dueAt === undefined ? undefined : queueOf(job.workspace) };
  const unchanged = { text: '#token = :token', values: { token } };
  if (!(await table.update(heldKey(job), { told, contents, success, ...next }, unchanged)))
    await table.update(heldKey(job), { told, contents });
}

/** When each job that may have held runs is due a check, by id. */
export async function readHeldJobs(table: Table, workspace: string): Promise<Map<string, number>> {
  const keys = { text: '#queue = :queue', values: { queue: queueOf(workspace) } };
  const items = await table.query(keys, TABLE_LAYOUT.dueIndex.name);
  const prefix = jobPartition(workspace, '');
  return new Map(items.map(({ pk, dueAt }) => [String(pk).slice(prefix.length), Number(dueAt)]));
}
