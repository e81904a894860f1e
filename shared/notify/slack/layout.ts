import { isDeepStrictEqual } from 'node:util';
import type { KnownBlock, PlainTextElement, SectionBlock } from '@slack/types';
import { bytesOf } from '../../util/size.ts';
import { fittedEvidence, type Message } from '../message.ts';

const MAX_HEADER_LENGTH = 150;
const MAX_SECTION_LENGTH = 3000;
const MAX_LINK_LENGTH = 1000;
/** Of the whole request. Slack documents no such limit, but has refused messages from about 11,000 characters. */
const MAX_MESSAGE_BYTES = 10_000;
/** For the word on what is left out. */
const RESERVED_BYTES = 200;
/** This floor on what a paragraph counts for keeps a message under Slack's 50 blocks. */
const LEAST_PARAGRAPH_BYTES = 300;

export const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Escaped text in pieces of at most `length` units, none of which splits an entity or a surrogate pair. */
export function pieces(text: string, length: number): string[] {
  const all = [''];
  for (const character of text.toWellFormed()) {
    const unit = escaped(character);
    if (all.at(-1)!.length + unit.length > length) all.push('');
    all[all.length - 1] += unit;
  }
  return all;
}

export const plain = (text: string): PlainTextElement => ({ type: 'plain_text', text, emoji: false });
export const sections = (paragraph: string): SectionBlock[] =>
  pieces(paragraph, MAX_SECTION_LENGTH).map((text) => ({ type: 'section', text: plain(text) }));

/** Only for our own words, or for text that has been escaped. */
export const markedUp = (text: string): SectionBlock => ({
  type: 'section',
  text: { type: 'mrkdwn', verbatim: true, text },
});

const sizeOf = (paragraph: string) => Math.max(bytesOf(sections(paragraph)), LEAST_PARAGRAPH_BYTES);

/** Blocks that go under a message's title, and after its evidence. */
export interface Additions {
  above?: KnownBlock[];
  below?: KnownBlock[];
}

function laidOut({ title, link, actions }: Message, paragraphs: string[], { above = [], below = [] }: Additions) {
  const [heading = ''] = pieces(title, MAX_HEADER_LENGTH);
  const opener = link ? `<${escaped(link)}|Open the run>` : '';
  const blocks: KnownBlock[] = [{ type: 'header', text: plain(heading) }, ...above, ...paragraphs.flatMap(sections)];
  if (opener && opener.length <= MAX_LINK_LENGTH) blocks.push(markedUp(opener));
  blocks.push(...below);
  if (actions.length > 0) blocks.push({ type: 'divider' }, ...actions.flatMap(sections));
  return { text: heading, mrkdwn: false, unfurl_links: false, unfurl_media: false, blocks };
}

function evidenceShown(message: Message, additions: Additions): string[] {
  const room = MAX_MESSAGE_BYTES - RESERVED_BYTES - bytesOf(laidOut(message, [], additions));
  return fittedEvidence(message, room, sizeOf);
}

export const fitsWhole = (message: Message, additions: Additions = {}): boolean =>
  isDeepStrictEqual(evidenceShown(message, additions), message.evidence);

/** All of a message is `plain_text`, in which Slack reads no markup, but for the one link that is ours. */
export const slackPayload = (message: Message, additions: Additions = {}) =>
  laidOut(message, evidenceShown(message, additions), additions);
