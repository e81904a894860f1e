import * as z from 'zod';
import { HOUR, MINUTE } from '../util/clock.ts';
import { digest } from '../util/digest.ts';

// A path or table that a task failed to find, and what was seen on looking for it.

export const inputSchema = z.object({
  store: z.enum(['volume', 'dbfs', 'workspace', 'catalog']),
  /** An absolute path, or the full name of a table. */
  name: z.string(),
  /** Spark expands a path's wildcards, and finds a Delta table by its log. */
  form: z.enum(['glob', 'delta']).optional(),
});
export type Input = z.infer<typeof inputSchema>;

/** A volume's path, and the cloud URI that it stands for. */
export interface ExternalVolume {
  path: string;
  location: string;
}

export const keyOfInput = ({ store, name }: Input): string => digest(store, name);

export const lookSchema = z.object({
  input: inputSchema,
  at: z.number(),
  /** Absent while the input is missing. */
  found: z
    .object({
      /** Changes when its files or their sizes do. */
      version: z.string(),
      changedAt: z.number(),
    })
    .optional(),
});
export type Look = z.infer<typeof lookSchema>;

/** What a run's record keeps of the inputs that it has waited for. */
export const inputWatchSchema = z.object({
  /** The failure that `looks` are about. */
  failure: z.string(),
  looks: z.array(lookSchema),
  /** Whether any of them has still to arrive. */
  awaited: z.boolean(),
  /** Keys of the inputs that had arrived for earlier repairs. */
  repairedFor: z.array(z.string()),
});
export type InputWatch = z.infer<typeof inputWatchSchema>;

/** That an input exists does not show that it is whole, so it has to stay unchanged for this long. */
export const STILL_MS = 3 * MINUTE;

/** When it will have been still for long enough, if it changes no more. */
export const stillAt = ({ found }: Look): number => (found ? found.changedAt + STILL_MS : Infinity);

export const isStill = (look: Look): boolean => stillAt(look) <= look.at;

/** Looking this often loses no time, since an input that comes in between has to be still for as long. */
export const nextLookAt = ({ looks }: InputWatch, now: number): number =>
  Math.min(now + STILL_MS, ...looks.map(stillAt).filter((at) => at > now));

/** The longer an input has been missing, the less a few minutes matter, so a hold's looks thin out. */
export const nextHeldLookAt = (watch: InputWatch, heldMs: number, now: number): number =>
  watch.looks.some((look) => look.found && !isStill(look)) ? now : now + Math.min(heldMs / 4, 4 * HOUR);
