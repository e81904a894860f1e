import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

/** What the suite shares with the checks that have a configuration of their own. */
export const settings = {
  // One more than there are cores, since tests of the built command spend much of their time waiting for it.
  maxWorkers: availableParallelism() + 1,
  // Simulated runs make much short-lived garbage, which a larger young generation collects far less often.
  execArgv: ['--max-semi-space-size=64'],
  testTimeout: 60_000,
  hookTimeout: 60_000,
  // Whatever a test forgets to mock meets a closed port on loopback, with credentials that are worth nothing.
  env: {
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_REGION: 'us-east-1',
    AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
    AWS_EC2_METADATA_DISABLED: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: '1',
    POWERTOOLS_LOG_LEVEL: 'SILENT',
    POWERTOOLS_METRICS_DISABLED: 'true',
    NODE_COMPILE_CACHE: join(import.meta.dirname, 'node_modules/.cache/compiled'),
  },
};

/** These mock what a whole process shares, or use modules that keep state, so each file has a process to itself. */
const ISOLATED = ['test/{functions,infra,lambda,workflow}/*.test.ts', 'test/cli/{follow,reach,stack-reads}.test.ts'];

/** These play seeds, hours or thousands of runs, or wait on commands. `npm run test:long` runs them, each in a process. */
const LONG = [
  'test/{limits,simulation}/*.test.ts',
  'test/cli/{catch-up,demo,interruption,many-holds,next-steps,prompt,remember,rollback,worked-example}.test.ts',
  'test/dependencies.test.ts',
  'test/lambda/whole-day.test.ts',
  'test/reconcile/{busy-sweep,calls,error-history,late-input,limits,run-job,sweep}.test.ts',
  'test/records/{advice,commands,report}.test.ts',
  'test/remedies/borrowing.test.ts',
  'test/safety/{after-a-fix,audit,rollback-by-hand,superseded,undone-rows}.test.ts',
  'test/setup/{backtest-cache,built}.test.ts',
  'test/workflow/{command,workflows}.test.ts',
];

/** This loads a module afresh for each test, which only Vite's own loader can do. */
const RELOADING = ['test/databricks/proxy.test.ts'];

/** Node runs TypeScript as it is, which is quicker than having Vite transform it. */
const native = { experimental: { viteModuleRunner: false } };

export default defineConfig({
  test: {
    ...settings,
    projects: [
      { extends: true, test: { name: 'long', include: LONG, ...native } },
      { extends: true, test: { name: 'isolated', include: ISOLATED, exclude: LONG, ...native } },
      { extends: true, test: { name: 'reloading', include: RELOADING } },
      // Loading the source and the AWS SDK afresh would take longer than most files' tests do.
      {
        extends: true,
        test: {
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: [...LONG, ...ISOLATED, ...RELOADING],
          isolate: false,
          ...native,
        },
      },
    ],
  },
});
