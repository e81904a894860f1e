import type { Destination } from '../../databricks/admin.ts';
import type { Job } from '../../model/runs/run.ts';
import type { JobPolicy } from '../../policy/resolve.ts';
import { CredentialsRefused, TuckpointError } from '../../util/errors.ts';
import type { JobSource } from '../check/check.ts';
import { mapOverCode, openSource } from '../check/over-jobs.ts';
import { change, mapWithProgress, policyFor, type SetupContext } from '../context.ts';
import { destinationName, destinationsOf, type StackWebhook } from './destination.ts';
import { existingAlertsOf, type ExistingAlert } from './existing-alerts.ts';
import {
  hooksOn,
  managerOf,
  MAX_HOOKS_OF_AN_EVENT,
  missingEvents,
  withHook,
  withTaskHooks,
  type HookEvent,
  type Manager,
} from './hooks.ts';
import { tasksToHook } from './task-hooks.ts';

export interface JobConnection {
  id: string;
  name: string;
  /** `full`: an event already has as many webhooks as Databricks allows. */
  action: 'none' | 'add' | 'snippet' | 'full' | 'failed';
  /** The events that lack the webhook or, for `full`, have no room for it. */
  events: HookEvent[];
  /** The keys of the tasks that need an `on_failure` of their own, to tell of their retries. */
  tasks: string[];
  /** How many other destinations the job's webhooks go to. They all stay. */
  keeps: number;
  /** Its own failure alerts, which also fire for runs that heal. None is changed. */
  alerts: ExistingAlert[];
  /** Why they are still the only word of its failures, if they are. */
  keepAlerts?: string;
  managedBy?: Manager;
  error?: string;
}

export interface Connection {
  destination: { action: 'none' | 'create' | 'update'; name: string; id?: string };
  jobs: JobConnection[];
}

export const changesAnything = ({ destination, jobs }: Connection): boolean =>
  destination.action !== 'none' || jobs.some(({ action }) => action === 'add');

async function planJob(
  context: SetupContext,
  source: JobSource,
  job: Job,
  destinationId: string | undefined,
  snippetsOnly: boolean,
): Promise<Omit<JobConnection, 'alerts'>> {
  const ids = destinationId ? [destinationId] : [];
  const events = missingEvents(job, ids);
  const tasks = (await tasksToHook(context, source, job, ids)).map(({ key }) => key);
  const heading = {
    id: job.id,
    name: job.name,
    events,
    tasks,
    keeps: job.destinationIds.filter((id) => id !== destinationId).length,
  };
  if (events.length + tasks.length === 0) return { ...heading, action: 'none' };
  const full = events.filter((event) => hooksOn(job, event).length >= MAX_HOOKS_OF_AN_EVENT);
  if (full.length > 0) return { ...heading, action: 'full', events: full };
  const managedBy = managerOf(job) ?? (snippetsOnly ? 'code' : undefined);
  return managedBy ? { ...heading, action: 'snippet', managedBy } : { ...heading, action: 'add' };
}

function reviewAlerts(job: Job, { mode, notify }: JobPolicy, destinations: readonly Destination[]) {
  const alerts = existingAlertsOf(job, destinations);
  if (alerts.length === 0) return { alerts };
  if (mode === 'off' || mode === 'observe')
    return { alerts, keepAlerts: `in \`${mode}\` mode tuckpoint repairs nothing and tells nobody` };
  return { alerts, keepAlerts: notify.length === 0 ? 'its `notify` setting names no channel' : undefined };
}

/** What connecting these jobs would change. It only reads. */
export async function planConnection(
  context: SetupContext,
  stack: StackWebhook,
  jobs: readonly Job[],
  snippetsOnly = false,
): Promise<Connection> {
  const name = destinationName(stack);
  const destinations = await context.admin.destinations();
  const ours = destinationsOf(destinations, stack);
  // Two people connecting at once can each make one. The one that jobs use is the one to keep current.
  const found = ours.find(({ id }) => jobs.some((job) => job.destinationIds.includes(id))) ?? ours[0];
  return {
    destination: { action: !found ? 'create' : found.name === name ? 'none' : 'update', name, id: found?.id },
    jobs: await mapOverCode(context, jobs, async (source, job) => ({
      ...(await planJob(context, source, job, found?.id, snippetsOnly)),
      ...reviewAlerts(job, policyFor(context, job), destinations),
    })),
  };
}

/** Carries out a plan, and says what became of each job. One that cannot be changed does not stop the others. */
export async function applyConnection(
  context: SetupContext,
  stack: StackWebhook,
  { destination, jobs }: Connection,
): Promise<Connection> {
  const { admin, databricks } = context;
  const what = `${destination.action} the notification destination, which takes a workspace admin`;
  const id =
    destination.action === 'none'
      ? destination.id!
      : await change(context, what, () => admin.saveDestination(destination.name, stack, destination.id));

  async function connectJob(planned: JobConnection): Promise<JobConnection> {
    if (planned.action !== 'add') return planned;
    try {
      // There is no conditional update, so the job is read again to leave the least time for another's edit to be lost.
      const job = await databricks.jobs.getJob(planned.id);
      const fresh = await planJob(context, await openSource(context), job, id, false);
      const tasks = job.tasks.filter(({ key }) => fresh.tasks.includes(key));
      const settings = { ...withHook(job, fresh.events, id), ...withTaskHooks(tasks, id) };
      if (fresh.action === 'add') await change(context, 'update the job', () => admin.updateJob(job.id, settings));
      return { ...fresh, alerts: planned.alerts, keepAlerts: planned.keepAlerts };
    } catch (error) {
      if (!(error instanceof TuckpointError) || error instanceof CredentialsRefused) throw error;
      return { ...planned, action: 'failed', error: error.message };
    }
  }
  return {
    destination: { ...destination, id },
    jobs: await mapWithProgress(context, 'Connecting jobs', jobs, connectJob),
  };
}
