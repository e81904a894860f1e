import * as z from 'zod';

export const SIGNATURE = 'made-up-signature_4711';
const PATH = '/powerautomate/automations/direct/workflows/0a1b/triggers/manual/paths/invoke';
export const TEAMS_ORIGIN = 'https://default0a1b.2c.environment.api.powerplatform.com';
export const TEAMS_URL = `${TEAMS_ORIGIN}:443${PATH}?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=${SIGNATURE}`;

// Only the elements in which Teams reads no Markdown.
const run = z.strictObject({
  type: z.literal('TextRun'),
  text: z.string().min(1),
  weight: z.literal('Bolder').optional(),
  fontType: z.literal('Monospace').optional(),
});
const cardSchema = z.strictObject({
  $schema: z.string(),
  type: z.literal('AdaptiveCard'),
  version: z.enum(['1.2', '1.3', '1.4']),
  msteams: z.strictObject({ width: z.literal('Full') }).optional(),
  body: z.array(
    z.strictObject({ type: z.literal('RichTextBlock'), spacing: z.literal('None').optional(), inlines: z.array(run) }),
  ),
  actions: z.array(z.strictObject({ type: z.literal('Action.OpenUrl'), title: z.string(), url: z.url() })),
});
const attachment = z.object({ contentType: z.literal('application/vnd.microsoft.card.adaptive'), content: cardSchema });
const messageSchema = z.object({ type: z.literal('message'), attachments: z.tuple([attachment]) });

/**
 * A Teams workflow that posts a webhook's cards. `answer` is a reply for `serve`. As a workflow does, it answers 202 before
 * it posts, so a card that is too large is silently `lost`.
 */
export function teams() {
  const cards = [];
  const lost = [];
  const refusals = [];

  function answer({ method, path, query, body }) {
    if (method !== 'POST' || path !== PATH) return { status: 404 };
    if (query.sig !== SIGNATURE || query.sp !== '/triggers/manual/run')
      return { status: 401, body: { error: { code: 'AuthorizationFailed', message: JSON.stringify(query) } } };
    if (refusals.length > 0) return { status: refusals.shift(), headers: { 'retry-after': '90' } };
    const { data, error } = messageSchema.safeParse(JSON.parse(body));
    if (!data) return { status: 400, body: { error: { code: 'TriggerInputSchemaMismatch', message: error.message } } };
    const { body: blocks, actions } = data.attachments[0].content;
    const lines = blocks.map(({ inlines }) => inlines.map(({ text }) => text).join(''));
    (Buffer.byteLength(body) > 28_000 ? lost : cards).push({ title: lines[0], text: lines.join('\n'), actions });
    return { status: 202 };
  }
  return { cards, lost, refusals, answer };
}
