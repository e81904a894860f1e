import { isAmong } from '../../model/delta/table-name.ts';
import type { Effect, Reading, Removal } from '../effect.ts';
import { contains, isNamed, mayOverlap, table, type Target } from '../targets.ts';

// A loop's iterations and a child job's tasks are read one by one. Each may be repeatable alone, and yet an earlier one
// that runs again finds what a later one has left.

/** How a rerun goes: it starts all of a child's tasks again, and only the failed iterations of a loop. */
export type Parts = 'task' | 'iteration';

const overlaps = (one: Target, others: readonly Target[]) =>
  isNamed(one) && others.some((other) => isNamed(other) && mayOverlap(one, other));

const removalsOf = (parts: readonly Reading[], which: (one: Removal) => unknown = () => true) =>
  parts.flatMap(({ removals = [] }) => removals.filter(which).map(({ target }) => target));

const empties = (parts: readonly Reading[], target: Target) =>
  removalsOf(parts, ({ isWhole }) => isWhole).some((one) => contains(one, target));

/** An effect names only a Delta table, so a file is known by the line that replaces or removes it. */
function targetsOf(effect: Effect, { removals = [] }: Reading): Target[] {
  const location = /^delta\.`(.+)`$/.exec(effect.table ?? '')?.[1];
  if (effect.table && !location) return [table([effect.table.replaceAll('`', '')])];
  if (location) return [{ kind: 'path', name: location, delta: true }];
  const { file, cell, line } = effect.at;
  return removals
    .filter(({ target, at }) => !target.delta && at.file === file && at.cell === cell && at.line === line)
    .map(({ target }) => target);
}

function isReadBy({ tablesRead, pathsRead = [] }: Reading, target: Target): boolean {
  if (target.kind === 'table') return isAmong(target.name, tablesRead);
  const paths = pathsRead.map((name) => ({ ...target, name }));
  return overlaps(target, paths);
}

/** What these write again in a way that a stream or `COPY INTO` takes for new data. */
const rewrittenBy = (parts: readonly Reading[]): Target[] => [
  ...removalsOf(parts, ({ keepsNames }) => !keepsNames),
  ...parts.flatMap((part) =>
    part.effects
      .filter(({ operation, progress }) => !progress && (operation === 'merge' || operation === 'update'))
      .flatMap((effect) => targetsOf(effect, part)),
  ),
];

function doubtOf(effect: Effect, own: Reading, earlier: readonly Reading[], parts: Parts): string | undefined {
  for (const target of targetsOf(effect, own)) {
    const isRebuilt = parts === 'task' && empties(earlier, target);
    if (!isRebuilt && earlier.some((one) => isReadBy(one, target))) return ` that an earlier ${parts} reads`;
    const isLost = effect.progress
      ? overlaps(target, removalsOf(earlier))
      : parts === 'iteration' && empties(earlier, target) && !empties([own], target);
    if (isLost) return ` that an earlier ${parts} empties`;
  }
  if (!effect.progress || effect.operation !== 'append') return undefined;
  const rewritten = rewrittenBy(earlier);
  const loadsAgain = own.loadsFrom?.some((source) => overlaps(source, rewritten));
  return loadsAgain ? `, from a source or a checkpoint that an earlier ${parts} replaces` : undefined;
}

/** An effect of one part, as it counts when the earlier parts may run again after it. */
export function afterEarlier(effect: Effect, own: Reading, earlier: readonly Reading[], parts: Parts): Effect {
  const { kind, operation, does } = effect;
  const doubt = kind === 'repeatable' && operation && operation !== 'ddl' && doubtOf(effect, own, earlier, parts);
  if (!doubt) return effect;
  return { ...effect, kind: effect.table ? 'delta-write' : 'outside', does: does + doubt, readsItself: true };
}
