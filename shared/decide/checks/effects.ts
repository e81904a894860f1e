import type { Effect } from '../../effects/effect.ts';
import { aboutTasks, fitsMessage, hold, located, note, type Reason, type ReasonCode } from '../../model/reasons.ts';
import { attemptsThatRan, keysOf, type TaskProgress } from '../../model/runs/progress.ts';
import { list, outline } from '../../text/phrases.ts';
import { describeWithdrawal, WITHDRAWAL_ADVICE } from '../../text/withdrawal-wording.ts';
import { utcDateOf } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { ReadFailed, Unavailable } from '../../util/errors.ts';
import { confirmedOf } from '../code/declaration.ts';
import { describeEffect, quoteEffect } from '../code/describe.ts';
import { explainObstacles, type Explanation } from '../code/explain.ts';
import { keyOfEffect, nameApproval } from '../code/remembered.ts';
import type { Obstacle } from '../code/rerun-safety.ts';
import { approvalsOf, groundsFor, safetyOf, readingOf, withdrawnOf, type Grounds } from '../code/task.ts';
import type { Facts } from '../facts.ts';
import { unreadable } from './unreadable.ts';

// What no history can show: the effects outside Delta, and code of which nothing is known.

/** Each takes some 500 bytes of a message. */
const MAX_EXPLAINED = 3;
const MAX_LINES = 24;

interface Judged {
  key: string;
  obstacles: readonly Obstacle[];
}

const effectsOf = (tasks: readonly Judged[]) =>
  tasks.flatMap(({ key, obstacles }) => obstacles.map(({ effect }) => ({ key, effect })));

/** Holds the tasks that neither their code nor their owner shows to be safe. */
export function checkEffects(facts: Facts, tasks: readonly TaskProgress[]): Reason[] {
  const isDeclared = ({ key }: TaskProgress) => {
    const { saysIdempotent, writes } = confirmedOf(key, facts.policy);
    return saysIdempotent || writes !== undefined;
  };
  const ran = tasks.filter((task) => attemptsThatRan(task).some((attempt) => attempt.task.kind !== 'condition'));
  const undeclared = ran.filter((task) => !isDeclared(task));
  const blocked = ran.filter((task) => !groundsFor(task, { ...facts, withdrawals: [] }));
  const unspoken = blocked.filter((task) => !isDeclared(task));
  return [
    ...awaitCode(facts, tasks),
    ...ran.flatMap((task) => holdWithdrawn(facts, task)),
    ...(unspoken.length > 0 ? [holdUndeclared(facts, unspoken, keysOf(undeclared))] : []),
    ...blocked.filter(isDeclared).map((task) => holdAgainstDeclaration(facts, task)),
  ];
}

/** Code that is only slow to come may yet show an effect or an edit, or that there is none. */
function awaitCode({ code }: Facts, tasks: readonly TaskProgress[]): Reason[] {
  const slow = keysOf(tasks).filter((key) => code.get(key) instanceof Unavailable);
  if (slow.length === 0) return [];
  return [unreadable('code-unknown', `The code of ${list(slow)} cannot be read`, code.get(slow[0]!) as Unavailable)];
}

function holdWithdrawn(facts: Facts, task: TaskProgress): Reason[] {
  return withdrawnOf(task, facts).map((withdrawal) => {
    const heading = `${task.key} is held until its code changes, because of what the audit found on ${utcDateOf(withdrawal.at)}:`;
    const clear = `If the audit is mistaken, \`tuckpoint revoke ${withdrawal.id}\` clears it.`;
    return hold('withdrawn', outline(heading, [describeWithdrawal(withdrawal), WITHDRAWAL_ADVICE, clear]), [
      task.key,
      withdrawal.id,
    ]);
  });
}

/** Nobody is offered to vouch for lines that the message has lost. */
function holdForCode(code: ReasonCode, heading: string, explained: readonly Explanation[], evidence: unknown): Reason {
  const lines = explained.flatMap((one) => one.lines);
  const message = outline(heading, lines, MAX_LINES);
  const isWhole = lines.length <= MAX_LINES && fitsMessage(message);
  const reason = hold(code, message, evidence);
  return isWhole && explained.some(({ rememberable }) => rememberable) ? { ...reason, rememberable: true } : reason;
}

const isUncheckedWrite = ({ kind, operation }: Effect) => kind === 'unknown' && operation !== undefined;

/**
 * Whoever approves answers for whatever is unknown in every undeclared task, so other unknown lines change no key. An
 * outside effect or a write that they were not shown does, wherever in its file it is.
 */
function evidenceOf(undeclared: string[], tasks: readonly Judged[]): string[] {
  const plain = effectsOf(tasks)
    .filter(({ effect }) => effect.kind === 'outside' || isUncheckedWrite(effect))
    .map(({ key, effect: { does, table, at } }) => digest(key, does, table, at.file.split('/').at(-1)));
  return [...undeclared, ...new Set(plain.sort())];
}

function holdUndeclared(facts: Facts, tasks: readonly TaskProgress[], undeclared: string[]): Reason {
  const { policy, code } = facts;
  const judged = tasks.map((task) => ({ task, key: task.key, obstacles: safetyOf(task, facts).obstacles }));
  const shown = judged.filter(({ obstacles }) => obstacles.length > 0);
  const drafted = keysOf(tasks).filter((key) => policy.declarationOf(key).confirmed === false);
  const unexplained = judged.filter(({ key, obstacles }) => obstacles.length === 0 && !drafted.includes(key));
  const denied = unexplained.filter(({ key }) => policy.declarationOf(key).idempotent === false).map(({ key }) => key);
  const failure = unexplained.map(({ key }) => code.get(key)).find((read) => read instanceof ReadFailed);
  const sentences = [
    `${list(keysOf(tasks))} ran code, and nothing shows that running it again is harmless.`,
    drafted.length > 0 &&
      `The declaration of ${list(drafted)} is a draft: check it against the code, and delete its \`confirmed: false\`.`,
    denied.length > 0 && `The policy has \`idempotent: false\` for ${list(denied)}.`,
    unexplained.length > 0 && 'Declare `idempotent: true` or `writes:` in the policy.',
    failure && `The code cannot be read: ${failure.message}`,
  ];
  const explained = shown
    .slice(0, MAX_EXPLAINED)
    .map(({ task, obstacles }) => explainObstacles(task, obstacles, facts));
  const reason = holdForCode(
    'not-declared',
    sentences.filter(Boolean).join(' '),
    explained,
    evidenceOf(undeclared, shown),
  );
  return withShown(located(aboutTasks(reason, keysOf(tasks)), shown[0]?.obstacles[0]!.effect.at), shown);
}

/** Whoever accepts unknown code for many runs has not accepted a POST or an append that one of them plainly makes. */
function withShown(reason: Reason, tasks: readonly Judged[]): Reason {
  const effects = effectsOf(tasks);
  const write = effects.find(({ effect }) => isUncheckedWrite(effect));
  const worst = write ?? effects.find(({ effect }) => effect.kind === 'outside');
  const code = write ? 'possible-write' : 'outside-effect';
  if (!worst || code === reason.code) return reason;
  const { message } = hold(code, quoteEffect(worst.key, worst.effect));
  return { ...reason, shows: { code, message } };
}

function holdAgainstDeclaration(facts: Facts, task: TaskProgress): Reason {
  const { key } = task;
  const { obstacles } = safetyOf(task, facts);
  const declared = facts.policy.declarationOf(key).idempotent
    ? 'A glob or a tag calls it idempotent'
    : 'It declares tables';
  const heading = `${key} may have had an effect that no history shows. ${declared}, which does not cover that:`;
  const evidence = [key, obstacles.map(({ effect: { at, does } }) => [at.file, at.text, does])];
  const reason = holdForCode('outside-effect', heading, [explainObstacles(task, obstacles, facts)], evidence);
  return withShown(located(aboutTasks(reason, [key]), obstacles[0]!.effect.at), [{ key, obstacles }]);
}

const GROUNDS = {
  'never-ran': 'never ran code',
  'no-effects': 'no effects',
  idempotent: 'declared idempotent',
  history: 'no harmful commit stands in the declared tables',
};

function describeGrounds(task: TaskProgress, grounds: NonNullable<Grounds>, facts: Facts): string {
  if (grounds === 'repeatable') {
    const reached = readingOf(task, facts)!.reached;
    const phrasesOf = (some: typeof reached) => list([...new Set(some.map(describeEffect))], 3);
    const own = reached.filter(({ kind }) => kind === 'repeatable');
    const vouched = reached.filter(({ kind }) => kind !== 'repeatable');
    const clauses = [
      own.length > 0 && `${phrasesOf(own)}, which is repeatable`,
      vouched.length > 0 && `${phrasesOf(vouched)}, which its owner calls repeatable`,
    ].filter(Boolean);
    return clauses.length > 0 ? `its code ${clauses.join('; it ')}` : 'no attempt reached code that changes anything';
  }
  const shown = grounds === 'history' ? safetyOf(task, facts).tables.flatMap(({ writes }) => writes) : [];
  if (shown.length === 0) return GROUNDS[grounds];
  const does = list([...new Set(shown.map(({ effect }) => describeEffect(effect)))], 3);
  return `its code ${does}, and no harmful commit stands in its tables`;
}

/** Those that vouch for something that an attempt reached. */
function describeApprovals(task: TaskProgress, facts: Facts): string {
  const reached = new Set(readingOf(task, facts)?.reached.map(keyOfEffect));
  const relied = approvalsOf(task, facts).filter(({ effects }) => effects.some(({ key }) => reached.has(key)));
  return relied.length > 0 ? `, relying on ${list(relied.map(nameApproval))}` : '';
}

/** For tasks that all have grounds. */
export function noteGrounds(facts: Facts, tasks: readonly TaskProgress[]): Reason {
  const byGrounds = Map.groupBy(
    tasks,
    (task) => describeGrounds(task, groundsFor(task, facts)!, facts) + describeApprovals(task, facts),
  );
  const lines = [...byGrounds].map(([grounds, some]) => `${list(keysOf(some))}: ${grounds}`);
  return note('safe-to-rerun', outline('Every task to be rerun is safe to run again:', lines));
}
