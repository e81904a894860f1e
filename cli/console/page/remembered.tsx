import { useState } from 'preact/hooks';
import { dayAndTime } from '../../../shared/api/wording.ts';
import { call, usePolled, type ResponseOf } from './client.ts';
import { Confirm } from './confirm.tsx';
import { Loading, Panel, Problem } from './parts.tsx';
import { Code } from './reasons.tsx';
import { linkTo } from './route.ts';

type Entry = ResponseOf<'remembered'>['approvals' | 'withdrawals'][number];

const Substance = (entry: Entry) =>
  'effects' in entry ? (
    <>
      {entry.effects.map(({ key, does, location }) => (
        <div key={key}>
          <p>It {does}:</p>
          <Code {...location} />
        </div>
      ))}
      <p class="muted">
        Vouched for by {entry.by} at {dayAndTime(entry.at)}, in <a href={linkTo(entry)}>run {entry.runId}</a>
        {entry.note ? `: ${entry.note}` : '.'}
      </p>
    </>
  ) : (
    <p>{entry.finding}</p>
  );

export function RememberedPage() {
  const { value, error } = usePolled(
    () => call('remembered', {}),
    () => 30_000,
  );
  const [chosen, setChosen] = useState<Entry>();
  if (!value) return <Loading error={error} />;

  const panel = (title: string, entries: Entry[]) =>
    entries.length > 0 && (
      <Panel title={title}>
        <ul class="remembered">
          {entries.map((entry) => (
            <li key={entry.workspace + entry.id}>
              <header class="heading">
                <h3>
                  <span class="mono">{entry.task}</span> of {entry.jobName}{' '}
                  <span class="muted">· {entry.workspace}</span>
                </h3>
                <button onClick={() => setChosen(entry)}>Revoke…</button>
              </header>
              <Substance {...entry} />
            </li>
          ))}
        </ul>
      </Panel>
    );
  return (
    <>
      <h1>Remembered</h1>
      <Problem>{error}</Problem>
      {panel('Approvals, each until its code changes', value.approvals) || (
        <p class="empty">No approval is remembered. You can remember one when you approve a hold that quotes code.</p>
      )}
      {panel('Withdrawn by the audit', value.withdrawals)}
      {chosen && (
        <Confirm
          action="Revoke"
          subject={`${chosen.task} of ${chosen.jobName}`}
          reference={chosen.id}
          dangerous={!('effects' in chosen)}
          send={(note) => call('revoke', { workspace: chosen.workspace, id: chosen.id, note })}
          onClose={() => setChosen(undefined)}
        >
          <p>
            {'effects' in chosen
              ? 'From the next decision on, a failure that reached these lines is held again.'
              : 'The finding is set aside, so the task can again be repaired unattended.'}
          </p>
          <Substance {...chosen} />
        </Confirm>
      )}
    </>
  );
}
