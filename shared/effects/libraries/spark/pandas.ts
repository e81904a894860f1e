import type { Call } from '../../python/call.ts';
import { plainRows } from '../../rows.ts';
import { path } from '../../uris.ts';
import type { Model } from '../library.ts';
import { perTask } from '../standard/known.ts';

// A frame of pandas on Spark looks like one of pandas, but takes a path with no scheme to be on DBFS.

const state = perTask(() => ({ isUsed: false }));

/** A call that gives a frame of pandas on Spark. */
export function notePandasOnSpark({ py }: Call): void {
  state(py).isUsed = true;
}

/** A write of pandas, which is followed as Spark would make it too if the task has such frames. */
export const perhapsOnSpark =
  (write: Model): Model =>
  (call) => {
    const { py } = call;
    const file = call.arg(0, 'path');
    if (state(py).isUsed && typeof file === 'string') {
      const operation = /^(w|overwrite)$/.test(call.text(-1, 'mode') ?? 'w') ? 'overwrite' : 'append';
      py.maybe(() => py.recorder.write(path(file), { operation, rows: plainRows() }));
    }
    return write(call);
  };
