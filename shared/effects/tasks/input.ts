import type { Parameters } from '../../model/runs/parameters.ts';
import type { JobSpec, RawSettings, TaskDefinition } from '../../model/runs/run.ts';
import type { HarmlessModules, Notebook, Workspace } from '../task-code.ts';

export interface TaskInput {
  task: TaskDefinition;
  /** The run, or the job if there is no run. */
  job: Pick<JobSpec, 'clusters' | 'environments' | 'environmentVariables' | 'parameters'>;
  /**
   * What a rerun of the task is sent, from `parametersWithTaskTimes`. A reference to a time that this leaves is filled
   * in anew. Without it, the job's defaults are used, and every time is taken to be pinned.
   */
  sent?: Parameters;
  /** The job has one task, so a rerun is a new run. */
  startsAnew?: boolean;
  /** The attempt's `resolved_values`. */
  resolvedValues?: RawSettings;
  /** Of a for-each task, for when only a run shows its inputs. */
  iterations?: readonly { resolvedValues?: RawSettings }[];
  /** Set for the task inside a for-each task. */
  iteration?: { input: unknown };
  /** The notebook as the attempt's export shows it. */
  notebook?: Notebook;
  /** Where `Workspace` shows the Git checkout, or the Git folder that holds the code. A task from Git needs one. */
  root?: string;
  harmlessModules: HarmlessModules;
}

/** A task while it is read. */
export interface TaskToRead extends TaskInput {
  workspace: Workspace;
  /** What its `*_task` field holds. */
  own: RawSettings;
}
