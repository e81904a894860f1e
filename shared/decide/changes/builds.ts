import { innerSettings } from '../../model/runs/parameters.ts';
import type { JobSpec, RawSettings, TaskDefinition } from '../../model/runs/run.ts';
import { digest } from '../../util/digest.ts';

// A bundle can stamp each build of a wheel with its time, so that a deploy renames the wheel and changes the job's
// settings even if the code is the same.

/** `dynamic_version` stamps nanoseconds, and a `setup.py` usually the date and time. */
const STAMP = /\+(?:\d{14,}|\d{8}\.\d{1,6})(?=-[^/]+\.whl$)/;

export const withoutStamp = (path: string): string => path.replace(STAMP, '');

/** The stamped wheels that a task installs, as its settings name them. */
export function buildsOf(task: TaskDefinition, { environments }: JobSpec): string[] {
  const { libraries, environment_key: key } = innerSettings(task);
  const named = [
    ...[libraries].flat().map((library) => (library as RawSettings | undefined)?.whl),
    ...[environments.get(String(key))?.dependencies].flat(),
  ];
  return named.filter((path): path is string => typeof path === 'string' && STAMP.test(path));
}

/** How a claim names a build that was shown to hold the same code as another. */
export const keyOfBuild = (path: string): string => `build ${digest(path)}`;
export const isKeyOfBuild = (key: string): boolean => key.startsWith('build ');

/** The settings with one name for the builds that have these keys. */
export const withBuildsAlike = (settings: RawSettings, keys: readonly string[]): RawSettings =>
  keys.length === 0
    ? settings
    : (JSON.parse(JSON.stringify(settings), (_name, value: unknown) =>
        typeof value === 'string' && keys.includes(keyOfBuild(value)) ? withoutStamp(value) : value,
      ) as RawSettings);

/** Those keys, for a task's key. */
export type SameBuilds = (task: string) => readonly string[];
