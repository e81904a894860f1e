import { stringify } from 'csv-stringify/sync';
import type { OutcomeRow } from '../../shared/model/outcome-row.ts';
import { moment } from '../../shared/text/phrases.ts';
import { oneLine } from '../../shared/text/plain.ts';

type Cell = string | number | boolean | null;

const timeOf = (at?: number) => (at === undefined ? undefined : moment(at));
const TIMES = new Set<unknown>(['time', 'failedAt', 'recoveredAt']);

const COLUMNS = {
  time: (row) => moment(row.at),
  workspace: (row) => row.workspace,
  jobId: (row) => row.jobId,
  jobName: (row) => row.jobName,
  runId: (row) => row.runId,
  outcome: (row) => row.outcome,
  outcomeId: (row) => row.outcomeId,
  repairs: (row) => row.repairs,
  reasonCode: (row) => row.code,
  reason: (row) => row.message,
  failedTask: (row) => row.cause?.task,
  causeKind: (row) => row.cause?.kind,
  causeRule: (row) => row.cause?.rule,
  error: (row) => row.cause?.summary,
  approvedBy: (row) => row.approvedBy,
  runUrl: (row) => row.runUrl,
  team: (row) => row.team,
  failedAt: (row) => timeOf(row.failedAt),
  recoveredAt: (row) => timeOf(row.recoveredAt),
  repairedBy: (row) => row.repairedBy,
  needsPerson: (row) => row.needsPerson,
  firstRunId: (row) => row.firstRunId,
  successorRunId: (row) => row.successorId,
  appendedTo: (row) => row.appends?.map(({ table }) => table).join(' '),
  rolledBack: (row) => row.rolledBack?.join(' '),
} satisfies Record<string, (row: OutcomeRow) => Cell | undefined>;

export const COLUMN_NAMES = Object.keys(COLUMNS);

/** The same flat record in every format, with each text on one line and free of control characters. */
export function exportRecord(row: OutcomeRow): Record<string, Cell> {
  const clean = (value: Cell = null) => (typeof value === 'string' ? oneLine(value, Infinity) : value);
  return Object.fromEntries(Object.entries(COLUMNS).map(([name, read]) => [name, clean(read(row))]));
}

/** Text that a spreadsheet would take for a number, a date or a truth value. Quotes do not stop it, and it keeps 15 digits. */
const CONVERTED =
  /^[.(\p{Sc}]?\d|^(?:true|false)$|^(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[ ./-]?\d/iu;

const CSV = {
  record_delimiter: 'windows',
  quoted_string: true,
  escape_formulas: true,
  cast: {
    boolean: String,
    string: (text, { column }) => (!TIMES.has(column) && CONVERTED.test(text) ? `'${text}` : text),
  },
} satisfies Parameters<typeof stringify>[1];

export const FORMATS = {
  jsonl: { header: '', line: (row: OutcomeRow) => `${JSON.stringify(exportRecord(row))}\n` },
  csv: {
    // Without the byte order mark, Excel reads UTF-8 as a legacy code page.
    header: stringify([COLUMN_NAMES], { ...CSV, bom: true }),
    line: (row: OutcomeRow) => stringify([exportRecord(row)], { ...CSV, columns: COLUMN_NAMES }),
  },
};
