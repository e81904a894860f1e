import * as z from 'zod';
import type { Rows, Statement } from '../model/delta/statements.ts';
import { SECOND } from '../util/clock.ts';
import { ignoring, NotFound, Unavailable } from '../util/errors.ts';
import type { Http } from './http.ts';
import { quoted } from './messages.ts';
import { queryHistory } from './query-history.ts';
import { count, flag, listOf, maybe, text } from './wire.ts';

export type StatementResult =
  | { state: 'pending'; id: string }
  | ({ state: 'succeeded'; id: string } & Rows)
  // A SQL error, a cancelled statement, or a result that was cut short or has expired.
  | { state: 'failed'; id: string; message: string };

const STATEMENTS = '/api/2.0/sql/statements';

const chunkSchema = z.object({
  data_array: listOf(z.array(z.string().nullable())),
  next_chunk_index: count,
  next_chunk_internal_link: text,
});
type Chunk = z.infer<typeof chunkSchema>;

const idSchema = z.object({ statement_id: z.string().min(1) });
const statementId = idSchema.transform((reply) => reply.statement_id);

const statementSchema = idSchema.extend({
  status: z.object({ state: z.string(), error: maybe(z.object({ error_code: text, message: text })) }),
  manifest: maybe(
    z.object({
      schema: maybe(z.object({ columns: listOf(z.object({ name: z.string(), position: count })) })),
      total_chunk_count: count,
      total_row_count: count,
      truncated: flag,
    }),
  ),
  result: maybe(chunkSchema),
});
type WireStatement = z.infer<typeof statementSchema>;

/** A result sent inline is at most 25 MiB, which is a few chunks. */
const MAX_CHUNKS = 1000;

export const WAIT_SECONDS = 10;

const EXPIRED = 'Databricks no longer has the result of the statement.';

const pathOf = (id: string) => `${STATEMENTS}/${encodeURIComponent(id)}`;
const failed = (id: string, message: string): StatementResult => ({ state: 'failed', id, message });

export function sqlApi(http: Http, warehouseId: string) {
  function submission({ sql, parameters = {} }: Statement, waitSeconds: number) {
    const values = Object.entries(parameters).map(([name, value]) => ({ name, value }));
    const body = {
      warehouse_id: warehouseId,
      statement: sql,
      parameters: values.length > 0 ? values : undefined,
      wait_timeout: `${waitSeconds}s`,
      on_wait_timeout: 'CONTINUE',
      disposition: 'INLINE',
      format: 'JSON_ARRAY',
    };
    return { path: STATEMENTS, body, waitMs: waitSeconds * SECOND };
  }

  /** Chunks are asked for by number. A link says only that there is another: it could name any address. */
  async function readCells({ statement_id: id, manifest, result }: WireStatement): Promise<Rows['cells']> {
    const chunks: Chunk[] = result ? [result] : [];
    const what = `the result of statement ${quoted(id)}`;
    const hasMore = (last?: Chunk) =>
      last?.next_chunk_index !== undefined ||
      Boolean(last?.next_chunk_internal_link) ||
      (manifest?.total_row_count !== 0 && chunks.length < (manifest?.total_chunk_count ?? 0));
    while (hasMore(chunks.at(-1))) {
      if (chunks.length === MAX_CHUNKS) throw new Unavailable(`Could not read ${what}: its chunks do not end`);
      chunks.push(await http.read(what, { path: `${pathOf(id)}/result/chunks/${chunks.length}` }, chunkSchema));
    }
    return chunks.flatMap((chunk) => chunk.data_array);
  }

  async function succeeded(statement: WireStatement): Promise<StatementResult> {
    const { statement_id: id, manifest } = statement;
    if (manifest?.truncated) return failed(id, 'Databricks cut the result short.');
    const cells = await readCells(statement);
    const total = manifest?.total_row_count ?? cells.length;
    if (cells.length !== total) return failed(id, `Databricks sent ${cells.length} rows of a result of ${total}.`);
    const columns = (manifest?.schema?.columns ?? []).toSorted((a, b) => (a.position ?? 0) - (b.position ?? 0));
    return { state: 'succeeded', id, columns: columns.map(({ name }) => name), cells };
  }

  async function toResult(statement: WireStatement): Promise<StatementResult> {
    const { statement_id: id, status } = statement;
    switch (status.state) {
      case 'SUCCEEDED':
        return (await succeeded(statement).catch(ignoring(NotFound))) ?? failed(id, EXPIRED);
      case 'FAILED':
        return failed(id, quoted(status.error?.message ?? status.error?.error_code ?? 'The statement failed.'));
      case 'CANCELED':
        return failed(id, 'The statement was cancelled.');
      case 'CLOSED':
        return failed(id, EXPIRED);
      // PENDING, RUNNING, or a state that we do not know, which is no evidence of an end.
      default:
        return { state: 'pending', id };
    }
  }

  return {
    /** Query History, as the identity that submits these statements sees it. */
    listQueries: queryHistory(http),

    /** Runs a statement that only reads, waiting up to ten seconds for it unless told otherwise. Every chunk is read. */
    query: (statement: Statement, { waitSeconds } = { waitSeconds: WAIT_SECONDS }) =>
      http
        .read(`a result from SQL warehouse ${warehouseId}`, submission(statement, waitSeconds), statementSchema)
        .then(toResult),

    /** Submits a statement that changes a table, once. It does not wait, so that nothing slow can lose the id. */
    change: (statement: Statement) => http.write(submission(statement, 0), statementId),

    async poll(id: string) {
      const reading = http.read(`statement ${quoted(id)}`, { path: pathOf(id) }, statementSchema);
      return (await reading.then(toResult, ignoring(NotFound))) ?? failed(id, EXPIRED);
    },
  };
}

export type SqlApi = ReturnType<typeof sqlApi>;
