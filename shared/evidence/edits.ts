import { sourcePathOf } from '../decide/changes/source.ts';
import type { Read } from '../decide/facts.ts';
import type { TaskProgress } from '../model/runs/progress.ts';
import type { EvidenceKind } from './kind.ts';
import { readEach, type RestReads } from './reader.ts';

const CONCURRENCY = 16;

/** When notebooks and files were last edited, by path. */
type Edits = ReadonlyMap<string, Read<number | undefined>>;

export const editsEvidence: EvidenceKind<{ edits: Edits }> = {
  empty: { edits: new Map() },
  read: async ({ reader, tasks }) => ({ edits: await readEdits(reader, tasks) }),
};

function readEdits(reader: RestReads, tasks: readonly TaskProgress[]): Promise<Edits> {
  const paths = tasks.flatMap(({ definition }) => sourcePathOf(definition) ?? []);
  return readEach(paths, CONCURRENCY, (path) => reader.editedAt(path));
}
