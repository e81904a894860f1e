export interface SlackChannelSettings {
  /** Slack's id of the conversation. */
  id: string;
  /** The ids of the users and user groups who may answer there. */
  approvers: readonly string[];
}

export interface SlackAppSettings {
  teamId: string;
  botTokenSecretId: string;
  signingSecretId: string;
  clickQueueUrl: string;
}

/** Of incoming webhooks, and of the address that a click is replied to. */
export const HOOKS_ORIGIN = 'https://hooks.slack.com';

export const TEAM_ID = /^T[A-Z\d]{2,20}$/;
/** An older private channel's begins with G. */
export const CHANNEL_ID = /^[CG][A-Z\d]{2,20}$/;
/** In an Enterprise organisation, it may begin with W. */
export const USER_ID = /^[UW][A-Z\d]{2,20}$/;
export const USER_GROUP_ID = /^S[A-Z\d]{2,20}$/;

/** The longest that work on one click lasts, as the function is stopped then. */
export const ANSWER_SECONDS = 120;
