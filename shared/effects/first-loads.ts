import type { RecordedWrite, Recorder } from './recorder.ts';
import { isSameLine } from './sites.ts';
import { contains } from './targets.ts';

// "If the table exists, merge, or else create it." Once an attempt has created it, a rerun takes the other branch, which
// must then leave the table as it is.

/** Whether a rerun may make this write in place of the one that created the table, and to another end. */
export function replacesFirstLoad(write: RecordedWrite, recorder: Recorder): boolean {
  const { writes } = recorder;
  // What stands for a table that is not there is no write of the task's.
  const isFirstLoad = ({ cleared }: RecordedWrite) => cleared.some((one) => !writes.includes(one));
  if (!write.target.delta || write.operation === 'create' || isFirstLoad(write)) return false;
  // It is the load that follows which is judged.
  if (write.operation === 'delete' && writes.some((one) => one.operation === 'append' && one.cleared.includes(write)))
    return false;
  return recorder
    .writesTo(write.target)
    .some(
      (other) =>
        other.rows &&
        other.rows !== write.rows &&
        isFirstLoad(other) &&
        !write.after.includes(other) &&
        !other.after.includes(write),
    );
}

/** "Try to merge, and create the table if that fails": whether other rows are loaded where this write has raised. */
export function replacesFallback(write: RecordedWrite, recorder: Recorder): boolean {
  // Only writes to Delta tables are in `after`.
  if (!write.mayBeCaught || !write.target.delta || write.operation === 'create') return false;
  return recorder
    .writesTo(write.target)
    .some(
      (other) =>
        other.after.includes(write) &&
        other.isConditional &&
        other.rows &&
        other.rows !== write.rows &&
        (other.operation === 'create' || (other.operation === 'overwrite' && !other.where)) &&
        contains(other.target, write.target) &&
        !isSameLine(other.site, write.site),
    );
}
