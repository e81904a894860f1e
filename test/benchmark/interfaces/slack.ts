import { hash } from 'node:crypto';
import { join } from 'node:path';
import { startWorld } from '../../../cli/demo/world.ts';
import { FOLDER_VARIABLE, SETTINGS_FILE } from '../../../functions/lambda/settings.ts';
import { functionFolder } from '../../../scripts/build/bundle.ts';
import { HOUR, SECOND } from '../../../shared/util/clock.ts';
import { PASSING_FAULT, pipeline, policyWith, rig, wallMs, type Trial } from './inputs.ts';
import { Workstation } from './workstation.ts';

/** A click on Approve, in the message that the real handlers posted for a held run. */
async function withClick<T>(
  tasks: number,
  use: (click: { body: string }, untilRepairSent: () => Promise<void>) => Promise<T>,
) {
  const [{ slackApp, LISTED }, { listen }] = await Promise.all([rig('slack-app'), rig('scripted-databricks')]);
  const app = slackApp();
  const policy = policyWith(undefined, 'ask');
  const world = await startWorld({ ...app.options, policy, sweepMinutes: 0, timing: { setupMs: 0, taskMs: 1 } });
  const { slack, deliver, request } = await app.connect(world, { startServer: listen });
  try {
    await world.settled(world.simulator.start(world.addJob(pipeline(tasks), { load: PASSING_FAULT })));
    await deliver();
    const click = slack.click(slack.messages[0], 'Approve', LISTED);
    return await use(click, async () => {
      await request(click);
      await world.until(() => world.simulator.records.repairs.length > 0, HOUR);
    });
  } finally {
    await slack.close();
    await world.close();
  }
}

const INVOKE = `const { handler } = await import(process.argv[1]);
console.log('status', (await handler(JSON.parse(process.argv[2]), {})).statusCode);
process.exit();`;

/** The built function in a new process, as a click is rare enough to find it cold. It reads its secret, and queues the click. */
async function acknowledgeMs(tasks: number): Promise<number> {
  const [{ signed, SIGNING_SECRET }, { listen }] = await Promise.all([
    rig('slack-stand-in'),
    rig('scripted-databricks'),
  ]);
  const form = await withClick(tasks, async ({ body }) => Buffer.from(body, 'base64').toString());
  const aws = await listen(({ body }: { body: string }) => {
    const { MessageBody: queued } = JSON.parse(body);
    return { body: queued ? { MD5OfMessageBody: hash('md5', queued) } : { SecretString: SIGNING_SECRET } };
  });
  return Workstation.use((workstation) => {
    const slackApp = { signingSecretId: 'signing', clickQueueUrl: `${aws.host}/000000000000/clicks` };
    workstation.file(SETTINGS_FILE, { workspaces: [], slackApp });
    Object.assign(workstation.env, {
      [FOLDER_VARIABLE]: workstation.home,
      AWS_ENDPOINT_URL: aws.host,
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: 'test',
      AWS_SECRET_ACCESS_KEY: 'test',
    });
    const args = [join(functionFolder('slack'), 'slack.mjs'), JSON.stringify(signed(form, Date.now()))];
    return workstation.node(['--input-type=module', '-e', INVOKE, ...args], 0, 'status 200');
  }).finally(aws.close);
}

export const SLACK: Trial[] = [
  {
    name: 'Slack click, until acknowledged',
    unit: 'tasks',
    sizes: [10, 1000],
    withinMs: 3 * SECOND,
    time: acknowledgeMs,
  },
  {
    name: 'Slack click, until the repair is sent',
    unit: 'tasks',
    sizes: [10, 1000],
    time: (tasks) => withClick(tasks, (_click, untilRepairSent) => wallMs(untilRepairSent)),
  },
];
