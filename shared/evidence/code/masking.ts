import type { Effect, Location, TaskReading } from '../../effects/effect.ts';
import { HOLES } from '../../effects/holes.ts';
import { pathOf } from '../../model/delta/table-name.ts';
import { maskArguments } from '../../text/code-secrets.ts';
import type { Mask } from '../../text/known-secrets.ts';
import { shownPath } from './places.ts';

/** Text that the reader made from the owner's code, as it may be shown. */
export const maskText = (text: string, mask: Mask): string => mask(text.replace(HOLES, '…'));

/** The line that calls a service often holds its key, under any name or none. A person knows the line without it. */
export const maskLine = (line: string, mask: Mask): string => maskArguments(maskText(line, mask));

/** A reading as it may be shown and stored. Code can hold a secret, and so can a path that was made from a parameter. */
export function masked(
  {
    reached,
    inputsAtFailure = [],
    rerun,
    digest,
    changed,
    sameBuilds,
    sources,
    attemptIds,
    refused,
    declared,
    finished,
  }: TaskReading,
  mask: Mask,
): TaskReading {
  const text = (written: string) => maskText(written, mask);
  const place = (at: Location): Location => ({ ...at, file: text(shownPath(at.file)), text: maskLine(at.text, mask) });
  function effect(one: Effect): Effect {
    const shown = { ...one, does: text(one.does), at: place(one.at) };
    const table = one.table && pathOf(one.table) ? mask(one.table) : one.table;
    if (table === one.table) return shown;
    // To read its history, the secret would have to go into a statement and the run's record.
    return { ...shown, table, kind: one.kind === 'delta-write' ? 'outside' : one.kind };
  }
  const { effects, clock, timeOfDay, taskValue, idempotent, removals } = rerun;
  // To look for one, its secret would have to go into a request and the run's record.
  const inputs = inputsAtFailure.filter(({ target: { name } }) => mask(name) === name);
  return {
    reached: reached.map(effect),
    ...(inputs.length > 0 && { inputsAtFailure: inputs }),
    rerun: {
      ...rerun,
      effects: effects.map(effect),
      ...(removals && { removals: removals.map((one) => ({ ...one, at: place(one.at) })) }),
      ...(clock && { clock: place(clock) }),
      ...(timeOfDay && { timeOfDay: place(timeOfDay) }),
      ...(taskValue && { taskValue: place(taskValue) }),
      ...(idempotent && { idempotent: place(idempotent) }),
    },
    ...(digest && { digest }),
    changed: changed.map(text),
    ...(sameBuilds?.length && { sameBuilds }),
    ...(sources && { sources, attemptIds }),
    ...(declared && { declared }),
    ...(finished && { finished: finished.map((one) => ({ ...one, effects: one.effects.map(effect) })) }),
    ...(refused?.length && { refused: refused.map(text) }),
  };
}
