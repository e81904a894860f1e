import { isDeepStrictEqual } from 'node:util';
import type { Effect, TaskReading } from '../../effects/effect.ts';
import { afterEarlier } from '../../effects/tasks/parts.ts';
import { together } from '../../effects/tasks/readings.ts';
import { attemptsThatRan, type TaskProgress } from '../../model/runs/progress.ts';
import type { TableDeclaration } from '../../policy/schema.ts';
import { ReadFailed, Unavailable } from '../../util/errors.ts';
import type { Facts } from '../facts.ts';
import { codeMatters, groundsFor, safetyOf, readingOf, withdrawnOf, type CodeFacts } from './task.ts';

export type ChildFacts = CodeFacts & Pick<Facts, 'run' | 'progress'>;

/** A loop or a Run Job task that failed may still have iterations or tasks inside it that succeeded. */
export function mayHaveFinishedWork(task: TaskProgress): boolean {
  const { kind } = task.definition;
  if (kind === 'condition' || attemptsThatRan(task).length === 0) return false;
  return task.ending === 'succeeded' || kind === 'for_each' || kind === 'run_job';
}

/**
 * The tasks of some child runs as the code of the one task that started them. Each is judged under its own job's policy,
 * and whatever that does not clear becomes the parent task's. It throws if code that matters is only slow to come.
 */
export function readingOfChild(children: readonly ChildFacts[]): TaskReading {
  const parts = children.flatMap((child) => child.progress.tasks.map((task) => partOf(task, child)));
  const readings = parts.flatMap(({ reading }) => reading ?? []);
  // A comment in the child's code speaks only for its own task.
  const { idempotent: _idempotent, ...whole } = together(readings.map(({ rerun }) => rerun));
  const tables = Map.groupBy(
    parts.flatMap((part) => part.tables),
    ({ declaration }) => declaration.table,
  );
  return {
    reached: parts.flatMap(({ reached }) => reached),
    rerun: { ...whole, effects: parts.flatMap(({ rerun }) => rerun) },
    changed: [...new Set(readings.flatMap(({ changed }) => changed))],
    sameBuilds: [...new Set(readings.flatMap(({ sameBuilds = [] }) => sameBuilds))],
    refused: [...new Set(readings.flatMap(({ refused = [] }) => refused))],
    finished: parts.flatMap(({ finished }) => finished ?? []),
    declared: [...tables.values()]
      .filter((some) => some.some(({ declared }) => declared))
      .map((some) => agreed(some.map(({ declaration }) => declaration))),
  };
}

/**
 * History does not tell the child's tasks apart, so a table is declared only as all its writers declare it. A window is
 * written in the child's parameters, and a key is unique only within it, so neither carries over.
 */
function agreed(declarations: readonly TableDeclaration[]): TableDeclaration {
  const [first, ...others] = declarations.map(({ window: _window, unique: _unique, ...rest }) => rest);
  return others.every((other) => isDeepStrictEqual(other, first)) ? first! : { table: first!.table };
}

function partOf(task: TaskProgress, child: ChildFacts) {
  const { key } = task;
  const read = child.code.get(key);
  if (read instanceof Unavailable && codeMatters(key, child.policy)) throw read;
  const reading = readingOf(task, child);
  const isWithdrawn = withdrawnOf(task, child).length > 0;
  const ofChild = ({ vouched: _vouched, reachedFrom: _cell, ...effect }: Effect): Effect => ({
    ...effect,
    does: `runs ${key} of job ${child.run.jobId}, which ${effect.does}`,
  });
  const unknown = ofChild({
    kind: 'unknown',
    does: `is not shown to be safe to run again${read instanceof ReadFailed ? ` (${read.message})` : ''}`,
    at: { file: `run ${child.run.id}`, line: 1, text: '' },
  });
  // The parent's declaration may speak for what is unknown, but not against the child's owner or the audit.
  const isDenied = child.policy.declarationOf(key).idempotent === false || isWithdrawn;
  const unshown: Effect = isDenied ? { ...unknown, kind: 'outside' } : unknown;
  const unread = task.definition.kind === 'condition' ? [] : [...new Set([unshown, unknown])];
  const rerun = reading?.rerun.effects.map(ofChild) ?? unread;
  const grounds = groundsFor(task, child);
  if (grounds === 'never-ran' || grounds === 'no-effects') return { reading, rerun, reached: [], tables: [] };

  const { obstacles, tables } = safetyOf(task, child);
  const ownOpen = [...obstacles, ...tables.flatMap(({ writes }) => writes)].map(({ effect }) => effect);
  const rest = (reading?.reached ?? []).filter((effect) => !ownOpen.includes(effect));
  // The child's policy speaks for this task alone, and not for a run of the earlier ones after it.
  const upstream = child.progress.withUpstream([task]).slice(1);
  const earlier = upstream.flatMap((one) => readingOf(one, child)?.rerun ?? []);
  const judged = rest.map((effect) => afterEarlier(effect, reading!.rerun, earlier, 'task'));
  const cleared = rest.filter((effect, index) => effect === judged[index]);
  const inSequence = judged.filter((effect, index) => effect !== rest[index]);
  const open = [...ownOpen, ...inSequence];
  const shown = open.map(ofChild);
  const doubts = grounds || (obstacles.length > 0 && !isWithdrawn) ? [] : [unshown];
  const reached = [
    ...shown,
    ...cleared.map((effect) =>
      ofChild({
        ...effect,
        kind: 'repeatable',
        does: effect.kind === 'repeatable' ? effect.does : 'does what its owner calls safe',
      }),
    ),
    ...doubts,
  ];
  const hasFinished = mayHaveFinishedWork(task) && (task.ending === 'succeeded' || reading?.finished?.length !== 0);
  const names = [
    ...tables.map(({ declaration }) => declaration.table),
    ...inSequence.flatMap((one) => one.table ?? []),
  ];
  const finished = hasFinished
    ? { runId: child.run.id, key, effects: [...shown, ...doubts], tables: names }
    : undefined;
  return { reading, rerun, reached, tables, finished };
}
