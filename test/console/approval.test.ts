import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { barredIn, rerunKindOf } from '../../cli/console/page/approval.ts';
import { canBeWaived, isHarmlessToWaive, UNKNOWN_RISK } from '../../shared/model/waivers.ts';
import { risksOf } from '../../shared/notify/risks.ts';

const heldFor = (...reasons) => ({ reasons: reasons.map((reason) => ({ effect: 'hold', message: '', ...reason })) });
const risks = (hold, approving = {}) => Object.values(risksOf(hold, approving)).flat();

/** These are settled before the checks, or at a gate after them, so a wait for one never ends as a hold with its code. */
const NEVER_HOLD = new Set([
  ...['active', 'unknown-state', 'stale-read', 'awaiting-repair', 'not-taken', 'rolling-back', 'origin-unknown'],
  ...['job-unavailable', 'parent-unavailable', 'rollback-unknown', 'outage', 'verifying'],
]);

test('every documented reason to hold or wait has its risk named, unless it has none or cannot be waived', () => {
  const [, section] = readFileSync('docs/decision.md', 'utf8').split(/### Reasons to (?:hold|leave)/);
  const lists = [...section.matchAll(/^\| (`.*?) \||The code names the fact:([^.]*)/gm)].map(([, a, b]) => a ?? b);
  const codes = [...lists.join().matchAll(/`([a-z-]+)`/g)].map(([, code]) => code);
  expect(codes).toEqual(expect.arrayContaining(['not-declared', 'settling', 'remedy-unknown']));
  const unexplained = codes
    .filter((code) => !NEVER_HOLD.has(code) && canBeWaived(code) && !isHarmlessToWaive({ code }))
    .filter((code) => [undefined, UNKNOWN_RISK].includes(risks(heldFor({ code }))[0]));
  expect(unexplained).toEqual([]);
  expect(risks(heldFor({ code: 'of-a-later-version' }))).toEqual([UNKNOWN_RISK]);
});

test('a write is a risk only if its task is rerun over it', () => {
  const wrote = { code: 'partial-write', tasks: ['load'], rollback: {} };
  const hold = heldFor(wrote, { code: 'history-unknown' });
  expect(risks(hold)).toEqual(['writes those rows again', 'may write rows twice']);
  expect(risks(hold, { tasks: ['load', 'report'] })).toHaveLength(2);
  expect(risks(hold, { tasks: ['report'] })).toEqual(['may write rows twice']);
  expect(risks(hold, { rollback: true })).toEqual(['may write rows twice']);
  expect(risks(heldFor(wrote, { code: 'rollback-incomplete' }), { rollback: true })).toEqual([]);
});

test('what unknown code plainly does is a risk too, and a note is none', () => {
  const hold = heldFor(
    { code: 'not-declared', shows: { code: 'possible-write' } },
    { code: 'newer-run', effect: 'note' },
  );
  expect(risksOf(hold, {})).toEqual({
    toTables: ['may write rows twice'],
    others: [expect.stringContaining('unknown')],
  });
});

test("a child's finished work bars its task, and the tasks that it blocked", () => {
  const tasks = [
    { key: 'call', dependsOn: [], ending: 'failed' },
    { key: 'after', dependsOn: ['call'], ending: 'blocked' },
    { key: 'other', dependsOn: [], ending: 'failed' },
  ];
  const hold = heldFor({ code: 'child-finished', tasks: ['call'] }, { code: 'partial-write', tasks: ['other'] });
  expect([...barredIn(hold, tasks)]).toEqual(['call', 'after']);
});

test('a note can say that something else than a repair of this run is sent', () => {
  const kindWith = (code) => rerunKindOf(heldFor({ code: 'mode-ask' }, { code, effect: 'note' }));
  expect(['child-only', 'single-task', 'new-cluster'].map(kindWith)).toEqual(['child', 'new-run', 'repair']);
});

test('what an earlier approval waived is still a risk, and what it would roll back is none', () => {
  const wrote = { code: 'partial-write', effect: 'note', message: 'Approved by ana: load has written.' };
  expect(risks(heldFor({ code: 'mode-ask' }, wrote))).toEqual(['writes those rows again']);
  expect(risks(heldFor({ code: 'mode-ask' }, { ...wrote, rollback: {} }))).toEqual([]);
});
