import { parseHistory, type Commit } from '../model/delta/commits.ts';
import { listLineage, parseLineage, type Lineage } from '../model/delta/lineage.ts';
import { withRestoredVersions } from '../model/delta/restore-times.ts';
import {
  describeHistories,
  describeHistory,
  listFiles,
  listReaders,
  listTables,
  type Rows,
  type Statement,
} from '../model/delta/statements.ts';
import { formatTableName, partsOf } from '../model/delta/table-name.ts';
import type { Submitted } from '../model/delta/submitted.ts';
import { count } from '../text/phrases.ts';
import { MINUTE, SECOND, type Clock } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { ReadFailed, StillRunning, Unavailable } from '../util/errors.ts';
import { backoff, poll } from '../util/retry.ts';
import { WAIT_SECONDS, type SqlApi, type StatementResult } from './statements.ts';

/** A warehouse runs ten statements at a time on each of its clusters. */
export const SQL_CONCURRENCY = 10;

/** The last is about as many rows as the 25 MiB of an inline result can hold. */
const HISTORY_LIMITS = [64, 512, 4096, 32_768] as const;

/** As many as a task may declare by name. Each costs a statement at every failure. */
const MAX_TABLES_OF_A_SCHEMA = 500;

/** The run's record keeps the id of each. */
const MAX_STATEMENTS = 2000;

/** By default nothing is submitted later than this, so that a read ends well within its handler's time-out. */
const SUBMIT_FOR_MS = 45 * SECOND;

/** Long enough for a classic warehouse to start. */
const START_TIMEOUT_MS = 10 * MINUTE;

/** Long enough for a classic warehouse to start. Older answers are asked for again. */
export const REUSE_MS = 30 * MINUTE;

/**
 * No task can append to a view of any kind, or to a table that is federated from another database, whose format is
 * named like `MYSQL_FORMAT`. It can to a table of Parquet or CSV files, although that has no history to show it.
 */
const takesWrites = (type: string, format: string) =>
  !type.endsWith('VIEW') && !(type === 'FOREIGN' && format.endsWith('_FORMAT'));

const commitsIn = (rows: Rows) => withRestoredVersions(parseHistory(rows));

/** Polls for a caller that can sleep, until `isPending` no longer holds or a warehouse should long have started. */
export async function awaitWarehouse<T>(
  clock: Clock,
  read: (previous?: T) => Promise<T>,
  isPending: (latest: T) => boolean,
  delayMs = backoff(SECOND / 4, 10 * SECOND),
): Promise<T> {
  const last = await poll(clock, read, { until: (latest) => !isPending(latest), delayMs, timeoutMs: START_TIMEOUT_MS });
  if (!isPending(last)) return last;
  throw new Unavailable(`The SQL warehouse did not answer in ${START_TIMEOUT_MS / MINUTE} minutes.`);
}

/** Submits a statement and waits for its end. */
export const runStatement = (sql: SqlApi, clock: Clock, statement: Statement, delayMs?: (tries: number) => number) =>
  awaitWarehouse<StatementResult>(
    clock,
    (previous) => (previous ? sql.poll(previous.id) : sql.query(statement)),
    ({ state }) => state === 'pending',
    delayMs,
  );

/** Unlike any other failure of a statement, it has cost nothing. */
export class NoWarehouse extends ReadFailed {}

export interface Deadlines {
  /** No statement is submitted after this. */
  submitUntil?: number;
  /** One that is submitted after this does not keep its request waiting for the result. */
  waitUntil?: number;
  /** How long an earlier one may do so. */
  waitSeconds?: number;
}

/** What all the scopes of one read share. */
interface ReadState extends Required<Deadlines>, Submitted {
  asked: Set<string>;
  unfinished?: true;
  cutShort?: true;
}

/** One read of the tables. It never sleeps: what a starting warehouse has not answered is left for the next read. */
export class Warehouse {
  readonly #sql: SqlApi | undefined;
  readonly #clock: Clock;
  #state: ReadState;
  #scope = '';

  /** `earlier` is what the last read left in `submitted`. Its statements are polled, and not submitted again. */
  constructor(sql: SqlApi | undefined, clock: Clock, earlier?: Submitted, deadlines?: Deadlines) {
    const now = clock.now();
    const { at, ids } = earlier && now - earlier.at < REUSE_MS ? earlier : { at: now, ids: {} };
    const { submitUntil = now + SUBMIT_FOR_MS, waitUntil = Infinity, waitSeconds = WAIT_SECONDS } = deadlines ?? {};
    this.#sql = sql;
    this.#clock = clock;
    this.#state = { at, ids: { ...ids }, asked: new Set(), submitUntil, waitUntil, waitSeconds };
  }

  /** What the next read should be given. Nothing once all is answered, so that the next one starts afresh. */
  get submitted(): Submitted | undefined {
    const { at, ids, asked, unfinished } = this.#state;
    if (!unfinished) return undefined;
    // The ids of earlier reads pile up, so those that this one asked for are the last to be dropped.
    const byNeed = Object.entries(ids).sort(([a], [b]) => Number(asked.has(b)) - Number(asked.has(a)));
    return { at, ids: Object.fromEntries(byNeed.slice(0, MAX_STATEMENTS)) };
  }

  /** No answer is older than this. */
  get asOf(): number {
    return this.#state.at;
  }

  /** Whether time ran out with statements still to submit. */
  get cutShort(): boolean {
    return this.#state.cutShort ?? false;
  }

  /** The same read, reusing only statements of the same scope: a history from before a repair lacks its commits. */
  scopedTo(scope: string): Warehouse {
    const scoped = new Warehouse(this.#sql, this.#clock);
    scoped.#state = this.#state;
    scoped.#scope = scope;
    return scoped;
  }

  /** Newest first, and as far back as `isEnough` asks, or as the table has or one statement can carry. */
  async history(table: string, isEnough: (commits: Commit[]) => boolean, recent?: Commit[]): Promise<Commit[]> {
    let commits: Commit[] = [];
    for (const [index, limit] of HISTORY_LIMITS.entries()) {
      commits = (index === 0 && recent) || commitsIn(await this.#rows(describeHistory(table, limit)));
      if (commits.length < limit || isEnough(commits)) break;
    }
    return commits;
  }

  /** The newest commits of each table, in one statement, for `history` to start from. It fails if any cannot be read. */
  async recentHistories(tables: readonly string[]): Promise<Map<string, Commit[]>> {
    const { columns, cells } = await this.#rows(describeHistories(tables, HISTORY_LIMITS[0]));
    const byPosition = Map.groupBy(cells, ([position]) => position);
    return new Map(
      tables.map((table, index) => [table, commitsIn({ columns, cells: byPosition.get(`${index}`) ?? [] })]),
    );
  }

  /** The tables that `catalog.schema.*` stands for. */
  async tablesIn(wildcard: string): Promise<string[]> {
    const { cells } = await this.#rows(listTables(wildcard));
    // A schema that we may not see into looks just like an empty one.
    if (cells.length === 0) throw new ReadFailed('no table in it is visible');
    const tables = cells.filter(([, type, format]) => takesWrites(type ?? '', format ?? ''));
    if (tables.length > MAX_TABLES_OF_A_SCHEMA) {
      throw new ReadFailed(
        `it has ${count(tables.length, 'table')}, over the limit of ${MAX_TABLES_OF_A_SCHEMA}. Name those that the task writes.`,
      );
    }
    return tables.map(([name]) => formatTableName({ ...partsOf(wildcard), table: String(name).toLowerCase() })).sort();
  }

  /** What lineage shows reading the table, such as `job 123` or `pipeline 4f1c`. */
  async readersOf(table: string, since: number): Promise<string[]> {
    const { cells } = await this.#rows(listReaders(table, since));
    return cells.map(([type, id]) => `${type?.toLowerCase().replaceAll('_', ' ') ?? 'entity'} ${id}`).sort();
  }

  /** What these runs read and wrote, and what every job has written since a time. */
  async lineage(runIds: readonly string[], since: number): Promise<Lineage[]> {
    return parseLineage(await this.#rows(listLineage(runIds, since)));
  }

  /** What is at a cloud URI, or just inside it. */
  files(uri: string): Promise<Rows> {
    return this.#rows(listFiles(uri));
  }

  /** The one row of a counting statement. */
  async counts(statement: Statement): Promise<[number, ...number[]]> {
    const [first, ...rest] = (await this.#rows(statement)).cells[0] ?? [];
    if (![first, ...rest].every((cell) => /^\d+$/.test(cell ?? ''))) throw new ReadFailed('the answer was not a count');
    return [Number(first), ...rest.map(Number)];
  }

  async #rows(statement: Statement): Promise<Rows> {
    if (!this.#sql) throw new NoWarehouse('no SQL warehouse is configured (warehouseId, or DATABRICKS_WAREHOUSE_ID)');
    const { asked, ids, submitUntil, waitUntil } = this.#state;
    const key = digest(this.#scope, statement);
    if (asked.size >= MAX_STATEMENTS && !asked.has(key))
      throw new ReadFailed(`the run's tables need more than the limit of ${count(MAX_STATEMENTS, 'SQL statement')}`);
    asked.add(key);
    const id = ids[key];
    const now = this.#clock.now();
    if (id === undefined && now > submitUntil) {
      this.#state.cutShort = true;
      throw this.#stillRunning();
    }
    const waitSeconds = now < waitUntil ? this.#state.waitSeconds : 0;
    const result = await (id === undefined ? this.#sql.query(statement, { waitSeconds }) : this.#sql.poll(id));
    ids[key] = result.id;
    if (result.state === 'pending') throw this.#stillRunning();
    if (result.state === 'failed') throw new ReadFailed(result.message);
    return result;
  }

  #stillRunning(): StillRunning {
    this.#state.unfinished = true;
    return new StillRunning('the SQL warehouse has not answered yet');
  }
}
