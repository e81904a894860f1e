import { SECOND } from '../../util/clock.ts';

// Code past any of these is unknown. effects/limits.ts has those of one reading.

/** For one decision, with all of its child runs. */
export const MAX_TASKS = 200;
export const MAX_READING_MS = 15 * SECOND;
export const MAX_FETCHED_MIB = 96;

/** For each of so many tasks. Its older attempts are judged by the workspace's copy of the notebook. */
export const maxExports = (tasks: number): number => Math.max(2, Math.min(20, Math.floor(400 / tasks)));
export const MAX_FETCHES = 500;
export const MAX_ROUNDS = 40;

/** For one wheel, unpacked. Packed, it is limited as any reply is. */
export const MAX_WHEEL_MIB = 64;
export const MAX_WHEEL_FILES = 20_000;

/** The files whose digests one decision or audit keeps. */
export const MAX_FILE_VERSIONS = 250;

export const MIB = 2 ** 20;
