import { codeMatters } from '../../decide/code/task.ts';
import type { Effect } from '../../effects/effect.ts';
import type { PlacedAttempt, TaskProgress } from '../../model/runs/progress.ts';
import { deletedSince, likenessOf } from './changes.ts';
import type { CodeContext } from './context.ts';
import { readExport } from './exports.ts';
import type { Resource } from './fetcher.ts';
import { readInPlace } from './in-place.ts';
import { inputsOfAttempt } from './inputs.ts';
import type { Traced } from './readings.ts';
import { doubtsAbout, RESAVED } from './resaved.ts';
import type { Doubt } from './workspace.ts';

const ranDeleted = (file: string): Effect => ({
  kind: 'unknown',
  does: 'may have run code that has since been deleted',
  at: { file, line: 1, text: '' },
  unopened: 'failed',
});

/** What one attempt may have done, going by its export and by the files that are as it had them. */
export async function readAttempt(
  context: CodeContext,
  task: TaskProgress,
  attempt: PlacedAttempt,
  withExport: boolean,
) {
  const { notebook, skipped, failedIn } = (withExport && (await readExport(context.reader.code, attempt))) || {};
  const inputs = await inputsOfAttempt(context, task, attempt);
  const read = (doubt: Doubt) =>
    Promise.all(
      inputs.map((input) => readInPlace(context.reader.code, context.readings, { ...input, notebook }, doubt)),
    );
  const wasReached = ({ reachedFrom = 0 }: Effect) => !skipped?.has(reachedFrom);
  const effectsOf = (some: Traced[]) => some.flatMap(({ reading }) => reading.effects.filter(wasReached));

  const resaved = new Set<Resource>();
  const ifChanged: Doubt = (resource, found) => {
    const likeness = likenessOf(context, attempt, resource, found);
    if (likeness === 'as-last-seen') resaved.add(resource);
    if (likeness !== 'other') return undefined;
    return found.modifiedAt ? 'it has changed since the attempt' : 'Databricks does not say when it was last edited';
  };
  const traces = await read(ifChanged);
  const effects = effectsOf(traces);
  // It very likely ran what was last seen, so those effects stand. It is read again for what else it may have done.
  const isInDoubt = resaved.size > 0 && codeMatters(task.key, context.loaded.policy);
  const proved = isInDoubt
    ? await read((resource, found) => ifChanged(resource, found) ?? (resaved.has(resource) ? RESAVED : undefined))
    : traces;
  const doubts = isInDoubt ? doubtsAbout(resaved, effects, effectsOf(proved)) : [];
  const asked = traces.flatMap((trace) => [...trace.asked.keys()]);
  return {
    notebook,
    effects: [...effects, ...doubts, ...deletedSince(context, attempt, asked).map(ranDeleted)],
    /** Its comment `tuckpoint: idempotent` is in a file that may have lacked it. */
    losesComment: traces.some(({ reading }, index) => reading.idempotent && !proved[index]!.reading.idempotent),
    inputs: traces
      .flatMap(({ reading }) => reading.inputs ?? [])
      .filter(({ reachedFrom }) => failedIn === undefined || reachedFrom === failedIn),
    asked,
  };
}
