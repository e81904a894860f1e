import pMap from 'p-map';
import { readViews } from '../../ledger/archive.ts';
import { readBacklogEntries } from '../../ledger/backlog.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { LEDGER_CONCURRENCY } from '../../ledger/table.ts';
import { isOlder } from '../../model/backlog.ts';
import { bindingReasons, causeOf, causeOfReason } from '../../model/hold-cause.ts';
import type { Outcome } from '../../model/outcome.ts';
import { isIn, type RunRecord } from '../../model/run-record.ts';
import { riskOfWaiving } from '../../model/waivers.ts';
import { findWorkspace } from '../../services.ts';
import { list } from '../../text/phrases.ts';
import { oneLine } from '../../text/plain.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import { memoize } from '../../util/memoize.ts';
import { notHeld, openHold } from '../hold.ts';
import type { OperationContext } from '../operation.ts';
import { MAX_PREVIEWED, type Answer, type Preview, type Selection } from '../operations/preview-answers.ts';
import { runHeadingOf } from '../operations/run-status.ts';
import { jobRunOf } from '../start-reconcile.ts';
import { answeredReasons, firstLine, furtherReasons, isNamed } from './further.ts';

const MAX_TASKS = 8;
/** Of named runs that the ledger does not know. Each takes calls to Databricks. */
const MAX_LOOK_UPS = 50;

interface Held {
  record: RunRecord;
  hold: Outcome;
}

export async function preview({ services }: OperationContext, workspace: string, selection: Selection) {
  const { ledger, clock, workspaces } = services;
  const { runIds, jobId, causes } = selection;
  findWorkspace(workspaces, workspace);
  const now = clock.now();
  const queued = async (queue: 'held' | 'following') => [...(await ledger.queue(queue, workspace)).keys()];
  const ids = new Set(runIds ?? (await Promise.all([queued('held'), queued('following')])).flat());
  let lookUps = runIds ? MAX_LOOK_UPS : 0;
  async function read(given: string): Promise<[string, RunRecord | undefined]> {
    const record = await ledger.record({ workspace, runId: given });
    if ((record && record.outcome?.reasons[0]?.code !== 'task-run') || lookUps-- <= 0) return [given, record];
    // A task's run stands for its parent.
    const parent = await orFailure(jobRunOf(services, { workspace, runId: given }));
    return parent instanceof ReadFailed ? [given, record] : [parent.runId, await ledger.record(parent)];
  }
  const records = new Map(await pMap(ids, read, { concurrency: LEDGER_CONCURRENCY }));

  const shown: Preview = { toAnswer: [], stillHeld: [], passedOver: [], omitted: 0, underWay: [], otherCauses: [] };
  const matching: Held[] = [];
  const isOfJob = (record: RunRecord) => jobId === undefined || runHeadingOf(record, record).jobId === jobId;
  const isOfCause = (hold: Outcome) => !causes || bindingReasons(hold).some((reason) => isNamed(reason, causes));
  function isAnswered(record: RunRecord): boolean {
    const { approval, outcome, queuedAt } = record;
    if (selection.answer === 'reject') return runIds !== undefined && outcome?.kind === 'rejected';
    if (runIds) return approval !== undefined && (isIn('following', record) || !isIn('held', record));
    // A followed run still has the hold that was approved. The new run of a one-task job has only its place in the queue.
    return isIn('following', record) && queuedAt !== undefined && (!outcome || isOfCause(outcome));
  }
  for (const [runId, record] of records) {
    const hold = openHold(record, now);
    const passOver = (why: string) => runIds && shown.passedOver.push({ runId, why });
    if (record && !isOfJob(record)) passOver(`It is not a run of job ${jobId}.`);
    else if (record && hold && isOfCause(hold)) matching.push({ record, hold });
    else if (hold) {
      shown.otherCauses.push(causeOf(hold).cause);
      passOver(`It is held for ${causeOf(hold).cause}, and not for ${list(causes!)}.`);
    } else if (record && isAnswered(record)) shown.underWay.push(runId);
    else passOver(notHeld(runId, record).message);
  }

  const answerable: Held[] = [];
  for (const one of matching.sort((a, b) => a.hold.at - b.hold.at)) {
    const further = furtherReasons(selection, one.record, one.hold);
    if (further) shown.stillHeld.push({ ...previewed(one), ...further });
    else answerable.push(one);
  }
  const toAnswer = (await describe(ledger, workspace, selection, answerable, now)).slice(0, MAX_PREVIEWED);
  const stillHeld = shown.stillHeld.slice(0, MAX_PREVIEWED);
  const omitted = matching.length - toAnswer.length - stillHeld.length;
  return { ...shown, toAnswer, stillHeld, omitted, otherCauses: [...new Set(shown.otherCauses)] };
}

const previewed = ({ record, hold }: Held) => ({
  ...runHeadingOf(record, record),
  hold: hold.id,
  cause: causeOf(hold).cause,
});

/** In the order in which the runs began. A new run of a one-task job has the place of the run that it replaces. */
async function describe(
  ledger: Ledger,
  workspace: string,
  answer: Answer,
  holds: Held[],
  now: number,
): Promise<Preview['toAnswer']> {
  const backlogOf = memoize((jobId: string) => readBacklogEntries(ledger.table, { workspace, jobId }, now));
  const read = async (one: Held) => {
    const { record, hold } = one;
    const heading = previewed(one);
    const [views, backlog] = await Promise.all([
      readViews(ledger.table, record),
      heading.jobId ? backlogOf(heading.jobId) : [],
    ]);
    const view = views.findLast(({ failure }) => failure === hold.failure);
    const tasks = view?.tasks.filter(({ rerun }) => rerun).map(({ key }) => oneLine(key, 100));
    const reasons = [...Map.groupBy(answeredReasons(answer, hold), causeOfReason)].map(([cause, [reason]]) => ({
      cause,
      message: firstLine(reason!),
      risk: riskOfWaiving(reason!),
    }));
    const start = backlog.find(({ runId }) => runId === record.runId) ?? {
      firstRunId: record.runId,
      startedAt: view?.startedAt ?? hold.at,
    };
    return { start, shown: { ...heading, tasks: tasks?.slice(0, MAX_TASKS), taskCount: tasks?.length, reasons } };
  };
  const all = await pMap(holds, read, { concurrency: LEDGER_CONCURRENCY });
  return all.sort((a, b) => (isOlder(a.start, b.start) ? -1 : 1)).map(({ shown }) => shown);
}
