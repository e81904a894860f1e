import type { ClusterRef } from '../job-edit.ts';
import { innerSettings, isRecord } from './parameters.ts';
import type { JobSpec, RawSettings, TaskDefinition } from './run.ts';

/** A kind of machine that the workspace offers. */
export interface NodeType {
  id: string;
  memoryMb: number;
  cores: number;
  gpus: number;
  arm: boolean;
  localDisks: boolean;
  photonDriver: boolean;
  photonWorker: boolean;
  /** It is neither deprecated nor hidden, and the region and subscription have it. */
  available: boolean;
}

/** A cluster policy's limits, by the dotted path of the attribute. */
export type ClusterPolicy = Readonly<
  Record<
    string,
    {
      type?: string;
      value?: unknown;
      defaultValue?: unknown;
      values?: unknown[];
      pattern?: string;
      minValue?: unknown;
      maxValue?: unknown;
      isOptional?: boolean;
    }
  >
>;

export const valueAt = (settings: RawSettings, path: string): unknown =>
  path.split('.').reduce<unknown>((value, name) => (isRecord(value) ? value[name] : undefined), settings) ?? undefined;

/** `undefined` removes the attribute, and any block that this leaves empty. */
export function withValue(settings: RawSettings, path: string, value: unknown): RawSettings {
  const [name = '', ...rest] = path.split('.');
  const { [name]: block, ...others } = settings;
  if (rest.length === 0) return value === undefined ? others : { ...settings, [name]: value };
  const inner = withValue(isRecord(block) ? block : {}, rest.join('.'), value);
  return Object.keys(inner).length === 0 ? others : { ...settings, [name]: inner };
}

/** Where an entry of `job_clusters` or `tasks` has its cluster. */
export const clusterPathIn = (entry: RawSettings): string =>
  isRecord(entry.for_each_task) ? 'for_each_task.task.new_cluster' : 'new_cluster';

/** The cluster that is created for a task, of a job or of a run. */
export function clusterOfTask(
  task: TaskDefinition,
  { clusters }: JobSpec,
): { ref: ClusterRef; settings: RawSettings } | undefined {
  const { new_cluster: own, job_cluster_key: named } = innerSettings(task);
  if (isRecord(own)) return { ref: { list: 'tasks', key: task.key }, settings: own };
  if (typeof named !== 'string') return undefined;
  const key = [named, withoutRepairSuffix(named)].find((one) => Object.hasOwn(clusters, one));
  return key === undefined ? undefined : { ref: { list: 'job_clusters', key }, settings: clusters[key]! };
}

/** A repair runs on a copy of each job cluster, named `<key>_v1`, `<key>_v2` and so on. */
export const withoutRepairSuffix = (key: string): string => key.replace(/_v\d+$/, '');

/** An entry of a cluster's event log. `reason` is the termination code, where it has one. */
export interface ClusterEvent {
  type: string;
  at: number;
  reason?: string;
}
