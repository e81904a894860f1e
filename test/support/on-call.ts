import { alarmHandler } from '../../functions/alarm.ts';
import { transport } from '../../shared/databricks/transport.ts';
import { destinationsOf } from '../../shared/notify/adapters/all.ts';
import { startManagedWorld } from './managed-world.ts';
import { notifier } from './notices.ts';
import { pagerDuty, ROUTING_KEY } from './pagerduty.ts';
import { serve } from './scripted-databricks.ts';
import { teams, TEAMS_URL } from './teams.ts';

/**
 * The real handlers, with PagerDuty and Teams on the default channel. Whatever host an adapter asks for is noted in
 * `origins`, and its request goes to a stand-in on loopback.
 */
export async function onCall(base, { secrets: given = {}, channel = { teamsSecretId: 'teams' } } = {}) {
  const [pager, chat] = [pagerDuty(), teams()];
  const { host } = await serve((request) => (request.path === '/v2/enqueue' ? pager : chat).answer(request));
  const secrets = { pagerduty: ROUTING_KEY, teams: TEAMS_URL, ...given };
  const [origins, warnings, requeued] = [new Set(), [], []];
  const clock = { now: () => base.clock.now(), sleep: async () => {} };
  const destinations = destinationsOf([{ name: 'default', pagerDutySecretId: 'pagerduty', ...channel }], {
    clock,
    readSecret: async (id) => secrets[id],
    transport: (origin) => origins.add(origin) && transport(host, clock),
  });
  const log = { info() {}, warn: (_message, details) => warnings.push(details.error) };
  const post = notifier({ ...base, clock, log }, [], { destinations });
  const requeue = async (change) => requeued.push(change);
  const alarm = alarmHandler({ ...post.services, alarmDestinations: destinations, requeue });
  return { ...post, pager, chat, secrets, origins, warnings, alarm, requeued };
}

/** A managed world whose queue leads to those handlers. `deliver` empties it, newest first if asked. */
export async function startOnCallWorld(options = {}) {
  const queue = [];
  const wrapServices = (services) => ({
    ...services,
    notices: { publish: async (notice) => queue.push(notice) },
    alerts: { refresh: async (run) => queue.push({ type: 'refresh', ...run }) },
  });
  const world = await startManagedWorld({ ...options, wrapServices });
  const receivers = await onCall(world.services);
  async function deliver({ backwards = false } = {}) {
    const batch = queue.splice(0);
    for (const queued of backwards ? batch.toReversed() : batch)
      if ((await receivers.receive([queued])).length > 0) throw new Error(receivers.warnings.join('\n'));
  }
  return { ...world, ...receivers, services: world.services, wrapServices, queue, deliver };
}
