import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { DAY, HOUR, MINUTE, SECOND } from '../shared/util/clock.ts';

/** Every flag of every command, as commander hands them over. `job` and `task` are lists, also where one is allowed. */
export interface Options {
  profile?: string;
  policy?: string;
  stack?: string;
  workspace?: string;
  local?: boolean;
  json?: boolean;
  /** Milliseconds. */
  timeout?: number;
  task?: string[];
  withDependents?: boolean;
  param?: [name: string, value: string][];
  resetParam?: string[];
  cancelled?: boolean;
  remedy?: boolean;
  editProfile?: string;
  hold?: string;
  note?: string;
  rollback?: boolean;
  remember?: boolean;
  undo?: boolean;
  wait?: boolean;
  overNewerRuns?: boolean;
  job?: string[];
  cause?: string[];
  all?: boolean;
  token?: string;
  days?: number;
  limit?: number;
  format?: 'jsonl' | 'csv';
  port?: number;
  open?: boolean;
  html?: string;
  fresh?: boolean;
  cache?: boolean;
  output?: string;
  force?: boolean;
  yes?: boolean;
  dryRun?: boolean;
  snippets?: boolean;
  cluster?: string;
  save?: string;
  principal?: string;
  console?: boolean;
  target?: string;
  var?: [name: string, value: string][];
  failOn?: 'history' | 'before-cell' | 'no';
}

const UNIT_MS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY };
/** About the longest that a timer can be. */
const MAX_TIMEOUT_DAYS = 24;

function duration(text: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([smhd]?)$/.exec(text.trim().toLowerCase()) ?? [];
  const ms = Math.ceil(Number(amount) * (UNIT_MS[unit ?? ''] ?? SECOND));
  if (ms > 0 && ms <= MAX_TIMEOUT_DAYS * DAY) return ms;
  throw new InvalidArgumentError(`Expected a time such as 90s, 30m or 2h, of up to ${MAX_TIMEOUT_DAYS}d.`);
}

/** An unset shell variable must not pass for a flag that was left out. */
function nonEmpty(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

const repeated = (value: string, earlier: string[] = []) => [...new Set([...earlier, nonEmpty(value)])];

function parameter(text: string, earlier: NonNullable<Options['param']> = []): Options['param'] {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError('Expected NAME=VALUE.');
  if (earlier.some(([given]) => given === name)) throw new InvalidArgumentError(`${name} is given twice.`);
  return [...earlier, [name, value]];
}

/** Commander would keep the last of two, and act on something other than what was meant. */
function once<T>(flags: string, description: string, parse: (text: string) => T): Option {
  const option: Option = new Option(flags, description).argParser<T>((text, earlier) => {
    if (earlier !== option.defaultValue) throw new InvalidArgumentError('It can be given only once.');
    return parse(nonEmpty(text));
  });
  return option;
}

const listOfOne = (text: string) => [text];

export const textFlag = (flags: string, description: string): Option => once(flags, description, String);

export const numberFlag = (flags: string, description: string, most: number): Option =>
  new Option(flags, description).argParser((given) => {
    if (/^\s*\d+\s*$/.test(given) && Number(given) >= 1 && Number(given) <= most) return Number(given);
    throw new InvalidArgumentError(`Expected a whole number from 1 to ${most}.`);
  });

// The flags that several commands take, so that each has one name and one wording.

export const profile = textFlag('-p, --profile <name>', 'a profile in ~/.databrickscfg');
export const editProfile = textFlag(
  '--edit-profile <name>',
  'the profile that may edit jobs for a remedy (default: that of -p)',
);
export const policy = textFlag(
  '--policy <file>',
  'the policy, as YAML or JSON (default: the one that the run keeps, or nothing declared)',
);
export const stack = textFlag('--stack <name>', 'a deployed stack, by its name or ARN (env: TUCKPOINT_STACK)');
export const workspace = textFlag(
  '--workspace <name>',
  'a workspace, by the name that the stack and the policy give it',
);
export const local = new Option('--local', 'use the embedded engine, and no stack').conflicts('stack');
export const json = new Option('--json', 'print one JSON value; progress goes to standard error');
export const timeout = once('--timeout <time>', 'stop waiting after this long, such as 90s, 30m or 2h', duration);
export const hold = textFlag('--hold <id>', 'the hold that you read; refused if the reasons have changed since');
export const note = new Option('--note <text>', 'why, for the record');
export const yes = new Option('-y, --yes', 'go ahead without asking');
export const all = new Option('--all', 'every job of every workspace').conflicts(['job', 'workspace']);

const JOB = "a job's id, name or URL; for one named 2026, name:2026";
export const job = once('--job <job>', JOB, listOfOne);
export const jobs = (otherwise: string): Option =>
  new Option('--job <job>', `${JOB} (repeatable; default: ${otherwise})`).argParser(repeated);

export const cause = new Option(
  '--cause <rule>',
  'the holds for this cause, as status names it (repeatable, to answer a further reason too)',
).argParser(repeated);

export const task = (description: string): Option => once('--task <key>', description, listOfOne);
export const param = (description: string): Option =>
  new Option('--param <name=value>', `${description} (repeatable)`).argParser(parameter);
/** As the Databricks CLI takes it: one flag may set several, with commas between. */
export const variables = new Option(
  '--var <name=value>',
  "a value for one of the bundle's variables (repeatable)",
).argParser((text, earlier: Options['var']) =>
  text.split(/,(?=[\w-]+=)/).reduce((all, one) => parameter(one, all), earlier),
);
export const days = (fallback: number, most: number): Option =>
  numberFlag('--days <n>', `how far back to look, up to ${most}`, most).default(fallback);

export const choices = [
  new Option('--task <key>', 'rerun this task, even if it succeeded or is disabled (repeatable)').argParser(repeated),
  new Option('--with-dependents', 'also rerun everything downstream'),
  param('override a parameter, in later repairs too'),
  new Option('--reset-param <name>', 'drop an earlier override (repeatable)').argParser(repeated),
  new Option('--cancelled', 'repair the run although a person cancelled it'),
  new Option('--remedy', 'edit the job for this run, for more memory or other capacity, and put it back'),
].map((option) => option.helpGroup('Choices (every check still runs):'));

/** The stack that a command acts through, if any. */
export const stackOf = (options: Options, env: NodeJS.ProcessEnv): string | undefined =>
  options.local ? undefined : (options.stack ?? (env.TUCKPOINT_STACK || undefined));

/** Where the command line keeps what lasts between calls. */
export const homeDirectory = (env: NodeJS.ProcessEnv): string =>
  resolve(env.TUCKPOINT_HOME || join(homedir(), '.tuckpoint'));
