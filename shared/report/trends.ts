import type { Failure } from './failures.ts';
import { within } from './failures.ts';
import { ruleOf, daysOf, figuresOf, grouped, jobOf, tallyOf } from './figures.ts';
import type { Period } from './report.ts';

export type Trends = ReturnType<typeof trendsOf>;

/** The keys of a job and a cause to narrow it to, and how many of the latest failures to list. */
export interface TrendsQuery {
  job?: string;
  cause?: string;
  limit: number;
}

/** What the console shows of a period. */
export function trendsOf(all: readonly Failure[], { from, to }: Period, { job, cause, limit }: TrendsQuery) {
  const ofJob = (failure: Failure) => job === undefined || jobOf(failure).key === job;
  const ofCause = (failure: Failure) => cause === undefined || ruleOf(failure).key === cause;
  const failures = within(all, from, to).filter((failure) => ofJob(failure) && ofCause(failure));
  const tallied = <Label>(group: { label: Label; failures: Failure[] }) => ({
    ...group.label,
    tally: tallyOf(group.failures),
  });
  const [ofThatJob, ofThatCause] = [all.findLast(ofJob), all.findLast(ofCause)];
  return {
    ...figuresOf(failures),
    /** What the job and the cause that were asked for are called. */
    jobName: job && (ofThatJob ? jobOf(ofThatJob).name : job),
    causeName: cause && (ofThatCause ? ruleOf(ofThatCause).name : cause),
    days: daysOf(failures, from, to),
    jobs: grouped(failures, jobOf).map(tallied),
    causes: grouped(failures, ruleOf).map(tallied),
    latest: failures
      .toSorted((a, b) => b.at - a.at)
      .slice(0, limit)
      .map((failure) => {
        const { workspace, runId, outcome, repairs, message } = failure.latest;
        const replaces = [...new Set(failure.rows.map((row) => row.runId))].filter((id) => id !== runId);
        const error = failure.cause?.summary ?? message;
        return { at: failure.at, workspace, runId, replaces, jobName: jobOf(failure).name, outcome, repairs, error };
      }),
  };
}
