import type { Answer, Preview } from './operations/preview-answers.ts';
import { count } from '../text/phrases.ts';

// What the preview of an answer to many holds says, in the terminal, Slack and the console. This is bundled for the
// browser, so it must not load Node or zod.

const EXAMPLES = 3;

/** An approval of many holds waives this besides their causes. */
export const DAILY_CAP = "the job's maxRepairsPerDay, if these runs reach it";

/** One cause can stand for different errors, such as two missing grants, of which the person has mended only one. */
function examplesOf(messages: readonly string[]): string[] {
  const distinct = [...Map.groupBy(messages, (message) => message)].sort(([, a], [, b]) => b.length - a.length);
  if (distinct.length === 1) return [messages[0]!];
  return [
    ...distinct.slice(0, EXAMPLES).map(([message, same]) => `${count(same.length, 'run')}: ${message}`),
    ...(distinct.length > EXAMPLES ? [`and ${count(distinct.length - EXAMPLES, 'other message')}`] : []),
  ];
}

/** Each cause, with what the answer accepts by it and its commonest messages. */
export function previewedCauses(toAnswer: Preview['toAnswer'], answer: Answer['answer']) {
  const all = toAnswer.flatMap(({ reasons }) => reasons);
  return [...Map.groupBy(all, ({ cause, risk }) => `${cause} ${risk}`).values()].map((same) => ({
    cause: same[0]!.cause,
    runs: same.length,
    risk: answer === 'approve' ? same[0]!.risk : undefined,
    examples: examplesOf(same.map(({ message }) => message)),
  }));
}
