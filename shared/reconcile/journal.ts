import { jobChanges } from '../decide/changes/job-changes.ts';
import type { Facts } from '../decide/facts.ts';
import { undoneIn } from '../decide/rollback/undone.ts';
import { auditsFor, type Audit } from '../decide/writes/audit.ts';
import { earliest } from '../decide/writes/suspects.ts';
import { watchedTables } from '../decide/writes/watched.ts';
import { putView } from '../ledger/archive.ts';
import { addFileVersions } from '../ledger/file-versions.ts';
import { ATTRIBUTIONS, runViewSchema, type RunView } from '../ledger/view.ts';
import { rowsOf } from '../model/delta/commits.ts';
import { masked, overridableValues } from '../model/runs/parameters.ts';
import { firstStartOf, roundIdOf } from '../model/runs/progress.ts';
import { wasStarted } from '../model/runs/results.ts';
import type { Attempt, Round } from '../model/runs/run.ts';
import { headline, list } from '../text/phrases.ts';
import { oneLine } from '../text/plain.ts';
import { secondsUntil } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import type { DecidedContext, Update } from './context.ts';

/** Records a decision and the facts behind it: before anything is done about it, and only when it differs from the last. */
export async function recordDecision(context: DecidedContext): Promise<Update> {
  const { services, record, facts, decision, verifiedAudits } = context;
  const { ledger } = services;
  const { verdict, reasons, tasks, until = 0 } = decision;
  const keys = reasons.map(({ code, effect, key }) => (effect === 'wait' ? code : [effect, key]));
  const decisionKey = digest(roundIdOf(facts.run), verdict, keys, tasks);
  if (decisionKey === record.decisionKey) return {};
  const [task, [root] = []] = [...facts.failures].sort(([a], [b]) => (a < b ? -1 : 1))[0] ?? [];
  const cause = task && root && { task, kind: root.cause.kind, rule: root.cause.rule, summary: root.cause.summary };

  const backoff = secondsUntil(until, facts.now);
  const message =
    verdict === 'repair'
      ? `Rerun ${list(tasks)}${backoff > 0 ? `, after a back-off of ${backoff} s` : ''}.`
      : headline(reasons[0]?.message);
  // A decision that read no evidence must not replace the view of one that did.
  const worthAView =
    tasks.length > 0 ||
    (verdict === 'leave' &&
      reasons[0]?.code !== 'not-managed' &&
      (facts.progress.unsuccessful.length === 0 || !record.cause));
  await Promise.all([
    ledger.addEvent(record, { type: 'decided', verdict, reasons, message }),
    worthAView && putView(ledger.table, record, viewOf(facts, tasks, verifiedAudits ?? auditsFor(facts, tasks))),
  ]);
  return { patch: { decisionKey, ...(cause && { cause }) } };
}

/** The patch is saved with the step, so before anyone can read a hold or a request can follow. */
export async function recordPolicy({ services, record, facts, decision }: DecidedContext): Promise<Update> {
  if (!facts.policy.kept || facts.policy.mode === 'off') return {};
  const kept = { ...facts.policy.kept, tables: watchedTables(facts, decision.tasks) };
  return { patch: await services.ledger.keepPolicy(record, kept, record.policyId) };
}

/** So that later passes and runs can tell a file that a deploy has written again from one that has changed. */
export async function recordFileVersions({ services, record, facts: { run, fileVersions } }: DecidedContext) {
  if (fileVersions) await addFileVersions(services.ledger.table, record.workspace, run.jobId!, fileVersions);
}

// With these limits the view of a run of 1,000 tasks stays within one ledger item.
const MAX_ATTEMPTS = 5;
const MAX_COMMITS = 200;
const MAX_CHANGES = 200;
const MAX_ERRORS_IN_FULL = 10;
const MAX_PARAMETERS = 100;
const MAX_DEPENDENCIES = 20_000;

function viewOf(facts: Facts, rerunKeys: readonly string[], audits: readonly Audit[]): RunView {
  const { run, progress, policy, failures, now } = facts;
  const rerun = new Set(rerunKeys);
  const tasks = progress.tasks.filter(({ key }) => rerun.has(key));
  const spanOf = ({ startedAt, endedAt, status }: Round | Attempt) => ({
    startedAt,
    endedAt,
    state: status.result ?? status.state,
  });
  const dependenciesEach = Math.ceil(MAX_DEPENDENCIES / progress.tasks.length);
  const crowded =
    progress.tasks.reduce((sum, { definition }) => sum + definition.dependsOn.length, 0) > MAX_DEPENDENCIES;
  const changes = jobChanges(facts, tasks).map(
    ({ subject, detail }) => [subject + detail, { subject, detail: oneLine(detail, 700) }] as const,
  );
  const parameters = Object.entries(masked(overridableValues(run), facts.mask)).slice(0, MAX_PARAMETERS);
  let causesLeft = MAX_CHANGES;
  let detailsLeft = MAX_ERRORS_IN_FULL;
  return {
    at: now,
    failure: roundIdOf(run),
    startedAt: firstStartOf(run),
    rounds: run.rounds.map((round) => ({ repairId: round.repairId, ...spanOf(round) })),
    tasks: progress.tasks.map(({ key, definition, ending, attempts }) => ({
      key,
      kind: definition.kind,
      dependsOn: definition.dependsOn.slice(0, crowded ? dependenciesEach : undefined).map((upstream) => upstream.key),
      ending,
      rerun: rerun.has(key),
      attemptCount: attempts.filter(wasStarted).length,
      attempts: attempts
        .filter(wasStarted)
        .slice(-MAX_ATTEMPTS)
        .map((attempt) => ({ id: attempt.id, round: attempt.round, ...spanOf(attempt) })),
      declaration: rerun.has(key) ? policy.declarationOf(key) : undefined,
      causes: failures
        .get(key)
        ?.filter(() => causesLeft-- > 0)
        .map(({ cause: { kind, rule, summary, detail } }) => ({
          kind,
          rule,
          summary,
          detail: detail && detailsLeft-- > 0 ? detail : undefined,
        })),
    })),
    commits: commitsOf(facts, audits),
    changes: [...new Map(changes).values()].slice(0, MAX_CHANGES),
    parameters: Object.fromEntries(parameters.map(([name, value]) => [name, oneLine(value, 200)])),
    policy: runViewSchema.shape.policy.parse(policy),
  };
}

function commitsOf(facts: Facts, audits: readonly Audit[]): RunView['commits'] {
  const all = audits.flatMap(({ table, commits, writers, own, possible }) => {
    const findings = new Map([...possible, ...own].map((finding) => [finding.commit, finding]));
    const since = earliest(writers);
    const undone = undoneIn(table, commits, facts.recorded.rollbacks);
    return commits
      .filter((commit) => commit.at >= since || findings.has(commit))
      .map((commit): RunView['commits'][number] => {
        const { version, at } = commit;
        const finding = findings.get(commit);
        const harmless = undone.has(version) ? 'undone' : 'cleared';
        const harmful = finding && (finding.author.by === 'task' ? 'own' : 'possible');
        const [operation, task] = [oneLine(commit.operation, 60), finding?.writer.task.key];
        const attemptId = finding?.author.by === 'task' ? finding.author.attemptId : commit.runId;
        return { table, version, at, operation, rows: rowsOf(commit), standing: harmful ?? harmless, task, attemptId };
      });
  });
  const rank = ({ standing }: (typeof all)[number]) => ATTRIBUTIONS.indexOf(standing);
  return all
    .sort((a, b) => rank(a) - rank(b) || a.at - b.at)
    .slice(0, MAX_COMMITS)
    .sort((a, b) => a.at - b.at);
}
