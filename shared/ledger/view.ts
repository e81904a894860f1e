import * as z from 'zod';
import { settingsSchema, taskDeclarationSchema } from '../policy/schema.ts';

/** Most important first. `own` and `possible` are harmful, and are or may be a task's. `undone` was rolled back. */
export const ATTRIBUTIONS = ['own', 'possible', 'undone', 'cleared'] as const;

const span = { startedAt: z.number(), endedAt: z.number(), state: z.string() };

/** The facts behind a decision, as they were seen. The ledger keeps it after Databricks has dropped the run. */
export const runViewSchema = z.object({
  at: z.number(),
  failure: z.string(),
  startedAt: z.number(),
  rounds: z.array(z.object({ repairId: z.string().optional(), ...span })),
  tasks: z.array(
    z.object({
      key: z.string(),
      kind: z.string(),
      dependsOn: z.array(z.string()),
      ending: z.enum(['succeeded', 'failed', 'blocked', 'skipped']).optional(),
      /** Whether it would be rerun. */
      rerun: z.boolean(),
      /** An earlier release also counted the places that Databricks lists for a task that never started. */
      attemptCount: z.number(),
      /** The latest few, oldest first. */
      attempts: z.array(z.object({ id: z.string(), round: z.number(), ...span })),
      declaration: taskDeclarationSchema.optional(),
      causes: z
        .array(z.object({ kind: z.string(), rule: z.string(), summary: z.string(), detail: z.string().optional() }))
        .optional(),
    }),
  ),
  /** Those since the tasks began. */
  commits: z.array(
    z.object({
      table: z.string(),
      version: z.number(),
      at: z.number(),
      operation: z.string(),
      rows: z.number().optional(),
      standing: z.enum(ATTRIBUTIONS),
      task: z.string().optional(),
      /** The task run that made it, where that is known. */
      attemptId: z.string().optional(),
    }),
  ),
  changes: z.array(z.object({ subject: z.string(), detail: z.string() })),
  /** Those that a person could override, with secrets masked and long values cut. */
  parameters: z.record(z.string(), z.string()).optional(),
  policy: settingsSchema.extend({ modeSource: z.string() }).strip(),
});
export type RunView = z.infer<typeof runViewSchema>;
