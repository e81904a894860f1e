import * as z from 'zod';
import { partsOf, takesIn } from '../model/delta/table-name.ts';
import { entryFor } from './match.ts';
import { CAUTION, resolveEntry, type Circumstances, type JobIdentity, type JobPolicy } from './resolve.ts';
import { withinBudget } from './rules.ts';
import {
  isSchema,
  policySchema,
  tableDeclarationSchema,
  type Policy,
  type SharedTable,
  type TaskDeclaration,
} from './schema.ts';

// A run keeps the policy that it was decided under, and the tables that stay checked whatever a later policy says.

const watchedTableSchema = z.object({
  task: z.string(),
  declaration: tableDeclarationSchema,
  /** History showed a harmful commit that is or may be the task's. Otherwise it is only kept under check. */
  written: z.boolean(),
  /** The task's code names it, and no declaration does. */
  byCode: z.boolean().optional(),
  /** Only an earlier policy names it. It bears on no repair, and is checked for rows written twice. */
  dropped: z.boolean().optional(),
});
export type WatchedTable = z.infer<typeof watchedTableSchema>;

export const keptPolicySchema = z.object({
  /** It has no entry but the job's own, which matches every job. */
  policy: policySchema,
  tables: z.array(watchedTableSchema),
});
export type KeptPolicy = z.infer<typeof keptPolicySchema>;

/** Whether the run has tables that are still to be checked if anyone repairs it, even once its job is off. */
export const watchesTables = ({ kept }: JobPolicy): boolean => Boolean(kept?.tables.length);

export const ANY_JOB = { name: '*' };

export interface RunCircumstances extends Circumstances {
  kept?: KeptPolicy;
  /** A rollback has been approved, so nothing may now call those writes repeatable. */
  rollingBack?: boolean;
}

const saysNothing = (policy: Policy): boolean =>
  Object.entries(policy).every(([key, value]) => key === '$schema' || value === undefined || value === null);

/** As `resolvePolicy`, for a run that may have been decided under another policy before. */
export function resolveForRun(given: Policy, job: JobIdentity, circumstances: RunCircumstances): JobPolicy {
  const { kept, workspace, named, rollingBack = false } = circumstances;
  const entry = entryFor(given, job, workspace);
  const own: Policy = { ...given, $schema: undefined, jobs: entry && [{ ...entry, match: ANY_JOB }] };
  const replaces = !kept || entry !== undefined || (!kept.policy.jobs && !saysNothing(own));
  const policy = replaces ? own : kept.policy;
  const byGiven = resolveEntry(given, entry, job, circumstances);
  const byKept = kept && resolveEntry(kept.policy, kept.policy.jobs?.[0], job, circumstances);
  const resolved = byKept && !replaces ? byKept : byGiven;
  const tables = kept?.tables ?? [];
  const byTask = Map.groupBy(
    tables.filter(({ dropped }) => !dropped),
    ({ task }) => task,
  );
  return {
    ...resolved,
    // A person who names a run and gives no policy has not asked for any other.
    ...(!replaces && !(named && saysNothing(given)) && stricter(resolved, own, byGiven)),
    ...(rollingBack && { tables: withoutWritten(resolved.tables, tables) }),
    // What is kept has lost the entries of other jobs, and its own matches them all.
    ofJob: byGiven.ofJob,
    declarationOf: (key) => withWatched(resolved.declarationOf(key), byTask.get(key), rollingBack),
    // A write that was seen disproves the owner's last word, so what else the code shows is checked too.
    declaresByKey: (key) => resolved.declaresByKey(key) && !byTask.get(key)?.some(({ written }) => written),
    kept: { policy, tables },
    droppedWritesOf(key) {
      if (resolved.declarationOf(key).writes) return [];
      const earlier = tables.filter(({ task, dropped }) => dropped && task === key).map((one) => one.declaration);
      return (byKept ?? resolved).declarationOf(key).writes?.map(({ unique: _unique, ...rest }) => rest) ?? earlier;
    },
  };
}

/** A policy that no longer matches the job can still stop or limit its repairs. */
function stricter(kept: JobPolicy, { defaults }: Policy, given: JobPolicy): Partial<JobPolicy> {
  const { mode, modeSource, launchRetries } = given;
  return {
    ...(CAUTION.indexOf(mode) > CAUTION.indexOf(kept.mode) && { mode, modeSource }),
    maxRepairs: Math.min(kept.maxRepairs, defaults?.maxRepairs ?? Infinity),
    rules: withinBudget(kept.rules, defaults?.maxRepairs),
    launchRetries: Math.min(kept.launchRetries, launchRetries),
    maxRepairsPerDay: Math.min(kept.maxRepairsPerDay, defaults?.maxRepairsPerDay ?? Infinity),
  };
}

function withoutWritten(shared: readonly SharedTable[], watched: readonly WatchedTable[]): SharedTable[] {
  const names = watched.filter(({ written }) => written).map(({ declaration }) => declaration.table);
  return shared.flatMap((entry) => {
    const covered = names.filter((name) => takesIn(entry, name));
    if (covered.length === 0) return entry;
    const except = isSchema(entry.table) && covered.map((name) => partsOf(name).table!);
    return except ? { ...entry, except: [...(entry.except ?? []), ...except] } : [];
  });
}

/** Only a declaration that names a watched table changes how it is checked, and none drops its `unique`. */
function withWatched(
  declared: TaskDeclaration,
  all: readonly WatchedTable[] | undefined,
  rollingBack: boolean,
): TaskDeclaration {
  if (!all) return declared;
  const { idempotent, writes = [] } = declared;
  const earlier = new Map(all.map((one) => [one.declaration.table, one]));
  const merged = writes.map((now) => {
    const { declaration: before, written } = earlier.get(now.table) ?? {};
    if (!before) return now;
    return {
      ...now,
      ...(!now.unique && before.unique && { unique: before.unique, window: now.window ?? before.window }),
      ...(written && rollingBack && { repeatable: before.repeatable }),
    };
  });
  // Those that only the code names are no declaration, and decide/code adds them.
  const watched = all.filter(({ byCode }) => !byCode);
  if (watched.length === 0) return declared.writes ? { ...declared, writes: merged } : declared;
  const names = new Set(writes.map(({ table }) => table));
  return {
    ...declared,
    ...(idempotent && watched.some(({ written }) => written) && { idempotent: undefined }),
    // The watched tables need not be all that the task writes, so by themselves they do not clear it.
    ...(!idempotent && !declared.writes && { confirmed: false }),
    writes: [...merged, ...watched.map(({ declaration }) => declaration).filter(({ table }) => !names.has(table))],
  };
}
