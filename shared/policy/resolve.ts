import type * as z from 'zod';
import type { Job } from '../model/runs/run.ts';
import { isGlob, matchesGlob } from './glob.ts';
import type { KeptPolicy } from './kept.ts';
import { entryFor, matchesJob } from './match.ts';
import { withinBudget, type UserRule } from './rules.ts';
import {
  modeSchema,
  type Declared,
  type JobEntry,
  type Mode,
  type Policy,
  type settingsSchema,
  type SharedTable,
  type TableDeclaration,
  type TaskDeclaration,
} from './schema.ts';

type Given = z.infer<typeof settingsSchema>;
/** Left unset, these adapt: polling to the work, the back-off to the cause, and `run-now` to who started the run. */
type Adaptive = 'pollSeconds' | 'backoffSeconds' | 'singleTask';
export type JobSettings = Required<Omit<Given, Adaptive>> & Pick<Given, Adaptive>;

export const DEFAULT_SETTINGS: JobSettings = {
  mode: 'auto',
  maxRepairs: 2,
  launchRetries: 2,
  maxRepairsPerDay: 24,
  settleSeconds: 300,
  reflectionSeconds: 300,
  waitHours: 6,
  holdHours: 72,
  followDays: 30,
  watchInputs: true,
  lateInputMinutes: 60,
  repairOn: 'recoverable',
  readCode: true,
  repairAfterHandlers: false,
  independentRuns: false,
  anyDay: false,
  onJobChange: 'hold',
  onNewerRun: 'hold',
  moreMemory: 1,
  onDemand: false,
  rerunSucceededDependents: false,
  refusesStaleRepairId: false,
  notify: ['default'],
  urgency: 'high',
};

export const MODE_TAG = 'tuckpoint';
export const IDEMPOTENT_TAG = 'tuckpoint-idempotent';
/** Marks a job that a launch created. Its value names the declarations that came with the job's settings. */
export const WORKFLOW_TAG = 'tuckpoint-workflow';

/** What the policy and the job's tags say of one job. */
export interface JobPolicy extends JobSettings {
  /** Where the mode came from, as a phrase. */
  modeSource: string;
  /** Those that are for this job. */
  rules: readonly UserRule[];
  /** Whether what a job's own authors can write counts: its tags, and the comments in its code. */
  allowTags: boolean;
  harmlessModules: readonly string[];
  tables: readonly SharedTable[];
  declarationOf: (taskKey: string) => TaskDeclaration;
  /** Whether that declaration names the task by its key, rather than by a glob or the job's tag. */
  declaresByKey: (taskKey: string) => boolean;
  /** The policy for a job that this one runs, which is opted in with it unless it is turned off. */
  ofJob: (job: JobIdentity) => JobPolicy;
  /** What a run keeps of it in the ledger. Absent where it was not resolved for a run. */
  kept?: KeptPolicy;
  /** The task's `writes` in an earlier policy of the run, if a later one has left it none. */
  droppedWritesOf?: (taskKey: string) => TableDeclaration[];
}

export type JobIdentity = Pick<Job, 'id' | 'name' | 'tags'>;

/** What is kept of a job to find its policy by. Its other tags could hold anything, and are not ours to store. */
export function identityOf(policy: Policy, { id, name, tags }: JobIdentity): JobIdentity {
  const matched = [...(policy.jobs ?? []), ...(policy.rules ?? [])].flatMap(({ match }) =>
    Object.keys(match?.tag ?? {}),
  );
  const wanted = new Set([MODE_TAG, IDEMPOTENT_TAG, WORKFLOW_TAG, ...matched]);
  return { id, name, tags: Object.fromEntries(Object.entries(tags).filter(([tag]) => wanted.has(tag))) };
}

export interface Circumstances {
  workspace: string;
  /** A person named the run, which opts in a job that nothing matches. */
  named?: boolean;
  /** The job was launched from a definition, which opts it in too. */
  declared?: Declared;
}

export const resolvePolicy = (policy: Policy, job: JobIdentity, circumstances: Circumstances): JobPolicy =>
  resolveEntry(policy, entryFor(policy, job, circumstances.workspace), job, circumstances);

/** `entry` is the one of the policy's that matches the job, if any does. */
export function resolveEntry(
  policy: Policy,
  entry: JobEntry | undefined,
  job: JobIdentity,
  { workspace, named, declared }: Circumstances,
): JobPolicy {
  const { match: _match, tasks, ...own } = entry ?? ({} as Partial<JobEntry>);
  const given: Given = {
    ...withoutUnset(policy.defaults ?? {}),
    ...withoutUnset(declared?.settings ?? {}),
    ...withoutUnset(own),
  };
  // The job's entry wins over its definition, except that either may ask for fewer repairs.
  if (declared?.settings.maxRepairs !== undefined)
    given.maxRepairs = Math.min(given.maxRepairs!, declared.settings.maxRepairs);
  // Whoever writes a limit means it for every repair, unless they also say otherwise.
  if (given.maxRepairs !== undefined) given.launchRetries ??= 0;
  const rules = policy.rules?.filter(({ match }) => !match || matchesJob(match, job, workspace)) ?? [];
  const tag = (name: string) => (policy.allowTags === false ? undefined : job.tags[name]?.trim().toLowerCase());
  return {
    ...DEFAULT_SETTINGS,
    ...given,
    ...chooseMode(given.mode, tag(MODE_TAG), entry !== undefined, named || declared !== undefined),
    rules: withinBudget(rules, declared?.settings.maxRepairs),
    allowTags: policy.allowTags ?? true,
    harmlessModules: policy.harmlessModules ?? [],
    tables: policy.tables ?? [],
    ofJob: (child) => resolvePolicy(policy, child, { workspace, named: true }),
    ...declarations(tasks ?? {}, declared?.tasks ?? {}, tag(IDEMPOTENT_TAG) === 'true'),
  };
}

export const CAUTION: Mode[] = ['auto', 'ask', 'observe', 'off'];

function chooseMode(
  given: Mode | undefined,
  tag: string | undefined,
  matched: boolean,
  named = false,
): Pick<JobPolicy, 'mode' | 'modeSource'> {
  if (matched && given) return { mode: given, modeSource: 'the policy' };
  if (tag !== undefined) {
    const mode = modeSchema.safeParse(tag).data;
    // A tag opts a job in, but not past what the policy's defaults allow.
    if (mode && given && given !== 'off' && CAUTION.indexOf(given) > CAUTION.indexOf(mode)) {
      return { mode: given, modeSource: "the policy's defaults" };
    }
    const doubt = mode ? '' : `, which is none of ${modeSchema.options.join(', ')}`;
    return { mode: mode ?? 'off', modeSource: `its tag ${MODE_TAG}=${tag}${doubt}` };
  }
  if (matched) return { mode: DEFAULT_SETTINGS.mode, modeSource: 'the policy' };
  if (named)
    return { mode: given && given !== 'off' ? given : DEFAULT_SETTINGS.mode, modeSource: "the policy's defaults" };
  return { mode: 'off', modeSource: `default, as no policy entry or ${MODE_TAG} tag opts it in` };
}

/** Typed props can hold `undefined`, which must not hide a default. */
const withoutUnset = (settings: Given): Given =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));

/** An exact key wins, then the glob that spells out the most, so that `*` never hides `load_*`. */
function declarations(
  tasks: Record<string, TaskDeclaration>,
  defined: Record<string, TaskDeclaration>,
  taggedIdempotent: boolean,
): Pick<JobPolicy, 'declarationOf' | 'declaresByKey'> {
  const exact = new Map(Object.entries(tasks));
  const spelt = (pattern: string) => pattern.replaceAll('*', '').length;
  const globs = [...exact].filter(([pattern]) => isGlob(pattern)).sort(([a], [b]) => spelt(b) - spelt(a));
  const find = (key: string): TaskDeclaration => {
    const declared = exact.get(key) ?? globs.find(([pattern]) => matchesGlob(pattern, key))?.[1];
    const policySpeaks = declared?.idempotent !== undefined || declared?.writes !== undefined;
    if (policySpeaks) return declared;
    return Object.hasOwn(defined, key) ? defined[key]! : taggedIdempotent ? { idempotent: true } : {};
  };
  return { declarationOf: find, declaresByKey: (key) => [exact.get(key), defined[key]].includes(find(key)) };
}
