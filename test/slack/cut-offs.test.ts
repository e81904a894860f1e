import { afterAll, expect, test } from 'vitest';
import { openLedger } from '../../cli/engine/ledger/open.ts';
import { summaryButtons } from '../../shared/notify/slack/buttons.ts';
import { answerList, askAboutGroup } from '../../shared/clicks/answer-group.ts';
import { HOUR } from '../../shared/util/clock.ts';
import { SENDER } from '../support/notices.ts';
import { instantClock } from '../support/scripted-databricks.ts';
import { buttonsOf, textOf } from '../support/slack-stand-in.ts';

// A hundred real holds would take too long, so the operations are scripted here. groups.test.ts has the real ones.

const clock = instantClock();
const { ledger, close } = await openLedger(clock);
afterAll(close);

const services = { ...SENDER, clock, policy: {}, ledger: { table: ledger.table, record: async (run) => run } };
const CHANNEL = { stack: 'Tuckpoint', channel: 'default' };

function ask(runs, causeOf = (_n) => 'permission') {
  const toAnswer = Array.from({ length: runs }, (_, n) => ({
    ...{ runId: String(n + 1), hold: 'abcd1234', jobId: String(n + 1), jobName: `<!here>\njob ${n}` },
    reasons: [{ cause: causeOf(n), message: 'No SELECT. '.repeat(20) }],
  }));
  const operations = { previewAnswers: async () => ({ toAnswer, stillHeld: [] }) };
  return askAboutGroup(services, operations, {
    ...CHANNEL,
    workspace: 'prod',
    causes: ['permission'],
    answer: 'approve',
  });
}

test('a question is about the oldest hundred, and an answer that runs out of time says how far it got', async () => {
  const question = await ask(103);
  expect(textOf(question)).toMatch(/^Approve 100 runs\?[^]*For the other 3, click/);
  expect(textOf(question)).not.toContain('<!here>');

  // A stack that is short of time answers only the first few of a request.
  async function answerHolds(_workspace, { holds }) {
    clock.time += HOUR;
    return { results: holds.slice(0, 7).map(({ runId }) => ({ runId, result: 'approved' })) };
  }
  const { reply, done } = await answerList(services, { answerHolds }, JSON.parse(buttonsOf(question)[0].value));
  expect(textOf(reply)).toMatch(/^You approved 7 of 100 runs.\nTime ran out before the other 93/);
  expect(done).toBe('approved 7 runs held for permission.');
});

test('what would not fit whole is not offered', async () => {
  await expect(ask(60, (n) => `rule-${n}`)).rejects.toThrow('too much to show whole');
  const causes = Array.from({ length: 30 }, (_, n) => String(n).padEnd(100, 'x'));
  expect(summaryButtons(CHANNEL, { group: { workspace: 'prod', causes, runs: 4, approvable: 4 } })).toEqual([]);
});
