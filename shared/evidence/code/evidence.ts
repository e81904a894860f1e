import { ranInNewerRuns } from '../../decide/checks/replaced-input.ts';
import { tasksToRead } from '../../decide/code/to-read.ts';
import type { LoadedRun, Read } from '../../decide/facts.ts';
import type { TaskReading } from '../../effects/effect.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import type { FileVersion } from '../../model/file-version.ts';
import { contextFor, type EvidenceKind, type GatherContext } from '../kind.ts';
import { laterRunsEvidence } from '../later-runs.ts';
import { otherRunsEvidence } from '../other-runs.ts';
import type { EvidenceReader } from '../reader.ts';

export interface CodeEvidence {
  /** What the code of each task does, by key. A task that is absent was not read. Its lines are masked. */
  code: ReadonlyMap<string, Read<TaskReading>>;
  /** What the ledger should now keep of the files that were read, if that is news. */
  fileVersions?: FileVersion[];
}

let loading: Promise<typeof import('./read-tasks.ts')> | undefined;

/** The parsers take longer to load than the rest of a decision, so they wait until one needs them. */
export const loadReader = () => (loading ??= import('./read-tasks.ts'));

export const codeEvidence: EvidenceKind<CodeEvidence> = {
  empty: { code: new Map() },
  async read(context) {
    const { loaded, tasks, get } = context;
    // Whether a later run did the same work depends on the tasks that succeeded too.
    const { laterRuns } = await get(laterRunsEvidence);
    const succeeded = laterRuns.length > 0 ? loaded.progress.tasks.filter(({ ending }) => ending === 'succeeded') : [];
    const { otherRuns } = await get(otherRunsEvidence);
    const upstream = ranInNewerRuns(loaded, otherRuns, tasks).map(({ task }) => task);
    return readIfAllowed(context, [...new Set([...tasksToRead(loaded, tasks), ...succeeded, ...upstream])]);
  },
};

/** The code of just these tasks, outside a decision. */
export const readCodeEvidence = (reader: EvidenceReader, loaded: LoadedRun, tasks: readonly TaskProgress[]) =>
  readIfAllowed(contextFor(reader, loaded, tasks), tasks);

export const readCode = async (reader: EvidenceReader, loaded: LoadedRun, tasks: readonly TaskProgress[]) =>
  (await readCodeEvidence(reader, loaded, tasks)).code;

async function readIfAllowed(context: GatherContext, wanted: readonly TaskProgress[]): Promise<CodeEvidence> {
  const tasks = context.loaded.policy.readCode
    ? wanted.filter(({ definition }) => definition.kind !== 'condition')
    : [];
  return tasks.length > 0 ? (await loadReader()).readTasks(context, tasks) : codeEvidence.empty;
}
