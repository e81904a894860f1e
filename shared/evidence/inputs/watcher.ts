import { inLocation, inVolume, tableIn, type MissingInput, type Remote } from '../../decide/causes/missing-input.ts';
import { readingOf } from '../../decide/code/task.ts';
import type { RunWithCode } from '../../decide/facts.ts';
import { earlierArrivals } from '../../decide/inputs/earlier-arrivals.ts';
import { graceEndOf, type Standing } from '../../decide/inputs/late-input.ts';
import { whyOwnOutput } from '../../decide/inputs/own-output.ts';
import { isStill, keyOfInput, type Input, type Look } from '../../model/input.ts';
import { roundIdOf, type TaskProgress } from '../../model/runs/progress.ts';
import { orFailure, ReadFailed, Unavailable } from '../../util/errors.ts';
import { memoize } from '../../util/memoize.ts';
import type { GatherContext } from '../kind.ts';
import type { Sight } from './contents.ts';
import { lookOf, readSight } from './look.ts';
import { hasSucceededBefore } from './succeeded-before.ts';
import { catalogEntryOf } from './table.ts';

const MAX_INPUTS = 25;

const WAS_THERE: Standing = {
  state: 'not-late',
  why: 'it was there before the attempt began. The job may not be allowed to see it',
};

/** What it takes to look where only compute can. */
const NEEDS: Record<Remote['store'], string> = {
  hive: 'a look in the Hive metastore takes a SQL warehouse (warehouseId) and SELECT on the table or its schema',
  cloud:
    'a look at a cloud URI takes READ VOLUME on an external volume over it, or a SQL warehouse (warehouseId) and ' +
    'READ FILES on an external location over it',
};

/** Says how each missing input stands, for one decision. */
export class Watcher {
  readonly #context: GatherContext;
  readonly #facts: RunWithCode;
  /** Many tasks may need one input. */
  readonly #sights = new Map<string, Promise<Sight>>();

  constructor(context: GatherContext, facts: RunWithCode) {
    this.#context = context;
    this.#facts = facts;
  }

  /** With `newSince`, an input of which any part is older than that is not late, however it has changed. */
  async standingOf(task: TaskProgress, named: MissingInput, newSince?: number): Promise<Standing> {
    const { now } = this.#facts;
    const missing = 'parts' in named ? await this.#inFull(task, named) : named;
    if ('parts' in missing) return { state: 'unwatchable', why: 'its catalog is not known' };
    if ('unwatchable' in missing) return { state: 'unwatchable', why: missing.unwatchable };
    if ('remote' in missing) return this.#standingOfRemote(task, missing.name, missing.remote, newSince);
    const { input } = missing;
    const key = keyOfInput(input);
    const why = earlierArrivals(this.#facts).includes(key)
      ? 'it had arrived for an earlier repair, and has not been found since'
      : whyOwnOutput(task, input, this.#facts);
    if (why) return { state: 'not-late', why };

    if (!this.#sights.has(key) && this.#sights.size >= MAX_INPUTS)
      return { state: 'unwatchable', why: `over ${MAX_INPUTS} are missing` };
    const last = this.#lastLookAt(input);
    const wasThere = (time = 0) => !last && time > 0 && time < (newSince ?? task.latest.startedAt);
    // The catalog can say so without waking the warehouse.
    const entry = input.store === 'catalog' ? await this.#catalogEntryOf(input.name) : undefined;
    if (wasThere(newSince ? entry?.createdAt : entry?.modifiedAt)) return WAS_THERE;
    const sight = await this.#sightOf(input);
    const { contents } = sight;
    const look = lookOf(input, sight, now, last);
    if (!contents) return { state: 'missing', look, isExpected: await this.#isExpected(task.key) };
    if (wasThere(contents.createdAt ?? contents.modifiedAt) || (newSince && wasThere(contents.firstWrittenAt)))
      return WAS_THERE;
    if (!isStill(look)) return { state: 'changing', look };
    const { flaw, detail } = contents;
    if (!flaw) return { state: 'arrived', look };
    // A write that is under way is no sign of a wrong name, whatever the code's past.
    const isExpected = flaw === 'unfinished' ? now < graceEndOf(this.#facts) : await this.#isExpected(task.key);
    return { state: flaw, look, detail, isExpected };
  }

  /** For an input that no error names. It counts only if it has been seen to be missing since the failure. */
  async standingIfLate(task: TaskProgress, named: MissingInput): Promise<Standing | undefined> {
    const missing = 'parts' in named ? await orFailure(this.#inFull(task, named)) : named;
    if (missing instanceof ReadFailed || !('input' in missing)) return undefined;
    const { input } = missing;
    if (this.#lastLookAt(input)) return this.standingOf(task, missing);
    // One call settles the usual case, where all of a folder's contents could take hundreds.
    const { store, name, form } = input;
    if (store === 'catalog') {
      if (await orFailure(this.#catalogEntryOf(name))) return undefined;
    } else if (store !== 'cloud' && store !== 'hive' && !form) {
      if (await orFailure(this.#context.reader.storage.status(store, name))) return undefined;
    }
    const standing = await orFailure(this.standingOf(task, missing));
    return standing instanceof ReadFailed || standing.state !== 'missing' ? undefined : standing;
  }

  #lastLookAt(input: Input): Look | undefined {
    const { run, recorded } = this.#facts;
    const looks = recorded.inputs?.failure === roundIdOf(run) ? recorded.inputs.looks : [];
    return looks.find((one) => keyOfInput(one.input) === keyOfInput(input));
  }

  #sightOf(input: Input): Promise<Sight> {
    const key = keyOfInput(input);
    if (!this.#sights.has(key)) {
      const { storage, warehouse } = this.#context.reader;
      const reads = { storage: { ...storage, table: () => this.#catalogEntryOf(input.name) }, warehouse };
      this.#sights.set(key, readSight(reads, input, this.#facts.now, this.#lastLookAt(input)));
    }
    return this.#sights.get(key)!;
  }

  readonly #catalogEntryOf = memoize((name: string) =>
    catalogEntryOf(this.#context.reader.storage, name, this.#lastLookAt({ store: 'catalog', name })),
  );

  async #standingOfRemote(task: TaskProgress, name: string, remote: Remote, newSince?: number): Promise<Standing> {
    const input = { store: remote.store, name };
    const own = whyOwnOutput(task, input, this.#facts);
    if (own) return { state: 'not-late', why: own };
    const watched =
      remote.store === 'hive'
        ? { name, input }
        : (inVolume(name, remote, await this.#volumes('all')) ??
          inLocation(name, remote, await this.#locations('all')));
    if (!watched) return { state: 'unwatchable', why: NEEDS[remote.store] };
    const standing = await orFailure(this.standingOf(task, watched, newSince));
    if (!(standing instanceof ReadFailed)) return standing;
    if (standing instanceof Unavailable) throw standing;
    return {
      state: 'unwatchable',
      why: `${NEEDS[remote.store]}. The look failed: ${standing.message.replace(/\.$/, '')}`,
    };
  }

  readonly #volumes = memoize((_all: string) => this.#context.reader.storage.externalVolumes());
  readonly #locations = memoize((_all: string) => this.#context.reader.storage.externalLocations());

  /** The code's own `USE` comes first, and then the workspace's defaults. */
  async #inFull(task: TaskProgress, named: Extract<MissingInput, { parts: unknown }>): Promise<MissingInput> {
    const read = readingOf(task, this.#facts)?.rerun.tablesRead ?? [];
    const candidates = read.filter((table) => table.endsWith(`.${named.name}`));
    if (candidates.length > 1) return { name: named.name, unwatchable: 'the code reads several tables of that name' };
    const parts = candidates[0]?.split('.') ?? named.parts;
    if (parts.length === 3) return tableIn(parts);
    const catalog = await this.#context.reader.code.defaultCatalog();
    return catalog ? tableIn([catalog.toLowerCase(), ...(parts.length === 1 ? ['default'] : []), ...parts]) : named;
  }

  async #isExpected(key: string): Promise<boolean> {
    return this.#facts.now < graceEndOf(this.#facts) && this.#hasSucceeded(key);
  }

  /** With other parameters, which a person has just chosen, the task may well look somewhere else. */
  readonly #hasSucceeded = memoize(async (key: string): Promise<boolean> => {
    const { choices, progress } = this.#facts;
    if (Object.keys(choices.set ?? {}).length > 0) return false;
    return (await orFailure(hasSucceededBefore(this.#context, progress.task(key)!))) === true;
  });
}
