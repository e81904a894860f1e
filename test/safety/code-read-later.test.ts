import { expect, test } from 'vitest';
import { alertIdOf } from '../../shared/model/outcome.ts';
import { failsAfter, follow, POSTS } from '../support/by-code.ts';

/** A run that is held because its task's import may not be read, and the call that grants that. */
async function heldUnread(util) {
  const run = await follow(['import util'], {
    behaviours: failsAfter([]),
    before(simulator) {
      simulator.addCode({ '/Workspace/jobs/util.py': util });
      simulator.faults.add({ on: 'workspace/export', status: 403, times: Infinity });
    },
  });
  return { ...run, grant: () => run.simulator.faults.clear() };
}

const PLAIN = [
  ['an outside effect', POSTS],
  ['an outside effect beside unknown code', `import acme\nacme.sync()\n${POSTS}`],
  ['an outside effect beside a notebook that is not there', `dbutils.notebook.run('./gone', 0)\n${POSTS}`],
  [
    'an append to a table that is not known',
    'spark.range(1).write.mode("append").saveAsTable(spark.table("t").first()[0])',
  ],
];

test.for(PLAIN)('code that turns out to have %s is a new hold, on the same alert', async ([, util]) => {
  const { first, grant, recheck, outcome, approve } = await heldUnread(util);
  grant();
  expect(await recheck()).toBe('held: not-declared');
  const second = await outcome();
  expect(alertIdOf(second)).toBe(alertIdOf(first));
  await expect(approve({ hold: first.id })).rejects.toThrow('not held for the reasons of');
  expect(await approve({ hold: second.id })).toBe('succeeded: succeeded');
});

test.for(PLAIN)('an approval of unread code does not cover %s that then shows', async ([, util]) => {
  const { first, grant, approve, records } = await heldUnread(util);
  grant();
  expect([await approve({ hold: first.id }), records.repairs]).toEqual(['held: not-declared', []]);
  expect(await approve()).toBe('succeeded: succeeded');
});

test('code that turns out to be unknown for another reason is the same hold', async () => {
  const { first, grant, recheck, outcome, approve } = await heldUnread('import acme\nacme.sync()');
  grant();
  await recheck();
  expect((await outcome()).reasons[0].message).toContain('acme');
  expect(await approve({ hold: first.id })).toBe('succeeded: succeeded');
});
