import * as z from 'zod';
import { sampleSchema } from '../model/audit-sample.ts';
import { auditReportSchema } from '../model/remembered.ts';
import { submittedSchema } from '../model/delta/submitted.ts';
import { identitySchema } from '../model/run-record.ts';
import { newToken } from './ledger.ts';
import { packed, unpacked } from './packing.ts';
import { stillHeldBy, type Table } from './table.ts';

// pk                  sk
// audit#<workspace>   cursor
//                     jobs

const cursorSchema = z.object({
  dueAt: z.number(),
  latest: auditReportSchema.optional(),
  underWay: z
    .object({
      beganAt: z.number(),
      /** The jobs that may yet have a run read, in order. */
      waiting: z.array(identitySchema),
      /** The ids of those that have had their turn, and how many tasks that came to. */
      visited: z.array(z.string()),
      spent: z.number(),
      samples: z.array(sampleSchema),
      unread: z.array(z.string()),
      submitted: submittedSchema.optional(),
    })
    .optional(),
});
export type AuditCursor = z.infer<typeof cursorSchema> & { token?: string };
export type AuditUnderWay = NonNullable<AuditCursor['underWay']>;

const auditedJobSchema = z.object({
  visitedAt: z.number(),
  /** A digest of the code and declarations that were last compared with everything, and when that was. */
  compared: z.object({ expectations: z.string(), at: z.number() }).optional(),
  /** Short digests of the tables that lineage had shown it writing by then. */
  tables: z.array(z.string()).optional(),
});
export type AuditedJob = z.infer<typeof auditedJobSchema>;

const keyOf = (workspace: string, sk: 'cursor' | 'jobs') => ({ pk: `audit#${workspace}`, sk });

export const readAuditCursor = (table: Table, workspace: string): Promise<AuditCursor | undefined> =>
  table.get(keyOf(workspace, 'cursor'), z.object({ token: z.string() }).and(unpacked(cursorSchema)));

/** Returns `false`, saving nothing, if another pass has saved since this cursor was read or last saved. */
export async function saveAuditCursor(table: Table, workspace: string, cursor: AuditCursor): Promise<boolean> {
  const { token: seen, ...saved } = cursor;
  const token = (cursor.token = newToken());
  return table.put(keyOf(workspace, 'cursor'), { token, ...packed(saved) }, stillHeldBy(seen, token));
}

/** By job id. They are kept apart from the cursor, which every sweep reads. */
export const readAuditedJobs = async (table: Table, workspace: string): Promise<Map<string, AuditedJob>> =>
  new Map(await table.get(keyOf(workspace, 'jobs'), unpacked(z.array(z.tuple([z.string(), auditedJobSchema])))));

/** What fits in an item. The longest unvisited are forgotten, and so are audited as new. */
const MAX_JOBS = 4000;

export function saveAuditedJobs(table: Table, workspace: string, jobs: ReadonlyMap<string, AuditedJob>) {
  const kept = [...jobs].sort(([, a], [, b]) => b.visitedAt - a.visitedAt).slice(0, MAX_JOBS);
  return table.put(keyOf(workspace, 'jobs'), packed(kept));
}
