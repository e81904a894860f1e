import { expect, test } from 'vitest';
import { progressWith } from '../../shared/evidence/earlier-attempts.ts';

/** A run of one task. Each round has its start, and then the id and start of each attempt. */
function runOf(...rounds: [number, Record<string, number>][]) {
  const task = { key: 'load', dependsOn: [] };
  return {
    rounds: rounds.map(([startedAt, starts]) => ({ startedAt, attemptIds: Object.keys(starts) })),
    attempts: rounds.flatMap(([, starts]) =>
      Object.entries(starts).map(([id, startedAt], number) => ({ id, task, number, startedAt, status: {} })),
    ),
  };
}

test.for([
  ['before the new run', [15, { repair: 15 }], 'first repair new retry unstarted'],
  ['between its retries', [25, { repair: 25 }], 'first new repair retry unstarted'],
  ['after it', [40, { repair: 40 }], 'first new retry unstarted repair'],
  ['after it, although it was asked for before', [15, { repair: 40 }], 'first new retry unstarted repair'],
])('attempts are in order of start when the repair of a replaced run begins %s', ([, repair, order]) => {
  const run = runOf([20, { new: 20, retry: 30, unstarted: 0 }]);
  const { attempts } = progressWith({ run }, [runOf([10, { first: 10 }], repair)]).task('load');
  expect(attempts.map(({ id }) => id).join(' ')).toBe(order);
});
