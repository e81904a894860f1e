import type { Effect, TaskReading } from '../../effects/effect.ts';
import type { Remembered, Withdrawal } from '../../model/remembered.ts';
import { attemptsThatRan, type TaskProgress } from '../../model/runs/progress.ts';
import type { JobPolicy } from '../../policy/resolve.ts';
import { ReadFailed } from '../../util/errors.ts';
import type { Facts } from '../facts.ts';
import { confirmedOf } from './declaration.ts';
import { writtenOver } from './written-over.ts';
import { rerunSafety, type CheckedTable, type RerunSafety, type ShownByCode } from './rerun-safety.ts';
import { approvalsFor, canBeRemembered, keyOfEffect, whyNotRemembered } from './remembered.ts';
import { doubtOf, withdrawalsOf } from './withdrawn.ts';

// rerun-safety.ts, for a task of a run: with what its attempts reached, and the tables that earlier decisions checked.

export type CodeFacts = Pick<
  Facts,
  'policy' | 'code' | 'byHistoryAlone' | 'run' | 'mask' | 'recorded' | 'remembered' | 'withdrawals'
>;

type Keyed = Pick<TaskProgress, 'key'>;

function asRead({ key }: Keyed, { code, policy }: CodeFacts): TaskReading | undefined {
  const read = policy.readCode ? code.get(key) : undefined;
  return read instanceof ReadFailed ? undefined : read;
}

/** What the audit has found that holds the task. */
export const withdrawnOf = (task: Keyed, facts: CodeFacts): Withdrawal[] =>
  !facts.withdrawals?.length || confirmedOf(task.key, facts.policy).idempotentByKey
    ? []
    : withdrawalsOf(task.key, asRead(task, facts), facts);

/** Nothing if the code was not read. One that is withdrawn still shows what the code does, but not that this is all. */
export function readingOf(task: Keyed, facts: CodeFacts): TaskReading | undefined {
  const read = asRead(task, facts);
  const doubts = withdrawnOf(task, facts).map(doubtOf);
  if (!read || doubts.length === 0) return read;
  const { reached, rerun } = read;
  return { ...read, reached: [...reached, ...doubts], rerun: { ...rerun, effects: [...rerun.effects, ...doubts] } };
}

/** The remembered approvals that are of this code and these parameters. */
export const approvalsOf = (task: TaskProgress, facts: CodeFacts): Remembered[] =>
  facts.remembered?.length ? approvalsFor(task, asRead(task, facts), facts) : [];

export const whyNotToRemember = (task: Keyed, facts: CodeFacts): string | undefined =>
  withdrawnOf(task, facts).length > 0
    ? 'the audit has seen its code do more than was shown'
    : whyNotRemembered(task.key, asRead(task, facts), facts);

/** Those of these effects that `--remember` can vouch for. The digest is of today's code, so that must have them too. */
export function rememberableOf(task: Keyed, facts: CodeFacts, effects: readonly Effect[]): Effect[] {
  if (whyNotToRemember(task, facts)) return [];
  const today = new Set(asRead(task, facts)!.rerun.effects.map(keyOfEffect));
  return effects.filter((effect) => canBeRemembered(effect) && today.has(keyOfEffect(effect)));
}

/** Of its attempts and of its rerun. */
export const allEffectsOf = ({ reached, rerun }: TaskReading): Effect[] => [...reached, ...rerun.effects];

/** Only if every line of it could be followed, so that what the reading lacks, the code lacks. */
export function wholeReadingOf(task: Pick<TaskProgress, 'key'>, facts: CodeFacts): TaskReading | undefined {
  const reading = readingOf(task, facts);
  const effects = reading && allEffectsOf(reading);
  return effects?.every(({ kind, resaved }) => kind !== 'unknown' && !resaved) ? reading : undefined;
}

function shownBy(task: TaskProgress, facts: CodeFacts, part: 'reached' | 'rerun'): ShownByCode | undefined {
  const reading = asRead(task, facts);
  if (!reading) return undefined;
  const { reached, rerun, digest, refused, declared } = reading;
  return {
    effects: part === 'reached' ? [...reached, ...writtenOver(reading)] : rerun.effects,
    idempotent: rerun.idempotent,
    digest: whyNotToRemember(task, facts) ? undefined : digest,
    remembered: new Set(approvalsOf(task, facts).flatMap(({ effects }) => effects.map(({ key }) => key))),
    refused,
    declared,
  };
}

/** Whether anything that the code shows could change how the task is judged. */
export const codeMatters = (key: string, policy: JobPolicy): boolean =>
  policy.readCode && !confirmedOf(key, policy).idempotentByKey;

const keptByCode = (key: string, { kept }: JobPolicy) =>
  kept?.tables.filter(({ task, byCode }) => byCode && task === key) ?? [];

/** Whether a task that has run twice may have tables to check. It takes no read to say. */
export const mayHaveTables = (key: string, policy: JobPolicy): boolean =>
  Boolean(policy.declarationOf(key).writes?.length) ||
  codeMatters(key, policy) ||
  keptByCode(key, policy).length > 0 ||
  Boolean(policy.droppedWritesOf?.(key).length);

/** What stands in the way of running the task again, after what its attempts have done. */
export function safetyOf(task: TaskProgress, facts: CodeFacts): RerunSafety {
  const { policy, byHistoryAlone } = facts;
  const safety = rerunSafety(task.key, shownBy(task, facts, 'reached'), policy);
  const { writes } = policy.declarationOf(task.key);
  const asChecked =
    (declared: boolean) =>
    (declaration: CheckedTable['declaration']): CheckedTable => ({ declaration, declared, writes: [] });

  // Neither an edit nor a wider claim takes back a commit that has been seen, or a check that a repair relied on.
  const kept = keptByCode(task.key, policy).filter(({ written }) => written || byHistoryAlone);
  const isKept = ({ table }: CheckedTable['declaration']) => kept.some((one) => one.declaration.table === table);
  const withdrawn = withdrawnOf(task, facts);
  const candidates = [
    ...safety.tables,
    ...(writes ?? []).filter((one) => byHistoryAlone || isKept(one)).map(asChecked(true)),
    ...kept.map(({ declaration }) => declaration).map(asChecked(false)),
    ...((byHistoryAlone && policy.droppedWritesOf?.(task.key)) || []).map(asChecked(true)),
    // So that a hold shows what was written where the audit saw the task write.
    ...withdrawn.flatMap(({ missed }) => missed.map(({ table }) => ({ table }))).map(asChecked(false)),
  ];
  const tables = [...Map.groupBy(candidates, ({ declaration }) => declaration.table).values()].map(([first]) => first!);

  if (byHistoryAlone) return { ...safety, tables, grounds: tables.length > 0 || writes ? 'history' : undefined };
  if (withdrawn.length > 0) return { obstacles: safety.obstacles, tables };
  return { ...safety, tables, grounds: safety.grounds && tables.length > 0 ? 'history' : safety.grounds };
}

export type Grounds = RerunSafety['grounds'] | 'never-ran' | 'no-effects';

/** How a task can be shown safe to rerun, if it can. */
export function groundsFor(task: TaskProgress, facts: CodeFacts): Grounds {
  const ran = attemptsThatRan(task);
  if (ran.length === 0) return 'never-ran';
  // An earlier attempt may have been of another kind.
  if (ran.every((attempt) => attempt.task.kind === 'condition')) return 'no-effects';
  return safetyOf(task, facts).grounds;
}

/** Safe whatever it has committed, by its owner's word or by its code. */
export const needsNoHistory = (grounds: Grounds): boolean => grounds === 'idempotent' || grounds === 'repeatable';

/** The same for two whole runs of the task, however little its attempts have done. */
export const safetyOfWhole = (task: TaskProgress, facts: CodeFacts): RerunSafety => ({
  ...rerunSafety(task.key, shownBy(task, facts, 'rerun'), facts.policy),
  ...(withdrawnOf(task, facts).length > 0 && { grounds: undefined }),
});
