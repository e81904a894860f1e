import { useState } from 'preact/hooks';
import { describeTally, RESOLUTIONS, totalOf, type Tally } from '../../../shared/report/resolutions.ts';
import { headlinesOf, NO_FAILURES, numeral } from '../../../shared/report/wording.ts';
import type { Trends } from '../../../shared/report/trends.ts';
import { dayAndTime } from '../../../shared/api/wording.ts';
import { call, usePolled } from './client.ts';
import { Choice, Loading, OutcomeBadge, Panel, Problem, shortDay, Table } from './parts.tsx';
import { linkTo, linkToTrends } from './route.ts';
import './styles/trends.css';

const PERIODS = [7, 14, 30, 90];
const DEFAULT_DAYS = 14;
const MAX_DAYS = 400;
const FIRST_ROWS = 25;
const MORE_ROWS = 100;

/** All of it is in the address. */
type View = { days: number; job?: string; cause?: string };

function viewOf({ days: given, job, cause }: Record<string, string>): View {
  const days = Number(given);
  const isValid = Number.isInteger(days) && days >= 1 && days <= MAX_DAYS;
  return { days: isValid ? days : DEFAULT_DAYS, job: job || undefined, cause: cause || undefined };
}

export function TrendsPage({ query }: { query: Record<string, string> }) {
  const view = viewOf(query);
  const periods = [...new Set([...PERIODS, view.days])].sort((a, b) => a - b);
  return (
    <>
      <header class="heading">
        <h1>Failures</h1>
        <Choice
          label="Period"
          options={periods.map((days) => [days, days === 1 ? 'Today' : `${days} days`])}
          value={view.days}
          onChange={(days) => location.assign(linkToTrends({ ...view, days }))}
        />
      </header>
      <Figures key={linkToTrends(view)} view={view} />
    </>
  );
}

function Figures({ view }: { view: View }) {
  const [limit, setLimit] = useState(FIRST_ROWS);
  const {
    value: trends,
    error,
    refresh,
  } = usePolled(
    () => call('trends', { ...view, limit }),
    () => 3000,
  );
  if (!trends) return <Loading error={error} />;
  function showMore() {
    setLimit(limit + MORE_ROWS);
    refresh();
  }
  const isNarrowed = view.job !== undefined || view.cause !== undefined;
  const runs = <Runs trends={trends} onMore={showMore} />;
  return (
    <>
      <Problem>{error}</Problem>
      {isNarrowed && (
        <p class="narrowed">
          {view.job && <Filter name={`Job: ${trends.jobName}`} without={{ ...view, job: undefined }} />}
          {view.cause && <Filter name={`Cause: ${trends.causeName}`} without={{ ...view, cause: undefined }} />}
        </p>
      )}
      {trends.failures === 0 ? (
        <p class="empty">{NO_FAILURES}</p>
      ) : (
        <>
          <dl class="figures">
            {headlinesOf(trends).map(({ label, value, detail }) => (
              <div key={label} class="panel">
                <dt>{label}</dt>
                <dd>
                  {value} {detail && <small class="muted">({detail})</small>}
                </dd>
              </div>
            ))}
          </dl>
          {isNarrowed && runs}
          <Days trends={trends} />
          <div class="pair">
            <Groups
              column="Job"
              groups={trends.jobs.map(({ key, name, workspace, jobId, tally }) => ({
                name,
                tally,
                detail: [workspace, jobId].filter(Boolean).join(' · '),
                href: linkToTrends({ ...view, job: key }),
              }))}
            />
            <Groups
              column="Cause"
              groups={trends.causes.map(({ key, name, kind, tally }) => ({
                name,
                tally,
                detail: kind ?? '',
                href: linkToTrends({ ...view, cause: key }),
              }))}
            />
          </div>
          {!isNarrowed && runs}
        </>
      )}
    </>
  );
}

const Filter = ({ name, without }: { name: string; without: View }) => (
  <span>
    {name}{' '}
    <a href={linkToTrends(without)} aria-label={`Clear ${name}`}>
      Clear
    </a>
  </span>
);

function Days({ trends: { days, tally } }: { trends: Trends }) {
  const most = Math.max(...days.map((day) => totalOf(day.tally)));
  return (
    <Panel title="By day" aside={<span class="legend muted">at most {numeral(most)} in a day</span>}>
      <ul class="resolutions">
        {RESOLUTIONS.filter(([resolution]) => tally[resolution] > 0).map(([resolution, name]) => (
          <li key={resolution}>
            <i class={`resolution ${resolution}`} /> {name}: {numeral(tally[resolution])}
          </li>
        ))}
      </ul>
      <div class="days">
        {days.map((day, index) => (
          <div key={day.at}>
            <Stack tally={day.tally} most={most} side="height" label={`${dayAndTime(day.at).slice(0, 10)}. `} />
            <small class="muted">{index % Math.ceil(days.length / 5) === 0 && shortDay(day.at)}</small>
          </div>
        ))}
      </div>
    </Panel>
  );
}

function Stack(props: { tally: Tally; most: number; side: 'width' | 'height'; label?: string }) {
  const { tally, most, side, label = '' } = props;
  const words = label + describeTally(tally);
  return (
    <div class="stack" role="img" aria-label={words} title={words}>
      {RESOLUTIONS.filter(([resolution]) => tally[resolution] > 0).map(([resolution]) => (
        <i
          key={resolution}
          class={`resolution ${resolution}`}
          style={{ [side]: `${(100 * tally[resolution]) / most}%` }}
        />
      ))}
    </div>
  );
}

const More = ({ shown, total, onMore }: { shown: number; total: number; onMore: () => void }) =>
  shown < total ? (
    <p class="more-rows">
      <span class="muted">
        {numeral(shown)} of {numeral(total)}
      </span>
      <button onClick={onMore}>Show {Math.min(MORE_ROWS, total - shown)} more</button>
    </p>
  ) : null;

function Groups(props: { column: string; groups: { name: string; detail: string; href: string; tally: Tally }[] }) {
  const { column, groups } = props;
  const [limit, setLimit] = useState(FIRST_ROWS);
  return (
    <Panel title={`By ${column.toLowerCase()}`}>
      <Table columns={[column, 'Failures', 'What became of them']}>
        {groups.slice(0, limit).map(({ name, detail, href, tally }) => (
          <tr key={href}>
            <td>
              <a href={href}>{name}</a> <small class="muted">{detail}</small>
            </td>
            <td class="whole">{numeral(totalOf(tally))}</td>
            <td class="share">
              <Stack tally={tally} most={totalOf(groups[0]!.tally)} side="width" />
            </td>
          </tr>
        ))}
      </Table>
      <More shown={limit} total={groups.length} onMore={() => setLimit(limit + MORE_ROWS)} />
    </Panel>
  );
}

const Runs = ({ trends: { latest, failures }, onMore }: { trends: Trends; onMore: () => void }) => (
  <Panel title="Runs">
    <Table columns={['Failed', 'Run', 'Outcome', 'Repairs', 'Error']}>
      {latest.map((run) => (
        <tr key={linkTo(run)}>
          <td class="muted whole">{dayAndTime(run.at)}</td>
          <td class="failed-run">
            <a href={linkTo(run)}>{run.jobName}</a>
            <small class="muted">{run.runId}</small>
            {run.replaces.map((runId) => (
              <small key={runId} class="muted">
                in place of <a href={linkTo({ ...run, runId })}>{runId}</a>
              </small>
            ))}
          </td>
          <td class="whole">
            <OutcomeBadge kind={run.outcome} />
          </td>
          <td class="repairs">{run.repairs}</td>
          <td class="failed-run">
            <span class="clamp muted">{run.error}</span>
          </td>
        </tr>
      ))}
    </Table>
    <More shown={latest.length} total={failures} onMore={onMore} />
  </Panel>
);
