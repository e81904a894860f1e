import { isKeyOfBuild, withBuildsAlike } from '../../decide/changes/builds.ts';
import { settingsDifferences, workOf } from '../../decide/changes/settings.ts';
import { hold, note, type Reason } from '../../model/reasons.ts';
import { commitOf } from '../../model/runs/git.ts';
import { namedValues } from '../../model/runs/parameters.ts';
import type { PlacedAttempt } from '../../model/runs/progress.ts';
import { maskFor } from '../../text/known-secrets.ts';
import { outline } from '../../text/phrases.ts';
import type { Check } from './check.ts';

/** Nothing locks a job between the decision and the request. Each attempt shows what it really ran. */
export const checkSameJobRan: Check = ({ subject, run, ranAgain, recorded }) => {
  const unchanged = new Map(
    recorded.claims.flatMap(({ reply, changes }) =>
      reply?.kind === 'accepted' && changes.every(isKeyOfBuild) ? [[reply.id, changes] as const] : [],
    ),
  );
  // A workspace may show the parameters that a repair was sent among its tasks' own.
  const sent = recorded.claims.flatMap(({ request }) => Object.keys(namedValues(request)));
  const isSent = (line: string) => sent.some((name) => line.includes(`.${name}: `));
  const [edits, commits] = [new Set<string>(), new Set<string>()];

  function compare(key: string, before: PlacedAttempt, after: PlacedAttempt, sameBuilds: string[]): void {
    const work = ({ task }: PlacedAttempt) => withBuildsAlike(workOf(task.settings), sameBuilds);
    const lines = settingsDifferences(work(before), work(after), maskFor(run));
    for (const line of lines) if (!isSent(line)) edits.add(`task ${key}: ${line}`);
    const [was, is] = [commitOf(before.git), commitOf(after.git)];
    if (was && is && was !== is) commits.add(`${was} -> ${is}`);
  }
  for (const { key, attempts } of ranAgain) {
    for (const [index, attempt] of attempts.entries()) {
      const before = attempts[index - 1];
      const sameBuilds = unchanged.get(run.rounds[attempt.round]?.repairId ?? '');
      if (before && before.round < attempt.round && sameBuilds) compare(key, before, attempt, sameBuilds);
    }
  }

  const reasons: Reason[] = [];
  const heading = `${subject.phrase}, but the job was edited just as it was repaired, so the repair did other work:`;
  if (edits.size > 0) reasons.push(hold('job-changed', outline(heading, [...edits])));
  if (commits.size > 0) reasons.push(note('git-branch', outline('The repair ran a later commit:', [...commits])));
  return reasons;
};
