import pMap from 'p-map';
import { inVolume, tableIn, type MissingInput } from '../../decide/causes/missing-input.ts';
import { readingOf } from '../../decide/code/task.ts';
import type { RunWithCode } from '../../decide/facts.ts';
import { earlierArrivals } from '../../decide/inputs/earlier-arrivals.ts';
import { graceEndOf, type LateInput, type Standing } from '../../decide/inputs/late-input.ts';
import { whyOwnOutput } from '../../decide/inputs/own-output.ts';
import { mayHideInput, suspectedInputs } from '../../decide/inputs/unnamed.ts';
import { changesRows } from '../../model/delta/commits.ts';
import { isStill, keyOfInput, STILL_MS, type Input, type Look } from '../../model/input.ts';
import { roundIdOf, type TaskProgress } from '../../model/runs/progress.ts';
import { orFailure, orRefusal, ReadFailed } from '../../util/errors.ts';
import { memoize } from '../../util/memoize.ts';
import { codeEvidence } from '../code/evidence.ts';
import { failuresEvidence } from '../failures.ts';
import type { EvidenceKind, GatherContext } from '../kind.ts';
import { lookOf, readContents } from './look.ts';
import { hasSucceededBefore } from './succeeded-before.ts';

const MAX_INPUTS = 25;
const CONCURRENCY = 4;

export const inputsEvidence: EvidenceKind<{
  /** The paths and tables that the run's failures say are missing, or that its failed code reads and that are. */
  inputs: readonly LateInput[];
}> = {
  empty: { inputs: [] },
  async read(context) {
    const { loaded, tasks, get } = context;
    const { failures } = await get(failuresEvidence);
    const failed = (loaded.policy.watchInputs ? tasks : []).flatMap((task) =>
      (failures.get(task.key) ?? []).flatMap((failure) =>
        failure.cause.missing || mayHideInput(task, failure) ? { task, failure } : [],
      ),
    );
    if (failed.length === 0) return { inputs: [] };
    const facts = { ...loaded, ...(await get(codeEvidence)) };
    const watcher = new Watcher(context, facts);
    const named = failed.flatMap(({ task, failure }) => {
      const { where, cause } = failure;
      const all = cause.missing ? [cause.missing] : suspectedInputs(task, failure, facts);
      return all.map((missing) => ({ task, where, missing, isSuspected: !cause.missing }));
    });
    const read = async ({ task, where, missing, isSuspected }: (typeof named)[number]): Promise<LateInput[]> => {
      const found = await orFailure(
        isSuspected ? watcher.standingIfLate(task, missing) : watcher.standingOf(task, missing),
      );
      if (!found) return [];
      const standing = found instanceof ReadFailed ? ({ state: 'unread', failure: found } as const) : found;
      return [{ ...standing, task: task.key, where, name: nameOf(missing, standing) }];
    };
    return { inputs: (await pMap(named, read, { concurrency: CONCURRENCY })).flat() };
  },
};

/** A cloud URI is told together with the path at which it is watched. */
function nameOf(missing: MissingInput, standing: Standing): string {
  if (!('look' in standing)) return missing.name;
  const { name } = standing.look.input;
  return 'remote' in missing ? `${missing.name} (${name})` : name;
}

class Watcher {
  readonly #context: GatherContext;
  readonly #facts: RunWithCode;
  /** Many tasks may need one input. */
  readonly #contents = new Map<string, ReturnType<typeof readContents>>();

  constructor(context: GatherContext, facts: RunWithCode) {
    this.#context = context;
    this.#facts = facts;
  }

  async standingOf(task: TaskProgress, named: MissingInput): Promise<Standing> {
    const { now } = this.#facts;
    const missing = 'parts' in named ? await this.#inFull(task, named) : named;
    if ('parts' in missing) return { state: 'unwatchable', why: 'its catalog is not known' };
    if ('unwatchable' in missing) return this.#outOfSight(task, missing);
    const { input } = missing;
    const key = keyOfInput(input);
    const why = earlierArrivals(this.#facts).includes(key)
      ? 'it had arrived for an earlier repair, and has not been found since'
      : whyOwnOutput(task, input, this.#facts);
    if (why) return { state: 'not-late', why };

    if (!this.#contents.has(key) && this.#contents.size >= MAX_INPUTS)
      return { state: 'unwatchable', why: `over ${MAX_INPUTS} are missing` };
    const contents = await this.#contentsOf(input);
    const last = this.#lastLookAt(input);
    const look = lookOf(input, contents, now, last);
    if (!contents) return { state: 'missing', look, isExpected: await this.#isExpected(task.key) };
    if (!last && contents.modifiedAt > 0 && contents.modifiedAt < task.latest.startedAt)
      return { state: 'not-late', why: 'it was there before the attempt began. The job may not be allowed to see it' };
    if (!isStill(look)) return { state: 'changing', look };
    if (contents.unfinished) return { state: 'unfinished', look, sign: contents.unfinished };
    return contents.hasHistory ? this.#byHistory(task, input, look) : { state: 'arrived', look };
  }

  /** For an input that no error names. It counts only if it has been seen to be missing since the failure. */
  async standingIfLate(task: TaskProgress, named: MissingInput): Promise<Standing | undefined> {
    const missing = 'parts' in named ? await orFailure(this.#inFull(task, named)) : named;
    if (missing instanceof ReadFailed || !('input' in missing)) return undefined;
    const { input } = missing;
    if (this.#lastLookAt(input)) return this.standingOf(task, missing);
    // One call settles the usual case, where all of a folder's contents could take hundreds.
    const { store, name, form } = input;
    if (store !== 'catalog' && !form && (await orFailure(this.#context.reader.storage.status(store, name))))
      return undefined;
    if (store === 'catalog' && (await orFailure(this.#contentsOf(input)))) return undefined;
    const standing = await orFailure(this.standingOf(task, missing));
    return standing instanceof ReadFailed || standing.state !== 'missing' ? undefined : standing;
  }

  #lastLookAt(input: Input): Look | undefined {
    const { run, recorded } = this.#facts;
    const looks = recorded.inputs?.failure === roundIdOf(run) ? recorded.inputs.looks : [];
    return looks.find((one) => keyOfInput(one.input) === keyOfInput(input));
  }

  #contentsOf(input: Input) {
    const key = keyOfInput(input);
    if (!this.#contents.has(key)) this.#contents.set(key, readContents(this.#context.reader.storage, input));
    return this.#contents.get(key)!;
  }

  async #outOfSight(task: TaskProgress, missing: Extract<MissingInput, { unwatchable: string }>): Promise<Standing> {
    const { name, remote, unwatchable: why } = missing;
    if (!remote) return { state: 'unwatchable', why };
    const own = whyOwnOutput(task, { store: remote.store, name }, this.#facts);
    if (own) return { state: 'not-late', why: own };
    const path = remote.store === 'cloud' && inVolume(name, remote, await this.#volumes('all'));
    if (path) return this.standingOf(task, path);
    // A table is created and then filled, and even `orders.csv` may be a folder that Spark is still writing.
    return { state: 'unwatchable', why: `${why}. A repair might come in mid-delivery, and load only a part of it` };
  }

  readonly #volumes = memoize((_all: string) => this.#context.reader.storage.externalVolumes());

  /** A table is often created and then filled, which the catalog does not show. Only now is a warehouse asked. */
  async #byHistory(task: TaskProgress, { name }: Input, look: Look): Promise<Standing> {
    const commits = await orRefusal(this.#context.reader.warehouse.history(name, () => true));
    if (commits instanceof ReadFailed) return { state: 'arrived', look, unchecked: commits.message };
    const newest = commits.find(changesRows);
    const oldest = commits.at(-1);
    if (!newest && oldest?.version === 0 && oldest.at >= task.latest.startedAt)
      return { state: 'empty', look, isExpected: await this.#isExpected(task.key) };
    if (!newest || newest.at + STILL_MS <= look.at) return { state: 'arrived', look };
    return { state: 'changing', look: { ...look, found: { ...look.found!, changedAt: newest.at } } };
  }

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
