import { isRecord } from '../../model/runs/parameters.ts';
import type { Job, RawSettings, TaskDefinition } from '../../model/runs/run.ts';

const EVENTS = ['on_failure', 'on_success'] as const;
export type HookEvent = (typeof EVENTS)[number];

export const MAX_HOOKS_OF_AN_EVENT = 3;

type Hooked = Job | TaskDefinition;

const hooksOf = ({ settings }: Hooked): RawSettings =>
  isRecord(settings.webhook_notifications) ? settings.webhook_notifications : {};

export function hooksOn(job: Hooked, event: HookEvent): RawSettings[] {
  const hooks = hooksOf(job)[event];
  return Array.isArray(hooks) ? hooks.filter(isRecord) : [];
}

/** The events that reach none of these destinations. */
export const missingEvents = (job: Hooked, destinationIds: readonly string[]): HookEvent[] =>
  EVENTS.filter((event) => !hooksOn(job, event).some(({ id }) => destinationIds.includes(String(id))));

/** An update replaces `webhook_notifications` whole, so every other hook and event is sent back as it was. */
export function withHook(job: Hooked, events: readonly HookEvent[], id: string): RawSettings {
  const added = events.map((event) => [event, [...hooksOn(job, event), { id }]]);
  return { webhook_notifications: { ...hooksOf(job), ...Object.fromEntries(added) } };
}

/** An update merges tasks by key, and replaces each one that it is given whole. */
export const withTaskHooks = (tasks: readonly TaskDefinition[], id: string): RawSettings =>
  tasks.length > 0 ? { tasks: tasks.map((task) => ({ ...task.settings, ...withHook(task, ['on_failure'], id) })) } : {};

/** What would undo or refuse an edit through the API. `code` is any other tool that has locked the job. */
export type Manager = 'bundle' | 'terraform' | 'system' | 'code';

export function managerOf({ settings, tags }: Job): Manager | undefined {
  const kind = isRecord(settings.deployment) ? settings.deployment.kind : undefined;
  if (kind === 'BUNDLE') return 'bundle';
  if (kind === 'SYSTEM_MANAGED') return 'system';
  // Terraform leaves no mark of its own on a job, but its users commonly add a tag.
  const terraform = ([key, value]: [string, string]) =>
    /terraform/i.test(`${key} ${value}`) && !/^(?:false|no)$/i.test(value);
  if (Object.entries(tags).some(terraform)) return 'terraform';
  return settings.edit_mode === 'UI_LOCKED' ? 'code' : undefined;
}

export function snippets(id: string): { bundle: string; terraform: string } {
  const value = JSON.stringify(id);
  return {
    bundle: ['webhook_notifications:', ...EVENTS.map((event) => `  ${event}:\n    - id: ${value}`)].join('\n'),
    terraform: ['webhook_notifications {', ...EVENTS.map((event) => `  ${event} {\n    id = ${value}\n  }`), '}'].join(
      '\n',
    ),
  };
}
