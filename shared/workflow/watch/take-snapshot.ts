import { repairsSpent } from '../../decide/budget.ts';
import { mayHaveTables } from '../../decide/code/task.ts';
import { decideWithoutEvidence } from '../../decide/decide.ts';
import type { LoadedRun } from '../../decide/facts.ts';
import { stillGoing, succeeded } from '../../decide/prechecks.ts';
import { readFailures } from '../../evidence/failures.ts';
import { loadRun, readJobRun } from '../../evidence/load.ts';
import type { RunRef } from '../../model/runs/ids.ts';
import { roundIdOf, type Progress, type TaskProgress } from '../../model/runs/progress.ts';
import { hasJob } from '../../model/runs/results.ts';
import type { RawSettings } from '../../model/runs/run.ts';
import type { Snapshot, Subject } from '../../model/snapshot.ts';
import { outcomeKindOf } from '../../reconcile/outcomes.ts';
import type { Services, Workspace } from '../../services.ts';
import { oneLine } from '../../text/plain.ts';
import { SECOND } from '../../util/clock.ts';
import { orFailure, ReadFailed, Unavailable } from '../../util/errors.ts';
import { nativeRetriesOf } from '../native-retries.ts';

/** So many errors are kept in a snapshot. Other failed tasks are known by their state. */
const MAX_ERRORS = 50;

const hasRetries = (settings: RawSettings) => nativeRetriesOf(settings) > 0;

/** Reads the run. What cannot have changed since `previous`, such as an attempt's error, is not read again. */
export async function takeSnapshot(
  services: Services,
  workspace: Workspace,
  ref: RunRef,
  previous?: Snapshot,
): Promise<Snapshot> {
  const run = await readJobRun(workspace, ref.runId);
  const runItems = await services.ledger.runItems({ ...ref, runId: run.id });
  const { identity, ...loaded } = await loadRun(services, workspace, run, runItems, {
    knownJob: previous?.job,
  });
  const { progress, policy, now } = loaded;
  const [retriable, errorOf] = await Promise.all([
    readRetriable(workspace, loaded, previous),
    readErrors(workspace, loaded, previous),
  ]);

  const going = stillGoing(loaded);
  const { status } = loaded.run.rounds.at(-1) ?? loaded.run;
  const blockers = blockersOf(progress);
  const decision = decideWithoutEvidence(loaded);
  const kind = outcomeKindOf(decision, policy);
  return {
    at: now,
    runId: run.id,
    runUrl: run.url,
    job: identity,
    failure: roundIdOf(run),
    repairs: repairsSpent(loaded),
    ruledOut: kind && { kind, reasons: decision.reasons },
    endSeenAt: going ? undefined : endSeenAt(services, loaded, previous),
    writerRanTwice:
      progress.tasks.some(({ key, attempts }) => attempts.length > 1 && mayHaveTables(key, policy)) || undefined,
    standalone: !hasJob(run) && progress.tasks.length === 1,
    reflectionSeconds: policy.reflectionSeconds,
    pollSeconds: policy.pollSeconds,
    run: {
      id: run.id,
      state: going ? run.status.state : (status.result ?? status.state),
      ending: going ? undefined : succeeded(loaded) ? 'succeeded' : 'failed',
      attempts: run.rounds.length,
      retriable: false,
      error: going ? undefined : oneLine(status.message, 500),
    },
    tasks: progress.tasks.map((task) => ({
      key: task.key,
      id: task.latest.id,
      state: task.latest.status.result ?? task.latest.status.state,
      ending: task.ending,
      attempts: task.attempts.length,
      retriable: retriable(task.key),
      blockedBy: blockers.get(task.key),
      ...errorOf(task),
    })),
  };
}

/** A run need not repeat its tasks' retry settings, so the job is asked too, once. If it cannot be, a retry may come. */
async function readRetriable({ databricks }: Workspace, { run, progress, job: read }: LoadedRun, previous?: Snapshot) {
  const known = new Map(previous?.tasks.map(({ key, retriable }) => [key, retriable]));
  const isNew = progress.tasks.some(({ key }) => !known.has(key));
  const job = read ?? (isNew && hasJob(run) ? await orFailure(databricks.jobs.getJob(run.jobId!)) : undefined);
  const defined = new Map(
    job && !(job instanceof ReadFailed) ? job.tasks.map(({ key, settings }) => [key, settings]) : [],
  );
  return (key: string) => {
    const { settings } = progress.task(key)!.definition;
    if ('max_retries' in settings) return hasRetries(settings);
    return known.get(key) ?? (job instanceof ReadFailed || hasRetries({ ...defined.get(key), ...settings }));
  };
}

async function readErrors({ databricks }: Workspace, loaded: LoadedRun, previous?: Snapshot) {
  const complete = previous?.tasks.filter(({ error, errorIsPartial }) => error !== undefined && !errorIsPartial);
  const known = new Map(complete?.map(({ id, error }) => [id, error]));
  const unread = loaded.progress.failed.slice(0, MAX_ERRORS).filter(({ latest }) => !known.has(latest.id));
  const { failures } = await readFailures(databricks.jobs, loaded, unread);
  return ({ key, latest }: TaskProgress): Pick<Subject, 'error' | 'errorIsPartial'> => {
    const first = failures.get(key)?.[0];
    return {
      error: first?.cause.summary ?? known.get(latest.id),
      errorIsPartial: first?.unread instanceof Unavailable || undefined,
    };
  };
}

function endSeenAt({ maxPollSeconds }: Services, { run, now }: LoadedRun, previous?: Snapshot): number | undefined {
  if (previous?.run.ending && previous.failure === roundIdOf(run)) return previous.endSeenAt;
  return previous && now - previous.at < maxPollSeconds * SECOND ? now : undefined;
}

const blockersOf = (progress: Progress) =>
  new Map(
    progress.failed
      .slice(0, MAX_ERRORS)
      .flatMap((root) => progress.downstreamOf([root]).map(({ key }) => [key, root.key] as const)),
  );
