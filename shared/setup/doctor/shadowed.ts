import type { Job } from '../../model/runs/run.ts';
import { isGlob, matchesGlob } from '../../policy/glob.ts';
import { entryFor, matchesJob } from '../../policy/match.ts';
import type { JobEntry } from '../../policy/schema.ts';
import type { SetupContext } from '../context.ts';
import { warning, type Finding } from './finding.ts';

type Match = JobEntry['match'];

/** Whether `wide` matches every job that `narrow` could. No name has a NUL, so only a star matches one. */
const covers = (wide: Match, narrow: Match) =>
  (wide.id === undefined || wide.id === narrow.id) &&
  Object.entries(wide.tag ?? {}).every(([key, value]) => narrow.tag?.[key] === value) &&
  matchesGlob(wide.name ?? '*', (narrow.name ?? '*').replaceAll('*', '\0'.repeat((wide.name ?? '').length + 1)));

const namesOneJob = ({ id, name }: Match) => id !== undefined || (name !== undefined && !isGlob(name));

/** The first match wins, so an entry under a wider one is never used. A last `*` that is left no job is no mistake. */
export function checkShadowed({ policy, name: workspace }: SetupContext, listed: readonly Job[]): Finding[] {
  const entries = policy.jobs ?? [];
  const byId = new Map(listed.map((job) => [job.id, job]));
  const isHere = ({ match }: JobEntry) => (match.workspace ?? workspace) === workspace;
  const nameOf = (entry: JobEntry) => `jobs[${entries.indexOf(entry)}], ${JSON.stringify(entry.match)}`;

  function shadowOf(entry: JobEntry, index: number): JobEntry | undefined {
    const { match } = entry;
    if (!namesOneJob(match)) return entries.slice(0, index).find((one) => isHere(one) && covers(one.match, match));
    const candidates = match.id === undefined ? listed : [byId.get(match.id) ?? []].flat();
    const winners = candidates
      .filter((job) => matchesJob(match, job, workspace))
      .map((job) => entryFor(policy, job, workspace));
    return winners.includes(entry) ? undefined : winners[0];
  }

  return entries.flatMap((entry, index) => {
    const earlier = isHere(entry) && shadowOf(entry, index);
    if (!earlier) return [];
    const message = `The policy's ${nameOf(entry)}, is never used in this workspace: ${nameOf(earlier)}, matches first.`;
    return warning('policy', message, 'Move it above the other, or merge the two. The first match wins.');
  });
}
