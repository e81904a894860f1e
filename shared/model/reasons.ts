import * as z from 'zod';
import { oneLine, plainText } from '../text/plain.ts';
import { maskSecrets } from '../text/secrets.ts';
import { digest } from '../util/digest.ts';
import { bytesOf } from '../util/size.ts';
import type { ReasonCode } from './reason-codes.ts';

export type { ReasonCode };

export const verdictSchema = z.enum(['repair', 'wait', 'hold', 'leave']);
export type Verdict = z.infer<typeof verdictSchema>;

/** A way to take back what a failed task wrote to one table. */
export const rollbackOfferSchema = z.object({
  table: z.string(),
  method: z.enum(['restore', 'delete']),
  /** Only in what an earlier release stored. It is neither run nor shown. */
  sql: z.string().optional(),
  parameters: z.record(z.string(), z.string()).optional(),
  /** The versions that it takes back. */
  undoes: z.array(z.number()),
  /** How many rows those commits wrote, where history says. A DELETE is offered only if it would remove just as many. */
  rows: z.number().optional(),
  /** The load window that scopes a DELETE. */
  window: z.string().optional(),
  /** The version that a RESTORE returns to. */
  restoreTo: z.number().optional(),
  /** The tasks that made those commits, and how many rows a rerun of each has to write there, where history says. */
  tasks: z.array(z.object({ key: z.string(), rows: z.number().optional() })).optional(),
  /** The commits are harmless to repeat, as a watermark's are, and are undone only because the task's others are. */
  repeatable: z.boolean().optional(),
  /** Tasks that ran on the undone rows, and are to be rerun with the repair. */
  reruns: z.array(z.string()).optional(),
});
export type RollbackOffer = z.infer<typeof rollbackOfferSchema>;

/**
 * Accepts any string, because another version may have stored a code that this one does not give. Such a code equals
 * none that is tested for, so a table of codes must allow for one that it lacks.
 */
const reasonCodeSchema = z.string() as z.ZodType as z.ZodType<ReasonCode, string>;

/** A line of a task's code. In a notebook, `cell` counts from 1 and `line` counts within the cell. */
export const locationSchema = z.object({
  file: z.string(),
  cell: z.number().optional(),
  line: z.number(),
  text: z.string(),
});

export const reasonSchema = z.object({
  /** Stable, for programs. */
  code: reasonCodeSchema,
  /** Plain text with secrets masked. It may have several lines. */
  message: z.string(),
  /** A `note` informs and changes no verdict. */
  effect: z.enum(['wait', 'hold', 'leave', 'note']),
  /** Changes when the evidence does. An approval lists the keys of the reasons that the person saw. */
  key: z.string(),
  /** Of a `permanent-failure`: the rule that matched its error. */
  rule: z.string().optional(),
  /** Of a `newer-run`: those runs failed too, so it lapses if they are still to be rerun at this one's turn. */
  mayLapse: z.boolean().optional(),
  /** Of a reason that quotes code: the worst that the code plainly does, which an approval of many has to answer too. */
  shows: z.object({ code: reasonCodeSchema, message: z.string() }).optional(),
  /** The tasks whose rerun it is about. Absent if it is about the run, or about too many to name. */
  tasks: z.array(z.string()).optional(),
  /** Of a reason that quotes code: `--remember` would clear a task of it, and the message has every line. */
  rememberable: z.boolean().optional(),
  /** Only a `partial-write` can offer one. */
  rollback: rollbackOfferSchema.optional(),
  /** The line that decided it, as plain text with secrets masked. */
  location: locationSchema.optional(),
});
export type Reason = z.infer<typeof reasonSchema>;

/** A person has to hear of these two, however the run ends. */
export const ROWS_MISSING = 'rows-missing';
export const STALE_READERS = 'stale-readers';

// These keep a hold short enough to read, and within a ledger item beside an approval and 1,000 task keys.
const MAX_MESSAGE_BYTES = 2000;
const MAX_REASONS_BYTES = 64 * 1024;
const MAX_REASONS_OF_A_CODE = 10;
const MAX_REASONS = 40;
const MAX_QUOTED = 200;
const MAX_TASKS = 10;

/** Encoding into it tells how many whole characters fit a message. */
const SCRATCH = new Uint8Array(MAX_MESSAGE_BYTES);

const shownAs = (message: string) => maskSecrets(plainText(message));

/** Whether a reason's message would have all of this. */
export const fitsMessage = (message: string): boolean =>
  new TextEncoder().encode(shownAs(message)).length <= MAX_MESSAGE_BYTES;

const reason =
  (effect: Reason['effect']) =>
  /** `evidence` is what an approval of this reason is tied to. It must stay the same while nothing new happens. */
  (code: ReasonCode, message: string, evidence: unknown = message): Reason => {
    const text = shownAs(message);
    const { read } = new TextEncoder().encodeInto(text, SCRATCH);
    const shown = read < text.length ? `${text.slice(0, read)}…` : text;
    return { code, message: shown, effect, key: digest(code, evidence) };
  };

export const wait = reason('wait');
export const hold = reason('hold');
export const leave = reason('leave');
export const note = reason('note');

/** With more lines in its message, and the same key. */
export const extended = (given: Reason, lines: readonly string[]): Reason => ({
  ...given,
  message: note(given.code, [given.message, ...lines].join('\n')).message,
});

export function aboutTasks(given: Reason, keys: readonly string[]): Reason {
  const tasks = [...new Set(keys)];
  return tasks.length > 0 && tasks.length <= MAX_TASKS ? { ...given, tasks } : given;
}

export function located(given: Reason, at: Reason['location']): Reason {
  const shown = (text: string) => oneLine(shownAs(text), MAX_QUOTED);
  return at ? { ...given, location: { ...at, file: shown(at.file), text: shown(at.text) } } : given;
}

/** Keeps the first reasons of each kind and folds the others into one, whose key still depends on them all. */
export function condense(reasons: readonly Reason[]): Reason[] {
  const kinds = Map.groupBy(reasons, ({ effect, code }) => `${effect} ${code}`);
  for (let room = Math.min(MAX_REASONS_OF_A_CODE, Math.floor(MAX_REASONS / kinds.size)); ; room -= 1) {
    const kept = fold([...kinds.values()], room);
    if (room <= 1 || bytesOf(kept) <= MAX_REASONS_BYTES) return kept;
  }
}

function fold(groups: readonly Reason[][], room: number): Reason[] {
  return groups.flatMap((group) => {
    const rest = group.slice(room);
    // A rollback needs every one of its offers.
    if (rest.length < 2 || (room > 1 && group.every(({ rollback }) => rollback))) return group;
    const { effect, code, rule } = rest[0]!;
    const keys = rest.map(({ key }) => key);
    const shows = rest.find((one) => one.shows)?.shows;
    const folded = {
      ...reason(effect)(code, `And ${rest.length} more of the same kind.`, keys),
      ...(shows && { shows }),
    };
    return [...group.slice(0, room), rule && rest.every((one) => one.rule === rule) ? { ...folded, rule } : folded];
  });
}
