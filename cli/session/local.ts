import { hostname, userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { callOperation, forwardOperations, type Operations } from '../../shared/api/operations.ts';
import type { Answers } from '../../shared/api/operations/answer-holds.ts';
import type { ApprovalRequest } from '../../shared/api/operations/approve.ts';
import { runHeadingOf } from '../../shared/api/operations/run-status.ts';
import { planRun } from '../../shared/api/plan-run.ts';
import { connect } from '../../shared/databricks/client.ts';
import { readJobRun } from '../../shared/evidence/load.ts';
import { isAnswerable } from '../../shared/model/advice.ts';
import { executionErrorOf, OUTCOMES, type OutcomeKind } from '../../shared/model/outcome.ts';
import { isIn, type RunRecord } from '../../shared/model/run-record.ts';
import type { RunRef } from '../../shared/model/runs/ids.ts';
import type { Log, Workspace } from '../../shared/services.ts';
import { SECOND, systemClock as clock } from '../../shared/util/clock.ts';
import { Conflict, ignoring, NotFound } from '../../shared/util/errors.ts';
import type { Engine } from '../engine/engine.ts';
import type { Execution } from '../engine/executions.ts';
import { hasLedger } from '../engine/ledger/paths.ts';
import { homeDirectory, type Options } from '../options.ts';
import { flag } from '../output/command-line.ts';
import { errorNamed } from '../output/errors.ts';
import { progress, styled, warn } from '../output/terminal.ts';
import { workspaceName, type WorkspaceAddress } from '../workspace/address.ts';
import { findWorkspace } from '../workspace/find.ts';
import { findJobEditor } from '../workspace/job-editor.ts';
import { refuseManagedJob } from './managed-job.ts';
import { PLAN_TIMEOUT_MS, type Session } from './session.ts';

/** No webhook or sweep triggers a reconcile here, so polling has to. */
const MAX_POLL_SECONDS = 10;

const CHECK_TIMEOUT_MS = 20 * SECOND;

/** An execution that fails with one of these has recorded an outcome, and has not broken down. */
const OUTCOME_ERRORS = new Set(Object.keys(OUTCOMES).map((kind) => executionErrorOf(kind as OutcomeKind)));

export async function openLocal(
  address: Partial<WorkspaceAddress>,
  options: Options,
  env: NodeJS.ProcessEnv,
): Promise<Session> {
  const policy = options.policy ? (await import('../../shared/policy/file.ts')).readPolicyFile(options.policy) : {};
  const found = await findWorkspace({ profile: options.profile, address, env });
  const databricks = connect({ ...found, clock });
  const { host } = databricks;
  const name = workspaceName(found);
  const editor = await findJobEditor(found, options, env);
  const jobEditor = editor && connect({ ...editor, clock });
  const workspace: Workspace = { name, host, databricks, allowsRollback: true, tableEditor: databricks, jobEditor };
  const given = { clock, policy, workspaces: [workspace] };
  const home = homeDirectory(env);

  let engine: Engine | undefined;
  let starting: Promise<Operations> | undefined;
  async function start(): Promise<Operations> {
    const { startEngine } = await import('../engine/engine.ts');
    const { createOperations } = await import('../../shared/api/in-process.ts');
    engine = await startEngine({ ...given, log: terminalLog(env), maxPollSeconds: MAX_POLL_SECONDS }, home);
    return createOperations(engine.services, { by: whoAmI(), planTimeoutMs: PLAN_TIMEOUT_MS });
  }
  const onEngine = () => (starting ??= start());

  /** Runs whose job no stack manages. A console answers many runs in one session. */
  const cleared = new Set<string>();
  async function toRepair({ runId }: RunRef): Promise<Operations> {
    if (!options.local && !cleared.has(runId)) await refuseManagedJob(databricks, runId);
    cleared.add(runId);
    const operations = await onEngine();
    await engine!.restoreJobs();
    return operations;
  }

  /** One run tells for its whole job. */
  const clearedJobs = new Set<string>();
  async function toAnswer({ answer, holds }: Answers): Promise<Operations> {
    const operations = await onEngine();
    if (answer === 'reject') return operations;
    for (const { runId } of options.local ? [] : holds) {
      const record = await engine!.services.ledger.record({ workspace: name, runId });
      const { jobId } = runHeadingOf({ workspace: name, runId }, record);
      if (!jobId || clearedJobs.has(jobId)) continue;
      await refuseManagedJob(databricks, runId).catch(ignoring(NotFound));
      clearedJobs.add(jobId);
    }
    await engine!.restoreJobs();
    return operations;
  }

  /** A refused answer may have started the reconcile that ends the hold of a run which has since succeeded. */
  async function seeingThrough<T>(answer: () => Promise<T>): Promise<T> {
    const earlier = new Set(engine?.executions.list());
    try {
      return await answer();
    } catch (error) {
      if (error instanceof Conflict) await endOf(engine?.executions.list().filter((one) => !earlier.has(one)));
      throw error;
    }
  }

  const flags = [
    ...flag('-p', options.profile),
    ...flag('--edit-profile', options.editProfile),
    ...flag('--policy', options.policy),
    ...flag('--local', options.local),
  ];
  return {
    workspace: name,
    address: { host, workspaceId: found.workspaceId },
    workspaces: new Map([[name, flags]]),
    operations: {
      ...forwardOperations(async (operation, args) => callOperation(await onEngine(), operation, args)),
      // A plan starts no engine, and creates no ledger.
      async plan(ref, choices) {
        if (!hasLedger(home)) return planRun(given, ref, choices, PLAN_TIMEOUT_MS);
        const { ledger, close } = await (await import('../engine/ledger/open.ts')).openLedger(clock, home);
        return planRun({ ...given, ledger }, ref, choices, PLAN_TIMEOUT_MS).finally(close);
      },
      repair: async (ref) => (await toRepair(ref)).repair(ref),
      rollback: async (ref, request) => (await toRepair(ref)).rollback(ref, request),
      reject: (ref, request) => seeingThrough(async () => (await onEngine()).reject(ref, request)),
      async answerHolds(where, request) {
        const earlier = new Set(engine?.executions.list());
        const response = await (await toAnswer(request)).answerHolds(where, request);
        const left = response.results.filter(({ result }) => result === 'left');
        await endOf(left.flatMap(({ runId }) => engine!.executions.list(runId)).filter((one) => !earlier.has(one)));
        return response;
      },
      async approve(ref, request) {
        const operations = await toRepair(ref);
        try {
          return await seeingThrough(() => operations.approve(ref, request));
        } catch (error) {
          if (!(error instanceof Conflict) || request.waive === false) throw error;
          const run = { ...ref, runId: (await readJobRun(workspace, ref.runId)).id };
          if (!isResumption(await engine?.services.ledger.record(run), request)) throw error;
          return operations.repair(run);
        }
      },
    },
    pollMs: 100,
    flags,
    breakdown(runId) {
      const result = engine?.executions.list(runId).at(-1)?.result;
      const broke = result?.status === 'failed' && !OUTCOME_ERRORS.has(result.error);
      return broke ? errorNamed(result.error, result.cause) : undefined;
    },
    async close() {
      await starting?.catch(() => {});
      await engine?.stop();
    },
  };
}

/** Waits for executions that only check a run's tables, though not for a warehouse that is slow to start. */
const endOf = (executions: Execution[] = []) =>
  Promise.race([Promise.all(executions.map(({ done }) => done)), sleep(CHECK_TIMEOUT_MS, undefined, { ref: false })]);

function terminalLog(env: NodeJS.ProcessEnv): Log {
  if (!env.TUCKPOINT_DEBUG) return { info() {}, warn };
  const debug: Log['info'] = (message, details) =>
    progress(styled('dim', `${message} ${JSON.stringify(details ?? {})}`));
  return { info: debug, warn: debug };
}

function whoAmI(): string {
  try {
    return `${userInfo().username}@${hostname()}`;
  } catch {
    // A container may run under an id that has no name.
    return `uid ${process.getuid?.()}@${hostname()}`;
  }
}

/**
 * Whether the ledger already has this very approval, from a command that was cut short. With no stack nothing else
 * carries it out, so giving it again picks the work up. It never approves anything more.
 */
function isResumption(record: RunRecord | undefined, request: ApprovalRequest): boolean {
  if (!record?.approval) return false;
  const { approval, outcome, overrides } = record;
  const { rollback = false, choices: { tasks, set = {}, reset = [], withDependents, cancelled, remedy } = {} } =
    request;
  const given = overrides?.given ?? {};
  const same =
    rollback === approval.rollbacks.length > 0 &&
    (!tasks?.length || isDeepStrictEqual(tasks, approval.choices.tasks)) &&
    (!withDependents || approval.choices.withDependents === true) &&
    (!cancelled || approval.choices.cancelled === true) &&
    (!remedy || approval.choices.remedy === true) &&
    Object.entries(set).every(([name, value]) => given[name] === value) &&
    reset.every((name) => !Object.hasOwn(given, name));
  if (!same) return false;
  if (isIn('following', record)) return true;
  // It may have died between recording the outcome and printing it.
  return rollback && outcome !== undefined && outcome.at >= approval.at && !isAnswerable(outcome);
}
