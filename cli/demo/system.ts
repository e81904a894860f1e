import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { WEBHOOK_ROUTE } from '../../functions/routes.ts';
import { sweepHandler } from '../../functions/sweep.ts';
import { webhookHandler } from '../../functions/webhook.ts';
import { connect } from '../../shared/databricks/client.ts';
import { tokenCredentials, type Credentials } from '../../shared/databricks/credentials.ts';
import { loadReader } from '../../shared/evidence/code/evidence.ts';
import { Ledger } from '../../shared/ledger/ledger.ts';
import type { Notice } from '../../shared/model/notice.ts';
import { policySchema, type PolicyInput } from '../../shared/policy/schema.ts';
import type { Log, Services } from '../../shared/services.ts';
import type { WebhookCredentials } from '../../shared/triggers/webhook/authenticate.ts';
import { MINUTE } from '../../shared/util/clock.ts';
import { validate } from '../../shared/util/validation.ts';
import {
  Workspace as Simulator,
  type Behaviours,
  type DeliveryPolicy,
  type JobSettings,
  type WorkspaceOptions,
} from '../../simulator/index.ts';
import { localExecutions, type Step } from '../engine/engine.ts';
import { TABLE_NAME, type DynamoDbApi } from '../engine/ledger/client.ts';
import { tableInMemory } from '../engine/ledger/emulator.ts';
import { loadBlueprint } from '../engine/load-blueprint.ts';
import { directTo, dispatcherOver, type RoundTrip } from './dispatcher.ts';
import { gatewayEvent } from './gateway-event.ts';
import { VirtualTime } from './virtual-time.ts';

export const WORKSPACE = 'simulated';
export const START_AT = Date.UTC(2026, 10, 3, 2);
const SWEEP_TIMEOUT_MS = 4 * MINUTE;

export type Part = Step | 'webhook' | 'sweep' | 'operations';

/** The defaults are those of a deployed stack, except that rollback is allowed. */
export interface SystemOptions extends Omit<WorkspaceOptions, 'clock' | 'selfDriving' | 'url'> {
  policy?: PolicyInput;
  /** `false` sets up no webhook. A function gives the delays of each event's deliveries: `[]` loses it. */
  webhooks?: boolean | DeliveryPolicy;
  webhookLogin?: WebhookCredentials;
  /** The first sweep runs at once, as on a first deploy. 0 schedules none. */
  sweepMinutes?: number;
  /** Changes what one part is given, to watch it or to make it fail. */
  wrapServices?: (services: Services, part: Part) => Services;
  startAt?: number;
  maxPollSeconds?: number;
  allowsRollback?: boolean;
  /** `false` configures no SQL warehouse. */
  warehouse?: boolean;
}

/** How a function reaches the ledger and Databricks. */
export interface Connections {
  dynamoDb: DynamoDBClient;
  roundTrip: RoundTrip;
  credentials: Credentials;
  /** Whether its Databricks client may modify tables, where rollback is allowed. */
  editsTables: boolean;
}

/** What a layer is built on. */
export interface Base {
  time: VirtualTime;
  simulator: Simulator;
  table: DynamoDbApi;
  servicesOver: (connections: Connections) => Services;
}

/** Invokes the functions that events reach. A layer that does so can give each its own connections, slow or faulty. */
export interface Layer {
  webhook(event: ReturnType<typeof gatewayEvent>): Promise<{ statusCode: number }>;
  sweep(event: { workspace: string }): Promise<unknown>;
}

/**
 * The whole system in one process, in virtual time and with no sockets: a simulated workspace, the ledger, the state
 * machine, the webhook and the sweep. It replaces the process's timers, so there can be one at a time, and it must be
 * closed.
 */
export async function assembleSystem<L extends Layer>(options: SystemOptions, layerOn?: (base: Base) => L) {
  const { webhooks = true, sweepMinutes = 5, wrapServices = (same) => same, allowsRollback = true } = options;
  const { webhookLogin = { username: 'tuckpoint', password: 'simulated' } } = options;
  const policy = validate(policySchema, options.policy ?? {}, 'policy');
  // Before time turns virtual, since the emulator makes its table on a timer, and no timer waits for a module.
  await loadReader();
  const { api: table, client: dynamoDb, close: closeTable } = await tableInMemory(loadBlueprint().table);
  const time = new VirtualTime(options.startAt ?? START_AT);
  const { clock } = time;
  // Inside the SDK's retry loop, whose delays are virtual too.
  dynamoDb.middlewareStack.add((next) => (call) => time.track(next(call)), { step: 'deserialize', priority: 'high' });
  const simulator = new Simulator({ ...options, clock, selfDriving: true });

  /** What the handlers logged, and as `error` what a scheduled sweep threw. */
  const logs: { level: 'info' | 'warn' | 'error'; message: string; details?: Record<string, unknown> }[] = [];
  const log: Log = {
    info: (message, details) => void logs.push({ level: 'info', message, details }),
    warn: (message, details) => void logs.push({ level: 'warn', message, details }),
  };
  const notices: Notice[] = [];

  function servicesOver({ dynamoDb: client, roundTrip, credentials, editsTables }: Connections): Services {
    const { url: host, id } = simulator;
    const warehouseId = options.warehouse === false ? undefined : simulator.warehouse.id;
    const databricks = connect({ host, credentials, warehouseId, clock, dispatcher: dispatcherOver(roundTrip) });
    const tableEditor = allowsRollback && editsTables ? databricks : undefined;
    return {
      clock,
      log,
      policy,
      ledger: new Ledger(client, TABLE_NAME, clock),
      executions: { start: (input) => executions.start(input) },
      workspaces: [{ name: WORKSPACE, host, id, databricks, allowsRollback, tableEditor }],
      maxPollSeconds: options.maxPollSeconds ?? 900,
      sweepSeconds: sweepMinutes > 0 ? sweepMinutes * 60 : undefined,
      notices: { publish: async (notice) => void notices.push(notice) },
    };
  }

  const credentials = tokenCredentials(simulator.token);
  const services = servicesOver({ dynamoDb, roundTrip: directTo(simulator), credentials, editsTables: true });
  const executions = localExecutions((step) => wrapServices(services, step));
  const sweeper = sweepHandler(wrapServices(services, 'sweep'));
  const direct = {
    webhook: webhookHandler({ ...wrapServices(services, 'webhook'), webhookCredentials: async () => [webhookLogin] }),
    sweep(event: { workspace: string }) {
      const endsAt = clock.now() + SWEEP_TIMEOUT_MS;
      return sweeper(event, { getRemainingTimeInMillis: () => endsAt - clock.now() });
    },
  };
  const layer = layerOn?.({ time, simulator, table, servicesOver });
  const functions: Layer = layer ?? direct;

  const destinationId = simulator.webhooks.add({
    name: 'tuckpoint',
    ...webhookLogin,
    async receive({ headers, body }) {
      const event = gatewayEvent(WEBHOOK_ROUTE, { pathParameters: { workspace: WORKSPACE }, headers, body });
      return (await functions.webhook(event)).statusCode;
    },
  });
  if (typeof webhooks === 'function') simulator.webhooks.policy = webhooks;

  function sweepOnSchedule(): void {
    setTimeout(sweepOnSchedule, sweepMinutes * MINUTE);
    functions
      .sweep({ workspace: WORKSPACE })
      .catch((error: unknown) => logs.push({ level: 'error', message: String(error) }));
  }
  if (sweepMinutes > 0) setTimeout(sweepOnSchedule, 0);

  return {
    /** Time passes only within its `advance`, `until` and `run`. */
    time,
    simulator,
    layer,
    executions,
    /** Unwrapped. Await a call through `run` if it may sleep. */
    services,
    dynamoDb,
    logs,
    /** What was queued for delivery, repeats included. */
    notices,
    /** The simulator's notification destination that leads to the webhook handler. */
    destinationId,
    sweep: () => time.run(direct.sweep({ workspace: WORKSPACE })),

    /** Adds a job to the simulator that reports its failures and successes to the webhook, if there is one. */
    addJob: (settings: JobSettings, behaviours?: Behaviours, id?: string): string => {
      const hook = [{ id: destinationId }];
      const notifications = webhooks && { webhook_notifications: { on_failure: hook, on_success: hook } };
      return simulator.addJob({ ...notifications, ...settings }, behaviours, id);
    },

    close: async (): Promise<void> => {
      // Not awaited: a handler that is asleep never wakes.
      void executions.close();
      await time.quiet();
      await simulator.close();
      await time.quiet();
      await closeTable();
      time.uninstall();
    },
  };
}
