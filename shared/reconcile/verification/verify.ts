import { checkSettled, putsOffHistory } from '../../decide/checks/settled.ts';
import { unreadable } from '../../decide/checks/unreadable.ts';
import { codeMatters, safetyOf, mayHaveTables } from '../../decide/code/task.ts';
import type { LoadedRun } from '../../decide/facts.ts';
import { restoredElsewhere } from '../../decide/rollback/restored-elsewhere.ts';
import type { Audit } from '../../decide/writes/audit.ts';
import { inFlightRiskOf, type UnsettledAttempt } from '../../decide/writes/in-flight.ts';
import { readCode } from '../../evidence/code/evidence.ts';
import { chainIdsOf, progressWith, readChain } from '../../evidence/earlier-attempts.ts';
import { readInFlightWork, statementScopeOf } from '../../evidence/in-flight.ts';
import { failedInCode, readRetriedLoops } from '../../evidence/iterations.ts';
import { auditTables } from '../../evidence/tables.ts';
import type { Rollback } from '../../model/claims.ts';
import { condense, hold, ROWS_MISSING, wait, type Reason } from '../../model/reasons.ts';
import { attemptsThatRan, type TaskProgress } from '../../model/runs/progress.ts';
import { list } from '../../text/phrases.ts';
import { ReadFailed } from '../../util/errors.ts';
import type { DecidedContext } from '../context.ts';
import { awaitChain } from './chain.ts';
import type { Check, Subject, Success } from './check.ts';
import { checkPutBack } from './put-back.ts';
import { checkRowsLost } from './rows-lost.ts';
import { checkSameDay, startedLate } from './same-day.ts';
import { checkSameJobRan } from './same-job.ts';
import { findUnansweredRun, tellOfUnansweredRun } from './unanswered-run.ts';
import { checkUniqueKeys } from './unique-keys.ts';
import { checkWrittenTwice } from './written-twice.ts';

const CHECKS: readonly Check[] = [
  // Among findings that are equally grave, an earlier check's come first.
  checkPutBack,
  checkRowsLost,
  checkUniqueKeys,
  checkWrittenTwice,
  checkSameDay,
  checkSameJobRan,
];

type Verification =
  | { kind: (typeof KINDS)[number]; reasons: Reason[]; audits: readonly Audit[] }
  /** Evidence is still to come. `restores` are those that history shows and the ledger lacks, to be recorded first. */
  | { kind: 'pending'; reasons: Reason[]; restores?: Rollback[] };

/** The outcomes that a finding can lead to, gravest first. */
const KINDS = ['duplicates', 'unverified', 'succeeded'] as const;
const kindOf = ({ code, effect }: Reason) =>
  effect === 'note' ? 'succeeded' : code === 'duplicates' ? code : 'unverified';

/** A failed iteration's error is not read, so it is taken to have been cut off. */
function failedIterations({ progress }: LoadedRun, loops: Success['loops']): UnsettledAttempt[] {
  return [...loops].flatMap(([key, iterations]) =>
    (iterations instanceof ReadFailed ? [] : iterations).filter(failedInCode).map((one) => {
      const task = progress.task(key)!;
      return { task, attempt: { ...one, round: task.latest.round }, risk: inFlightRiskOf(one) ?? 'cut-off' };
    }),
  );
}

/** After a success, checks what the tasks that ran again have left behind. */
export async function verify(context: DecidedContext, subject: Subject): Promise<Verification> {
  const { reader, warehouse, facts: given } = context;
  const verifying = wait('verifying', `${subject.phrase}, and its tables are being checked.`);
  const unanswered = await findUnansweredRun(reader.jobs, given);
  if (unanswered?.pending && !given.overdue) return { kind: 'pending', reasons: [verifying] };
  const chainIds = chainIdsOf(given, unanswered?.runIds);
  const hasOtherRuns = chainIds.length > 0 || unanswered !== undefined;
  const candidates = given.progress.tasks.filter(
    (task) => subject.includes(task) && mayHaveTables(task.key, given.policy),
  );
  const retried = await readRetriedLoops(reader.jobs, candidates.flatMap(attemptsThatRan));
  const ranTwice = (task: TaskProgress) => retried.has(task.key) || attemptsThatRan(task).length > 1 || hasOtherRuns;
  const ranAgain = given.progress.tasks.filter((task) => {
    const ran = attemptsThatRan(task);
    return ran.length > 0 && (ranTwice(task) || ran.some(({ round }) => round > 0));
  });

  // Code is read only where it can name a table that was written twice, or show that the day does not matter.
  const late = new Set(startedLate(given, ranAgain).map(({ key }) => key));
  const toRead = ranAgain.filter(
    (task) => subject.includes(task) && (late.has(task.key) || (ranTwice(task) && codeMatters(task.key, given.policy))),
  );
  const facts = { ...given, code: await readCode(reader, given, toRead) };
  const loaded = { ...facts, byHistoryAlone: true };
  const hasTables = (task: TaskProgress) => subject.includes(task) && safetyOf(task, loaded).tables.length > 0;
  const loops = new Map(retried.entries().filter(([key]) => hasTables(facts.progress.task(key)!)));
  const writers = ranAgain.filter(hasTables);
  const inFlight = await readInFlightWork(reader, loaded, writers, given.failures, failedIterations(loaded, loops));
  // An approval of the wait let the repair go ahead. It is no reason to check too soon what came of it.
  const settling = { ...loaded, inFlight, recorded: { ...loaded.recorded, approval: undefined } };
  if (putsOffHistory(settling)) return { kind: 'pending', reasons: [verifying, ...checkSettled(settling)] };

  const read = await readChain(reader.jobs, writers.length > 0 ? chainIds : []);
  const others = read instanceof ReadFailed ? [] : read;
  const unsettled = [...checkSettled(settling), ...(await awaitChain(context, settling, others))];
  if (unsettled.length > 0 && !loaded.overdue) return { kind: 'pending', reasons: [verifying, ...unsettled] };

  const progress = progressWith(loaded, others);
  // Where only one attempt ran code, nothing can have been done twice, and no SQL is needed to say so.
  const repeated = progress.tasks.filter(
    (task) => hasTables(task) && (attemptsThatRan(task).length > 1 || loops.has(task.key)),
  );
  const scoped = reader.warehouse.scopedTo(statementScopeOf(settling));
  const tables = await auditTables(reader, scoped, { ...loaded, progress }, repeated);
  const restores = restoredElsewhere({ ...facts, ...tables, progress }, tables.audits);
  if (restores.length > 0) return { kind: 'pending', reasons: [verifying], restores };
  const success = { ...facts, ...tables, subject, ranAgain, loops };
  const found = (await Promise.all(CHECKS.map(async (check) => check(success, scoped)))).flat();
  const written = writers.flatMap((task) => safetyOf(task, loaded).tables.map((one) => one.declaration.table));
  const mayYetWrite = `${subject.phrase}, but work that has not stopped may yet write to ${list(written)} again.`;
  if (unsettled.length > 0) found.push(...unsettled, hold('unverified', mayYetWrite));
  if (unanswered) found.push(tellOfUnansweredRun(unanswered, written));
  if (read instanceof ReadFailed)
    found.push(unreadable('unverified', `${subject.phrase}, but one that it replaces cannot be read`, read));

  if (!loaded.overdue && (warehouse.submitted || found.some(({ effect }) => effect === 'wait'))) {
    return { kind: 'pending', reasons: [verifying] };
  }
  // A table that has lost its rows has no duplicates either, which is nothing to call verified.
  const lost = found.some(({ code }) => code === ROWS_MISSING || code === 'rows-lost');
  const told = found.filter(({ code }) => !lost || code !== 'verified');
  const reasons = condense(told.sort((a, b) => KINDS.indexOf(kindOf(a)) - KINDS.indexOf(kindOf(b))));
  return { kind: reasons[0] ? kindOf(reasons[0]) : 'succeeded', reasons, audits: tables.audits };
}
