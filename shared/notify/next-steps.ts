import { undoable, type Outcome } from '../model/outcome.ts';
import { ROWS_MISSING } from '../model/reasons.ts';
import { canBeWaived, riskOfApproving } from '../model/waivers.ts';
import { awaitsRollback, worstRiskOf } from './risks.ts';

// What a person can do about an outcome. Messages, the terminal and the console all offer these, in the same words.

/** `tuckpoint VERB RUN FLAGS`. Whoever prints it adds the flags that reach the run's ledger. */
export interface NextStep {
  name: 'rollback' | 'remedy' | 'approve' | 'reject' | 'undo';
  purpose: string;
  verb: string;
  flags: string[];
}

export interface HoldSummary {
  id: string;
  /** Of the reasons that hold the run. */
  codes: string[];
  offersRollback?: boolean;
  offersRemedy?: boolean;
  /** Whether `approve` may run that rollback. If not, a person can, with their own credentials. */
  canRollBack: boolean;
  /** The harm to a table that an approval accepts, without the offered rollback and with it. */
  risk?: string;
  riskAfterRollback?: string;
  /** Any approval goes on with the rollback that an earlier one asked for. */
  resumesRollback?: boolean;
}

export const summaryOf = (hold: Outcome, allowsRollback: boolean): HoldSummary => ({
  id: hold.id,
  codes: [...new Set(hold.reasons.filter(({ effect }) => effect === 'hold').map(({ code }) => code))],
  offersRollback: undoable(hold),
  offersRemedy: hold.reasons.some(({ code }) => code === 'remedy-off') || undefined,
  canRollBack: allowsRollback && undoable(hold),
  risk: worstRiskOf(hold),
  riskAfterRollback: undoable(hold) ? worstRiskOf(hold, { rollback: true }) : undefined,
  resumesRollback: hold.reasons.some(awaitsRollback) || undefined,
});

/** A stack of an earlier release gives only the codes. */
export const riskOf = ({ risk, codes }: HoldSummary): string | undefined => risk ?? riskOfApproving(codes);

/** The words for an answer, with the harm that it accepts. */
export const withRisk = (words: string, risk: string | undefined): string => (risk ? `${words}, which ${risk}` : words);

/** The safest comes first. Each that names the hold is refused if its reasons have changed. */
export function answersTo(summary: HoldSummary): NextStep[] {
  const { id, codes, offersRollback, offersRemedy, canRollBack, riskAfterRollback, resumesRollback } = summary;
  const hold = ['--hold', id];
  const first = resumesRollback ? ' after the rollback that was approved earlier' : '';
  const purposeOf = (words: string) => withRisk(words + first, riskOf(summary));
  const approving = codes.includes('rollback-doubtful')
    ? 'Once you have looked at the table and it is right, to repair'
    : codes.includes('child-only')
      ? 'To have only the child run repaired'
      : 'To repair anyway';
  const rollback: NextStep = canRollBack
    ? {
        name: 'rollback',
        purpose: withRisk('To roll back, then repair', riskAfterRollback),
        verb: 'approve',
        flags: [...hold, '--rollback'],
      }
    : {
        name: 'rollback',
        purpose: 'To roll back with your own Databricks credentials, then repair',
        verb: 'rollback',
        flags: [],
      };
  const remedy: NextStep = {
    name: 'remedy',
    purpose: purposeOf('To repair with the job edited for this run'),
    verb: 'approve',
    flags: [...hold, '--remedy'],
  };
  const reject: NextStep = { name: 'reject', purpose: 'To leave it failed', verb: 'reject', flags: hold };
  if (!codes.every(canBeWaived)) return [reject];
  return [
    ...(canRollBack || offersRollback ? [rollback] : []),
    ...(offersRemedy ? [remedy] : []),
    { name: 'approve', purpose: purposeOf(approving), verb: 'approve', flags: hold },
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
