import * as z from 'zod';
import { parseJson } from '../databricks/json.ts';
import { HOOKS_ORIGIN, USER_ID } from '../notify/slack/settings.ts';
import { digest } from '../util/digest.ts';
import { validate } from '../util/validation.ts';

/** What is read of Slack's `block_actions`. */
const payloadSchema = z.object({
  type: z.literal('block_actions'),
  team: z.object({ id: z.string() }).nullish(),
  user: z.object({ id: z.string().regex(USER_ID), username: z.string().optional(), team_id: z.string().optional() }),
  channel: z.object({ id: z.string() }).optional(),
  container: z.object({ is_ephemeral: z.boolean().optional() }),
  actions: z.tuple([z.object({ value: z.string().max(2000), action_ts: z.string() })]),
  response_url: z.string().refine((url) => URL.parse(url)?.origin === HOOKS_ORIGIN, `expected ${HOOKS_ORIGIN}`),
});

/** A click whose signature has been verified, as it is queued. Nothing yet says that the person may answer. */
export const clickSchema = z.object({
  /** The same for a request that is sent again. */
  id: z.string(),
  at: z.number(),
  teamId: z.string().optional(),
  channelId: z.string().optional(),
  userId: z.string(),
  /** Differs from `teamId` for someone from another workspace, in a shared channel. */
  userTeamId: z.string().optional(),
  username: z.string().optional(),
  value: z.string(),
  /** Whether the button is in a message that only this person sees. */
  isPrivate: z.boolean(),
  /** The host is not kept, so a click cannot name one. */
  replyPath: z.string().startsWith('/'),
});
export type Click = z.infer<typeof clickSchema>;

/** The body is a form whose one field holds JSON. */
export function readClick(body: string, now: number): Click {
  const payload = parseJson(new URLSearchParams(body).get('payload') ?? '');
  const { team, user, channel, container, actions, response_url } = validate(payloadSchema, payload, 'The payload');
  const [{ value, action_ts }] = actions;
  return {
    id: digest(user.id, action_ts, value),
    at: now,
    teamId: team?.id,
    channelId: channel?.id,
    userId: user.id,
    userTeamId: user.team_id,
    username: user.username,
    value,
    isPrivate: container.is_ephemeral ?? false,
    replyPath: new URL(response_url).pathname,
  };
}
