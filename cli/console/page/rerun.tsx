import type { RunDetails } from '../../../shared/api/operations/show.ts';
import type { RunView } from '../../../shared/ledger/view.ts';
import type { Outcome } from '../../../shared/model/outcome.ts';
import { count } from '../../../shared/text/phrases.ts';
import { barredIn, rerunKindOf } from './approval.ts';
import { Panel, Some } from './parts.tsx';
import { byName, byUrgency } from './task-graph.ts';

export interface Rerun {
  keys: Set<string>;
  /** `sent` once Databricks has been asked. */
  stage: 'planned' | 'sent';
}

export const plannedIn = ({ tasks }: RunView): string[] =>
  tasks
    .filter(({ rerun }) => rerun)
    .sort((a, b) => byUrgency(a, b) || byName(a, b))
    .map(({ key }) => key);

/** Those that an approval of the hold would rerun in this run. */
export function approvableIn(view: RunView, hold: Outcome): string[] {
  const barred = barredIn(hold, view.tasks);
  return rerunKindOf(hold) === 'child' ? [] : plannedIn(view).filter((key) => !barred.has(key));
}

/** A view marks what would have been rerun when it was taken. This says what has come of that. */
export function rerunOf(view: RunView, details: RunDetails): Rerun {
  const { requests, views, answerable, following, outcome } = details;
  const planned = plannedIn(view);
  const sent = requests.findLast(({ failure, reply }) => failure === view.failure && reply?.kind === 'accepted');
  if (sent) return { keys: new Set((sent.request.rerun_tasks as string[] | undefined) ?? planned), stage: 'sent' };
  const keys = following ? planned : answerable && outcome ? approvableIn(view, outcome) : [];
  return { keys: new Set(view === views.at(-1) ? keys : []), stage: 'planned' };
}

export const TaskList = ({ keys }: { keys: string[] }) => (
  <Some class="names" items={keys} most={40}>
    {(key) => <span class="mono">{key}</span>}
  </Some>
);

export const RerunPanel = ({ keys, stage }: Rerun) =>
  keys.size === 0 ? null : (
    <Panel title={`${count(keys.size, 'task')} ${stage === 'sent' ? 'sent for repair' : 'to rerun'}`}>
      <div class="inset">
        <TaskList keys={[...keys]} />
      </div>
    </Panel>
  );
