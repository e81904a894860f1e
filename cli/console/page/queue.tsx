import { useEffect, useRef, useState } from 'preact/hooks';
import type { WorkspaceStatus } from '../../../shared/api/operations/status.ts';
import { count, span } from '../../../shared/text/phrases.ts';
import { Badge } from './parts.tsx';
import { linkTo } from './route.ts';

interface Props {
  holds: WorkspaceStatus['holds'];
  unrepaired: WorkspaceStatus['unrepaired'];
  workspaces: string[];
  now: number;
  /** The address of the run that is open. */
  current: string;
}

const STEPS: Record<string, number> = { j: 1, k: -1 };

export function Queue({ holds, unrepaired, workspaces, now, current }: Props) {
  const [filter, setFilter] = useState('');
  const input = useRef<HTMLInputElement>(null);
  const wanted = filter.trim().toLowerCase();
  const entries = [
    ...holds.map((hold) => ({ ...hold, runs: 1, advice: undefined })),
    ...unrepaired.map((one) => ({ ...one, codes: [...new Set([one.outcome, one.code])] })),
  ];
  const shown = entries.filter(({ workspace, runId, jobId, jobName, codes, message }) =>
    [workspace, runId, jobId, jobName, ...codes, message].join(' ').toLowerCase().includes(wanted),
  );

  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      const typing = event.target instanceof Element && event.target.closest('input, textarea, dialog');
      if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === '/') {
        event.preventDefault();
        input.current?.focus();
      }
      const step = STEPS[event.key];
      const next = step && shown[shown.findIndex((hold) => linkTo(hold) === location.hash) + step];
      if (next) location.hash = linkTo(next);
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
  useEffect(() => {
    document.querySelector('.queue [aria-current]')?.scrollIntoView({ block: 'nearest' });
  }, [current]);

  return (
    <aside class="queue" aria-label="Held runs">
      <input
        ref={input}
        type="search"
        aria-label="Filter holds, or give a run's id"
        placeholder="Filter, or a run's id"
        value={filter}
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      <ul>
        {shown.map((hold) => (
          <li key={linkTo(hold)}>
            <a href={linkTo(hold)} aria-current={linkTo(hold) === current ? 'true' : undefined}>
              <span class="row">
                <strong class="clamp">{hold.jobName ?? `Run ${hold.runId}`}</strong>
                <span class="muted">{span(now - hold.at)}</span>
              </span>
              <span class="clamp muted">{hold.message}</span>
              {hold.advice && <span class="muted">{hold.advice}</span>}
              <span class="tags">
                {workspaces.length > 1 && <Badge tone="quiet">{hold.workspace}</Badge>}
                {hold.codes.map((code) => (
                  <Badge key={code} tone={hold.advice ? 'bad' : 'warn'}>
                    {code}
                  </Badge>
                ))}
                {hold.runs > 1 && <Badge tone="quiet">{count(hold.runs, 'run')}</Badge>}
              </span>
            </a>
          </li>
        ))}
        {shown.length === 0 &&
          /^\d{1,19}$/.test(wanted) &&
          workspaces.map((workspace) => (
            <li key={workspace}>
              <a href={linkTo({ workspace, runId: wanted })}>
                Open run {wanted} in {workspace}
              </a>
            </li>
          ))}
      </ul>
      {shown.length === 0 && <p class="empty">{wanted ? 'No hold matches.' : 'No run is held.'}</p>}
      <p class="keys muted">
        <kbd>j</kbd> <kbd>k</kbd> next, previous · <kbd>/</kbd> filter
      </p>
    </aside>
  );
}
