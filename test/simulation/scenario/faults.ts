import { MINUTE, SECOND } from '../../../shared/util/clock.ts';
import type { Dice } from '../layers/dice.ts';
import type { Call, CallFault } from '../layers/faults.ts';
import type { Simulation } from '../simulation.ts';

const MAX_STALE_MS = 60 * SECOND;

const PLAIN_FAULTS = [
  'dies-before',
  'dies-after',
  'unreachable',
  'request-lost',
  'reply-lost',
  'throttled',
  'error-before',
  'error-after',
] as const;
export const CALL_FAULTS = [...PLAIN_FAULTS, 'late', 'slow-request', 'slow-reply', 'stale'] as const;
export const SERVICES = ['databricks', 'dynamodb', 'states', 'sqs'] as const;

/** These are few, and are where the promises are kept or broken, so they meet more faults than other calls. */
const isDecisive = ({ operation, body, invocation }: Call) =>
  /repair|run-now|create|update|cancel|StartExecution|SendMessage/.test(operation) ||
  (operation === 'PutItem' && body.includes('"edits"')) ||
  invocation.name === 'rollback';

function faultOf(dice: Dice, kind: CallFault['kind']): CallFault {
  if (kind === 'late') return { kind, ms: dice.between(0, dice.pick([5 * SECOND, MINUTE, 8 * MINUTE])) };
  if (kind === 'stale') return { kind, ms: dice.between(SECOND, MAX_STALE_MS) };
  if (kind === 'slow-request' || kind === 'slow-reply') return { kind, ms: dice.between(200, 14 * SECOND) };
  return { kind };
}

/**
 * Each seed has its own few kinds of fault, at its own rates: with all of them at once, little gets far enough to meet
 * the rare ones. Returns a function that ends them.
 */
export function injectFaults({ system, coverage }: Simulation, dice: Dice): () => void {
  const { faultHooks, simulator, time } = system;
  const kinds = CALL_FAULTS.filter(() => dice.chance(0.4));
  const rates = new Map(SERVICES.map((service) => [service, dice.pick([0, 0.02, 0.05, 0.15])]));
  const staleRate = dice.pick([0, 0, 0.1, 0.4]);
  const from = time.clock.now() + dice.between(0, 15 * MINUTE);
  const outage = dice.chance(0.15) && {
    service: dice.pick(SERVICES),
    kind: dice.pick(['unreachable', 'throttled', 'error-before', 'error-after']),
    until: from + dice.between(MINUTE, 12 * MINUTE),
  };

  function kindFor(call: Call): CallFault['kind'] | undefined {
    const now = time.clock.now();
    if (outage && outage.service === call.service && now >= from && now < outage.until) return outage.kind;
    if (call.mayBeStale && dice.chance(staleRate)) return 'stale';
    if (kinds.length === 0 || !dice.chance(rates.get(call.service)! * (isDecisive(call) ? 4 : 1))) return undefined;
    const kind = dice.pick(kinds);
    return kind === 'stale' && !call.mayBeStale ? undefined : kind;
  }
  faultHooks.call = (call) => {
    const kind = kindFor(call);
    if (kind) coverage.count(`fault ${call.service}`, kind);
    return kind && faultOf(dice, kind);
  };

  const twiceRate = dice.pick([0, 0.05, 0.3]);
  const lambdaRate = dice.pick([0, 0, 0.1]);
  faultHooks.invocation = (name) => {
    if (dice.chance(twiceRate * (name === 'send' ? 3 : 1))) {
      const ms = dice.pick([0, 0, 0, dice.between(0, 500), dice.between(0, 5 * MINUTE)]);
      coverage.count('fault lambda', ms === 0 ? 'twice at once' : 'twice');
      return { kind: 'twice', ms };
    }
    if (!dice.chance(lambdaRate)) return undefined;
    const kind = dice.pick(['throttled', 'result-lost']);
    coverage.count('fault lambda', kind);
    return { kind };
  };

  const webhookRate = dice.pick([0, 0.3, 0.7]);
  const someDelay = () => dice.between(0, dice.pick([2 * SECOND, 4 * MINUTE]));
  simulator.webhooks.policy = () => {
    if (!dice.chance(webhookRate)) return [SECOND];
    const kind = dice.pick(['lost', 'delayed', 'repeated']);
    coverage.count('fault webhook', kind);
    return Array.from({ length: { lost: 0, delayed: 1, repeated: 3 }[kind] }, someDelay);
  };

  return () => {
    faultHooks.call = faultHooks.invocation = undefined;
    simulator.webhooks.policy = () => [SECOND];
  };
}
