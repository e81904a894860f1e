import * as z from 'zod';
import { brakeSchema, IDLE_BRAKE, type Brake } from '../model/brake.ts';
import { covers, pauseSchema, type Pause, type Scope } from '../model/pause.ts';
import { utcDateOf } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { jobPartition, newToken } from './ledger.ts';
import { stillHeldBy, type Table } from './table.ts';

// pk                        sk
// pauses                    pause#<workspace>#<job>
// limits#<workspace>        lane#<name>              a rate limiter
//                           brake#<cause digest>
// job#<workspace>#<job>     day#<UTC date>
//                           sending                  the job lock

const pauseKey = ({ workspace = '*', jobId = '*' }: Scope) => ({ pk: 'pauses', sk: `pause#${workspace}#${jobId}` });
const storedPauseSchema = z.object({ pause: pauseSchema.optional() });

export const setPause = (table: Table, scope: Scope, pause: Pause | undefined): Promise<boolean> =>
  table.put(pauseKey(scope), { pause });

export const readPauses = async (table: Table): Promise<Pause[]> =>
  (await table.list('pauses', 'pause#', storedPauseSchema)).flatMap(({ pause }) => pause ?? []);

export const readPauseOf = async (table: Table, workspace: string, jobId?: string): Promise<Pause | undefined> =>
  (await readPauses(table)).find(({ scope }) => covers(scope, workspace, jobId));

/**
 * Reserves a rate limiter's next free slot, where slots are `spacingMs` apart, and returns it. It needs no read and no
 * retry however many reserve at once. A reservation that the SDK resends only leaves a gap.
 */
export async function reserveSlot(
  table: Table,
  workspace: string,
  limiter: string,
  spacingMs: number,
  now: number,
): Promise<number> {
  const key = { pk: `limits#${workspace}`, sk: `lane#${limiter}` };
  const idle = { text: 'attribute_not_exists(#freeAt) OR #freeAt <= :now', values: { now } };
  if (await table.update(key, { freeAt: now + spacingMs }, idle)) return now;
  const item = await table.add(key, 'freeAt', spacingMs);
  return Number(item?.freeAt) - spacingMs;
}

const brakeKey = (workspace: string, cause: string) => ({ pk: `limits#${workspace}`, sk: `brake#${digest(cause)}` });
const storedBrakeSchema = z.object({ token: z.string(), cause: z.string(), brake: brakeSchema });
const MAX_TRIES = 5;

/**
 * Applies `change` to a brake with compare-and-set, and returns the brake and whether this call changed it. `change`
 * returns nothing to leave it. Under heavy contention a change is dropped: the next run to read it makes it instead.
 */
export async function changeBrake(
  table: Table,
  workspace: string,
  cause: string,
  change: (brake: Brake) => Promise<Brake | undefined> | Brake | undefined,
) {
  const key = brakeKey(workspace, cause);
  let brake = IDLE_BRAKE;
  for (let tries = 0; tries < MAX_TRIES; tries += 1) {
    const stored = await table.get(key, storedBrakeSchema);
    brake = stored?.brake ?? IDLE_BRAKE;
    const next = await change(brake);
    if (!next || next === brake) break;
    const token = newToken();
    if (await table.put(key, { token, cause, brake: next }, stillHeldBy(stored?.token, token)))
      return { brake: next, changed: true };
  }
  return { brake, changed: false };
}

export const readBrake = async (table: Table, workspace: string, cause: string): Promise<Brake> =>
  (await table.get(brakeKey(workspace, cause), storedBrakeSchema))?.brake ?? IDLE_BRAKE;

export const readBrakes = (table: Table, workspace: string): Promise<{ cause: string; brake: Brake }[]> =>
  table.list(`limits#${workspace}`, 'brake#', storedBrakeSchema);

/** The failures, as `<run>#<failure>`, that the job has had a request sent for on this UTC day. */
export function dayItem(table: Table, workspace: string, jobId: string, now: number) {
  const key = { pk: jobPartition(workspace, jobId), sk: `day#${utcDateOf(now)}` };
  return {
    read: async () => (await table.get(key, z.object({ repairs: z.set(z.string()) })))?.repairs ?? new Set<string>(),
    /** Counts a request against the day's cap, if there is room. A set, so that counting one twice counts it once. */
    count: async (entry: string, cap?: number) => (await table.addToSet(key, 'repairs', entry, cap)) !== undefined,
  };
}

/** A failure of one piece of work: a run, with those that replace it. */
export interface JobLock {
  workspace: string;
  jobId: string;
  /** The first run of the work. */
  work: string;
  /** The failure, as `<run>#<failure>`. */
  entry: string;
}

const jobLockKey = ({ workspace, jobId }: JobLock) => ({ pk: jobPartition(workspace, jobId), sk: 'sending' });

/**
 * A run whose repair has not shown yet looks ended to the job's other runs, so they need a lock. It lasts
 * `until` then, and is given only if the last had expired by `readAt`, when the taker read those runs.
 */
export function takeJobLock(table: Table, lock: JobLock, readAt: number, until: number): Promise<boolean> {
  const { work, entry } = lock;
  const free = { text: 'attribute_not_exists(#work) OR #work = :work OR #until <= :readAt', values: { work, readAt } };
  return table.update(jobLockKey(lock), { work, entry, until }, free);
}

/** Releases the work's lock early, if it was taken for a failure before this one. */
export function releaseJobLock(table: Table, lock: JobLock, now: number): Promise<boolean> {
  const { work, entry } = lock;
  const ours = { text: '#work = :work AND #entry <> :entry AND #until > :now', values: { work, entry, now } };
  return table.update(jobLockKey(lock), { until: now }, ours);
}
