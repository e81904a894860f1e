import { hash } from 'node:crypto';
import { oneLine } from '../../text/plain.ts';
import { maskSecrets } from '../../text/secrets.ts';

const SUMMARY_LENGTH = 500;
const DETAIL_LENGTH = 4000;
const WRAPPER_LENGTH = 140;
const JOINT = ' Caused by: ';

/** `org.apache.spark.SparkException: ` says no more than `SparkException: `. */
const PACKAGE = /(?<![\w.$])(?:[a-z_][a-z\d_]{0,40}\.){1,12}(?=[A-Z][\w$]{0,80}(?:Exception|Error)\b)/g;

/** The masked messages, leaving out each that a later one repeats or that an earlier one already quotes in full. */
export function distinctMessages(outermostFirst: readonly string[]): string[] {
  const lines = [...new Set(outermostFirst)].map((message) => oneLine(maskSecrets(message), 4000).replace(PACKAGE, ''));
  return lines
    .filter((line, index) => !lines.slice(index + 1).some((inner) => inner.includes(line)))
    .filter((line, index, kept) => !kept[index - 1]?.slice(0, SUMMARY_LENGTH).includes(line));
}

/** One line in which the wrappers give way to the innermost cause. */
export function summarise(messages: readonly string[]): string {
  const whole = messages.join(JOINT);
  if (whole.length <= SUMMARY_LENGTH) return whole;
  const wrappers = messages.slice(0, -1).map((message) => oneLine(message, WRAPPER_LENGTH));
  return oneLine([...wrappers, ...messages.slice(-1)].join(JOINT), SUMMARY_LENGTH);
}

/** The masked messages with their lines, less those that another one includes. A cut ends in an ellipsis. */
export function detailOf(messages: readonly string[]): string {
  const distinct = [...new Set(messages)];
  const kept = distinct.filter((one) => !distinct.some((other) => other !== one && other.includes(one)));
  const text = maskSecrets(kept.join('\n'));
  return text.length > DETAIL_LENGTH ? `${text.slice(0, DETAIL_LENGTH).toWellFormed()}…` : text;
}

/** What differs between two meetings with the same error, besides words that hold a digit. */
const INCIDENTAL = [
  /\b(?:request|trace|correlation|activity|session) ?id ?[:=] ?[^\s;,)]+/gi,
  /\/tmp[\w/.-]*/g,
  /\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:\d\d? )?[A-Z][a-z]{2}\b/g,
  /\b[AP]M\b/g,
];

function withoutIncidentals(message: string): string {
  return INCIDENTAL.reduce((text, pattern) => text.replace(pattern, '#'), message)
    .replace(/[\w-]+/g, (word) => (/\d/.test(word) ? '#' : word))
    .replace(/#[#\s.,:+]*/g, '#')
    .slice(0, SUMMARY_LENGTH);
}

/** Equal for two failures that differ only in ids, times and numbers. */
export function fingerprint(messages: readonly string[]): string {
  return hash('sha256', messages.map(withoutIncidentals).join('\n')).slice(0, 12);
}
