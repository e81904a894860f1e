import { systemClock } from '../../shared/util/clock.ts';
import { slackHandler } from '../slack.ts';
import { log, logged } from './aws.ts';
import { sendMessage } from './notice-queue.ts';
import { secretReader } from './secrets.ts';
import { readSettings, slackAppIn } from './settings.ts';

/** The longest that a signing secret still works once it has been replaced. */
const CACHE_SECONDS = 30;

const { signingSecretId, clickQueueUrl } = slackAppIn(readSettings());
const readSecret = secretReader();

export const handler = logged(
  slackHandler({
    clock: systemClock,
    log,
    signingSecret: () => readSecret(signingSecretId, { maxAge: CACHE_SECONDS }),
    enqueue: (click) => sendMessage(clickQueueUrl, JSON.stringify(click)),
  }),
);
