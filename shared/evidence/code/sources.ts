import { posix } from 'node:path';
import type { Effect } from '../../effects/effect.ts';
import { Unreadable, type Notebook } from '../../effects/task-code.ts';
import type { TaskInput } from '../../effects/tasks/read-task.ts';
import { recordOf } from '../../effects/tasks/settings.ts';
import type { CodeWatch, Source } from '../../model/code-watch.ts';
import { innerSettings } from '../../model/runs/parameters.ts';
import { digest } from '../../util/digest.ts';
import { digestOfNotebook, partsOf, type Answer, type Fetcher, type Resource } from './fetcher.ts';
import { inCheckout, isData } from './places.ts';
import type { Traced } from './readings.ts';

// What a task's code is read from, named so that it can be looked at again: later, or at another commit.

const isCode = (resource: Resource): boolean =>
  /^(file|notebook|wheel|query|pipeline) /.test(resource) && !isData(partsOf(resource)[1]);

export const contentOf = (answer: Answer): string | undefined =>
  answer instanceof Unreadable ? undefined : (answer?.digest ?? 'absent');

function sourceOf(resource: Resource, content: string | undefined): Source {
  const [kind, path] = partsOf(resource);
  const git = inCheckout(path);
  return git ? { name: `${kind} ${git.path}`, inGit: true, content } : { name: resource, content };
}

/** `own` is the task's notebook, where its export stood in for it. Folders count while an import is not found in them. */
export function sourcesOf({ asked, reading }: Traced, own?: { path: string; notebook: Notebook }): Source[] {
  const missesModule = reading.effects.some(({ module }) => module);
  const read = [...asked]
    .filter(([resource]) => isCode(resource) || (missesModule && resource.startsWith('list ')))
    .map(([resource, answer]) => sourceOf(resource, contentOf(answer)));
  return own ? [sourceOf(`notebook ${own.path}`, digestOfNotebook(own.notebook)), ...read] : read;
}

/** How to ask for a source, in the checkout at `root` if it is from Git. */
function resourceOf({ name, inGit }: Source, root: string): Resource {
  const [kind, path] = partsOf(name as Resource);
  return `${kind} ${inGit ? posix.join(root, path) : path}`;
}

/** The paths of those sources from Git that hold something else in the checkout at `root`, or may. */
export async function differingIn(fetcher: Fetcher, root: string, sources: readonly Source[]): Promise<string[]> {
  const fromGit = sources.filter(({ inGit }) => inGit);
  await fetcher.fetch(fromGit.map((source) => resourceOf(source, root)));
  return fromGit
    .filter((source) => !source.content || source.content !== contentOf(fetcher.answers.get(resourceOf(source, root))))
    .map(({ name }) => partsOf(name as Resource)[1] || '.');
}

/**
 * What an attempt reached: as it reads today, unless that leaves unknown what was known when its run was held. Code
 * that could not be opened then adds what it shows now.
 */
export function reachedIn(attemptId: string, today: Effect[], watch: CodeWatch | undefined): Effect[] {
  const kept = watch?.reached.find(({ attemptIds }) => attemptIds.includes(attemptId))?.effects as Effect[] | undefined;
  if (!kept) return today;
  const news = today.filter(
    ({ kind, does, at }) => !kept.some((one) => one.kind === kind && one.does === does && one.at.line === at.line),
  );
  const hasNewUnknown = news.some(({ kind }) => kind === 'unknown');
  if (!hasNewUnknown) return today;
  const wasReadWhole = kept.every(({ unopened }) => !unopened);
  if (wasReadWhole) return kept;
  const opened = news.filter(({ unopened }) => !unopened);
  const hasLostCode = opened.length < news.length;
  return hasLostCode ? [...kept, ...opened] : today;
}

/** The commit that fixes what a resource from Git holds, whether or not it can be fetched. */
function commitBehind(resource: Resource): string | undefined {
  const commit = inCheckout(partsOf(resource)[1])?.checkout.commit;
  return commit === '-' ? undefined : commit;
}

/** It takes in no path, and no parameter. */
export function digestOfCode({ task, notebook }: TaskInput, { reading, asked }: Traced): string | undefined {
  const code = [...asked].filter(([resource]) => isCode(resource));
  const digests = code.flatMap(([, answer]) => (answer instanceof Unreadable ? [] : (answer?.digest ?? [])));
  if (notebook) digests.unshift(digestOfNotebook(notebook));
  // A module that could not be looked for may be the owner's.
  const missesModule = reading.effects.some(({ module }) => module);
  const unlisted = [...asked]
    .filter(([resource, answer]) => missesModule && resource.startsWith('list ') && answer instanceof Unreadable)
    .map(([resource]) => commitBehind(resource));
  digests.push(...new Set(unlisted.filter((commit) => commit !== undefined)));
  const isPartial =
    reading.effects.some(({ endsReading }) => endsReading) ||
    code.some(([resource, answer]) => answer instanceof Unreadable || (!answer && !resource.startsWith('file '))) ||
    unlisted.includes(undefined);
  if (isPartial) return undefined;
  const settings = innerSettings(task);
  if (digests.length > 0) return digest(recordOf(settings.python_wheel_task).entry_point, digests);
  // With no code, it is all in its settings, unless it is a kind that is not read.
  return reading.effects.some(({ kind }) => kind === 'unknown') ? undefined : digest(settings[`${task.kind}_task`]);
}
