import { clusterOf } from './compute/compute.ts';
import { type Commit, countDuplicates, type Row } from './delta/tables.ts';
import type { StatementRecord } from './delta/warehouse.ts';
import type { RequestRecord } from './http/faults.ts';
import type { Gateway } from './http/gateway.ts';
import type { Parts } from './parts.ts';
import type { OutsideEffect } from './runs/executor.ts';
import { type Attempt, executionMs, lastRound, type Run } from './runs/model.ts';
import { namedParameters } from './runs/parameters.ts';
import type { RepairRecord } from './runs/repairs.ts';
import { runPageUrl } from './runs/views.ts';
import type { WebhookRecord } from './webhooks.ts';

function attemptRecord(attempt: Attempt, now: number) {
  const { id, task, round, iteration, startedAt, endedAt, ending, outcome, child } = attempt;
  const ownCode = !(task.for_each_task ?? task.run_job_task ?? task.condition_task);
  return {
    id,
    taskKey: task.task_key,
    /** 0 in the original run, 1 in the first repair, and so on. */
    repair: round.index,
    iteration: iteration?.index,
    startedAt,
    endedAt,
    result: ending?.result,
    code: ending?.code,
    error: outcome?.error,
    ranCode: ownCode && attempt.executingAt !== undefined,
    /** Without compute start. Iterations and child runs count for themselves, and not for their task. */
    executionMs: ownCode ? executionMs(attempt, now) : 0,
    childRunId: child?.id,
    /** The settings of the job cluster that it had. */
    get cluster() {
      return clusterOf(attempt);
    },
    get parameters() {
      return namedParameters(attempt);
    },
  };
}

export function runRecord({ world }: Parts, run: Run) {
  const { ending, endedAt } = lastRound(run);
  const withIterations = (attempt: Attempt) => [
    attempt,
    ...(attempt.loop?.all.filter(({ round }) => round === attempt.round) ?? []),
  ];
  return {
    id: run.id,
    jobId: run.job.id,
    url: runPageUrl(world, run),
    trigger: run.trigger,
    /** True from the moment that a repair is accepted, whatever the API shows. */
    active: ending === undefined,
    result: ending?.result,
    startedAt: run.original.acceptedAt,
    endedAt,
    /** The original execution, then each repair. */
    rounds: run.rounds.map((round) => ({
      repairId: round.repairId,
      by: round.by,
      acceptedAt: round.acceptedAt,
      endedAt: round.endedAt,
      result: round.ending?.result,
      overrides: round.overrides,
    })),
    attempts: run.attempts.flatMap(withIterations).map((attempt) => attemptRecord(attempt, world.now)),
  };
}

export type RunRecord = ReturnType<typeof runRecord>;
export type AttemptRecord = ReturnType<typeof attemptRecord>;

/** What really happened, for tests and scores. Every read first catches up with the clock. */
export class Records {
  readonly #parts: Parts;
  readonly #gateway: Gateway;

  constructor(parts: Parts, gateway: Gateway) {
    this.#parts = parts;
    this.#gateway = gateway;
  }

  get requests(): readonly RequestRecord[] {
    return this.#gateway.requests;
  }

  /** Requests counted by endpoint. */
  get calls(): Readonly<Record<string, number>> {
    return this.#gateway.calls;
  }

  /** Every repair request from anyone, accepted or not. */
  get repairs(): readonly RepairRecord[] {
    return this.#read(({ repairs }) => repairs.records);
  }

  get webhooks(): readonly WebhookRecord[] {
    return this.#read(({ webhooks }) => webhooks.records);
  }

  get statements(): readonly StatementRecord[] {
    return this.#read(({ warehouse }) => warehouse.records);
  }

  /** How long statements have kept the warehouse starting or running, or will before it stops. */
  get warehouseAwakeMs(): number {
    return this.#read(({ warehouse }) => warehouse.awakeMs);
  }

  /** Oldest first. */
  get outsideEffects(): readonly OutsideEffect[] {
    return this.#read(({ scheduler }) => scheduler.executor.outsideEffects);
  }

  /** The source of each imported notebook that has not been deleted, by path. */
  get notebooks(): ReadonlyMap<string, string> {
    return this.#parts.files.imported;
  }

  run(id: string): RunRecord {
    return this.#read((parts) => runRecord(parts, parts.store.get(id)));
  }

  /** Oldest first. */
  runs(jobId?: string): RunRecord[] {
    return this.#read((parts) =>
      [...parts.store.runs.values()]
        .filter(({ job }) => (jobId ?? job.id) === job.id)
        .map((run) => runRecord(parts, run)),
    );
  }

  /** For each task, how many attempts started. Skipped ones do not count. */
  attemptCounts(runId: string): Record<string, number> {
    const counts = new Map<string, number>();
    for (const { taskKey, startedAt } of this.run(runId).attempts) {
      counts.set(taskKey, (counts.get(taskKey) ?? 0) + Number(startedAt !== undefined));
    }
    return Object.fromEntries(counts);
  }

  /** Over the whole workspace, or the attempts that pass a test. */
  executionMinutes(counts: (attempt: AttemptRecord, runId: string) => boolean = () => true): number {
    return this.#read(({ store, world }) => {
      let totalMs = 0;
      for (const attempt of store.attempts.values()) {
        const record = attemptRecord(attempt, world.now);
        if (counts(record, attempt.run.id)) totalMs += record.executionMs;
      }
      return totalMs / 60_000;
    });
  }

  rows(table: string): Row[] {
    return this.#read(({ tables }) => [...tables.get(table).rows]);
  }

  /** How many rows are surplus, if these columns are the table's key. */
  duplicates(table: string, keys: string[]): number {
    return countDuplicates(this.rows(table), keys).rows;
  }

  /** Oldest first, expired ones included. */
  commits(table: string): readonly Commit[] {
    return this.#read(({ tables }) => tables.get(table).commits);
  }

  #read<T>(read: (parts: Parts) => T): T {
    return this.#parts.world.timeline.act(() => read(this.#parts));
  }
}
