import { oneLine, plainText } from '../text/plain.ts';
import { maskSecrets } from '../text/secrets.ts';
import type { Offer } from './offer.ts';

/** What a person is told, before it is laid out for e-mail or Slack. */
export interface Message {
  title: string;
  /** The title without its heading, for a message that is retitled as its hold or outage moves on. */
  subject?: string;
  /** Paragraphs. Where room runs out the last are left out, so the weightiest come first. */
  evidence: string[];
  link?: string;
  /** Paragraphs that are never left out. */
  actions: string[];
  /** Present if it is about a hold. `actions` has the same answers as commands. */
  offer?: Offer;
  /** `actions` without the commands that `offer` stands for. */
  otherActions?: string[];
  /** Present if it sums up many holds. `causes` selects them in `previewAnswers`. */
  group?: { workspace: string; causes: string[]; runs: number; approvable: number };
  /** Present if it stands for holds that have no message of their own, with what they share. */
  folded?: { workspace?: string; cause?: string };
}

export const titled = (heading: string, subject = '') => ({ title: `${heading}: ${subject}`, subject });

/**
 * Text from a job, made fit for a message. Mail clients turn addresses into links, and a topic's subscriber may pass
 * the text to a chat that obeys `<!channel>`, so both are broken up.
 */
export const inert = (text: string): string =>
  maskSecrets(plainText(text))
    .replace(/\b(https?|ftp):\/\//gi, '$1[:]//')
    .replace(/\b(www)\./gi, '$1[.]')
    .replace(/<(?=[!@#])/g, '< ');

export const inertLine = (text: string, maxLength: number): string => oneLine(inert(text), maxLength);

/** Only our own words start a line, so an error cannot pass for an instruction. */
export const indent = (text: string): string => text.replace(/^(?=.)/gm, '  ');

type Fitted = Pick<Message, 'evidence' | 'offer'>;

/** A hold's actions end with the command for that. */
const adviceOnRest = ({ offer }: Fitted) => (offer ? ' Before you answer, see the whole record, as below.' : '');

/** The paragraphs that fit in `room`, and a word on those that do not. */
export function fitting(message: Fitted, room: number, sizeOf: (text: string) => number): string[] {
  let used = 0;
  const kept = message.evidence.filter((paragraph) => (used += sizeOf(paragraph)) <= room);
  const left = message.evidence.length - kept.length;
  return left > 0 ? [...kept, `${left} more left out.${adviceOnRest(message)}`] : kept;
}

/** Drops the indented lines whole, since half of a rollback's description would mislead, and then cuts the longest of the rest. */
function shortened(paragraph: string, room: number, sizeOf: (text: string) => number, advice: string): string {
  if (sizeOf(paragraph) <= room) return paragraph;
  const [first = '', ...others] = paragraph.split('\n');
  const kept = [first, ...others.filter((line) => !line.startsWith(' '))].map((line) => Array.from(line));
  const text = () => `${kept.map((line) => line.join('')).join('\n')}\nThis is cut short.${advice}`;
  while (sizeOf(text()) > room) {
    const longest = kept.reduce((a, b) => (b.length > a.length ? b : a));
    if (longest.length < 2) break;
    longest.splice(Math.floor(longest.length * 0.8) - 1, Infinity, '…');
  }
  return text();
}

/** As `fitting`, but the first two name the run and its error, so they are shortened where others would be left out. */
export function fittedEvidence(message: Fitted, room: number, sizeOf: (text: string) => number): string[] {
  const [facts = '', error = '', ...rest] = message.evidence;
  const advice = adviceOnRest(message);
  const head = shortened(facts, room / 3, sizeOf, advice);
  const first = [head, shortened(error, room - sizeOf(head), sizeOf, advice)].filter(Boolean);
  return fitting({ ...message, evidence: [...first, ...rest] }, room, sizeOf);
}
