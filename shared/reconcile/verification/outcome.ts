import { mayHaveTables } from '../../decide/code/task.ts';
import { restoresIn } from '../../decide/rollback/restored-elsewhere.ts';
import type { Reason } from '../../model/reasons.ts';
import { attemptsThatRan, type TaskProgress } from '../../model/runs/progress.ts';
import { mayRetryIterations } from '../../model/runs/retries.ts';
import { watchesTables } from '../../policy/kept.ts';
import { ReadFailed, Unavailable } from '../../util/errors.ts';
import { recordRestores } from '../actions/rollback/rollback.ts';
import { requeue, type DecidedContext, type Result } from '../context.ts';
import { mayAwaitWarehouse } from '../gates/warehouse.ts';
import { readDoneElsewhere } from './chain.ts';
import type { Subject } from './check.ts';
import { verify } from './verify.ts';

const WHOLE_RUN: Subject = { phrase: 'The run succeeded', includes: () => true };

/** Adds what the run's tables show to a decision. A RESTORE made elsewhere is recorded first, and the pass made again. */
export async function verifyOutcome(context: DecidedContext): Promise<DecidedContext | Result> {
  const { facts, decision, outcome } = context;
  const again = requeue(context, 0, 'restored-elsewhere');
  if (await recordRestores(context, restoresIn(facts, decision.tasks))) return again;
  if (outcome !== 'succeeded') return outcome ? verifyFinishedTasks(context) : context;

  const found = await verify(context, WHOLE_RUN);
  if (found.kind === 'pending') {
    if (await recordRestores(context, found.restores)) return again;
    return { ...context, outcome: undefined, decision: { ...decision, verdict: 'wait', reasons: found.reasons } };
  }
  const reasons = found.kind === 'succeeded' ? [...decision.reasons, ...found.reasons] : found.reasons;
  return { ...context, outcome: found.kind, verifiedAudits: found.audits, decision: { ...decision, reasons } };
}

/** A run that has failed may never succeed, so what its finished tasks left behind is checked now. */
async function verifyFinishedTasks(context: DecidedContext): Promise<DecidedContext> {
  const { facts, decision, outcome } = context;
  if (facts.policy.mode === 'off' && !watchesTables(facts.policy)) return context;
  const writers = facts.progress.tasks.filter(
    (task) => mayHaveTables(task.key, facts.policy) && attemptsThatRan(task).length > 0,
  );
  // The new run that takes this one's place is checked when it ends.
  const elsewhere =
    writers.length > 0 && outcome !== 'restarted' ? await readDoneElsewhere(context) : new Set<string>();
  if (elsewhere instanceof Unavailable && mayAwaitWarehouse(context)) return { ...context, evidencePending: true };
  const isDoneElsewhere = ({ key }: TaskProgress) => !(elsewhere instanceof ReadFailed) && elsewhere.has(key);
  const isDoneHere = (task: TaskProgress) =>
    task.ending === 'succeeded' && (attemptsThatRan(task).length > 1 || mayRetryIterations(task.definition));
  const finished = new Set(writers.filter((task) => isDoneHere(task) || isDoneElsewhere(task)).map(({ key }) => key));
  if (finished.size === 0) return context;
  const subject: Subject = {
    phrase: writers.some(isDoneElsewhere) ? 'Another run has done this work' : 'Some tasks have succeeded',
    includes: ({ key }) => finished.has(key),
  };
  const check = (overdue: boolean) => verify({ ...context, facts: { ...facts, overdue } }, subject);

  let found = await check(false);
  if (found.kind === 'pending') {
    if (mayAwaitWarehouse(context)) return { ...context, evidencePending: true };
    found = await check(true);
  }
  return { ...context, decision: { ...decision, reasons: [...decision.reasons, ...asNotes(found.reasons)] } };
}

/** Only what is wrong or unknown is told, and as notes, since it does not bear on the repair. */
const asNotes = (findings: readonly Reason[]): Reason[] =>
  findings.flatMap((finding) => {
    const code = finding.code === 'rows-lost' ? 'unverified' : finding.code;
    return code === 'duplicates' || code === 'unverified' ? { ...finding, code, effect: 'note' } : [];
  });
