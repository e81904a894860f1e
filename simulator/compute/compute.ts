import { ApiError } from '../core/wire.ts';
import type { World } from '../core/world.ts';
import type { JobSettings, TaskSettings } from '../jobs/settings.ts';
import type { Outcome } from '../runs/behaviour.ts';
import type { Attempt } from '../runs/model.ts';
import { type Cloud, cloudOf, NODE_TYPES } from './node-types.ts';
import { type PolicyDefinition, valueAt, violationOf } from './policies.ts';

type Cluster = Record<string, unknown>;

/** A cluster cannot start if it takes only spot instances, does so under a price cap, or is fixed to this zone. */
export type Drought = 'spot' | 'spot price' | { zone: string };

const NO_CAPACITY: Record<Cloud, string> = {
  aws: 'AWS_INSUFFICIENT_INSTANCE_CAPACITY_FAILURE',
  azure: 'CLOUD_PROVIDER_RESOURCE_STOCKOUT',
  gcp: 'GCP_INSUFFICIENT_CAPACITY',
};
const ONLY_SPOT = new Set<unknown>(['SPOT', 'SPOT_AZURE', 'PREEMPTIBLE_GCP']);

const DRIVER_ERROR = 'java.lang.OutOfMemoryError: Java heap space';
const EXECUTOR_ERROR =
  'org.apache.spark.SparkException: Job aborted due to stage failure: Task 7 in stage 12.0 failed 4 times, most recent ' +
  `failure: Lost task 7.3 in stage 12.0 (TID 811) (10.0.4.17 executor 3): ${DRIVER_ERROR}`;

const ownCluster = (task: TaskSettings) => (task.for_each_task?.task ?? task).new_cluster;

/** The job cluster that an attempt runs on, as the job stood when its round began. */
export const clusterOf = ({ task, round }: Attempt): Cluster | undefined =>
  task.new_cluster ??
  round.graph.settings.job_clusters?.find(({ job_cluster_key: key }) => key === task.job_cluster_key)?.new_cluster;

/** The cloud under the workspace, and the policies that its clusters must keep to. */
export class Compute {
  /** Whose node types are listed. */
  cloud: Cloud = 'aws';
  /** In force until they are deleted. */
  readonly droughts = new Set<Drought>();
  /** Cluster policies, by id. */
  readonly policies = new Map<string, PolicyDefinition>();
  /** By cluster id, oldest first. */
  readonly events = new Map<string, object[]>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  /** Refuses settings with a cluster that breaks its policy. */
  enforcePolicies({ job_clusters: shared = [], tasks = [] }: JobSettings): void {
    for (const cluster of [...shared.map(({ new_cluster }) => new_cluster), ...tasks.map(ownCluster)]) {
      const violation = cluster && violationOf(this.policies.get(String(cluster.policy_id)) ?? {}, cluster);
      if (violation) throw new ApiError(`Cluster validation error: ${violation}`);
    }
  }

  /** What comes of an attempt on the cluster that it really has. */
  outcomeOn(attempt: Attempt, scripted: Outcome | undefined): Outcome | undefined {
    const cluster = clusterOf(attempt);
    if (!cluster) return scripted;
    const cloud = cloudOf(cluster.node_type_id);
    const attribute = (name: string) => valueAt(cluster, `${cloud}_attributes.${name}`);
    const workers = Number(valueAt(cluster, 'autoscale.max_workers') ?? cluster.num_workers ?? 0);
    const needsSpot = ONLY_SPOT.has(attribute('availability')) && Number(attribute('first_on_demand') ?? 0) <= workers;
    function starves(drought: Drought) {
      if (drought === 'spot') return needsSpot;
      return drought === 'spot price'
        ? needsSpot && Number(attribute('spot_bid_max_price')) > 0
        : attribute('zone_id') === drought.zone;
    }
    if ([...this.droughts, ...(scripted?.drought ? [scripted.drought] : [])].some(starves)) {
      this.#note(attempt, 'TERMINATING', NO_CAPACITY[cloud]);
      const state = `Cluster is in unexpected state Terminated: ${NO_CAPACITY[cloud]}(CLIENT_ERROR)`;
      return (
        scripted?.starved ?? {
          ...scripted,
          // No code runs, so none can raise.
          error: undefined,
          computeFails: `Unexpected failure while waiting for the cluster to be ready: ${state}`,
        }
      );
    }

    const { driver = 0, executors = 0 } = scripted?.needsGb ?? {};
    const gbOf = (id: unknown) => (NODE_TYPES[cloud].find((type) => type.node_type_id === id)?.memory_mb ?? 0) / 1024;
    const driverType = cluster.driver_node_type_id ?? cluster.node_type_id;
    const workerType = cluster.num_workers || cluster.autoscale ? cluster.node_type_id : driverType;
    const error = gbOf(driverType) < driver ? DRIVER_ERROR : gbOf(workerType) < executors ? EXECUTOR_ERROR : undefined;
    if (!error) return scripted;
    if (error === DRIVER_ERROR) this.#note(attempt, 'DRIVER_NOT_RESPONDING');
    return scripted?.starved ?? { ...scripted, error, writes: scripted?.writes?.filter(({ at = 0.5 }) => at < 0.5) };
  }

  #note(attempt: Attempt, type: string, code?: string): void {
    const id = clusterIdOf(attempt)!;
    const event = { cluster_id: id, timestamp: this.#world.now, type, details: code ? { reason: { code } } : {} };
    this.events.set(id, [...(this.events.get(id) ?? []), event]);
  }
}

/** Tasks of one round share a job cluster. */
export function clusterIdOf(attempt: Attempt): string | undefined {
  const { id, run, round, task } = attempt;
  if (!clusterOf(attempt)) return undefined;
  return task.new_cluster ? `0101-${id}` : `0101-${run.id}-${round.index}-${task.job_cluster_key}`;
}
