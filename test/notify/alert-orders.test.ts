import { setImmediate } from 'node:timers/promises';
import { afterAll, expect, test } from 'vitest';
import { openLedger } from '../../cli/engine/ledger/open.ts';
import { destinationsOf } from '../../shared/notify/adapters/all.ts';
import { requestRefresh } from '../../shared/reconcile/announce.ts';
import { takeLease } from '../../shared/reconcile/lease.ts';
import { settle } from '../../shared/reconcile/outcomes.ts';
import { HOUR, MINUTE, SECOND } from '../../shared/util/clock.ts';
import { Random } from '../../simulator/core/random.ts';
import { notifier, SENDER } from '../support/notices.ts';
import { pagerDuty, ROUTING_KEY } from '../support/pagerduty.ts';
import { instantClock } from '../support/scripted-databricks.ts';

// Runs are held for one cause, and move on, while their notices are delivered in any order, twice, side by side, and by
// functions that die. The seed decides which call to the ledger or to PagerDuty goes next.

const SEEDS = Number(process.env.ALERT_SEEDS ?? 6);

const clock = instantClock();
const { ledger, close } = await openLedger(clock);
afterAll(close);
const log = { info() {}, warn() {} };

function diceOf(seed) {
  const random = new Random(seed);
  const below = (limit) => Math.floor(random.next() * limit);
  return { below, oneIn: (odds) => below(odds) === 0, take: (items) => items.splice(below(items.length), 1)[0] };
}

/** One run's life, a step at a time. `open` has the name of each hold that awaits an answer, as its message gives it. */
async function* life(services, runId, dice, open) {
  const run = { workspace: 'prod', runId };
  async function reach(kind, failure, code, message = code, key = code) {
    await takeLease(services, run);
    const reasons = [{ code, effect: kind === 'held' ? 'hold' : 'leave', message, key }];
    await settle(services, await ledger.record(run), { kind, failure, reasons });
  }
  for (let round = 0; ; round += 1) {
    const [name, failure] = [`<${runId}/${round}>`, `round${round}`];
    open.add(name);
    yield await reach('held', failure, 'mode-ask', name);
    if (dice.oneIn(3)) yield await reach('held', failure, 'job-changed', name);
    if (dice.oneIn(3)) return;
    open.delete(name);
    if (dice.oneIn(3)) {
      const [kind, code] = dice.take([
        ['expired', 'expired'],
        ['left', 'superseded'],
        ['left', 'not-managed'],
        ['rejected', 'rejected'],
      ]);
      return yield await reach(kind, failure, code);
    }
    const approval = { failure, by: 'a', at: clock.now(), expiresAt: 0, covers: [], rollbacks: [], choices: {} };
    await takeLease(services, run, { approval });
    yield await requestRefresh(services, await ledger.record(run));
    if (round > 1 || dice.oneIn(3)) return yield await reach('succeeded', `round${round + 1}`, 'succeeded');
  }
}

async function play(seed) {
  clock.time += HOUR - (clock.time % HOUR);
  const dice = diceOf(seed);
  const pager = pagerDuty();
  const [queue, later, calls, faults] = [[], [], [], []];
  const [open, running] = [new Set(), new Set()];
  const holdsIn = (value) => JSON.stringify(value).match(/<\d+\/\d+>/g) ?? [];
  let isStormy = true;

  function start(queued) {
    const delivery = { queued, openAtStart: new Set(open) };
    const inTurn = (perform) => new Promise((resolve) => calls.push({ delivery, perform, resolve }));
    const get =
      (real, name) =>
      (...given) =>
        inTurn(() => real[name](...given));
    const table = new Proxy(ledger.table, { get });
    function post(request) {
      const { event_action: action, dedup_key: key } = JSON.parse(request.body);
      const alert = pager.open().find((one) => one.key === key);
      if (action === 'resolve' && alert && holdsIn(alert.log).some((name) => open.has(name)))
        faults.push(`${key} was resolved with an open hold`);
      if (
        action === 'trigger' &&
        holdsIn(request.body).some((name) => !delivery.openAtStart.has(name) && !delivery.opened?.has(name))
      )
        faults.push(`${key} was triggered for a hold that had ended before the delivery began`);
      if (isStormy && dice.oneIn(6)) return { status: 429 };
      const reply = pager.answer(request);
      return isStormy && dice.oneIn(6) ? { status: 502 } : reply;
    }
    const own = { now: clock.now, sleep: () => inTurn(() => {}) };
    const destinations = destinationsOf([{ name: 'default', pagerDutySecretId: 'id' }], {
      clock: own,
      readSecret: async () => ROUTING_KEY,
      transport: () => (request) => inTurn(() => post(request)),
    });
    const base = { ...SENDER, clock: own, log, policy: {}, ledger: { table, record: get(ledger, 'record') } };
    running.add(delivery);
    void notifier(base, [], { destinations })
      .receive([queued])
      .then((failed) => running.delete(delivery) && failed.length > 0 && later.push(queued));
  }

  /** A function can die before its call takes effect, or before it hears the reply. */
  async function takeTurn({ delivery, perform, resolve }) {
    if (!isStormy || !dice.oneIn(40)) return resolve(await perform());
    if (dice.oneIn(2)) await perform();
    calls.splice(0, Infinity, ...calls.filter((call) => call.delivery !== delivery));
    running.delete(delivery);
    later.push(delivery.queued);
  }

  const enqueue = async (queued) => queue.push(queued, ...(dice.oneIn(4) ? [queued] : []));
  const alerts = { refresh: (run) => enqueue({ type: 'refresh', ...run }) };
  const services = { ledger, clock, log, notices: { publish: enqueue }, alerts };
  const lives = [1, 2].map((n) => life(services, `${seed}0${n}`, dice, open));

  while (lives.length + queue.length + calls.length + later.length > 0) {
    if (lives.length > 0 && (dice.oneIn(15) || queue.length + calls.length === 0)) {
      const next = dice.take(lives);
      clock.time += SECOND;
      if (!(await next.next()).done) lives.push(next);
      for (const delivery of running) delivery.opened = new Set([...(delivery.opened ?? []), ...open]);
    } else if (queue.length > 0 && (calls.length === 0 || dice.oneIn(8))) start(dice.take(queue));
    else if (calls.length > 0) await takeTurn(dice.take(calls));
    else {
      // Nothing is running, so the queue's time-out can pass.
      clock.time += 3 * MINUTE;
      isStormy = dice.oneIn(2);
      queue.push(...later.splice(0));
    }
    await setImmediate();
  }

  const paged = pager.alerts.flatMap(({ log: entries }) => [...new Set(holdsIn(entries))]);
  if (new Set(paged).size < paged.length) faults.push(`a hold is in two alerts: ${paged.join(' ')}`);
  if (new Set(pager.alerts.map(({ key }) => key)).size < pager.alerts.length) faults.push('an alert was opened again');
  for (const name of open) if (!holdsIn(pager.open()).includes(name)) faults.push(`${String(name)} has no open alert`);
  for (const alert of pager.open())
    if (!holdsIn(alert).some((name) => open.has(name))) faults.push(`${alert.key} was left open`);
  return { faults: faults.map((fault) => `Seed ${seed}: ${String(fault)}`), alerts: pager.alerts };
}

test(
  'a pager shows exactly the open holds, however their notices are delivered',
  { timeout: SEEDS * 10_000 },
  async () => {
    const played = [];
    for (let seed = 1; seed <= SEEDS; seed += 1) played.push(await play(seed));
    expect(played.flatMap(({ faults }) => faults)).toEqual([]);
    expect(new Set(played.flatMap(({ alerts }) => alerts.map(({ resolved }) => !!resolved)))).toEqual(
      new Set([true, false]),
    );
  },
);
