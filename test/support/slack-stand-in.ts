import { createHmac } from 'node:crypto';
import { MINUTE, SECOND } from '../../shared/util/clock.ts';
import { serve } from './scripted-databricks.ts';

export const TEAM = 'T0ACME';
export const BOT_TOKEN = 'xoxb-stand-in';
export const SIGNING_SECRET = '0123456789abcdef'.repeat(2);

const within = (text, most) => typeof text === 'string' && text.length > 0 && text.length <= most;
const plainWithin = (object, most) => object?.type === 'plain_text' && within(object.text, most);

const isButton = ({ type, text, value, action_id, style, confirm }) =>
  type === 'button' &&
  plainWithin(text, 75) &&
  within(value, 2000) &&
  within(action_id, 255) &&
  [undefined, 'primary', 'danger'].includes(style) &&
  (!confirm ||
    (plainWithin(confirm.title, 100) &&
      within(confirm.text.text, 300) &&
      plainWithin(confirm.confirm, 30) &&
      plainWithin(confirm.deny, 30)));

const BLOCKS = {
  header: ({ text }) => plainWithin(text, 150),
  section: ({ text }) => within(text.text, 3000),
  divider: () => true,
  actions: ({ elements }) =>
    elements.length > 0 &&
    elements.length <= 25 &&
    elements.every(isButton) &&
    new Set(elements.map(({ action_id }) => action_id)).size === elements.length,
};

/** The limits that @slack/types gives, and the size from which Slack is reported to refuse a message. */
function faultIn({ text = '', blocks = [] }) {
  if (blocks.length > 50 || !blocks.every((block) => BLOCKS[block.type]?.(block))) return 'invalid_blocks';
  return JSON.stringify(blocks).length + text.length > 11_000 ? 'msg_blocks_too_long' : undefined;
}

export const buttonsOf = ({ blocks }) => blocks.flatMap(({ elements = [] }) => elements);
export const labelsOf = (message) => buttonsOf(message).map(({ text }) => text.text);
export const textOf = ({ blocks }) => blocks.flatMap(({ text }) => text?.text ?? []).join('\n');

/** A request as Slack signs it, and as API Gateway passes a form on. */
export function signed(body, at, secret = SIGNING_SECRET) {
  const timestamp = String(Math.floor(at / SECOND));
  const signature = createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex');
  const headers = { 'x-slack-request-timestamp': timestamp, 'x-slack-signature': `v0=${signature}` };
  return { headers, body: Buffer.from(body).toString('base64'), isBase64Encoded: true };
}

/** Slack on loopback, with a bot that is in `channels`. `faults` holds replies to give in place of a method's next. */
export async function slackStandIn(clock, { channels, groups = {}, startServer = serve }) {
  const [messages, privately, refused] = [[], [], []];
  const faults = { 'chat.postMessage': [], 'chat.update': [], 'usergroups.users.list': [], reply: [] };
  const replyUrls = new Map();
  let sequence = 0;
  const nextTs = () => `${Math.floor(clock.now() / SECOND)}.${String(++sequence).padStart(6, '0')}`;
  const failure = (error, more) => (refused.push(error), { body: { ok: false, error }, ...more });

  const methods = {
    'chat.postMessage'({ channel, ...content }) {
      if (!channels.includes(channel)) return failure('not_in_channel');
      if (messages.some((one) => one.channel === channel && clock.now() - one.at < SECOND))
        return failure('ratelimited', { status: 429, headers: { 'retry-after': '1' } });
      const ts = nextTs();
      messages.push({ channel, ts, at: clock.now(), ...content, earlier: [] });
      return { body: { ok: true, channel, ts } };
    },
    'chat.update'({ channel, ts, text, blocks }) {
      const message = messages.find((one) => one.channel === channel && one.ts === ts);
      if (!message) return failure('message_not_found');
      message.earlier.push(message.text);
      Object.assign(message, { text, blocks });
      return { body: { ok: true, channel, ts } };
    },
    'usergroups.users.list': ({ usergroup }) =>
      groups[usergroup] ? { body: { ok: true, users: groups[usergroup] } } : failure('no_such_subteam'),
  };

  function reply(path, { response_type, replace_original, ...content }) {
    const url = replyUrls.get(path);
    if (!url || clock.now() > url.at + 30 * MINUTE) return failure('expired_url', { status: 404 });
    if (++url.uses > 5) return failure('used_url', { status: 404 });
    if (faults.reply.length > 0) return faults.reply.shift();
    if (faultIn(content)) return failure(faultIn(content), { status: 400 });
    const { message, user } = url;
    // Unless told otherwise, a reply takes the place of the message that was clicked.
    if (replace_original !== false) Object.assign(message, content);
    const posted = { channel: message.channel, ts: nextTs(), user, ...content };
    (response_type === 'ephemeral' ? privately : messages).push(posted);
    return { body: { ok: true } };
  }

  const { host, requests, close } = await startServer(({ path, headers, body }) => {
    if (!path.startsWith('/api/')) return reply(path, JSON.parse(body));
    const method = path.slice('/api/'.length);
    if (!methods[method]) return failure('unknown_method');
    if (headers.authorization !== `Bearer ${BOT_TOKEN}`) return failure('invalid_auth');
    if (faults[method].length > 0) return faults[method].shift();
    const form = Object.fromEntries(new URLSearchParams(body));
    const given = { ...form, blocks: JSON.parse(form.blocks ?? '[]') };
    return faultIn(given) ? failure(faultIn(given)) : methods[method](given);
  });

  /** What Slack sends when `user` clicks the button with this label. `changes` replaces fields of the payload. */
  function click(message, label, user, changes = {}) {
    const button = buttonsOf(message).find(({ text }) => text.text === label);
    if (!button) throw new Error(`There is no button "${label}", only ${labelsOf(message).join(', ')}.`);
    const path = `/actions/${TEAM}/${++sequence}/stand-in`;
    replyUrls.set(path, { at: clock.now(), uses: 0, message, user });
    const { channel, ts, text, blocks } = message;
    const isPrivate = message.user !== undefined;
    const payload = {
      type: 'block_actions',
      team: { id: TEAM, domain: 'acme' },
      user: { id: user, username: user.slice(2).toLowerCase(), team_id: TEAM },
      channel: { id: channel, name: 'on-call' },
      container: { type: 'message', message_ts: ts, channel_id: channel, is_ephemeral: isPrivate },
      message: isPrivate ? undefined : { type: 'message', ts, text, blocks },
      actions: [{ ...button, block_id: 'b', action_ts: nextTs() }],
      response_url: `https://hooks.slack.com${path}`,
      ...changes,
    };
    return signed(new URLSearchParams({ payload: JSON.stringify(payload) }).toString(), clock.now());
  }

  return { host, requests, close, messages, privately, refused, faults, groups, click };
}
