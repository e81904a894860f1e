export type { PolicyInput } from '../shared/policy/schema.ts';
export type {
  DatabricksCredentials,
  GrantsProps,
  RepairCoordinatorProps,
  WeeklyReportProps,
  WorkspaceProps,
} from './props.ts';
export type { SlackAppProps, SlackChannelProps } from './slack/props.ts';
export { RepairCoordinator } from './repair-coordinator.ts';
export type { WorkflowInput } from '../shared/workflow/launch/definition.ts';
export type { StandaloneTaskInput } from '../shared/workflow/launch/task-definition.ts';
export { LaunchRun } from './workflow/launch-run.ts';
export type {
  CancelRunProps,
  LaunchProps,
  LaunchRunProps,
  ScheduledLaunch,
  WaitForRunProps,
  WaitForTaskProps,
} from './workflow/props.ts';
export { CancelRun, WaitForRun, WaitForTask } from './workflow/run-states.ts';
