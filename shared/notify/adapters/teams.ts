import { isSuccess, retryAfterMs } from '../../databricks/response.ts';
import { headingOf } from '../../model/advice.ts';
import { SECOND } from '../../util/clock.ts';
import { bytesOf } from '../../util/size.ts';
import type { Alert } from '../alerts/alert.ts';
import { NotDelivered } from '../destination.ts';
import { fittedEvidence, titled, type Message } from '../message.ts';
import type { Adapter } from './adapter.ts';
import { postJson } from './post-json.ts';
import { urlIn, withSecret } from './secret.ts';

/** Where Power Automate has a workflow's webhook, and where Logic Apps does. */
const DOMAINS = ['.environment.api.powerplatform.com', '.logic.azure.com'];

/**
 * Teams takes "about 28 KB", with what it adds itself. A workflow answers 202 before it posts, so a card that is too large
 * would be lost with no error here.
 */
const MAX_MESSAGE_BYTES = 18_000;
/** For the word on what is left out. */
const RESERVED_BYTES = 300;
const MAX_LINK_LENGTH = 1000;

/** A text run is not read as Markdown. That leaves a mention's tag, and the functions that format a date. */
const literal = (text: string) =>
  text
    .toWellFormed()
    .replace(/<(?=\/?at\b)/gi, '< ')
    .replace(/\{(?=\{(?:DATE|TIME)\()/gi, '{ ');

/** A block for each line, as clients differ on a line break within one. Indented lines are errors and commands. */
const blocksOf = (paragraph: string, style?: object) =>
  paragraph
    .split('\n')
    .filter((line) => line.trim())
    .map((line, index) => ({
      type: 'RichTextBlock',
      spacing: index > 0 ? 'None' : undefined,
      inlines: [
        { type: 'TextRun', text: literal(line), fontType: line.startsWith(' ') ? 'Monospace' : undefined, ...style },
      ],
    }));

function laidOut({ title, link, actions }: Message, evidence: string[]) {
  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.2',
    msteams: { width: 'Full' },
    body: [...blocksOf(title, { weight: 'Bolder' }), ...[...evidence, ...actions].flatMap((text) => blocksOf(text))],
    actions:
      link && link.length <= MAX_LINK_LENGTH ? [{ type: 'Action.OpenUrl', title: 'Open the run', url: link }] : [],
  };
  return {
    type: 'message',
    attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content }],
  };
}

function teamsPayload(message: Message) {
  const room = MAX_MESSAGE_BYTES - RESERVED_BYTES - bytesOf(laidOut(message, []));
  return laidOut(
    message,
    fittedEvidence(message, room, (text) => bytesOf(blocksOf(text))),
  );
}

/** The URL's query is the credential, so no error quotes the secret. */
function webhookIn(secret: string): URL {
  const url = urlIn(secret);
  const isOnHost = url && url.origin === `https://${url.hostname}` && DOMAINS.some((one) => url.hostname.endsWith(one));
  if (isOnHost && url.searchParams.get('sig')) return url;
  throw new NotDelivered(
    isOnHost
      ? "The workflow's URL has no `sig`. Copy all of it, and let anyone who has it trigger the workflow."
      : `The secret must hold a Teams workflow's https URL on *${DOMAINS.join(' or *')}, bare or as {"url": "..."}.`,
  );
}

/** A card cannot be changed, so news of it is a short card of its own. */
function followUp({ notice, message: { subject, link }, state, shown }: Alert): Message | undefined {
  if (state.status === 'open' || state.status === shown?.status) return undefined;
  const outcome = state.status === 'ended' && state.outcome;
  // An outcome that needs a person has a whole card.
  if (outcome && notice.type === 'outcome' && headingOf({ ...notice, outcome })) return undefined;
  const heading = notice.type === 'outage' ? 'Outage ended' : state.status === 'ended' ? 'Hold ended' : 'Repairing';
  return { ...titled(heading, subject), evidence: [state.text], link, actions: [] };
}

export interface TeamsProp {
  /**
   * Holds the URL of a Microsoft Teams workflow that posts a webhook's cards, bare or as `{"url": "..."}`. Only hosts
   * under `environment.api.powerplatform.com` and `logic.azure.com` are called.
   */
  teamsSecret: 'secret';
}

export const teamsAdapter: Adapter<TeamsProp, 'teamsSecretId'> = {
  kind: 'teams',
  prop: 'teamsSecret',
  resource: 'secret',
  setting: 'teamsSecretId',
  showsAlerts: true,
  connect(secretId, services) {
    const using = withSecret(secretId, services);
    const send = (message: Message) =>
      using(async (secret) => {
        const { origin, pathname, search } = webhookIn(secret);
        const response = await postJson(services.transport(origin), pathname + search, teamsPayload(message));
        if (isSuccess(response)) return;
        // The reply is not quoted, as it can echo the URL.
        throw new NotDelivered(`Teams answered ${response.status}.`, retryAfterMs(response, services.clock.now()));
      });
    return {
      spacingMs: SECOND,
      send,
      async show(alert) {
        const { notice, message, state, shown, ref, keep } = alert;
        if (state.status === 'open') {
          if (shown?.status === 'open' && shown.noticeId === notice.id) return;
          // Kept first: a request that seems to fail may still post the card.
          await keep('posted');
          return send(message);
        }
        const news = ref && followUp(alert);
        if (news) await send(news);
      },
    };
  },
};
