import { awaitsPerson } from '../model/advice.ts';
import type { Prevention } from '../model/failure.ts';
import type { OutcomeRow } from '../model/outcome-row.ts';
import type { Failure } from './failures.ts';
import { grouped, jobOf } from './figures.ts';

// The changes that would have saved the most pages. A page is saved only once all that it needs has been changed, and
// is then counted for the change that completes it, and for no other.

const MOST_CHANGES = 5;
const MOST_EXAMPLES = 3;

interface PreventablePage {
  failure: Failure;
  row: OutcomeRow;
  /** By key, in order of key. */
  needs: [string, Prevention][];
}

/** What an error says was refused: a bucket, a name in quotes, or a name with dots. A file's path is none. */
const NAME = /(?<=:\/\/)[\w.@-]+|(?<=['"`])[\w.@-]+(?=['"`])|(?<![\w/.=@-])[a-z_][\w-]*(?:\.[a-z_][\w-]*)+/gi;

/** An error's key leaves out every word with a digit, but `sales_2025` and `sales_2026` take a grant each. */
const namesIn = (advice: string) => (advice.match(NAME) ?? []).filter((name) => /\d/.test(name));

function keyOf(failure: Failure, { key, everyJob, removesCause, advice }: Prevention): string {
  if (!everyJob) return `${jobOf(failure).key}#${key}`;
  return [key, ...(removesCause ? namesIn(advice) : [])].join('#');
}

/** A hold that expires is a second page for the same reasons. */
function preventionsFor({ rows }: Failure, row: OutcomeRow): Prevention[] | undefined {
  if (row.needsPerson === undefined) return undefined;
  if (row.outcome !== 'expired') return row.preventions ?? [];
  return rows.slice(0, rows.indexOf(row)).findLast(({ outcome }) => awaitsPerson(outcome))?.preventions;
}

/** Whether what happened next bears it out. A line of policy would only have sent the repair that a person refused. */
function wouldHaveHelped({ rows }: Failure, row: OutcomeRow, { policy, ifRecoveredBy }: Prevention): boolean {
  const next = rows.slice(rows.indexOf(row) + 1).find(({ outcome }) => outcome !== 'restarted');
  if (ifRecoveredBy !== undefined) return next?.outcome === 'succeeded' && next.at <= ifRecoveredBy;
  return policy === undefined || next?.outcome !== 'rejected';
}

/** A line of policy is never advised once a repair that it would have allowed has left a table in doubt. */
function disproved(failures: readonly Failure[]): Set<string> {
  const harmed = failures.filter(({ rows }) =>
    rows.some(({ outcome }) => outcome === 'duplicates' || outcome === 'unverified'),
  );
  return new Set(
    harmed.flatMap((failure) =>
      failure.rows.flatMap(({ preventions = [] }) =>
        preventions.filter(({ policy }) => policy).map((one) => keyOf(failure, one)),
      ),
    ),
  );
}

const subsetsOf = (keys: readonly string[]): string[][] =>
  keys.reduce<string[][]>((subsets, key) => [...subsets, ...subsets.map((subset) => [...subset, key])], [[]]).slice(1);

/** Of the sets of steps that some page still needs, the one that saves the most pages for each step. */
function bestSteps(pages: readonly PreventablePage[], chosen: ReadonlyMap<string, number>) {
  const missingOf = ({ needs }: PreventablePage) => needs.filter(([key]) => !chosen.has(key));
  const nameOf = (keys: readonly string[]) => JSON.stringify(keys);
  const byMissing = Map.groupBy(pages, (page) => nameOf(missingOf(page).map(([key]) => key)));
  const candidates = [...byMissing.values()].map((same) => {
    const steps = missingOf(same.at(-1)!);
    const groups = subsetsOf(steps.map(([key]) => key)).map((keys) => byMissing.get(nameOf(keys)) ?? []);
    return { steps, groups, saves: groups.reduce((sum, { length }) => sum + length, 0) };
  });
  const [best] = candidates.sort((a, b) => b.saves / b.steps.length - a.saves / a.steps.length || b.saves - a.saves);
  return best && { steps: best.steps, saved: best.groups.flat() };
}

/** `all` may reach back further than `failures`, whose pages are counted. */
export function changesOf(failures: readonly Failure[], all: readonly Failure[] = failures) {
  const unsafe = disproved(all);
  let unknown = 0;
  let open = failures.flatMap((failure) =>
    failure.pages.flatMap((row): PreventablePage[] => {
      const preventions = preventionsFor(failure, row);
      if (!preventions) unknown += 1;
      const needs = (preventions ?? []).map((one): [string, Prevention] => [keyOf(failure, one), one]);
      const helps = needs.every(([key, one]) => !unsafe.has(key) && wouldHaveHelped(failure, row, one));
      return needs.length > 0 && helps ? [{ failure, row, needs: needs.sort(([a], [b]) => (a < b ? -1 : 1)) }] : [];
    }),
  );

  const chosen = new Map<string, number>();
  const changes = [];
  for (let rank = 1; rank <= MOST_CHANGES; rank += 1) {
    const best = bestSteps(open, chosen);
    if (!best) break;
    const { steps, saved } = best;
    const after = new Set(saved.flatMap(({ needs }) => needs.flatMap(([key]) => chosen.get(key) ?? [])));
    const ofFailures = [...new Set(saved.map(({ failure }) => failure))].sort((a, b) => a.at - b.at);
    changes.push({
      pages: saved.length,
      jobs: grouped(ofFailures, jobOf).map(({ label }) => label),
      steps: steps.map(([, { advice, policy, everyJob, location }]) => ({ advice, policy, everyJob, location })),
      /** The earlier changes, counted from 1, that some of these pages need as well. */
      after: [...after].sort((a, b) => a - b),
      /** The latest of the runs that paged. */
      runIds: ofFailures.slice(-MOST_EXAMPLES).map(({ pages }) => pages[0]!.runId),
    });
    for (const [key] of steps) chosen.set(key, rank);
    const done = new Set(saved);
    open = open.filter((page) => !done.has(page));
  }
  return { changes, pagesUnexplained: unknown };
}
