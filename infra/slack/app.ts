import { Stack } from 'aws-cdk-lib';
import { HttpMethod, type HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { PerFunction } from '../../functions/lambda/names.ts';
import { SLACK_ROUTE } from '../../functions/routes.ts';
import type { SlackAppSettings } from '../../shared/notify/slack/settings.ts';
import { acknowledge } from '../acknowledge.ts';
import { allowConsuming, allowReadingSecret, allowSending, secretId } from '../permissions.ts';
import type { SlackAppProps } from './props.ts';

/** The function that faces the internet reads the signing secret and writes to the queue, and no other does either. */
export function slackAccess(app: SlackAppProps, clicks: IQueue, roles: PerFunction<IRole>): SlackAppSettings {
  const { slack, answer, notify } = roles as Required<typeof roles>;
  allowReadingSecret(slack, app.signingSecret);
  allowSending(slack, clicks);
  allowConsuming(answer, clicks);
  for (const role of [answer, notify]) allowReadingSecret(role, app.botTokenSecret);
  const stack = Stack.of(clicks);
  return {
    teamId: app.teamId,
    botTokenSecretId: secretId(app.botTokenSecret, stack),
    signingSecretId: secretId(app.signingSecret, stack),
    clickQueueUrl: clicks.queueUrl,
  };
}

/** Leads from the API to `slack`, and from its queue to `answer`. Returns the app's request URL. */
export function routeClicks(api: HttpApi, clicks: IQueue, functions: PerFunction<IFunction>): string {
  const { slack, answer } = functions as Required<typeof functions>;
  const routes = api.addRoutes({
    path: SLACK_ROUTE.path,
    methods: [HttpMethod[SLACK_ROUTE.method]],
    integration: new HttpLambdaIntegration('Slack', slack),
  });
  for (const route of routes)
    acknowledge(route, 'APIG4', "Slack cannot sign requests with IAM. The function checks Slack's own signature.");
  answer.addEventSourceMapping('Clicks', { eventSourceArn: clicks.queueArn, batchSize: 1 });
  return api.apiEndpoint + SLACK_ROUTE.path;
}
