import { currentApproval } from '../decide/budget.ts';
import { selectTasks } from '../decide/decide.ts';
import type { LoadedRun } from '../decide/facts.ts';
import type { Approval } from '../model/approval.ts';
import { bindingReasons } from '../model/hold-cause.ts';
import type { Outcome } from '../model/outcome.ts';
import type { Reason } from '../model/reasons.ts';
import type { RunRecord } from '../model/run-record.ts';
import { roundIdOf, type TaskProgress } from '../model/runs/progress.ts';
import { canBeWaived } from '../model/waivers.ts';
import { HOUR } from '../util/clock.ts';
import { Conflict } from '../util/errors.ts';
import { hasChoices } from './choices.ts';
import { notHeld, openHold, refuseOtherHold, whoAnswered } from './hold.ts';
import type { ApprovalRequest } from './operations/approve.ts';

interface Context {
  /** With the person's choices applied. */
  loaded: LoadedRun;
  record?: RunRecord;
  by: string;
  allowsRollback: boolean;
}

/** Turns a person's request into an approval of exactly what they saw, or says why it cannot be one. */
export function draftApproval(request: ApprovalRequest, { loaded, record, by, allowsRollback }: Context): Approval {
  const { run, policy, recorded, now } = loaded;
  const failure = roundIdOf(run);
  // Approving takes back a rejection.
  const stop = selectTasks({ ...loaded, backlog: undefined, recorded: { ...recorded, rejection: undefined } });
  if (!Array.isArray(stop)) {
    const advice = stop.reason.code === 'cancelled' ? ' To repair it all the same, add --cancelled.' : '';
    throw new Conflict(
      `There is nothing to ${request.waive === false ? 'repair' : 'approve'}. ${stop.reason.message}${whoAnswered(record)}${advice}`,
    );
  }
  if (policy.mode === 'observe')
    throw new Conflict(`The job is in observe mode by ${policy.modeSource}, so nothing is sent.`);

  const hold = openHold(record, now);
  const seen = request.waive === false ? [] : reasonsSeen(record, request, hold, failure);
  const reopens = hasChoices(request.choices ?? {}) || recorded.rejection?.failure === failure;
  if (!hold && (!reopens || request.hold || request.rollback)) throw notHeld(run.id, record);

  // Other tasks may not have that reason, so a choice of tasks is left to the decision.
  const binding = seen.find(({ code }) => !canBeWaived(code));
  if (binding && !request.choices?.tasks?.length) throw new Conflict(binding.message);

  const undone = request.rollback ? reasonsToRollBack(run.id, seen, allowsRollback) : [];
  const earlier = currentApproval(loaded);
  if (request.rollback || (request.waive === false && earlier?.rollbacks.length)) refuseSkippedWriter(loaded, stop);
  // Whoever leaves a task out has not agreed to what its rerun would do, should a later approval take it in.
  const isLeftOut = ({ tasks }: Reason) =>
    loaded.choices.tasks?.length && tasks?.every((key) => !stop.some((task) => task.key === key));
  return {
    failure,
    by,
    note: request.note,
    at: now,
    expiresAt: now + policy.waitHours * HOUR,
    covers: [
      ...new Set([
        ...(earlier?.covers ?? []).filter((covered) => !undone.some(({ key }) => key === covered)),
        ...seen
          .filter((reason) => !undone.includes(reason) && !(request.rollback && reason.code === 'rollback-incomplete'))
          .filter((reason) => !isLeftOut(reason))
          .map(({ key }) => key),
      ]),
    ],
    rollbacks: [
      ...new Set([
        ...(earlier?.rollbacks ?? []).filter((asked) => !seen.some(({ key }) => key === asked)),
        ...undone.map(({ key }) => key),
      ]),
    ],
    choices: loaded.choices,
  };
}

/** A task that is not rerun has no tables read, so its approved rollback would be passed over. */
function refuseSkippedWriter({ policy, progress }: LoadedRun, rerun: readonly TaskProgress[]): void {
  const skipped = new Set(progress.failed.filter((task) => !rerun.includes(task)).map(({ key }) => key));
  const write = policy.kept?.tables.find(({ task, written }) => written && skipped.has(task));
  if (!write) return;
  throw new Conflict(
    `${write.task} wrote to ${write.declaration.table}, and is not among the tasks to rerun, so that would not be rolled back. Add it to the tasks.`,
  );
}

function reasonsSeen(
  record: RunRecord | undefined,
  request: ApprovalRequest,
  hold: Outcome | undefined,
  failure: string,
): Reason[] {
  if (!record || !hold) return [];
  const { runId } = record;
  if (hold.failure !== failure)
    throw new Conflict(`The run has been repaired since it was held. \`tuckpoint repair ${runId}\` checks it afresh.`);
  refuseOtherHold(hold, request.hold, record);
  return bindingReasons(hold);
}

/** `--rollback` must never quietly become "repair over the rows". */
function reasonsToRollBack(runId: string, seen: readonly Reason[], allowsRollback: boolean): Reason[] {
  if (!allowsRollback) {
    throw new Conflict(
      `This stack has no right to modify tables. \`tuckpoint rollback ${runId}\` rolls back with your own Databricks credentials.`,
    );
  }
  const writes = seen.filter(({ code }) => code === 'partial-write');
  if (writes.length === 0)
    throw new Conflict("The hold offers no rollback: history shows no commit that is surely the failed task's.");
  const stuck = writes.find(({ rollback }) => !rollback);
  const afresh = `That was so when the run was held. If the policy has changed since, \`tuckpoint repair ${runId}\` checks it afresh.`;
  if (stuck) throw new Conflict(`Not every write can be rolled back. ${stuck.message}\n${afresh}`);
  return writes;
}
