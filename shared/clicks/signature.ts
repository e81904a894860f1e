import { createHmac, timingSafeEqual } from 'node:crypto';
import { MINUTE, SECOND } from '../util/clock.ts';

const MAX_SKEW_MS = 5 * MINUTE;

export interface Signed {
  timestamp: string;
  signature: Buffer;
}

/** What a request claims, if that is well formed and recent. It takes no secret to say. */
export function recentSignature(headers: Record<string, string | undefined>, now: number): Signed | undefined {
  const { 'x-slack-request-timestamp': timestamp = '', 'x-slack-signature': header = '' } = headers;
  const hex = /^v0=([\da-f]{64})$/.exec(header)?.[1];
  const isRecent = /^\d{1,12}$/.test(timestamp) && Math.abs(now - Number(timestamp) * SECOND) <= MAX_SKEW_MS;
  return hex && isRecent ? { timestamp, signature: Buffer.from(hex, 'hex') } : undefined;
}

/** `body` is the bytes as they came. */
export const isSignedWith = (secret: string, { timestamp, signature }: Signed, body: Uint8Array): boolean =>
  timingSafeEqual(signature, createHmac('sha256', secret).update(`v0:${timestamp}:`).update(body).digest());
