import * as z from 'zod';

export const ROUTING_KEY = '0123456789abcdef0123456789abcdef';

const common = { routing_key: z.string().length(32), dedup_key: z.string().min(1).max(255) };
const eventSchema = z.discriminatedUnion('event_action', [
  z.strictObject({ ...common, event_action: z.enum(['acknowledge', 'resolve']) }),
  z.strictObject({
    ...common,
    event_action: z.literal('trigger'),
    client: z.string().optional(),
    links: z.array(z.strictObject({ href: z.url(), text: z.string().optional() })).optional(),
    payload: z.strictObject({
      summary: z.string().min(1).max(1024),
      source: z.string().min(1),
      severity: z.enum(['critical', 'error', 'warning', 'info']),
      custom_details: z.record(z.string(), z.unknown()).optional(),
    }),
  }),
]);

/**
 * PagerDuty's Events API v2, as its docs give it. `answer` is a reply for `serve`. Each of `alerts` paged someone once,
 * and `refusals` holds the statuses to give before anything else.
 */
export function pagerDuty() {
  const alerts = [];
  const refusals = [];
  const open = () => alerts.filter(({ resolved }) => !resolved);

  function answer({ method, path, body }) {
    if (method !== 'POST' || path !== '/v2/enqueue') return { status: 404 };
    if (refusals.length > 0) return { status: refusals.shift() };
    const { data: event, error } = eventSchema.safeParse(JSON.parse(body));
    if (!event || event.routing_key !== ROUTING_KEY || Buffer.byteLength(body) > 512_000)
      return { status: 400, body: { status: 'invalid event', errors: [error?.message ?? body] } };

    const alert = open().find(({ key }) => key === event.dedup_key);
    if (event.event_action === 'trigger') {
      if (alert) alert.log.push(event.payload);
      else alerts.push({ key: event.dedup_key, ...event.payload, links: event.links, log: [event.payload] });
    } else if (alert && event.event_action === 'resolve') alert.resolved = true;
    return { status: 202, body: { status: 'success', message: 'Event processed', dedup_key: event.dedup_key } };
  }
  return { alerts, open, refusals, answer };
}
