import { lookAgain } from '../../evidence/inputs/look-again.ts';
import { isReady } from '../../model/input.ts';
import { isIn, type RunRecord } from '../../model/run-record.ts';
import { triggerReconcile } from '../../reconcile/lease.ts';
import type { Services, Workspace } from '../../services.ts';

/** Looks for a held run's inputs. Returns the record with what was seen, or nothing if the run is being decided again. */
export async function reviewInputs(
  services: Services,
  { databricks }: Workspace,
  record: RunRecord,
): Promise<RunRecord | undefined> {
  const { inputs: watch, outcome } = record;
  if (!watch?.awaited || watch.failure !== outcome?.failure || !isIn('held', record)) return record;
  const { inputs, hasNews } = await lookAgain(databricks, services.clock, watch);
  if (!hasNews) {
    await services.ledger.update(record, { inputs }, record.lease);
    return { ...record, inputs };
  }
  if (inputs.looks.every(isReady) && !watch.looks.every(isReady)) {
    const message = "The sweep found that the run's input is there.";
    await services.ledger.addEvent(record, { type: 'noticed', message, by: 'sweep' });
  }
  await triggerReconcile(services, record, { inputs }, record.lease);
  return undefined;
}
