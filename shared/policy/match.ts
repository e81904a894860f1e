import { memoize } from '../util/memoize.ts';
import { isGlob, matchesGlob } from './glob.ts';
import type { JobIdentity } from './resolve.ts';
import type { JobEntry, Policy } from './schema.ts';

export function matchesJob({ id, name, tag = {}, workspace }: JobEntry['match'], job: JobIdentity, where: string) {
  return (
    (id === undefined || id === job.id) &&
    (workspace === undefined || workspace === where) &&
    Object.entries(tag).every(([key, value]) => job.tags[key] === value) &&
    (name === undefined || matchesGlob(name.normalize(), job.name.normalize()))
  );
}

const ANY_NAME = '*';

const keyOf = ({ id, name }: JobEntry['match']) =>
  id !== undefined ? `id ${id}` : name === undefined || isGlob(name) ? ANY_NAME : `name ${name.normalize()}`;

/** The places of a policy's entries, by the id or exact name that they ask for. A policy may have thousands. */
const indexOf = memoize(
  (jobs: readonly JobEntry[]) => Map.groupBy(jobs.keys(), (place) => keyOf(jobs[place]!.match)),
  new WeakMap(),
);

/** The first match wins. */
export function entryFor({ jobs }: Policy, job: JobIdentity, workspace: string): JobEntry | undefined {
  if (!jobs) return undefined;
  const index = indexOf(jobs);
  const firsts = [`id ${job.id}`, `name ${job.name.normalize()}`, ANY_NAME].flatMap(
    (key) => index.get(key)?.find((place) => matchesJob(jobs[place]!.match, job, workspace)) ?? [],
  );
  return jobs[Math.min(...firsts)];
}
