import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { openLedger } from '../../cli/engine/ledger/open.ts';
import { changeBrake } from '../../shared/ledger/limits.ts';
import { outageIdOf } from '../../shared/model/brake.ts';
import { HOUR, MINUTE } from '../../shared/util/clock.ts';
import { alarmEvent, notice as noticeOf, SENDER } from '../support/notices.ts';
import { onCall } from '../support/on-call.ts';
import { ROUTING_KEY } from '../support/pagerduty.ts';
import { instantClock } from '../support/scripted-databricks.ts';
import { SIGNATURE, TEAMS_ORIGIN, TEAMS_URL } from '../support/teams.ts';

const clock = instantClock();
const { ledger, close } = await openLedger(clock);
afterAll(close);

// The tests share a ledger, so each has its own hour and its own runs.
let lastRunId = 0;
beforeEach(() => void (clock.time += HOUR - (clock.time % HOUR)));

const policy = { jobs: [{ match: { name: 'scratch' }, urgency: 'low' }] };
const SCRATCH = { job: { id: '2', name: 'scratch', tags: {} } };
const base = { ...SENDER, ledger, clock, policy };
const pagerOnly = (options) => onCall(base, { channel: {}, ...options });
const notice = (kind, reasons, more) => noticeOf((lastRunId += 1), kind, { at: clock.time, ...more }, reasons);
const because = (code, more) => [{ code, message: `It is ${code}.`, ...more }];

/** A notice that the ledger agrees with. */
async function held(reasons, more) {
  const made = notice('held', reasons, more);
  await ledger.update(made, { lease: 'l', outcome: made.outcome });
  return made;
}
async function ended(hold) {
  const made = noticeOf(hold.runId, 'rejected');
  await ledger.update(made, { outcome: made.outcome });
  return { type: 'refresh', workspace: made.workspace, runId: made.runId };
}
const times = (length, make) => Promise.all(Array.from({ length }, (_, n) => make(n)));

describe('PagerDuty', () => {
  test('forty holds for one cause are one alert, which the last to end resolves', async () => {
    const { receive, pager } = await pagerOnly();
    const denied = because('permanent-failure', { rule: 'permission' });
    const [last, ...others] = await times(40, () => held(denied));
    expect(await receive([last, ...others])).toEqual([]);
    expect(pager.alerts.map(({ log }) => log.length)).toEqual([40]);
    expect(await receive(await Promise.all(others.map(ended)))).toEqual([]);
    expect(pager.open()).toHaveLength(1);

    // An alert that was acknowledged an hour ago would swallow this page.
    const next = await held(denied, { at: clock.time + HOUR });
    await receive([next, await ended(last)]);
    expect(pager.alerts.map(({ resolved }) => resolved)).toEqual([true, undefined]);
  });

  test('every command in an alert reaches the stack, also past the flood limit and where evidence is cut', async () => {
    const { receive, pager } = await pagerOnly();
    const long = Array(60).fill({ code: 'mode-ask', message: `\`tuckpoint revoke a1\` ${'x'.repeat(1900)}` });
    for (let n = 0; n < 11; n += 1) await receive([await held([...because(`cause-${n}`), ...(n ? [] : long)])]);
    const sent = JSON.stringify(pager.alerts);
    expect(sent).toMatch(/more left out.*share this alert.*the rest share this one/);
    const commands = sent.match(/tuckpoint (?:status|show|approve|reject|revoke)[^`"\\]*/g);
    expect(commands).toContain('tuckpoint status --stack Tuckpoint');
    expect(commands.filter((command) => !command.includes('--stack Tuckpoint'))).toEqual([]);
  });

  test('a burst of one cause pages once whatever the clock says, and again ten minutes after it began', async () => {
    const { receive, pager } = await pagerOnly();
    const denied = because('permanent-failure', { rule: 'quota' });
    for (const minute of [9, 11, 8, 18, 19, 21])
      await receive([await held(denied, { at: clock.time + minute * MINUTE })]);
    expect(pager.alerts.map(({ log }) => log.length)).toEqual([4, 2]);
  });

  test('past the flood limit the rest share an alert, no resolve is lost, and low hides no high', async () => {
    const { receive, pager } = await pagerOnly();
    const holds = await times(13, (n) => held(because('permanent-failure', { rule: `rule-${n}` }), SCRATCH));
    await receive(holds);
    expect(pager.alerts.map(({ severity }) => severity)).toEqual(Array(11).fill('warning'));
    expect(pager.alerts.find(({ summary }) => summary.startsWith('More runs')).log).toHaveLength(3);
    const urgent = await held(because('permanent-failure', { rule: 'rule-0' }));
    await receive([urgent, ...(await Promise.all(holds.map(ended)))]);
    expect(pager.open()).toMatchObject([{ severity: 'error', summary: `Held: nightly, run ${urgent.runId}` }]);
  });

  test('what no hold tracks stays open, and what is only news pages nobody', async () => {
    const { receive, pager, services } = await pagerOnly();
    const duplicates = notice('duplicates', because('duplicates'));
    const about = () => ({ ...notice(), outcome: undefined });
    const news = [
      notice('succeeded', because('keep-setting', { effect: 'note' })),
      notice('succeeded', because('succeeded')),
      notice('expired', because('expired')),
      { ...about(), type: 'new-code', runs: 1, runIds: ['1'], othersHeld: 0, changes: ['load'] },
      { ...about(), type: 'input-arrived', inputs: ['a'] },
      { ...about(), type: 'withdrawal', withdrawals: [] },
    ];
    expect(await receive([duplicates, ...news])).toEqual([]);
    await services.destinations[0].send({ title: 'The week', evidence: [], actions: [] });
    await receive([duplicates, await ended(duplicates), { ...about(), type: 'long-run', since: 0, tasks: [] }]);
    expect(pager.open().map(({ summary, severity, log }) => [summary.split(':')[0], severity, log.length])).toEqual([
      ['Duplicates found', 'error', 1],
      ['Still running', 'warning', 1],
    ]);
  });

  test('an outage that lapses with no notice is resolved by its reminder', async () => {
    const { receive, pager, reminders } = await pagerOnly();
    const [at, cause] = [clock.time, 'no-compute'];
    await changeBrake(ledger.table, 'prod', cause, (brake) => ({ ...brake, engagedAt: at, nextProbeAt: at }));
    const id = outageIdOf('prod', cause, at);
    await receive([{ type: 'outage', id, at, workspace: 'prod', state: 'began', cause, runs: 20, example: '' }]);
    while (reminders.length > 0) {
      expect(pager.open()).toHaveLength(clock.time < at + 30 * MINUTE ? 1 : 0);
      const { overflow: reminder, seconds } = reminders.pop();
      clock.time += seconds * 1000;
      await receive([reminder]);
    }
    expect(pager.alerts).toMatchObject([{ resolved: true }]);
  });

  test('a refusal is tried again, the EU has its own host, and no error shows the key', async () => {
    const wrong = 'f'.repeat(32);
    const { receive, pager, secrets, origins, warnings } = await pagerOnly({ secrets: { pagerduty: wrong } });
    const hold = await held();
    expect(await receive([hold])).toEqual(['m0']);
    secrets.pagerduty = JSON.stringify({ routingKey: wrong, region: 'asia' });
    expect(await receive([hold])).toEqual(['m0']);
    secrets.pagerduty = `\uFEFF{"routingKey": "${ROUTING_KEY}", "region": "EU"}\r\n`;
    pager.refusals.push(429, 503);
    expect([await receive([hold]), await receive([hold]), await receive([hold])]).toEqual([['m0'], ['m0'], []]);
    expect(pager.open()).toHaveLength(1);
    expect([...origins]).toEqual(['https://events.pagerduty.com', 'https://events.eu.pagerduty.com']);
    expect(warnings.join()).toMatch(/answered 400\. Check.*must hold.*answered 429.*answered 503/);
    expect(warnings.join()).not.toContain(wrong);
  });
});

describe('an alarm', () => {
  function change(to, minute) {
    const event = alarmEvent(to === 'OK' ? 'ALARM' : 'OK', to);
    event.alarmData.state.timestamp = new Date(clock.time + minute * MINUTE).toISOString().replace('Z', '+0000');
    return event;
  }

  test('opens and resolves, and a late retry undoes neither', async () => {
    const { alarm, receive, requeued, pager, chat } = await onCall(base);
    pager.refusals.push(500);
    await alarm(change('ALARM', 1));
    await alarm(change('OK', 2));
    expect(await receive(requeued.splice(0))).toEqual([]);
    expect(pager.alerts).toEqual([]);

    await alarm(change('ALARM', 3));
    pager.refusals.push(500);
    await alarm(change('OK', 4));
    await alarm(change('ALARM', 5));
    await receive(requeued.splice(0));
    expect(pager.alerts).toMatchObject([{ summary: 'Alarm: Tuckpoint-CredentialsRefused', severity: 'error' }]);
    expect(pager.open()).toHaveLength(1);
    await alarm(change('OK', 6));
    expect(pager.open()).toEqual([]);
    expect(chat.cards.at(-1).title).toBe('Alarm cleared: Tuckpoint-CredentialsRefused');
  });

  test('pages although the ledger is down', async () => {
    const table = { put: () => Promise.reject(new Error('Down')) };
    const { alarm, pager, requeued } = await onCall({ ...base, ledger: { table } }, { channel: {} });
    await alarm(change('ALARM', 1));
    expect([pager.open().length, requeued.length]).toEqual([1, 1]);
  });
});

describe('Teams', () => {
  test("the largest hold fits a card and an event, with its error and commands, and a job's text stays text", async () => {
    const { receive, chat, pager, origins } = await onCall(base);
    const hostile = '<at>Everyone</at> [pay](https://evil.example) **now** {{DATE(2027-01-01T00:00:00Z)}} \ud800';
    const error = { code: 'permanent-failure', message: `${hostile}\n${'語\n'.repeat(2000)}` };
    const writes = Array.from({ length: 200 }, () => ({ code: 'partial-write', message: '語'.repeat(300) }));
    const job = { id: '1', name: hostile.repeat(40), tags: {} };
    const hold = await held([...writes, error], { job, runUrl: 'https://other.example/jobs/1/runs/2' });
    expect(await receive([hold])).toEqual([]);
    expect([chat.lost, pager.alerts.length, origins.has(TEAMS_ORIGIN)]).toEqual([[], 1, true]);
    const [{ text, actions }] = chat.cards;
    expect(text).toMatch(/Reason: < at>Everyone.*\*\*now\*\*[^]*more left out[^]*tuckpoint approve/);
    expect(text).not.toMatch(/<\/?at>|https:\/\/|\{\{DATE/);
    expect(actions).toMatchObject([{ url: 'https://prod.example/jobs/1/runs/2' }]);
  });

  test('only a workflow is called, and no error shows its signature', async () => {
    const { receive, chat, secrets, origins, warnings, postponed } = await onCall(base);
    const hold = await held();
    const query = `/invoke?sig=${SIGNATURE}`;
    for (const url of [
      `https://logic.azure.com.example${query}`,
      `https://notlogic.azure.com${query}`,
      `https://prod-1.westus.logic.azure.com@example.com${query}`,
      `http://prod-1.westus.logic.azure.com${query}`,
      `https://prod-1.westus.logic.azure.com:8443${query}`,
      TEAMS_URL.split('&')[0],
      SIGNATURE,
    ]) {
      secrets.teams = url;
      expect(await receive([hold])).toEqual(['m0']);
    }
    expect([...origins]).toEqual(['https://events.pagerduty.com']);

    secrets.teams = `${TEAMS_URL}-old`;
    await receive([hold]);
    secrets.teams = `${JSON.stringify({ url: TEAMS_URL })}\n`;
    chat.refusals.push(429);
    expect([await receive([hold]), postponed.at(-1), await receive([hold])]).toEqual([['m0'], 90, []]);
    expect(chat.cards).toHaveLength(1);
    expect(warnings.join()).toMatch(/must hold.*no `sig`.*answered 401.*answered 429/);
    expect(warnings.join()).not.toContain(SIGNATURE);
  });
});
