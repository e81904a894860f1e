import type { CodeApi } from '../../databricks/code.ts';
import type { RunFilter } from '../../databricks/jobs.ts';
import type { LoadedRun } from '../../decide/facts.ts';
import { identityFromRun } from '../../evidence/load.ts';
import type { SourceReads, EvidenceReader, JobReads, SqlReads } from '../../evidence/reader.ts';
import type { Commit } from '../../model/delta/commits.ts';
import { firstStartOf } from '../../model/runs/progress.ts';
import type { Run, RunSummary } from '../../model/runs/run.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import type { SetupContext } from '../context.ts';
import type { Archive, Archived } from './archive.ts';
import { pastReadings, type WasSaved } from './past-readings.ts';
import { pastStorage } from './past-storage.ts';
import { hadEnded, jobFromRun, runAsOf, summaryAsOf } from './rewind.ts';

/** All that the replays of one run draw on. */
export interface Sources extends Pick<LoadedRun, 'readRerunResults'> {
  context: SetupContext;
  archive: Archive;
  /** The job's runs as they stand today: in full if they ever failed, and otherwise without their tasks. */
  runsOfJob: readonly (Run | RunSummary)[];
}

export type Past = ReturnType<typeof viewOfPast>;

const isWhole = (run: Run | RunSummary): run is Run => 'rounds' in run;
const unknowable = (what: string) => () => Promise.reject(new ReadFailed(`a replay cannot ${what}`));

/**
 * The workspace as it stood at `at`, when `subject` had failed. Later runs, repairs, commits and edits are hidden.
 * Each read is written out: spreading the live client here would show a replay today's data.
 */
export function viewOfPast({ archive, runsOfJob }: Sources, subject: Run, at: number) {
  const archived = archive.asOf(at, subject);
  /** Notebooks that have been edited since, so that whether they had been edited by then is not known. */
  const editedSince = new Set<string>();
  /** When the files and tables that it has hidden came. */
  const laterInputs: number[] = [];
  const latestRuns = new Map([[subject.jobId, subject]]);

  function runsThen({ only, startedFrom = 0 }: RunFilter): RunSummary[] {
    return runsOfJob
      .filter((run) => {
        const startedAt = isWhole(run) ? firstStartOf(run) : run.startedAt;
        return startedAt >= startedFrom && startedAt <= at && !(only === 'active' && hadEnded(run, at));
      })
      .map((run) => (isWhole(run) ? runAsOf(run, at) : summaryAsOf(run, at)))
      .filter(({ status }) => only === undefined || (only === 'active') === (status.phase !== 'ended'));
  }

  const pastJobs: JobReads = {
    // An attempt's output does not change once it has ended.
    getOutput: archived.output,
    // Only who started a run is asked of it, and that never changes.
    getRunSummary: archived.writer,
    async getRun(runId) {
      const run = runAsOf(await archived.run(runId), at);
      if (run.parentId === undefined && run.jobId !== subject.jobId) latestRuns.set(run.jobId, run);
      return run;
    },
    async getJob(jobId) {
      const run = latestRuns.get(jobId);
      if (!run) throw new ReadFailed(`no run shows what job ${jobId} was then`);
      const identity = await orFailure(archive.identity(jobId));
      return jobFromRun(run, identity instanceof ReadFailed ? identityFromRun(run) : identity);
    },
    async *listRuns(filter) {
      yield runsThen(filter);
    },
  };

  const codeReads = (wasSaved: WasSaved): SourceReads => ({
    code: pastCode(archive, wasSaved),
    async editedAt(path) {
      const editedAt = await archived.editedAt(path);
      return editedAt === undefined || wasSaved(path, editedAt) ? editedAt : undefined;
    },
  });

  const reader: EvidenceReader = {
    warehouse: pastWarehouse(archived, subject, at),
    jobs: pastJobs,
    storage: pastStorage(archived.storage, at, laterInputs),
    // Node types and cluster policies have no history, and seldom change.
    clusters: { ...archive.clusters, events: archived.clusterEvents },
    ...codeReads((name, modifiedAt) => {
      if (modifiedAt > at) editedSince.add(name);
      return modifiedAt <= at;
    }),
    keptReading: pastReadings(archive.cache, at, editedSince, codeReads),
    // A status is asked for as it was then, so the listing is of all and each is put back. Its real end stays on it.
    async *listQueries(filter) {
      const asked = 'id' in filter ? filter : { ...filter, status: undefined };
      if ('status' in filter && filter.status === 'QUEUED') return;
      for (const page of await archived.statements(asked)) {
        yield page
          .filter(({ startedAt }) => startedAt <= at)
          .map((query) => ({ ...query, running: query.running || (query.endedAt ?? 0) > at }));
      }
    },
    // An update does not say when it ended.
    listUpdates: async () => [],
  };
  return { reader, editedSince, laterInputs };
}

/** Nothing keeps old versions, so what has been edited since cannot be read, and is not known to have changed by then. */
function pastCode({ code }: Archive, wasSaved: WasSaved): CodeApi {
  async function unlessEdited<T extends { modifiedAt?: number }>(name: string, read: Promise<T | undefined>) {
    const found = await read;
    if (wasSaved(name, found?.modifiedAt ?? 0)) return found;
    throw new ReadFailed('it has been edited since');
  }
  return {
    download: (path, ...rest) => unlessEdited(path, code.download(path, ...rest)),
    query: (id) => unlessEdited(`query ${id}`, code.query(id)),
    pipeline: (id) => unlessEdited(`pipeline ${id}`, code.pipeline(id)),
    // A file that is listed now and was not there then cannot be downloaded.
    list: code.list,
    // An attempt's export and a commit never change.
    exportRun: code.exportRun,
    git: { ...code.git, head: unknowable('tell where a branch was then') },
    status: (path) => unlessEdited(path, code.status(path)),
    // These have no history, and seldom change.
    isGitFolder: code.isGitFolder,
    defaultCatalog: code.defaultCatalog,
    computeSettings: code.computeSettings,
    viewSources: code.viewSources,
    table: code.table,
  };
}

/** How many commits, of a list that has the newest first, came after a time. */
function countAfter(commits: readonly Commit[], time: number): number {
  let [low, high] = [0, commits.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (commits[middle]!.at > time) low = middle + 1;
    else high = middle;
  }
  return low;
}

const pastWarehouse = (archive: Archived, subject: Run, at: number): SqlReads => ({
  async history(table, isEnough) {
    const { commits, byRun } = await archive.history(table);
    // Delta's clock may be ahead of the Jobs service's, and the run's own commits must not be lost to that.
    const own = subject.attempts.flatMap(({ id }) => byRun.get(id)?.[0] ?? []);
    const hidden = own.reduce(
      (least, { version }) => Math.min(least, commits[0]!.version - version),
      countAfter(commits, at),
    );
    for (let limit = 64; ; limit *= 8) {
      const shown = commits.slice(hidden, hidden + limit);
      if (shown.length < limit || isEnough(shown)) return shown;
    }
  },

  // A table that was created later was not in its schema then.
  async tablesIn(schema) {
    const tables = await archive.tablesIn(schema);
    const histories = await Promise.all(tables.map((table) => orFailure(archive.history(table))));
    return tables.filter((_, index) => {
      const history = histories[index]!;
      const oldest = history instanceof ReadFailed ? undefined : history.commits.at(-1);
      return !(oldest?.version === 0 && oldest.at > at);
    });
  },

  asOf: at,
  files: unknowable('list what a cloud URI held then'),
  counts: unknowable('count the rows that a table had then'),
  readersOf: unknowable('tell what had read a table by then'),
  // It keeps no answers to reuse.
  scopedTo: () => pastWarehouse(archive, subject, at),
});
