import { readHeldRuns, type HeldRun } from '../evidence/backlog.ts';
import { withoutOurEdits } from '../evidence/job-edits.ts';
import { lookForNewCode, type News } from '../evidence/new-code.ts';
import { readBacklogEntries } from '../ledger/backlog.ts';
import type { Approval } from '../model/approval.ts';
import { mayCatchUp, obstacleToCatchUp, waivedByCatchUp } from '../model/backlog.ts';
import { bindingReasons } from '../model/hold-cause.ts';
import { enqueue } from '../reconcile/backlog.ts';
import { policyOf } from '../reconcile/context.ts';
import { triggerReconcile } from '../reconcile/lease.ts';
import { findWorkspace } from '../services.ts';
import { maskFor } from '../text/known-secrets.ts';
import { headline } from '../text/phrases.ts';
import { HOUR } from '../util/clock.ts';
import { Conflict } from '../util/errors.ts';
import { cleanNote } from './note.ts';
import type { OperationContext } from './operation.ts';
import type { CatchUp, CatchUpRequest } from './operations/catch-up.ts';

/** Why a run is left out. Its hold may itself tell of new code, or of a stop that the person now lifts. */
function whyLeftOut({ record: { outcome } }: HeldRun, news: News | undefined): string | undefined {
  const obstacle = obstacleToCatchUp(outcome);
  if (obstacle) return headline(obstacle.message);
  const told = bindingReasons(outcome).some(({ code }) => code === 'job-changed' || code === 'older-run-failed');
  return news && (news.code.length > 0 || told) ? undefined : 'No new code is seen for its failed tasks.';
}

export async function queueFixedRuns(
  { services, by }: OperationContext,
  workspace: string,
  { jobId, overNewerRuns, dryRun, note: given }: CatchUpRequest,
): Promise<CatchUp> {
  const { ledger, clock } = services;
  const { databricks } = findWorkspace(services.workspaces, workspace);
  const now = clock.now();
  const ref = { workspace, jobId };
  const held = await readHeldRuns(ledger, workspace, await readBacklogEntries(ledger.table, ref, now), now);
  if (held.length === 0) throw new Conflict(`No run of job ${jobId} is held.`);

  const job = await withoutOurEdits(databricks.jobs, services, workspace).getJob(jobId);
  const note = cleanNote(given, maskFor(job));
  const watchOf = ({ record }: HeldRun) => (mayCatchUp(record.outcome) ? record.watch : undefined);
  const { newsOf } = lookForNewCode(
    databricks,
    job,
    held.flatMap((one) => watchOf(one) ?? []),
  );
  const result: CatchUp = { queued: [], stillHeld: [] };
  // Oldest first, so that each finds those ahead of it already followed.
  for (const one of held) {
    const { runId } = one.record;
    const watch = watchOf(one);
    const news = watch && (await newsOf(watch));
    const why = whyLeftOut(one, news) ?? (dryRun ? undefined : await approve(one, news!));
    if (why) result.stillHeld.push({ runId, why });
    else result.queued.push({ runId, changes: news!.code });
  }
  return result;

  async function approve({ entry, record }: HeldRun, { key: fix }: News): Promise<string | undefined> {
    const { outcome, lease } = record;
    const { failure, reasons } = outcome;
    const earlier =
      record.approval?.failure === failure && now < record.approval.expiresAt ? record.approval : undefined;
    const approval: Approval = {
      rollbacks: [],
      choices: {},
      ...earlier,
      failure,
      by,
      note,
      at: now,
      expiresAt: now + policyOf(services.policy, record).waitHours * HOUR,
      covers: [...new Set([...(earlier?.covers ?? []), ...waivedByCatchUp(outcome)])],
      fix,
      overNewerRuns,
    };
    const changes = { ...(await enqueue(services, ref, entry, { failure, at: now })), approval, named: true };
    if (!(await triggerReconcile(services, record, changes, lease))) return 'Someone else has just acted on it.';
    const over = overNewerRuns ? ', over newer runs' : '';
    const message = `${by} approved a repair with the job's new code${over}${note ? `: ${note}` : '.'}`;
    await ledger.addEvent(record, { type: 'approved', by, message, reasons });
    return undefined;
  }
}
