import { putOutcomeRow } from '../ledger/archive.ts';
import { packed, unpacked } from '../ledger/packing.ts';
import { countUnrepaired } from '../ledger/unrepaired.ts';
import { awaitsPerson, findingOf, isAnswerable, needsPerson } from '../model/advice.ts';
import { noticeSchema, outcomeNoticeOf, type OutcomeNotice, type TaskOutcome } from '../model/notice.ts';
import type { OutcomeRow } from '../model/outcome-row.ts';
import type { Outcome } from '../model/outcome.ts';
import { note } from '../model/reasons.ts';
import type { RecordChanges, RunRecord } from '../model/run-record.ts';
import type { Services } from '../services.ts';
import { count, headline } from '../text/phrases.ts';
import { TuckpointError } from '../util/errors.ts';
import { bytesOf } from '../util/size.ts';

export type AnnouncingServices = Pick<Services, 'ledger' | 'log' | 'notices' | 'alerts'>;

/** A webhook can bring runs that nobody has asked us about. Their outcome is in their record, and is announced only if a table is wrong. */
const NOT_ANNOUNCED = new Set<string | undefined>(['not-managed', 'task-run']);

/** Within the 256 KiB of a queued message. The outcomes of 1,000 tasks can take 180 KB of it. */
const MAX_NOTICE_BYTES = 240_000;

/** A notice that the queue refuses would be tried for ever, so the last reasons give way. The ledger has them all. */
function fitted(notice: OutcomeNotice): OutcomeNotice {
  const { outcome, runId } = notice;
  const kept = [...outcome.reasons];
  for (let bytes = bytesOf(notice); bytes > MAX_NOTICE_BYTES && kept.length > 1;) bytes -= bytesOf(kept.pop());
  const dropped = outcome.reasons.length - kept.length;
  if (dropped === 0) return notice;
  const rest = note('more-reasons', `\`tuckpoint show ${runId}\` has ${count(dropped, 'more reason')}.`);
  return { ...notice, outcome: { ...outcome, reasons: [...kept, rest] } };
}

/** A rejection, an expiry or an unknown outcome can come with no decision, and then repeats only what stays true. */
function summaryFor({ summary = {}, approval }: RunRecord, { kind, successorId }: Outcome): Partial<OutcomeRow> {
  const { team, failedAt, firstRunId, rolledBack } = summary;
  const isDecided = !['rejected', 'expired', 'unknown'].includes(kind);
  const known = isDecided ? summary : { team, failedAt, firstRunId, rolledBack };
  return { ...known, successorId, approvedBy: approval?.by ?? summary.approvedBy };
}

class NotAnnounced extends TuckpointError {
  override name = 'NotAnnounced';
}

const ANNOUNCED: RecordChanges = { announced: true, taskNews: undefined };

/** Announces an outcome, and returns what its record should say of that. A failure is left for the sweep to make good. */
export async function tryToAnnounce(...given: Parameters<typeof announce>): Promise<RecordChanges> {
  const [{ log }, { workspace, runId }, , tasks] = given;
  try {
    await announce(...given);
    return ANNOUNCED;
  } catch (error) {
    log.warn('An outcome is not announced yet', { workspace, runId, error: String(error) });
    return { announced: false, taskNews: packed(tasks) };
  }
}

/**
 * Has the alerts of a run whose last outcome is a hold brought up to date, as it may have been approved or repaired. A
 * failure is made good by the next pass or sweep, and by the notice of the next outcome.
 */
export async function requestRefresh({ alerts, log }: AnnouncingServices, record: RunRecord): Promise<void> {
  const { workspace, runId, outcome } = record;
  if (!outcome || !isAnswerable(outcome)) return;
  await alerts
    ?.refresh({ workspace, runId })
    .catch((error: unknown) => log.warn('An alert is not refreshed yet', { workspace, runId, error: String(error) }));
}

/** The sweep's try at a settled run's announcement. It throws if it fails, so that the sweep's alarm goes off. */
export async function announceAgain(services: AnnouncingServices, record: RunRecord): Promise<RunRecord> {
  const tasks = record.taskNews ? unpacked(noticeSchema.options[0].shape.tasks).parse(record.taskNews) : [];
  await announce(services, record, record.outcome!, tasks, true).catch((cause: unknown) => {
    throw new NotAnnounced(`The outcome of run ${record.runId} cannot be announced: ${String(cause)}`, { cause });
  });
  await services.ledger.update(record, ANNOUNCED, record.lease);
  return { ...record, ...ANNOUNCED };
}

/**
 * Puts an outcome in the timeline and the archive, and has people told. One's failure stops no other.
 * `again`: an earlier try may have done some of it.
 */
async function announce(
  { ledger, log, notices, alerts }: AnnouncingServices,
  record: RunRecord,
  outcome: Outcome,
  tasks: TaskOutcome[],
  again: boolean,
): Promise<void> {
  const { workspace, runId, runUrl, repairs = 0, cause } = record;
  const { kind, id, at, reasons } = outcome;
  const job = record.job ?? record.jobByRun;
  const { code = kind, message: text = kind } = reasons[0] ?? {};
  const message = headline(text);

  let results: PromiseSettledResult<unknown>[] = [];
  if (!NOT_ANNOUNCED.has(code) || findingOf(outcome)) {
    const heading = { at, workspace, runId, runUrl, repairs };
    const row = { ...heading, jobId: job?.id, jobName: job?.name, outcome: kind, outcomeId: id, code, message };
    const notice = outcomeNoticeOf(record, outcome, tasks);
    const counting = needsPerson(notice) && !awaitsPerson(kind) ? countUnrepaired(ledger.table, row) : undefined;
    const publish = async () => {
      const group = await counting?.catch(() => undefined);
      await notices?.publish(fitted({ ...notice, repeats: kind === 'left' ? group : undefined }));
    };
    const archiving = putOutcomeRow(ledger.table, {
      ...row,
      cause,
      ...summaryFor(record, outcome),
      needsPerson: needsPerson(notice),
    });
    results = await Promise.allSettled([archiving, counting, publish()]);
  } else if (record.wasHeld) results = await Promise.allSettled([alerts?.refresh({ workspace, runId })]);
  const { events } = again ? await ledger.events(record) : { events: [] };
  if (!events.some((event) => event.type === 'settled' && event.at >= at)) {
    log.info('Settled', { workspace, runId, outcome: kind, reasons: reasons.map((reason) => reason.code) });
    await ledger.addEvent(record, { type: 'settled', outcome: kind, reasons, message });
  }
  const failed = results.find((result) => result.status === 'rejected');
  if (failed) throw failed.reason;
}
