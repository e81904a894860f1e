import * as z from 'zod';
import { outcomesSince } from '../../shared/api/operations/history.ts';
import { startOfDays } from '../../shared/report/failures.ts';
import { trendsOf } from '../../shared/report/trends.ts';
import { answersApi } from './answers-api.ts';
import { route, type Backend } from './backend.ts';
import { recentFailures } from './recent-failures.ts';
import { runsApi } from './runs-api.ts';

const trendsSchema = z.strictObject({
  days: z.int().min(1).max(400),
  job: z.string().optional(),
  cause: z.string().optional(),
  limit: z.int().min(1).default(25),
});

/** All that the page can ask for. It cannot launch, cancel or pause. */
export function createApi(backend: Backend) {
  const { operations, workspaces, clock } = backend;
  const failuresSince = recentFailures((from) => outcomesSince(operations, [...workspaces.keys()], from), clock);
  return {
    /** Answers any request that has got this far, so that the page can try a token. */
    signIn: route(z.strictObject({}), () => Promise.resolve(true)),
    ...runsApi(backend),
    ...answersApi(backend),
    trends: route(trendsSchema, async ({ days, ...query }) => {
      const now = clock.now();
      const from = startOfDays(days, now);
      return trendsOf(await failuresSince(from), { from, to: now + 1 }, query);
    }),
  };
}
export type Api = ReturnType<typeof createApi>;
