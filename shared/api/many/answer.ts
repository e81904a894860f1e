import pMap, { pMapIterable } from 'p-map';
import { DAILY_CAP_KEY } from '../../decide/checks/limits.ts';
import { LEDGER_CONCURRENCY } from '../../ledger/table.ts';
import { isHarmlessToWaive } from '../../model/waivers.ts';
import { findWorkspace } from '../../services.ts';
import { SECOND } from '../../util/clock.ts';
import { Conflict, NotFound } from '../../util/errors.ts';
import { prepareApproval } from '../approve.ts';
import { holdNamed } from '../hold.ts';
import type { OperationContext } from '../operation.ts';
import type { Answered, Answers } from '../operations/answer-holds.ts';
import { runHeadingOf } from '../operations/run-status.ts';
import { prepareRejection } from '../reject.ts';
import { answeredReasons, furtherReasons } from './further.ts';

/** No hold is begun after this long, which leaves those under way time to end within API Gateway's 30 seconds. */
const TIME_BUDGET_MS = 10 * SECOND;
const JOBS_AT_ONCE = 8;
const READ_AHEAD = 4;

type Hold = Answers['holds'][number];

/** Jobs go side by side. A job's runs are checked a few at a time, and recorded in order, so each finds those ahead of it. */
export async function answerEach(context: OperationContext, workspace: string, request: Answers) {
  const { holds, note, ...given } = request;
  const { ledger, clock, workspaces } = context.services;
  findWorkspace(workspaces, workspace);
  const deadline = clock.now() + TIME_BUDGET_MS;
  const since = Math.min(request.since ?? Infinity, clock.now());
  const results: Answered[] = [];
  const withJob = async (one: Hold) => {
    const run = { workspace, runId: one.runId };
    return { ...one, jobId: runHeadingOf(run, await ledger.record(run)).jobId };
  };
  const jobs = Map.groupBy(await pMap(holds, withJob, { concurrency: LEDGER_CONCURRENCY }), ({ jobId }) => jobId);
  await pMap(jobs.values(), answerInOrder, { concurrency: JOBS_AT_ONCE });
  return { since, results };

  async function answerInOrder(ofJob: Hold[]): Promise<void> {
    const isLate = () => results.length > 0 && clock.now() > deadline;
    if (isLate()) return;
    const check = async (one: Hold) => ({
      runId: one.runId,
      record: await prepare(one).catch((error: Error) => () => Promise.reject(error)),
    });
    for await (const { runId, record } of pMapIterable(ofJob, check, { concurrency: READ_AHEAD })) {
      const answered = await record().then(
        (): Answered => ({ runId, result: given.answer === 'approve' ? 'approved' : 'rejected' }),
        (error: Error): Answered => ({
          runId,
          result: error instanceof Conflict || error instanceof NotFound ? 'left' : 'failed',
          why: error.message,
        }),
      );
      results.push(answered);
      // A newer run must not overtake one whose approval can still be tried again.
      if (isLate() || (answered.result === 'failed' && given.answer === 'approve')) return;
    }
  }

  async function prepare({ runId, hold }: Hold): Promise<() => Promise<unknown>> {
    const run = { workspace, runId };
    const record = await ledger.record(run);
    const open = holdNamed(runId, record, hold, clock.now());
    const further = furtherReasons(given, record!, open);
    if (further) throw new Conflict(further.why);
    if (given.answer === 'reject') return prepareRejection(context, run, { hold, note });
    // A run that an older one stopped still has its error, as a note that was approved before.
    const earlier = record!.approval?.failure === open.failure ? record!.approval.covers : [];
    const renewed = open.reasons.filter((reason) => earlier.includes(reason.key) && isHarmlessToWaive(reason));
    const keys = [...answeredReasons(given, open), ...renewed].map(({ key }) => key);
    // The cap bounds what tuckpoint does unasked. This person has counted the runs.
    return prepareApproval(context, run, { hold, note }, { covers: [...new Set([...keys, DAILY_CAP_KEY])], since });
  }
}
