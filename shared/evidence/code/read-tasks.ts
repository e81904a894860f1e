import { OverLimit } from '../../decide/facts.ts';
import type { TaskReading } from '../../effects/effect.ts';
import type { Overrides } from '../../model/approval.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { ReadFailed } from '../../util/errors.ts';
import { memoize } from '../../util/memoize.ts';
import { readWithReplacedRuns } from '../earlier-attempts.ts';
import { branchEvidence } from '../branch.ts';
import { editsEvidence } from '../edits.ts';
import type { GatherContext } from '../kind.ts';
import { readEach, type KeptReading } from '../reader.ts';
import { hasChildRuns, readChildRuns } from './child-runs.ts';
import type { CodeContext } from './context.ts';
import type { CodeEvidence } from './evidence.ts';
import { commonInput } from './inputs.ts';
import { MAX_TASKS, maxExports } from './limits.ts';
import { masked } from './masking.ts';
import { Readings } from './readings.ts';
import { FileHistory } from './file-versions.ts';
import { readCodeOf } from './task.ts';

const CONCURRENCY = 8;

/** The way in to the reader, which only `import()` may take. */
export async function readTasks(context: GatherContext, tasks: readonly TaskProgress[]): Promise<CodeEvidence> {
  const { reader, loaded } = context;
  const files = new FileHistory((await loaded.readFileVersions?.()) ?? []);
  const shared = { readings: new Readings(reader.code), files, tasksLeft: MAX_TASKS };
  const code = await readRun(shared, context, tasks);
  return { code, fileVersions: files.newsIn(shared.readings.fetcher.answers, loaded) };
}

/** Child runs share these, and with them the decision's downloads and its limits on tasks, bytes and time. */
type Shared = Pick<CodeContext, 'readings' | 'files'> & { tasksLeft: number };

async function readRun(
  shared: Shared,
  context: GatherContext,
  tasks: readonly TaskProgress[],
): Promise<CodeEvidence['code']> {
  const { reader, loaded } = context;
  const [history, { edits }, { branch }] = await Promise.all([
    readWithReplacedRuns(reader.jobs, loaded),
    context.get(editsEvidence),
    context.get(branchEvidence),
  ]);
  const keys = tasks.map(({ key }) => key);
  const allowed = new Set(keys.slice(0, shared.tasksLeft));
  shared.tasksLeft -= allowed.size;
  const common = memoize((overrides: Overrides | undefined) => commonInput(context, overrides));
  return readEach(keys, CONCURRENCY, async (key) => {
    if (history instanceof ReadFailed) throw history;
    if (!allowed.has(key)) throw new OverLimit(`a decision reads the code of at most ${MAX_TASKS} tasks`);
    const known = {
      ...context,
      readings: shared.readings,
      files: shared.files,
      history,
      edits,
      head: branch instanceof ReadFailed ? undefined : branch?.commit,
      common,
    };
    if (hasChildRuns(history.task(key)!))
      return masked(await readChildRuns(known, key, (child, own) => readRun(shared, child, own)), loaded.mask);
    return reader.keptReading
      ? readKept(reader.keptReading, known, key)
      : masked(await readCodeOf(known, key), loaded.mask);
  });
}

/** The task is read on its own, and with no ledger, so that it rests on nothing but the key and what it asks for. */
function readKept(keptReading: KeptReading, context: CodeContext, key: string): Promise<TaskReading> {
  const { loaded, history, head } = context;
  const { harmlessModules, sent, startsAnew } = context.common(undefined);
  const attempts = history.task(key)!.attempts.map(({ id, endedAt }) => [id, endedAt]);
  const exported = Math.min(attempts.length, maxExports(context.tasks.length));
  const parameters = loaded.mask(JSON.stringify(sent ?? {}));
  const restsOn = [loaded.run.id, loaded.run.attempts.length, key, attempts, exported, parameters, startsAnew, head];
  return keptReading(restsOn, harmlessModules, async (reads, harmless) => {
    const alone: CodeContext = {
      ...context,
      reader: { ...context.reader, ...reads },
      readings: new Readings(reads.code),
      files: new FileHistory([]),
      edits: new Map(),
      common: (overrides) => ({ ...context.common(overrides), harmlessModules: harmless }),
    };
    return masked(await readCodeOf(alone, key), loaded.mask);
  });
}
