import type { Effect } from '../../effects/effect.ts';
import type { Expectation } from '../../model/audit-sample.ts';
import { pathOf } from '../../model/delta/table-name.ts';
import { innerSettings } from '../../model/runs/parameters.ts';
import { attemptsThatRan, type TaskProgress } from '../../model/runs/progress.ts';
import { confirmedOf } from '../code/declaration.ts';
import { approvalsOf, safetyOf, readingOf, type CodeFacts } from '../code/task.ts';

/** A pipeline's reading does not name its own tables, and a child job is audited by its own runs. */
const writesElsewhere = ({ definition }: TaskProgress) =>
  ['pipeline_task', 'run_job_task'].some((field) => field in innerSettings(definition));

/** What a decision would take this task, which has run, to do to tables. */
export function expectationOf(task: TaskProgress, given: CodeFacts): Expectation {
  const facts = { ...given, withdrawals: [] };
  const { key } = task;
  const { policy } = facts;
  const reading = readingOf(task, facts);
  const effects = reading?.reached ?? [];
  const { grounds, obstacles, tables } = safetyOf(task, facts);
  const { writes } = policy.declarationOf(key);
  const { saysIdempotent, idempotentByKey: toldOnly } = confirmedOf(key, policy);
  const isVouched = ({ vouched }: Effect) => policy.allowTags && Boolean(vouched || reading?.rerun.idempotent);

  const unknown = effects.filter(({ kind }) => kind === 'unknown');
  const isHeldAnyway =
    !grounds && (obstacles.length === 0 || obstacles.some(({ effect }) => effect.kind === 'unknown'));
  const isCalledSafe = toldOnly || (saysIdempotent && (!reading || unknown.length > 0)) || unknown.some(isVouched);
  const isEdited = Boolean(reading?.changed.length) || effects.some(({ resaved }) => resaved);
  const isOwners = saysIdempotent || writes || effects.some(isVouched) || approvalsOf(task, facts).length > 0;
  const attempts = attemptsThatRan(task);
  return {
    key,
    code: isEdited ? undefined : reading?.digest,
    attemptIds: attempts.map(({ id }) => id),
    from: Math.min(...attempts.map(({ startedAt }) => startedAt)),
    to: Math.max(...attempts.map(({ endedAt }) => endedAt)),
    expects: isHeldAnyway || isEdited || writesElsewhere(task) ? 'nothing' : isCalledSafe ? 'idempotent' : 'complete',
    of: isOwners ? 'declaration' : 'reading',
    toldOnly,
    writes: effects.flatMap((effect) => {
      const { kind, operation } = effect;
      // Lineage may name a table that the code reaches by its path.
      const table = effect.table && !pathOf(effect.table) ? effect.table : undefined;
      const isAllowedFor = kind === 'repeatable' || isVouched(effect) || (!table && !toldOnly);
      const isFile = kind === 'outside' && !effect.table;
      return operation && isAllowedFor && !isFile ? { table, operation } : [];
    }),
    checked: tables.map(({ declaration: { table, except } }) => ({ table, except })),
    tablesRead: reading?.rerun.tablesRead ?? [],
  };
}
