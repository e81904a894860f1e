import * as z from 'zod';
import { MINUTE } from '../util/clock.ts';

/** The brake for one cause in one workspace. */
export const brakeSchema = z.object({
  /** When the latest runs to fail for this cause ended. */
  failures: z.array(z.number()),
  engagedAt: z.number().optional(),
  /** People have been told that it is engaged. */
  told: z.boolean().optional(),
  /** Failures from before this belong to an outage that is over. */
  releasedAt: z.number(),
  /** The outage that the last release ended, and the run whose probe did it, which has to tell people. */
  ended: z.object({ engagedAt: z.number(), runs: z.number(), by: z.string() }).optional(),
  /** How many have been counted since it engaged. */
  waiting: z.number(),
  nextProbeAt: z.number(),
  /** The runs whose probes have passed since the last one that failed. */
  passes: z.array(z.string()),
});
export type Brake = z.infer<typeof brakeSchema>;

export const IDLE_BRAKE: Brake = { failures: [], releasedAt: 0, waiting: 0, nextProbeAt: 0, passes: [] };

/** With no probe for this long, nothing is waiting, and nothing would ever release it. */
const ABANDONED_MS = 30 * MINUTE;

export const isEngaged = (brake: Brake, now: number): boolean =>
  brake.engagedAt !== undefined && now < brake.nextProbeAt + ABANDONED_MS;

/** The id of the notice that an outage has begun. */
export const outageIdOf = (workspace: string, cause: string, engagedAt: number): string =>
  `outage-${workspace}-${cause}-${engagedAt}`;
