import { followedRun } from '../support/followed-run.ts';
import { slackApp } from '../support/slack-app.ts';

/** A run that appended rows and failed, whose hold has been posted. */
export async function postedHold(options = {}) {
  const app = slackApp();
  const it = await followedRun({ ...app.options, ...options });
  const connected = await app.connect(it.world);
  await connected.deliver();
  const [message] = connected.slack.messages;
  return {
    ...it,
    ...connected,
    message,
    /** The message as it is now, for a phone that misses later updates. */
    stale: structuredClone(message),
    record: () => it.world.services.ledger.record(it.ref),
    repairs: () => it.records.repairs.length,
  };
}
