import { undoable, type Outcome } from '../model/outcome.ts';
import { ROWS_MISSING } from '../model/reasons.ts';
import { canBeWaived, riskOfApproving } from '../model/waivers.ts';

// What a person can do about an outcome. Messages, the terminal and the console all offer these, in the same words.

/** `tuckpoint VERB RUN FLAGS`. Whoever prints it adds the flags that reach the run's ledger. */
export interface NextStep {
  name: 'rollback' | 'remedy' | 'approve' | 'reject' | 'undo';
  purpose: string;
  verb: string;
  flags: string[];
}

interface HoldSummary {
  id: string;
  /** Of the reasons that hold the run. */
  codes: string[];
  offersRollback?: boolean;
  offersRemedy?: boolean;
  /** Whether `approve` may run that rollback. If not, a person can, with their own credentials. */
  canRollBack: boolean;
}

export const summaryOf = (hold: Outcome, allowsRollback: boolean): HoldSummary => ({
  id: hold.id,
  codes: [...new Set(hold.reasons.filter(({ effect }) => effect === 'hold').map(({ code }) => code))],
  offersRollback: undoable(hold),
  offersRemedy: hold.reasons.some(({ code }) => code === 'remedy-off') || undefined,
  canRollBack: allowsRollback && undoable(hold),
});

/** The safest comes first. Each that names the hold is refused if its reasons have changed. */
export function answersTo({ id, codes, offersRollback, offersRemedy, canRollBack }: HoldSummary): NextStep[] {
  const hold = ['--hold', id];
  const risk = riskOfApproving(codes);
  const approving = codes.includes('rollback-doubtful')
    ? 'Once you have looked at the table and it is right, to repair'
    : codes.includes('child-only')
      ? 'To have only the child run repaired'
      : 'To repair anyway';
  const rollback: NextStep = canRollBack
    ? { name: 'rollback', purpose: 'To roll back, then repair', verb: 'approve', flags: [...hold, '--rollback'] }
    : {
        name: 'rollback',
        purpose: 'To roll back with your own Databricks credentials, then repair',
        verb: 'rollback',
        flags: [],
      };
  const remedying = 'To repair with the job edited for this run';
  const remedy: NextStep = {
    name: 'remedy',
    purpose: risk ? `${remedying}, which ${risk}` : remedying,
    verb: 'approve',
    flags: [...hold, '--remedy'],
  };
  const reject: NextStep = { name: 'reject', purpose: 'To leave it failed', verb: 'reject', flags: hold };
  if (!codes.every(canBeWaived)) return [reject];
  return [
    ...(canRollBack || offersRollback ? [rollback] : []),
    ...(offersRemedy ? [remedy] : []),
    { name: 'approve', purpose: risk ? `${approving}, which ${risk}` : approving, verb: 'approve', flags: hold },
    reject,
  ];
}

const UNDO: NextStep = {
  name: 'undo',
  purpose: 'To undo the rollback, after a check of the tables',
  verb: 'rollback',
  flags: ['--undo'],
};

export function nextSteps(
  outcome: Outcome,
  { answerable, canRollBack }: { answerable: boolean; canRollBack: boolean },
): NextStep[] {
  return [
    ...(answerable ? answersTo(summaryOf(outcome, canRollBack)) : []),
    ...(outcome.reasons.some(({ code }) => code === ROWS_MISSING) ? [UNDO] : []),
  ];
}
