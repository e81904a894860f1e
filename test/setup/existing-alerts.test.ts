import { expect } from 'vitest';
import { connect } from '../../cli/commands/connect.ts';
import { chain, graph } from '../../simulator/index.ts';
import { test } from '../support/setup.ts';
import { deploy } from '../support/stack-outputs.ts';

const onFailure = (...ids) => ({ webhook_notifications: { on_failure: ids.map((id) => ({ id })) } });
const mailed = { email_notifications: { on_failure: ['data@example.com'], on_success: ['boss@example.com'] } };

test('connect names the alerts that fire for runs that heal, and changes none', async ({ setup, onTestFinished }) => {
  const { simulator } = setup;
  await deploy(simulator, onTestFinished);
  const pager = simulator.webhooks.add({ name: 'On call', type: 'PAGERDUTY' });
  const teams = simulator.webhooks.add({ name: 'Data\u001b[2J\nteam', type: 'MICROSOFT_TEAMS' });
  const retried = { max_retries: 2, ...onFailure(teams) };
  const tasks = {
    a: retried,
    b: retried,
    c: { ...retried, notification_settings: { alert_on_last_attempt: true } },
    off: { ...retried, disabled: true },
    loop: { for_each_task: { inputs: '[1]', task: { task_key: 'one', ...onFailure('gone') } } },
  };
  const muted = { notification_settings: { no_alert_for_canceled_runs: true } };
  const jobId = simulator.addJob(graph(tasks, { ...mailed, ...muted, ...onFailure(pager) }));
  const options = { stack: 'Prod', policy: { jobs: [{ match: { name: '*' } }] } };

  // The second time, the job has tuckpoint's own webhook too.
  for (const { text, json } of [await setup.run(connect, options), await setup.run(connect, options)]) {
    expect(text.split('\n').filter((line) => line.startsWith('      '))).toEqual([
      '      e-mail data@example.com: email_notifications.on_failure of the job',
      '      PagerDuty On call: webhook_notifications.on_failure of the job',
      '      Teams Data team: webhook_notifications.on_failure of tasks a and b, at every attempt',
      '      Teams Data team: webhook_notifications.on_failure of task c',
      '      destination gone: webhook_notifications.on_failure of task loop (each iteration)',
    ]);
    expect(text).toMatch(/then remove\n.*\n.*`pagerDutySecret` for PagerDuty and `teamsSecret` for Teams/);
    expect(text).toContain('`alert_on_last_attempt`');
    expect(json.jobs[0].alerts[1]).toMatchObject({ type: 'PAGERDUTY', onCancelled: false, onSkipped: true });
  }
  expect(simulator.job(jobId)).toMatchObject(mailed);
  expect(simulator.job(jobId).webhook_notifications.on_failure).toContainEqual({ id: pager });
});

test('connect says to keep them where tuckpoint would tell nobody', async ({ setup, onTestFinished }) => {
  await deploy(setup.simulator, onTestFinished);
  const textUnder = async (settings) => {
    const policy = { jobs: [{ match: { name: '*' }, ...settings }] };
    return (await setup.run(connect, { stack: 'Prod', dryRun: true, policy })).text;
  };
  setup.simulator.addJob(chain(2, { name: 'quiet' }));
  expect(await textUnder({})).not.toContain('still fire');

  setup.simulator.addJob(chain(2, mailed));
  for (const settings of [{ mode: 'observe' }, { notify: [] }]) {
    const text = await textUnder(settings);
    expect(text).toContain('keep them for now');
    expect(text).not.toContain('remove');
  }
});
