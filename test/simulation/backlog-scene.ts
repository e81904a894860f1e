import { MINUTE, SECOND } from '../../shared/util/clock.ts';
import { checkInvariants } from './invariants/index.ts';
import { FAILURES } from './scenario/tasks.ts';
import { scripted } from './scripted.ts';

const behaviours = { load: { ...FAILURES.permanent, durationMs: 2 * MINUTE } };

/** Two runs are held and then approved in order, and the older one's repair fails. Few seeds come to that. */
export const playFailingBacklog = () =>
  scripted({ behaviours, entry: { independentRuns: true } }, async (simulation, older) => {
    const { system, witness, jobs } = simulation;
    await system.time.advance(MINUTE);
    const newer = system.simulator.start([...jobs.keys()][0]!, { job_parameters: { day: '2026-11-03' } });
    await system.time.advance(15 * MINUTE);
    for (const runId of [older, newer]) {
      await Promise.all([
        witness.approve(runId, witness.records.get(runId)!.outcome!, false),
        system.time.advance(10 * SECOND),
      ]);
    }
    const violations = await checkInvariants(simulation);
    return { violations, repairs: [older, newer].map((id) => system.simulator.records.run(id).rounds.length - 1) };
  });
