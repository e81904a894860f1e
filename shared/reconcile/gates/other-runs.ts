import { collectRuns } from '../../evidence/other-runs.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import type { DecidedContext } from '../context.ts';
import { whileWaiting } from '../polling.ts';
import type { Gate } from './gates.ts';

/** A run that waits for nothing but the job's other runs is not decided again until one of them has ended. */
export const blockIfOthersActive: Gate<DecidedContext> = ({ facts: { otherRuns }, decision, deadline }) => {
  const waitsForThemAlone =
    decision.verdict === 'wait' &&
    decision.reasons.every(({ effect, code }) => effect === 'note' || code === 'other-run-active');
  if (!waitsForThemAlone || !otherRuns || otherRuns instanceof ReadFailed) return {};
  const forRuns = otherRuns.filter(({ status }) => status.phase !== 'ended').map(({ id }) => id);
  return { patch: { parked: { until: deadline, forRuns } } };
};

/** Keeps it blocked while they are all active, unless someone is repairing the run itself. */
export const awaitOtherRuns: Gate = async (context) => {
  const { parked: blocked, job, waiting, runId } = context.record;
  if (!blocked?.forRuns || !job || !waiting) return {};
  const active = await orFailure(collectRuns(context.workspace.databricks.jobs, { jobId: job.id, only: 'active' }));
  if (active instanceof ReadFailed) return {};
  const ids = new Set(active.filter(({ status }) => status.phase !== 'ended').map(({ id }) => id));
  if (ids.has(runId) || !blocked.forRuns.every((id) => ids.has(id))) return {};
  return { wait: { seconds: whileWaiting(context, context.now() - waiting.since), reason: 'other-run-active' } };
};
