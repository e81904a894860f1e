import { restartChainOf } from '../decide/budget.ts';
import type { Read } from '../decide/facts.ts';
import { lackedCapacity, onDemand } from '../decide/remedies/capacity.ts';
import { isDue, needsOf, policyIdOf, type Need } from '../decide/remedies/needs.ts';
import type { ClusterPolicy, NodeType } from '../model/runs/clusters.ts';
import { endingOf } from '../model/runs/results.ts';
import { orFailure } from '../util/errors.ts';
import { failuresEvidence, readFailures } from './failures.ts';
import type { EvidenceKind, GatherContext } from './kind.ts';
import { readEach } from './reader.ts';

const CONCURRENCY = 4;

/** Nothing is read unless a task ran out of memory, or its compute has failed more than once. */
export const remedyEvidence: EvidenceKind<{
  nodeTypes: Read<readonly NodeType[]>;
  clusterPolicies: ReadonlyMap<string, Read<ClusterPolicy>>;
  /** The keys of the tasks that lacked capacity in the attempt before this one too. */
  computeFailedBefore: ReadonlySet<string>;
}> = {
  empty: { nodeTypes: [], clusterPolicies: new Map(), computeFailedBefore: new Set() },
  async read(context) {
    const { reader, loaded, tasks, get } = context;
    const needs = needsOf({ ...loaded, ...(await get(failuresEvidence)) }, tasks);
    const computeFailedBefore = await readFailedBefore(context, needs);
    const open = needs
      .filter(({ cluster }) => typeof cluster !== 'string')
      .filter((need) => isDue({ ...loaded, computeFailedBefore }, need));
    const [nodeTypes, clusterPolicies] = await Promise.all([
      open.some(({ remedy }) => remedy === 'moreMemory') ? orFailure(reader.clusters.nodeTypes()) : [],
      readEach(new Set(open.flatMap((need) => policyIdOf(need) ?? [])), CONCURRENCY, reader.clusters.policy),
    ]);
    return { nodeTypes, clusterPolicies, computeFailedBefore };
  },
};

async function readFailedBefore({ reader, loaded }: GatherContext, needs: readonly Need[]): Promise<Set<string>> {
  const hasLever = ({ cluster, failure }: Need) =>
    typeof cluster !== 'string' && typeof onDemand(cluster.settings, failure.cause, {}) !== 'string';
  const lacking = needs.filter((need) => need.remedy === 'onDemand' && (loaded.policy.onDemand || hasLever(need)));
  // A new run's history does not show the runs that it replaces.
  if (restartChainOf(loaded).lackedCapacity) return new Set(lacking.map(({ task }) => task.key));

  const earlier = [...new Set(lacking.map(({ task }) => task))].flatMap((task) => {
    const attempts = task.attempts.filter(({ id, status }) => id !== task.latest.id && endingOf(status) === 'failed');
    return attempts.slice(-1).map((latest) => ({ ...task, latest, attempts: [latest] }));
  });
  const { failures } = await readFailures(reader.jobs, loaded, earlier);
  return new Set(
    [...failures].flatMap(([key, found]) => (found.some(({ cause }) => lackedCapacity(cause)) ? key : [])),
  );
}
