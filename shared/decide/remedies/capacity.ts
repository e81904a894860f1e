import { valueAt, type ClusterPolicy } from '../../model/runs/clusters.ts';
import type { RawSettings } from '../../model/runs/run.ts';
import type { Cause } from '../causes/classify.ts';
import { allows, type Lever, type Values } from './lever.ts';

const LOST = 'instance-lost';
const RULES = new Set(['cloud-capacity', 'cloud-quota', 'cluster-launch', LOST]);

/** Whether the error says that the cloud gave no machines, or took them back. */
export const isShortOfMachines = ({ rule }: Cause): boolean => RULES.has(rule);

/** A launch that gives no reason ran no code, so it counts too. */
export const lackedCapacity = (cause: Cause): boolean => isShortOfMachines(cause) || cause.unexplainedLaunch === true;

/** Each cloud's words. `azure_attributes` has no zone, so there is none to leave. */
const CLOUDS = [
  { block: 'aws_attributes', spot: 'SPOT', fallback: 'SPOT_WITH_FALLBACK', onDemand: 'ON_DEMAND', anyZone: 'auto' },
  { block: 'azure_attributes', spot: 'SPOT_AZURE', fallback: 'SPOT_WITH_FALLBACK_AZURE', onDemand: 'ON_DEMAND_AZURE' },
  {
    block: 'gcp_attributes',
    spot: 'PREEMPTIBLE_GCP',
    fallback: 'PREEMPTIBLE_WITH_FALLBACK_GCP',
    onDemand: 'ON_DEMAND_GCP',
    anyZone: 'AUTO',
  },
];

/** Ways to keep machines where a policy holds the cluster to spot capacity, best first. */
function withinSpot(cluster: RawSettings, block: string, policy: ClusterPolicy): Values[] {
  const [first, bid] = [`${block}.first_on_demand`, `${block}.spot_bid_max_price`];
  const nodes = 1 + Number(valueAt(cluster, 'autoscale.max_workers') ?? cluster.num_workers ?? 0);
  // It would undo what such a policy is for, unless the policy itself says how many nodes may be on demand.
  const mayRaise = policy[first] && Number(valueAt(cluster, first) ?? 0) < nodes;
  // On Azure, -1 pays up to the on-demand price, so that no machine is refused or evicted for its price.
  const isCapped = Number(valueAt(cluster, bid)) > 0;
  return [...(mayRaise ? [{ [first]: nodes }] : []), ...(isCapped ? [{ [bid]: -1 }] : [])];
}

/** Leaves spot capacity and a fixed zone, as far as the cluster's policy allows. */
export function onDemand(cluster: RawSettings, cause: Cause, policy: ClusterPolicy): Lever {
  const wasLost = cause.rule === LOST;
  // For each attribute, the values that would help, best first.
  const options = CLOUDS.flatMap(({ block, spot, fallback, onDemand: firm, anyZone }) => {
    const [availability, zone] = [`${block}.availability`, `${block}.zone_id`];
    const [market, place] = [valueAt(cluster, availability), valueAt(cluster, zone)];
    const others = withinSpot(cluster, block, policy);
    const found: Values[][] = [];
    // A cluster with fallback has already asked for on-demand machines at launch, but can still lose its spot ones.
    if (wasLost && (market === spot || market === fallback)) found.push([{ [availability]: firm }, ...others]);
    else if (market === spot) found.push([{ [availability]: firm }, { [availability]: fallback }, ...others]);
    if (!wasLost && anyZone && typeof place === 'string' && !/^(?:auto|ha|)$/i.test(place))
      found.push([{ [zone]: anyZone }]);
    return found;
  });
  if (options.length === 0) return 'its cluster is tied neither to spot capacity nor to one zone';
  const allowed = options.flatMap((values) => values.find((one) => allows(policy, one)) ?? []);
  return allowed.length > 0 ? Object.assign({}, ...allowed) : "its cluster's policy allows no other capacity";
}
