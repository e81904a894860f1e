import { posix } from 'node:path';
import type { LoadedRun } from '../../decide/facts.ts';
import { Unreadable, type FolderEntry } from '../../effects/task-code.ts';
import { keyOfVersion, type FileVersion } from '../../model/file-version.ts';
import { latestEndOf } from '../../model/runs/progress.ts';
import { DAY, MINUTE } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { partsOf, type Answer, type Found, type Resource } from './fetcher.ts';
import { MAX_FILE_VERSIONS } from './limits.ts';
import { inCheckout, isData } from './places.ts';

/** The audit looks daily. An older sighting says too little of what the job has been running. */
const MAX_AGE_MS = 3 * DAY;
/** So that passes which follow one another closely write nothing. */
const REFRESH_MS = 10 * MINUTE;

export type Span = Pick<FileVersion, 'from' | 'to'>;

/**
 * - `same`: it has not been saved since the span began, or one save with this content was seen to last through it.
 * - `as-last-seen`: it is what was last seen before. Other code may have been saved after that, and taken back. A
 *   bundle's count of its deploys cannot rule that out, since it misses an edit by hand and a deploy that broke off.
 * - `other`: it differs, or there is nothing to compare it with.
 */
export type Likeness = 'same' | 'as-last-seen' | 'other';

function versionOf(resource: Resource, found: Answer, to: number): FileVersion | undefined {
  const [type, path] = partsOf(resource);
  if (!found || found instanceof Unreadable || isData(path) || inCheckout(path)) return undefined;
  const [file, folder] = [digest(resource), digest(posix.dirname(path))];
  if (type === 'list') return { file, folder, content: '', from: 0, to };
  if (!found.modifiedAt || found.modifiedAt > to) return undefined;
  // A task's settings name the rest, and are compared for themselves.
  const isListed = type === 'file' || type === 'notebook';
  return { file, ...(isListed && { folder }), content: found.digest, from: found.modifiedAt, to };
}

const isFolder = ({ content }: FileVersion) => content === '';

/** What is known of the past of files that a deploy may have saved again. */
export class FileHistory {
  readonly #kept: readonly FileVersion[];
  readonly #byFile: ReadonlyMap<string, FileVersion[]>;
  readonly #byFolder: ReadonlyMap<string | undefined, FileVersion[]>;
  /** Notebooks that were not fetched, as an export stood for them. */
  readonly exported = new Map<Resource, Found>();

  constructor(kept: readonly FileVersion[]) {
    this.#kept = kept;
    this.#byFile = Map.groupBy(kept, ({ file }) => file);
    this.#byFolder = Map.groupBy(kept, ({ folder }) => folder);
  }

  /** How what is there today compares with what was there throughout a span of time. */
  compare(resource: Resource, found: Found, { from: start, to: end }: Span): Likeness {
    if (found.modifiedAt !== undefined && found.modifiedAt <= start) return 'same';
    const versions = this.#versionsOf(resource);
    const savedAt = Math.max(...versions.flatMap(({ from }) => (from <= start ? from : [])));
    const during = versions.filter(({ from }) => from >= savedAt && from <= end);
    if (during.some(({ content }) => content !== found.digest)) return 'other';
    const seenAt = Math.max(...during.flatMap(({ from, to }) => (from === savedAt ? to : [])));
    if (seenAt >= end) return 'same';
    return seenAt + MAX_AGE_MS >= start ? 'as-last-seen' : 'other';
  }

  /** Whether it, or something in it that was read as code, was seen after a span began and is there no longer. */
  isDeleted(resource: Resource, answer: Answer, span: Span): boolean {
    if (answer instanceof Unreadable) return false;
    const wasThere = ({ from, to }: FileVersion) => to >= span.from && from <= span.to;
    if (!answer) return this.#versionsOf(resource).some(wasThere);
    const [type, folder] = partsOf(resource);
    const seen = (type === 'list' && this.#byFolder.get(digest(folder))?.filter(wasThere)) || [];
    if (seen.length === 0) return false;
    const entries = (answer.value as FolderEntry[]).map(
      ({ kind, name }) => `${kind === 'folder' ? 'list' : kind} ${posix.join(folder, name)}`,
    );
    const listed = new Set(entries.map((entry) => digest(entry)));
    return seen.some(({ file }) => !listed.has(file));
  }

  /** All that it has been seen to hold. */
  contentsOf = (resource: Resource): string[] => this.#versionsOf(resource).map(({ content }) => content);

  #versionsOf = (resource: Resource) => this.#byFile.get(digest(resource)) ?? [];

  /** The versions that these answers show, unless what is kept says much the same. */
  newsIn(answers: ReadonlyMap<Resource, Answer>, { run, now }: LoadedRun): FileVersion[] | undefined {
    const endedAt = latestEndOf(run);
    // The margin is for Databricks' clock, and for a file that was being saved as it was fetched.
    const to = Math.max(endedAt, now - MINUTE);
    const seen = [...new Map([...this.exported, ...answers])]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([resource, answer]) => versionOf(resource, answer, to) ?? [])
      // Where there is no room for all, the folders go.
      .sort((a, b) => Number(isFolder(a)) - Number(isFolder(b)))
      .slice(0, MAX_FILE_VERSIONS);
    const fresh = new Set(this.#kept.filter((one) => one.to >= Math.max(endedAt, now - REFRESH_MS)).map(keyOfVersion));
    return seen.every((one) => fresh.has(keyOfVersion(one))) ? undefined : seen;
  }
}
