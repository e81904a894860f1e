import type { Databricks } from './databricks/api.ts';
import type { Ledger } from './ledger/ledger.ts';
import type { Notices } from './model/notice.ts';
import type { RunRef } from './model/runs/ids.ts';
import type { Policy } from './policy/schema.ts';
import type { Clock } from './util/clock.ts';
import { InvalidInput } from './util/errors.ts';

export interface WorkspaceIdentity {
  name: string;
  host: string;
  /** The number after `?o=` in its URLs. When it is known, a webhook from another workspace is refused. */
  id?: string;
}

export interface Workspace extends WorkspaceIdentity {
  databricks: Databricks;
  /** Whether someone has granted the right to modify its tables. */
  allowsRollback: boolean;
  /** The client that holds that right. Only the rollback handler is given it. */
  tableEditor?: Databricks;
  /** The client that may edit jobs, where that is not `databricks`. Only the send handler is given it. */
  jobEditor?: Databricks;
}

/** Starts executions of the coordinator. Starting one with a lease that was used before does nothing. */
export interface Executions {
  start(input: RunRef & { lease: string }): Promise<void>;
}

export interface Log {
  info(message: string, details?: Record<string, unknown>): void;
  warn(message: string, details?: Record<string, unknown>): void;
}

/** Everything that the handlers reach the world through. Lambda and the embedded engine each supply their own. */
export interface Services {
  clock: Clock;
  log: Log;
  ledger: Ledger;
  executions: Executions;
  policy: Policy;
  workspaces: readonly Workspace[];
  /** The longest that adaptive polling sleeps. It is short where no webhook or sweep can trigger a reconcile. */
  maxPollSeconds: number;
  /** The time between sweeps. Absent on the embedded engine, which has none. */
  sweepSeconds?: number;
  /** Absent on the embedded engine, where the terminal is the message. */
  notices?: Notices;
  /** Queues a look at a run's alerts. Absent unless some destination shows alerts. */
  alerts?: { refresh(run: RunRef): Promise<void> };
}

export function findWorkspace<T extends WorkspaceIdentity>(workspaces: readonly T[], name: string): T {
  const workspace = workspaces.find((candidate) => candidate.name === name);
  if (workspace) return workspace;
  throw new InvalidInput(`No workspace is configured under the name ${JSON.stringify(name)}.`);
}
