import { expect } from 'vitest';
import { doctor } from '../../cli/commands/doctor.ts';
import { HOUR } from '../../shared/util/clock.ts';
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
    /up to \$43 a month.*7 failures in the last 7 d.*\$0\.70 a DBU.*\$2\.80 an hour\. .*\$5\.32\..*Can Use.*--auto-stop-mins 1$/,
  ],
  ['the cheapest', { auto_stop_mins: 1 }, 'ok', /\$5\.32 a month.*1 idle minute\..*an hour\.$/],
  ['a classic one', CLASSIC, 'warning', /classic Small.*\$2\.64 an hour, and the cloud's charge/],
  ['one that never stops', { auto_stop_mins: 0 }, 'warning', /\$2,044 a month.*never stops/],
  ['a large one', { cluster_size: 'Medium' }, 'warning', /up to \$259 a month/],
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

test("doctor counts last night's failures in a busy workspace", async ({ setup }) => {
  const { simulator } = setup;
  const managed = simulator.addJob(chain(['load'], { name: 'managed', max_concurrent_runs: 1000 }));
  for (let n = 0; n < 5; n += 1) simulator.start(managed, { behaviours: { load: FLAKY } });
  simulator.skip(15 * HOUR);
  for (let n = 0; n < 600; n += 1) simulator.start(managed);
  simulator.skip(HOUR);
  const { json } = await setup.run(doctor, { policy });
  expect(json.findings.findLast(({ check }) => check === 'warehouse').message).toMatch(/5 failures in the last 1 d/);
});
