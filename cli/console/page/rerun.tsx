import type { RunDetails } from '../../../shared/api/operations/show.ts';
import type { RunView } from '../../../shared/ledger/view.ts';
import type { Outcome } from '../../../shared/model/outcome.ts';
import type { ReasonCode } from '../../../shared/model/reasons.ts';
import { count } from '../../../shared/text/phrases.ts';
import { barredIn, rerunKindOf } from './approval.ts';
import { Panel, Some } from './parts.tsx';
import { byName, byUrgency } from './task-graph.ts';

export interface Rerun {
  keys: Set<string>;
  stage: keyof typeof STAGES;
}

/** The words for the list, and for each task's mark. During a wait, a check that is still to come may bar a task. */
export const STAGES = {
  waiting: { title: 'being checked for a rerun', mark: 'to check' },
  planned: { title: 'to rerun', mark: 'rerun' },
  sent: { title: 'sent for repair', mark: 'sent' },
};

export const plannedIn = ({ tasks }: RunView): string[] =>
  tasks
    .filter(({ rerun }) => rerun)
    .sort((a, b) => byUrgency(a, b) || byName(a, b))
    .map(({ key }) => key);

/** Those that an approval of the hold would rerun in this run. */
export function approvableIn(view: RunView, hold: Pick<Outcome, 'reasons'>): string[] {
  const barred = barredIn(hold, view.tasks);
  return rerunKindOf(hold) === 'child' ? [] : plannedIn(view).filter((key) => !barred.has(key));
}

/** With these, the run is no longer as its last view has it: someone else is repairing it, or has. */
const MOVED_ON = new Set<ReasonCode>(['active', 'unknown-state', 'stale-read', 'verifying']);

/** A view marks what would have been rerun when it was taken. This says what has come of that. */
export function rerunOf(view: RunView, details: RunDetails): Rerun {
  const { requests, views, events, answerable, following, outcome } = details;
  const sent = requests.findLast(({ failure, reply }) => failure === view.failure && reply?.kind === 'accepted');
  if (sent)
    return { keys: new Set((sent.request.rerun_tasks as string[] | undefined) ?? plannedIn(view)), stage: 'sent' };
  const decided = following ? events.findLast(({ type }) => type === 'decided') : undefined;
  const reasons = (decided ?? outcome)?.reasons ?? [];
  const isOpen = view === views.at(-1) && (following ? !reasons.some(({ code }) => MOVED_ON.has(code)) : answerable);
  return {
    keys: new Set(isOpen ? approvableIn(view, { reasons }) : []),
    stage: decided?.verdict === 'wait' ? 'waiting' : 'planned',
  };
}

export const TaskList = ({ keys }: { keys: string[] }) => (
  <Some class="names" items={keys} most={40}>
    {(key) => <span class="mono">{key}</span>}
  </Some>
);

export const RerunPanel = ({ keys, stage }: Rerun) =>
  keys.size === 0 ? null : (
    <Panel title={`${count(keys.size, 'task')} ${STAGES[stage].title}`}>
      <div class="inset">
        <TaskList keys={[...keys]} />
      </div>
    </Panel>
  );
