import { LRUCache } from 'lru-cache';
import type { Databricks } from '../databricks/api.ts';
import { currentClaim } from '../decide/claims.ts';
import { readJobRun } from '../evidence/load.ts';
import type { Run } from '../model/runs/run.ts';
import { SECOND } from '../util/clock.ts';
import { memoize } from '../util/memoize.ts';
import type { ReconcileContext } from './context.ts';

const JUST_SENT_MS = 10 * SECOND;
const MAX_KEPT_ATTEMPTS = 1000;

/** The ended run that each execution last read, by its lease. */
const lastReadsOf = memoize(
  (_client: Databricks) =>
    new LRUCache<string, Run>({ maxSize: MAX_KEPT_ATTEMPTS, sizeCalculation: ({ attempts }) => attempts.length + 1 }),
  new WeakMap(),
);

/**
 * Reads the run for a pass. The pass after an accepted request for a new run only closes this one, which the sender
 * has just read again and found unchanged. So a warm function does not ask a third time.
 */
export async function readRun({ workspace, record, runItems, now }: ReconcileContext): Promise<Run> {
  const lastReads = lastReadsOf(workspace.databricks);
  const last = lastReads.get(record.lease);
  lastReads.delete(record.lease);
  const claim = last && currentClaim({ run: last, recorded: runItems });
  const isJustReplaced =
    claim?.kind === 'run-now' && claim.reply?.kind === 'accepted' && now() - claim.sentAt < JUST_SENT_MS;
  if (last && isJustReplaced) return last;

  const run = await readJobRun(workspace, record.runId);
  if (run.status.phase === 'ended') lastReads.set(record.lease, run);
  return run;
}
