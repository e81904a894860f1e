import type { ReasonCode } from './reason-codes.ts';
import type { Reason } from './reasons.ts';

// What an approval does about each reason that can hold a run. A reason to wait holds one too, once `waitHours` is up.
// This is bundled for the browser, so it must not load Node or zod.

/** Each completes "The repair" and "An approval". */
type Risks = Partial<Record<ReasonCode, string>>;

/** No approval waives these. Each one's message says what to do instead. */
const NEVER_WAIVED: ReadonlySet<string> = new Set<ReasonCode>(['child-finished']);

/** These doubt only that a rerun would succeed, or ask for a person's word. */
const HARMLESS: ReadonlySet<string> = new Set<ReasonCode>([
  'permanent-failure',
  'repeated-failure',
  'budget-spent',
  'daily-cap',
  'mode-ask',
  'older-run-failed',
  'repair-refused',
  'not-sent',
]);

/** A person can know the answer to these for many runs, but has to name them. */
const SHARED_RISKS: Risks = {
  'not-declared': 'repeats whatever the unknown code did, and may write rows twice',
  'outside-effect': 'repeats the outside effect',
  'input-missing': 'runs without its input, and may load nothing',
  'job-changed': 'runs the job as it is now',
  'edits-unknown': 'runs the job as it is now',
  'newer-run': 'can put old data over new',
  'day-turned': 'may load another day',
  'window-moved': 'may skip rows, and load others twice',
  'single-task': 'starts a new run, as its caller may also do',
  'task-cancelled': 'reruns what a person stopped',
  'cluster-terminated': 'reruns what a person stopped',
  'cause-unknown': 'reruns an error that nobody has read',
  'watch-only': 'repairs a job that is only watched',
};

/** These harm a table, or may. The surest comes first. */
const TABLE_RISKS: Risks = {
  'partial-write': 'writes those rows again',
  'possible-write': 'may write rows twice',
  'history-unknown': 'may write rows twice',
  settling: 'may write rows twice',
  withdrawn: 'may write rows twice',
  'rollback-incomplete': 'may skip the undone rows, or write others twice',
  'watermark-moved': 'may replace the window with only the newest rows',
  'child-repaired': "does the child run's work again",
  'replaced-run-repaired': "does the replaced run's work again",
};

const OTHER_RISKS: Risks = {
  'child-active': 'starts the child job again while its run is active',
  'child-only': 'leaves the blocked tasks unrun',
  'child-unknown': 'starts the child job again, and may repeat its work',
  'code-unknown': 'reruns code that could not be read',
  'graph-changed': 'goes over another task graph, with a result that Databricks does not document',
  'handler-ran': 'may find its input gone or replaced, and load the wrong rows',
  'input-arriving': 'may load only part of its input',
  'input-unknown': 'may run without its input, and load nothing',
  'job-borrowed': "goes ahead although the job is edited for another run's remedy",
  'job-unknown': 'runs the job as it is now',
  'no-remedy': 'runs with no remedy',
  'older-run-first': 'may overtake an older run',
  'other-run-active': 'may overlap another run of the job',
  'other-runs-unknown': 'may overlap another run, or put old data over new',
  'parameters-differ': "sends the run's own parameters, but for those that are overridden",
  'parameters-unsendable': 'may run with other parameters than the run had',
  paused: 'still waits until the pause is lifted',
  'remedy-unknown': 'runs with no remedy',
  'rollback-doubtful': 'takes the table as it now is',
  'tasks-remain': 'reruns tasks that a person left out',
};

const RISKS: Partial<Record<string, string>> = { ...SHARED_RISKS, ...TABLE_RISKS, ...OTHER_RISKS };

/** For a code that another version has stored. */
export const UNKNOWN_RISK = 'overrides a check that this version does not know';

interface Coded {
  code: string;
}

export const canBeWaived = (code: string): boolean => !NEVER_WAIVED.has(code);
export const isHarmlessToWaive = ({ code }: Coded): boolean => HARMLESS.has(code);
export const harmsTable = ({ code }: Coded): boolean => Object.hasOwn(TABLE_RISKS, code);

/** What waiving it accepts, if anything. */
export const riskOfWaiving = ({ code }: Coded): string | undefined =>
  HARMLESS.has(code) || NEVER_WAIVED.has(code) ? undefined : (RISKS[code] ?? UNKNOWN_RISK);

/** No answer to many holds waives it: it takes a look at the one run's evidence. */
export const needsOwnApproval = ({ code }: Coded): boolean => !HARMLESS.has(code) && !Object.hasOwn(SHARED_RISKS, code);

/** What approving a hold with these reasons accepts, where that is harm to a table. */
export const riskOfApproving = (codes: readonly string[]): string | undefined =>
  Object.entries(TABLE_RISKS).find(([code]) => codes.includes(code))?.[1];

const APPROVED_BY = 'Approved by ';

/** The message of a note that stands for a waived reason. */
export const waivedBy = (approver: string, message: string): string => `${APPROVED_BY}${approver}: ${message}`;

/** An earlier approval waived it, and the next keeps it waived. A stored hold says so only in the message. */
export const wasWaived = ({ effect, message }: Reason): boolean => effect === 'note' && message.startsWith(APPROVED_BY);
