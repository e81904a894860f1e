import { plainText } from '../../text/plain.ts';

/** The messages in an output, without stack frames, quoted source, query plans or commit JSON. */
export interface ExceptionChain {
  /** The exception that ended the task, which is often only a wrapper. */
  thrown: string | undefined;
  /** Every message, from the likeliest root cause outwards. */
  causes: string[];
}

const MAX_CAUSES = 12;

/** A line that opens an exception's message, in Python or on the JVM. */
const EXCEPTION = /^\s{0,16}(?:: )?(?:[\w$]{1,60}\.){0,12}[\w$]{0,80}(?:Error|Exception|Throwable|Exit)(?::|$)/;

/** Any dotted or capitalised name will do at the end of a Python traceback: `socket.timeout: timed out`. */
const RAISED = /^[\w.]{1,200}(?::|$)/;

const CAUSED_BY = /Caused by: |[Mm]ost recent failure(?: reason)?: (?:Lost task [^:]{0,200}: )?/;
const PYTHON_CAUSE = /^\s{0,16}The above exception was the direct cause/;
const PYTHON_CONTEXT = /^\s{0,16}During handling of the above exception/;

/** A Python frame. The lines indented under it are its source. */
const PYTHON_FRAME = /^\s{0,16}(?:File ["<~/.]|Cell In ?\[|[</]\S{1,300} in [\w<])/;

const NOISE = [
  /^\s{0,16}at [\w$.<>/@-]{1,300} ?\(/,
  /^\s{0,16}(?:\.\.\. \d+ (?:more|common)|\(\.\.\.\)|(?:Driver|JVM) stacktrace:$)/,
  /^(?:-{0,8}> {0,3}| {1,8})\d{1,6}(?: |$)/, // numbered source in a notebook's traceback
  /^[\w.]{0,200}\s{0,80}Traceback \(most recent call last\):?$/,
  /^[\s:|]{0,200}[+:]- /, // a node of a plan
  /^[\s^~-]*$/,
];

/** Headings of text that is quoted, up to the next exception. */
const QUOTATION = /^\s{0,16}(?:={2,3} (?:SQL|DataFrame|Streaming Query|\w{1,12} (?:Logical )?Plan)|Logical Plan:)/;

/** A schema tells a person what is wrong, but a rule could take a column's name for a cause. */
const SCHEMA_HEADING = /^\s{0,16}Table schema:/;
const SCHEMA_FIELD = /^[\s:|]{0,200}\|-- /;

/** What follows these on their line is data: another writer's commit, frames, or the statement itself. */
const TRAILING_DATA = /Conflicting commit: ?\{|\sat [\w$.]{1,300}\([\w$]{1,100}\.(?:scala|java):\d|== SQL/;

/** A line of carets underlines the source above it. */
const UNDERLINE = /^[\s~-]*\^[\s^~]*$/;

const indentOf = (line: string): number => line.length - line.trimStart().length;

/** One exception and its JVM causes, outermost first, and whether Python raised it `from` the one before. */
interface Link {
  messages: string[];
  wrapsPrevious: boolean;
}

function readLinks(output: string | undefined, { withSchemas = false } = {}): Link[] {
  const lines = excerpt(output ?? '')
    .split('\n')
    .map((line) => line.trimEnd());
  const noises = withSchemas ? NOISE : [...NOISE, SCHEMA_FIELD];
  let link: Link = { messages: [], wrapsPrevious: false };
  const links = [link];
  let frameIndent: number | undefined;
  let quoting = false;

  for (const [index, line] of lines.entries()) {
    if (PYTHON_CAUSE.test(line) || PYTHON_CONTEXT.test(line)) {
      link = { messages: [], wrapsPrevious: PYTHON_CAUSE.test(line) };
      links.push(link);
    } else if (PYTHON_FRAME.test(line)) {
      frameIndent = indentOf(line);
    } else if (QUOTATION.test(line) || (!withSchemas && SCHEMA_HEADING.test(line))) {
      quoting = true;
    } else if (!noises.some((noise) => noise.test(line)) && indentOf(line) <= (frameIndent ?? Infinity)) {
      const opens = EXCEPTION.test(line) || (frameIndent !== undefined && RAISED.test(line));
      frameIndent = undefined;
      if (opens || line.trimStart().startsWith('Caused by: ')) quoting = false;
      else if (quoting || (link.messages.length > 0 && UNDERLINE.test(lines[index + 1] ?? ''))) continue;
      addLine(link.messages, line, opens);
    }
  }
  return links;
}

function addLine(messages: string[], line: string, opensMessage: boolean): void {
  const [own = '', ...causes] = line.split(CAUSED_BY).map((part) => part.split(TRAILING_DATA, 1)[0]?.trim() ?? '');
  if (opensMessage || messages.length === 0) messages.push(own.replace(/^: /, ''));
  else messages.push(`${messages.pop()}\n${own}`);
  messages.push(...causes);
}

/**
 * Reads the exceptions out of a task's error or trace. An exception that Python raised while handling another comes
 * before that one, since the code may have expected the first. One raised `from` another comes after it.
 */
export function readExceptionChain(output: string | undefined): ExceptionChain {
  const groups: string[][] = [];
  let thrown: string | undefined;

  for (const link of readLinks(output)) {
    const messages = link.messages.map((message) => message.trim()).filter(Boolean);
    thrown = messages[0] ?? thrown;
    const group = (link.wrapsPrevious ? groups.pop() : undefined) ?? [];
    group.push(...messages.toReversed());
    groups.push(group);
  }

  const causes = [...new Set(groups.toReversed().flat())];
  // The innermost and the outermost say the most.
  if (causes.length > MAX_CAUSES) causes.splice(MAX_CAUSES - 2, causes.length - MAX_CAUSES);
  return { thrown, causes };
}

/** Every message of an output with all of its lines, in the order printed. */
export const messagesIn = (output: string | undefined): string[] =>
  readLinks(output, { withSchemas: true }).flatMap(({ messages }) => messages.map((one) => one.trim()).filter(Boolean));

/** Whether a message begins with an exception's type. */
export function namesException(message: string): boolean {
  return EXCEPTION.test(message.split('\n', 1)[0] ?? '') || /^[a-z]\w{0,60}\.[\w.]{1,200}: /.test(message);
}

/** Characters read from each end of a long output. */
const END_LENGTH = 16_384;
const MIDDLE_CAUSES = 6;
const CAUSE_LENGTH = 2048;

/** Drops the word that a cut went through, as half of a secret cannot be recognised and masked. */
function wholeWords(cutText: string): string {
  return cutText.slice(0, Math.max(cutText.lastIndexOf(' '), cutText.lastIndexOf('\n'), 0));
}

/** The last "Caused by:" lines. In a long JVM trace, hundreds of frames lie between them and either end. */
function lastCauses(text: string): string[] {
  const starts: number[] = [];
  for (let at = text.indexOf('Caused by: '); at >= 0; at = text.indexOf('Caused by: ', at + 1)) starts.push(at);
  return starts.slice(-MIDDLE_CAUSES).map((start) => {
    const piece = text.slice(start, start + CAUSE_LENGTH);
    return piece.includes('\n') ? piece.slice(0, piece.indexOf('\n')) : wholeWords(piece);
  });
}

function bounded(text: string): string {
  if (text.length <= 2 * END_LENGTH) return text;
  const head = text.slice(0, END_LENGTH);
  const tail = text.slice(-END_LENGTH);
  const tailStart = tail.includes('\n') ? tail.indexOf('\n') : tail.search(/\s|$/);
  // The middle overlaps both ends, so that a cause which straddles a cut is still read.
  const middle = text.slice(END_LENGTH - CAUSE_LENGTH, CAUSE_LENGTH - END_LENGTH);
  return [wholeWords(head), ...lastCauses(middle), tail.slice(tailStart)].join('\n');
}

/** The part of an output that is worth reading, as plain text of at most 45,000 characters. */
function excerpt(output: string): string {
  return plainText(bounded(output))
    .replace(/<\/?(?:span|div)\b[^<>\n]{0,80}>/g, '') // Notebook traces can carry their colours as HTML.
    .replace(/\\n\\t(?=at )/g, '\n\t'); // A JVM trace inside a Python repr or a JSON string.
}
