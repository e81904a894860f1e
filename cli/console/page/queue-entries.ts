import type { WorkspaceStatus } from '../../../shared/api/operations/status.ts';
import { count, list } from '../../../shared/text/phrases.ts';
import type { ResponseOf } from './client.ts';
import type { Tone } from './parts.tsx';
import { linkTo, linkToCause } from './route.ts';

export interface Entry {
  href: string;
  workspace: string;
  title: string;
  at: number;
  message: string;
  advice?: string;
  tone: Tone;
  codes: string[];
  /** What else the filter finds it by. */
  words: string;
  /** The holds that a group stands for. */
  members?: Entry[];
}

type Listed = WorkspaceStatus['holds' | 'unrepaired'][number];

/** An entry has two lines, which are better spent on the error. */
const shortened = (message: string) => message.replace(/ in a way that would happen again \(rule .+?\)(?=: )/, '');

const entryOf = (run: Listed, codes: string[], cause = ''): Entry => ({
  href: linkTo(run),
  workspace: run.workspace,
  title: run.jobName ?? `Run ${run.runId}`,
  at: run.at,
  message: shortened(run.message),
  tone: 'warn',
  codes,
  words: [run.runId, run.jobId, cause].join(' '),
});

/** The holds, oldest first and with many of one cause as one entry, and then what else needs a look, newest first. */
export function entriesOf(workspaces: ResponseOf<'overview'>['workspaces']): Entry[] {
  const held = workspaces.flatMap(({ workspace, holds, groups }) => [
    ...groups.map(({ cause, runIds, jobs, since, example }): Entry => ({
      href: linkToCause(workspace, cause),
      workspace,
      title: `${count(runIds.length, 'hold')}: ${cause}`,
      at: since,
      message: shortened(example),
      advice: list(
        jobs.map(({ jobName, jobId }) => jobName ?? `job ${jobId}`),
        2,
      ),
      tone: 'warn',
      codes: [],
      words: '',
      members: holds.filter((hold) => hold.cause === cause).map((hold) => entryOf(hold, hold.codes, cause)),
    })),
    ...holds
      .filter((hold) => !groups.some(({ cause }) => cause === hold.cause))
      .map((hold) => entryOf(hold, hold.codes, hold.cause)),
  ]);
  const unrepaired = workspaces
    .flatMap((status) => status.unrepaired)
    .map((run): Entry => {
      const codes = [...new Set([run.outcome, run.code]), ...(run.runs > 1 ? [count(run.runs, 'run')] : [])];
      return { ...entryOf(run, codes), advice: run.advice, tone: 'bad' };
    });
  return [...held.sort((a, b) => a.at - b.at), ...unrepaired.sort((a, b) => b.at - a.at)];
}

/** A group stands for its holds only if all of them match. */
export function matching(entries: Entry[], filter: string): Entry[] {
  const wanted = filter.trim().toLowerCase();
  const matches = ({ workspace, title, message, codes, words }: Entry) =>
    [workspace, title, message, ...codes, words].join(' ').toLowerCase().includes(wanted);
  return entries.flatMap((entry) => {
    const found = (entry.members ?? [entry]).filter(matches);
    return found.length === entry.members?.length ? [entry] : found;
  });
}
