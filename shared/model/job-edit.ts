import * as z from 'zod';

// A remedy borrows a job's settings for one repair. These record what was changed, so that it can be put back.

const remedySchema = z.enum(['moreMemory', 'onDemand']);
export type Remedy = z.infer<typeof remedySchema>;

/** An entry of `job_clusters`, or of `tasks` for a task with a `new_cluster` of its own. */
const clusterRefSchema = z.object({ list: z.enum(['job_clusters', 'tasks']), key: z.string() });
export type ClusterRef = z.infer<typeof clusterRefSchema>;

/** Whoever can write to the ledger must not get the editing credentials to change anything else. */
const ATTRIBUTES =
  /^(?:(?:driver_)?node_type_id|(?:driver|worker)_node_type_flexibility|(?:aws|azure|gcp)_attributes\.(?:availability|zone_id|first_on_demand|spot_bid_max_price))$/;

/** One attribute of a cluster. Only those that a remedy changes are stored, as the others may hold secrets. */
export const clusterChangeSchema = z.object({
  remedy: remedySchema,
  cluster: clusterRefSchema,
  /** Dotted, as in a cluster policy. */
  path: z.string().regex(ATTRIBUTES),
  /** The owner's value, and ours. Each is absent for an attribute that is not set. */
  was: z.unknown().optional(),
  is: z.unknown().optional(),
  /** The tasks that need it. */
  tasks: z.array(z.string()),
  /** No error said that they do. */
  isSuspected: z.boolean().optional(),
});
export type ClusterChange = z.infer<typeof clusterChangeSchema>;

export const sameCluster = (a: ClusterRef, b: ClusterRef): boolean => a.list === b.list && a.key === b.key;

/** What an edit may have left in a job that tuckpoint cannot put right without risk of writing over its owner. */
const doubtSchema = z.intersection(
  z.object({ until: z.number() }),
  z.discriminatedUnion('kind', [
    /** The job was deployed or rearranged between a read and the update made from it. `layout` is how it was then. */
    z.object({ kind: z.literal('raced'), layout: z.string() }),
    /** These values are the remedy's, in a place where the owner may have chosen them. */
    z.object({
      kind: z.literal('values'),
      changes: z.array(clusterChangeSchema),
      bundleVersion: z.string().optional(),
    }),
  ]),
);
export type Doubt = z.infer<typeof doubtSchema>;

/** It is written before the job is edited. */
export const jobEditSchema = z.object({
  id: z.string(),
  /** The failure that it is for. */
  runId: z.string(),
  failure: z.string(),
  at: z.number(),
  changes: z.array(clusterChangeSchema),
  /** A person chose it, so the run's later repairs may keep it whatever the policy says. */
  chosen: z.boolean().optional(),
  /** The approval that it was made under. After a refusal, only another has it tried again. */
  approvedAt: z.number().optional(),
  /** A bundle deploy writes all of a job's settings, so under another version none of them is ours. */
  bundleVersion: z.string().optional(),
  /** That version came after it was sent, and was seen without its values. It may yet arrive on top of that deploy. */
  isOvertaken: z.boolean().optional(),
  /** All that the job had, by which a renamed or copied cluster is told from one that was there before. */
  clusters: z.array(clusterRefSchema).optional(),
  state: z.enum(['standing', 'restored', 'refused']),
  endedAt: z.number().optional(),
  /** Until then it could still take effect, having had no clear answer, so the job is checked even once it is restored. */
  mayArriveUntil: z.number().optional(),
  /** Why Databricks refused it, or why the last try at putting it back failed. */
  problem: z.string().optional(),
  failedRestores: z.number().optional(),
  retryAt: z.number().optional(),
  doubt: doubtSchema.optional(),
});
export type JobEdit = z.infer<typeof jobEditSchema>;

/** A job has at most one. */
export const standingOf = (edits: readonly JobEdit[] = []): JobEdit | undefined =>
  edits.find(({ state }) => state === 'standing');

export const mayStand = ({ state, mayArriveUntil }: JobEdit): boolean =>
  state === 'standing' || mayArriveUntil !== undefined;

/** Whether the job has to be looked at again. */
export const isOpen = (edit: JobEdit): boolean => mayStand(edit) || edit.doubt !== undefined;

/** How often putting a job back is tried before the run goes on without that, and a person is told. */
export const PROMPT_RESTORES = 4;

export const isStuck = ({ state, failedRestores = 0 }: JobEdit): boolean =>
  state === 'standing' && failedRestores >= PROMPT_RESTORES;

export const nameOfCluster = ({ list, key }: ClusterRef): string =>
  list === 'tasks' ? `the cluster of task ${key}` : `job cluster ${key}`;

export const shownValue = (value: unknown): string =>
  value === undefined ? '(not set)' : typeof value === 'string' ? value : JSON.stringify(value);

export const describeChange = ({ cluster, path, was, is }: ClusterChange): string =>
  `${nameOfCluster(cluster)}: ${path}: ${shownValue(was)} -> ${shownValue(is)}`;

export const reversed = (change: ClusterChange): ClusterChange => ({ ...change, was: change.is, is: change.was });

/** For an edit that is stuck: why, and what a person can do by hand. */
export const describeStuck = (jobId: string, { runId, problem, changes }: JobEdit): string =>
  `Job ${jobId} was edited for run ${runId} and could not be put back. tuckpoint keeps trying. ` +
  `To do it by hand, change ${changes.map(reversed).map(describeChange).join('; ')}. The last try: ${problem}`;

export function describeDoubt(jobId: string, { runId, changes }: JobEdit, doubt: Doubt): string {
  if (doubt.kind === 'values') {
    return (
      `Job ${jobId} was changed while it was edited for run ${runId}, and still has the remedy's values. They may be ` +
      `its owner's choice, so tuckpoint leaves them. If they are not, change ${doubt.changes.map(reversed).map(describeChange).join('; ')}.`
    );
  }
  const clusters = [...new Set(changes.map(({ cluster }) => nameOfCluster(cluster)))].join(', ');
  return (
    `Job ${jobId} was deployed or changed just as tuckpoint updated it for run ${runId}, which may have undone ` +
    `a change to ${clusters}, or left the remedy's values in it. Deploy the job again, or check its settings.`
  );
}

/** Each sweep logs this for an edit that is stuck or in doubt, and the alarm for tuckpoint's own faults counts those lines. */
export const NOT_RESTORED = 'JobNotRestored';
