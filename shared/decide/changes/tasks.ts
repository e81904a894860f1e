import { withoutRepairSuffix } from '../../model/runs/clusters.ts';
import { innerSettings } from '../../model/runs/parameters.ts';
import type { Progress, TaskProgress } from '../../model/runs/progress.ts';
import type { Job, JobSpec, Run, TaskDefinition } from '../../model/runs/run.ts';
import { maskFor, type Mask } from '../../text/known-secrets.ts';
import { list } from '../../text/phrases.ts';
import { withBuildsAlike, type SameBuilds } from './builds.ts';
import type { JobChange } from './job-changes.ts';
import { settingsDifferences, workOf } from './settings.ts';

function clusterKeyOf(task: TaskDefinition): string | undefined {
  const key = innerSettings(task).job_cluster_key;
  return typeof key === 'string' ? key : undefined;
}

/** The job's name for a task's cluster, which a repair has a copy of. */
export function jobClusterOf(task: TaskDefinition, { clusters }: JobSpec): string | undefined {
  const key = clusterKeyOf(task);
  return key === undefined || Object.hasOwn(clusters, key) ? key : withoutRepairSuffix(key);
}

/** Changes to the settings of these tasks, and of the job clusters that they run on. */
export function taskChanges(run: Run, job: Job, tasks: readonly TaskProgress[], sameBuilds: SameBuilds): JobChange[] {
  const mask = maskFor(run, job);
  const today = new Map(job.tasks.map((task) => [task.key, task]));
  return tasks.flatMap(({ key, definition }) => {
    const current = today.get(key);
    if (!current) return [];
    const about = (subject: string) => (detail: string) => ({ kind: 'settings', task: key, subject, detail }) as const;
    const [was, is] = [jobClusterOf(definition, job), clusterKeyOf(current)];
    const work = ({ settings }: TaskDefinition) => withBuildsAlike(workOf(settings), sameBuilds(key));
    const own = settingsDifferences(work(definition), work(current), mask);
    if (was !== is) own.push(`job_cluster_key: ${was ?? '(not set)'} -> ${is ?? '(not set)'}`);
    const ofCluster = is !== undefined && was === is ? clusterDifferences(run, job, definition, is, mask) : [];
    return [...own.map(about(`task ${key}`)), ...ofCluster.map(about(`cluster ${is}`))];
  });
}

function clusterDifferences(run: Run, job: Job, task: TaskDefinition, key: string, mask: Mask): string[] {
  const before = run.clusters[clusterKeyOf(task) ?? key] ?? run.clusters[key];
  const after = job.clusters[key];
  if (!before) return [];
  return after ? settingsDifferences(before, after, mask) : ['it was removed'];
}

/** Job parameters reach every task. A changed default is no change, because the run's own value is sent. */
export function parameterChanges(run: Run, job: Job): JobChange[] {
  const names = (parameters: JobSpec['parameters']) => new Set(parameters.map(({ name }) => name));
  const defined = names(job.parameters);
  const added = defined.difference(names(run.parameters));
  const removed = names(run.parameters.filter((parameter) => parameter.default !== undefined)).difference(defined);
  const changes = (some: Set<string>, detail: string) =>
    [...some].sort().map((name): JobChange => ({ kind: 'settings', subject: `parameter ${name}`, detail }));
  return [...changes(added, 'it was added'), ...changes(removed, 'it was removed, so its value cannot be sent again')];
}

/** Tasks that were added, removed or rewired, anywhere in the job. */
export function graphChanges(progress: Progress, job: Job): JobChange[] {
  const today = new Map(job.tasks.map((task) => [task.key, task]));
  const keys = new Set([...progress.tasks.map(({ key }) => key), ...today.keys()]);
  return [...keys].sort().flatMap((key): JobChange[] => {
    const detail = changeOf(progress.task(key), today.get(key));
    return detail ? [{ kind: 'graph', task: key, subject: `task ${key}`, detail }] : [];
  });
}

function changeOf(before: TaskProgress | undefined, after: TaskDefinition | undefined): string | undefined {
  // A run need not list a task that was switched off.
  if (!before) return after?.disabled ? undefined : 'it was added';
  if (!after) return 'it was removed';
  const unfinished = before.ending === 'failed' || before.ending === 'blocked';
  // It drops out of the repair, and what depends on it would run without its work.
  if (unfinished && after.disabled && !before.definition.disabled) return 'it was disabled';
  const [was, is] = [placeOf(before.definition), placeOf(after)];
  return was === is ? undefined : `waits for ${was} -> ${is}`;
}

function placeOf({ dependsOn, runIf }: TaskDefinition): string {
  const upstream = dependsOn.map(({ key, outcome }) => (outcome ? `${key} (${outcome})` : key)).sort();
  return upstream.length > 0 ? `${runIf} of ${list(upstream, Infinity)}` : 'nothing';
}
