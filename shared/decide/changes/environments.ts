import { innerSettings, isRecord } from '../../model/runs/parameters.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import type { Job, RawSettings, Run, TaskDefinition } from '../../model/runs/run.ts';
import { maskFor } from '../../text/known-secrets.ts';
import { withBuildsAlike, type SameBuilds } from './builds.ts';
import type { JobChange } from './job-changes.ts';
import { settingsDifferences } from './settings.ts';

/** A serverless task names its environment, and its environment variables, by a key into a list of the job's. */
const KINDS = [
  { noun: 'environment', keyField: 'environment_key', list: 'environments' },
  { noun: 'environment variables', keyField: 'environment_variables_key', list: 'environmentVariables' },
] as const;

/** What a workspace shows in place of a value that it will not give out. */
const REDACTED = /^(?:\*{3,}|\W?redacted\W?)$/i;

interface Pair {
  task: string;
  subject: string;
  before?: RawSettings;
  after?: RawSettings;
}

function pairsOf(run: Run, job: Job, tasks: readonly TaskProgress[]): Pair[] {
  const today = new Map(job.tasks.map((task) => [task.key, task]));
  return tasks.flatMap(({ key: task, definition }) =>
    KINDS.flatMap(({ noun, keyField, list }) => {
      const keyOf = (one?: TaskDefinition) => one && innerSettings(one)[keyField];
      const key = keyOf(definition);
      // Another key is a change to the task itself.
      if (typeof key !== 'string' || key !== keyOf(today.get(task))) return [];
      return [{ task, subject: `${noun} ${key}`, before: run[list].get(key), after: job[list].get(key) }];
    }),
  );
}

const variablesOf = (spec?: RawSettings): RawSettings => (isRecord(spec?.variables) ? spec.variables : {});

/** The variables that both have, and of which one hides the value. */
function redactedIn({ before, after }: Pair): string[] {
  const [was, is] = [variablesOf(before), variablesOf(after)];
  return Object.keys(was).filter(
    (name) => Object.hasOwn(is, name) && [was[name], is[name]].some((value) => REDACTED.test(String(value))),
  );
}

/** `client` is the older name of `environment_version`. */
function comparable({ client, ...spec }: RawSettings, redacted: string[]): RawSettings {
  const variables = Object.entries(variablesOf(spec)).filter(([name]) => !redacted.includes(name));
  return { ...spec, environment_version: spec.environment_version || client, variables: Object.fromEntries(variables) };
}

export function environmentChanges(
  run: Run,
  job: Job,
  tasks: readonly TaskProgress[],
  sameBuilds: SameBuilds,
): JobChange[] {
  const mask = maskFor(run, job);
  return pairsOf(run, job, tasks).flatMap((pair) => {
    const { task, subject, before, after } = pair;
    if (!before) return [];
    const redacted = redactedIn(pair);
    const work = (spec: RawSettings) => withBuildsAlike(comparable(spec, redacted), sameBuilds(task));
    const details = after ? settingsDifferences(work(before), work(after), mask) : ['it was removed'];
    return details.map((detail): JobChange => ({ kind: 'settings', task, subject, detail }));
  });
}

/** What the run does not show of these tasks' environments. The API does not promise that a run carries them. */
export function environmentsNotShown(run: Run, job: Job, tasks: readonly TaskProgress[]): string[] {
  return pairsOf(run, job, tasks).flatMap((pair) =>
    pair.before ? redactedIn(pair).map((name) => `the value of ${name}`) : [`its ${pair.subject}`],
  );
}
