import type { Databricks } from '../../databricks/api.ts';
import type { JobsApi } from '../../databricks/jobs.ts';
import type { Job } from '../../model/runs/run.ts';
import { list } from '../../text/phrases.ts';
import { Conflict, NotFound } from '../../util/errors.ts';

export type JobSelector = { id: string } | { name: string };

/** Databricks lets jobs share a name, and matches names in any case. */
export async function findJob(jobs: JobsApi, name: string): Promise<Job | undefined> {
  const listed = (await Array.fromAsync(jobs.listJobs({ name }))).flat();
  const found = listed.filter((job) => job.name.toLowerCase() === name.toLowerCase());
  if (found.length < 2) return found[0];
  throw new Conflict(`The name ${JSON.stringify(name)} is ambiguous: jobs ${list(found.map(({ id }) => id))} have it.`);
}

/** The one job of that name, as a listing gives it: without tasks or parameters. */
export async function jobNamed({ jobs, host }: Databricks, name: string): Promise<Job> {
  const job = await findJob(jobs, name);
  if (job) return job;
  throw new NotFound(`No job on ${host} is named ${JSON.stringify(name)}, or these credentials cannot see it.`);
}
