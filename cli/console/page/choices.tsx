import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { count } from '../../../shared/text/phrases.ts';
import { Some } from './parts.tsx';
import { byUrgency, stateOf, TaskGraph, type Task } from './task-graph.ts';

// What a person can ask for beyond "go ahead". Every check still runs on the result.

interface Field<T> {
  value: T;
  onChange: (value: T) => void;
}

export const Tick = (props: {
  checked: boolean;
  disabled?: boolean;
  onChange: (checked: boolean) => void;
  children: ComponentChildren;
}) => (
  <label class="tick">
    <input
      type="checkbox"
      checked={props.checked}
      disabled={props.disabled}
      onChange={(event) => props.onChange(event.currentTarget.checked)}
    />
    <span>{props.children}</span>
  </label>
);

/** What is ticked is all that is sent, so dependents are ticked rather than implied. */
export function TaskChoice(props: Field<string[]> & { tasks: Task[]; barred: Set<string>; open: boolean }) {
  const { tasks, barred, value, onChange, open } = props;
  const [filter, setFilter] = useState('');
  const graph = useMemo(() => new TaskGraph(tasks), [tasks]);
  const chosen = new Set(value);
  // Naming a disabled task would force it to run.
  const dependents = graph
    .allDownstream(tasks.filter(({ key }) => chosen.has(key)))
    .filter(({ key, ending }) => !chosen.has(key) && !barred.has(key) && ending !== 'skipped');
  return (
    <details open={open}>
      <summary>Choose the tasks</summary>
      <div class="tools">
        <input
          type="search"
          aria-label="Filter the tasks"
          placeholder="Filter the tasks"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <button
          disabled={dependents.length === 0}
          onClick={() => onChange([...value, ...dependents.map(({ key }) => key)])}
        >
          Add {dependents.length > 0 ? count(dependents.length, 'dependent') : 'dependents'}
        </button>
        <button onClick={() => onChange([])}>Clear</button>
      </div>
      <Some class="ticks" items={graph.search(filter).toSorted(byUrgency)} most={30}>
        {(task) => (
          <Tick
            checked={chosen.has(task.key)}
            disabled={barred.has(task.key)}
            onChange={(on) => onChange(on ? [...value, task.key] : value.filter((key) => key !== task.key))}
          >
            <span class="mono">{task.key}</span>{' '}
            <small class="muted">
              {stateOf(task)}
              {barred.has(task.key) && ', cannot be rerun'}
            </small>
          </Tick>
        )}
      </Some>
    </details>
  );
}

type Values = Record<string, string>;

/** A value on show may be masked or cut, so a field starts empty and only what is typed is sent. */
export function Parameters(props: Field<{ set: Values; reset: string[] }> & { values?: Values; overrides: Values }) {
  const { values, overrides, value, onChange } = props;
  const current = Object.entries({ ...values, ...overrides });
  if (current.length === 0) return null;
  function change(name: string, text: string, restored = false): void {
    const { [name]: _earlier, ...set } = value.set;
    const reset = value.reset.filter((other) => other !== name);
    onChange({ set: text ? { ...set, [name]: text } : set, reset: restored ? [...reset, name] : reset });
  }
  const changed = Object.keys(value.set).length + value.reset.length;
  return (
    <details>
      <summary>Override parameters{changed > 0 && <strong> ({changed} changed)</strong>}</summary>
      <p class="muted">An override lasts for later repairs of this run. An empty field changes nothing.</p>
      {current.map(([name, now]) => (
        <div key={name} class="parameter">
          <label class="field">
            <span class="mono">
              <strong>{name}</strong> <span class="muted">is {JSON.stringify(now)}</span>
            </span>
            <input
              placeholder="New value"
              autocapitalize="off"
              spellcheck={false}
              value={Object.hasOwn(value.set, name) ? value.set[name] : ''}
              onInput={(event) => change(name, event.currentTarget.value)}
            />
          </label>
          {Object.hasOwn(overrides, name) && (
            <Tick checked={value.reset.includes(name)} onChange={(on) => change(name, '', on)}>
              Go back to the run's own value
            </Tick>
          )}
        </div>
      ))}
    </details>
  );
}
