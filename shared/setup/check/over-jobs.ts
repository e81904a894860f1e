import pMap from 'p-map';
import type { Job } from '../../model/runs/run.ts';
import { count } from '../../text/phrases.ts';
import { CONCURRENCY, type SetupContext } from '../context.ts';
import type { JobSource } from './check.ts';

/** By command, so that its passes over the jobs fetch their code once. */
const SOURCES = new WeakMap<SetupContext, () => JobSource>();

/** A source for one deployed job, which has the limits of one decision. */
export async function openSource(context: SetupContext): Promise<JobSource> {
  const { workspaceSources } = await import('./workspace.ts');
  if (!SOURCES.has(context)) SOURCES.set(context, workspaceSources(context));
  return SOURCES.get(context)!();
}

/** Works through the code of deployed jobs, a few at a time. One job can take long, so progress counts tasks too. */
export function mapOverCode<R>(
  context: SetupContext,
  jobs: readonly Job[],
  work: (source: JobSource, job: Job) => Promise<R>,
): Promise<R[]> {
  let [tasks, done] = [0, 0];
  const noteTask = () =>
    context.progress(`Reading code: ${count(++tasks, 'task')}, ${done} of ${count(jobs.length, 'job')} done`);
  async function step(job: Job): Promise<R> {
    const source = await openSource(context);
    const result = await work({ ...source, read: (...asked) => source.read(...asked).finally(noteTask) }, job);
    done += 1;
    return result;
  }
  return pMap(jobs, step, { concurrency: CONCURRENCY });
}
