import * as z from 'zod';
import { ReadFailed } from '../util/errors.ts';
import { clustersApi } from './clusters.ts';
import { codeApi } from './code.ts';
import type { Connection } from './credentials.ts';
import type { GitTokens } from './git/tokens.ts';
import type { Http } from './http.ts';
import { jobsApi } from './jobs.ts';
import { quoted } from './messages.ts';
import { listUpdates } from './pipelines.ts';
import { queryHistory } from './query-history.ts';
import { sqlApi } from './statements.ts';
import { storageApi } from './storage.ts';
import { count, text } from './wire.ts';

// What the rest of tuckpoint needs of a workspace. Reads retry, and then throw a `ReadFailed` or `CredentialsRefused`.
// Writes return a `Reply` and are never sent twice when the first may have arrived.

/** Evidence may use every call here that `RestReads` in evidence/reader.ts does not leave out. */
export const databricksOver = (http: Http, connection: Connection, warehouseId?: string, gitTokens?: GitTokens) => ({
  host: connection.host,
  /** Present where it was configured. */
  workspaceId: connection.workspaceId,
  jobs: jobsApi(http),
  clusters: clustersApi(http, connection.clock),
  code: codeApi(http, connection, gitTokens),
  storage: storageApi(http, connection.clock),
  /** Absent when no SQL warehouse is configured. */
  sql: warehouseId ? sqlApi(http, warehouseId) : undefined,
  listQueries: queryHistory(http),
  listUpdates: (pipelineId: string) => listUpdates(http, pipelineId),

  /** When a notebook or file in the workspace was last edited. Only a replay has no answer, for one edited since. */
  async editedAt(path: string): Promise<number | undefined> {
    const call = { path: '/api/2.0/workspace/get-status', query: { path } };
    const { modified_at: editedAt } = await http.read(quoted(path), call, z.object({ modified_at: count }));
    if (!editedAt) throw new ReadFailed(`Databricks gives no edit time for ${quoted(path)}`);
    return editedAt;
  },

  async destinationName(id: string): Promise<string> {
    const call = { path: `/api/2.0/notification-destinations/${encodeURIComponent(id)}` };
    const found = await http.read(`notification destination ${quoted(id)}`, call, z.object({ display_name: text }));
    return found.display_name ?? '';
  },
});
export type Databricks = ReturnType<typeof databricksOver>;
