import { reserveSlot } from '../ledger/limits.ts';
import type { Services } from '../services.ts';
import { nameOf, type Destination } from './destination.ts';

/** Waits until the destination's rate limit allows one more request. */
export async function awaitTurn({ ledger, clock }: Pick<Services, 'ledger' | 'clock'>, to: Destination): Promise<void> {
  if (!to.spacingMs) return;
  const now = clock.now();
  await clock.sleep((await reserveSlot(ledger.table, '*', nameOf(to), to.spacingMs, now)) - now);
}
