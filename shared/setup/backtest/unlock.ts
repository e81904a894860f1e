import { groundsFor, readingOf, safetyOf } from '../../decide/code/task.ts';
import { auditsFor } from '../../decide/writes/audit.ts';
import { kindOfCommit, type CommitKind, type Operation } from '../../model/delta/commits.ts';
import { innerSettings } from '../../model/runs/parameters.ts';
import type { JobPolicy, JobSettings } from '../../policy/resolve.ts';
import type { TaskDeclaration } from '../../policy/schema.ts';
import type { Sources } from './past.ts';
import { replay, type PastFailure, type Replay } from './replay.ts';

/** What an owner could add to the policy, if it is true. All but `harmlessModules` goes in the job's entry. */
export interface Declarations extends Partial<JobSettings> {
  harmlessModules?: string[];
  tasks?: Record<string, TaskDeclaration>;
}

/** The holds that are lifted by stating a fact about the job. A bug or a spent budget is not among them. */
const SETTINGS = new Map<string, Partial<JobSettings>>([
  ['day-turned', { anyDay: true }],
  ['window-moved', { anyDay: true }],
  ['newer-run', { independentRuns: true }],
  ['other-run-active', { independentRuns: true }],
  ['handler-ran', { repairAfterHandlers: true }],
  ['single-task', { singleTask: 'run-now' }],
]);

/** Operations that are often safe to repeat. An append is never suggested. */
const isOftenRepeatable = (effect: CommitKind): effect is CommitKind & Operation =>
  ['merge', 'overwrite', 'replace', 'streaming', 'copy'].includes(effect);

/** Declaring a task's tables can bring to light a MERGE, which takes a second declaration. */
const STEPS = 2;

/** The declarations under which a held failure would have been repaired. They are tried on the real decision. */
export async function findUnlock(sources: Sources, failure: PastFailure, held: Replay) {
  let declare: Declarations = {};
  let outcome = held;
  for (let step = 0; step < STEPS; step += 1) {
    const next = widen(declare, outcome, sources);
    if (JSON.stringify(next) === JSON.stringify(declare)) break;
    declare = next;
    outcome = await replay(sources, failure, (policy) => applied(policy, next));
    if (outcome.sentAt !== undefined) return { declare, sentAt: outcome.sentAt };
  }
  return undefined;
}

function applied(policy: JobPolicy, { tasks = {}, harmlessModules = [], ...settings }: Declarations): JobPolicy {
  return {
    ...policy,
    ...settings,
    harmlessModules: [...policy.harmlessModules, ...harmlessModules],
    declarationOf: (key) => (Object.hasOwn(tasks, key) ? tasks[key]! : policy.declarationOf(key)),
    declaresByKey: (key) => Object.hasOwn(tasks, key) || policy.declaresByKey(key),
  };
}

function widen({ tasks: earlier = {}, ...settings }: Declarations, { facts, decision }: Replay, { archive }: Sources) {
  for (const { code, effect } of decision.reasons) if (effect !== 'note') Object.assign(settings, SETTINGS.get(code));
  const ranOutOfMemory = [...facts.failures.values()].flat().some(({ cause }) => cause.outOfMemory);
  if (ranOutOfMemory && decision.reasons.some(({ code }) => code === 'remedy-off'))
    settings.moreMemory = Math.min(2 * facts.policy.moreMemory, 16);

  const tasks = new Map(Object.entries(earlier));
  const rerun = decision.tasks.flatMap((key) => facts.progress.task(key) ?? []);
  const targets = archive.lineage.get(facts.run.jobId ?? '');
  // A Run Job task does what its child's tasks do, and only their own declarations should speak for them.
  const own = rerun.filter(({ definition }) => !innerSettings(definition).run_job_task);
  for (const task of own.filter((one) => !groundsFor(one, facts) && !targets?.elsewhere)) {
    const { obstacles, tables } = safetyOf(task, facts);
    // No declaration is suggested against what the code plainly shows.
    if (obstacles.some(({ effect }) => effect.kind === 'outside')) continue;
    // The hold's own suggestion comes first, unless lineage has a table that the module may be what writes.
    const modules = obstacles.map(
      ({ effect, fixes }) => fixes.some(({ kind }) => kind === 'harmlessModules') && effect.module,
    );
    const shown = new Set(rerun.flatMap((one) => readingOf(one, facts)?.rerun.effects.map(({ table }) => table) ?? []));
    if (
      modules.length > 0 &&
      modules.every(Boolean) &&
      [...(targets?.tables ?? [])].every((table) => shown.has(table))
    ) {
      settings.harmlessModules = [...new Set([...(settings.harmlessModules ?? []), ...(modules as string[])])].sort();
      continue;
    }
    // Where lineage or the code knows the tables, their history has its say, so a task that appended is never called idempotent.
    const names = new Set([...(targets?.tables ?? []), ...tables.map(({ declaration }) => declaration.table)]);
    if (names.size > 0) tasks.set(task.key, { writes: [...names].map((table) => ({ table })) });
    else if (obstacles.every(({ effect }) => !effect.operation)) tasks.set(task.key, { idempotent: true });
  }

  for (const { table, own: findings } of auditsFor(facts, decision.tasks)) {
    for (const { commit, writer } of findings) {
      const effect = kindOfCommit(commit);
      if (!isOftenRepeatable(effect) || !own.includes(writer.task) || writer.writes.length > 0) continue;
      const { writes = [] } = tasks.get(writer.task.key) ?? facts.policy.declarationOf(writer.task.key);
      const declared = writes.find((one) => one.table === table) ?? writer.declaration;
      const repeatable = [...new Set([...(declared.repeatable ?? []), effect])].sort();
      tasks.set(writer.task.key, {
        writes: [...writes.filter((one) => one !== declared), { ...declared, repeatable }],
      });
    }
  }
  return tasks.size > 0 ? { ...settings, tasks: Object.fromEntries(tasks) } : settings;
}
