import { quoteLine } from '../decide/code/describe.ts';
import { conditionOf, whereInPolicy, type Change } from './wording.ts';

/** What a change takes, as lines of text. Those under a step's advice are indented. */
export const describeSteps = (change: Change): string[] =>
  [
    conditionOf(change),
    ...change.steps.flatMap((step) => [
      step.advice,
      step.location && `  ${quoteLine(step.location)}`,
      step.policy && `  ${whereInPolicy(step)}: ${step.policy}`,
    ]),
  ].flatMap((line) => line?.replaceAll('\n', ' ') ?? []);
