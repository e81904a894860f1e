import { render } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { call, takeToken, usePolled, type ResponseOf } from './client.ts';
import { LateProblems } from './confirm.tsx';
import { GroupPage } from './group.tsx';
import { HeldAgain } from './held-again.tsx';
import { Problem } from './parts.tsx';
import { entriesOf } from './queue-entries.ts';
import { Queue } from './queue.tsx';
import { RememberedPage } from './remembered.tsx';
import { linkToTrends, routeOf, useHash, type Route } from './route.ts';
import { RunPage } from './run.tsx';
import { TrendsPage } from './trends.tsx';
import './styles/base.css';
import './styles/layout.css';
import './styles/queue.css';
import './styles/run.css';
import './styles/dialog.css';
import './styles/graph.css';
import './styles/timeline.css';

/** As in the style sheets. Below it, the queue is a page of its own. */
const WIDE = '(width >= 860px)';

function App() {
  const hash = useHash();
  const route = routeOf(hash);
  const overview = usePolled(
    async () => ({ askedAt: performance.now(), ...(await call('overview', {})) }),
    () => 10_000,
  );
  const { label, workspaces = [], notices = [], askedAt = 0 } = overview.value ?? {};
  const holds = workspaces.flatMap((status) => status.holds);
  const entries = entriesOf(workspaces);
  const now = workspaces[0]?.at;
  const section = route.page === 'trends' || route.page === 'remembered' ? route.page : 'holds';
  const lastTrends = useRef(linkToTrends());
  if (route.page === 'trends') lastTrends.current = hash;

  // The oldest hold opens by itself, and gets its own address so that it stays open once it has been answered.
  const oldest = route.page === 'holds' && holds.length > 0 && matchMedia(WIDE).matches && entries[0]?.href;
  useEffect(() => {
    if (oldest) location.replace(oldest);
  }, [oldest]);
  useEffect(() => {
    scrollTo(0, 0);
  }, [hash]);
  useEffect(() => {
    document.title = holds.length > 0 ? `(${holds.length}) tuckpoint` : 'tuckpoint';
  }, [holds.length]);

  const tab = (name: typeof section, href: string) => ({
    href,
    'aria-current': section === name ? ('page' as const) : undefined,
  });
  return (
    <>
      <button class="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the content
      </button>
      <header class="top">
        <span class="brand">
          <img src="/icon.svg" alt="" width="16" height="16" /> tuckpoint
        </span>
        <nav aria-label="Pages">
          <a {...tab('holds', '#/')}>Holds {overview.value && <span class="count">{holds.length}</span>}</a>
          <a {...tab('trends', lastTrends.current)}>Trends</a>
          <a {...tab('remembered', '#/remembered')}>Remembered</a>
        </nav>
        <span class="source">{label && `${label} · times in UTC`}</span>
      </header>
      <LateProblems />
      <Problem>{overview.error}</Problem>
      <div role="status">
        <HeldAgain holds={holds} askedAt={askedAt} current={hash} />
        {notices.map((text) => (
          <p key={text} class="notice warn">
            {text}
          </p>
        ))}
      </div>
      {now !== undefined && (
        <div class={section === 'holds' ? 'page split' : 'page'} data-page={route.page}>
          {section === 'holds' && (
            <Queue entries={entries} now={now} current={hash} namesWorkspaces={workspaces.length > 1} />
          )}
          <main tabIndex={-1}>
            <Router
              key={section === 'holds' ? hash : section}
              route={route}
              workspaces={workspaces}
              now={now}
              onChange={overview.refresh}
            />
          </main>
        </div>
      )}
    </>
  );
}

interface RouterProps extends Pick<ResponseOf<'overview'>, 'workspaces'> {
  route: Route;
  now: number;
  onChange: () => void;
}

function Router({ route, workspaces, now, onChange }: RouterProps) {
  if (route.page === 'run') return <RunPage run={route.run} now={now} onChange={onChange} />;
  if (route.page === 'trends') return <TrendsPage query={route.query} />;
  if (route.page === 'remembered') return <RememberedPage />;
  if (route.page === 'holds') {
    const waiting = workspaces.some(({ holds, unrepaired }) => holds.length + unrepaired.length > 0);
    return (
      <p class="empty">
        {waiting ? 'Those listed need a look.' : 'Nothing waits for you.'} <a href={linkToTrends()}>Trends</a> lists the
        latest outcomes.
      </p>
    );
  }
  const status = route.page === 'cause' && workspaces.find(({ workspace }) => workspace === route.workspace);
  if (status) return <GroupPage status={status} cause={route.cause} />;
  return <Problem>There is no page at this address. Find the run under Holds, by its id or its URL.</Problem>;
}

await takeToken();
addEventListener('hashchange', () => void takeToken());
render(<App />, document.body);
