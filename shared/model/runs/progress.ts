import { innerSettings } from './parameters.ts';
import { endingOf, mayHaveRunCode, type Ending } from './results.ts';
import type { Attempt, Run, TaskDefinition } from './run.ts';

/** `round` is 0 in the original run and n in its nth repair. */
export type PlacedAttempt = Attempt & { round: number };

/** One task of a run, through all its retries and repairs. */
export interface TaskProgress {
  key: string;
  /** As its latest attempt ran it. */
  definition: TaskDefinition;
  /** Oldest first. */
  attempts: PlacedAttempt[];
  latest: PlacedAttempt;
  /** How its latest attempt ended, if it has. */
  ending?: Exclude<Ending, 'not-run'>;
}

/** Names the run's current state of repair. A claim, an approval and an outcome are each about one of these. */
export const roundIdOf = (run: Pick<Run, 'rounds'>): string => run.rounds.at(-1)?.repairId ?? 'original';

export const repairsOf = (run: Run): number => Math.max(0, run.rounds.length - 1);

/** A repair may move the run's own start time, but not that of its first round. */
export const firstStartOf = (run: Run): number => run.rounds[0]?.startedAt || run.startedAt;

/** The earliest that an attempt can have begun. One that shows no start time is no older than the round that lists it. */
export const earliestStartOf = ({ id, startedAt }: Attempt, run: Run): number =>
  startedAt || run.rounds.find(({ attemptIds }) => attemptIds.includes(id))?.startedAt || firstStartOf(run);

/** When the run, or its latest repair, began. */
export const latestStartOf = (run: Pick<Run, 'rounds' | 'startedAt'>): number =>
  run.rounds.at(-1)?.startedAt || run.startedAt;
export const latestEndOf = (run: Run): number => run.rounds.at(-1)?.endedAt || run.endedAt;

/** Each once. */
export const keysOf = (tasks: readonly TaskProgress[]): string[] => [...new Set(tasks.map(({ key }) => key))];

export const attemptsThatRan = (task: TaskProgress): PlacedAttempt[] => task.attempts.filter(mayHaveRunCode);

/** The tasks of a run as a graph. Nothing in it depends on the order in which Databricks listed them. */
export class Progress {
  /** In order of key. */
  readonly tasks: readonly TaskProgress[];
  readonly #byKey = new Map<string, TaskProgress>();
  readonly #byAttempt = new Map<string, TaskProgress>();
  readonly #dependents = new Map<string, string[]>();
  readonly #loops: Map<unknown, TaskProgress[]>;

  constructor(run: Run) {
    const byKey = Map.groupBy(placeAttempts(run), ({ task }) => task.key);
    for (const [key, attempts] of [...byKey].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const latest = attempts.at(-1)!;
      const ending = endingOf(latest.status);
      const task = {
        key,
        definition: latest.task,
        attempts,
        latest,
        ending: ending === 'not-run' ? 'skipped' : ending,
      } as const;
      this.#byKey.set(key, task);
      for (const { id } of attempts) this.#byAttempt.set(id, task);
      for (const upstream of latest.task.dependsOn) {
        const dependents = this.#dependents.get(upstream.key) ?? [];
        this.#dependents.set(upstream.key, dependents);
        dependents.push(key);
      }
    }
    this.tasks = [...this.#byKey.values()];
    const loops = this.tasks.filter(({ definition }) => definition.kind === 'for_each');
    this.#loops = Map.groupBy(loops, ({ definition }) => innerSettings(definition).task_key);
    for (const task of this.downstreamOf(this.failed)) {
      if (endingOf(task.latest.status) === 'not-run') task.ending = 'blocked';
    }
  }

  /** The root failures: tasks that failed themselves, rather than through another. */
  get failed(): TaskProgress[] {
    return this.tasks.filter(({ ending }) => ending === 'failed');
  }

  get unsuccessful(): TaskProgress[] {
    return this.tasks.filter(({ ending }) => ending === 'failed' || ending === 'blocked');
  }

  task(key: string): TaskProgress | undefined {
    return this.#byKey.get(key);
  }

  taskOfAttempt(attemptId: string): TaskProgress | undefined {
    return this.#byAttempt.get(attemptId);
  }

  /** The for-each tasks whose iterations have this key. */
  loopsOver(innerKey: string): readonly TaskProgress[] {
    return this.#loops.get(innerKey) ?? [];
  }

  /** Every task that depends on one of these, at any distance. */
  downstreamOf(tasks: readonly TaskProgress[]): TaskProgress[] {
    const reached = new Set(tasks.flatMap(({ key }) => this.#dependents.get(key) ?? []));
    for (const key of reached) for (const dependent of this.#dependents.get(key) ?? []) reached.add(dependent);
    return this.tasks.filter(({ key }) => reached.has(key));
  }

  /** These tasks, and then all that they depend on, the nearest first. */
  withUpstream(tasks: readonly TaskProgress[]): TaskProgress[] {
    const all = new Set(tasks);
    for (const { definition } of all)
      for (const upstream of definition.dependsOn.flatMap(({ key }) => this.task(key) ?? [])) all.add(upstream);
    return [...all];
  }
}

/**
 * Oldest first. Ids are random, an attempt that never started has no start time, and `attempt_number` may restart with
 * each repair, so the order is by place in the repair history and only then by number.
 */
function placeAttempts({ attempts, rounds }: Run): PlacedAttempt[] {
  const roundOf = new Map<string, number>();
  for (const [round, { attemptIds }] of rounds.entries()) {
    for (const id of attemptIds) if (!roundOf.has(id)) roundOf.set(id, round);
  }
  const roundByTime = ({ startedAt }: Attempt) =>
    Math.max(
      0,
      rounds.findLastIndex((round) => startedAt === 0 || round.startedAt <= startedAt),
    );
  return attempts
    .map((attempt) => ({ ...attempt, round: roundOf.get(attempt.id) ?? roundByTime(attempt) }))
    .sort((a, b) => a.round - b.round || a.number - b.number || a.startedAt - b.startedAt);
}
