import { codeSettingsOf, commitOf, gitSourcesOf, runsFromGit } from '../../model/runs/git.ts';
import type { Progress, TaskProgress } from '../../model/runs/progress.ts';
import { mayHaveRunCode } from '../../model/runs/results.ts';
import type { Job, RawSettings, Run, TaskDefinition } from '../../model/runs/run.ts';
import { moment } from '../../text/phrases.ts';
import { oneLine } from '../../text/plain.ts';
import { ReadFailed } from '../../util/errors.ts';
import { allEffectsOf, readingOf, type CodeFacts } from '../code/task.ts';
import type { Facts } from '../facts.ts';
import type { JobChange } from './job-changes.ts';
import { settingsDifferences } from './settings.ts';

const BUNDLE = 'bundle';

/** Changes to where these tasks' code comes from. A Git source that the run does not show is no change, and no fix. */
export function sourceChanges(run: Run, progress: Progress, job: Job, tasks: readonly TaskProgress[]): JobChange[] {
  const gitIn = gitSourcesOf(run, progress);
  const changes = tasks.filter(runsFromGit).flatMap(({ key, latest }) => {
    const before = gitIn(latest.round);
    const details = before ? gitDifferences(before, job.git ?? {}) : [];
    return details.map((detail): JobChange => ({ kind: 'source', task: key, subject: 'Git source', detail }));
  });
  if (run.bundleVersion && job.bundleVersion && run.bundleVersion !== job.bundleVersion) {
    changes.push({ kind: 'source', subject: BUNDLE, detail: `version ${run.bundleVersion} -> ${job.bundleVersion}` });
  }
  return changes;
}

function gitDifferences(before: RawSettings, after: RawSettings): string[] {
  const used = commitOf(before);
  const pinned = typeof after.git_commit === 'string' ? after.git_commit : undefined;
  // Pinning the job to the very commit that the run used changes nothing.
  if (pinned && used?.startsWith(pinned))
    return settingsDifferences({ git_url: before.git_url }, { git_url: after.git_url });
  const differences = settingsDifferences(before, after);
  if (used && pinned) return [...differences, `commit: ${used} -> ${pinned}`];
  return used && differences.length > 0 ? [...differences, `the run used commit ${used}`] : differences;
}

const WORKSPACE_PATH = /^\/(?!Volumes\/|dbfs\/)/;

/** The workspace notebook or file that holds the task's code. */
export function sourcePathOf(task: TaskDefinition): string | undefined {
  const holder = codeSettingsOf(task);
  if (!holder || holder.source === 'GIT') return undefined;
  const path = holder.notebook_path ?? holder.python_file ?? holder.path;
  return typeof path === 'string' && WORKSPACE_PATH.test(path) ? path : undefined;
}

type Known = Pick<Facts, 'run' | 'edits' | 'branch'> & CodeFacts;

/** The edits to these tasks' own notebooks and files, and to all that they import, run or install. */
export const codeEdits = (facts: Known, tasks: readonly TaskProgress[]): JobChange[] =>
  tasks.flatMap((task) =>
    editsOf(facts, task).map((detail) => ({ kind: 'source', task: task.key, subject: `task ${task.key}`, detail })),
  );

function editsOf(facts: Known, task: TaskProgress): string[] {
  const { run, edits, branch } = facts;
  const { definition, latest } = task;
  const path = sourcePathOf(definition);
  const editedAt = path === undefined ? undefined : edits.get(path);
  const roundStart = run.rounds[latest.round]?.startedAt || run.startedAt;
  // Code is read when its task starts, so an edit before that is what the failed attempt ran.
  const readAt = Math.max(roundStart, mayHaveRunCode(latest) ? latest.startedAt : 0);
  const saved = typeof editedAt === 'number' && editedAt > readAt && `${path} was edited at ${moment(editedAt)}`;

  const { changed = [], digest } = readingOf(task, facts) ?? {};
  const isOwn = (file: string) => saved && [path, `/Workspace${path}`].includes(file);
  // A deploy saves files again without changing them.
  const own = saved && (digest === undefined || changed.some(isOwn)) ? [saved] : [];
  // With the digest in it, a repair that went ahead over one edit has not accepted the next.
  const version = digest ? ` (the task's code is now ${digest.slice(0, 8)})` : '';
  const others = changed.filter((file) => !isOwn(file));
  // Code that can be read at both commits says for itself whether it differs.
  const head = runsFromGit(task) && digest === undefined && !(branch instanceof ReadFailed) ? branch : undefined;
  const moved = head ? [`its branch has moved to commit ${head.commit}`] : [];
  return [...own, ...moved, ...others.map((file) => `${oneLine(file, 300)} has been edited or replaced${version}`)];
}

/** Whether this is a new version of the bundle, and all that these tasks would run is shown to be as it was. */
export const isBareRedeploy = ({ subject }: JobChange, facts: CodeFacts, tasks: readonly TaskProgress[]): boolean =>
  subject === BUNDLE &&
  tasks.every((task) => {
    if (task.definition.kind === 'condition') return true;
    const reading = readingOf(task, facts);
    if (reading?.digest === undefined || reading.changed.length > 0) return false;
    // What an attempt may have run in between is for the check of its effects to weigh.
    return allEffectsOf(reading).every(({ kind, resaved }) => kind !== 'unknown' || resaved);
  });
