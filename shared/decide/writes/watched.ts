import type { KeptPolicy, WatchedTable } from '../../policy/kept.ts';
import { ReadFailed } from '../../util/errors.ts';
import type { Facts, LoadedRun } from '../facts.ts';
import { auditsFor } from './audit.ts';

const nameOf = ({ task, declaration }: WatchedTable) => JSON.stringify([task, declaration.table]);

/**
 * The tables that must stay checked for this run: all those of a task whose write was seen, those with a duplicate
 * check, and those whose history a rerun is judged by because of its code, which may be out of reach once it has ended.
 * So do those of a task whose `writes` have left the policy.
 */
export function watchedTables(facts: Facts, rerunKeys: readonly string[]): WatchedTable[] {
  const { progress, policy } = facts;
  const kept = policy.kept?.tables.filter(({ dropped }) => !dropped) ?? [];
  const audits = auditsFor(facts, rerunKeys);
  const wrote = new Set([
    ...kept.filter(({ written }) => written).map(({ task }) => task),
    ...audits.flatMap(({ own, possible }) => [...own, ...possible].map(({ writer }) => writer.task.key)),
  ]);
  const stays = ({ task, byCode }: WatchedTable) => wrote.has(task) || (byCode && !rerunKeys.includes(task));
  const watched = new Map(kept.filter(stays).map((one) => [nameOf(one), one]));

  for (const { key } of progress.tasks) {
    for (const declaration of policy.declarationOf(key).writes ?? []) {
      const { table, unique, window } = declaration;
      if (!unique || isMisspelt(facts, table)) continue;
      const one = { task: key, declaration, written: false };
      const seen = watched.get(nameOf(one));
      watched.set(nameOf(one), seen ? { ...seen, declaration: { ...seen.declaration, unique, window } } : one);
    }
  }

  for (const { writers, own, possible } of audits) {
    const harmful = new Set([...own, ...possible].map(({ writer }) => writer));
    for (const writer of writers) {
      const { task, declaration, declared } = writer;
      const one = { task: task.key, declaration, written: harmful.has(writer), ...(!declared && { byCode: true }) };
      if (one.written || ((!declared || wrote.has(task.key)) && !watched.has(nameOf(one))))
        watched.set(nameOf(one), one);
    }
  }
  return withDropped(facts, [...watched.values()]);
}

/** What to keep where a run's policy is saved with no decision, so that no table leaves the checks with the old policy. */
export function policyToKeep(loaded: LoadedRun): KeptPolicy | undefined {
  const { kept } = loaded.policy;
  return kept && { ...kept, tables: withDropped(loaded, kept.tables) };
}

function withDropped({ progress, policy }: LoadedRun, tables: readonly WatchedTable[]): WatchedTable[] {
  const dropped = progress.tasks.flatMap(({ key }) =>
    (policy.droppedWritesOf?.(key) ?? []).map((declaration) => ({
      task: key,
      declaration,
      written: false,
      dropped: true,
    })),
  );
  const byName = new Map([...dropped, ...tables].map((one) => [nameOf(one), one]));
  return [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, one]) => one);
}

/** A name that no table has must be correctable. */
function isMisspelt({ histories }: Facts, table: string): boolean {
  const history = histories.get(table);
  return history instanceof ReadFailed && /\b(TABLE_OR_VIEW|SCHEMA|CATALOG)_NOT_FOUND\b/.test(history.message);
}
