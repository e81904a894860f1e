import { Warehouse } from '../databricks/warehouse.ts';
import { backlogEntryOf } from '../decide/backlog.ts';
import { policyToKeep } from '../decide/writes/watched.ts';
import { readNamedRun } from '../evidence/load.ts';
import { putRemembered } from '../ledger/remembered.ts';
import type { RunRef } from '../model/runs/ids.ts';
import { enqueue } from '../reconcile/backlog.ts';
import { oneLine } from '../text/plain.ts';
import { applyChoices, hasChoices } from './choices.ts';
import { draftApproval } from './draft-approval.ts';
import { draftRemembered } from './draft-remembered.ts';
import { openHold } from './hold.ts';
import { cleanNote } from './note.ts';
import type { OperationContext } from './operation.ts';
import type { ApprovalRequest } from './operations/approve.ts';
import { endHoldIfSucceeded, startReconcile } from './start-reconcile.ts';

/** For one approval of many: the keys of all that it waives, and when the first of them was given. */
interface OneOfMany {
  covers: string[];
  since: number;
}

/** Checks an approval against the run as it is now, and returns the function that records it. */
export async function prepareApproval(
  { services, by }: OperationContext,
  run: RunRef,
  given: ApprovalRequest,
  many?: OneOfMany,
) {
  const { workspace, ref, record, loaded: current } = await readNamedRun(services, run);
  const loaded = applyChoices(current, given.choices ?? {});
  if (!hasChoices(given.choices ?? {})) await endHoldIfSucceeded(services, record, loaded, 'approve');
  const request = { ...given, note: cleanNote(given.note, loaded.mask) };
  const drafted = draftApproval(request, { loaded, record, by, allowsRollback: workspace.allowsRollback });
  const approval = { ...drafted, covers: many?.covers ?? drafted.covers };
  const hold = request.waive === false ? undefined : openHold(record, loaded.now);
  const reader = { ...workspace.databricks, warehouse: new Warehouse(undefined, services.clock) };
  // Of the run as it was held, whatever the person now chooses to run.
  const remembered = request.remember
    ? await draftRemembered(reader, current, hold, { workspace: ref.workspace, by, note: request.note })
    : undefined;

  return async () => {
    const job = { workspace: ref.workspace, jobId: loaded.run.jobId! };
    const changes = {
      ...(await enqueue(services, job, backlogEntryOf(loaded), {
        failure: approval.failure,
        at: many?.since ?? approval.at,
      })),
      ...(await services.ledger.keepPolicy(ref, policyToKeep(loaded), record?.policyId)),
      approval,
      overrides: loaded.recorded.overrides,
      rejection: undefined,
      waiting: undefined,
      ...(approval.choices.cancelled && { cancelledBy: undefined }),
    };
    const reasons = hold?.reasons;
    const message = describeApproval(by, { ...request, waive: reasons !== undefined });
    const event = { type: 'approved', by, message, reasons } as const;
    const status = await startReconcile(services, ref, changes, event, record?.lease);
    // Only once the approval stands: one that is overtaken vouches for nothing.
    for (const one of remembered ?? []) await putRemembered(services.ledger.table, one);
    return { ...status, remembered };
  };
}

function describeApproval(by: string, { waive, rollback, remember, note, choices = {} }: ApprovalRequest): string {
  const what =
    waive === false ? 'asked for a repair' : rollback ? 'approved a rollback and a repair' : 'approved a repair';
  const how = hasChoices(choices) ? ` with ${oneLine(JSON.stringify(choices), 1000)}` : '';
  return `${by} ${what}${how}${remember ? ', to be remembered' : ''}${note ? `: ${note}` : '.'}`;
}
