import { escaped } from './layout.ts';

export interface SlackUser {
  teamId: string;
  userId: string;
  /** People choose it themselves, so it is only there for whoever reads the record. */
  username?: string;
}

/** How the ledger names someone who answered in Slack. */
export const identityOf = ({ teamId, userId, username = '' }: SlackUser): string =>
  `slack:${teamId}/${userId}${/^[\w.-]{1,80}$/.test(username) ? ` (${username})` : ''}`;

/** Text as Slack's markup, in which Slack shows each such person by their present name. */
export const withMentions = (text: string): string =>
  escaped(text).replace(/\bslack:T[A-Z\d]+\/([UW][A-Z\d]+)(?: \([\w.-]+\))?/g, '<@$1>');
