import { isDeepStrictEqual } from 'node:util';
import { mayStand, reversed, type ClusterChange, type ClusterRef, type JobEdit } from '../../model/job-edit.ts';
import { clusterOfTask, clusterPathIn, valueAt, withoutRepairSuffix, withValue } from '../../model/runs/clusters.ts';
import { isRecord } from '../../model/runs/parameters.ts';
import { firstStartOf } from '../../model/runs/progress.ts';
import type { Job, JobSpec, RawSettings, Run, TaskDefinition } from '../../model/runs/run.ts';
import { SECOND } from '../../util/clock.ts';
import { changesIn } from './renames.ts';

// Decisions see jobs and runs with tuckpoint's own edits taken out, so that none of those passes for the owner's.

/** How far Databricks' clock may be from ours. */
const SKEW_MS = 30 * SECOND;

const KEY_FIELDS = { job_clusters: 'job_cluster_key', tasks: 'task_key' } as const;

const changesTo = (changes: readonly ClusterChange[], list: ClusterRef['list'], ...keys: string[]) =>
  changes.filter(({ cluster }) => cluster.list === list && keys.includes(cluster.key));

/** Makes each change whose attribute still has the value that it starts from. Any other value is someone else's. */
export const withChanges = (cluster: RawSettings, changes: readonly ClusterChange[]): RawSettings =>
  changes.reduce(
    (now, { path, was, is }) => (isDeepStrictEqual(valueAt(now, path), was) ? withValue(now, path, is) : now),
    cluster,
  );

function entryWith(entry: RawSettings, changes: readonly ClusterChange[]): RawSettings {
  const path = clusterPathIn(entry);
  const cluster = valueAt(entry, path);
  const changed = isRecord(cluster) && withChanges(cluster, changes);
  return changed && changed !== cluster ? withValue(entry, path, changed) : entry;
}

/** The `new_settings` of an update that makes these changes, as far as they apply. Each entry is sent whole. */
export function updateFor({ settings }: Job, changes: readonly ClusterChange[]): RawSettings | undefined {
  const lists = (['job_clusters', 'tasks'] as const).flatMap((list) => {
    const entries = [settings[list]]
      .flat()
      .filter(isRecord)
      .flatMap((entry) => {
        const changed = entryWith(entry, changesTo(changes, list, String(entry[KEY_FIELDS[list]])));
        return changed === entry ? [] : [changed];
      });
    return entries.length > 0 ? [[list, entries] as const] : [];
  });
  return lists.length > 0 ? Object.fromEntries(lists) : undefined;
}

const stoodSince = (edit: JobEdit, time: number) =>
  mayStand(edit) || (edit.state === 'restored' && edit.endedAt! + SKEW_MS >= time);

/** The changes that would take out of a job whatever of ours may be in it. */
export const undoingOf = (job: Job, edits: readonly JobEdit[], readAt = Infinity): ClusterChange[] =>
  edits
    .filter((edit) => stoodSince(edit, readAt) && edit.bundleVersion === job.bundleVersion)
    .flatMap((edit) => changesIn(job, edit).map(reversed));

const taskWith = (task: TaskDefinition, changes: readonly ClusterChange[]): TaskDefinition => ({
  ...task,
  settings: entryWith(task.settings, changesTo(changes, 'tasks', task.key)),
});

const clustersWith = ({ clusters }: JobSpec, changes: readonly ClusterChange[], nameOf = (key: string) => key) =>
  Object.fromEntries(
    Object.entries(clusters).map(([key, cluster]) => [
      key,
      withChanges(cluster, changesTo(changes, 'job_clusters', key, nameOf(key))),
    ]),
  );

/** The edits are to be read after the job, which was asked for at `readAt`, so that none is missed. */
export function ownersJob(job: Job, edits: readonly JobEdit[], readAt?: number): Job {
  const undoing = undoingOf(job, edits, readAt);
  if (undoing.length === 0) return job;
  return { ...job, clusters: clustersWith(job, undoing), tasks: job.tasks.map((task) => taskWith(task, undoing)) };
}

/** Any run that starts or is repaired while an edit stands gets it, whichever run the edit was for. */
export function ownersRun(run: Run, edits: readonly JobEdit[]): Run {
  const endedAt = Math.max(run.endedAt, run.rounds.at(-1)?.endedAt ?? 0) || Infinity;
  const tasks = run.attempts.map(({ task }) => task);
  const undoing = edits
    .filter((edit) => edit.at <= endedAt + SKEW_MS && stoodSince(edit, firstStartOf(run)))
    .flatMap((edit) => [...new Set([...edit.changes, ...changesIn({ ...run, tasks }, edit)])].map(reversed));
  if (undoing.length === 0) return run;
  return {
    ...run,
    asEdited: run,
    clusters: clustersWith(run, undoing, withoutRepairSuffix),
    attempts: run.attempts.map((attempt) => ({ ...attempt, task: taskWith(attempt.task, undoing) })),
  };
}

function clusterOfRef(job: Job, { list, key }: ClusterRef): RawSettings | undefined {
  if (list === 'job_clusters') return job.clusters[key];
  const task = job.tasks.find((one) => one.key === key);
  return task && clusterOfTask(task, job)?.settings;
}

export const hasValues = (job: Job, changes: readonly ClusterChange[], which: 'was' | 'is'): boolean =>
  changes.every((change) => {
    const cluster = clusterOfRef(job, change.cluster);
    return cluster && isDeepStrictEqual(valueAt(cluster, change.path), change[which]);
  });
