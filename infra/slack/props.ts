import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';

/** An app made from examples/slack-app-manifest.yaml. It has one request URL, so each stack needs its own. */
export interface SlackAppProps {
  /** The id of the Slack workspace, such as `T0123ABCD`. Nobody from another can answer, even in a shared channel. */
  readonly teamId: string;

  /** Holds the bot token alone, as plain text. It starts with `xoxb-`. */
  readonly botTokenSecret: ISecret;

  /** Holds the app's signing secret alone, as plain text. Whoever can read it can answer as anyone. */
  readonly signingSecret: ISecret;
}

export interface SlackChannelProps {
  /** The id of a Slack channel that the app has been invited to, such as `C0123ABCD`. */
  readonly id: string;

  /**
   * Who may answer a hold there: the ids of users (`U…`) and of user groups (`S…`). An approval can rerun a task that
   * will duplicate data. With `[]`, messages have no buttons, and are still updated.
   */
  readonly approvers: readonly string[];
}
