import type { CodeApi } from '../../databricks/code.ts';
import type { ExportedNotebook } from '../../databricks/notebook-export.ts';
import type { Language, Notebook } from '../../effects/task-code.ts';
import { endingOf } from '../../model/runs/results.ts';
import type { Attempt } from '../../model/runs/run.ts';
import { SECOND } from '../../util/clock.ts';
import { orRefusal, ReadFailed } from '../../util/errors.ts';

/** The notebook that an attempt ran. */
export interface Ran {
  notebook: Notebook;
  /** The cells that it never started, counted from 1. */
  skipped: ReadonlySet<number>;
  /** The cell that failed, likewise. */
  failedIn?: number;
}

type Cell = ExportedNotebook['cells'][number];

const LANGUAGES: readonly Language[] = ['python', 'sql', 'scala', 'r'];
/** Between the driver's clock and that of the Jobs service. */
const SKEW_MS = 5 * SECOND;

const saysSkipped = ({ errorSummary }: Cell) => errorSummary === 'Command skipped';
const hasFailed = (cell: Cell) => cell.state === 'error' && !saysSkipped(cell) && Boolean(cell.startTime);

/**
 * Whether an export is this attempt's, and shows how it ended. One with other times is stale, and one of a failure
 * with no failed cell, as after a time-out, may be cut short.
 */
function isUsable({ language, cells }: ExportedNotebook, { startedAt, endedAt, status }: Attempt): boolean {
  const times = cells.flatMap(({ startTime, finishTime }) => [startTime || [], finishTime || []].flat());
  return (
    LANGUAGES.some((one) => one === language?.toLowerCase()) &&
    times.length > 0 &&
    times.every((time) => time >= startedAt - SKEW_MS && time <= endedAt + SKEW_MS) &&
    (endingOf(status) === 'succeeded' || cells.some(hasFailed))
  );
}

/** Absent if the attempt has no export that can be believed. It throws only for an outage. */
export async function readExport(code: CodeApi, attempt: Attempt): Promise<Ran | undefined> {
  if (attempt.task.kind !== 'notebook') return undefined;
  const exported = await orRefusal(code.exportRun(attempt.id, (one) => isUsable(one, attempt)));
  if (!exported || exported instanceof ReadFailed) return undefined;
  const { cells } = exported;
  const failed = cells.findIndex(hasFailed);
  const neverStarted = (cell: Cell, index: number) =>
    failed >= 0 && index > failed && saysSkipped(cell) && !cell.startTime && !cell.finishTime;
  return {
    notebook: { language: exported.language!.toLowerCase() as Language, cells: cells.map(({ command }) => command) },
    failedIn: failed < 0 ? undefined : failed + 1,
    skipped: new Set(cells.flatMap((cell, index) => (neverStarted(cell, index) ? index + 1 : []))),
  };
}
