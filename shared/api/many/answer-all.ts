import type { Operations } from '../operations.ts';
import { HOLDS_A_REQUEST, type Answered, type Answers } from '../operations/answer-holds.ts';

const BEHIND_A_FAILURE = 'An older run of its job could not be approved, and has to go first.';

/**
 * Answers the holds of a preview, in as many requests as that takes, and gives each one's result. If a request throws,
 * its holds may have been answered. Answering them again is harmless, since each is bound to its id.
 */
export async function* answerAll(
  operations: Pick<Operations, 'answerHolds'>,
  workspace: string,
  answer: Omit<Answers, 'holds' | 'since'>,
  previewed: readonly { runId: string; hold: string; jobId?: string }[],
): AsyncGenerator<Answered> {
  const waiting = new Map(previewed.map((one) => [one.runId, one]));
  let since: number | undefined;
  while (waiting.size > 0) {
    const holds = [...waiting.values()].slice(0, HOLDS_A_REQUEST).map(({ runId, hold }) => ({ runId, hold }));
    const response = await operations.answerHolds(workspace, { ...answer, since, holds });
    since = response.since;
    for (const answered of response.results) {
      const { jobId } = waiting.get(answered.runId)!;
      waiting.delete(answered.runId);
      yield answered;
      if (answered.result !== 'failed' || answer.answer !== 'approve') continue;
      for (const { runId } of waiting.values().filter((other) => other.jobId === jobId)) {
        waiting.delete(runId);
        yield { runId, result: 'failed', why: BEHIND_A_FAILURE };
      }
    }
  }
}
