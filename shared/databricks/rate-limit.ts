import { SECOND, type Clock } from '../util/clock.ts';
import type { Send } from './response.ts';

/** Half of what Databricks allows a whole workspace each second, since its other users need the rest. */
const PER_SECOND = new Map([
  ['jobs/runs/get', 50],
  ['jobs/runs/list', 15],
  ['jobs/runs/cancel', 5],
  ['jobs/update', 5],
  ['jobs/delete', 5],
  ['workspace/export', 30],
  ['workspace/list', 25],
  ['workspace/delete', 1],
  ['permissions/jobs', 50],
  ['preview/scim', 2],
  // This limit is the whole account's.
  ['sql/history', 5],
  // None is published, and the code of one task can name dozens of tables.
  ['unity-catalog/tables', 100],
]);
/** Half of the limit on `get-output`, `get` and `list`. It also serves where none is published. */
const USUAL_PER_SECOND = 10;

/** The Jobs API takes ids in the query. Elsewhere they follow the service, or the service and a resource. */
const ENDPOINT = /^\/api\/[\d.]+\/(jobs\/[^?]*|pipelines|notification-destinations|[^/?]+\/[^/?]+)/;

/** Delays requests, pages and retries included, to keep each endpoint within its rate. */
export function rateLimited(send: Send, clock: Clock): Send {
  const slots = new Map<string, number[]>();
  return async (request) => {
    const [, endpoint = ''] = ENDPOINT.exec(request.path) ?? [];
    const recent = slots.get(endpoint) ?? [];
    const full = recent.length >= (PER_SECOND.get(endpoint) ?? USUAL_PER_SECOND);
    const now = clock.now();
    const slot = full ? Math.max(now, recent.shift()! + SECOND) : now;
    slots.set(endpoint, [...recent, slot]);
    if (slot > now) await clock.sleep(slot - now);
    return send(request);
  };
}
