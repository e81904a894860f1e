import * as z from 'zod';
import { ApiError, unlessEmpty, parse } from '../core/wire.ts';
import type { World } from '../core/world.ts';
import type { Principal } from '../http/auth.ts';
import { Delayed, type Routes } from '../http/gateway.ts';
import type { Query, QueryHistory } from './query-history.ts';
import { executeSql, partsOfUnion, type ResultSet } from './sql.ts';
import { SqlError, type Tables } from './tables.ts';

const requestSchema = z.object({
  warehouse_id: z.string(),
  statement: z.string(),
  parameters: z.array(z.object({ name: z.string(), value: z.string().nullish() })).default([]),
  wait_timeout: z
    .string()
    .regex(/^(0|[5-9]|[1-4]\d|50)s$/, 'must be 0s, or 5s to 50s')
    .default('10s'),
  on_wait_timeout: z.enum(['CONTINUE', 'CANCEL']).default('CONTINUE'),
  row_limit: z.int().min(0).optional(),
});

export interface StatementRecord {
  id: string;
  at: number;
  by: string;
  statement: string;
  parameters: Record<string, string | null>;
  state: 'PENDING' | 'RUNNING' | 'SUCCEEDED' | 'FAILED' | 'CANCELED';
  error?: string;
  /** How long the submitting request is kept waiting. */
  waitedMs: number;
}

interface Statement {
  record: StatementRecord;
  query: Query;
  result?: ResultSet & { truncated: boolean };
  sqlState?: string;
}

const RESULT_LIFE_MS = 3_600_000;
const isOpen = ({ state }: StatementRecord) => state === 'PENDING' || state === 'RUNNING';

/** One SQL warehouse and the Statement Execution API. It starts on demand and stops when idle. */
export class Warehouse {
  readonly id = 'abcdef0123456789';
  readonly records: StatementRecord[] = [];
  awakeMs = 0;
  rowsPerChunk = 1000;
  /** What it says of itself. `auto_stop_mins` follows the timing `warehouseIdleMs`, unless it is given here. */
  settings: Record<string, unknown> = {
    cluster_size: '2X-Small',
    warehouse_type: 'PRO',
    enable_serverless_compute: true,
    min_num_clusters: 1,
    max_num_clusters: 1,
  };
  /** Return a message to fail a statement with it. */
  fails: ((statement: string) => string | undefined) | undefined;
  readonly #world: World;
  readonly #list: (uri: string) => ResultSet;
  readonly #tables: Tables;
  readonly #queries: QueryHistory;
  readonly #statements = new Map<string, Statement>();
  #readyAt = 0;
  #stopsAt = Infinity;

  constructor(world: World, tables: Tables, queries: QueryHistory, list: (uri: string) => ResultSet) {
    this.#list = list;
    this.#queries = queries;
    this.#world = world;
    this.#tables = tables;
  }

  /** The next statement has to wait for it to start. */
  stop(): void {
    this.#stopsAt = -Infinity;
  }

  routes(): Routes {
    return {
      'POST sql/statements': { answer: ({ body, principal }) => this.#submit(body, principal) },
      'GET sql/statements/:id': { answer: ({ ids: [id] }) => this.#view(this.#find(id)) },
      'GET sql/statements/:id/result/chunks/:id': {
        answer: ({ ids: [id, index] }) => this.#chunk(this.#find(id), Number(index)),
      },
      'POST sql/statements/:id/cancel': {
        answer: ({ ids: [id] }) => {
          this.#cancel(this.#find(id));
        },
      },
      'GET sql/warehouses/:id': {
        answer: ({ ids: [id] }) => {
          this.#requireId(id);
          const awake = this.#world.now < this.#readyAt ? 'STARTING' : 'RUNNING';
          const state = this.#world.now >= this.#stopsAt ? 'STOPPED' : awake;
          const minutes = Math.ceil(this.#world.duration('warehouseIdleMs') / 60_000);
          return { id, name: 'simulated', state, auto_stop_mins: minutes, ...this.settings };
        },
      },
    };
  }

  #cancel({ record, query }: Statement): void {
    if (!isOpen(record)) return;
    record.state = 'CANCELED';
    this.#queries.end(query, { status: 'CANCELED' });
  }

  #requireId(id?: string): void {
    if (id !== this.id) throw new ApiError(`The warehouse ${id} was not found.`, 404, 'NOT_FOUND');
  }

  #find(id = ''): Statement {
    const statement = this.#statements.get(id);
    if (!statement) throw new ApiError(`The statement ${id} was not found.`, 404, 'NOT_FOUND');
    return statement;
  }

  #submit(body: unknown, principal: Principal) {
    const request = parse(requestSchema, body);
    this.#requireId(request.warehouse_id);
    const { now, timeline, random } = this.#world;
    if (now >= this.#stopsAt) this.#readyAt = now + this.#world.duration('warehouseStartMs');
    const startsInMs = Math.max(0, this.#readyAt - now);
    const endsInMs = startsInMs + this.#world.duration('statementMs') * partsOfUnion(request.statement).length;
    const paidUntil = Number.isFinite(this.#stopsAt) ? Math.max(now, this.#stopsAt) : now;
    this.#stopsAt = now + endsInMs + this.#world.duration('warehouseIdleMs');
    this.awakeMs += this.#stopsAt - paidUntil;

    const waitMs = Number.parseInt(request.wait_timeout) * 1000;
    const record: StatementRecord = {
      id: random.uuid(),
      at: now,
      by: principal.name,
      statement: request.statement,
      parameters: Object.fromEntries(request.parameters.map(({ name, value }) => [name, value ?? null])),
      state: 'PENDING',
      waitedMs: Math.min(waitMs, endsInMs),
    };
    const query = this.#queries.begin({
      id: record.id,
      type: /^(?:SELECT|DESCRIBE|DELETE)/.exec(record.statement)?.[0] ?? 'OTHER',
      by: principal.name,
      client: 'Databricks SQL Execution API',
      warehouseId: this.id,
      text: record.statement,
      status: 'QUEUED',
    });
    const statement: Statement = { record, query };
    this.records.push(record);
    this.#statements.set(record.id, statement);
    const execute = () => {
      if (!isOpen(record)) return;
      this.#execute(statement, principal, request.row_limit);
      const { result } = statement;
      this.#queries.end(query, { status: result ? 'FINISHED' : 'FAILED', rowsProduced: result?.rows.length });
    };
    this.#forgetOldResults();
    if (waitMs > 0 && endsInMs === 0) execute();
    else {
      timeline.after(startsInMs, () => isOpen(record) && (record.state = query.status = 'RUNNING'));
      timeline.after(endsInMs, execute);
    }
    if (record.waitedMs === 0) return this.#view(statement);
    return new Delayed(record.waitedMs, () => {
      if (request.on_wait_timeout === 'CANCEL') this.#cancel(statement);
      return this.#view(statement);
    });
  }

  // Done here and not by an event, which would keep an idle workspace's clock running.
  #forgetOldResults(): void {
    for (const [id, { record }] of this.#statements) {
      if (isOpen(record) || record.at + RESULT_LIFE_MS > this.#world.now) return;
      this.#statements.delete(id);
    }
  }

  #execute(statement: Statement, principal: Principal, rowLimit = Infinity): void {
    const { record } = statement;
    record.state = 'FAILED';
    record.error = this.fails?.(record.statement);
    if (record.error !== undefined) return;
    try {
      const parameters = new Map(Object.entries(record.parameters));
      const { columns, rows } = executeSql(record.statement, {
        tables: this.#tables,
        list: this.#list,
        principal,
        parameters,
        statementId: record.id,
      });
      statement.result = { columns, rows: rows.slice(0, rowLimit), truncated: rows.length > rowLimit };
      record.state = 'SUCCEEDED';
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      record.error = error.message;
      statement.sqlState = error.sqlState;
    }
  }

  #view(statement: Statement) {
    const { record, result, sqlState } = statement;
    const error = record.error && { error_code: 'BAD_REQUEST', message: record.error };
    const head = { statement_id: record.id, status: { state: record.state, error, sql_state: sqlState } };
    if (!result) return head;
    const columns = Object.entries(result.columns).map(([name, type], position) => ({
      name,
      position,
      type_name: type,
      type_text: type === 'LONG' ? 'BIGINT' : type,
    }));
    const chunks = Array.from({ length: Math.ceil(result.rows.length / this.rowsPerChunk) }, (_, index) => {
      const offset = index * this.rowsPerChunk;
      return {
        chunk_index: index,
        row_offset: offset,
        row_count: Math.min(this.rowsPerChunk, result.rows.length - offset),
      };
    });
    const manifest = {
      format: 'JSON_ARRAY',
      schema: { column_count: columns.length, columns },
      total_row_count: result.rows.length,
      total_chunk_count: chunks.length,
      chunks: unlessEmpty(chunks),
      truncated: result.truncated,
    };
    return { ...head, manifest, result: result.rows.length > 0 ? this.#chunk(statement, 0) : {} };
  }

  #chunk({ record, result }: Statement, index: number) {
    const offset = index * this.rowsPerChunk;
    const rows = result?.rows.slice(offset, offset + this.rowsPerChunk) ?? [];
    if (!result || rows.length === 0) throw new ApiError(`The statement has no chunk ${index}.`);
    const link = `/api/2.0/sql/statements/${record.id}/result/chunks/${index + 1}`;
    return {
      chunk_index: index,
      row_offset: offset,
      row_count: rows.length,
      data_array: rows.map((row) => row.map((cell) => (cell === null ? null : String(cell)))),
      ...(offset + rows.length < result.rows.length && { next_chunk_index: index + 1, next_chunk_internal_link: link }),
    };
  }
}
