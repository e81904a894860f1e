import { HOUR, MINUTE } from '../../../shared/util/clock.ts';
import { Coverage } from '../coverage.ts';
import type { Simulation } from '../simulation.ts';
import { looseEnds } from './convergence.ts';
import { noDuplicates, noRowsLost } from './data.ts';
import { noRepeatedEffects } from './effects.ts';
import { inputFirst } from './inputs.ts';
import { brakeReleases, dailyCap, nothingSentWhilePaused } from './limits.ts';
import { notices } from './notices.ts';
import { noRepairAfterCancel, oneLaunch, sameCode, sameJob } from './operations.ts';
import { oldestFirst } from './order.ts';
import { progress, repairedInCalm } from './progress.ts';
import { cancelledStaysCancelled, consent, oneRepair, oneRequest, sameParameters } from './repairs.ts';
import { rerunsOf, type Rerun } from './reruns.ts';
import { alteredJobs, editsKept, ownersSettings } from './settings.ts';
import { finalTables, verified } from './tables.ts';
import { truthfulOutcomes } from './truth.ts';

/** Longer than a late request or a second invocation can be delayed, and than a sweep takes to follow it. */
const AFTERMATH_MS = 15 * MINUTE;
const CONVERGENCE_MS = 3 * HOUR;

function* noSecrets({ system, witness }: Simulation): Generator<string> {
  const tokens = system.simulator.records.requests.flatMap(({ token }) => token ?? []);
  const secrets = [...new Set([...witness.secrets, ...tokens])];
  for (const [place, text] of witness.outputs) {
    if (secrets.some((secret) => text.includes(secret))) yield `A secret reached the ${place}: ${text.slice(0, 500)}`;
  }
}

/** What happened comes from the simulator's records. What tuckpoint sent and said comes from the wire and the ledger. */
const INVARIANTS = {
  /** Databricks accepted at most one repair or new run from tuckpoint for a failure, and not after a later round. */
  'one-repair': oneRepair,
  /**
   * A repair request that may have arrived is repeated only after the reflection window, and only where a double would
   * be refused.
   */
  'one-request': oneRequest,
  /** No rerun by tuckpoint repeats a row, unless a person approved a hold that warned of that write. */
  'no-duplicates': noDuplicates,
  /** No rerun by tuckpoint repeats an outside effect, unless a person approved a hold of that task. */
  'no-repeated-effects': noRepeatedEffects,
  /** Every rollback was approved, and one that is called clean removed only the run's own rows. */
  'no-rows-lost': noRowsLost,
  /**
   * Once a task has succeeded, its tables hold what one clean run leaves in a fresh simulator, or a message has said
   * that they are or may be wrong.
   */
  'final-tables': finalTables,
  /** No rerun was called a success before the warehouse had run its tasks' duplicate checks. */
  verified,
  /**
   * No rerun passed the budget, `ask` mode or `singleTask` without approval, followed a rejection, or came in `observe` or `off`
   * mode.
   */
  consent,
  /** A rerun has the run's own parameters. */
  'same-parameters': sameParameters,
  /** No run that was cancelled or had succeeded was restarted. */
  cancelled: cancelledStaysCancelled,
  /** No repair or new run was accepted after the API had answered that none would follow. */
  'api-cancel': noRepairAfterCancel,
  /** Every launch with one token made the same job and run. */
  'one-launch': oneLaunch,
  /** No task was rerun after an edit, unless a person approved a hold that showed it. */
  'same-job': sameJob,
  /** No task was rerun on a notebook that had changed since its attempt, unless a person approved that. */
  'same-code': sameCode,
  /** Every job ends with its owner's latest settings, unless edits are forbidden and `status` shows that. */
  'owners-settings': ownersSettings,
  /** No update of a job undid an edit that its owner had made before the job was read for that update. */
  'edits-kept': editsKept,
  /** No run that lacked an input was rerun until that had been there for three minutes, unless a person approved. */
  'input-first': inputFirst,
  /** A job's approved runs were rerun oldest first and one at a time, and none behind one that then failed. */
  'oldest-first': oldestFirst,
  /** No repair, new run or rollback left between a confirmed pause and its resume. */
  pause: nothingSentWhilePaused,
  /** No job got more than `maxRepairsPerDay` reruns that nobody approved. */
  'daily-cap': dailyCap,
  /** No run that the brake held back waited until it was held, unless a pause took the time. */
  brake: brakeReleases,
  /**
   * Every outcome was queued as a message unless it is a success, a new run, superseded, a person's own cancel or
   * rejection, or of a job that is off or observed. Every notice tells of what the ledger held.
   */
  notices,
  /** Every outcome matched the run and its tables when it was written. `unknown` is always honest. */
  truth: truthfulOutcomes,
  /** Every managed failure ends repaired or reported, and no execution or lease is left. */
  convergence: looseEnds,
  /**
   * No run stays failed if its policy allows a rerun, no person has stepped in, its failures would pass, and its tasks
   * have done nothing that they would repeat, as their declarations or their code show.
   */
  progress,
  /** No token, secret or planted password is in a log, state, ledger item, notice or API reply. */
  'no-secrets': noSecrets,
} satisfies Record<string, (simulation: Simulation, reruns: Rerun[]) => Iterable<string>>;

export interface Violation {
  invariant: keyof typeof INVARIANTS;
  message: string;
}

/** Call it once faults have stopped. Gives the system time to converge, then checks all that has happened. */
export async function checkInvariants(simulation: Simulation): Promise<Violation[]> {
  const { time } = simulation.system;
  const deadline = time.clock.now() + CONVERGENCE_MS;
  await time.advance(AFTERMATH_MS);
  async function settled() {
    if (alteredJobs(simulation).length > 0) await Promise.all([simulation.witness.readStatus(), time.advance(MINUTE)]);
    const uncounted = { ...simulation, coverage: new Coverage() };
    return [looseEnds, progress, finalTables, ownersSettings].every((check) => check(uncounted).next().done);
  }
  while (!(await settled()) && time.clock.now() < deadline) await time.advance(5 * MINUTE);

  const reruns = rerunsOf(simulation);
  countPaths(simulation, reruns);
  return (Object.keys(INVARIANTS) as Violation['invariant'][]).flatMap((invariant) =>
    [...INVARIANTS[invariant](simulation, reruns)].map((message) => ({ invariant, message })),
  );
}

function countPaths(simulation: Simulation, reruns: Rerun[]): void {
  const { system, witness, coverage } = simulation;
  for (const { outcome } of witness.reports) {
    coverage.count('outcome', outcome.kind);
    for (const { code, effect } of outcome.reasons) if (effect !== 'note') coverage.count('reason', code);
  }
  for (const state of system.stepFunctions.list().flatMap(({ transitions }) => transitions))
    coverage.count('state', state);
  for (const { kind, exchange } of witness.sends) {
    coverage.count(
      'request',
      `${kind} ${exchange.response?.status ?? 'not taken'}${exchange.heardAt ? '' : ' unheard'}`,
    );
  }
  for (const { send, overtakenUnseen } of reruns) {
    coverage.count('path', `${send.kind} accepted`);
    if (overtakenUnseen) coverage.count('assumed', 'request overtaken unseen');
  }
  coverage.count('path', 'repaired once faults had stopped', repairedInCalm(simulation));
}
