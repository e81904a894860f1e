import { describeChange, standingOf, type ClusterChange } from '../../model/job-edit.ts';
import { hold, note, wait, type Reason } from '../../model/reasons.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { outline } from '../../text/phrases.ts';
import { Unavailable } from '../../util/errors.ts';
import type { Facts, Failure } from '../facts.ts';
import { isForFailure } from '../remedies/history.ts';
import type { Need } from '../remedies/needs.ts';
import { isOn, planRemedies, type Answer } from '../remedies/plan.ts';

/** The failures that the repair has a remedy for, and that therefore need not happen again. */
export const remediedFailures = (facts: Facts, tasks: readonly TaskProgress[]): Set<Failure['cause']> =>
  new Set(
    planRemedies(facts, tasks).answers.flatMap(({ kind, need }) => (kind === 'applied' ? need.failure.cause : [])),
  );

const outlineOf = (heading: string, changes: readonly ClusterChange[]) => outline(heading, changes.map(describeChange));

function whatHappened({ failure: { where }, side, isSuspected }: Need): string {
  if (isSuspected) return `${where} keeps failing on an executor for no known reason, which can be a lack of memory`;
  return side ? `${where} ran out of memory on its ${side}` : `${where} could not get or keep its machines`;
}

/** Says how the job would be edited for the repair, or why it would not. */
export function checkRemedies(facts: Facts, tasks: readonly TaskProgress[]): Reason[] {
  const { answers, changes } = planRemedies(facts, tasks);
  const reasons = [
    ...new Map(answers.flatMap((one) => explain(facts, one) ?? []).map((one) => [one.key, one])).values(),
  ];
  if (changes.length === 0) {
    // Whoever asked for a remedy has not asked for a plain repair.
    const unmet = hold('no-remedy', 'A remedy was asked for, and there is none for this failure.');
    return facts.choices.remedy && reasons.every(({ effect }) => effect === 'note') ? [unmet, ...reasons] : reasons;
  }
  const suspicions = answers.flatMap(({ kind, need }) =>
    kind === 'applied' && need.isSuspected ? `${whatHappened(need)}. ` : [],
  );
  const heading = `${[...new Set(suspicions)].join('')}For the next repair, the job will be edited and then put back:`;
  reasons.unshift(note('remedy', outlineOf(heading, changes)));
  const standing = standingOf(facts.recorded.jobEdits);
  if (!standing || isForFailure(facts, standing)) return reasons;
  const message = `The job is edited for run ${standing.runId}, and has to be put back before it is edited again.`;
  return [wait('job-borrowed', message, standing.id), ...reasons];
}

function explain(facts: Facts, answer: Answer): Reason | undefined {
  const { remedy } = answer.need;
  const what = whatHappened(answer.need);
  const wanted = isOn(facts, remedy) || facts.choices.remedy;
  switch (answer.kind) {
    case 'applied':
      return undefined;
    case 'offered': {
      const setting =
        remedy === 'onDemand' ? 'onDemand: true' : wanted ? 'a higher moreMemory' : 'the setting moreMemory';
      const heading = `${what}. With ${setting}, or \`approve --remedy\` for this run, the job would be edited for the repair and then put back:`;
      return note('remedy-off', outlineOf(heading, answer.changes));
    }
    case 'impossible':
      return wanted || remedy === 'moreMemory'
        ? note('no-remedy', `${what}, and ${remedy} cannot help: ${answer.why.replace(/\.$/, '')}.`)
        : undefined;
    case 'unread': {
      const reason = wanted && answer.failure instanceof Unavailable ? wait : note;
      return reason(
        'remedy-unknown',
        `${what}. Whether ${remedy} could help is not known: ${answer.failure.message}`,
        what,
      );
    }
  }
}
