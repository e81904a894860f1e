import { outcomeRowSchema, type OutcomeRow } from '../model/outcome-row.ts';
import type { RunRef } from '../model/runs/ids.ts';
import { bytesOf } from '../util/size.ts';
import { runPartition } from './ledger.ts';
import { packed, unpacked } from './packing.ts';
import { parseItem, timeKey, type Table } from './table.ts';
import { runViewSchema, type RunView } from './view.ts';

// What is kept for people to read afterwards. No decision depends on it.
// pk                       sk
// run#<workspace>#<run>    view#<repairs so far>
// outcomes#<workspace>     <time>#<run>#<outcome id>

const MAX_PACKED_BYTES = 390_000;

/** Keeps the latest view of each failure. One too large for an item is skipped: it must never stop a repair. */
export async function putView(table: Table, run: RunRef, view: RunView): Promise<void> {
  const item = packed(view);
  const sk = `view#${String(Math.max(0, view.rounds.length - 1)).padStart(4, '0')}`;
  if (item.packed.byteLength <= MAX_PACKED_BYTES) await table.put({ pk: runPartition(run), sk }, item);
}

/** Oldest first. */
export const readViews = (table: Table, run: RunRef): Promise<RunView[]> =>
  table.list(runPartition(run), 'view#', unpacked(runViewSchema));

export const putOutcomeRow = (table: Table, row: OutcomeRow): Promise<boolean> =>
  table.put({ pk: `outcomes#${row.workspace}`, sk: `${timeKey(row.at)}#${row.runId}#${row.outcomeId}` }, row);

const ROWS_A_PAGE = 1000;
/** Within the 6 MB of a Lambda function's reply, in which the page's JSON is escaped once more. */
const BYTES_A_PAGE = 2_500_000;

/** A page of the outcomes since `from`, oldest first. There are more if it has a cursor. */
export async function readOutcomeRows(table: Table, workspace: string, from: number, cursor?: string) {
  const items = await table.after(`outcomes#${workspace}`, cursor ?? timeKey(from), ROWS_A_PAGE);
  let bytes = 0;
  const page = items.filter((item, index) => (bytes += bytesOf(item)) <= BYTES_A_PAGE || index === 0);
  const isLast = page.length === items.length && items.length < ROWS_A_PAGE;
  return {
    rows: page.map((item) => parseItem(outcomeRowSchema, item)),
    cursor: isLast ? undefined : String(page.at(-1)?.sk),
  };
}
