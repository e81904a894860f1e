import type { Effect } from '../../effects/effect.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { count, list } from '../../text/phrases.ts';
import { oneLine } from '../../text/plain.ts';
import { explainObstacle, placeOf, quoteEffect } from './describe.ts';
import type { Obstacle } from './rerun-safety.ts';
import { explainLapse } from './remembered.ts';
import { readingOf, rememberableOf, type CodeFacts } from './task.ts';

// What a hold says of one task's obstacles. `--remember` vouches for no more than this shows.

const MAX_QUOTED = 5;

/** The lines of a hold that show effects, each with the effects that it shows. A module's calls are quoted once. */
export function quotedObstacles(key: string, obstacles: readonly Obstacle[]): { line: string; effects: Effect[] }[] {
  const groups = Map.groupBy(
    obstacles.map(({ effect }) => effect),
    (effect) => effect.module ?? quoteEffect(key, effect),
  );
  return [...groups.values()].slice(0, MAX_QUOTED).flatMap((effects) => {
    const first = effects[0]!;
    const { here = [], elsewhere = [] } = Object.groupBy(effects, ({ at }) =>
      placeOf(at) === placeOf(first.at) ? 'here' : 'elsewhere',
    );
    const lines = [...new Set(elsewhere.map(({ at }) => oneLine(at.text, 60)))];
    const more = `${key} also uses ${oneLine(first.module ?? '', 100)} in ${list(lines, 3)}`;
    return [
      { line: quoteEffect(key, first), effects: here },
      ...(lines.length ? [{ line: more, effects: elsewhere }] : []),
    ];
  });
}

export interface Explanation {
  lines: string[];
  /** Whether remembering what they quote would clear the task. */
  rememberable: boolean;
}

export function explainObstacles(task: TaskProgress, obstacles: readonly Obstacle[], facts: CodeFacts): Explanation {
  const { key } = task;
  const { effect, fixes } = obstacles[0]!;
  const { remember = [], others = [] } = Object.groupBy(fixes, ({ kind }) => (kind === 'remember' ? kind : 'others'));
  const quoted = quotedObstacles(key, obstacles);
  const shown = quoted.flatMap(({ effects }) => effects);
  const unshown = new Set(obstacles.flatMap((one) => (shown.includes(one.effect) ? [] : placeOf(one.effect.at))));
  const more = `${count(unshown.size, 'more line')} of ${key} would hold it too, which \`tuckpoint check\` lists.`;
  const wouldClear = rememberableOf(task, facts, shown).length === obstacles.length;
  const lines = [
    ...explainObstacle(key, { effect, fixes: others }),
    ...quoted.slice(1).map(({ line }) => line),
    ...(unshown.size > 0 ? [more] : []),
    ...explainLapse(task, readingOf(task, facts), facts),
    // Last, so that a message which is cut short never offers it for lines that it has lost.
    ...(wouldClear ? remember.map(({ advice }) => advice) : []),
  ];
  return { lines, rememberable: wouldClear && remember.length > 0 };
}
