import type { Operations } from '../operations.ts';
import { HOLDS_A_REQUEST, type Answered, type Answers } from '../operations/answer-holds.ts';

interface Previewed {
  runId: string;
  hold: string;
  jobId?: string;
}

/** Why a hold has to wait for one whose approval failed, if it does. A run of no known job may be of any. */
function whyBehind({ jobId }: Previewed, failed: readonly Previewed[]): string | undefined {
  if (jobId && failed.some((one) => one.jobId === jobId))
    return 'An older run of its job could not be approved, and has to go first.';
  const mayBeBehind = failed.some((one) => !jobId || !one.jobId);
  return mayBeBehind ? 'An older run, which may be of its job, could not be approved.' : undefined;
}

/**
 * Answers the holds of a preview, in as many requests as that takes, and gives each one's result. If a request throws,
 * its holds may have been answered. Answering them again is harmless, since each is bound to its id.
 */
export async function* answerAll(
  operations: Pick<Operations, 'answerHolds'>,
  workspace: string,
  answer: Omit<Answers, 'holds' | 'since'>,
  previewed: readonly Previewed[],
): AsyncGenerator<Answered> {
  const waiting = new Map(previewed.map((one) => [one.runId, one]));
  let since: number | undefined;
  while (waiting.size > 0) {
    const holds = [...waiting.values()].slice(0, HOLDS_A_REQUEST).map(({ runId, hold }) => ({ runId, hold }));
    const response = await operations.answerHolds(workspace, { ...answer, since, holds });
    since = response.since;
    const failed = response.results.flatMap(({ runId, result }) => (result === 'failed' ? waiting.get(runId)! : []));
    for (const answered of response.results) {
      waiting.delete(answered.runId);
      yield answered;
    }
    if (answer.answer !== 'approve') continue;
    for (const one of waiting.values()) {
      const why = whyBehind(one, failed);
      if (!why) continue;
      waiting.delete(one.runId);
      yield { runId: one.runId, result: 'failed', why };
    }
  }
}
