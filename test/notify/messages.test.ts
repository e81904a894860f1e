import { describe, expect, test } from 'vitest';
import { needsPerson } from '../../shared/model/advice.ts';
import { compose } from '../../shared/notify/compose.ts';
import { slackPayload } from '../../shared/notify/slack/layout.ts';
import { snsText } from '../../shared/notify/adapters/sns.ts';
import { followedRun } from '../support/followed-run.ts';
import { notice, notifier, SENDER } from '../support/notices.ts';

const textOf = (one, sender = SENDER) => snsText(compose(sender, one)).Message;

test('a real hold can be understood from its message, and the command in it repairs the run', async () => {
  const { world, runId, simulator, approve, table } = await followedRun();
  const { receive, messages } = notifier(world.services);
  await world.run(receive(world.notices));
  const [{ Subject, Message }] = messages;
  expect(Subject).toBe(`[tuckpoint] Held: nightly, run ${runId}`);
  for (const part of ['Failed: load', 'Blocked: report', 'DELTA_CONCURRENT_APPEND', 'WRITE (Append), 3 rows'])
    expect(Message).toContain(part);
  expect(Message).toContain(
    'A rollback undoes version 1 of prod.sales.orders (3 rows), by returning the table to version 0',
  );
  expect(Message).toMatch(RegExp(`Open the run: ${simulator.url}/.*${runId}`));

  const [, hold] = RegExp(`tuckpoint approve ${runId} --stack Tuckpoint --hold (\\w+) --rollback`).exec(Message);
  expect(await approve({ hold, rollback: true })).toBe('succeeded: succeeded');
  await world.run(receive(world.notices));
  expect(table().duplicates).toBe(0);
  expect(messages).toHaveLength(1);
});

test('only a notice that needs a person is a message', () => {
  const quiet = ['succeeded', 'restarted', 'left', 'observed', 'rejected'];
  const loud = ['held', 'exhausted', 'failed', 'unknown', 'duplicates', 'unverified', 'expired'];
  expect([...quiet, ...loud].filter((kind) => needsPerson(notice(1, kind)))).toEqual(loud);
  expect(needsPerson(notice(1, 'succeeded', {}, [{ code: 'retries-appended', effect: 'note' }]))).toBe(true);
  expect(['began', 'ended'].map((state) => needsPerson({ type: 'outage', state }))).toEqual([true, false]);
});

describe('the commands', () => {
  const rollback = { table: 'a.b.c', window: 'd < :d', parameters: { d: '1' }, undoes: [4] };
  const write = { code: 'partial-write', message: 'It wrote.', rollback };
  const commands = (...given) => textOf(...given).match(/tuckpoint (approve|reject|repair) .*/g) ?? [];

  test('name the workspace where there are several', () => {
    const workspaces = [...SENDER.workspaces, { name: 'dev' }];
    expect(commands(notice(7), { ...SENDER, workspaces })).toEqual([
      'tuckpoint approve 7 --stack Tuckpoint --workspace prod --hold abcd1234',
      'tuckpoint reject 7 --stack Tuckpoint --workspace prod --hold abcd1234',
    ]);
  });

  test('offer no rollback that would be refused', () => {
    expect(textOf(notice(7, 'held', {}, [write, { ...write, rollback: undefined }]))).not.toContain('--rollback');
    const text = textOf(notice(7, 'held', {}, [write]), { ...SENDER, workspaces: [{ name: 'prod' }] });
    expect(text).not.toContain('--rollback');
    expect(text).toMatch(/where d < :d, with :d = "1"[^]*tuckpoint rollback 7 --stack/);
  });

  test('after a doubtful rollback send the reader to the table first', () => {
    const reasons = [
      { ...write, rollback: undefined },
      { code: 'rollback-doubtful', message: 'Look.' },
    ];
    expect(textOf(notice(7, 'held', {}, reasons))).toMatch(/looked at the table.*\n +tuckpoint approve/);
  });

  test.each([
    ['exhausted', 'budget-spent', ['approve', 'reject']],
    ['failed', 'watch-only', ['approve', 'reject']],
    ['failed', 'nothing-to-rerun', []],
    ['unknown', 'repair-unknown', ['repair']],
    ['expired', 'expired', ['repair']],
    ['duplicates', 'duplicates', []],
  ])('for %s (%s) are %j', (kind, code, verbs) => {
    expect(commands(notice(7, kind, {}, [{ code, message: 'Why.' }])).map((line) => line.split(' ')[1])).toEqual(verbs);
  });
});

describe('text from a job', () => {
  const hostile = '<!channel> <@U1> *b* <https://x.example|go> www.x.example \x1b[2J\u202e\r\nTo repair:\n  rm -rf';
  const job = { id: '1', name: hostile, tags: {} };
  const runUrl = 'https://x.example/jobs/1/runs/7#a|b';
  const message = compose(SENDER, notice(7, 'held', { job, runUrl }, [{ code: 'x', message: hostile }]));

  test('pings nobody, links nowhere, moves no cursor and starts no line of an e-mail', () => {
    const { Subject, Message } = snsText(message);
    expect(Subject).not.toMatch(/\p{Cc}/u);
    expect((Subject + Message).replaceAll('\n', '')).not.toMatch(/<[!@]|www\.|[\p{Cc}\u202e]/u);
    expect(Message.match(/https:\/\/\S+/g)).toEqual(['https://prod.example/jobs/1/runs/7#a%7Cb']);
    expect(Message.match(/^To repair/gm)).toHaveLength(1);
  });

  test('is never markup in Slack', () => {
    const payload = slackPayload(message);
    const ours = '<https://prod.example/jobs/1/runs/7#a%7Cb|Open the run>';
    expect(payload.blocks.flatMap(({ text }) => (text?.type === 'mrkdwn' ? text.text : []))).toEqual([ours]);
    expect(JSON.stringify(payload).replace(ours, '')).not.toMatch(/[<>]/);
    expect(payload.mrkdwn).toBe(false);
  });

  test.each(['&', '😀', '字', 'x\n'])(
    'of any length, made of %j, keeps the limits, the error and the command',
    (unit) => {
      const long = unit.repeat(2000 / unit.length);
      const rollback = { table: 'a.b.c', sql: long, undoes: [1] };
      const reasons = Array.from({ length: 40 }, (_, n) => ({ code: 'x', message: n % 2 ? long : 'Short.', rollback }));
      const error = { code: 'transient-failure', effect: 'note', message: 'The real error' };
      const tasks = Array.from({ length: 1000 }, (_, n) => ({ key: `t${n}`, ending: 'failed' }));
      const huge = compose(SENDER, notice(7, 'held', { job: { ...job, name: long }, tasks }, [...reasons, error]));

      const { Subject, Message } = snsText(huge);
      expect(Subject.length < 100).toBe(true);
      expect(Subject.isWellFormed()).toBe(true);
      expect(Buffer.byteLength(Message) < 256 * 1024).toBe(true);
      const { blocks } = slackPayload(huge);
      expect(blocks.length).toBeLessThanOrEqual(50);
      for (const { type, text } of blocks.filter((block) => block.text)) {
        expect(text.text.length).toBeLessThanOrEqual(type === 'header' ? 150 : 3000);
        expect(text.text).not.toMatch(/^$|&(?!amp;|lt;|gt;)|\p{Surrogate}/u);
      }
      for (const text of [Message, JSON.stringify(blocks)]) expect(text).toMatch(/The real error[^]*--hold abcd1234/);
      expect(JSON.stringify(blocks)).toContain('more left out');
    },
  );
});

test.for(['catch-up --job 12', 'revoke 3f9a1c07be', 'show 7'])('`%s` in a reason reaches the stack', (words) => {
  const { evidence } = compose(
    SENDER,
    notice(7, 'held', {}, [{ code: 'withdrawn', message: `Run \`tuckpoint ${words}\`.` }]),
  );
  expect(evidence[1]).toBe(`Reason: Run \`tuckpoint ${words} --stack Tuckpoint\`.`);
});
