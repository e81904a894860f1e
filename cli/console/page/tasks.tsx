import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { RunDetails } from '../../../shared/api/operations/show.ts';
import { describeDeclaration, timeOfDay } from '../../../shared/api/wording.ts';
import type { RunView } from '../../../shared/ledger/view.ts';
import { count } from '../../../shared/text/phrases.ts';
import { attemptCountOf } from './attempts.ts';
import { Graph, SIGNS, TaskButton, type Selection } from './graph.tsx';
import { Panel, shortDay, Some } from './parts.tsx';
import type { Rerun } from './rerun.tsx';
import { byUrgency, stateOf, TaskGraph, type Task } from './task-graph.ts';
import { Timeline } from './timeline.tsx';

/** Fewer tasks than this are found at a glance. */
const WORTH_A_SEARCH = 10;

interface Props {
  view: RunView;
  details: RunDetails;
  rerun: Rerun;
  children: ComponentChildren;
}

/** The graph and the timeline, which share the selected task. It starts at the failure. */
export function Tasks({ view, details, rerun, children }: Props) {
  const { tasks } = view;
  const graph = useMemo(() => new TaskGraph(tasks), [tasks]);
  const urgent = useMemo(
    () => graph.inOrder.toSorted((a, b) => byUrgency(a, b) || attemptCountOf(b) - attemptCountOf(a)),
    [graph],
  );
  const [key, setKey] = useState('');
  const selected = graph.find(key) ?? urgent[0];
  if (!selected) return null;

  const selection = { graph, rerun, selected, onSelect: (task: Task) => setKey(task.key) };
  const attempts = attemptCountOf(selected);
  const legend = (
    <>
      <span class="legend">
        {[...Map.groupBy(urgent, stateOf)].map(([state, some]) => (
          <span key={state} class={state}>
            <span class="sign" aria-hidden="true">
              {SIGNS[state]}
            </span>{' '}
            {some.length} {state}
          </span>
        ))}
        <span class="muted">
          as seen {shortDay(view.at)} {timeOfDay(view.at).slice(0, 5)}
        </span>
      </span>
      {children}
    </>
  );
  const failed = urgent.filter(({ ending }) => ending === 'failed');
  const near = new Set([selected, ...failed, ...graph.upstream(selected), ...graph.downstream(selected)]);
  return (
    <>
      <Panel title="Task graph" aside={legend}>
        {tasks.length >= WORTH_A_SEARCH && <Search {...selection} />}
        <Graph {...selection} />
        <div class="detail" aria-live="polite">
          <p>
            <strong class="mono">{selected.key}</strong>{' '}
            <span class="muted">
              {[
                selected.kind,
                attempts > 0 ? count(attempts, 'attempt') : 'never started',
                ...(selected.declaration ? [describeDeclaration(selected.declaration)] : []),
              ].join(' · ')}
            </span>
          </p>
          {failed.length > 1 &&
            selected.causes?.map(({ summary }) => (
              <p key={summary} class="mono">
                {summary}
              </p>
            ))}
        </div>
      </Panel>
      <Timeline view={view} details={details} near={[...near]} selected={selected} />
    </>
  );
}

/** Typing only lists. A task is selected by Enter or a click, so that a name on the way to another selects nothing. */
function Search(selection: Selection) {
  const [text, setText] = useState('');
  const matches = text.trim() ? selection.graph.search(text) : undefined;
  function onSelect(task: Task): void {
    selection.onSelect(task);
    setText('');
  }
  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === 'Enter' && matches?.[0]) onSelect(matches[0]);
    if (key === 'Escape') setText('');
  }
  return (
    <search class="inset">
      <input
        type="search"
        aria-label="Find a task"
        placeholder="Find a task"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {matches?.length === 0 && <p role="status">The run has no task with “{text.trim()}” in its name.</p>}
      <Some class="buttons" items={matches ?? []} most={12}>
        {(task) => <TaskButton {...selection} task={task} onSelect={onSelect} tabbable />}
      </Some>
    </search>
  );
}
