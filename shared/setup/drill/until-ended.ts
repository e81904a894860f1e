import { stillGoing } from '../../decide/prechecks.ts';
import { Progress, roundIdOf } from '../../model/runs/progress.ts';
import type { Run } from '../../model/runs/run.ts';
import { clamp } from '../../util/clamp.ts';
import { MINUTE, SECOND } from '../../util/clock.ts';
import { Unavailable } from '../../util/errors.ts';
import { poll } from '../../util/retry.ts';
import type { SetupContext } from '../context.ts';

/** Time for a cluster to start, twice over. */
const RUN_TIMEOUT_MS = 30 * MINUTE;

/** A run being watched, until `signal` says to stop. */
export interface Watch {
  context: SetupContext;
  runId: string;
  signal: AbortSignal;
}

/** Reads the run until a round of it has ended: `original`, or a repair's id. It polls most often at first, to time the lag. */
export async function untilEnded(
  { context, runId, signal }: Watch,
  round: string,
  seen?: (run: Run) => void,
): Promise<Run> {
  const { clock, databricks } = context;
  const began = clock.now();
  const hasEnded = (run: Run) =>
    (round === 'original' || roundIdOf(run) === round) &&
    !stillGoing({ run, progress: new Progress(run), recorded: { repairsSeen: 0 } });
  const last = await poll(clock, () => databricks.jobs.getRun(runId), {
    until(run) {
      seen?.(run);
      return hasEnded(run);
    },
    delayMs: () => clamp((clock.now() - began) / 10, SECOND / 10, 2 * SECOND),
    timeoutMs: RUN_TIMEOUT_MS,
    signal,
  });
  if (hasEnded(last)) return last;
  throw new Unavailable(`Run ${runId} has not ended in ${RUN_TIMEOUT_MS / MINUTE} minutes.`);
}
