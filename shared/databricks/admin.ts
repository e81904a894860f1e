import * as z from 'zod';
import { wireBody } from '../model/runs/requests.ts';
import type { RawSettings } from '../model/runs/run.ts';
import { openHttp, type ConnectOptions } from './client.ts';
import { downloadBytes } from './code.ts';
import type { Http } from './http.ts';
import { exportedNotebook } from './notebook-export.ts';
import { eachPage } from './paging.ts';
import { readMe, readPermissions } from './permissions.ts';
import { rateLimited } from './rate-limit.ts';
import type { Send } from './response.ts';
import { count, flag, listOf, maybe, noId, text } from './wire.ts';

// The calls that only setting up needs. No Lambda function imports this file.

export interface Webhook {
  url: string;
  username: string;
  password: string;
}

const DESTINATIONS = '/api/2.0/notification-destinations';

const resultSchema = z.object({ notebook_output: maybe(z.object({ result: text })) });
const destinationSchema = z.object({ id: z.string(), display_name: text, destination_type: text });
const destinationsSchema = z.object({ results: listOf(destinationSchema), next_page_token: text });

export interface WarehouseSettings {
  state: string;
  type: 'serverless' | 'pro' | 'classic';
  size?: string;
  /** 0 if it never stops. */
  autoStopMinutes?: number;
  /** The fewest that it runs. */
  clusters: number;
}

const warehouseSchema = z
  .object({
    state: text,
    cluster_size: text,
    auto_stop_mins: count,
    min_num_clusters: count,
    warehouse_type: text,
    enable_serverless_compute: flag,
  })
  .transform((one): WarehouseSettings => ({
    state: one.state ?? 'UNKNOWN',
    // A serverless warehouse is of the type PRO too.
    type: one.enable_serverless_compute ? 'serverless' : one.warehouse_type === 'PRO' ? 'pro' : 'classic',
    size: one.cluster_size,
    autoStopMinutes: one.auto_stop_mins,
    clusters: one.min_num_clusters || 1,
  }));

/** A client for work over a whole workspace, which keeps to half of Databricks' rate limits. */
export function connectForSetup(options: ConnectOptions, around = (send: Send) => send) {
  const { http, databricks } = openHttp(options, (send) => rateLimited(around(send), options.clock));
  return { databricks, admin: adminApi(http) };
}

export type AdminApi = ReturnType<typeof adminApi>;
export type Principal = Awaited<ReturnType<AdminApi['me']>>;
export type Destination = Awaited<ReturnType<AdminApi['destinations']>>[number];

const adminApi = (http: Http) => ({
  /** The user's name or the service principal's application id, and the groups that it is a direct member of. */
  async me() {
    const { userName, groups } = await readMe(http);
    return { name: userName, groups: groups.flatMap(({ display }) => display ?? []) };
  },

  warehouse(id: string) {
    const call = { path: `/api/2.0/sql/warehouses/${encodeURIComponent(id)}` };
    return http.read(`SQL warehouse ${id}`, call, warehouseSchema);
  },

  /** Each is to a user, a service principal or a group. */
  async jobGrants(jobId: string) {
    return (await readPermissions(http, jobId)).map((entry) => ({
      to: entry.user_name ?? entry.service_principal_name ?? entry.group_name ?? '',
      levels: entry.all_permissions.flatMap(({ permission_level: level }) => level ?? []),
    }));
  },

  /** Databricks never shows a destination's address or password. */
  async destinations() {
    const pages = eachPage(http, 'the notification destinations', { path: DESTINATIONS }, destinationsSchema);
    const found = (await Array.fromAsync(pages)).flatMap(({ results }) => results);
    return found.map(({ id, display_name: name = '', destination_type: type = 'WEBHOOK' }) => ({ id, name, type }));
  },

  /** Creates one, or with `id` changes it. */
  saveDestination(name: string, { url, username, password }: Webhook, id?: string) {
    const body = { display_name: name, config: { generic_webhook: { url, username, password } } };
    const target = id
      ? ({ path: `${DESTINATIONS}/${encodeURIComponent(id)}`, method: 'PATCH' } as const)
      : { path: DESTINATIONS };
    const idOf = id ? noId.transform(() => id) : destinationSchema.transform((made) => made.id);
    return http.write({ ...target, body, secrets: [password] }, idOf);
  },

  /** Each top-level field that is given is replaced whole. */
  updateJob: (jobId: string, settings: RawSettings) =>
    http.write({ path: '/api/2.2/jobs/update', body: wireBody({ job_id: jobId, new_settings: settings }) }, noId),
  deleteJob: (jobId: string) => http.write({ path: '/api/2.2/jobs/delete', body: wireBody({ job_id: jobId }) }, noId),

  /** Without the edit time, which a decision needs and which costs another call. */
  downloadBytes: (path: string, kind: 'file' | 'notebook') => downloadBytes(http, path, kind),

  /** Never overwrites. */
  importNotebook(path: string, python: string) {
    const body = { path, format: 'SOURCE', language: 'PYTHON', content: Buffer.from(python).toString('base64') };
    return http.write({ path: '/api/2.0/workspace/import', body }, noId);
  },
  deleteNotebook: (path: string) => http.write({ path: '/api/2.0/workspace/delete', body: { path } }, noId),

  /** The cells of the notebook that an attempt ran, as it left them. */
  async exportRun(attemptId: string) {
    const call = { path: '/api/2.2/jobs/runs/export', query: { run_id: attemptId } };
    return (await http.read(`the export of task run ${attemptId}`, call, exportedNotebook)).cells;
  },

  /** What an attempt's notebook passed to `dbutils.notebook.exit`. */
  async notebookResult(attemptId: string) {
    const call = { path: '/api/2.2/jobs/runs/get-output', query: { run_id: attemptId } };
    return (await http.read(`the output of task run ${attemptId}`, call, resultSchema)).notebook_output?.result;
  },
});
