import { list } from './phrases.ts';
import { oneLine } from './plain.ts';

// Holds, messages and the listing say what the audit found in the same words.

interface Missed {
  table: string;
  operation?: string;
  readsItself?: boolean;
}

const VERBS: Record<string, string> = {
  append: 'appended to',
  overwrite: 'overwrote',
  replace: 'replaced',
  create: 'created',
  merge: 'merged into',
  update: 'updated',
  delete: 'deleted from',
  truncate: 'truncated',
};

const phraseOf = ({ table, operation = '', readsItself }: Missed) =>
  `${readsItself ? 'read as well as replaced' : (VERBS[operation] ?? 'wrote to')} ${oneLine(table, 200)}`;

export const describeMissed = (missed: readonly Missed[]): string => list([...new Set(missed.map(phraseOf))], 3);

export function describeWithdrawal(found: { task: string; runId: string; of: string; missed: readonly Missed[] }) {
  const source = found.of === 'reading' ? 'the reading of its code' : 'what was declared or vouched for';
  return `In run ${found.runId}, ${oneLine(found.task, 100)} ${describeMissed(found.missed)}, which ${source} does not allow for.`;
}

export const WITHDRAWAL_ADVICE = "To have history decide instead, name each such table under the task's `writes:`.";
export const TOLD_ONLY = 'It is declared idempotent by its own key, so it is still repaired. Check that declaration.';

export const describeStanding = ({ lapsed, toldOnly }: { lapsed?: boolean; toldOnly?: boolean }): string =>
  lapsed ? 'Its code has changed since.' : toldOnly ? TOLD_ONLY : 'It is held until its code changes.';
