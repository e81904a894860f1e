import type { OutcomeRow } from '../model/outcome-row.ts';
import { DAY } from '../util/clock.ts';
import { changesOf } from './changes.ts';
import { failuresOf, LEAD_IN_MS, within, type Failure } from './failures.ts';
import { ruleOf, daysOf, figuresOf, grouped, jobOf, teamOf } from './figures.ts';

/** It starts at a midnight in UTC, and `to` is not in it. */
export interface Period {
  from: number;
  to: number;
}

export type Report = Awaited<ReturnType<typeof readReport>>;

/** A period's figures, beside those of as many days before it. `outcomesSince` gives the rows from a time on. */
export async function readReport(
  outcomesSince: (from: number) => AsyncIterable<OutcomeRow> | Iterable<OutcomeRow>,
  { from, to }: Period,
) {
  const days = Math.ceil((to - from) / DAY);
  const earlierFrom = from - days * DAY;
  const rows = await Array.fromAsync(outcomesSince(Math.max(0, earlierFrom - LEAD_IN_MS)));
  const all = failuresOf(rows);
  const [failures, earlier] = [within(all, from, to), within(all, earlierFrom, from)];
  // A ledger that was not in use then says nothing of how many runs failed.
  const hasEarlier = earlier.length > 0 || rows.some(({ at }) => at < from);

  function by<Label extends { key: string; name: string }>(labelOf: (failure: Failure) => Label) {
    const before = new Map(grouped(earlier, labelOf).map((group) => [group.label.key, group]));
    const now = grouped(failures, labelOf);
    const keys = new Set(now.map(({ label }) => label.key));
    const quiet = [...before.values()].filter(({ label }) => !keys.has(label.key));
    return [...now, ...quiet.map(({ label }) => ({ label, failures: [] }))].map(({ label, failures: own }) => ({
      ...label,
      ...figuresOf(own),
      previous: hasEarlier ? figuresOf(before.get(label.key)?.failures ?? []) : null,
    }));
  }
  // Any of the earlier failures with no recorded team may be a given team's.
  const isTeamUnknown = earlier.some(({ team }) => team === undefined);
  return {
    from,
    to,
    ...figuresOf(failures),
    previous: hasEarlier ? { from: earlierFrom, to: from, ...figuresOf(earlier) } : null,
    ...changesOf(failures, all),
    days: daysOf(failures, from, to),
    jobs: by(jobOf),
    teams: by(teamOf).map((team) =>
      isTeamUnknown && team.key !== 'unknown' && team.previous?.failures === 0 ? { ...team, previous: null } : team,
    ),
    causes: by(ruleOf),
  };
}
