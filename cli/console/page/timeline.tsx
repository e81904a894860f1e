import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { RunDetails } from '../../../shared/api/operations/show.ts';
import { timeOfDay } from '../../../shared/api/wording.ts';
import type { RunView } from '../../../shared/ledger/view.ts';
import { count, span } from '../../../shared/text/phrases.ts';
import { attemptsOf } from './attempts.ts';
import { SIGNS } from './graph.tsx';
import { Panel, shortDay } from './parts.tsx';
import type { Task } from './task-graph.ts';
import { timeAxis, type Interval } from './time-axis.ts';

const MAX_TASKS = 12;
const MAX_COMMITS = 10;

type Commit = RunView['commits'][number];

/** Each attempt and commit has a row with its own words, so that none covers another or needs pointing at. */
interface Row {
  /** The task or the table. */
  label: string;
  tone: string;
  words: ComponentChildren;
  time: Interval;
  kind: 'bar' | 'commit';
}

interface Props {
  view: RunView;
  details: RunDetails;
  /** The tasks to show where there are too many for all, most deserving first. */
  near: Task[];
  selected: Task;
}

export function Timeline({ view, details, near, selected }: Props) {
  const [whole, setWhole] = useState(false);
  const rowsOf = (tasks: Task[]) => tasks.map((task) => attemptRows(task, view)).filter((rows) => rows.length > 0);
  const ran = rowsOf(view.tasks);
  // A view has only the tables that were read for it, so the earlier views supply the rest.
  const seen = details.views.filter(({ at }) => at <= view.at).flatMap((one) => one.commits);
  const commits = [...new Map(seen.map((commit) => [`${commit.table}#${commit.version}`, commit])).values()];
  const isCleared = ({ standing }: Commit) => Number(standing === 'cleared');
  const shownTasks = whole || ran.length <= MAX_TASKS ? ran : rowsOf(near).slice(0, MAX_TASKS);
  const shownCommits = commits.sort((a, b) => isCleared(a) - isCleared(b)).slice(0, whole ? undefined : MAX_COMMITS);
  const rows = [
    ...shownTasks.sort((a, b) => a[0]!.time[0] - b[0]!.time[0]).flat(),
    ...shownCommits
      .sort((a, b) => a.table.localeCompare(b.table) || a.version - b.version)
      .map((commit) => commitRow(commit, view, details)),
  ];
  if (ran.length + commits.length === 0) return null;

  const { stretches, place } = timeAxis(rows.map(({ time }) => time));
  const across = (left: number, width: number) => ({ left: `${left}%`, width: `${width}%` });
  const omitted = [
    ran.length > shownTasks.length && count(ran.length - shownTasks.length, 'more task'),
    commits.length > shownCommits.length && count(commits.length - shownCommits.length, 'more commit'),
  ].filter(Boolean);

  return (
    <Panel title="Attempts and Delta commits">
      <ol class="timeline">
        <li class="axis" aria-hidden="true">
          <div class="track">
            {stretches.map(({ from, to, left, width }) => (
              <span key={from} style={across(left, width)}>
                <span class="from">
                  <span class="day">{shortDay(from)} </span>
                  {timeOfDay(from).slice(0, 5)}
                </span>
                <span class="to">{timeOfDay(to).slice(0, 5)}</span>
              </span>
            ))}
          </div>
        </li>
        {rows.map(({ label, tone, words, kind, time: [from, to] }, index) => (
          <li key={index} class={tone}>
            <span class={label === selected.key ? 'label selected' : 'label'}>
              {label !== rows[index - 1]?.label && label}
            </span>
            <span class="words">
              <span class="muted">{timeOfDay(from)}</span> {words}
            </span>
            <div class="track" aria-hidden="true">
              <i class={kind} style={across(place(from), place(to) - place(from))} />
            </div>
          </li>
        ))}
      </ol>
      {omitted.length > 0 && (
        <p class="detail">
          <button class="link" onClick={() => setWhole(true)}>
            Show {omitted.join(' and ')}
          </button>
        </p>
      )}
    </Panel>
  );
}

const attemptRows = (task: Task, view: RunView): Row[] =>
  attemptsOf(task)
    .filter(({ startedAt }) => startedAt > 0)
    .map(({ id, name, state, startedAt, endedAt }) => {
      const tone = state.startsWith('SUCCESS') ? 'succeeded' : endedAt ? 'failed' : 'unfinished';
      const end = endedAt || view.at;
      const words = (
        <span title={`Task run ${id}`}>
          <span class="sign">{SIGNS[tone]}</span> <strong>{name}</strong>,{' '}
          {/^(SUCCESS|FAILED)$/.test(state) ? tone : state} <span class="whole">after {span(end - startedAt)}</span>
        </span>
      );
      return { label: task.key, tone, words, kind: 'bar', time: [startedAt, end] };
    });

function commitRow(commit: Commit, view: RunView, { rollbacks, outcome }: RunDetails): Row {
  const { table, version, at, operation, rows, standing, task } = commit;
  const [author] = view.tasks.flatMap((one) =>
    attemptsOf(one).flatMap((attempt) => (attempt.id === commit.attemptId ? { ...attempt, key: one.key } : [])),
  );
  const by = author ? `made by ${author.key} (${author.name})` : task && `made by ${task}`;
  const isRollback = rollbacks.some((one) => one.offer.table === table && one.version === version);
  const verdict = {
    own: by,
    possible: `may have been made by ${task}`,
    undone: by ? `${by}, rolled back` : 'rolled back',
    cleared: by ?? 'no bar to a rerun',
  }[standing];
  // What a successful attempt wrote is the work itself, unless the check afterwards found fault with it.
  const isWork = standing !== 'undone' && author?.state === 'SUCCESS' && outcome?.kind === 'succeeded';
  const words = (
    <>
      <strong>version {version}</strong>, {operation}
      {rows !== undefined && `, ${count(rows, 'row')}`}: {isRollback ? 'the rollback' : verdict}
    </>
  );
  return {
    label: table,
    tone: isRollback ? 'info' : isWork ? 'good' : standing,
    words,
    kind: 'commit',
    time: [at, at],
  };
}
