import {
  describeChange,
  describeDoubt,
  describeStuck,
  isStuck,
  nameOfCluster,
  shownValue,
} from '../../model/job-edit.ts';
import type { ClusterChange, JobEdit } from '../../model/job-edit.ts';
import { note, type Reason } from '../../model/reasons.ts';
import { roundIdOf } from '../../model/runs/progress.ts';
import { list, outline } from '../../text/phrases.ts';
import { restartChainOf } from '../budget.ts';
import { unclearSendsOf } from '../claims.ts';
import type { LoadedRun } from '../facts.ts';

/** Whether an edit was for this run, or for one that it replaces. */
const isForWork = (loaded: LoadedRun, { runId }: JobEdit) =>
  runId === loaded.run.id || restartChainOf(loaded).replaced.some((earlier) => earlier.runId === runId);

export const isForFailure = ({ run }: Pick<LoadedRun, 'run'>, { runId, failure }: JobEdit): boolean =>
  runId === run.id && failure === roundIdOf(run);

/** If someone else's repair came first, ours was never sent or was refused, and the remedy is still untried. */
const wasSentWith = ({ run, recorded }: LoadedRun, { runId, failure }: JobEdit) =>
  runId !== run.id ||
  recorded.claims.some(
    (claim) => claim.failure === failure && (claim.reply?.kind === 'accepted' || unclearSendsOf(claim) > 0),
  );

/** The edits that the run's earlier repairs had, oldest first. */
export const editsUsed = (loaded: LoadedRun): JobEdit[] =>
  (loaded.recorded.jobEdits ?? []).filter(
    (edit) =>
      edit.state !== 'refused' && isForWork(loaded, edit) && !isForFailure(loaded, edit) && wasSentWith(loaded, edit),
  );

/** What a run's outcome says of the job's edits. */
export function tellOfEdits(loaded: LoadedRun, succeeded: boolean): Reason[] {
  const { jobEdits = [] } = loaded.recorded;
  const stuck = jobEdits
    .filter(isStuck)
    .map((edit) => note('job-not-restored', describeStuck(loaded.run.jobId!, edit)));
  const doubts = jobEdits.flatMap((edit) =>
    edit.doubt && isForWork(loaded, edit)
      ? note('job-not-restored', describeDoubt(loaded.run.jobId!, edit, edit.doubt))
      : [],
  );
  const last = editsUsed(loaded).at(-1);
  if (!last) return [...stuck, ...doubts];
  const since = last.state === 'restored' && doubts.length === 0 ? ", and has its owner's settings again" : '';
  const remedied = note(
    'remedied',
    outline(`The job was edited for the repair${since}:`, last.changes.map(describeChange)),
  );
  return [remedied, ...stuck, ...doubts, ...(succeeded ? settingsToKeep(loaded, last) : [])];
}

/** A task that needs more memory in one run after another needs it for good. A lack of capacity is the cloud's, and passes. */
function settingsToKeep(loaded: LoadedRun, { changes }: JobEdit): Reason[] {
  const before = loaded.recorded
    .jobEdits!.filter((edit) => edit.state === 'restored' && !isForWork(loaded, edit))
    .flatMap((edit) => edit.changes);
  const isForMemory = ({ remedy }: ClusterChange) => remedy === 'moreMemory';
  const neededBefore = (task: string) => before.some((change) => isForMemory(change) && change.tasks.includes(task));
  const again = changes.filter((change) => isForMemory(change) && change.tasks.some(neededBefore));
  if (again.length === 0) return [];
  const tasks = new Set(again.flatMap((change) => change.tasks.filter(neededBefore)));
  const lines = again.map(({ cluster, path, is }) => `${nameOfCluster(cluster)}: ${path}: ${shownValue(is)}`);
  const heading = again.every(({ isSuspected }) => isSuspected)
    ? `In another run too, ${list([...tasks])} succeeded once it had more memory, though no error said that it lacked any. If it did, set in the job:`
    : `Another run needed more memory for ${list([...tasks])} too. To spare it the failure, set in the job:`;
  return [note('keep-setting', outline(heading, lines))];
}
