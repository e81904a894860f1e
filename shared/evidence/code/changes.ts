import { Unreadable, type Notebook } from '../../effects/task-code.ts';
import { latestEndOf, type PlacedAttempt } from '../../model/runs/progress.ts';
import { mayHaveRunCode } from '../../model/runs/results.ts';
import type { CodeContext } from './context.ts';
import { digestOfNotebook, nameOf, partsOf, type Found, type Resource } from './fetcher.ts';
import type { Span } from './file-versions.ts';
import { isData } from './places.ts';

// How the files that are there today compare with those that an attempt had.

/**
 * From when a file must be unchanged to be what an attempt ran, or would have. A cluster that tasks share installs a
 * wheel only once.
 */
export function readAt({ history, loaded }: CodeContext, attempt: PlacedAttempt, resource?: Resource): number {
  if (mayHaveRunCode(attempt) && attempt.startedAt && !resource?.startsWith('wheel ')) return attempt.startedAt;
  const starts = history.tasks.flatMap(({ attempts }) =>
    attempts.flatMap(({ round, startedAt }) => (round === attempt.round && startedAt) || []),
  );
  return starts.length > 0 ? Math.min(...starts) : loaded.run.startedAt;
}

/** Code can import or open a file at any time until it ends. One that never ran would follow what the run's others did. */
function spanOf(context: CodeContext, attempt: PlacedAttempt, resource: Resource): Span {
  const { loaded } = context;
  const to = (mayHaveRunCode(attempt) ? attempt.endedAt : latestEndOf(loaded.run)) || loaded.now;
  return { from: readAt(context, attempt, resource), to };
}

export const likenessOf = (context: CodeContext, attempt: PlacedAttempt, resource: Resource, found: Found) =>
  context.files.compare(resource, found, spanOf(context, attempt, resource));

/** What has gone of the code that was there for an attempt. A reading of what is left does not miss it. */
export const deletedSince = (context: CodeContext, attempt: PlacedAttempt, asked: readonly Resource[]): string[] =>
  [...new Set(asked)]
    .filter((one) =>
      context.files.isDeleted(one, context.readings.fetcher.answers.get(one), spanOf(context, attempt, one)),
    )
    .map((one) => (one.startsWith('list ') ? `code in ${partsOf(one)[1]}` : nameOf(one)));

export function changedSince(
  context: CodeContext,
  latest: PlacedAttempt,
  asked: readonly Resource[],
  exported: Notebook | undefined,
  edited: string | undefined,
): string[] {
  const hasChanged = (resource: Resource) => {
    const answer = context.readings.fetcher.answers.get(resource);
    const found = answer instanceof Unreadable ? undefined : answer;
    if (exported && resource === `notebook ${edited}`) return found?.digest !== digestOfNotebook(exported);
    if (!found?.modifiedAt || isData(partsOf(resource)[1])) return false;
    return likenessOf(context, latest, resource, found) === 'other';
  };
  return [...[...new Set(asked)].filter(hasChanged).map(nameOf), ...deletedSince(context, latest, asked)].sort();
}
