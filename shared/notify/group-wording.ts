import type { HoldGroup } from '../model/hold-cause.ts';
import { list } from '../text/phrases.ts';

// How `status` and messages speak of the holds of one cause.

export const causeFlags = (causes: readonly string[]): string[] => causes.flatMap((cause) => ['--cause', cause]);

/** "sales (12), orders (3) and 9 more". `shown` makes a name fit for where it goes. */
export const describeJobs = (jobs: HoldGroup['jobs'], shown: (name: string) => string): string =>
  list(
    jobs.map(({ jobId, jobName = `job ${jobId}`, runs }) => shown(jobName) + (runs > 1 ? ` (${runs})` : '')),
    5,
  );

export const describeFurther = (further: HoldGroup['further']): string =>
  `${list(
    further.map(({ cause, runIds }) => `${cause} (${list(runIds, 2)})`),
    4,
  )}. These stay held.`;
