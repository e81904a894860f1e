import * as z from 'zod';
import { MINUTE } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { submittedSchema } from './delta/submitted.ts';

// A path or table that a task failed to find, and what was seen on looking for it.

const inputSchema = z.object({
  store: z.enum(['volume', 'dbfs', 'workspace', 'cloud', 'catalog', 'hive']),
  /** An absolute path, a cloud URI, or the full name of a table. */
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

/** In a path, it makes a glob. */
export const WILDCARD = /[*?[{]/;

export const isTable = ({ store }: Pick<Input, 'store'>): boolean => store === 'catalog' || store === 'hive';

export const keyOfInput = ({ store, name }: Input): string => digest(store, name);

const lookSchema = z.object({
  input: inputSchema,
  at: z.number(),
  /** Absent while the input is missing. */
  found: z
    .object({
      /** Changes when its files or rows do. */
      version: z.string(),
      changedAt: z.number(),
      /** Why it cannot be read however still it is: a write has not ended, it has no rows, or nothing shows any. */
      flaw: z.enum(['unfinished', 'empty', 'unchecked']).optional(),
    })
    .optional(),
  /** Set if the look took the warehouse: when the first did that found the input as it is now. */
  queriedSince: z.number().optional(),
});
export type Look = z.infer<typeof lookSchema>;
export type Flaw = NonNullable<NonNullable<Look['found']>['flaw']>;

/** What a run's record keeps of the inputs that it has waited for. */
export const inputWatchSchema = z.object({
  /** The failure that `looks` are about. */
  failure: z.string(),
  looks: z.array(lookSchema),
  /** Whether any of them has still to arrive. */
  awaited: z.boolean(),
  /** Keys of the inputs that had arrived for earlier repairs. */
  repairedFor: z.array(z.string()),
  /** The statements of a look that the warehouse has still to answer. */
  submitted: submittedSchema.optional(),
});
export type InputWatch = z.infer<typeof inputWatchSchema>;

/** That an input exists does not show that it is whole, so it has to stay unchanged for this long. */
export const STILL_MS = 3 * MINUTE;

/** When it will have been still for long enough, if it changes no more. */
export const stillAt = ({ found }: Look): number => (found ? found.changedAt + STILL_MS : Infinity);

export const isStill = (look: Look): boolean => stillAt(look) <= look.at;

export const isReady = (look: Look): boolean => isStill(look) && !look.found!.flaw;
