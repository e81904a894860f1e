import { describeOffer } from '../../../shared/decide/rollback/describe.ts';
import type { Reason, ReasonCode } from '../../../shared/model/reasons.ts';
import { Badge, type Tone } from './parts.tsx';

const EFFECTS: Record<Reason['effect'], Tone> = { hold: 'warn', wait: 'info', leave: 'quiet', note: 'quiet' };

/** These say that something has gone wrong. They may be notes, as they do not bear on the verdict. */
const FINDINGS = new Set<ReasonCode>([
  'rollback-failed',
  'rows-missing',
  'rows-lost',
  'duplicates',
  'unverified',
  'retries-appended',
  'stale-readers',
  'job-not-restored',
]);
const isGrave = ({ code }: Reason) => FINDINGS.has(code) || code === 'rollback-doubtful';
export const isFinding = (reason: Reason): boolean => reason.effect === 'note' && isGrave(reason);

export const Findings = ({ reasons }: { reasons: Reason[] }) =>
  reasons.filter(isFinding).map(({ key, message }) => (
    <p key={key} class="notice bad finding" role="alert">
      {message}
    </p>
  ));

export const Code = ({ file, cell, line, text }: NonNullable<Reason['location']>) => (
  <figure class="code">
    <figcaption>
      {file}
      {cell !== undefined && `, cell ${cell}`}
      {text && `, line ${line}`}
    </figcaption>
    {text && <pre>{text}</pre>}
  </figure>
);

/** A message quotes its deciding line in running text, for a terminal. Here the line is set apart, in the same place. */
function Message({ message, location }: Reason) {
  const lines = message.split('\n');
  const quoteIn = (line: string) =>
    location && line.includes(location.text.slice(0, 100)) ? line.indexOf(` at ${location.file}`) : -1;
  const index = lines.findIndex((line) => quoteIn(line) >= 0);
  const [before, after] =
    index < 0
      ? [lines, []]
      : [
          [...lines.slice(0, index), `${lines[index]!.slice(0, quoteIn(lines[index]!)).replace(/,$/, '')}:`],
          lines.slice(index + 1),
        ];
  return (
    <>
      <Lines lines={before} />
      {location && <Code {...location} />}
      <Lines lines={after} />
    </>
  );
}

const Lines = ({ lines }: { lines: string[] }) =>
  lines.map((line, index) => (
    <p key={index} class={line.startsWith(' ') ? 'indented' : undefined}>
      {line}
    </p>
  ));

export const Reasons = ({ reasons, withOffers = true }: { reasons: Reason[]; withOffers?: boolean }) => (
  <ul class="entries">
    {reasons.map((reason) => {
      const quiet = reason.effect === 'note' && !isGrave(reason);
      return (
        <li key={reason.key} class={quiet ? 'muted' : undefined}>
          <span>
            <Badge tone={isGrave(reason) ? 'bad' : EFFECTS[reason.effect]}>{quiet ? 'note' : reason.code}</Badge>
          </span>
          <div>
            <Message {...reason} />
            {withOffers && reason.rollback && <strong>{describeOffer(reason.rollback)}</strong>}
          </div>
        </li>
      );
    })}
  </ul>
);
