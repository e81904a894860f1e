import { buildsOf, withoutStamp } from '../../decide/changes/builds.ts';
import { Unreadable } from '../../effects/task-code.ts';
import type { TaskInput } from '../../effects/tasks/read-task.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import type { Run } from '../../model/runs/run.ts';
import type { Fetcher, Resource } from './fetcher.ts';
import type { FileHistory } from './file-versions.ts';
import { storedPath } from './places.ts';

export const resourceOfBuild = (path: string): Resource => `wheel ${storedPath(path, false) ?? path}`;

/**
 * The stamped wheels of a task's attempts and of its rerun that hold the same code under other names. A stamp names one
 * build, so a digest from any time says what an attempt ran. Today's wheel then stands in for one that has been deleted.
 */
export async function findSameBuilds(
  fetcher: Fetcher,
  files: FileHistory,
  run: Run,
  { attempts }: TaskProgress,
  rerun: TaskInput,
): Promise<string[]> {
  const today = buildsOf(rerun.task, rerun.job);
  const same = new Set<string>();
  for (const was of new Set(attempts.flatMap(({ task }) => buildsOf(task, run)))) {
    const [is, ...others] = today.filter((path) => withoutStamp(path) === withoutStamp(was));
    if (!is || is === was || others.length > 0 || !storedPath(was, false)) continue;
    const [before, after] = [resourceOfBuild(was), resourceOfBuild(is)];
    await fetcher.fetch([before, after]);
    const [old, found] = [fetcher.answers.get(before), fetcher.answers.get(after)];
    if (!found || found instanceof Unreadable) continue;
    const isThere = old && !(old instanceof Unreadable);
    const seen = [...files.contentsOf(before), ...(isThere ? [old.digest] : [])];
    if (seen.length === 0 || seen.some((content) => content !== found.digest)) continue;
    if (!isThere) fetcher.answers.set(before, { ...found, modifiedAt: 0 });
    same.add(was).add(is);
  }
  return [...same];
}
