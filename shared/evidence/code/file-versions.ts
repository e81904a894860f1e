import type { LoadedRun } from '../../decide/facts.ts';
import { Unreadable } from '../../effects/task-code.ts';
import { keyOfVersion, type FileVersion } from '../../model/file-version.ts';
import { latestEndOf } from '../../model/runs/progress.ts';
import { DAY, MINUTE } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { partsOf, type Answer, type Found, type Resource } from './fetcher.ts';
import { MAX_FILE_VERSIONS } from './limits.ts';
import { isData } from './places.ts';

/** The audit looks daily. An older sighting says too little of what the job has been running. */
const MAX_AGE_MS = 3 * DAY;
/** So that passes which follow one another closely write nothing. */
const REFRESH_MS = 10 * MINUTE;

/** What is known of the past of files that a deploy may have saved again. */
export class FileHistory {
  readonly #kept: readonly FileVersion[];
  readonly #byFile: ReadonlyMap<string, FileVersion[]>;
  /** Notebooks that were not fetched, as an export stood for them. */
  readonly exported = new Map<Resource, Found>();

  constructor(kept: readonly FileVersion[]) {
    this.#kept = kept;
    this.#byFile = Map.groupBy(kept, ({ file }) => file);
  }

  /** Proof that what is there today was there at a time: it has not been saved since, or was seen on both sides of it. */
  wasThere(resource: Resource, found: Found, at: number): boolean {
    return (found.modifiedAt !== undefined && found.modifiedAt <= at) || this.#wasLastSeen(resource, found, at, 0);
  }

  /**
   * That it is also what was last seen before a time. This is no proof: other code may have been deployed after that
   * sighting, and taken back since.
   */
  wasThereBefore(resource: Resource, found: Found, at: number): boolean {
    return this.wasThere(resource, found, at) || this.#wasLastSeen(resource, found, at, MAX_AGE_MS);
  }

  #wasLastSeen(resource: Resource, found: Found, at: number, withinMs: number): boolean {
    const earlier = this.#byFile.get(digest(resource))?.filter(({ from }) => from <= at) ?? [];
    const savedAt = Math.max(...earlier.map(({ from }) => from));
    const latest = earlier.filter(({ from }) => from === savedAt);
    return latest.length > 0 && latest.every(({ content, to }) => content === found.digest && at <= to + withinMs);
  }

  /** The versions that these answers show, unless what is kept says much the same. */
  newsIn(answers: ReadonlyMap<Resource, Answer>, { run, now }: LoadedRun): FileVersion[] | undefined {
    const endedAt = latestEndOf(run);
    // The margin is for Databricks' clock, and for a file that was being saved as it was fetched.
    const to = Math.max(endedAt, now - MINUTE);
    const seen = [...new Map([...this.exported, ...answers])]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([resource, found]): FileVersion | [] =>
        found instanceof Unreadable || !found?.modifiedAt || found.modifiedAt > to || isData(partsOf(resource)[1])
          ? []
          : { file: digest(resource), content: found.digest, from: found.modifiedAt, to },
      )
      .slice(0, MAX_FILE_VERSIONS);
    const fresh = new Set(this.#kept.filter((one) => one.to >= Math.max(endedAt, now - REFRESH_MS)).map(keyOfVersion));
    return seen.every((one) => fresh.has(keyOfVersion(one))) ? undefined : seen;
  }
}
