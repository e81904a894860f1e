import type { Warehouse } from '../../databricks/warehouse.ts';
import { lineageOf } from '../../decide/audit/compare.ts';
import { CLOCK_SLACK_MS } from '../../decide/writes/suspects.ts';
import type { AuditedJob } from '../../ledger/audit-cursor.ts';
import type { Sample } from '../../model/audit-sample.ts';
import type { Lineage } from '../../model/delta/lineage.ts';
import { DAY } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { orFailure, ReadFailed, StillRunning } from '../../util/errors.ts';
import { readHistories } from './histories.ts';

// The audit's second half: what lineage and history say that the sampled runs did.

/** Code that has been compared with everything is compared again after this. Until then, only with new tables. */
const COMPARE_AGAIN_MS = 14 * DAY;

interface AuditInput {
  samples: readonly Sample[];
  audited: ReadonlyMap<string, AuditedJob>;
  now: number;
}

export const digestOfTable = (table: string): string => digest(table).slice(0, 6);

export const digestOfExpectations = ({ tasks }: Sample): string =>
  digest(
    tasks.map(({ key, code, expects, of, toldOnly, writes, checked }) => [
      key,
      code,
      expects,
      of,
      toldOnly,
      writes,
      checked,
    ]),
  );

export const isDue = (sample: Sample, { compared }: Partial<AuditedJob> = {}, now: number): boolean =>
  compared?.expectations !== digestOfExpectations(sample) || now - compared.at >= COMPARE_AGAIN_MS;

/** The tables whose history is to be read for a run. */
export function tablesOf(sample: Sample, lineage: readonly Lineage[], known: AuditedJob | undefined, now: number) {
  const expecting = sample.tasks.filter(({ expects }) => expects !== 'nothing');
  if (expecting.length === 0) return [];
  const written = lineageOf(sample, lineage).flatMap(({ target }) => target ?? []);
  const tables = isDue(sample, known, now)
    ? [
        ...written,
        ...expecting.flatMap(({ writes }) =>
          writes.flatMap(({ table, operation }) => (operation !== 'ddl' && table) || []),
        ),
      ]
    : written.filter((table) => !known?.tables?.includes(digestOfTable(table)));
  return [...new Set(tables)];
}

/** The earliest time that each table's history has to reach back to. */
function tablesToRead({ samples, audited, now }: AuditInput, lineage: readonly Lineage[]): Map<string, number> {
  const from = new Map<string, number>();
  for (const sample of samples.toSorted((a, b) => b.startedAt - a.startedAt))
    for (const table of tablesOf(sample, lineage, audited.get(sample.job.id), now))
      from.set(table, sample.startedAt - CLOCK_SLACK_MS);
  return from;
}

/**
 * The tables that the code names are asked for while the warehouse starts, so that they are answered in the same wake
 * as lineage. The warehouse's `submitted` says whether some are still to come.
 */
export async function readTableActivity(warehouse: Warehouse, input: AuditInput) {
  const { samples, now } = input;
  const runIds = samples.flatMap(({ runId, tasks }) => [runId, ...tasks.flatMap(({ attemptIds }) => attemptIds)]);
  const since = Math.min(now - 2 * DAY, ...samples.map(({ startedAt }) => startedAt));
  const readLineage = () => orFailure(warehouse.lineage(runIds, since));

  const first = await readLineage();
  const named = tablesToRead(input, []);
  const early = await readHistories(warehouse, named);
  const lineage = first instanceof StillRunning && early.size > 0 ? await readLineage() : first;
  const all = tablesToRead(input, lineage instanceof ReadFailed ? [] : lineage);
  const late = await readHistories(warehouse, new Map([...all].filter(([table, from]) => named.get(table) !== from)));
  return { lineage, histories: new Map([...early, ...late]) };
}
export type TableActivity = Awaited<ReturnType<typeof readTableActivity>>;
