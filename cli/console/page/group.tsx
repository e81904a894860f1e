import { useState } from 'preact/hooks';
import type { WorkspaceStatus } from '../../../shared/api/operations/status.ts';
import { DAILY_CAP, previewedCauses } from '../../../shared/api/preview-wording.ts';
import { count, list, span } from '../../../shared/text/phrases.ts';
import { call, type ResponseOf } from './client.ts';
import { Confirm } from './confirm.tsx';
import { noteApproved } from './held-again.tsx';
import { Badge, Panel, Problem, Some, type Tone } from './parts.tsx';
import { linkTo } from './route.ts';

type Verb = 'approve' | 'reject';
type Question = { answer: Verb; causes: string[]; preview: ResponseOf<'preview'> };

interface Row {
  runId: string;
  jobName?: string;
  badge?: [Tone, string];
  text?: string;
}

const NAMES = { approve: 'Repair', reject: 'Reject' };
const RESULTS = {
  approved: ['good', 'approved'],
  rejected: ['quiet', 'rejected'],
  left: ['warn', 'not answered'],
  failed: ['bad', 'failed'],
} satisfies Record<string, Row['badge']>;

const Runs = ({ workspace, rows, most = 50 }: { workspace: string; rows: Row[]; most?: number }) => (
  <Some class="runs" items={rows} most={most}>
    {({ runId, jobName, badge, text }) => (
      <>
        <span>
          <a href={linkTo({ workspace, runId })}>{jobName ?? 'Run'}</a> <small class="muted">{runId}</small>{' '}
          {badge && <Badge tone={badge[0]}>{badge[1]}</Badge>}
        </span>
        <span class="muted">{text}</span>
      </>
    )}
  </Some>
);

/** The holds of one cause, which can be answered together. */
export function GroupPage({ status, cause }: { status: WorkspaceStatus; cause: string }) {
  const { workspace, at: now } = status;
  const holds = status.holds.filter((hold) => hold.cause === cause);
  const group = status.groups.find((one) => one.cause === cause);
  const [question, setQuestion] = useState<Question>();
  const [error, setError] = useState<string>();
  const [results, setResults] = useState<Row[]>([]);

  function ask(answer: Verb, causes: string[]): void {
    setError(undefined);
    call('preview', { workspace, answer, causes, runIds: holds.map(({ runId }) => runId) }).then(
      (preview) => setQuestion({ answer, causes, preview }),
      ({ message }: Error) => setError(message),
    );
  }

  async function send({ answer, causes, preview: { toAnswer } }: Question, note?: string): Promise<void> {
    const named = toAnswer.map(({ runId, hold, jobId }) => ({ runId, hold, jobId }));
    const answered = await call('answerMany', { workspace, answer, causes, note, holds: named });
    const rows = answered.map(({ runId, result, why }): Row => {
      const { jobName } = toAnswer.find((one) => one.runId === runId)!;
      if (result === 'approved') noteApproved({ workspace, runId });
      return { runId, jobName, badge: RESULTS[result], text: why };
    });
    setResults(rows.sort((a, b) => Number(!a.text) - Number(!b.text)));
    const missed = rows.filter(({ text }) => text).length;
    if (missed > 0) {
      const problem = `${missed} of ${count(named.length, 'hold')} could not be answered.`;
      setError(problem);
      // The page may have been left meanwhile.
      if (!document.querySelector('dialog')) throw new Error(problem);
    }
  }

  const furtherOf = (runId: string) => group?.further.filter(({ runIds }) => runIds.includes(runId)) ?? [];
  const tally = [...Map.groupBy(results, ({ badge }) => badge![1])].map(([name, some]) => `${some.length} ${name}`);
  return (
    <>
      <header class="heading">
        <div>
          <h1>
            {holds.length > 0 ? count(holds.length, 'hold') : 'No holds'}: {cause}
          </h1>
          {group && (
            <p class="muted">
              {count(group.jobs.length, 'job')} · {workspace} · held for {span(now - group.since)}
              {group.expiresAt && ` · the first expires in ${span(group.expiresAt - now)}`}
            </p>
          )}
        </div>
        {group && (
          <div class="actions">
            {group.approvable > 0 && (
              <button onClick={() => ask('approve', group.causes)}>Repair {count(group.approvable, 'run')}…</button>
            )}
            <button onClick={() => ask('reject', group.causes)}>Reject…</button>
          </div>
        )}
      </header>
      <Problem>{error}</Problem>
      {group?.approvable === 0 && <p class="notice warn">Each of these has to be approved on its own evidence.</p>}
      {results.length > 0 && (
        <Panel title="Your answer" aside={<span class="legend">{list(tally)}</span>}>
          <div class="inset">
            <Runs workspace={workspace} rows={results} />
          </div>
        </Panel>
      )}
      {holds.length > 0 && (
        <Panel title="Held for this cause">
          <div class="inset">
            {group && <pre>{group.example}</pre>}
            <Runs
              workspace={workspace}
              rows={holds.map(({ runId, jobName, message }) => {
                const further = furtherOf(runId).map((one) => one.cause);
                return {
                  runId,
                  jobName,
                  text: message === group?.example ? undefined : message,
                  badge: further[0] ? ['warn', `also ${list(further)}`] : undefined,
                };
              })}
            />
          </div>
        </Panel>
      )}
      {question && (
        <Preview
          {...question}
          workspace={workspace}
          send={(note) => send(question, note)}
          onClose={() => setQuestion(undefined)}
        />
      )}
    </>
  );
}

function Preview(props: Question & { workspace: string; send: (note?: string) => Promise<void>; onClose: () => void }) {
  const { workspace, answer, causes, preview } = props;
  const { toAnswer, stillHeld, passedOver } = preview;
  const repairs = answer === 'approve';
  const answered = previewedCauses(toAnswer, answer);
  const risks = new Set(answered.flatMap(({ risk }) => risk ?? []));
  const rerunOf = ({ tasks = [], taskCount = 0 }: (typeof toAnswer)[number]) =>
    `Reruns ${list([...tasks, ...(taskCount > tasks.length ? [`${taskCount - tasks.length} more`] : [])], Infinity)}.`;
  const section = (title: string, rows: Row[]) =>
    rows.length > 0 && (
      <section aria-label={title}>
        <h3>
          {title}: {rows.length}
        </h3>
        <Runs workspace={workspace} rows={rows} most={10} />
      </section>
    );
  return (
    <Confirm
      action={`${NAMES[answer]} ${count(toAnswer.length, 'run')}`}
      subject={list(causes)}
      dangerous={risks.size > 0}
      disabled={toAnswer.length === 0}
      send={props.send}
      onClose={props.onClose}
    >
      <p>
        {repairs
          ? `This waives only ${list(causes)}, and ${DAILY_CAP}. Each run is checked again alone, and a new reason holds it again.`
          : 'The holds end, and the runs stay failed. Rows that they wrote stay too.'}
      </p>
      {risks.size > 0 && <p class="notice warn">Each repair {[...risks].join('; it ')}.</p>}
      {repairs && answered.length > 0 && (
        <section aria-label="Waived">
          {answered.flatMap(({ examples }) => examples.map((example) => <pre>{example}</pre>))}
        </section>
      )}
      {section(
        'Staying held, for a further reason',
        stillHeld.map((run) => ({ ...run, text: run.further[0] ? `Also held for ${list(run.further)}.` : run.why })),
      )}
      {section(
        'No longer held for this',
        passedOver.map((run) => ({ ...run, text: run.why })),
      )}
      {section(
        repairs ? 'To repair' : 'To reject',
        toAnswer.map((run) => ({ ...run, text: repairs && run.tasks ? rerunOf(run) : run.reasons[0]?.message })),
      )}
    </Confirm>
  );
}
