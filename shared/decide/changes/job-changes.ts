import { Progress, type TaskProgress } from '../../model/runs/progress.ts';
import type { Job, Run } from '../../model/runs/run.ts';
import { digest } from '../../util/digest.ts';
import { ReadFailed } from '../../util/errors.ts';
import { readingOf, type CodeFacts } from '../code/task.ts';
import type { Facts } from '../facts.ts';
import type { SameBuilds } from './builds.ts';
import { environmentChanges } from './environments.ts';
import { codeEdits, isBareRedeploy, sourceChanges } from './source.ts';
import { graphChanges, parameterChanges, taskChanges } from './tasks.ts';

/** One way in which a rerun, which uses the job as it is today, would differ from the run. */
export interface JobChange {
  kind: 'graph' | 'settings' | 'source';
  /** The task that it concerns. Absent when it concerns them all. */
  task?: string;
  /** What changed, as a phrase: "task load", "cluster main". */
  subject: string;
  detail: string;
}

export const keyOfChange = ({ subject, detail }: JobChange): string => digest(subject, detail);

type Known = Pick<Facts, 'run' | 'progress' | 'job' | 'recorded' | 'edits' | 'branch' | 'children'> & CodeFacts;

const sameBuildsOf = (task: Pick<TaskProgress, 'key'>, facts: CodeFacts) => readingOf(task, facts)?.sameBuilds ?? [];

/** What a claim keeps, so that the check after its repair expects these changes and these new names of wheels. */
export const keysOfChanges = (facts: CodeFacts, tasks: readonly TaskProgress[], changes: readonly JobChange[]) => [
  ...new Set([...changes.map(keyOfChange), ...tasks.flatMap((task) => sameBuildsOf(task, facts))]),
];

/** The changes since the run, less those that an earlier repair has already gone ahead over. */
export function jobChanges(facts: Known, tasks: readonly TaskProgress[]): JobChange[] {
  const { run, progress, job } = facts;
  if (!job || job instanceof ReadFailed) return [];
  const accepted = acceptedChanges(facts);
  const changes = [
    ...compare(run, progress, job, tasks, (key) => sameBuildsOf({ key }, facts)),
    ...codeEdits(facts, tasks),
    ...tasks.flatMap(({ key }) => childJobChanges(facts, key)),
  ].filter((change) => !accepted.has(keyOfChange(change)));
  return changes.every((change) => isBareRedeploy(change, facts, tasks)) ? [] : changes;
}

const compare = (
  run: Run,
  progress: Progress,
  job: Job,
  tasks: readonly TaskProgress[],
  sameBuilds: SameBuilds,
): JobChange[] => [
  ...graphChanges(progress, job),
  ...taskChanges(run, job, tasks, sameBuilds),
  ...environmentChanges(run, job, tasks, sameBuilds),
  ...parameterChanges(run, job),
  ...sourceChanges(run, progress, job, tasks),
];

/** A Run Job task starts its child from the top, so any change to the child job is a change to that task. */
function childJobChanges(facts: Known, task: string): JobChange[] {
  const child = facts.children.get(task);
  if (!child || child instanceof ReadFailed || child.job instanceof ReadFailed) return [];
  const progress = new Progress(child.run);
  return compare(child.run, progress, child.job, progress.tasks, () => sameBuildsOf({ key: task }, facts)).map(
    ({ subject, detail }) => ({
      kind: 'settings',
      task,
      subject: `${subject} of the job that ${task} runs`,
      detail,
    }),
  );
}

/** A claim counts once a repair has followed its failure. */
function acceptedChanges({ run, recorded }: Known): Set<string> {
  const repaired = new Set(run.rounds.slice(0, -1).map(({ repairId }) => repairId ?? 'original'));
  return new Set(recorded.claims.filter(({ failure }) => repaired.has(failure)).flatMap(({ changes }) => changes));
}
