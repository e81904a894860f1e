import { earlierArrivals } from '../../decide/inputs/earlier-arrivals.ts';
import { graceEndOf, hasGrace, isWatched } from '../../decide/inputs/late-input.ts';
import { lookAgain } from '../../evidence/inputs/look-again.ts';
import { awaitsOnlyInput, awaitsPerson } from '../../model/advice.ts';
import { keyOfInput, type InputWatch } from '../../model/input.ts';
import { nextLookAt } from '../../model/look-times.ts';
import { roundIdOf } from '../../model/runs/progress.ts';
import { secondsUntil } from '../../util/clock.ts';
import type { DecidedContext, ReconcileContext } from '../context.ts';
import type { Gate } from './gates.ts';

const untilNextLook = ({ policy, now }: ReconcileContext, watch: InputWatch) => ({
  seconds: policy.pollSeconds ?? secondsUntil(nextLookAt(watch, now()), now()),
  reason: 'late-input',
});

/** Records what was seen of the run's inputs. A run that waits for nothing else is not read again until they come. */
export const watchInputs: Gate<DecidedContext> = async (context) => {
  const { facts, decision, deadline } = context;
  const inputs = watchAfter(context);
  if (!inputs) return {};
  if (!inputs.awaited) await announceArrival(context, inputs);

  if (decision.verdict !== 'wait' || !awaitsOnlyInput(decision.reasons)) return { patch: { inputs } };
  const until = Math.min(deadline, facts.inputs.some(hasGrace) ? graceEndOf(facts) : Infinity);
  const { seconds, reason } = untilNextLook(context, inputs);
  return {
    patch: { inputs, parked: { until, forInput: true } },
    wait: { seconds: Math.min(seconds, secondsUntil(until, context.now())), reason },
  };
};

/** Keeps a run blocked until there is news of its inputs. */
export const awaitInput: Gate = async (context) => {
  const { parked: blocked, inputs: watch } = context.record;
  if (!blocked?.forInput || !watch) return {};
  const { inputs, hasNews } = await lookAgain(context.workspace.databricks, context.services.clock, watch);
  return { patch: { inputs }, ...(!hasNews && { wait: untilNextLook(context, inputs) }) };
};

/** Nothing where the record's is to stand: with no inputs in question, or one that could not be looked for just now. */
function watchAfter({ facts, record }: DecidedContext): InputWatch | undefined {
  const failure = roundIdOf(facts.run);
  const watched = facts.inputs.filter(isWatched);
  if (watched.some(({ state }) => state === 'unread')) return undefined;
  if (watched.length === 0 && (record.inputs?.failure !== failure || facts.failures.size === 0)) return undefined;
  const looks = watched.flatMap((one) => ('look' in one ? one.look : []));
  return {
    failure,
    looks: [...new Map(looks.map((look) => [keyOfInput(look.input), look])).values()],
    awaited: watched.some(({ state }) => state !== 'arrived'),
    repairedFor: earlierArrivals(facts),
  };
}

/** Tells whoever was told of the hold. Where the run is held again, for other reasons, that message says so. */
async function announceArrival({ services, record, outcome, now }: DecidedContext, { failure, looks }: InputWatch) {
  const { workspace, runId, runUrl, job, inputs: before, outcome: hold } = record;
  const wasTold = hold?.failure === failure && awaitsPerson(hold.kind);
  if (!wasTold || outcome || !before?.awaited || looks.length === 0) return;
  const heading = { id: `input-${workspace}-${runId}-${hold.id}`, at: now(), workspace, runId, runUrl, job };
  await services.notices
    ?.publish({ type: 'input-arrived', ...heading, inputs: looks.map(({ input }) => input.name) })
    // The repair must not wait on a message.
    .catch((error: unknown) => services.log.warn('An arrival could not be announced', { runId, error: String(error) }));
}
