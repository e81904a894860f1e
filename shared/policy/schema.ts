import * as z from 'zod';
import { REPEATABLE_OPERATIONS } from '../model/delta/commits.ts';
import { formatTableName, nameOfPath, parseTableName, pathOf, unquote } from '../model/delta/table-name.ts';
import { windowProblem } from '../model/delta/window.ts';
import { idSchema, workspaceNameSchema } from '../model/runs/ids.ts';
import { userRuleSchema } from './rules.ts';

// A parsed policy is plain JSON and parses again to itself, which is how it travels from synth to the handlers.

const MAX_JOBS = 20_000;

/** A number, also when it was typed in quotes. */
const amount = (schema: z.ZodNumber) =>
  z.preprocess((value: number) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value), schema);

/** A name that was saved in a legacy code page, or quoted by a word processor, would silently match nothing. */
const text = z
  .string()
  .min(1)
  .max(4096)
  .refine((value) => !value.includes('\uFFFD'), 'has a character that could not be read: save the file as UTF-8')
  .refine((value) => !/^[“‘„].*[”’“]$/s.test(value), 'is in typographic quotes: use " or \'');

const scalar = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);
const tagValue = scalar.pipe(text.or(z.literal('')));

export const modeSchema = z.enum(['auto', 'ask', 'observe', 'off']);
export type Mode = z.infer<typeof modeSchema>;

export const channelNameSchema = z
  .string()
  .regex(/^[\w-]{1,64}$/, 'expected 1 to 64 letters, digits, hyphens or underscores');

export const settingsSchema = z
  .strictObject({
    mode: modeSchema,
    maxRepairs: amount(z.int().min(0).max(100)),
    launchRetries: amount(z.int().min(0).max(10)),
    maxRepairsPerDay: amount(z.int().min(1).max(5000)),
    settleSeconds: amount(z.int().min(0).max(86_400)),
    reflectionSeconds: amount(z.int().min(1).max(86_400)),
    pollSeconds: amount(z.int().min(1).max(86_400)),
    backoffSeconds: amount(z.int().min(0).max(86_400)),
    waitHours: amount(z.number().positive().max(720)),
    holdHours: amount(z.number().positive().max(1440)),
    followDays: amount(z.number().positive().max(60)),
    watchInputs: z.boolean(),
    lateInputMinutes: amount(z.int().min(0).max(43_200)),
    repairOn: z.enum(['recoverable', 'any']),
    readCode: z.boolean(),
    repairAfterHandlers: z.boolean(),
    independentRuns: z.boolean(),
    anyDay: z.boolean(),
    onJobChange: z.enum(['hold', 'repair']),
    onNewerRun: z.enum(['hold', 'close']),
    singleTask: z.enum(['hold', 'run-now']),
    moreMemory: amount(z.number().min(1).max(16)),
    onDemand: z.boolean(),
    rerunSucceededDependents: z.boolean(),
    refusesStaleRepairId: z.boolean(),
    notify: z.array(channelNameSchema).max(10),
    urgency: z.enum(['high', 'low']),
  })
  .partial();

const tableName = text.transform((name, context) => {
  const parts = parseTableName(name);
  if (parts) return formatTableName(parts);
  const path = pathOf(name);
  if (path) return nameOfPath(path);
  context.addIssue(`expected catalog.schema.table or catalog.schema.*, not ${JSON.stringify(name)}`);
  return z.NEVER;
});

/** Whether a declared name stands for every table of a schema. */
export const isSchema = (name: string): boolean => name.endsWith('.*');

const operations = z.array(z.string().toLowerCase().pipe(z.enum(REPEATABLE_OPERATIONS)));
const exceptions = z.array(text.transform((name) => unquote(name).toLowerCase())).min(1);

const exceptsTables = ({ table, except }: { table: string; except?: string[] }) =>
  !except || (isSchema(table) && except.every((name) => !name.includes('.')));
const EXCEPT_MISUSED = '`except` goes with catalog.schema.*, and takes table names without their catalog and schema';

export const tableDeclarationSchema = z
  .strictObject({
    table: tableName,
    repeatable: operations.optional(),
    except: exceptions.optional(),
    unique: z.array(text.transform(unquote)).min(1).optional(),
    window: text
      .superRefine((predicate, context) => {
        const problem = windowProblem(predicate);
        if (problem) context.addIssue(problem);
      })
      .optional(),
  })
  .refine(({ table, unique, window }) => !isSchema(table) || !(unique ?? window), {
    error: '`unique` and `window` need one table, not a whole schema',
  })
  .refine(exceptsTables, EXCEPT_MISUSED);
export type TableDeclaration = z.infer<typeof tableDeclarationSchema>;

/** What is true of a table whichever job writes it. */
const sharedTableSchema = z
  .strictObject({ table: tableName, repeatable: operations.min(1), except: exceptions.optional() })
  .refine(exceptsTables, EXCEPT_MISUSED);
export type SharedTable = z.infer<typeof sharedTableSchema>;

const moduleName = z
  .string()
  .max(200)
  .regex(/^[^\s.*/-]+(?:\.[^\s.*/-]+)*$/, 'expected a module as Python imports it, such as acme_utils or acme.logging');

/** A rollback undoes what the task did to the tables under `writes`, so without them the word would mean nothing. */
export function checkRollback(
  { rollback, writes }: { rollback?: boolean; writes?: unknown },
  context: z.RefinementCtx,
): void {
  if (rollback && writes === undefined)
    context.addIssue({ code: 'custom', path: ['rollback'], message: 'needs `writes` beside it, to name the tables' });
}

export const taskDeclarationSchema = z
  .strictObject({
    idempotent: z.boolean().optional(),
    writes: z
      .array(
        z.preprocess(
          (entry: string | z.input<typeof tableDeclarationSchema>) =>
            typeof entry === 'string' ? { table: entry } : entry,
          tableDeclarationSchema,
        ),
      )
      .max(500)
      .optional(),
    rollback: z.boolean().optional(),
    /** `false` marks a draft: its tables are checked, but it clears no task. */
    confirmed: z.boolean().optional(),
  })
  .superRefine(checkRollback);
export type TaskDeclaration = z.infer<typeof taskDeclarationSchema>;

/** What a launched workflow's definition says of its job. */
export const declaredSchema = z.object({
  name: z.string(),
  settings: settingsSchema,
  tasks: z.record(z.string(), taskDeclarationSchema),
});
export type Declared = z.infer<typeof declaredSchema>;

const matchSchema = z
  .strictObject({
    id: idSchema,
    name: scalar.pipe(text),
    tag: z.record(text, tagValue).refine((tags) => Object.keys(tags).length > 0, 'expected at least one tag'),
    workspace: workspaceNameSchema,
  })
  .partial()
  .refine((match) => Object.values(match).some((value) => value !== undefined), {
    error: 'expected an id, name, tag or workspace; { name: "*" } matches every job',
    when: ({ issues }) => issues.length === 0,
  });

const jobEntrySchema = settingsSchema.extend({
  match: matchSchema,
  tasks: z.record(text, taskDeclarationSchema).nullish(),
});
export type JobEntry = z.infer<typeof jobEntrySchema>;

// A section is null in YAML when every line under it has been commented out.
export const policySchema = z.strictObject({
  $schema: z.string().optional(),
  defaults: settingsSchema.nullish(),
  jobs: z.array(jobEntrySchema).max(MAX_JOBS).nullish(),
  allowTags: z.boolean().optional(),
  teamTag: text.optional(),
  harmlessModules: z.array(moduleName).max(500).nullish(),
  tables: z.array(sharedTableSchema).max(500).nullish(),
  brake: z
    .strictObject({ runs: amount(z.int().min(2).max(1000)), minutes: amount(z.number().positive().max(120)) })
    .partial()
    .nullish(),
  rules: z
    .array(userRuleSchema.safeExtend({ match: matchSchema.optional() }))
    .max(500)
    .nullish(),
});
export type Policy = z.output<typeof policySchema>;
export type PolicyInput = z.input<typeof policySchema>;
