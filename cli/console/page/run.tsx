import { useEffect, useState } from 'preact/hooks';
import { viewName } from '../../../shared/api/wording.ts';
import type { RunRef } from '../../../shared/model/runs/ids.ts';
import { count, span } from '../../../shared/text/phrases.ts';
import { Answers } from './answers.tsx';
import { Changes } from './changes.tsx';
import { call, usePolled, type ResponseOf } from './client.ts';
import { Errors } from './errors.tsx';
import { Events, Policy, Requests } from './evidence.tsx';
import { Badge, Choice, Loading, OutcomeBadge, Panel, Problem } from './parts.tsx';
import { Findings, isFinding, Reasons } from './reasons.tsx';
import { rerunOf, RerunPanel } from './rerun.tsx';
import { linkTo } from './route.ts';
import { Tasks } from './tasks.tsx';

type Reading = ResponseOf<'pulse'> & { details: ResponseOf<'show'> };

/** The details can be megabytes, so they are read again only when the run has moved on. */
async function read(run: RunRef, last?: Reading): Promise<Reading> {
  const pulse = await call('pulse', { ...run, cursor: last?.cursor });
  const unchanged =
    last && pulse.cursor === last.cursor && pulse.status === last.status && pulse.lapsed === last.lapsed;
  return { ...pulse, details: unchanged ? last.details : await call('show', run) };
}

export function RunPage({ run, now, onChange }: { run: RunRef; now: number; onChange: () => void }) {
  const { value, error } = usePolled<Reading>(
    (last) => read(run, last),
    (last) => (last?.details.following ? 1000 : 5000),
  );
  const [chosen, setChosen] = useState<number>();
  useEffect(() => {
    if (value) onChange();
  }, [value?.status, value?.details.outcome?.id]);
  if (!value) return <Loading error={error} />;

  const { details, status, lapsed, breakdown } = value;
  const { outcome, views, runUrl, approval } = details;
  const view = views.find(({ rounds }) => rounds.length === chosen) ?? views.at(-1);
  const rerun = view && rerunOf(view, details);
  const facts = [
    `Run ${details.runId}`,
    details.workspace,
    count(details.repairs, 'repair'),
    ...(details.answerable && outcome?.expiresAt ? [`expires in ${span(outcome.expiresAt - now)}`] : []),
    ...(details.following && approval ? [`approved by ${approval.by}`] : []),
  ];
  return (
    <>
      <header class="heading">
        <div>
          <h1>
            {details.jobName ?? `Run ${details.runId}`}{' '}
            <span role="status">
              {outcome ? (
                <OutcomeBadge kind={lapsed ? 'expired' : outcome.kind} />
              ) : (
                <Badge tone="info">in progress</Badge>
              )}
            </span>
          </h1>
          <p class="muted">
            {facts.join(' · ')}
            {runUrl && /^https?:\/\//.test(runUrl) && (
              <>
                {' '}
                ·{' '}
                <a href={runUrl} target="_blank" rel="noreferrer">
                  Open in Databricks
                </a>
              </>
            )}
            {outcome?.successorId && (
              <>
                {' '}
                · <a href={linkTo({ ...run, runId: outcome.successorId })}>The new run</a>
              </>
            )}
          </p>
        </div>
        <Answers details={details} onClose={() => setChosen(undefined)} />
      </header>
      <Problem>{error ?? breakdown}</Problem>
      {status === 'stalled' && (
        <Problem>{`Nothing is following this run. The sweep resumes it, or: ${details.resume}`}</Problem>
      )}
      <Findings reasons={outcome?.reasons ?? []} />
      {details.inTerminal.map(({ purpose, command }) => (
        <p key={command} class="notice warn">
          {purpose}: <span class="mono">{command}</span>
        </p>
      ))}
      {outcome ? (
        <Panel title={details.answerable ? 'Why it is held' : 'Outcome'}>
          <Reasons reasons={outcome.reasons.filter((reason) => !isFinding(reason))} withOffers={details.answerable} />
        </Panel>
      ) : (
        <Events title="Progress" events={details.events} />
      )}
      {view && rerun && (
        <>
          <Changes changes={view.changes} />
          <Errors views={views.filter(({ at }) => at <= view.at)} />
          <RerunPanel {...rerun} />
          <Tasks key={view.failure} view={view} details={details} rerun={rerun}>
            {views.length > 1 && (
              <Choice
                label="As seen"
                options={views.map((one) => [one.rounds.length, viewName(one)])}
                value={view.rounds.length}
                onChange={setChosen}
              />
            )}
          </Tasks>
        </>
      )}
      {outcome && <Events title="History" events={details.events} />}
      <Requests details={details} />
      {view && <Policy policy={view.policy} parameters={view.parameters} overrides={details.overrides} />}
    </>
  );
}
