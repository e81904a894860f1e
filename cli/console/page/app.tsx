import { render } from 'preact';
import { useEffect } from 'preact/hooks';
import { call, takeToken, usePolled } from './client.ts';
import { Problem } from './parts.tsx';
import { Queue } from './queue.tsx';
import { linkTo, routeOf, useHash } from './route.ts';
import { RunPage } from './run.tsx';
import { TrendsPage } from './trends.tsx';
import './styles/base.css';
import './styles/layout.css';
import './styles/run.css';
import './styles/charts.css';

function App() {
  const hash = useHash();
  const overview = usePolled(
    () => call('overview', {}),
    () => 10_000,
  );
  const { label, workspaces = [], notices = [] } = overview.value ?? {};
  const holds = workspaces.flatMap((status) => status.holds).sort((a, b) => a.at - b.at);
  const unrepaired = workspaces.flatMap((status) => status.unrepaired).sort((a, b) => b.at - a.at);
  const now = workspaces[0]?.at;
  const route = routeOf(hash);
  const onTrends = route.page === 'trends';
  useEffect(() => scrollTo(0, 0), [hash]);

  // The oldest hold opens by itself, and gets its own address so that it stays open once it has been answered.
  const oldest = route.page === 'holds' && holds[0] ? linkTo(holds[0]) : undefined;
  useEffect(() => {
    if (oldest) location.replace(oldest);
  }, [oldest]);
  useEffect(() => {
    document.title = holds.length > 0 ? `(${holds.length}) tuckpoint` : 'tuckpoint';
  }, [holds.length]);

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
          <a href="#/" aria-current={onTrends ? undefined : 'page'}>
            Holds <span class="count">{holds.length}</span>
          </a>
          <a href="#/trends" aria-current={onTrends ? 'page' : undefined}>
            Trends
          </a>
        </nav>
        <span class="source">{label && `${label} · times in UTC`}</span>
      </header>
      <Problem>{overview.error}</Problem>
      <div role="status">
        {notices.map((text) => (
          <p key={text} class="notice warn">
            {text}
          </p>
        ))}
      </div>
      {now !== undefined && (
        <div class={onTrends ? 'page' : 'page split'}>
          {!onTrends && (
            <Queue
              holds={holds}
              unrepaired={unrepaired}
              now={now}
              current={hash}
              workspaces={workspaces.map((one) => one.workspace)}
            />
          )}
          <main tabIndex={-1}>
            {route.page === 'trends' ? (
              <TrendsPage query={route.query} />
            ) : route.page === 'run' ? (
              <RunPage key={hash} run={route.run} now={now} onChange={overview.refresh} />
            ) : (
              <p class="empty">
                {unrepaired.length > 0 ? 'No run is held, but those listed need a look.' : 'Nothing waits for you.'}{' '}
                <a href="#/trends">Trends</a> lists the latest outcomes.
              </p>
            )}
          </main>
        </div>
      )}
    </>
  );
}

takeToken();
addEventListener('hashchange', takeToken);
render(<App />, document.body);
