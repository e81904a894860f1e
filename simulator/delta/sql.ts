import type { Principal } from '../http/auth.ts';
import { column, parsePredicate, NAME, syntaxError, unquote } from './predicate.ts';
import { type Cell, type Commit, countDuplicates, SqlError, type Table, type Tables } from './tables.ts';

export interface ResultSet {
  /** Type names by column name. */
  columns: Record<string, string>;
  rows: Cell[][];
}

interface Context {
  tables: Tables;
  list: (uri: string) => ResultSet;
  principal: Principal;
  statementId?: string;
  parameters: Map<string, string | null>;
}
type Parts = Record<string, string | undefined>;

const BY_PATH = 'delta\\.`(?:[^`]|``)+`';
const TABLE = `(?<table>${NAME}\\.${NAME}\\.${NAME}|${BY_PATH})`;
const WHERE = 'WHERE \\((?<predicate>.+)\\)';
const HISTORY_COLUMNS = {
  version: 'LONG',
  timestamp: 'TIMESTAMP',
  userId: 'STRING',
  userName: 'STRING',
  operation: 'STRING',
  operationParameters: 'MAP',
  job: 'STRUCT',
  notebook: 'STRUCT',
  queryHistoryStatementId: 'STRING',
  clusterId: 'STRING',
  readVersion: 'LONG',
  isolationLevel: 'STRING',
  isBlindAppend: 'BOOLEAN',
  operationMetrics: 'MAP',
  userMetadata: 'STRING',
  engineInfo: 'STRING',
};

function historyRow({ version, at, user, operation, parameters, job, statementId, metrics }: Commit): Cell[] {
  const cells: Record<keyof typeof HISTORY_COLUMNS, Cell> = {
    version,
    timestamp: new Date(at).toISOString(),
    userId: '1',
    userName: user,
    operation,
    // A value of this map can be null.
    operationParameters: JSON.stringify(
      operation.startsWith('CREATE') ? { description: null, ...parameters } : parameters,
    ),
    job: job ? JSON.stringify({ ...job, workspaceId: null }) : null,
    notebook: null,
    queryHistoryStatementId: statementId ?? null,
    clusterId: job ? '1103-120000-simulate' : null,
    readVersion: version > 0 ? version - 1 : null,
    isolationLevel: 'WriteSerializable',
    // Real appends can show false too, so a reader has to go by the mode.
    isBlindAppend: false,
    operationMetrics: JSON.stringify(metrics, (key, value: number) => (key ? String(value) : value)),
    userMetadata: null,
    engineInfo: 'Databricks-Runtime/16.4.x-scala2.12',
  };
  return Object.values(cells);
}

const names = (list = '') => list.match(new RegExp(NAME, 'g'))?.map(unquote) ?? [];

const writerOf = ({ principal, statementId }: Context) => ({ user: principal.name, statementId });

function open({ table }: Parts, { tables, principal }: Context, right: 'SELECT' | 'MODIFY'): Table {
  const isPath = /^delta\./i.test(table!);
  const name = isPath ? table! : names(table).join('.');
  if (principal.lacks?.includes(right)) {
    throw new SqlError('INSUFFICIENT_PERMISSIONS', `User does not have ${right} on Table '${name}'.`, '42501');
  }
  if (isPath && !tables.has(name))
    throw new SqlError(
      'DELTA_PATH_DOES_NOT_EXIST',
      `${names(table)[0]} doesn't exist, or is not a Delta table.`,
      '42K03',
    );
  return tables.get(name);
}

function openLineage({ lacks = [] }: Principal): void {
  if (lacks.includes('SELECT'))
    throw new SqlError('INSUFFICIENT_PERMISSIONS', "User does not have USE SCHEMA on Schema 'system.access'.", '42501');
}

function matching(table: Table, { predicate }: Parts, { parameters }: Context) {
  return [...table.rows].filter(predicate === undefined ? () => true : parsePredicate(predicate, table, parameters));
}

const STATEMENTS: [string, (parts: Parts, context: Context) => ResultSet][] = [
  [
    `DESCRIBE HISTORY ${TABLE} LIMIT (?<limit>\\d+)`,
    (parts, context) => {
      const { commits, oldestLogged, kind } = open(parts, context, 'SELECT');
      if (kind.type.endsWith('VIEW'))
        throw new SqlError('EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE', "'DESCRIBE HISTORY' expects a table.", '42809');
      if (kind.format !== 'DELTA')
        throw new SqlError('DELTA_ONLY_OPERATION', 'DESCRIBE HISTORY is only supported for Delta tables.', '0AKDD');
      const shown = commits.slice(Math.max(oldestLogged, commits.length - Number(parts.limit)));
      return { columns: HISTORY_COLUMNS, rows: shown.reverse().map(historyRow) };
    },
  ],
  [
    `SELECT (?<position>\\d+) AS position, \\* FROM \\((?<inner>DESCRIBE HISTORY .+)\\)`,
    ({ position, inner = '' }, context) => {
      const { columns, rows } = executeSql(inner, context);
      return { columns: { position: 'INT', ...columns }, rows: rows.map((row) => [Number(position), ...row]) };
    },
  ],
  [
    `SELECT table_name, table_type, data_source_format FROM (?<catalog>${NAME})\\.information_schema\\.tables WHERE table_schema = :schema`,
    ({ catalog = '' }, { tables, parameters, principal }) => {
      const schema = parameters.get('schema');
      if (schema === undefined)
        throw new SqlError('UNBOUND_SQL_PARAMETER', 'Found the unbound parameter: schema.', '42P02');
      // The information schema hides what its reader may not see, and holds names in lower case.
      const visible = principal.lacks?.includes('SELECT') ? [] : tables.namesIn(unquote(catalog), schema ?? '');
      const rows = visible.map((name) => {
        const { type, format } = tables.get(`${unquote(catalog)}.${schema}.${name}`).kind;
        return [name, type, format];
      });
      return { columns: { table_name: 'STRING', table_type: 'STRING', data_source_format: 'STRING' }, rows };
    },
  ],
  [
    `SELECT count\\(\\*\\) FROM ${TABLE}(?: ${WHERE})?`,
    (parts, context) => ({
      columns: { 'count(1)': 'LONG' },
      rows: [[matching(open(parts, context, 'SELECT'), parts, context).length]],
    }),
  ],
  [
    `LIST '(?<uri>[^']*)'`,
    ({ uri = '' }, { list }) =>
      list(uri.replace(/\\u(\w{4})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))),
  ],
  [
    `DELETE FROM ${TABLE} ${WHERE}`,
    (parts, context) => {
      const table = open(parts, context, 'MODIFY');
      const rows = matching(table, parts, context);
      table.delete(rows, parts.predicate ?? '', writerOf(context));
      return { columns: { num_affected_rows: 'LONG' }, rows: [[rows.length]] };
    },
  ],
  [
    `RESTORE TABLE ${TABLE} TO (?:VERSION AS OF (?<version>\\d+)|TIMESTAMP AS OF '(?<timestamp>[\\d-]+ [\\d:.]+)')`,
    (parts, context) => {
      const table = open(parts, context, 'MODIFY');
      const { version, timestamp } = parts;
      const time = Date.parse(`${timestamp?.replace(' ', 'T')}Z`);
      const target = timestamp ? table.commits.findLastIndex(({ at }) => at <= time) : Number(version);
      table.restore(target, writerOf(context), timestamp);
      const { numRemovedFiles = 0, numRestoredFiles = 0 } = table.commits.at(-1)?.metrics ?? {};
      return {
        columns: { num_removed_files: 'LONG', num_restored_files: 'LONG' },
        rows: [[numRemovedFiles, numRestoredFiles]],
      };
    },
  ],
  [
    `SELECT count\\(\\*\\), coalesce\\(sum\\(copies - 1\\), 0\\) FROM \\(SELECT count\\(\\*\\) AS copies FROM ${TABLE}` +
      `(?: ${WHERE})? GROUP BY (?<keys>${NAME}(?:, ${NAME})*) HAVING count\\(\\*\\) > 1\\)`,
    (parts, context) => {
      const table = open(parts, context, 'SELECT');
      const keys = names(parts.keys).map((name) => column(table, name));
      const found = countDuplicates(matching(table, parts, context), keys);
      return {
        columns: { 'count(1)': 'LONG', 'coalesce(sum((copies - 1)), 0)': 'LONG' },
        rows: [[found.keys, found.rows]],
      };
    },
  ],
  [
    `SELECT DISTINCT entity_type, entity_id FROM system\\.access\\.table_lineage WHERE source_table_full_name = :table AND event_date >= CAST\\(:since AS DATE\\) AND entity_id IS NOT NULL LIMIT (?<limit>\\d+)`,
    ({ limit }, { tables, parameters }) => ({
      columns: { entity_type: 'STRING', entity_id: 'STRING' },
      rows: tables
        .readers(parameters.get('table') ?? '', Date.parse(parameters.get('since') ?? ''))
        .slice(0, Number(limit)),
    }),
  ],
  [
    // Only the outline of this statement is checked.
    `SELECT DISTINCT (?<job>.+) AS job_id, target_table_full_name FROM system\\.access\\.table_lineage WHERE event_date >= CAST\\(:since AS DATE\\) .+`,
    (_parts, { tables, parameters, principal }) => {
      openLineage(principal);
      const rows = tables.lineage(Date.parse(parameters.get('since') ?? ''));
      return { columns: { job_id: 'STRING', target_table_full_name: 'STRING' }, rows };
    },
  ],
  [
    // As above. Lineage names the job's run and no task, which is the less convenient of the two that it may do.
    `SELECT DISTINCT job_id, run_id, (?<source>.+) AS source, target FROM \\(.+ FROM system\\.access\\.table_lineage WHERE event_date >= CAST\\(:since AS DATE\\)\\) .+`,
    (_parts, { tables, parameters, principal }) => {
      openLineage(principal);
      const asked = new Set(parameters.get('runs')?.split(','));
      const rows = tables
        .lineageEvents(Date.parse(parameters.get('since') ?? ''))
        .map(({ jobId, runId, source, target }) => [
          jobId,
          ...(asked.has(runId) ? [runId, source] : [null, null]),
          target,
        ]);
      return {
        columns: { job_id: 'STRING', run_id: 'STRING', source: 'STRING', target: 'STRING' },
        rows: [...new Map(rows.map((row) => [row.join(), row])).values()],
      };
    },
  ],
];
const GRAMMAR = STATEMENTS.map(
  ([pattern, run]) => [new RegExp(`^${pattern.replaceAll(' ', '\\s+')}$`, 'is'), run] as const,
);

export const partsOfUnion = (statement: string): string[] => statement.split(/ UNION ALL (?=SELECT \d+ AS position)/);

/** Runs one of the statements that tuckpoint sends. Any other is a SqlError. */
export function executeSql(statement: string, context: Context): ResultSet {
  const united = partsOfUnion(statement);
  if (united.length > 1) {
    const results = united.map((part) => executeSql(part, context));
    // A union keeps no order.
    return { columns: results[0]!.columns, rows: results.flatMap(({ rows }) => rows).reverse() };
  }
  for (const [pattern, run] of GRAMMAR) {
    const parts = pattern.exec(statement.trim())?.groups;
    if (parts) return run(parts, context);
  }
  throw syntaxError(statement);
}
