import type { Effect, TaskReading } from '../../effects/effect.ts';
import type { Remembered } from '../../model/remembered.ts';
import { digestOfParameters } from '../../model/runs/parameter-digest.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { hasJob } from '../../model/runs/results.ts';
import { list, moment } from '../../text/phrases.ts';
import { digest } from '../../util/digest.ts';
import type { CodeFacts } from './task.ts';

// A remembered approval covers the lines that a person was shown, in that code, given those parameters.

/** It leaves out the folder, which a deploy may change. */
export const keyOfEffect = ({ kind, does, table, at }: Effect): string =>
  digest(kind, does, table, at.file.split('/').at(-1), at.cell, at.line, at.text);

/** A write is for history to decide, even one whose table is not known. A deploy's doubt is of one run only. */
export const canBeRemembered = ({ kind, operation, resaved }: Effect): boolean =>
  !resaved && (kind === 'outside' || (kind === 'unknown' && !operation));

export const parametersOf = (task: TaskProgress, { run, mask, recorded }: CodeFacts): string =>
  digestOfParameters(run, task, mask, recorded.overrides);

/** Why no approval of this task could be remembered, as a phrase. */
export function whyNotRemembered(key: string, reading: TaskReading | undefined, { run, policy }: CodeFacts) {
  if (!hasJob(run)) return 'the run belongs to no job';
  if (!policy.readCode) return 'the policy has `readCode: false`';
  if (!reading) return 'its code cannot be read';
  if (reading.declared) return "it runs another job, whose code is that job's to vouch for";
  if (!reading.digest) return 'part of its code cannot be fetched or followed, so a change to it could not be seen';
  if (reading.changed.length > 0) return `${list(reading.changed, 3)} has changed since the attempt`;
  const { idempotent, writes } = policy.declarationOf(key);
  return idempotent === false && !writes ? 'the policy has `idempotent: false` for it' : undefined;
}

const ofTask = ({ key }: TaskProgress, { remembered = [] }: CodeFacts) =>
  remembered.filter(({ task, revoked }) => task === key && !revoked);

export function approvalsFor(task: TaskProgress, reading: TaskReading | undefined, facts: CodeFacts): Remembered[] {
  if (whyNotRemembered(task.key, reading, facts)) return [];
  return ofTask(task, facts).filter(
    ({ code, parameters }) => code === reading!.digest && parameters === parametersOf(task, facts),
  );
}

export const nameApproval = ({ id, by, at }: Remembered): string =>
  `the remembered approval ${id} (${by}, ${moment(at)})`;

/** For a task that is held although a person has vouched for it before. */
export function explainLapse(task: TaskProgress, reading: TaskReading | undefined, facts: CodeFacts): string[] {
  const all = ofTask(task, facts);
  const [standing] = approvalsFor(task, reading, facts);
  const sameCode = all.findLast(({ code }) => code === reading?.digest);
  const approval = standing ?? sameCode ?? all.at(-1);
  if (!approval) return [];
  const why = standing
    ? 'is for other lines'
    : !sameCode && reading?.digest
      ? 'has lapsed, because the code has changed'
      : `does not count, as ${whyNotRemembered(task.key, reading, facts) ?? 'this run has other parameters'}`;
  return [`For ${task.key}, ${nameApproval(approval)} ${why}.`];
}
