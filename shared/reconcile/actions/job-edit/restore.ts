import * as z from 'zod';
import { unclearSendsOf } from '../../../decide/claims.ts';
import type { LoadedRun } from '../../../decide/facts.ts';
import { stillGoing } from '../../../decide/prechecks.ts';
import { doubtOfRace, doubtOfValues } from '../../../decide/remedies/doubts.ts';
import { undoingOf, updateFor } from '../../../decide/remedies/owners-settings.ts';
import { changeJobEdits, readJobEdits } from '../../../ledger/job-edits.ts';
import type { Ledger } from '../../../ledger/ledger.ts';
import type { Claim } from '../../../model/claims.ts';
import {
  describeDoubt,
  describeStuck,
  PROMPT_RESTORES,
  standingOf,
  type Doubt,
  type JobEdit,
} from '../../../model/job-edit.ts';
import { roundIdOf } from '../../../model/runs/progress.ts';
import type { Services, Workspace } from '../../../services.ts';
import { HOUR, MINUTE, SECOND, secondsUntil } from '../../../util/clock.ts';
import { NotFound, orFailure, ReadFailed, TuckpointError } from '../../../util/errors.ts';
import { proceedTo, requeue, withUpdate, type ReconcileContext, type Result } from '../../context.ts';
import type { Action } from '../action.ts';
import { sendUpdate } from './update.ts';

export type RestoringServices = Pick<Services, 'ledger' | 'clock'>;

/** A read this soon after an edit may not show it yet. */
const LAG_MS = 30 * SECOND;

/** A request that was throttled is sent again under the same edit, if that is within this long of making it. */
const KEPT_MS = 3 * MINUTE;

/** The longest that the sender leaves it before the next pass weighs that. */
export const MAX_UNCHECKED_SECONDS = 60;

const detailsSchema = z.object({ jobId: z.string(), editId: z.string() });

/** Puts the job back. Doing so twice is harmless, so it needs no claim, and no gate delays it. */
export const restore: Action<z.infer<typeof detailsSchema>> = {
  step: 'restore',
  schema: detailsSchema,
  // No decision calls for it: it comes before the next one.
  intent: () => undefined,
  async perform(context, { jobId, editId }) {
    const left = await restoreJob(context.services, context.workspace, jobId, editId);
    const isPrompt = left && left.failedRestores! < PROMPT_RESTORES;
    return requeue(
      context,
      isPrompt ? secondsUntil(left.retryAt!, context.now()) : 0,
      left ? 'not-restored' : 'restored',
    );
  },
};

/** The run that does its work under an edit: the one that it was made for, or the new run in that one's place. */
export async function runUsing(ledger: Ledger, workspace: string, { runId, failure }: JobEdit): Promise<string> {
  const { claims } = await ledger.runItems({ workspace, runId }, { withPolicy: false });
  const claim = claims.find((one) => one.failure === failure);
  return claim?.kind === 'run-now' && claim.reply?.kind === 'accepted' ? claim.reply.id : runId;
}

const wasThrottled = (claim: Claim) =>
  claim.borrowed && claim.reply?.kind === 'not-taken' && unclearSendsOf(claim) === 0;

/** Whether all that is left of an edit's purpose is to serve a throttled request again. */
const awaitsResend = (edit: JobEdit, claims: readonly Claim[]) =>
  !edit.failedRestores &&
  claims.some((claim) => wasThrottled(claim) && claim.failure === edit.failure && claim.sentAt >= edit.at);

const isAsEdited = ({ job }: LoadedRun, { bundleVersion }: JobEdit) =>
  job && !(job instanceof ReadFailed) && job.bundleVersion === bundleVersion;

/** Whether no repair has the edit any longer, or can be about to. */
function isOver(loaded: LoadedRun, edit: JobEdit): boolean {
  const { runId, failure } = edit;
  const { run, recorded, policy, now } = loaded;
  if (stillGoing(loaded)) return false;
  if (run.id !== runId || roundIdOf(run) !== failure) return true;
  if (awaitsResend(edit, recorded.claims)) return now >= edit.at + KEPT_MS || !isAsEdited(loaded, edit);
  const claim = recorded.claims.find((one) => one.failure === failure);
  const mayShow = claim && (claim.reply?.kind === 'accepted' || unclearSendsOf(claim) > 0);
  return !mayShow || now >= claim.sentAt + policy.reflectionSeconds * SECOND;
}

/**
 * Sends the execution to put the job back, if this run has finished with an edit of it. Without `loaded`, the run is
 * about to be given up on.
 */
export async function restoreIfDue(context: ReconcileContext, loaded?: LoadedRun): Promise<Result | undefined> {
  const { services, record } = context;
  const jobId = loaded?.run.jobId ?? (record.job ?? record.jobByRun)?.id;
  if (!jobId) return undefined;
  const edit = standingOf(
    loaded ? loaded.recorded.jobEdits : await readJobEdits(services.ledger.table, record.workspace, jobId),
  );
  if (!edit || (await runUsing(services.ledger, record.workspace, edit)) !== record.runId) return undefined;
  if (loaded && !isOver(loaded, edit)) return undefined;
  const { retryAt = 0, failedRestores = 0 } = edit;
  if (failedRestores >= PROMPT_RESTORES && context.now() < retryAt) return undefined;
  return startRestore(context, jobId, edit);
}

/** Takes the place of a pass's result, if that would end the execution or wait too long with a kept edit standing. */
export async function restoreIfKept(context: ReconcileContext, result: Result): Promise<Result | undefined> {
  const { services, record, runItems } = context;
  const jobId = record.job?.id;
  const isIdle = result.next === 'finish' || (result.next === 'wait' && result.status?.ended !== false);
  if (!jobId || !isIdle || !runItems.claims.some(wasThrottled)) return undefined;
  const edit = standingOf(await readJobEdits(services.ledger.table, record.workspace, jobId));
  if (edit?.runId !== record.runId || !awaitsResend(edit, runItems.claims)) return undefined;
  if (result.next !== 'wait') return startRestore(context, jobId, edit);
  const isShort = context.now() + result.seconds * SECOND < edit.at + KEPT_MS;
  return isShort ? undefined : startRestore(withUpdate(context, result), jobId, edit);
}

function startRestore(context: ReconcileContext, jobId: string, edit: JobEdit): Result {
  const intent = { kind: 'restore', failure: edit.failure, decidedAt: context.now(), jobId, editId: edit.id };
  return proceedTo(withUpdate(context, { patch: { intent } }), 'restore');
}

/** Takes out of the job whatever of an edit is still in it. Returns the edit if it could not. */
export async function restoreJob(
  { ledger, clock }: RestoringServices,
  workspace: Workspace,
  jobId: string,
  editId: string,
): Promise<JobEdit | undefined> {
  const edits = await readJobEdits(ledger.table, workspace.name, jobId);
  const edit = standingOf(edits);
  if (edit?.id !== editId) return undefined;
  const { found, problem, doubt } = await takeOut(workspace, jobId, edits, clock.now());

  const now = clock.now();
  const failedRestores = (edit.failedRestores ?? 0) + 1;
  const delayMs =
    failedRestores < PROMPT_RESTORES ? 5 * SECOND * failedRestores : Math.min(failedRestores * MINUTE, HOUR);
  const mayLag = !found && now < edit.at + LAG_MS;
  const mayArriveUntil = edit.mayArriveUntil ?? (mayLag ? now + LAG_MS : undefined);
  const after: JobEdit = problem
    ? { ...edit, problem, failedRestores, retryAt: now + delayMs }
    : {
        ...edit,
        state: 'restored',
        endedAt: now,
        problem: undefined,
        doubt: doubt ?? edit.doubt,
        mayArriveUntil: found ? undefined : mayArriveUntil,
      };
  const saved = await changeJobEdits(ledger.table, workspace.name, jobId, (all) =>
    standingOf(all)?.id === editId ? all.map((one) => (one.id === editId ? after : one)) : undefined,
  );
  if (!saved) return undefined;

  const done = found
    ? 'Put the job back as its owner had it.'
    : "Nothing of tuckpoint's edit is left in the job to put back.";
  if (!problem || failedRestores === PROMPT_RESTORES) {
    const run = { workspace: workspace.name, runId: await runUsing(ledger, workspace.name, edit) };
    await ledger.addEvent(run, {
      type: 'edited',
      message: problem ? describeStuck(jobId, after) : doubt ? describeDoubt(jobId, after, doubt) : done,
    });
  }
  return problem ? after : undefined;
}

/** The entries that are sent are those just read, so they keep their secrets and everyone else's edits. */
async function takeOut(
  workspace: Workspace,
  jobId: string,
  edits: JobEdit[],
  now: number,
): Promise<{ found?: boolean; problem?: string; doubt?: Doubt }> {
  async function read() {
    const job = await workspace.databricks.jobs.getJob(jobId);
    return { job, update: updateFor(job, undoingOf(job, edits)) };
  }
  try {
    const { job, update } = await read();
    const doubt = doubtOfValues(job, standingOf(edits)!, now);
    if (!update) return { found: false, doubt };
    const reply = await sendUpdate(workspace, job, update);
    if (reply.kind === 'refused' || reply.kind === 'not-taken') return { problem: reply.message };
    const after = await orFailure(read());
    const isRead = !(after instanceof ReadFailed);
    if (reply.kind === 'unclear' && (!isRead || after.update)) return { problem: reply.message };
    return { found: true, doubt: (isRead ? doubtOfRace(job, update, after.job, now) : undefined) ?? doubt };
  } catch (error) {
    if (error instanceof NotFound) return { found: false };
    if (error instanceof TuckpointError) return { problem: error.message };
    throw error;
  }
}
