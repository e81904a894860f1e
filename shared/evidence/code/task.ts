import pMap from 'p-map';
import { keyOfBuild } from '../../decide/changes/builds.ts';
import { sourcePathOf } from '../../decide/changes/source.ts';
import type { TaskReading } from '../../effects/effect.ts';
import type { Notebook } from '../../effects/task-code.ts';
import { absolutePath } from '../../effects/tasks/paths.ts';
import type { TaskInput } from '../../effects/tasks/read-task.ts';
import { codeSettingsOf } from '../../model/runs/git.ts';
import { attemptsThatRan, type PlacedAttempt } from '../../model/runs/progress.ts';
import { Forbidden, NotFound, orFailure, Unavailable } from '../../util/errors.ts';
import { readAttempt } from './attempt.ts';
import { findSameBuilds, resourceOfBuild } from './builds.ts';
import { changedSince, readAt } from './changes.ts';
import type { CodeContext } from './context.ts';
import { digestOfNotebook, Refused } from './fetcher.ts';
import { readInPlace } from './in-place.ts';
import { inputOfRerun, rootOf } from './inputs.ts';
import { maxExports } from './limits.ts';
import { differingIn, digestOfCode, reachedIn, sourcesOf } from './sources.ts';

/** What a task's attempts may have done, what a rerun would do, and what has changed in between. */
export async function readCodeOf(context: CodeContext, key: string): Promise<TaskReading> {
  const task = context.loaded.progress.task(key)!;
  const whole = context.history.task(key)!;
  const attempts = attemptsThatRan(whole);
  const input = await inputOfRerun(context, task);
  const builds = await findSameBuilds(context.readings.fetcher, context.files, context.loaded.run, whole, input);
  const ofAttempts = await pMap(
    attempts,
    (attempt, index) =>
      readAttempt(context, whole, attempt, attempts.length - index <= maxExports(context.tasks.length)),
    { concurrency: 1 },
  );
  const latest = whole.attempts.find(({ id }) => id === task.latest.id)!;
  const ran = ofAttempts[attempts.indexOf(latest)];

  const [notebook, edited] = await notebookOfRerun(context, input, latest, ran?.notebook);
  const rerun = await readInPlace(context.reader.code, context.readings, { ...input, notebook });
  const asked = [...rerun.asked.keys(), ...(ran?.asked ?? [])];
  const answers = asked.map((resource) => context.readings.fetcher.answers.get(resource));
  const reached = ofAttempts.flatMap(({ effects }, index) =>
    reachedIn(attempts[index]!.id, effects, context.loaded.recorded.watch),
  );
  const sources = sourcesOf(rerun, notebook && ownNotebookOf(input, notebook));
  const usedRoot = context.head && rootOf({ ...context, head: undefined }, task);
  const pushed = usedRoot && rerun.asked.size > 0 ? await differingIn(context.readings.fetcher, usedRoot, sources) : [];
  const version = digestOfCode({ ...input, notebook }, rerun);
  const rebuilt = new Set(builds.map(resourceOfBuild));
  // The attempt had another name for today's build, and that is what it is compared by.
  const compared = asked.filter((resource) => !rebuilt.has(resource) || ran?.asked.includes(resource));
  const { idempotent: _idempotent, ...withoutComment } = rerun.reading;
  return {
    reached: [...new Map(reached.map((effect) => [JSON.stringify(effect), effect])).values()],
    inputsAtFailure: ran?.inputs,
    rerun: ofAttempts.some(({ losesComment }) => losesComment) ? withoutComment : rerun.reading,
    digest: version,
    changed: [...changedSince(context, latest, compared, ran?.notebook, edited), ...(version ? pushed : [])],
    sameBuilds: builds.map(keyOfBuild),
    sources,
    attemptIds: attempts.map(({ id }) => id),
    refused: [...new Set(answers.flatMap((answer) => (answer instanceof Refused ? answer.message : [])))],
  };
}

function ownNotebookOf({ task, root }: TaskInput, notebook: Notebook) {
  const path = sourcePathOf(task);
  return { notebook, path: path ? absolutePath(path) : `${root}/${String(codeSettingsOf(task)?.notebook_path)}` };
}

/**
 * The export stands for today's notebook unless that has been saved since. It does so too where edits cannot be seen,
 * which the decision weighs for itself. Otherwise, the notebook's path, so that the two can be compared.
 */
async function notebookOfRerun(
  context: CodeContext,
  { task }: TaskInput,
  latest: PlacedAttempt,
  exported: Notebook | undefined,
): Promise<[notebook?: Notebook, edited?: string]> {
  if (!exported || codeSettingsOf(task)?.notebook_path !== codeSettingsOf(latest.task)?.notebook_path) return [];
  const path = sourcePathOf(task);
  if (!path) return context.head ? [] : [exported];
  const editedAt = context.edits.has(path) ? context.edits.get(path) : await orFailure(context.reader.editedAt(path));
  if (editedAt instanceof Unavailable) throw editedAt;
  const isHidden = editedAt === undefined || editedAt instanceof Forbidden || editedAt instanceof NotFound;
  const isUnchanged = typeof editedAt === 'number' && editedAt <= readAt(context, latest);
  if (isUnchanged) {
    const found = { value: exported, digest: digestOfNotebook(exported), modifiedAt: editedAt };
    context.files.exported.set(`notebook ${absolutePath(path)}`, found);
  }
  return isHidden || isUnchanged ? [exported] : [undefined, absolutePath(path)];
}
