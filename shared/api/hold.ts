import { isAnswerable } from '../model/advice.ts';
import { bindingReasons } from '../model/hold-cause.ts';
import type { Outcome } from '../model/outcome.ts';
import { isIn, type RunRecord } from '../model/run-record.ts';
import type { RunRef } from '../model/runs/ids.ts';
import { headline, moment, outline } from '../text/phrases.ts';
import { Conflict } from '../util/errors.ts';

/** The hold that a person can answer now, if there is one. */
export function openHold(record: RunRecord | undefined, now: number): Outcome | undefined {
  const outcome = record?.outcome;
  if (!record || !outcome || isIn('following', record)) return undefined;
  return isAnswerable(outcome) && now < (outcome.expiresAt ?? Infinity) ? outcome : undefined;
}

/** Who last answered a hold of the run, and when, as a sentence to follow another. */
export function whoAnswered(record: RunRecord | undefined): string {
  const { approval, rejection, outcome } = record ?? {};
  if (rejection && outcome?.kind === 'rejected') return ` ${rejection.by} rejected it at ${moment(outcome.at)}.`;
  if (!approval) return '';
  const wasHeldAgain = outcome?.expiresAt !== undefined && !isIn('following', record!);
  return ` ${approval.by} approved ${wasHeldAgain ? 'an earlier hold' : 'it'} at ${moment(approval.at)}.`;
}

export function notHeld(runId: string, record: RunRecord | undefined): Conflict {
  if (record && isIn('following', record))
    return new Conflict(`Run ${runId} is not held: tuckpoint is working on it.${whoAnswered(record)}`);
  const state = !record?.outcome
    ? 'tuckpoint has not looked at it'
    : isIn('held', record)
      ? 'its hold has expired'
      : `its outcome is "${record.outcome.kind}"`;
  const verb = record?.outcome?.kind === 'rejected' ? 'approve' : 'repair';
  const afresh = `\`tuckpoint ${verb} ${runId}\` checks it afresh.`;
  return new Conflict(`Run ${runId} is not held: ${state}.${whoAnswered(record)} ${afresh}`);
}

/** An answer that names a hold is for that hold alone. */
export function refuseOtherHold(hold: Outcome, named: string | undefined, record?: RunRecord): void {
  if (named === undefined || named === hold.id) return;
  const lines = bindingReasons(hold).map(({ message }) => headline(message));
  const heading = `The run is not held for the reasons of hold ${named}.${whoAnswered(record)} It is now hold ${hold.id}:`;
  throw new Conflict(outline(heading, lines));
}

/** The open hold that an answer is for. Throws if there is none, or it is not the one named. */
export function holdNamed(runId: string, record: RunRecord | undefined, named: string | undefined, now: number) {
  const hold = openHold(record, now);
  if (!hold) throw notHeld(runId, record);
  refuseOtherHold(hold, named, record);
  return hold;
}

export const overtaken = ({ runId }: RunRef, record?: RunRecord) =>
  new Conflict(`Someone else has just acted on run ${runId}.${whoAnswered(record)} Look at it again.`);
