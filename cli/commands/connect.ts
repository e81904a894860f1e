import {
  applyConnection,
  changesAnything,
  planConnection,
  type Connection,
  type JobConnection,
} from '../../shared/setup/connect/connect.ts';
import { MAX_HOOKS_OF_AN_EVENT, snippets, type Manager } from '../../shared/setup/connect/hooks.ts';
import { describeJob, managedAmong } from '../../shared/setup/jobs.ts';
import { count, list } from '../../shared/text/phrases.ts';
import { InvalidInput } from '../../shared/util/errors.ts';
import { declined, EXIT, type CommandContext, type Result } from '../command.ts';
import { stackOf } from '../options.ts';
import { existingAlertLines } from '../output/existing-alerts.ts';
import { indented, styled, type Line } from '../output/terminal.ts';
import { openDeployed, readWebhook } from '../setup/deployed.ts';
import { jobsOf, openSetup } from '../setup/open-setup.ts';

const MANAGERS: Record<Manager, string> = {
  bundle: 'a bundle deploys it',
  terraform: 'Terraform manages it',
  system: 'Databricks manages it, and it is read-only here',
  code: 'it is managed in code',
};

function jobLines(job: JobConnection): Line[] {
  const name = describeJob(job);
  const keeps = job.keeps > 0 ? `, keeping ${count(job.keeps, 'other destination')}` : '';
  const ofTasks = job.tasks.length > 0 ? [`on_failure of ${list(job.tasks)}`] : [];
  switch (job.action) {
    case 'none':
      return [];
    case 'add':
      return [[styled('green', '  + '), `${name}: ${list([...job.events, ...ofTasks])}${keeps}`]];
    case 'snippet':
      return [[styled('yellow', '  ! '), `${name}: not edited, because ${MANAGERS[job.managedBy!]}`]];
    case 'full': {
      const limit = `Databricks allows ${MAX_HOOKS_OF_AN_EVENT} webhooks ${list(job.events)}`;
      return [[styled('red', '  x '), `${name}: ${limit}. Remove one, or leave the job to the sweep.`]];
    }
    default:
      return [[styled('red', '  x '), `${name}: ${job.error}`]];
  }
}

function planLines({ destination: { action, name }, jobs }: Connection, url: string): Line[] {
  const connected = jobs.filter((job) => job.action === 'none').length;
  const destination = {
    none: `    The destination "${name}" is up to date.`,
    create: [styled('green', '  + '), `Create the destination "${name}", for ${url}`],
    update: [styled('cyan', '  ~ '), `Give the destination the stack's current password and address, ${url}`],
  };
  return [
    destination[action],
    ...jobs.flatMap(jobLines),
    ...(connected > 0 ? [`    Already connected: ${count(connected, 'job')}.`] : []),
    ...(jobs.length === 0 ? ['    No job is chosen. Name one with --job, or opt it in with the policy or a tag.'] : []),
  ];
}

function conclude(connection: Connection, applied: boolean, lines: Line[]): Result {
  const { destination, jobs } = connection;
  const managers = new Set(jobs.flatMap(({ managedBy }) => managedBy ?? []));
  const toAdd = managers.size > 0 ? snippets(destination.id ?? 'DESTINATION_ID') : undefined;
  const offer = (kind: 'bundle' | 'terraform', where: string) =>
    toAdd && (managers.has(kind) || managers.has('code') || managers.has('system'))
      ? ['', `Add this to ${where}, beside any webhooks that it has:`, ...indented('    ', toAdd[kind])]
      : [];
  const tasks = jobs
    .filter((job) => job.action === 'snippet' && job.tasks.length > 0)
    .map((job) => `    ${describeJob(job)}: ${list(job.tasks, Infinity)}`);
  return {
    status: jobs.some(({ action }) => action === 'full' || action === 'failed') ? EXIT.unsuccessful : EXIT.ok,
    lines: [
      ...lines,
      ...offer('bundle', 'the job in its bundle'),
      ...offer('terraform', 'the databricks_job resource'),
      ...(tasks.length > 0
        ? ['', 'Give these tasks the same on_failure, so that their retries are checked:', ...tasks]
        : []),
      ...existingAlertLines(jobs),
    ],
    json: { applied, ...connection, snippets: toAdd },
  };
}

export async function connect(context: CommandContext): Promise<Result> {
  const { options, say, confirm } = context;
  const stack = stackOf(options, context.env);
  if (!stack) throw new InvalidInput('Say which stack to connect to, with --stack or TUCKPOINT_STACK.');
  const opened = await openSetup(context);
  const deployed = await openDeployed(context, stack, opened.databricks);
  const setup = { ...opened, name: deployed.session.workspace, policy: await deployed.readPolicy(opened.policy) };
  const webhook = await readWebhook(deployed);
  const jobs = await jobsOf(setup, options, (listed) => managedAmong(setup, listed));

  const plan = await planConnection(setup, webhook, jobs, options.snippets);
  const shown = [styled('bold', `On ${setup.databricks.host}:`), ...planLines(plan, webhook.url)];
  if (!changesAnything(plan)) return conclude(plan, false, [...shown, 'There is nothing to change.']);
  if (options.dryRun) return conclude(plan, false, [...shown, 'Nothing was changed, because of --dry-run.']);
  say(...shown);
  if (!(await confirm('Make these changes?'))) return declined(conclude(plan, false, []).json);

  const done = await applyConnection(setup, webhook, plan);
  const { add = [], none: _connected, ...others } = Object.groupBy(done.jobs, ({ action }) => action);
  const summary = `The destination is ${done.destination.id}, and was added to ${count(add.length, 'job')}.`;
  return conclude(done, true, [summary, ...Object.values(others).flat().flatMap(jobLines)]);
}
