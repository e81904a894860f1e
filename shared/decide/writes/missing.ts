import { pathOf } from '../../model/delta/table-name.ts';
import { ReadFailed } from '../../util/errors.ts';
import { readingOf, type CodeFacts } from '../code/task.ts';
import type { DeclaredWriter } from './suspects.ts';

// A table's history goes with the table.

const NO_SUCH_TABLE = /\b(?:(?:TABLE_OR_VIEW|SCHEMA|DELTA_TABLE|PATH)_NOT_FOUND|DELTA_PATH_DOES_NOT_EXIST)\b/;

/** Whether the code shows a way in which the task may have dropped, renamed or deleted a table that only it names. */
export function mayHaveDropped({ task, declaration, declared }: DeclaredWriter, facts: CodeFacts): boolean {
  if (declared) return false;
  return (readingOf(task, facts)?.reached ?? []).some(({ kind, table = declaration.table, operation, removes }) => {
    if (table !== declaration.table) return false;
    return operation === 'ddl' ? kind !== 'repeatable' : removes && (operation ?? 'delete') === 'delete';
  });
}

/**
 * Whether a table is shown not to have been created yet, and so to have no commit. A name in the policy may be misspelt,
 * where one from the code is the one that the task would have written.
 */
export function isNotCreated(history: unknown, writers: readonly DeclaredWriter[], facts: CodeFacts): boolean {
  const wasWritten = ({ declaration: { table } }: DeclaredWriter) =>
    facts.policy.kept?.tables.some(({ declaration, written }) => written && declaration.table === table);
  const isShownByCode = (writer: DeclaredWriter) =>
    !writer.declared &&
    writer.writes.length > 0 &&
    // A warehouse cannot see another machine's disk.
    !pathOf(writer.declaration.table)?.startsWith('file:') &&
    !mayHaveDropped(writer, facts) &&
    !readingOf(writer.task, facts)!.reached.some(({ kind }) => kind === 'unknown') &&
    !wasWritten(writer);
  // Taking it out of the policy is one way to correct a misspelt name.
  const isTakenBack = (writer: DeclaredWriter) =>
    writer.writes.length === 0 &&
    facts.policy.droppedWritesOf?.(writer.task.key).some(({ table }) => table === writer.declaration.table) &&
    !wasWritten(writer);
  const isAbsent = (writer: DeclaredWriter) => isShownByCode(writer) || isTakenBack(writer);
  return history instanceof ReadFailed && NO_SUCH_TABLE.test(history.message) && writers.every(isAbsent);
}
