import { transport } from '../../shared/databricks/transport.ts';
import { webApi } from '../../shared/notify/slack/web-api.ts';
import { answerHandler } from '../answer.ts';
import { secretReader } from './secrets.ts';
import { deployedHandler } from './services.ts';
import { readSettings, slackAppIn } from './settings.ts';

export const handler = deployedHandler((services) => {
  const { clock } = services;
  const settings = readSettings();
  const { teamId, botTokenSecretId } = slackAppIn(settings);
  const slack = { clock, readSecret: secretReader(), transport: (origin: string) => transport(origin, clock) };
  const { stackName, channels } = settings;
  return answerHandler({ ...services, ...slack, stackName, teamId, channels, webApi: webApi(botTokenSecretId, slack) });
});
