import type { RunDetails } from '../../../shared/api/operations/show.ts';
import { dayAndTime, describeRequest, describeRollback, withoutEchoes } from '../../../shared/api/wording.ts';
import { describeStatement } from '../../../shared/decide/rollback/describe.ts';
import type { RunView } from '../../../shared/ledger/view.ts';
import { Panel } from './parts.tsx';
import { Reasons } from './reasons.tsx';

export const Events = ({ title, events }: { title: string; events: RunDetails['events'] }) => (
  <Panel title={title}>
    <div role="log">
      <ol class="entries events">
        {withoutEchoes(events).map(({ at, type, outcome, message, reasons }, index, all) => (
          <li key={index}>
            <span class="muted">{dayAndTime(at)}</span>
            <strong>{outcome ?? type}</strong>
            <div>
              <p>{message}</p>
              {(type === 'approved' || (outcome && index < all.length - 1)) && reasons && (
                <details>
                  <summary class="muted">{outcome ? 'In full' : 'What was approved'}</summary>
                  <Reasons reasons={reasons} />
                </details>
              )}
            </div>
          </li>
        ))}
      </ol>
    </div>
  </Panel>
);

const Folded = ({ summary, text, failed }: { summary: string; text: string; failed?: boolean }) => (
  <details>
    <summary class={failed ? 'bad sign' : undefined}>{summary}</summary>
    <pre>{text}</pre>
  </details>
);

export function Requests({ details: { requests, rollbacks } }: { details: RunDetails }) {
  if (requests.length + rollbacks.length === 0) return null;
  return (
    <Panel title="What was sent">
      {rollbacks.map((one) => (
        <Folded
          key={[one.failure, one.offer.table, one.headVersion].join()}
          summary={describeRollback(one)}
          text={describeStatement(one)}
          failed={one.state === 'failed' || one.state === 'doubtful'}
        />
      ))}
      {requests.map((one) => (
        <Folded
          key={one.failure}
          summary={describeRequest(one)}
          text={JSON.stringify(one.request, null, 2)}
          failed={one.reply?.kind === 'refused'}
        />
      ))}
    </Panel>
  );
}

const assignments = (values: object) =>
  Object.entries(values)
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
    .join('\n');

export const Policy = ({
  policy: { mode, modeSource, ...settings },
  parameters = {},
  overrides,
}: Pick<RunView, 'policy' | 'parameters'> & Pick<RunDetails, 'overrides'>) => (
  <Panel title="Policy and parameters">
    <Folded summary={`Mode ${mode}, by ${modeSource}`} text={assignments(settings)} />
    {Object.keys(parameters).length > 0 && <Folded summary="The run's parameters" text={assignments(parameters)} />}
    {Object.keys(overrides).length > 0 && (
      <Folded summary="Parameters that a person overrode" text={assignments(overrides)} />
    )}
  </Panel>
);
