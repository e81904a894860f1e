import { expect } from 'vitest';
import { doctor } from '../../cli/commands/doctor.ts';
import { chain } from '../../simulator/index.ts';
import { FLAKY } from '../support/fixtures/errors.ts';
import { test } from '../support/setup.ts';

const policy = { jobs: [{ match: { name: 'managed' } }] };
const CLASSIC = { enable_serverless_compute: false, warehouse_type: 'CLASSIC', cluster_size: 'Small' };

// Seven failures a week are three wakes a day with the audit's: of 10¼ minutes, that is 15.4 hours a month.
test.for([
  [
    'the default',
    {},
    'ok',
    /\$0\.70 a DBU.*\$2\.80 an hour\. .*7 failures in the last 7 d.*\$43 a month.*\$5\.32\..*--auto-stop-mins 1$/,
  ],
  ['the cheapest', { auto_stop_mins: 1 }, 'ok', /1 idle minute\..*\$5\.32 a month.*anyway\.$/],
  ['a classic one', CLASSIC, 'ok', /classic Small.*\$2\.64 an hour, and the cloud's charge/],
  ['one that never stops', { auto_stop_mins: 0 }, 'warning', /never stops.*\$2,044 a month/],
  ['a size that is not known', { cluster_size: 'Auto' }, 'ok', /not estimated/],
] as const)('doctor gives the cost of %s', async ([, settings, level, words], { setup }) => {
  const { simulator } = setup;
  Object.assign(simulator.warehouse.settings, settings);
  const [managed, other] = ['managed', 'other'].map((name) => simulator.addJob(chain(['load'], { name })));
  for (const jobId of [...Array(7).fill(managed), other]) setup.play(jobId, { load: FLAKY });
  setup.play(managed, {});
  const { json } = await setup.run(doctor, { policy });
  const cost = json.findings.findLast(({ check }) => check === 'warehouse');
  expect(cost).toMatchObject({ level, message: expect.stringMatching(words) });
});
