import * as z from 'zod';
import { parseJson } from '../databricks/json.ts';
import { noticeSchema } from '../model/notice.ts';
import { InvalidInput } from '../util/errors.ts';
import { validate } from '../util/validation.ts';

const QUEUE_FORMAT = 1;

/** A reminder to sum up what one destination was spared in one interval of a flood. */
const overflowSchema = z.object({
  type: z.literal('overflow'),
  destination: z.string(),
  from: z.number(),
  /** Names the one cause whose first holds are summed up early, while the interval goes on. */
  early: z.string().optional(),
});
export type Overflow = z.infer<typeof overflowSchema>;

/** An alarm that has fired or cleared, for one destination. It is queued only after a first try has failed. */
export const alarmChangeSchema = z.object({
  type: z.literal('alarm'),
  destination: z.string(),
  name: z.string(),
  firing: z.boolean(),
  /** When it changed, by which a pager tells a late retry from news. */
  at: z.number().optional(),
  description: z.string(),
  reason: z.string(),
});
export type AlarmChange = z.infer<typeof alarmChangeSchema>;

/** What alerts are about: a run, or the outages of one cause. */
const subjectSchema = z.object({ workspace: z.string(), runId: z.string().optional(), cause: z.string().optional() });
export type Subject = z.infer<typeof subjectSchema>;

/** A reminder to bring a subject's alerts up to date. */
const refreshSchema = subjectSchema.extend({ type: z.literal('refresh') });
export type Refresh = z.infer<typeof refreshSchema>;

const queuedSchema = z.discriminatedUnion('type', [...noticeSchema.options, overflowSchema, refreshSchema]);
export type Queued = z.infer<typeof queuedSchema>;

/** From the schedule of the weekly report: `at` is when it was to fire. */
const reportDueSchema = z.object({
  type: z.literal('report'),
  channel: z.string(),
  at: z.iso.datetime({ offset: true }),
});
export type ReportDue = z.infer<typeof reportDueSchema>;

const bodySchema = z.discriminatedUnion('type', [...queuedSchema.options, alarmChangeSchema, reportDueSchema]);
type Body = z.infer<typeof bodySchema>;

/** SQS takes only XML's characters. JSON escapes the others already, but for U+FFFE and U+FFFF. */
export const queueableJson = (value: object): string =>
  JSON.stringify(value).replace(/[\ufffe\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16)}`);

export const toQueueBody = (queued: Body): string => queueableJson({ format: QUEUE_FORMAT, ...queued });

/** A notice can wait in the queue, or among its dead letters, through an upgrade. */
export function fromQueueBody(body: string): Body {
  const value = parseJson(body);
  const { format } = validate(z.object({ format: z.number() }), value, 'The notice');
  if (format !== QUEUE_FORMAT)
    throw new InvalidInput(`The notice has format ${format}, and this version reads ${QUEUE_FORMAT}.`);
  return validate(bodySchema, value, 'The notice');
}
