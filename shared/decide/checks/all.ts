import type { Reason } from '../../model/reasons.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { checkOlderRuns } from '../backlog.ts';
import { checkBudget } from '../budget.ts';
import type { JobChange } from '../changes/job-changes.ts';
import { checkRefusal } from '../claims.ts';
import type { Facts } from '../facts.ts';
import { checkOvertakenRunNow } from '../unanswered.ts';
import { checkBranches } from './branches.ts';
import { checkCauses } from './causes.ts';
import { checkConsent } from './consent.ts';
import { checkHandlers } from './handlers.ts';
import { checkInputs } from './inputs.ts';
import { checkLimits } from './limits.ts';
import { checkChildren, checkOtherRuns, checkReplaced } from './other-runs.ts';
import { checkRemedies } from './remedies.ts';
import { checkReplacedInput } from './replaced-input.ts';
import { checkSafety } from './safety.ts';
import { checkSameJob, noteDifferences } from './same-job.ts';
import { checkStopped } from './stopped.ts';
import { checkWindow } from './window.ts';

/** Gives its reasons, if any, for the tasks whose rerun is in question. `changes` are the job's since they ran. */
export type Check = (facts: Facts, tasks: readonly TaskProgress[], changes: readonly JobChange[]) => Reason[];

/** The order matters: the first reason that is not a note settles the verdict. */
export const CHECKS: readonly Check[] = [
  checkOlderRuns,
  checkBudget,
  checkStopped,
  checkHandlers,
  checkBranches,
  checkRemedies,
  checkCauses,
  checkOtherRuns,
  checkReplacedInput,
  checkReplaced,
  checkOvertakenRunNow,
  checkChildren,
  checkSameJob,
  checkWindow,
  checkSafety,
  checkConsent,
  checkRefusal,
  checkLimits,
  // After every check that holds, so that a wait for input does not keep those from a person.
  checkInputs,
  noteDifferences,
];

/** For a run that is only watched, of which nothing but the errors has been read. */
export const WATCH_ONLY_CHECKS: readonly Check[] = [checkBudget, checkCauses];
