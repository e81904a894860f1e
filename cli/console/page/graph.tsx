import type { CSSProperties } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { drawWithin, type Drawing } from './graph-layout.ts';
import { Some } from './parts.tsx';
import { STAGES, type Rerun } from './rerun.tsx';
import { byUrgency, stateOf, type Task, type TaskGraph } from './task-graph.ts';

/** Each state has a sign as well as a colour. */
export const SIGNS = { succeeded: '✓', failed: '✕', blocked: '⊘', skipped: '–', unfinished: '…' };

export interface Selection {
  graph: TaskGraph;
  rerun: Rerun;
  selected: Task;
  onSelect: (task: Task) => void;
}

/** The whole graph where it fits. Otherwise one task at a time, with all of its neighbours. */
export function Graph(selection: Selection) {
  const { graph, selected } = selection;
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const drawing = useMemo(() => (width > 0 ? drawWithin(graph, width) : undefined), [graph, width]);
  /** The sideways moves that led here, so that the opposite key retraces them. */
  const trail = useRef<{ key: string; from: Task }[]>([]);

  useLayoutEffect(() => {
    const measure = () => setWidth(box.current?.clientWidth ?? 0);
    measure();
    addEventListener('resize', measure);
    return () => removeEventListener('resize', measure);
  }, []);
  useLayoutEffect(() => {
    if (document.activeElement === box.current) box.current?.querySelector<HTMLElement>('[aria-pressed=true]')?.focus();
  });

  function select(task: Task, moves: typeof trail.current = []): void {
    trail.current = moves;
    // The focused button may be about to leave the document, which would drop the focus.
    if (task !== selected) box.current?.focus({ preventScroll: true });
    selection.onSelect(task);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key } = event;
    if (!key.startsWith('Arrow') || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (key === 'ArrowUp' || key === 'ArrowDown') {
      const order = drawing?.nodes.map(({ task }) => task) ?? graph.inOrder;
      return select(order[order.indexOf(selected) + (key === 'ArrowUp' ? -1 : 1)] ?? selected);
    }
    const last = trail.current.at(-1);
    if (last && last.key !== key) return select(last.from, trail.current.slice(0, -1));
    const [next] = graph[key === 'ArrowLeft' ? 'upstream' : 'downstream'](selected).toSorted(byUrgency);
    if (next) select(next, [...trail.current, { key, from: selected }]);
  }

  const inner = { ...selection, onSelect: (task: Task) => select(task) };
  return (
    <div
      class="graph"
      ref={box}
      tabIndex={-1}
      role="group"
      aria-label="Task graph. Left and Right follow dependencies. Up and Down go through every task."
      onKeyDown={onKeyDown}
    >
      {drawing ? <Whole drawing={drawing} {...inner} /> : <Neighbours {...inner} />}
    </div>
  );
}

export function TaskButton(props: Selection & { task: Task; style?: CSSProperties; tabbable?: boolean }) {
  const { task, selected, rerun } = props;
  return (
    <button
      class={`task ${stateOf(task)}`}
      style={props.style}
      tabIndex={task === selected || props.tabbable ? 0 : -1}
      aria-pressed={task === selected}
      onClick={() => props.onSelect(task)}
    >
      <span class="sign" aria-hidden="true">
        {SIGNS[stateOf(task)]}
      </span>
      <span class="name">{task.key}</span>
      <small>
        {stateOf(task)}
        {rerun.keys.has(task.key) && <b> ↻ {STAGES[rerun.stage].mark}</b>}
      </small>
    </button>
  );
}

function Whole({ drawing: { width, height, box, nodes, edges }, ...selection }: Selection & { drawing: Drawing }) {
  const { keys } = selection.rerun;
  const size = { width: `${box.width}px`, height: `${box.height}px` };
  return (
    <div class="drawing" style={{ width: `${width}px`, height: `${height}px` }}>
      <svg width={width} height={height} aria-hidden="true">
        {edges.map(({ from, to, path }) => (
          <path key={path} class={keys.has(from.key) && keys.has(to.key) ? 'rerun' : undefined} d={path} />
        ))}
      </svg>
      {nodes.map(({ task, x, y }) => (
        <TaskButton
          key={task.key}
          task={task}
          style={{ left: `${x - box.width / 2}px`, top: `${y - box.height / 2}px`, ...size }}
          {...selection}
        />
      ))}
    </div>
  );
}

function Neighbours(selection: Selection) {
  const { graph, selected } = selection;
  const side = (title: string, tasks: Task[]) => (
    <section aria-label={title}>
      <h3>
        {title} {tasks.length > 0 ? tasks.length : 'none'}
      </h3>
      <Some key={selected.key} class="buttons" items={tasks.toSorted(byUrgency)} most={60}>
        {(task) => <TaskButton task={task} {...selection} />}
      </Some>
    </section>
  );
  return (
    <>
      <TaskMap {...selection} />
      <div class="neighbours">
        {side('Depends on', graph.upstream(selected))}
        <section>
          <h3>
            Task {graph.inOrder.indexOf(selected) + 1} of {graph.inOrder.length}
          </h3>
          <TaskButton task={selected} {...selection} />
        </section>
        {side('Needed by', graph.downstream(selected))}
      </div>
    </>
  );
}

/** Every task as one cell, in dependency order. By keyboard, "Find a task" does the same job. */
const TaskMap = ({ graph, selected, onSelect }: Selection) => (
  <div class="map" aria-hidden="true">
    {graph.inOrder.map((task) => (
      <i
        key={task.key}
        class={`${stateOf(task)}${task === selected ? ' selected' : ''}`}
        title={`${task.key}: ${stateOf(task)}`}
        onClick={() => onSelect(task)}
      />
    ))}
  </div>
);
