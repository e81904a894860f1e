import { Agent } from 'undici';
import { answerHandler } from '../../functions/answer.ts';
import { slackHandler } from '../../functions/slack.ts';
import { transport } from '../../shared/databricks/transport.ts';
import { slackAppDestinations } from '../../shared/notify/slack/destination.ts';
import { webApi } from '../../shared/notify/slack/web-api.ts';
import { notifier } from './notices.ts';
import { BOT_TOKEN, SIGNING_SECRET, slackStandIn, TEAM, textOf } from './slack-stand-in.ts';

/** A listed user, a member of a listed group, one who is listed for `sales` alone, and a stranger. */
export const [LISTED, MEMBER, SELLER, STRANGER] = ['U0LISTED', 'U0MEMBER', 'U0SELLER', 'U0STRANGER'];

/** Requests to a stand-in, during which the world's time stands still. */
export function overLoopback(world, host) {
  // No connection is kept, as its timers would be virtual.
  const send = transport(host, world.clock, new Agent({ pipelining: 0 }));
  return (request) => world.track(send(request));
}

/** `options` goes to the world, so that what it queues for delivery comes here. Then `connect` takes that world. */
export function slackApp() {
  const queue = [];
  const enqueue = async (queued) => void queue.push(queued);
  const wrapServices = (services) => ({
    ...services,
    notices: { publish: enqueue },
    alerts: { refresh: (run) => enqueue({ type: 'refresh', ...run }) },
  });
  return {
    options: { wrapServices },
    connect: (world, more) => connect(world, wrapServices(world.services), queue, more),
  };
}

/** The real handlers of `notify`, `slack` and `answer`, with arrays for the queues between them. */
async function connect(world, services, queue, { destinations: others = [], startServer } = {}) {
  const { clock, log } = services;
  const slack = await slackStandIn(clock, {
    channels: ['C0ONCALL', 'C0SALES'],
    groups: { S0ONCALL: [MEMBER] },
    startServer,
  });
  const channels = [
    { name: 'default', slackChannel: { id: 'C0ONCALL', approvers: [LISTED, 'S0ONCALL'] } },
    { name: 'sales', slackChannel: { id: 'C0SALES', approvers: [SELLER] } },
  ];
  const secrets = { token: BOT_TOKEN, signing: SIGNING_SECRET };
  const send = overLoopback(world, slack.host);
  const toSlack = (origin) => (request) => {
    const expected = request.path.startsWith('/api/') ? 'https://slack.com' : 'https://hooks.slack.com';
    if (origin !== expected) throw new Error(`${request.path} was to go to ${origin}.`);
    return send(request);
  };
  const api = webApi('token', { clock, transport: toSlack, readSecret: async (id) => secrets[id] });
  const destinations = [...slackAppDestinations(channels, 'Tuckpoint', api), ...others];
  const notify = notifier(services, [], { destinations });

  const clicks = [];
  const receive = slackHandler({
    clock,
    log,
    signingSecret: async () => secrets.signing,
    enqueue: async (click) => void clicks.push({ body: JSON.stringify(click) }),
  });
  const worker = { ...services, stackName: 'Tuckpoint', teamId: TEAM, channels, transport: toSlack, webApi: api };
  const answer = answerHandler(worker);
  const work = () => world.run(Promise.all(clicks.splice(0).map((click) => answer({ Records: [click] }))));

  /** Takes a request through both functions, and returns what the person is told. */
  async function request(event) {
    const before = slack.privately.length;
    const { statusCode } = await receive(event);
    await work();
    return slack.privately.length > before ? textOf(slack.privately.at(-1)) : statusCode;
  }

  return {
    ...{ slack, channels, secrets, queue, clicks, notify, worker, receive, work, request },
    click: (...what) => request(slack.click(...what)),
    /** Delivers what is queued, one by one in the order that `arrange` gives. What fails stays queued. */
    deliver: async (arrange = (all) => all) => {
      for (const one of arrange(queue.splice(0)))
        if ((await world.run(notify.receive([one]))).length > 0) queue.push(one);
    },
  };
}
