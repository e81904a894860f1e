import { kindOfCommit, type Commit } from '../../model/delta/commits.ts';
import { attemptsThatRan } from '../../model/runs/progress.ts';
import { delegatesWork } from '../../model/runs/results.ts';
import { groundsFor, type CodeFacts } from '../code/task.ts';
import type { Audit } from './audit.ts';
import { rowsIn, type WorkFacts } from './changes.ts';
import { isOverridden } from './fixed-window.ts';
import { inFlightRiskOf } from './in-flight.ts';
import { addedBy, isLoad, survivingWrites, type Placed } from './removals.ts';
import { CLOCK_SLACK_MS, type DeclaredWriter } from './suspects.ts';
import { markedAfter, workInTables } from './watermarks.ts';

// What history says of whether two attempts of a task have both left their rows in a table.

export interface Repeat {
  /**
   * - `twice`: the rows of more than one attempt are in the table.
   * - `perhaps`: they are if these commits are all the task's, and loaded the same rows.
   * - `untold`: more than one attempt changed rows in a way whose result history does not show.
   */
  finding: 'twice' | 'perhaps' | 'untold';
  commits: Placed[];
}

const alike = (a: Placed, b: Placed) => Boolean(addedBy(a.commit)) && addedBy(a.commit) === addedBy(b.commit);
const attemptsIn = (commits: readonly Placed[]) => new Set(commits.map(({ attempt }) => attempt)).size;

function place({ own, possible }: Audit, writer: DeclaredWriter): Map<Commit, Placed> {
  const ran = attemptsThatRan(writer.task);
  const lastEnd = Math.max(...ran.map(({ endedAt }) => endedAt || Infinity));
  const placed = new Map<Commit, Placed>();
  for (const { commit } of possible.filter((finding) => finding.writer === writer)) {
    const at = commit.statementStartedAt ?? commit.at;
    const lastBegun = ran.findLastIndex(({ startedAt }) => startedAt <= at);
    const index = Math.max(0, lastBegun);
    const couldBeIts = at <= lastEnd + CLOCK_SLACK_MS || index < ran.length - 1;
    if (couldBeIts || ran.some((one) => inFlightRiskOf(one)))
      placed.set(commit, { commit, attempt: index + 1, own: false });
  }
  for (const { commit, author } of own.filter((finding) => finding.writer === writer))
    placed.set(commit, { commit, attempt: ran.findIndex(({ id }) => id === author.attemptId) + 1, own: true });
  return placed;
}

/** A stream that kept its checkpoint goes on to its next batch, however alike the two are. */
const continues = ({ commit: a }: Placed, { commit: b }: Placed) =>
  kindOfCommit(a) === 'streaming' &&
  a.parameters.queryId === b.parameters.queryId &&
  a.parameters.epochId !== b.parameters.epochId;

/** A stream without its checkpoint reads its source again from the first batch. */
const startsAgain = ({ commit, attempt }: Placed, batches: readonly Placed[]) =>
  commit.parameters.epochId === '0' &&
  batches.some((one) => one.attempt < attempt && one.commit.parameters.queryId !== commit.parameters.queryId);

const paired = (some: Placed[], matches: (a: Placed, b: Placed) => boolean) =>
  [...Map.groupBy(some, ({ commit }) => addedBy(commit)).values()].flatMap((group) =>
    group.filter((a) => group.some((b) => a !== b && alike(a, b) && matches(a, b))),
  );

/** More than one attempt has loaded rows. The later one loaded the same rows again, or only the rest. */
function compareLoads(
  facts: WorkFacts & CodeFacts,
  audits: readonly Audit[],
  { task }: DeclaredWriter,
  loaded: Placed[],
): Repeat {
  const present = loaded.filter(({ mayBeGone }) => !mayBeGone);
  const own = present.filter((one) => one.own);
  const perhaps: Repeat = { finding: 'perhaps', commits: loaded };
  // A repair of a loop runs only the iterations that failed.
  if (delegatesWork(task.definition.kind) || attemptsIn(present) < 2) return perhaps;

  const work = workInTables(facts, audits, task);
  const last = Math.max(...present.map(({ attempt }) => attempt));
  const earlier = present.filter(({ attempt }) => attempt < last);
  const [before, after] = [earlier, present.filter(({ attempt }) => attempt === last)].map((some) =>
    rowsIn(some.map(({ commit }) => commit)),
  );
  const windows = own.filter(({ commit }) => kindOfCommit(commit) === 'window');
  if (attemptsIn(windows) > 1) return { finding: 'twice', commits: own };

  const lastLoad = work.filter(({ commit }) => commit === earlier.at(-1)!.commit);
  const earlierWork = work.filter(({ attempt }) => attempt < last);
  if (markedAfter(earlierWork, lastLoad)) return perhaps;
  const matching = before === after && before ? present : paired(present, (a, b) => a.attempt !== b.attempt);
  if (matching.length > 0) return { finding: 'twice', commits: attemptsIn(own) > 1 ? own : matching };

  // An idempotent task loads only what it finds missing, unless the earlier rows landed after it had looked.
  const { startedAt } = attemptsThatRan(task)[last - 1]!;
  if (groundsFor(task, facts) === 'idempotent')
    return earlier.every(({ commit }) => commit.at < startedAt) ? { finding: 'untold', commits: loaded } : perhaps;
  // A rerun that starts from the top writes at least as much as the attempt that it repeats.
  const wroteLess = before !== undefined && after !== undefined && after < before;
  return attemptsIn(own) > 1 && !wroteLess ? { finding: 'twice', commits: own } : perhaps;
}

/** Nothing, if history shows that the table holds the work of one attempt at most. `audits` are of all the tables. */
export function findRepeat(
  facts: WorkFacts & CodeFacts,
  audits: readonly Audit[],
  audit: Audit,
  writer: DeclaredWriter,
): Repeat | undefined {
  const placed = place(audit, writer);
  const all = survivingWrites(facts, audit, writer, placed);
  const loaded = all.filter(
    (one) => isLoad(one.commit) && !(kindOfCommit(one.commit) === 'window' && isOverridden(facts)),
  );
  if (attemptsIn(loaded) > 1) return compareLoads(facts, audits, writer, loaded);

  // An earlier attempt's statement that lands during a later one, and names neither, looks like the later one's. Two
  // attempts even run side by side when someone repairs a run that a new run has replaced.
  const ran = attemptsThatRan(writer.task);
  const mayBeLate = ({ own, commit, attempt }: Placed) =>
    !own &&
    ran
      .slice(0, attempt - 1)
      .some((one) =>
        commit.statementStartedAt === undefined
          ? inFlightRiskOf(one) || commit.at < one.endedAt
          : commit.statementStartedAt < one.endedAt,
      );
  const late = paired(loaded, (a, b) => mayBeLate(a) || mayBeLate(b));
  // A second MERGE on a key, or COPY INTO of the same files, adds nothing.
  const others = all.filter((one) => ['merge', 'copy', 'streaming'].includes(kindOfCommit(one.commit)));
  const again = paired(others, (a, b) => a.attempt !== b.attempt && !continues(a, b));
  const batches = others.filter(({ commit }) => kindOfCommit(commit) === 'streaming');
  const restarted = batches.filter((one) => startsAgain(one, batches));
  const doubtful = [...new Set([...late, ...again, ...restarted])];
  if (doubtful.length > 0) return { finding: 'perhaps', commits: doubtful };

  const changes = all.filter((one) => !isLoad(one.commit) && kindOfCommit(one.commit) !== 'delete');
  // An overwrite removes the earlier attempt's files, but may have read their rows first.
  const overwrote = changes.some(({ commit }) => ['overwrite', 'replace'].includes(kindOfCommit(commit)));
  return changes.length > 0 && attemptsIn(overwrote ? [...placed.values()] : [...changes, ...loaded]) > 1
    ? { finding: 'untold', commits: changes }
    : undefined;
}
