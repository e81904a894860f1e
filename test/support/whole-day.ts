// A day in which every function does every kind of work. The fixtures are taken from it, and so is the evidence of
// what each function asks of AWS and of where secrets do not go.
import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { StateMachine } from 'aws-local-stepfunctions';
import { startWorld } from '../../cli/demo/world.ts';
import { TABLE_NAME } from '../../cli/engine/ledger/client.ts';
import { stepFunctionsExecutions } from '../../functions/lambda/aws.ts';
import { workflowHandler } from '../../functions/workflow.ts';
import { Ledger } from '../../shared/ledger/ledger.ts';
import { MESSAGES_AN_INTERVAL } from '../../shared/notify/flood.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { chain } from '../../simulator/index.ts';
import { ORDERS } from './fixtures/tables.ts';
import { notifier } from './notices.ts';

export const POLICY = {
  brake: { runs: 3 },
  defaults: { backoffSeconds: 0 },
  jobs: [
    { match: { name: 'orders' }, tasks: { load: { writes: [{ table: ORDERS, unique: ['id'] }], rollback: true } } },
    { match: { name: 'brief' }, holdHours: 0.1 },
    { match: { name: 'buggy' }, onJobChange: 'repair', tasks: { '*': { idempotent: true } } },
    { match: { name: '*' }, singleTask: 'run-now', tasks: { '*': { idempotent: true } } },
  ],
};

/** Each holds the word PLANTED, except the token, which has to keep its shape. */
export const PLANTED = /PLANTED|5ec2e7/;
const TOKEN = `dapi${'5ec2e7'.padEnd(32, '0')}`;
const inError = `jdbc:postgresql://etl:PLANTED-1@db/orders?password=PLANTED-2 with ${TOKEN}`;
const clusterWith = (secret) => [
  {
    job_cluster_key: 'main',
    new_cluster: {
      spark_version: '16.4.x-scala2.12',
      num_workers: 2,
      spark_conf: { 'fs.azure.account.key.acme.dfs.core.windows.net': secret },
      spark_env_vars: { API_TOKEN: secret },
    },
  },
];
export const job = (name, keys = ['extract', 'load', 'report'], secret = 'PLANTED-3') =>
  chain(keys, {
    name,
    job_clusters: clusterWith(secret),
    parameters: [
      { name: 'day', default: '2026-11-03' },
      { name: 'db_password', default: 'PLANTED-4' },
      { name: 'source', default: 'https://acme.blob.core.windows.net/in?sig=PLANTED-5' },
    ],
  });
const NOTE = 'Checked by hand, with password=PLANTED-6';
export const FLAKY = { error: `java.net.SocketException: Connection reset by ${inError}`, trace: inError };
export const BUG = { error: `NameError: name 'x' is not defined in ${inError}` };

/** Keeps what each task of the machine is given and returns. */
function recordStates(states) {
  // oxlint-disable-next-line typescript/unbound-method
  const { run } = StateMachine.prototype;
  StateMachine.prototype.run = function (input, { overrides, ...options }) {
    const recording = Object.entries(overrides.taskResourceLocalHandlers).map(([task, handler]) => [
      task,
      async (given) => {
        const returned = await handler(given);
        states.push({ task, given, returned });
        return returned;
      },
    ]);
    return run.call(this, input, {
      ...options,
      overrides: { taskResourceLocalHandlers: Object.fromEntries(recording) },
    });
  };
  return () => void (StateMachine.prototype.run = run);
}

export async function playWholeDay() {
  /** By function: the IAM actions that its calls need. */
  const uses = {};
  /** By function: its requests to DynamoDB. */
  const commands = {};
  const states = [];
  let world;
  function watched(services, part) {
    const used = (uses[part === 'operations' ? 'api' : part] ??= new Set());
    const client = (service, send) => ({
      send(command) {
        const { IndexName } = command.input;
        used.add(`${service}:${command.constructor.name.replace('Command', '')}${IndexName ? ` ${IndexName}` : ''}`);
        return send(command);
      },
    });
    const sfn = client('states', ({ input }) => services.executions.start(JSON.parse(input.input)));
    return {
      ...services,
      sweepSeconds: 300,
      ledger: new Ledger(
        client('dynamodb', (command) => (commands[part] ??= []).push(command) && world.dynamoDb.send(command)),
        TABLE_NAME,
        services.clock,
      ),
      executions: stepFunctionsExecutions(sfn, 'machine'),
      notices: { publish: (notice) => used.add('sqs:SendMessage') && services.notices.publish(notice) },
    };
  }
  world = await startWorld({ policy: POLICY, sweepMinutes: 0, wrapServices: watched });
  const stopRecording = recordStates(states);
  try {
    const story = await play(world, workflowHandler(watched(world.services, 'workflow')));
    const post = notifier(watched(world.services, 'notify'));
    const held = world.notices.find(({ outcome }) => outcome?.kind === 'held');
    const copies = (one) => Array.from({ length: MESSAGES_AN_INTERVAL }, (_, n) => ({ ...one, id: `${one.id}-${n}` }));
    // Holds are summed up by their cause, and other messages by their number.
    const flood = [held, { ...held, id: 'unknown', outcome: { ...held.outcome, kind: 'unknown' } }].flatMap(copies);
    for (const notice of [...world.notices, ...flood]) await world.run(post.receive([notice]));
    const [{ overflow }] = post.reminders;
    await world.run(post.receive([overflow]));
    // Slack's messages are spaced, so two at once take turns. Those of an outage are never folded.
    post.services.destinations[0].spacingMs = 1000;
    const outage = world.notices.find(({ state }) => state === 'began');
    await world.run(post.receive([1, 2].map((n) => ({ ...outage, id: `${outage.id}-${n}` }))));
    // The reminder is the one message that this function queues.
    uses.notify.add('sqs:SendMessage');

    const { Items: items } = await world.run(world.dynamoDb.send(new ScanCommand({ TableName: TABLE_NAME })));
    const { logs, notices, clock, executions } = world;
    const ends = executions.list().map(({ result, errors }) => ({ result, errors }));
    const { requests } = world.simulator.records;
    return { ...story, at: clock.now(), uses, commands, states, ends, items, logs, notices, overflow, post, requests };
  } finally {
    stopRecording();
    await world.close();
  }
}

async function play(world, workflow) {
  const { simulator, operations, ref } = world;
  const start = (settings, behaviours) => simulator.start(world.addJob(settings, behaviours));
  const answers = [];
  const ask = async (event) => answers[answers.push(await world.run(workflow(event))) - 1];
  await world.sweep();

  // Healthy, so that only the webhook hears of it.
  start(job('healthy'));

  // Held for a partial write, rolled back and repaired.
  simulator.addTable(ORDERS, [{ id: 'old' }]);
  const append = { writes: [{ table: ORDERS, rows: [{ id: 'new' }] }] };
  const orders = start(job('orders'), { load: [{ ...append, ...FLAKY }, append] });
  const { outcome } = await world.settled(orders);
  await operations.approve(ref(orders), {
    hold: outcome.id,
    rollback: true,
    note: NOTE,
    choices: { set: { day: '2026-11-04' } },
  });
  await world.settled(orders);

  // Held over a changed cluster, and rejected.
  const changedJob = world.addJob(job('changed'), { load: FLAKY });
  const changed = simulator.start(changedJob);
  simulator.editJob(changedJob, (settings) => void (settings.job_clusters = clusterWith('PLANTED-7')));
  await world.settled(changed);
  answers.push(await operations.plan(ref(changed)));
  await operations.reject(ref(changed), { note: NOTE });

  // A hold that expires, and a job of one task that is given a new run.
  await world.settled(start(job('brief'), { load: BUG }));
  await world.settled(start(job('single', ['load']), { load: [FLAKY, {}] }));
  await world.advance(20 * MINUTE);

  // An outage.
  const clearsAt = world.clock.now() + 5 * MINUTE;
  const load = ({ now }) => ({
    computeFails: now < clearsAt && `AWS_INSUFFICIENT_INSTANCE_CAPACITY_FAILURE ${inError}`,
  });
  const stranded = [1, 2, 3, 4].map((n) => start(job(`stranded-${n}`, ['load', 'report']), { load }));
  for (const runId of stranded) await world.settled(runId, 3 * HOUR);

  // Another state machine launches a workflow, watches it and is stopped.
  const tasks = ['a', 'b'].map((key) => ({ task_key: key, notebook_path: `/${key}`, idempotent: true }));
  const target = JSON.stringify({ workflow: { name: 'launched', tasks, parameters: { api_key: 'PLANTED-8' } } });
  const { workspace } = ref('');
  const { runId: launched } = await ask({
    action: 'launch',
    workspace,
    target,
    token: 't',
    caller: 'caller',
    cancelOnStop: true,
  });
  await ask({ action: 'watch', ...ref(launched), watcher: {} });
  await ask({ action: 'stopped', caller: 'caller' });

  // What an upgrade finds in flight: a hold, a pause, and a run that is being followed.
  const held = start(job('buggy'), { load: BUG });
  await world.settled(held);
  await ask({ action: 'watch', ...ref(held), watcher: { task: 'load' } });
  await operations.pause({ scope: { workspace, jobId: changedJob }, note: NOTE });
  // With no webhook, so that the sweep has to find it.
  const followed = simulator.start(simulator.addJob(job('followed'), { load: [FLAKY, { durationMs: 9 * HOUR }] }));
  await world.until(() => !simulator.records.run(followed).active);
  await world.sweep();
  await world.advance(5 * MINUTE);
  answers.push(await operations.status(workspace), await operations.show(ref(orders)));
  return { runs: { held, followed }, answers };
}
