import { mayOverlap, table, type Target } from './targets.ts';
import { orUnreadable, Unreadable, type Workspace } from './task-code.ts';

const LEGACY = 'hive_metastore.';
/** Databricks' own, which hold no view of an owner's table. */
const PROVIDED = /^(system|samples)\.|\.information_schema\./;

/** These tables, by their full names, and then what any that is a view reads, at any depth. */
export function sourcesOf(names: readonly string[], workspace: Workspace): { names: string[]; isWhole: boolean } {
  const all = new Set(names);
  let isWhole = true;
  for (const name of all) {
    if (PROVIDED.test(name) || name.startsWith(LEGACY)) continue;
    const sources = orUnreadable(() => workspace.viewSources?.(name) ?? []);
    if (sources instanceof Unreadable) isWhole = false;
    else for (const source of sources) all.add(source.toLowerCase());
  }
  return { names: [...all], isWhole };
}

/**
 * Whether one of these tables, by their full names, is a view over `target` at any depth. The code cannot show that.
 * It is `maybe` if the catalog does not say.
 */
export function isBehindView(target: Target, names: readonly string[], workspace: Workspace): boolean | 'maybe' {
  const { names: all, isWhole } = sourcesOf(names, workspace);
  if (all.some((name) => mayOverlap(target, table([name])))) return true;
  // Unity Catalog does not describe the views of the Hive metastore.
  const isLegacy = mayOverlap(target, table([LEGACY + target.name.split('.').slice(-2).join('.')]));
  return (!isWhole || (isLegacy && all.some((name) => name.startsWith(LEGACY)))) && 'maybe';
}
