import { checkSettled } from '../decide/checks/settled.ts';
import { groundsFor } from '../decide/code/task.ts';
import type { Facts, RunWithCode } from '../decide/facts.ts';
import {
  inFlightRiskOf,
  pipelineOf,
  wasCutOff,
  type InFlightWork,
  type UnsettledAttempt,
} from '../decide/writes/in-flight.ts';
import { CLOCK_SLACK_MS } from '../decide/writes/suspects.ts';
import type { Query } from '../model/runs/activity.ts';
import { attemptsThatRan, earliestStartOf, repairsOf, roundIdOf, type TaskProgress } from '../model/runs/progress.ts';
import { endingOf } from '../model/runs/results.ts';
import { SECOND } from '../util/clock.ts';
import { orFailure, ReadFailed } from '../util/errors.ts';
import { codeEvidence } from './code/evidence.ts';
import { failuresEvidence } from './failures.ts';
import type { EvidenceKind } from './kind.ts';
import { readEach, readQueries, readUnfinishedQueries, type RestReads } from './reader.ts';

/** An attempt whose error is not read, because it is beyond this many, is taken to have been cut off. */
const MAX_OUTPUTS = 50;
const CONCURRENCY = 8;

export const inFlightEvidence: EvidenceKind<{ inFlight: InFlightWork }> = {
  empty: { inFlight: { attempts: [], queries: [] } },
  async read({ reader, loaded, tasks, get }) {
    // The errors say whether work can have outlived its task.
    const [{ failures }, { code }] = await Promise.all([get(failuresEvidence), get(codeEvidence)]);
    return { inFlight: await readInFlightWork(reader, { ...loaded, code }, tasks, failures) };
  },
};

/** Reads what these tasks may have left running. It makes no call if their work cannot have outlived them. */
export async function readInFlightWork(
  reader: RestReads,
  loaded: RunWithCode,
  tasks: readonly TaskProgress[],
  failures: Facts['failures'] = new Map(),
  iterations: readonly UnsettledAttempt[] = [],
): Promise<InFlightWork> {
  const attempts = [...(await findUnsettled(reader, loaded, tasks, failures)), ...iterations];
  if (attempts.length === 0) return { attempts, queries: [] };
  const { run, now } = loaded;
  const range = {
    startedFrom: Math.min(...attempts.map(({ attempt }) => earliestStartOf(attempt, run))) - CLOCK_SLACK_MS,
    startedTo: Math.max(...attempts.map(({ attempt }) => attempt.endedAt || now)) + CLOCK_SLACK_MS,
  };

  async function read(): Promise<Query[]> {
    const queries = await readUnfinishedQueries(reader.listQueries, range);
    // The statements that have ended can show that the wait need not be long.
    const waits = checkSettled({ ...loaded, inFlight: { attempts, queries } }).length > 0;
    if (waits && attempts.some(({ risk }) => risk === 'warehouse'))
      queries.push(...(await readQueries(reader.listQueries, range)));
    return [...new Map(queries.map((query) => [query.id, query])).values()];
  }
  const pipelines = new Set(attempts.flatMap(({ attempt }) => pipelineOf(attempt) ?? []));
  const [queries, updates] = await Promise.all([
    orFailure(read()),
    readEach(pipelines, CONCURRENCY, reader.listUpdates),
  ]);
  return { attempts, queries, updates };
}

/** Which of the warehouse's answers may be reused: none that was asked for while other work was going on. */
export const statementScopeOf = (facts: RunWithCode & Pick<Facts, 'inFlight'>): string =>
  [roundIdOf(facts.run), ...checkSettled(facts).map(({ key }) => key)].join();

async function findUnsettled(
  { jobs }: RestReads,
  loaded: RunWithCode,
  tasks: readonly TaskProgress[],
  failures: Facts['failures'],
): Promise<UnsettledAttempt[]> {
  const { run, recorded, policy, now } = loaded;
  // A repair that tuckpoint sent with no approval came after this same wait.
  const settled = new Set(recorded.claims.flatMap(({ failure, approvedBy }) => (approvedBy ? [] : failure)));
  const isSettled = (round: number) => round < repairsOf(run) && settled.has(run.rounds[round]?.repairId ?? 'original');
  const failed = tasks.flatMap((task) => {
    const errors = failures.get(task.key)?.map(({ cause }) => cause.summary);
    return attemptsThatRan(task)
      .filter(({ round, status }) => !isSettled(round) && endingOf(status) !== 'succeeded')
      .map((attempt) => {
        const own = attempt === task.latest ? errors : [];
        return { task, attempt, risk: inFlightRiskOf(attempt, own), cutOff: wasCutOff(attempt, own) };
      });
  });

  // Only a task's last error has been read. An earlier one matters if it is recent, or a success came straight after.
  const unread = failed
    .filter(({ task, attempt, risk }) => !risk && attempt !== task.latest && groundsFor(task, loaded) === 'history')
    .filter(({ task, attempt }) => task.ending === 'succeeded' || now < attempt.endedAt + policy.settleSeconds * SECOND)
    .sort((a, b) => b.attempt.endedAt - a.attempt.endedAt);
  const ids = unread.slice(0, MAX_OUTPUTS).map(({ attempt }) => attempt.id);
  const outputs = await readEach(ids, CONCURRENCY, (id) => jobs.getOutput(id, loaded.mask));
  for (const one of unread) {
    const output = outputs.get(one.attempt.id);
    one.risk = !output || output instanceof ReadFailed ? 'cut-off' : inFlightRiskOf(one.attempt, [output.error ?? '']);
  }
  return failed.flatMap(({ risk, ...rest }) => (risk ? { ...rest, risk } : []));
}
