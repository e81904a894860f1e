import type { ComponentChildren, RenderableProps } from 'preact';
import { useState } from 'preact/hooks';
import type { OutcomeKind } from '../../../shared/model/outcome.ts';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'quiet';

const OUTCOME_TONES: Record<OutcomeKind, Tone> = {
  succeeded: 'good',
  restarted: 'info',
  left: 'quiet',
  observed: 'quiet',
  held: 'warn',
  rejected: 'quiet',
  expired: 'bad',
  exhausted: 'bad',
  failed: 'bad',
  unknown: 'bad',
  duplicates: 'bad',
  unverified: 'bad',
};

export const shortDay = (at: number): string =>
  new Date(at).toLocaleDateString('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });

export const Badge = ({ tone, children }: { tone: Tone; children: string }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const OutcomeBadge = ({ kind }: { kind: OutcomeKind }) => <Badge tone={OUTCOME_TONES[kind]}>{kind}</Badge>;

export const Problem = ({ children }: { children?: string }) =>
  children ? (
    <p class="notice bad" role="alert">
      {children}
    </p>
  ) : null;

export const Loading = ({ error }: { error?: string }) =>
  error ? <Problem>{error}</Problem> : <p class="empty">Reading the ledger…</p>;

export const Panel = ({ title, aside, children }: RenderableProps<{ title: string; aside?: ComponentChildren }>) => (
  <section class="panel" aria-label={title}>
    <header>
      <h2>{title}</h2>
      {aside}
    </header>
    {children}
  </section>
);

export function Choice<T>(props: { label: string; options: [T, string][]; value: T; onChange: (value: T) => void }) {
  return (
    <div class="choice" role="group" aria-label={props.label}>
      {props.options.map(([value, name]) => (
        <button key={name} aria-pressed={value === props.value} onClick={() => props.onChange(value)}>
          {name}
        </button>
      ))}
    </div>
  );
}

interface SomeProps<T> {
  class: string;
  items: readonly T[];
  most: number;
  noun?: string;
  children: (item: T) => ComponentChildren;
}

/** A list that may be long. What is left out at first is counted, and one click away. */
export function Some<T>({ class: name, items, most, noun = '', children }: SomeProps<T>) {
  const [whole, setWhole] = useState(false);
  if (items.length === 0) return null;
  return (
    <>
      <ul class={name}>
        {items.slice(0, whole ? undefined : most).map((item, index) => (
          <li key={index}>{children(item)}</li>
        ))}
      </ul>
      {items.length > most && (
        <button class="link" aria-expanded={whole} onClick={() => setWhole(!whole)}>
          {whole ? 'Show fewer' : `Show all ${items.length.toLocaleString('en-US')} ${noun}`}
        </button>
      )}
    </>
  );
}

export const Table = ({ columns, children }: { columns: string[]; children: ComponentChildren }) => (
  <div class="scroll">
    <table>
      <thead>
        <tr>
          {columns.map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </div>
);
