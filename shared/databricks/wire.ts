import * as z from 'zod';
import { idSchema } from '../model/runs/ids.ts';

// The Jobs API's replies, as far as we read them. Any field but an id may be absent or null, and others may appear.

export const maybe = <T>(schema: z.ZodType<T>) => schema.nullish().transform((value) => value ?? undefined);
export const listOf = <T>(item: z.ZodType<T>) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

export const text = maybe(z.string());
export const count = maybe(z.number());
export const flag = maybe(z.boolean());
export const id = maybe(idSchema);
const settings = maybe(z.record(z.string(), z.unknown()));
/** The API calls these strings, and a bundle's YAML may make them numbers or booleans. */
const scalar = maybe(z.union([z.string(), z.number(), z.boolean()]).transform(String));

const states = z.object({
  state: maybe(z.object({ life_cycle_state: text, result_state: text, state_message: text })),
  status: maybe(
    z.object({
      state: text,
      termination_details: maybe(z.object({ code: text, type: text, message: text })),
      queue_details: maybe(z.object({ message: text })),
    }),
  ),
});
export type WireStates = z.infer<typeof states>;

const progress = { ...states.shape, start_time: count, end_time: count };

/** No transforms here: a task's fields are passed on as they came, to be compared with the job's. */
const task = z.looseObject({
  task_key: z.string().nullish(),
  depends_on: z.array(z.looseObject({ task_key: z.string(), outcome: z.string().nullish() })).nullish(),
  run_if: z.string().nullish(),
  disabled: z.boolean().nullish(),
});
export type WireTask = z.infer<typeof task>;

const attempt = task.extend({
  ...progress,
  run_id: idSchema,
  attempt_number: count,
  execution_duration: count,
  setup_duration: count,
  cluster_instance: maybe(z.object({ cluster_id: text })),
  resolved_values: settings,
  git_source: settings,
});
export type WireAttempt = z.infer<typeof attempt>;

const round = z.object({ ...progress, type: text, id, task_run_ids: listOf(idSchema) }).refine(
  // Read as the original, it would be a repair that no budget counts.
  (entry) => entry.type !== 'REPAIR' || entry.id !== undefined,
  'a repair has no id',
);
export type WireRound = z.infer<typeof round>;

const parameter = z.object({ name: z.string(), default: scalar, value: scalar });
export type WireParameter = z.infer<typeof parameter>;

const jobSpec = z.object({
  job_clusters: listOf(z.object({ job_cluster_key: z.string(), new_cluster: settings })),
  environments: listOf(z.object({ environment_key: z.string(), spec: settings })),
  environment_variables: listOf(z.object({ environment_variables_key: z.string(), spec: settings })),
  git_source: settings,
  schedule: maybe(z.object({ timezone_id: text, quartz_cron_expression: text })),
});
export type WireJobSpec = z.infer<typeof jobSpec>;

export const runPage = jobSpec.extend({
  ...progress,
  run_id: idSchema,
  job_id: id,
  job_run_id: id,
  parent_run_id: id,
  run_name: text,
  run_page_url: text,
  run_type: text,
  trigger: text,
  trigger_info: maybe(z.object({ run_id: id })),
  version_id: scalar,
  tasks: listOf(attempt),
  iterations: listOf(attempt),
  repair_history: listOf(round),
  job_parameters: listOf(parameter),
  overriding_parameters: settings,
  has_more: flag,
  next_page_token: text,
});
export type WireRun = z.infer<typeof runPage>;

export const runListPage = z
  .object({ runs: listOf(runPage), has_more: flag, next_page_token: text })
  .refine((page) => !page.has_more || page.next_page_token, 'there are more runs, but no token for their page');

const jobSettings = jobSpec.extend({
  name: text,
  tags: maybe(z.record(z.string(), scalar)),
  continuous: settings,
  deployment: maybe(z.object({ version_id: scalar })),
  tasks: listOf(task),
  parameters: listOf(parameter),
  webhook_notifications: maybe(z.record(z.string(), listOf(z.object({ id: z.string() })).catch([]))),
});

/** `settings` is kept twice: as we read it, and in `raw` as it came. */
export const jobPage = z.preprocess(
  (page) => (page && typeof page === 'object' && 'settings' in page ? { ...page, raw: page.settings } : page),
  z.object({ job_id: idSchema, settings: jobSettings, raw: settings, next_page_token: text }),
);
export type WireJob = z.infer<typeof jobPage>;

export const jobListPage = z.object({ jobs: listOf(jobPage), next_page_token: text });

export const output = z.object({ error: text, error_trace: text, run_job_output: maybe(z.object({ run_id: id })) });

export const repairId = z.object({ repair_id: idSchema }).transform((reply) => reply.repair_id);
export const newRunId = z.object({ run_id: idSchema }).transform((reply) => reply.run_id);
export const newJobId = z.object({ job_id: idSchema }).transform((reply) => reply.job_id);
/** For a change whose reply is `{}`. */
export const noId = z.object({}).transform(() => '');
