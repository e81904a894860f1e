import type { ReasonCode } from './reason-codes.ts';

/** No approval waives these. Each one's message says what to do instead. */
const NEVER_WAIVED: ReadonlySet<string> = new Set<ReasonCode>(['child-finished']);

export const canBeWaived = (code: string): boolean => !NEVER_WAIVED.has(code);
