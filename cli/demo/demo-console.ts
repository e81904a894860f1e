import { callOperation, forwardOperations } from '../../shared/api/operations.ts';
import { SECOND } from '../../shared/util/clock.ts';
import type { CommandContext, Result } from '../command.ts';
import { hostConsole } from '../console/host.ts';
import type { Backend } from '../console/backend.ts';
import { progress } from '../output/terminal.ts';
import { playHistory } from './console-history.ts';

const TICK_MS = 250;
/** While a run is being followed, a simulated minute passes in about a second. Otherwise time keeps its real pace. */
const BUSY_TICK_MS = 15 * SECOND;

export const demoConsole = (context: CommandContext): Promise<Result> =>
  hostConsole(context, async (): Promise<Backend> => {
    progress('Playing two weeks of failures in a simulated workspace. Nothing leaves this machine.');
    const world = await playHistory();
    const { workspace } = world.ref('');

    // Whoever waits on the world moves its clock, so only one does at a time.
    let last: Promise<unknown> = Promise.resolve();
    function serially<T>(work: () => Promise<T>): Promise<T> {
      const result = last.then(work);
      last = result.catch(() => {});
      return result;
    }

    let ticking = false;
    // `setInterval` is the timer that stays real.
    setInterval(() => {
      if (ticking) return;
      ticking = true;
      const busy = world.executions.list().some(({ result }) => !result);
      void serially(() => world.advance(busy ? BUSY_TICK_MS : TICK_MS)).finally(() => (ticking = false));
    }, TICK_MS);

    const operations = forwardOperations((name, given) => serially(() => callOperation(world.operations, name, given)));
    return {
      // The simulator has no page for a run to link to.
      operations: { ...operations, show: async (run) => ({ ...(await operations.show(run)), runUrl: undefined }) },
      workspaces: new Map([[workspace, []]]),
      label: 'Demo: simulated workspace and clock',
      clock: world.clock,
    };
  });
