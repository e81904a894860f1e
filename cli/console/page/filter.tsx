import { useEffect, useRef, useState } from 'preact/hooks';
import { call } from './client.ts';
import { linkTo, routeOf } from './route.ts';

/** Where the text leads, if it is a run's id or the URL of a run's page here or in Databricks. */
async function lookUp(text: string): Promise<{ links: { href: string; name: string }[]; problem?: string }> {
  if (!/^\d+$|[/#]/.test(text)) return { links: [] };
  const route = routeOf(/#.*/.exec(text)?.[0] ?? '');
  try {
    const runs = await call('find', { text: route.page === 'run' ? route.run.runId : text });
    return {
      links: runs.map((run) => ({
        href: linkTo(run),
        name: `Open run ${run.runId}${run.jobName ? ` of ${run.jobName}` : ''} in ${run.workspace}`,
      })),
    };
  } catch (error) {
    return { links: [], problem: (error as Error).message };
  }
}

interface Props {
  value: string;
  onChange: (text: string) => void;
  /** The address of the first entry that the text matches. */
  first?: string;
}

const PAUSE_MS = 200;

export function Filter({ value, onChange, first }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const [found, setFound] = useState<Awaited<ReturnType<typeof lookUp>> & { text: string }>();
  const text = value.trim();
  useEffect(() => {
    const timer = setTimeout(() => void lookUp(text).then((result) => setFound({ ...result, text })), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);

  async function onKeyDown({ key }: KeyboardEvent): Promise<void> {
    if (key === 'Escape') onChange('');
    else if (key === 'Enter') {
      const href = (await lookUp(text)).links[0]?.href ?? first;
      if (!href) return;
      location.hash = href;
    } else return;
    input.current?.blur();
    document.querySelector('main')?.focus({ preventScroll: true });
  }

  const { links = [], problem } = found?.text === text && !first ? found : {};
  return (
    <search>
      <input
        ref={input}
        type="search"
        aria-label="Filter holds, or give a run's id or URL"
        placeholder="Filter, or a run's id or URL"
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
        onKeyDown={(event) => void onKeyDown(event)}
      />
      {links.map(({ href, name }) => (
        <a key={href} href={href}>
          {name}
        </a>
      ))}
      {text && !first && links.length === 0 && (
        <p class="muted" role="status">
          {problem ?? 'No hold matches.'}
        </p>
      )}
    </search>
  );
}
