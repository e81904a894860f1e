import { request } from 'node:http';
import { ApiError, int64 } from './core/wire.ts';
import type { World } from './core/world.ts';
import type { JobSettings } from './jobs/settings.ts';
import { CANCELED, type Ending, isSuccess } from './runs/endings.ts';
import type { Attempt, Round, Run } from './runs/model.ts';

export interface WebhookRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}

/** Takes the place of HTTP. What it returns or throws goes in the record. */
export type WebhookReceiver = (request: WebhookRequest) => unknown;

export interface Destination {
  /** As Databricks lists it. The default is `WEBHOOK`. */
  type?: 'WEBHOOK' | 'EMAIL' | 'SLACK' | 'PAGERDUTY' | 'MICROSOFT_TEAMS';
  name?: string;
  url?: string;
  username?: string;
  password?: string;
  receive?: WebhookReceiver;
}

export interface WebhookEvent {
  at: number;
  type: string;
  destinationId: string;
  runId: string;
  taskKey?: string;
  /** 0 in the original run, 1 in the first repair, and so on. */
  repair: number;
}

export interface WebhookRecord extends WebhookEvent {
  body: string;
  /** `reply` is the HTTP status, or what the receiver returned. */
  deliveries: { at: number; reply?: unknown; error?: unknown }[];
}

/** The delay of each delivery of an event: `[]` loses it, and `[1000, 5000]` repeats it. */
export type DeliveryPolicy = (event: WebhookEvent) => number[];

type Hooked = Pick<JobSettings, 'webhook_notifications' | 'notification_settings'>;

function post({ url, headers, body }: WebhookRequest): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const { protocol, hostname } = new URL(url);
    if (protocol !== 'http:' || !['127.0.0.1', 'localhost', '[::1]'].includes(hostname)) {
      throw new Error(`The simulator posts webhooks over plain HTTP to loopback only, and not to ${url}`);
    }
    request(url, { method: 'POST', headers, agent: false }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end(body);
  });
}

function eventName(ending: Ending | undefined, muted: Hooked['notification_settings'] = {}): string | undefined {
  if (!ending) return 'on_start';
  if (isSuccess(ending)) return 'on_success';
  if (ending === CANCELED && muted.no_alert_for_canceled_runs) return undefined;
  return ending.lifeCycle === 'SKIPPED' && muted.no_alert_for_skipped_runs ? undefined : 'on_failure';
}

/** Notification destinations, and the events sent to them. */
export class Webhooks {
  readonly records: WebhookRecord[] = [];
  readonly destinations = new Map<string, Destination>();
  policy: DeliveryPolicy = () => [0];
  /** For destinations that have no receiver of their own. */
  receiver: WebhookReceiver = post;
  readonly #world: World;
  readonly #inFlight = new Set<Promise<unknown>>();

  constructor(world: World) {
    this.#world = world;
  }

  add(destination: Destination): string {
    const id = this.#world.random.uuid();
    this.destinations.set(id, destination);
    return id;
  }

  get(id: string): Destination {
    const destination = this.destinations.get(id);
    if (!destination) throw new ApiError(`Destination ${id} does not exist.`, 404, 'RESOURCE_DOES_NOT_EXIST');
    return destination;
  }

  runEvent(run: Run, round: Round): void {
    this.#announce(round.graph.settings, round.ending, run, round);
  }

  taskEvent(attempt: Attempt, willRetry = false): void {
    const { task, ending, startedAt, run, round } = attempt;
    if (startedAt === undefined || (willRetry && task.notification_settings?.alert_on_last_attempt)) return;
    this.#announce(task, ending, run, round, attempt);
  }

  async answered(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.all(this.#inFlight);
  }

  #announce(hooked: Hooked, ending: Ending | undefined, run: Run, round: Round, attempt?: Attempt): void {
    const { switches, workspaceId, timeline, now } = this.#world;
    const name = eventName(ending, hooked.notification_settings);
    if (!name || (round.index > 0 && !switches.repairsFireWebhooks)) return;
    const id = switches.webhookIdsAreStrings ? String : int64;
    const taskKey = attempt?.task.task_key;
    for (const { id: destinationId } of hooked.webhook_notifications?.[name] ?? []) {
      const event = { at: now, type: `jobs.${name}`, destinationId, runId: run.id, taskKey, repair: round.index };
      const body = JSON.stringify({
        event_type: event.type,
        workspace_id: id(workspaceId),
        task: attempt && { task_key: taskKey },
        run: attempt ? { run_id: id(attempt.id), parent_run_id: id(run.id) } : { run_id: id(run.id) },
        job: { job_id: id(run.job.id), name: round.graph.settings.name },
      });
      const record = { ...event, body, deliveries: [] };
      this.records.push(record);
      for (const delayMs of this.policy(event)) timeline.after(delayMs, () => this.#deliver(record));
    }
  }

  #deliver({ destinationId, body, deliveries }: WebhookRecord): void {
    const destination = this.destinations.get(destinationId);
    if (!destination) return;
    const { url = '', username, password = '', receive = this.receiver } = destination;
    const headers: Record<string, string> = { 'content-type': 'application/json' };
    if (username !== undefined)
      headers.authorization = `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
    const delivery: WebhookRecord['deliveries'][number] = { at: this.#world.now };
    deliveries.push(delivery);
    const answer = Promise.try(receive, { url, headers, body })
      .then(
        (reply) => (delivery.reply = reply),
        (error: unknown) => (delivery.error = error),
      )
      .finally(() => this.#inFlight.delete(answer));
    this.#inFlight.add(answer);
  }
}
