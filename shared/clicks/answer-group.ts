import pMap from 'p-map';
import * as z from 'zod';
import { answerAll } from '../api/many/answer-all.ts';
import type { Operations } from '../api/operations.ts';
import { HOLDS_A_REQUEST, type Answered } from '../api/operations/answer-holds.ts';
import { answerSchema, type Preview } from '../api/operations/preview-answers.ts';
import { DAILY_CAP, previewedCauses } from '../api/preview-wording.ts';
import { LEDGER_CONCURRENCY } from '../ledger/table.ts';
import { flagsOf, type Sender } from '../notify/compose.ts';
import { inertLine } from '../notify/message.ts';
import { confirmButtons, type GroupButton, type ListButton } from '../notify/slack/buttons.ts';
import { fitsWhole, slackPayload } from '../notify/slack/layout.ts';
import { ANSWER_SECONDS } from '../notify/slack/settings.ts';
import type { Services } from '../services.ts';
import { count, headline, list, outline } from '../text/phrases.ts';
import { withFlags } from '../text/shell.ts';
import { SECOND } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { Conflict, Forbidden } from '../util/errors.ts';
import { notifies } from './approvers.ts';
import { say, type Reply } from './reply.ts';

// pk               sk
// click#<digest>   list

/** No request is begun after this long, so that the function lives to say what it has done. */
const TIME_BUDGET_MS = (ANSWER_SECONDS / 2) * SECOND;

/** The holds that a person was asked about. They would not fit in a button. */
const listSchema = z.object({
  workspace: z.string(),
  given: answerSchema,
  holds: z.array(z.object({ runId: z.string(), hold: z.string(), jobId: z.string().optional() })),
});
const listKey = (id: string) => ({ pk: `click#${id}`, sk: 'list' });

type Held = Preview['toAnswer'][number];

/** Those whose jobs notify the channel. A cause can also hold other teams' runs. */
async function ofChannel<T extends { runId: string }>(
  services: Services,
  workspace: string,
  channel: string,
  runs: T[],
) {
  const isOurs = async ({ runId }: T) =>
    notifies(services, await services.ledger.record({ workspace, runId }), channel);
  const ours = await pMap(runs, isOurs, { concurrency: LEDGER_CONCURRENCY });
  return runs.filter((_run, index) => ours[index]);
}

/** Previews the holds that a summary's causes select now, and asks about exactly those. */
export async function askAboutGroup(
  services: Services & Sender,
  operations: Operations,
  value: GroupButton,
): Promise<Reply> {
  const { stack, channel, workspace, causes, answer } = value;
  const given = { answer, causes };
  const preview = await operations.previewAnswers(workspace, given);
  const answerable = await ofChannel(services, workspace, channel, preview.toAnswer);
  const stillHeld = await ofChannel(services, workspace, channel, preview.stillHeld);
  const further = stillHeld.map(({ runId, why }) => `${runId}: ${inertLine(headline(why), 150)}`);
  const staying =
    further.length > 0 ? [outline(`Staying held for a further reason: ${further.length}`, further, 5)] : [];
  if (answerable.length === 0)
    throw new Conflict([`No run of this channel is held for ${list(causes)} alone any more.`, ...staying].join('\n'));

  const shown = answerable.slice(0, HOLDS_A_REQUEST);
  const holds = shown.map(({ runId, hold, jobId }) => ({ runId, hold, jobId }));
  const id = digest(workspace, given, holds);
  const label = `${answer === 'approve' ? 'Approve' : 'Reject'} ${count(holds.length, 'run')}`;
  const later = answerable.length - shown.length;
  const question = {
    title: `${label}?`,
    evidence: [
      outline('Jobs:', describeJobs(shown)),
      ...describeReasons(shown, answer),
      ...staying,
      ...(later > 0
        ? [`These are the oldest. For the other ${later}, click the summary's button again afterwards.`]
        : []),
      answer === 'approve' ? 'Each run is checked again by itself before it is repaired.' : 'They stay failed.',
    ].map((text) => withFlags(text, flagsOf(services, workspace))),
    actions: [],
  };
  const additions = { below: [confirmButtons(label, { stack, channel, list: id })] };
  if (!fitsWhole(question, additions))
    throw new Conflict("These holds are too much to show whole in Slack. Use the summary's command.");
  await services.ledger.table.put(listKey(id), { workspace, given, holds });
  return slackPayload(question, additions);
}

const describeJobs = (holds: Held[]) =>
  [...Map.groupBy(holds, ({ jobId }) => jobId).values()].map(
    (runs) => `${inertLine(runs[0]!.jobName ?? 'Unknown', 80)}: ${count(runs.length, 'run')}`,
  );

const describeReasons = (holds: Held[], answer: GroupButton['answer']): string[] => [
  ...previewedCauses(holds, answer).map(({ cause, runs, risk, examples }) => {
    const lines = examples.map((example) => inertLine(example, 320));
    return outline(`Held for ${inertLine(cause, 100)} (${runs}):`, lines) + (risk ? `\nApproving ${risk}.` : '');
  }),
  ...(answer === 'approve' ? [`Also waived: ${DAILY_CAP}.`] : []),
];

/** Answers the holds that the question counted, and none that has come or changed since. `done` is for the channel. */
export async function answerList(
  services: Services & Sender,
  operations: Operations,
  { channel, list: id }: ListButton,
): Promise<{ reply: Reply; done?: string }> {
  const { ledger, clock } = services;
  const deadline = clock.now() + TIME_BUDGET_MS;
  const asked = await ledger.table.get(listKey(id), listSchema);
  if (!asked) throw new Conflict("That question is too old. Click the summary's button again.");
  const { workspace, given, holds } = asked;
  if ((await ofChannel(services, workspace, channel, holds)).length < holds.length)
    throw new Forbidden("Some of these jobs do not notify this channel. Click the summary's button again.");

  const results: Answered[] = [];
  const inTime: Pick<Operations, 'answerHolds'> = {
    answerHolds: (...call) =>
      clock.now() < deadline ? operations.answerHolds(...call) : Promise.reject(new OutOfTime()),
  };
  try {
    for await (const answered of answerAll(inTime, workspace, given, holds)) results.push(answered);
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
  }

  const verb = given.answer === 'approve' ? 'approved' : 'rejected';
  const { answered = [], others = [] } = Object.groupBy(results, ({ result }) =>
    result === verb ? 'answered' : 'others',
  );
  const whys = others.map(({ runId, why }) => `${runId}: ${inertLine(headline(why), 250)}`);
  const unreached = holds.length - results.length;
  const share = answered.length < holds.length ? `${answered.length} of ` : '';
  const lines = [
    answered.length > 0 ? `You ${verb} ${share}${count(holds.length, 'run')}.` : 'Nothing was done.',
    ...(others.length > 0 ? [outline(`Not ${verb}:`, whys, 8)] : []),
    ...(unreached > 0 ? [`Time ran out before the other ${unreached}. Click the summary's button again.`] : []),
  ];
  const causes = inertLine(list(given.causes ?? []), 300);
  const done = answered.length > 0 ? `${verb} ${count(answered.length, 'run')} held for ${causes}.` : undefined;
  return { reply: say(withFlags(lines.join('\n'), flagsOf(services, workspace))), done };
}

class OutOfTime extends Error {}
