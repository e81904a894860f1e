import { sameCluster, type ClusterChange, type ClusterRef, type JobEdit } from '../../model/job-edit.ts';
import { clusterOfTask } from '../../model/runs/clusters.ts';
import type { JobSpec, TaskDefinition } from '../../model/runs/run.ts';

// A cluster that is renamed while an edit stands takes the edit's values with it.

/** A job, or a run with the tasks of its attempts. */
type WithTasks = JobSpec & { tasks: readonly TaskDefinition[] };

export const clustersOf = (job: WithTasks): ClusterRef[] => [
  ...Object.keys(job.clusters).map((key) => ({ list: 'job_clusters' as const, key })),
  ...job.tasks.flatMap((task) => clusterOfTask(task, job)?.ref ?? []).filter(({ list }) => list === 'tasks'),
];

export const isNewSince = ({ clusters }: JobEdit, ref: ClusterRef): boolean =>
  clusters?.every((one) => !sameCluster(one, ref)) ?? false;

/** An edit's changes, with each cluster that has gone replaced by the new ones that its tasks now use. */
export function changesIn(job: WithTasks, edit: JobEdit): ClusterChange[] {
  const present = clustersOf(job);
  return edit.changes.flatMap((change) => {
    if (present.some((ref) => sameCluster(ref, change.cluster))) return change;
    const used = job.tasks
      .filter(({ key }) => change.tasks.includes(key))
      .flatMap((task) => clusterOfTask(task, job)?.ref ?? []);
    return used.filter((ref) => isNewSince(edit, ref)).map((cluster) => ({ ...change, cluster }));
  });
}
