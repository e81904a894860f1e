import { allEffectsOf } from '../../decide/code/task.ts';
import type { TaskReading } from '../../effects/effect.ts';
import type { HarmlessModules } from '../../effects/task-code.ts';
import type { SourceReads, KeptReading } from '../../evidence/reader.ts';
import { digest } from '../../util/digest.ts';
import { orFailure } from '../../util/errors.ts';
import type { ReadCache } from './cache.ts';

/** Whether what was last saved at a time was there for a replay. */
export type WasSaved = (name: string, modifiedAt: number) => boolean;

/** A reading is kept in place of the code, with all that it took from the policy and from the time of its replay. */
interface Traced {
  reading: TaskReading;
  /** A replay at any time in [from, until) sees the same files. */
  from: number;
  until: number;
  editedSince: string[];
  /** Each module that the reader asked about, and whether the policy called it harmless. */
  harmless: Map<string, boolean>;
}

/** Reads a task's code once for all the replays, of this backtest and the next, that would read it alike. */
export const pastReadings =
  (cache: ReadCache, at: number, editedSince: Set<string>, open: (wasSaved: WasSaved) => SourceReads): KeptReading =>
  async (key, harmlessModules, read) => {
    let wasFetched = false;

    async function trace(given: HarmlessModules): Promise<Traced> {
      const seen = { from: 0, until: Infinity, editedSince: [] as string[], harmless: new Map<string, boolean>() };
      const reads = open((name, modifiedAt) => {
        if (modifiedAt <= at) seen.from = Math.max(seen.from, modifiedAt);
        else [seen.until, seen.editedSince] = [Math.min(seen.until, modifiedAt), [...seen.editedSince, name]];
        return modifiedAt <= at;
      });
      const includes = (module: string) => seen.harmless.set(module, given.includes(module)).get(module)!;
      const reading = await read(reads, { includes });
      wasFetched = true;
      return { ...seen, reading };
    }

    async function under(given: HarmlessModules): Promise<Traced> {
      for (let variant = 0; ; variant += 1) {
        const traced = await cache.read('reading', digest(key, variant), at, () => trace(given));
        const agrees = traced.harmless.entries().every(([module, was]) => given.includes(module) === was);
        if (agrees && traced.from <= at && at < traced.until) return traced;
      }
    }

    const { reading, editedSince: edited } = await under(harmlessModules);
    for (const name of edited) editedSince.add(name);
    // The next policy is likely to call these harmless, and by then the code would have to be fetched again.
    const unknown = new Set(allEffectsOf(reading).flatMap(({ module }) => module ?? []));
    if (wasFetched && unknown.size > 0)
      await orFailure(under({ includes: (module) => unknown.has(module) || harmlessModules.includes(module) }));
    return reading;
  };
