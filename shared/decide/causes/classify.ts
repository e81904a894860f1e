import { matchUserRule, type UserRule } from '../../policy/rules.ts';
import { detailOf, distinctMessages, fingerprint, summarise } from './describe.ts';
import { messagesIn, namesException, readExceptionChain, type ExceptionChain } from './exception-chain.ts';
import { sideOf, type Side } from './memory-side.ts';
import { missingInputIn, type MissingInput } from './missing-input.ts';
import { matchBuiltInRule } from './rules/match.ts';
import { NO_COMPUTE, PASSING_FAULT, type Outcome, type Rule } from './rules/rule.ts';

/** What Databricks says about one failed attempt of a task. */
interface FailureEvidence {
  /** `termination_details.code` */
  code?: string;
  /** `termination_details.type` */
  type?: string;
  /** `result_state` */
  result?: string;
  /** The task's state message, which is often generic. */
  message?: string;
  /** `error` from get-output. It may be megabytes long, and coloured. */
  error?: string;
  /** `error_trace` from get-output, likewise. */
  trace?: string;
  ranCode: boolean;
}

export interface Cause extends Outcome {
  /** The name of the rule that matched, or `none`. */
  rule: string;
  /** The error and its innermost cause: masked, plain, on one line of at most 500 characters. */
  summary: string;
  /** For people: every line of its messages, masked, without stack frames or quoted source. */
  detail: string;
  /** A short hash that is equal for the same error, ids, times and numbers aside. */
  fingerprint: string;
  /** The owner's rule, if that is what matched. */
  userRule?: UserRule;
  /** What earlier reruns made of the error, as a sentence, if that is what decided. */
  history?: string;
  /** The path or table that it says is not there. Absent where the owner's own rule decided. */
  missing?: MissingInput;
  /** Where memory ran out, if that is the cause. */
  outOfMemory?: Side;
  /** No rule knows it, and it was raised on an executor. */
  unexplainedOnExecutor?: boolean;
  /** Its cluster never started, and nothing says why. */
  unexplainedLaunch?: boolean;
}

const NO_CLUSTER = new Set(['CLUSTER_ERROR', 'CLOUD_FAILURE']);

/** An unknown fault before any code ran is most likely the platform's, and there is only one repair to spend on it. */
const UNKNOWN_LAUNCH_BACKOFF_SECONDS = 1500;

const MAX_MESSAGES = 40;

/** The trace knows the deepest causes, and the state message the fewest. */
function readFailure(evidence: FailureEvidence): ExceptionChain & { innermost: string | undefined } {
  const state = readExceptionChain(evidence.message);
  const error = readExceptionChain(evidence.error);
  const trace = readExceptionChain(evidence.trace);
  const causes = [...new Set([...trace.causes, ...error.causes, ...state.causes])];
  return {
    thrown: error.thrown ?? trace.thrown ?? state.thrown,
    innermost: trace.causes.find(namesException) ?? error.causes[0] ?? causes[0],
    causes,
  };
}

function outcomeOf(rule: Rule | undefined, ranCode: boolean): Outcome {
  if (!rule) return { kind: 'unrecognised', backoffSeconds: [ranCode ? 0 : UNKNOWN_LAUNCH_BACKOFF_SECONDS] };
  // A machine or connection that is lost before any code runs is a failure to get compute.
  return rule.outcome === PASSING_FAULT && !ranCode ? NO_COMPUTE : rule.outcome;
}

/** Says whether a failure would happen again, why, and how long to wait before repairing it. */
export function classify(evidence: FailureEvidence, userRules: readonly UserRule[] = []): Cause {
  const { code = '', type = '', result, ranCode } = evidence;
  const { thrown, innermost, causes } = readFailure(evidence);

  // What a task says while it is being stopped for its time-out is the effect, not the cause.
  const match = result === 'TIMEDOUT' ? undefined : matchBuiltInRule(code, type, causes);

  const found = [thrown, match?.message, innermost].filter((message) => message !== undefined);
  const messages = distinctMessages(found.length > 0 ? found : [code || result || 'Databricks gave no error message']);
  const detail = detailOf(
    [evidence.error, evidence.trace].flatMap((output) => messagesIn(output).slice(-MAX_MESSAGES)),
  );
  const error = { summary: summarise(messages), detail, fingerprint: fingerprint(messages) };

  const own = matchUserRule(userRules, code, causes.join('\n'));
  if (own)
    return {
      kind: own.cause,
      rule: own.name,
      userRule: own,
      backoffSeconds: [own.backoffSeconds ?? 0].flat(),
      ...error,
    };
  const side = () => sideOf([evidence.message, evidence.error, ...causes]);
  const outOfMemory = match?.rule.name === 'out-of-memory' ? side() : undefined;
  const missing = match?.message && match.rule.outcome.kind === 'permanent' && missingInputIn(match.message, causes);
  const isUnexplained = !ranCode && NO_CLUSTER.has(code) && (!match || match.rule.name === 'code-cloud-failure');
  return {
    outOfMemory,
    ...(isUnexplained && { unexplainedLaunch: true }),
    ...(!match && ranCode && result !== 'TIMEDOUT' && side() === 'executors' && { unexplainedOnExecutor: true }),
    ...(missing && { missing }),
    ...outcomeOf(match?.rule, ranCode),
    rule: match?.rule.name ?? 'none',
    ...error,
  };
}
