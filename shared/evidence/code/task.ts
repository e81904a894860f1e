import pMap from 'p-map';
import type { CodeApi } from '../../databricks/code.ts';
import { keyOfBuild } from '../../decide/changes/builds.ts';
import { sourcePathOf } from '../../decide/changes/source.ts';
import { codeMatters } from '../../decide/code/task.ts';
import type { Facts } from '../../decide/facts.ts';
import type { Effect, TaskReading } from '../../effects/effect.ts';
import { Unreadable, type Notebook } from '../../effects/task-code.ts';
import { absolutePath } from '../../effects/tasks/paths.ts';
import type { TaskInput } from '../../effects/tasks/read-task.ts';
import { codeSettingsOf } from '../../model/runs/git.ts';
import { attemptsThatRan, latestEndOf, type PlacedAttempt, type TaskProgress } from '../../model/runs/progress.ts';
import { mayHaveRunCode } from '../../model/runs/results.ts';
import { Forbidden, NotFound, orFailure, Unavailable } from '../../util/errors.ts';
import { findSameBuilds, resourceOfBuild } from './builds.ts';
import { readExport } from './exports.ts';
import { digestOfNotebook, nameOf, partsOf, Refused, type Found, type Resource } from './fetcher.ts';
import { inputOfRerun, inputsOfAttempt, rootOf, type InputContext } from './inputs.ts';
import { maxExports } from './limits.ts';
import { gitFolderAbove, isData } from './places.ts';
import type { Readings, Traced } from './readings.ts';
import type { FileHistory, Span } from './file-versions.ts';
import { doubtsAbout, RESAVED } from './resaved.ts';
import { differingIn, digestOfCode, reachedIn, sourcesOf } from './sources.ts';
import type { Doubt } from './workspace.ts';

export interface CodeContext extends InputContext {
  readings: Readings;
  files: FileHistory;
  edits: Facts['edits'];
}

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

/** Only code that imports something needs to know whether it is in a Git folder. */
export async function readInPlace(code: CodeApi, readings: Readings, input: TaskInput, doubt?: Doubt): Promise<Traced> {
  const traced = await readings.read(input, doubt);
  const path = sourcePathOf(input.task);
  if (!path || ![...traced.asked.keys()].some((resource) => resource.startsWith('list '))) return traced;
  const root = await gitFolderAbove(code, absolutePath(path));
  return root ? readings.read({ ...input, root }, doubt) : traced;
}

/**
 * From when a file must be unchanged to be what an attempt ran, or would have. A cluster that tasks share installs a
 * wheel only once.
 */
function readAt({ history, loaded }: CodeContext, attempt: PlacedAttempt, resource?: Resource): number {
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

const likenessOf = (context: CodeContext, attempt: PlacedAttempt, resource: Resource, found: Found) =>
  context.files.compare(resource, found, spanOf(context, attempt, resource));

/** What has gone of the code that was there for an attempt. A reading of what is left does not miss it. */
const deletedSince = (context: CodeContext, attempt: PlacedAttempt, asked: readonly Resource[]): string[] =>
  [...new Set(asked)]
    .filter((one) =>
      context.files.isDeleted(one, context.readings.fetcher.answers.get(one), spanOf(context, attempt, one)),
    )
    .map((one) => (one.startsWith('list ') ? `code in ${partsOf(one)[1]}` : nameOf(one)));

const ranDeleted = (file: string): Effect => ({
  kind: 'unknown',
  does: 'may have run code that has since been deleted',
  at: { file, line: 1, text: '' },
  unopened: 'failed',
});

async function readAttempt(context: CodeContext, task: TaskProgress, attempt: PlacedAttempt, withExport: boolean) {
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

function changedSince(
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
