import type { RerunErrors, RerunResult } from '../../model/rerun-result.ts';
import { commitOf } from '../../model/runs/git.ts';
import { innerSettings } from '../../model/runs/parameters.ts';
import { roundIdOf } from '../../model/runs/progress.ts';
import { mayHaveRunCode } from '../../model/runs/results.ts';
import type { Attempt, Run } from '../../model/runs/run.ts';
import { count, moment } from '../../text/phrases.ts';
import { DAY } from '../../util/clock.ts';
import { settingsDifferences, workOf } from '../changes/settings.ts';
import { jobClusterOf } from '../changes/tasks.ts';
import type { Decision } from '../decide.ts';
import type { Facts } from '../facts.ts';
import type { Cause } from './classify.ts';
import { NO_COMPUTE, PASSING_FAULT, PERMANENT } from './rules/rule.ts';

// What no rule knows, a job's own past may: the same error of the same task has healed on a rerun, or never does.

const HISTORY_DAYS = 30;
export const HISTORY_MS = HISTORY_DAYS * DAY;

/** Reruns in so many runs, with no healing since, show that an error does not heal. */
const RUNS_TO_GIVE_UP = 3;

/** A run in which more tasks than this fail in unknown ways has one trouble, and its record must stay small. */
const MAX_ERRORS = 20;

/**
 * An unrecognised cause, as the job's past has it. Only what was known when the run failed counts, so a hold's reasons
 * stay those that a person is asked to approve.
 */
export function withHistory(cause: Cause, failed: Attempt, failedAt: number, results: readonly RerunResult[]): Cause {
  const known = results
    .filter(({ task, fingerprint }) => task === failed.task.key && fingerprint === cause.fingerprint)
    .filter(({ at }) => at < failedAt && at >= failedAt - HISTORY_MS)
    .sort((a, b) => a.at - b.at);
  const healings = known.filter(({ healed }) => healed);
  const since = known.slice(known.findLastIndex(({ healed }) => healed) + 1);
  const runsOf = (some: RerunResult[]) => new Set(some.map(({ runId }) => runId)).size;
  const told = (what: string, some: RerunResult[], rest = '') => {
    const { runId, at } = some.at(-1)!;
    const when = `${count(runsOf(some), 'run')} of the last ${HISTORY_DAYS} days, most recently run ${runId} at ${moment(at)}`;
    return { ...cause, history: `${what} in ${when}${rest}.` };
  };

  if (runsOf(since) >= RUNS_TO_GIVE_UP) {
    const rest = healings.length > 0 ? ', and none has healed it since' : ', and none healed it';
    return { ...told('A rerun met this error again', since, rest), ...PERMANENT, rule: 'never-healed' };
  }
  if (healings.length === 0) return cause;
  const outcome = mayHaveRunCode(failed) ? PASSING_FAULT : NO_COMPUTE;
  return { ...told('A rerun with nothing changed healed this error', healings), ...outcome, rule: 'healed-before' };
}

/** The errors that were read and that no rule knows, whatever the job's past has made of them. */
export const unknownErrorsOf = ({ failures }: Pick<Facts, 'failures'>): RerunErrors['errors'] =>
  [...failures]
    .flatMap(([task, ofTask]) =>
      ofTask
        .filter(({ cause, unread }) => !unread && (cause.kind === 'unrecognised' || cause.history !== undefined))
        .map(({ cause: { fingerprint } }) => ({ task, fingerprint })),
    )
    .sort((a, b) => (a.task + a.fingerprint < b.task + b.fingerprint ? -1 : 1))
    .slice(0, MAX_ERRORS);

/** Reasons that show a rerun to differ from what failed, or that this cannot be told, even where they are only notes. */
const MAY_DIFFER = new Set<string>([
  'edits-unknown',
  'job-unknown',
  'job-borrowed',
  'input-arrived',
  'parameters-differ',
  'remedy',
]);

export function rerunErrorsOf(facts: Facts, { changes, reasons }: Decision): RerunErrors | undefined {
  const errors = unknownErrorsOf(facts);
  const { overrides, rollbacks } = facts.recorded;
  const unchanged =
    changes.length === 0 &&
    Object.keys(overrides?.given ?? {}).length === 0 &&
    rollbacks.length === 0 &&
    !reasons.some(({ code }) => MAY_DIFFER.has(code));
  return errors.length > 0 ? { failure: roundIdOf(facts.run), errors, unchanged } : undefined;
}

export interface Try {
  run: Run;
  attempt: Attempt;
}

function setupOf({ run, attempt: { task, git } }: Try) {
  const key = innerSettings(task).job_cluster_key;
  const cluster = typeof key === 'string' ? (run.clusters[key] ?? run.clusters[jobClusterOf(task, run)!]) : undefined;
  return { work: workOf(task.settings), cluster: cluster ?? {}, commit: commitOf(git) };
}

/** Whether two attempts show the same settings, cluster and commit. One that never checked out shows no commit. */
export function ranAlike(failed: Try, rerun: Try): boolean {
  const [was, is] = [setupOf(failed), setupOf(rerun)];
  return (
    (was.commit ?? is.commit) === is.commit &&
    settingsDifferences(was.work, is.work).length === 0 &&
    settingsDifferences(was.cluster, is.cluster).length === 0
  );
}
