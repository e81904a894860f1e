import { policyToKeep } from '../../decide/writes/watched.ts';
import { hasWebhook } from '../../model/run-record.ts';
import type { Reply, RunNowRequest } from '../../model/runs/requests.ts';
import type { DecidedContext, ReconcileContext } from '../context.ts';
import { passOn } from '../lease.ts';
import type { Action } from './action.ts';
import { claimAndSend, rerunDetailsSchema, rerunIntent, type RerunDetails } from './rerun.ts';

/** Starts a run in place of one that Databricks cannot repair. The new run's id in the reply confirms it. */
export const newRun: Action<RerunDetails> = {
  step: 'repair',
  schema: rerunDetailsSchema,
  intent: (context) => rerunIntent(context, 'run-now'),
  perform: (context, intent) =>
    claimAndSend(context, intent, {
      kind: 'run-now',
      what: 'a new run',
      send: (request: RunNowRequest) => runNow(context, intent, request),
      secondsToShow: 0,
    }),
};

/** The new run may fail before its id reaches us. The link is there first, so it never passes for a fresh run. */
async function runNow(context: ReconcileContext, { ancestry }: RerunDetails, request: RunNowRequest): Promise<Reply> {
  const { workspace, runId } = context.record;
  const { ledger } = context.services;
  const jobId = request.job_id;
  const earlier = (await ledger.restarts(workspace, jobId)).find((link) => link.fromRunId === runId && link.unanswered);
  const now = context.now();
  const link = { fromRunId: runId, ancestry, firstSentAt: earlier?.firstSentAt ?? now, lastSentAt: now };
  await ledger.putRestart(workspace, jobId, { ...link, unanswered: true });
  const reply = await context.workspace.databricks.jobs.runNow(request);
  if (reply.kind === 'accepted')
    await ledger.putRestart(workspace, jobId, { ...link, unanswered: false, toRunId: reply.id });
  else if (reply.kind !== 'unclear' && !earlier)
    await ledger.putRestart(workspace, jobId, { ...link, unanswered: false });
  return reply;
}

/**
 * Has the new run followed in this one's place, as the brake's probe if this one was. Returns its id. That is so even
 * if someone has repaired this run as well, since the two may have written the same rows.
 */
export async function followNewRun({ services, record, facts }: DecidedContext): Promise<string | undefined> {
  const { claims } = facts.recorded;
  const reply = claims.find((claim) => claim.kind === 'run-now' && claim.reply?.kind === 'accepted')?.reply;
  if (reply?.kind !== 'accepted') return undefined;
  const probe = record.probe && { probe: { ...record.probe, failure: '' } };
  const queued = record.queuedAt !== undefined && { queuedAt: record.queuedAt, watch: record.watch };
  // It is a run of the same job.
  const { job } = record;
  const ofJob = { ...(job && { job }), ...(hasWebhook(record) && { hasWebhook: true }) };
  await passOn(
    services,
    record,
    reply.id,
    { ...ofJob, ...probe, ...queued, summary: { team: record.summary?.team } },
    policyToKeep(facts),
  );
  return reply.id;
}
