import { useState } from 'preact/hooks';
import type { Outcome } from '../../../shared/model/outcome.ts';
import { answeredBy, awaitsRollback, risksOf } from '../../../shared/notify/risks.ts';
import { count } from '../../../shared/text/phrases.ts';
import { barredIn, rerunKindOf } from './approval.ts';
import { Parameters, TaskChoice, Tick } from './choices.tsx';
import { call, type ResponseOf } from './client.ts';
import { Confirm } from './confirm.tsx';
import { noteApproved } from './held-again.tsx';
import { Findings, Reasons } from './reasons.tsx';
import { approvableIn, TaskList } from './rerun.tsx';

type Details = ResponseOf<'show'>;

const WAIVED = 'The reasons below are waived. A new one holds the run again.';

const ACTIONS = {
  rollback: {
    name: 'Roll back and repair',
    effect: 'The tables are checked again, and the writes below are undone first. Any other reason below is waived.',
  },
  remedy: { name: 'Edit the job and repair', effect: WAIVED },
  approve: { name: 'Repair anyway', effect: WAIVED },
  /** For a hold that is approved only by naming tasks. */
  choose: {
    name: 'Repair the other tasks',
    effect:
      'No approval repeats the work that a child run has finished, so its task is left out and the run stays failed. Any other reason below is waived.',
  },
  reject: { name: 'Reject', effect: 'The hold ends, and the run stays failed. Rows that it wrote stay too.' },
};
type Action = keyof typeof ACTIONS;

const INSTEAD = {
  repair: undefined,
  child: 'No task of this run is rerun, and it stays failed. Its child run is checked, and repaired instead.',
  'new-run': 'Databricks cannot repair a job of one task, so a new run is started in its place.',
};

const viewOf = ({ views }: Details, hold: Outcome) => views.find(({ failure }) => failure === hold.failure);

/** The run as it was when the person chose, so that a hold which changes behind the dialog is refused, not approved. */
interface Question {
  action: Action;
  details: Details;
  hold: Outcome;
}

export function Answers({ details, onClose }: { details: Details; onClose: () => void }) {
  const [question, setQuestion] = useState<Question>();
  const hold = details.answerable ? details.outcome : undefined;
  const offered = new Set<string>(details.answers);
  const view = hold && viewOf(details, hold);
  if (!offered.has('approve') && view && approvableIn(view, hold).length > 0) offered.add('choose');
  const actions = (Object.keys(ACTIONS) as Action[]).filter((action) => offered.has(action));
  return (
    <div class="actions">
      {hold &&
        actions.map((action, index) => (
          <button
            key={action}
            class={index === 0 && (action === 'rollback' || action === 'remedy') ? 'primary' : undefined}
            onClick={() => setQuestion({ action, details, hold })}
          >
            {ACTIONS[action].name}…
          </button>
        ))}
      {question && <Confirmation {...question} onClose={() => (setQuestion(undefined), onClose())} />}
    </div>
  );
}

function Confirmation({ action, details, hold, onClose }: Question & { onClose: () => void }) {
  const { workspace, runId, jobName, overrides } = details;
  const repairs = action !== 'reject';
  const resumesRollback = repairs && hold.reasons.some(awaitsRollback);
  const rollsBack = action === 'rollback' || resumesRollback;
  const view = viewOf(details, hold);
  // A rollback also has the tasks rerun whose work it undoes, and those that ran on the undone rows.
  const offers = rollsBack ? hold.reasons.flatMap(({ rollback }) => rollback ?? []) : [];
  const undone = offers.flatMap(({ tasks = [], reruns = [] }) => [...tasks.map(({ key }) => key), ...reruns]);
  const planned = view ? [...new Set([...approvableIn(view, hold), ...undone])] : [];
  const [tasks, setTasks] = useState(planned);
  const [parameters, setParameters] = useState({ set: {}, reset: [] as string[] });
  const [withRemedy, setWithRemedy] = useState(false);
  const [remember, setRemember] = useState(false);

  const kind = rerunKindOf(hold);
  const remedy = action === 'remedy' || withRemedy;
  const offersRemedy = hold.reasons.some(({ code }) => code === 'remedy-off');
  // These notes say what else the answer does.
  const notes = [repairs && 'child-only', repairs && 'remedy', remedy && 'remedy-off', rollsBack && 'readers'];
  const answered = answeredBy(hold);
  const reasons = hold.reasons.filter((reason) => answered.includes(reason) || notes.includes(reason.code));
  const isChanged = new Set(tasks).symmetricDifference(new Set(planned)).size > 0;
  const chosen = isChanged || action === 'choose' ? tasks : undefined;
  const { toTables, others } = risksOf(repairs ? hold : { reasons: [] }, { tasks: chosen, rollback: rollsBack });

  async function send(note?: string): Promise<unknown> {
    const answer = { run: { workspace, runId }, hold: hold.id, note };
    if (!repairs) return call('reject', answer);
    // The record quotes the choices, so those that were not made are left out.
    const choices = {
      tasks: chosen,
      set: Object.keys(parameters.set).length > 0 ? parameters.set : undefined,
      reset: parameters.reset.length > 0 ? parameters.reset : undefined,
      remedy: remedy || undefined,
    };
    return call('approve', { ...answer, rollback: action === 'rollback', remember, choices }).then(() =>
      noteApproved(answer.run),
    );
  }

  return (
    <Confirm
      action={ACTIONS[action].name}
      subject={jobName ?? `run ${runId}`}
      reference={`Run ${runId} · hold ${hold.id}`}
      dangerous={toTables.length + others.length > 0}
      disabled={chosen?.length === 0}
      send={send}
      onClose={onClose}
    >
      <p>{ACTIONS[action].effect}</p>
      {resumesRollback && <p>The rollback that was approved earlier is made first.</p>}
      {repairs && INSTEAD[kind] && <p>{INSTEAD[kind]}</p>}
      {toTables.length > 0 && (
        <p class="notice bad">
          {rollsBack ? 'Even after the rollback,' : 'Nothing is rolled back, so'} the repair {toTables.join('; it ')}.
        </p>
      )}
      {others.length > 0 && <p class="notice warn">The repair {others.join('; it ')}.</p>}
      <Findings reasons={hold.reasons} />
      <Reasons reasons={reasons} withOffers={rollsBack} />
      {repairs && view && kind !== 'child' && (
        <>
          <section aria-label="Tasks to rerun">
            <h3>{tasks.length > 0 ? `${count(tasks.length, 'task')} to rerun` : 'No task is chosen'}</h3>
            <TaskList keys={tasks} />
          </section>
          {kind === 'repair' && (
            <TaskChoice
              tasks={view.tasks}
              barred={barredIn(hold, view.tasks)}
              value={tasks}
              onChange={setTasks}
              open={action === 'choose'}
            />
          )}
          <Parameters values={view.parameters} overrides={overrides} value={parameters} onChange={setParameters} />
        </>
      )}
      {repairs && action !== 'remedy' && offersRemedy && (
        <Tick checked={withRemedy} onChange={setWithRemedy}>
          Edit the job for this repair, and put it back afterwards
        </Tick>
      )}
      {repairs && reasons.some(({ effect, rememberable }) => effect === 'hold' && rememberable) && (
        <Tick checked={remember} onChange={setRemember}>
          Remember that the lines quoted above are harmless to repeat. Later runs with these parameters are then not
          held for them, until the code changes.
        </Tick>
      )}
    </Confirm>
  );
}
