import { isDeepStrictEqual } from 'node:util';
import { isKnown } from '../../effects/holes.ts';
import { mayOverlap } from '../../effects/targets.ts';
import { extended, hold, located, type Reason } from '../../model/reasons.ts';
import { mapTexts } from '../../model/runs/parameters.ts';
import { firstStartOf, type TaskProgress } from '../../model/runs/progress.ts';
import { endingOf, mayHaveRunCode } from '../../model/runs/results.ts';
import type { RunSummary } from '../../model/runs/run.ts';
import { ReadFailed, Unavailable } from '../../util/errors.ts';
import { quoteLine } from '../code/describe.ts';
import { readingOf } from '../code/task.ts';
import type { Facts, LoadedRun } from '../facts.ts';
import { inputsOf } from './branches.ts';
import { valuesOf } from './other-runs.ts';
import { unreadable } from './unreadable.ts';

// A repair does not run again the task that staged its input. If a newer run has, the rerun would load that run's rows.

/** The finished tasks upstream of these that newer runs have run too, each with those runs. */
export function ranInNewerRuns(
  { run, progress, policy }: LoadedRun,
  otherRuns: Facts['otherRuns'],
  tasks: readonly TaskProgress[],
): { task: TaskProgress; runs: RunSummary[] }[] {
  if (policy.repairAfterHandlers || !otherRuns || otherRuns instanceof ReadFailed) return [];
  const newer = otherRuns.filter(({ startedAt }) => startedAt >= firstStartOf(run));
  return progress.withUpstream(tasks).flatMap((task) => {
    if (tasks.includes(task)) return [];
    const runs = newer.filter(({ attempts }) =>
      attempts.some((one) => one.task.key === task.key && mayHaveRunCode(one)),
    );
    return runs.length > 0 ? { task, runs } : [];
  });
}

/** A date is written in many ways in a name. */
const bare = (text: string) => text.toLowerCase().replace(/[^a-z\d]/g, '');

function textsOf(run: RunSummary): Set<string> {
  const texts = new Set<string>();
  mapTexts(valuesOf(run), (text) => (texts.add(bare(text)), text));
  return texts;
}

/** A name that holds a value which the other run did not have is another name there. */
const isOwnName = (name: string, run: RunSummary, other: RunSummary) =>
  !isKnown(name) || [...textsOf(run).difference(textsOf(other))].some((text) => text && bare(name).includes(text));

export function checkReplacedInput(facts: Facts, tasks: readonly TaskProgress[]): Reason[] {
  const { run } = facts;
  const reruns = tasks.flatMap((task) => readingOf(task, facts)?.rerun ?? []);
  const inputs = reruns.flatMap(inputsOf);
  if (inputs.length === 0) return [];
  const isRepeatable = reruns.every(({ effects }) => effects.every(({ kind }) => kind === 'repeatable'));
  // A newer run with the same values stages the same work, which matters only if both runs go on to add its rows.
  const matters = (other: RunSummary) =>
    !isDeepStrictEqual(valuesOf(run), valuesOf(other)) || (!isRepeatable && endingOf(other.status) !== 'succeeded');

  return ranInNewerRuns(facts, facts.otherRuns, tasks).flatMap(({ task, runs }) => {
    const read = facts.code.get(task.key);
    if (read instanceof Unavailable) return unreadable('code-unknown', `The code of ${task.key} cannot be read`, read);
    const others = runs.filter(matters);
    for (const { target, at, isWhole } of readingOf(task, facts)?.rerun.removals ?? []) {
      if (!isWhole || !inputs.some((input) => mayOverlap(input, target))) continue;
      const other = others.find((one) => !isOwnName(target.name, run, one));
      if (!other) continue;
      const message = `${task.key} has run again in run ${other.id}, and replaced what the rerun reads. A new run with this run's parameters would stage it again. If the newer input does no harm, set repairAfterHandlers: true.`;
      const line = `${task.key} deletes or overwrites it at ${quoteLine(at)}`;
      return located(extended(hold('handler-ran', message, [task.key, 'in a newer run']), [line]), at);
    }
    return [];
  });
}
