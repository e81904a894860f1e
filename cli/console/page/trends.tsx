import type { Fate, Tally, Trends } from '../../../shared/api/records/trends.ts';
import { dayAndTime } from '../../../shared/api/records/wording.ts';
import { call, usePolled } from './client.ts';
import { Choice, Loading, OutcomeBadge, Panel, Problem, shortDay, Table } from './parts.tsx';
import { linkTo, linkToTrends } from './route.ts';

const FATES: [Fate, string][] = [
  ['healed', 'Repaired, never held'],
  ['helped', 'Repaired after a hold'],
  ['held', 'Still held'],
  ['unrepaired', 'Not repaired'],
];

const totalOf = (tally: Tally) => FATES.reduce((sum, [fate]) => sum + tally[fate], 0);
const wordsOf = (tally: Tally) =>
  FATES.filter(([fate]) => tally[fate] > 0)
    .map(([fate, name]) => `${name}: ${tally[fate]}`)
    .join('. ') || 'No failures';

export function TrendsPage({ query }: { query: Record<string, string> }) {
  const days = Number(query.days) || 14;
  return (
    <>
      <header class="heading">
        <h1>Failed runs</h1>
        <Choice
          label="Period"
          options={[7, 14, 30, 90].map((count) => [count, `${count} days`])}
          value={days}
          onChange={(chosen) => (location.hash = linkToTrends({ ...query, days: chosen }))}
        />
      </header>
      <Period key={days} days={days} />
    </>
  );
}

function Period({ days }: { days: number }) {
  const { value: trends, error } = usePolled(
    () => call('trends', { days }),
    () => 300_000,
  );
  if (!trends) return <Loading error={error} />;
  if (totalOf(trends.tally) === 0) return <p class="empty">No failed run is on record for these days.</p>;
  const most = Math.max(...trends.days.map(({ tally }) => totalOf(tally)));
  return (
    <>
      <Problem>{error}</Problem>
      <dl class="figures">
        {FATES.map(([fate, name]) => (
          <div key={fate} class="panel">
            <dt>
              <i class={`fate ${fate}`} /> {name}
            </dt>
            <dd>{trends.tally[fate].toLocaleString('en-US')}</dd>
          </div>
        ))}
      </dl>
      <Panel title="By day" aside={<span class="legend muted">at most {most} in a day</span>}>
        <div class="days">
          {trends.days.map(({ at, tally }, index) => (
            <div key={at}>
              <Stack tally={tally} most={most} side="height" label={`${dayAndTime(at).slice(0, 10)}. `} />
              <small class="muted">{index % Math.ceil(days / 5) === 0 && shortDay(at)}</small>
            </div>
          ))}
        </div>
      </Panel>
      <div class="pair">
        <Groups title="By job" column="Job" {...trends.jobs} />
        <Groups title="By cause" column="Cause" {...trends.causes} />
      </div>
      <Panel title="Latest outcomes">
        <Table columns={['When', 'Job', 'Outcome', 'Repairs', 'Error']}>
          {trends.recent.map((row) => (
            <tr key={linkTo(row)}>
              <td class="muted whole">{dayAndTime(row.at)}</td>
              <td>
                <a href={linkTo(row)}>{row.jobName ?? `Run ${row.runId}`}</a>
              </td>
              <td class="whole">
                <OutcomeBadge kind={row.outcome} />
              </td>
              <td>{row.repairs}</td>
              <td>
                <span class="clamp muted">{row.cause?.summary ?? row.message}</span>
              </td>
            </tr>
          ))}
        </Table>
      </Panel>
    </>
  );
}

function Stack(props: { tally: Tally; most: number; side: 'width' | 'height'; label?: string }) {
  const { tally, most, side, label = '' } = props;
  const words = label + wordsOf(tally);
  return (
    <div class="stack" role="img" aria-label={words} title={words}>
      {FATES.filter(([fate]) => tally[fate] > 0).map(([fate]) => (
        <i key={fate} class={`fate ${fate}`} style={{ [side]: `${(100 * tally[fate]) / most}%` }} />
      ))}
    </div>
  );
}

const Groups = ({ title, column, groups, count }: Trends['jobs'] & { title: string; column: string }) => (
  <Panel
    title={title}
    aside={
      count > groups.length && (
        <span class="legend muted">
          the largest {groups.length} of {count}
        </span>
      )
    }
  >
    <Table columns={[column, 'Runs', 'What became of them']}>
      {groups.map(({ name, detail, runs, tally }) => (
        <tr key={name + detail}>
          <td>
            {name} <small class="muted">{detail}</small>
          </td>
          <td class="whole">{runs}</td>
          <td class="share">
            <Stack tally={tally} most={groups[0]!.runs} side="width" />
          </td>
        </tr>
      ))}
    </Table>
  </Panel>
);
