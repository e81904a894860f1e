/** The functions that the state machine calls. */
export const STEP_NAMES = ['inspect', 'send', 'rollback'] as const;
export type StepName = (typeof STEP_NAMES)[number];

/** Those of every stack. */
export const FUNCTION_NAMES = ['webhook', 'api', 'sweep', 'workflow', 'notify', ...STEP_NAMES] as const;
export type FunctionName = (typeof FUNCTION_NAMES)[number];

/** Those that only a stack with a Slack app has. */
const SLACK_FUNCTION_NAMES = ['slack', 'answer'] as const;

/** Each is built from `functions/lambda/<name>.ts` into `dist/lambda/<name>/<name>.mjs`. */
export const BUNDLE_NAMES = [...FUNCTION_NAMES, ...SLACK_FUNCTION_NAMES] as const;
export type BundleName = (typeof BUNDLE_NAMES)[number];

/** Something for each function that a stack has. */
export type PerFunction<T> = Record<FunctionName, T> & Partial<Record<BundleName, T>>;

/** Those that gather evidence or audit it, and so carry the reader of code and may read the Git hosts' tokens. */
export const DECIDING_NAMES: readonly BundleName[] = ['inspect', 'api', 'sweep', 'answer'];

export const handlerOf = (name: BundleName): string => `${name}.handler`;

export const METRIC_NAMESPACE = 'tuckpoint';

/** Each series is billed, so there are few, and none has a run or a job as a dimension. */
export type MetricName = 'Sweeps' | 'CredentialsRefused' | 'RunsRepaired' | 'RunsNeedingAPerson' | 'DeliveriesFailed';
