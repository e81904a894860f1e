import * as z from 'zod';
import type { ClusterEvent, ClusterPolicy, NodeType } from '../model/runs/clusters.ts';
import { recentCalls } from '../util/call-cache.ts';
import { HOUR, type Clock } from '../util/clock.ts';
import { ReadFailed } from '../util/errors.ts';
import type { Http } from './http.ts';
import { parseJson } from './json.ts';
import { quoted } from './messages.ts';
import { count, flag, listOf, maybe, text } from './wire.ts';

/** Only AWS has a flag for Arm. Azure marks it with a `p` after the size, and Google names whole families. */
const ARM = /^Standard_[A-Z]+[\d-]+[a-z]*p[a-z]*_v\d|^(?:t2a|c4a|n4a)-/;

const nodeTypeSchema = z
  .object({
    node_type_id: z.string(),
    memory_mb: count,
    num_cores: count,
    num_gpus: count,
    is_graviton: flag,
    is_deprecated: flag,
    is_hidden: flag,
    photon_driver_capable: flag,
    photon_worker_capable: flag,
    node_instance_type: maybe(z.object({ local_disks: count, local_nvme_disks: count })),
    node_info: maybe(z.object({ status: listOf(z.string()) })),
  })
  .transform((type): NodeType => ({
    id: type.node_type_id,
    memoryMb: type.memory_mb ?? 0,
    cores: type.num_cores ?? 0,
    gpus: type.num_gpus ?? 0,
    arm: type.is_graviton === true || ARM.test(type.node_type_id),
    localDisks: Boolean(type.node_instance_type?.local_disks || type.node_instance_type?.local_nvme_disks),
    photonDriver: type.photon_driver_capable ?? false,
    photonWorker: type.photon_worker_capable ?? false,
    available: !type.is_deprecated && !type.is_hidden && !type.node_info?.status.length,
  }));

const nodeTypesSchema = z.object({ node_types: listOf(nodeTypeSchema) });

const limitSchema = z.object({
  type: text,
  value: z.unknown().optional(),
  defaultValue: z.unknown().optional(),
  values: listOf(z.unknown()),
  pattern: text,
  minValue: z.unknown().optional(),
  maxValue: z.unknown().optional(),
  isOptional: flag,
});
/** The definition comes as JSON in a string. */
const policySchema = z.object({
  definition: z.string().default('{}').transform(parseJson).pipe(z.record(z.string(), limitSchema)),
});

const eventSchema = z
  .object({ type: text, timestamp: count, details: maybe(z.object({ reason: maybe(z.object({ code: text })) })) })
  .transform(({ type = '', timestamp: at = 0, details }): ClusterEvent => ({
    type,
    at,
    reason: details?.reason?.code,
  }));

/** It takes Can Use on the policy. */
export async function readClusterPolicy(http: Http, id: string): Promise<ClusterPolicy> {
  const call = { path: '/api/2.0/policies/clusters/get', query: { policy_id: id } };
  return (await http.read(`cluster policy ${quoted(id)}`, call, policySchema)).definition;
}

/** The list has hundreds of entries, and changes when a cloud brings out new machines. */
const NODE_TYPES_CACHE_MS = 6 * HOUR;

export const clustersApi = (http: Http, clock: Clock, recently = recentCalls(clock, 1)) => ({
  nodeTypes: (): Promise<NodeType[]> =>
    recently('node types', NODE_TYPES_CACHE_MS, async () => {
      const call = { path: '/api/2.1/clusters/list-node-types' };
      const { node_types: types } = await http.read('the node types', call, nodeTypesSchema);
      if (types.length === 0) throw new ReadFailed('Databricks lists no node types');
      return types;
    }),

  /** One page of a cluster's events of these types, newest first. It is a POST that changes nothing. */
  events: async (id: string, types: readonly string[], from: number, to: number): Promise<ClusterEvent[]> => {
    const body = { cluster_id: id, event_types: types, start_time: from, end_time: to, order: 'DESC' };
    const call = { path: '/api/2.1/clusters/events', body };
    return (await http.read(`the events of cluster ${quoted(id)}`, call, z.object({ events: listOf(eventSchema) })))
      .events;
  },

  policy: (id: string) => readClusterPolicy(http, id),
});
