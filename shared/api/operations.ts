import type { Callable } from './operation.ts';
import { answerHolds } from './operations/answer-holds.ts';
import { approve } from './operations/approve.ts';
import { audit } from './operations/audit.ts';
import { cancel } from './operations/cancel.ts';
import { catchUp } from './operations/catch-up.ts';
import { history } from './operations/history.ts';
import { launch } from './operations/launch.ts';
import { pause } from './operations/pause.ts';
import { plan } from './operations/plan.ts';
import { policy } from './operations/policy.ts';
import { previewAnswers } from './operations/preview-answers.ts';
import { reject } from './operations/reject.ts';
import { remembered } from './operations/remembered.ts';
import { repair } from './operations/repair.ts';
import { resume } from './operations/resume.ts';
import { revoke } from './operations/revoke.ts';
import { rollback } from './operations/rollback.ts';
import { runOutcomes } from './operations/run-outcomes.ts';
import { runStatus } from './operations/run-status.ts';
import { show } from './operations/show.ts';
import { status } from './operations/status.ts';
import { watch } from './operations/watch.ts';
import { workspaces } from './operations/workspaces.ts';

/**
 * All that people can ask of tuckpoint. The API's routes, grants and router, the signed client, and calls within one
 * process all derive from this table. A task's run stands for its parent, so responses name the run that was meant.
 */
export const OPERATIONS = {
  workspaces,
  policy,
  runStatus,
  plan,
  repair,
  approve,
  catchUp,
  reject,
  previewAnswers,
  answerHolds,
  runOutcomes,
  rollback,
  launch,
  watch,
  cancel,
  pause,
  resume,
  status,
  show,
  history,
  remembered,
  revoke,
  audit,
};

export type OperationName = keyof typeof OPERATIONS;
export const OPERATION_NAMES = Object.keys(OPERATIONS) as OperationName[];

export type Operations = { [Name in OperationName]: Callable<(typeof OPERATIONS)[Name]> };

/** Operations that all go the same way, such as over HTTP, or to an engine that is started on first use. */
export const forwardOperations = (forward: (name: OperationName, given: unknown[]) => Promise<unknown>) =>
  Object.fromEntries(
    OPERATION_NAMES.map((name) => [name, (...given: unknown[]) => forward(name, given)]),
  ) as unknown as Operations;

export const callOperation = (operations: Operations, name: OperationName, given: unknown[]): Promise<object> =>
  (operations[name] as (...given: unknown[]) => Promise<object>)(...given);
