import type { CodeApi } from '../../databricks/code.ts';
import { sourcePathOf } from '../../decide/changes/source.ts';
import { absolutePath } from '../../effects/tasks/paths.ts';
import type { TaskInput } from '../../effects/tasks/read-task.ts';
import { gitFolderAbove } from './places.ts';
import type { Readings, Traced } from './readings.ts';
import type { Doubt } from './workspace.ts';

/** Only code that imports something needs to know whether it is in a Git folder. */
export async function readInPlace(code: CodeApi, readings: Readings, input: TaskInput, doubt?: Doubt): Promise<Traced> {
  const traced = await readings.read(input, doubt);
  const path = sourcePathOf(input.task);
  if (!path || ![...traced.asked.keys()].some((resource) => resource.startsWith('list '))) return traced;
  const file = absolutePath(path);
  const root = await gitFolderAbove(code, file, readings.fetcher.listed(file)?.modifiedAt);
  return root ? readings.read({ ...input, root }, doubt) : traced;
}
