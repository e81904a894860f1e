import { isDeepStrictEqual } from 'node:util';
import { isStuck, sameCluster, standingOf, type ClusterChange, type Remedy } from '../../model/job-edit.ts';
import { clusterOfTask, valueAt } from '../../model/runs/clusters.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import type { RawSettings } from '../../model/runs/run.ts';
import { ReadFailed } from '../../util/errors.ts';
import { currentApproval } from '../budget.ts';
import type { Facts } from '../facts.ts';
import { isWatched } from '../inputs/late-input.ts';
import { onDemand } from './capacity.ts';
import { editsUsed, isForFailure } from './history.ts';
import type { Lever } from './lever.ts';
import { moreMemory, nodeTypeOf } from './memory.ts';
import { isDue, needsOf, policyIdOf, type Need } from './needs.ts';
import { withChanges } from './owners-settings.ts';

/** What can be done about a need: `offered` would help and is not allowed. */
export type Answer = { need: Need } & (
  | { kind: 'applied' | 'offered'; changes: ClusterChange[] }
  | { kind: 'impossible'; why: string }
  | { kind: 'unread'; failure: ReadFailed }
);

export interface RemedyPlan {
  answers: Answer[];
  /** All that the repair is to have, measured from the owner's settings. */
  changes: ClusterChange[];
}

export const isOn = ({ policy }: Pick<Facts, 'policy'>, remedy: Remedy): boolean =>
  remedy === 'moreMemory' ? policy.moreMemory > 1 : policy.onDemand;

export function planRemedies(facts: Facts, tasks: readonly TaskProgress[]): RemedyPlan {
  const obstacle = obstacleToEditing(facts);
  const needs = needsOf(facts, tasks).filter((need) => isDue(facts, need) && !isExplainedByInput(facts, need));
  const inVain = needs.filter((need) => wasSuspectedInVain(facts, need)).map(({ task }) => task.key);
  const kept = keptChanges(facts, tasks).filter(
    (one) => !one.isSuspected || !one.tasks.every((key) => inVain.includes(key)),
  );
  const answers = needs
    // A driver's own need comes last, so that it wins over keeping the driver as it is while the workers grow.
    .sort((a, b) => Number(a.side === 'driver') - Number(b.side === 'driver'))
    .flatMap((need) => answer(facts, need, kept) ?? [])
    .map((one): Answer => (obstacle && 'changes' in one ? { need: one.need, kind: 'impossible', why: obstacle } : one));
  const applied = answers.flatMap((one) => (one.kind === 'applied' ? one.changes : []));
  return { answers, changes: obstacle ? [] : merged([...kept, ...applied]) };
}

/** Memory is not suspected where a late input explains the failure. */
const isExplainedByInput = ({ inputs }: Facts, { failure, isSuspected }: Need) =>
  isSuspected && inputs.some((input) => input.where === failure.where && isWatched(input));

const wasSuspectedInVain = (facts: Facts, { task, isSuspected }: Need) =>
  isSuspected &&
  editsUsed(facts).some(({ changes }) =>
    changes.some((one) => one.remedy === 'moreMemory' && one.tasks.includes(task.key)),
  );

function obstacleToEditing(facts: Facts): string | undefined {
  const { jobEdits = [] } = facts.recorded;
  const standing = standingOf(jobEdits);
  if (standing && isStuck(standing)) return 'an earlier edit of the job has not been put back';
  const refused = jobEdits.findLast((edit) => edit.state === 'refused' && isForFailure(facts, edit));
  const askedAgain = (currentApproval(facts)?.at ?? 0) > (refused?.approvedAt ?? 0);
  return refused && !askedAgain ? `Databricks refused to edit the job: ${refused.problem}` : undefined;
}

/** A task that needed a remedy in the last repair needs it in the next, unless its owner has seen to the cluster since. */
function keptChanges(facts: Facts, tasks: readonly TaskProgress[]): ClusterChange[] {
  const { run, job } = facts;
  const last = editsUsed(facts).at(-1);
  if (!last || !job || job instanceof ReadFailed) return [];
  const stillNeeds = (change: ClusterChange, { key, definition }: TaskProgress) => {
    const today = change.tasks.includes(key) && job.tasks.find((task) => task.key === key);
    const [was, is] = [clusterOfTask(definition, run), today && clusterOfTask(today, job)];
    if (!was || !is || !sameCluster(is.ref, change.cluster)) return false;
    const sameNodes = (['driver', 'executors'] as const).every(
      (side) => nodeTypeOf(was.settings, side) === nodeTypeOf(is.settings, side),
    );
    return sameNodes && isDeepStrictEqual(valueAt(is.settings, change.path), change.was);
  };
  return last.changes
    .filter(({ remedy }) => last.chosen || isOn(facts, remedy))
    .filter((change) => tasks.some((task) => stillNeeds(change, task)));
}

/** Nothing if the need has been seen to already. */
function answer(facts: Facts, need: Need, kept: readonly ClusterChange[]): Answer | undefined {
  const { remedy, cluster, task, failure, side, isSuspected } = need;
  if (wasSuspectedInVain(facts, need))
    return { need, kind: 'impossible', why: 'it has failed in the same way with more memory' };
  if (typeof cluster === 'string') return { need, kind: 'impossible', why: cluster };
  const policy = facts.clusterPolicies.get(policyIdOf(need) ?? '') ?? {};
  if (policy instanceof ReadFailed) return { need, kind: 'unread', failure: policy };
  const { ref, settings } = cluster;
  const current = withChanges(
    settings,
    kept.filter((change) => sameCluster(change.cluster, ref)),
  );

  const leverFor = (factor: number): Lever | ReadFailed | undefined => {
    if (!side) return onDemand(current, failure.cause, policy);
    const { nodeTypes } = facts;
    if (nodeTypes instanceof ReadFailed) return nodeTypes;
    const typeOn = (one?: RawSettings) => one && nodeTypes.find(({ id }) => id === nodeTypeOf(one, side));
    const from = typeOn(settings);
    if (!from) return 'the workspace does not list its node type';
    const failedOn = typeOn(clusterThatRan(facts, task)) ?? from;
    // The owner has enlarged it since, which is for the check of job changes to weigh.
    if (from.memoryMb > failedOn.memoryMb) return undefined;
    const failedMb = Math.max(failedOn.memoryMb, typeOn(current)?.memoryMb ?? 0);
    return moreMemory(current, { side, from, failedMb, factor }, nodeTypes, policy);
  };

  const byPolicy = isOn(facts, remedy) ? leverFor(facts.policy.moreMemory) : undefined;
  const isAllowed = typeof byPolicy === 'object';
  // A person is offered the next step, however large, and is shown it.
  const lever = isAllowed ? byPolicy : leverFor(Infinity);
  if (lever === undefined) return undefined;
  if (lever instanceof ReadFailed) return { need, kind: 'unread', failure: lever };
  if (typeof lever === 'string') return { need, kind: 'impossible', why: lever };
  const changes = Object.entries(lever).map(([path, is]) => ({
    remedy,
    cluster: ref,
    path,
    was: valueAt(settings, path),
    is,
    tasks: [task.key],
    ...(isSuspected && { isSuspected }),
  }));
  return { need, kind: isAllowed || facts.choices.remedy ? 'applied' : 'offered', changes };
}

/** With any edit of ours that it had. */
function clusterThatRan({ run }: Facts, { latest }: TaskProgress): RawSettings | undefined {
  const { asEdited = run } = run;
  const attempt = asEdited.attempts.find(({ id }) => id === latest.id);
  return attempt && clusterOfTask(attempt.task, asEdited)?.settings;
}

/** One change for each attribute. The last wins, and is for the tasks of them all. */
const merged = (changes: readonly ClusterChange[]): ClusterChange[] =>
  [...Map.groupBy(changes, ({ cluster, path }) => `${cluster.list} ${cluster.key} ${path}`).values()].map((same) => ({
    ...same.at(-1)!,
    tasks: [...new Set(same.flatMap(({ tasks }) => tasks))],
  }));
