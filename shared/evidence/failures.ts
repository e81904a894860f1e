import pMap from 'p-map';
import { restartChainOf } from '../decide/budget.ts';
import { classify } from '../decide/causes/classify.ts';
import { HISTORY_MS, withHistory } from '../decide/causes/history.ts';
import { OverLimit, type ChildRun, type Failure, type LoadedRun, type Read } from '../decide/facts.ts';
import { isShortOfMachines } from '../decide/remedies/capacity.ts';
import type { RerunResult } from '../model/rerun-result.ts';
import { innerSettings } from '../model/runs/parameters.ts';
import { attemptsThatRan, latestEndOf, Progress, type TaskProgress } from '../model/runs/progress.ts';
import { endingOf, mayHaveRunCode } from '../model/runs/results.ts';
import type { Attempt, Run, TaskOutput } from '../model/runs/run.ts';
import { maskFor, type Mask } from '../text/known-secrets.ts';
import { orFailure, ReadFailed, Unavailable } from '../util/errors.ts';
import { withDriverMemory } from './driver-memory.ts';
import type { EvidenceKind } from './kind.ts';
import type { JobReads } from './reader.ts';

/** Databricks allows 20 of these reads a second, and each can be 5 MB. */
const CONCURRENCY = 6;

/** Beyond this, an attempt is classed by its state alone, and its error counts as unread if that says nothing. */
const MAX_OUTPUTS = 100;
const MAX_NESTING = 3;

const overLimit = () => new OverLimit(`only ${MAX_OUTPUTS} outputs are read for one decision`);

type Located = Pick<Failure, 'where' | 'cause' | 'unread'>;

const isUnknown = ({ cause, unread }: Located): boolean => cause.kind === 'unrecognised' && !unread;

export const failuresEvidence: EvidenceKind<{
  /** By the key of the failed task. */
  failures: ReadonlyMap<string, readonly Failure[]>;
  /** The latest run that each Run Job task started, by task key. */
  children: ReadonlyMap<string, Read<ChildRun>>;
  /** The runs whose work a rerun of each Run Job or for-each task would do again, by task key. The latest is last. */
  childRuns: ReadonlyMap<string, readonly Read<ChildRun>[]>;
}> = {
  empty: { failures: new Map(), children: new Map(), childRuns: new Map() },
  async read({ reader, loaded, tasks }) {
    const read = await readFailures(reader.jobs, loaded, tasks);
    const explain = async ([key, found]: [string, Failure[]]) => {
      const task = loaded.progress.task(key)!;
      return [key, await Promise.all(found.map((one) => withDriverMemory(reader, loaded, task, one)))] as const;
    };
    return { ...read, failures: new Map(await pMap(read.failures, explain, { concurrency: CONCURRENCY })) };
  },
};

/** Reads the real error of each failed task from its own run, since the job run's message is usually generic. */
export async function readFailures(jobs: JobReads, loaded: LoadedRun, tasks: readonly TaskProgress[]) {
  const reader = new FailureReader(jobs, loaded);
  const failures = new Map<string, Failure[]>();
  const children = new Map<string, Read<ChildRun>>();
  const childRuns = new Map<string, Read<ChildRun>[]>();
  const read = async (task: TaskProgress) => {
    const started = task.definition.kind === 'run_job' ? attemptsThatRan(task).at(-1) : undefined;
    const child = started && (await reader.childOf(started));
    if (child) children.set(task.key, child);
    if (innerSettings(task.definition).run_job_task) childRuns.set(task.key, await reader.childRunsOf(task));
    if (task.ending === 'failed') failures.set(task.key, await reader.failuresOf(task));
  };
  await pMap(tasks, read, { concurrency: CONCURRENCY });
  return { failures, children, childRuns };
}

class FailureReader {
  readonly #jobs: JobReads;
  readonly #loaded: LoadedRun;
  readonly #children = new Map<string, Promise<Read<ChildRun> | undefined>>();
  /** The child runs, their jobs and the loops that an attempt is inside. Its error may repeat a secret of any of them. */
  readonly #within = new Map<string, { sources: unknown[]; mask: Mask }>();
  #outputsLeft = MAX_OUTPUTS;
  /** Once Databricks has stopped answering, no more outputs are asked for: each would spend its own retries. */
  #outage?: Unavailable;
  #rerunResults?: Promise<readonly RerunResult[]>;

  constructor(jobs: JobReads, loaded: LoadedRun) {
    this.#jobs = jobs;
    this.#loaded = loaded;
  }

  async failuresOf({ key, latest, attempts }: TaskProgress): Promise<Failure[]> {
    const found = await this.#withHistory(await this.#causesOf(latest, key, 0), latest);
    const earlierErrors = new Set(restartChainOf(this.#loaded).errors);
    let earlierUnread: ReadFailed | undefined;
    if (found.some(isUnknown)) {
      const lastOfRound = new Map(
        attempts.filter(({ round }) => round < latest.round).map((attempt) => [attempt.round, attempt]),
      );
      const earlier = [...lastOfRound.values()].filter(({ status }) => endingOf(status) === 'failed');
      const causes = await pMap(earlier, (attempt) => this.#causesOf(attempt, key, 0), { concurrency: CONCURRENCY });
      for (const { cause } of causes.flat()) earlierErrors.add(cause.fingerprint);
      earlierUnread = causes.flat().find(({ cause, unread }) => unread && cause.kind === 'unrecognised')?.unread;
    }
    const distinct = Map.groupBy(
      found,
      ({ cause, unread }) => `${cause.fingerprint} ${cause.missing?.name} ${unread?.name}`,
    );
    return [...distinct.values()].map(([first]) => ({
      ...first!,
      repeated: earlierErrors.has(first!.cause.fingerprint) || (earlierUnread ?? false),
    }));
  }

  childOf({ id }: Attempt): Promise<Read<ChildRun> | undefined> {
    const read = async () => {
      const { childRunId } = await this.#jobs.getOutput(id, this.#loaded.mask);
      if (childRunId === undefined) return undefined;
      const run = await this.#jobs.getRun(childRunId);
      return { run, job: await orFailure(this.#jobs.getJob(run.jobId ?? '0')) };
    };
    if (!this.#children.has(id)) this.#children.set(id, orFailure(read()));
    return this.#children.get(id)!;
  }

  async #withHistory(found: Located[], attempt: Attempt): Promise<Located[]> {
    const { run, readRerunResults } = this.#loaded;
    if (!readRerunResults || !found.some(isUnknown)) return found;
    const results = await (this.#rerunResults ??= readRerunResults(latestEndOf(run) - HISTORY_MS));
    return found.map((one) =>
      isUnknown(one) ? { ...one, cause: withHistory(one.cause, attempt, latestEndOf(run), results) } : one,
    );
  }

  async childRunsOf(task: TaskProgress): Promise<Read<ChildRun>[]> {
    const startersIn = async (attempt: Attempt): Promise<Read<Attempt>[]> => {
      if (attempt.task.kind !== 'for_each') return [attempt];
      const loop = await orFailure(this.#jobs.getRun(attempt.id));
      if (loop instanceof ReadFailed) return [loop];
      // A repair of a failed loop keeps the iterations that succeeded.
      return loop.iterations.filter(
        (one) => mayHaveRunCode(one) && (task.ending !== 'failed' || endingOf(one.status) !== 'succeeded'),
      );
    };
    const starters = (await pMap(attemptsThatRan(task), startersIn, { concurrency: CONCURRENCY })).flat();
    const children = await pMap(
      starters.slice(0, MAX_OUTPUTS),
      (one) => (one instanceof ReadFailed ? one : this.childOf(one)),
      { concurrency: CONCURRENCY },
    );
    return [...children.flatMap((child) => child ?? []), ...(starters.length > MAX_OUTPUTS ? [overLimit()] : [])];
  }

  /** A for-each or Run Job task only passes on that something inside it failed. */
  async #causesOf(attempt: Attempt, where: string, depth: number): Promise<Located[]> {
    const inner = await this.#failedWithin(attempt, where, depth);
    if (inner instanceof ReadFailed) return [{ where, ...(await this.#classify(attempt)), unread: inner }];
    if (inner.length === 0) return [{ where, ...(await this.#classify(attempt)) }];
    const causes = await pMap(inner, ([one, place]) => this.#causesOf(one, place, depth + 1), {
      concurrency: CONCURRENCY,
    });
    return causes.flat();
  }

  async #failedWithin(attempt: Attempt, where: string, depth: number): Promise<Read<[Attempt, string][]>> {
    const { kind } = attempt.task;
    if (kind !== 'run_job' && kind !== 'for_each') return [];
    if (depth >= MAX_NESTING) return new ReadFailed(`it is more than ${MAX_NESTING} jobs or loops deep`);
    if (this.#outputsLeft <= 0) return overLimit();
    if (kind === 'run_job') {
      const child = await this.childOf(attempt);
      if (!child || child instanceof ReadFailed) return child ?? [];
      this.#enter(attempt, child.run.attempts, child);
      return new Progress(child.run).failed.map(({ key, latest }) => [
        latest,
        `${where} > ${key} (child run ${child.run.id})`,
      ]);
    }
    const loop = await orFailure(this.#jobs.getRun(attempt.id));
    if (loop instanceof ReadFailed) return loop;
    this.#enter(attempt, loop.iterations, loop);
    return loop.iterations
      .filter(({ status }) => endingOf(status) === 'failed')
      .sort((a, b) => (a.id < b.id ? -1 : 1))
      .map((iteration) => [iteration, `${where} (iteration run ${iteration.id})`]);
  }

  #enter(outer: Attempt, attempts: Attempt[], source: ChildRun | Run): void {
    const { run, job } = this.#loaded;
    const sources = [...(this.#within.get(outer.id)?.sources ?? [run, job]), source];
    const place = { sources, mask: maskFor(sources) };
    for (const { id } of attempts) this.#within.set(id, place);
  }

  async #classify(attempt: Attempt): Promise<Omit<Located, 'where'>> {
    const mask = this.#within.get(attempt.id)?.mask ?? this.#loaded.mask;
    const { rules } = this.#loaded.policy;
    const state = { ...attempt.status, message: mask(attempt.status.message), ranCode: mayHaveRunCode(attempt) };
    // The state of a cluster that the cloud had no machines for says all, unless a rule of the owner's looks for more.
    const byState = state.ranCode || rules.length > 0 ? undefined : classify(state);
    if (byState && isShortOfMachines(byState)) return { cause: byState };
    const read = await this.#outputOf(attempt, mask);
    const cause = classify({ ...state, ...(read instanceof ReadFailed ? {} : read) }, rules);
    if (!(read instanceof ReadFailed)) return { cause };
    const summary = `${cause.summary} (its output cannot be read: ${read.message})`;
    return { cause: { ...cause, summary }, unread: read };
  }

  async #outputOf({ id }: Attempt, mask: Mask): Promise<Read<TaskOutput>> {
    if (this.#outputsLeft-- <= 0) return overLimit();
    const read = this.#outage ?? (await orFailure(this.#jobs.getOutput(id, mask)));
    if (read instanceof Unavailable) this.#outage = read;
    return read;
  }
}
