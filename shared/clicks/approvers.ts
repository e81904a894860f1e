import * as z from 'zod';
import type { RunRecord } from '../model/run-record.ts';
import type { ChannelSettings } from '../notify/adapters/all.ts';
import { channelsOf } from '../notify/deliver.ts';
import { USER_GROUP_ID } from '../notify/slack/settings.ts';
import type { ChannelRef } from '../notify/slack/buttons.ts';
import type { WebApi } from '../notify/slack/web-api.ts';
import type { Services } from '../services.ts';
import { Forbidden } from '../util/errors.ts';
import type { Click } from './click.ts';

export interface ApproverServices {
  stackName: string;
  teamId: string;
  channels: readonly ChannelSettings[];
  webApi: WebApi;
}

const membersSchema = z.object({ users: z.array(z.string()) });

/** Throws unless the person may answer where the button was posted, and clicked it there. */
export async function requireApprover(services: ApproverServices, click: Click, postedIn: ChannelRef): Promise<void> {
  const { stackName, channels, webApi } = services;
  const { teamId, userTeamId = teamId, userId, channelId } = click;
  if (teamId !== services.teamId || userTeamId !== services.teamId)
    throw new Forbidden('Only members of the Slack workspace that this stack is set up for can answer.');
  if (postedIn.stack !== stackName)
    throw new Forbidden('This message is from another stack. Each stack needs a Slack app of its own.');
  const channel = channels.find(({ name }) => name === postedIn.channel)?.slackChannel;
  if (!channel || channel.id !== channelId) throw new Forbidden('This button does not work in this channel.');
  if (channel.approvers.includes(userId)) return;

  // Read at every click, so that whoever leaves a group loses the right at once.
  const groups = await Promise.allSettled(
    channel.approvers
      .filter((id) => USER_GROUP_ID.test(id))
      .map((usergroup) => webApi('usergroups.users.list', { usergroup }, membersSchema)),
  );
  if (groups.some((group) => group.status === 'fulfilled' && group.value.users.includes(userId))) return;
  const unread = groups.find((group) => group.status === 'rejected');
  throw new Forbidden(
    unread
      ? `A user group that may answer here cannot be read, so you cannot be admitted. ${(unread.reason as Error).message}`
      : `You may not answer in this channel. Whoever deploys the stack can add ${userId} to the approvers of the channel "${postedIn.channel}".`,
  );
}

/** By today's policy, so that a job which has moved to another channel leaves no working button behind. */
export const notifies = ({ policy }: Services, record: RunRecord | undefined, channel: string): boolean =>
  record !== undefined &&
  channelsOf(policy, { workspace: record.workspace, job: record.job ?? record.jobByRun }).includes(channel);
