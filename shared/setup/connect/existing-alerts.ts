import type { Destination } from '../../databricks/admin.ts';
import { isRecord } from '../../model/runs/parameters.ts';
import { mayBeRetried } from '../../model/runs/retries.ts';
import type { Job, RawSettings } from '../../model/runs/run.ts';
import { isNamedForTuckpoint } from './destination.ts';

/** Databricks sends `on_failure` before tuckpoint has seen the run, so it goes out even if the run then heals. */
export interface ExistingAlert {
  /** The task that it is set on, if it is not set on the job. */
  task?: string;
  setting: 'email_notifications' | 'webhook_notifications';
  /** As Databricks names a destination's type. `UNKNOWN` if it did not list the destination. */
  type: string;
  /** An address, or a destination's name. */
  to: string;
  /** It also fires for an attempt that Databricks then retries by itself. */
  onEveryAttempt: boolean;
  /** Whether it also fires for cancelled and skipped runs. */
  onCancelled: boolean;
  onSkipped: boolean;
}

const recordIn = (value: unknown): RawSettings => (isRecord(value) ? value : {});
const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function alertsIn(settings: RawSettings, destinations: readonly Destination[], task?: string): ExistingAlert[] {
  const muted = recordIn(settings.notification_settings);
  const emails = recordIn(settings.email_notifications);
  const when = {
    task,
    onEveryAttempt: task !== undefined && mayBeRetried(settings) && !muted.alert_on_last_attempt,
    onCancelled: !muted.no_alert_for_canceled_runs,
    onSkipped: !muted.no_alert_for_skipped_runs,
  };
  const byEmail = listIn(emails.on_failure).map((address): ExistingAlert => ({
    ...when,
    setting: 'email_notifications',
    type: 'EMAIL',
    to: String(address),
    // E-mail has an older switch of its own.
    onSkipped: when.onSkipped && !emails.no_alert_for_skipped_runs,
  }));
  const byWebhook = listIn(recordIn(settings.webhook_notifications).on_failure).flatMap((hook): ExistingAlert[] => {
    const id = String(recordIn(hook).id);
    const { name = id, type = 'UNKNOWN' } = destinations.find((one) => one.id === id) ?? {};
    const isOurs = type === 'WEBHOOK' && isNamedForTuckpoint(name);
    return isOurs ? [] : [{ ...when, setting: 'webhook_notifications', type, to: name }];
  });
  return [...byEmail, ...byWebhook];
}

/** A job's own failure alerts, and those of its tasks, without the webhooks that lead to tuckpoint. */
export const existingAlertsOf = (job: Job, destinations: readonly Destination[]): ExistingAlert[] => [
  ...alertsIn(job.settings, destinations),
  ...job.tasks
    .filter(({ settings }) => !settings.disabled)
    .flatMap(({ key, settings }) => [
      ...alertsIn(settings, destinations, key),
      ...alertsIn(recordIn(recordIn(settings.for_each_task).task), destinations, `${key} (each iteration)`),
    ]),
];
