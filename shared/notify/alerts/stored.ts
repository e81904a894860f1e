import * as z from 'zod';
import type { Table } from '../../ledger/table.ts';
import { digest } from '../../util/digest.ts';
import type { Subject } from '../queued.ts';

// pk                       sk
// alert#<subject digest>   to#<destination>#<alert id>

export const storedAlertSchema = z.object({
  id: z.string(),
  destination: z.string(),
  /** The latest notice that the destination is to show. */
  packed: z.instanceof(Uint8Array),
  /** Whoever holds the token may show the alert until `busyUntil`. */
  token: z.string(),
  busyUntil: z.number(),
  ref: z.string().optional(),
  shownStatus: z.enum(['open', 'repairing', 'ended']).optional(),
  shownNotice: z.string().optional(),
  /** Names all that the receiver is known to show. Absent from when a try begins until it succeeds. */
  shownDigest: z.string().optional(),
});
export type StoredAlert = z.infer<typeof storedAlertSchema>;

export const partition = ({ workspace, runId, cause }: Subject) => `alert#${digest(workspace, runId ?? { cause })}`;

export const alertKey = (subject: Subject, { destination, id }: Pick<StoredAlert, 'destination' | 'id'>) => ({
  pk: partition(subject),
  sk: `to#${destination}#${id}`,
});

export const readAlerts = (table: Table, subject: Subject): Promise<StoredAlert[]> =>
  table.list(partition(subject), 'to#', storedAlertSchema);
