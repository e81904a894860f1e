import type { RunStatus } from '../../shared/api/operations/run-status.ts';
import { awaitsInput, awaitsPerson } from '../../shared/model/advice.ts';
import { runHeadingSchema } from '../../shared/model/runs/ids.ts';
import { canBeWaived } from '../../shared/model/waivers.ts';
import { nextSteps, summaryOf } from '../../shared/notify/next-steps.ts';
import { moment } from '../../shared/text/phrases.ts';
import { exitStatusOf, type Result } from '../command.ts';
import { byName, offered } from '../output/command-line.ts';
import { outcomeLines, stepLines } from '../output/evidence.ts';
import { print, styled, type Line } from '../output/terminal.ts';
import { follow, type Settled } from './follow.ts';
import { runWord, unreadPolicy, type Invocation } from './invocation.ts';

/** Follows the run to its outcome. Where that is a hold and a person is there, asks them, and goes on. */
export async function followRepair(invocation: Invocation, started: RunStatus): Promise<Result> {
  invocation.recorded = true;
  const settled = await follow(invocation, started);
  const { outcome } = settled;
  const { session, options, signal, choices } = invocation;
  const canAsk = !options.json && [process.stdin, process.stdout, process.stderr].every(({ isTTY }) => isTTY);
  if (!canAsk || !awaitsPerson(outcome.kind)) return repairResult(invocation, settled);

  const summary = summaryOf(outcome, allowsRollback(settled));
  if (!summary.codes.every(canBeWaived)) return repairResult(invocation, settled);
  // These are commands of their own, which the question cannot carry out.
  const others = stepsFor(invocation, settled).filter(({ verb }) => verb === 'rollback');
  print(process.stdout, ['', ...evidenceLines(invocation, settled), ...stepLines(others), '']);
  const { askAboutHold } = await import('./ask.ts');
  const { action, note } = await askAboutHold(summary, signal);
  if (action === 'later') return { ...repairResult(invocation, settled), lines: commandLines(invocation, settled) };
  const run = { workspace: settled.workspace, runId: settled.runId };
  const answered = await (action === 'reject'
    ? session.operations.reject(run, { hold: outcome.id, note })
    : session.operations.approve(run, { hold: outcome.id, note, rollback: action === 'rollback', choices }));
  return followRepair(invocation, answered);
}

/** A stack of an earlier release does not say, and refuses if it may not. */
const allowsRollback = (runStatus: RunStatus) => runStatus.allowsRollback ?? true;

function stepsFor(invocation: Invocation, settled: Settled) {
  const { outcome } = settled;
  const steps = nextSteps(outcome, {
    answerable: awaitsPerson(outcome.kind),
    canRollBack: allowsRollback(settled),
  });
  return offered(runWord(invocation), steps, invocation.session.flags, invocation.choices);
}

const evidenceLines = (invocation: Invocation, settled: Settled): Line[] => [
  ...outcomeLines(settled, settled.outcome),
  ...unreadPolicy(invocation, settled.outcome.reasons),
];

const NO_SWEEP = 'With no stack, the watch for input ends with this command. Give it again once the input is there.';

function commandLines(invocation: Invocation, settled: Settled): Line[] {
  const { kind, reasons, expiresAt } = settled.outcome;
  const expires = awaitsPerson(kind) && expiresAt;
  return [
    ...stepLines(stepsFor(invocation, settled)),
    ...(expires && !invocation.session.stack && awaitsInput(reasons) ? [NO_SWEEP] : []),
    ...(expires ? [styled('dim', `The hold expires at ${moment(expires)}.`)] : []),
  ];
}

export function repairResult(invocation: Invocation, settled: Settled): Result {
  const { kind, reasons, id, expiresAt } = settled.outcome;
  const steps = stepsFor(invocation, settled);
  return {
    status: exitStatusOf(kind),
    lines: [...evidenceLines(invocation, settled), ...commandLines(invocation, settled)],
    json: {
      outcome: kind,
      reasons,
      ...runHeadingSchema.parse(settled),
      ...(awaitsPerson(kind) && { hold: { id, expiresAt } }),
      ...(steps.length > 0 && { commands: byName(steps) }),
    },
  };
}
