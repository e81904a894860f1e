import * as z from 'zod';
import { currentApproval, repairsSpent, restartChainOf } from '../../decide/budget.ts';
import { currentClaim, unclearSendsOf } from '../../decide/claims.ts';
import { arrivalsSoFar } from '../../decide/inputs/earlier-arrivals.ts';
import { countLaunchFailures } from '../../decide/launches.ts';
import { lackedCapacity } from '../../decide/remedies/capacity.ts';
import { editsUsed } from '../../decide/remedies/history.ts';
import { planRemedies } from '../../decide/remedies/plan.ts';
import { buildRerun, keyOfRerun } from '../../decide/selection.ts';
import { newToken } from '../../ledger/ledger.ts';
import { claimSchema, restartChainSchema, type Claim } from '../../model/claims.ts';
import { clusterChangeSchema } from '../../model/job-edit.ts';
import type { Intent } from '../../model/run-record.ts';
import { masked } from '../../model/runs/parameters.ts';
import { roundIdOf } from '../../model/runs/progress.ts';
import { unsent, type Reply, type Rerun } from '../../model/runs/requests.ts';
import { maskFor } from '../../text/known-secrets.ts';
import { handOver, requeue, type DecidedContext, type ReconcileContext, type Result } from '../context.ts';
import { firstFailureOf } from '../failure-summary.ts';
import { GATES, passGates } from '../gates/gates.ts';
import { renewLease } from '../step.ts';
import { recheck, type ActionContext } from './action.ts';
import { borrowJob } from './job-edit/borrow.ts';
import { MAX_UNCHECKED_SECONDS } from './job-edit/restore.ts';

// What a repair and a new run share: the intent, and the claim protocol.

export const rerunDetailsSchema = z.object({
  tasks: z.array(z.string()),
  requestKey: z.string(),
  /** The token of the claim that the decision saw and found free, if there was one. */
  replaces: z.string().optional(),
  changes: z.array(z.string()),
  ancestry: restartChainSchema,
  /** The job's other runs were read no earlier than this. Absent if they do not matter. */
  otherRunsReadAt: z.number().optional(),
  /** Fields to add to the request. None may be secret, and they replace nothing that was decided. */
  extra: claimSchema.shape.extra,
  /** How the job is to be edited first, and whether a person chose that. */
  remedy: z.object({ changes: z.array(clusterChangeSchema), chosen: z.boolean().optional() }).optional(),
});
export type RerunDetails = z.infer<typeof rerunDetailsSchema>;
export type RerunIntent = Intent & RerunDetails;

/** Past this many, an accepted change is simply asked about again at the next failure. */
const MAX_CHANGES_REMEMBERED = 2000;

export function rerunIntent({ facts, decision }: DecidedContext, kind: Rerun['kind']): RerunDetails | undefined {
  const { rerun, tasks, changes } = decision;
  if (rerun?.kind !== kind) return undefined;
  // A new run's history will not show these errors.
  const unshown = kind === 'run-now' ? [...facts.failures.values()].flat().map(({ cause }) => cause.fingerprint) : [];
  const { firstStartedAt, replaced, errors } = restartChainOf(facts);
  const inputs = [...new Set(arrivalsSoFar(facts))];
  const edit = planRemedies(
    facts,
    facts.progress.tasks.filter(({ key }) => tasks.includes(key)),
  ).changes;
  const chosen = facts.choices.remedy ?? editsUsed(facts).at(-1)?.chosen;
  return {
    remedy: edit.length > 0 ? { changes: edit, chosen } : undefined,
    tasks,
    requestKey: keyOfRerun(rerun),
    replaces: currentClaim(facts)?.token,
    changes: changes.slice(0, MAX_CHANGES_REMEMBERED),
    otherRunsReadAt: facts.policy.independentRuns ? undefined : facts.now,
    ancestry: {
      repairs: repairsSpent(facts) + 1,
      firstStartedAt,
      firstFailedAt: firstFailureOf(facts),
      approvedBy: currentApproval(facts)?.by ?? restartChainOf(facts).approvedBy,
      replaced: [...replaced, { runId: facts.run.id, failure: roundIdOf(facts.run) }],
      errors: [...new Set([...errors, ...unshown])],
      lackedCapacity: [...facts.failures.values()].flat().some(({ cause }) => lackedCapacity(cause)) || undefined,
      launchFailures: countLaunchFailures(facts) || undefined,
      inputs: inputs.length > 0 ? inputs : undefined,
    },
  };
}

interface RerunSender {
  /** The Jobs API call, by which decide/claims.ts knows how to guard the claim. */
  kind: Rerun['kind'];
  /** For the timeline. */
  what: string;
  /** It is given a request of that kind. */
  send(request: Rerun['request']): Promise<Reply>;
  /** How long Databricks may take to show a request that it may have accepted. */
  secondsToShow: number;
}

/**
 * The claim is written first and the reply afterwards, so a crash at any point leaves a claim that says "this may have
 * arrived". What follows from that is for the next reconcile to decide.
 */
export async function claimAndSend(start: ReconcileContext, intent: RerunIntent, sender: RerunSender): Promise<Result> {
  const { services, record } = start;
  const run = await recheck(start, intent);
  if (typeof run === 'string') return requeue(start, 1, run);
  // The request may hold secrets, so only its key was stored. That also tells whether it had the tasks' own times.
  const rerun = [true, false]
    .map((times) => buildRerun(run, sender.kind, intent.tasks, record.overrides, times))
    .find((built) => keyOfRerun(built) === intent.requestKey);
  if (!rerun) return requeue(start, 1, 'request-changed');

  const queued = await passGates(GATES.beforeRerun, { ...start, intent, run });
  if (queued.wait) return requeue(queued.context, queued.wait.seconds, queued.wait.reason);
  // Renewing uses the intent up, and shows that no approval or other trigger has come while the run was being read.
  const [stillOurs, { context, wait }] = await Promise.all([
    renewLease(queued.context),
    passGates(GATES.beforeClaim, queued.context),
  ]);
  if (!stillOurs) return handOver(context);
  if (wait) return requeue(context, wait.seconds, wait.reason);

  // Before the claim, so that a crash here leaves no doubt about whether the request was sent.
  const unedited = intent.remedy && (await borrowJob(context, intent.remedy));
  if (unedited) return requeue(context, unedited.seconds, unedited.reason);

  const claim = await takeClaim(context, rerun);
  if (!claim) return requeue(context, 1, 'claim-lost');
  const reply = await sender.send({ ...claim.extra, ...rerun.request });
  await services.ledger.putClaim(record, { ...claim, reply }, claim.token);
  services.log.info('Sent', { workspace: record.workspace, runId: record.runId, kind: rerun.kind, reply: reply.kind });
  await services.ledger.addEvent(record, { type: 'sent', message: describe(sender.what, reply), by: claim.approvedBy });
  const limit = intent.remedy && reply.kind === 'not-taken' ? MAX_UNCHECKED_SECONDS : Infinity;
  return requeue(context, Math.min(secondsAfter(reply, sender.secondsToShow), limit), `request-${reply.kind}`);
}

/** Returns the claim if this invocation, of all that may be trying, has the right to send. */
async function takeClaim(context: ActionContext<RerunIntent>, rerun: Rerun): Promise<Claim | undefined> {
  const { services, record, intent, run } = context;
  const now = context.now();
  const earlier = context.runItems.claims.find(({ failure }) => failure === intent.failure);
  if (earlier?.token !== intent.replaces) return undefined;
  const approval = currentApproval({ run, recorded: record, now });
  const unclearSends = earlier ? unclearSendsOf(earlier) : 0;
  // A request that may have arrived is only ever repeated as it was.
  const extra = unclearSends > 0 ? earlier?.extra : intent.extra;
  const claim: Claim = {
    failure: intent.failure,
    token: newToken(),
    kind: rerun.kind,
    request: masked({ ...extra, ...rerun.request }, maskFor(run)),
    requestKey: intent.requestKey,
    extra,
    sentAt: now,
    unclearSends,
    approvedBy: approval?.by,
    tasksChosen: Boolean(approval?.choices.tasks?.length),
    borrowed: intent.remedy && true,
    changes: intent.changes,
  };
  // Only this invocation knows that no request followed its claim.
  const giveUp = (message: string) =>
    services.ledger.putClaim(record, { ...claim, reply: unsent(message) }, claim.token);
  try {
    if (!(await services.ledger.putClaim(record, claim, intent.replaces))) return undefined;
    // We claim and then check the lease; a successor takes the lease and then reads the claims. One sees the other.
    if (await renewLease(context)) return claim;
    await giveUp('another execution took over just as it was to be sent');
    return undefined;
  } catch (error) {
    // The write may have landed all the same.
    await giveUp('the ledger did not confirm the claim').catch(() => false);
    throw error;
  }
}

function secondsAfter(reply: Reply, secondsToShow: number): number {
  // With jitter, so that runs which were throttled together do not all come back together.
  if (reply.kind === 'not-taken') return Math.ceil(Math.max(1, reply.retryAfterSeconds) * (1 + Math.random()));
  return reply.kind === 'refused' ? 0 : secondsToShow;
}

function describe(what: string, reply: Reply): string {
  switch (reply.kind) {
    case 'accepted':
      return `Databricks accepted ${what} (id ${reply.id}).`;
    case 'not-taken':
      return `Databricks did not take ${what}: ${reply.message}`;
    case 'refused':
      return `Databricks refused ${what}: ${reply.message}`;
    case 'unclear':
      return `Asked for ${what}, with no clear answer: ${reply.message}`;
  }
}
