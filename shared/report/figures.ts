import { DAY } from '../util/clock.ts';
import { isRecovery, type Failure } from './failures.ts';
import type { Tally } from './resolutions.ts';

// The figures that the report and the console's trends share. What the records cannot tell is null, or is counted as
// `unknown` beside the figure, and is never 0.

export type Figures = ReturnType<typeof figuresOf>;

export function tallyOf(failures: readonly Failure[]): Tally {
  const tally = { healed: 0, helped: 0, repairing: 0, held: 0, unrepaired: 0 };
  for (const { resolution } of failures) tally[resolution] += 1;
  return tally;
}

export function figuresOf(failures: readonly Failure[]) {
  const recovered = failures.filter(({ latest }) => isRecovery(latest));
  const repairedBy = { tuckpoint: 0, approval: 0, 'someone-else': 0, 'later-run': 0, unknown: 0 };
  for (const failure of recovered) repairedBy[failure.repairedBy ?? 'unknown'] += 1;
  return {
    failures: failures.length,
    tally: tallyOf(failures),
    needingPerson: failures.filter(({ needsPerson }) => needsPerson).length,
    pages: failures.reduce((sum, { pages }) => sum + pages.length, 0),
    repairedBy,
    recovery: recoveryOf(recovered),
    duplicatesPrevented: preventedOf(failures),
  };
}

function recoveryOf(recovered: readonly Failure[]) {
  const times = recovered.flatMap(({ recoveryMs }) => recoveryMs ?? []).sort((a, b) => a - b);
  const middle = (times.length - 1) / 2;
  return {
    medianMs: times.length > 0 ? (times[Math.floor(middle)]! + times[Math.ceil(middle)]!) / 2 : null,
    /** By nearest rank, so it is a time that some failure really took. */
    p90Ms: times[Math.ceil((9 * times.length) / 10) - 1] ?? null,
    measured: times.length,
    unknown: recovered.length - times.length,
  };
}

function preventedOf(failures: readonly Failure[]) {
  const prevented = failures.filter((failure) => failure.prevented?.length);
  const unknown = failures.filter((failure) => !failure.prevented).length;
  const counts = prevented.flatMap((failure) => failure.prevented!.map(({ rows }) => rows));
  const isUnknown = prevented.length === 0 && unknown > 0;
  return {
    failures: isUnknown ? null : prevented.length,
    /** Null if history gave no count for one of the appends. */
    rows: isUnknown || counts.includes(undefined) ? null : counts.reduce((sum: number, rows) => sum + rows!, 0),
    unknown,
  };
}

/** Each UTC day from `from` to before `to`, by when it starts. */
export function daysOf(failures: readonly Failure[], from: number, to: number) {
  const byDay = Map.groupBy(failures, ({ at }) => Math.floor((at - from) / DAY));
  return Array.from({ length: Math.ceil((to - from) / DAY) }, (_, day) => ({
    at: from + day * DAY,
    tally: tallyOf(byDay.get(day) ?? []),
  }));
}

/** A failure is its first run's job's, also where a child run was repaired in its place. */
export function jobOf({ rows: [{ workspace, jobId, jobName }] }: Failure) {
  const name = jobName || (jobId ? `Job ${jobId}` : 'No job');
  return { key: `${workspace}/${jobId || name}`, name, workspace, jobId: jobId || null };
}

export const ruleOf = ({ cause }: Failure) => ({
  key: cause ? `${cause.kind}/${cause.rule}` : 'unread',
  name: cause?.rule === 'none' ? 'No rule matched' : (cause?.rule ?? 'No cause was read'),
  kind: cause?.kind ?? null,
});

export const teamOf = ({ team }: Failure) => ({
  key: team === undefined ? 'unknown' : team === null ? 'untagged' : `team/${team}`,
  name: team === undefined ? '(unknown)' : (team ?? '(no team tag)'),
});

/** Each group under its latest label, with the most failures first, and then by name. */
export function grouped<Label extends { key: string; name: string }>(
  failures: readonly Failure[],
  labelOf: (failure: Failure) => Label,
): { label: Label; failures: Failure[] }[] {
  const nameOf = ({ label }: { label: Label }) => `${label.name} ${label.key}`;
  return [...Map.groupBy(failures, (failure) => labelOf(failure).key).values()]
    .map((members) => ({ label: labelOf(members.at(-1)!), failures: members }))
    .sort((a, b) => b.failures.length - a.failures.length || (nameOf(a) < nameOf(b) ? -1 : 1));
}
