import { createOperations } from '../../shared/api/in-process.ts';
import { callOperation, forwardOperations } from '../../shared/api/operations.ts';
import type { RunStatus } from '../../shared/api/operations/run-status.ts';
import type { Outcome } from '../../shared/model/outcome.ts';
import type { RunRef } from '../../shared/model/runs/ids.ts';
import { MINUTE } from '../../shared/util/clock.ts';
import { assembleSystem, WORKSPACE, type SystemOptions } from './system.ts';

export interface WorldOptions extends SystemOptions {
  /** Who approves and rejects. */
  by?: string;
}

export type World = Awaited<ReturnType<typeof startWorld>>;

/**
 * The whole system with no layer on it, and a person's operations. Time passes only within the methods here. There can
 * be one world at a time, and it must be closed.
 */
export async function startWorld(options: WorldOptions = {}) {
  const { time, layer: _none, ...system } = await assembleSystem(options);
  const { services } = system;
  const { wrapServices = (same) => same } = options;
  await time.advance(0);

  const by = options.by ?? 'operator';
  const direct = createOperations(wrapServices(services, 'operations'), { by, planTimeoutMs: 5 * MINUTE });
  const operations = forwardOperations((name, given) => time.run(callOperation(direct, name, given)));
  const ref = (runId: string): RunRef => ({ workspace: WORKSPACE, runId });
  const reader = createOperations(services, { by, planTimeoutMs: 0 });
  let ledgerWrites = 0;
  system.dynamoDb.middlewareStack.add(
    (next, { commandName }) =>
      (call) =>
        next(call).finally(() => (ledgerWrites += Number(!/^(GetItem|Query)/.test(commandName!)))),
    { step: 'deserialize', priority: 'low' },
  );

  return {
    ...system,
    /** Each resolves once all else that is due at that instant has happened too. */
    operations,
    clock: time.clock,
    ref,

    advance: (ms: number) => time.advance(ms),
    /** The predicate may be async, but must not itself sleep. Throws after `withinMs`, by default two days. */
    until: (reached: () => unknown, withinMs?: number) => time.until(reached, withinMs),
    run: <T>(work: Promise<T>, withinMs?: number) => time.run(work, withinMs),
    /** Holds time still during a call over a real socket. */
    track: <T>(call: Promise<T>) => time.track(call),

    /** Lets time pass until the ledger has an outcome for the run, which it may have already. */
    async settled(runId: string, withinMs?: number): Promise<RunStatus & { outcome: Outcome }> {
      // Only a write can settle a run, and most timers bring none.
      let readAt = -1;
      await time.until(async () => {
        if (readAt === ledgerWrites) return false;
        readAt = ledgerWrites;
        return (await reader.runStatus(ref(runId))).status === 'settled';
      }, withinMs);
      return (await reader.runStatus(ref(runId))) as RunStatus & { outcome: Outcome };
    },
  };
}
