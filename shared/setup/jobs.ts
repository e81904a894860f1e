import type { Job } from '../model/runs/run.ts';
import { oneLine } from '../text/plain.ts';
import { NotFound, orFailure, ReadFailed } from '../util/errors.ts';
import { jobNamed, type JobSelector } from '../workflow/launch/named-job.ts';
import { mapWithProgress, policyFor, type SetupContext } from './context.ts';

export const describeJob = ({ id, name }: Pick<Job, 'id' | 'name'>): string => `${oneLine(name, 80)} (${id})`;

/** Every job, as a listing gives it: without tasks or parameters. */
export async function listJobs(context: SetupContext, name?: string): Promise<Job[]> {
  const jobs = new Map<string, Job>();
  for await (const page of context.databricks.jobs.listJobs({ name })) {
    for (const job of page) jobs.set(job.id, job);
    context.progress(`Listing jobs: ${jobs.size}`);
  }
  return [...jobs.values()].sort((a, b) => a.name.localeCompare(b.name, 'en') || a.id.localeCompare(b.id));
}

/** The jobs that a person named, in full. */
export async function findJobs(context: SetupContext, selectors: readonly JobSelector[]): Promise<Job[]> {
  const jobs = await mapWithProgress(context, 'Finding jobs', selectors, async (selector) =>
    context.databricks.jobs.getJob(
      'id' in selector ? selector.id : (await jobNamed(context.databricks, selector.name)).id,
    ),
  );
  return [...new Map(jobs.map((job) => [job.id, job])).values()];
}

/** Those that the policy or a tag opts in. */
export const managedAmong = (context: SetupContext, jobs: readonly Job[]): Job[] =>
  jobs.filter((job) => policyFor(context, job).mode !== 'off');

/** Reads listed jobs in full. One that has been deleted meanwhile is left out. */
export async function readJobs(context: SetupContext, listed: readonly Job[]): Promise<Job[]> {
  const jobs = await mapWithProgress(context, 'Reading jobs', listed, async ({ id }) => {
    const job = await orFailure(context.databricks.jobs.getJob(id));
    if (job instanceof NotFound) return [];
    if (job instanceof ReadFailed) throw job;
    return [job];
  });
  return jobs.flat();
}
