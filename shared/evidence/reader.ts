import pMap from 'p-map';
import type { Databricks } from '../databricks/api.ts';
import type { JobsApi } from '../databricks/jobs.ts';
import type { ListQueries, QueryFilter } from '../databricks/query-history.ts';
import type { Warehouse } from '../databricks/warehouse.ts';
import type { Read } from '../decide/facts.ts';
import type { TaskReading } from '../effects/effect.ts';
import type { HarmlessModules } from '../effects/task-code.ts';
import type { Query } from '../model/runs/activity.ts';
import { orFailure, StillRunning, Unavailable } from '../util/errors.ts';

export type JobReads = Pick<JobsApi, 'getRun' | 'getRunSummary' | 'listRuns' | 'getJob' | 'getOutput'>;
export type RestReads = { jobs: JobReads } & Omit<Databricks, NotEvidence>;
type NotEvidence = 'host' | 'workspaceId' | 'jobs' | 'sql' | 'destinationName';
export interface SqlReads extends Pick<Warehouse, 'history' | 'tablesIn' | 'readersOf' | 'counts' | 'files' | 'asOf'> {
  scopedTo(scope: string): SqlReads;
}

/**
 * Every read that a decision makes of a workspace. The backtest implements it too, so a new read does not
 * compile until setup/backtest/past.ts says what it would have answered at the time of the failure.
 */
export interface EvidenceReader extends RestReads {
  warehouse: SqlReads;
  /** Only the backtest keeps readings. */
  keptReading?: KeptReading;
}

export type SourceReads = Pick<RestReads, 'code' | 'editedAt'>;

/** Gives a reading that was made before under `key`, or else calls `read`, and watches what that asks for. */
export type KeptReading = (
  key: unknown[],
  harmlessModules: HarmlessModules,
  read: (reads: SourceReads, harmlessModules: HarmlessModules) => Promise<TaskReading>,
) => Promise<TaskReading>;

/**
 * Reads one fact for each key, a few at a time. Once Databricks has stopped answering the rest are not tried, because
 * each would spend its own retries.
 */
export async function readEach<T>(
  keys: Iterable<string>,
  concurrency: number,
  read: (key: string) => Promise<T>,
): Promise<Map<string, Read<T>>> {
  let outage: Unavailable | undefined;
  const entry = async (key: string) => {
    const fact = outage ?? (await orFailure(read(key)));
    // A statement that is still running is no outage, and the others should be submitted behind it.
    if (fact instanceof Unavailable && !(fact instanceof StillRunning)) outage = fact;
    return [key, fact] as const;
  };
  return new Map(await pMap(new Set(keys), entry, { concurrency }));
}

export async function readQueries(list: ListQueries, filter: QueryFilter, pages = 1): Promise<Query[]> {
  const read: Query[][] = [];
  for await (const page of list(filter)) if (read.push(page) === pages) break;
  return read.flat();
}

/** Of statements that are running at once, at 999 to a page. */
const MAX_PAGES = 5;

/** The queued statements and then the running, so that one that leaves the queue meanwhile is in the second answer. */
export async function readUnfinishedQueries(list: ListQueries, range: QueryFilter): Promise<Query[]> {
  const queued = await readQueries(list, { ...range, status: 'QUEUED' }, MAX_PAGES);
  return [...queued, ...(await readQueries(list, { ...range, status: 'RUNNING' }, MAX_PAGES))];
}

const RUN_CONCURRENCY = 8;

export const readRuns = (jobs: JobReads, ids: Iterable<string>) =>
  readEach(ids, RUN_CONCURRENCY, (id) => jobs.getRun(id));
