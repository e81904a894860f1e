import { Stack } from 'aws-cdk-lib';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { Construct } from 'constructs';
import * as z from 'zod';
import { CHANNEL_ID, TEAM_ID, USER_GROUP_ID, USER_ID } from '../../shared/notify/slack/settings.ts';
import { InvalidInput } from '../../shared/util/errors.ts';
import type { CheckedProps } from '../check-props.ts';
import type { SlackAppProps, SlackChannelProps } from './props.ts';

const id = z.string().trim();

export const slackAppSchema = (secretSchema: z.ZodType<ISecret>) =>
  z.strictObject({
    teamId: id.regex(TEAM_ID, "expected the Slack workspace's id, such as T0123ABCD"),
    botTokenSecret: secretSchema,
    signingSecret: secretSchema,
  } satisfies Record<keyof SlackAppProps, z.ZodType>);

export const slackChannelSchema = z.strictObject({
  id: id.regex(CHANNEL_ID, "expected the Slack channel's id, such as C0123ABCD, and not its name"),
  approvers: z.array(
    id.refine(
      (one) => USER_ID.test(one) || USER_GROUP_ID.test(one),
      'expected the id of a user (U0123ABCD) or of a user group (S0123ABCD), and not a name',
    ),
  ),
} satisfies Record<keyof SlackChannelProps, z.ZodType>);

/** One secret can be imported twice, by its name and by its ARN. */
const namesOf = (scope: Construct, { secretArn, secretName }: ISecret): string[] =>
  [secretArn, secretName].map((name) => JSON.stringify(Stack.of(scope).resolve(name)));

/** Refuses an app that nothing would use, a channel with no app, and a signing secret that other functions could read. */
export function checkSlack(scope: Construct, { slackApp, channels = {}, workspaces, gitTokens }: CheckedProps): void {
  const refuse = (prop: string, message: string) => new InvalidInput(`${scope.node.path}: ${prop}: ${message}`);
  const user = Object.keys(channels).find((name) => channels[name]!.slackChannel);
  if (!slackApp && user !== undefined) throw refuse(`channels.${user}.slackChannel`, 'needs `slackApp`');
  if (!slackApp) return;
  if (user === undefined) throw refuse('slackApp', 'needs a channel with `slackChannel`');

  const credentials = workspaces.flatMap((one) => [one.credentials, one.rollbackCredentials, one.jobEditCredentials]);
  const others = [
    slackApp.botTokenSecret,
    ...[gitTokens, ...credentials, ...Object.values(channels)].flatMap((holder) => Object.values(holder ?? {})),
  ]
    .filter((one): one is ISecret => typeof one === 'object' && 'secretArn' in one)
    .flatMap((secret) => namesOf(scope, secret));
  if (namesOf(scope, slackApp.signingSecret).some((name) => others.includes(name)))
    throw refuse('slackApp.signingSecret', 'must be a secret of its own, since only one function may read it');
}
