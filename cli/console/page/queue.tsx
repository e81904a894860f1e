import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { span } from '../../../shared/text/phrases.ts';
import { Filter } from './filter.tsx';
import { Badge } from './parts.tsx';
import { matching, type Entry } from './queue-entries.ts';

interface Props {
  entries: Entry[];
  namesWorkspaces: boolean;
  now: number;
  /** The address that is open. */
  current: string;
}

export function Queue({ entries, namesWorkspaces, now, current }: Props) {
  const [filter, setFilter] = useState('');
  const queue = useRef<HTMLElement>(null);
  const isOpen = ({ href, members = [] }: Entry): boolean => href === current || members.some(isOpen);
  const shown = matching(entries, filter).flatMap((entry) => [entry, ...((isOpen(entry) && entry.members) || [])]);
  const members = new Set(shown.flatMap((entry) => entry.members ?? []));

  /** Where the open run stood, so that `j` and `k` go on from there once it has been answered. */
  const place = useRef(0);
  const index = shown.findIndex(({ href }) => href === current);
  if (index >= 0) place.current = index;

  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent) {
      const typing = event.target instanceof Element && event.target.closest('input, textarea');
      if (typing || document.querySelector('dialog') || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === '/') {
        event.preventDefault();
        const focus = () => queue.current?.querySelector('input')?.focus();
        if (queue.current?.checkVisibility()) return focus();
        // A narrow screen shows the queue only on its own page.
        addEventListener('hashchange', () => requestAnimationFrame(focus), { once: true });
        location.hash = '#/';
      }
      const step = { j: index < 0 ? 0 : 1, k: -1 }[event.key];
      const next = step !== undefined && shown[Math.min(place.current + step, shown.length - 1)];
      if (next) location.hash = next.href;
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
  useEffect(() => {
    queue.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest' });
  }, [current]);

  return (
    <aside ref={queue} class="queue" aria-label="Held runs">
      <Filter value={filter} onChange={setFilter} first={shown[0]?.href} />
      <ul>
        {shown.map((entry) => (
          <li key={entry.href} class={members.has(entry) ? 'member' : undefined}>
            <a href={entry.href} aria-current={entry.href === current ? 'true' : undefined}>
              <span class="row">
                <strong>{entry.title}</strong>
                <span class="muted">{span(now - entry.at)}</span>
              </span>
              {!members.has(entry) && (
                <>
                  <span class="clamp muted">{entry.message}</span>
                  {entry.advice && <span class="muted">{entry.advice}</span>}
                  <span class="tags">
                    {namesWorkspaces && <Badge tone="quiet">{entry.workspace}</Badge>}
                    {entry.codes.map((code) => (
                      <Badge key={code} tone={entry.tone}>
                        {code}
                      </Badge>
                    ))}
                  </span>
                </>
              )}
            </a>
          </li>
        ))}
      </ul>
      {entries.length === 0 && <p class="empty">No run is held.</p>}
      <p class="keys muted">
        <kbd>j</kbd> <kbd>k</kbd> next, previous · <kbd>/</kbd> filter
      </p>
    </aside>
  );
}
