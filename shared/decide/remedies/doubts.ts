import { isDeepStrictEqual } from 'node:util';
import { sameCluster, type ClusterChange, type Doubt, type JobEdit } from '../../model/job-edit.ts';
import { clusterOfTask } from '../../model/runs/clusters.ts';
import type { Job, RawSettings } from '../../model/runs/run.ts';
import { DAY } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { hasValues } from './owners-settings.ts';
import { changesIn, clustersOf, isNewSince } from './renames.ts';

// Databricks has no conditional update, and does not say who set a value. What that leaves open goes to a person.

/** An owner who is content with the job as it is has no way to say so, so a doubt lapses. */
const SHOWN_MS = DAY;

/** Changes with a bundle deploy, and when a cluster or task is added, removed or renamed. No remedy changes it. */
function layoutOf(job: Job): string {
  const uses = job.tasks.map((task) => JSON.stringify([task.key, clusterOfTask(task, job)?.ref]));
  return digest(JSON.stringify([job.bundleVersion, Object.keys(job.clusters).sort(), uses.sort()]));
}

/** Whether an update may have landed on top of a change that was made after the read that it came from. */
export function doubtOfRace(before: Job, update: RawSettings, after: Job, now: number): Doubt | undefined {
  const isAsSent = Object.entries(update).every(([list, entries]) =>
    [entries].flat().every((entry) => [after.settings[list]].flat().some((one) => isDeepStrictEqual(one, entry))),
  );
  return isAsSent && layoutOf(after) !== layoutOf(before) ? racedIn(after, now) : undefined;
}

export const racedIn = (job: Job, now: number): Doubt => ({
  kind: 'raced',
  layout: layoutOf(job),
  until: now + SHOWN_MS,
});

/** An edit's values where putting the job back does not reach them. */
function strayValues(job: Job, edit: JobEdit): ClusterChange[] {
  const byCluster = [...Map.groupBy(edit.changes, ({ cluster }) => JSON.stringify(cluster)).values()];
  const standing = (sets: ClusterChange[][]) => sets.filter((changes) => hasValues(job, changes, 'is')).flat();
  // A deploy writes every value, unless an update that was never seen to arrive came after it.
  if (job.bundleVersion !== edit.bundleVersion) return edit.mayArriveUntil === undefined ? [] : standing(byCluster);
  const followed = changesIn(job, edit);
  const copies = clustersOf(job).filter(
    (ref) => isNewSince(edit, ref) && !followed.some(({ cluster }) => sameCluster(cluster, ref)),
  );
  return standing(copies.flatMap((cluster) => byCluster.map((set) => set.map((change) => ({ ...change, cluster })))));
}

export function doubtOfValues(job: Job, edit: JobEdit, now: number): Doubt | undefined {
  const changes = strayValues(job, edit);
  if (changes.length === 0) return undefined;
  return { kind: 'values', changes, bundleVersion: job.bundleVersion, until: now + SHOWN_MS };
}

/** Whether the owner has seen to it since. */
export function isSettled(doubt: Doubt, job: Job): boolean {
  if (doubt.kind === 'raced') return doubt.layout !== layoutOf(job);
  return doubt.bundleVersion !== job.bundleVersion || !doubt.changes.some((change) => hasValues(job, [change], 'is'));
}
