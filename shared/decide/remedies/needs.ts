import type { ClusterRef, Remedy } from '../../model/job-edit.ts';
import { clusterOfTask, valueAt } from '../../model/runs/clusters.ts';
import { innerSettings } from '../../model/runs/parameters.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import type { Job, RawSettings, TaskDefinition } from '../../model/runs/run.ts';
import { ReadFailed } from '../../util/errors.ts';
import type { Side } from '../causes/memory-side.ts';
import type { Facts, Failure } from '../facts.ts';
import { lackedCapacity } from './capacity.ts';
import { fixedMemory, sideOn } from './memory.ts';

/** A failure that other compute might mend. */
export interface Need {
  remedy: Remedy;
  task: TaskProgress;
  failure: Failure;
  /** Where memory ran out, and whether that is only suspected. */
  side?: Side;
  isSuspected: boolean;
  /** The task's cluster as its owner has it now, or as a phrase, why it has none that an edit of the job could change. */
  cluster: { ref: ClusterRef; settings: RawSettings } | string;
}

/** A cluster's events show a driver that is short of memory. Nothing shows an executor that is, but a larger one. */
const suggestsMemory = ({ cause, repeated }: Failure) =>
  cause.kind === 'unrecognised' && cause.unexplainedOnExecutor === true && repeated === true && !cause.outOfMemory;

export function needsOf({ job, failures }: Pick<Facts, 'job' | 'failures'>, tasks: readonly TaskProgress[]): Need[] {
  if (!job || job instanceof ReadFailed) return [];
  return tasks.flatMap((task) =>
    (failures.get(task.key) ?? []).flatMap((failure) => {
      const isSuspected = suggestsMemory(failure);
      const side = isSuspected ? 'executors' : failure.cause.outOfMemory;
      const remedy = side ? 'moreMemory' : lackedCapacity(failure.cause) ? 'onDemand' : undefined;
      const today = remedy && job.tasks.find(({ key }) => key === task.key);
      return remedy && today
        ? [{ remedy, task, failure, side, isSuspected, cluster: editableCluster(job, today, side) }]
        : [];
    }),
  );
}

/** Capacity has to be lacking twice, unless a person has chosen the remedy. */
export const isDue = (facts: Pick<Facts, 'choices' | 'computeFailedBefore'>, { remedy, task }: Need): boolean =>
  remedy !== 'onDemand' || Boolean(facts.choices.remedy) || facts.computeFailedBefore.has(task.key);

function editableCluster(job: Job, task: TaskDefinition, side: Side | undefined): Need['cluster'] {
  const own = innerSettings(task);
  if (own.run_job_task) return 'it runs another job, which has its own compute';
  if (own.pipeline_task) return 'it runs a pipeline, which has its own compute';
  if (own.sql_task) return 'it runs on a SQL warehouse';
  if (own.existing_cluster_id) return 'it runs on an all-purpose cluster, which others share';
  const cluster = clusterOfTask(task, job);
  if (!cluster) return 'it runs on serverless compute, which a job cannot size or place';

  const { settings } = cluster;
  const onlyWorkers = side && sideOn(settings, side) === 'executors';
  if (settings.instance_pool_id || (settings.driver_instance_pool_id && !onlyWorkers))
    return 'its machines come from an instance pool';
  // An update replaces the whole entry, so whatever Databricks does not show would be lost.
  const password = valueAt(settings, 'docker_image.basic_auth.password');
  const isShown = typeof password === 'string' && !/^(?:\**|\W?redacted\W?)$/i.test(password);
  if (valueAt(settings, 'docker_image.basic_auth') && !isShown)
    return "Databricks does not show its Docker registry's password, which an edit would lose";
  return (side && fixedMemory(settings, side)) ?? cluster;
}

export const policyIdOf = ({ cluster }: Need): string | undefined =>
  typeof cluster !== 'string' && typeof cluster.settings.policy_id === 'string' && cluster.settings.policy_id
    ? cluster.settings.policy_id
    : undefined;
